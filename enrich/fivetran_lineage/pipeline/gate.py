"""`lineage check`: syncs, and then judges the project by its policies."""

from dataclasses import dataclass

from fivetran_lineage.pipeline.check import CheckReport, accept_gaps, check_last_sync, save_findings
from fivetran_lineage.pipeline.sync.job import sync
from fivetran_lineage.settings.file import FILE_NAME
from fivetran_lineage.workspace.workspace import Workspace


@dataclass
class GateReport:
    checked: CheckReport
    accepted_gaps: int
    #: A source that the sync could not read.
    error: str | None


def gate(workspace: Workspace, with_sync: bool, accepts_gaps: bool) -> GateReport:
    synced = sync(workspace) if with_sync else None
    accepted = accept_gaps(workspace) if accepts_gaps else 0
    report = check_last_sync(workspace)
    if synced and accepts_gaps:
        save_findings(workspace, report)
    if not workspace.settings.policies.model_fields_set:
        report.warnings.append(
            f"{workspace.project.directory / FILE_NAME} sets no policies. Add rules to it under "
            "`policies:`."
        )
    if synced:
        report.warnings = list(dict.fromkeys(synced.warnings + report.warnings))
    return GateReport(report, accepted, synced.error if synced else None)
