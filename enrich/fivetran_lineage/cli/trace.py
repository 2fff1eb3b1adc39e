"""The command that follows one column."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fivetran_lineage.cli.options import DAY, Where, artifact_options, project_options
from fivetran_lineage.cli.output import say

if TYPE_CHECKING:
    from datetime import datetime

    from fivetran_lineage.graph.model import Graph


@click.command()
@click.argument("column")
@click.option(
    "--down", is_flag=True, help="Show what the column feeds, and not where it comes from."
)
@click.option(
    "--as-of",
    type=DAY,
    metavar="DATE",
    help="Show the lineage as it was at the end of that day (YYYY-MM-DD, UTC).",
)
@project_options
@artifact_options
def trace(
    where: Where,
    as_json: bool,
    column: str,
    down: bool,
    as_of: "datetime | None",
    manifest: Path | None,
    catalog: Path | None,
    no_cache: bool,
) -> None:
    """Show where COLUMN comes from. Name it as table.column."""
    from fivetran_lineage.analysis import reading
    from fivetran_lineage.analysis.views import LoadedView
    from fivetran_lineage.cli.trace_output import print_trace
    from fivetran_lineage.graph.index import Index

    if as_of and manifest:
        raise click.UsageError("--as-of reads the store, so it cannot go with --manifest.")
    if as_of:
        print_trace(LoadedView(Index(_past_graph(where, as_of)), {}, ""), column, down, as_json)
    elif files := reading.artifacts(manifest, catalog, no_cache):
        print_trace(reading.view(files), column, down, as_json)
    else:
        with where.open(read_only=True) as workspace:
            print_trace(reading.view(workspace), column, down, as_json)


def _past_graph(where: Where, day: "datetime") -> "Graph":
    from fivetran_lineage.store.graph import load_past_graph

    with where.open(read_only=True) as workspace:
        graph = load_past_graph(workspace.store, day.date())
    say(f"As of {day:%Y-%m-%d}. Gaps and exposures have no history, and are not shown.", err=True)
    return graph
