"""Traces a model as dbt builds it: pre-hooks, header, query and post-hooks, in one session."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from fivetran_lineage.dbt.manifest import quoted
from fivetran_lineage.dbt.requests import RUN_TIME, WRITES, Hook, Hooks, is_refused
from fivetran_lineage.graph.ids import table_id
from fivetran_lineage.sql import functions
from fivetran_lineage.sql.dialects import rules_for
from fivetran_lineage.sql.namespace import Namespace, Temporary
from fivetran_lineage.sql.results import InputColumn, Statement
from fivetran_lineage.sql.schema import Lookup, TableSchema
from fivetran_lineage.sql.statements import either_table
from fivetran_lineage.sql.tracer import quiet_and_deep, trace_with_trees

_PROCEDURE = re.compile(r"\b(call|exec|execute|do)\s", re.IGNORECASE)
_FROM_A_RUN = "a hook or a function uses a value that is known only at run time"


class Build:
    def __init__(
        self,
        hooks: Hooks,
        dialect: str,
        place: tuple[str | None, str | None],
        stand_ins: Mapping[str, TableSchema],
    ) -> None:
        self._hooks, self._dialect, self._place, self._stand_ins = hooks, dialect, place, stand_ins
        self._id = table_id(*hooks.table)
        self._gaps: list[str] = []
        #: The reasons why any of its columns may hold something else than the SQL says.
        self._doubts: list[str] = []

    def trace(
        self, sql: str, lookup: Lookup, the_query: Callable[[list[Statement]], Statement]
    ) -> Statement:
        """With no SQL, as for a seed, the result has only what its hooks write."""
        namespace, writes = self._session(lookup)
        namespace.keeps_last_query = True
        query = the_query(self._run(sql, namespace)) if sql else Statement(None, (), (), ())
        is_held = not is_refused(query) and namespace.last_query is not None
        if self._hooks.after:
            if is_held:
                query, to_itself = self._after_hooks(query, namespace)
                writes += to_itself
            writes += self._writes_after(query if is_held else None, lookup)
        doubts = tuple(dict.fromkeys(self._doubts))
        query = _without_run_time_names(query)
        return replace(
            query,
            columns=tuple(replace(c, gaps=(*c.gaps, *doubts)) for c in query.columns),
            gaps=tuple(dict.fromkeys((*query.gaps, *self._gaps, *doubts))),
            writes=tuple(map(_without_run_time_names, writes)),
            doubts=doubts,
        )

    def _run(self, sql: str, namespace: Namespace) -> list[Statement]:
        return [statement for statement, _ in trace_with_trees(sql, self._dialect, namespace)]

    def _session(self, lookup: Lookup) -> tuple[Namespace, list[Statement]]:
        """As it is when the query runs, and what has been written by then."""
        namespace = Namespace(rules_for(self._dialect), lookup, *self._place, self._stand_ins)
        for hook in self._hooks.definitions:
            other = Namespace(namespace.rules, lookup, *self._place, {})
            self._run(hook.sql, other)
            namespace.functions |= other.functions
            namespace.earlier |= other.earlier
        with quiet_and_deep():
            for routine in self._hooks.routines:
                functions.declare(routine, namespace)
        writes = []
        for hook in self._hooks.before:
            tables = dict(namespace.temporaries)
            routines = {name: [*forms] for name, forms in namespace.functions.items()}
            writes += self._hook(hook, namespace)
            is_redefined = any(namespace.temporaries.get(n) is not t for n, t in tables.items())
            is_redefined |= any(namespace.functions[n] != forms for n, forms in routines.items())
            if is_redefined and not hook.is_certain:
                self._doubts.append(f"what {hook.label} defines is known only at run time")
        return namespace, writes

    def _after_hooks(
        self, query: Statement, namespace: Namespace
    ) -> tuple[Statement, list[Statement]]:
        """The table is held as a temporary one, so that its columns keep their lineage."""
        held: Temporary | None = namespace.last_query
        assert held
        namespace.temporaries[self._id], writes = held, []
        for hook in self._hooks.after:
            written = self._hook(hook, namespace)
            writes += [each for each in written if each.target == self._id]
            now = namespace.temporaries.get(self._id)
            if now is None:
                self._doubts.append(f"{hook.label} puts another table in its place")
            elif now is not held:
                is_sure = hook.is_certain and len(now.relation.columns.fields) > 0
                held = now if is_sure else either_table(held, now)
            namespace.temporaries[self._id] = held
        if held is namespace.last_query:
            return query, writes
        name = ".".join(quoted(part, self._dialect) for part in self._hooks.table)
        (after,) = self._run(f"select * from {name}", namespace)
        if is_refused(after):
            self._doubts += after.gaps
            return query, writes
        if any(RUN_TIME in column.name.lower() for column in after.columns):
            self._doubts.append(_FROM_A_RUN)
        return replace(after, gaps=(*query.gaps, *after.gaps)), writes

    def _writes_after(self, query: Statement | None, lookup: Lookup) -> list[Statement]:
        """Here the table is a lasting one, since what is copied from it comes from its columns."""
        if query:
            names = tuple(column.name for column in query.columns)
            own = {self._id: TableSchema(self._id, names, query.complete)}
        else:
            own = {}
        namespace, _ = self._session(lambda id: own.get(id) or lookup(id))
        writes = [each for hook in self._hooks.after for each in self._hook(hook, namespace)]
        return [each for each in writes if not query or each.target != self._id]

    def _hook(self, hook: Hook, namespace: Namespace) -> list[Statement]:
        """Runs it, notes what cannot be traced, and returns what it writes to lasting tables."""
        if not hook.is_rendered:
            reasons = self._doubts if WRITES.search(hook.sql) else self._gaps
            reasons.append(f"{hook.label} may change data, and cannot be rendered without a run")
            return []
        last, writes = namespace.last_query, []
        for statement in self._run(hook.sql, namespace):
            if statement.target is None and is_refused(statement) and statement.gaps:
                reasons = self._doubts if self._may_touch(hook.sql) else self._gaps
                reasons.append(f"{hook.label} is not traced ({statement.gaps[0]})")
            elif statement.target and RUN_TIME in statement.target:
                self._write_somewhere(hook, statement)
            elif statement.target and not statement.temporary and statement.tables:
                writes.append(statement)
        namespace.last_query = last
        return writes

    def _write_somewhere(self, hook: Hook, statement: Statement) -> None:
        reason = f"{hook.label} writes to a table whose name is known only at run time"
        name = (statement.target or "").rpartition(".")[2]
        is_view = re.search(r"\bcreate\b[\w\s]*?\bview\b", hook.sql, re.IGNORECASE)
        if not is_view and name in (RUN_TIME, self._hooks.table[-1].lower()):
            self._doubts.append(reason)
        elif any(column.sources for column in statement.columns) or not statement.complete:
            self._gaps += [reason] * bool(statement.tables)

    def _may_touch(self, sql: str) -> bool:
        names = rf"\b({re.escape(self._hooks.table[-1])}|{RUN_TIME})\b"
        is_named = re.search(names, sql, re.IGNORECASE)
        return bool(WRITES.search(sql) and (is_named or _PROCEDURE.search(sql)))


def _without_run_time_names(statement: Statement) -> Statement:
    """What stood in for a var or a query's result is no table and no column."""

    def known(sources: Iterable[InputColumn]) -> tuple[InputColumn, ...]:
        return tuple(source for source in sources if RUN_TIME not in source.column)

    def gaps(reasons: Iterable[str], sources: tuple[InputColumn, ...]) -> tuple[str, ...]:
        lost = [_FROM_A_RUN] * (known(sources) != sources)
        reworded = (_FROM_A_RUN if RUN_TIME in each.lower() else each for each in reasons)
        return tuple(dict.fromkeys((*reworded, *lost)))

    return replace(
        statement,
        columns=tuple(
            replace(column, sources=known(column.sources), gaps=gaps(column.gaps, column.sources))
            for column in statement.columns
            if RUN_TIME not in column.name.lower()
        ),
        table_sources=known(statement.table_sources),
        tables=tuple(table for table in statement.tables if RUN_TIME not in table),
        gaps=gaps(statement.gaps, statement.table_sources),
    )
