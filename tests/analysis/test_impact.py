import duckdb
import pytest
from markdown_it import MarkdownIt

from tests.support.cli import lineage
from tests.support.llm_server import completion
from tests.support.manifests import Artifacts, short
from tests.support.shop import CUSTOMERS, EMAIL, PEOPLE, STAGING

TYPES = {"id": "INTEGER", "day": "DATE", "amount": "INTEGER", "status": "VARCHAR"}


@pytest.fixture
def project(tmp_path):
    artifacts = Artifacts(tmp_path, "duckdb")
    artifacts.source("orders", TYPES)
    return artifacts


def run(project, *arguments, code=0):
    project.write()
    files = ("--manifest", project.manifest_path, "--catalog", project.catalog_path)
    return lineage("impact", *arguments, *files, code=code)


def effects(project, subject, change="drop"):
    affected = run(project, subject, "--change", change, "--format", "json").json["affected"]
    return {short(each["id"]): each["effect"] for each in affected}


def test_a_star_passes_a_drop_on_until_some_sql_names_it(project):
    project.model("star", "select * from {orders}")
    project.model("other", "select id from {star}")
    project.model("named", "select amount + 1 as more, id from {star}", meta={"owner": "Finance"})
    project.model("after", "select id from {named}")
    project.generic_test("not_null", "star", "amount")
    project.generic_test("unique", "star", "id")
    project.exposure("board", "model.shop.after")
    assert effects(project, "orders.amount") == {
        **dict.fromkeys(["star", "star.amount"], "changes"),
        **dict.fromkeys(["named", "named.more", "not_null_star", "after", "board"], "breaks"),
    }
    found = run(project, "orders.amount", "--format", "json").json
    (board,) = (each for each in found["affected"] if each["kind"] == "exposure")
    assert list(map(short, board["path"])) == [
        "orders.amount",
        "star.amount",
        "named",
        "after",
        "board",
    ]
    assert found["owners"] == {"Finance": ["db.main.named"]}


@pytest.mark.parametrize("change", ["drop", "rename"])
def test_a_fivetran_staging_model_fills_a_lost_column_with_null(project, change):
    # As the macro lays out `amount` and `status`. `day` is a pass-through column.
    listed = ",".join(f"\n    {name}\n    \n as \n    {name}\n" for name in ("amount", '"status"'))
    sql = f"with f as (select {listed}, day from {{orders}}) select amount, day from f where status"
    project.model("staged", sql)["depends_on"]["macros"] = [
        "macro.fivetran_utils.fill_staging_columns"
    ]
    project.model("total", "select sum(amount) as total from {staged}")
    assert effects(project, "orders.amount", change) == dict.fromkeys(
        ["staged", "staged.amount", "total", "total.total"], "changes"
    )
    assert effects(project, "orders.status", change) == {"staged": "changes", "total": "changes"}
    assert effects(project, "orders.day", change)["staged"] == "breaks"

    project.model("by_hand", f"select {listed} from {{orders}}")
    assert effects(project, "orders.amount", change)["by_hand"] == "breaks"


def with_a_list(project, name, sql, code):
    """A model whose macro `star` listed an input's columns, and whose `more` wrote some SQL."""
    lists = "{% for c in adapter.get_columns_in_relation(from) %} {{ c.name }} {% endfor %}"
    project.sections["macros"] = {
        f"macro.shop.{macro}": {"name": macro, "package_name": "shop", "macro_sql": text}
        for macro, text in {
            "star": lists + "{{ log('The amount is listed.') }} -- as is the amount",
            "union_relations": lists,
            "more": "amount",
            "quoted": "{{ return('id, amount') }}",
        }.items()
    }
    project.model(name, sql, raw_code=code)


LISTED = "select id, day, amount, status from {orders}"
CAST = (
    "select " + ", ".join(f"cast({n} as {t}) as {n}" for n, t in TYPES.items()) + " from {orders}"
)


@pytest.mark.parametrize("change", ["drop", "rename"])
@pytest.mark.parametrize("sql", [LISTED, CAST, f"{CAST} union all {CAST}"])
def test_a_macro_that_lists_columns_passes_a_loss_on_as_a_star_does(project, sql, change):
    with_a_list(project, "listed", sql, "select {{ star(t) }} from t")
    project.model("named", "select amount from {listed}")
    project.model("other", "select id from {listed}")
    assert effects(project, "orders.amount", change) == {
        **dict.fromkeys(["listed", "listed.amount"], "changes"),
        **dict.fromkeys(["named", "named.amount"], "breaks"),
    }


@pytest.mark.parametrize(
    ("sql", "code"),
    [
        (LISTED, "select {{ star(t, except=['amount']) }}, amount"),
        (LISTED, "select {{ star(t) }}, {{ more() }}"),
        (LISTED, "select {{ star(t) }}, {{ quoted() }}"),
        (LISTED, "select {{ var('columns') }}"),
        (f"{LISTED} where amount > 0", "select {{ star(t) }} where {{ var('test') }}"),
        (LISTED.replace("id,", "id, amount + 1 as x,"), "select {{ star(t) }}, {{ var('x') }}"),
        ("select amount from {orders}", "select {{ star(other) }} {{ var('columns') }}"),
    ],
)
def test_a_name_that_the_list_does_not_explain_still_breaks(project, sql, code):
    with_a_list(project, "listed", sql, code)
    assert effects(project, "orders.amount")["listed"] == "breaks"


def test_a_list_of_one_tables_columns_breaks_on_another_table(project):
    project.source("archive", TYPES)
    sql = LISTED.replace("orders", "archive")
    with_a_list(project, "listed", f"{sql} -- of {{orders}}", "select {{ star(t) }}")
    assert effects(project, "archive.amount")["listed"] == "breaks"


@pytest.mark.parametrize(
    ("code", "effect"),
    [("{{ star(t) }} union all {{ star(t) }}", "breaks"), ("{{ union_relations(ts) }}", "changes")],
)
def test_in_a_union_only_a_macro_that_lists_each_table_passes_a_loss_on(project, code, effect):
    project.source("archive", TYPES)
    with_a_list(project, "listed", f"{CAST} union all {CAST.replace('orders', 'archive')}", code)
    assert effects(project, "archive.amount")["listed"] == effect


@pytest.mark.parametrize(
    ("change", "effect"), [("drop", "unknown"), ("rename", "unknown"), ("values", "changes")]
)
def test_an_exposure_may_use_any_column_of_its_tables(project, change, effect):
    project.model("m", "select id, amount from {orders}")
    project.exposure("board", "model.shop.m")
    assert effects(project, "m.amount", change) == {"board": effect}


@pytest.mark.parametrize(
    ("sql", "config", "change", "effect"),
    [
        ("select id from {orders} where amount > 0", {}, "drop", "breaks"),
        ("with a as (select id, amount from {orders}) select id from a", {}, "drop", "breaks"),
        ("with a as (select id, amount from {orders}) select id from a", {}, "values", None),
        ("select * exclude (amount) from {orders}", {}, "drop", "breaks"),
        ("select distinct * from {orders}", {}, "drop", "changes"),
        ("select * from {orders} union all select 1, null, 2, ''", {}, "drop", "breaks"),
        ("select * from {orders} union all select 1, null, 2, ''", {}, "rename", "changes"),
        ("select * from {orders}", {"contract": {"enforced": True}}, "drop", "breaks"),
        ("select * from {orders}", {"contract": {"enforced": True}}, "retype:text", "breaks"),
        ("select * from {orders}", {"materialized": "incremental"}, "drop", "breaks"),
        ("select id from {orders}", {}, "drop", None),
        ("select from where {orders}", {}, "drop", "unknown"),
    ],
)
def test_each_way_to_use_a_column(project, sql, config, change, effect):
    project.model("m", sql, config=config | {"materialized": config.get("materialized", "table")})
    assert effects(project, "orders.amount", change).get("m") == effect


@pytest.mark.parametrize(
    ("use", "column", "change", "effect"),
    [
        ("my_function(day)", "day", "retype:text", "unknown"),
        ("day + 1", "day", "retype:timestamp", "unknown"),
        ("status = 'paid'", "status", "retype:int", "breaks"),
        ("name", "status", "rename:name", "unknown"),
    ],
)
def test_what_cannot_be_judged_is_unknown(project, use, column, change, effect):
    project.source("people", "name")
    project.model("m", f"select {use} as x from {{orders}}, {{people}}")
    assert effects(project, f"orders.{column}", change)["m"] == effect


def test_a_filter_changes_the_whole_table_and_all_after_it(project):
    project.model("paid", "select id from {orders} where status = 'paid'")
    project.model("n", "select count(*) as n from {paid}")
    assert effects(project, "orders.status", "values") == {"paid": "changes", "n": "changes"}


def test_behind_a_gap_nothing_is_safe(project):
    project.model("py", "import x {orders}", language="python")
    project.model("after", "select 1 as one from {py}")
    project.exposure("board", "model.shop.after")
    assert effects(project, "orders.id") == dict.fromkeys(["py", "after", "board"], "unknown")
    run(project, "orders.id", "--fail-on", "breaks")
    run(project, "orders.id", "--fail-on", "unknown", code=1)


def test_metrics_break_by_the_columns_that_they_read(project):
    model = project.model("m", "select * from {orders}")
    about = {"package_name": "shop", "resource_type": "metric"}
    project.sections["semantic_models"] = {
        "semantic_model.shop.s": about | {
            "name": "s", "resource_type": "semantic_model",
            "depends_on": {"nodes": [model["unique_id"]]},
            "defaults": {"agg_time_dimension": "on"},
            "dimensions": [{"name": "on", "expr": "day"}, {"name": "status"}],
            "measures": [{"name": "sold", "expr": "amount * 2"}, {"name": "n", "expr": "1"}],
        }
    }  # fmt: skip
    on_model = about | {"depends_on": {"nodes": ["semantic_model.shop.s"]}}
    paid = {"where_filters": [{"where_sql_template": "{{ Dimension('order__status') }} = 'x'"}]}
    project.sections["metrics"] = {
        "metric.shop.sales": on_model
        | {"name": "sales", "type_params": {"measure": {"name": "sold"}}},
        "metric.shop.paid": on_model
        | {"name": "paid", "type_params": {"measure": {"name": "n"}}, "filter": paid},
        "metric.shop.twice": about
        | {"name": "twice", "depends_on": {"nodes": ["metric.shop.sales"]}},
    }
    for column, names in {
        "amount": "sales twice",
        "status": "paid",
        "day": "sales twice paid",
        "id": "",
    }.items():
        broken = {
            id for id, effect in effects(project, f"orders.{column}").items() if effect == "breaks"
        }
        assert {id.removeprefix("metric://shop/") for id in broken if id[:7] == "metric:"} == set(
            names.split()
        )


@pytest.mark.parametrize(
    "use",
    [
        "date_trunc('month', x)", "extract(year from x)", "x + interval 1 day", "x > current_date",
        "sum(x)", "x * 2", "round(x)", "x > 5", "coalesce(x, 0)", "lower(x)", "x like '1%'",
        "left(x, 2)", "max(x)", "count(distinct x)", "cast(x as varchar)", "x is null", "x = 1",
        "case when true then x else 0 end", "x || 'a'", "year(x)", "cast(x as date)",
        "dayname(x)", "contains(x, '1')",
    ],
)  # fmt: skip
def test_a_retype_breaks_exactly_what_duckdb_then_refuses(project, use):
    values = {"DATE": "date '2026-01-01'", "INTEGER": "1", "VARCHAR": "'1'"}
    columns = {"DATE": "day", "INTEGER": "amount", "VARCHAR": "status"}

    def runs(type):
        try:
            return bool(duckdb.sql(f"select {use} from (select {values[type]} as x)").fetchall())
        except duckdb.ConversionException as error:
            return "Unimplemented" not in str(error)  # Else it is this value that is at fault.
        except duckdb.BinderException:
            return False

    for old in filter(runs, values):
        project.model(
            "renamed", f"select {columns[old]} as y from {{orders}}", materialized="ephemeral"
        )
        project.model("star", "select * from {renamed}")
        project.model("m", f"with a as (select y as x from {{star}}) select {use} as out from a")
        for new in values.keys() - {old}:
            found = effects(project, f"orders.{columns[old]}", f"retype:{new}")
            assert found["m"] == ("changes" if runs(new) else "breaks"), (old, new)


@pytest.mark.parametrize(
    ("change", "edit"),
    [
        ("drop", "drop amount"),
        ("rename:Net Amount", 'rename amount to "Net Amount"'),
        ("retype:text", "alter amount type text"),
    ],
)
def test_the_compatibility_view_keeps_a_reader_working(project, change, edit):
    project.model("m", "select sum(amount) as total from {orders}")
    (sql,) = run(project, "orders.amount", "--change", change, "--format", "json").json[
        "mitigations"
    ]
    with duckdb.connect() as connection:
        columns = ", ".join(map(" ".join, TYPES.items()))
        connection.execute(
            f"attach ':memory:' as db; create schema db.raw; create table db.raw.orders ({columns})"
        )
        connection.execute(
            "insert into db.raw.orders (amount) values (7); "
            f"alter table db.raw.orders {edit}; {sql}"
        )
        total = connection.execute("select sum(amount) from db.raw.orders_compatible").fetchall()
    assert total == [(None if change == "drop" else 7,)]


def test_a_comment_keeps_names_as_text_and_fits_github(project):
    owner = "@team <img src=x> [a](https://example.com) | **b** `c`"
    for number in range(1_500):
        project.model(
            f"m{number}_{'x' * 150}", "select amount from {orders}", meta={"owner": owner}
        )
    project.model('a"]; click', "select amount from {orders}", alias='a"]; click')
    text = run(project, "orders.amount", "--format", "markdown", "--fail-on", "breaks", code=1).out
    assert text.startswith("<!-- lineage-impact -->") and len(text.encode()) < 65_536
    html = MarkdownIt().enable("table").render(text)
    assert (
        "<td>@\u200bteam &lt;img src=x&gt; [a](https:\u200b//example.com) | **b** `c`</td>" in html
    )
    assert '["a#34;#93;#59; click"]' in text and "more." in text


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["orders.amont"], "Did you mean db.raw.orders.amount"),
        (["orders.id", "--change", "retype:blob2"], "not a SQL type"),
        (["orders.id", "--change", "retype"], "is not known"),
        (["orders", "--change", "retype:int"], "has no type"),
        (["--state", "nowhere"], "production's manifest"),
        ([], "or else --state"),
    ],
)
def test_bad_input(project, arguments, words):
    assert words in run(project, *arguments, code=2).err


def stored(shop, *arguments):
    affected = shop.lineage("impact", *arguments, "--format", "json").json["affected"]
    return {each["id"]: each["effect"] for each in affected}


def test_at_the_source_a_drop_breaks_nothing_and_a_table_or_connection_reaches_it_all(drafted):
    dropped = stored(drafted, EMAIL)
    assert dropped.pop(f"{CUSTOMERS}.data") == "unknown"  # Fivetran names no source for it.
    assert dropped[f"{PEOPLE}.key"] == "changes" and set(dropped.values()) == {"changes"}
    assert stored(drafted, "shop")["exposure://shop/mailer"] == "changes"
    assert stored(drafted, "stg_customers")["exposure://shop/mailer"] == "breaks"


@pytest.mark.slow
def test_a_schema_change_gets_its_impact_at_the_next_sync(drafted):
    drafted.execute("alter table shop.customers drop email_address")
    drafted.execute("alter table shop.orders alter amount type text")
    for _ in range(2):
        drafted.lineage("sync")
        rows = drafted.rows("lineage__change_impacts")
        assert {
            (r["subject_id"], r["affected_id"])
            for r in rows
            if (r["kind"], r["effect"]) == ("table", "breaks")
        } == {
            (f"{CUSTOMERS}.email_address", STAGING),
            (f"{CUSTOMERS}.email_address", PEOPLE),
            ("warehouse.shop.orders.amount", "warehouse.main.totals"),
        }


def test_a_models_summary_is_grounded_logged_and_asked_for_once(drafted, llm):
    llm.script = lambda _: completion({"summary": "It breaks stg_customers."})
    for _ in range(2):
        assert "It breaks stg_customers." in drafted.lineage("impact", "customers.id").out
    assert len(llm.requests) == 1 and "breaks stg_customers" in str(
        drafted.rows("lineage__audit_log")
    )
    llm.script = lambda _: completion({"summary": "It breaks fct_invoices."})
    result = drafted.lineage("impact", "customers.tax_id")
    assert "fct_invoices" not in result.out and "left out" in result.err
