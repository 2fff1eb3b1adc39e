"""`lineage report`: a report of any kind, with its summary and its approval."""

import json
from collections.abc import Callable

from fivetran_lineage.analysis.prose import Warn, summary
from fivetran_lineage.analysis.reports import (
    cost,
    coverage,
    dsar,
    figures,
    gdpr,
    quality,
    soc2,
    story,
)
from fivetran_lineage.analysis.reports.document import Body, Report, Request
from fivetran_lineage.graph.model import Kind, Status
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.store.audit_log import Event, record
from fivetran_lineage.store.graph import last_sync
from fivetran_lineage.store.store import Store, now
from fivetran_lineage.workspace.records import Records
from fivetran_lineage.workspace.workspace import Workspace

_KINDS: dict[str, Callable[[Records, Request], Body]] = {
    "bcbs239": figures.bcbs239,
    "cost": cost.report,
    "coverage": coverage.report,
    "dsar": dsar.report,
    "gdpr": gdpr.report,
    "lineage": story.report,
    "quality": quality.report,
    "soc2": soc2.report,
    "sox": figures.sox,
}
_SECTIONS_SUMMARIZED = 12
_APPROVAL = "report_approval"


def make_report(records: Records, kind: str, request: Request) -> Report:
    if request.subjects and kind not in ("sox", "bcbs239", "lineage"):
        raise InputError(
            f"The {kind} report covers the whole project. Leave out the names of tables and "
            "columns."
        )
    index, body = records.index, _KINDS[kind](records, request)
    tables = index.graph.tables.keys() if body.scope is None else body.scope
    in_warehouse = (id for id in tables if index.graph.tables[id].kind != Kind.UPSTREAM)
    columns = [column for id in in_warehouse for column in index.columns_of(id)]
    synced = last_sync(records.store)
    return Report(
        kind,
        body.title,
        synced.synced_on if synced else None,
        body.period,
        now().date(),
        len(columns),
        sum(column.status != Status.GAP for column in columns),
        sorted({gap for id in tables for gap in index.gaps_within(id)}),
        body.sections,
    )


def report(workspace: Workspace, kind: str, request: Request, warn: Warn) -> Report:
    made = make_report(workspace.records, kind, request)
    sections = made.all_sections[:_SECTIONS_SUMMARIZED]
    facts = {each.title: [each.text, each.headings, *each.rows] for each in sections}
    made.summary = summary(workspace, made.title, kind, facts, warn)
    look_up_approval(workspace.store, made)
    return made


def look_up_approval(store: Store, report: Report) -> None:
    found = store.select("audit_log", ["logged_at", "actor", "detail"], f"event = '{_APPROVAL}'")
    for moment, actor, detail in sorted(found, reverse=True):
        if json.loads(detail)["fingerprint"] == report.fingerprint:
            report.approved_at, report.approved_by = moment, actor


def approve(store: Store, report: Report, fingerprint: str, reviewer: str) -> None:
    if fingerprint.strip().lower() != report.fingerprint:
        raise InputError(
            f"The report's fingerprint is not {fingerprint}. The report has changed, or was made "
            "with other options. Nothing was approved. Read it again, and give its new "
            "fingerprint."
        )
    if not reviewer.strip():
        raise InputError("The reviewer's name is empty. Give one.")
    if not report.approved_at:
        detail = {"kind": report.kind, "title": report.title, "fingerprint": report.fingerprint}
        record(store, [Event(_APPROVAL, detail=detail, actor=reviewer)])
        look_up_approval(store, report)
