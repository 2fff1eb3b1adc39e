"""Counts the reads of each column, once for each event however often it is exported."""

import json
from datetime import UTC, datetime
from hashlib import blake2b
from heapq import heappush, heappushpop

from fivetran_lineage.graph.ids import split_column_id, split_name
from fivetran_lineage.integrations.readers.ingest.flows import Flows

#: So many of the latest events are known by id. Earlier ones are known by the times covered.
REMEMBERED = 50_000
_PER_KEY = 200
_NO_TIME = 1e12


def identity(*parts: object) -> int:
    digest = blake2b(repr(parts).encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


class Usage:
    def __init__(self, flows: Flows) -> None:
        self._flows, self._state = flows, flows.reading.state
        chunks = flows.reading.take("seen ").values()
        self._seen: dict[int, float] = {id: at for each in chunks for id, at in json.loads(each)}
        self._horizon, self._spans = json.loads(self._state.pop("covered", "[0, []]"))
        self._latest: list[tuple[float, int]] = []
        self._new_spans: list[list[float]] = []
        self._reads = {k: json.loads(v) for k, v in flows.reading.take("read ").items()}

    def is_new(self, id: int, at: float | None) -> bool:
        is_old = at and at <= self._horizon and any(a <= at <= b for a, b in self._spans)
        return not is_old and id not in self._seen

    def remember(self, id: int, at: float | None) -> None:
        if not at:
            self._seen[id] = _NO_TIME
        elif id not in self._seen:
            # One more than is kept, so that the time of the last to be forgotten is known.
            push = heappush if len(self._latest) <= REMEMBERED else heappushpop
            push(self._latest, (at, id))

    def cover(self, first: float, last: float) -> None:
        """Says that an export held the events between two times."""
        self._new_spans.append([first, last])

    def count(self, system: str | None, column: str, reads: int, at: float | None) -> None:
        """`column` is an id as the log names it, which is matched anew by each run."""
        name = f"{system or ''} {column}"
        before, last = self._reads.get(name, (0, 0))
        self._reads[name] = (before + reads, max(last, at or 0))

    def finish(self) -> None:
        for name, (reads, last) in self._reads.items():
            self._state[f"read {name}"] = json.dumps([reads, last])
            system, _, column = name.partition(" ")
            if reads and (id := self._match(system or None, column)):
                self._flows.used(id, reads, datetime.fromtimestamp(last, UTC) if last else None)
        timed = [(at, id) for id, at in self._seen.items() if at != _NO_TIME]
        timed = sorted(timed + self._latest)
        horizon = max([self._horizon, *(at for at, _ in timed[:-REMEMBERED][-1:])])
        kept = [(id, at) for at, id in timed[-REMEMBERED:]]
        kept += [(id, at) for id, at in self._seen.items() if at == _NO_TIME]
        for start in range(0, len(kept), _PER_KEY):
            self._state[f"seen {start}"] = json.dumps(kept[start : start + _PER_KEY])
        self._state["covered"] = json.dumps([horizon, _merged(self._spans + self._new_spans)])

    def _match(self, system: str | None, column: str) -> str | None:
        """A read of a table that the warehouse no longer has is no gap in anything's lineage."""
        table, name = split_column_id(column)
        flows, parts = self._flows, split_name(table)
        known = {each.lower() for each in flows.columns_of(parts, system, None)}
        if flows.matcher.catalog is not None and name.lower() not in known:
            return None
        return flows.column(flows.table(*parts, system=system), name)


def _merged(spans: list[list[float]]) -> list[list[float]]:
    merged: list[list[float]] = []
    for first, last in sorted(spans):
        if merged and first <= merged[-1][1]:
            merged[-1][1] = max(last, merged[-1][1])
        else:
            merged.append([first, last])
    return merged
