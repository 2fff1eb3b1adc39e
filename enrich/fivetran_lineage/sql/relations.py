"""The columns of a table, a CTE or a subquery, including those that are not known by name."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fivetran_lineage.sql.values import CONSTANT, Rows, Site, Value

NOTHING: frozenset[str] = frozenset()


class Field(NamedTuple):
    name: str
    value: Value
    #: The input columns whose removal would remove this field, since only stars carried it here.
    needs: frozenset[str] = NOTHING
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
    hidden: frozenset[str] = NOTHING
    #: True if there may well be none, as for the fields of an array's elements.
    unlikely: bool = False
    #: True if they are the fields of `value`.
    are_fields: bool = False


class Columns:
    __slots__ = ("_index", "_needed", "fields", "placed", "rests")

    def __init__(
        self, fields: list[Field], rests: tuple[Rest, ...] = (), placed: int | None = None
    ) -> None:
        self.fields = fields
        self.rests = rests
        #: How many leading fields have a certain position.
        self.placed = len(fields) if placed is None else placed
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
    return common or NOTHING


def labels(rests: Iterable[Rest]) -> str:
    return ", ".join(dict.fromkeys(rest.label for rest in rests))
