"""Which texts are wanted, and a hash of the lineage that each has to describe."""

from collections.abc import Collection, Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from fivetran_lineage.graph.fingerprint import digest, with_rows
from fivetran_lineage.graph.ids import split_outside_id
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.inheritance import is_ours_to_describe
from fivetran_lineage.graph.model import Kind, Table
from fivetran_lineage.graph.reach import downstream_columns
from fivetran_lineage.graph.routes import is_mart, routes_to
from fivetran_lineage.pii import UNKNOWN, Pii, carries_data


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


def subjects_of(
    index: Index,
    table_id: str,
    fingerprints: Mapping[str, str],
    documentation: Mapping[str, str | None],
    inheritors: Collection[str],
) -> Iterator[Subject]:
    """The prose that a table needs. What a person has documented, or a column inherits, is not."""
    if is_ours_to_describe(table := index.graph.tables[table_id]):
        yield from _table_subjects(index, table, fingerprints[table_id])
        for column in index.columns_of(table_id):
            if not column.description and (id := column.column_id) not in inheritors:
                basis = basis_of(table, fingerprints[id], documentation.get(id))
                yield Subject(id, TextKind.COLUMN, basis)


def narrative_subjects(
    index: Index, pii: Mapping[str, Pii], fingerprints: Mapping[str, str]
) -> Iterator[Subject]:
    for id, found in pii.items():
        if found.pii_class != UNKNOWN and is_ours_to_describe(index.table_of(id)):
            reached, exposures = flow_of(index, id, pii)
            own, origin, *readers = map(index.first_id, (id, found.origin_id, *reached))
            held = (found.pii_class, found.pii_handling)
            shown = sorted({_first_name(each) for each in exposures})
            flow = digest(fingerprints[id], own, *held, origin, readers, shown)
            yield Subject(id, TextKind.PII_NARRATIVE, flow)


def edge_subject(column_id: str) -> Subject:
    """The approved edge changes the column's lineage, which must not make the approval stale."""
    return Subject(column_id, TextKind.EDGE, digest(column_id))


def basis_of(table: Table, fingerprint: str, documentation: str | None) -> str:
    """A column's own text tells of its table's rows. One from docs upstream tells of theirs."""
    return digest(fingerprint, documentation) if documentation else with_rows(fingerprint, table)


def _table_subjects(index: Index, table: Table, fingerprint: str) -> Iterator[Subject]:
    id = table.table_id
    logic = with_rows(fingerprint, table)
    if not table.description:
        yield Subject(id, TextKind.TABLE, logic)
    elif table.kind in (Kind.MODEL, Kind.SNAPSHOT):
        yield Subject(id, TextKind.LOGIC, logic)
    if is_mart(index, table) and (routes := routes_to(index, id)):
        exposures = map(_first_name, index.readers_of(id, Kind.EXPOSURE))
        routes = [list(map(index.first_id, route)) for route in routes]
        yield Subject(id, TextKind.STORY, with_rows(digest(*routes, *exposures), table))


def _first_name(exposure: Table) -> str:
    is_renamed = exposure.first_id and split_outside_id(exposure.table_id)[1] == exposure.name
    return split_outside_id(exposure.first_id or "")[1] if is_renamed else exposure.name


def flow_of(index: Index, column_id: str, pii: Mapping[str, Pii]) -> tuple[list[str], set[Table]]:
    """The columns that personal data goes on to, nearest first, and the exposures over them."""
    reached = downstream_columns(index, column_id, lambda e: carries_data(e) and e.to_id in pii)
    tables = {index.graph.columns[id].table_id for id in (column_id, *reached)}
    return reached, {each for table in tables for each in index.readers_of(table, Kind.EXPOSURE)}
