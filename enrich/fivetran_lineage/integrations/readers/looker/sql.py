"""Traces the SQL in LookML, where `${...}` stands for fields and tables."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

from sqlglot import exp

from fivetran_lineage.graph.ids import split_column_id, table_id
from fivetran_lineage.graph.roles import COLUMN_ROLES
from fivetran_lineage.integrations.readers.formulas.ways import (
    CHANGED,
    CONDITION,
    SAME,
    Uses,
    Way,
    through,
)
from fivetran_lineage.integrations.readers.ingest.flows import Node
from fivetran_lineage.integrations.readers.ingest.statements import Session
from fivetran_lineage.integrations.readers.looker.syntax import UNKNOWN
from fivetran_lineage.sql.literals import comments, quoted_names, strings
from fivetran_lineage.sql.results import InputColumn, Output, Statement
from fivetran_lineage.sql.schema import TableSchema
from fivetran_lineage.sql.secrets.scrubber import hashes, scrubbed

#: A column of `${TABLE}`, or any other reference.
REFERENCE = re.compile(
    r'\$\{TABLE\}\s*\.\s*(?:([\w$]+)(?![\w${])|"([^"]+)"|`([^`]+)`|\[([^\]]+)\])|\$\{([^}]+)\}'
)
_REFERENCES = "lookml"
_NUMBERED = re.compile(rf"{_REFERENCES}\.r(\d+)", re.I)
_PATH = re.compile(rf"{_REFERENCES}\.r0((?:\.\w+)*)")
_LONGEST_EXPRESSION = 500
_NOT_KNOWN = "it reads a table or a column whose name is known only when a query runs"


@dataclass
class Found:
    """What a piece of LookML reads, and why that may not be all."""

    uses: Uses = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    #: Its SQL, without strings and secrets.
    text: str = ""

    def add(self, other: "Found", way: Way = SAME) -> "Found":
        self.uses += other.uses if way is SAME else through(other.uses, way)
        self.gaps += other.gaps
        self.text = self.text or other.text
        return self


Finder = Callable[[str], Found]


@dataclass
class Names:
    """What the names in a piece of SQL mean."""

    field: Finder
    #: A column of `${TABLE}`, or a bare name. An empty name is the row itself.
    column: Finder
    #: The columns of an alias, if SQL may name it directly.
    table: Callable[[str], Finder | None] = lambda _: None


class Connection(Session):
    """A session in which a derived table goes by a name of our own."""

    def prepare(self, stand_ins: dict[str, Node]) -> "Connection":
        self._stand_ins = stand_ins
        self._statement = lru_cache(4096)(self._traced)
        dialect = self.dialect
        parts = f"(?P<string>{strings(dialect)})|(?P<name>{quoted_names(dialect)})"
        self._lexeme = re.compile(f"{parts}|{comments(dialect)}", re.S)
        return self

    def table(self, id: str) -> Node:
        return self._stand_ins.get(id.rpartition(".")[2]) or super().table(id)

    def named(self, parts: list[str]) -> Node:
        defaults = [self.database, self.schema][: max(0, 3 - len(parts))]
        return self.table(table_id(*(defaults if self.schema or parts[1:] else ()), *parts))

    def lookup(self, id: str) -> TableSchema | None:
        if node := self._stand_ins.get(id.rpartition(".")[2]):
            return TableSchema(id, tuple(node.columns)) if node.is_complete else None
        return None if UNKNOWN in id else super().lookup(id)

    def trace(self, sql: str) -> list[Statement]:
        return [_known(each) for each in super().trace(sql)]

    def quoted(self, name: str) -> str:
        is_plain = re.fullmatch(r"[^\W\d]\w*", name)
        return name if is_plain else exp.to_identifier(name, quoted=True).sql(self.dialect)

    def without_comments(self, sql: str) -> str:
        return self._lexeme.sub(lambda m: m[0] if m["string"] or m["name"] else " ", sql).strip()

    def expression(self, sql: str, names: Names) -> Found:
        sql, written = _numbered(self.without_comments(sql))
        if not sql:
            return Found()
        if path := _PATH.fullmatch(sql):
            found = Found().add(_referred(written[0], names), CHANGED if path[1] else SAME)
            found.text = written[0][0] + path[1]
            return found
        found, conditions = self._select(f"(\n{sql}\n)", "", written, names)
        # A subquery's own conditions decide the value, and not the view's rows.
        rows, read = conditions(), {id for id, _ in found.uses}
        rows.uses = [use for use in rows.uses if use[0] not in read]
        found.add(rows, CONDITION).text = self._shown(sql, written)
        return found

    def join(self, sql: str, column: str, names: Names, *, is_for_rows: bool) -> Found:
        """What a column that a join's `sql` yields is made of, or what decides the join's rows."""
        sql, written = _numbered(self.without_comments(sql))
        value, rows = self._select(column, sql, written, names)
        return rows() if is_for_rows else value

    def _select(
        self, item: str, joins: str, written: list[re.Match[str]], names: Names
    ) -> tuple[Found, Callable[[], Found]]:
        qualifiers = dict.fromkeys(re.findall(r"(?<![\w.])(\w+)[`\"]?\.", (joins or item).lower()))
        aliases = {alias: finder for alias in qualifiers if (finder := names.table(alias))}
        # Without the view's own table, a bare name in a subquery is the subquery's.
        statement = self._statement(item, joins, len(written), (*aliases,))
        finders = [*aliases.values()]
        if _gaps(statement) and not aliases:
            again = self._statement(item, joins, len(written), ("",))
            if len(_gaps(again)) < len(_gaps(statement)):
                statement, finders = again, [names.column]

        def found(sources: Iterable[InputColumn], gaps: Iterable[str]) -> Found:
            result = Found(gaps=[gap.replace(_REFERENCES + "_t0", "its view") for gap in gaps])
            for source in sources:
                table, name = split_column_id(source.column)
                table = table.rpartition(".")[2]
                if table == _REFERENCES:
                    inner = _referred(written[int(name[1:])], names)
                elif table.startswith(f"{_REFERENCES}_t"):
                    inner = finders[int(table.rpartition("t")[2])](name)
                else:
                    inner = Found([(self.column(source.column), SAME)])
                role = source.role if source.role in COLUMN_ROLES else CONDITION.role
                result.add(inner, Way(role, source.masking, source.counted))
            return result

        values = [source for column in statement.columns for source in column.sources]
        rows = partial(found, statement.table_sources, statement.gaps)
        return found(values, _gaps(statement)), rows

    def _traced(self, item: str, joins: str, count: int, aliases: tuple[str, ...]) -> Statement:
        def lookup(id: str) -> TableSchema | None:
            if (name := id.rpartition(".")[2]) == _REFERENCES:
                return TableSchema(id, tuple(f"r{n}" for n in range(count + 1)))
            return None if name.startswith(f"{_REFERENCES}_t") else self.lookup(id)

        tables = "".join(f" CROSS JOIN {_REFERENCES}_t{n} {a}" for n, a in enumerate(aliases))
        query = f"SELECT {item} AS f FROM {_REFERENCES}{tables}\n{joins}"
        statements = self.trace_with(query, lookup)
        if len(statements) != 1:
            return Statement(None, (), (), (), ("its SQL is not one expression",))
        return _known(statements[0])

    def _shown(self, sql: str, written: list[re.Match[str]]) -> str:
        text = self._lexeme.sub(lambda found: "'?'" if found["string"] else found[0], sql)
        if hashes(text.lower()):
            text = scrubbed(text, self.dialect)  # A salt may be a number.
        names = {str(n): each[0] for n, each in enumerate(written)}
        text = _NUMBERED.sub(lambda found: names.get(found[1], found[0]), text)
        return " ".join(text.split())[:_LONGEST_EXPRESSION]


def _numbered(sql: str) -> tuple[str, list[re.Match[str]]]:
    """Each reference becomes a column of one table, so that fields of one shape share a trace."""
    written: list[re.Match[str]] = []

    def number(found: re.Match[str]) -> str:
        written.append(found)
        return f"{_REFERENCES}.r{len(written) - 1}"

    return REFERENCE.sub(number, sql), written


def _referred(reference: re.Match[str], names: Names) -> Found:
    name = reference[reference.lastindex or 0].strip()
    if UNKNOWN in name:
        return Found(gaps=[_NOT_KNOWN])
    if reference[5] is None:
        return names.column(name)
    name, is_cast, _ = name.partition("::")  # As in ${created_date::datetime}.
    found = names.column("") if name == "TABLE" else names.field(name)
    return Found().add(found, CHANGED) if is_cast else found


def _gaps(statement: Statement) -> list[str]:
    return [*statement.gaps, *(gap for column in statement.columns for gap in column.gaps)]


def _known(statement: Statement) -> Statement:
    """Takes out the names that Liquid left open, which are no table's and no column's."""

    def kept(sources: tuple[InputColumn, ...]) -> tuple[InputColumn, ...]:
        return tuple(each for each in sources if UNKNOWN not in each.column)

    def said(gaps: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(_NOT_KNOWN if UNKNOWN in gap.lower() else gap for gap in gaps)

    def known(column: Output) -> Output:
        lost = (_NOT_KNOWN,) if kept(column.sources) != column.sources else ()
        return replace(column, sources=kept(column.sources), gaps=said(column.gaps) + lost)

    columns = tuple(known(each) for each in statement.columns if UNKNOWN not in each.name.lower())
    return replace(
        statement,
        columns=columns,
        gaps=said(statement.gaps),
        table_sources=kept(statement.table_sources),
        tables=tuple(name for name in statement.tables if UNKNOWN not in name),
        complete=statement.complete and len(columns) == len(statement.columns),
    )
