"""The page, in real Chromium, gives the answers that the commands and the SQL models give."""

import csv
import json

import duckdb
import pytest
from fivetran_lineage.analysis.impact.of_named_change import impact_of
from fivetran_lineage.analysis.views import LoadedView
from fivetran_lineage.graph.index import Index
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.workspace.workspace import Workspace
from playwright.sync_api import expect

from tests.support.cli import lineage
from tests.support.demo_on import demo_on_duckdb
from tests.support.manifests import Artifacts
from tests.support.portal import app_of, entrance, serving
from tests.support.shop import TOTALS

CHANGES = ["drop", "rename", "values"]
_EVERY_IMPACT = """async (changes) => {
    const { data } = await import("portal/data.js");
    const { affectedBy } = await import("portal/impact.js");
    const found = [];
    for (const node of data.nodes) {
        for (const change of changes) found.push([node.id, change, await affectedBy(node, change)]);
    }
    return JSON.stringify(found);
}"""


@pytest.fixture
def demo(tmp_path_factory):
    return demo_on_duckdb(tmp_path_factory)


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """A project with what the demo lacks, as its graph and the address of its page."""
    project = Artifacts(tmp_path_factory.mktemp("odd"), "duckdb")
    project.source("a", "id kind shared")
    project.source("b", "id shared own")
    project.model("both", "select * from {a} union all by name select * from {b}")
    project.model("copy_1", "select * from {a}")
    project.model("copy_2", "select * from {a}")
    project.model("twice", "select * from {copy_1} union all by name select * from {copy_2}")
    project.model("strict", "select * from {twice}", config={"contract": {"enforced": True}})
    project.model("broken", "select (id from {both}")
    project.model("after", "select count(*) as n from {broken}")
    sized = "select case when kind = 'x' then 'big' else 'small' end as size, 1 as one from {a}"
    project.model("sizes", sized + " where id > 7", alias="dim_category")
    hooks = {"post-hook": [{"sql": "update {{ this }} set twice = id"}]}
    project.model("hooked", "select id, 2 * id as twice from {a}", "id twice", config=hooks)
    for number in range(30):
        project.source(f"t{number}", "customer_id")
    owner = {"name": '=Ops, "North"'}
    project.exposure("board", "model.shop.twice", owner=owner)
    read = project.read()
    lineage("site", "--manifest", project.manifest_path, "--catalog", project.catalog_path)
    view = LoadedView(Index(read.graph), read.sql, "duckdb")
    return view, (project.folder / "lineage.html").as_uri()


def assert_every_impact_is_the_commands(page, address, view):
    page.goto(address)
    expect(page.locator("h1")).to_have_text("Overview")
    answers = json.loads(page.evaluate(_EVERY_IMPACT, CHANGES))
    assert len(answers) == len(CHANGES) * (len(view.outline.tables) + len(view.outline.columns))
    for id, change, affected in answers:
        assert affected == impact_of(view, id, change).as_json()["affected"], (id, change)


def test_a_file_gives_every_impact_of_the_demo(page, demo):
    with Workspace(find_project(demo, demo), read_only=True) as workspace:
        view = LoadedView(workspace.records.index, workspace.records.sql, "duckdb")
    assert_every_impact_is_the_commands(page, (demo / "lineage.html").as_uri(), view)


def test_a_file_gives_every_impact_through_unions_contracts_and_gaps(page, odd):
    view, address = odd
    assert_every_impact_is_the_commands(page, address, view)
    # Both branches of `twice` lose the column, and one branch of `both` keeps it.
    reasons = {each.id: each.reason for each in impact_of(view, "db.raw.a.shared").affected}
    assert reasons["db.main.twice.shared"] == "a star passes it on, and it is dropped too"
    assert reasons["db.main.both.shared"] == "it is made from a.shared"


def test_the_impact_card_lists_a_chosen_change_and_exports_it_as_text(page, odd):
    page.goto(f"{odd[1]}#id=db.raw.a.kind")
    card = page.locator(".impact")
    expect(card.get_by_role("row", name="dim_category table")).to_contain_text("needs an edit")
    page.get_by_label("The kind of change").select_option("values")
    expect(card.get_by_role("row", name="dim_category table")).to_contain_text("changes")
    expect(card).to_contain_text('Tell: =Ops, "North"')
    page.reload()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export as CSV").click()
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    by_name = {row["name"]: (row["effect"], row["owner"]) for row in rows}
    assert by_name["board"] == ("changes", '\'=Ops, "North"')
    assert (by_name["twice.kind"], by_name["broken"]) == (("changes", ""), ("unknown", ""))
    page.get_by_label("The kind of change").select_option("retype")
    expect(card).to_contain_text("which this file does not hold")


def test_each_figure_is_a_sql_models_and_leads_to_its_list(page, demo):
    with duckdb.connect(next(demo.glob("*.duckdb")), read_only=True) as warehouse:
        warehouse.execute("use demo.analytics_lineage")
        counts = warehouse.execute("""select
            (select count(*) from lineage__pii), (select count(*) from lineage__gaps),
            sum(column_count - traced_count), sum(column_count - described_count)
            from lineage__coverage""").fetchone()
    labels = ["columns with personal data", "in lineage", "columns traced", "columns described"]
    for label, count in zip(labels, counts, strict=True):
        page.goto((demo / "lineage.html").as_uri())
        figure = page.get_by_role("link", name=label)
        if "of columns" not in figure.inner_text():
            expect(figure.locator("strong")).to_have_text(str(count))
        figure.click()
        expect(page.locator("h1")).not_to_have_text("Overview")
        if count > 100:
            page.get_by_role("button", name="Show more").click()
        expect(page.locator("tbody tr")).to_have_count(count)


def test_staleness_is_unknown_without_fivetrans_log(page, odd):
    page.goto(odd[1])
    expect(page.get_by_role("link", name="stale").locator("strong")).to_have_text("Unknown")


def test_a_case_shows_its_condition_and_a_count_what_it_counts(page, odd, demo):
    page.goto(f"{odd[1]}#id=db.main.dim_category.size")
    expect(page.locator(".picture").get_by_label("a.kind")).to_be_attached()
    formula = "CASE WHEN kind = 'x' THEN 'big' ELSE 'small' END, on rows where id > 7"
    expect(page.locator(".formula")).to_contain_text(formula)
    expect(page.get_by_label("Legend")).to_contain_text("a condition")
    page.goto(f"{odd[1]}#id=db.main.dim_category.one")
    expect(page.locator(".formula")).to_contain_text("The constant 1.")
    page.goto(f"{odd[1]}#id=db.main.hooked.twice")
    expect(page.locator(".formula")).to_contain_text("A copy of a.id")
    expect(page.locator(".formula")).not_to_contain_text("Computed as")

    page.goto(f"{(demo / 'lineage.html').as_uri()}#id=demo.analytics.fct_orders.line_count")
    expect(page.locator(".formula")).to_contain_text("Counts the rows from order_items joined")
    expect(page.locator(".picture").get_by_label("stg_shop__order_items")).to_be_attached()
    assert "constant" not in page.locator("main").inner_text()
    where = ["--project-dir", demo, "--profiles-dir", demo]
    assert (
        "[Counts the rows from order_items" in lineage("trace", "fct_orders.line_count", *where).out
    )


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("sizes", "dim_category"),
        ("ref('sizes')", "dim_category"),
        ("dim_categories", "dim_category"),
        ("sizes.one", "dim_category.one"),
        ("t7 customer ids", "t7.customer_id"),
    ],
)
def test_search_knows_dbts_names_and_plurals(page, odd, typed, first):
    page.goto(odd[1])
    page.get_by_role("combobox").fill(typed)
    expect(page.get_by_role("option").first.locator("strong")).to_have_text(first)


def test_search_lists_every_match_and_the_page_fits_a_phone(page, odd):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(odd[1])
    page.get_by_role("combobox").fill("customer_id")
    page.get_by_role("option", name="Show more (18 left)").click()
    expect(page.get_by_role("option")).to_have_count(30)
    page.get_by_role("option").last.click()
    expect(page.locator("h1")).to_contain_text("customer_id")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    width = page.locator(".picture").bounding_box()["width"]
    page.get_by_label("Zoom in").click()
    assert page.locator(".picture").bounding_box()["width"] == pytest.approx(width * 1.25, 0.01)


def test_an_open_page_judges_a_new_type_and_learns_of_a_new_run(page, drafted):
    app = app_of(drafted.root)
    with serving(app) as url:
        page.clock.install()
        page.goto(f"{url}{entrance(app)}#id=warehouse.shop.orders.amount&change=retype:varchar")
        expect(page.locator(".impact").get_by_role("row", name="totals")).to_contain_text("breaks")
        page.goto(f"{url}/#id={TOTALS}.total")
        expect(page.locator(".formula")).to_contain_text("sum(amount) * 1")
        drafted.edit_compiled_sql("totals", "sum(amount)", "max(amount)")
        drafted.lineage("sync")
        app.state.live.refresh()
        page.clock.fast_forward(10_000)
        expect(page.locator(".formula")).to_contain_text("max(amount) * 1")
        page.goto(f"{url}/#page=review")
        expect(page.get_by_role("button", name="people.key column")).to_be_visible()
        drafted.lineage("review", "edit", "people.key", "--text", "Decided elsewhere.")
        app.state.live.refresh()
        page.clock.fast_forward(10_000)
        expect(page.get_by_role("button", name="people.key column")).to_have_count(0)
