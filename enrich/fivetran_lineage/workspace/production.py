"""Which target is production, and its store as any other target sees it: to read only."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NoReturn

from fivetran_lineage.dbt.layout import find_layout, written_for
from fivetran_lineage.dbt.manifest import Manifest
from fivetran_lineage.graph.ids import table_id
from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.store.graph import last_sync
from fivetran_lineage.store.layout import Layout
from fivetran_lineage.store.projects import StoredProject
from fivetran_lineage.store.relations import STORE_MODEL
from fivetran_lineage.store.store import Store
from fivetran_lineage.warehouses.base import Warehouse, WarehouseError
from fivetran_lineage.warehouses.profiles import (
    Target,
    dbt_directory,
    read_place,
    target_names,
)
from fivetran_lineage.workspace.workspace import Workspace

_USUAL_NAMES = ("prod", "production")


class ProductionUnavailable(InputError):
    """Its message is whole sentences that say why, to follow what could not be done."""


class ReadOnlyStore(Store):
    def writing(self, refresh: bool = True) -> AbstractContextManager[None]:  # type: ignore[override]
        self._refuse()

    def publishing(self) -> AbstractContextManager[None]:  # type: ignore[override]
        self._refuse()

    def update_in_place(self, name: str, to: str, where: str) -> None:
        self._refuse()

    def _refuse(self) -> NoReturn:
        raise LineageError("Production's store was opened to be read, and was not changed.")


def production_target(workspace: Workspace) -> str | None:
    """Its name, which a developer's profile need not have."""
    if named := workspace.settings.production_target:
        return named
    target, names = workspace.target, target_names(workspace.project)
    usual = (name for name in (target.name, *names) if name.lower() in _USUAL_NAMES)
    is_lone_file = len(names) == 1 and target.type == "duckdb" and _is_file(target)
    return next(usual, target.name if is_lone_file else None)


def is_production(workspace: Workspace) -> bool:
    return production_target(workspace) == workspace.target.name


def holding_back(workspace: Workspace, what: str) -> str:
    """The line for a run that leaves something to production."""
    name, production = workspace.target.name, production_target(workspace)
    known = f"is not production ('{production}')" if production else "is not known to be production"
    return (
        f"The target '{name}' {known}, so it {what}. "
        f"If it is production, put `production_target: {name}` in lineage.yml."
    )


@contextmanager
def open_production(workspace: Workspace, state: Manifest | None = None) -> Iterator[Store]:
    """The store that `state`, production's manifest, names, or else the production target's.

    It has been synced, and refuses every write. Raises ProductionUnavailable on entry.
    """
    ways = [partial(_of_state, workspace, state)] if state else []
    reasons = []
    for way in (*ways, partial(_of_profile, workspace)):
        with ExitStack() as stack:
            try:
                store = way(stack)
            except LineageError as error:
                reasons.append(str(error))
                continue
            yield store
            return
    raise ProductionUnavailable(reasons[0])


def _of_state(workspace: Workspace, state: Manifest, stack: ExitStack) -> Store:
    if not any(state.own_nodes("source")):
        raise InputError("Production's manifest does not have the dbt package fivetran_lineage.")
    name = written_for(state) or production_target(workspace) or ""
    if name == workspace.target.name and production_target(workspace) not in (name, None):
        raise InputError(
            f"The manifest in --state was written for the target '{name}', not for production."
        )
    layout = find_layout(state)
    return _open(workspace, _connection(workspace, name, layout.database, stack), layout, name)


def _of_profile(workspace: Workspace, stack: ExitStack) -> Store:
    if not (name := production_target(workspace)):
        raise InputError(
            "No target is known to be production. Name it as `production_target` in lineage.yml."
        )
    if name == workspace.target.name:
        return _open(workspace, workspace.warehouse, workspace.layout, name)
    there, here = read_place(workspace.project, name), _place(workspace)
    if there.get("type") != workspace.target.type:
        raise InputError(f"The target '{name}' is on another kind of warehouse than this one.")
    warehouse = _connection(workspace, name, _database(there), stack)
    return _open(workspace, warehouse, _moved(workspace.layout, here, there, warehouse), name)


def _open(workspace: Workspace, warehouse: Warehouse, layout: Layout, target: str) -> Store:
    where = f"Production's store, {layout.database}.{layout.schema},"
    if not warehouse.catalog([layout.database], [layout.schema]):
        raise InputError(
            f"{where} is not there, or this role may not read it. Run `dbt build` and "
            f"`lineage run` on the target '{target}', and grant this role select on that schema."
        )
    try:
        store = ReadOnlyStore(warehouse, layout)
        is_synced, projects = last_sync(store), store.read("projects", StoredProject)
    except WarehouseError as error:
        why = str(error).rstrip(". ")
        raise InputError(
            f"{where} cannot be read: {why}. Grant select on it and on the package's models."
        ) from None
    except LineageError as error:
        raise InputError(f"{where} cannot be read: {error}") from None
    if not is_synced:
        raise InputError(f"{where} is empty. Run `lineage run` on the target '{target}'.")
    for row in projects:
        # Another server may have a database and a schema of the same names.
        if row.project == workspace.project_name and row.target_name != target:
            raise InputError(
                f"{where} was last synced from the target '{row.target_name}', not '{target}'."
            )
    return store


def _connection(workspace: Workspace, name: str, database: str, stack: ExitStack) -> Warehouse:
    """This target's own, unless that cannot see production's database."""
    target, directory = workspace.target, workspace.project.directory
    if target.type in ("postgres", "redshift") and database != _database(_place(workspace)):
        settings = {k: v for k, v in target.settings.items() if k not in ("database", "dbname")}
        other = replace(target, settings=settings | {"dbname": database})
    elif target.type == "duckdb" and name in target_names(workspace.project):
        other = Target(target.profile, name, read_place(workspace.project, name))
        attached = (each.get("path") for each in target.settings.get("attach") or ())
        paths = (Path(str(path)).expanduser() for path in (target.settings.get("path"), *attached))
        open_files = {(dbt_directory(target, directory) / path).resolve() for path in paths}
        path = dbt_directory(other, directory) / Path(other.settings.get("path", "")).expanduser()
        if not _is_file(other) or path.resolve() in open_files:
            return workspace.warehouse
    else:
        return workspace.warehouse
    return stack.enter_context(closing(workspace.connect_to(other, read_only=True)))


def _moved(own: Layout, here: dict[str, str], there: dict[str, str], on: Warehouse) -> Layout:
    """This target's layout, with the names that dbt gives it on the other one."""
    ours, theirs = here.get("schema", "main"), there.get("schema", "main")
    is_beside = own.database.lower() == _database(here).lower()
    database = _database(there) if is_beside else own.database

    def in_production(schema: str) -> str:
        is_derived = schema.lower().startswith(f"{ours.lower()}_")
        return theirs + schema[len(ours) :] if is_derived else schema

    # A project's `generate_schema_name` may put the models elsewhere in production alone.
    used = (on.relation_named(model.relation_name).schema for model in own.models.values())
    schemas = [in_production(schema) for schema in used if schema.lower() != ours.lower()]
    schemas = list(dict.fromkeys([*schemas, f"{theirs}_lineage", "lineage", theirs]))
    store = in_production(own.schema)

    def relations_in(*among: str) -> dict[tuple[str, str], str]:
        found = on.catalog({database, _database(there)}, among).values()
        return {(each.schema.lower(), each.name.lower()): on.name(each) for each in found}

    listed = relations_in(store, *schemas)

    def path(relation_name: str, schemas: list[str]) -> str:
        name = on.relation_named(relation_name).name.lower()
        found = (listed[key] for schema in schemas if (key := (schema.lower(), name)) in listed)
        missing = ".".join(on.quote(on.fold(part)) for part in (database, schemas[0], name))
        return next(found, missing)

    # A store that projects share may be named in production's job alone.
    if (view := path(own.models[STORE_MODEL].relation_name, schemas)) in listed.values():
        with suppress(WarehouseError):
            for named in on.query(f"select store_database, store_schema from {view}"):
                if table_id(*named) != table_id(database, store):
                    database, store = named
                    listed |= relations_in(store)

    return own._replace(
        database=database,
        schema=store,
        models={
            name: model._replace(relation_name=path(model.relation_name, schemas), sql=None)
            for name, model in own.models.items()
        },
        tables={
            name: table._replace(relation_name=path(table.relation_name, [store]))
            for name, table in own.tables.items()
        },
    )


def _place(workspace: Workspace) -> dict[str, str]:
    return read_place(workspace.project, workspace.target.name)


def _database(place: dict[str, str]) -> str:
    path = place.get("path", "memory").partition("?")[0].removeprefix("md:")
    return place.get("database") or Path(path).stem


def _is_file(target: Target) -> bool:
    path = str(target.settings.get("path", ":memory:"))
    return path != ":memory:" and not path.startswith(("md:", "motherduck:")) and "://" not in path
