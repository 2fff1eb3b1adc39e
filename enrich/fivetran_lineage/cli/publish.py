"""The command that sends lineage to other systems."""

import json
from typing import TYPE_CHECKING, Any

import click

from fivetran_lineage.cli.catching_up import catch_up
from fivetran_lineage.cli.options import Where, project_options
from fivetran_lineage.cli.output import print_json, say, warn
from fivetran_lineage.integrations.registry import TARGETS
from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.io.wording import count

if TYPE_CHECKING:
    from fivetran_lineage.integrations.publisher import PublishReport
    from fivetran_lineage.workspace.workspace import Workspace


@click.command(
    help="Send the lineage to a data catalog, or send notifications by chat, email or ticket.\n\n"
    "Only what has changed since the last publish is sent.\n\n"
    f"TARGET is the system to send to, and not a dbt target. It is one of {', '.join(TARGETS)}."
)
@click.argument("system", type=click.Choice(TARGETS, case_sensitive=False), metavar="TARGET")
@project_options
@click.option("--dry-run", is_flag=True, help="Print the requests, and send nothing.")
@click.option(
    "--allow-retire",
    is_flag=True,
    help="Go ahead even if this retires a larger share of the catalog's items than "
    "`publish.max_retired` in lineage.yml allows.",
)
def publish(where: Where, as_json: bool, system: str, dry_run: bool, allow_retire: bool) -> None:
    from fivetran_lineage.pipeline.publish import job

    with where.open(read_only=dry_run) as workspace:
        outdated = catch_up(workspace, as_json, dry_run)
        report = job.publish(workspace, system, dry_run, allow_retire, outdated)
    if as_json:
        print_json(_document(report))
    elif dry_run:
        for method, path, body in report.requests:
            say(f"{method} {path}\n{json.dumps(body, indent=2, ensure_ascii=False)}")
        say(f"Dry run. It would send {count(len(report.requests), 'request')}.", err=True)
    _print(system, report, quiet=as_json or dry_run)
    if report.errors:
        raise LineageError(_failure(report))


def publish_all(workspace: "Workspace", as_json: bool) -> tuple[dict[str, Any], str, list[str]]:
    """The step of `lineage run`. Returns its JSON, what failed, and the systems held back."""
    from fivetran_lineage.pipeline.publish.job import publish_all as job

    reports, held_back = job(workspace)
    for name, report in reports.items():
        _print(name, report, quiet=as_json)
    failures = " ".join(_failure(report) for report in reports.values() if report.errors)
    return {name: _document(report) for name, report in reports.items()}, failures, held_back


def _document(report: "PublishReport") -> dict[str, Any]:
    return vars(report) | {"requests": (request._asdict() for request in report.requests)}


def _print(name: str, report: "PublishReport", quiet: bool) -> None:
    if not quiet:
        approved = f"; {count(report.approved, 'draft')} approved there" if report.approved else ""
        say(f"Sent      {count(len(report.requests), 'request')} to {name}{approved}")
    for warning in report.warnings:
        warn(warning)


def _failure(report: "PublishReport") -> str:
    return " ".join([*report.errors, "The next run sends what is left."])
