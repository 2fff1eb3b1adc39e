"""Changes, approvals and failures in a period."""

import json
from collections import Counter

from fivetran_lineage.analysis.diagnosis.redaction import redact
from fivetran_lineage.analysis.reports.changes import changes_in
from fivetran_lineage.analysis.reports.document import Body, Request, Section, joined, listing
from fivetran_lineage.store.audit_check import verify
from fivetran_lineage.workspace.records import Records


def report(records: Records, request: Request) -> Body:
    fields = ["logged_at", "event", "actor", "subject_ids", "detail"]
    found = records.store.select("audit_log", fields, "event in ('decision', 'write_back_failed')")
    decisions, refusals = [], []
    for moment, event, actor, ids, detail in sorted(e for e in found if request.covers(e[0])):
        about, subjects = json.loads(detail), joined(json.loads(ids))
        if event == "decision":
            decisions.append(
                (moment, actor, about["decision"], about["kind"], subjects, about["note"])
            )
        else:
            refusals.append((moment, subjects, about["error"]))
    faults = verify(records.store).faults
    sections = [
        Section("The audit log", " ".join(faults) or "Its hash chain verifies."),
        *changes_in(records, request, None),
        listing(
            "Approvals", "", ("When (UTC)", "Reviewer", "Decision", "Kind", "Of", "Note"), decisions
        ),
        *_syncs(records, request),
        listing("Write-backs that failed", "", ("When (UTC)", "Of", "Why"), refusals),
    ]
    return Body(
        "SOC 2: changes, approvals and failures", sections, None, (request.since, request.until)
    )


def _syncs(records: Records, request: Request) -> list[Section]:
    runs = [
        (at, row["connection_name"] or "", row["status"], redact(row["reason"]) or "")
        for row in records.rows("lineage__sync_runs")
        if request.covers(at := row["ended_at"] or row["started_at"])
    ]
    counts = sorted((*key, number) for key, number in Counter(run[1:3] for run in runs).items())
    failed = sorted(run for run in runs if run[2].startswith("FAILURE"))
    return [
        listing(
            "Syncs",
            "The list goes back only as far as Fivetran's log does.",
            ("Connection", "Status", "Syncs"),
            counts,
        ),
        listing("Syncs that failed", "", ("When (UTC)", "Connection", "Status", "Reason"), failed),
    ]
