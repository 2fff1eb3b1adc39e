"""BigQuery's nested fields, which take a description and a policy tag as a column does.

Each is a column named by its path, with one edge from the column that holds it. SQL that reads a
field is traced to that column, so no edge leaves a field.
"""

import re
from collections.abc import Collection, Iterator

from fivetran_lineage.graph.disclosures import Disclosure, encoded
from fivetran_lineage.graph.ids import column_ids
from fivetran_lineage.graph.model import Column, Edge, Graph, Status
from fivetran_lineage.graph.relations import Relation
from fivetran_lineage.graph.roles import Role

#: The evidence of the edge into a field.
SCHEMA = "schema"
_CONTAINER = re.compile(r"(struct|array|map|jsonb?|variant|object|super)\b|.*\[\d*]$", re.I)


def is_container(data_type: str | None) -> bool:
    """Whether a type holds other values, on any warehouse."""
    return bool(_CONTAINER.match(data_type or ""))


def fields_of(graph: Graph, relation: Relation) -> Iterator[tuple[Column, Edge]]:
    ids = column_ids(relation.id, [field.name for field in relation.fields])
    for id, (name, data_type, _) in zip(ids, relation.fields, strict=True):
        top, *path = name.split(".")
        if holder := graph.columns.get(column_ids(relation.id, [top])[0]):
            role = Role.TRANSFORMATION
            part = encoded((Disclosure(tuple(path)),), role, False, False)
            yield (
                Column(id, relation.id, name, holder.ordinal, Status.TRACED, data_type),
                Edge(holder[0], id, role, False, False, name, SCHEMA, 1.0, True, part),
            )


def without_fields(columns: Collection[Column]) -> list[Column]:
    """Of one table. Elsewhere than on BigQuery, a column's own name may have a dot."""
    structs = tuple(f"{c.name}." for c in columns if "STRUCT<" in (c.data_type or ""))
    return [column for column in columns if not column.name.startswith(structs)]
