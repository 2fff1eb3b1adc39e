"""A question in SQL: its tags are filled in as Metabase would, and the result is traced."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress

from sqlglot import exp

from fivetran_lineage.graph.ids import split_column_id
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.ingest.flows import Node
from fivetran_lineage.integrations.readers.ingest.statements import Session
from fivetran_lineage.integrations.readers.metabase.databases import Connection, Databases, Unseen
from fivetran_lineage.integrations.readers.metabase.mbql import Stage, clause_of, tags_of
from fivetran_lineage.integrations.readers.metabase.replies import Replies
from fivetran_lineage.integrations.readers.metabase.rows import Rows
from fivetran_lineage.io.responses import Json
from fivetran_lineage.sql.limits import MAX_SCRIPT_CHARACTERS
from fivetran_lineage.sql.literals import comments, strings
from fivetran_lineage.sql.results import Statement
from fivetran_lineage.sql.schema import TableSchema

_TAG = r"\{\{\s*([^{}]+?)\s*\}\}"
_BRACKETS = re.compile(r"\[\[|\]\]")
#: An optional clause that ends so hides a default, which counts when the clause is left out.
_HIDES_DEFAULT = re.compile(r"(?:--|#|/\*|\*/)\s*\]\]")
_CARD = re.compile(r"(?:^|\.)metabase_card_(\d+)$")
_VALUES = {"number": "1", "boolean": "1 = 1"}


def field_of_tag(tag: Json) -> int | None:
    given = tag.get("dimension")
    id: int | None = tag.get("field-id") or (clause_of(given).args[0] if given else None)
    return id


class Native(Session):
    def __init__(
        self, at: Connection, databases: Databases, replies: Replies, card: Callable[[int], Rows]
    ) -> None:
        super().__init__(at.flows, at.dialect, at.database, at.schema)
        self._at, self._databases, self._replies, self._card = at, databases, replies, card
        # A tag in a comment is none, and one in a string names no column.
        skipped = f'{strings(at.dialect)}|"[^"\\n]*"|{comments(at.dialect)}'
        self._tag = re.compile(f"{_TAG}|{skipped}", re.DOTALL)
        self._tags: dict[str, Json] = {}
        self._filters: list[Json] = []
        #: Why it could not be read whole.
        self.unread: list[str] = []

    def fill(self, stage: Stage, into: Node, saved: Collection[str]) -> None:
        """`saved` are the columns that Metabase remembers of its result."""
        if not self._at.speaks_sql:
            self.flows.gap(into.id, f"its query is in the language of {self._at.system}, not SQL")
            return
        self._tags = dict(stage.tags)
        sql = self._with_snippets(stage.native, ())
        clauses = range(len(_optional(sql)))
        found = [self._traced(_keeping(sql, clauses), into)]
        if clauses and (not found[0].columns or _HIDES_DEFAULT.search(sql)):
            # Clauses may exclude each other, so each is also taken alone.
            alone = [self._traced(_keeping(sql, [each]), into) for each in clauses]
            others = [*found, self._traced(_keeping(sql, ()), into)]
            found = alone + [each for each in others if each.columns]
        for statement in found:
            self.add(statement, into)
            if not statement.columns and not statement.tables:
                self.unread += statement.gaps
        into.is_complete = all(each.complete and each.columns for each in found)
        if not into.is_complete and not self.unread:
            whole = self._filled(_keeping(sql, clauses), places_filters=False)
            if table := self.behind_star(whole):
                for name in saved:
                    ends = self.flows.column(table, name), self.flows.column(into, name)
                    self.flows.edge(*ends, Role.IDENTITY, via_star=True)

    def table(self, id: str) -> Node:
        card = _CARD.search(id)
        return (card and self._card(int(card[1])).node) or self._at.table(id)

    def column(self, id: str) -> str:
        table, name = split_column_id(id)
        if card := _CARD.search(table):
            known = self._card(int(card[1])).named(name, in_sql=True)
            name = known.name if known else name
        return self.flows.column(self.table(table), name)

    def lookup(self, id: str) -> TableSchema | None:
        if not (card := _CARD.search(id)):
            return self._at.lookup(id)
        rows = self._card(int(card[1]))
        names = tuple(column.in_sql for column in rows.columns)
        return TableSchema(id, names, rows.is_complete) if names else None

    def _traced(self, sql: str, into: Node) -> Statement:
        """A field filter is traced where it stands. If it does not bind there, it still filters."""
        self._filters = []
        placed = self._last_query(self._filled(sql, places_filters=True))
        if not self._filters or not _doubts(placed):
            return placed
        plain = self._last_query(self._filled(sql, places_filters=False))
        if _doubts(plain) >= _doubts(placed) and placed.columns:
            return placed
        for field in self._filters:
            for id, _ in self._databases.uses(field):
                self.flows.edge(id, into.id, Role.FILTER)
        return plain

    def _last_query(self, sql: str) -> Statement:
        queries = [each for each in self.trace(sql) if not each.target]
        return queries[-1] if queries else Statement(None, (), (), (), ("its SQL is not a query",))

    def _with_snippets(self, sql: str, within: tuple[str, ...]) -> str:
        def content(found: re.Match[str]) -> str:
            kind, _, name = (found[1] or "").partition(":")
            if kind.strip().lower() != "snippet":
                return found[0]
            name = name.strip()
            snippet = self._snippet(name)
            if not snippet or name in within:
                why = "includes itself" if snippet else "is gone, or the key may not see it"
                self.unread.append(f"the snippet {name} {why}")
                return "NULL"
            self._tags = tags_of(snippet.get("template_tags")) | self._tags
            return self._with_snippets(snippet["content"], (*within, name))

        whole = self._tag.sub(content, sql)
        if len(whole) > MAX_SCRIPT_CHARACTERS:
            raise ValueError("its SQL is too long")
        return whole

    def _snippet(self, name: str) -> Json | None:
        """Its id still holds after it is renamed or archived."""
        ids = (t.get("snippet-id") for t in self._tags.values() if t.get("snippet-name") == name)
        if (id := next(ids, None)) and (found := self._replies.get("snippet", id)):
            return found
        return next((each for each in self._replies.all("snippet") if each["name"] == name), None)

    def _filled(self, sql: str, *, places_filters: bool) -> str:
        def text(found: re.Match[str]) -> str:
            if not found[1]:
                return found[0]
            tag = self._tags.get(found[1], {})
            try:
                return self._text_of(found[1], tag, places_filters)
            except Unseen as error:
                self.unread.append(str(error))
                return "NULL"

        return self._tag.sub(text, sql)

    def _text_of(self, name: str, tag: Json, places_filters: bool) -> str:
        kind = tag.get("type", "text")
        if card := re.match(r"#(\d+)", name):
            id = int(tag.get("card-id") or card[1])
            if not self._card(id).node:
                return "(SELECT NULL)"
            return f"(SELECT * FROM metabase_card_{id})"
        if kind == "table":
            path = self._at.path_of(self._databases.get("table", tag["table-id"]))
            return self._dotted(*path) + (f" AS {name}" if tag.get("emit-alias") else "")
        if kind not in ("dimension", "temporal-unit"):
            return _VALUES.get(kind, "''")
        field = self._databases.get("field", field_of_tag(tag) or 0)
        table = self._databases.get("table", field["table_id"])["name"]
        own = (field.get("nfc_path") or [field["name"]])[0]
        column = tag.get("alias") or self._dotted(table, own)
        if kind == "temporal-unit":
            return f"CAST({column} AS DATE)"
        if places_filters:
            self._filters.append(field)
        return f"{column} = ''" if places_filters else "1 = 1"

    def _dotted(self, *names: str) -> str:
        return ".".join(exp.to_identifier(name).sql(self.dialect) for name in names)


def _doubts(statement: Statement) -> int:
    return len(statement.gaps) + sum(len(column.gaps) for column in statement.columns)


def _optional(sql: str) -> list[list[int]]:
    """For each outermost [[clause]], where its brackets and its inner clauses' are, in order."""
    opened: list[int] = []
    clauses: list[list[int]] = []
    for bracket in _BRACKETS.finditer(sql):
        if bracket[0] == "[[":
            opened.append(bracket.start())
            continue
        with suppress(IndexError):  # An array's index may end so.
            start = opened.pop()
            if "{{" in sql[start : bracket.start()]:
                inner = [place for each in clauses if each[0] > start for place in each]
                clauses = [each for each in clauses if each[0] < start]
                clauses.append([start, *inner, bracket.start()])
    return clauses


def _keeping(sql: str, kept: Collection[int]) -> str:
    for number, places in reversed(list(enumerate(_optional(sql)))):
        cuts = [(each, each) for each in places] if number in kept else [(places[0], places[-1])]
        for start, end in reversed(cuts):
            sql = f"{sql[:start]} {sql[end + 2 :]}"
    return sql
