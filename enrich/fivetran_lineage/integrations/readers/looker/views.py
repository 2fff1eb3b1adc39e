"""The fields of views, and what each is made of."""

import re
from collections.abc import Iterable
from functools import partial

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.readers.formulas.ways import (
    AGGREGATED,
    CHANGED,
    CONDITION,
    COUNTED,
    SAME,
    WINDOW,
    Way,
    link,
)
from fivetran_lineage.integrations.readers.ingest.flows import Node
from fivetran_lineage.integrations.readers.ingest.inputs import on_its_own
from fivetran_lineage.integrations.readers.looker.definitions import (
    Definitions,
    Explore,
    Field,
    View,
)
from fivetran_lineage.integrations.readers.looker.liquid import rivals_in
from fivetran_lineage.integrations.readers.looker.sql import Finder, Found, Names
from fivetran_lineage.integrations.readers.looker.tables import Tables

#: A measure of these types aggregates nothing itself.
_PLAIN_MEASURE = re.compile(r"number|string|yesno|int|zipcode|date.*|time")
_AS_STORED = ("string", "number", "int", "zipcode", "date_raw", "unquoted")
_SQL = ("sql", "sql_start", "sql_end", "sql_latitude", "sql_longitude")
_FIELDS = ("start_location_field", "end_location_field", "list_field", "based_on")


class Views:
    def __init__(self, definitions: Definitions, tables: Tables) -> None:
        self.definitions, self.tables = definitions, tables
        self.flows = definitions.project.flows
        self._nodes: dict[View, Node] = {}
        self._waiting: list[tuple[View, list[Field]]] = []

    def node(self, view: View) -> Node:
        """Its fields are traced by the next `trace`."""
        if view not in self._nodes:
            listed = [f for name, f in view.fields.items() if f.is_listed and name == f.name]
            project = self.definitions.project.name
            node = self.flows.outside(Kind.DATASET, "looker", project, "views", view.label)
            self._nodes[view] = node
            for field in listed:
                self.flows.column(node, field.name)
            self._waiting.append((view, listed))
        return self._nodes[view]

    def field(self, views: Iterable[View | None], name: str, written: str) -> Found:
        found = Found()
        for view in views:
            if view and (field := view.fields.get(name)):
                node = self.node(view)
                if not node.find(field.name):
                    self._waiting.append((view, [field]))
                found.uses.append((self.flows.column(node, field.name), SAME))
        if not found.uses:
            found.gaps.append(f"no file that is included defines the field {written}")
        return found

    def in_explore(self, explore: Explore, alias: str | None, name: str) -> Found:
        owner, own = explore.split(name, alias)
        return self.field([explore.views.get(owner)], own, name)

    def names_in(self, explore: Explore, alias: str | None, *, is_defined: bool = False) -> Names:
        """Within a join, or the explore itself. `is_defined` if the SQL defines the alias."""

        def table(name: str) -> Finder | None:
            view = explore.views.get(name)
            return (
                partial(self.column, view) if view and not (is_defined and name == alias) else None
            )

        own = table(alias or "") or table(explore.base)
        lacking = Found(gaps=["no file that is included defines its view"])
        return Names(partial(self.in_explore, explore, alias), own or (lambda _: lacking), table)

    def trace(self) -> None:
        while self._waiting:
            view, fields = self._waiting.pop()
            with on_its_own(self.flows, view.layers.parts[-1][0].path):
                self._trace(view, fields)

    def column(self, view: View, name: str) -> Found:
        """A column of the rows behind a view, which a join may have unnested from an array."""
        if joins := self._joins_that_make(view):
            found = Found()
            for explore, alias in joins:
                found.add(self._joined_column(explore, alias, "" if name == view.name else name))
            return found
        if array := self._array_of(view):
            return Found().add(array, CHANGED)
        return self.tables.column(view, name)

    def _joins_that_make(self, view: View) -> list[tuple[Explore, str]]:
        if not view.joined or _has_table(view):
            return []
        return [(e, a) for e, a in view.joined if e.joins.get(a, {}).get("sql", "").strip()]

    def _joined_column(self, explore: Explore, alias: str, name: str) -> Found:
        connection = self.tables.connection(explore.scope)
        item = f"{alias}.{connection.quoted(name)}" if name and name != alias else alias
        sql = explore.joins[alias]["sql"]
        texts, gaps = self.tables.texts(sql, explore.views[alias], [explore.scope])
        found, names = Found(gaps=gaps), self.names_in(explore, alias, is_defined=True)
        for text in texts:
            found.add(connection.join(text, item, names, is_for_rows=False))
        return found

    def _array_of(self, view: View) -> Found | None:
        """Looker generates the view of a nested array as `view__field`, with no table."""
        if view.joined or "__" not in view.name or _has_table(view):
            return None
        for cut in reversed([found.start() for found in re.finditer("__", view.name)]):
            outer, name = view.name[:cut], view.name[cut + 2 :]
            if views := [v for v in self.definitions.views_for(view, outer) if name in v.fields]:
                return self.field(views, name, name)
        return Found(gaps=["its view has no table, and no explore says what it is unnested from"])

    def _trace(self, view: View, fields: list[Field]) -> None:
        node, is_read = self._nodes[view], False

        def named(name: str) -> Found:
            alias, _, own = name.rpartition(".")
            return self.field(self.definitions.meant_by(view, alias), own, name)

        def column(name: str) -> Found:
            nonlocal is_read
            is_read = True
            return self.column(view, name)

        def table(alias: str) -> Finder | None:
            if alias == view.name.lower():
                return column
            others = {explore.views.get(alias) for explore, _ in view.joined} - {None}
            return (
                partial(self.column, other)
                if len(others) == 1 and (other := others.pop())
                else None
            )

        names = Names(named, column, table)
        shared: dict[int, Found] = {}  # The fields of a dimension group have the same SQL.
        for field in fields:
            if id(field.block) not in shared:
                shared[id(field.block)] = self._value(view, field, names)
            value, way = shared[id(field.block)], _way_of(field)
            found = Found().add(value, way).add(self._beside(view, field, names))
            to = self.flows.column(node, field.name)
            link(self.flows, found.uses, to, _expression(field, value, way))
            for gap in found.gaps:
                self.flows.gap(to, gap)
        is_counted = any(field.block.get("type") == "count" for field in fields)
        is_nested = self._joins_that_make(view) or self._array_of(view)
        if _has_table(view) or ((is_read or is_counted) and not is_nested):
            place = self.tables.place(view)
            for each in place.nodes:
                self.flows.reads(node, each)
            for gap in place.gaps:
                self.flows.gap(node.id, gap)
        for name in view.layers.missing:
            self.flows.gap(node.id, f"no file that is included defines the view {name}")

    def _sql(self, view: View, text: str, names: Names) -> Found:
        texts, gaps = self.tables.texts(text, view, view.scopes)
        found, connection = Found(gaps=gaps), self.tables.connection(view.scopes[0])
        for each in texts:
            found.add(connection.expression(each, names))
        if found.gaps and (rivals := rivals_in(text)):
            apart = Found()
            for each in rivals:
                apart.add(self._sql(view, each, names))
            return apart.add(Found(found.uses))
        return found

    def _value(self, view: View, field: Field, names: Names) -> Found:
        block, found = field.block, Found()
        for key in _SQL:
            if key in block:
                found.add(self._sql(view, block[key], names))
        for key in _FIELDS:
            if key in block:
                found.add(names.field(block[key]))
        for when in block.get("case", {}).get("when", ()):
            found.add(self._sql(view, when.get("sql", ""), names), CONDITION)
        if block.keys() & {*_SQL, *_FIELDS, "case"} or field.kind in ("filter", "parameter"):
            return found
        if (view.layers.missing and "type" not in block) or "expression" in block:
            return Found(gaps=["no file that is included gives its SQL"])
        if block.get("type") != "count":
            return names.column(field.declared)
        for key in view.keys:
            found.add(names.field(key))
        return found

    def _beside(self, view: View, field: Field, names: Names) -> Found:
        """What it reads apart from its value."""
        block, found = field.block, Found()
        for name in block.get("filters", ()):
            found.add(names.field(name), CONDITION)
        if "sql_distinct_key" in block:
            found.add(self._sql(view, block["sql_distinct_key"], names), CONDITION)
        if "based_on_time" in block:
            found.add(names.field(block["based_on_time"]), WINDOW)
        return found


def _has_table(view: View) -> bool:
    return "sql_table_name" in view.block or "derived_table" in view.block


def _way_of(field: Field) -> Way:
    type_ = field.block.get("type", "string")
    if field.kind == "measure" and not _PLAIN_MEASURE.fullmatch(type_):
        return COUNTED if type_ in ("count", "count_distinct") else AGGREGATED
    is_same = field.timeframe == "raw" if field.timeframe else type_ in _AS_STORED
    return SAME if is_same else CHANGED


def _expression(field: Field, value: Found, way: Way) -> str:
    if way is SAME:
        return "" if all(each == SAME for _, each in value.uses) else value.text
    return f"{field.timeframe or field.block.get('type')}({value.text})"
