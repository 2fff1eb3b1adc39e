"""Where the store's tables and the package's models are, and what is wrong if one is not there."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from fivetran_lineage.graph.ids import table_id
from fivetran_lineage.graph.relations import Catalog, Relation, RelationColumn
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.store.layout import Layout
from fivetran_lineage.store.lease import LeaseRow
from fivetran_lineage.store.runs import RETIRED
from fivetran_lineage.store.versions import (
    BUILD_IT,
    require_known_format,
    require_same_release,
    require_todays_format,
)
from fivetran_lineage.warehouses.base import Warehouse, WarehouseError

STORE_MODEL = "int_fivetran_lineage__store"


class StoreRelations:
    def __init__(self, warehouse: Warehouse, layout: Layout) -> None:
        self.warehouse, self._layout = warehouse, layout
        self._may_have_tables = any(m.reads_store and not m.is_view for m in layout.models.values())
        if "leases" not in layout.tables:
            self._require_built("")
            raise InputError(f"The manifest is of an earlier release of the package. {BUILD_IT}")

    def _read_lease(self, purpose: str) -> LeaseRow:
        """The one statement that opens the store, with all that has to be checked first."""
        built = self._path(STORE_MODEL)
        sql = (
            f"select (select max(format_version) from {self._path('formats')}) as stored_format, "
            f"(select max(package_version) from {built}) as built_by, "
            f"(select max(materialized_models) from {built}) as made_tables, "
            f"{', '.join(LeaseRow._fields)} "
            f"from {self._path('leases')} where purpose = '{purpose}'"
        )
        with self._explained(sql):
            rows = self.warehouse.query(sql)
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
        except WarehouseError as error:
            if not error.names_grant:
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
            (STORE_MODEL, "package_version", require_same_release),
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

    def _require_views_of_runs(self) -> None:
        """A `dbt build` that converted the store may have ended before it replaced every view."""
        views = {self.place(name).id for name in self._layout.models if name != STORE_MODEL}
        home = self.place("leases").schema.lower()
        models = (name for name, model in self._layout.models.items() if model.reads_store)
        for place in {self.place(name)[:2] for name in models}:
            for name, sql in self.warehouse.view_definitions(*place):
                id, sql = table_id(*place, name), (sql or "").lower()
                if id in views and home in sql and RETIRED not in sql:
                    raise InputError(f"{id} is an earlier release's view. {BUILD_IT}")

    def materialized_models(self) -> list[str]:
        """The views over the store that the user's project has turned into tables."""
        models = self._layout.models.items() if self._may_have_tables else ()
        built = ((n, self._catalog.get(self.place(n).id)) for n, m in models if m.reads_store)
        return [name for name, relation in built if relation and relation.kind == "table"]
