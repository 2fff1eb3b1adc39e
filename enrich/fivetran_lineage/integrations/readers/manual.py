"""Edges and notes that people keep in YAML or CSV."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from fivetran_lineage.graph.ids import split_name, split_outside_id
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import COLUMN_ROLES, ROW_ROLES, Role
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.ingest.inputs import files_of, on_its_own, refuse
from fivetran_lineage.integrations.readers.ingest.matching import nearest
from fivetran_lineage.integrations.readers.ingest.reading import Word
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_our_yaml
from fivetran_lineage.io.sheets import heading, read_sheet
from fivetran_lineage.settings.ingest import IngestSource

_WANTED = "a list of manual edges or notes"
_LISTS = {"edges": "add", "suppress": "suppress", "notes": "note"}
_SYNONYMS = {
    "from_id": "from",
    "source": "from",
    "to_id": "to",
    "target": "to",
    "subject": "to",
    "note": "reason",
    "text": "reason",
}
_KEYS = ("action", "from", "to", "role", "masking", "author", "reason", "suppress")
_YES, _NO = ("true", "yes", "y", "1", "x"), ("false", "no", "n", "0")
_EXPOSURE = "exposure://"
_OF_DBT = (_EXPOSURE, "metric://", "test://")

_Entry = dict[str, str]


def read(source: IngestSource, flows: Flows) -> None:
    for path in files_of(source, ".yml", ".yaml", ".csv", ".xlsx"):
        with on_its_own(flows, path):
            entries = [(place, _checked(place, raw)) for place, raw in _entries(path)]
            if not entries:
                refuse(path, _WANTED)
            for place, entry in entries:
                _check_ends(place, entry, flows)
            for _, entry in entries:
                _add(entry, flows)


def _entries(path: Path) -> Iterator[tuple[str, Mapping[str, object]]]:
    if path.suffix.lower() not in (".yml", ".yaml"):
        for number, row in read_sheet(path, [("to", "to_id", "target"), "author"]):
            known = {key: cell for key, cell in row.items() if _SYNONYMS.get(key, key) in _KEYS}
            yield f"{path}, row {number}", known
        return
    for name, entries in read_our_yaml(path).items():
        if str(name).lower() not in _LISTS or not isinstance(entries or [], list):
            raise InputError(f"{path}: '{name}' is not one of the lists {', '.join(_LISTS)}.")
        for number, entry in enumerate(entries or [], 1):
            place = f"{path}, entry {number} of {name}"
            if not isinstance(entry, dict):
                raise InputError(f"{place}: write it as `to: ...`, `author: ...` and so on.")
            yield place, {"action": _LISTS[name.lower()], **entry}


def _checked(place: str, raw: Mapping[str, object]) -> _Entry:
    named = {
        heading(str(key)): str(value).strip() for key, value in raw.items() if value is not None
    }
    entry = {_SYNONYMS.get(key, key): value for key, value in named.items() if value}
    if unknown := sorted(entry.keys() - set(_KEYS)):
        raise InputError(f"{place}: '{unknown[0]}' is not one of {', '.join(_KEYS)}.")
    for key in ("masking", "suppress"):
        if entry.get(key, "no").lower() not in (*_YES, *_NO):
            raise InputError(f"{place}: {key} is '{entry[key]}'. Write yes, no or nothing.")
    is_wrong = entry.get("suppress", "").lower() in _YES
    action = entry["action"] = "suppress" if is_wrong else entry.get("action", "add").lower()
    role = entry["role"] = entry.get("role", Role.TRANSFORMATION).lower()
    needed = ["to", "author", "reason"] + ["from"] * (action != "note")
    if missing := [key for key in needed if key not in entry]:
        raise InputError(f"{place} lacks {' and '.join(missing)}.")
    if action not in _LISTS.values():
        raise InputError(f"{place}: the action must be add, suppress or note.")
    if role not in COLUMN_ROLES | ROW_ROLES:
        raise InputError(
            f"{place}: the role must be one of {', '.join(sorted(COLUMN_ROLES | ROW_ROLES))}."
        )
    for key in ("from", "to") if action != "note" and role in COLUMN_ROLES else ("from",):
        if key in entry and len(_parts(entry[key])) < 2:
            raise InputError(f"{place}: name the column '{entry[key]}' as table.column.")
    return entry


def _check_ends(place: str, entry: _Entry, flows: Flows) -> None:
    """A new column must not get the id of something that is no column."""
    if entry["action"] != "add":
        return
    to, known = entry["to"], flows.matcher.exposures
    if to.startswith(_EXPOSURE) and known is not None and to not in known:
        near = "".join(f" Did you mean {each}?" for each in nearest(to, known)[:1])
        raise InputError(f"{place}: the project has no exposure '{to}'.{near}")
    is_to_column = entry["role"] in COLUMN_ROLES and not to.startswith(_EXPOSURE)
    for name in (entry["from"], to) if is_to_column else (entry["from"],):
        is_taken = "://" in name and any(name in each.graph.tables for each in flows.others)
        if is_taken or name.startswith(_OF_DBT):
            raise InputError(f"{place}: '{name}' is not a column. Name a column or a field.")


def _add(entry: _Entry, flows: Flows) -> None:
    action, role = entry["action"], Role(entry["role"])
    if action == "add":
        to_id = _link(entry, role, flows)
        said = f"Manual edge from {entry['from']}: {entry['reason']}"
        word = Word("note", to_id, None, None, said, entry["author"])
    else:
        from_id = _existing(entry["from"], flows) if action == "suppress" else None
        word = Word(
            action, _existing(entry["to"], flows), from_id, None, entry["reason"], entry["author"]
        )
    flows.reading.words.append(word)


def _link(entry: _Entry, role: Role, flows: Flows) -> str:
    """Returns the id of what the entry leads to."""
    to = entry["to"]
    if to.startswith(_EXPOSURE):
        exposure = flows.outside(Kind.EXPOSURE, "exposure", *_parts(to))
        flows.shows(exposure, _column(entry["from"], flows))
        return exposure.id
    to_id = _table(to, flows).id if role in ROW_ROLES else _column(to, flows)
    masking = entry.get("masking", "").lower() in _YES
    flows.edge(_column(entry["from"], flows), to_id, role, masking=masking)
    return to_id


def _parts(name: str) -> list[str]:
    _, is_outside, path = name.partition("://")
    return [split_outside_id(p)[1] for p in path.split("/")] if is_outside else split_name(name)


def _table(name: str, flows: Flows, parts: list[str] | None = None) -> Node:
    system, is_outside, _ = name.partition("://")
    parts = parts or _parts(name)
    return flows.outside(Kind.UPSTREAM, system, *parts) if is_outside else flows.table(*parts)


def _column(name: str, flows: Flows) -> str:
    *table, column = _parts(name)
    return flows.column(_table(name, flows, table), column)


def _existing(name: str, flows: Flows) -> str:
    """The id of a table or column, which this adds nothing for. It may be an ephemeral model's."""
    if "://" in name:
        return name
    parts = split_name(name)
    if relation := flows.matcher.match(parts[:-1] or parts).relation:
        for id, column in relation.columns_by_id().items():
            if parts[1:] and column.name.lower() == parts[-1].lower():
                return id
    table = flows.matcher.match(parts).relation if len(parts) < 4 else None
    return table.id if table else name.lower()
