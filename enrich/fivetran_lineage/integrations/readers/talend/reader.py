"""Finds the newest version of each job, and follows it."""

import re
from pathlib import Path

from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.inputs import (
    bare_start,
    files_of,
    on_its_own,
    parse_xml,
    refuse,
    unzip,
)
from fivetran_lineage.integrations.readers.talend.item import Job
from fivetran_lineage.integrations.readers.talend.steps import Steps
from fivetran_lineage.io.files import read_bytes
from fivetran_lineage.settings.ingest import IngestSource

_WANTED = "a Talend job"
_VERSIONED = re.compile(r"(.*?)(?:_(\d+)\.(\d+))?(?:\.item|\.xml)?", re.IGNORECASE | re.DOTALL)


def read(source: IngestSource, flows: Flows) -> None:
    items: dict[Path, bytes | None] = dict.fromkeys(files_of(source, ".item"))
    if source.path and source.path.suffix.lower() == ".zip":
        items = {source.path / name: data for name, data in unzip(source.path, ".item").items()}
    newest = {(path.parent, _name(path)[0]): path for path in sorted(items, key=_name)}
    names = [name for _, name in newest]
    for (folder, name), path in newest.items():
        with on_its_own(flows, path):
            if path != source.path and _is_code(items[path], path):
                continue
            root = parse_xml(path, _WANTED, items[path])
            if root.tag.endswith("ProcessType") or root.find("{*}ProcessType") is not None:
                label = f"{folder.name}.{name}" if names.count(name) > 1 else name
                Steps(Job(label, root), source, flows).add()
            elif path == source.path:
                refuse(path, _WANTED)


def _name(path: Path) -> tuple[str, int, int]:
    match = _VERSIONED.fullmatch(path.name)
    assert match
    return match[1], int(match[2] or 0), int(match[3] or 0)


def _is_code(data: bytes | None, path: Path) -> bool:
    """Routines and SQL templates are .item files too."""
    head = bare_start(read_bytes(path, 512) if data is None else data[:512])
    is_template = "sqlpatterns" in map(str.lower, path.parts)
    return is_template or head[:1] not in (b"", b"<")
