"""The nodes and relationships that Neo4j is given, over Bolt or in files."""

from collections.abc import Iterator

from fivetran_lineage.integrations.export import Dataset, Export
from fivetran_lineage.io.responses import Json

TABLE, COLUMN, TERM = "LineageTable", "LineageColumn", "LineageTerm"
#: Each label's properties, besides its id and its description.
NODES = {
    TERM: ("name",),
    TABLE: ("name", "kind", "system", "dbt_id"),
    COLUMN: ("name", "table_id", "data_type", "pii_class", "pii_handling"),
}
#: The labels at each type's start and end, and its properties besides its role.
RELATIONSHIPS: dict[str, tuple[str, str, tuple[str, ...]]] = {
    "FEEDS": (TABLE, TABLE, ()),
    "FLOWS_TO": (COLUMN, COLUMN, ("masking", "expression")),
    "DECIDES_ROWS": (COLUMN, TABLE, ("masking", "expression")),
    "MEANS": (COLUMN, TERM, ()),
}


def rows(export: Export) -> Iterator[tuple[str, Json]]:
    """Each with its label or type."""
    for name, definition in export.terms.items():
        yield TERM, {"id": name, "name": name, "description": definition}
    for dataset in export.datasets:
        yield from _nodes(dataset)
        yield from _relationships(dataset)


def _nodes(table: Dataset) -> Iterator[tuple[str, Json]]:
    own = (table.name, str(table.kind), table.system, table.node_id)
    yield _node(TABLE, table.id, table.description, own)
    for field in table.fields.values():
        values = (field.name, table.id, field.data_type, field.pii_class, field.pii_handling)
        yield _node(COLUMN, field.id, field.description, values)


def _node(label: str, id: str, text: str | None, values: tuple[object, ...]) -> tuple[str, Json]:
    return label, {"id": id, "description": text, **dict(zip(NODES[label], values, strict=True))}


def _relationships(table: Dataset) -> Iterator[tuple[str, Json]]:
    for each in table.upstream:
        yield "FEEDS", {"from_id": each.id, "to_id": table.id, "role": "input"}
    for field in table.fields.values():
        if field.term:
            yield "MEANS", {"from_id": field.id, "to_id": field.term, "role": "term"}
    for hop in table.inputs:
        ends = {"from_id": hop.from_field.id, "to_id": (hop.to_field or table).id}
        how = {"role": str(hop.role), "masking": bool(hop.masking), "expression": hop.expression}
        yield "FLOWS_TO" if hop.to_field else "DECIDES_ROWS", ends | how
