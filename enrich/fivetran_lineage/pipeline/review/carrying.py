"""Takes decisions along to the new ids of their tables and columns."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from more_itertools import sliced

from fivetran_lineage.analysis.texts.subjects import TextKind, edge_subject
from fivetran_lineage.graph.moves import FormerId, Moves
from fivetran_lineage.pii.classes import NONE
from fivetran_lineage.pipeline.review.remarks import Remark, withdraw_remarks
from fivetran_lineage.store.audit_log import Event, record
from fivetran_lineage.store.hashes import look_again
from fivetran_lineage.store.history import MOVE, History, Key, MovedDraft
from fivetran_lineage.store.orphans import LEFT_BEHIND
from fivetran_lineage.store.store import Store, now
from fivetran_lineage.store.texts import Draft, Review, Suggestion, decision_event, new_draft

_MOVES_PER_ENTRY = 200


class _Edit(NamedTuple):
    seen_at: datetime
    subject_id: str
    replaced: str


def carry(store: Store, moves: Moves) -> None:
    """Within `store.writing()`, and before anything is derived from the decisions."""
    new_ids, moment = moves.new_ids, now()
    rows = (row._replace(left_at=row.left_at or moment) for row in moves.former_ids.values() if row)
    store.replace("former_ids", FormerId, rows, ("subject_id", sorted(moves.former_ids)))
    if new_ids:
        history = History.of_subjects(store, {*new_ids, *new_ids.values()})
        keys = {
            (id, kind): new_ids[id]
            for id, kind in history.latest
            if id in new_ids and not _is_outranked(history, id, kind, moves)
        }
        place_drafts(store, history, keys)
        left = [(new_ids[id], id) for id in moves.left_behind if (id, TextKind.PII_CLASS) in keys]
        repeat_marks(store, left, LEFT_BEHIND)
        follow_edges(store, new_ids)
        follow_remarks(store, _remarks_on(store, new_ids), new_ids)
        _follow_suggestions_and_edits(store, moves)
        pages = map(dict, sliced(sorted(new_ids.items()), _MOVES_PER_ENTRY))
        record(store, (Event(MOVE, list(page.values()), {"moved": page}) for page in pages))
    repeat_marks(store, list(moves.successors.items()))


def _is_outranked(history: History, id: str, kind: str, moves: Moves) -> bool:
    """A table may have been at both ids for a while, and its decisions may have gone ahead."""
    if moves.to(id) in moves.new_ids or not history.approval(moves.to(id), kind):
        return False
    return not history.approval(id, kind) or history.latest[id, kind].flag == LEFT_BEHIND


def place_drafts(
    store: Store, history: History, subjects: Mapping[Key, str | None], is_anchored: bool = False
) -> None:
    """Gives all drafts of a subject and kind to another subject, as its latest. None discards."""
    drafts = [draft for draft in history.drafts.values() if draft[1:3] in subjects]
    ids = [draft.description_id for draft in drafts]
    anchored = {
        each.description_id
        for each in store.read_matching("moved_drafts", MovedDraft, "description_id", ids)
        if each.is_anchored
    }
    versions: dict[Key, int] = {}
    rows = []
    for draft in drafts:
        id, subject = draft.description_id, subjects[draft.subject_id, draft.kind]
        key = (subject or "", draft.kind)
        versions[key] = versions[key] + 1 if key in versions else history.next_version(*key)
        rows.append(MovedDraft(id, subject, versions[key], is_anchored or id in anchored))
    store.replace("moved_drafts", MovedDraft, rows, ("description_id", ids))
    look_again(store, {*(id for id, _ in subjects), *filter(None, subjects.values())})


def repeat_marks(store: Store, pairs: list[tuple[str, str]], flag: str | None = None) -> None:
    """Where marked data is now in two columns, or may be in either, both have the mark."""
    kind = TextKind.PII_CLASS
    history = History.of_subjects(store, {id for pair in pairs for id in pair})

    def mark_of(id: str) -> str | None:
        approval = history.approval(id, kind)
        return approval.text if approval and approval.text != NONE else None

    repeats = (
        (history.latest[id, kind]._replace(subject_id=other, flag=flag), mark, None)
        for id, other in sorted(pairs)
        if (mark := mark_of(id)) and not mark_of(other)
    )
    _decide_again(store, history, repeats)


def follow_edges(store: Store, new_ids: Mapping[str, str]) -> None:
    """The text of a suggested edge is an id, and its hash is of the id of its own column."""
    history, repeats = History.where(store, f"kind = '{TextKind.EDGE}'"), []
    decided = [(d, review.edited_text or d.text, review) for d, review in history.decisions()]
    arrived = set(new_ids.values())
    touched = {d.subject_id for d, text, _ in decided if text in new_ids or d.subject_id in arrived}
    for draft, text, review in sorted(decided, key=lambda each: each[0].version):
        is_latest = history.latest[draft.subject_id, draft.kind] == draft
        is_rejected = review.decision == "reject" and text in new_ids
        if draft.subject_id in touched and (is_latest or is_rejected):
            lineage = edge_subject(draft.subject_id).lineage_hash
            repeats.append((draft, new_ids.get(text, text), lineage))
    _decide_again(store, history, repeats)


def _decide_again(
    store: Store, history: History, repeats: Iterable[tuple[Draft, str, str | None]]
) -> None:
    """Repeats each draft and its decision, with this text and, if it is given, this hash."""
    decided: list[tuple[Draft, Review]] = []
    versions: dict[Key, int] = {}
    for old, text, lineage in repeats:
        if review := history.review(old):
            key, lineage = (old.subject_id, old.kind), lineage or review.lineage_hash
            versions[key] = versions[key] + 1 if key in versions else history.next_version(*key)
            draft = new_draft(Suggestion(*key, lineage, text, old.author, old.flag), versions[key])
            again = Review(
                draft[0], review.decision, None, *review[3:5], lineage, review.decided_at
            )
            decided.append((draft, again))
    store.append("drafts", [draft for draft, _ in decided])
    store.append("reviews", [review for _, review in decided])
    record(store, (decision_event(*each) for each in decided))


def _remarks_on(store: Store, ids: Mapping[str, str]) -> set[Remark]:
    return {
        remark
        for end in ("from_id", "to_id")
        for remark in store.read_matching("remarks", Remark, end, list(ids), "withdrawn_at is null")
    }


def follow_remarks(store: Store, remarks: Iterable[Remark], new_ids: Mapping[str, str]) -> None:
    """No remark is ever deleted, so each is withdrawn, and made again with its author and date."""
    old = sorted(remarks, key=lambda remark: remark.id)
    moved = (
        r._replace(
            to_id=new_ids.get(r.to_id, r.to_id), from_id=new_ids.get(r.from_id or "", r.from_id)
        )
        for r in old
    )
    new = {remark.id: remark for remark in moved}
    ids = [*(remark.id for remark in old), *new]
    withdraw_remarks(store, ids)
    store.insert("remarks", ["row_id", *Remark._fields], [(id, *r) for id, r in new.items()])


def _follow_suggestions_and_edits(store: Store, moves: Moves) -> None:
    ids = sorted(moves.new_ids)
    if found := store.read_matching("suggestions", Suggestion, "subject_id", ids):
        moved = [each._replace(subject_id=moves.to(each.subject_id)) for each in found]
        within = ("subject_id", sorted({each.subject_id for each in (*found, *moved)}))
        store.replace("suggestions", Suggestion, moved, within)
    edits = store.read_matching("edits", _Edit, "subject_id", ids, "replaced is not null")
    followed = {edit._replace(subject_id=moves.to(edit.subject_id)) for edit in edits}
    there = sorted({edit.subject_id for edit in followed})
    followed.difference_update(store.read_matching("edits", _Edit, "subject_id", there))
    store.append("edits", sorted(followed))
