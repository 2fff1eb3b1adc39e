"""Explores, their joins, and the queries that are made of them.

Looker writes a join only into the queries that need it, so each join is a node of its own.
"""

import re
from collections.abc import Iterable

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.formulas.ways import SAME, link
from fivetran_lineage.integrations.readers.ingest.flows import Node
from fivetran_lineage.integrations.readers.looker.definitions import Explore, View
from fivetran_lineage.integrations.readers.looker.sql import Found, Names
from fivetran_lineage.integrations.readers.looker.syntax import Block
from fivetran_lineage.integrations.readers.looker.tables import as_query
from fivetran_lineage.integrations.readers.looker.views import Views

_ALIAS = re.compile(r"(?<![\w.])(\w+)\.\w")


def references_in(text: object) -> list[str]:
    return re.findall(r"\$\{\s*([\w.]+)(?:::\w+)?\s*\}", str(text or ""))


class Explores:
    def __init__(self, views: Views) -> None:
        self.views, self.flows, self.definitions = views, views.flows, views.definitions

    def add(self, explore: Explore) -> None:
        block, node = explore.block, self._node(explore)
        for name in explore.layers.missing:
            self.flows.gap(node.id, f"no file that is included defines the explore {name}")
        self._read_view(explore, explore.base, node)
        named = [each["field"] for each in block.get("access_filter", ())]
        for key in ("always_filter", "conditionally_filter"):
            named += block.get(key, {}).get("filters", ())
        for name in named:
            self.decide(self.views.in_explore(explore, None, name), node, Role.FILTER)
        for key in ("sql_always_where", "sql_always_having"):
            self.decide(self._condition(explore, None, block.get(key, "")), node, Role.FILTER)
        for alias, join in explore.joins.items():
            self._add_join(explore, alias, join)

    def query(self, explore: Explore, names: Iterable[str], reader: Node) -> None:
        """A query reads its explore, and the joins that its fields and the explore need."""
        block = explore.block
        always = [block.get(key) for key in ("sql_always_where", "sql_always_having")]
        always += [block.get("always_filter"), block.get("access_filter")]
        aliases = {*block.get("always_join", ()), *_ALIAS.findall(str(always))}
        seen, waiting = set(), [explore.split(name) for name in names]
        while waiting:
            alias, name = each = waiting.pop()
            aliases.add(alias)
            if each not in seen and (view := explore.views.get(alias)) and name in view.fields:
                seen.add(each)
                inner = view.fields[name].block
                for other in (*references_in(inner), *inner.get("filters", ())):
                    owner, _, own = other.rpartition(".")
                    waiting.append((owner if owner in explore.views else alias, own))
        self.flows.reads(reader, self._node(explore))
        for alias in sorted(aliases & explore.joins.keys()):
            self.flows.reads(reader, self._node(explore, alias))

    def decide(self, found: Found, node: Node, role: Role) -> None:
        for id in dict.fromkeys(id for id, _ in found.uses):
            self.flows.edge(id, node.id, role, found.text)
        for gap in found.gaps:
            self.flows.gap(node.id, gap)

    def add_native(self, view: View, node: Node) -> None:
        """A derived table that is a query of an explore."""
        name, source = [*view.block["derived_table"]["explore_source"].items()][-1]
        named = self.definitions.explores_named
        explores = named(name, [scope.name for scope in view.scopes]) or named(name, [])
        if not explores:
            for id in (node.id, *node.columns.values()):
                self.flows.gap(id, f"no file that is included defines the explore {name}")
        with as_query(self.flows):
            for explore in explores:
                self._add_native(explore, source, node)
            self._add_derived_columns(view, source, node)

    def _add_native(self, explore: Explore, source: Block, node: Node) -> None:
        fields = {name: each.get("field", name) for name, each in source.get("column", {}).items()}
        for column, name in fields.items():
            found = self.views.in_explore(explore, None, name)
            self._fill(node, column, found)
            alias, own = explore.split(name)
            if found.uses and (view := explore.views[alias]) and view.fields[own].kind != "measure":
                self.decide(found, node, Role.GROUP_BY)
        filters = [
            *source.get("filters", ()),
            *references_in(source.get("expression_custom_filter")),
        ]
        filters += [each["to_field"] for each in source.get("bind_filters", ())]
        sorts = source.get("sorts", []) if "limit" in source else []
        for role, names in ((Role.FILTER, filters), (Role.SORT, sorts)):
            for name in names:
                self.decide(
                    self.views.in_explore(explore, None, fields.get(name, name)), node, role
                )
        self.query(explore, [*fields.values(), *filters], node)

    def _add_derived_columns(self, view: View, source: Block, node: Node) -> None:
        def column(name: str) -> Found:
            id = node.find(name)
            return Found([(id, SAME)]) if id else Found(gaps=[f"its table has no column {name}"])

        tables = self.views.tables
        connection = tables.connection(view.scopes[0])
        for name, block in source.get("derived_column", {}).items():
            texts, gaps = tables.texts(block.get("sql", ""), view, view.scopes)
            found = Found(gaps=gaps)
            for text in texts:
                found.add(connection.expression(text, Names(column, column)))
            self._fill(node, name, found)

    def _fill(self, node: Node, name: str, found: Found) -> None:
        id = self.flows.column(node, name)
        link(self.flows, found.uses, id, found.text)
        for gap in found.gaps:
            self.flows.gap(id, gap)

    def _node(self, explore: Explore, alias: str | None = None) -> Node:
        project, path = self.definitions.project.name, (explore.scope.name, explore.name)
        if alias is None:
            name = f"{explore.name} (explore)"
            return self.flows.outside(Kind.DATASET, "looker", project, "explores", *path, name=name)
        name = f"{alias} (join in {explore.name})"
        return self.flows.outside(Kind.DATASET, "looker", project, "joins", *path, alias, name=name)

    def _read_view(self, explore: Explore, alias: str, node: Node) -> None:
        if view := explore.views[alias]:
            self.flows.reads(node, self.views.node(view))
        else:
            self.flows.gap(node.id, f"no file that is included defines the view of {alias}")

    def _add_join(self, explore: Explore, alias: str, join: Block) -> None:
        node, view = self._node(explore, alias), explore.views[alias]
        self._read_view(explore, alias, node)
        for key, role in (("sql_on", Role.JOIN), ("sql_where", Role.FILTER)):
            self.decide(self._condition(explore, alias, join.get(key, "")), node, role)
        keys = Found()
        if "foreign_key" in join:
            keys.add(self.views.in_explore(explore, None, join["foreign_key"]))
        if "sql_foreign_key" in join:
            keys.add(self._condition(explore, None, join["sql_foreign_key"]))
        for key in view.keys if view and (keys.uses or keys.gaps) else ():
            keys.add(self.views.field([view], key, key))
        texts, gaps = self.views.tables.texts(join.get("sql", ""), view, [explore.scope])
        connection = self.views.tables.connection(explore.scope)
        for text in texts:
            names = self.views.names_in(explore, alias, is_defined=True)
            keys.add(connection.join(text, "1", names, is_for_rows=True))
        self.decide(keys.add(Found(gaps=gaps)), node, Role.JOIN)
        written = " ".join(
            join.get(key, "") for key in ("sql_on", "sql", "sql_where", "foreign_key")
        )
        needed = {*_ALIAS.findall(written), *join.get("required_joins", ())}
        for other in sorted(needed & explore.joins.keys()):
            self.flows.reads(node, self._node(explore, other))

    def _condition(self, explore: Explore, alias: str | None, sql: str) -> Found:
        if not sql:
            return Found()
        tables, view = self.views.tables, explore.views.get(alias or explore.base)
        texts, gaps = tables.texts(sql, view, [explore.scope])
        found, names = Found(gaps=gaps), self.views.names_in(explore, alias)
        for text in texts:
            found.add(tables.connection(explore.scope).expression(text, names))
        return found
