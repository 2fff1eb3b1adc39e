"""Ranks what is upstream of an incident by the evidence against it."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from math import prod
from typing import NamedTuple

from fivetran_lineage.analysis.diagnosis.causes import Cause
from fivetran_lineage.analysis.diagnosis.findings import Suspect
from fivetran_lineage.analysis.diagnosis.signals import Signal
from fivetran_lineage.graph.ids import split_column_id, split_name
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.graph.walk import walk

_HALF_LIFE, _NOTICED_WITHIN = timedelta(days=7), timedelta(days=1)
_LEAST_WEIGHT, _MOST_EVIDENCE = 0.05, 5
#: For evidence that is beside the traced path, or that would show as some other symptom.
_INDIRECT = 0.5
_EXPLAINED_BY = {
    "freshness": (Cause.UPSTREAM_FAILURE,),
    "volume": (Cause.UNUSUAL_VOLUME, Cause.UPSTREAM_FAILURE, Cause.SQL_CHANGE),
    "values": (Cause.SCHEMA_CHANGE, Cause.SQL_CHANGE, Cause.BAD_DATA, Cause.UNUSUAL_VOLUME),
    "schema": (Cause.SCHEMA_CHANGE, Cause.SQL_CHANGE),
}


class Trouble(NamedTuple):
    #: A column, table, test or exposure.
    id: str
    #: When it was seen. None means now.
    at: datetime | None = None
    symptom: str | None = None
    #: An error, in which the name of what changed may stand.
    message: str | None = None


class Upstream:
    """The tables above something, and those of their columns that it depends on."""

    def __init__(self, index: Index, id: str) -> None:
        self._index = index
        graph = index.graph
        start = graph.columns[id].table_id if id in graph.columns else id
        #: Each table, with the next one on a shortest way down.
        self.next_down = walk([start], self._tables_before)
        self.reached = set(walk(self._starts(id), self._columns_before))
        self.has_gap = any(index.gaps_of(each) for each in self.reached)

    def path(self, table_id: str) -> list[str]:
        path = [table_id]
        while following := self.next_down[path[-1]]:
            path.append(following)
        return path

    def origins(self) -> list[str]:
        tables = self._index.graph.tables
        entries = (Kind.SOURCE, Kind.LANDED, Kind.SEED, Kind.EXTERNAL)
        found = sorted(id for id in self.next_down if id in tables and tables[id].kind in entries)
        return [id for id in found if id in self.reached] or found

    def _starts(self, id: str) -> list[str]:
        """A test reads the columns that it names, and an exposure may read any."""
        graph, index = self._index.graph, self._index
        if id in graph.columns:
            return [id]
        is_reader = id in graph.tables and graph.tables[id].kind in (Kind.TEST, Kind.EXPOSURE)
        read = index.inputs_of(id) if is_reader else [id]
        columns = [each for each in read if each in graph.columns]
        return columns or [*read, *(c.column_id for t in read for c in index.columns_of(t))]

    def _tables_before(self, id: str) -> Iterable[str]:
        return (each for each in self._index.inputs_of(id) if each in self._index.graph.tables)

    def _columns_before(self, id: str) -> list[str]:
        """A column's table is reached with it, and with that its joins and filters."""
        column = self._index.graph.columns.get(id)
        inputs = [edge.from_id for edge in self._index.edges_into(id) if edge.role != Role.UNUSED]
        return [*inputs, column.table_id] if column else inputs


class Ranker:
    def __init__(self, index: Index, signals: Iterable[Signal], present: datetime | None) -> None:
        self.index = index
        self._signals = grouped(signals, lambda signal: signal.table_id)
        self._present = present

    def rank(self, trouble: Trouble, upstream: Upstream) -> list[Suspect]:
        """Of two with equal evidence, the one further up is likelier to be the root."""
        suspects = []
        for id in upstream.next_down:
            weighed = ((self._weigh(s, trouble, upstream), s) for s in self._signals.get(id, []))
            if kept := [each for each in weighed if each[0] >= _LEAST_WEIGHT]:
                kept.sort(
                    key=lambda each: (each[0], each[1].evidence.at or datetime.min), reverse=True
                )
                suspects.append(self._suspect(upstream.path(id), kept))
        return sorted(suspects, key=lambda each: (-each.score, -len(each.path), each.id))

    def _suspect(self, path: list[str], weighed: Sequence[tuple[float, Signal]]) -> Suspect:
        # Twenty columns that changed together are one event, so each cause counts once.
        strongest = {signal.cause: weight for weight, signal in reversed(weighed)}
        score = round(1 - prod(1 - weight for weight in strongest.values()), 2)
        evidence = [signal.evidence for _, signal in weighed[:_MOST_EVIDENCE]]
        table = self.index.graph.tables.get(path[0])
        return Suspect(
            path[0], score, weighed[0][1].cause, path, table.owner if table else None, evidence
        )

    def _weigh(self, signal: Signal, trouble: Trouble, upstream: Upstream) -> float:
        at = signal.evidence.at
        slack = _NOTICED_WITHIN if signal.is_noticed_late else timedelta()
        if signal.node_id == trouble.id or (at and trouble.at and at - slack > trouble.at):
            return 0
        if _is_named(signal, trouble.message):
            return signal.weight
        fits = not trouble.symptom or signal.cause in _EXPLAINED_BY[trouble.symptom]
        weight = signal.weight * self._bearing(signal, upstream) * (1 if fits else _INDIRECT)
        then = trouble.at or self._present
        if signal.is_ongoing or not (at and then):
            return weight
        return float(weight * 0.5 ** max(0, (then - at) / _HALF_LIFE))

    def _bearing(self, signal: Signal, upstream: Upstream) -> float:
        if (signal.column_id or signal.table_id) in upstream.reached:
            return 1
        # Lineage clears a column that it knows and does not reach, unless a gap may hide the way.
        is_cleared = signal.column_id in self.index.graph.columns and not upstream.has_gap
        return 0 if is_cleared else _INDIRECT


def _is_named(signal: Signal, message: str | None) -> bool:
    """However long ago it changed: a model breaks only when it is next built."""
    is_of_a_name = signal.cause == Cause.SCHEMA_CHANGE or (
        signal.cause == Cause.SQL_CHANGE and signal.column_id
    )
    if not message or not is_of_a_name:
        return False
    name = (
        split_column_id(signal.column_id)[1]
        if signal.column_id
        else split_name(signal.table_id)[-1]
    )
    # Only in quotes or after a dot, since an error also lists the columns that do exist.
    complaint = re.split(r"candidate bindings|did you mean|hint:|line \d+:", message, flags=re.I)[0]
    return bool(
        re.search(
            rf"""(?:["'`.]|name:? |column ){re.escape(name)}(?![\w/]|\.\w)""", complaint, re.I
        )
    )
