"""A project without Fivetran's Platform Connector."""

import pytest

from tests.support.shop import CUSTOMERS, EMAIL, PEOPLE

GUESSED = "fivetran://shop/customers/email_address"
TABLES = "select table_name from duckdb_tables() where schema_name = '{}'"


def move_platform(shop, old, new):
    tables = shop.values(TABLES.format(old))
    copies = (f"create table {new}.{name} as from {old}.{name}" for (name,) in tables)
    shop.execute(f"create schema {new}", *copies, f"drop schema {old} cascade")


def build(shop):
    shop.dbt("run", "--select", "package:fivetran_lineage", "--target-path", "other")


def sources(shop):
    rows = shop.rows("lineage__column_edges")
    return [
        (r["from_id"], r["evidence"]) for r in rows if r["to_id"] == f"{CUSTOMERS}.email_address"
    ]


@pytest.mark.slow
def test_a_first_run_infers_from_names_and_the_connector_later_takes_over(shop):
    move_platform(shop, "fivetran_metadata", "hidden")
    build(shop)
    assert "Connector would add" in shop.lineage("run").out
    assert sources(shop) == [(GUESSED, "inferred")]
    # Nothing shows that Fivetran writes a table without `_fivetran_synced`.
    assert "warehouse.shop.orders" in {row["subject_id"] for row in shop.rows("lineage__gaps")}
    handling = {row["column_id"]: row["pii_handling"] for row in shop.rows("lineage__pii")}
    assert handling[f"{CUSTOMERS}.email_address"] == "unknown"  # Fivetran may hash it.
    assert "Connector would add" in shop.lineage("doctor").out
    shop.lineage("review", "approve", "--all")

    move_platform(shop, "hidden", "fivetran_metadata")
    build(shop)
    report = shop.lineage("sync", "--format", "json").json
    assert sources(shop) == [(EMAIL, "platform")]
    assert (report["orphaned"], report["fivetran"]["schema_changes"]) == (0, {})
    assert shop.text(f"{PEOPLE}.key")["status"] == "approved"

    move_platform(shop, "fivetran_metadata", "hidden")
    build(shop)
    assert "is missing" in shop.lineage("sync", code=2).err
    assert sources(shop) == [(EMAIL, "platform")]


@pytest.mark.slow
def test_a_schema_that_was_named_must_be_there(shop):
    shop.execute("drop schema fivetran_metadata cascade")
    shop.configure({"vars": {"fivetran_platform_schema": "fivetran_metadata"}})
    build(shop)
    assert "is missing" in shop.lineage("run", code=2).err
