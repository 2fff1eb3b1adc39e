"""What the warehouse adds to dbt's files: its columns, and the store."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fivetran_lineage.analysis.impact.production import Production
from fivetran_lineage.analysis.texts.subjects import TextKind
from fivetran_lineage.dbt.manifest import Manifest
from fivetran_lineage.graph.relations import Catalog
from fivetran_lineage.io.dbt_project import Project
from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.io.files import stamp
from fivetran_lineage.store.graph import of_one_sync
from fivetran_lineage.store.store import Store
from fivetran_lineage.store.texts import read_texts
from fivetran_lineage.warehouses.base import Warehouse
from fivetran_lineage.warehouses.connect import connect
from fivetran_lineage.warehouses.profiles import Target, dbt_directory, read_place, read_target
from fivetran_lineage.workspace.production import open_production, production_target
from fivetran_lineage.workspace.workspace import Workspace


@dataclass
class Stored:
    catalog: Catalog = field(default_factory=dict)
    production: Production = field(default_factory=Production)
    texts: dict[str, str] = field(default_factory=dict)
    why_no_store: str | None = None
    #: Set if the store is the target's own, though another target is production.
    why_not_productions: str | None = None


def database_files(project: Project) -> list[Path]:
    """DuckDB's files and their logs, which a sync or a steward changes without dbt."""
    files: list[Path] = []
    with suppress(LineageError):
        targets = [read_target(project)]
        with suppress(LineageError):
            name = production_target(Workspace(project)) or ""
            targets.append(Target(targets[0].profile, name, read_place(project, name)))
        files = [file for each in targets for _, file in _files(each, each.settings, project)]
    return [each for file in dict.fromkeys(files) for each in (file, _log_of(file))]


def read_stored(project: Project, manifest: Manifest, scratch: Path) -> Stored:
    """Production's store if it can be read, and else the target's own."""
    scratch.mkdir(exist_ok=True)
    with ExitStack() as stack:
        copies = Path(stack.enter_context(TemporaryDirectory(dir=scratch)))
        workspace = stack.enter_context(_Unlocking(project, copies))
        workspace.manifest = manifest
        nodes = manifest.users_nodes("source", "seed", "model", "snapshot")
        catalog = workspace.warehouse.catalog(sorted({node.database for node in nodes} - {""}))

        def read(store: Store) -> Stored:
            texts = read_texts(store, ("approved", "documented"))
            return Stored(
                catalog,
                Production.read(store, workspace.project_name),
                {text.subject_id: text.text for text in texts if text.kind == TextKind.COLUMN},
            )

        why = None
        if production_target(workspace) not in (None, workspace.target.name):
            try:
                with open_production(workspace) as store:
                    return of_one_sync(store, read)
            except LineageError as error:
                why = str(error)
        try:
            return replace(of_one_sync(workspace.store, read), why_not_productions=why)
        except LineageError as error:
            return Stored(catalog, why_no_store=why or str(error))


class _Unlocking(Workspace):
    """Even a reader's lock on a DuckDB file would fail a dbt that starts, so it opens a copy."""

    def __init__(self, project: Project, copies: Path) -> None:
        super().__init__(project, read_only=True)
        self._copies = copies

    def connect_to(self, target: Target, read_only: bool) -> Warehouse:
        settings = dict(target.settings)
        if attached := settings.get("attach"):
            settings["attach"] = [dict(each) for each in attached]
        for holder, file in _files(target, settings, self.project):
            holder["path"] = str(self._copy(file))
        return connect(replace(target, settings=settings), self.project.directory, True)

    def _copy(self, file: Path) -> Path:
        # The database is named after its file.
        folder = self._copies / str(len(list(self._copies.iterdir())))
        folder.mkdir()
        if not (before := stamp(file, _log_of(file)))[0]:
            raise InputError(f"There is no database at {file}. Run `dbt build` first.")
        try:
            for each in filter(Path.exists, (file, _log_of(file))):
                shutil.copyfile(each, folder / each.name)
        except OSError as error:
            raise InputError(f"Cannot copy {file} to {folder}: {error.strerror}.") from None
        if stamp(file, _log_of(file)) != before:
            raise InputError(f"Another program is writing to {file}.")
        return folder / file.name


def _files(
    target: Target, settings: dict[str, Any], project: Project
) -> Iterator[tuple[dict[str, Any], Path]]:
    if target.type == "duckdb":
        for holder in (settings, *(settings.get("attach") or ())):
            path = str(holder.get("path", ":memory:"))
            file = dbt_directory(target, project.directory) / Path(path).expanduser()
            is_database = ":" not in path[2:] and "=" not in path
            if file.is_file() or is_database:
                yield holder, file


def _log_of(file: Path) -> Path:
    return file.with_name(f"{file.name}.wal")
