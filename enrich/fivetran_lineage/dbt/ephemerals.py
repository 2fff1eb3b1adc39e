"""An ephemeral model is a node of its own, so the CTE that dbt injects for it is not traced."""

import re
from collections.abc import Container

from fivetran_lineage.dbt.manifest import Manifest, Node

_INJECTED = re.compile(r"(__dbt__cte__[^\s(),]+) as \(")
_BRACKET_OR_TEXT = re.compile(
    r"""[()]|--[^\n]*|/\*.*?\*/|'(?:[^'\\]|\\.)*'|"[^"]*"|`[^`]*`|\$\$.*?\$\$""", re.DOTALL
)


def ephemerals_of(manifest: Manifest, node: Node, with_sql: Container[str]) -> dict[str, str]:
    """By its CTE's name, the id of each ephemeral model in `with_sql` that the node's SQL holds."""
    readers = [node]
    for reader in readers:
        readers += [p for p in manifest.parents_of(reader) if p.is_ephemeral and p not in readers]
    models = [model for model in readers[1:] if model.id in with_sql]
    # dbt has named these CTEs after the model, and later after its alias.
    names = {m.name: m.id for m in models} | {m.identifier: m.id for m in models}
    return {f"__dbt__cte__{name}".lower(): id for name, id in names.items()}


def without_ctes(sql: str, manifest: Manifest, node: Node, names: Container[str]) -> str:
    """Empties the injected CTEs of these names, and keeps the line numbers."""
    if "__dbt__cte__" not in sql:
        return sql
    # The manifest has the text of each, which finds the end even of one that does not parse.
    for cte in node.raw.get("extra_ctes") or ():
        text = manifest.secrets.hide(node.unique_id, cte.get("sql") or "")
        if (start := _INJECTED.search(text)) and start[1].lower() in names:
            sql = sql.replace(text, text[: start.end()] + _blank(text), 1)
    # It does not have those of a model's earlier SQL.
    for start in reversed(list(_INJECTED.finditer(sql))):
        if start[1].lower() in names and (end := _closing_bracket(sql, start.end())):
            sql = sql[: start.end()] + _blank(sql[start.end() : end]) + sql[end:]
    return sql


def _blank(text: str) -> str:
    return "select 1" + "\n" * text.count("\n") + ")"


def _closing_bracket(sql: str, position: int) -> int | None:
    """Where the CTE ends, if that is as dbt ends one: with a bracket that starts a line."""
    depth = 1
    for token in _BRACKET_OR_TEXT.finditer(sql, position):
        depth += (token[0] == "(") - (token[0] == ")")
        if not depth:
            return token.end() if sql[token.start() - 1] == "\n" else None
    return None
