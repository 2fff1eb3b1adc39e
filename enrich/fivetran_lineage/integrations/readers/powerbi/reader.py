"""Finds the models and reports among the files, or asks the scanner API."""

import json
import os
from pathlib import Path
from typing import Any

from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.inputs import (
    bare_start,
    files_of,
    on_its_own,
    refuse,
    unzip,
)
from fivetran_lineage.integrations.readers.powerbi.api import read_scan, scan
from fivetran_lineage.integrations.readers.powerbi.model import Model
from fivetran_lineage.integrations.readers.powerbi.reports import add_report
from fivetran_lineage.integrations.readers.powerbi.tmdl import model_of
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_bytes, read_json, read_text, text_of
from fivetran_lineage.settings.ingest import IngestSource

_WANTED = "a Power BI model (model.bim, TMDL or .pbit) or a result of the scanner API"
_DEFINITIONS = (".bim", ".tmdl", ".pbit", ".pbir")
_INNER_FOLDERS = ("tables", "roles", "cultures", "perspectives", "dataSources")


def read(source: IngestSource, flows: Flows) -> None:
    if not source.path:
        with on_its_own(flows, Path("The scanner's result")):
            read_scan(scan(flows.faults), source, flows)
        return
    if source.path.suffix.lower() == ".pbip" and source.path.is_file():
        source = source.model_copy(update={"path": source.path.parent})
    _Files(source, flows).read()


class _Files:
    def __init__(self, source: IngestSource, flows: Flows) -> None:
        self._source, self._flows = source, flows
        self._root = _absolute(source.path or Path())
        #: By their folders, which is how reports name them.
        self._models: dict[Path, Model] = {}
        self._names: set[tuple[str, ...]] = set()

    def read(self) -> None:
        paths = files_of(self._source, *_DEFINITIONS, ".json")
        if self._root.is_dir():
            # A project is full of other JSON.
            is_project = any(each.suffix.lower() in _DEFINITIONS for each in paths)
            paths = [p for p in paths if not is_project or p.suffix != ".json" or _is_scan(p)]
        groups: dict[Path, list[Path]] = {}
        for path in paths:
            groups.setdefault(_folder(path) if _is_tmdl(path) else path, []).append(path)
        for path in sorted(groups, key=lambda each: each.suffix.lower() == ".pbir"):
            with on_its_own(self._flows, path):
                if _is_tmdl(groups[path][0]):
                    self._read_tmdl(path, groups[path])
                else:
                    self._read_file(path)

    def _read_tmdl(self, folder: Path, paths: list[Path]) -> None:
        model, lacking = model_of([read_text(path) for path in paths])
        if not model["tables"]:
            refuse(paths[0], _WANTED)
        lacking += [path.name for path in paths if not read_bytes(path, 64).strip()]
        if lacking:
            self._flows.faults.append(f"{folder} is incomplete: see {', '.join(lacking)}.")
        self._add_model(model, folder, folder.stem)

    def _read_file(self, path: Path) -> None:
        start = bare_start(read_bytes(path, 256))
        if start.startswith(b"PK"):
            self._read_template(path)
            return
        content = read_json(path) if start.startswith((b"{", b"[")) else None
        if not isinstance(content, dict):
            refuse(path, _WANTED)
        if "workspaces" in content:
            read_scan([content], self._source, self._flows)
        elif "datasetReference" in content:
            self._read_report(_absolute(path).parent, content["datasetReference"])
        else:
            database = (content.get("createOrReplace") or content.get("create") or {}).get(
                "database"
            )
            model = (database or content).get("model") or refuse(path, _WANTED)
            folder = _folder(path)
            self._add_model(
                model, folder, folder.stem if path.stem.lower() == "model" else path.stem
            )

    def _add_model(self, content: Any, folder: Path, name: str) -> Model:
        path: tuple[str, ...] = (name or "model",)
        if path in self._names:
            path = (os.path.relpath(folder, self._root), *path)
        self._names.add(path)
        self._models[folder] = Model(content, path, self._source, self._flows)
        return self._models[folder]

    def _read_template(self, path: Path) -> None:
        members = unzip(path, "datamodelschema", "report/layout", ".json")
        if "DataModelSchema" not in members:
            raise InputError(
                f"{path} holds no model that can be read. Save a .pbix as a project (.pbip), "
                "or export it as a template (.pbit)."
            )
        content = json.loads(text_of(members["DataModelSchema"], str(path)))["model"]
        model = self._add_model(content, _absolute(path), path.stem)
        parts = [
            json.loads(text_of(data, str(path)))
            for name, data in members.items()
            if name.startswith(("Report/Layout", "Report/definition/"))
        ]
        add_report(self._flows, path.stem, parts, model)

    def _read_report(self, folder: Path, reference: Any) -> None:
        relative = (reference.get("byPath") or {}).get("path")
        model = self._models.get(_absolute(folder / relative)) if relative else None
        paths = [*folder.glob("report.json"), *sorted(folder.glob("definition/**/*.json"))]
        add_report(self._flows, folder.stem, [read_json(path) for path in paths], model)


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _folder(path: Path) -> Path:
    """The folder of the model of which a file is a part."""
    folder = _absolute(path).parent
    folder = folder.parent if folder.name in _INNER_FOLDERS else folder
    return folder.parent if folder.name == "definition" else folder


def _is_tmdl(path: Path) -> bool:
    return path.suffix.lower() == ".tmdl"


def _is_scan(path: Path) -> bool:
    head = read_bytes(path, 4096).replace(b"\0", b"")
    return b'"workspaces"' in head or (not head.strip() and path.is_file())
