"""Takes the rows of a log, and plays them in order of time."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.records import Record
from fivetran_lineage.integrations.readers.ingest.statements import dialect_of
from fivetran_lineage.integrations.readers.ingest.usage import Usage, identity
from fivetran_lineage.integrations.readers.query_log.formats import Query, queries
from fivetran_lineage.integrations.readers.query_log.lineage import Lineage, job_of_log
from fivetran_lineage.integrations.readers.query_log.sessions import Script, Sessions, Shape
from fivetran_lineage.integrations.readers.query_log.spool import Event, Spool
from fivetran_lineage.settings.ingest import IngestSource
from fivetran_lineage.sql.literals import shape_of

#: A session that was busy this near the log's end may go on in the next export.
_OPEN_SECONDS = 6 * 3600
_MAX_OPEN_EVENTS = 10_000
_BARE_SCRIPT = "a SCRIPT job has no rows for its statements. Export those too, with parent_job_id"


class Log:
    def __init__(self, source: IngestSource, flows: Flows, spool: Spool) -> None:
        self._source, self._flows, self._spool = source, flows, spool
        self._dialect, self._usage = dialect_of(source, flows), Usage(flows)
        self._shapes: dict[Shape, int] = {}
        self._accesses: dict[str, int] = {}
        self._scripts: set[int] = set()
        self._parents: set[int] = set()
        self._odd_status = ""
        self.rows = 0
        #: How many queries are not skipped, and how many of those tell nothing.
        self._wanted = self._blank = 0

    def add(self, records: Iterable[Record], name: str) -> None:
        self._spool.add(self._events(queries(self._spool.whole(records), name)))

    def _events(self, found: Iterable[Query]) -> Iterator[Event]:
        first, last = float("inf"), 0.0
        try:
            for number, query in enumerate(found):
                self.rows += 1
                if query.at:
                    first, last = min(first, query.at), max(last, query.at)
                if query.is_script:
                    self._scripts.add(identity(query.id))
                if query.parent:
                    self._parents.add(identity(query.parent))
                self._odd_status = self._odd_status or query.odd_status
                if not query.is_skipped:
                    self._wanted += 1
                    self._blank += not (query.text or query.access)
                yield self._event(query, number)
        finally:
            if last:
                self._usage.cover(first, last)

    def _event(self, query: Query, number: int) -> Event:
        shape = access = None
        if query.text and not query.is_skipped:
            dialect = (not self._source.dialect and query.system) or self._dialect
            sql = shape_of(query.text, dialect)
            shape = self._index(Shape(dialect, query.system, query.database, query.schema, sql))
        if query.access and not query.is_skipped:
            access = self._accesses.setdefault(query.access, len(self._accesses))
        id = identity(query.id or (query.at or number, query.session, query.text, query.access))
        session = _anonymous(query.session)
        return Event(id, query.at, session, shape, access, query.is_skipped, query.runs)

    def _index(self, shape: Shape) -> int:
        return self._shapes.setdefault(shape, len(self._shapes))

    def finish(self) -> None:
        state, usage = self._flows.reading.state, self._usage
        for text in self._flows.reading.take("open ").values():
            id, at, session, shape = json.loads(text)
            self._spool.add([Event(id, at, session, self._index(Shape(*shape)), None, False)])
        lineage = Lineage(self._source, self._flows, usage)
        for event, shape in self._play(lineage):
            state[f"open {event.id}"] = json.dumps([*event[:3], shape])
        if self._odd_status:
            lineage.gap(f"queries with an unknown status, such as {self._odd_status}, were skipped")
        if self._blank and self._blank == self._wanted:
            lineage.gap("no query in the export has its text, which the role may not see")
        lineage.finish()
        usage.finish()
        self._report_bare_scripts()

    def _report_bare_scripts(self) -> None:
        """The gap lasts until an export brings the statements of each."""
        state = self._flows.reading.state
        bare = self._scripts.union(map(int, self._flows.reading.take("script "))) - self._parents
        state.update({f"script {id}": "" for id in sorted(bare)})
        if bare:
            self._flows.gap(job_of_log(self._flows).id, _BARE_SCRIPT)

    def _play(self, lineage: Lineage) -> list[tuple[Event, Shape]]:
        """Returns the events that made each open session what it is."""
        shapes, accesses, sessions = list(self._shapes), list(self._accesses), Sessions()
        changes: list[tuple[Event, Shape]] = []
        busy: dict[str, float] = {}
        for event in self._spool.in_order():
            is_new = self._usage.is_new(event.id, event.at)
            self._usage.remember(event.id, event.at)
            access = "" if event.access is None else accesses[event.access]
            scripts: list[Script] = []
            if event.shape is not None:
                scripts, has_changed = sessions.run(event.session, shapes[event.shape])
                if has_changed:
                    changes.append((event, shapes[event.shape]))
                if event.at and (has_changed or event.session in busy):
                    busy[event.session] = event.at
            if access and not scripts:
                scripts = [()]
            for script in scripts:
                lineage.add(script, access, event.at, event.runs * is_new)
        for reason in sessions.gaps:
            lineage.gap(reason)
        since = max(busy.values(), default=0) - _OPEN_SECONDS
        still_open = [each for each in changes if busy.get(each[0].session, since) > since]
        if len(still_open) > _MAX_OPEN_EVENTS:
            lineage.gap("its open sessions hold too many statements to carry into the next read")
        return still_open[-_MAX_OPEN_EVENTS:]


def carried_times(state: Mapping[str, str]) -> set[float]:
    """When the statements ran that made the sessions which the last read left open."""
    times = (json.loads(text)[1] for key, text in state.items() if key.startswith("open "))
    return set(filter(None, times))


@lru_cache(maxsize=4096)
def _anonymous(session: str) -> str:
    """A session may be known only by its user, whose name need not be kept."""
    return str(identity(session))
