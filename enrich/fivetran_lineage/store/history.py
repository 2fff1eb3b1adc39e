"""All that was ever drafted and decided."""

from collections.abc import Collection, Iterator
from typing import NamedTuple, Self

from fivetran_lineage.io.wording import comparable
from fivetran_lineage.store.store import Store
from fivetran_lineage.store.texts import RULES, STEWARD, Draft, Review, Suggestion, new_draft

#: A subject's id, and the kind of text.
Key = tuple[str, str]


class Approval(NamedTuple):
    text: str
    author: str
    lineage_hash: str


def decided_subjects(store: Store, condition: str, of_reviews: str = "true") -> set[str]:
    """The subjects of the drafts that meet the condition, and have had such a decision."""
    reviewed = f"select description_id from {store.name('reviews')} where {of_reviews}"
    where = f"{condition} and description_id in ({reviewed})"
    return {id for (id,) in store.stream("drafts", ["subject_id"], where)}


class History:
    def __init__(self, drafts: Collection[Draft] = (), reviews: Collection[Review] = ()) -> None:
        self.drafts = {d.description_id: d for d in sorted(drafts, key=lambda d: d.version)}
        self.latest = {(draft.subject_id, draft.kind): draft for draft in self.drafts.values()}
        #: The last review of each draft, from the oldest to the newest.
        self._reviews: dict[str, Review] = {}
        for review in sorted(reviews, key=lambda review: (review.decided_at, review[0])):
            self._reviews.pop(review.description_id, None)
            self._reviews[review.description_id] = review
        self._decided = {(draft.subject_id, draft.kind) for draft, _ in self.decisions()}
        self._rejections: dict[Key, dict[str, str | None]] = {}
        for draft, review in self.decisions():
            if review.decision == "reject":
                texts = self._rejections.setdefault((draft.subject_id, draft.kind), {})
                texts[review.edited_text or draft.text] = review.note

    @classmethod
    def read(cls, store: Store) -> Self:
        return cls(store.read("drafts", Draft), store.read("reviews", Review))

    @classmethod
    def where(cls, store: Store, *conditions: str) -> Self:
        """A part of it: the drafts that meet one of the conditions, which must not overlap."""
        drafts: list[Draft] = []
        reviews: list[Review] = []
        for condition in conditions:
            ids = f"select description_id from {store.name('drafts')} where {condition}"
            if found := store.read("drafts", Draft, condition):
                drafts += found
                reviews += store.read("reviews", Review, f"description_id in ({ids})")
        return cls(drafts, reviews)

    @classmethod
    def of_subjects(cls, store: Store, ids: Collection[str]) -> Self:
        return cls.where(store, *store.warehouse.among("subject_id", sorted(ids)))

    def status(self, subject: tuple[str, str, str]) -> str | None:
        """For a subject, its kind and its hash of lineage, as `lineage__descriptions` has it."""
        id, kind, lineage_hash = subject
        if not (draft := self.latest.get((id, kind))):
            return None
        if not (review := self._reviews.get(draft.description_id)):
            return "stale" if draft.was_inherited else "pending"
        if review.decision == "reject":
            return "rejected"
        return "approved" if review.lineage_hash == lineage_hash else "stale"

    def decisions(self) -> Iterator[tuple[Draft, Review]]:
        return ((self.drafts[id], r) for id, r in self._reviews.items() if id in self.drafts)

    def decided(self, kind: str) -> set[str]:
        return {id for id, each in self._decided if each == kind}

    def is_decided(self, id: str, kind: str) -> bool:
        return (id, kind) in self._decided

    def rejections(self, id: str, kind: str) -> dict[str, str | None]:
        """Each rejected text, and the reason given."""
        return self._rejections.get((id, kind), {})

    def approval(self, id: str, kind: str) -> Approval | None:
        """The current text if it was approved, even if it has gone stale since."""
        draft = self.latest.get((id, kind))
        review = self._reviews.get(draft.description_id) if draft else None
        if not draft or not review or review.decision != "approve":
            return None
        author = STEWARD if review.edited_text else draft.author
        return Approval(review.edited_text or draft.text, author, review.lineage_hash)

    def next_version(self, id: str, kind: str) -> int:
        latest = self.latest.get((id, kind))
        return latest.version + 1 if latest else 1

    def is_rejected(self, proposal: Suggestion) -> bool:
        rejected = self.rejections(proposal.subject_id, proposal.kind)
        return comparable(proposal.text) in map(comparable, rejected)

    def next_draft(self, proposal: Suggestion) -> Draft | None:
        """A new draft, unless it would add nothing or undo something."""
        latest = self.latest.get(proposal[:2])
        if self.is_rejected(proposal) or (latest and not self._may_replace(latest, proposal)):
            return None
        return new_draft(proposal, self.next_version(*proposal[:2]))

    def _may_replace(self, latest: Draft, proposal: Suggestion) -> bool:
        if review := self._reviews.get(latest.description_id):
            return review.decision == "reject"
        if latest.was_inherited:
            return False
        if latest.lineage_hash != proposal.lineage_hash:
            return True
        is_step_back = proposal.author == RULES and latest.author != RULES
        return proposal.text != latest.text and not is_step_back
