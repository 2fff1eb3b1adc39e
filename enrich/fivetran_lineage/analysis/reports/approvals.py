"""The approval of a report, which is kept in the audit log."""

import json

from fivetran_lineage.analysis.reports.document import Report
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.store.audit_log import Event, record
from fivetran_lineage.store.store import Store

_APPROVAL = "report_approval"


def look_up_approval(store: Store, report: Report) -> None:
    found = store.select("audit_log", ["logged_at", "actor", "detail"], f"event = '{_APPROVAL}'")
    for moment, actor, detail in sorted(found, reverse=True):
        if json.loads(detail)["fingerprint"] == report.fingerprint:
            report.approved_at, report.approved_by = moment, actor


def approve(store: Store, report: Report, fingerprint: str, reviewer: str) -> None:
    if fingerprint.strip().lower() != report.fingerprint:
        raise InputError(
            f"The report is no longer {fingerprint}: it has changed, or was made with other "
            "options. Nothing was approved. Read it again, and give its new fingerprint."
        )
    if not reviewer.strip():
        raise InputError("The reviewer's name is empty. Give one.")
    if not report.approved_at:
        detail = {"kind": report.kind, "title": report.title, "fingerprint": report.fingerprint}
        record(store, [Event(_APPROVAL, detail=detail, actor=reviewer)])
        look_up_approval(store, report)
