"""The portal in real Chromium: from a file, and served."""

import re
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.support.cli import lineage
from tests.support.demo_on import demo_on_duckdb
from tests.support.manifests import Artifacts
from tests.support.portal import app_of, entrance, serving
from tests.support.shop import CUSTOMERS, PEOPLE

HOSTILE = "</script><img src=x onerror=alert(1)> $nonce <!-- 第二"


@pytest.fixture
def site(tmp_path_factory):
    return (demo_on_duckdb(tmp_path_factory) / "lineage.html").as_uri()


def drawn(page):
    return set(page.locator(".picture .row").evaluate_all("rows => rows.map(row => row.ariaLabel)"))


def test_search_trace_and_share_by_keyboard_with_no_request(page, site):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(site)
    expect(page.get_by_role("row", name="customers.last_name")).to_contain_text("Campaign tool")
    expect(page.get_by_role("row", name="The API key has expired")).to_contain_text("stripe")
    page.keyboard.press("/")
    page.keyboard.type("monthly_revenue.revenue")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("revenue")
    parts = {
        f"{t}.{c}"
        for t in ("order_items", "stg_shop__order_items")
        for c in ("quantity", "unit_price")
    }
    steps = {
        "int_order_lines.line_amount",
        "int_order_totals.order_total",
        "fct_orders.order_total",
    }
    beyond = {"Monthly revenue.Revenue", "Monthly revenue.Revenue per order"}
    beyond |= {"revenue_extract.refunds", "SQ_monthly_revenue.revenue"}
    beyond |= {"EXP_ledger.o_gross", "revenue_ledger.GROSS_AMOUNT"}
    beyond |= {"EXP_ledger.o_refunds", "revenue_ledger.REFUND_AMOUNT"}
    assert drawn(page) == parts | steps | {"monthly_revenue.revenue"} | beyond
    expect(page.get_by_role("row", name="sum(line_amount)")).to_contain_text(
        re.compile("aggregation.*sql100%")
    )
    expect(page.get_by_text("the connection stripe is failing")).to_be_visible()
    assert requests == [site]

    page.get_by_label("Indirect edges").check()
    expect(page.get_by_role("row", name="order_status <> 'cancelled'").first).to_contain_text(
        "filter"
    )
    shared, shown = page.url, drawn(page)
    page.goto("about:blank")
    page.goto(shared)
    expect(page.get_by_label("Indirect edges")).to_be_checked()
    assert drawn(page) == shown


def test_a_hop_at_a_time(page, site):
    page.goto(f"{site}#id=demo.analytics.monthly_revenue.net_revenue&up=0&down=0")
    page.get_by_label("One hop more upstream").click()
    page.get_by_label("Show the hop before fct_orders.refunded").press("Enter")
    expect(page.locator(".picture .row")).to_have_count(4)
    assert "int_order_payments.refunded" in drawn(page)
    page.goto(f"{site}#id=demo.shop_public.order_items._fivetran_deleted&indirect=1")
    expect(page.locator(".picture").get_by_label("Revenue dashboard")).to_be_attached()


def test_hops_within_one_table_are_drawn_and_captions_fit_their_boxes(page, site):
    page.goto(
        f"{site}#id=tableau://revenue/datasources/Monthly revenue/Revenue per order&up=1&down=0"
    )
    expect(page.locator(".picture .box")).to_have_count(1)
    expect(page.locator(".picture .link")).to_have_count(2)  # From Revenue, and from Orders.
    page.goto(f"{site}#id=demo.analytics.monthly_revenue.net_revenue")
    expect(page.locator(".picture").get_by_text("INFORMATICA · STALE").first).to_be_attached()
    for box in page.locator(".picture .box").all():
        frame, caption = (box.locator(part).bounding_box() for part in (".frame", ".place"))
        assert caption["x"] + caption["width"] < frame["x"] + frame["width"]


def test_colours_gaps_themes_and_export(page, site):
    page.goto(f"{site}#id=demo.shop_public.customers.email&colour=pii")
    expect(page.locator(".by-pii .row.is-hashed")).to_have_attribute(
        "aria-label", "ad_audience.audience_key"
    )
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    saved = {}
    for format in ("SVG", "PNG"):
        with page.expect_download() as download:
            page.get_by_label(f"Save as {format}").click()
        saved[format] = download.value.path().read_bytes()
    assert saved["PNG"].startswith(b"\x89PNG")
    texts = {
        each.text: each.get("fill")
        for each in ElementTree.fromstring(saved["SVG"]).findall(".//{*}text")
    }
    assert texts["audience_key"] == "rgb(229, 234, 242)"
    page.goto(f"{site}#id=demo.stripe.charge.connected_account_id")
    expect(page.locator(".gap-mark")).to_contain_text("Fivetran records no source")


def test_names_and_descriptions_stay_text_in_a_page_from_files(page, tmp_path):
    project = Artifacts(tmp_path, "duckdb")
    project.source("raw", {HOSTILE: "TEXT"}, description=HOSTILE)
    project.model("m", "select * from {raw}")
    project.write()
    lineage("site", "--manifest", project.manifest_path, "--catalog", project.catalog_path)
    page.goto((tmp_path / "lineage.html").as_uri() + "#id=db.raw.raw")
    expect(page.locator("p.prose")).to_have_text(HOSTILE)
    page.get_by_role("link", name=HOSTILE, exact=True).first.click()
    expect(page.locator(".picture .row")).to_have_count(2)
    assert page.locator("img").count() == 0


@pytest.mark.slow
def test_the_printed_address_opens_its_route_and_two_portals_share_a_browser(page, drafted):
    first, second = app_of(drafted.root), app_of(drafted.root)
    with serving(first) as one, serving(second) as other:
        for app, url in ((first, one), (second, other)):
            assert page.goto(url).status == 401
            expect(page.get_by_text("printed in its terminal")).to_be_visible()
            page.goto(f"{url}{entrance(app)}#id={PEOPLE}.key")
            expect(page.locator("h1")).to_contain_text("key")
            assert page.url == f"{url}/#id={PEOPLE}.key"
            assert app.state.gate.token not in page.content() + str(page.context.cookies())
        page.goto(f"{one}/#page=review")
        expect(page.get_by_role("button", name="people.key column")).to_be_visible()


def test_an_edit_that_is_approved_by_keyboard_reaches_the_warehouse(page, drafted, served):
    page.goto(f"{served}/#page=review")
    page.get_by_role("button", name="people.key column").click()
    expect(page.get_by_role("row", name="md5(email)")).to_be_visible()
    page.keyboard.press("e")
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(HOSTILE)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("button", name="people.key column")).to_have_count(0)
    expect(page.get_by_role("status")).to_have_text("Approved 1 draft.")
    page.goto(f"{served}/#id={PEOPLE}.key")
    expect(page.locator("p.prose").first).to_have_text(HOSTILE)
    drafted.lineage("apply")
    assert drafted.comments() == {"people.key": HOSTILE}


@pytest.mark.slow
def test_an_edit_stays_with_its_draft_until_the_marked_ones_are_approved(page, drafted, served):
    page.goto(f"{served}/#page=review")
    page.get_by_role("button", name="people.key column").click()
    page.get_by_label("The text").fill("Mine.")
    for key in ("Escape", "x", "j", "x", "j", "Shift+A"):
        page.keyboard.press(key)
    expect(page.get_by_role("status")).to_have_text("Approved 2 drafts.")
    assert drafted.text(f"{PEOPLE}.key")["text"] == "Mine."


def test_the_second_steward_sees_a_conflict_and_keeps_their_words(page, drafted, served):
    page.goto(f"{served}/#page=review")
    page.get_by_role("button", name="people.key column").click()
    id = drafted.text(f"{PEOPLE}.key")["description_id"]
    drafted.lineage("review", "reject", id, "--reviewer", "governance")
    page.get_by_label("The text").fill("Mine.")
    page.get_by_role("button", name="Approve", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("governance has rejected this already")
    expect(page.get_by_label("The text")).to_have_value("Mine.")
    assert drafted.text(f"{PEOPLE}.key")["status"] == "rejected"


def test_a_question_leads_to_a_column_which_takes_a_note(page, served):
    page.goto(f"{served}/#page=ask")
    page.get_by_label("Your question").fill("where does shop.customers.tax_id go?")
    page.keyboard.press("Enter")
    page.locator(f"a[title='{CUSTOMERS}.tax_id']").click()
    page.get_by_label("The note, or why").fill("Ask Finance first.")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".remark")).to_contain_text("Ask Finance first.")
