"""The package inside someone else's project, and over Platform schemas of every age and plan."""

import json

import pytest
from fivetran_lineage.graph.ids import outside_id, table_id

from tests.package.accounts import ODD_NAMES, mar
from tests.package.builds import OURS, PUBLIC_MODELS
from tests.support.dbt_project import DbtProject
from tests.support.platform import COLUMNS, Platform, at

SOURCES = {"sources": [{"name": "shop", "tables": [{"name": "orders"}]}]}
EDGE = ("postgres://shop/public/Orders/Id", "warehouse.shop.orders.id")


def small_account() -> Platform:
    platform = Platform()
    shop = platform.connection("shop")
    platform.table(shop, ("public", "Orders"), ("shop", "orders"), {"id": "Id"})
    platform.log(shop, "create_table", 1, {"schema": "shop", "name": "orders"})
    platform.log(shop, "sync_end", 2, {"status": "SUCCESSFUL"}, sync_id="plain")
    return platform


def edges(project, model="lineage__fivetran_edges", schema="main_lineage"):
    return [(row["from_id"], row["to_id"]) for row in project.rows(model, schema)]


def statuses(project):
    rows = project.rows("lineage__sync_runs")
    return {row["sync_id"]: (row["connection_name"], row["status"]) for row in rows}


@pytest.mark.slow
def test_a_build_parses_only_the_days_of_the_log_that_changed(shop):
    day, platform = 86_400, small_account()
    platform.rows["log"].clear()
    for number, name in enumerate(["pruned", "untouched", "late", "rewritten"]):
        platform.log("shop_id", "sync_end", number * day, {"status": "FAILURE"}, sync_id=name)

    def build(*flags):
        shop.execute(*platform.statements())
        shop.dbt("run", "-s", "int_fivetran_lineage__log", "lineage__sync_runs", *flags)
        return {name: status for name, (_, status) in statuses(shop).items()}

    build()
    pruned, untouched, _, rewritten = platform.rows["log"]
    platform.rows["log"].remove(pruned)
    # It comes late, and yet is dated no later than the rows before it.
    platform.log("shop_id", "sync_end", 2 * day + 1, {"status": "SUCCESSFUL"}, sync_id="late")
    rewritten |= {"message_data": '{"status": "SUCCESSFUL"}', "_fivetran_synced": at(9 * day)}
    # Fivetran never edits a row in silence, so only a second reading could show this.
    untouched["message_data"] = '{"status": "READ_AGAIN"}'
    expected = {"late": "SUCCESSFUL", "rewritten": "SUCCESSFUL"}
    assert build() == expected | {"untouched": "FAILURE"}
    assert build("--full-refresh") == expected | {"untouched": "READ_AGAIN"}


@pytest.mark.slow
def test_a_missing_schema_that_was_named_warns_once_and_unit_tests_pass(tmp_path):
    project = DbtProject(tmp_path, {"vars": {"fivetran_platform_schema": "fivetran_metadata"}})
    unit_tests_on = ["--vars", "{fivetran_lineage_unit_tests: true}"]
    output = project.dbt("build", "--threads", "4", *unit_tests_on, *OURS)

    assert [project.rows(model) for model in PUBLIC_MODELS] == [[]] * len(PUBLIC_MODELS)
    [warning] = [line for line in output.splitlines() if "fivetran_lineage: " in line]
    assert "found no Fivetran Platform Connector tables in warehouse.fivetran_metadata" in warning
    assert "fivetran_platform_database and fivetran_platform_schema" in warning
    results = json.loads((tmp_path / "target" / "run_results.json").read_text())["results"]
    unit_tests = [row["status"] for row in results if row["unique_id"].startswith("unit_test.")]
    assert unit_tests == ["pass"] * 3


@pytest.mark.slow
def test_a_plan_without_lineage_tables_uses_the_log(tmp_path):
    platform = small_account()
    wrapped = json.dumps(json.dumps({"status": "FAILURE"}))
    platform.log("shop_id", "sync_end", 3, wrapped, sync_id="wrapped")
    project = DbtProject(tmp_path)
    absent = [table for table in COLUMNS if table not in ("connection", "log")]
    project.execute(
        *platform.statements(without=absent, types={"message_data": "json"}),
        "alter table fivetran_metadata.log alter message_data type variant",
    )
    output = project.dbt("build", "--warn-error", "--empty", *OURS)

    assert output.count("need the Enterprise or Business Critical plan") == 1
    assert edges(project) == []
    assert statuses(project) == {"plain": ("shop", "SUCCESSFUL"), "wrapped": ("shop", "FAILURE")}
    [change] = project.rows("lineage__schema_changes")
    assert (change["change_type"], change["destination_table"]) == ("table_added", "orders")


@pytest.mark.slow
def test_old_upper_case_tables_that_lack_columns_in_another_database(tmp_path):
    settings = {"fivetran_platform_database": "meta", "fivetran_platform_schema": "fivetran_log"}
    project = DbtProject(tmp_path, {"vars": {"fivetran_lineage": settings}}, attach=["meta"])
    project.write("models/sources.yml", SOURCES)
    platform = small_account()
    platform.table("shop_id", ("public", "carts"), ("shop", "carts"))
    mar(platform, "shop", "shop.orders", "2026-03-01", 7)
    absent = ["table_lineage", "log.sync_id", "source_column.type", "connection._fivetran_deleted"]
    absent += [f"{table}._fivetran_synced" for table in COLUMNS]
    absent += ["destination_table.destination_id", "source_table.connection_id"]
    types = {"message_data": "json", "time_stamp": "text", "source_column_id": "text"}
    project.execute(
        *platform.statements("meta.FIVETRAN_LOG", old=True, upper=True, without=absent, types=types)
    )
    output = project.dbt("build", *OURS)

    assert edges(project) == [EDGE, ("postgres://shop/public/carts/id", "meta.shop.carts.id")]
    assert statuses(project) == {None: ("shop", "SUCCESSFUL")}
    [cost] = project.rows("lineage__cost")
    assert (cost["connection_id"], cost["paid_mar"], cost["estimated_spend"]) == (
        "shop_id",
        7,
        None,
    )
    assert "linked 1 of 2 landed tables to dbt sources; 1 that no dbt source names" in output
    logged = (tmp_path / "logs" / "dbt.log").read_text().lower()
    assert logged.count("lower(table_schema) in (lower('fivetran_log'))") == 1

    project.dbt("docs", "generate")
    manifest = json.loads((tmp_path / "target" / "manifest.json").read_text())
    [source] = (each for id, (each, *_) in manifest["disabled"].items() if "_platform." in id)
    assert (source["database"], source["schema"]) == ("meta", "fivetran_log")


@pytest.mark.slow
def test_both_generations_side_by_side_and_no_match_warns(tmp_path):
    old = small_account()
    old.table(old.connection("retired"), ("s", "t"), ("retired", "t"))
    old.rows["source_column"][0]["name"] = "stale"
    new = small_account()
    new.rows["column_lineage"] = old.rows["column_lineage"]
    new.rows["connection"][0]["connector_type_id"] = None
    new.log(None, "sync_end", 3, {"status": "CANCELED"}, sync_id="old", connector_id="retired_id")
    new.rows["log"][1]["connector_id"] = "retired_id"
    project = DbtProject(tmp_path)
    project.execute(*old.statements(old=True), *new.statements())
    output = project.dbt("run", *OURS)

    assert edges(project) == [("postgres://retired/s/t/id", "warehouse.retired.t.id"), EDGE]
    assert statuses(project) == {"plain": ("shop", "SUCCESSFUL"), "old": ("retired", "CANCELED")}
    assert "linked 0 of 2 landed tables to dbt sources; 2 that no dbt source names" in output
    assert "linked 0 of 2" in project.dbt(
        "run", "--warn-error", "-s", "int_fivetran_lineage__account", succeeds=False
    )


@pytest.mark.slow
def test_a_graph_of_two_batches_survives_empty_and_any_root_config(tmp_path):
    side = 72  # every exposure reads every source: 5,184 edges
    tables = ["orders", *(f"t{number}" for number in range(1, side))]
    exposure = {
        "type": "dashboard",
        "owner": {"name": "Ada"},
        "depends_on": [f"source('shop', '{table}')" for table in tables],
    }
    properties = {
        "sources": [{"name": "shop", "tables": [{"name": table} for table in tables]}],
        "exposures": [exposure | {"name": f"e{number}"} for number in range(side)],
    }
    project = DbtProject(tmp_path)
    project.execute(*small_account().statements())
    project.write("models/properties.yml", properties)
    project.write(
        "macros/schema.sql",
        "{% macro generate_schema_name(name, node) %}x_{{ name }}{% endmacro %}",
    )

    # The incremental run finds the first run's tables, and must not add to their rows.
    for config, flags in [
        ({"+materialized": "table"}, ["--empty", "--full-refresh"]),
        ({"+materialized": "incremental", "+full_refresh": False}, []),
        ({"+materialized": "view"}, []),
    ]:
        project.configure({"models": config})
        project.dbt("run", *flags, *OURS)
        assert edges(project, schema="x_lineage") == [EDGE], config
        assert len(edges(project, "lineage__table_edges", "x_lineage")) == side**2 + 1, config
        in_dbt = edges(project, "int_fivetran_lineage__dbt_edges", "x_lineage")
        assert len(in_dbt) == side**2 + side, "each edge once, and each source"
        assert len(project.rows("lineage__sync_runs", "x_lineage")) == 1, config


def test_jinja_ids_literals_and_batches(tmp_path):
    project = DbtProject(tmp_path)
    project.write(
        "macros/check.sql",
        """{% macro check(names) %}
            {% set rows = [] %}
            {% for name in names %}
                {% do rows.append([name, fivetran_lineage.table_id([none, 'S', name]),
                                   fivetran_lineage.outside_id('x', ['S', name])]) %}
            {% endfor %}
            {% set sql = fivetran_lineage.select_rows({'columns': ['a', 'b', 'c'], 'rows': rows}) %}
            {% set long = [['x' * 400000]] * 3 + [['x' * 1200000], ['x']] %}
            {% set sizes = [] %}
            {% for batch in fivetran_lineage.value_batches(long) %}
                {% do sizes.append(batch | length) %}
            {% endfor %}
            {% do print(tojson([run_query(sql).rows | map('list') | list, sizes])) %}
        {% endmacro %}""",
    )
    output = project.dbt("run-operation", "check", "-q", "--args", json.dumps({"names": ODD_NAMES}))
    rows, batch_sizes = json.loads(output)

    assert rows == [[name, table_id("S", name), outside_id("x", "S", name)] for name in ODD_NAMES]
    assert batch_sizes == [2, 1, 1, 1]


def test_a_malformed_var_gets_a_clear_message(tmp_path):
    project = DbtProject(tmp_path, {"vars": {"fivetran_destination_databases": ["raw"]}})
    assert "must map destination ids to databases" in project.dbt("parse", succeeds=False)
