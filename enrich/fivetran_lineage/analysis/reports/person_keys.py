"""Which rows belong to a person: by an identifier, or through any chain of keys."""

import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from fivetran_lineage.glossary.words import table_words
from fivetran_lineage.graph.fields import is_container, without_fields
from fivetran_lineage.graph.ids import split_column_id
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import BUILT_BY_DBT, Column, Edge, Kind, Table
from fivetran_lineage.graph.order import edges_from_other_tables, tables_in_order
from fivetran_lineage.graph.roles import VALUE_ROLES, Role
from fivetran_lineage.workspace.records import Records

#: The classes by which a person can be asked for. Each is a parameter of the SQL.
_IDENTIFIERS = ("email", "phone", "national_id")
_COLUMN = r"""[\w."]+"""
_CAST = rf"""(?:(?:try_|safe_)?cast ?\( ?{_COLUMN} as [\w (),]+\)|{_COLUMN} ?:: ?[\w (),]+?)"""
_EQUALITY = re.compile(
    rf"""(?:{_COLUMN}|{_CAST}) ?= ?(?:{_COLUMN}|{_CAST})|using ?\([\w"]+\)""", re.IGNORECASE
)
_RETYPED = re.compile(rf"""{_CAST}(?: as [\w"]+)?""", re.IGNORECASE)
_KEY_ENDINGS = ("id", "key", "uuid", "number", "no")
#: The routes to a table multiply with each step. Past this many subqueries, none is written.
_MOST_SUBQUERIES = 200


class _Reference(NamedTuple):
    """A column, and the key whose values it holds."""

    column: Column
    key: Column


class _TooManyRoutes(Exception):
    pass


class PersonFinder:
    def __init__(self, records: Records) -> None:
        self._records, index = records, records.index
        self._stored = [t for t in index.graph.tables.values() if t.table_id in records.catalog]
        self._references = grouped(self._all_references(), lambda each: each.column.table_id)
        self._subqueries = 0
        personal = {index.table_id_of(id) for id in records.pii} | self._references.keys()
        found = (index.graph.tables[id] for id in sorted(personal))
        self.tables = [
            t for t in found if t.kind != Kind.UPSTREAM and t.materialization != "ephemeral"
        ]

    def name(self, table_id: str) -> str:
        return self._records.store.warehouse.name(self._records.catalog[table_id])

    def conditions(self, table_id: str) -> list[str]:
        """A row is the person's if it meets any. There are none if SQL cannot find them."""
        self._subqueries = 0
        try:
            return self._conditions((table_id,))
        except _TooManyRoutes:
            return []

    def beside(self) -> list[tuple[str, str]]:
        """Each table that is only joined to one with a person's rows, and that one."""
        index, listed = self._records.index, {table.table_id for table in self.tables}
        joins = (edge for edge in index.graph.edges if edge.role == Role.JOIN)
        found: set[tuple[str, str]] = set()
        for edges in grouped(joins, _condition_of).values():
            tables = {index.table_id_of(edge.from_id) for edge in edges}
            found |= set(product(tables - listed, tables & listed))
        return sorted(found)

    def _conditions(self, route: tuple[str, ...]) -> list[str]:
        conditions = self._direct(route[-1])
        for column, key in self._references.get(route[-1], []):
            # A table that points at itself, as at a manager, holds other people's rows there.
            if key.table_id in route:
                continue
            self._subqueries += 1
            if self._subqueries > _MOST_SUBQUERIES:
                raise _TooManyRoutes
            if inner := self._conditions((*route, key.table_id)):
                keys = f"select {self._as_text(key)} from {self.name(key.table_id)}"
                value = self._as_text(column)
                conditions.append(f"{value} in ({keys} where {' or '.join(inner)})")
        return conditions

    def _direct(self, table_id: str) -> list[str]:
        pii, nested = self._records.pii, self.nested(table_id)
        return [
            f"lower(trim({self._as_text(column)})) = lower(:{pii[id].pii_class})"
            for column in self._identifiers(table_id)
            if pii[id := column.column_id].pii_handling != "hashed" and column not in nested
        ]

    def nested(self, table_id: str) -> list[Column]:
        """Those that have an identifier inside a larger value, which never equals it."""
        whole = without_fields(self._records.index.columns_of(table_id))
        found = self._identifiers(table_id)
        return [each for each in found if is_container(each.data_type) or each not in whole]

    def _as_text(self, column: Column) -> str:
        warehouse = self._records.store.warehouse
        return warehouse.cast(warehouse.quote(column.name))

    def _identifiers(self, table_id: str) -> list[Column]:
        pii, columns = self._records.pii, self._records.index.columns_of(table_id)
        return [c for c in columns if (p := pii.get(c.column_id)) and p.pii_class in _IDENTIFIERS]

    def _all_references(self) -> Iterator[_Reference]:
        """From each table where people enter, to whatever holds its key, and on from there."""
        index = self._records.index
        links = _links(index)
        entries = (t for t in sorted(self._stored) if t.kind not in BUILT_BY_DBT)
        people = [table.table_id for table in entries if self._identifiers(table.table_id)]
        queue, reached = list(people), set(people)
        followed: set[str] = set()
        for table_id in queue:
            for key in self._own_keys(index.graph.tables[table_id]):
                if key.column_id in followed and table_id not in people:
                    continue
                holders = self._holders_of(key, links)
                followed.update(holders)
                yield from (_Reference(index.graph.columns[id], key) for id in holders)
                new = set(map(index.table_id_of, holders)) & self._records.catalog.keys() - reached
                reached |= new
                queue += tables_in_order(index, new)

    def _own_keys(self, table: Table) -> list[Column]:
        """A table's own key leads to the rows that belong to its rows. Its other keys do not."""
        index, names = self._records.index, ("id", *_key_names(table))
        return [
            column
            for column in index.columns_of(table.table_id)
            if column.name.lower() in names
            or any("unique_" in t.name for t in index.readers_of(column.column_id, Kind.TEST))
        ]

    def _holders_of(self, key: Column, links: dict[str, set[str]]) -> list[str]:
        index = self._records.index
        # A foreign key that no model joins on is known by its name alone.
        table, schema = index.table_of(key.column_id), split_column_id(key.table_id)[0]
        own = key.name.lower()
        names = [n for n in _key_names(table) if n == own or (own == "id" and n.endswith("_id"))]
        beside = (t for t in self._stored if split_column_id(t.table_id)[0] == schema)
        alike = (c for t in beside for c in index.columns_of(t.table_id))
        seen = {key.column_id, *(c.column_id for c in alike if c.name.lower() in names)}
        queue = sorted(seen)
        for id in queue:
            new = links.get(id, set()) - seen
            seen |= new
            queue += sorted(new)
        return queue


def _key_names(table: Table) -> list[str]:
    """`order_items` may have the key `item_id` or `order_item_id`."""
    words = list(table_words(table.name))
    nouns = dict.fromkeys(["_".join(words[-1:]), "_".join(words[-2:])]) if words else ()
    return [f"{noun}_{ending}" for ending in _KEY_ENDINGS for noun in nouns]


def _condition_of(edge: Edge) -> str:
    return f"{edge.to_id} {edge.expression}"


def _joined_pairs(index: Index) -> list[tuple[str, str]]:
    edges = index.graph.edges
    joins = (e for e in edges if e.role == Role.JOIN and _EQUALITY.fullmatch(e.expression))
    sides = grouped(joins, _condition_of).values()
    return [(each[0].from_id, each[1].from_id) for each in sides if len(each) == 2]


def _links(index: Index) -> dict[str, set[str]]:
    """The columns that hold the same keys as each column."""
    links: dict[str, set[str]] = {}
    for one, other in _joined_pairs(index):
        links.setdefault(one, set()).add(other)
        links.setdefault(other, set()).add(one)
    for edge in index.graph.edges:
        is_cast = edge.role in VALUE_ROLES and _RETYPED.fullmatch(edge.expression)
        if edge.role == Role.IDENTITY or (is_cast and not edge.masking):
            links.setdefault(edge.from_id, set()).add(edge.to_id)
            # The other branches of a union hold other things' keys.
            if len(edges_from_other_tables(index, edge.to_id)) == 1:
                links.setdefault(edge.to_id, set()).add(edge.from_id)
    return links
