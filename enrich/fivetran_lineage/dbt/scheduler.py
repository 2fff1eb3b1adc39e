"""Traces many queries in dependency order, from the cache or on several cores."""

import os
from collections.abc import Callable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

from fivetran_lineage.dbt.requests import Request, schema_hash
from fivetran_lineage.dbt.trace_cache import Inputs, Trace, TraceCache, decode
from fivetran_lineage.dbt.worker import run_request
from fivetran_lineage.sql.results import Statement
from fivetran_lineage.sql.schema import TableSchema, table_in

if TYPE_CHECKING:
    from fivetran_lineage.dbt.workers import Workers

#: With less SQL than this for each worker, starting them costs more time than it saves.
CHARACTERS_PER_WORKER = 500_000
_MAX_WORKERS = 8
_CHARACTERS_PER_TASK = 40_000
#: Models that read one another in a circle need several passes, and may never settle.
_MAX_PASSES = 10

Schemas = dict[str, TableSchema]
Requests = Mapping[str, Request]
#: For each request, the ids of the tables that it is known to read.
Reads = dict[str, list[str]]
Traced = Iterator[tuple[str, Trace]]


class Scheduler:
    def __init__(self, schemas: Schemas, cache: TraceCache) -> None:
        self._schemas = schemas
        self._cache = cache
        self._workers: Workers | None = None
        self._hashes: dict[str, tuple[TableSchema | None, str]] = {}
        self._done: dict[str, tuple[Request, Inputs]] = {}
        self._characters_missed = 0

    def trace_all(
        self, requests: Requests, parents: Reads, on_traced: Callable[[str, Statement], None]
    ) -> list[str]:
        """Calls `on_traced`, which may change the schemas, until every trace agrees with them.

        Returns the ids of those that never did.
        """
        reads = dict(parents)
        self._hire(sum(len(r.sql) for r in requests.values() if not self._cache.has(r)))
        for _ in range(_MAX_PASSES):
            for id, trace in self._pass(requests, reads):
                self._done[id] = requests[id], trace.inputs
                on_traced(id, trace.statement)
            unsettled = [id for id in requests if not self._is_done(id, requests[id])]
            if not unsettled:
                break
            # SQL that names a model without `ref` shows its true place in the order only now.
            reads = {id: [*parents[id], *self._done[id][1]] for id in requests}
        return unsettled

    def forget(self) -> None:
        self._done.clear()

    def close(self) -> None:
        if self._workers:
            self._workers.close()

    def _pass(self, requests: Requests, reads: Reads) -> Traced:
        order = _order(reads)
        while order.is_active():
            ready, misses = order.get_ready(), {}
            for id in ready:
                if self._is_done(id, requests[id]):
                    order.done(id)
                elif cached := self._cache.get(requests[id], self._holds):
                    yield id, cached
                    order.done(id)
                else:
                    misses[id] = requests[id]
            for id, trace in self._start(misses, reads) if ready else self._collect(reads):
                yield id, trace
                order.done(id)

    def _start(self, requests: Requests, reads: Reads) -> Traced:
        """Hands the requests to the workers. With none, it traces them here and now."""
        size = sum(len(request.sql) for request in requests.values())
        self._characters_missed += size
        self._hire(self._characters_missed)  # Changed schemas make misses that were not foreseen.
        if not self._workers:
            return self._trace_here(requests)
        for task in _split(requests, min(_CHARACTERS_PER_TASK, size / len(self._workers))):
            self._workers.submit(self._task(task, reads))
        return iter(())

    def _hire(self, characters: int) -> None:
        if self._workers is None and characters >= 2 * CHARACTERS_PER_WORKER:
            count = min(_usable_cores(), _MAX_WORKERS, characters // CHARACTERS_PER_WORKER)
            if count > 1:
                from fivetran_lineage.dbt.workers import Workers

                self._workers = Workers(count)

    def _task(self, requests: Requests, reads: Reads) -> tuple[Requests, Schemas]:
        ids = (read for id in requests for read in (id, *reads[id]))
        return requests, {id: found for id in ids if (found := table_in(self._schemas, id))}

    def _collect(self, reads: Reads) -> Traced:
        assert self._workers, "only a worker leaves a request unfinished"
        (requests, sent), documents = self._workers.wait()
        if documents is None:
            yield from self._trace_here(requests)
            return
        for (id, request), document in zip(requests.items(), documents, strict=True):
            trace = decode(document)
            if unsent := [t for t in trace.inputs if t not in sent and table_in(self._schemas, t)]:
                reads[id] = [*reads[id], *unsent]
                self._workers.submit(self._task({id: request}, reads))
            else:
                self._cache.put(request, trace, document)
                yield id, trace

    def _trace_here(self, requests: Requests) -> Traced:
        for id, request in requests.items():
            trace = run_request(request, self._schemas)
            self._cache.put(request, trace)
            yield id, trace

    def _is_done(self, id: str, request: Request) -> bool:
        return id in self._done and self._done[id][0] == request and self._holds(self._done[id][1])

    def _holds(self, inputs: Inputs) -> bool:
        return all(self._hash(id) == seen for id, seen in inputs.items())

    def _hash(self, id: str) -> str:
        schema = table_in(self._schemas, id)
        if id not in self._hashes or self._hashes[id][0] is not schema:
            self._hashes[id] = schema, schema_hash(schema)
        return self._hashes[id][1]


def _usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores or 1


def _order(reads: Reads) -> "TopologicalSorter[str]":
    parents = {id: {p: None for p in ids if p in reads and p != id} for id, ids in reads.items()}
    while True:
        order = TopologicalSorter(parents)
        try:
            order.prepare()
        except CycleError as error:  # Hard-coded names can close a circle that dbt does not see.
            parent, child = error.args[1][:2]
            del parents[child][parent]
        else:
            return order


def _split(requests: Requests, characters: float) -> Iterator[Requests]:
    """Tasks big enough to be worth sending, and small enough to keep every worker busy."""
    task: dict[str, Request] = {}
    size = 0
    for id, request in requests.items():
        task[id] = request
        size += len(request.sql)
        if size >= characters:
            yield task
            task, size = {}, 0
    if task:
        yield task
