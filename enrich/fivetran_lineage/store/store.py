"""The store: the sidecar's own tables in the user's warehouse.

The dbt package declares and creates them, in `models/store/`. A record is a named tuple whose
fields are columns of its table. runs.py tells how a write takes effect.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice, product
from typing import Any, NamedTuple, TypeVar

from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.store import runs
from fivetran_lineage.store.cache import CACHED, Cache, CachedTable, Within
from fivetran_lineage.store.layout import Layout
from fivetran_lineage.store.lease import Lease, LeaseRow
from fivetran_lineage.store.lease import now as now
from fivetran_lineage.store.long_texts import PIECES, LongTexts
from fivetran_lineage.store.relations import StoreRelations
from fivetran_lineage.store.runs import (
    ADDED,
    PLAIN_TABLES,
    RECORD_TYPE,
    RETIRED,
    SWEEP_AT,
    WRITING,
    Run,
)
from fivetran_lineage.store.versions import BUILD_IT, FORMAT
from fivetran_lineage.warehouses.base import Row, Warehouse

#: Few enough for every warehouse to take in one statement.
_ROWS_PER_PRINTED_INSERT = 2_000
_ROWS_HELD, _IDS_HELD = 50_000, 200_000
#: Beyond so many, a table's new rows are not padded to go with those of others.
_ROWS_TOGETHER = 2_000
#: The columns that hold the id of a table or a column, and so repeat from one table to the next.
_NODE_IDS = {"column_id", "table_id", "from_id", "to_id", "subject_id", "origin_id", "source_id"}

R = TypeVar("R", bound=NamedTuple)


class _Definition(NamedTuple):
    name: str
    sql_text: str


class Store(StoreRelations):
    def __init__(self, warehouse: Warehouse, layout: Layout) -> None:
        super().__init__(warehouse, layout)
        #: The tables that the run has written so far.
        self.changed: set[str] = set()
        self.long_texts = LongTexts(self)
        self._ids: dict[object, object] = {}
        self._run: Run | None = None
        self._cache: Cache | None = None
        self._refill_is_put_off = False
        self._leases = self._path("leases")
        #: As it was last seen or left here.
        self._lease_row = self._read_lease(WRITING)

    @property
    def last_run(self) -> int | None:
        """The last that had changed the store when it was opened or written here."""
        return self._lease_row.last_run

    def use_cache(self) -> None:
        """For the job. Outside a run, some tables then stay as they were until `catch_up`."""
        self._cache = self._cache or Cache(self._layout.tables, self.warehouse)

    def catch_up(self) -> None:
        if self._cache and self._cache.tables and not self._run:
            ((last_run,),) = self.select("leases", ["last_run"], f"purpose = '{WRITING}'")
            self._drop_cache(unless=last_run)

    def _drop_cache(self, unless: int | None = -1) -> None:
        if self._cache and self._cache.last_run != unless:
            self._cache.tables = None

    def _cached(self, name: str, where: str = "true") -> CachedTable | None:
        if not (cache := self._cache) or name not in CACHED or where != "true":
            return None
        if self._run:
            self._begun()
        if cache.tables is None:
            sql = cache.query(self.name, f"{self._leases} where purpose = '{WRITING}'")
            cache.fill(row for rows in self.chunks(sql) for row in rows)
        return (cache.tables or {}).get(name)

    def name(self, name: str, alias: str | None = None) -> str:
        """What follows FROM or JOIN, alias and all. Within `writing()`, it has the run's rows too.

        A model is the warehouse's own view, so it has committed rows only, even for the writer.
        """
        run = self._begun() if self._run else None
        rows = self._path(name)
        if (table := self._layout.tables.get(name)) and name not in PLAIN_TABLES:
            self._flush(name)
            visible = self._own(name, run.rows if run else runs.committed_rows(self._leases))
            rows = f"(select {', '.join(table.columns)} from {rows} where {visible})"
        return f"{rows} as {alias or name}"

    def _own(self, name: str, where: str) -> str:
        is_shared = self._layout.tables[name].is_shared
        return f"{RECORD_TYPE} = '{name}' and {where}" if is_shared else where

    def query(self, sql: str) -> list[Row]:
        """For a SELECT that is put together from `name`."""
        with self._explained(sql):
            return self.long_texts.whole(self.warehouse.query(sql))

    def chunks(self, sql: str) -> Iterator[list[Row]]:
        """As `query`, some rows at a time. Take them all before the next statement."""
        with self._explained(sql):
            yield from map(self.long_texts.whole, filter(None, self.warehouse.chunks(sql)))

    def select(self, name: str, columns: Iterable[str], where: str = "true") -> list[Row]:
        return self.query(self._select(name, columns, where))

    def read(self, name: str, record: type[R], where: str = "true") -> list[R]:
        return list(map(partial(tuple.__new__, record), self.stream(name, record._fields, where)))

    def read_matching(
        self, name: str, record: type[R], column: str, keys: Collection[str], where: str = "true"
    ) -> list[R]:
        rows = self._matching(name, record._fields, [(column, keys)], where)
        return list(map(partial(tuple.__new__, record), rows))

    def _matching(
        self, name: str, columns: Sequence[str], within: Sequence[Within], where: str
    ) -> Iterable[Row]:
        if cached := self._cached(name, where):
            return cached.select(columns, within)
        stored = ((column, self.long_texts.as_stored(keys)) for column, keys in within)
        conditions = product(*(self.warehouse.in_conditions(*each) for each in stored), [where])
        return (row for c in conditions for row in self._stream(name, columns, " and ".join(c)))

    def stream(self, name: str, columns: Sequence[str], where: str = "true") -> Iterator[Row]:
        """For many rows. Take them all before the next statement."""
        return iter(self._matching(name, columns, (), where))

    def _stream(self, name: str, columns: Sequence[str], where: str) -> Iterator[Row]:
        """Equal values become one object, which halves the memory of a graph."""
        sql = self._select(name, columns, where)
        if len(self._ids) > _IDS_HELD:
            self._ids = {}
        for rows in self.chunks(sql):
            shared = (
                map((self._ids if column in _NODE_IDS else {}).setdefault, values, values)
                for column, values in zip(columns, zip(*rows, strict=True), strict=True)
            )
            yield from zip(*shared, strict=True)

    def _select(self, name: str, columns: Iterable[str], where: str) -> str:
        return f"select {', '.join(columns)} from {self.name(name)} where {where}"

    @contextmanager
    def writing(self, refresh: bool = True) -> Iterator[None]:
        """One run: all of the writes within, or none of them. A block within another is part of it.

        Its first read or write waits for any other writer. Without `refresh`, materialized models
        are left for the next block to refill.
        """
        if self._run:
            yield
            return
        run = self._run = Run(self.warehouse, self._leases)
        self.changed = set()
        try:
            with run.ending():
                yield
                left = self._lease_row
                if run.has_begun or left.dead_rows >= SWEEP_AT or (refresh and left.models_lag):
                    self._commit(self._begun(), refresh)
        except BaseException:
            self._drop_cache()
            raise
        finally:
            self._run = None

    def _begun(self) -> Run:
        run = self._run
        assert run, "It is only called within `writing()`."
        if not run.has_begun:
            # A later release may have upgraded the store since it was opened.
            same_format = f"(select max(format_version) from {self._path('formats')}) = {FORMAT}"
            row = run.begin(partial(self._read_lease, WRITING), self._lease_row, same_format)
            self._lease_row = LeaseRow(
                dead_rows=row.dead_rows, models_lag=row.models_lag, last_run=row.last_run
            )
            self._drop_cache(unless=row.last_run)
            if row.models_lag and not self._refill_is_put_off:  # This run may read them.
                self._require_views_of_runs()
                self._refill(self._definitions())
                run.lease.update("models_lag = false")
                self._lease_row = self._lease_row._replace(models_lag=False)
        return run

    def _commit(self, run: Run, refresh: bool) -> None:
        lag = bool((self.changed or self._lease_row.models_lag) and self.materialized_models())
        definitions = self._definitions() if lag and refresh else {}
        if definitions:  # Remembered, since the manifest loses compiled SQL at a `dbt parse`.
            kept = map(_Definition._make, definitions.items())
            self.replace("model_definitions", _Definition, kept)
        self._flush()
        dead_rows = self._lease_row.dead_rows + run.retired
        sweep = dead_rows >= SWEEP_AT
        run.commit(bool(self.changed), lag, release=not (sweep or definitions))
        last_run = run.id if self.changed else self._lease_row.last_run
        self._lease_row = LeaseRow(dead_rows=dead_rows, models_lag=lag, last_run=last_run)
        if self._cache:
            self._cache.last_run = last_run
        self._refill_is_put_off = lag and not refresh
        if sweep or definitions:  # The lease's row says that these are due, should we be killed.
            self._refill(definitions)
            if sweep:
                self._sweep()
            lag = self._refill_is_put_off
            run.lease.update(f"models_lag = {lag}" + ", dead_rows = 0" * sweep, release=True)
            self._lease_row = self._lease_row._replace(
                dead_rows=0 if sweep else dead_rows, models_lag=lag
            )

    def _flush(self, needed: str | None = None) -> None:
        """Sends the cache's changes, or only those to the relation of a table that has some."""
        tables = (self._cache and self._cache.tables) or {}
        due = {name: table for name, table in tables.items() if table.added or table.retired}
        if not due or (needed and needed not in due):
            return
        for path, names in grouped(due, self._path).items():
            if not needed or needed in names:
                with self._write() as run, self._explained(path):
                    self._send({name: due[name] for name in names}, run)

    def _send(self, tables: Mapping[str, CachedTable], run: Run) -> None:
        """They share a relation."""
        first = next(iter(tables))
        is_shared = self._layout.tables[first].is_shared
        key = f"{RECORD_TYPE} || row_id" if is_shared else "row_id"
        keys = [name * is_shared + id for name, table in tables.items() for id in table.retired]
        for condition in self.warehouse.in_conditions(key, sorted(keys)):
            self._retire(first, run, condition)
        few = {n: t for n, t in tables.items() if is_shared and 0 < len(t.added) <= _ROWS_TOGETHER}
        if columns := list(dict.fromkeys(c for table in few.values() for c in table.columns)):
            rows = [
                (name, *map(dict(zip(table.columns, row, strict=True)).get, columns))
                for name, table in few.items()
                for row in table.added.values()
            ]
            cut = self.long_texts.keep(rows)
            self.warehouse.insert(self.place(first), [RECORD_TYPE, *columns], cut, {ADDED: run.id})
        for name, table in tables.items():
            if table.added and name not in few:
                self._insert(name, run, table.columns, list(table.added.values()))
            table.added, table.retired = {}, set()

    def _uncache(self, name: str) -> None:
        """Before SQL changes a table."""
        self._flush(name)
        if self._cache and self._cache.tables:
            self._cache.tables.pop(name, None)

    def _sweep(self) -> None:
        paths = sorted(set(map(self._path, self._layout.tables.keys() - PLAIN_TABLES)))
        dead = [f"from {p} where {kind}" for p in paths for kind in runs.dead_rows(self._leases)]
        tests = (f"select {n} as place, count(*) as dead {rows}" for n, rows in enumerate(dead))
        for number, count in self.query(" union all ".join(tests)):
            if count:
                self._execute(f"delete {dead[number]}")
        for condition in self.long_texts.unused(self._layout.tables):
            self._execute(f"delete from {self._path(PIECES)} where {condition}")

    def erase_dead_rows(self) -> None:
        """Has the run, once it commits, delete every row that was ever replaced or abandoned."""
        with self.writing():
            self._begun().retired += SWEEP_AT

    @contextmanager
    def publishing(self) -> Iterator[None]:
        """Waits for any other run that is sending to outside systems. It may hold many runs."""
        lease = Lease(self.warehouse, self._leases, "publishing")
        with lease.released_after():
            lease.take(partial(self._read_lease, "publishing"), LeaseRow())
            yield

    def append(self, name: str, records: Sequence[NamedTuple]) -> None:
        if records:
            self.insert(name, records[0]._fields, records)

    def insert(self, name: str, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> None:
        if rows:
            with self._write() as run, self._explained(self._path(name)):
                self._uncache(name)
                self._insert(name, run, columns, rows)
                self.changed.add(name)

    def _insert(self, name: str, run: Run, columns: Sequence[str], rows: Sequence[Row]) -> None:
        kind = {RECORD_TYPE: name} if self._layout.tables[name].is_shared else {}
        cut = rows if name == PIECES else self.long_texts.keep(rows)
        self.warehouse.insert(self.place(name), columns, cut, {ADDED: run.id, **kind})

    def delete(self, name: str, row_ids: Collection[str], where: str = "true") -> None:
        with self.writing():
            for condition in self.warehouse.in_conditions("row_id", row_ids):
                self.delete_where(name, f"({where}) and {condition}")

    def delete_where(self, name: str, where: str) -> None:
        with self._write() as run:
            self._uncache(name)
            if self._retire(name, run, self._own(name, f"({where})")):
                self.changed.add(name)

    def _retire(self, name: str, run: Run, where: str) -> int:
        sql = f"update {self._path(name)} set {RETIRED} = {run.id} where {run.rows} and {where}"
        run.retired += (count := self._execute(sql))
        return count

    def update(self, name: str, to: str, row_ids: Collection[str], where: str = "true") -> None:
        """`to` is what follows SET. It is applied to the run's own copies of the rows."""
        table, declared = self._path(name), self._layout.tables[name]
        columns = ", ".join([*declared.columns, *[RECORD_TYPE] * declared.is_shared])
        with self.writing():
            for condition in self.warehouse.in_conditions("row_id", row_ids):
                with self._write() as run:
                    self._uncache(name)
                    chosen = self._own(name, f"({where}) and {condition}")
                    is_own = f"{ADDED} = {run.id}"
                    earlier = f"{chosen} and coalesce({ADDED}, 0) <> {run.id}"
                    if self._execute(
                        f"insert into {table} ({columns}, {ADDED}) "
                        f"select {columns}, {run.id} from {table} where {run.rows} and {earlier}"
                    ):
                        self.delete_where(name, earlier)
                    own = f"{is_own} and {RETIRED} is null and {chosen}"
                    if self._execute(f"update {table} set {to} where {own}"):
                        self.changed.add(name)

    def update_in_place(self, name: str, to: str, where: str) -> None:
        """For a table that people write to. It takes effect at once, whatever befalls the run."""
        sql = f"update {self._path(name)} set {to} where {where}"
        if self._run:
            with self._write():
                self._execute(sql)
        else:
            self._execute(sql)

    @property
    def run_id(self) -> int:
        return self._begun().id

    def unfinished_runs(self) -> dict[int, bool]:
        """Each run that has not committed, and whether it never will."""
        fields = ["open_run", "purpose"]
        rows = sorted(self.select("leases", fields, "open_run is not null"), reverse=True)
        return {run: purpose == runs.ABANDONED for run, purpose in rows}

    @contextmanager
    def _write(self) -> Iterator[Run]:
        with self.writing(), (run := self._begun()).write():
            yield run

    def _execute(self, sql: str) -> int:
        with self._explained(sql):
            return self.warehouse.execute(sql)

    def replace(
        self,
        name: str,
        record: type[R],
        records: Iterable[R],
        *within: Within,
        where: str = "true",
    ) -> None:
        """Makes a table, or a part of it, hold these records. It touches only rows that differ."""
        with self.writing():
            gone, new = self._difference(name, records, within, where)
            columns, cached = ["row_id", *record._fields], self._cached(name, where)
            while rows := list(islice(new, _ROWS_HELD)):
                if cached:
                    cached.add(columns, rows)
                    self.changed.add(name)
                else:
                    self.insert(name, columns, rows)
            if cached and gone:
                cached.retire(gone)
                self.changed.add(name)
            elif gone:
                self.delete(name, sorted(gone))

    def replacement_sql(
        self, name: str, record: type[R], records: Iterable[R], within: Within
    ) -> list[str]:
        """What `replace` would do to a table of text, as SQL for a person to read."""
        gone, new = self._difference(name, records, [within])
        table, literal, inserts = self._path(name), self.warehouse.literal, []
        while batch := list(islice(new, _ROWS_PER_PRINTED_INSERT)):
            rows = ",\n".join(f"  ({', '.join(map(literal, row))})" for row in batch)
            columns = ", ".join(["row_id", *record._fields])
            inserts.append(f"insert into {table} ({columns}) values\n{rows}")
        conditions = self.warehouse.in_conditions("row_id", sorted(gone))
        return [f"delete from {table} where {each}" for each in conditions] + inserts

    def _difference(
        self, name: str, records: Iterable[R], within: Sequence[Within], where: str = "true"
    ) -> tuple[set[str], Iterator[Row]]:
        """The ids that are no longer wanted, which are known once the new rows have been taken."""
        gone = {id for (id,) in self._matching(name, ["row_id"], within, where)}

        def new_rows() -> Iterator[Row]:
            seen = set()
            for each in records:
                row_id = digest(*each)
                if row_id in gone:
                    gone.remove(row_id)
                elif row_id not in seen:
                    yield (row_id, *each)
                seen.add(row_id)

        return gone, new_rows()

    def _definitions(self) -> dict[str, str]:
        """The SQL of each materialized model, with each after those that it reads."""
        known: dict[str, str] = dict(self.read("model_definitions", _Definition))
        found = {}
        for name in self.materialized_models():
            if not (sql := self._layout.models[name].sql or known.get(name)):
                raise InputError(f"{name} is a table here, and has no compiled SQL. {BUILD_IT}")
            found[name] = sql
        return found

    def _refill(self, definitions: dict[str, str]) -> None:
        """A root project's `+materialized` outranks ours. Its tables must not lag the store."""
        for name, sql in definitions.items():
            self.warehouse.overwrite(self.place(name), f"select * from ({sql}\n) m")
