"""Suggests heirs for orphaned decisions, and attaches or discards them for a steward."""

from collections.abc import Collection, Container, Iterator, Sequence
from datetime import datetime
from difflib import SequenceMatcher
from typing import NamedTuple

from fivetran_lineage.analysis.find import find_column, find_table
from fivetran_lineage.analysis.texts.subjects import TextKind
from fivetran_lineage.graph.ids import split_column_id, split_name, split_outside_id
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.model import CONSUMERS, NO_LONGER_MADE, Column, Gap, Kind
from fivetran_lineage.graph.moves import REPLACED, FormerId
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.pipeline.check import ORPHANED_MARK, orphaned_marks
from fivetran_lineage.pipeline.derive.frontier import derive_decided
from fivetran_lineage.pipeline.review.anchors import Sees, anchor_marks
from fivetran_lineage.pipeline.review.carrying import (
    follow_edges,
    follow_remarks,
    place_drafts,
    repeat_marks,
)
from fivetran_lineage.pipeline.review.decided import stamp
from fivetran_lineage.pipeline.review.decisions import (
    Decision,
    ReviewSession,
    check_words,
    new_moments,
)
from fivetran_lineage.pipeline.review.loops import Loops
from fivetran_lineage.pipeline.review.remarks import Action, Remark, read_remarks, withdraw_remark
from fivetran_lineage.policies.findings import Finding
from fivetran_lineage.store.audit_log import Event, record
from fivetran_lineage.store.graph import LIVE
from fivetran_lineage.store.history import ATTACH, DISCARD, History, Place
from fivetran_lineage.store.orphans import LEFT_BEHIND, REMARKS, Orphan, read_orphans
from fivetran_lineage.store.store import Store
from fivetran_lineage.workspace.synced import synced_graph

_MOST_HEIRS = 3
#: How alike two names must be, if nothing else speaks for an heir.
_ALIKE = 0.6
_ONLY_READ = (Kind.SOURCE, Kind.EXTERNAL)
_OF_TABLES = (TextKind.TABLE, TextKind.LOGIC, TextKind.STORY)


class _Heirs(NamedTuple):
    subject_id: str
    heir_ids: str


class _Link(NamedTuple):
    from_id: str
    to_id: str
    first_seen: datetime


def with_likely_heirs(store: Store) -> list[Orphan]:
    """The orphans, once their likely heirs are up to date. Call it when a sync has ended."""
    if not (orphans := read_orphans(store)):
        return []
    heirs = dict(_likely_heirs(store, {orphan.subject_id for orphan in orphans}))
    if all(heirs[orphan.subject_id] == orphan.heirs for orphan in orphans):
        return orphans
    rows = (_Heirs(id, "\n".join(ids)) for id, ids in heirs.items() if ids)
    store.replace("likely_heirs", _Heirs, rows)
    return read_orphans(store)


def _likely_heirs(store: Store, ids: Collection[str]) -> Iterator[tuple[str, list[str]]]:
    """What reads the same inputs comes first, and then what has a like name."""
    old = {id: id.removesuffix(REPLACED) for id in ids}
    formers = store.read_matching("former_ids", FormerId, "subject_id", sorted(ids))
    homes = {id: _split(each)[0] for id, each in old.items()} | {f[0]: f.table_id for f in formers}
    # A removed edge keeps its row, so what a column was made of is still known.
    had = set(store.read_matching("graph_edges", _Link, "to_id", sorted({*old.values()})))
    inputs = {
        id: {link.from_id for link in links}
        for id, links in grouped(had, lambda link: link.to_id).items()
    }
    born = {link.to_id: link.first_seen for link in sorted(had, key=lambda x: x[2], reverse=True)}
    read = sorted({link.from_id for link in had})
    readers = grouped(
        store.read_matching("graph_edges", _Link, "from_id", read, LIVE), lambda link: link.from_id
    )
    kinds = ", ".join(f"'{kind}'" for kind in (*CONSUMERS, Kind.LEFTOVER))
    # A table that has gone stays in the graph while a reader still names it.
    gone = f"select subject_id from {store.name('former_ids')} where moved_to is null"
    where = f"kind not in ({kinds}) and table_id not in ({gone})"
    tables: dict[str, str] = dict(store.select("graph_tables", ["table_id", "name"], where))
    near = {home: _near_tables(home, tables, inputs, readers) for home in {*homes.values()}}
    near_ids = sorted({id for each in near.values() for id in each})
    columns = store.read_matching("graph_columns", Column, "table_id", near_ids)
    gaps = store.read_matching("graph_gaps", Gap, "subject_id", [c.column_id for c in columns])
    unmade = {gap.subject_id for gap in gaps if gap.reason in NO_LONGER_MADE}
    by_table = grouped((c for c in columns if c.column_id not in unmade), lambda c: c.table_id)
    for id, home in homes.items():
        if home == old[id]:
            yield id, near[home][:_MOST_HEIRS]
            continue
        links = [link for each in inputs.get(old[id], ()) for link in readers.get(each, ())]
        # What was there beside it from the start is less likely to have replaced it.
        fed = {link.to_id: 1 for link in links}
        fed |= {link.to_id: 2 for link in links if link.first_seen > born[old[id]]}
        name = _split(old[id])[1]
        ranked = sorted(
            (-fed.get(column.column_id, 0) - _likeness(name, column.name), place, column.column_id)
            for place, table_id in enumerate(near[home])
            for column in by_table.get(table_id, ())
        )
        yield id, [heir for score, _, heir in ranked if -score >= _ALIKE][:_MOST_HEIRS]


def _near_tables(
    id: str, tables: dict[str, str], inputs: dict[str, set[str]], readers: dict[str, list[_Link]]
) -> list[str]:
    if id in tables:
        return [id]
    read = {each for to_id, some in inputs.items() if _split(to_id)[0] == id for each in some}
    fed = [_split(link.to_id)[0] for each in read for link in readers.get(each, ())]
    name = (split_outside_id if "://" in id else split_column_id)(id)[1]
    ranked = sorted(
        (-fed.count(other) / max(len(read), 1) - _likeness(name, tables[other]), other)
        for other in tables
        if other in fed or _is_alike(name, tables[other])
    )
    return [other for _, other in ranked[:_MOST_HEIRS]]


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one.lower(), other.lower()).ratio()


def _is_alike(one: str, other: str) -> bool:
    matcher = SequenceMatcher(None, one.lower(), other.lower())
    return (
        matcher.real_quick_ratio() >= _ALIKE and matcher.quick_ratio() >= _ALIKE <= matcher.ratio()
    )


def _split(id: str) -> tuple[str, str]:
    """A column's table and its name. A table of the warehouse is its own, with no name."""
    if "://" in id:
        return split_outside_id(id)
    return split_column_id(id) if len(split_name(id)) > 3 else (id, "")


def attach_orphans(
    store: Store,
    typed: str,
    heir: str,
    note: str | None,
    reviewer: str,
    among: Container[tuple[str, str]] | None = None,
    sees: Sees = None,
) -> int:
    """The steward vouches that an approved text suits the heir, so it is approved there.

    `among` has the id and the subject of each orphan that may be meant. None stands for all.
    """
    check_words(note, reviewer)
    graph = synced_graph(store)
    with store.writing():
        known = [each for each in read_orphans(store) if among is None or each[:2] in among]
        subject, orphans = _named(known, typed)
        before = _Before(store)
        is_table = not _split(subject.removesuffix(REPLACED))[1] or any(
            each.kind in _OF_TABLES or each.subject_id != subject for each in orphans
        )
        is_either = "://" in subject and heir in graph.tables
        target = find_table(graph, heir) if is_table or is_either else find_column(graph, heir)
        if not target:
            raise InputError(f"{subject} was a table, but '{heir}' is not. Name a table.")
        if target == subject:
            raise InputError(
                f"{subject} is the one that is gone. Name the table or column that has taken its "
                "place."
            )
        names = {c.name.lower(): id for id, c in graph.columns.items() if c.table_id == target}
        new_ids = {subject: target}
        for id in {each.subject_id for each in orphans} - {subject}:
            if namesake := names.get(_split(id.removesuffix(REPLACED))[1].lower()):
                new_ids[id] = namesake
        orphans = [each for each in orphans if each.subject_id in new_ids]
        history = History.of_subjects(store, {*new_ids, *new_ids.values()})
        drafts = [each for each in orphans if each.kind not in REMARKS]
        place_drafts(store, history, {each[1:3]: new_ids[each.subject_id] for each in drafts})
        # Where another project still reads the old column, the marked data is in both.
        marked = {each.subject_id for each in drafts if each.has_pii} & graph.columns.keys()
        still_read = (id for id in marked if graph.tables[graph.columns[id][1]].kind in _ONLY_READ)
        repeat_marks(store, [(new_ids[id], id) for id in still_read], LEFT_BEHIND)
        follow_edges(store, new_ids)
        ids = {each.description_id for each in orphans}
        follow_remarks(store, (r for r in read_remarks(store) if r.id in ids), new_ids)
        added = (r for r in before.new_remarks() if r.action == Action.ADD)
        if pairs := [(remark.from_id or "", remark.to_id) for remark in added]:
            Loops(store).refuse(pairs)
        detail = {"description_ids": sorted(ids), "moved": new_ids, "note": note} | before.detail()
        record(store, [Event(ATTACH, list(new_ids.values()), detail, reviewer)])
        marked = {new_ids[each.subject_id] for each in drafts if each.has_pii}
        anchors = anchor_marks(store, marked, before.moment, sees)
        derive_decided(store, {*new_ids, *new_ids.values(), *anchors}, has_marks=True)
    with store.writing():  # A project's tables in place of our views are refilled in between.
        session = ReviewSession(store, before.moment, sees)
        for each in drafts:
            text = session.texts.get(each.description_id)
            if text and text.status == "stale" and (each.subject_id == subject or each.has_pii):
                session.add(Decision(text.description_id, True, note=note, among=()), reviewer)
        session.save()
        update_findings(store)
    return len(ids)


def discard_orphans(
    store: Store, typed: Sequence[str], note: str | None, reviewer: str
) -> tuple[int, int]:
    """With none named, all but the PII marks. Returns how many, and how many marks that left."""
    check_words(note, reviewer)
    with store.writing():
        every, before = read_orphans(store), _Before(store)
        named = {each for name in typed for each in _named(every, name)[1]}
        orphans = named if typed else {each for each in every if not each.has_pii}
        ids = {each.description_id for each in orphans}
        subjects = sorted({each.subject_id for each in orphans})
        keys = dict.fromkeys(each[1:3] for each in orphans)
        place_drafts(store, History.of_subjects(store, subjects), keys)
        for remark in (each for each in read_remarks(store) if each.id in ids):
            withdraw_remark(store, remark, reviewer)
        if ids:
            detail = {"description_ids": sorted(ids), "note": note} | before.detail()
            record(store, [Event(DISCARD, subjects, detail, reviewer)])
            derive_decided(store, subjects, has_marks=True)
    with store.writing():
        update_findings(store)
    return len(ids), 0 if typed else len(every) - len(orphans)


class _Before:
    """The drafts and remarks as a decision finds them, so that it can log what an undo needs."""

    def __init__(self, store: Store) -> None:
        self._store, self.moment = store, next(new_moments(store))
        self._places, self._remarks = self._read_places(), {r.id for r in read_remarks(store)}

    def new_remarks(self) -> list[Remark]:
        return [each for each in read_remarks(self._store) if each.id not in self._remarks]

    def detail(self) -> dict[str, object]:
        places, remarks = self._read_places(), {each.id for each in read_remarks(self._store)}
        made = (p._replace(subject_id=None) for id, p in places.items() if id not in self._places)
        moved = (place for id, place in self._places.items() if places.get(id) != place)
        return {
            "decided_at": stamp(self.moment),
            "before": [*moved, *made],
            "remarks_gone": sorted(self._remarks - remarks),
            "remarks_made": sorted(remarks - self._remarks),
        }

    def _read_places(self) -> dict[str, Place]:
        history = History.read(self._store)
        return {place.description_id: place for place in history.places(history.latest)}


def update_findings(store: Store) -> None:
    marks = orphaned_marks(read_orphans(store))
    store.replace("findings", Finding, marks, ("rule", [ORPHANED_MARK]))


def _named(orphans: list[Orphan], typed: str) -> tuple[str, list[Orphan]]:
    """The subject and the orphans that a decision's id means, or any ending of a subject's id."""
    wanted = typed.strip().lower()
    if found := [each for each in orphans if each.description_id == wanted]:
        if len(found) == 1:
            return found[0].subject_id, found
        subjects = {each.subject_id for each in found}
    else:
        known = {id for each in orphans for id in (each.subject_id, _split(each.subject_id)[0])}
        subjects = {id for id in known if f".{id.lower()}".endswith(f".{wanted}")}
    if not subjects:
        raise InputError(
            f"No orphaned decision has the id '{typed}', or belongs to a table or a column of "
            "that name. `lineage review list --status orphaned` shows them."
        )
    if len(subjects) > 1:
        raise InputError(f"'{typed}' could be {' or '.join(sorted(subjects))}. Give one of those.")
    (subject,) = subjects
    return subject, [o for o in orphans if subject in (o.subject_id, _split(o.subject_id)[0])]
