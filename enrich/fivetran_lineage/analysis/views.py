"""The graph as a question sees it: whole in memory, or fetched from the store as it is needed."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from fivetran_lineage.analysis.find import find_column, find_table, last_word
from fivetran_lineage.graph.fields import without_fields
from fivetran_lineage.graph.ids import split_column_id
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import Column, Graph
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.sql.schema import TableSchema
from fivetran_lineage.store import slices as graph_slices
from fivetran_lineage.store.graph import last_sync, of_one_sync
from fivetran_lineage.store.store import Store


class View(ABC):
    #: It has every table, but perhaps no column or edge.
    outline: Graph
    dialect: str

    def find_column(self, typed: str) -> str:
        with suppress(InputError):
            return self._find_among(last_word(typed), typed)
        return self._find_among("", typed)  # A suggestion takes every column.

    def find_node(self, typed: str) -> str:
        """A table, test or exposure if one has that name, and else a column."""
        if typed in self.outline.columns:
            return typed
        return find_table(self.outline, typed) or self.find_column(typed)

    def require_known_readers(self, id: str) -> None:
        """That no edge leaves a nested field must not pass for "nothing reads it"."""
        if id.endswith('"') and "://" not in id:
            table, name = split_column_id(id)
            columns = self.columns_of(table)
            if id in {c[0] for c in columns} - {c[0] for c in without_fields(columns)}:
                raise InputError(
                    f"{name} is a nested field, and what reads it is traced to its whole column. "
                    f"Ask about {table}.{name.partition('.')[0]}."
                )

    def _find_among(self, ending: str, typed: str) -> str:
        columns = {column.column_id: column for column in self._columns_ending_in(ending)}
        return find_column(replace(self.outline, columns=columns), typed)

    @abstractmethod
    def _columns_ending_in(self, ending: str) -> Iterable[Column]: ...

    @abstractmethod
    def around(self, column_ids: Collection[str], down: bool) -> Index:
        """It holds at least all that these columns feed, or all that feeds them."""

    @abstractmethod
    def columns_of(self, table_id: str) -> list[Column]: ...

    @abstractmethod
    def sql_of(self, table_id: str) -> str | None: ...

    def schema_of(self, table_id: str) -> TableSchema | None:
        columns = without_fields(self.columns_of(table_id))
        names, types = tuple(c.name for c in columns), tuple(c.data_type or "" for c in columns)
        return TableSchema(table_id, names, types=types) if columns else None


class LoadedView(View):
    def __init__(self, index: Index, sql: Mapping[str, str], dialect: str) -> None:
        self.index, self.outline, self.dialect, self._sql = index, index.graph, dialect, sql

    @cached_property
    def _by_last_word(self) -> dict[str, list[Column]]:
        return grouped(self.outline.columns.values(), lambda column: last_word(column.name))

    def _columns_ending_in(self, ending: str) -> Iterable[Column]:
        return self._by_last_word.get(ending, []) if ending else self.outline.columns.values()

    def around(self, column_ids: Collection[str], down: bool) -> Index:
        return self.index

    def columns_of(self, table_id: str) -> list[Column]:
        return self.index.columns_of(table_id)

    def sql_of(self, table_id: str) -> str | None:
        return self._sql.get(table_id)


class StoredView(View):
    def __init__(self, store: Store, dialect: str) -> None:
        self._store, self.dialect = store, dialect
        self._columns: dict[str, list[Column]] = {}
        self._read_outline()

    def _columns_ending_in(self, ending: str) -> Iterable[Column]:
        return graph_slices.columns_ending_in(self._store, ending)

    def around(self, column_ids: Collection[str], down: bool) -> Index:
        while True:
            graph = graph_slices.load_slice(self._store, self.outline, column_ids, down)
            if last_sync(self._store) == self._sync:
                return Index(graph)
            self._read_outline()  # A sync ended meanwhile.

    def columns_of(self, table_id: str) -> list[Column]:
        if table_id not in self._columns:
            self._columns[table_id] = graph_slices.columns_of(self._store, [table_id])
        return self._columns[table_id]

    def sql_of(self, table_id: str) -> str | None:
        where = f"table_id = {self._store.warehouse.literal(table_id)}"
        return next((sql for (sql,) in self._store.select("traced_sql", ["sql_text"], where)), None)

    def _read_outline(self) -> None:
        self._sync, self.outline = of_one_sync(
            self._store, lambda store: (last_sync(store), graph_slices.load_outline(store))
        )
