"""Decides which approved texts go to which file, and saves the files."""

import os
import shutil
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from difflib import unified_diff
from pathlib import Path

from fivetran_lineage.analysis.texts.subjects import TextKind
from fivetran_lineage.dbt.manifest import Manifest, Node
from fivetran_lineage.graph.index import Index
from fivetran_lineage.io.dbt_project import Project
from fivetran_lineage.pipeline.apply.dbt_yaml.entries import Filler, Wanted
from fivetran_lineage.pipeline.apply.dbt_yaml.ours import written_to_yaml
from fivetran_lineage.pipeline.apply.dbt_yaml.properties import NodeProperties, Properties, mappings
from fivetran_lineage.pipeline.apply.log import log_writes
from fivetran_lineage.store.audit_log import Event, record
from fivetran_lineage.store.history import Key
from fivetran_lineage.store.store import Store
from fivetran_lineage.store.texts import read_texts
from fivetran_lineage.workspace.synced import synced_graph

_NO_ENTRY = "it has no entry that can be edited in the project's own YAML"
_NOT_SPLICED = (
    "its YAML is laid out in a way that cannot be edited safely. Write its lists with one `- ` "
    "entry a line"
)


@dataclass
class YamlReport:
    dry_run: bool
    descriptions_written: int = 0
    #: From the project's folder.
    files: list[str] = field(default_factory=list)
    #: A unified diff of all files, in a dry run.
    diff: str = ""
    #: The tables and columns whose approved text was not written, each with the reason.
    left_out: dict[str, str] = field(default_factory=dict)
    #: The files that could not be changed, each with the reason.
    failures: dict[str, str] = field(default_factory=dict)


def write_yaml(
    store: Store,
    project: Project,
    manifest: Manifest,
    dry_run: bool,
    outdated: Collection[Key] = (),
) -> YamlReport:
    properties, report = Properties(project), YamlReport(dry_run)
    written: dict[Path, list[Wanted]] = {}
    for node, wanted, column_names in _approved(store, project, manifest, outdated):
        if not (entry := _entry(properties, node)):
            report.left_out[node.id] = _NO_ENTRY
            continue
        versions = mappings(entry.fields, "versions")
        version = next((v for v in versions if str(v.get("v")) == str(node.raw.get("version"))), {})
        fields, common = (version, entry.fields) if versions else (entry.fields, {})
        if not fields:
            report.left_out[node.id] = _NO_ENTRY
            continue
        filler = Filler(properties.documents[entry.path], fields, common, manifest.adapter)
        filler.fill(wanted, column_names)
        report.left_out |= filler.left_out
        if filler.written:
            written.setdefault(entry.path, []).extend(filler.written)
    for path, texts in sorted(written.items()):
        name = path.relative_to(project.directory).as_posix()
        document = properties.documents[path]
        if (new := document.edited()) is None:
            report.failures[name] = _NOT_SPLICED
        elif dry_run:
            report.diff += _diff(name, document.text, new)
        elif failure := _save(store, path, name, new, texts):
            report.failures[name] = failure
        if name not in report.failures:
            report.files.append(name)
            report.descriptions_written += len(texts)
    return report


def _approved(
    store: Store, project: Project, manifest: Manifest, outdated: Collection[Key]
) -> Iterator[tuple[Node, list[Wanted], list[str]]]:
    """Each node of the root project that has approved texts, those, and all its columns' names."""
    texts = {
        text.subject_id: text.text
        for text in read_texts(store, ("approved",))
        if text.kind in (TextKind.TABLE, TextKind.COLUMN) and text.text.strip()
        if (text.subject_id, text.kind) not in outdated
    }
    earlier: dict[str, list[str]] = {}
    for id, wording in written_to_yaml(store):
        earlier.setdefault(id, []).append(wording)
    index = Index(synced_graph(store))
    nodes = manifest.users_nodes("source", "seed", "model", "snapshot")
    for node in sorted(nodes, key=lambda node: node.unique_id):
        if node.package == project.config.get("name") and node.id in index.graph.tables:
            columns = [(column.column_id, column.name) for column in index.columns_of(node.id)]
            subjects: list[tuple[str, str | None]] = [(node.id, None), *columns]
            if wanted := [
                Wanted(id, name, texts[id], earlier.get(id, ()))
                for id, name in subjects
                if id in texts
            ]:
                yield node, wanted, [name for _, name in columns]


def _entry(properties: Properties, node: Node) -> NodeProperties | None:
    if entry := properties.find(node):
        return entry if properties.is_writable(entry) else None
    # dbt refuses a second entry, and knows of one that is named in Jinja or is in a package.
    return None if node.kind == "source" or node.raw.get("patch_path") else properties.add(node)


def _diff(name: str, old: str, new: str) -> str:
    before, after = ([f"{line}\n" for line in _lines(text)] for text in (old, new))
    return "".join(unified_diff(before, after, f"a/{name}" if old else "/dev/null", f"b/{name}"))


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def _save(store: Store, path: Path, name: str, content: str, texts: list[Wanted]) -> str | None:
    """Returns why it failed. The file is replaced whole, so a killed run leaves no half of it."""
    target = path.resolve()
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        return "it is read-only"
    log_writes(store, name, [(each.subject_id, "description", each.text) for each in texts])
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        draft.write_bytes(content.encode())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        draft.unlink(missing_ok=True)
        ids = [each.subject_id for each in texts]
        record(store, [Event("write_back_failed", ids, {"to": name, "error": error.strerror})])
        return str(error.strerror)
    return None
