"""Follows each session's defaults and temporary tables, to find what a statement depends on."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from fivetran_lineage.integrations.readers.sql.blocks import blocks_of
from fivetran_lineage.integrations.readers.sql.replay import Head, head_of
from fivetran_lineage.sql.dialects import rules_for
from fivetran_lineage.sql.namespace import Namespace
from fivetran_lineage.sql.tracer import trace_with_trees

#: Only these are kept. Others move no rows, and some hold passwords outside any quotes.
_WANTED = re.compile(
    r"(?:select|with|from|insert|update|delete|merge|truncate|copy|unload|export|use"
    r"|set (?:search_path|schema)|(?:create|alter|drop|undrop)(?: \w+){0,5}? (?:table|view)"
    r"|(?:un)?drop (?:schema|database)"
    r"|(?:create|alter)(?: \w+){0,3}? (?:schema|database) .{1,300}? (?:clone|swap with))\b|\(",
    re.I,
)
_MAX_STEPS = 300


class Shape(NamedTuple):
    """SQL without its literals, and where it ran."""

    dialect: str
    system: str | None
    database: str | None
    schema: str | None
    sql: str


#: A statement, after those that made the temporary tables that it names.
Script = tuple[Shape, ...]


class _Statement(NamedTuple):
    sql: str
    head: Head
    words: frozenset[str]
    #: Whether it creates a table without reading one of the same name.
    is_fresh: bool


@dataclass
class _Session:
    database: str | None = None
    schema: str | None = None
    #: By each temporary table's name, the statements that made it what it is, by their turn.
    tables: dict[str, dict[int, Shape]] = field(default_factory=dict)


class Sessions:
    def __init__(self) -> None:
        self._sessions: dict[str, _Session] = {}
        self._turn = 0
        self._split, self._use = cache(self._statements), cache(_defaults_after)
        #: The scripts of each query that neither finds a session nor leaves one. Most are such.
        self._alone: dict[Shape, list[Script]] = {}
        self.gaps: dict[str, None] = {}

    def run(self, name: str, shape: Shape) -> tuple[list[Script], bool]:
        """The scripts of a query, and whether it changed its session."""
        if name in self._sessions:
            return self._run(name, shape)
        if (scripts := self._alone.get(shape)) is not None:
            return scripts, False
        scripts, has_changed = self._run(name, shape)
        if not has_changed:
            self._alone[shape] = scripts
        return scripts, has_changed

    def _run(self, name: str, shape: Shape) -> tuple[list[Script], bool]:
        scripts, has_changed = [], False
        for statement in self._split(shape.sql, shape.dialect):
            session = self._sessions.get(name) or _Session()
            database, schema = shape.database or session.database, shape.schema or session.schema
            step = Shape(shape.dialect, shape.system, database, schema, statement.sql)
            if statement.sql[:4].lower() in ("use ", "set "):
                session.database, session.schema = self._use(step)
                shape, changes = shape._replace(database=None, schema=None), True
            else:
                script, changes = self._follow(session, statement, step)
                scripts.append(script)
            if changes:
                self._sessions[name], has_changed = session, True
        return scripts, has_changed

    def _follow(self, session: _Session, statement: _Statement, step: Shape) -> tuple[Script, bool]:
        head, tables = statement.head, session.tables
        if not tables and not head.is_temporary:
            return (step,), False
        if head.is_temporary and statement.is_fresh:
            tables.pop(head.path[-1], None)
        before: dict[int, Shape] = {}
        for name in statement.words & tables.keys():
            before |= tables[name]
        script = (*(before[turn] for turn in sorted(before)), step)
        if not head.path or not (head.is_temporary or head.path[-1] in tables):
            return script, False
        if head.verb in ("truncate", "drop"):
            # A loop empties its table again and again, and only the last filling matters.
            made = [t for t, s in before.items() if s.sql[:6].lower() in ("create", "alter ")]
            before = {turn: before[turn] for turn in made}
        self._turn += 1
        if len(before) >= _MAX_STEPS:
            self.gaps[f"the temporary table {head.path[-1]} has too many writes to follow"] = None
        elif script[-2:-1] != (step,):
            before[self._turn] = step
        for path in filter(None, (head.path, head.other)):
            tables[path[-1]] = before
        return script, True

    def _statements(self, sql: str, dialect: str) -> list[_Statement]:
        """The log has its own rows for what a procedure or dynamic SQL ran."""
        found = []
        for text, _ in blocks_of(sql, dialect)[0].statements:
            if _WANTED.match(text):
                head, words = head_of(text), words_of(text)
                is_fresh = bool(head.path) and words.count(head.path[-1]) == 1
                is_fresh = is_fresh and " if not exists " not in text[:60].lower()
                found.append(_Statement(text, head, frozenset(words), is_fresh))
        return found


def words_of(sql: str) -> list[str]:
    lowered = sql.lower()
    return re.findall(r"#*\w[\w$]*", lowered) + re.findall(r'["`]([\w$]*[ -][\w $-]*)["`]', lowered)


def _defaults_after(step: Shape) -> tuple[str | None, str | None]:
    namespace = Namespace(rules_for(step.dialect), lambda _: None, step.database, step.schema, {})
    trace_with_trees(step.sql, step.dialect, namespace)
    return namespace.database, namespace.schema
