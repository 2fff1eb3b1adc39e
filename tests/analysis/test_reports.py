import csv
import io
import re
import shutil
from datetime import timedelta

import duckdb
import pytest
import yaml
from fivetran_lineage.store.store import now

from tests.support.cli import lineage
from tests.support.demo_on import demo_on_duckdb
from tests.support.shop import PEOPLE, TOTALS, updating

KINDS = ["gdpr", "dsar", "sox", "bcbs239", "soc2", "lineage", "coverage", "cost", "quality"]
EVER = ("--since", "2000-01-01")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return demo_on_duckdb(tmp_path_factory)


@pytest.fixture
def warehouse(demo, tmp_path):
    with duckdb.connect(shutil.copy(demo / "demo.duckdb", tmp_path)) as connection:
        yield connection


def sections(folder, *arguments):
    found = lineage("report", *arguments, "--format", "json", "--project-dir", folder).json
    return {each["title"]: each for each in found["sections"]}


def rows(section):
    return {row[0]: dict(zip(section["headings"], row, strict=True)) for row in section["rows"]}


@pytest.mark.parametrize("kind", KINDS)
def test_each_states_its_date_coverage_and_gaps_and_is_a_draft(demo, kind):
    for format in ("markdown", "html", "csv"):
        text = lineage("report", kind, "--format", format, "--project-dir", demo).out
        for fact in ("Draft", str(now().date()), "columns traced", "connected_account_id"):
            assert fact in text


def test_an_approval_is_of_one_content(drafted):
    def report(*flags, code=0):
        return drafted.lineage("report", "gdpr", "--format", "json", *flags, code=code)

    fingerprint = report().json["fingerprint"]
    report("--approve", fingerprint, "--reviewer", "governance")
    assert (report().json["status"], report().json["approved_by"]) == ("approved", "governance")
    drafted.edit_compiled_sql("people", "md5(email)", "email")
    drafted.lineage("sync")
    assert report().json["status"] == "draft"
    assert "Nothing was approved" in report("--approve", fingerprint, code=2).err
    drafted.lineage("audit")


def test_gdpr_has_the_declarations_which_stay_text(shop):
    meta = {"purpose": "=1+1 <script>", "retention_days": 30, "region": "EU"}
    shop.edit_manifest("people", lambda node: node["config"].update(meta=meta))
    shop.lineage("sync")
    found = sections(shop.root, "gdpr")
    people = rows(found["Where it is kept"])[PEOPLE]
    assert [people[k] for k in ("Categories", "Retention", "Region", "Legal basis")] == [
        "email, national_id", "30 days", "EU", "not declared",
    ]  # fmt: skip
    assert rows(found["Who receives it"]).keys() == {"mailer"}
    assert "<script>" not in shop.lineage("report", "gdpr", "--format", "html").out
    cells = csv.reader(io.StringIO(shop.lineage("report", "gdpr", "--format", "csv").out))
    assert "'=1+1 <script>" in {cell for row in cells for cell in row}


@pytest.mark.slow
def test_sox_traces_a_figure_and_shows_the_periods_edits(drafted):
    drafted.edit_compiled_sql("totals", "* 1", "* 2")
    drafted.edit_compiled_sql("people", "md5(", "sha256(")
    drafted.lineage("sync")
    found = sections(drafted.root, "sox", "totals.total")
    assert found["Figures"]["rows"] == [
        [f"{TOTALS}.total", "Spent, in euros.", None, "postgres://shop/public/orders/amount"]
    ]
    assert found["What decides the rows"]["rows"] == [[TOTALS, "group_by", "customer_id"]]
    assert [r[1:3] for r in found["Changes to lineage"]["rows"]] == [
        ["logic edited", f"{TOTALS}.total"]
    ]
    earlier = sections(drafted.root, "sox", "totals.total", "--until", now().date() - timedelta(1))
    assert earlier["Changes to lineage"]["rows"] == []


def test_soc2_has_approvals_and_failures(drafted, demo):
    id = drafted.text(f"{PEOPLE}.key")["description_id"]
    drafted.lineage("review", "reject", id, "--reviewer", "governance")
    (decision,) = sections(drafted.root, "soc2")["Approvals"]["rows"]
    assert decision[1:5] == ["governance", "reject", "column", f"{PEOPLE}.key"]
    assert "stripe" in {
        row[1] for row in sections(demo, "soc2", *EVER)["Syncs that failed"]["rows"]
    }


@pytest.mark.slow
def test_coverage_keeps_a_day_only_if_it_differs(drafted):
    drafted.execute(
        updating("coverage_history", "measured_on = measured_on - 1, row_id = 'x' || row_id")
    )
    drafted.lineage("run")
    assert len(sections(drafted.root, "coverage")["Over time"]["rows"]) == 1
    drafted.lineage("review", "approve", "--all")
    drafted.lineage("run")
    # Of 17 columns, totals.total and _fivetran_synced are described at first. Nothing is known of
    # customers.data but its name.
    assert [row[1::3] for row in sections(drafted.root, "coverage")["Over time"]["rows"]] == [
        [17, 2],
        [17, 16],
    ]


def test_every_view_of_cost_adds_up_to_fivetrans(demo, warehouse):
    ((mar, spend),) = warehouse.execute("""select
        (select sum(incremental_rows) from fivetran_metadata.incremental_mar
            where free_type = 'PAID'),
        (select sum(amount) from fivetran_metadata.usage_cost)""").fetchall()
    found = sections(demo, "cost", *EVER)
    for by in ("connection", "table", "exposure", "team"):
        sums = [sum(row[n] or 0 for row in found[f"By {by}"]["rows"]) for n in (1, 2)]
        assert sums == pytest.approx([mar, float(spend)], abs=0.05)
    assert rows(found["Synced tables that nothing reads"]).keys() == {
        "demo.shop_public.cart_events"
    }
    assert (
        rows(found["Columns that could be blocked in Fivetran"])["demo.stripe.refund"]["Columns"]
        == "reason"
    )


def test_the_suggested_tests_pass_on_the_demo(demo, warehouse):
    models = yaml.safe_load(sections(demo, "quality")["As dbt YAML"]["code"])["models"]
    tests = {
        (m["name"], c["name"], t) for m in models for c in m["columns"] for t in c["data_tests"]
    }
    assert {("fct_orders", "order_id", "unique"), ("fct_orders", "order_id", "not_null")} <= tests
    for model, column, test in tests:
        other = f"distinct {column}" if test == "unique" else "*"
        sql = f"select count({column}) = count({other}) from analytics.{model}"
        assert warehouse.execute(sql).fetchall() == [(True,)], (model, column, test)


def test_dsar_finds_a_persons_rows_and_no_one_elses(demo, warehouse):
    found = sections(demo, "dsar")
    places = rows(found["Places"])
    assert "snapshot" in places["demo.analytics.customers_snapshot"]["Take care"]
    assert "soft-deleted" in places["demo.shop_public.customers"]["Take care"]
    assert places["demo.analytics.ad_audience"]["Found by"] == "a search by hand"
    ((id, email),) = warehouse.execute(
        "select customer_id, email from analytics.dim_customers order by order_count desc limit 1"
    ).fetchall()
    results = {}
    for sql in found["Queries"]["code"].split("\n\n"):
        values = {
            name: email.upper() if name == "email" else None for name in re.findall(r":(\w+)", sql)
        }
        table = sql.splitlines()[0].removeprefix("select * from ").replace('"', "")
        results[table] = warehouse.execute(sql.replace(":", "$"), values).fetchall()
    for table in (
        "shop_public.orders",
        "shop_public.customers",
        "analytics.fct_orders",
        "analytics.customers_snapshot",
    ):
        expected = warehouse.execute(f"from {table} where customer_id = {id}").fetchall()
        assert expected and results[f"demo.{table}"] == expected
    orders = f"select order_id from analytics.fct_orders where customer_id = {id}"
    for table in ("shop_public.order_items", "analytics.stg_shop__order_items"):
        expected = warehouse.execute(f"from {table} where order_id in ({orders})").fetchall()
        assert expected and sorted(results[f"demo.{table}"]) == sorted(expected)
    products = "demo.analytics.stg_shop__products"
    assert products not in places and products in rows(found["Joined, and not searched"])


@pytest.mark.slow
def test_dsar_follows_keys_through_any_number_of_tables_and_casts(shop):
    shop.execute(
        "insert into shop.customers (id, email_address) values (1, 'a@x.io'), (2, 'b@x.io')",
        "create table shop.tickets as from (values (10, 1), (20, 2)) t(id, customer_id)",
        "create table shop.replies as from (values (100, 10), (200, 20)) t(id, ticket_id)",
        "create table shop.files as from (values ('mine', '100'), ('other', '200')) t(label, post)",
    )
    tables = [{"name": name} for name in ("tickets", "replies", "files")]
    shop.write("models/desk.yml", {"sources": [{"name": "shop", "tables": tables}]})
    shop.write(
        "models/attached.sql",
        "with r as (select cast(id as text) as id from {{ source('shop', 'replies') }}) "
        "select f.label from {{ source('shop', 'files') }} f join r on r.id = f.post",
    )
    shop.dbt("run", "--select", "attached")
    shop.lineage("sync")
    queries = sections(shop.root, "dsar")["Queries"]["code"].split("\n\n")
    (sql,) = (each for each in queries if each.splitlines()[0].endswith('"files"'))
    assert shop.values(sql.replace(":email", "'A@x.io'")) == [("mine", "100")]


@pytest.mark.slow
def test_dsar_says_where_an_identifier_is_inside_a_larger_value(shop):
    shop.execute("create table shop.cards as select {'email': 'a@x.io', 'size': 1} as holder")
    shop.write("models/cards.yml", {"sources": [{"name": "shop", "tables": [{"name": "cards"}]}]})
    shop.write("models/sizes.sql", "select holder.size from {{ source('shop', 'cards') }}")
    shop.dbt("run", "--select", "sizes")
    shop.lineage("sync")
    found = sections(shop.root, "dsar")
    place = rows(found["Places"])["warehouse.shop.cards"]
    assert (place["Take care"], place["Found by"]) == ("search holder by hand", "a search by hand")
    assert "cards" not in found["Queries"]["code"]


def test_the_story_of_a_dashboard(demo):
    found = sections(demo, "lineage", "Revenue dashboard")
    assert "in postgres" in found["Revenue dashboard"]["text"]
    steps = rows(found["Revenue dashboard: step by step"])
    assert {"orders", "fct_orders", "monthly_revenue"} <= steps.keys() and "contact" not in steps
