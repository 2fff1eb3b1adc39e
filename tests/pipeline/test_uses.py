"""Which columns are used, and which exposures a source field reaches."""

import json

import pytest
from fivetran_lineage.pipeline.derive import uses

from tests.support.oracle import compare_with_full_derivation
from tests.support.shop import CUSTOMERS, EMAIL, PEOPLE, STAGING, TOTALS

ID, TAX_ID = (f"postgres://shop/public/Customer/{name}" for name in ("Id", "TaxId"))
MAILER, TMP = "exposure://shop/mailer", "warehouse.main.customers_tmp"


def write_sql(shop, model, sql, **more):
    shop.edit_manifest(model, lambda node: node.update(compiled_code=sql, **more))


def edit_nodes(shop, edit):
    path = shop.root / "target" / "manifest.json"
    edit(manifest := json.loads(path.read_text()))
    path.write_text(json.dumps(manifest))


def add_model(shop, name, sql, parent):
    def add(manifest):
        id = f"model.shop.{name}"
        manifest["nodes"][id] = manifest["nodes"]["model.shop.stg_customers"] | {
            "unique_id": id,
            "name": name,
            "alias": name,
            "compiled_code": sql,
            "relation_name": f'"warehouse"."main"."{name}"',
            "depends_on": {"nodes": [parent]},
        }

    edit_nodes(shop, add)


@pytest.fixture
def shop(shop, monkeypatch):
    """As in Fivetran's packages, a `_tmp` model takes every column. The mart takes only the id."""
    add_model(shop, "customers_tmp", f"select * from {CUSTOMERS}", "source.shop.app.clients")
    sql = f"select id, email_address as email, tax_id from {TMP}"
    write_sql(shop, "stg_customers", sql, depends_on={"nodes": ["model.shop.customers_tmp"]})
    write_sql(shop, "people", f"select id from {STAGING}")
    shop.execute(f"create or replace table {PEOPLE} (id int)")
    compare_with_full_derivation(monkeypatch)
    return shop


def used(shop, *ids):
    shop.lineage("sync")
    found = {row["column_id"]: row["is_used"] for row in shop.rows("lineage__columns")}
    return [found[id] for id in ids or (ID, EMAIL, TAX_ID)]


def exposed(shop):
    rows = (row for row in shop.rows("lineage__end_to_end") if row["column_id"] == MAILER)
    return {row["origin_id"]: (row["carries_value"], row["is_table_level"]) for row in rows}


def blockable(shop):
    sections = shop.lineage("report", "cost", "--format", "json").json["sections"]
    (section,) = (each for each in sections if "could be blocked" in each["title"])
    return section["rows"]


@pytest.mark.slow
def test_a_copy_into_a_step_is_no_use_but_a_filter_is(shop):
    assert used(shop) == [True, False, False]
    steps = (f"{CUSTOMERS}.tax_id", f"{TMP}.tax_id", f"{STAGING}.tax_id", f"{TMP}.id")
    assert used(shop, *steps) == [False, False, False, True]
    assert blockable(shop) == [[CUSTOMERS, "shop", "public.Customer", "EmailAddress, TaxId"]]
    assert exposed(shop) == {ID: (True, True)}

    shop.edit_compiled_sql("stg_customers", TMP, f"{TMP} where tax_id <> ''")
    assert used(shop) == [True, False, True]
    assert exposed(shop) == {ID: (True, True), TAX_ID: (False, True)}
    (way,) = shop.values(
        "select hops, path from main_lineage.lineage__end_to_end "
        f"where origin_id = '{TAX_ID}' and column_id = '{MAILER}'"
    )
    hops = [TAX_ID, f"{CUSTOMERS}.tax_id", f"{TMP}.tax_id", STAGING, PEOPLE, MAILER]
    assert way == (5, " -> ".join(hops))

    shop.edit_compiled_sql("stg_customers", " where tax_id <> ''", "")
    assert used(shop) == [True, False, False]


@pytest.mark.slow
def test_a_model_that_others_read_is_a_mart_too(shop):
    add_model(shop, "contacts", f"select id, email from {STAGING}", "model.shop.stg_customers")
    add_model(shop, "ids", "select id from warehouse.main.contacts", "model.shop.contacts")
    assert used(shop) == [True, True, False]
    edit_nodes(shop, lambda m: [m["nodes"].pop(f"model.shop.{n}") for n in ("contacts", "ids")])
    assert used(shop) == [True, False, False]


@pytest.mark.slow
def test_an_exposure_uses_every_column_of_its_tables(shop):
    def point_at(node):
        depends_on = {"depends_on": {"nodes": [node]}}
        edit_nodes(shop, lambda m: m["exposures"]["exposure.shop.mailer"].update(depends_on))

    used(shop)
    point_at("model.shop.stg_customers")
    assert used(shop) == [True, True, True]
    assert exposed(shop) == dict.fromkeys((ID, EMAIL, TAX_ID), (True, True))
    # No loader feeds this source, so its column is the origin itself.
    point_at("source.shop.manual.targets")
    assert used(shop) == [True, False, False]
    assert exposed(shop) == {"warehouse.manual.targets.goal": (True, True)}


@pytest.mark.slow
def test_behind_a_gap_it_is_unknown(shop):
    used(shop)
    write_sql(shop, "people", "def model(dbt, session): ...", language="python")
    assert used(shop) == [None, None, None]
    assert used(shop, f"{CUSTOMERS}.data") == [False], "it never gets as far as the gap"
    assert blockable(shop) == []
    assert exposed(shop)[EMAIL] == (None, True)


@pytest.mark.slow
def test_a_test_and_a_logged_query_are_uses(shop):
    used(shop)
    test = {
        "name": "has_email",
        "resource_type": "test",
        "package_name": "shop",
        "depends_on": {"nodes": ["model.shop.stg_customers"]},
        "compiled_code": f"select 1 from {STAGING} where email is null",
    }
    edit_nodes(shop, lambda m: m["nodes"].update({"test.shop.has_email": test}))
    assert used(shop) == [True, True, False]
    shop.write("log.csv", f"query_text,start_time\nselect tax_id from {STAGING},2026-03-01\n")
    shop.lineage("ingest", "query-log", shop.root / "log.csv")
    assert used(shop) == [True, True, True]
    shop.lineage("ingest", "query-log", "--forget", shop.root / "log.csv")
    assert used(shop) == [True, True, False]


@pytest.mark.slow
def test_a_change_is_followed_only_upstream_of_it(shop, monkeypatch):
    monkeypatch.undo()
    used(shop)
    judged, judge = set(), uses._Uses._judge
    monkeypatch.setattr(uses._Uses, "_judge", lambda *a: judged.update(a[1]) or judge(*a))
    shop.edit_compiled_sql("totals", "sum(amount)", "count(*)")
    assert used(shop, "warehouse.shop.orders.amount") == [False]
    assert judged == {TOTALS, "warehouse.shop.orders", "postgres://shop/public/orders"}


def test_a_value_that_a_hook_writes_to_an_unlisted_table_is_used(shop):
    hook = {"sql": f"insert into elsewhere.copies select tax_id from {STAGING}"}
    shop.edit_manifest("people", lambda node: node["config"].update({"post-hook": [hook]}))
    assert used(shop, TAX_ID) == [True]
    found = shop.lineage("impact", f"{STAGING}.tax_id", "--change", "values", "--format", "json")
    reasons = {each["id"]: each["reason"] for each in found.json["affected"]}
    assert "tax_id is written to it" in reasons["warehouse.elsewhere.copies"]
