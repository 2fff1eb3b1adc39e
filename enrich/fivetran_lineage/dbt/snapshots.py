"""The columns and rules that dbt adds to a snapshot's query."""

from dataclasses import replace

from fivetran_lineage.dbt.manifest import Node
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.sql.results import InputColumn, Statement

#: These settings can be any expression, so each is traced as a column and then taken out again.
_KEY = "lineage_snapshot_key"
_CHECKED = "lineage_snapshot_checked"


def snapshot_columns(node: Node) -> str:
    """The select list that turns the snapshot's query into its table."""
    key = _joined(node.config.get("unique_key"))
    updated_at = node.config.get("updated_at") or "current_timestamp"
    columns = {
        "dbt_scd_id": f"md5({key} || {updated_at})",
        "dbt_updated_at": updated_at,
        "dbt_valid_from": updated_at,
        # The time of the row that replaces this one, or null.
        "dbt_valid_to": f"coalesce({updated_at}, null)",
    }
    if node.config.get("hard_deletes") == "new_record":
        columns["dbt_is_deleted"] = "'False'"
    columns[_KEY] = key
    columns[_CHECKED] = "null" if _checks_all(node) else _joined(node.config.get(_setting(node)))
    names = node.config.get("snapshot_meta_column_names")
    names = names if isinstance(names, dict) else {}
    return ", ".join(("*", *(f"{sql} as {names.get(c) or c}" for c, sql in columns.items())))


def with_snapshot_rules(node: Node, statement: Statement) -> Statement:
    """The key matches old rows to new ones, and the checked columns decide if a row is added."""
    columns, rules, gaps = [], [], list(statement.gaps)
    for column in statement.columns:
        name = column.name.lower()
        if name == _KEY:
            rules += [
                InputColumn(s.column, Role.JOIN, expression="unique_key") for s in column.sources
            ]
        elif name == _CHECKED or _checks_all(node):
            setting = _setting(node)
            rules += [
                InputColumn(s.column, Role.FILTER, expression=setting) for s in column.sources
            ]
        if name in (_KEY, _CHECKED):
            gaps += column.gaps
        else:
            columns.append(column)
    sources = {(s.column, s.role): s for s in (*rules, *statement.table_sources)}
    return replace(
        statement, columns=tuple(columns), table_sources=tuple(sources.values()), gaps=tuple(gaps)
    )


def _setting(node: Node) -> str:
    return "check_cols" if node.config.get("strategy") == "check" else "updated_at"


def _checks_all(node: Node) -> bool:
    return node.config.get(_setting(node)) == "all"


def _joined(setting: object) -> str:
    parts = setting if isinstance(setting, list) else [setting]
    return " || ".join(f"({part})" for part in parts if part) or "null"
