"""`lineage sync` with the REST API, on lower plans, and as sources drift."""

from datetime import timedelta

import pytest
from fivetran_lineage.store.store import now

from tests.support.fivetran_api import SECRET, column, error, schema, table
from tests.support.shop import CUSTOMERS, EMAIL, STORE

pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture
def config(api):
    """The shop's tables in the API, which tests then change."""
    tables = {
        "Customer": table("customers", {"TaxId": column("tax_id", hashed=True)}),
        "orders": table("orders", sync_mode="HISTORY"),
    }
    api.connect("shop", {"public": schema("shop", tables)})
    return tables


@pytest.fixture(scope="module")
def built_without_lineage_tables(built_shop, tmp_path_factory):
    shop = built_shop.copy_to(tmp_path_factory.mktemp("standard") / "shop")
    tables = "select table_name from duckdb_tables() where schema_name = 'fivetran_metadata'"
    enterprise = {name for (name,) in shop.values(tables)} - {"connection", "log"}
    shop.execute(*(f"drop table fivetran_metadata.{name}" for name in enterprise))
    shop.dbt("run")
    return shop


@pytest.fixture
def standard_plan(built_without_lineage_tables, tmp_path):
    return built_without_lineage_tables.copy_to(tmp_path / "shop")


def landed(shop, *fields):
    rows = shop.rows("lineage__fivetran_edges")
    return {row["destination_column"]: tuple(row[field] for field in fields) for row in rows}


def drift(shop):
    rows = shop.rows("lineage__schema_changes")
    found = (row for row in rows if row["reported_by"] == "sync")
    return sorted((row["destination_column"], row["change_type"]) for row in found)


@pytest.mark.slow
def test_the_api_adds_what_the_platform_tables_lack(shop, config):
    config["Customer"]["columns"]["EmailAddress"] = column("email_address", enabled=False)
    shop.lineage("sync")
    assert landed(shop, "evidence", "pii_handling", "sync_mode", "is_active") == {
        "id": ("platform", "clear", "unknown", True),
        "email_address": ("platform", "blocked", "unknown", False),
        "tax_id": ("platform", "hashed", "unknown", True),
        "data": ("platform", "unknown", "unknown", True),
        "customer_id": ("platform", "clear", "history", True),
        "amount": ("platform", "clear", "history", True),
    }
    before = shop.everything()
    shop.lineage("sync")
    assert shop.everything() == before
    assert SECRET not in str(before) and "hunter2" not in str(before)


@pytest.mark.slow
def test_a_blocked_column_is_a_finding_while_it_holds_values(shop, config):
    config["Customer"]["columns"]["EmailAddress"] = column("email_address", enabled=False)
    shop.execute("insert into shop.customers (id, email_address) values (1, 'a@example.com')")
    assert f"still holding old values: {CUSTOMERS}.email_address" in shop.lineage("sync").err
    assert landed(shop, "holds_old_values")["email_address"] == (True,)
    shop.execute("update shop.customers set email_address = null")
    assert "old values" not in shop.lineage("sync").err


@pytest.mark.slow
def test_a_disabled_table_has_no_live_edge_and_says_why(drafted, config):
    config["orders"]["enabled"] = False
    drafted.lineage("sync")
    assert not any("/orders/" in source for source, _, _ in drafted.edges())
    assert "no longer syncs" in drafted.lineage("trace", "totals.total").out
    hops = {row["from_id"] for row in drafted.rows("lineage__table_edges")}
    assert {id for id in hops if id.startswith("postgres")} == {"postgres://shop/public/Customer"}


def test_a_broken_connection_keeps_its_edges_and_is_flagged(drafted, config, api):
    before = drafted.edges()
    api.connections["shop_id"]["status"]["setup_state"] = "broken"
    assert "Broken in Fivetran, so dbt reads old data: shop" in drafted.lineage("sync").err
    assert drafted.edges() == before


def test_an_outage_or_a_missing_key_removes_nothing(shop, config, api, monkeypatch):
    shop.lineage("run")
    before = shop.everything()
    api.fault = lambda _: error(503, "Unavailable")
    result = shop.lineage("run", code=1)
    assert "cannot be read: HTTP 503" in result.err and SECRET not in result.out + result.err
    assert "HTTP 503" in shop.lineage("doctor", code=1).out
    monkeypatch.delenv("FIVETRAN_API_KEY")
    assert "Set both" in shop.lineage("run", code=2).err
    monkeypatch.delenv("FIVETRAN_API_SECRET")
    assert "said in an earlier run is used" in shop.lineage("run").out
    assert shop.everything() == before


@pytest.mark.slow
def test_with_only_connection_and_log_edges_are_inferred(standard_plan):
    printed = standard_plan.lineage("run").out
    # Of customers only: orders has no _fivetran_synced, so Fivetran cannot have written it.
    assert "(4 inferred)" in printed and "Enterprise plan" in printed and "API key" in printed
    found = landed(standard_plan, "from_id", "evidence", "confidence", "pii_handling")
    source = "postgres://shop/customers/email_address"
    assert found["email_address"] == (source, "inferred", 0.5, "unknown")
    assert f"{source}  [Fivetran, inferred]" in standard_plan.lineage("trace", "people.key").out
    hops = standard_plan.rows("lineage__table_edges")
    assert [(h["evidence"], h["confidence"]) for h in hops if h["to_id"] == CUSTOMERS] == [
        ("inferred", 0.5)
    ]


def test_with_only_an_api_key_the_job_runs_and_listing_columns_makes_it_exact(
    standard_plan, config, api
):
    shop = standard_plan
    shop.execute(
        "drop schema fivetran_metadata cascade",
        "delete from main_lineage.int_fivetran_lineage__account",
    )
    assert "Set `fivetran.list_columns`" in shop.lineage("run").out
    found = landed(shop, "source_column", "evidence", "confidence")
    assert found["tax_id"] == ("TaxId", "api", 1)
    assert found["email_address"] == ("email_address", "inferred", 0.8)

    shop.write("lineage.yml", "fivetran: {list_columns: dbt_sources}")
    config["unread"] = table("unread")
    api.all_columns = {
        ("shop_id", "public", "Customer"): config["Customer"]["columns"]
        | {"Id": column("id"), "EmailAddress": column("email_address")},
        ("shop_id", "public", "orders"): {name: column(name) for name in ("customer_id", "amount")},
    }
    assert "(5 api)" in shop.lineage("run").out
    assert (EMAIL, f"{CUSTOMERS}.email_address", "identity") in shop.edges()
    assert not any("unread" in path for path in api.paths())
    assert drift(shop) == []


@pytest.mark.slow
def test_each_kind_of_drift_is_recorded_once(shop, config):
    shop.lineage("sync")
    config["Customer"]["columns"] |= {
        "EmailAddress": column("email_address", deleted=True),
        "Id": column("id", hashed=True),
    }
    config["orders"]["columns"]["customer_id"] = column("customer_id", enabled=False)
    shop.execute(
        "alter table shop.customers add column email text",
        "alter table shop.orders add column placed_on date",
        "alter table shop.orders alter amount type double",
    )
    assert f"dbt reads NULL in new rows: {CUSTOMERS}.email_address" in shop.lineage("sync").err
    shop.execute("alter table shop.orders drop column placed_on")
    for _ in range(2):
        shop.lineage("sync")
    assert drift(shop) == [
        ("amount", "column_retyped"),
        ("customer_id", "column_blocked"),
        ("email", "column_added"),
        ("email", "column_renamed"),
        ("email_address", "column_dropped"),
        ("id", "column_hashed"),
        ("placed_on", "column_added"),
        ("placed_on", "column_dropped"),
    ]
    assert "dropped at the source" in shop.lineage("trace", "people.key").out


def test_a_rename_is_seen_when_its_halves_come_in_different_syncs(shop, config):
    shop.lineage("sync")
    shop.execute("alter table shop.orders add column total int")
    shop.lineage("sync")
    config["orders"]["columns"]["amount"] = column("amount", deleted=True)
    shop.lineage("sync")
    renames = [
        r for r in shop.rows("lineage__schema_changes") if r["change_type"] == "column_renamed"
    ]
    assert [(r["destination_column"], r["detail"]) for r in renames] == [
        ("total", "probably renamed from amount")
    ]


def test_the_graph_of_a_past_day_can_be_read(drafted, config):
    config["Customer"]["columns"]["EmailAddress"] = column("email_address", deleted=True)
    drafted.edit_compiled_sql("people", "md5(email) as key", "id as key")
    drafted.execute(f"update {STORE}.graph_edges set first_seen = first_seen - interval 2 day")
    drafted.lineage("sync")

    def traced(days_ago, code=0):
        day = (now() - timedelta(days=days_ago)).date()
        result = drafted.lineage("trace", "people.key", "--as-of", day, code=code)
        return result.out + result.err

    assert f"{EMAIL}  [Fivetran]" in traced(1) and "Customer/Id" not in traced(1)
    assert "Customer/Id" in traced(0) and EMAIL not in traced(0)
    assert "It begins on" in traced(3, code=2)
