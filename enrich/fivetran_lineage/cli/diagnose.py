"""The command that says what failed, and why."""

from dataclasses import asdict
from pathlib import Path

import click

from fivetran_lineage.analysis.prose import has_llm
from fivetran_lineage.cli.options import FILE, Where, project_options
from fivetran_lineage.cli.output import print_json, warn


@click.command()
@click.argument("name", required=False)
@project_options
@click.option(
    "--incident",
    type=FILE,
    help="Look for the cause of this incident, a JSON file from Monte Carlo or Anomalo.",
)
@click.option(
    "--run-results",
    type=FILE,
    help="The results of dbt's run. The default is target/run_results.json.",
)
def diagnose(
    where: Where, as_json: bool, name: str | None, incident: Path | None, run_results: Path | None
) -> None:
    """Say what failed in Fivetran or dbt and why, which data is late, and what is unusual.

    Give the NAME of a table, a column or a test, or pass --incident, to also rank the likely causes
    upstream of it.
    """
    from fivetran_lineage.analysis.diagnosis import job
    from fivetran_lineage.cli.diagnose_output import print_diagnosis

    with where.open(read_only=not has_llm()) as workspace:
        found = job.diagnose(workspace, name, incident, run_results)
        summary = job.summary_of(workspace, found, warn)
    if as_json:
        print_json(asdict(found) | {"summary": summary})
    else:
        print_diagnosis(found, summary)
