"""Refuses an edge by hand that would make a column come from itself."""

from collections.abc import Collection, Iterable, Mapping

from fivetran_lineage.analysis.texts.subjects import TextKind
from fivetran_lineage.graph.model import Edge
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.graph.walk import path_back
from fivetran_lineage.integrations.readers.ingest.reading import Reading
from fivetran_lineage.integrations.readers.ingest.stored import load_readings
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.pipeline.review.remarks import Action, read_remarks, remarks_in
from fivetran_lineage.store.graph import load_columns, load_edges
from fivetran_lineage.store.history import History
from fivetran_lineage.store.store import Store

#: Where an edge starts and ends.
Pair = tuple[str, str]


class Loop(InputError):
    def __init__(self, path: list[str], place: str = "") -> None:
        super().__init__(
            f"{place}The edge from {path[0]} to {path[1]} would close a loop, so nothing was "
            f"changed: {' → '.join(path)}. Check its direction, or first mark another edge "
            "of the loop as wrong."
        )
        self.path = path


def _is_by_hand(edge: Edge) -> bool:
    """A guess that starts in the warehouse is a suggested edge that someone approved."""
    return edge.evidence == "manual" or (edge.evidence == "inferred" and "://" not in edge.from_id)


class Loops:
    """The stored graph with people's edges as they are now, whether or not a sync has them yet."""

    def __init__(self, store: Store, readings: Mapping[str, Reading] | None = None) -> None:
        self._store = store
        readings = load_readings(store) if readings is None else readings
        remarks = [*read_remarks(store), *remarks_in(readings)]
        self._wrong = {(r.from_id or "", r.to_id) for r in remarks if r.action == Action.SUPPRESS}
        self._unmatched = {c.column_id for each in readings.values() for c in each.candidates}
        self._given: dict[str, set[str]] = {}
        self._give((r.from_id or "", r.to_id) for r in remarks if r.action == Action.ADD)
        for reading in readings.values():
            self._give(edge[:2] for edge in reading.graph.edges if edge.evidence == "manual")
        history = History.where(store, f"kind = '{TextKind.EDGE}'")
        self._approved = {
            id: self._suggested(id, approval.text)
            for id in history.decided(TextKind.EDGE)
            if (approval := history.approval(id, TextKind.EDGE))
        }

    def refuse(self, pairs: Collection[Pair], place: str = "") -> None:
        """Raises a Loop if one of these edges closes one, alone or with the others."""
        self._give(pairs)
        for start, end in sorted(set(pairs) - self._wrong):
            if path := self._path(end, start):
                raise Loop([start, *path], place)

    def refuse_suggested(self, id: str, other: str, place: str) -> None:
        """For an edge that is about to be approved for a gap, in place of any that was."""
        self._approved.pop(id, None)
        self.refuse([self._suggested(id, other)], place)

    def _suggested(self, id: str, other: str) -> Pair:
        """A name that matched nothing, and is written to, hands its values on to what it means."""
        into = load_edges(self._store, "to_id", [id]) if id in self._unmatched else []
        return (id, other) if any(edge.from_id != other for edge in into) else (other, id)

    def _give(self, pairs: Iterable[Pair]) -> None:
        for start, end in pairs:
            self._given.setdefault(start, set()).add(end)

    def _path(self, start: str, goal: str) -> list[str] | None:
        """An edge that ends at a table has a part in each of its columns."""
        columns = load_columns(self._store, "table_id", [start])
        if goal in columns:  # An incremental model may choose its rows by its own column.
            return None
        parents: dict[str, str | None] = {start: None, **dict.fromkeys(columns, start)}
        frontier = set(parents)
        while frontier and goal not in parents:
            edges = load_edges(self._store, "from_id", frontier)
            pairs = {e[:2] for e in edges if not _is_by_hand(e) and e.role != Role.UNUSED}
            pairs |= {(id, to) for id in frontier for to in self._given.get(id, ())}
            pairs |= {pair for pair in self._approved.values() if pair[0] in frontier}
            new = {to: id for id, to in sorted(pairs - self._wrong) if to not in parents}
            parents |= new
            frontier = set(new)
        return path_back(parents, goal)[::-1] if goal in parents else None
