"""The command that reads other systems."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fivetran_lineage.cli import job_output
from fivetran_lineage.cli.options import Where, project_options
from fivetran_lineage.cli.output import print_json, say
from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.settings.readers import KINDS

if TYPE_CHECKING:
    from fivetran_lineage.settings.ingest import IngestSource


@click.command(
    help="Add another system's lineage, such as a BI tool's, to the store.\n\n"
    "PATH is a file or a folder that the system exported. With no PATH, the system's API is "
    "read.\n\n"
    f"KIND is one of {', '.join(KINDS)}."
)
@click.argument("kind", type=click.Choice(KINDS, case_sensitive=False), metavar="KIND")
@click.argument(
    "paths", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True, path_type=Path)
)
@project_options
@click.option("--dialect", help="The SQL's dialect, if the input does not say.")
@click.option("--database", help="The database to assume where a table's name has none.")
@click.option("--schema", help="The schema to assume where a table's name has none.")
@click.option("--dry-run", is_flag=True, help="Print the edges, and store nothing.")
@click.option(
    "--forget",
    metavar="PATH",
    help="Remove the lineage that was read from PATH. Pass '' to remove what was read from "
    "the API.",
)
def ingest(
    where: Where,
    as_json: bool,
    kind: str,
    paths: tuple[Path, ...],
    dry_run: bool,
    forget: str | None,
    **defaults: str | None,
) -> None:
    from fivetran_lineage.pipeline.sync.job import sync
    from fivetran_lineage.settings.ingest import IngestSource

    def source(path: Path | str | None) -> IngestSource:
        given = {name: value for name, value in defaults.items() if value and value.strip()}
        return IngestSource.model_validate({"kind": kind, "path": path or None, **given})

    if forget is not None and (paths or dry_run):
        raise InputError("--forget takes one path, and no --dry-run.")
    sources = [source(path) for path in paths or (None,)] if forget is None else []
    if dry_run:
        _preview(where, sources, as_json)
        return
    with where.open() as workspace:
        report = sync(workspace, given=sources, forgotten=[] if sources else [source(forget)])
    job_output.print_sync(report, as_json)
    if as_json:
        print_json(job_output.sync_json(report))
    if report.error:
        raise LineageError(report.error)


def _preview(where: Where, sources: list["IngestSource"], as_json: bool) -> None:
    from fivetran_lineage.cli.graph_output import graph_lines, print_graph_json
    from fivetran_lineage.pipeline.sync.ingest import preview

    if _has_project(where):
        with where.open(read_only=True) as workspace:
            graph, faults = preview(sources, workspace)
    else:
        graph, faults = preview(sources, None)
    if as_json:
        print_graph_json(graph)
    else:
        say("\n".join(graph_lines(graph)))
    if faults:
        raise LineageError(" ".join(faults))


def _has_project(where: Where) -> bool:
    try:
        where.project()
    except InputError:
        if any(where):
            raise
        return False
    return True
