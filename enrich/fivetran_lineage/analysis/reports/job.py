"""`lineage report`: a report, with its summary and its approval."""

from fivetran_lineage.analysis.prose import Warn, summary
from fivetran_lineage.analysis.reports.approvals import look_up_approval
from fivetran_lineage.analysis.reports.document import Report, Request
from fivetran_lineage.analysis.reports.kinds import make_report
from fivetran_lineage.workspace.workspace import Workspace

_SECTIONS_SUMMARIZED = 12


def report(workspace: Workspace, kind: str, request: Request, warn: Warn) -> Report:
    made = make_report(workspace.records, kind, request)
    sections = made.all_sections[:_SECTIONS_SUMMARIZED]
    facts = {each.title: [each.text, each.headings, *each.rows] for each in sections}
    made.summary = summary(workspace, made.title, kind, facts, warn)
    look_up_approval(workspace.store, made)
    return made
