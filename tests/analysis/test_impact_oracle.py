"""Really drops each source column of the demo. What then fails must be what `impact` named."""

import json
import os
import shutil
from contextlib import suppress
from graphlib import TopologicalSorter

import duckdb
import pytest
from fivetran_lineage.io.errors import LineageError

from tests.support.cli import lineage
from tests.support.demo_on import dbt, demo_on_duckdb


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return demo_on_duckdb(tmp_path_factory)


@pytest.fixture(scope="module")
def models(demo):
    nodes = json.loads((demo / "target" / "manifest.json").read_text())["nodes"]
    ours = {id: n for id, n in nodes.items() if id.startswith(("model.demo", "snapshot.demo"))}
    order = TopologicalSorter({id: n["depends_on"]["nodes"] for id, n in ours.items()})
    return {id: ours[id] for id in order.static_order() if id in ours}


@pytest.fixture(scope="module")
def named(demo, models):
    """For each source column, the models that are said to break, and to need an edit."""
    with duckdb.connect(demo / "demo.duckdb", read_only=True) as connection:
        sql = "select column_id from analytics_lineage.lineage__columns where table_kind = 'source'"
        columns = [id for (id,) in connection.execute(sql).fetchall()]
    built = {
        f"demo.{n['schema']}.{n['alias']}": id for id, n in models.items() if n["relation_name"]
    }
    found = {}
    for column in columns:
        affected = lineage("impact", column, "--format", "json", "--project-dir", demo).json
        broken = [a for a in affected["affected"] if a["effect"] == "breaks" and a["id"] in built]
        found[column] = {built[each["id"]]: each["needs_edit"] for each in broken}
    assert len(found) > 50 and not all(found.values())
    return found


def drop(column):
    table, _, name = column.rpartition(".")
    return f"alter table {table} drop column {name}"


def test_rebuilding_each_models_sql(demo, models, named, tmp_path):
    for column, expected in named.items():
        shutil.copy(demo / "demo.duckdb", tmp_path)
        failed = set()
        with duckdb.connect(tmp_path / "demo.duckdb") as connection:
            connection.execute(drop(column))
            for id, node in models.items():
                if name := node["relation_name"]:
                    kind = "view" if node["config"]["materialized"] == "view" else "table"
                    connection.execute(f"drop {kind} {name}")
                    try:
                        connection.execute(f"create view {name} as {node['compiled_code']}")
                    except (duckdb.BinderException, duckdb.CatalogException):
                        failed.add(id)
        assert failed == expected.keys(), column


@pytest.mark.slow
def test_rebuilding_with_dbt(demo, named, tmp_path):
    is_long = os.environ.get("LINEAGE_ORACLE_DBT") == "all"
    for column in named if is_long else ["demo.shop_public.order_items.unit_price"]:
        copy = shutil.copytree(demo, tmp_path / column)
        with duckdb.connect(copy / "demo.duckdb") as connection:
            connection.execute(drop(column))
        with suppress(LineageError):
            dbt(copy, "build", "--select", "package:demo", "--exclude-resource-type", "test")
        results = json.loads((copy / "target" / "run_results.json").read_text())["results"]
        ended = {
            each["unique_id"]: each["status"]
            for each in results
            if "exposure." not in each["unique_id"]
        }
        assert {id for id in ended if ended[id] != "success"} == named[column].keys(), column
        assert all(named[column][id] for id in ended if ended[id] == "error"), column
        shutil.rmtree(copy)
