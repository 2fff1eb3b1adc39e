"""The command that takes the place of `dbt build` where dbt Cloud runs that."""

from pathlib import Path

import click

from fivetran_lineage.cli.options import FOLDER, Where
from fivetran_lineage.cli.output import say


@click.command()
@click.argument("job_id")
@click.option("--project-dir", type=FOLDER, help="The folder of dbt_project.yml, as in dbt.")
def download(job_id: str, project_dir: Path | None) -> None:
    """Put the artifacts of a dbt Cloud job's last run in dbt's target folder."""
    from fivetran_lineage.pipeline.download import download

    project = Where(project_dir, None, None).project()
    run, files = download(project, job_id.strip())
    say(f"Saved {' and '.join(files)} of run {run} in {project.target_dir}.")
