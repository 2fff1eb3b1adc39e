"""Snowflake's masking policies: the SQL that sets one, and which columns have one."""

import re

from fivetran_lineage.graph.relations import Relation, RelationColumn
from fivetran_lineage.warehouses.base import Warehouse
from fivetran_lineage.warehouses.snowflake.sql import literal, quote

READER_ROLE = "PII_READER"
_OWN_ALTER = ("dynamic table", "iceberg table")
#: A policy takes and returns the type of its column, so there is one for each family of types.
_TYPES = {
    "varchar": r"(var)?char.*|text|string",
    "number": r"(number|numeric|decimal|(tiny|small|big)?int(eger)?)(\(.*)?",
    "float": r"float|double( precision)?|real",
    "timestamp_ntz": r"timestamp(_ntz| without time zone)?",
    "timestamp_tz": r"timestamp(_tz| with time zone)",
}


def masking_statements(relation: Relation, column: RelationColumn) -> list[str]:
    """Empty for a type that Snowflake could not name."""
    written = (column.data_type or "").lower()
    family = next((name for name, form in _TYPES.items() if re.fullmatch(form, written)), written)
    if not re.fullmatch(r"\w+", family):
        return []
    policy = quote(relation.database, relation.schema, f"MASK_PII_{family.upper()}")
    kind = relation.kind if relation.kind in _OWN_ALTER else _domain(relation)
    name = quote(relation.database, relation.schema, relation.name)
    return [
        f"create masking policy if not exists {policy} as (val {family}) returns {family} -> "
        f"case when is_role_in_session('{READER_ROLE}') then val else null end",
        f"alter {kind} {name} modify column {quote(column.name)} set masking policy {policy}",
    ]


def masked_columns(warehouse: Warehouse, database: str) -> set[tuple[str, ...]]:
    """The schema, table and name of each column with a policy in force, directly or by a tag.

    The information schema's function of this name shows a role only the policies that it may apply.
    """
    return set(
        warehouse.query(
            "select ref_schema_name, ref_entity_name, ref_column_name "
            "from snowflake.account_usage.policy_references "
            f"where ref_database_name = {literal(database)} "
            "and policy_kind = 'MASKING_POLICY' and policy_status = 'ACTIVE'"
        )
    )


def _domain(relation: Relation) -> str:
    return "view" if relation.kind.endswith("view") else "table"
