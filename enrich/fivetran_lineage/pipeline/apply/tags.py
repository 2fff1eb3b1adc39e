"""The tags that each table and column should have. They come from parsers, so need no review."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from fivetran_lineage.graph.ids import parent_id
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import Kind, Table
from fivetran_lineage.pii import Pii
from fivetran_lineage.pii.classes import PERSONAL
from fivetran_lineage.warehouses.base import POLICY_TAG

#: Snowflake's limit, kept on every warehouse so that they all agree.
MAX_VALUE_LENGTH = 256

#: Each tag's name, and what it says.
MEANINGS = {
    "source_system": "The systems that the values come from.",
    "source_table": "The tables that the values come from, as their own systems name them.",
    "fivetran_connection": "The Fivetran connections that bring the values in.",
    "pii_class": "The kind of personal data.",
    "pii_handling": "How personal data is protected: clear, hashed, blocked or unknown.",
}


class Tag(NamedTuple):
    subject_id: str
    tag_name: str
    tag_value: str


def tags_of_table(
    index: Index, table_id: str, origins: Mapping[str, list[str]], pii: Mapping[str, Pii]
) -> Iterator[Tag]:
    ids = [column.column_id for column in index.columns_of(table_id)]
    yield from _source_tags(index, table_id, (o for id in ids for o in origins.get(id, [])))
    for id in ids:
        yield from _source_tags(index, id, origins.get(id, []))
        if id in pii:
            yield Tag(id, "pii_class", _value([pii[id].pii_class]))
        if handling := pii[id].pii_handling if id in pii else _protection(index, id):
            yield Tag(id, "pii_handling", handling)


def policy_tags_for(tags: Collection[Tag], by_class: Mapping[str, str]) -> list[Tag]:
    """A hash is left open, since it is there to be joined on. A blocked column has older values."""
    hashed = {id for id, name, value in tags if (name, value) == ("pii_handling", "hashed")}
    return [
        Tag(id, POLICY_TAG, by_class[value])
        for id, name, value in tags
        if name == "pii_class" and value in by_class and id not in hashed
    ]


def with_mapped_classes(
    found: dict[str, dict[str, str]], by_class: Mapping[str, str]
) -> dict[str, dict[str, str]]:
    """A policy tag says the class that is mapped to it, unless several are."""
    classes = grouped(by_class, by_class.__getitem__)
    for tags in found.values():
        if meant := classes.get(tags.get(POLICY_TAG, "")):
            tags[f"{POLICY_TAG}.pii"] = meant[0] if len(meant) == 1 else PERSONAL
    return found


def _source_tags(index: Index, subject_id: str, origins: Iterable[str]) -> Iterator[Tag]:
    tables = frozenset(index.graph.tables[id] for id in set(map(parent_id, origins)))
    return (Tag(subject_id, name, value) for name, value in _source_values(tables))


@lru_cache(maxsize=1_000)
def _source_values(origins: frozenset[Table]) -> list[tuple[str, str]]:
    """Most columns of a table have the same, which then take memory once."""
    tables = [table for table in origins if table.kind == Kind.UPSTREAM]
    values = [
        ("source_system", _value(str(t.source_system) for t in tables)),
        ("source_table", _value(t.name for t in tables)),
        ("fivetran_connection", _value(str(t.connection_name) for t in tables)),
    ]
    return values if tables else []


def _protection(index: Index, column_id: str) -> str | None:
    """That Fivetran hashes or blocks a column is worth a tag, whatever its name suggests."""
    handling = index.graph.columns[column_id].pii_handling
    is_landed = index.table_of(column_id).kind != Kind.UPSTREAM
    return handling if is_landed and handling in ("hashed", "blocked") else None


def _value(names: Iterable[str]) -> str:
    value = ", ".join(sorted(set(names)))
    return value if len(value) <= MAX_VALUE_LENGTH else value[: MAX_VALUE_LENGTH - 1] + "…"
