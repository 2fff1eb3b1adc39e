"""The dbt half of a sync: traces the nodes whose inputs have changed, and stores what they say.

Nothing that is out of reach costs an edge.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from datetime import datetime
from functools import cached_property
from itertools import islice

from fivetran_lineage.dbt.builder import add_nested_fields
from fivetran_lineage.dbt.claims import Claim, ClaimKind, claims_as_json, claims_of
from fivetran_lineage.dbt.compiling import (
    compile_missing,
    last_built_sql,
    uncompiled,
    was_edited_since_built,
)
from fivetran_lineage.dbt.last_builds import Build
from fivetran_lineage.dbt.manifest import Node
from fivetran_lineage.dbt.metrics import metric_nodes
from fivetran_lineage.dbt.reader import DbtRead, read_with
from fivetran_lineage.dbt.requests import schema_hash
from fivetran_lineage.dbt.scrubbing import scrub_earlier
from fivetran_lineage.dbt.sides import UNSEEN, Sides, reads_itself, scrub_sides, set_sides, sides_of
from fivetran_lineage.dbt.templates import Templates
from fivetran_lineage.dbt.trace_cache import TraceCache
from fivetran_lineage.dbt.tracing import ProjectTracer
from fivetran_lineage.graph.fields import without_fields
from fivetran_lineage.graph.fingerprint import digest, digest_of_rows
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.model import BUILT_BY_DBT, Gap, Graph
from fivetran_lineage.graph.moves import Moves
from fivetran_lineage.graph.order import circles_in_order
from fivetran_lineage.graph.parts import as_json, parts_of, tables_read
from fivetran_lineage.graph.relations import Catalog, Relation, RelationColumn
from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.pipeline.sync.incremental_models import (
    find_sides,
    sides_at_last_sync,
    values_of_vars,
    var_scopes,
)
from fivetran_lineage.pipeline.sync.revisions import Edit
from fivetran_lineage.sql.results import Statement
from fivetran_lineage.sql.schema import TableSchema
from fivetran_lineage.sql.secrets.looks import hidden_alike
from fivetran_lineage.sql.secrets.striking import without_secrets
from fivetran_lineage.store.graph import load_columns
from fivetran_lineage.store.hashes import TEMPLATE, Hashes, code_version
from fivetran_lineage.store.projects import DbtPart, DbtTable, Projects
from fivetran_lineage.warehouses.profiles import dbt_directory
from fivetran_lineage.workspace.synced import TracedSql, read_sql
from fivetran_lineage.workspace.unbuilt import mend_sql
from fivetran_lineage.workspace.workspace import Workspace

#: How many nodes are traced and held at once.
BATCH_NODES = 2_000
#: These keys of a node change with each of dbt's commands, or are hashed in another form.
_UNHASHED = dict.fromkeys(
    ("created_at", "build_path", "compiled_path", "compiled_code", "lineage_sides", "deferred_from")
)
_QUOTED_OR_BLANK = re.compile(
    r"""('[^']*'|"[^"]*"|`[^`]*`)|(?:\s|--[^\n]*|/\*.*?\*/)+""", re.DOTALL
)
_LOST = "it is not in the warehouse now, so its columns are those that were last seen"
_UNBUILT = "it was edited but not built, so its edges are those of the SQL that built it"


def compile_what_is_missing(workspace: Workspace, warnings: list[str]) -> list[str]:
    """Comes first, since it closes the warehouse for dbt. Returns the models that had no SQL."""
    missing = _compile_models(workspace, warnings)
    mend_sql(workspace, warnings)
    find_sides(workspace, warnings)
    return missing


def _compile_models(workspace: Workspace, warnings: list[str]) -> list[str]:
    project, target = workspace.project, workspace.target
    if not (missing := uncompiled(workspace.manifest)):
        return []
    # dbt would create a database that is missing, so the set-up is checked first.
    workspace.store  # noqa: B018
    workspace.release()
    try:
        compile_missing(workspace.manifest, project, dbt_directory(target, project.directory))
    except LineageError as error:
        why = without_secrets(str(error), workspace.manifest.secrets.found)
        warnings.append(
            f"{len(missing)} models have no compiled SQL, and keep the edges that they had. {why}"
        )
    return [node.unique_id for node in missing]


class DbtSync:
    def __init__(
        self, workspace: Workspace, projects: Projects, compiled_by_us: Collection[str] = ()
    ) -> None:
        self._workspace, self._manifest, self._projects = workspace, workspace.manifest, projects
        self._templates = Templates(self._manifest)
        self._two_sided = {node.unique_id for node in self._templates.two_sided()}
        #: For the models that were traced or have gone, their SQL at the last sync.
        self.earlier_sql: dict[str, str] = {}
        self._earlier_sides: dict[str, Sides] = {}
        self._recalled: set[str] = set()
        #: Of the models that were traced in this run.
        self._sql: dict[str, str] = {}
        #: The sources that are out of sight, as they were last seen.
        self.lost = _lost_sources(workspace)
        self._unbuilt = self._keep_to_what_was_built(compiled_by_us)
        self._tracer = tracer = ProjectTracer(
            self._manifest, workspace.catalog | self.lost, TraceCache(None)
        )
        readers = (*self._manifest.users_nodes("test", "exposure"), *tracer.operations())
        self._nodes = {n.id: n for n in readers} | metric_nodes(self._manifest) | tracer.nodes
        self._rows = projects.own()
        # A store may have SQL that no project is known to have given it.
        unowned = workspace.store.select("traced_sql", ["table_id"]) if not [*projects] else []
        self._ids = {*self._nodes, *self._rows, *(id for (id,) in unowned)}
        self._had_models = bool(unowned) or any(r.kind in BUILT_BY_DBT for r in self._rows.values())
        self._links = {id: set(json.loads(row.links)) for id, row in self._rows.items()}
        for id, row in self._rows.items():
            if row.traced_schema and id in tracer.nodes:
                names, complete, types = json.loads(row.traced_schema)
                tracer.know(TableSchema(id, tuple(names), complete, types=tuple(types)))
        self._written: set[str | None] = set()
        self._edited: set[str] = set()
        self._own_hashes: dict[str, str] = {}
        self._schema_hashes: dict[str, tuple[TableSchema | None, str]] = {}

    def changed(self, everything: bool = False) -> set[str]:
        """The nodes that are new, gone, or may be traced otherwise than at the last sync."""
        return {id for id in self._ids if everything or self._has_changed(id)}

    def update(self, pending: set[str]) -> None:
        """Stores the readings of these nodes, and of each whose inputs that changes."""
        if self._had_models and not any(self._manifest.users_nodes("model", "snapshot")):
            raise InputError("The manifest has no models, so the store was kept. Run `dbt build`.")
        with closing(self._tracer):
            while pending:
                order = (id for group in self._order for id in group if id in pending)
                scope, read = self._trace({*islice(order, BATCH_NODES)}, pending)
                self._save(scope, read)
                linked = (id for id, links in self._links.items() if not scope.isdisjoint(links))
                pending = {*pending, *(id for id in linked if self._has_changed(id))} - scope

    def read_all(self) -> DbtRead:
        """The whole project as a sync would find it. Nothing is stored."""
        with closing(self._tracer):
            return self._read(self._ids)

    def first_builds(self) -> tuple[dict[str, str], dict[str, str]]:
        """The SQL of the models' first builds, as it was and as it is."""
        sides = (sides_of(self._tracer.nodes[id]) for id in self._sql)
        return (
            self.earlier_sql | {id: each.first_sql for id, each in self._earlier_sides.items()},
            self._sql | {each.table_id: each.first_sql for each in sides if each},
        )

    def follow(self, moves: Moves) -> None:
        """From now on, what a model was is known by the id that it has now."""
        self.earlier_sql = moves.by_new_id(self.earlier_sql)
        self._earlier_sides = moves.by_new_id(self._earlier_sides)

    def take_edits(
        self, table_ids: Collection[str], hashes: Hashes
    ) -> tuple[dict[str, Edit], set[str]]:
        """Also returns the models whose second side of `is_incremental()` is new to us."""
        edits, seen_whole = {}, set()
        for id in self._sql.keys() & set(table_ids):
            node, sql = self._tracer.nodes[id], self._sql.pop(id)
            template, was = self._template_if_shaped_by_the_run(node), hashes[TEMPLATE].get(id)
            # An edit to a branch that was not compiled must count once that branch is.
            if not was or sql != self.earlier_sql.get(id):
                hashes.update(TEMPLATE, {id: template})
            if id not in self.earlier_sql:
                continue
            if not (template and template == was) and (edit := self._edit_of(node, sql)):
                edits[id] = edit
            if sides_of(node) and id not in self._earlier_sides:
                seen_whole.add(id)
        return edits, seen_whole

    @cached_property
    def _order(self) -> list[list[str]]:
        return circles_in_order({id: self._inputs(id) for id in self._ids})

    def _inputs(self, id: str) -> set[str]:
        parents = self._tracer.parents(self._nodes[id]) if id in self._nodes else ()
        return self._links.get(id, set()).union(parents)

    def _trace(self, scope: set[str], pending: set[str]) -> tuple[set[str], DbtRead]:
        """Widens the scope until nothing outside it bears on a table within, or the reverse."""
        readers: dict[str, list[str]] = {}
        for id in (id for group in self._order for id in group):
            for each in self._inputs(id):
                readers.setdefault(each, []).append(id)
        shared = {id for id, row in self._rows.items() if row.is_open}
        shared.update(id for id in self._tracer.nodes if self._is_unlisted_source(id))
        with_ancestors: set[str] = set()
        while True:
            queue = list(scope)
            for id in queue:
                inputs = self._inputs(id) & (self._nodes.keys() | self._rows.keys())
                if id in with_ancestors:
                    with_ancestors |= inputs
                needed = {each for each in inputs if each in pending or each in shared}
                needed |= with_ancestors & inputs
                needed.update(readers.get(id, ()) if id in shared else ())
                queue += needed - scope
                scope |= needed
            read = self._read(scope)
            parts = parts_of(read.graph)
            shared |= {
                id for id, part in parts.items() if id not in scope or self._is_open(id, part)
            }
            half_seen = {id for id, part in parts.items() if _is_half_seen(part)} - with_ancestors
            with_ancestors |= half_seen
            touched = {id for id in parts if id in self._nodes}
            touched.update(each for id in shared & parts.keys() for each in readers.get(id, ()))
            is_closed = touched <= scope and not (half_seen and scope < self._nodes.keys())
            scope |= touched | parts.keys()
            if is_closed:
                return scope, read

    def _read(self, scope: set[str]) -> DbtRead:
        tracer, nodes = self._tracer, self._tracer.nodes
        self._recall([*scope, *(id for id, n in nodes.items() if n.has_sql and not n.sql)])
        tracer.narrow(scope)
        read = read_with(tracer, self.earlier_sql)
        graph, self._written = read.graph, {write.target for write in tracer.writes()}
        self._edited = tracer.edited_by_hooks()
        add_nested_fields(graph, tracer)
        graph.gaps += [Gap(id, _LOST) for id in scope & self.lost.keys()]
        graph.gaps += [Gap(id, _UNBUILT) for id in scope & self._unbuilt & graph.tables.keys()]
        for id, table in graph.tables.items():
            if table.kind in BUILT_BY_DBT and nodes[id].sql:
                builds = tracer.hooks.build_hash(nodes[id])
                graph.tables[id] = table._replace(build_hashes=f"{builds} {builds}")
        self._sql |= read.sql
        return read

    def _save(self, scope: set[str], read: DbtRead) -> None:
        store, tracer, project = self._workspace.store, self._tracer, self._projects.own_name
        parts, rows, documents = parts_of(read.graph), [], []
        for id in scope:
            self._links.pop(id, None)
            self._rows.pop(id, None)
            if id not in self._nodes and id not in parts:
                continue
            part, table = parts.get(id, Graph()), read.graph.tables.get(id)
            written = {each for write in self._writes(id) for each in (write.target, *write.tables)}
            self._links[id] = {*tables_read(part), *filter(None, written)} - {id}
            schema = tracer.schemas.get(id) if id in tracer.nodes else None
            traced = schema if schema and schema != tracer.built[id] else None
            document = as_json(part)
            self._rows[id] = row = DbtTable(
                project,
                id,
                # What is missing of such a model depends on all that is before it.
                "" if _is_half_seen(part) else self._input_hash(id),
                table and digest(document, _without_comments(read.sql.get(id, ""))),
                table and table.kind,
                bool(table and table.is_foreign),
                self._is_open(id, part),
                json.dumps(sorted(self._links[id])),
                traced and json.dumps([traced.columns, traced.complete, traced.types]),
                claims_as_json(self._claims(id)),
            )
            rows.append(row)
            documents += [DbtPart(project, id, document)] if table else []
        self._projects.save(project, scope, rows, documents)
        # Another project may build a table that this one only names.
        built = {id for id in scope if id in read.sql or id not in self._others}
        sql = {id: text for id, text in read.sql.items() if self.earlier_sql.get(id) != text}
        differing = {*sql, *(built & self.earlier_sql.keys() - read.sql.keys())}
        store.replace(
            "traced_sql", TracedSql, map(TracedSql._make, sql.items()), ("table_id", differing)
        )
        sides = [each for id in built if (each := self._sides_to_keep(id, read.sql.get(id)))]
        was_kept = (id for id in built if id in self._earlier_sides)
        had = {*(each.table_id for each in sides), *was_kept}
        store.replace("incremental_sql", Sides, sides, ("table_id", had))

    def _claims(self, id: str) -> list[Claim]:
        said = claims_of(self._manifest, self._nodes[id]) if id in self._nodes else []
        return [*said, Claim(id, ClaimKind.WRITTEN)] if id in self._edited else said

    @cached_property
    def _others(self) -> set[str]:
        own = self._projects.own_name
        return {row.table_id for row in self._projects if row.is_built and row.project != own}

    def _sides_to_keep(self, id: str, sql: str | None) -> Sides | None:
        """Of an incremental model with one side too, so that a second is known to be an edit."""
        node = self._tracer.nodes.get(id)
        if not node or node.unique_id in self._two_sided:
            return sides_of(node) if node else None
        return Sides(id, "", sql, sql) if sql and node.materialization == "incremental" else None

    def _writes(self, id: str) -> Iterator[Statement]:
        for statements in (self._tracer.statements, self._tracer.hooked):
            yield from statements[id].writes if id in statements else ()

    def _is_open(self, id: str, part: Graph) -> bool:
        tracer = self._tracer
        if id not in tracer.nodes:
            return id not in self._nodes
        statement = tracer.statements.get(id)
        return (
            not tracer.schemas[id].complete
            or bool(statement and not statement.complete)
            or any(not column.ordinal for column in part.columns.values())
            or id in self._written
        )

    def _is_unlisted_source(self, id: str) -> bool:
        return not self._tracer.nodes[id].has_sql and not self._tracer.built[id].complete

    def _has_changed(self, id: str) -> bool:
        return id not in self._rows or self._rows[id].input_hash != self._input_hash(id)

    def _input_hash(self, id: str) -> str:
        if id not in self._own_hashes:
            self._own_hashes[id] = self._own_hash(id)
        links = [(each, each in self._nodes, self._schema_hash(each)) for each in self._links[id]]
        return digest(self._own_hashes[id], digest_of_rows(sorted(links)))

    def _schema_hash(self, id: str) -> str:
        schema = self._tracer.schemas.get(id)
        if id not in self._schema_hashes or self._schema_hashes[id][0] is not schema:
            self._schema_hashes[id] = schema, schema_hash(schema)
        return self._schema_hashes[id][1]

    def _own_hash(self, id: str) -> str:
        tracer, manifest = self._tracer, self._manifest
        relation = tracer.relations.get(id)
        facts: list[object] = [self._of_project, id in self.lost, id in self._unbuilt]
        facts += [relation and [relation[:4], [column[:2] for column in relation.columns]]]
        if node := self._nodes.get(id):
            facts += [each.raw | _UNHASHED for each in tracer.namesakes.get(id, [node])]
            facts += [node.sql, sides_of(node), node.unique_id in self._two_sided]
            facts += [manifest.owner_of(node), tracer.hooks.of(node, node.sql or "")]
            facts += [(p.id, p.materialization, bool(p.sql)) for p in manifest.parents_of(node)]
            facts += [tracer.wildcard_matches(node)]
            if (typed := self._templates.words_beside_lists(node)) is not None:
                facts += [sorted(typed), self._templates.unions_relations(node)]
            facts += [self._of_metrics if node.unique_id in manifest.semantic_layer else None]
        return digest(json.dumps(facts, check_circular=False))

    @cached_property
    def _of_project(self) -> str:
        manifest = self._manifest
        return digest(code_version(), manifest.adapter, *sorted(manifest.secrets.found))

    @cached_property
    def _of_metrics(self) -> str:
        """A metric reads whatever the metrics and semantic models before it do."""
        layer = self._manifest.semantic_layer
        return digest(json.dumps([layer[id] | _UNHASHED for id in sorted(layer)]))

    def _recall(self, ids: Iterable[str]) -> None:
        new = set(ids) - self._recalled
        self._recalled |= new
        store = self._workspace.store
        sql = scrub_earlier(self._manifest, read_sql(store, new))
        self.earlier_sql |= sql
        self._earlier_sides |= sides_at_last_sync(store, sql)

    def _keep_to_what_was_built(self, compiled_by_us: Collection[str]) -> set[str]:
        """Returns those that were edited, and whose tables still hold what the earlier SQL made."""
        nodes, project = (
            [self._manifest.nodes[id] for id in compiled_by_us],
            self._workspace.project,
        )
        self._recall(node.id for node in nodes)
        edited = set()
        for node in nodes:
            earlier = self.earlier_sql.get(node.id)
            if not earlier or not node.sql or node.sql == earlier:
                continue
            build = Build(datetime.min, last_built_sql(project, node), succeeded=None)
            if not build.ran(earlier) or build.ran(node.sql):
                continue
            node.sql = earlier
            if was_edited_since_built(project, node):
                edited.add(node.id)
                if sides_of(node):
                    set_sides(node, self._earlier_sides.get(node.id))
                    scrub_sides(self._manifest, [node])
        return edited

    def _template_if_shaped_by_the_run(self, node: Node) -> str | None:
        """While this hash stays, other SQL is no edit. It covers the ephemeral models within."""
        templates, nodes = self._templates, [node]
        for each in nodes:
            parents = self._manifest.parents_of(each)
            nodes += [parent for parent in parents if parent.is_ephemeral and parent not in nodes]
        is_shaped = any(map(templates.is_shaped_by_the_run, nodes))
        if not is_shaped or any(map(templates.asks_for_columns, nodes)):
            return None
        source = "\n".join(map(templates.source_of, nodes))
        return digest(source, values_of_vars(source, var_scopes(self._workspace)))

    def _edit_of(self, node: Node, new: str) -> Edit | None:
        """Each side of `is_incremental()` is compared with itself."""
        if not (old := self.earlier_sql.get(node.id)):
            return None
        was, now = self._earlier_sides.get(node.id), sides_of(node)
        if now:
            was = was or now.having(old)
            pairs = [(was.first_sql, now.first_sql), (was.later_sql, now.later_sql)]
        elif was and was.first_sql != was.later_sql:
            pairs = [(was.first_sql, new), (was.later_sql, new)]
        elif node.unique_id in self._two_sided and reads_itself(node, old) != reads_itself(
            node, new
        ):
            return None  # Two different sides, of which only the later one reads its own table.
        else:
            pairs = [(old, new)]
        pairs = [(hidden_alike(before, after), after) for before, after in pairs]
        settings = self._workspace.project.config.get("vars")
        is_same = (self._templates.is_same_but_for_the_run(node, *pair, settings) for pair in pairs)
        return None if all(is_same) else pairs


def _without_comments(sql: str) -> str:
    """SQL is left whole if one dialect's own syntax may hide where a string or a comment ends."""
    if any(sign in sql for sign in ("\\", "$", "//", "#")):
        return sql
    return _QUOTED_OR_BLANK.sub(lambda found: found[1] or " ", sql).strip()


def _is_half_seen(part: Graph) -> bool:
    return any(reason.startswith(UNSEEN) for _, reason in part.gaps)


def _lost_sources(workspace: Workspace) -> Catalog:
    """A source may only be hidden, by a missing grant. That must not cost the edges behind it."""
    nodes = workspace.manifest.users_nodes("source", "seed")
    missing = {node.id: node for node in nodes if node.id not in workspace.catalog}
    known = load_columns(workspace.store, "table_id", missing).values()
    lost = {}
    for id, columns in grouped(
        sorted(known, key=lambda c: c.ordinal), lambda c: c.table_id
    ).items():
        if all(column.data_type for column in columns):
            place = (missing[id].database, missing[id].schema, missing[id].identifier)
            top = set(without_fields(columns))
            as_seen, fields = (
                tuple(RelationColumn(c.name, c.data_type) for c in columns if (c in top) == is_top)
                for is_top in (True, False)
            )
            lost[id] = Relation(*place, columns=as_seen, fields=fields)
    return lost
