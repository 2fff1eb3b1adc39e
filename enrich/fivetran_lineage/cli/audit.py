"""The auditor's command."""

import re
from dataclasses import asdict

import click

from fivetran_lineage.cli.options import Where, project_options
from fivetran_lineage.cli.output import print_json, say
from fivetran_lineage.io.errors import LineageError


@click.command()
@project_options
@click.option(
    "--expect",
    metavar="HASH",
    help="The last hash that an earlier audit printed. The audit fails if the log no longer has "
    "that entry.",
)
def audit(where: Where, as_json: bool, expect: str | None) -> None:
    """Verify that no entry of the audit log was changed or removed.

    The audit log records decisions on drafts, writes to the warehouse and requests to an LLM.
    """
    from fivetran_lineage.store.audit_check import verify

    expect = expect if expect is None else expect.strip().lower()
    if expect is not None and not re.fullmatch("[0-9a-f]{64}", expect):
        raise click.UsageError("--expect takes all 64 characters of a hash that `audit` printed.")
    with where.open(read_only=True) as workspace:
        report = verify(workspace.store, expect)
    if as_json:
        print_json({k: v for k, v in asdict(report).items() if v or k != "redacted"})
    elif report.faults:
        say("\n".join(report.faults))
    else:
        say(f"The audit log is complete and unchanged. Entries: {report.entries:,}.")
        if report.redacted:
            listed = ", ".join(map(str, report.redacted[:20])) + ", ..." * (
                len(report.redacted) > 20
            )
            say(f"Entries that were redacted, as a later entry records: {listed}")
        say(f"Last hash: {report.head or 'none'}")
    if report.faults:
        raise LineageError(
            "The audit log has been changed, or is incomplete. Compare the store with a backup."
        )
