"""Takes a dbt project out of a store that several share."""

import click

from fivetran_lineage.cli import job_output
from fivetran_lineage.cli.options import Where, project_options
from fivetran_lineage.cli.output import print_json, say


@click.command()
@click.argument("project")
@project_options
def retire(where: Where, as_json: bool, project: str) -> None:
    """Remove the lineage of another dbt project that shares this store, and then sync.

    PROJECT is that project's name. The decisions on its drafts are kept.
    """
    from fivetran_lineage.pipeline.sync.job import sync

    with where.open() as workspace:
        report = sync(workspace, retired=[project])
    say(f"Retired the project {project}.", err=as_json)
    job_output.print_sync(report, as_json)
    if as_json:
        print_json(job_output.sync_json(report))
