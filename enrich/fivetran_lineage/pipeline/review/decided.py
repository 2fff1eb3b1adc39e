"""What was decided, by whom and when, read from the reviews and the audit log.

All that one decision did carries that decision's time: its twins, the moves that anchored a mark,
and the approvals that came with an attach.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Self

from fivetran_lineage.analysis.texts.subjects import TextKind
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.ids import parent_id
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.io.responses import Json
from fivetran_lineage.store.history import ANCHOR, ATTACH, DISCARD, History, Place
from fivetran_lineage.store.store import Store
from fivetran_lineage.store.texts import STEWARD, UNDO, Draft, Review


class Decided(NamedTuple):
    """A line of the list."""

    id: str
    #: approve, edit, reject, mark, attach or discard.
    action: str
    reviewer: str
    decided_at: datetime
    note: str | None
    #: With its twins. For an attach, the heirs.
    subject_ids: list[str]
    #: One for each subject, unless it is an attach or a discard.
    description_ids: list[str]
    kind: str | None = None
    text: str | None = None
    #: The column upstream on which a mark is kept.
    anchored_at: str | None = None
    attached_from: str | None = None
    undone_by: str | None = None
    undone_at: datetime | None = None
    #: Those of its subjects that have a later decision, which must be undone first.
    decided_since: tuple[str, ...] = ()

    def as_json(self) -> Json:
        times = {"decided_at": self.decided_at, "undone_at": self.undone_at}
        return self._asdict() | {name: time and stamp(time) for name, time in times.items()}

    def is_on(self, id: str) -> bool:
        """A table stands for its columns too."""
        own = (*self.subject_ids, self.anchored_at, self.attached_from)
        return any(id in (each, parent_id(each)) for each in own if each)

    def within(self, sees: Callable[[str], bool]) -> Self | None:
        """As someone knows it who sees only some tables and columns."""
        if self.action in (ATTACH, DISCARD):
            ends = filter(None, (*self.subject_ids, self.attached_from))
            return self if all(map(sees, ends)) else None
        pairs = list(zip(self.subject_ids, self.description_ids, strict=True))
        anchor = self.anchored_at if self.anchored_at and sees(self.anchored_at) else None
        shown = [pair for pair in pairs if sees(pair[0])]
        since = tuple(filter(sees, self.decided_since))
        if anchor and not shown:
            shown, since = [(anchor, pairs[0][1])], (anchor,) * bool(self.decided_since)
        if not shown or (self.kind == TextKind.EDGE and not sees(self.text or "")):
            return None
        subjects, ids = map(list, zip(*shown, strict=True))
        return self._replace(
            subject_ids=subjects, description_ids=ids, anchored_at=anchor, decided_since=since
        )


class Part(NamedTuple):
    """What a decision did to one draft."""

    #: Where it is now. If it was discarded, where it began.
    draft: Draft
    review: Review
    #: The decision that stood before.
    earlier: Review | None
    undo: Review | None = None

    @property
    def text(self) -> str:
        return self.review.edited_text or self.draft.text

    @property
    def made_its_draft(self) -> bool:
        """An edge's draft that is newer only repeats it, with the name that its column has now."""
        is_new = self.draft.created_at >= self.review.decided_at
        return is_new and not self.earlier and self.draft.kind != TextKind.EDGE


@dataclass
class Act:
    """A decision, with all that it takes to undo it."""

    shown: Decided
    parts: list[Part]
    #: Where the drafts that it moved were before.
    places: list[Place] = field(default_factory=list)
    remarks_gone: list[str] = field(default_factory=list)
    remarks_made: list[str] = field(default_factory=list)
    #: By a draft's id, the later decisions that stand on its subject, newest first.
    later: dict[str, list[Decided]] = field(default_factory=dict)

    @property
    def is_divisible(self) -> bool:
        """Twins can be undone one by one."""
        return bool(self.shown.kind) and self.shown.kind not in _WHOLE


#: One decision of these kinds may be on several drafts that are no twins.
_WHOLE = (TextKind.PII_CLASS, TextKind.EDGE)


class _Logged(NamedTuple):
    event: str
    actor: str
    subject_ids: list[str]
    detail: Json

    @property
    def moment(self) -> datetime:
        return datetime.fromisoformat(self.detail["decided_at"])

    @property
    def places(self) -> list[Place]:
        return list(map(Place._make, self.detail["before"]))


def read_decided(store: Store) -> list[Decided]:
    """Newest first."""
    return [act.shown for act in read_acts(store)]


def chosen(decided: Iterable[Decided], id: str | None, kind: str | None) -> list[Decided]:
    return [d for d in decided if (not id or d.is_on(id)) and kind in (None, d.kind)]


def read_acts(store: Store) -> list[Act]:
    """Newest first, with those that were undone."""
    reviewed = f"description_id in (select description_id from {store.name('reviews')})"
    history, log = History.where(store, reviewed), _read_log(store)
    drafts = history.left | history.drafts
    anchors = grouped(log.get(ANCHOR, ()), lambda each: each.detail["decided_at"])
    undone = {each.detail["decision_id"]: each for each in log.get(UNDO, ())}
    parts = grouped(_parts(history, drafts), lambda part: stamp(part.review.decided_at))
    acts = [
        _of_orphans(each, parts.pop(stamp(each.moment), []), undone)
        for each in (*log.get(ATTACH, ()), *log.get(DISCARD, ()))
    ]
    for moment, some in parts.items():
        # Release 0.1 gave all of a batch one time.
        for key, own in grouped(some, _key).items():
            id = _id(moment, key)
            for same in grouped(own, lambda part: str(part.undo and part.undo.decided_at)).values():
                acts.append(_of_reviews(id, same, anchors.get(moment, []), history))
    for act in acts:
        if act.shown.kind in (None, TextKind.PII_CLASS):
            moves = anchors.get(stamp(act.shown.decided_at), ())
            act.places += (place for each in moves for place in each.places)
    acts.sort(key=lambda act: (act.shown.decided_at, act.shown.id, not act.shown.undone_at))
    acts.reverse()
    _find_later(acts, history.drafts)
    return acts


def stamp(moment: datetime) -> str:
    return moment.isoformat(timespec="microseconds")


def _id(*parts: str) -> str:
    # The letter keeps a spreadsheet from reading the id as a number.
    return "h" + digest(*parts)[:12]


def _read_log(store: Store) -> dict[str, list[_Logged]]:
    fields = ["entry_number", "event", "actor", "subject_ids", "detail"]
    rows = sorted(store.select("audit_log", fields, f"event in {ANCHOR, ATTACH, DISCARD, UNDO}"))
    found = (_Logged(row[1], row[2], *map(json.loads, row[3:])) for row in rows)
    return grouped((each for each in found if "decided_at" in each.detail), lambda e: e.event)


def _parts(history: History, drafts: Mapping[str, Draft]) -> Iterator[Part]:
    for id, reviews in grouped(history.all_reviews, lambda each: each.description_id).items():
        stack: list[Part] = []
        for review in reviews:
            if review.decision != UNDO:
                stack.append(Part(drafts[id], review, stack[-1].review if stack else None))
            elif stack:
                yield stack.pop()._replace(undo=review)
        yield from stack


def _key(part: Part) -> str:
    draft = part.draft
    own = draft.kind if draft.kind in _WHOLE else draft.twin_key or draft.description_id
    return f"{part.review.reviewer} {own}"


def _of_reviews(id: str, parts: list[Part], anchors: list[_Logged], history: History) -> Act:
    parts = sorted(parts, key=lambda part: (part.draft.subject_id, -part.draft.version))
    # To clear a column is also to reject its mark upstream, and a mark's copy may be gone.
    main = [part for part in parts if part.review.decision == "approve"] or parts
    main = [part for part in main if part.draft.description_id in history.drafts] or main
    first = main[0]
    draft, review, earlier, undo = first
    by_subject = grouped(main, lambda part: part.draft.subject_id)
    subjects = {subject: own[0].draft.description_id for subject, own in by_subject.items()}
    action, anchor = review.decision, None
    if action == "approve" and draft.kind == TextKind.PII_CLASS:
        action = "mark"
        for on, to in (pair for each in anchors for pair in each.detail["moved"].items()):
            anchor = draft.subject_id if history.is_anchored(draft) and not undo else to
            subjects = {on: draft.description_id}
    elif action == "approve":
        was = (earlier and earlier.edited_text) or draft.text
        is_own = first.made_its_draft and draft.author == STEWARD
        action = "edit" if is_own or first.text != was else action
    shown = Decided(
        id,
        action,
        review.reviewer,
        review.decided_at,
        review.note,
        list(subjects),
        list(subjects.values()),
        draft.kind,
        first.text,
        anchor,
        undone_by=undo.reviewer if undo else None,
        undone_at=undo.decided_at if undo else None,
    )
    return Act(shown, parts)


def _of_orphans(logged: _Logged, parts: list[Part], undone: Mapping[str, _Logged]) -> Act:
    detail, id = logged.detail, _id(stamp(logged.moment), logged.event)
    undo = undone.get(id)
    shown = Decided(
        id,
        logged.event,
        logged.actor,
        logged.moment,
        detail["note"],
        logged.subject_ids,
        detail["description_ids"],
        attached_from=next(iter(detail.get("moved", ())), None),
        undone_by=undo.actor if undo else None,
        undone_at=undo.moment if undo else None,
    )
    return Act(shown, parts, logged.places, detail["remarks_gone"], detail["remarks_made"])


def _find_later(acts: list[Act], drafts: Mapping[str, Draft]) -> None:
    """Two decisions meet if they are on one subject's text of one kind, or on one remark."""
    seen: dict[object, list[Decided]] = {}
    for act in (each for each in acts if not each.shown.undone_at):
        keys: list[tuple[str, object]] = [(id, id) for id in (*act.remarks_gone, *act.remarks_made)]
        for id in (*(part.draft[0] for part in act.parts), *(place[0] for place in act.places)):
            keys.append((id, drafts[id][1:3] if id in drafts else id))
        keys += ((place[0], place[1:3]) for place in act.places if place.subject_id)
        for id, key in keys:
            if key in seen:
                act.later.setdefault(id, []).extend(seen[key])
        for key in {key for _, key in keys}:
            seen.setdefault(key, []).append(act.shown)
        if act.later:
            shown = act.shown
            pairs = zip(shown.subject_ids, shown.description_ids, strict=False)
            own = (subject for subject, id in pairs if id in act.later)
            since = tuple(own if act.is_divisible else shown.subject_ids)
            act.shown = shown._replace(decided_since=since)
