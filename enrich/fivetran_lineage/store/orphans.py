"""Decisions whose table or column is gone, and was not found under another id."""

from typing import NamedTuple

from fivetran_lineage.store.store import Store
from fivetran_lineage.store.texts import ORPHANED, Text

#: The kinds that are remarks, and not drafts.
REMARKS = ("note", "manual_edge", "suppressed_edge")
#: The flag of a mark on an old table, which is no orphan once that table is dropped.
LEFT_BEHIND = "left behind"


class Orphan(NamedTuple):
    description_id: str
    subject_id: str
    kind: str
    text: str
    author: str
    decision: str
    #: Whether it marks personal data.
    has_pii: bool
    likely_heirs: str | None

    @property
    def heirs(self) -> list[str]:
        return self.likely_heirs.split("\n") if self.likely_heirs else []

    def as_text(self) -> Text:
        flag = "It was rejected." if self.decision == "reject" else None
        return Text(*self[:3], ORPHANED, self.author, self.text, None, flag, None)


def read_orphans(store: Store) -> list[Orphan]:
    decision = "case when flag is null then 'approve' else 'reject' end"
    columns = [decision if name == "decision" else name for name in Orphan._fields]
    orphans = map(Orphan._make, store.select("lineage__review_queue", columns, "is_orphaned"))
    return sorted(orphans, key=lambda o: (not o.has_pii, o.subject_id, o.kind, o.description_id))
