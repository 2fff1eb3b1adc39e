"""Which texts are wanted, and a hash of the lineage that each has to describe."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from fivetran_lineage.graph.fingerprint import digest, with_rows
from fivetran_lineage.graph.ids import split_outside_id
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Kind, Table
from fivetran_lineage.graph.routes import is_mart, routes_to


class TextKind(StrEnum):
    #: What a table is, and its logic.
    TABLE = "table"
    #: The logic alone, for a model that a person has described.
    LOGIC = "logic"
    #: A mart's path from the source.
    STORY = "story"
    COLUMN = "column"
    PII_NARRATIVE = "pii_narrative"
    #: These are a choice, and not prose. Only some columns get one.
    PII_CLASS = "pii_class"
    GLOSSARY_TERM = "glossary_term"
    #: The id of the column that a gap means, or comes from.
    EDGE = "edge"


CHOICES = (TextKind.PII_CLASS, TextKind.GLOSSARY_TERM, TextKind.EDGE)


class Subject(NamedTuple):
    subject_id: str
    kind: str
    lineage_hash: str


def edge_subject(column_id: str) -> Subject:
    """The approved edge changes the column's lineage, which must not make the approval stale."""
    return Subject(column_id, TextKind.EDGE, digest(column_id))


def basis_of(table: Table, fingerprint: str, documentation: str | None) -> str:
    """A column's own text tells of its table's rows. One from docs upstream tells of theirs."""
    return digest(fingerprint, documentation) if documentation else with_rows(fingerprint, table)


def table_subjects(index: Index, table: Table, fingerprint: str) -> Iterator[Subject]:
    id = table.table_id
    logic = with_rows(fingerprint, table)
    if not table.description:
        yield Subject(id, TextKind.TABLE, logic)
    elif table.kind in (Kind.MODEL, Kind.SNAPSHOT):
        yield Subject(id, TextKind.LOGIC, logic)
    if is_mart(index, table) and (routes := routes_to(index, id)):
        exposures = map(first_name, index.readers_of(id, Kind.EXPOSURE))
        routes = [list(map(index.first_id, route)) for route in routes]
        yield Subject(id, TextKind.STORY, with_rows(digest(*routes, *exposures), table))


def first_name(exposure: Table) -> str:
    is_renamed = exposure.first_id and split_outside_id(exposure.table_id)[1] == exposure.name
    return split_outside_id(exposure.first_id or "")[1] if is_renamed else exposure.name
