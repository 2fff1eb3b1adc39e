"""The main job, through dbt-snowflake and the connector."""

import json
import re
from pathlib import Path

import pytest
import yaml
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.workspace.workspace import Workspace

from tests.support.cli import lineage
from tests.support.dbt_project import REPOSITORY
from tests.support.demo_on import demo_on_duckdb, diagnosis, public_models
from tests.support.snowflake_emulator import ddl

#: From Snowflake's list. The emulator's DuckDB takes most of these as names.
RESERVED = """all alter and any as between by case cast check column connect constraint create
    current delete distinct drop else exists following for from grant group having ilike in
    increment insert intersect into is like minus not null of on or order qualify regexp revoke
    rlike row rows sample select set some start table tablesample then to trigger union unique
    update values when whenever where window with"""
#: The rest may be empty after one run without an LLM.
FILLED = """fivetran_edges table_edges column_edges end_to_end columns descriptions review_queue pii
    gaps coverage tags"""


def test_the_public_models_equal_duckdbs(built, tmp_path_factory):
    built.run("grant database role snowflake.governance_viewer to role transformer")
    lineage("run")
    sent = built.take_statements()
    found, reference = public_models(Path.cwd()), public_models(demo_on_duckdb(tmp_path_factory))
    assert found.keys() == reference.keys()
    for name, rows in reference.items():
        assert (found[name] - rows, rows - found[name]) == ({}, {}), name
    assert all(reference[f"lineage__{name}"] for name in FILLED.split())
    assert diagnosis(Path.cwd()) == diagnosis(demo_on_duckdb(tmp_path_factory))

    assert built.comments() == {}
    listed = {tuple(value for _, value in row) for row in reference["lineage__tags"]}
    tags = built.tags().items()
    assert {(i.lower(), n.lower(), v.lower()) for i, on in tags for n, v in on.items()} == listed

    assert not {"begin", "commit"} & set(sent)


def test_a_run_that_fails_is_never_seen_and_the_next_takes_its_lease(applied):
    with Workspace(find_project(Path.cwd(), Path.cwd())) as workspace:
        store, tags = workspace.store, workspace.store.select("lineage__tags", ["count(*)"])
        with pytest.raises(ZeroDivisionError), store.writing():
            store.delete_where("tags", "true")
            raise ZeroDivisionError
        assert store.select("lineage__tags", ["count(*)"]) == tags != [(0,)]
        ((id,),) = store.select("tags", ["min(row_id)"])
        store.update("tags", "tag_value = 'changed'", [id])
        assert store.select("lineage__tags", ["count(*)"]) == tags
        assert store.select("tags", ["row_id"], "tag_value = 'changed'") == [(id,)]
        views = dict(store.warehouse.view_definitions("DEMO", "ANALYTICS_LINEAGE"))
        assert "retired_in_run" in views["LINEAGE__TAGS"].lower()


def test_a_second_run_changes_nothing(applied):
    before = applied.comments(), applied.tags()
    assert lineage("run", "--format", "json").json["apply"]["statements"] == []
    sent = applied.take_statements()
    assert ddl(sent) == [] and not [s for s in sent if s.startswith(("insert", "delete"))]
    assert (applied.comments(), applied.tags()) == before


@pytest.mark.slow
def test_round_trips_do_not_grow_with_the_number_of_columns(start_from):
    def round_trips(columns):
        emulator = start_from("applied")
        # Rules draft a text for a source column only if its name says something.
        added = "".join(f", 'x' as email_{number}" for number in range(columns))
        table = "demo.shop_public.cart_events"
        emulator.run(f"create or replace table {table} as select *{added} from {table}")
        emulator.take_statements()
        for command in (["sync"], ["describe"], ["review", "approve", "--all"], ["apply"]):
            lineage(*command)
        assert f"{table}.email_{columns - 1}".upper() in emulator.comments()
        # Snowflake takes 100 tags in a statement, so those are counted apart.
        return len([sql for sql in emulator.take_statements() if " set tag " not in sql])

    assert round_trips(1) == round_trips(200)


def test_dbt_names_the_schema_whose_columns_it_lists(stages):
    """Otherwise Snowflake searches the whole database, and refuses if that is large."""
    sent = json.loads((stages / "build.json").read_text())
    listings = [sql for sql in sent if "information_schema.columns" in sql]
    # The Platform schema's, the sources', and the store's: to create it, and for all the hooks.
    assert len(listings) == 4
    assert all(re.search(r"where table_schema in \('", sql) for sql in listings)


def test_no_timestamp_is_left_to_the_accounts_type_mapping(stages):
    sent = " ".join(json.loads((stages / "build.json").read_text()))
    assert "as timestamp_ntz)" in sent
    assert not re.findall(r"\w+ timestamp\s*[,)]", sent)


def test_no_table_or_column_of_ours_has_a_reserved_name():
    names = set()
    for path in (REPOSITORY / "models").rglob("*.yml"):
        declared = yaml.safe_load(path.read_text())
        tables = [table for source in declared.get("sources", []) for table in source["tables"]]
        for each in tables + declared.get("models", []):
            names |= {each["name"], *(column["name"] for column in each.get("columns", []))}
    assert "row_id" in names and names.isdisjoint(RESERVED.split())
