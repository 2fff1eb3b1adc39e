"""A mark on a plain copy tells of the data, so it is kept on the column that the copy repeats.

That is the first such column in the warehouse. Its source's column leaves the graph when Fivetran
stops syncing it, and the rows stay. `none` is never moved: a copy may hold only the harmless rows.
The mark of a steward who is limited to some schemas stays within them, also in later syncs.
"""

from collections.abc import Callable, Collection
from datetime import datetime
from itertools import takewhile

from fivetran_lineage.analysis.texts.subjects import TextKind
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.model import NO_LONGER_MADE, Column, Edge, Gap, Status
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.pii.classes import NONE, PERSONAL
from fivetran_lineage.pipeline.review.carrying import place_drafts
from fivetran_lineage.pipeline.review.decided import stamp
from fivetran_lineage.store.audit_log import Event, record
from fivetran_lineage.store.graph import LIVE
from fivetran_lineage.store.history import ANCHOR, CONFINE, History, Key
from fivetran_lineage.store.store import Store

_KIND = TextKind.PII_CLASS
#: Whether a limited steward may see an id. None for anyone else.
Sees = Callable[[str], bool] | None


def anchor_marks(
    store: Store,
    decided: Collection[str] | None = None,
    moment: datetime | None = None,
    sees: Sees = None,
) -> set[str]:
    """Returns the ids that lost or got a mark. Call it within `store.writing()`.

    The marks on `decided` were just made, and overrule older ones. Without it, all marks are looked
    at, and each stops short of a column of which a steward has said something else. A move
    is part of the decision at `moment`, or else of the mark's own.
    """
    if decided is not None and not decided:
        return set()
    history = History.where(store, f"kind = '{_KIND}'")
    ids = history.decided(_KIND) - history.confined_marks(store) if decided is None else decided
    marks = {
        id: approval.text
        for id in sorted(ids)
        if (approval := history.approval(id, _KIND)) and approval.text != NONE
    }
    if sees:
        keys = history.mark_keys()
        record(store, (Event(CONFINE, [id], {"mark": keys[id]}) for id in marks))
    chains = _Chains(store, marks)
    anchors: dict[Key, str] = {}
    claimed: dict[str, str] = {}
    by_origin = grouped(marks, lambda id: chains.ids[id][-1])
    for id, mark in marks.items():
        chain = [id, *takewhile(sees or bool, chains.open_to(id, mark)[1:])]
        if decided is None:
            others = (n for n, each in enumerate(chain) if _says_else(history, each, mark))
            chain = chain[: next(others, len(chain))]
        # Marks that disagree on two copies of one column each stay on their own.
        if len(chain) == 1 or any(marks[each] != mark for each in by_origin[chains.ids[id][-1]]):
            continue
        # A column on the way must not keep a word that would overrule the mark.
        for each in chain[:-1]:
            if (each, _KIND) in history.latest:
                anchors[each, _KIND] = chain[-1]
        claimed[id] = chain[-1]
    if not anchors:
        return set()
    events = []
    for id, to in claimed.items():
        review = history.review(history.latest[id, _KIND])
        assert review, "A mark is an approval."
        detail = {
            "moved": {id: to},
            "before": history.places({(each, _KIND) for each in chains.ids[id]} & anchors.keys()),
            "decided_at": stamp(moment or review.decided_at),
        }
        events.append(Event(ANCHOR, [to], detail))
    # The mark itself comes last, and so is the latest there.
    on_the_way = {key: to for key, to in anchors.items() if key[0] not in claimed}
    own: dict[Key, str] = {(id, _KIND): to for id, to in claimed.items()}
    for some in filter(None, (on_the_way, own)):
        history = History.where(store, f"kind = '{_KIND}'")
        place_drafts(store, history, some, is_anchored=True)
    record(store, events)
    return {id for (id, _), to in anchors.items() for id in (id, to)}


def is_marked_upstream(store: Store, history: History, id: str, mark: str) -> bool:
    """Whether this mark is where it would be anchored, and nothing on the way says otherwise."""
    chain = _Chains(store, [id]).open_to(id, mark)
    is_unopposed = not any(_says_else(history, each, mark) for each in chain)
    return is_unopposed and history.approval(chain[-1], _KIND) is not None


def copied_columns(store: Store, ids: Collection[str]) -> dict[str, list[str]]:
    """Each column, and then each column before it whose values it repeats."""
    return _Chains(store, ids).ids


def _says_else(history: History, id: str, mark: str) -> bool:
    approval = history.approval(id, _KIND)
    return bool(approval and approval.text != mark)


class _Chains:
    def __init__(self, store: Store, ids: Collection[str]) -> None:
        self._columns: dict[str, Column] = {}
        sources: dict[str, str] = {}
        frontier = set(ids)
        while frontier:
            keys = sorted(frontier)
            columns = store.read_matching("graph_columns", Column, "column_id", keys)
            self._columns |= {column.column_id: column for column in columns}
            edges = store.read_matching("graph_edges", Edge, "to_id", keys, LIVE)
            into = grouped(edges, lambda edge: edge.to_id)
            for id, table_id, *_ in (c for c in columns if c.status == Status.TRACED):
                # An incremental model's reads of itself add nothing.
                others = [e for e in into.get(id, ()) if not e.from_id.startswith(f"{table_id}.")]
                is_copy = all(e.role == Role.IDENTITY and not e.masking for e in others)
                if is_copy and len(others) == 1 and "://" not in others[0].from_id:
                    sources[id] = others[0].from_id
            frontier = {sources[id] for id in frontier & sources.keys()} - self._columns.keys()
        # A column that its model no longer makes is no place for a mark.
        gaps = [id for id, column in self._columns.items() if column.status == Status.GAP]
        unmade = {
            gap.subject_id
            for gap in store.read_matching("graph_gaps", Gap, "subject_id", gaps)
            if gap.reason in NO_LONGER_MADE
        }
        sources = {id: to for id, to in sources.items() if to in self._columns and to not in unmade}
        self.ids = {id: [id] for id in ids}
        for chain in self.ids.values():
            while (source := sources.get(chain[-1])) and source not in chain:
                chain.append(source)

    def open_to(self, id: str, mark: str) -> list[str]:
        """Its chain, up to a column of which dbt's YAML says otherwise: that needs the mark."""
        chain = self.ids[id]
        for place, each in enumerate(chain, 1):
            column = self._columns.get(each)
            if column and column.declared_pii not in (None, PERSONAL, mark):
                return chain[:place]
        return chain
