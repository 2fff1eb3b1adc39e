"""Reads each file as a script, in the dialect that it shows."""

import re
from pathlib import Path

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.inputs import files_of, on_its_own, refuse
from fivetran_lineage.integrations.readers.ingest.statements import dialect_of
from fivetran_lineage.integrations.readers.sql.blocks import blocks_of
from fivetran_lineage.integrations.readers.sql.scripts import Script, run_scripts
from fivetran_lineage.integrations.readers.sql.tokens import BATCH, STRING, tokenize
from fivetran_lineage.io.files import read_text
from fivetran_lineage.settings.ingest import IngestSource

_SUFFIXES = (".sql", ".ddl", ".hql", ".prc", ".pls", ".pkb", ".psql", ".pgsql", ".tsql")
_SIGNS = {
    "tsql": r"^\s*go\s*$|\[dbo\]|\bset nocount\b|\bdeclare\s+@|\bcreate or alter (?:proc|view)",
    "postgres": r"\blanguage\s+'?plpgsql|^-- PostgreSQL database dump",
    "oracle": r"\bvarchar2\b|%(?:row)?type\b|\bpackage body\b|^(?:rem|prompt)\s",
    "mysql": r"^delimiter\s|\bengine\s*=\s*innodb",
    "databricks": r"^-- Databricks notebook source|\busing delta\b",
    "bigquery": r"`[\w-]+\.\w+\.\w+`",
}
_FIRST_WORDS = """select with insert update delete merge create alter drop truncate copy call exec
    execute use set begin declare do if grant revoke comment show describe ( unload refresh
    print"""
_STARTS = frozenset(_FIRST_WORDS.split())


def read(source: IngestSource, flows: Flows) -> None:
    scripts = []
    for path in files_of(source, *_SUFFIXES):
        with on_its_own(flows, path):
            scripts.append(_script(path, source, flows))
    run_scripts(scripts, flows)


def _script(path: Path, source: IngestSource, flows: Flows) -> Script:
    sql = read_text(path)
    dialect = _dialect(sql, source, flows)
    tokens = tokenize(sql, dialect)
    keys = [token.key for token in tokens]
    starts = {key for before, key in zip([";", *keys], keys, strict=False) if before == ";"}
    is_sql = starts & _STARTS or keys[:2] in (["{", "{"], ["{", "%"]) or keys[:1] == [BATCH]
    if not sql.strip() or (keys and (keys[0] == "<" or not is_sql)):
        refuse(path, "SQL")
    last = tokens[-1].text if keys[-1:] == [STRING] else "''"
    if keys.count("(") > keys.count(")") or last[0] != last[-1]:
        flows.faults.append(f"{path} is cut short: a bracket or a quote is not closed.")
    parts = path.relative_to(source.path).parts if source.path and path != source.path else ()
    job = flows.outside(Kind.JOB, "sql", *(parts or [path.name]))
    defaults = (source.database, source.default_schema)
    return Script(job, blocks_of(sql, dialect), dialect, dialect, defaults)


def _dialect(sql: str, source: IngestSource, flows: Flows) -> str:
    usual = dialect_of(source, flows)
    signs = (name for name, sign in _SIGNS.items() if re.search(sign, sql, re.I | re.M))
    # Warehouses accept much of each other's syntax, so a sign must not send a table elsewhere.
    found = next(signs, usual)
    is_alike = flows.matcher.warehouse and found not in ("tsql", "mysql")
    return usual if source.dialect or is_alike else found
