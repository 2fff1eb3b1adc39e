"""Shorthand for tracing SQL against a few small tables."""

from functools import partial

from fivetran_lineage.graph.ids import table_id
from fivetran_lineage.sql.schema import TableSchema, table_in
from fivetran_lineage.sql.tracer import trace

TABLES = {
    "t": {"a": "INT", "b": "INT", "c": "INT"},
    "u": {"a": "INT", "d": "INT", "e": "INT"},
    "v": {"k": "INT", "w": "INT"},
    "dates": {"at": "DATE", "day": "INT", "month": "INT", "grain": "TEXT"},
    "n": {
        "id": "INT",
        "tags": "ARRAY<STRING>",
        "items": "ARRAY<STRUCT<sku STRING, qty INT>>",
        "s": "STRUCT<x INT, y STRUCT<z INT>>",
        "j": "JSON",
    },
    "untyped": {"id": "", "arr": "", "s": ""},
    "tgt": {"p": "INT", "q": "INT", "r": "INT"},
}


def lookup_in(tables):
    schemas = {}
    for name, columns in tables.items():
        key = table_id(*name.split("."))
        schemas[key] = TableSchema(key, tuple(columns), types=tuple(columns.values()))
    return partial(table_in, schemas)


def script(sql, dialect="duckdb", tables=TABLES, **options):
    return trace(sql, dialect, lookup_in(tables), **options)


def one(sql, dialect="duckdb", tables=TABLES, **options):
    (statement,) = script(sql, dialect, tables, **options)
    return statement


def direct(statement):
    return [
        (output.name.lower(), sorted({source.column for source in output.sources}))
        for output in statement.columns
    ]


def indirect(statement):
    return sorted({s.column for s in statement.table_sources if s.role != "unused"})


def all_gaps(statement):
    return [*statement.gaps, *(gap for output in statement.columns for gap in output.gaps)]
