"""`impact --state`: gathers the pull request, production's manifest and production's store."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from fivetran_lineage.analysis.impact.merged import PullRequest
from fivetran_lineage.analysis.impact.model import Impact
from fivetran_lineage.analysis.impact.production import Production
from fivetran_lineage.analysis.impact.state import State, complete_state, impact_since, read_state
from fivetran_lineage.dbt.compiling import (
    FutureTable,
    compile_missing,
    compile_side,
    uncompiled,
    vars_hash,
    vars_of_last_run,
)
from fivetran_lineage.dbt.manifest import Manifest, Node
from fivetran_lineage.dbt.trace_cache import FILE_NAME
from fivetran_lineage.graph.relations import Catalog
from fivetran_lineage.io.dbt_project import Project
from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.sql.secrets.striking import without_secrets
from fivetran_lineage.store.graph import of_one_sync
from fivetran_lineage.warehouses.base import WarehouseError
from fivetran_lineage.warehouses.profiles import dbt_directory
from fivetran_lineage.workspace.production import ProductionUnavailable, open_production
from fivetran_lineage.workspace.workspace import Workspace

_NO_WAREHOUSE = "These are kept in production's store, which is not read with --manifest."


def of_files(path: Path, manifest: Manifest, catalog: Catalog, cache: Path | None) -> Impact:
    state, production = read_state(path), Production()
    complete_state(state, production, _NO_WAREHOUSE)
    return impact_since(state, PullRequest(manifest, catalog, cache), production, _NO_WAREHOUSE)


def of_project(path: Path, workspace: Workspace, no_cache: bool) -> Impact:
    """It needs no store on its own target, since CI may have built nothing."""
    state, project, manifest = read_state(path), workspace.project, workspace.manifest
    production, why_no_store = _read_production(workspace, state)
    complete_state(state, production, why_no_store)
    cwd = dbt_directory(workspace.target, project.directory)

    def compile(
        nodes: Collection[Node], tables: Mapping[str, FutureTable], is_later: bool
    ) -> tuple[dict[str, str], dict[str, str]]:
        workspace.release()
        flags = deferral if sees_production else ["--no-defer"]
        found, faults = compile_side(manifest, project, cwd, nodes, is_later, tables, flags)
        if faults and not found and sees_production:  # dbt may refuse an older dbt's state.
            found, _ = compile_side(manifest, project, cwd, nodes, is_later, tables, ["--no-defer"])
        secrets = manifest.secrets.found
        return found, {id: without_secrets(faults[id], secrets) for id in faults.keys() - found}

    with _deferring_to(state) as deferral:
        if uncompiled(manifest):
            workspace.release()
            try:
                compile_missing(manifest, project, cwd, *deferral)
            except LineageError:  # This target may not see production's tables.
                compile_missing(manifest, project, cwd, "--no-defer")
        catalog = _list_columns(workspace, state)
        built = state.manifest.users_nodes("model", "snapshot", "seed")
        sees_production = any(node.id in catalog for node in built)
        cache = None if no_cache else project.target_dir / FILE_NAME
        in_doubt = _vars_in_doubt(project, production)
        pull = PullRequest(manifest, catalog, cache, compile, project.directory, in_doubt)
        return impact_since(state, pull, production, why_no_store)


def _read_production(workspace: Workspace, state: State) -> tuple[Production, str | None]:
    project = state.manifest.project_name or workspace.project_name
    try:
        with open_production(workspace, state.manifest) as store:
            return of_one_sync(store, lambda store: Production.read(store, project)), None
    except ProductionUnavailable as error:
        return Production(), str(error)
    except LineageError as error:
        return Production(), f"Production's store cannot be read: {error}"


@contextmanager
def _deferring_to(state: State) -> Iterator[list[str]]:
    """dbt's flags. A query in a macro then reads production's rows, as it will after the merge."""
    with TemporaryDirectory() as folder:
        (Path(folder) / "manifest.json").symlink_to(state.path.resolve())
        yield ["--defer", "--favor-state", "--state", folder, "--defer-state", folder]


def _list_columns(workspace: Workspace, state: State) -> Catalog:
    own, theirs = (
        {node.database for node in each.users_nodes("source", "seed", "model", "snapshot")} - {""}
        for each in (workspace.manifest, state.manifest)
    )
    catalog = workspace.warehouse.catalog(sorted(own))
    try:
        return catalog | workspace.warehouse.catalog(sorted(theirs - own))
    except WarehouseError:
        return catalog


def _vars_in_doubt(project: Project, production: Production) -> set[str] | None:
    """None is all of them. The empty name stands for one that Jinja works out."""
    if production.vars_hash:
        return set() if production.vars_hash == vars_hash(project) else None
    given = [project.config.get("vars"), *map(yaml.safe_load, vars_of_last_run(project)[1:])]
    scopes = [scope for scope in given if isinstance(scope, dict)]
    scopes += [inner for scope in scopes for inner in scope.values() if isinstance(inner, dict)]
    return {str(name) for scope in scopes for name in (*scope, "")}
