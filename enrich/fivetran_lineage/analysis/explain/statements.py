"""The lineage of a SQL file, with no project."""

import re
from collections.abc import Sequence
from pathlib import Path

from fivetran_lineage.analysis.explain.words import Explanation, explanation
from fivetran_lineage.graph.ids import split_name, table_id
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_json
from fivetran_lineage.sql.dialects import rules_for
from fivetran_lineage.sql.inspection.retyping import is_type
from fivetran_lineage.sql.limits import MAX_SCRIPT_CHARACTERS
from fivetran_lineage.sql.namespace import Namespace
from fivetran_lineage.sql.parsing import Script
from fivetran_lineage.sql.results import Statement
from fivetran_lineage.sql.schema import TableSchema, table_in
from fivetran_lineage.sql.tracer import trace_with_trees

_SHAPE = '{"db.schema.table": {"column": "TYPE"}}'


def explain(
    sql: str, dialect: str, schema_path: Path | None, retypes: Sequence[str] = ()
) -> list[Explanation]:
    _refuse_jinja(sql, dialect)
    tables = _read_schema(schema_path) if schema_path else {}

    def lookup(id: str) -> TableSchema | None:
        return table_in(tables, id) or _by_ending(tables, id)

    namespace = Namespace(rules_for(dialect), lookup, None, None, {})
    traced = trace_with_trees(sql, dialect, namespace, procedures=True)
    types = dict(_new_type(each, [s for s, _ in traced], dialect) for each in retypes)
    return [explanation(statement, tree, dialect, lookup, types) for statement, tree in traced]


def facts_for_prose(found: Sequence[Explanation]) -> dict[str, object]:
    """An expression may hold a salt, so a model is told of the risks and the sources alone."""
    statements = [
        {
            "writes": each.statement.target,
            "risks": sorted({risk.kind for risk in each.risks or []}),
            "columns": {c.name: [s[:2] for s in c.sources] for c in each.statement.columns[:40]},
            "rows": [source[:2] for source in each.statement.table_sources],
        }
        for each in found
    ]
    return {"statements": statements}


def _new_type(typed: str, statements: list[Statement], dialect: str) -> tuple[str, str]:
    name, _, new_type = (part.strip() for part in typed.partition("="))
    if not is_type(new_type, dialect):
        raise InputError(
            f"'{typed}' does not name a SQL type. Write it as in orders.order_date=varchar."
        )
    read = {id for s in statements for id in s.named}
    read |= {source.column for s in statements for c in s.columns for source in c.sources}
    found = sorted(id for id in read if f".{id}".endswith(f".{name.lower()}"))
    if len(found) != 1:
        raise InputError(
            f"'{name}' must name exactly one of the columns that the SQL reads: "
            f"{', '.join(found or sorted(read))}."
        )
    return found[0], new_type


def _refuse_jinja(sql: str, dialect: str) -> None:
    may_have_jinja = ("{{" in sql or "{%" in sql) and len(sql) <= MAX_SCRIPT_CHARACTERS
    place = Script(sql, dialect).jinja_place() if may_have_jinja else None
    if place:
        raise InputError(
            f"The SQL has Jinja at {place}. Pass compiled SQL: run `dbt compile`, "
            "and take the file from target/compiled."
        )


def _by_ending(tables: dict[str, TableSchema], id: str) -> TableSchema | None:
    """Either side may leave out the database or the schema, if only one table fits then."""
    fits = [t for name, t in tables.items() if name.endswith(f".{id}")]
    if id.endswith("*") and not fits:
        shard = re.compile(rf"(.+\.){re.escape(id[:-1])}[^.]*")
        places = {found[1] for name in tables if (found := shard.fullmatch(name))}
        fits = [table for place in places if (table := table_in(tables, place + id))]
    fits = fits or [t._replace(id=id) for name, t in tables.items() if id.endswith(f".{name}")]
    return fits[0] if len(fits) == 1 else None


def _read_schema(path: Path) -> dict[str, TableSchema]:
    raw = read_json(path)
    if not isinstance(raw, dict):
        raise InputError(f"{path} must have the shape {_SHAPE}.")
    tables = {}
    for name, columns in raw.items():
        is_map = isinstance(columns, dict) and not any(
            isinstance(t, (dict, list)) for t in columns.values()
        )
        is_list = isinstance(columns, list) and all(isinstance(c, str) for c in columns)
        if not is_map and not is_list:
            raise InputError(f"{path}: '{name}' does not list columns. The shape is {_SHAPE}.")
        id = table_id(*split_name(name))
        types = tuple(str(t or "") for t in columns.values()) if is_map else ()
        tables[id] = TableSchema(id, tuple(columns), complete=bool(columns), types=types)
    return tables
