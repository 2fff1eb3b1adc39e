"""`lineage apply --yaml`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from fivetran_lineage.cli.output import print_json, say, warn_each, write_document
from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.io.wording import count

if TYPE_CHECKING:
    from fivetran_lineage.store.history import Key
    from fivetran_lineage.workspace.workspace import Workspace


def apply_yaml(workspace: "Workspace", as_json: bool, dry_run: bool, outdated: set["Key"]) -> None:
    from fivetran_lineage.pipeline.apply.dbt_yaml.write import write_yaml

    report = write_yaml(workspace.store, workspace.project, workspace.manifest, dry_run, outdated)
    descriptions = count(report.descriptions_written, "description")
    summary = f"{descriptions} written to {count(len(report.files), 'YAML file')}"
    if as_json:
        print_json(asdict(report))
    elif dry_run:
        if report.diff:
            write_document(report.diff.removesuffix("\n"))
        say(f"Dry run. A real run would report: {summary}.", err=True)
    else:
        say("\n  ".join([summary, *report.files]))
    warn_each(f"{id} was left out: {reason}." for id, reason in report.left_out.items())
    if report.failures:
        failures = report.failures.items()
        raise LineageError(" ".join(f"{name} was not changed: {why}." for name, why in failures))
