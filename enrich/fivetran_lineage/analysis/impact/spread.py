"""Follows changes through the graph, a column at a time."""

import re
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from functools import partial
from typing import NamedTuple

from fivetran_lineage.analysis.impact.model import Affected, Change, ChangeType, Effect
from fivetran_lineage.analysis.impact.retypes import Retypes
from fivetran_lineage.analysis.views import View
from fivetran_lineage.graph.model import CONSUMERS, ColumnPolicy, Edge, Kind, Table
from fivetran_lineage.graph.roles import VALUE_ROLES, Role


class State(IntEnum):
    """A higher one replaces a lower."""

    #: A gap hides whether it changes.
    IN_DOUBT = 1
    #: A column has other values. A table has such a column.
    CHANGED = 2
    #: A table has other rows.
    ROWS = 3
    RETYPED = 4
    RENAMED = 5
    GONE = 6
    #: A gap hides whether it breaks, or it is an exposure that does not name its columns.
    AT_RISK = 7
    #: Something that it is made of fails.
    BLOCKED = 8
    FAILS = 9


_EFFECTS = {
    State.IN_DOUBT: Effect.UNKNOWN,
    State.AT_RISK: Effect.UNKNOWN,
    State.BLOCKED: Effect.BREAKS,
    State.FAILS: Effect.BREAKS,
}
_STARTS: dict[str, State] = {
    ChangeType.DROP: State.GONE,
    ChangeType.RENAME: State.RENAMED,
    ChangeType.RETYPE: State.RETYPED,
}
_FATES = {State.GONE: "is dropped", State.RENAMED: "is renamed", State.BLOCKED: "breaks"}
_RESHAPED = {
    State.GONE: "is dropped",
    State.RENAMED: "is renamed",
    State.RETYPED: "has another type",
}
_STRICT: dict[str | None, str] = {
    ColumnPolicy.CONTRACT: "its contract lists",
    ColumnPolicy.FIXED: "its incremental runs insert",
}


class Mark(NamedTuple):
    state: State
    reason: str
    path: tuple[str, ...]


def effect_of(state: State) -> Effect:
    return _EFFECTS.get(state, Effect.CHANGES)


class Spread:
    def __init__(
        self,
        view: View,
        changes: Sequence[Change],
        doubts: Mapping[str, str] | None = None,
        causes: Mapping[Change, Sequence[str]] | None = None,
    ) -> None:
        """`doubts` has the tables that may not build, each with the reason.

        A change in `causes` is one that a macro made. It is an effect if one of its causes changes.
        """
        self._view, tables = view, view.outline.tables
        whole = [c.id for c in changes if c.id in tables and c.type in _STARTS]
        within = [column.column_id for id in whole for column in view.columns_of(id)]
        self._index = view.around([c.id for c in changes if c.id not in tables] + within, True)
        self._retypes = Retypes(view, self._index)
        self._marks: dict[str, Mark] = {}
        self._queue: deque[str] = deque()
        self._new_names: dict[str, str] = {}
        #: Tables all of whose readers are affected as well, with the state that they pass on.
        self._passed: dict[str, State] = {}
        #: Those of the changes that turned out to be effects.
        self.followed: set[Change] = set()
        self._failures: dict[tuple[str, str | None, State], Mark] = {}
        for change in changes:
            if change not in (causes or {}):
                self._start(change)
        self._drain()
        self._follow_macros(dict(causes or {}))
        for id, reason in (doubts or {}).items():
            self._mark(id, State.AT_RISK, reason, None, passes_on=True)
        self._drain()

    def _follow_macros(self, waiting: dict[Change, Sequence[str]]) -> None:
        while waiting:
            ready = {
                change: found[0]
                for change, ids in waiting.items()
                if (
                    found := [
                        i for i in ids if i in self._marks and self._marks[i].state in _RESHAPED
                    ]
                )
            }
            for change, cause in ready.items():
                self._follow(change, cause)
            self.followed.update(ready)
            for change in ready or [next(iter(waiting))]:
                if not ready:
                    self._start(change)
                del waiting[change]
            self._drain()

    def _follow(self, change: Change, cause: str) -> None:
        id, state, name = change.id, self._marks[cause].state, self._index.name_of(cause)
        edge, reason = Edge(cause, id, Role.IDENTITY), f"{name} {_RESHAPED[state]}"
        if id in self._index.graph.tables:
            self._mark(
                id, State.ROWS, f"a macro writes different SQL, because {reason}", cause, True
            )
        elif change.type in (ChangeType.DROP, ChangeType.RENAME):
            self._pass_on(edge, state if state in _FATES else State.GONE, "a macro")
        elif change.type == ChangeType.RETYPE and state == State.RETYPED:
            self._retypes.start(id, change.to)
            self._on_column(edge, State.RETYPED, f"it becomes {change.to}")
        else:
            self._on_column(edge, State.CHANGED, f"a macro writes different SQL, because {reason}")

    def _drain(self) -> None:
        while self._queue:
            id = self._queue.popleft()
            if id in self._passed:
                self._from_table(id)
            else:
                self._from_column(id)

    def affected(self, with_starts: bool = False) -> list[Affected]:
        found = [
            self._describe(id, mark)
            for id, mark in self._marks.items()
            if mark.path[1:] or with_starts
        ]
        return sorted(found, key=lambda a: (list(Effect).index(Effect(a.effect)), a.hops, a.id))

    def failures(self) -> list[Affected]:
        """What fails itself, or may: once for each cause, where `affected` has only the first."""
        return [self._describe(id, mark) for (id, _, _), mark in self._failures.items()]

    def _describe(self, id: str, mark: Mark) -> Affected:
        column = self._index.graph.columns.get(id)
        table = self._index.graph.tables[self._index.table_id_of(id)]
        return Affected(
            id,
            "column" if column else table.kind if table.kind in CONSUMERS else "table",
            effect_of(mark.state),
            len(mark.path) - 1,
            mark.reason,
            list(mark.path),
            table.owner,
            self._index.name_of(id),
            mark.state == State.FAILS,
        )

    def _start(self, change: Change) -> None:
        id, state = change.id, _STARTS.get(change.type, State.CHANGED)
        if change.type in (ChangeType.ADD, ChangeType.CONFIG):
            return
        if id in self._index.graph.columns:
            self._retypes.start(id, change.to if state == State.RETYPED else None)
            self._mark(id, state, f"it {_FATES.get(state, 'is edited')}", None)
            if state == State.RENAMED and change.to:
                self._new_names[id] = change.to
        elif state == State.CHANGED or self._index.graph.tables[id].kind == Kind.UPSTREAM:
            self._mark(id, State.ROWS, "it is edited", None, passes_on=True)
        else:
            self._mark(id, State.GONE, f"it {_FATES[state]}", None)
            for reader in self._index.all_readers(id):
                reason = f"it reads {self._index.name_of(id)}, which {_FATES[state]}"
                self._mark(reader.table_id, State.FAILS, reason, id, passes_on=True)
            for column in self._index.columns_of(id):
                self._mark(column.column_id, State.BLOCKED, "its table is gone", None)

    def _mark(
        self, id: str, state: State, reason: str, cause: str | None, passes_on: bool = False
    ) -> None:
        known, tables = self._marks.get(id), self._index.graph.tables
        if state == State.FAILS or (state == State.AT_RISK and passes_on and cause not in tables):
            way = self._marks[cause].path if cause else ()
            self._failures.setdefault((id, cause, state), Mark(state, reason, (*way, id)))
        is_worse = not known or state > known.state
        if is_worse:
            is_start = known and not known.path[1:]
            path = (id,) if is_start or not cause else (*self._marks[cause].path, id)
            self._marks[id] = Mark(state, reason, path)
        if passes_on and state > self._passed.get(id, 0):
            self._passed[id] = state
            self._queue.append(id)
        elif is_worse and id in self._index.graph.columns:
            self._queue.append(id)

    def _from_table(self, id: str) -> None:
        state, name = self._passed[id], self._index.name_of(id)
        if state >= State.BLOCKED:
            state, reason = State.BLOCKED, f"it reads {name}, which breaks"
        elif state == State.ROWS:
            reason = f"it reads {name}, whose rows change"
        else:
            reason = f"it reads {name}, on which the effect is unknown"
        for reader in self._index.all_readers(id):
            # dbt skips the tests of a model that fails, which tells no one anything.
            if reader.kind != Kind.TEST or state == State.ROWS:
                self._mark(reader.table_id, state, reason, id, passes_on=True)

    def _from_column(self, id: str) -> None:
        state = self._marks[id].state
        for edge in self._index.edges_from(id):
            if state in _FATES:
                self._without(edge, state)
            elif state == State.RETYPED:
                self._retyped(edge)
            else:
                self._altered(edge, state)
        for reader in self._index.all_readers(id):
            self._for_consumer(id, reader, state)
        for exposure in self._index.exposures_of(id):
            self._for_exposure(id, exposure, state)
        for reader in self._index.all_readers(self._index.table_id_of(id)):
            if reader.kind != Kind.EXPOSURE and state < State.BLOCKED:
                self._doubt(id, reader, state)
                if state == State.RENAMED and (
                    name := self._new_names.get(self._marks[id].path[0])
                ):
                    self._collision(id, reader, name)

    def _collision(self, id: str, reader: Table, name: str) -> None:
        """A join's other side may have a column of the new name already."""
        others = set(self._index.inputs_of(reader.table_id)) - {self._index.table_id_of(id)}
        if name.lower() in (
            c.name.lower() for other in others for c in self._view.columns_of(other)
        ):
            sql = self._view.sql_of(reader.table_id) or ""
            if re.search(rf"(?<![\w.]){re.escape(name)}\b", sql, re.IGNORECASE):
                reason = f"another of its tables has a column {name}, so that name may be ambiguous"
                self._mark(reader.table_id, State.AT_RISK, reason, id, passes_on=True)

    def _without(self, edge: Edge, state: State) -> None:
        """The edge's source is dropped, renamed or broken."""
        source, to, name = edge.from_id, edge.to_id, self._index.name_of(edge.from_id)
        table = self._index.graph.tables[self._index.table_id_of(to)]
        if self._index.is_loaded(edge):
            loader = "Fivetran" if self._index.graph.columns[source].pii_handling else "its loader"
            self._on_column(edge, State.CHANGED, f"{loader} keeps it, and new rows get NULL")
        elif table.kind == Kind.DATASET and not edge.via_star:
            self._in_dataset(edge, state)
        elif state != State.BLOCKED and self._is_filled(edge, table):
            filled = f"`fill_staging_columns` writes NULL for {name}, which {_FATES[state]}"
            if to == table.table_id:
                self._altered(edge, State.CHANGED, filled)
            else:
                self._on_column(edge, State.CHANGED, filled)
        elif state == State.BLOCKED or self._is_named(edge, state):
            reason = f"it {'takes' if edge.via_star else 'names'} {name}, which {_FATES[state]}"
            failure = State.BLOCKED if state == State.BLOCKED else State.FAILS
            self._mark(table.table_id, failure, reason, source, passes_on=True)
            self._mark(to, State.BLOCKED, f"it is made from {name}, which {_FATES[state]}", source)
        elif to == table.table_id or not self._is_copy(edge):
            self._outlive(edge, state)
        else:
            self._through_star(edge, state)

    def _is_copy(self, edge: Edge) -> bool:
        """`union_relations` casts each column that it lists."""
        is_cast = edge.via_star and self._index.graph.columns[edge.to_id].is_recast
        return edge.role == Role.IDENTITY or bool(is_cast)

    def _outlive(self, edge: Edge, state: State) -> None:
        if state == State.GONE:
            self._altered(edge, State.CHANGED)

    def _through_star(self, edge: Edge, state: State) -> None:
        """A union by name keeps a column for as long as one of its branches has it."""
        edges = (e for e in self._index.edges_into(edge.to_id) if e.role in VALUE_ROLES)
        table = self._index.table_id_of(edge.to_id)
        sources = [e.from_id for e in edges if self._index.table_id_of(e.from_id) != table]
        lose = partial(self._pass_on, edge, state, "a star")
        if any(self._marks[id].state == State.RENAMED for id in self._marks.keys() & sources):
            lose()
        else:
            self._if_all_in(sources, [*_FATES], lose, partial(self._outlive, edge, state))

    def _if_all_in(
        self,
        ids: list[str],
        states: list[State],
        then: Callable[[], None],
        otherwise: Callable[[], None],
    ) -> None:
        """The one way in which a rule may look at other columns, so that it can be recorded."""
        holds = all(id in self._marks and self._marks[id].state in states for id in ids)
        (then if holds else otherwise)()

    def _pass_on(self, edge: Edge, state: State, by: str) -> None:
        """The edge's target goes with its source, since no author named it."""
        source, to, table = edge.from_id, edge.to_id, self._index.table_of(edge.to_id)
        if strict := _STRICT.get(table.column_policy):
            reason = f"{strict} {self._index.name_of(to)}, which {by} no longer supplies"
            self._mark(table.table_id, State.FAILS, reason, source, passes_on=True)
            self._mark(to, State.BLOCKED, reason, source)
        elif table.column_policy == ColumnPolicy.KEPT:
            self._on_column(edge, State.CHANGED, "the table keeps it, and new rows get NULL")
        else:
            self._on_column(edge, state, f"{by} passes it on, and it {_FATES[state]} too")

    def _in_dataset(self, edge: Edge, state: State) -> None:
        """In a BI tool a field that breaks leaves the others whole. A query or a job does not."""
        source, to = edge.from_id, edge.to_id
        reason = f"it is made from {self._index.name_of(source)}, which {_FATES[state]}"
        table_id = self._index.table_id_of(to)
        failure = State.BLOCKED if state == State.BLOCKED else State.FAILS
        stops_all = to == table_id or edge.evidence != "bi"
        self._mark(table_id, failure, reason, source, passes_on=stops_all)
        self._mark(to, State.BLOCKED, reason, source)

    def _is_filled(self, edge: Edge, table: Table) -> bool:
        """The macro ends a line with each name of its own. A pass-through column is not one."""
        if table.column_policy != ColumnPolicy.FILLED or edge.via_star:
            return False
        name = re.escape(self._index.graph.columns[edge.from_id].name)
        written = rf'^[ \t]*["`]?{name}["`]?[ \t\r]*\n\s*as\s'
        sql = self._view.sql_of(table.table_id) or ""
        return bool(re.search(written, sql, re.IGNORECASE | re.MULTILINE))

    def _is_named(self, edge: Edge, state: State) -> bool:
        """A union needs the columns of a star to be there, but cares nothing for their names."""
        if edge.via_star or state != State.RENAMED:
            return not edge.via_star
        sql = self._view.sql_of(self._index.table_id_of(edge.to_id))
        name = self._index.graph.columns[edge.from_id].name
        table = self._index.graph.tables[self._index.table_id_of(edge.to_id)]
        # Their rules, or the other side of `is_incremental()`, may name what this SQL does not.
        has_more = table.kind == Kind.SNAPSHOT or table.materialization == "incremental"
        if not sql or has_more or not name.isidentifier():
            return True
        return bool(re.search(rf"\b{name}\b", sql, re.IGNORECASE))

    def _retyped(self, edge: Edge) -> None:
        source, to = edge.from_id, edge.to_id
        table_id = self._index.table_id_of(to)
        verdict = self._retypes.judge(edge)
        if verdict.failure:
            self._mark(table_id, State.FAILS, verdict.failure, source, passes_on=True)
            if edge.role != Role.IDENTITY:
                self._mark(to, State.BLOCKED, verdict.failure, source)
        elif verdict.doubt:
            self._mark(table_id, State.AT_RISK, verdict.doubt, source, passes_on=True)
        if verdict.new_type:
            self._on_column(edge, State.RETYPED, f"it becomes {verdict.new_type}", verdict.risk)
        else:
            self._altered(edge, State.CHANGED, verdict.risk)

    def _altered(self, edge: Edge, state: State, risk: str | None = None) -> None:
        """The edge's source has, or may have, other values."""
        name, is_sure = self._index.name_of(edge.from_id), state == State.CHANGED
        if edge.to_id in self._index.graph.columns:
            self._on_column(edge, state, f"it is made from {name}", risk)
        elif edge.role != Role.UNUSED:
            does = "is written to it" if edge.role in VALUE_ROLES else "decides its rows"
            reason = f"{name} {does} ({edge.role})" + (f"; {risk}" if risk else "")
            rows = State.ROWS if is_sure else state
            self._mark(edge.to_id, rows, reason, edge.from_id, passes_on=True)

    def _on_column(self, edge: Edge, state: State, reason: str, risk: str | None = None) -> None:
        self._mark(edge.to_id, state, reason, edge.from_id)
        column = self._index.graph.columns[edge.to_id].name
        of_table = state if state in _EFFECTS else State.CHANGED
        about = f"{column}: {reason}" + (f"; {risk}" if risk else "")
        self._mark(self._index.table_id_of(edge.to_id), of_table, about, edge.from_id)

    def _for_consumer(self, id: str, reader: Table, state: State) -> None:
        reason = f"it reads {self._index.name_of(id)}"
        if state in _FATES:
            failure = State.BLOCKED if state == State.BLOCKED else State.FAILS
            self._mark(reader.table_id, failure, f"{reason}, which {_FATES[state]}", id)
        else:
            self._mark(reader.table_id, state if state in _EFFECTS else State.CHANGED, reason, id)

    def _for_exposure(self, id: str, exposure: Table, state: State) -> None:
        """dbt does not say which columns an exposure uses."""
        name = self._index.name_of(id)
        if state in (State.GONE, State.RENAMED):
            reason = f"it breaks if it uses {name}, which {_FATES[state]}"
            self._mark(exposure.table_id, State.AT_RISK, reason, id)
        else:
            passed = state if state in _EFFECTS else State.CHANGED
            self._mark(exposure.table_id, passed, f"it reads the table of {name}", id)

    def _doubt(self, id: str, reader: Table, state: State) -> None:
        """A reader with a gap may use the column in a way that no edge shows."""
        can_break = state >= State.RETYPED and self._index.table_of(id).kind != Kind.UPSTREAM
        doubt = State.AT_RISK if can_break else State.IN_DOUBT
        for subject, why in self._index.gaps_within(reader.table_id):
            reason = f"a gap may hide a use of {self._index.name_of(id)}: {why}"
            self._mark(reader.table_id, doubt, reason, id, passes_on=subject == reader.table_id)
            self._mark(subject, doubt, reason, id)
