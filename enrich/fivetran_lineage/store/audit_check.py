"""Verifies the audit log, and that the decisions in the store are those that it records."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from fivetran_lineage.store.audit_log import Entry, as_json, entries, redactions
from fivetran_lineage.store.store import Store
from fivetran_lineage.store.texts import Draft, Review, decision_event


@dataclass
class AuditReport:
    entries: int = 0
    #: The last entry's hash. Kept elsewhere, it shows a log that was cut short or rewritten.
    head: str | None = None
    faults: list[str] = field(default_factory=list)
    #: The numbers of the entries that a later one records secrets as struck from.
    redacted: list[int] = field(default_factory=list)


def verify(store: Store, expected_hash: str | None = None) -> AuditReport:
    redacted = redactions(store)
    report, number = AuditReport(redacted=sorted(redacted)), 0
    logged: Counter[tuple[str | None, str | None]] = Counter()
    for entry in entries(store):
        if fault := _fault(entry, number, report.head, redacted):
            report.faults.append(fault)
        if entry.event == "decision":
            logged[entry.actor, entry.detail] += 1
        if entry.entry_hash == expected_hash:
            expected_hash = None
        report.entries, report.head, number = report.entries + 1, entry.entry_hash, entry[0]
    if store.select("audit_log", ["count(*)"], "entry_number is null") != [(0,)]:
        report.faults.append("Some entries have no number.")
    if expected_hash:
        report.faults.append(
            f"No entry has the hash {expected_hash}. The log was cut short or rewritten."
        )
    report.faults += _decision_faults(store, logged)
    return report


def _fault(
    entry: Entry, previous_number: int, previous_hash: str | None, redacted: Mapping[int, str]
) -> str | None:
    number = entry.entry_number
    if number <= previous_number:
        return f"Entry {number} is there twice."
    if number > previous_number + 1:
        return f"Entry {previous_number + 1} is missing, and any others before entry {number}."
    if not entry.is_intact(redacted):
        return f"Entry {number} was changed."
    if entry.previous_hash != previous_hash:
        return f"Entry {number} does not follow from the one before, which was replaced."
    return None


def _decision_faults(store: Store, logged: Counter[tuple[str | None, str | None]]) -> Iterator[str]:
    drafts = {draft.description_id: draft for draft in store.read("drafts", Draft)}
    unmatched = 0
    for review in store.read("reviews", Review):
        draft = drafts.get(review.description_id)
        is_whole = draft and review.decided_at
        detail = as_json(decision_event(draft, review).detail) if draft and is_whole else None
        logged[review.reviewer, detail] -= 1
        if logged[review.reviewer, detail] < 0:
            unmatched += 1
            yield f"The decision on {review.description_id}, or its text, is not as it was logged."
    if (lost := sum((+logged).values())) > unmatched:
        yield f"Logged decisions that the store no longer has: {lost - unmatched}."
