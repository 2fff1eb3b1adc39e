"""Streams the rows of an export in CSV or JSON, whatever its encoding and separator."""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, TextIO

from fivetran_lineage.integrations.readers.ingest.inputs import refuse
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import NOT_UNICODE, read_bytes
from fivetran_lineage.io.sheets import delimiter_of, heading

Record = dict[str, Any]

SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".gz")
EXPORT_AGAIN = "Export it again, and not through a spreadsheet."
_MAX_ROW = 64 * 2**20
_CHUNK = 2**20
_BETWEEN = re.compile(r"[\s,\[\]]*")
#: As a spreadsheet saves a long number.
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d+")
_WRAPPER = re.compile(r'\s*\{\s*"(?:data|rows|records|results|queries|jobs|res)"\s*:\s*\[', re.I)


def records(path: Path, wanted: str, signs: Collection[str]) -> Iterator[Record]:
    """Each row, by `key`. One of `signs` must be among its headings."""
    count = 0
    try:
        with _open(path) as file:
            is_json = file.read(4096).lstrip()[:1] in ("[", "{")
            file.seek(0)
            for record in _json(file, path) if is_json else _csv(file, path, signs):
                if count or not record.keys().isdisjoint(signs):
                    count += 1
                    yield record
    except UnicodeError:
        raise InputError(f"{path}, after {count:,} rows: {NOT_UNICODE}") from None
    except (OSError, EOFError, zlib.error, csv.Error) as error:
        if "field limit" in str(error):
            size = f"{_MAX_ROW >> 20} MB"
            raise InputError(f"{path} has a row of over {size}, or a quote left open.") from None
        raise InputError(f"{path} is cut short or damaged after {count:,} rows.") from None
    if not count:
        refuse(path, wanted)


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """The same for QUERY_TEXT, Query Text and queryText."""
    return heading(name).replace("_", "")


def refuse_rounded(export: str, *ids: str) -> None:
    """Two ids that differ in their last digits would be taken for one."""
    if rounded := next(filter(_ROUNDED.fullmatch, ids), None):
        raise InputError(f"{export} has the id {rounded}, which has lost digits. {EXPORT_AGAIN}")


def flat(record: Record, prefix: str = "") -> Record:
    found: Record = {}
    for name, value in record.items():
        if isinstance(value, dict):
            found |= flat(value, prefix + key(name))
        else:
            found[prefix + key(name)] = value
    return found


def nested(value: Any, kind: Callable[[], Any]) -> Any:
    """A list or an object, which CSV holds as JSON text."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = json.loads(value)
    return value if isinstance(value, type(kind())) else kind()


def _open(path: Path) -> TextIO:
    is_zipped = read_bytes(path, 2) == b"\x1f\x8b"
    file: Any = gzip.open(path) if is_zipped else path.open("rb")  # noqa: SIM115
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    return io.TextIOWrapper(file, encoding, newline="")


def _csv(file: TextIO, path: Path, signs: Collection[str]) -> Iterator[Record]:
    csv.field_size_limit(_MAX_ROW)
    for _ in range(10):  # A title or Excel's `sep=` may come first.
        line = file.readline(_CHUNK)
        delimiter = delimiter_of(line)
        header = [key(cell) for cell in line.split(delimiter)]
        if not set(header).isdisjoint(signs):
            break
    else:
        return
    has_rows = False
    for number, cells in enumerate(csv.reader(file, delimiter=delimiter, strict=True), 2):
        if len(cells) == len(header):
            has_rows = True
            yield dict(zip(header, cells, strict=False))
        elif any(map(str.strip, cells)):
            raise InputError(f"{path}, row {number}: its cells do not fit the header.")
    if not has_rows:
        raise InputError(f"{path} has a header and no rows. Check the query that exported it.")


def _json(file: TextIO, path: Path) -> Iterator[Record]:
    """An array, a line for each object, or an object that begins with the array."""
    decoder, text = json.JSONDecoder(), file.read(_CHUNK)
    wrapper = _WRAPPER.match(text)
    at, is_open = wrapper.end() if wrapper else 0, bool(wrapper) or text.lstrip()[:1] == "["
    while True:
        between = _BETWEEN.match(text, at)
        if between and between[0]:
            at, is_open = between.end(), is_open and "]" not in between[0]
        if wrapper and not is_open:
            return
        try:
            value, at = decoder.raw_decode(text, at)
        except ValueError:
            if len(text) - at >= _MAX_ROW:
                size = f"{_MAX_ROW >> 20} MB"
                raise InputError(f"{path} has a row of over {size}, or is not JSON.") from None
            more = file.read(max(_CHUNK, len(text) - at))
            if not more and (is_open or at < len(text)):
                raise InputError(f"{path} is cut short, or is not valid JSON.") from None
            if not more:
                return
            text, at = text[at:] + more, 0
        else:
            if isinstance(value, dict):
                yield flat(value)
