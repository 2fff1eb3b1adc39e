"""The command that lists the whole graph."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fivetran_lineage.cli.options import Where, artifact_options, project_options
from fivetran_lineage.cli.output import say

if TYPE_CHECKING:
    from fivetran_lineage.graph.model import Graph


@click.command()
@project_options
@artifact_options
def edges(
    where: Where, as_json: bool, manifest: Path | None, catalog: Path | None, no_cache: bool
) -> None:
    """List the lineage of every column.

    It lists each edge (one column is read to make another), each constant column, and each gap
    (something that could not be traced).
    """
    from fivetran_lineage.cli.graph_output import graph_lines, print_graph_json

    graph = _graph(where, manifest, catalog, no_cache)
    if as_json:
        print_graph_json(graph)
    else:
        say("\n".join(graph_lines(graph)))


def _graph(where: Where, manifest: Path | None, catalog: Path | None, no_cache: bool) -> "Graph":
    if manifest:
        from fivetran_lineage.dbt.reader import read_artifacts

        return read_artifacts(manifest, catalog, use_cache=not no_cache)
    if catalog:
        raise click.UsageError("--catalog needs --manifest.")

    from fivetran_lineage.workspace.synced import synced_graph

    with where.open(read_only=True) as workspace:
        return synced_graph(workspace.store)
