"""Reads a project, in a process of its own: its memory, its prints and its crashes stay there."""

import gc
import os
import pickle
import sys
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Thread
from typing import Any

from fivetran_lineage.analysis.impact.merged import PullRequest
from fivetran_lineage.analysis.impact.state import Comparison, State, compare, complete_state
from fivetran_lineage.dbt.artifacts import read_catalog, read_manifest
from fivetran_lineage.dbt.layout import written_for
from fivetran_lineage.dbt.manifest import Manifest, Node
from fivetran_lineage.dbt.scrubbing import scrub
from fivetran_lineage.dbt.trace_cache import FILE_NAME
from fivetran_lineage.editor.baseline import as_synced, complete, copy_of
from fivetran_lineage.editor.breaks import MISSING, find_breaks
from fivetran_lineage.editor.knowledge import Knowledge
from fivetran_lineage.editor.stored import Stored, database_files, read_stored
from fivetran_lineage.editor.watching import SCRATCH
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import NO_LONGER_MADE
from fivetran_lineage.io.dbt_project import Project, find_project
from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.io.files import write_cache
from fivetran_lineage.io.streams import take_standard_output
from fivetran_lineage.io.wording import count

#: The seconds that the first answer waits for the warehouse, and that a better one does.
_PATIENCE, _MOST_WAIT = 15, 600
_KEPT = (
    *("name", "resource_type", "package_name", "source_name", "version", "latest_version"),
    *("database", "schema", "alias", "identifier", "attached_node", "column_name", "raw_code"),
)
_WITHOUT_STORE = (
    "Fivetran's source fields and hashing, stewards' texts and marks, and readers outside this "
    "project are not known."
)


def main() -> None:
    """Takes a project on standard input. Gives the files to watch, then knowledge or an error."""
    out = take_standard_output()
    gc.disable()
    project, memory = pickle.load(sys.stdin.buffer)
    for message in messages(project, memory):
        pickle.dump(message, out)
        out.flush()
    os._exit(0)  # A driver may still wait for its server.


def messages(project: Project, memory: Path) -> Iterator[list[Path] | Knowledge | str]:
    try:
        project = find_project(project.directory, project.profiles_dir, project.target)
        manifest = read_manifest(project.manifest_path)
        with suppress(LineageError):
            project = replace(project, target=project.target or written_for(manifest))
        yield database_files(project)
        loader = _Loader(project, manifest, memory)
        reading = loader.start_reading()
        if not wait([reading], _PATIENCE).done:
            yield loader.knowledge("The warehouse has not answered yet.")
        if wait([reading], _MOST_WAIT).done:
            yield loader.knowledge(reading.result())
    except LineageError as error:
        yield str(error)


class _Loader:
    def __init__(self, project: Project, manifest: Manifest, memory: Path) -> None:
        self._project, self._manifest, self._memory = project, manifest, memory

    def start_reading(self) -> Future[Stored | str]:
        result: Future[Stored | str] = Future()

        def read() -> None:
            try:
                result.set_result(
                    read_stored(self._project, self._manifest, self._memory / SCRATCH)
                )
            except LineageError as error:
                result.set_result(str(error))
            except Exception as error:  # A driver's own words may hold a secret.
                result.set_result(f"Reading the warehouse failed with {type(error).__name__}.")

        Thread(target=read, daemon=True).start()
        return result

    def knowledge(self, read: Stored | str) -> Knowledge:
        project, manifest, notes = self._project, copy_of(self._manifest), list[str]()
        log: list[str] = []
        stored = self._last_good(read, notes)
        production, catalog = stored.production, stored.catalog
        with suppress(LineageError):
            listed = read_catalog(project.target_dir / "catalog.json")
            catalog = catalog or listed
        if stale := complete(manifest, self._recall_manifest("last"), project, production):
            log.append(f"{_some(stale)} may have changed since a compile. Run `dbt compile`.")
        self._keep_manifest("last", manifest)
        if production.own:
            before, unseen = as_synced(manifest, production, catalog)
            log.insert(
                0,
                f"The project is compared with the last sync of the target '{production.target}'.",
            )
            notes += filter(None, [stored.why_not_productions])
            if unseen:
                notes.append(f"An edit to {_some(unseen)} is not seen until its inputs are built.")
        else:
            before = self._recall_manifest("sound") or copy_of(manifest)
            scrub(before)
            log.insert(0, "The project is compared with the last compile in which nothing broke.")
            why = stored.why_no_store or "The store lacks this project. Run `lineage sync`."
            notes.append(f"{_WITHOUT_STORE} {why}")
        state = State(project.manifest_path, before, {})
        with suppress(LineageError):  # A model with no SQL is a gap.
            complete_state(state, production, None)
        pull = PullRequest(
            manifest, catalog, project.target_dir / FILE_NAME, None, project.directory
        )
        found = compare(state, pull, production, None)
        if not any(failure.needs_edit for failure in found.failures):
            self._keep_manifest("sound", manifest)
        if outdated := found.merged.outdated:
            log.append(f"The macros of {_some(outdated)} may list other columns after a build.")
        known = _knowledge(project, found, stored)
        known.log, known.warnings = log, notes
        known.breaks = find_breaks(found, known)
        return known.ready()

    def _last_good(self, read: Stored | str, notes: list[str]) -> Stored:
        if isinstance(read, Stored) and not read.why_no_store:
            self._keep("stored", read)
            return read
        why = read if isinstance(read, str) else read.why_no_store
        earlier: Stored | None = self._recall("stored")
        if earlier:
            notes.append(f"The store could not be read again, so an earlier reading is used. {why}")
        if isinstance(read, Stored):
            return replace(earlier, catalog=read.catalog) if earlier else read
        return earlier or Stored(why_no_store=why)

    def _keep_manifest(self, name: str, manifest: Manifest) -> None:
        self._keep(name, (manifest.nodes, manifest.macros))

    def _recall_manifest(self, name: str) -> Manifest | None:
        kept = self._recall(name)
        return replace(self._manifest, nodes=kept[0], macros=kept[1]) if kept else None

    def _keep(self, name: str, value: object) -> None:
        write_cache(self._memory / name, pickle.dumps((self._project.target, value)))

    def _recall(self, name: str) -> Any:
        """From an earlier load of this server, in a folder that only its user can open."""
        with suppress(OSError):
            target, value = pickle.loads((self._memory / name).read_bytes())
            return value if target == self._project.target else None


def _knowledge(project: Project, found: Comparison, stored: Stored) -> Knowledge:
    side, production = found.merged.side, stored.production
    index = Index(production.around(side.index.graph, found.old.index.graph))
    changed = {each.id for each in found.impact.affected}
    kinds = ("source", "seed", "model", "snapshot", "test", "exposure")
    nodes = sorted(
        side.manifest.users_nodes(*kinds), key=lambda n: n.package != project.config.get("name")
    )
    files: dict[str, Path] = {}
    properties: dict[str, Path] = {}
    for node in nodes:
        if path := node.raw.get("original_file_path"):
            files[node.id] = _file(project, node.package, path)
        package, _, patch = str(node.raw.get("patch_path") or "").partition("://")
        if patch or (path and path.endswith((".yml", ".yaml"))):
            properties[node.id] = _file(project, package, patch) if patch else files[node.id]
    gaps = index.graph.gaps
    unlisted = {id for id, why in gaps if not MISSING.match(why)}
    edited = {each.id for each in found.impact.changes}
    return Knowledge(
        side.manifest.adapter,
        [_slim(node) for node in nodes],
        index,
        production.pii(index, found.new_ids, changed),
        {found.new_ids.get(id, id): text for id, text in stored.texts.items() if id not in edited},
        files,
        properties,
        {n.id for n in side.nodes.values() if side.knows_columns(n) and n.id not in unlisted},
        {id for id, why in gaps if why in NO_LONGER_MADE and "://" not in id},
        bool(production.own),
    )


def _file(project: Project, package: str, path: str) -> Path:
    home = project.directory
    if package != project.config.get("name"):
        home = home / str(project.config.get("packages-install-path") or "dbt_packages") / package
    return (home / path.replace("\\", "/")).resolve()


def _slim(node: Node) -> Node:
    raw = {key: node.raw[key] for key in _KEPT if key in node.raw}
    slim = Node(node.unique_id, raw | {"config": {"materialized": node.materialization}})
    slim.id, slim.sql = node.id, node.sql
    return slim


def _some(nodes: list[Node]) -> str:
    return nodes[0].name + (f" and {count(len(nodes) - 1, 'other model')}" if nodes[1:] else "")
