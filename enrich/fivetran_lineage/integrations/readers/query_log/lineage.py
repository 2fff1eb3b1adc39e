"""Traces each distinct script once. Those that write are kept, to be traced again by later runs."""

import json
from dataclasses import dataclass

from fivetran_lineage.graph.ids import split_column_id, split_name, table_id
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.ingest.usage import Usage, identity
from fivetran_lineage.integrations.readers.query_log.history import History
from fivetran_lineage.integrations.readers.query_log.sessions import Script, Shape, words_of
from fivetran_lineage.integrations.readers.sql.replay import Connection, head_of
from fivetran_lineage.settings.ingest import IngestSource
from fivetran_lineage.sql.results import Statement


@dataclass(slots=True)
class _Runs:
    #: The last one's time, and its turn among those of the same time.
    last: tuple[float, int] = (0, 0)
    uncounted: int = 0


class Lineage:
    def __init__(self, source: IngestSource, flows: Flows, usage: Usage) -> None:
        self._source, self._flows, self._usage = source, flows, usage
        self._replay, self._turn = History(flows), 0
        #: The writes that only ACCESS_HISTORY explains, each with its turn in the replay.
        self._accessed: list[tuple[int, dict[str, list[str]], list[Statement]]] = []
        self._accessed_whole: list[tuple[int, dict[str, list[str]]]] = []
        self._runs: dict[tuple[Script, str], _Runs] = {}
        for text in flows.reading.take("write ").values():
            (at, turn), access, steps = json.loads(text)
            self._runs[tuple(Shape(*step) for step in steps), access] = _Runs((at, turn))

    def add(self, script: Script, access: str, at: float | None, new_runs: int) -> None:
        runs = self._runs.get((script, access))
        if not runs:
            runs = self._runs[script, access] = _Runs()
        self._turn += 1
        if (at or 0) >= runs.last[0]:
            runs.last = (at or 0, self._turn)
        runs.uncounted += new_runs

    def gap(self, reason: str) -> None:
        self._flows.reading.state[f"gap {reason}"] = ""

    def finish(self) -> None:
        flows, state = self._flows, self._flows.reading.state
        for (script, access), runs in sorted(self._runs.items(), key=lambda item: item[1].last):
            if self._trace(script, access, runs):
                state[f"write {identity(script, access)}"] = json.dumps([runs.last, access, script])
        for turn, written, statements in self._accessed:
            self._add_access(turn, written, statements)
        for turn, written in self._accessed_whole:
            self._add_tables(turn, written)
        self._replay.finish()
        for reason in [key.removeprefix("gap ") for key in state if key.startswith("gap ")]:
            flows.gap(job_of_log(flows).id, reason)

    def _trace(self, script: Script, access: str, runs: _Runs) -> bool:
        """Returns whether it changed a lasting table."""
        read, written, *whole = json.loads(access) if access else ((), {})
        statements, is_lasting = self._execute(script) if script else ([], bool(written or whole))
        has_gaps = any(s.gaps or any(c.gaps for c in s.columns) for s in statements)
        if script and not (has_gaps and read):
            read = _columns_read(statements, script[-1].sql)
        if runs.uncounted:
            system = script[-1].system if script else None
            for column in sorted(read):
                self._usage.count(system, column, runs.uncounted, runs.last[0])
        if is_lasting and (has_gaps or not script):
            self._accessed.append((self._replay.turn, written, statements))
        if whole and not script:
            self._accessed_whole.append((self._replay.turn, whole[0]))
        return is_lasting

    def _execute(self, script: Script) -> tuple[list[Statement], bool]:
        last, source = script[-1], self._source
        usual = source.default_schema or ("public" if last.dialect == "redshift" else None)
        database = last.database or source.database
        connection = Connection(self._replay, last.dialect, last.system, database, usual)
        for turn, step in enumerate(script, 1):
            connection.namespace.database = step.database or source.database
            connection.namespace.schema = step.schema or usual
            if turn < len(script):
                connection.execute(step.sql)
        if self._replay.drop(connection, last.sql):
            return [], True
        is_named = connection.is_lasting(head_of(last.sql))
        for statement in self._replay.run(connection, last.sql):
            if statement.gaps and not statement.columns and not statement.tables:
                self.gap(
                    f"a query that begins with {last.sql.split()[0].upper()} {_why(statement)}"
                )
        statements = connection.latest
        return statements, is_named or any(s.target and not s.temporary for s in statements)

    def _add_access(
        self, turn: int, written: dict[str, list[str]], statements: list[Statement]
    ) -> None:
        """Snowflake says which columns flow into which, but not how."""
        traced = {c.name.lower() for s in statements for c in s.columns if not c.gaps}
        for target, sources in written.items():
            table, name = split_column_id(target)
            if name not in traced and self._replay.stands(table_id(*split_name(table)), turn):
                id = self._column(target)
                for source in sources:
                    self._flows.edge(self._column(source), id, Role.TRANSFORMATION)
                if not sources:
                    self._flows.gap(id, "ACCESS_HISTORY names no source of it")

    def _add_tables(self, turn: int, written: dict[str, list[str]]) -> None:
        for name, sources in written.items():
            if not self._replay.stands(table_id(*split_name(name)), turn):
                continue
            target = self._flows.table(*split_name(name))
            self._flows.gap(target.id, "the log has no text and no columns for a write to it")
            for source in sources:
                self._flows.reads(target, self._flows.table(*split_name(source)))

    def _column(self, id: str) -> str:
        table, name = split_column_id(id)
        return self._flows.column(self._flows.table(*split_name(table)), name)


def job_of_log(flows: Flows) -> Node:
    """It has the gaps that belong to no table."""
    return flows.outside(Kind.JOB, "query-log", "queries")


def _why(statement: Statement) -> str:
    return f"has a gap ({'; '.join(statement.gaps)})"


def _columns_read(statements: list[Statement], sql: str) -> set[str]:
    """What comes through a temporary table was counted when that was filled."""
    words = set(words_of(sql))
    columns = {name for statement in statements for name in statement.named}
    columns |= {s.column for each in statements for c in each.columns for s in c.sources}
    return {id for id in columns if split_name(id)[-2] in words}
