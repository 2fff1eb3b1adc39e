"""All that was ever drafted and decided."""

import json
from collections.abc import Collection, Iterator
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple, Self

from fivetran_lineage.io.wording import comparable
from fivetran_lineage.store.store import Store
from fivetran_lineage.store.texts import RULES, STEWARD, UNDO, Draft, Review, Suggestion, new_draft

#: A subject's id, and the kind of text.
Key = tuple[str, str]
#: The audit log's events that give drafts another subject.
MOVE, ANCHOR, ATTACH, DISCARD = "move", "anchor", "attach", "discard"
#: The event for a mark of a steward who is limited to some schemas. It says nothing upstream.
CONFINE = "confine"


class Approval(NamedTuple):
    text: str
    author: str
    lineage_hash: str


class MovedDraft(NamedTuple):
    """Where a draft is now. Its own row never changes, so its id and the audit log still hold."""

    description_id: str
    #: None if it was discarded.
    subject_id: str | None
    version: int
    #: It is a mark that was made on a copy of this column.
    is_anchored: bool = False


class Place(NamedTuple):
    """Where a draft was before a decision moved it. The audit log keeps it, for an undo."""

    description_id: str
    #: None if that decision made it.
    subject_id: str | None
    kind: str
    is_anchored: bool = False


def _placed_drafts(store: Store) -> str:
    """Each draft where it is now, as in the macro `placed_drafts`, and also where it began."""
    joined = (
        f"from {store.name('drafts', 'd')} left join {store.name('moved_drafts', 'm')} "
        "on m.description_id = d.description_id"
    )
    placed = (
        f"coalesce(m.{name}, d.{name}) as {name}" if name in MovedDraft._fields else f"d.{name}"
        for name in Draft._fields
    )
    return (
        f"(select {', '.join(placed)}, coalesce(m.is_anchored, false) as is_anchored, "
        f"false as has_left {joined} "
        "where m.description_id is null or m.subject_id is not null "
        f"union all select {', '.join(f'd.{name}' for name in Draft._fields)}, false, true "
        f"{joined} where m.description_id is not null) placed"
    )


def decided_subjects(store: Store, condition: str) -> set[str]:
    """The subjects of the drafts that have a review which meets the condition."""
    reviewed = f"select description_id from {store.name('reviews')} where {condition}"
    where = f"not has_left and description_id in ({reviewed})"
    rows = store.query(f"select subject_id from {_placed_drafts(store)} where {where}")
    return {id for (id,) in rows}


def last_move(store: Store) -> datetime | None:
    moment: datetime | None
    ((moment,),) = store.select("former_ids", ["max(left_at)"], "moved_to is not null")
    return moment


class History:
    def __init__(
        self,
        drafts: Collection[Draft] = (),
        reviews: Collection[Review] = (),
        left: Collection[Draft] = (),
        anchored: Collection[str] = (),
    ) -> None:
        """`left` are the drafts that have moved, as they were made."""
        self.left = {draft.description_id: draft for draft in left}
        self._anchored = anchored
        # An id is a hash of the subject and the version, so no version is given out twice.
        self._versions = {
            draft[1:3]: draft.version for draft in sorted((*drafts, *left), key=lambda d: d.version)
        }
        self.drafts = {d.description_id: d for d in sorted(drafts, key=lambda d: d.version)}
        self.latest = {(draft.subject_id, draft.kind): draft for draft in self.drafts.values()}
        #: From the oldest to the newest, with those that were undone.
        self.all_reviews = sorted(set(reviews), key=lambda review: (review.decided_at, review[0]))
        stacks: dict[str, list[Review]] = {}
        for review in self.all_reviews:  # As in the macro `standing_reviews`.
            stack = stacks.setdefault(review.description_id, [])
            if review.decision != UNDO:
                stack.append(review)
            elif stack:
                stack.pop()
        standing = sorted((s[-1] for s in stacks.values() if s), key=lambda r: (r.decided_at, r[0]))
        #: The review that stands on each draft, from the oldest to the newest.
        self._reviews = {review.description_id: review for review in standing}
        self._decided = {(draft.subject_id, draft.kind) for draft, _ in self.decisions()}
        self._rejections: dict[Key, dict[str, str | None]] = {}
        for draft, review in self.decisions():
            if review.decision == "reject":
                texts = self._rejections.setdefault((draft.subject_id, draft.kind), {})
                texts[review.edited_text or draft.text] = review.note

    @classmethod
    def read(cls, store: Store) -> Self:
        return cls.where(store, "true")

    @classmethod
    def where(cls, store: Store, *conditions: str) -> Self:
        """A part of it: the drafts that meet one of the conditions, which must not overlap."""
        drafts: list[Draft] = []
        reviews: list[Review] = []
        left: list[Draft] = []
        anchored: set[str] = set()
        for condition in conditions:
            source = f"from {_placed_drafts(store)} where {condition}"
            for rows in store.chunks(f"select * {source}"):
                for *fields, is_anchored, has_left in rows:
                    (left if has_left else drafts).append(Draft._make(fields))
                    if is_anchored:
                        anchored.add(fields[0])
            ids = f"select description_id {source}"
            if drafts or left:
                reviews += store.read("reviews", Review, f"description_id in ({ids})")
        return cls(drafts, reviews, left, anchored)

    @classmethod
    def of_subjects(cls, store: Store, ids: Collection[str]) -> Self:
        return cls.where(store, *store.warehouse.in_conditions("subject_id", sorted(ids)))

    def mark_keys(self) -> dict[str, list[str]]:
        """By column, what tells its last mark from all others, wherever it moves."""
        return {
            draft.subject_id: [review.description_id, review.decided_at.isoformat()]
            for draft, review in self.decisions()
            if draft.kind == "pii_class" and review.decision == "approve"
        }

    def confined_marks(self, store: Store) -> set[str]:
        keys = self.mark_keys()
        logged = store.select("audit_log", ["detail"], f"event = '{CONFINE}'") if keys else []
        confined = {tuple(json.loads(detail)["mark"]) for (detail,) in logged}
        return {id for id, key in keys.items() if tuple(key) in confined}

    def status(self, subject: tuple[str, str, str]) -> str | None:
        """For a subject, its kind and its hash of lineage, as `lineage__descriptions` has it."""
        id, kind, lineage_hash = subject
        if not (draft := self.latest.get((id, kind))):
            return None
        if not (review := self.review(draft)):
            return "stale" if draft.was_inherited else "pending"
        if review.decision == "reject":
            return "rejected"
        holds = draft[0] in self._anchored and (review.edited_text or draft.text) != "none"
        return "approved" if holds or review.lineage_hash == lineage_hash else "stale"

    def review(self, draft: Draft) -> Review | None:
        return self._reviews.get(draft.description_id)

    def is_anchored(self, draft: Draft) -> bool:
        return draft.description_id in self._anchored

    def places(self, keys: Collection[Key]) -> list[Place]:
        """Of the drafts of these subjects and kinds, from the oldest to the newest."""
        drafts = (draft for draft in self.drafts.values() if draft[1:3] in keys)
        return [Place(*draft[:3], self.is_anchored(draft)) for draft in drafts]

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
        return self._versions.get((id, kind), 0) + 1

    def outlived(
        self, moved_at: datetime | None, id: str, kind: str, lineage_hash: str, author: str
    ) -> bool:
        """Whether a draft from before a rename still waits, and still fits."""
        draft = self.latest.get((id, kind))
        if not moved_at or not draft or self.review(draft) or draft.was_inherited:
            return False
        return draft.created_at < moved_at and draft[5:7] == (author, lineage_hash)

    def is_rejected(self, proposal: Suggestion) -> bool:
        rejected = self.rejections(proposal.subject_id, proposal.kind)
        return comparable(proposal.text) in map(comparable, rejected)

    def next_draft(self, proposal: Suggestion) -> Draft | None:
        """A new draft, unless it would add nothing or undo something."""
        latest = self.latest.get(proposal[:2])
        if self.is_rejected(proposal) or (latest and not self._may_replace(latest, proposal)):
            return None
        return new_draft(proposal, self.next_version(*proposal[:2]))

    def rejected_again(self, proposal: Suggestion) -> MovedDraft | None:
        """A rejected text fits once more. It ousts the waiting draft, which no longer does."""
        latest = self.latest.get(proposal[:2])
        if not latest or self.review(latest) or not self._may_replace(latest, proposal):
            return None
        for draft, review in self.decisions():
            is_own = draft[1:3] == proposal[:2] and review.decision == "reject"
            if is_own and comparable(review.edited_text or draft.text) == comparable(proposal.text):
                return MovedDraft(draft[0], draft.subject_id, self.next_version(*proposal[:2]))
        return None

    def withdrawn(self, id: str, kind: str, lineage_hash: str) -> list[MovedDraft]:
        """The waiting draft of a subject of which the rules say nothing, if it must go.

        So must the drafts that it replaced, or the newest of those would wait in its place.
        """
        nothing = Suggestion(id, kind, lineage_hash, "", RULES)
        own = (draft for draft in reversed(self.drafts.values()) if draft[1:3] == (id, kind))
        outdated = takewhile(lambda d: not self.review(d) and self._may_replace(d, nothing), own)
        return [MovedDraft(draft.description_id, None, draft.version) for draft in outdated]

    def _may_replace(self, latest: Draft, proposal: Suggestion) -> bool:
        if review := self._reviews.get(latest.description_id):
            return review.decision == "reject"
        if latest.was_inherited:
            return False
        if latest.lineage_hash != proposal.lineage_hash:
            return True
        is_step_back = proposal.author == RULES and latest.author != RULES
        return proposal.text != latest.text and not is_step_back
