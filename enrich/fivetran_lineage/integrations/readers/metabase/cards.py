"""Each card as a dataset, and what a dashboard's filter on it reads."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from fivetran_lineage.graph.ids import outside_id, split_outside_id
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.formulas.ways import SAME, link
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.ingest.inputs import on_its_own
from fivetran_lineage.integrations.readers.metabase.databases import Databases, Unseen
from fivetran_lineage.integrations.readers.metabase.mbql import Stage, clause_of, stages_of
from fivetran_lineage.integrations.readers.metabase.native import Native, field_of_tag
from fivetran_lineage.integrations.readers.metabase.query import Query, Scope
from fivetran_lineage.integrations.readers.metabase.replies import Replies
from fivetran_lineage.integrations.readers.metabase.rows import (
    Column,
    Rows,
    Value,
    copy_of,
    plain_name,
    unknown,
)
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.ingest import IngestSource

#: The database of a query that starts from another card.
_SAVED_QUESTIONS = -1337
_WHICH_DATABASE = "the key may not see which database it reads. Map it in ingest.connections"


@dataclass
class Card:
    node: Node
    rows: Rows
    raw: Json = field(default_factory=dict)
    query: Query | None = None
    scopes: list[Scope] = field(default_factory=list)
    tags: dict[str, Json] = field(default_factory=dict)

    @property
    def is_model(self) -> bool:
        return self.raw.get("type") == "model" or bool(self.raw.get("dataset"))


class Cards:
    def __init__(self, source: IngestSource, flows: Flows, replies: Replies) -> None:
        self._flows, self._replies = flows, replies
        self._databases = Databases(source, flows, replies)
        self._cards: dict[int, Card] = {}
        #: The cards that are being traced, each for the one before it.
        self._open: list[int] = []
        #: By kind and id, the name that each card and dashboard had in the last reading.
        self.earlier = {kind: flows.reading.take(f"{kind} ") for kind in ("card", "dashboard")}

    def node(self, kind: Kind, folder: str, what: str, id: int) -> Node:
        """Names repeat, so an id ends in Metabase's number."""
        raw = self._replies.held[what].get(id, {})
        name = str(raw.get("name") or self.earlier[what].get(str(id)) or what)
        self._flows.reading.state[f"{what} {id}"] = name
        owner = self._owner(raw)
        return self._flows.outside(
            kind, "metabase", folder, f"{name} ({id})", name=name, owner=owner
        )

    @contextmanager
    def alone(self, what: str, id: int, node: Node) -> Iterator[None]:
        """A fault costs this card or dashboard only."""
        is_read = False
        with on_its_own(self._flows, Path(f"The {what} {id}")):
            yield
            is_read = True
        if not is_read:
            self._flows.gap(node.id, "it could not be read")

    def keep(self, node: Node, why: str) -> None:
        """What an earlier reading knew of it stays."""
        self._flows.gap(node.id, why)
        self._flows.unread += [node.id, beside(node, "sql")]

    def get(self, id: int) -> Card:
        if id in self._cards:
            return self._cards[id]
        with suppress(InputError):  # It comes again below, where it costs only this card.
            self._replies.get("card", id)
        node = self.node(Kind.DATASET, "cards", "card", id)
        card = self._cards[id] = Card(node, self._rows_of(node))
        self._open.append(id)
        with self.alone("card", id, node):
            try:
                card.raw = self._databases.get("card", id)
                self._trace(card)
            except Unseen as error:
                self.keep(node, str(error))
        self._open.pop()
        if not node.is_complete:
            with self.alone("card", id, node):
                self._add_saved_columns(card)
        return card

    def filter(self, card: Card, target: list[Any], into: Node, role: Role) -> None:
        """Adds what a dashboard's filter reads, which need not be in the card's result."""
        kind, options, (reference, *_) = clause_of(target)
        query = card.query
        if kind != "dimension" or not query:
            return
        query.deciding, query.unread = [], []
        op, _, (name, *_) = clause_of(reference)
        if op == "template-tag":
            id = field_of_tag(card.tags.get(name, {}))
            value = Value([])  # A tag that the SQL no longer has filters nothing.
            if id:
                value = query.seen(lambda: query.field(self._databases.get("field", id)).value())
        else:
            number = options.get("stage-number", -1)
            is_outside = card.is_model or not -len(card.scopes) <= number < len(card.scopes)
            result = Scope(query, stages_of({})[0], card.rows)
            value = (result if is_outside else card.scopes[number]).value(reference)
            if value.gaps and isinstance(name, str):  # It may be a column of the result.
                query.deciding = []
                value = result.value(reference)
        self._decide([(value, role), *query.deciding], into)
        for why in query.unread:
            self.keep(into, why)

    def _source(self, id: int) -> Rows:
        if id in self._open:
            why = f"it reads itself through the card {id}"
            self.keep(self._cards[self._open[-1]].node, why)
            return Rows([], other=lambda _: unknown(why))
        card = self.get(id)
        if not card.raw and self._open:
            self.keep(self._cards[self._open[-1]].node, f"its card {id} could not be read")
        return card.rows

    def _trace(self, card: Card) -> None:
        raw, node, flows = card.raw, card.node, self._flows
        if "dataset_query" not in raw:
            raise InputError(f"The query of the card {raw['id']} is not among the replies.")
        stages = stages_of(raw["dataset_query"])
        database = raw["dataset_query"].get("database")
        if database in (None, _SAVED_QUESTIONS):
            database = raw.get("database_id")
        with suppress(Unseen):  # The first table or SQL that needs it says so.
            if self._databases.is_in_doubt(database):
                flows.gap(node.id, _WHICH_DATABASE)
        steps: list[Node] = []

        def native(stage: Stage) -> Rows:
            label = f"{split_outside_id(node.id)[1]} {len(steps) + 1}"
            steps.append(flows.outside(Kind.DATASET, "metabase", "sql", label))
            return self._run_sql(stage, database, steps[-1], [])

        card.query = query = Query(self._databases, self._source, native)
        card.tags = stages[0].tags
        if len(stages) == 1 and stages[0].native is not None:
            card.rows = self._run_sql(stages[0], database, node, _saved(raw))
            self._take_saved_names(card)
            return
        rows, card.scopes = query.run(stages)
        if stages[-1].aggregations:
            rows = _with_saved_names(rows, _saved(raw))
        self._add(card, query, rows)

    def _run_sql(self, stage: Stage, database: int, node: Node, saved: list[Json]) -> Rows:
        at = self._databases.connection(database)
        native = Native(at, self._databases, self._replies, self._source)
        native.fill(stage, node, [plain_name(each["name"]) for each in saved])
        for why in native.unread:
            self.keep(node, why)
        return self._rows_of(node)

    def _add(self, card: Card, query: Query, rows: Rows) -> None:
        flows, node = self._flows, card.node
        columns = list(rows.columns)
        if rows.other:
            names = (plain_name(each["name"]) for each in _saved(card.raw))
            columns += [Column(n, n, partial(rows.other, n)) for n in names if not rows.named(n)]
            flows.gap(node.id, "it takes every column of a source, and not all of them are known")
        # Nothing is linked until all is worked out, so that a card is never half there.
        values = [column.value() for column in columns]
        for column, (uses, gaps) in zip(columns, values, strict=True):
            id = flows.column(node, column.name)
            if len(uses) == 1 and uses[0][1] == SAME and uses[0][0] not in query.named:
                flows.edge(uses[0][0], id, Role.IDENTITY, via_star=True)
            else:
                link(flows, uses, id)
            for why in gaps:
                flows.gap(id, why)
        deciding = [each for each in query.deciding if each[1] != Role.UNUSED]
        self._decide(deciding, node)
        reached = {id for value in (*values, *(v for v, _ in deciding)) for id, _ in value.uses}
        for id in sorted(query.named - reached):
            flows.edge(id, node.id, Role.UNUSED)
        for table in query.tables:
            flows.reads(node, table)
        for why in query.unread:
            self.keep(node, why)
        node.is_complete = rows.is_complete
        card.rows = self._rows_of(node)
        card.rows.columns = [
            each._replace(value=partial(copy_of, flows.column(node, each.name))) for each in columns
        ]

    def _decide(self, deciding: list[tuple[Value, Role]], node: Node) -> None:
        for (uses, gaps), role in deciding:
            for id, _ in uses:
                self._flows.edge(id, node.id, role)
            for why in gaps:
                self._flows.gap(node.id, why)

    def _rows_of(self, node: Node) -> Rows:
        def other(name: str) -> Value:
            return copy_of(self._flows.column(node, name))

        columns = [Column(name, name, partial(copy_of, id)) for name, id in node.columns.items()]
        return Rows(columns, node, None if node.is_complete else other)

    def _take_saved_names(self, card: Card) -> None:
        """The database names an unnamed column, and a model's owner may map one to a field."""
        rows, saved = card.rows, _saved(card.raw)
        is_aligned = rows.is_complete and len(saved) == len(rows.columns)
        names = {each["name"].lower() for each in saved}
        for place, each in enumerate(saved):
            if known := rows.named(each["name"]):
                place = rows.columns.index(known)
            elif not is_aligned or rows.columns[place].name.lower() in names:
                continue
            column = rows.columns[place]
            rows.columns[place] = column._replace(field=each.get("id"), also=each["name"])

    def _add_saved_columns(self, card: Card) -> None:
        """Metabase remembers a result's columns, so those that are not traced get a gap."""
        for each in _saved(card.raw):
            self._flows.column(card.node, plain_name(each["name"]))
        known = {column.name for column in card.rows.columns}
        card.rows.columns += [c for c in self._rows_of(card.node).columns if c.name not in known]

    def _owner(self, raw: Json) -> str | None:
        user: Json = {}
        with on_its_own(self._flows, Path("A user")):
            id = raw.get("creator_id")
            user = (isinstance(id, int) and self._replies.get("user", id)) or {}
        if isinstance(raw.get("creator"), dict):
            user = raw["creator"]
        # An API key is a user whose address is made up.
        names = (user.get("email"), user.get("common_name"))
        return next((n for n in names if isinstance(n, str) and not n.endswith(".invalid")), None)


def beside(node: Node, folder: str) -> str:
    """The id of a node's namesake in another folder."""
    return outside_id("metabase", folder, split_outside_id(node.id)[1])


def _saved(card: Json) -> list[Json]:
    return list(card.get("result_metadata") or ())


def _with_saved_names(rows: Rows, saved: list[Json]) -> Rows:
    """Versions differ in what they call some aggregations, but not in their order."""
    if len(saved) != len(rows.columns):
        return rows
    ours, theirs = {column.name for column in rows.columns}, [each["name"] for each in saved]
    columns = [
        column if column.name in theirs or name in ours else column._replace(name=name, in_sql=name)
        for column, name in zip(rows.columns, theirs, strict=True)
    ]
    return Rows(columns).distinct()
