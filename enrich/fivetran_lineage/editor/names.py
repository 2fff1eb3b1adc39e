"""Which column each name in a model's SQL stands for."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from fivetran_lineage.dbt.manifest import Node
from fivetran_lineage.editor.knowledge import Knowledge
from fivetran_lineage.editor.queries import Item, Mention, Outline, Query, Select, Source
from fivetran_lineage.editor.tokens import Token, readings
from fivetran_lineage.graph.ids import split_name, table_id

_CALL = re.compile(r"\{\{-?\s*(ref|source)\s*\(([^()]*)\)\s*-?\}\}")
_ARGUMENT = re.compile(r"""\s*(?:(\w+)\s*=\s*)?(?:['"]([^'"]*)['"]|([\d.]+))\s*""")
_THIS = re.compile(r"\{\{-?\s*this\s*-?\}\}")
_EPHEMERAL = "__dbt__cte__"


class Value(NamedTuple):
    """One thing that a name may stand for. One that has nothing set is not known."""

    #: The column of an input, if it is a plain copy of one.
    column: str | None = None
    #: Or else the entry that computes it.
    formula: Item | None = None
    #: Or else the branches of a union.
    united: tuple["Value", ...] = ()
    #: The entries that pass it on, from the outermost to where it is first named.
    through: tuple[Item, ...] = ()

    @property
    def is_known(self) -> bool:
        return bool(self.column or self.formula or self.united)

    @property
    def copied(self) -> set[str]:
        return {self.column} if self.column else {id for v in self.united for id in v.copied}


class Meaning(NamedTuple):
    token: Token
    #: Several are candidates.
    values: list[Value]
    #: The model's own column that it becomes.
    output: str | None = None
    #: Whether the name is that column's own, and not only an input's.
    is_output: bool = False


class Names:
    """One reading of a file. What only Jinja knows is looked up in the compiled SQL."""

    def __init__(self, outline: Outline, node: Node | None, known: Knowledge) -> None:
        self.outline, self._node, self._known = outline, node, known
        self._found: dict[tuple[Query, str], list[Value]] = {}

    @classmethod
    def of(cls, text: str, node: Node | None, known: Knowledge) -> list["Names"]:
        dialect = known.manifest.dialect
        return [cls(Outline(each, dialect), node, known) for each in readings(text, dialect)]

    def at(self, offset: int) -> Meaning | None:
        for item in self.outline.items:
            if item.name and item.name.start <= offset < item.name.end:
                return self._of_item(item, item.name)
        for mention in self.outline.mentions:
            if mention.parts[0].start <= offset < mention.parts[-1].end:
                token, values = self.resolve(mention)
                if token.start <= offset < token.end and values:
                    return Meaning(token, values, self._output_made_by(values))
        return None

    def output(self, name: str) -> list[Value]:
        return self._of_query(self.outline.root, name)

    def inputs_of(self, value: Value) -> set[str | None]:
        """The columns that it is made of. None stands for any that are not known."""
        found: set[str | None] = set()
        values, seen = [value], set[Item]()
        for each in values:
            values += each.united
            if (item := each.formula) and item not in seen:
                seen.add(item)
                inner = [i for query in item.subqueries for b in query.branches for i in b.items]
                mentions = [m for entry in (item, *inner) for m in entry.mentions]
                values += [v for mention in mentions for v in self.resolve(mention)[1]]
                found |= {None} if item.has_jinja else set()
            elif not each.formula and not each.united:
                found.add(each.column)
        return found

    def tables(self) -> Iterator[tuple[Token, str]]:
        """Where it names each table."""
        for query in self.outline.queries.values():
            for source in (source for select in query.branches for source in select.sources):
                if source.parts and (id := self._table(source)):
                    yield source.parts[0], id

    def _of_item(self, item: Item, name: Token) -> Meaning:
        values = self._made_by(item)
        is_alias = not item.mentions or name is not item.mentions[0].parts[-1]
        if not is_alias:
            token, values = self.resolve(item.mentions[0])
            if token is not name:  # A field of a struct.
                values = [Value(formula=item)]
        output = self._outputs.get(item) if is_alias or item.is_copy else None
        if output and item.is_copy and not self._is_as_compiled(values, output):
            output = None
        is_own = bool(output) and (is_alias or len(item.mentions[0].parts) == 1)
        return Meaning(name, values or [Value()], output, is_own)

    def _is_as_compiled(self, values: list[Value], output: str) -> bool:
        """An unsaved edit may have given the name to another column."""
        read = {edge.from_id for edge in self._known.index.edges_into(output)}
        return all(value.copied <= read for value in values)

    @cached_property
    def _outputs(self) -> dict[Item, str]:
        """The entries that become a column of the model as they are."""
        found: dict[Item, str] = {}
        for name, id in self._known.columns_of(self._node.id).items() if self._node else ():
            values = self.output(name) if id not in self._known.lost else []
            for value in values if len(values) == 1 else ():
                for item in value.through:
                    if item not in found or (item.name and item.name.name.lower() == name.lower()):
                        found[item] = id
        return found

    def _output_made_by(self, values: list[Value]) -> str | None:
        return (
            self._outputs.get(values[0].formula) if values[0].formula and not values[1:] else None
        )

    def resolve(self, mention: Mention) -> tuple[Token, list[Value]]:
        """The part of a dotted name that is the column, and what it may stand for."""
        parts = mention.parts[::2]
        for select in _outwards(mention.select):
            for n in range(len(parts) - 1):
                named = [s for s in select.sources if s.alias == parts[n].name.lower()]
                for source in named or self._unaliased(select, parts[n]):
                    return parts[n + 1], self._of_source(
                        select, source, self._as_read(parts[n + 1])
                    )
        values = self._unqualified(mention, parts[0])
        if parts[1:] and not any(value.is_known for value in values):
            return parts[-1], [Value()]
        return parts[0], values

    def _unaliased(self, select: Select, name: Token) -> list[Source]:
        tables = ((s, self._table(s)) for s in select.sources if not s.alias)
        return [s for s, id in tables if id and split_name(id)[-1] == name.name.lower()]

    def _as_read(self, token: Token) -> str:
        """Case matters only between two columns that differ by nothing else."""
        if token.kind == "quoted":
            return token.name
        return token.text.upper() if self._known.manifest.dialect == "snowflake" else token.key

    def _unqualified(self, mention: Mention, token: Token) -> list[Value]:
        name, unsure = self._as_read(token), list[Value]()
        aliases = [
            item
            for item in mention.select.items
            if item.name
            and item.name.name.lower() == name.lower()
            and mention.clause not in ("from", "using")
            and (mention.clause != "select" or item.name.start < token.start)
        ]
        if aliases and mention.clause == "order":
            return self._made_by(aliases[0])
        for select in _outwards(mention.select):
            values = self._among(select, select.sources, name)
            if any(value.is_known for value in values):
                return values + unsure
            if aliases and select is mention.select:
                return self._made_by(aliases[0])
            unsure = unsure or values
        return unsure

    def _among(self, select: Select, sources: Iterable[Source], name: str) -> list[Value]:
        """In SQL that runs, one table that has a bare name rules out those that may have it."""
        values = [value for source in sources for value in self._of_source(select, source, name)]
        known = [value for value in values if value.is_known]
        return [v for v in known if v.column not in self._known.lost] or known or values[:1]

    def _of_source(self, select: Select, source: Source, name: str) -> list[Value]:
        parts = source.parts
        cte = parts[0].name.lower() if len(parts) == 1 and parts[0].is_name else ""
        query = source.query or select.query.ctes.get(cte)
        if source.is_pivoted or (source.columns and not query):
            return [Value()]
        if id := self._table(source) if not query or cte.startswith(_EPHEMERAL) else None:
            return self._of_table(id, name)
        if query and name.lower() in source.columns:
            return self._by_position(query, source.columns.index(name.lower()))
        if query:
            return self._of_query(query, name)
        twin = self._twin(select)
        if twin and self._compiled and parts and len(twin.sources) == len(select.sources):
            other = twin.sources[select.sources.index(source)]
            if other.alias == source.alias or not source.alias:
                return self._compiled._of_source(twin, other, name)
        return [Value()]

    def _of_table(self, id: str, name: str) -> list[Value]:
        if column := self._known.column(id, name):
            return [Value(column)]
        return [] if id in self._known.listed else [Value()]

    def _table(self, source: Source) -> str | None:
        parts, known = source.parts, self._known
        if len(parts) == 1 and parts[0].kind == "jinja":
            node = self._node if _THIS.fullmatch(parts[0].text) else self._called(parts[0].text)
            return node.id if node else None
        if parts and parts[0].name.lower().startswith(_EPHEMERAL):
            name = parts[0].name.lower().removeprefix(_EPHEMERAL)
            nodes = known.manifest.nodes.values()
            return next(
                (n.id for n in nodes if n.is_ephemeral and n.identifier.lower() == name), None
            )
        names = [name for part in parts[::2] for name in part.name.split(".")]
        homes = split_name(self._node.id)[: max(3 - len(names), 0)] if self._node else []
        id = table_id(*homes, *names)
        return id if names[1:] and id in known.index.graph.tables else None

    def _called(self, jinja: str) -> Node | None:
        if not (call := _CALL.fullmatch(jinja)):
            return None
        given = [_ARGUMENT.fullmatch(each) for each in call[2].split(",") if each.strip()]
        arguments = [(each[1] in ("v", "version"), each[2] or each[3]) for each in given if each]
        names = [value for is_version, value in arguments if not is_version]
        version = next((value for is_version, value in arguments if is_version), None)
        return self._known.manifest.named(call[1], names, version) if names and all(given) else None

    def _of_query(self, query: Query, name: str) -> list[Value]:
        if (query, name) not in self._found:
            self._found[query, name] = []  # A recursive CTE reads itself.
            self._found[query, name] = self._look_up(query, name)
        return self._found[query, name]

    def _look_up(self, query: Query, name: str) -> list[Value]:
        if query.columns:
            is_listed = name.lower() in query.columns
            return self._by_position(query, query.columns.index(name.lower())) if is_listed else []
        first, *others = query.branches
        values = self._of_select(first, name)
        if not others or not (values or query.is_by_name):
            return values
        named = values[0].through[0] if values and values[0].through else None
        if named and named in first.items and not query.is_by_name:
            position = first.items.index(named)
            if _is_plain(first.items[: position + 1]):
                return self._by_position(query, position)
        rest = [value for select in others for value in self._of_select(select, name)]
        # Stars are matched by position too, which their names need not follow.
        return [Value(united=(*values, *rest, *[Value()] * (not query.is_by_name)))]

    def _by_position(self, query: Query, position: int) -> list[Value]:
        values: list[Value] = []
        for select in query.branches:
            is_known = position < len(select.items) and _is_plain(select.items[: position + 1])
            values += self._made_by(select.items[position]) if is_known else [Value()]
        if not query.branches[1:]:
            return values
        firsts = (value.through[0] for value in values if value.through)
        return [Value(united=tuple(values), through=tuple(i for i in firsts if not i.is_copy))]

    def _of_select(self, select: Select, name: str) -> list[Value]:
        items = [*select.overrides, *select.items]
        named = [item for item in items if item.name and item.name.name.lower() == name.lower()]
        if named := [i for i in named if i.name and self._as_read(i.name) == name] or named[:1]:
            return self._made_by(named[0])
        if any(item.is_open for item in items):
            twin = self._twin(select)
            return self._compiled._of_select(twin, name) if twin and self._compiled else [Value()]
        values = []
        for star in (i for i in items if i.star is not None and name.lower() not in i.left_out):
            sources = [source for source in select.sources if star.star in ("", source.alias)]
            values += self._among(select, sources, name) if sources else [Value()]
        return [value for value in values if value.is_known] or values[:1]

    def _made_by(self, item: Item) -> list[Value]:
        if item.is_copy:
            token, values = self.resolve(item.mentions[0])
            if token is item.mentions[0].parts[-1]:
                return [v._replace(through=(item, *v.through)) for v in values or [Value()]]
        return [Value(formula=item, through=(item,))]

    @cached_property
    def _compiled(self) -> "Names | None":
        sql = self._node and self._node.sql
        if not sql:
            return None
        compiled = Names.of(sql, self._node, self._known)[0]
        compiled._compiled = None
        return compiled

    def _twin(self, select: Select) -> Select | None:
        query = self._compiled and self._compiled.outline.queries.get(select.query.path)
        own = select.query.branches
        if query and len(query.branches) == len(own) and select in own:
            return query.branches[own.index(select)]
        return None


def _outwards(select: Select | None) -> Iterator[Select]:
    while select:
        yield select
        select = select.query.outer


def _is_plain(items: list[Item]) -> bool:
    return not any(item.is_open or item.star is not None for item in items)
