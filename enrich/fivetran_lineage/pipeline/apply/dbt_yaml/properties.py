"""The root project's property files, and the entry that each node has in them."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from pathspec import GitIgnoreSpec

from fivetran_lineage.dbt.manifest import Node
from fivetran_lineage.io.dbt_project import Project
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_text, read_yaml
from fivetran_lineage.io.responses import Json
from fivetran_lineage.pipeline.apply.dbt_yaml.document import Document

#: dbt reads properties in the folders of all these settings.
_FOLDERS = {
    "model-paths": "models",
    "seed-paths": "seeds",
    "snapshot-paths": "snapshots",
    "analysis-paths": "analyses",
    "macro-paths": "macros",
    "test-paths": "tests",
}


class NodeProperties(NamedTuple):
    path: Path
    fields: Json


class Properties:
    """All files are read, since the manifest may be older than they are."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._root = project.directory
        self.documents = {path: _read(path) for path in sorted(set(self._files()))}
        self._entries = {
            key: NodeProperties(path, fields)
            for path, document in self.documents.items()
            for key, fields in _entries_in(document.data)
        }

    def find(self, node: Node) -> NodeProperties | None:
        source = [node.raw["source_name"]] if node.kind == "source" else []
        return self._entries.get((f"{node.kind}s", *source, node.name))

    def add(self, node: Node) -> NodeProperties | None:
        """A new entry, in a file beside the node's own."""
        section = f"{node.kind}s"
        own_file = self._root / node.raw["original_file_path"].replace("\\", "/")
        path = self._home(own_file, section)
        if not own_file.is_file() or not self._is_ours(path):
            return None
        if path not in self.documents:
            if path.exists():  # dbt ignores it.
                return None
            self.documents[path] = Document("")
        document = self.documents[path]
        entries = document.data.get(section) or []
        if not isinstance(entries, list) or document.is_shared(entries):
            return None
        if not document.data:
            document.data["version"] = 2
        document.data[section] = entries
        entries.append({"name": node.name})
        return NodeProperties(path, entries[-1])

    def _home(self, own_file: Path, section: str) -> Path:
        """It follows the folder's habit: one file for all, or one for each."""
        neighbours = {
            path: [entry.get("name") for entry in mappings(document.data, section)]
            for path, document in self.documents.items()
            if path.parent == own_file.parent and mappings(document.data, section)
        }
        common = [path for path, names in neighbours.items() if names != [path.stem]]
        if common:
            return max(common, key=lambda path: len(neighbours[path]))
        return own_file.with_suffix(".yml") if neighbours else own_file.with_name("schema.yml")

    def _files(self) -> Iterator[Path]:
        ignore_file = self._root / ".dbtignore"
        patterns = read_text(ignore_file).splitlines() if ignore_file.is_file() else []
        ignored = GitIgnoreSpec.from_lines(patterns)
        for setting, default in _FOLDERS.items():
            for folder in self._project.config.get(setting, [default]) or []:
                for found in (self._root / str(folder)).rglob("[!.#~]*.y*ml"):
                    path = Path(os.path.normpath(found))
                    is_yaml = path.suffix in (".yml", ".yaml") and path.is_file()
                    if is_yaml and not ignored.match_file(os.path.relpath(path, self._root)):
                        yield path

    def is_writable(self, entry: NodeProperties) -> bool:
        return self._is_ours(entry.path)

    def _is_ours(self, path: Path) -> bool:
        """A link may lead out of the project, or into an installed package."""
        packages = str(self._project.config.get("packages-install-path") or "dbt_packages")
        real = path.resolve()
        return real.is_relative_to(self._root) and not real.is_relative_to(self._root / packages)


def mappings(parent: Any, key: str) -> list[Json]:
    listed = parent.get(key) if isinstance(parent, dict) else None
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []


def _entries_in(data: Any) -> Iterator[tuple[tuple[str, ...], Json]]:
    for section in ("models", "seeds", "snapshots"):
        for entry in mappings(data, section):
            yield (section, str(entry.get("name"))), entry
    for source in mappings(data, "sources"):
        for table in mappings(source, "tables"):
            yield ("sources", str(source.get("name")), str(table.get("name"))), table


def _read(path: Path) -> Document:
    try:
        document = Document(path.read_bytes().decode())
        if isinstance(document.data, dict):
            return document
    except (OSError, yaml.YAMLError, ValueError):
        pass
    read_yaml(path)  # It names the line and the cause.
    raise InputError(f"{path} is not YAML in UTF-8, as dbt needs. Save it as that.")
