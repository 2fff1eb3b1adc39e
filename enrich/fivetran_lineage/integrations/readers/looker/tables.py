"""The tables behind views: those of the warehouse, and those derived in SQL."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.readers.formulas.ways import SAME
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.ingest.statements import (
    FLAT_SYSTEMS,
    defaults_of,
    dialect_of,
)
from fivetran_lineage.integrations.readers.looker.definitions import Definitions, View
from fivetran_lineage.integrations.readers.looker.liquid import texts_of
from fivetran_lineage.integrations.readers.looker.project import Scope
from fivetran_lineage.integrations.readers.looker.sql import Connection, Found
from fivetran_lineage.integrations.readers.looker.syntax import UNKNOWN, Block
from fivetran_lineage.settings.ingest import IngestSource

_TABLE_OF = re.compile(r"\$\{\s*(\w+)\.SQL_TABLE_NAME\s*\}")
_PART = r'`[^`]+`|"[^"]+"|\[[^\]]+\]|[\w$*-]+'
_NAME = re.compile(rf"(?:{_PART})(?:\s*\.\s*(?:{_PART}))*")


class Database(NamedTuple):
    """What Looker's API says of a connection."""

    dialect: str | None = None
    database: str | None = None
    schema: str | None = None


@dataclass
class Place:
    """Where a view's rows come from. Liquid and models may give it several tables."""

    nodes: list[Node] = field(default_factory=list)
    #: How other SQL names each.
    names: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)


@dataclass
class _Derived:
    #: Those of its queries that have a star over columns that are not known.
    open_queries: list[tuple[Connection, str]] = field(default_factory=list)
    count: int = 0
    #: How many of its columns have been traced.
    settled: int = 0


@contextmanager
def as_query(flows: Flows) -> Iterator[None]:
    """A derived table fails as a whole, as any query does, and its edges' evidence says so."""
    before, flows.evidence = flows.evidence, "sql"
    try:
        yield
    finally:
        flows.evidence = before


class Tables:
    def __init__(
        self, source: IngestSource, definitions: Definitions, databases: Mapping[str, Database]
    ) -> None:
        self._source, self._definitions, self._databases = source, definitions, databases
        self._flows = definitions.project.flows
        self._dialect = dialect_of(source, self._flows)
        if not (source.dialect or self._flows.matcher.warehouse) and self._has_backticks():
            self._dialect = "bigquery"
        self._connections: dict[str | None, Connection] = {}
        self._places: dict[View, Place] = {}
        self._stand_ins: dict[str, Node] = {}
        self._derived: dict[Node, _Derived] = {}
        #: The native derived tables whose explores are still to be followed.
        self.native: list[tuple[View, Node]] = []

    def connection(self, scope: Scope) -> Connection:
        name = scope.connection
        if name not in self._connections:
            system, database, schema = self._databases.get(name or "", Database())
            defaults = defaults_of(
                self._source, self._flows, name, database, schema, is_flat=system in FLAT_SYSTEMS
            )
            self._connections[name] = Connection(
                self._flows, system or self._dialect, *defaults, system=system, connection=name
            ).prepare(self._stand_ins)
        return self._connections[name]

    def place(self, view: View) -> Place:
        if view not in self._places:
            self._places[view] = Place(gaps=[f"the table of {view.name} is made from itself"])
            self._places[view] = self._place(view)
        return self._places[view]

    def column(self, view: View, name: str) -> Found:
        place = self.place(view)
        if not name:
            return Found(gaps=["it reads a whole row of its table"])
        # Of the tables that Liquid chooses among, not all need have it.
        nodes = [node for node in place.nodes if node.find(name) or not node.is_complete]
        ids = [self._flows.column(node, name) for node in nodes or place.nodes]
        return Found([(id, SAME) for id in ids], [*place.gaps])

    def texts(
        self, text: str, view: View | None, scopes: list[Scope]
    ) -> tuple[list[str], list[str]]:
        """Each SQL that a parameter's text may give, with tables in place of `SQL_TABLE_NAME`."""

        def named(name: str) -> list[View]:
            return [*dict.fromkeys(filter(None, (self._definitions.view(s, name) for s in scopes)))]

        def parameter(name: str) -> Block | None:
            alias, _, own = name.rpartition(".")
            views = self._definitions.meant_by(view, alias) if view else named(alias)
            return next((each.fields[own].block for each in views if own in each.fields), None)

        texts, gaps = texts_of(text, parameter, view.name if view else "")
        if "SQL_TABLE_NAME" not in text:
            return texts, gaps
        results = []
        for each in texts:
            each = self.connection(scopes[0]).without_comments(each)
            names = {}
            for name in _TABLE_OF.findall(each):
                places = [self.place(other) for other in named(name)]
                names[name] = [sql for place in places for sql in place.names] or [UNKNOWN]
                gaps += [gap for place in places for gap in place.gaps]
                gaps += [] if places else [f"no file that is included defines the view {name}"]
            for n in range(max(map(len, names.values()), default=1)):
                chosen = {name: all_[min(n, len(all_) - 1)] for name, all_ in names.items()}
                results.append(_with_tables(each, chosen))
        return results, gaps

    def finish(self) -> None:
        """Traces the columns that were asked of stars. Doing so may ask more of other tables."""
        while late := [(n, d) for n, d in self._derived.items() if len(n.columns) > d.settled]:
            for node, derived in late:
                names, derived.settled = [*node.columns][derived.settled :], len(node.columns)
                if node.is_complete:
                    for name in names:
                        self._flows.gap(node.columns[name], "its derived table has no such column")
                for connection, sql in derived.open_queries:
                    items = ", ".join(f"lookml_rows.{connection.quoted(name)}" for name in names)
                    for each in connection.trace(f"SELECT {items} FROM (\n{sql}\n) lookml_rows"):
                        with as_query(self._flows):
                            connection.add(replace(each, named=(), table_sources=()), node)

    def _has_backticks(self) -> bool:
        views = self._definitions.own_views()
        blocks = (block for view in views for _, block in view.layers.parts)
        return any("`" in f"{b.get('sql_table_name')}{b.get('derived_table')}" for b in blocks)

    def _place(self, view: View) -> Place:
        block = view.block
        if "derived_table" in block:
            return self._derive(view, block["derived_table"])
        if "sql_table_name" not in block and (missing := view.layers.missing):
            return Place(gaps=[f"no file that is included defines the view {missing[0]}"])
        texts, gaps = self.texts(block.get("sql_table_name", view.name), view, view.scopes)
        place = Place(gaps=gaps)
        for connection in dict.fromkeys(map(self.connection, view.scopes)):
            for text in filter(None, map(connection.without_comments, texts)):
                if not _NAME.fullmatch(text):
                    return self._derive(view, {"sql": f"SELECT * FROM {block['sql_table_name']}\n"})
                if UNKNOWN not in text:
                    place.nodes.append(connection.named([*_parts(text)]))
                    place.names.append(text)
        if not place.nodes and not gaps:
            gaps.append("its sql_table_name names no table")
        return place

    def _derive(self, view: View, block: Block) -> Place:
        flows, project = self._flows, self._definitions.project.name
        node = flows.outside(
            Kind.DATASET, "looker", project, "derived", view.label, name=f"{view.label} (derived)"
        )
        name = f"lookml_derived_{len(self._stand_ins)}"
        self._stand_ins[name] = node
        # It may read itself, as an incremental table does.
        place = self._places[view] = Place([node], [name])
        derived = _Derived()
        if native := next(reversed(block.get("explore_source", {}).values()), None):
            for column in (*native.get("column", ()), *native.get("derived_column", ())):
                flows.column(node, column)
            node.is_complete = True
            self.native.append((view, node))
        else:
            with as_query(flows):
                self._add_queries(view, block, place, derived)
        # What one branch of Liquid names, another may have behind its star.
        derived.settled = 0 if derived.open_queries and derived.count > 1 else len(node.columns)
        self._derived[node] = derived
        return place

    def _add_queries(self, view: View, block: Block, place: Place, derived: _Derived) -> None:
        node, steps = place.nodes[0], block.get("create_process", {}).get("sql_step", ())
        script = block.get("sql") or block.get("sql_create") or "\n;\n".join(steps)
        script = script.replace("${SQL_TABLE_NAME}", place.names[0])
        texts, gaps = self.texts(script, view, view.scopes)
        complete = []
        for connection in dict.fromkeys(map(self.connection, view.scopes)):
            for sql in texts:
                if "sql" in block:
                    sql = connection.without_comments(sql).rstrip(";")
                    sql = re.sub(r"\$\{[^}]*\}", UNKNOWN, sql)
                    connection.query(sql, node)
                    complete.append(node.is_complete)
                    if not node.is_complete:
                        derived.open_queries.append((connection, sql))
                else:
                    complete.append(False)
                    connection.run(sql, node)
                if UNKNOWN in sql and not gaps:
                    gaps.append("its SQL names a field, which a derived table cannot")
        node.is_complete, derived.count = bool(complete) and all(complete), len(complete)
        for gap in gaps if texts else ["its derived table has no SQL"]:
            self._flows.gap(node.id, gap)


def _with_tables(sql: str, tables: Mapping[str, str]) -> str:
    return _TABLE_OF.sub(lambda found: tables[found[1]], sql)


def _parts(name: str) -> Iterator[str]:
    for part in re.findall(_PART, name):
        # BigQuery may quote a whole path at once.
        yield from re.split("[.:]", part[1:-1]) if part[0] == "`" else [part.strip('"[]')]
