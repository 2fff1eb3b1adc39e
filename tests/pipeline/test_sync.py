import json

import pytest

from tests.support.shop import CUSTOMERS, EMAIL, PEOPLE, STAGING, TOTALS, Shop, stored

ORDERS = "warehouse.shop.orders"
EDGES = {
    ("postgres://shop/public/Customer/Id", f"{CUSTOMERS}.id", "identity"),
    (EMAIL, f"{CUSTOMERS}.email_address", "identity"),
    ("postgres://shop/public/Customer/TaxId", f"{CUSTOMERS}.tax_id", "transformation"),
    ("postgres://shop/public/orders/customer_id", f"{ORDERS}.customer_id", "identity"),
    ("postgres://shop/public/orders/amount", f"{ORDERS}.amount", "identity"),
    (f"{CUSTOMERS}.id", f"{STAGING}.id", "identity"),
    (f"{CUSTOMERS}.email_address", f"{STAGING}.email", "identity"),
    (f"{CUSTOMERS}.tax_id", f"{STAGING}.tax_id", "identity"),
    (f"{STAGING}.id", f"{PEOPLE}.order", "identity"),
    (f"{STAGING}.email", f'{PEOPLE}."mail ""to"" .x"', "identity"),
    (f"{STAGING}.email", f"{PEOPLE}.key", "transformation"),
    (f"{STAGING}.tax_id", f"{PEOPLE}.tax_id", "identity"),
    (f"{ORDERS}.customer_id", f"{TOTALS}.customer_id", "identity"),
    (f"{ORDERS}.amount", f"{TOTALS}.total", "aggregation"),
    (f"{ORDERS}.customer_id", TOTALS, "group_by"),
}


def gaps(shop):
    return dict(shop.values("select subject_id, reason from main_lineage.lineage__gaps"))


@pytest.mark.slow
def test_sources_meet_fivetran_by_identifier_in_any_case(shop):
    printed = shop.lineage("sync").out
    assert shop.edges() == EDGES
    assert "2 of 3 source tables matched, with 5 columns" in printed
    assert "warehouse.manual.targets: no Fivetran connection is known" in printed
    assert set(gaps(shop)) == {
        f"{CUSTOMERS}.data",
        "warehouse.manual.targets",
        "warehouse.manual.targets.goal",
    }


def test_an_edge_that_goes_is_marked_and_a_reworded_one_keeps_its_age(drafted):
    ages = f"select distinct first_seen from {stored('graph_edges')} where to_id like '%.key'"
    age = drafted.values(ages)
    drafted.edit_compiled_sql("people", "md5(email)", "MD5( email )")
    drafted.edit_compiled_sql("people", 'id as "order"', 'tax_id as "order"')
    report = drafted.lineage("sync", "--format", "json").json
    assert (report["edges_added"], report["edges_removed"]) == (1, 1)
    assert drafted.values(ages) == age
    removed = f"select from_id, last_seen is not null from {stored('graph_edges')}"
    assert drafted.values(f"{removed} where removed_at is not null") == [(f"{STAGING}.id", True)]


@pytest.mark.slow
def test_sql_that_the_manifest_lacks_is_compiled_with_the_vars_of_the_build(shop):
    shop.dbt("build", "--select", "people", "--vars", "{rate: 7}")
    manifest = (shop.root / "target" / "manifest.json").read_text()
    assert "compiled_code" not in json.loads(manifest)["nodes"]["model.shop.totals"]
    shop.lineage("sync")
    assert shop.edges() == EDGES
    sql = f"select expression from {stored('graph_edges')} where to_id = '{TOTALS}.total'"
    assert shop.values(sql) == [("sum(amount) * 7",)]
    assert (shop.root / "target" / "manifest.json").read_text() == manifest


@pytest.mark.slow
def test_edges_are_kept_when_the_project_cannot_be_compiled(drafted):
    drafted.dbt("parse")
    drafted.write("models/totals.sql", "select {{ no_such_macro() }}")
    result = drafted.lineage("sync")
    assert "no_such_macro" in result.err
    assert drafted.edges() == EDGES
    assert "earlier SQL" in gaps(drafted)[TOTALS]


def test_edges_are_kept_when_sql_stops_parsing(drafted):
    drafted.edit_compiled_sql("totals", "group by 1", "group by ((")
    drafted.lineage("sync")
    assert drafted.edges() == EDGES
    assert "line 1" in gaps(drafted)[TOTALS]


@pytest.mark.slow
def test_an_empty_build_loses_no_edge_and_no_decision(drafted):
    drafted.lineage("review", "approve", "--all")
    drafted.dbt("build", "--full-refresh", "--empty")
    drafted.lineage("run")
    assert drafted.edges() == EDGES
    assert drafted.rows("lineage__review_queue") == []


@pytest.mark.slow
def test_fivetran_rows_that_vanish_keep_their_edges(drafted):
    drafted.execute("delete from fivetran_metadata.destination_column")
    drafted.dbt("build", "--select", "package:fivetran_lineage")
    assert "lack 6 columns that they listed" in drafted.lineage("sync").err
    assert drafted.edges() == EDGES


@pytest.mark.slow
def test_an_emptied_connection_table_and_log_rename_nothing_and_forget_nothing(drafted):
    drafted.execute("delete from fivetran_metadata.connection; delete from fivetran_metadata.log")
    drafted.dbt("run", "--select", "package:fivetran_lineage")
    assert "lack 1 connection that they listed" in drafted.lineage("sync").err
    assert drafted.edges() == EDGES


def test_a_source_that_is_out_of_sight_keeps_its_edges(drafted):
    drafted.edit_compiled_sql(
        "stg_customers", "id, email_address as email", "*, email_address as email"
    )
    drafted.edit_compiled_sql("stg_customers", ", tax_id from", " from")
    drafted.lineage("sync")
    before = drafted.edges()
    drafted.execute("drop table shop.customers")
    drafted.lineage("sync")
    assert drafted.edges() == before
    assert f"{CUSTOMERS}" in gaps(drafted)


@pytest.mark.slow
def test_zero_matches_is_a_warning_with_the_reason(shop):
    shop.execute(
        "update fivetran_metadata.destination_schema set name = 'elsewhere'",
        "update fivetran_metadata.connection set connection_name = 'elsewhere'",
    )
    shop.dbt("build")
    result = shop.lineage("sync")
    assert "Warning: No dbt source matched Fivetran: no Fivetran connection is known" in result.err


def test_dbt_alone_can_be_traced(shop):
    shop.execute("drop schema fivetran_metadata cascade")
    shop.write("lineage.yml", "fivetran: {enabled: false}")
    shop.lineage("sync")
    assert shop.edges() == {edge for edge in EDGES if "://" not in edge[0]}


@pytest.mark.slow
def test_a_root_project_that_makes_tables_in_its_own_schemas_loses_nothing(tmp_path):
    shop = Shop(tmp_path, {"models": {"+materialized": "table"}})
    shop.write(
        "macros/schema.sql",
        "{% macro generate_schema_name(custom, node) %}"
        "{{ 'x_' ~ custom if custom else target.schema }}{% endmacro %}",
    )
    shop.dbt("build")
    shop.lineage("run")
    assert len(shop.rows("lineage__column_edges", "x_lineage")) == len(EDGES)
    shop.dbt("parse")
    shop.lineage("review", "approve", "--all")
    assert shop.rows("lineage__review_queue", "x_lineage") == []
    shop.dbt("build", "--full-refresh")
    statuses = {row["status"] for row in shop.rows("lineage__descriptions", "x_lineage")}
    assert statuses == {"approved", "documented"}
    assert "views as tables" in shop.lineage("doctor").out


def test_sql_that_was_edited_but_not_built_is_not_taken_for_the_warehouses(drafted):
    drafted.write("models/people.sql", "select md5(tax_id) as key from {{ ref('stg_customers') }}")
    # `totals` is not edited, but compiles differently now, as a model that reads the date does.
    drafted.write("target/run_results.json", json.dumps({"args": {"vars": {"rate": 7}}}))
    for model in ("people", "totals"):
        drafted.edit_manifest(model, lambda node: node.pop("compiled_code"))
    drafted.lineage("sync")
    assert drafted.edges() == EDGES
    assert "edited but not built" in gaps(drafted)[PEOPLE]
    assert TOTALS not in gaps(drafted)
