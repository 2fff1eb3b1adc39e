"""Checks the parts of a manifest's node that we read, so that damage is told at once."""

from typing import Any

_TEXTS = ("resource_type", "package_name", "database", "schema", "identifier", "alias", "group")
_LONG_TEXTS = ("compiled_code", "compiled_sql", "description", "relation_name", "attached_node")
_MAPPINGS = ("config", "depends_on", "columns", "meta", "source_meta", "test_metadata")

Shape = dict[str, type | tuple[type, ...]]

_NODE: Shape = {
    **dict.fromkeys(_TEXTS + _LONG_TEXTS, str),
    **dict.fromkeys(_MAPPINGS, dict),
    "extra_ctes": list,
    "tags": (list, str),
}
_CONFIG: Shape = {"meta": dict, "tags": (list, str), "group": str, "materialized": str}
_COLUMN: Shape = {"description": str, "meta": dict, "config": dict, "tags": (list, str)}
_CTE: Shape = {"sql": str}


def check_node(node: Any) -> Any:
    """Returns the node, or raises KeyError, AttributeError or TypeError."""
    _check(node, _NODE)
    _check(node.get("config") or {}, _CONFIG)
    _check(node.get("test_metadata") or {}, {"kwargs": dict})
    for name in (node["name"], *((node.get("depends_on") or {}).get("nodes") or ())):
        if not isinstance(name, str):
            raise TypeError(name)
    for argument in node.get("arguments") or ():
        _check({"name": argument["name"]}, {"name": str})
    for cte in node.get("extra_ctes") or ():
        _check(cte, _CTE)
    for column in (node.get("columns") or {}).values():
        _check(column, _COLUMN)
        if config := column.get("config"):
            _check(config, _CONFIG)
    return node


def _check(item: Any, shape: Shape) -> None:
    for key, kind in shape.items():
        value = item.get(key)
        if value and not isinstance(value, kind):
            raise TypeError(key)
