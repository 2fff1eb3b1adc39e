"""Takes decisions back. It adds to the history, and removes nothing from it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from fivetran_lineage.analysis.texts.subjects import TextKind
from fivetran_lineage.graph.moves import FormerId
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.wording import in_words
from fivetran_lineage.pipeline.derive.frontier import derive_decided
from fivetran_lineage.pipeline.review.decided import Act, Decided, read_acts, stamp
from fivetran_lineage.pipeline.review.decisions import Conflict, check_words, new_moments
from fivetran_lineage.pipeline.review.orphans import update_findings
from fivetran_lineage.pipeline.review.remarks import Remark, read_remarks, withdraw_remarks
from fivetran_lineage.store.audit_log import Event, record
from fivetran_lineage.store.hashes import ADOPTED, Hashes, look_again
from fivetran_lineage.store.history import History, Key, MovedDraft, Place
from fivetran_lineage.store.store import Store
from fivetran_lineage.store.texts import UNDO, Review, decision_event
from fivetran_lineage.workspace.production import (
    ProductionUnavailable,
    is_production,
    open_production,
    production_target,
)
from fivetran_lineage.workspace.workspace import Workspace


def undo(
    workspace: Workspace,
    ids: Sequence[str],
    note: str | None,
    reviewer: str,
    sees: Callable[[str], bool] = lambda _: True,
) -> list[Decided]:
    """All of them, or none. A draft's id stands for the last decision on it."""
    check_words(note, reviewer)
    store = workspace.store
    with store.writing():
        known = [own for act in read_acts(store) if (own := _within(act, sees))]
        by_id: dict[str, Act] = {}
        for act in sorted(known, key=lambda act: bool(act.shown.undone_at)):
            for id in (act.shown.id, *act.shown.description_ids, *(p.draft[0] for p in act.parts)):
                by_id.setdefault(id, act)
        if unknown := [id for id in ids if id.strip().lower() not in by_id]:
            raise InputError(
                f"No decision has the id '{unknown[0]}'. `lineage review history` shows the ids."
            )
        named = [by_id[id.strip().lower()].shown for id in ids]
        keys = {(shown.id, shown.undone_at) for shown in named}
        acts = [act for act in known if (act.shown.id, act.shown.undone_at) in keys]
        if any(not sees(part.draft.subject_id) for act in acts for part in act.parts):
            raise InputError(
                "This mark is kept in a schema that you may not see, so nothing was undone. "
                "Ask a steward who sees it, or mark your column anew."
            )
        _refuse_productions(workspace, acts)
        together = {act.shown.id for act in acts}
        remarks = {remark.id for remark in read_remarks(store)}
        reasons = {a.shown.id: why for a in acts if (why := _conflict(a, together, remarks))}
        if reasons:
            raise Conflict(reasons)
        _take_back(store, acts, note, reviewer)
    with store.writing():  # A project's tables in place of our views are refilled in between.
        update_findings(store)
    return [act.shown for act in acts]


def undo_copies(store: Store, production: Store) -> bool:
    """On another target, undoes its copies of what production has undone. Says if it had any."""
    if production.select("reviews", ["count(*)"], f"decision = '{UNDO}'") == [(0,)]:
        return False
    parts = (part for act in read_acts(production) for part in act.parts if part.undo)
    undone = {(p.review.reviewer, p.review.decided_at, p.draft.kind): p.undo for p in parts}
    copies = [
        (part.draft, undo._replace(description_id=part.draft.description_id))
        for act in read_acts(store)
        for part in act.parts
        if (undo := undone.get((part.review.reviewer, part.review.decided_at, part.draft.kind)))
        # One that someone has decided on again here is theirs now.
        if not part.undo and part.draft.description_id not in act.later
    ]
    store.append("reviews", [review for _, review in copies])
    record(store, (decision_event(*each) for each in copies))
    moved = _restore(store, [Place(draft[0], None, draft.kind) for draft, _ in copies])
    derive_decided(store, moved, has_marks=True)
    return bool(copies)


def _within(act: Act, sees: Callable[[str], bool]) -> Act | None:
    if not (shown := act.shown.within(sees)):
        return None
    if not act.is_divisible:
        return replace(act, shown=shown)
    parts = [part for part in act.parts if sees(part.draft.subject_id)]
    later = {id: act.later[id] for part in parts if (id := part.draft[0]) in act.later}
    return replace(act, shown=shown, parts=parts, later=later)


def _refuse_productions(workspace: Workspace, acts: list[Act]) -> None:
    """Another target holds copies of production's decisions, and would only copy them again."""
    if not Hashes(workspace.store)[ADOPTED] or is_production(workspace):
        return
    try:
        with open_production(workspace) as production:
            theirs = set(production.select("reviews", ["distinct reviewer", "decided_at"]))
    except ProductionUnavailable as error:
        raise InputError(
            f"Nothing was undone, since it is not known which decisions are production's. {error}"
        ) from None
    for shown in (act.shown for act in acts):
        if (shown.reviewer, shown.decided_at) in theirs:
            raise InputError(
                f"The decision on {shown.subject_ids[0]} was made in production, so nothing was "
                f"undone. Undo it on the target '{production_target(workspace)}', and this one "
                "will follow."
            )


def _conflict(act: Act, together: Collection[str], remarks: Collection[str]) -> str | None:
    shown = act.shown
    on = in_words(list(shown.decided_since or shown.subject_ids)[:3])
    if shown.undone_at:
        return f"{shown.undone_by} has undone the decision on {on} already."
    if later := [each for some in act.later.values() for each in some if each.id not in together]:
        last = max(later, key=lambda each: each.decided_at)
        return (
            f"{last.reviewer} has decided on {on} since, at {last.decided_at:%Y-%m-%d %H:%M} UTC. "
            f"Undo that decision, {last.id}, first."
        )
    if any(id not in remarks and id not in act.later for id in act.remarks_made):
        return f"A note or an edge that was attached to {on} has been withdrawn or moved since."
    return None


def _take_back(store: Store, acts: list[Act], note: str | None, reviewer: str) -> None:
    """`acts` has the newest first, so that what stood before the oldest is what is left."""
    places: dict[str, Place] = {}
    touched = {part.draft.subject_id for act in acts for part in act.parts}
    history, moments = History.of_subjects(store, touched), new_moments(store)
    reviews, events = [], []
    renames = store.read("former_ids", FormerId, "moved_to is not null")
    for act, moment in zip(acts, moments, strict=False):
        own: dict[str, Place] = {}
        for place in _renamed(act.places, renames, act.shown.decided_at):
            own.setdefault(place.description_id, place)
        drafts = {part.draft for part in act.parts}
        for part in act.parts:
            id, draft = part.draft.description_id, part.draft
            reviews.append(Review(id, UNDO, None, note or None, reviewer, "", moment))
            events.append(decision_event(draft, reviews[-1]))
            if part.made_its_draft:
                own[id] = Place(id, None, draft.kind)
            elif (
                id in history.drafts
                and id not in places
                and history.latest[draft[1:3]] not in drafts
            ):
                # A rejected text has been drafted anew.
                own.setdefault(id, Place(id, *draft[1:3], history.is_anchored(draft)))
        places = {id: place for id, place in places.items() if id not in own} | own
        withdraw_remarks(store, act.remarks_made)
        _bring_back_remarks(store, act.remarks_gone)
        if not act.shown.kind:
            detail = {"decision_id": act.shown.id, "note": note, "decided_at": stamp(moment)}
            events.append(Event(UNDO, act.shown.subject_ids, detail, reviewer))
    store.append("reviews", reviews)
    record(store, events)
    touched |= _restore(store, list(places.values()))
    look_again(store, touched)
    has_marks = any(act.shown.kind in (None, TextKind.PII_CLASS) for act in acts)
    derive_decided(store, touched, has_marks)


def _renamed(places: Iterable[Place], renames: list[FormerId], since: datetime) -> Iterable[Place]:
    later = sorted(
        (r for r in renames if r.left_at and r.left_at > since), key=lambda r: r.left_at or since
    )
    for place in places:
        id = place.subject_id
        for rename in later:
            id = rename.moved_to if rename.subject_id == id else id
        yield place._replace(subject_id=id)


def _restore(store: Store, places: list[Place]) -> set[str]:
    """Each draft becomes the latest at its place. Returns the ids that lost or got one."""
    ids = [place.description_id for place in places]
    moving = History.where(store, *store.warehouse.in_conditions("description_id", ids))
    subjects = {place.subject_id for place in places if place.subject_id}
    history, versions, rows = History.of_subjects(store, subjects), dict[Key, int](), []
    for id, subject, kind, is_anchored in places:
        key = (subject or "", kind)
        versions[key] = versions[key] + 1 if key in versions else history.next_version(*key)
        rows.append(MovedDraft(id, subject, versions[key], is_anchored))
    store.replace("moved_drafts", MovedDraft, rows, ("description_id", ids))
    subjects.update(draft.subject_id for draft in moving.drafts.values())
    look_again(store, subjects)
    return subjects


def _bring_back_remarks(store: Store, ids: Collection[str]) -> None:
    if ids:
        live = {remark.id for remark in read_remarks(store)}
        found = {each.id: each for each in store.read_matching("remarks", Remark, "row_id", ids)}
        rows = [(id, *remark) for id, remark in found.items() if id not in live]
        store.insert("remarks", ["row_id", *Remark._fields], rows)
