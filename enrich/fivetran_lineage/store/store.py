"""The store: the sidecar's own tables in the user's warehouse.

The dbt package declares and creates them, in `models/store/`. A record is a named tuple whose
fields are columns of its table.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.ids import table_id
from fivetran_lineage.graph.relations import Relation
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.store.versions import require_known_format, require_same_release
from fivetran_lineage.warehouses.base import Row, Warehouse

_STORE_MODEL = "int_fivetran_lineage__store"
BUILD_IT = "Run `dbt build --select package:fivetran_lineage`."
#: Few enough for every warehouse to take in one statement.
_ROWS_PER_PRINTED_INSERT = 2_000
_ROWS_HELD = 100_000
#: The columns that hold the id of a table or a column, and so repeat from one table to the next.
_NODE_IDS = {"column_id", "table_id", "from_id", "to_id", "subject_id", "origin_id", "source_id"}

R = TypeVar("R", bound=NamedTuple)
#: The rows whose column of this name has one of these values.
Within = tuple[str, Collection[str]]


class PublicModel(NamedTuple):
    """One of the package's models, wherever the user's project has put it."""

    database: str
    schema: str
    identifier: str
    #: Its compiled SQL, if the manifest has that.
    sql: str | None
    reads_store: bool

    @property
    def id(self) -> str:
        return table_id(self.database, self.schema, self.identifier)


class Layout(NamedTuple):
    database: str
    schema: str
    #: By name, with each after those that it reads.
    models: dict[str, PublicModel]


class _Definition(NamedTuple):
    name: str
    sql_text: str


def now() -> datetime:
    """The store's timestamps are in UTC, without a zone."""
    return datetime.now(UTC).replace(tzinfo=None)


class Store:
    def __init__(self, warehouse: Warehouse, layout: Layout) -> None:
        self.warehouse = warehouse
        self._layout = layout
        places: list[Layout | PublicModel] = [layout, *layout.models.values()]
        self._catalog = warehouse.catalog({p.database for p in places}, {p.schema for p in places})
        #: The tables that the transaction has written so far.
        self.changed: set[str] = set()
        self._checksums: dict[str, str] = {}
        self._ids: dict[object, object] = {}
        self._is_writing = False
        self._models_lag = False
        self._check_format()
        self._check_release()

    def _check_release(self) -> None:
        model = self._layout.models[_STORE_MODEL]
        built = self._catalog[model.id].columns if model.id in self._catalog else ()
        if any(column.name.lower() == "package_version" for column in built):
            require_same_release(self.select(_STORE_MODEL, ["max(package_version)"])[0][0])

    def _check_format(self) -> None:
        require_known_format(self.select("formats", ["max(format_version)"])[0][0])

    def relation(self, name: str) -> Relation:
        """A table of the store, or one of the package's models."""
        model = self._layout.models.get(name)
        id = model.id if model else table_id(self._layout.database, self._layout.schema, name)
        if id not in self._catalog:
            raise InputError(f"{id} is not in the warehouse. {BUILD_IT}")
        return self._catalog[id]

    def name(self, name: str) -> str:
        return self.warehouse.name(self.relation(name))

    def select(self, name: str, columns: Iterable[str], where: str = "true") -> list[Row]:
        return self.warehouse.query(self._select(name, columns, where))

    def read(self, name: str, record: type[R], where: str = "true") -> list[R]:
        return list(map(partial(tuple.__new__, record), self.stream(name, record._fields, where)))

    def read_among(
        self, name: str, record: type[R], column: str, keys: Collection[str], where: str = "true"
    ) -> list[R]:
        conditions = self.warehouse.among(column, keys)
        return [
            row for each in conditions for row in self.read(name, record, f"{each} and {where}")
        ]

    def stream(self, name: str, columns: Sequence[str], where: str = "true") -> Iterator[Row]:
        """For many rows. Equal values become one object, which halves the memory of a graph."""
        for rows in filter(None, self.warehouse.chunks(self._select(name, columns, where))):
            shared = (
                map((self._ids if column in _NODE_IDS else {}).setdefault, values, values)
                for column, values in zip(columns, zip(*rows, strict=True), strict=True)
            )
            yield from zip(*shared, strict=True)

    def _select(self, name: str, columns: Iterable[str], where: str) -> str:
        return f"select {', '.join(columns)} from {self.name(name)} where {where}"

    def tables(self) -> set[str]:
        home = table_id(self._layout.database, self._layout.schema)
        return {
            r.name.lower() for r in self._catalog.values() if table_id(r.database, r.schema) == home
        }

    def checksums(self, names: Collection[str]) -> dict[str, str]:
        """Of each table as this process first saw it, or last wrote it.

        What another process writes meanwhile is left out, since it may not have been read here.
        """
        self._measure([name for name in names if name not in self._checksums])
        return {name: self._checksums[name] for name in sorted(names)}

    def _measure(self, names: Collection[str]) -> None:
        if names:
            self._checksums |= self.warehouse.query(" union all ".join(map(self._checksum, names)))

    def _checksum(self, name: str) -> str:
        warehouse = self.warehouse
        total = warehouse.checksum([warehouse.quote(c.name) for c in self.relation(name).columns])
        return self._select(name, [warehouse.literal(name), f"cast({total} as varchar)"], "true")

    @contextmanager
    def writing(self, refresh: bool = True) -> Iterator[None]:
        """All of the writes within, or none of them. Other runs wait their turn.

        A block within another is part of it. Send no DDL within: Snowflake would commit, and give
        up the lock. Without `refresh`, materialized models are left for the next block to refill.
        """
        if self._is_writing:
            yield
            return
        with self.warehouse.transaction():
            self.warehouse.lock(self.relation("formats"))
            self._check_format()  # A later release may have upgraded it since it was opened.
            self.changed, self._is_writing = set(), True
            try:
                yield
            finally:
                self._is_writing = False
            self._measure(self.changed & self._checksums.keys())
            self._models_lag |= bool(self.changed)
            if refresh and self._models_lag:
                self._refresh_materialized_models()
                self._models_lag = False

    def append(self, name: str, records: Sequence[NamedTuple]) -> None:
        if records:
            self.insert(name, records[0]._fields, records)

    def insert(self, name: str, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> None:
        if rows:
            self.warehouse.insert(self.relation(name), columns, rows)
            self.changed.add(name)

    def delete(self, name: str, row_ids: Collection[str], where: str = "true") -> None:
        self._change(name, f"delete from {self.name(name)}", row_ids, where)

    def update(self, name: str, to: str, row_ids: Collection[str], where: str = "true") -> None:
        self._change(name, f"update {self.name(name)} set {to}", row_ids, where)

    def _change(self, name: str, statement: str, row_ids: Collection[str], where: str) -> None:
        for condition in self.warehouse.among("row_id", row_ids):
            self.warehouse.query(f"{statement} where {where} and {condition}")
            self.changed.add(name)

    def replace(
        self,
        name: str,
        record: type[R],
        records: Iterable[R],
        within: Within | None = None,
        where: str = "true",
    ) -> None:
        """Makes a table, or a part of it, hold these records. It touches only rows that differ."""
        gone, new = self._difference(name, records, within, where)
        while rows := list(islice(new, _ROWS_HELD)):
            self.insert(name, ["row_id", *record._fields], rows)
        self.delete(name, sorted(gone))

    def holds(self, name: str, records: Iterable[R]) -> bool:
        gone, new = self._difference(name, records)
        return not any(new) and not gone

    def replacement_sql(
        self, name: str, record: type[R], records: Iterable[R], within: Within
    ) -> list[str]:
        """What `replace` would do to a table of text, as SQL for a person to read."""
        gone, new = self._difference(name, records, within)
        table, literal, inserts = self.name(name), self.warehouse.literal, []
        while batch := list(islice(new, _ROWS_PER_PRINTED_INSERT)):
            rows = ",\n".join(f"  ({', '.join(map(literal, row))})" for row in batch)
            columns = ", ".join(["row_id", *record._fields])
            inserts.append(f"insert into {table} ({columns}) values\n{rows}")
        conditions = self.warehouse.among("row_id", sorted(gone))
        return [f"delete from {table} where {each}" for each in conditions] + inserts

    def _difference(
        self, name: str, records: Iterable[R], within: Within | None = None, where: str = "true"
    ) -> tuple[set[str], Iterator[Row]]:
        """The ids that are no longer wanted, which are known once the new rows have been taken."""
        conditions = self.warehouse.among(*within) if within else ["true"]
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
        return [
            name
            for name, model in self._layout.models.items()
            if model.reads_store
            and model.id in self._catalog
            and self._catalog[model.id].kind == "table"
        ]

    def _refresh_materialized_models(self) -> None:
        """A root project's `+materialized` outranks ours. Its tables must not lag the store."""
        names = self.materialized_models()
        if not names:
            return
        # Remembered, since the manifest loses compiled SQL at the next `dbt parse`.
        known: dict[str, str] = dict(self.read("model_definitions", _Definition))
        known |= {name: sql for name in names if (sql := self._layout.models[name].sql)}
        self.replace("model_definitions", _Definition, map(_Definition._make, known.items()))
        for name in names:
            if name not in known:
                raise InputError(f"{name} is a table here, and has no compiled SQL. {BUILD_IT}")
            self.warehouse.query(f"delete from {self.name(name)}")
            self.warehouse.query(f"insert into {self.name(name)} select * from ({known[name]}\n) m")
