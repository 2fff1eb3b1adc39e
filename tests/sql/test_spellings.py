"""Runs spellings.txt."""

import json
from pathlib import Path

import pytest

from tests.sql.support import all_gaps, direct, indirect, one

DIALECTS = {
    "sf": "snowflake",
    "dk": "duckdb",
    "bq": "bigquery",
    "pg": "postgres",
    "rs": "redshift",
    "db": "databricks",
}


def read_spellings(name="spellings.txt"):
    text = Path(__file__).with_name(name).read_text()
    lines = iter(line for line in text.splitlines() if line and not line.startswith("#"))
    kind = None
    for line in lines:
        if line.startswith("["):
            kind = line.strip("[]")
            continue
        dialects, sql = line.split(" | ", 1)
        outputs, deciders = next(lines).split("|")
        pairs = [output.split("=") for output in outputs.split(";") if output.strip()]
        expected = [(name.strip(), inputs.split()) for name, inputs in pairs]
        for short in DIALECTS if dialects == "all" else dialects.split():
            yield kind, DIALECTS[short], sql, expected, deciders.split()


SPELLINGS = list(read_spellings())


@pytest.mark.parametrize(
    ("dialect", "sql", "outputs", "deciders"),
    [pytest.param(*spelling, id=f"{kind}-{spelling[0]}") for kind, *spelling in SPELLINGS],
)
def test_spelling(dialect, sql, outputs, deciders):
    statement = one(sql, dialect)
    assert (direct(statement), indirect(statement), all_gaps(statement)) == (outputs, deciders, [])


def test_every_kind_has_other_spellings():
    cases = json.loads(Path(__file__).with_name("cases.json").read_text())
    assert {kind for kind, *_ in SPELLINGS} == {case["kind"] for case in cases}
