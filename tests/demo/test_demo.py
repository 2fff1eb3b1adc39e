"""The whole path, as `make demo` runs it, against lineage that was reasoned from the demo's SQL."""

import shlex
import shutil
from collections import defaultdict

import duckdb
import pytest

from tests.demo import expected
from tests.support.cli import lineage
from tests.support.demo_on import demo_on_duckdb


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    directory = demo_on_duckdb(tmp_path_factory)
    return directory, (directory / "printed.txt").read_text()


def query(demo, sql):
    with duckdb.connect(demo[0] / "demo.duckdb", read_only=True) as connection:
        connection.execute("use analytics_lineage")
        return connection.execute(sql).fetchall()


def short(id):
    return id.removeprefix("demo.").removeprefix("analytics.")


def sql_edges(demo):
    sql = "select from_id, to_id, role, masking from lineage__column_edges where evidence = 'sql'"
    return [(short(source), short(to), role, mask) for source, to, role, mask in query(demo, sql)]


def test_every_column_has_exactly_the_parents_that_its_sql_gives_it(demo):
    columns = "select column_id from lineage__columns where table_kind in ('model', 'snapshot')"
    found = {short(id): set() for (id,) in query(demo, columns)}
    for source, to, role, _ in sql_edges(demo):
        if to in found:
            found[to].add((source, role))
    assert found == {
        f"{model}.{column}": set(parents.items())
        for model, columns in expected.COLUMN_SOURCES.items()
        for column, parents in columns.items()
    }


def test_every_model_has_exactly_the_columns_that_decide_its_rows(demo):
    found = {model: defaultdict(set) for model in expected.ROW_SOURCES}
    for source, to, role, _ in sql_edges(demo):
        if to in found and role != "unused":
            found[to][source].add(role)
    assert found == expected.ROW_SOURCES


def test_only_hashes_and_counts_mask(demo):
    assert {(source, to) for source, to, _, mask in sql_edges(demo) if mask} == expected.MASKED


def test_landed_columns_come_from_their_source_fields(demo):
    sql = (
        "select column_id, connection_name, source_table, source_column "
        "from lineage__end_to_end where hops = 1"
    )
    found = {short(id): tuple(origin) for id, *origin in query(demo, sql)}
    assert {id: found.get(id) for id in expected.FIVETRAN} == expected.FIVETRAN


def test_what_fivetran_does_to_a_column_is_known(demo):
    def landed(condition):
        sql = f"select to_id from lineage__fivetran_edges where {condition}"
        return {short(id) for (id,) in query(demo, sql)}

    assert landed("pii_handling = 'hashed'") == expected.HASHED_BY_FIVETRAN
    assert landed("pii_handling = 'blocked'") == expected.BLOCKED_BY_FIVETRAN
    assert {
        id.rpartition(".")[0] for id in landed("sync_mode = 'history'")
    } == expected.HISTORY_MODE


def test_the_only_gap_is_the_column_without_a_source(demo):
    gaps = query(demo, "select subject_id from lineage__gaps")
    assert {short(id) for (id,) in gaps} == expected.NO_SOURCE
    partly = query(demo, "select table_id from lineage__coverage where share_traced < 1")
    assert partly == [("demo.stripe.charge",)]


def test_revenue_goes_back_to_quantity_and_price(demo):
    rows = query(
        demo,
        "select source_system, source_column, hops, path from lineage__end_to_end "
        "where column_id = 'demo.analytics.monthly_revenue.revenue' order by 2",
    )
    assert [row[:3] for row in rows] == [("postgres", "quantity", 6), ("postgres", "unit_price", 6)]
    assert list(map(short, rows[0][3].split(" -> "))) == [
        "postgres://shop/public/order_items/quantity",
        "shop_public.order_items.quantity",
        "stg_shop__order_items.quantity",
        "int_order_lines.line_amount",
        "int_order_totals.order_total",
        "fct_orders.order_total",
        "monthly_revenue.revenue",
    ]


def test_a_source_field_reaches_the_dashboard_the_extract_and_the_ledger(demo):
    sql = (
        "select column_id, hops from lineage__end_to_end "
        "where origin_id = 'postgres://shop/public/order_items/unit_price'"
    )
    # It takes six hops to monthly_revenue.
    assert {
        ("tableau://revenue/datasources/Monthly revenue/Revenue per order", 8),
        ("demo.finance.revenue_extract.refunds", 7),
        ("oracle://erp/gl/revenue_ledger/GROSS_AMOUNT", 9),
    } <= set(query(demo, sql))


def test_only_the_queries_of_people_that_succeeded_count_as_usage(demo):
    used = dict(query(demo, "select column_id, read_count from lineage__columns"))
    assert used["demo.analytics.fct_orders.order_total"] == 2
    assert used["demo.analytics.dim_customers.tax_id"] is None


def test_personal_data_is_followed_to_where_it_ends(demo):
    sql = "select column_id, pii_handling from lineage__pii where column_id like 'demo.%'"
    found = {short(id): "hashed" if how == "hashed" else "clear" for id, how in query(demo, sql)}
    assert found == expected.PII


def test_the_log_shows_a_schema_change_and_a_failed_sync(demo):
    changes = query(
        demo, "select destination_table, destination_column from lineage__schema_changes"
    )
    assert ("orders", "coupon_code") in changes
    failed = "select connection_name from lineage__sync_runs where status ilike 'fail%'"
    assert query(demo, failed) == [("stripe",)]


def test_the_changes_to_a_connection_name_their_author(demo):
    sql = "select change_type, changed_by, changed_via, detail from lineage__schema_changes"
    assert sorted(query(demo, f"{sql} where changed_by is not null")) == [
        ("column_blocked", "Noor Haddad", None, None),
        ("column_hashed", "Noor Haddad", "ui", None),
        ("connection_edited", "Noor Haddad", "ui", "sync_frequency"),
    ]


def test_cost_adds_up_to_the_bill_and_the_unread_table_has_most_of_it(demo):
    # October is 30 ordinary days, each of 18,050 rows, of which 14,000 are cart events.
    october = "from lineage__cost where month = '2026-10-01'"
    assert query(demo, f"select sum(paid_mar), sum(estimated_spend) {october}") == [
        (541_500, 285.75)
    ]
    ((table, spend),) = query(
        demo, f"select table_id, estimated_spend {october} order by 2 desc limit 1"
    )
    assert table == "demo.shop_public.cart_events"
    assert float(spend) == pytest.approx(285.75 * 14_000 / 18_050)


def test_diagnose_finds_the_expired_key_and_no_false_alarm(demo):
    found = lineage("diagnose", "--project-dir", demo[0], "--format", "json").json
    assert [(each["name"], each["cause"]) for each in found["failures"]] == [
        ("stripe", "credentials")
    ]
    exposures = [(s["id"], s["stale_since"]) for s in found["stale"] if s["kind"] == "exposure"]
    assert dict(exposures) == {
        "exposure://demo/revenue_dashboard": "2026-12-07 04:00:05",
        "tableau://revenue/dashboards/Revenue overview": "2026-12-07 04:00:05",
        "tableau://revenue/sheets/Revenue by month": "2026-12-07 04:00:05",
    }
    assert found["anomalies"] == []


def test_it_ends_with_a_trace_the_personal_data_and_commands_that_work(demo, monkeypatch, tmp_path):
    demo = directory, printed = shutil.copytree(demo[0], tmp_path / "copy", symlinks=True), demo[1]
    assert "postgres://shop/public/order_items/unit_price  [Fivetran]" in printed
    assert "postgres://shop/public/customers/email" in printed.partition("Personal data")[2]
    steps = printed.partition("Try next:")[2].splitlines()
    commands = [c for step in steps for c in step.partition("#")[0].split("&&") if "lineage " in c]
    assert len(commands) == 5
    monkeypatch.chdir(directory)
    for command in commands:
        lineage(*shlex.split(command)[1:])
    assert query(demo, "select count(*) from lineage__review_queue") == [(0,)]
    ((comment,),) = query(
        demo,
        "select comment from duckdb_columns() "
        "where table_name = 'ad_audience' and column_name = 'audience_key'",
    )
    assert "md5(email)" in comment and "ad_audience.audience_key (hashed)" in comment


def test_a_folder_with_other_files_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "not an empty folder" in lineage("demo", tmp_path, code=2).err
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
