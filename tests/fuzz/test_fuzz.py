"""Damaged input gives a gap or an error of ours, and never a traceback.

`LINEAGE_FUZZ_ROUNDS=2000` tries more copies. The first are the same in every run.
"""

import json
import os
from contextlib import suppress
from random import Random

import pytest
import yaml
from fivetran_lineage.graph import ids
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.pipeline.apply.dbt_yaml.document import Document
from fivetran_lineage.sql.tracer import trace
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fuzz.mutations import damaged_document, damaged_text
from tests.fuzz.parsers import DOCUMENTS, FILES, LANGUAGES
from tests.sql.support import TABLES, lookup_in
from tests.text.hostile import TEXT

ROUNDS = int(os.environ.get("LINEAGE_FUZZ_ROUNDS", "8"))
NAMES = st.text('aB."/%2F :$表', min_size=1).filter(lambda name: name == name.strip())
DIALECTS = ["duckdb", "snowflake", "postgres", "bigquery", "redshift", "databricks"]
QUERIES = [
    "with w as (select a, sum(b) over (partition by c) s from t) select * from w join u using (a)",
    "select t.* exclude (b), (select max(d) from u where u.a = t.a) from t union select * from u",
    "merge into tgt using t on p = a when matched then update set q = b "
    "when not matched then insert (p, r) values (a, c)",
    "create temp table x as select * from t pivot (sum(a) for b in (1, 2)); "
    "insert into tgt select * from x; alter table tgt rename to y",
    "select s.y.z, e.sku, j['k'] from n, unnest(items) as e group by all order by 1 limit 3",
]
PROPERTIES = """version: 2
models:
  - name: orders  # Kept.
    config: &shared {tags: [a, "b"]}
    columns:
    - name: id
      data_tests:
        - unique

    - {name: total, description: 'Euros'}
  - name: other
    config: *shared
    description: >
      Folded.
"""


def copies(samples, damage):
    for seed in range(ROUNDS):
        random = Random(seed)
        yield damage(random.choice(samples), random)


@pytest.mark.parametrize("name", LANGUAGES)
def test_a_damaged_formula_or_script_costs_no_more_than_itself(tmp_path, name):
    read, samples = LANGUAGES[name]
    for text in copies(samples, damaged_text):
        found = read(tmp_path, text)
        # A reader reports any slip of its own as a file of the wrong shape.
        assert found.graph.columns and "has a shape" not in str(found.faults), text


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_or_refused(tmp_path, name):
    read, samples = FILES[name]
    assert read(tmp_path, samples[0])
    for text in copies(samples, damaged_text):
        with suppress(InputError):
            read(tmp_path, text)


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_of_another_shape_is_read_or_refused(tmp_path, name):
    read, samples = DOCUMENTS[name]
    assert read(tmp_path, json.dumps(samples[0]))
    for document in copies(samples, damaged_document):
        with suppress(InputError):
            read(tmp_path, json.dumps(document))


def test_damaged_sql_is_traced_or_is_a_gap():
    for seed in range(5 * ROUNDS):
        random = Random(seed)
        sql = damaged_text(random.choice(QUERIES), random)
        for statement in trace(sql, random.choice(DIALECTS), lookup_in(TABLES)):
            sources = {each.column for column in statement.columns for each in column.sources}
            known = {id for id in sources if id.startswith(("t.", "u."))}
            assert known <= {"t.a", "t.b", "t.c", "u.a", "u.d", "u.e"}, sql


def test_a_description_is_added_to_any_yaml_or_the_file_is_left_alone():
    edits = 0
    for text in [PROPERTIES, *copies([PROPERTIES], damaged_text)]:
        try:
            wanted, document = yaml.safe_load(text), Document(text)
            for data in (wanted, document.data):
                data["models"][0]["columns"][0]["description"] = TEXT
        except (yaml.YAMLError, LookupError, TypeError, ValueError):
            continue
        if edited := document.edited():
            assert yaml.safe_load(edited) == wanted, text
            edits += 1
    assert edits


@settings(derandomize=True, deadline=None, database=None, max_examples=5 * ROUNDS)
@given(st.lists(NAMES, min_size=1, max_size=3), NAMES)
def test_an_id_splits_into_the_names_that_made_it(path, name):
    table = ids.table_id(*path)
    (column,) = ids.column_ids(table, [name])
    assert ids.split_name(column) == [part.lower() for part in (*path, name)]
    assert ids.split_column_id(column) == (table, name.lower())
    parent = ids.outside_id("x", *path)
    assert ids.split_outside_id(ids.outside_id("x", *path, name)) == (parent, name)
