"""The rows of Manta's CSV files, which have no header unless someone added one."""

import csv
import io
import re
from collections import defaultdict
from pathlib import Path

from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.inputs import files_of, on_its_own, refuse, unzip
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_text, text_of
from fivetran_lineage.io.sheets import delimiter_of, heading
from fivetran_lineage.settings.ingest import IngestSource

WANTED = "Manta's CSV export"
#: The rows of each kind of object.
Export = dict[str, list[list[str]]]

#: The fewest cells in a row of each kind that is read.
_WIDTHS = {"resource": 3, "node": 5, "edge": 4}
_KIND = re.compile(r"(?:df_)?(layer|resource|source_code|(?:node|edge)(?:_attribute)?)s?")
_HEADER = re.compile(r"(?:node_|edge_|resource_)?id")
#: For each cell, a word of its heading. The first kind of heading that fits is taken.
_HEADINGS = {
    "resource": ("^(resource_)?id$", "name", "type"),
    "node": ("^(node_)?id$", "parent", "name", "type", "resource"),
    "edge": ("^(edge_)?id$", "^(?!re).*source|from", "target|^to", "type"),
}


def exports(source: IngestSource, flows: Flows) -> list[Export]:
    """One for each folder, since ids are unique only within an export."""
    found: dict[Path, Export] = defaultdict(lambda: defaultdict(list))
    for path, data in _files(source).items():
        with on_its_own(flows, path):
            text = read_text(path) if data is None else text_of(data, str(path))
            if not _add(path, text, found[path.parent]) and path == source.path:
                refuse(path, WANTED)
    for folder, export in found.items():
        if bool(export["node"]) != bool(export["edge"]):
            flows.faults.append(f"{folder} needs both node.csv and edge.csv.")
    return list(found.values())


def _files(source: IngestSource) -> dict[Path, bytes | None]:
    paths, named = files_of(source, ".csv"), source.path
    if named and named.suffix.lower() == ".zip":
        return {named / name: data for name, data in unzip(named, ".csv").items()}
    if named and named.is_file() and _kind(named.stem):
        siblings = sorted(named.parent.iterdir())
        paths += [each for each in siblings if each.suffix == named.suffix and _kind(each.stem)]
    return dict.fromkeys(paths)


def _kind(label: str) -> str | None:
    match = _KIND.fullmatch(heading(label))
    return match[1] if match else None


def _add(path: Path, text: str, export: Export) -> bool:
    """False if it is no part of an export."""
    kind = _kind(path.stem)
    if kind and kind not in _WIDTHS:
        return True
    if not text.strip():
        raise InputError(f"{path} is empty.")
    if not kind and not _kind(re.split(r"[,;\t|]", text.lstrip(), maxsplit=1)[0]):
        return False
    rows = _rows(path, text)
    if kind and any(_HEADER.fullmatch(heading(cell)) for cell in rows[0]):
        rows = _in_order(kind, rows)
    for number, row in enumerate(rows, 1):
        its_kind, cells = (kind, row) if kind else (_kind(row[0]) or "", row[1:])
        is_short = len(cells) < _WIDTHS.get(its_kind, 0) or (kind and len(row) < len(rows[0]))
        if is_short or not its_kind:
            raise InputError(f"{path}, row {number} is cut short, or is not Manta's.")
        export[its_kind].append(cells)
    return True


def _rows(path: Path, text: str) -> list[list[str]]:
    delimiter = delimiter_of(text.lstrip().partition("\n")[0])
    # Manta escapes with a backslash, but a spreadsheet leaves one in a name as it is.
    text = re.sub(r"\\(.)", lambda m: m[0] if m[1] in '\\"' else "\\" + m[0], text)
    stream = io.StringIO(text, newline="")
    # A row may hold a whole script.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(
        stream, delimiter=delimiter, escapechar="\\", skipinitialspace=True, strict=True
    )
    try:
        return [[cell.strip() for cell in row] for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise InputError(f"{path} is cut short or damaged ({error}). Export it again.") from None


def _in_order(kind: str, rows: list[list[str]]) -> list[list[str]]:
    header, *body = rows
    names = list(map(heading, header))
    fits = [[at for at, name in enumerate(names) if re.search(w, name)] for w in _HEADINGS[kind]]
    if not all(fits):
        return body
    return [[row[at[0]] for at in fits] if len(row) >= len(header) else [] for row in body]
