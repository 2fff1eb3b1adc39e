"""The columns that a table, a card or a stage of a query gives, and how a reference finds one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from fivetran_lineage.integrations.readers.formulas.ways import SAME, Uses, Way, through
from fivetran_lineage.integrations.readers.ingest.flows import Node
from fivetran_lineage.integrations.readers.ingest.scrubbing import MADE_OF_SQL
from fivetran_lineage.sql.literals import without_strings


class Value(NamedTuple):
    uses: Uses
    gaps: tuple[str, ...] = ()

    def by(self, way: Way) -> "Value":
        return Value(through(self.uses, way), self.gaps)


def joined(values: Iterable[Value]) -> Value:
    each = list(values)
    gaps = dict.fromkeys(gap for value in each for gap in value.gaps)
    return Value([use for value in each for use in value.uses], tuple(gaps))


def copy_of(column_id: str) -> Value:
    return Value([(column_id, SAME)])


def unknown(why: str) -> Value:
    return Value([], (why,))


def plain_name(name: str) -> str:
    """A warehouse may name a column after its expression, with the strings in it."""
    return without_strings(name, "postgres") if MADE_OF_SQL.search(name) else name


class Column(NamedTuple):
    #: As in a result, such as ID_2.
    name: str
    #: As in the SQL that Metabase writes, such as Products__ID. A reference may use either.
    in_sql: str
    #: It is asked for only if it is read, since that adds the column to the graph.
    value: Callable[[], Value]
    field: int | None = None
    #: The alias of the join, or the id of the foreign key, by which it came.
    route: str | int | None = None
    #: Another name that some versions give it.
    also: str | None = None


@dataclass
class Rows:
    columns: list[Column]
    #: The card's dataset, if they are a card's.
    node: Node | None = None
    #: If there may be more columns than these, it gives one by its name.
    other: Callable[[str], Value] | None = None

    @property
    def is_complete(self) -> bool:
        return self.other is None

    def named(self, name: str, *, in_sql: bool = False) -> Column | None:
        keys = ("in_sql", "name", "also") if in_sql else ("name", "in_sql", "also")
        for fold in (str, _loosely):
            for key in keys:
                for column in self.columns:
                    if (own := getattr(column, key)) and fold(own) == fold(name):
                        return column
        return None

    def numbered(self, field: int, route: str | int | None) -> Column | None:
        same = [column for column in self.columns if column.field == field]
        return next((c for c in same if c.route == route), same[0] if same else None)

    def distinct(self) -> "Rows":
        """A repeated name gets _2, _3 and so on."""
        names = _distinct(column.name for column in self.columns)
        in_sql = _distinct(column.in_sql for column in self.columns)
        renamed = zip(self.columns, names, in_sql, strict=True)
        return replace(self, columns=[c._replace(name=n, in_sql=s) for c, n, s in renamed])


def _loosely(name: str) -> str:
    return plain_name(name).lower().replace("-", "_")


def _distinct(names: Iterable[str]) -> list[str]:
    taken: dict[str, str] = {}
    for name in names:
        own, number = name, 1
        while own.lower() in taken:
            own = f"{name}_{(number := number + 1)}"
        taken[own.lower()] = own
    return list(taken.values())
