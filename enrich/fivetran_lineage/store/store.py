"""The store: the sidecar's own tables in the user's warehouse.

The dbt package declares and creates them, in `models/store/`. A record is a named tuple whose
fields are columns of its table. runs.py tells how a write takes effect.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.ids import table_id
from fivetran_lineage.graph.relations import Catalog, Relation, RelationColumn
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.store import runs
from fivetran_lineage.store.layout import Layout
from fivetran_lineage.store.lease import Lease, LeaseRow
from fivetran_lineage.store.lease import now as now
from fivetran_lineage.store.runs import ADDED, PLAIN_TABLES, RETIRED, SWEEP_AT, WRITING, Run
from fivetran_lineage.store.versions import (
    BUILD_IT,
    FORMAT,
    require_known_format,
    require_same_release,
    require_todays_format,
)
from fivetran_lineage.warehouses.base import Row, Warehouse, WarehouseError

_STORE_MODEL = "int_fivetran_lineage__store"
#: Few enough for every warehouse to take in one statement.
_ROWS_PER_PRINTED_INSERT = 2_000
_ROWS_HELD, _IDS_HELD = 50_000, 200_000
#: The columns that hold the id of a table or a column, and so repeat from one table to the next.
_NODE_IDS = {"column_id", "table_id", "from_id", "to_id", "subject_id", "origin_id", "source_id"}

R = TypeVar("R", bound=NamedTuple)
#: The rows whose column of this name has one of these values.
Within = tuple[str, Collection[str]]


class _Definition(NamedTuple):
    name: str
    sql_text: str


class Store:
    def __init__(self, warehouse: Warehouse, layout: Layout) -> None:
        self.warehouse = warehouse
        self._layout = layout
        #: The tables that the run has written so far.
        self.changed: set[str] = set()
        self._ids: dict[object, object] = {}
        self._run: Run | None = None
        self._refill_is_put_off = False
        self._may_have_tables = any(m.reads_store and not m.is_view for m in layout.models.values())
        if "leases" not in layout.tables:
            self._require_built("")
            raise InputError(f"The manifest is of an earlier release of the package. {BUILD_IT}")
        self._leases = self._path("leases")
        #: As it was last seen or left here.
        self._lease_row = self._read_lease(WRITING)

    def _read_lease(self, purpose: str) -> LeaseRow:
        """The one statement that opens the store, with all that has to be checked first."""
        built = self._path(_STORE_MODEL)
        rows = self.query(
            f"select (select max(format_version) from {self._path('formats')}), "
            f"(select max(package_version) from {built}), "
            f"(select max(materialized_models) from {built}), {', '.join(LeaseRow._fields)} "
            f"from {self._leases} where purpose = '{purpose}'"
        )
        if not rows:
            raise InputError(f"The store is only half made. {BUILD_IT}")
        format, release, materialized, *lease = rows[0]
        require_known_format(format)
        require_same_release(release)
        require_todays_format(format)
        self._may_have_tables |= bool(materialized)
        return LeaseRow(*lease)

    def relation(self, name: str) -> Relation:
        """A table of the store with its declared columns, or a model as the warehouse lists it."""
        place = self.place(name)
        if table := self._layout.tables.get(name):
            return place._replace(columns=tuple(map(RelationColumn, table.columns)))
        if place.id not in self._catalog:
            raise InputError(f"{place.id} is not in the warehouse. {BUILD_IT}")
        return self._catalog[place.id]

    def place(self, name: str) -> Relation:
        if not (declared := self._layout.tables.get(name) or self._layout.models.get(name)):
            raise InputError(f"The manifest has no {name}. {BUILD_IT}")
        return self.warehouse.relation_named(declared.relation_name)

    def _path(self, name: str) -> str:
        """Of the table itself, with the rows that do not count."""
        return self.warehouse.name(self.place(name))

    @cached_property
    def _catalog(self) -> Catalog:
        """Hundreds of rows, which an ordinary command does without."""
        places = list(map(self.place, [*self._layout.tables, *self._layout.models]))
        return self.warehouse.catalog({p.database for p in places}, {p.schema for p in places})

    @contextmanager
    def _explained(self, sql: str) -> Iterator[None]:
        try:
            yield
        except WarehouseError:
            with suppress(WarehouseError):
                self._require_built(sql)
            raise

    def _require_built(self, sql: str) -> None:
        """Raises if the store is another release's, or lacks something that the SQL names."""
        self.__dict__.pop("_catalog", None)
        held = {
            name: {column.name.lower() for column in found.columns}
            for name in (*self._layout.tables, *self._layout.models)
            if (found := self._catalog.get(self.place(name).id))
        }
        for name, column, require in (
            ("formats", "format_version", require_known_format),
            (_STORE_MODEL, "package_version", require_same_release),
            ("formats", "format_version", require_todays_format),
        ):
            if column in held.get(name, ()):
                require(self.warehouse.query(f"select max({column}) from {self._path(name)}")[0][0])
        for name in (
            n for n in (*self._layout.tables, *self._layout.models) if self._path(n) in sql
        ):
            id, table = self.place(name).id, self._layout.tables.get(name)
            if name not in held:
                raise InputError(f"{id} is not in the warehouse. {BUILD_IT}") from None
            if table and (lacking := sorted(set(table.columns) - held[name])):
                raise InputError(f"{id} has no column {lacking[0]}. {BUILD_IT}") from None

    def name(self, name: str, alias: str | None = None) -> str:
        """What follows FROM or JOIN, alias and all. Within `writing()`, it has the run's rows too.

        A model is the warehouse's own view, so it has committed rows only, even for the writer.
        """
        run = self._begun() if self._run else None
        rows = self._path(name)
        if name in self._layout.tables and name not in PLAIN_TABLES:
            visible = run.rows if run else runs.committed_rows(self._leases)
            rows = f"(select * from {rows} where {visible})"
        return f"{rows} as {alias or name}"

    def query(self, sql: str) -> list[Row]:
        """For a SELECT that is put together from `name`."""
        with self._explained(sql):
            return self.warehouse.query(sql)

    def select(self, name: str, columns: Iterable[str], where: str = "true") -> list[Row]:
        return self.query(self._select(name, columns, where))

    def read(self, name: str, record: type[R], where: str = "true") -> list[R]:
        return list(map(partial(tuple.__new__, record), self.stream(name, record._fields, where)))

    def read_matching(
        self, name: str, record: type[R], column: str, keys: Collection[str], where: str = "true"
    ) -> list[R]:
        conditions = self.warehouse.in_conditions(column, keys)
        return [
            row for each in conditions for row in self.read(name, record, f"{each} and {where}")
        ]

    def stream(self, name: str, columns: Sequence[str], where: str = "true") -> Iterator[Row]:
        """For many rows. Equal values become one object, which halves the memory of a graph."""
        sql = self._select(name, columns, where)
        if len(self._ids) > _IDS_HELD:
            self._ids = {}
        with self._explained(sql):
            for rows in filter(None, self.warehouse.chunks(sql)):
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
        finally:
            self._run = None

    def _begun(self) -> Run:
        run = self._run
        assert run, "It is only called within `writing()`."
        if not run.has_begun:
            # A later release may have upgraded the store since it was opened.
            same_format = f"(select max(format_version) from {self._path('formats')}) = {FORMAT}"
            row = run.begin(partial(self._read_lease, WRITING), self._lease_row, same_format)
            self._lease_row = LeaseRow(dead_rows=row.dead_rows, models_lag=row.models_lag)
            if row.models_lag and not self._refill_is_put_off:  # This run may read them.
                self._require_views_of_runs()
                self._refill(self._definitions())
                run.lease.update("models_lag = false")
                self._lease_row = self._lease_row._replace(models_lag=False)
        return run

    def _require_views_of_runs(self) -> None:
        """A `dbt build` that converted the store may have ended before it replaced every view."""
        views = {self.place(name).id for name in self._layout.models if name != _STORE_MODEL}
        home = self.place("leases").schema.lower()
        models = (name for name, model in self._layout.models.items() if model.reads_store)
        for place in {self.place(name)[:2] for name in models}:
            for name, sql in self.warehouse.view_definitions(*place):
                id, sql = table_id(*place, name), (sql or "").lower()
                if id in views and home in sql and RETIRED not in sql:
                    raise InputError(f"{id} is an earlier release's view. {BUILD_IT}")

    def _commit(self, run: Run, refresh: bool) -> None:
        lag = bool((self.changed or self._lease_row.models_lag) and self.materialized_models())
        definitions = self._definitions() if lag and refresh else {}
        if definitions:  # Remembered, since the manifest loses compiled SQL at a `dbt parse`.
            kept = map(_Definition._make, definitions.items())
            self.replace("model_definitions", _Definition, kept)
        dead_rows = self._lease_row.dead_rows + run.retired
        sweep = dead_rows >= SWEEP_AT
        run.commit(lag, release=not (sweep or definitions))
        self._lease_row = LeaseRow(dead_rows=dead_rows, models_lag=lag)
        self._refill_is_put_off = lag and not refresh
        if sweep or definitions:  # The lease's row says that these are due, should we be killed.
            self._refill(definitions)
            if sweep:
                self._sweep()
            lag = self._refill_is_put_off
            run.lease.update(f"models_lag = {lag}" + ", dead_rows = 0" * sweep, release=True)
            self._lease_row = LeaseRow(dead_rows=0 if sweep else dead_rows, models_lag=lag)

    def _sweep(self) -> None:
        dead = runs.dead_rows(self._leases)
        tests = (
            f"select '{name}' as name, count(*) as dead from {self._path(name)} where {dead}"
            for name in sorted(self._layout.tables.keys() - PLAIN_TABLES)
        )
        for name, count in self.query(" union all ".join(tests)):
            if count:
                self._execute(f"delete from {self._path(name)} where {dead}")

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
                self.warehouse.insert(self.place(name), columns, rows, {ADDED: run.id})
                self.changed.add(name)

    def delete(self, name: str, row_ids: Collection[str], where: str = "true") -> None:
        with self.writing():
            for condition in self.warehouse.in_conditions("row_id", row_ids):
                self.delete_where(name, f"({where}) and {condition}")

    def delete_where(self, name: str, where: str) -> None:
        with self._write() as run:
            if count := self._execute(
                f"update {self._path(name)} set {RETIRED} = {run.id} where {run.rows} and ({where})"
            ):
                run.retired += count
                self.changed.add(name)

    def update(self, name: str, to: str, row_ids: Collection[str], where: str = "true") -> None:
        """`to` is what follows SET. It is applied to the run's own copies of the rows."""
        table, columns = self._path(name), ", ".join(self._layout.tables[name].columns)
        with self.writing():
            for condition in self.warehouse.in_conditions("row_id", row_ids):
                with self._write() as run:
                    chosen, is_own = f"({where}) and {condition}", f"{ADDED} = {run.id}"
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
        within: Within | None = None,
        where: str = "true",
    ) -> None:
        """Makes a table, or a part of it, hold these records. It touches only rows that differ."""
        with self.writing():
            gone, new = self._difference(name, records, within, where)
            while rows := list(islice(new, _ROWS_HELD)):
                self.insert(name, ["row_id", *record._fields], rows)
            self.delete(name, sorted(gone))

    def replacement_sql(
        self, name: str, record: type[R], records: Iterable[R], within: Within
    ) -> list[str]:
        """What `replace` would do to a table of text, as SQL for a person to read."""
        gone, new = self._difference(name, records, within)
        table, literal, inserts = self._path(name), self.warehouse.literal, []
        while batch := list(islice(new, _ROWS_PER_PRINTED_INSERT)):
            rows = ",\n".join(f"  ({', '.join(map(literal, row))})" for row in batch)
            columns = ", ".join(["row_id", *record._fields])
            inserts.append(f"insert into {table} ({columns}) values\n{rows}")
        conditions = self.warehouse.in_conditions("row_id", sorted(gone))
        return [f"delete from {table} where {each}" for each in conditions] + inserts

    def _difference(
        self, name: str, records: Iterable[R], within: Within | None = None, where: str = "true"
    ) -> tuple[set[str], Iterator[Row]]:
        """The ids that are no longer wanted, which are known once the new rows have been taken."""
        conditions = self.warehouse.in_conditions(*within) if within else ["true"]
        gone = {
            id
            for each in conditions
            for (id,) in self.stream(name, ["row_id"], f"{each} and {where}")
        }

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

    def materialized_models(self) -> list[str]:
        """The views over the store that the user's project has turned into tables."""
        models = self._layout.models.items() if self._may_have_tables else ()
        built = ((n, self._catalog.get(self.place(n).id)) for n, m in models if m.reads_store)
        return [name for name, relation in built if relation and relation.kind == "table"]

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
