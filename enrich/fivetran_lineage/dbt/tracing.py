"""Traces every model and snapshot of a project, and so learns the columns of each."""

import re
from bisect import bisect_left
from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from fivetran_lineage.dbt.built import (
    catalog_schema,
    declared_schema,
    not_among,
    with_built_names,
    with_types,
    without_secret_names,
)
from fivetran_lineage.dbt.deferral import follow_deferrals
from fivetran_lineage.dbt.hooks import ProjectHooks
from fivetran_lineage.dbt.manifest import Manifest, Node
from fivetran_lineage.dbt.requests import Request, is_refused, request_for
from fivetran_lineage.dbt.scheduler import Scheduler
from fivetran_lineage.dbt.snapshots import snapshot_columns, with_snapshot_rules
from fivetran_lineage.dbt.trace_cache import TraceCache
from fivetran_lineage.graph.model import EARLIER_SQL
from fivetran_lineage.graph.relations import Catalog, Relation
from fivetran_lineage.sql.dialects import rules_for
from fivetran_lineage.sql.results import Statement
from fivetran_lineage.sql.schema import TableSchema

#: dbt does not rebuild these, so they can keep a column that their SQL has lost.
_LASTING = ("incremental", "snapshot")
#: What comes before the star in a table's name. A product such as `t.a*2` does no harm.
_WILDCARD = re.compile(r"[.`]([\w-]*)\*`|\.(\w+)\*")


class ProjectTracer:
    def __init__(
        self,
        manifest: Manifest,
        catalog: Catalog,
        cache: TraceCache,
        former_columns: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self._former = former_columns or {}
        moved = follow_deferrals(manifest)
        self.manifest = manifest
        self.rules = rules_for(manifest.dialect)
        #: By table id, all the nodes that name the table. Sources come first.
        self.namesakes: dict[str, list[Node]] = {}
        nodes = manifest.users_nodes("source", "seed", "model", "snapshot")
        for node in sorted(nodes, key=lambda node: node.kind != "source"):
            self.namesakes.setdefault(node.id, []).append(node)
        #: By table id. Where a source names a table that dbt builds, the builder wins.
        self.nodes = {id: nodes[-1] for id, nodes in self.namesakes.items()}
        self._ephemeral = ephemeral = {id for id, node in self.nodes.items() if node.is_ephemeral}
        self.relations: dict[str, Relation] = {
            id: relation for id, relation in catalog.items() if id not in ephemeral
        }
        for id in self.nodes.keys() & self.relations.keys() if manifest.secrets.found else ():
            self.relations[id] = without_secret_names(self.relations[id], manifest.secrets.found)
        #: What the catalog or the YAML says of each table.
        self.built = {id: catalog_schema(id, relation) for id, relation in self.relations.items()}
        for id in self.nodes.keys() - self.built.keys():
            self.built[id] = self._marked(declared_schema(self.nodes[id], self.rules))
        #: The same, with what the SQL says. SQL may know a deferred model by either of its names.
        self.schemas = self.built | {old: self.built[new] for old, new in moved.items()}
        self.statements: dict[str, Statement] = {}
        #: What the hooks of seeds, Python models and the project do.
        self.hooked: dict[str, Statement] = {}
        self.hooks = ProjectHooks(manifest, self.relations)
        self._old_ids = {new: old for old, new in moved.items()}
        self._sql: dict[str, str] = {}
        self._guessed_complete: set[str] = set()
        self._scheduler = Scheduler(self.schemas, cache)
        self._scope: Container[str] | None = None

    def know(self, schema: TableSchema) -> None:
        """For a model that is not traced again, the columns that its last trace gave."""
        schema = self._marked(schema)
        self.schemas[schema.id] = self.schemas[self._old_ids.get(schema.id, schema.id)] = schema

    def _marked(self, schema: TableSchema) -> TableSchema:
        return schema._replace(is_inlined=True) if schema.id in self._ephemeral else schema

    def wildcard_matches(self, node: Node) -> list[str]:
        """The tables that a wildcard in the node's SQL may stand for, in whatever dataset."""
        sql = node.sql if self.manifest.dialect == "bigquery" else None
        found = []
        for start in sorted({a or b for a, b in _WILDCARD.findall((sql or "").lower())}):
            first, end = (bisect_left(self._by_name, (each,)) for each in (start, f"{start}\uffff"))
            found += [id for _, id in self._by_name[first:end]]
        return found

    @cached_property
    def _by_name(self) -> list[tuple[str, str]]:
        return sorted((id.rpartition(".")[2], id) for id in self.built.keys() - self._ephemeral)

    def narrow(self, scope: Collection[str]) -> None:
        """Starts afresh, and from now on traces only the nodes of these ids."""
        self._scope = scope
        self.statements, self.hooked, self._guessed_complete = {}, {}, set()
        self._scheduler.forget()
        for id in self.nodes.keys() & scope:
            self.know(self.built[id])

    def covers(self, id: str) -> bool:
        return self._scope is None or id in self._scope

    def close(self) -> None:
        self._scheduler.close()

    def trace_models(self, earlier_sql: Mapping[str, str]) -> None:
        """A model whose SQL is missing or broken falls back on its earlier SQL, with a gap."""
        models = {id: node for id, node in self.nodes.items() if node.has_sql}
        self._sql = {id: s for id, node in models.items() if (s := node.sql or earlier_sql.get(id))}
        unsettled = self._trace_all()
        sql_of = {id: sql for id, sql in self._sql.items() if self.covers(id)}
        faults = {id: ("it is not compiled",) for id in sql_of if not models[id].sql}
        broken = {
            id: self.statements[id].gaps
            for id, sql in sql_of.items()
            if not self.is_traced(id) and earlier_sql.get(id, sql) != sql
        }
        if broken:
            self._sql |= {id: earlier_sql[id] for id in broken}
            unsettled = self._trace_all()
        for id, gaps in (faults | broken).items():
            if self.is_traced(id):
                self._add_gaps(id, *(f"{g}; {EARLIER_SQL}" for g in gaps))
            else:
                self.statements[id] = replace(self.statements[id], gaps=gaps)
        for id in unsettled:
            self._add_gaps(
                id, "its columns depend on themselves in a loop that could not be resolved"
            )
        self._trace_hooks_alone()

    def trace_queries(self, requests: Mapping[str, tuple[Node, Request]]) -> dict[str, Statement]:
        """Traces queries that build no table, each under a key that is no table's id."""
        statements: dict[str, Statement] = {}
        self._scheduler.trace_all(
            {key: request for key, (_, request) in requests.items()},
            {key: [node.id, *self.parents(node)] for key, (node, _) in requests.items()},
            statements.__setitem__,
        )
        return statements

    def request(self, node: Node, other_side: str | None = None) -> Request:
        sql = other_side or self._sql.get(node.id) or node.sql or ""
        request = request_for(self.manifest, node, sql, self._sql)
        request = request._replace(hooks=self.hooks.of(node, request.sql))
        if node.kind != "snapshot":
            return request
        return request.selecting(self.manifest.secrets.hide(node.unique_id, snapshot_columns(node)))

    def parents(self, node: Node) -> list[str]:
        return list(dict.fromkeys(parent.id for parent in self.manifest.parents_of(node)))

    def operations(self) -> list[Node]:
        """A package's own hooks fill its own tables, with what only a run knows."""
        nodes = self.manifest.users_nodes("operation")
        return [node for node in nodes if self.manifest.project_name in (None, node.package)]

    def writes(self) -> list[Statement]:
        """What hooks write to tables."""
        return [w for s in (*self.statements.values(), *self.hooked.values()) for w in s.writes]

    def edited_by_hooks(self) -> set[str]:
        """The tables whose SQL does not tell all that they hold."""
        own = (id for id in self.statements if self.hooks.may_edit_own_table(self.nodes[id]))
        return {*own, *(write.target for write in self.writes() if write.target)}

    def is_traced(self, id: str) -> bool:
        return id in self.statements and not is_refused(self.statements[id])

    def traced_sql(self) -> dict[str, str]:
        return {id: sql for id, sql in self._sql.items() if self.is_traced(id)}

    def _trace_all(self) -> list[str]:
        requests = {id: self.request(self.nodes[id]) for id in self._sql if self.covers(id)}
        parents = {id: self.parents(self.nodes[id]) for id in requests}
        return self._scheduler.trace_all(requests, parents, self._record)

    def _trace_hooks_alone(self) -> None:
        manifest = self.manifest
        nodes = [n for id, n in self.nodes.items() if id not in self._sql and n.kind != "source"]
        requests = {}
        for node in (*nodes, *self.operations()):
            if self.covers(node.id) and (hooks := self.hooks.of(node, "")):
                request = Request("", manifest.dialect, node.database, node.schema, (), hooks=hooks)
                requests[f"hooks of {node.unique_id}"] = node, request
        for key, statement in self.trace_queries(requests).items():
            self.hooked[requests[key][0].id] = statement

    def _add_gaps(self, id: str, *gaps: str) -> None:
        self.statements[id] = replace(self.statements[id], gaps=(*gaps, *self.statements[id].gaps))

    def _record(self, id: str, statement: Statement) -> None:
        node, built = self.nodes[id], self.built[id]
        if node.kind == "snapshot":
            statement = with_snapshot_rules(node, statement)
        self.statements[id] = statement = with_built_names(statement, built, self._sql[id])
        schema = built if is_refused(statement) else with_types(self._schema(id, statement), built)
        if self._marked(schema) != self.schemas[id]:
            self.know(schema)

    def _schema(self, id: str, statement: Statement) -> TableSchema:
        built = self.built[id]
        names = [column.name for column in statement.columns]
        names += not_among(self._former.get(id, ()), names)
        if id in statement.tables:  # Or `select *, x from {{ this }}` would grow without end.
            names = list(dict.fromkeys(names))
        is_lasting = self.nodes[id].materialization in _LASTING
        if built.complete and (is_lasting or not statement.complete):
            new = dict.fromkeys(not_among(names, built.columns))
            return TableSchema(id, (*built.columns, *new))
        # A stale column goes, unless another's id depends on it by differing from it only in case.
        twins = [
            name
            for name in not_among(built.columns, names)
            if name.lower() in map(str.lower, names)
        ]
        return TableSchema(id, (*names, *twins), statement.complete or self._may_be_complete(id))

    def _may_be_complete(self, id: str) -> bool:
        """A model that reads itself with a star knows its columns by its other branches.

        The guess is made once. If it is right, the next trace of the model is complete.
        """
        statement = self.statements[id]
        others = (self.schemas.get(table) for table in statement.tables if table != id)
        if id in self._guessed_complete or id not in statement.tables or not statement.columns:
            return False
        if not all(schema and schema.complete for schema in others):
            return False
        self._guessed_complete.add(id)
        return True
