"""The lineage of a value and of a table's columns. A struct is a value that has columns."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from sqlglot import exp

from fivetran_lineage.graph.roles import Role

# The roles of a column-to-column edge, as numbers so that the stronger compares greater.
IDENTITY, TRANSFORMATION, AGGREGATION, CONDITIONAL, WINDOW = range(5)
ROLES = (Role.IDENTITY, Role.TRANSFORMATION, Role.AGGREGATION, Role.CONDITIONAL, Role.WINDOW)
# How little of the value is left.
CLEAR, HASHED, COUNTED = range(3)

#: The syntax that made an edge. It is turned into text only if the edge is reported.
Site = exp.Expr | None
#: (input column, lane) -> (role, mask, site). The three value roles share the lane IDENTITY.
Edges = dict[tuple[str, int], tuple[int, int, Site]]
# How much of a value the result gives away. A tally of a test tells no more than a count does.
READ, CHOICE, TALLY, NOTHING = range(4)
NO_NAMES: frozenset[str] = frozenset()


class Shown(NamedTuple):
    """A part of an input column that can be read from a value. See `Disclosure`."""

    column: str
    path: tuple[str, ...] = ()
    tested: bool = False
    key: str | None = None


#: Each with its mask, which is CLEAR or HASHED.
Shows = dict[Shown, int]
#: A recursive CTE could go deeper without end.
_MAX_PATH = 8


class Step(NamedTuple):
    """What an expression does to a value that it reads."""

    role: int = TRANSFORMATION
    mask: int = CLEAR
    in_aggregate: bool = False
    #: These three say what the result gives away, which the role does not.
    tells: int = READ
    hashes: bool = False
    path: tuple[str, ...] = ()

    def through(self, role: int, mask: int = CLEAR) -> "Step":
        """The step of an argument, when this is the step of its function's result."""
        in_aggregate = self.in_aggregate or role == AGGREGATION
        tells, hashes = self.tells, self.hashes or mask == HASHED
        if role == WINDOW or mask == COUNTED or (role == CONDITIONAL and tells == TALLY):
            tells = NOTHING
        elif role == CONDITIONAL and tells == READ:
            tells = CHOICE
        path = () if role == CONDITIONAL or mask else self.path
        if self.role >= CONDITIONAL:
            return Step(self.role, CLEAR, in_aggregate, tells, hashes, path)
        return Step(max(self.role, role), max(self.mask, mask), in_aggregate, tells, hashes, path)

    def blind(self) -> "Step":
        """The step of an argument whose value the result does not give away."""
        return self._replace(tells=NOTHING)

    def into(self, keys: Sequence[str]) -> "Step":
        """The step of a document, when this is the step of what these keys take out of it."""
        return self._replace(path=(*keys, *self.path)) if keys else self


PASSED = Step(IDENTITY)
TRANSFORMED = Step(TRANSFORMATION)
PIVOTED = Step(CONDITIONAL, tells=NOTHING)


class Value:
    """Never changed once built, so a column that is passed on shares its input's."""

    __slots__ = ("edges", "element", "gaps", "is_recast", "members", "rows", "shows", "type")

    def __init__(
        self,
        edges: Edges,
        gaps: tuple[str, ...] = (),
        rows: tuple["Rows", ...] = (),
        sql_type: str = "",
        members: "Columns | None" = None,
        shows: Shows | None = None,
        element: "Columns | None" = None,
        is_recast: bool = False,
    ) -> None:
        self.edges = edges
        #: True if it is its inputs, with nothing done to them but what recasts.py lists.
        self.is_recast = is_recast
        self.gaps = gaps
        #: The rows of the subqueries inside it, which matter only if the value does.
        self.rows = rows
        self.type = sql_type
        #: The fields, if it is a struct or a row that the statement built.
        self.members = members
        #: The fields of its elements, if it is an array of such structs.
        self.element = element
        #: None for an input column as it is, and for a constant.
        self.shows = shows

    def is_copy(self) -> bool:
        return self.is_recast or all(role == IDENTITY for role, _, _ in self.edges.values())

    def shown(self) -> Shows:
        if self.shows is not None:
            return self.shows
        return _whole(next(iter(self.edges))[0]) if self.edges else {}

    def showing(self, more: Shows) -> "Value":
        if not more:
            return self
        shows = dict(self.shown())
        for shown, mask in more.items():
            show(shows, shown, mask)
        own = (self.edges, self.gaps, self.rows, self.type, self.members)
        return Value(*own, shows, self.element, self.is_recast)

    def typed(self, sql_type: str) -> "Value":
        return Value(
            self.edges, self.gaps, self.rows, sql_type, None, self.shows, None, self.is_recast
        )

    def with_members(self, members: "Columns | None") -> "Value":
        return Value(self.edges, self.gaps, self.rows, self.type, members, self.shows)

    def with_element(self, element: "Columns | None") -> "Value":
        return Value(self.edges, self.gaps, self.rows, self.type, None, self.shows, element)

    def given(self, rows: "Rows") -> "Value":
        """The same, taken from the rows of a subquery."""
        return Value(self.edges, self.gaps, (*self.rows, rows), shows=self.shows)


CONSTANT = Value({})


def input_value(column: str, sql_type: str = "") -> Value:
    return Value({(column, IDENTITY): (IDENTITY, CLEAR, None)}, (), (), sql_type)


@lru_cache(maxsize=10_000)
def _whole(column: str) -> Shows:
    return {Shown(column): CLEAR}


def untraced(reason: str) -> Value:
    return Value({}, (reason,))


def derive(reads: Iterable[tuple[Value, Step]], site: Site) -> Value:
    """The value of an expression that reads these values in these ways."""
    edges: Edges = {}
    gaps: list[str] = []
    rows: list[Rows] = []
    shows: Shows = {}
    for value, step in reads:
        if step.tells != NOTHING:
            _add_shown(shows, value, step)
        if step.role >= CONDITIONAL:
            for column, _ in value.edges:
                edges[column, step.role] = (step.role, CLEAR, site)
        else:
            _add_flows(edges, value.edges, step, site)
        gaps += value.gaps
        rows += value.rows
    return Value(
        edges,
        tuple(dict.fromkeys(gaps)) if gaps else (),
        tuple(dict.fromkeys(rows)) if rows else (),
        shows=shows,
    )


def show(shows: Shows, shown: Shown, mask: int) -> None:
    if mask == CLEAR or shown not in shows:
        shows[shown] = mask


def _add_shown(shows: Shows, value: Value, step: Step) -> None:
    inputs = value.shown()
    if not shows and step.tells == READ and not step.path and not step.hashes:
        shows.update(inputs)
        return
    for shown, mask in inputs.items():
        if shown.tested:
            if step.tells == TALLY:
                continue
        elif step.path or step.tells == CHOICE:
            path = (*shown.path, *step.path)[-_MAX_PATH:]
            shown = Shown(shown.column, path, step.tells == CHOICE)
        show(shows, shown, HASHED if step.hashes else mask)


def _add_flows(edges: Edges, inputs: Edges, step: Step, site: Site) -> None:
    step_role, step_mask = step.role, step.mask
    for key, edge in inputs.items():
        role, mask, made_by = edge
        if role >= CONDITIONAL:
            edges.setdefault(key, edge)
            continue
        if step_role:
            # The expression shown is the last that did as much as any before it.
            if step_mask > mask or step_role > role or (step_role == role and step_mask == mask):
                made_by = site
            edge = (max(role, step_role), max(mask, step_mask), made_by)
        other = edges.get(key)
        if other is not None:
            stronger = edge if edge[0] > other[0] else other
            edge = (stronger[0], min(edge[1], other[1]), stronger[2])
        edges[key] = edge


def either(values: Sequence[Value]) -> Value:
    """A value that is any one of these, unchanged, as in a union."""
    distinct = dict.fromkeys(values)
    if len(distinct) == 1:
        return values[0]
    union = derive([(value, PASSED) for value in distinct], None)
    union.is_recast = any(v.is_recast for v in distinct) and all(v.is_copy() for v in distinct)
    return union


def transformed(values: Iterable[Value], site: Site) -> Value:
    return derive([(value, TRANSFORMED) for value in values], site)


class Rows:
    """What decides which rows a relation has. Inputs are linked, not copied, to stay linear."""

    __slots__ = ("deciders", "implied", "inputs", "order")

    def __init__(self, inputs: Iterable["Rows"] = ()) -> None:
        self.inputs = list(inputs)
        self.deciders: list[tuple[Value, Role, Site]] = []
        #: Reported only for columns with no other edge: those that a UNION compares, say.
        self.implied: list[tuple[Value, Role, Site]] = []
        #: The keys of its own ORDER BY, which matter if the rows are gathered into an array.
        self.order: list[Value] = []

    def decide(self, value: Value, role: Role, site: Site) -> None:
        self.deciders.append((value, role, site))


class Field(NamedTuple):
    name: str
    value: Value
    #: The input columns whose removal would remove this field, since only stars carried it here.
    needs: frozenset[str] = NO_NAMES
    site: Site = None


class Rest(NamedTuple):
    """Further columns whose names are not known."""

    #: What holds them, for messages.
    label: str
    #: The table whose columns they are, if they are a table's.
    table: str | None = None
    #: The lineage that each of them has besides.
    value: Value = CONSTANT
    #: Lower-case names that a star left out.
    hidden: frozenset[str] = NO_NAMES
    #: True if there may well be none, as for the fields of an array's elements.
    unlikely: bool = False
    #: True if they are the fields of `value`.
    are_fields: bool = False


class Columns:
    __slots__ = ("_index", "_needed", "fields", "placed", "rests", "whole")

    def __init__(
        self, fields: list[Field], rests: tuple[Rest, ...] = (), placed: int | None = None
    ) -> None:
        self.fields = fields
        self.rests = rests
        #: How many leading fields have a certain position.
        self.placed = len(fields) if placed is None else placed
        #: The value whose fields they are, if they are those of an array's element.
        self.whole: Value | None = None
        self._index: dict[str, list[Field]] | None = None
        self._needed: list[tuple[str, int]] | None = None

    @property
    def is_open(self) -> bool:
        """Whether the number of columns is unknown."""
        return any(not rest.unlikely for rest in self.rests)

    def index(self) -> dict[str, list[Field]]:
        """The fields by lower-case name."""
        index = self._index
        if index is None:
            index = self._index = {field[0].lower(): [field] for field in self.fields}
            if len(index) < len(self.fields):
                index.clear()
                for field in self.fields:
                    index.setdefault(field.name.lower(), []).append(field)
        return index

    def needed(self) -> list[tuple[str, int]]:
        """Input columns and how many fields each would take with it, the most first."""
        if self._needed is None:
            self._needed = Counter(c for field in self.fields for c in field.needs).most_common()
        return self._needed

    def with_fields(self, fields: list[Field]) -> "Columns":
        """The same unknown columns, with known ones that may have moved."""
        return Columns(fields, self.rests, 0 if self.is_open else None)

    def hiding(self, names: Iterable[str]) -> "Columns":
        """The same, where the unknown columns are known not to have these names."""
        if not self.rests:
            return self
        keys = {name.lower() for name in names}
        rests = tuple(rest._replace(hidden=rest.hidden | keys) for rest in self.rests)
        return Columns(self.fields, rests, self.placed)


class Relation(NamedTuple):
    columns: Columns
    rows: Rows


def unknown_columns(label: str, value: Value) -> Columns:
    return Columns([], (Rest(label, value=value),))


def side_by_side(parts: Sequence[Columns]) -> Columns:
    if len(parts) == 1:
        return parts[0]
    fields: list[Field] = []
    rests: list[Rest] = []
    placed = None
    for part in parts:
        if part.rests:
            rests += part.rests
            if placed is None and part.is_open:
                placed = len(fields) + part.placed
        fields += part.fields
    return Columns(fields, tuple(dict.fromkeys(rests)), placed)


def common_needs(fields: Iterable[Field]) -> frozenset[str]:
    """The input columns whose removal would remove all of these fields."""
    common = None
    for field in fields:
        common = field.needs if common is None else common & field.needs
        if not common:
            break
    return common or NO_NAMES


def labels(rests: Iterable[Rest]) -> str:
    return ", ".join(dict.fromkeys(rest.label for rest in rests))
