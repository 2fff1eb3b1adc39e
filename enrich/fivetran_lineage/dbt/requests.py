"""One query of a dbt project as the tracer needs it."""

import re
from collections.abc import Container
from typing import NamedTuple

from fivetran_lineage.dbt.manifest import Manifest, Node
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.sql.results import Statement
from fivetran_lineage.sql.schema import Routine, TableSchema

#: Stands in rendered Jinja for what only a run knows.
RUN_TIME = "run_time_value"
#: SQL, or Jinja that makes SQL, which may put values into a table or define something.
WRITES = re.compile(
    rf"""\bupdate\s(?:(?!\bupdate\s).){{1,500}}?\bset\s|\binsert\s+(or\s+\w+\s+)?(into|overwrite|all|first)\b
    |\b(merge|copy)\s+(into\b|\S+\s+(\w+\s+){{0,2}}(using|from)\b)
    |\bcreate[\s_]+(or\s+replace\s+)?(\w+\s+){{0,2}}(table|view|macro|function)(\b|_as)
    |\bswap\s+with\b|\brename\s+(to|column)\b|\balter\s+column\s[^;]*\busing\s(?!\()
    |\b(\w+_partitions_(between_tables|to_table)|copy_table|dblink_(exec|send_query))\s*\(
    |(^|;|\n)\s*((call|exec|execute)\s|do\s+\$)|(^|;)\s*{RUN_TIME}""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_INJECTED = re.compile(r"(__dbt__cte__[^\s(),]+) as \(")
_BRACKET_OR_TEXT = re.compile(
    r"""[()]|--[^\n]*|/\*.*?\*/|'(?:[^'\\]|\\.)*'|"[^"]*"|`[^`]*`|\$\$.*?\$\$""", re.DOTALL
)


class Hook(NamedTuple):
    #: How a gap names it.
    label: str
    sql: str
    #: False if only a run can tell whether this is the SQL that runs.
    is_certain: bool = True
    #: If False, `sql` is its Jinja and that of its macros.
    is_rendered: bool = True


class Hooks(NamedTuple):
    """What runs around a node's query."""

    table: tuple[str, ...]
    before: tuple[Hook, ...]
    after: tuple[Hook, ...]
    #: The functions that it may call: dbt's own, and the hooks that define others.
    routines: tuple[Routine, ...]
    definitions: tuple[Hook, ...]


class Request(NamedTuple):
    sql: str
    dialect: str
    database: str
    schema: str
    #: The name of each CTE that dbt injected, and the id of its ephemeral model.
    ephemerals: tuple[tuple[str, str], ...]
    #: The select lists of the queries to put around the SQL, from the inside out.
    around: tuple[str, ...] = ()
    hooks: Hooks | None = None

    def selecting(self, columns: str) -> "Request":
        return self._replace(around=(*self.around, columns))


def request_for(manifest: Manifest, node: Node, sql: str, with_sql: Container[str]) -> Request:
    """An ephemeral model whose id is in `with_sql` is read as a table, and not as its CTE."""
    ephemerals = ephemerals_of(manifest, node, with_sql)
    sql = without_ctes(sql, manifest, node, ephemerals)
    return Request(sql, manifest.dialect, node.database, node.schema, tuple(ephemerals.items()))


def schema_hash(schema: TableSchema | None) -> str:
    if not schema:
        return ""
    rest = [*schema.types, *map(schema_hash, schema.shards), *["inlined"] * schema.is_inlined]
    return digest(schema.id, schema.complete, "\0".join(schema.columns), *rest)


def is_refused(statement: Statement) -> bool:
    return not statement.columns and not statement.tables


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
