"""Builds the graph of a traced project, in which every column is traced, constant or a gap."""

import re
from collections import Counter

from fivetran_lineage.dbt.annotations import annotations, listed_columns, table_pii
from fivetran_lineage.dbt.built import not_among
from fivetran_lineage.dbt.consumers import Consumer
from fivetran_lineage.dbt.deferral import lost_refs
from fivetran_lineage.dbt.manifest import PACKAGE, Node
from fivetran_lineage.dbt.templates import Templates
from fivetran_lineage.dbt.tracing import ProjectTracer
from fivetran_lineage.graph.disclosures import combined
from fivetran_lineage.graph.fields import fields_of
from fivetran_lineage.graph.ids import column_ids, split_column_id
from fivetran_lineage.graph.model import (
    BUILT_BY_DBT,
    NOT_IN_SQL,
    ONLY_READ,
    Column,
    ColumnPolicy,
    Dependency,
    Edge,
    Gap,
    Graph,
    Kind,
    Status,
    Table,
)
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.io.responses import Json
from fivetran_lineage.sql.results import InputColumn, Output, Statement

_UNTRACED = "its model could not be traced"
_OTHER_TABLE = "reads a table outside the project instead, which may be a deferred copy"


def build_graph(tracer: ProjectTracer, consumers: list[Consumer]) -> Graph:
    """Of a node that the tracer does not cover, it has only what covered nodes add to it."""
    builder = _Builder(tracer)
    graph = builder.graph
    for id, node in tracer.nodes.items():
        if tracer.covers(id):
            builder.add_node(id, node)
    for consumer in consumers:
        builder.add_consumer(consumer)
    for id, statement in tracer.hooked.items():
        if id in tracer.nodes:
            builder.add_doubts(id, statement)
    writes = tracer.writes()
    builder.tables_read.update(id for w in writes for id in (w.target, *w.tables) if id)
    for id in sorted(builder.tables_read - graph.tables.keys() - tracer.nodes.keys()):
        builder.add_external(id)
    builder.add_writes(writes)
    read = {edge[0] for edge in graph.edges} | {id for id, _ in graph.dependencies}
    for id in builder.tables_read - graph.tables.keys():
        read.difference_update([id, *column_ids(id, tracer.schemas[id].columns)])
    for id in sorted(read - graph.columns.keys() - graph.tables.keys()):
        builder.add_column_that_is_only_read(id)
    graph.gaps = list(dict.fromkeys(graph.gaps))
    return graph


def add_nested_fields(graph: Graph, tracer: ProjectTracer) -> None:
    for id in sorted(graph.tables.keys() & tracer.relations.keys()):
        if tracer.relations[id].fields:
            documented = _docs(tracer, id)
            for column, edge in fields_of(graph, tracer.relations[id]):
                docs = documented.get(column.name.lower(), {})
                graph.columns[column.column_id] = _with_docs(column, docs)
                graph.edges.append(edge)


class _Builder:
    def __init__(self, tracer: ProjectTracer) -> None:
        self._tracer = tracer
        self._templates = Templates(tracer.manifest)
        self.graph = Graph()
        self.tables_read: set[str] = set()

    def add_node(self, id: str, node: Node) -> None:
        tracer = self._tracer
        self.graph.tables[id] = Table(
            id,
            Kind(node.kind),
            node.identifier,
            node.unique_id,
            node.materialization,
            (node.raw.get("description") or "").strip() or None,
            tracer.manifest.owner_of(node),
            is_foreign=node.is_stub or bool(node.raw.get("deferred")),
            column_policy=_column_policy(node),
            declared_pii=self._declared_pii(id),
        )
        if node.kind in ("source", "seed"):
            self._add_columns(id, dict.fromkeys(tracer.built[id].columns, Status.ORIGIN))
            return
        statement = tracer.statements.get(id)
        parents = self._add_reads(
            id, [*tracer.parents(node), *(statement.tables if statement else ())]
        )
        self.graph.gaps += [Gap(id, reason) for reason in self._table_gaps(node, statement)]
        if statement and tracer.is_traced(id):
            self._add_traced(id, statement)
        else:
            self._add_untraced(id, parents)

    def add_consumer(self, consumer: Consumer) -> None:
        node, manifest = consumer.node, self._tracer.manifest
        parents = manifest.parents_of(node)
        if node.kind == "test" and parents and all(p.package == PACKAGE for p in parents):
            return
        self.graph.tables[node.id] = Table(
            node.id,
            Kind(node.kind),
            str(node.raw.get("label") or node.name),
            node.unique_id,
            description=node.raw.get("description") or None,
            owner=manifest.owner_of(node),
        )
        self._add_reads(node.id, consumer.tables)
        self.graph.dependencies += [Dependency(c, node.id) for c in dict.fromkeys(consumer.columns)]
        self.graph.gaps += [Gap(node.id, reason) for reason in consumer.gaps]

    def add_external(self, id: str) -> None:
        relation = self._tracer.relations.get(id)
        name = relation.name if relation else split_column_id(id)[1]
        self.graph.tables[id] = Table(id, Kind.EXTERNAL, name, is_foreign=True)
        if relation:
            self._add_columns(id, dict.fromkeys(self._tracer.built[id].columns, Status.ORIGIN))

    def add_doubts(self, id: str, hooked: Statement) -> None:
        graph = self.graph
        graph.gaps += [Gap(id, reason) for reason in hooked.gaps]
        for column_id in column_ids(id, self._tracer.built[id].columns) if hooked.doubts else ():
            graph.columns[column_id] = graph.columns[column_id]._replace(status=Status.GAP)
            graph.gaps += [Gap(column_id, reason) for reason in hooked.doubts]

    def add_writes(self, writes: list[Statement]) -> None:
        """What a hook writes to a table comes on top of what that table holds anyway."""
        graph = self.graph
        for write in writes:
            id, named = write.target or "", set(write.named)
            self._add_reads(id, list(write.tables))
            graph.gaps += [Gap(id, reason) for reason in write.gaps]
            graph.edges += [_edge(source, id, named) for source in write.table_sources]
            ids = column_ids(id, [output.name for output in write.columns])
            for ordinal, (column_id, output) in enumerate(zip(ids, write.columns, strict=True), 1):
                new = Column(column_id, id, output.name, ordinal, Status.CONSTANT)
                column = graph.columns.get(column_id, new)
                if output.gaps or (output.sources and column.status != Status.GAP):
                    column = column._replace(status=Status.GAP if output.gaps else Status.TRACED)
                graph.columns[column_id] = column._replace(is_recast=None)
                graph.edges += [_edge(source, column_id, named) for source in output.sources]
                graph.gaps += [Gap(column_id, reason) for reason in output.gaps]
        if writes:
            edges: dict[tuple[str, str, str], Edge] = {}
            for edge in graph.edges:
                known = edges.get(edge[:3])
                edges[edge[:3]] = combined(known, edge) if known else edge
            graph.edges = list(edges.values())
            graph.dependencies = list(dict.fromkeys(graph.dependencies))

    def add_column_that_is_only_read(self, column_id: str) -> None:
        table_id, name = split_column_id(column_id)
        if table_id not in self.graph.tables:
            self.add_external(table_id)
        is_built_by_dbt = self.graph.tables[table_id].kind in BUILT_BY_DBT
        column = Column(
            column_id, table_id, name, 0, Status.GAP if is_built_by_dbt else Status.ORIGIN
        )
        docs = _docs(self._tracer, table_id).get(name.lower())
        self.graph.columns.setdefault(column_id, _with_docs(column, docs) if docs else column)
        if is_built_by_dbt:
            is_traced = self._tracer.is_traced(table_id)
            reason = ONLY_READ if is_traced else _UNTRACED
            self.graph.gaps.append(Gap(column_id, reason))

    def _declared_pii(self, id: str) -> str | None:
        columns = self._tracer.schemas[id].columns
        said = (table_pii(node, columns) for node in reversed(self._tracer.namesakes[id]))
        return next(filter(None, said), None)

    def _add_reads(self, id: str, tables: list[str]) -> list[str]:
        tables = list(dict.fromkeys(tables))
        self.graph.dependencies += [Dependency(table, id) for table in tables]
        self.tables_read.update(tables)
        return tables

    def _table_gaps(self, node: Node, statement: Statement | None) -> list[str]:
        gaps = list(statement.gaps) if statement else [_why_no_sql(node)]
        for unique_id in node.depends_on:
            if unique_id not in self._tracer.manifest.nodes and unique_id.startswith("model."):
                gaps.append(f"it reads {unique_id}, whose own inputs are in another project")
        for other in self._tracer.namesakes[node.id][:-1]:
            if other.kind != "source":
                gaps.append(f"{other.unique_id} builds a table of the same id, and is not traced")
        outside = (
            {t for t in statement.tables if t not in self._tracer.nodes} if statement else set()
        )
        for parent in lost_refs(self._tracer.manifest, node, outside):
            gaps.append(f"it refers to {parent.unique_id}, but {_OTHER_TABLE}")
        return gaps

    def _add_traced(self, id: str, statement: Statement) -> None:
        edges, gaps = self.graph.edges, self.graph.gaps
        outputs: dict[str, Output] = {}
        for output in statement.columns:
            outputs.setdefault(output.name, output)
        stale = not_among(self._tracer.built[id].columns, list(outputs))
        ids = column_ids(id, [*outputs, *stale])
        statuses: dict[str, Status] = {}
        named = set(statement.named) - self._only_listed(id, statement)
        for column_id, output in zip(ids, outputs.values(), strict=False):
            edges += [_edge(source, column_id, named) for source in output.sources]
            statuses[output.name] = Status.TRACED if output.sources else Status.CONSTANT
            if output.gaps:
                gaps += [Gap(column_id, reason) for reason in output.gaps]
                statuses[output.name] = Status.GAP
        edges += [_edge(source, id, named) for source in statement.table_sources]
        if len(outputs) < len(statement.columns):
            self._add_repeats(id, statement, outputs)
        gaps += [Gap(column_id, NOT_IN_SQL) for column_id in ids[len(outputs) :]]
        self._add_columns(id, statuses | dict.fromkeys(stale, Status.GAP))
        columns = self.graph.columns
        for column_id, output in zip(ids, outputs.values(), strict=False):
            if output.is_recast:
                columns[column_id] = columns[column_id]._replace(is_recast=True)

    def _only_listed(self, id: str, statement: Statement) -> set[str]:
        """The columns that the SQL names only because a macro lists all that a table has.

        The next build lists whatever is there then, so they are read as if by a star.
        """
        if self.graph.tables[id].column_policy == ColumnPolicy.FILLED:
            return set()
        node = self._tracer.nodes[id]
        typed = self._templates.words_beside_lists(node)
        # The list may be that of a parent which the SQL does not read.
        if typed is None or not set(statement.tables).issuperset(self._tracer.parents(node)):
            return set()

        def is_typed(name: str) -> bool:
            return typed.issuperset(re.findall(r"\w+", name.lower()))

        used = {each.column for each in statement.table_sources if each.role != Role.UNUSED}
        for output in statement.columns:
            for each in output.sources:
                is_copy = each.role == Role.IDENTITY or output.is_recast
                is_called_so = split_column_id(each.column)[1].lower() in output.name.lower()
                if not is_copy or not is_called_so or is_typed(output.name):
                    used.add(each.column)
        named = set(statement.named)
        lists: dict[str, str] = {}
        for table in self._tracer.schemas.keys() & set(statement.tables):
            names = self._tracer.schemas[table].columns
            ids = zip(column_ids(table, names), names, strict=True)
            untyped = {column: name.lower() for column, name in ids if not is_typed(name)}
            # If some are missing, the names may come from a var instead.
            if untyped.keys() <= named:
                lists |= untyped
        # One table's list may be selected from another too, and nothing tells whose it is.
        tables_with, lists_each = Counter(lists.values()), self._templates.unions_relations(node)
        return {id for id, name in lists.items() if lists_each or tables_with[name] == 1} - used

    def _add_repeats(self, id: str, statement: Statement, firsts: dict[str, Output]) -> None:
        """A warehouse would refuse these columns. Their inputs are still read, so they show."""
        repeats = [output for output in statement.columns if firsts[output.name] is not output]
        shown = {source.column for output in firsts.values() for source in output.sources}
        shown.update(source.column for source in statement.table_sources)
        read = {source.column for output in repeats for source in output.sources}
        self.graph.edges += [Edge(column, id, Role.UNUSED) for column in sorted(read - shown)]
        for output in repeats:
            self.graph.gaps.append(
                Gap(id, f"its SQL yields the column {output.name} more than once")
            )

    def _add_untraced(self, id: str, parents: list[str]) -> None:
        """With no SQL to go by, any value may come from any table that the model reads."""
        self.graph.edges += [Edge(parent, id, Role.TRANSFORMATION) for parent in parents]
        names = self._tracer.built[id].columns
        self._add_columns(id, dict.fromkeys(names, Status.GAP))
        self.graph.gaps += [Gap(column_id, _UNTRACED) for column_id in column_ids(id, names)]

    def _add_columns(self, id: str, statuses: dict[str, Status]) -> None:
        relation, documented = self._tracer.relations.get(id), _docs(self._tracer, id)
        exact = {column.name: column for column in relation.columns} if relation else {}
        lowered = {name.lower(): column for name, column in exact.items()}
        ids = column_ids(id, list(statuses))
        for ordinal, (column_id, name) in enumerate(zip(ids, statuses, strict=True), 1):
            # An id in quotes has a twin in another case, which must not be taken for it.
            actual = exact.get(name) or (column_id[-1] != '"' and lowered.get(name.lower()))
            spelled, data_type = (actual.name, actual.data_type) if actual else (name, None)
            column = Column(column_id, id, spelled, ordinal, statuses[name], data_type)
            docs = documented.get(name.lower())
            self.graph.columns[column_id] = _with_docs(column, docs) if docs else column


def _docs(tracer: ProjectTracer, id: str) -> dict[str, Json]:
    """Several sources and a model can all describe one table."""
    docs: dict[str, Json] = {}
    for node in tracer.namesakes.get(id, ()):
        for name, own in node.documented_columns.items():
            earlier = docs.get(name, {}).get("description")
            docs[name] = own if own.get("description") else own | {"description": earlier}
        for name, said in listed_columns(node).items():
            if not annotations(own := docs.get(name, {}))[0]:
                docs[name] = own | {"meta": {**(own.get("meta") or {}), "pii": said}}
    return docs


def _edge(source: InputColumn, to_id: str, named: set[str]) -> Edge:
    column, role, masking, counted, expression, discloses = source
    how = (role, masking, counted, expression, "sql", 1.0, column not in named, discloses)
    return Edge(column, to_id, *how)


def _with_docs(column: Column, docs: Json) -> Column:
    data_type = column.data_type or docs.get("data_type")
    description = (docs.get("description") or "").strip() or None
    return Column(*column[:5], data_type, description, *annotations(docs))


def _column_policy(node: Node) -> ColumnPolicy | None:
    if (node.config.get("contract") or {}).get("enforced"):
        return ColumnPolicy.CONTRACT
    if node.materialization != "incremental":
        macros = (node.raw.get("depends_on") or {}).get("macros") or ()
        if "macro.fivetran_utils.fill_staging_columns" in macros:
            return ColumnPolicy.FILLED
        return ColumnPolicy.KEPT if node.kind == "snapshot" else None
    policies = {"append_new_columns": ColumnPolicy.KEPT, "sync_all_columns": None}
    return policies.get(node.config.get("on_schema_change") or "", ColumnPolicy.FIXED)


def _why_no_sql(node: Node) -> str:
    if node.is_python:
        return "it is a Python model, and only SQL is traced"
    if node.is_stub:
        return "it belongs to another project, and this manifest lacks its SQL"
    return node.raw.get("lineage_why_no_sql") or "it is not compiled: run `dbt compile`"
