"""Comments and tags go with a table that is renamed, cloned or swapped, and stay ours there.

The same words alone prove nothing, since a person may have chosen them too.
"""

from collections.abc import Iterable
from functools import cache, cached_property

from fivetran_lineage.graph.ids import split_column_id, split_name
from fivetran_lineage.graph.relations import Catalog, Relation
from fivetran_lineage.store.store import Store


class Moves:
    def __init__(
        self, store: Store, catalog: Catalog, written: Iterable[tuple[str, object]]
    ) -> None:
        """`written` has the id of each table or column, with a value that we put there."""
        self._store, self._catalog = store, catalog
        self._places: dict[object, list[str]] = {}
        #: By table, the names of the columns that we wrote on.
        self._marked: dict[str, set[str]] = {}
        for id, value in written:
            self._places.setdefault(value, []).append(id)
            if not _is_table(id):
                table, column = split_column_id(id)
                self._marked.setdefault(table, set()).add(column.lower())
        self._synced_columns = cache(self._read_synced_columns)

    def brought(self, relation: Relation, id: str, value: object) -> bool:
        """Whether a value on a relation, or on its column of this id, came from where we put it."""
        return any(self._may_be(relation, id, place) for place in self._places.get(value, ()))

    def former_ids(self, relation: Relation, id: str, value: object) -> list[str]:
        """The places that it may have come from by a rename, since they are no longer there."""
        places = self._places.get(value, ())
        return [p for p in places if p not in self._present and self._may_be(relation, id, p)]

    @cached_property
    def _present(self) -> set[str]:
        marked = (self._catalog[id] for id in self._marked.keys() & self._catalog.keys())
        return {*self._catalog, *(id for each in marked for id in each.subjects_by_id())}

    def _may_be(self, relation: Relation, id: str, place: str) -> bool:
        if id == relation.id or _is_table(place):
            return id == relation.id and _is_table(place) and self._was(relation, place)
        table, column = split_column_id(place)
        is_namesake = column.lower() == split_column_id(id)[1].lower()
        return (is_namesake or column.lower() not in _names(relation)) and (
            table == relation.id or self._was(relation, table, is_namesake)
        )

    def _was(self, relation: Relation, table: str, is_namesake: bool = True) -> bool:
        """Whether the relation may be that table under a new name, or a clone of it."""
        there, names = self._catalog.get(table), _names(relation)
        if there and there.kind != relation.kind:
            return False
        if there and _names(there) == names:
            return True
        synced = self._synced_columns(table)
        if there:  # After a swap, this one has the columns that the other had.
            marked = self._marked.get(table, set())
            return synced == names or (marked <= names and not marked <= _names(there))
        # It is gone. Columns may have come or gone with the new name, but not most of them.
        return 2 * len(synced & names) >= len(synced) if synced else is_namesake

    def _read_synced_columns(self, table: str) -> set[str]:
        where = f"table_id = {self._store.warehouse.literal(table)} and data_type is not null"
        return {name.lower() for (name,) in self._store.select("graph_columns", ["name"], where)}


def _names(relation: Relation) -> set[str]:
    return {column.name.lower() for column in relation.columns + relation.fields}


def _is_table(id: str) -> bool:
    return len(split_name(id)) <= 3
