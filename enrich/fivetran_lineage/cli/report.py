"""The command that writes reports."""

from datetime import UTC, datetime, timedelta

import click

from fivetran_lineage.analysis.prose import has_llm
from fivetran_lineage.cli.options import DAY, Where, formats, reviewer_option, where_options
from fivetran_lineage.cli.output import say, warn, write_document

_KINDS = ("gdpr", "dsar", "sox", "bcbs239", "soc2", "lineage", "coverage", "cost", "quality")


@click.command(
    help="Print a report, such as one for an auditor or for a data subject's request.\n\n"
    f"KIND is one of {', '.join(_KINDS)}. NAME picks the columns or tables to report on."
)
@click.argument("kind", type=click.Choice(_KINDS, case_sensitive=False), metavar="KIND")
@click.argument("subjects", metavar="[NAME]...", nargs=-1)
@click.option(
    "--since",
    type=DAY,
    metavar="DATE",
    help="The first day that the report covers (YYYY-MM-DD). The default is a year ago.",
)
@click.option(
    "--until",
    type=DAY,
    metavar="DATE",
    help="The last day that the report covers. The default is today.",
)
@click.option(
    "--approve",
    "fingerprint",
    metavar="FINGERPRINT",
    help="Record that you approve the report. Give the fingerprint that was printed with the "
    "draft that you read.",
)
@reviewer_option
@where_options
@formats("markdown", "html", "json", "csv", "text")
def report(
    where: Where,
    format: str,
    kind: str,
    subjects: tuple[str, ...],
    since: datetime | None,
    until: datetime | None,
    fingerprint: str | None,
    reviewer: str,
) -> None:
    from fivetran_lineage.analysis.reports import job
    from fivetran_lineage.analysis.reports.document import Request
    from fivetran_lineage.analysis.reports.formats import FORMATS

    last = (until or datetime.now(UTC)).date()
    first = since.date() if since else last - timedelta(days=365)
    if first > last:
        raise click.UsageError("--since is after --until.")
    with where.open(read_only=not (fingerprint or has_llm())) as workspace:
        made = job.report(workspace, kind, Request(subjects, first, last), warn)
        if fingerprint:
            job.approve(workspace.store, made, fingerprint, reviewer)
    write_document(FORMATS[format](made))
    if not made.approved_at:
        say(
            "This report is a draft. To approve it, run this again with --approve "
            f"{made.fingerprint}",
            err=True,
        )
