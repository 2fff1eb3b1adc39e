"""Keeps the tables that every run of the job reads whole, since each statement costs a round trip.

They are read in one statement. Their changes wait for the commit, or for SQL that reads them, and
then go in one statement of each kind for each relation.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from operator import itemgetter

from fivetran_lineage.store.layout import StoreTable
from fivetran_lineage.warehouses.base import Row, Warehouse

#: None has a row for each column of the graph. Each has `row_id` as its first column.
CACHED = (
    *("last_sync", "projects", "scrubbed", "dbt_tables", "table_hashes", "table_shapes"),
    *("graph_tables", "graph_dependencies", "graph_gaps", "pii_columns", "old_rows", "findings"),
    *("leftovers", "watched", "forgotten_columns", "withdrawn_descriptions", "incremental_sql"),
    *("readings", "column_usage", "job_runs", "change_impacts", "coverage_history"),
)
#: The rows whose column of this name has one of these values.
Within = tuple[str, Collection[str]]


class CachedTable:
    def __init__(self, columns: Iterable[str]) -> None:
        self.columns = list(columns)
        self.rows: dict[str, Row] = {}
        #: The changes that the warehouse lacks, by row id.
        self.added: dict[str, Row] = {}
        self.retired: set[str] = set()

    def select(self, columns: Sequence[str], within: Iterable[Within] = ()) -> list[Row]:
        rows: Iterable[Row] = self.rows.values()
        for column, keys in within:
            place, wanted = self.columns.index(column), set(keys)
            rows = [row for row in rows if row[place] in wanted] if wanted else []
        return list(map(_getter(map(self.columns.index, columns)), rows))

    def add(self, columns: Sequence[str], rows: Iterable[Row]) -> None:
        places = (columns.index(name) if name in columns else len(columns) for name in self.columns)
        in_order = _getter(places)
        for row in rows:
            self.rows[row[0]] = whole = in_order((*row, None))
            if row[0] in self.retired:
                self.retired.remove(row[0])
            else:
                self.added[row[0]] = whole

    def retire(self, row_ids: Iterable[str]) -> None:
        for id in row_ids:
            if self.rows.pop(id, None) and not self.added.pop(id, None):
                self.retired.add(id)


class Cache:
    def __init__(self, declared: Mapping[str, StoreTable], warehouse: Warehouse) -> None:
        self._cast = warehouse.cast
        self._declared = {name: declared[name].columns for name in CACHED}
        #: None until they are read. One that SQL has changed since is missing.
        self.tables: dict[str, CachedTable] | None = None
        #: The last run that had changed the store when they were read or written.
        self.last_run: int | None = None
        counts = [Counter(map(_slot, types.values())) for types in self._declared.values()]
        #: The columns of the query that reads them all: a type, and a number among those of it.
        self._slots = sorted(
            {(kind, n) for each in counts for kind in each for n in range(each[kind])}
        )

    def query(self, rows_of: Callable[[str], str], lease: str) -> str:
        """`lease` is what follows FROM for the writer's lease."""
        selects = [
            self._select(name, types, rows_of(name)) for name, types in self._declared.items()
        ]
        return " union all ".join([*selects, self._select("", {"last_run": "bigint"}, lease)])

    def fill(self, rows: Iterable[Row]) -> None:
        """From the rows of `query`."""
        tables = {name: CachedTable(types) for name, types in self._declared.items()}
        getters = {name: _getter(self._places(types)) for name, types in self._declared.items()}
        (of_last_run,) = self._places({"last_run": "bigint"})
        texts: dict[object, object] = {}
        for row in rows:
            if not row[0]:
                self.last_run = row[of_last_run]
                continue
            id, first, *rest = getters[row[0]](row)
            # Most tables are by a table's id, which then takes memory once.
            first = texts.setdefault(first, first) if isinstance(first, str) else first
            tables[row[0]].rows[id] = (id, first, *rest)
        self.tables = tables

    def _places(self, types: Mapping[str, str]) -> Iterator[int]:
        taken: dict[str, int] = defaultdict(int)
        for kind in map(_slot, types.values()):
            yield 1 + self._slots.index((kind, taken[kind]))
            taken[kind] += 1

    def _select(self, name: str, types: Mapping[str, str], source: str) -> str:
        values = [f"'{name}'", *(self._cast("null", kind) for kind, _ in self._slots)]
        for column, place in zip(types, self._places(types), strict=True):
            values[place] = column
        return f"select {', '.join(f'{v} as c{n}' for n, v in enumerate(values))} from {source}"


def _slot(data_type: str) -> str:
    return "bigint" if data_type == "integer" else data_type


def _getter(places: Iterable[int]) -> Callable[[Row], Row]:
    first, *others = places
    return itemgetter(first, *others) if others else lambda row: (row[first],)
