"""Drafts and decisions, as the store keeps them."""

from datetime import datetime
from typing import NamedTuple

from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.store.audit_log import Event
from fivetran_lineage.store.store import Store, now

AWAITING = ("pending", "stale")
#: In the queue, a decision whose table or column is gone.
ORPHANED = "orphaned"
STATUSES = (*AWAITING, "approved", "rejected")
#: A review that takes back the last one that stood.
UNDO = "undo"
#: The authors that are no language model. An inherited text is a person's, from a column upstream.
RULES, STEWARD, INHERITED = "rules", "steward", "inherited"


class Draft(NamedTuple):
    description_id: str
    subject_id: str
    kind: str
    version: int
    text: str
    author: str
    lineage_hash: str
    created_at: datetime
    #: Why it needs a closer look than others.
    flag: str | None = None
    #: It was approved for a column that this one used to copy, so it starts out stale.
    was_inherited: bool = False
    #: Waiting drafts with the same key are one decision.
    twin_key: str | None = None


class SubjectId(NamedTuple):
    subject_id: str


class Suggestion(NamedTuple):
    """A text that may become a draft. For a stale text, it is shown beside that."""

    subject_id: str
    kind: str
    lineage_hash: str
    text: str
    author: str
    flag: str | None = None


def new_draft(suggestion: Suggestion, version: int) -> Draft:
    subject_id, kind, lineage_hash, text, author, flag = suggestion
    # The letter keeps a spreadsheet from reading the id as a number.
    id = "d" + digest(subject_id, kind, version, text)[:12]
    name = subject_id.rpartition(".")[2]
    twin_key = digest(kind, name, text) if kind in ("column", "table", "logic") else None
    return Draft(
        id, subject_id, kind, version, text, author, lineage_hash, now(), flag, False, twin_key
    )


class Review(NamedTuple):
    description_id: str
    #: "approve", "reject" or "undo".
    decision: str
    edited_text: str | None
    note: str | None
    reviewer: str
    #: The lineage that the steward saw. When it changes, the approval goes stale.
    lineage_hash: str
    decided_at: datetime


def decision_event(draft: Draft, review: Review) -> Event:
    detail = {
        "description_id": review.description_id,
        "kind": draft.kind,
        "decision": review.decision,
        "text": review.edited_text or draft.text,
        "note": review.note,
        "decided_at": review.decided_at.isoformat(timespec="microseconds"),
    }
    return Event("decision", [draft.subject_id], detail, review.reviewer)


class Text(NamedTuple):
    """A current draft with its last decision: a row of `lineage__descriptions`."""

    description_id: str
    subject_id: str
    kind: str
    status: str
    author: str
    text: str
    suggestion: str | None
    flag: str | None
    #: The column whose text this repeats, if it has none of its own.
    inherited_from: str | None

    @property
    def needs_reading(self) -> bool:
        """Approving in bulk must not pass an invented name, an edge, or a column as harmless."""
        is_cleared = (self.kind, self.text) == ("pii_class", "none")
        return bool(self.flag) or is_cleared or self.kind == "edge"

    def is_by(self, author: str | None) -> bool:
        """None stands for any author, and "llm" for any model."""
        return not author or author in (self.author, self.author.partition(":")[0])


def read_texts(store: Store, statuses: tuple[str, ...] = STATUSES) -> list[Text]:
    listed = ", ".join(map(store.warehouse.literal, statuses))
    texts = store.read("lineage__descriptions", Text, f"status in ({listed})")
    return sorted(texts, key=lambda text: (text.subject_id, text.kind))


def read_queue(store: Store) -> list[Text]:
    """One draft for each decision that is awaited, in the order of `lineage__review_queue`."""
    where = f"status <> '{ORPHANED}'"
    rows = store.select("lineage__review_queue", ["priority", *Text._fields[:-1], "null"], where)
    return [Text._make(row[1:]) for row in sorted(rows)]
