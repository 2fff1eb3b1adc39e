"""Traces statements in turn, and gives each table what went into it, through renames and swaps."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from fivetran_lineage.graph.ids import split_name
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.ingest.scrubbing import without_places
from fivetran_lineage.integrations.readers.ingest.statements import Session
from fivetran_lineage.sql.dialects import rules_for
from fivetran_lineage.sql.namespace import Namespace
from fivetran_lineage.sql.report import refusal
from fivetran_lineage.sql.results import Statement
from fivetran_lineage.sql.schema import TableSchema
from fivetran_lineage.sql.tracer import trace_with_trees

_PART = r"""(?:"[^"]+"|`[^`]+`|\[[^\]]+\]|#*\w[\w$-]*)"""
NAME = rf"{_PART}(?:\.{_PART})*"
_HEAD = re.compile(
    r"(?:(create)(?: or \w+)?((?: \w+){0,3}?) (table|view)(?: if not exists)?"
    r"|(insert|merge|copy|delete|bulk insert)(?: overwrite)?(?: into| from)?(?: table)?"
    r"|(update|truncate|alter|drop)(?:(?: iceberg)? table| view)?(?: if exists| only)?)"
    rf" (?!(?:all|first|into|from|table|identifier)\b)({NAME})(?![.{{\w])",
    re.I,
)
_SELECT_INTO = re.compile(rf"\binto (?:temp\w* (?:table )?({_PART})|(#+\w+))", re.I)
_MOVE = re.compile(rf" (swap with|rename to) ({NAME})$", re.I)
_SCHEMA_SWAP = re.compile(r"alter (?:schema|database) .{1,300}? swap with ", re.I)
_FILLED = re.compile(r"\b(?:select|from|clone|copy|location|external)\b|\bas\s+[^(\s]", re.I)


class Head(NamedTuple):
    """What a statement does to which table, as far as its first words tell."""

    verb: str = ""
    path: tuple[str, ...] = ()
    is_temporary: bool = False
    is_view: bool = False
    #: The table that it is renamed to or swapped with.
    other: tuple[str, ...] = ()


def head_of(sql: str) -> Head:
    if found := _HEAD.match(sql):
        path, move = path_of(found[6]), _MOVE.search(sql[found.end() :][:600])
        words = (found[2] or "").lower()
        is_temporary = "temp" in words or "volatile" in words or path[-1].startswith("#")
        verb = (move[1] if move else found[1] or found[4] or found[5]).split()[0].lower()
        is_view = (found[3] or "").lower() == "view"
        return Head(verb, path, is_temporary, is_view, path_of(move[2]) if move else ())
    into = _SELECT_INTO.search(sql)
    return Head("create", path_of(into[1] or into[2]), True) if into else Head()


def path_of(name: str) -> tuple[str, ...]:
    return tuple(split_name(re.sub(r"[\[\]]", '"', name.replace("`", "")).lower())) or (name,)


class Connection(Session):
    """A session that remembers its temporary tables and defaults from one statement to the next."""

    def __init__(
        self, replay: "Replay", dialect: str, system: str | None, *defaults: str | None
    ) -> None:
        database, schema = defaults
        super().__init__(replay.flows, dialect, database, schema, system=system)
        self._made = replay.made
        self.latest: list[Statement] = []
        #: What some names meant to the statement that is being added, and no longer do.
        self.former: Mapping[str, Node] = {}
        self.namespace = Namespace(rules_for(dialect), self._find, database, schema, {})

    def execute(self, sql: str) -> list[Statement]:
        traced = trace_with_trees(sql, self.dialect, self.namespace)
        self._made.update(self.namespace.made)
        self.latest = [without_places(statement) for statement, _ in traced]
        return self.latest

    def table(self, id: str) -> Node:
        return self.former.get(id) or super().table(id)

    def id_of(self, path: Sequence[str]) -> str:
        return self.namespace.find(path).id

    def is_temporary(self, path: Sequence[str]) -> bool:
        return self.namespace.is_temporary(path)

    def is_lasting(self, head: Head) -> bool:
        """Whether the statement is about a table that outlasts the session."""
        if not head.path or head.is_temporary or self.is_temporary(head.path):
            return False
        return self.dialect == "duckdb" or not self.namespace.file_at(head.path)

    def _find(self, id: str) -> TableSchema | None:
        return self.lookup(id) or self._made.get(id)


@dataclass(eq=False)
class Fill:
    connection: Connection
    statement: Statement
    job: Node | None
    is_view: bool


class Replay:
    def __init__(self, flows: Flows) -> None:
        self.flows = flows
        #: The tables that the statements created, for when the warehouse does not know them.
        self.made: dict[str, TableSchema] = {}
        #: By table, with the last that was filled at the end.
        self.fills: dict[str, list[Fill]] = {}
        #: Tables that were given another's rows. If one is dropped, it was only in the way.
        self._moved: set[str] = set()

    def run(
        self, connection: Connection, sql: str, job: Node | None = None, doubts: Sequence[str] = ()
    ) -> list[Statement]:
        """Returns the statements that have no target. `doubts` become gaps of what it writes."""
        if _SCHEMA_SWAP.match(sql):
            return [refusal("not traced: it swaps whole schemas or databases")]
        head = head_of(sql)
        id = connection.id_of(head.path) if connection.is_lasting(head) else None
        statements = connection.execute(sql)
        if id and head.other and self._move(id, head.verb == "swap", statements):
            return []
        if id:
            self.before_fill(id, head, sql, statements)
        if id and head.verb == "create" and not head.is_view and not _FILLED.search(sql):
            return []  # An empty table has no lineage, even if its options do not parse.
        rest = []
        for each in statements:
            target = each.target or (id if head.verb not in ("alter", "drop") else None)
            if not target or (doubts and each.temporary):
                rest.append(replace(each, gaps=(*each.gaps, *doubts)) if each.target else each)
            elif not each.temporary:
                fill = Fill(
                    connection, replace(each, gaps=(*each.gaps, *doubts)), job, head.is_view
                )
                self.fills[target] = self.fills.pop(target, [])
                self.fills[target].append(fill)
        return rest

    def before_fill(self, id: str, head: Head, sql: str, statements: list[Statement]) -> None:
        """Nothing says in which order scripts run, so a drop may come before any other's fill."""
        if (head.verb == "drop" and id in self._moved) or (head.is_view and statements):
            self.fills.pop(id, None)

    def vacate(self, id: str) -> None:
        """Another table takes this name."""

    def _move(self, old: str, is_swap: bool, statements: list[Statement]) -> bool:
        """False if nothing is known of either's rows, so that the move itself is the lineage."""
        new = next((s.target for s in statements if s.target != old and not s.temporary), None)
        if not new or not (old in self.fills or (is_swap and new in self.fills)):
            self._moved.update([new] if new else [])
            return False
        # Only the table that was filled last is the new one. The other's name is what lasts.
        if is_swap and next(id for id in reversed(self.fills) if id in (old, new)) == new:
            old, new = new, old
        self.vacate(new)
        self.fills.setdefault(new, []).extend(self.fills.pop(old))
        self._moved.discard(old)
        self._moved.update([] if is_swap else [new])
        return True

    def finish(self) -> None:
        for id, fills in self.fills.items():
            for fill in fills:
                self.add(fill, fill.connection.table(id), {})

    def add(self, fill: Fill, target: Node, former: Mapping[str, Node]) -> None:
        fill.connection.former = former
        fill.connection.add(fill.statement, target)
        fill.connection.former = {}
        if fill.job:
            self.flows.reads(target, fill.job)
