"""A dbt project with its warehouse, each part of which is opened when it is first needed."""

from collections.abc import Iterable
from functools import cached_property
from types import TracebackType
from typing import TYPE_CHECKING, Self

from fivetran_lineage.dbt.artifacts import read_manifest
from fivetran_lineage.dbt.layout import (
    find_layout,
    platform_source,
    remembered_layout,
    require_target,
)
from fivetran_lineage.dbt.manifest import Manifest
from fivetran_lineage.graph.relations import Catalog
from fivetran_lineage.io.dbt_project import Project
from fivetran_lineage.store.layout import Layout
from fivetran_lineage.store.store import Store
from fivetran_lineage.warehouses.base import Warehouse
from fivetran_lineage.warehouses.connect import connect
from fivetran_lineage.warehouses.profiles import Target, read_target, target_names

if TYPE_CHECKING:
    from fivetran_lineage.settings.file import Settings
    from fivetran_lineage.workspace.records import Records


class Workspace:
    def __init__(self, project: Project, read_only: bool = False) -> None:
        self.project = project
        self._read_only = read_only
        self._listed: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        if "warehouse" in self.__dict__:
            self.warehouse.close()

    @cached_property
    def settings(self) -> "Settings":
        from fivetran_lineage.settings.file import read_settings

        return read_settings(self.project.directory)

    @property
    def project_name(self) -> str:
        return str(self.project.config.get("name"))

    @cached_property
    def target(self) -> Target:
        return read_target(self.project)

    @cached_property
    def manifest(self) -> Manifest:
        return read_manifest(self.project.manifest_path)

    @cached_property
    def layout(self) -> Layout:
        name = self.target.name

        def find() -> Layout:
            require_target(self.manifest, name, target_names(self.project))
            return find_layout(self.manifest)

        if "manifest" in self.__dict__:
            return find()
        return remembered_layout(self.project.manifest_path, name, find)

    @cached_property
    def warehouse(self) -> Warehouse:
        return self.connect_to(self.target, self._read_only)

    def connect_to(self, target: Target, read_only: bool) -> Warehouse:
        return connect(target, self.project.directory, read_only)

    @cached_property
    def store(self) -> Store:
        layout = self.layout
        return Store(self.warehouse, layout)

    @cached_property
    def catalog(self) -> Catalog:
        """Every column of each database that the project or Fivetran uses."""
        nodes = self.manifest.users_nodes("source", "seed", "model", "snapshot")
        landed = self.store.select("landings", ["distinct destination_database"])
        databases = {platform_source(self.manifest).database, *(node.database for node in nodes)}
        return self._list(databases.union(*landed))

    @cached_property
    def records(self) -> "Records":
        from fivetran_lineage.workspace.records import Records

        return Records(self.store, self.manifest, lambda: self.catalog)

    def forget(self) -> None:
        """The manifest and the warehouse's columns are read again when next needed."""
        for name in ("manifest", "catalog", "records"):
            self.__dict__.pop(name, None)
        self._listed.clear()

    def release(self) -> None:
        """Closes the warehouse until it is next needed, since dbt cannot share a DuckDB file."""
        if "warehouse" in self.__dict__:
            self.warehouse.close()
        for name in ("warehouse", "store", "catalog", "records"):
            self.__dict__.pop(name, None)
        self._listed.clear()

    def include_databases(self, databases: Iterable[str | None]) -> None:
        self.catalog.update(self._list(databases))

    def _list(self, databases: Iterable[str | None]) -> Catalog:
        new = {name for name in databases if name and name.lower() not in self._listed}
        self._listed.update(map(str.lower, new))
        return self.warehouse.catalog(sorted(new))
