"""Keeps each origin's reading, so that a sync needs none of them to be there."""

import json
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from fivetran_lineage.graph.model import Column, Dependency, Edge, Gap, Table
from fivetran_lineage.integrations.readers.ingest.reading import Candidate, Reading, Run, Use, Word
from fivetran_lineage.io.timestamps import parse_moment
from fivetran_lineage.store.store import Store


class _Row(NamedTuple):
    origin: str
    part: str
    #: One record's fields, as a JSON array.
    fields: str


class _Usage(NamedTuple):
    column_id: str
    read_count: int
    last_read_at: datetime | None


class _JobRun(NamedTuple):
    job_id: str
    status: str
    ended_at: datetime | None


def load_readings(store: Store, part: str | None = None) -> dict[str, Reading]:
    readings: dict[str, Reading] = {}
    where = f"part = {store.warehouse.literal(part)}" if part else "true"
    for origin, name, fields in sorted(store.read("readings", _Row, where)):
        if origin not in readings:
            readings[origin] = Reading()
        _put(readings[origin], name, json.loads(fields))
    return readings


def _rows(readings: Mapping[str, Reading]) -> Iterator[_Row]:
    for origin, reading in readings.items():
        yield from (_Row(origin, part, _as_json(record)) for part, record in _records(reading))


def _as_json(record: Any) -> str:
    """A record with no use for the fields that format 2 added keeps the row that it had."""
    fields = getattr(record, "_fields", ())
    last = next((name for name in ("revision", "via_star") if name in fields), None)
    end = fields.index(last) + 1 if last else len(record)
    return json.dumps(record if any(record[end:]) else record[:end])


def save_readings(store: Store, readings: Mapping[str, Reading]) -> None:
    store.replace("readings", _Row, _rows(readings))
    # Two exports of one log overlap, so their counts cannot be added.
    uses = sorted((use for each in readings.values() for use in each.uses), key=lambda u: u.reads)
    usage = {id: _Usage(id, reads, parse_moment(last)) for id, reads, last in uses}
    store.replace("column_usage", _Usage, usage.values())
    runs = sorted(
        (run for each in readings.values() for run in each.runs), key=lambda r: r[2] or ""
    )
    latest = {id: _JobRun(id, status, parse_moment(ended)) for id, status, ended in runs}
    store.replace("job_runs", _JobRun, latest.values())


def _lists(reading: Reading) -> dict[str, tuple[Any, list[Any]]]:
    graph = reading.graph
    return {
        "edge": (Edge, graph.edges),
        "dependency": (Dependency, graph.dependencies),
        "gap": (Gap, graph.gaps),
        "use": (Use, reading.uses),
        "run": (Run, reading.runs),
        "word": (Word, reading.words),
        "candidate": (Candidate, reading.candidates),
    }


def _records(reading: Reading) -> Iterator[tuple[str, object]]:
    yield from (("table", table) for table in reading.graph.tables.values())
    yield from (("column", column) for column in reading.graph.columns.values())
    yield from (("state", item) for item in reading.state.items())
    for part, (_, records) in _lists(reading).items():
        yield from ((part, record) for record in records)


def _put(reading: Reading, part: str, fields: list[Any]) -> None:
    if part == "table":
        reading.graph.tables[fields[0]] = Table(*fields)
    elif part == "column":
        reading.graph.columns[fields[0]] = Column(*fields)
    elif part == "state":
        reading.state[fields[0]] = fields[1]
    else:
        record, records = _lists(reading)[part]
        records.append(record(*fields))
