"""Remembers traces between runs, in a file beside the manifest.

Each line is a key, a checksum and JSON. A line that is damaged is only a miss.
"""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from fivetran_lineage import __version__
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.io.files import write_cache
from fivetran_lineage.sql.results import InputColumn, Output, Statement

FILE_NAME = "lineage_cache.tsv"
_KEY_LENGTH = len(digest())

#: A hash of the schema of each table that was looked up. A trace holds while they do.
Inputs = dict[str, str]


class Trace(NamedTuple):
    statement: Statement
    inputs: Inputs


class TraceCache:
    def __init__(self, path: Path | None, remembers: bool = False) -> None:
        """With no path, no file is read or kept. If it `remembers`, it gives out new traces too."""
        self._path, self._remembers = path, remembers
        #: A model that reads itself is traced before its columns are known and after, so one key
        #: can have several lines.
        self._old: dict[bytes, list[bytes]] = {}
        self._used: set[bytes] = set()
        self._is_changed = False
        if path:
            with suppress(OSError):
                for line in path.read_bytes().split(b"\n"):
                    self._old.setdefault(line[:_KEY_LENGTH], []).append(line)

    def has(self, request: Iterable[object]) -> bool:
        return bool(self._old) and _key(request) in self._old

    def get(self, request: Iterable[object], holds: Callable[[Inputs], bool]) -> Trace | None:
        for line in self._old.get(_key(request), ()) if self._old else ():
            trace = _read(line)
            if trace and holds(trace.inputs):
                self._used.add(line)
                return trace
        return None

    def put(self, request: Iterable[object], trace: Trace, document: bytes | None = None) -> None:
        if self._path or self._remembers:
            self._used.add(line := _line(_key(request), document or encode(trace)))
            if self._remembers:
                self._old.setdefault(line[:_KEY_LENGTH], []).append(line)
                self._is_changed = True

    def save(self) -> None:
        """Keeps what this run used."""
        known = {line for lines in self._old.values() for line in lines}
        if self._path and (self._is_changed or self._used != known):
            write_cache(self._path, b"\n".join(sorted(self._used)))


def encode(trace: Trace) -> bytes:
    fields = (_fields(trace.statement), trace.inputs)
    return json.dumps(fields, separators=(",", ":"), check_circular=False).encode()


def _fields(s: Statement) -> tuple[object, ...]:
    columns = [(c.name, c.sources, c.gaps, c.is_recast) for c in s.columns]
    hooks = (list(map(_fields, s.writes)), s.doubts)
    return (s.target, columns, s.table_sources, s.tables, s.gaps, s.complete, s.named, *hooks)


def decode(document: bytes) -> Trace:
    fields, inputs = json.loads(document.decode())
    return Trace(_statement(fields), inputs)


def _statement(fields: list[Any]) -> Statement:
    target, columns, table_sources, tables, gaps, complete, named, writes, doubts = fields
    source = InputColumn._make
    outputs = tuple([Output(n, (*map(source, s),), (*why,), r) for n, s, why, r in columns])
    own = (outputs, (*map(source, table_sources),), (*tables,), (*gaps,), complete, (*named,))
    return Statement(target, *own, writes=(*map(_statement, writes),), doubts=(*doubts,))


def _key(request: Iterable[object]) -> bytes:
    return digest(tracer_version(), *request).encode()


def _line(key: bytes, document: bytes) -> bytes:
    return b"%b\t%08x\t%b" % (key, crc32(document, crc32(key)), document)


def _read(line: bytes) -> Trace | None:
    with suppress(ValueError, TypeError):
        key, _, document = line.split(b"\t")
        return decode(document) if line == _line(key, document) else None
    return None


@cache
def tracer_version() -> str:
    """Our version and code, and sqlglot's version, which is read without the cost of importing."""
    here = Path(__file__).parent
    folders = (here, here.parent / "sql", here.parent / "graph")
    files = [file for folder in folders for file in sorted(folder.glob("*.py"))]
    if (sqlglot := find_spec("sqlglot")) and sqlglot.origin:
        files += Path(sqlglot.origin).parent.glob("_version.py")
    return digest(__version__, *(crc32(file.read_bytes()) for file in files))
