"""The dbt half of a sync, in which nothing that is out of reach costs an edge."""

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime

from fivetran_lineage.dbt.compiling import (
    compile_missing,
    last_built_sql,
    uncompiled,
    was_edited_since_built,
)
from fivetran_lineage.dbt.last_builds import Build
from fivetran_lineage.dbt.manifest import Node
from fivetran_lineage.dbt.reader import DbtRead, read_project
from fivetran_lineage.dbt.scrubbing import scrub_earlier
from fivetran_lineage.dbt.sides import reads_itself, set_sides, sides_in, sides_of
from fivetran_lineage.dbt.templates import Templates
from fivetran_lineage.dbt.trace_cache import FILE_NAME
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.model import BUILT_BY_DBT, Column, Gap, Graph
from fivetran_lineage.graph.moves import Moves
from fivetran_lineage.graph.relations import Catalog, Relation, RelationColumn
from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.pipeline.sync.incremental_models import (
    find_sides,
    note_single_sides,
    scrub_sides,
    sides_at_last_sync,
)
from fivetran_lineage.pipeline.sync.moves import find_moves
from fivetran_lineage.pipeline.sync.revisions import Edit, add_revisions
from fivetran_lineage.sql.secrets.looks import hidden_alike
from fivetran_lineage.sql.secrets.striking import without_secrets
from fivetran_lineage.warehouses.profiles import dbt_directory
from fivetran_lineage.workspace.synced import read_sql
from fivetran_lineage.workspace.workspace import Workspace


def compile_what_is_missing(workspace: Workspace, warnings: list[str]) -> list[str]:
    """Comes first, since it closes the warehouse for dbt. Returns the models that had no SQL."""
    missing = _compile_models(workspace, warnings)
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


def read_dbt(
    workspace: Workspace,
    lost: Catalog,
    compiled_by_us: list[str],
    use_cache: bool,
    add_landings: Callable[[Graph, Catalog], None] | None = None,
) -> tuple[DbtRead, Moves]:
    earlier_sql = scrub_earlier(workspace.manifest, read_sql(workspace.store))
    earlier_sides = sides_at_last_sync(workspace.store, earlier_sql)
    nodes = (workspace.manifest.nodes[unique_id] for unique_id in compiled_by_us)
    unbuilt = [n for n in nodes if _is_ahead_of_build(workspace, n, earlier_sql.get(n.id))]
    for node in unbuilt:
        node.sql = earlier_sql[node.id]
        if sides_of(node) and was_edited_since_built(workspace.project, node):
            set_sides(node, earlier_sides.get(node.id))
            scrub_sides(workspace.manifest, [node])
    read = read_project(
        workspace.manifest,
        workspace.catalog | lost,
        workspace.project.target_dir / FILE_NAME if use_cache else None,
        earlier_sql,
    )
    if earlier_sql and not any(table.kind in BUILT_BY_DBT for table in read.graph.tables.values()):
        raise InputError("The manifest has no models, so the store was kept. Run `dbt build`.")
    reason = "it is not in the warehouse now, so its columns are those that were last seen"
    read.graph.gaps += [Gap(id, reason) for id in lost]
    reason = "it was edited but not built, so its edges are those of the SQL that built it"
    edited = (node for node in unbuilt if was_edited_since_built(workspace.project, node))
    read.graph.gaps += [Gap(node.id, reason) for node in edited]
    sql = read.sql
    if add_landings:
        add_landings(read.graph, lost)
    moves = find_moves(workspace, read, earlier_sql, earlier_sides)
    edits = dict(edits_since_sync(workspace, earlier_sql, sql, moves))
    earlier_sql, earlier_sides = moves.by_new_id(earlier_sql), moves.by_new_id(earlier_sides)
    two_sided = {sides.table_id for sides in sides_in(workspace.manifest)}
    seen_whole = (two_sided & earlier_sql.keys() & sql.keys()) - earlier_sides.keys()
    add_revisions(workspace.store, read.graph, edits, seen_whole, workspace.manifest.dialect, moves)
    note_single_sides(workspace.manifest, sql)
    return read, moves


def edits_since_sync(
    workspace: Workspace,
    earlier_sql: Mapping[str, str],
    sql: Mapping[str, str],
    moves: Moves | None = None,
) -> Iterator[tuple[str, Edit]]:
    """The models whose SQL differs. Each side of `is_incremental()` is compared with itself."""
    templates = Templates(workspace.manifest)
    earlier_sides = sides_at_last_sync(workspace.store, earlier_sql)
    if moves:
        earlier_sql, earlier_sides = moves.by_new_id(earlier_sql), moves.by_new_id(earlier_sides)
    two_sided = {node.id for node in templates.two_sided()}
    settings = workspace.project.config.get("vars")
    for node in workspace.manifest.users_nodes("model", "snapshot"):
        if not (old := earlier_sql.get(node.id)) or not (new := sql.get(node.id)):
            continue
        was, now = earlier_sides.get(node.id), sides_of(node)
        if now:
            was = was or now.having(old)
            pairs = [(was.first_sql, now.first_sql), (was.later_sql, now.later_sql)]
        elif was and was.first_sql != was.later_sql:
            pairs = [(was.first_sql, new), (was.later_sql, new)]
        elif node.id in two_sided and reads_itself(node, old) != reads_itself(node, new):
            continue  # Two different sides, of which only the later one reads its own table.
        else:
            pairs = [(old, new)]
        pairs = [(hidden_alike(before, after), after) for before, after in pairs]
        if not all(templates.is_same_but_for_the_run(node, *pair, settings) for pair in pairs):
            yield node.id, pairs


def _is_ahead_of_build(workspace: Workspace, node: Node, earlier_sql: str | None) -> bool:
    """Whether the warehouse still holds what the earlier SQL made, and not what the new would."""
    if not earlier_sql or not node.sql or node.sql == earlier_sql:
        return False
    build = Build(datetime.min, last_built_sql(workspace.project, node), succeeded=None)
    return build.ran(earlier_sql) and not build.ran(node.sql)


def lost_sources(workspace: Workspace) -> Catalog:
    """A source may only be hidden, by a missing grant. That must not cost the edges behind it."""
    nodes = workspace.manifest.users_nodes("source", "seed")
    missing = {node.id: node for node in nodes if node.id not in workspace.catalog}
    conditions = workspace.warehouse.among("table_id", missing)
    known = [
        c for where in conditions for c in workspace.store.read("graph_columns", Column, where)
    ]
    lost = {}
    for id, columns in grouped(
        sorted(known, key=lambda c: c.ordinal), lambda c: c.table_id
    ).items():
        if all(column.data_type for column in columns):
            place = (missing[id].database, missing[id].schema, missing[id].identifier)
            as_seen = tuple(RelationColumn(column.name, column.data_type) for column in columns)
            lost[id] = Relation(*place, columns=as_seen)
    return lost
