"""The command that checks policies."""

import sys
from typing import TYPE_CHECKING

import click

from fivetran_lineage.cli.options import Where, project_options
from fivetran_lineage.cli.output import print_json, say, warn
from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.io.wording import count

if TYPE_CHECKING:
    from fivetran_lineage.pipeline.check import CheckReport
    from fivetran_lineage.policies.findings import Finding


@click.command()
@project_options
@click.option(
    "--no-sync", is_flag=True, help="Check the lineage of the last sync, and change nothing."
)
@click.option(
    "--accept-gaps",
    is_flag=True,
    help="Write the present gaps to lineage_gaps.yml, so that the rule no_new_gaps accepts them.",
)
def check(where: Where, as_json: bool, no_sync: bool, accept_gaps: bool) -> None:
    """Update the lineage, then check the policies in lineage.yml.

    It exits with 1 if a policy is broken.
    """
    from fivetran_lineage.pipeline.gate import gate

    with where.open(read_only=no_sync) as workspace:
        outcome = gate(workspace, not no_sync, accept_gaps)
    report = outcome.checked
    if accept_gaps:
        say(f"Accepted {count(outcome.accepted_gaps, 'gap')} in lineage_gaps.yml.", err=True)
    if as_json:
        findings = [dict(zip(each._fields[:-1], each, strict=False)) for each in report.findings]
        print_json({"rules": report.rules, "findings": findings, "warnings": report.warnings})
    else:
        _print(report)
    for warning in report.warnings:
        warn(warning)
    if outcome.error:
        raise LineageError(outcome.error)
    if report.open:
        sys.exit(1)


def _print(report: "CheckReport") -> None:
    for finding in report.open:
        _print_finding(finding)
    scripts = (finding.masking_sql for finding in report.open if finding.masking_sql)
    statements = dict.fromkeys(line for script in scripts for line in script.split(";\n"))
    if statements:
        say(
            "-- You can instead mask those columns with this SQL. Grant PII_READER to dbt's role "
            "first."
        )
        say("".join(f"{statement.removesuffix(';')};\n" for statement in statements))
    for finding in report.findings:
        if finding.status != "open":
            waiver = f"until {finding.waiver_expires}: {finding.waiver_reason}"
            say(f"Waived {finding.rule} for {finding.subject_id} {waiver}")
    waived = len(report.findings) - len(report.open)
    say(
        f"{count(len(report.rules), 'rule')} checked: "
        f"{count(len(report.open), 'finding')}, {waived:,} waived."
    )


def _print_finding(finding: "Finding") -> None:
    from fivetran_lineage.graph.reach import ARROW

    owner = f"  ({finding.owner})" if finding.owner else ""
    say(f"{finding.rule}  {finding.subject_id}{owner}\n  {finding.message}")
    if finding.path:
        say("  Path: " + finding.path.replace(ARROW, f"\n    {ARROW}"))
    say(f"  Fix:  {finding.fix}\n")
