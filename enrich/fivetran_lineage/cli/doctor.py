"""The command that checks the set-up."""

import sys

import click

from fivetran_lineage.cli.options import Where, project_options
from fivetran_lineage.cli.output import aligned, print_json, say


@click.command()
@project_options
def doctor(where: Where, as_json: bool) -> None:
    """Check the set-up, and say how to fix each fault."""
    from fivetran_lineage.pipeline.doctor import FAULT, diagnose_setup, least_privilege_role

    with where.open(read_only=True) as workspace:
        checks = list(diagnose_setup(workspace))
        role = least_privilege_role(workspace)
    if as_json:
        print_json({"checks": [check._asdict() for check in checks], "role": role})
    else:
        say("\n".join(aligned([(check.status, check.name, check.message) for check in checks])))
        if role:
            say("\n".join(["", "-- A role with only what `lineage` needs:", *role]))
    if any(check.status == FAULT for check in checks):
        sys.exit(1)
