"""Finds the models and reports among the files, or asks the scanner API."""

import os
import re
from pathlib import Path
from typing import Any

from fivetran_lineage.graph.ids import outside_id
from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.inputs import (
    bare_start,
    files_of,
    on_its_own,
    refuse,
)
from fivetran_lineage.integrations.readers.powerbi.api import Scan, scan
from fivetran_lineage.integrations.readers.powerbi.fields import Address, Fields, Models, address_of
from fivetran_lineage.integrations.readers.powerbi.model import Model
from fivetran_lineage.integrations.readers.powerbi.pbix import Package
from fivetran_lineage.integrations.readers.powerbi.reports import add_report
from fivetran_lineage.integrations.readers.powerbi.tmdl import model_of, parse_file
from fivetran_lineage.io.files import read_bytes, read_json
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.ingest import IngestSource

_WANTED = "a Power BI file (.pbix, .pbit, model.bim or TMDL) or a result of the scanner API"
_DEFINITIONS = (".bim", ".tmdl", ".pbit", ".pbix", ".pbir")
_INNER_FOLDERS = ("tables", "roles", "cultures", "perspectives", "dataSources")
_SCAN = re.compile(rb'"workspaces"\s*:\s*\[\s*[{\]]')


def read(source: IngestSource, flows: Flows) -> None:
    if source.path and source.path.suffix.lower() == ".pbip" and source.path.is_file():
        source = source.model_copy(update={"path": source.path.parent})
    _Source(source, flows).read()


class _Source:
    def __init__(self, source: IngestSource, flows: Flows) -> None:
        self._source, self._flows = source, flows
        self._root = _absolute(source.path or Path())
        self._models = Models(flows)
        self._scan = Scan(source, flows, self._models)
        #: Each model with its folder or file, which is how a project's reports name it.
        self._declared: list[tuple[Path, Model]] = []
        self._reports: list[tuple[Path, list[Any], Path | Address]] = []
        self._names: set[tuple[str, ...]] = set()

    def read(self) -> None:
        flows = self._flows
        if self._source.path:
            self._read_files()
        else:
            with on_its_own(flows, Path("The scanner's result")):
                for result in scan(flows.faults):
                    self._scan.add(result)
        for path, model in self._declared + self._scan.models:
            with on_its_own(flows, path):
                model.trace(self._models)
        with on_its_own(flows, self._source.path or Path("The scanner's result")):
            self._scan.add_views()
        for path, parts, wanted in self._reports:
            with on_its_own(flows, path):
                name = self._unique(path.stem, path, "reports")
                add_report(flows, name, parts, self._model_at(wanted))
        self._models.finish()

    def _read_files(self) -> None:
        paths = files_of(self._source, *_DEFINITIONS, ".json")
        if self._root.is_dir():
            # A project is full of other JSON.
            is_project = any(each.suffix.lower() in _DEFINITIONS for each in paths)
            paths = [p for p in paths if not is_project or p.suffix != ".json" or _is_scan(p)]
        groups: dict[Path, list[Path]] = {}
        for path in paths:
            groups.setdefault(_folder(path) if _is_tmdl(path) else path, []).append(path)
        # A project's model keeps its id when a .pbix of the same name lies beside it.
        for path in sorted(groups, key=lambda each: each.suffix.lower() == ".pbix"):
            with on_its_own(self._flows, path):
                if _is_tmdl(groups[path][0]):
                    self._read_tmdl(path, groups[path])
                else:
                    self._read_file(path)

    def _read_tmdl(self, folder: Path, paths: list[Path]) -> None:
        files, faults = [], len(self._flows.faults)
        for path in paths:
            with on_its_own(self._flows, path):
                files.append(parse_file(path))
        model, lacking = model_of(files)
        is_sound = len(self._flows.faults) == faults
        if not model["tables"] and is_sound:
            refuse(paths[0], _WANTED)
        lacking += [path.name for path in paths if not read_bytes(path, 64).strip()]
        if lacking and is_sound:
            self._flows.faults.append(f"{folder} is incomplete: see {', '.join(lacking)}.")
        self._add_model(model, folder, folder.stem)

    def _read_file(self, path: Path) -> None:
        start = bare_start(read_bytes(path, 256))
        if start.startswith(b"PK"):
            self._read_package(_absolute(path))
            return
        content = read_json(path) if start.startswith((b"{", b"[")) else None
        if not isinstance(content, dict):
            refuse(path, _WANTED)
        if "workspaces" in content:
            self._scan.add(content)
        elif "datasetReference" in content:
            self._read_report(_absolute(path).parent, content["datasetReference"])
        else:
            command = content.get("createOrReplace") or content.get("create") or {}
            model = (command.get("database") or content).get("model") or refuse(path, _WANTED)
            folder = _folder(path)
            name = folder.stem if path.stem.lower() == "model" else path.stem
            self._add_model(model, folder, name)

    def _unique(self, name: str, place: Path, *kind: str) -> tuple[str, ...]:
        path: tuple[str, ...] = (name,)
        if (*kind, *path) in self._names:
            path = (os.path.relpath(place, self._root), name)
        self._names.add((*kind, *path))
        return path

    def _add_model(self, content: Any, place: Path, name: str, ids: tuple[str, ...] = ()) -> None:
        path = self._unique(name or "model", place)
        model = Model(content, path, self._source, self._flows)
        self._declared.append((place, model))
        # In a project, this file has the name that the service shows.
        about: Json = {}
        if (place / ".platform").is_file():
            with on_its_own(self._flows, place / ".platform"):
                about = dict(read_json(place / ".platform"))
        shown = (about.get("metadata") or {}).get("displayName") or name
        ids += tuple(filter(None, [(about.get("config") or {}).get("logicalId")]))
        self._models.add(outside_id("powerbi", *path), Address(shown, None, ids), model.fields)

    def _read_package(self, path: Path) -> None:
        package = Package(path, self._flows)
        if model := package.model():
            self._add_model(model, path, path.stem, package.published_ids())
        self._reports.append((path, package.report(), package.connection() or path))

    def _read_report(self, folder: Path, reference: Any) -> None:
        parts = []
        for path in [*folder.glob("report.json"), *sorted(folder.glob("definition/**/*.json"))]:
            with on_its_own(self._flows, path):
                parts.append(read_json(path))
        if relative := (reference.get("byPath") or {}).get("path"):
            self._reports.append((folder, parts, _absolute(folder / relative.replace("\\", "/"))))
        else:
            self._reports.append((folder, parts, address_of(reference.get("byConnection") or {})))

    def _model_at(self, wanted: Path | Address) -> Fields | str:
        if isinstance(wanted, Address):
            return self._models.find(wanted)
        # Projects are saved on Windows, which minds no letter case.
        for place, model in self._declared:
            if str(place).lower() == str(wanted).lower():
                return model.fields
        if wanted.is_dir() and not wanted.is_relative_to(self._root):
            return self._models.find(Address(wanted.stem))
        return f"its model, {wanted.stem}, was not read with it"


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
    is_in_report = any((folder / "definition.pbir").is_file() for folder in path.parents)
    return not is_in_report and bool(_SCAN.search(head) or not head.strip())
