"""A steward's controls in real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.portal import app_of, entrance, serving
from tests.support.shop import CUSTOMERS, PEOPLE, STAGING

KEY = f"{PEOPLE}.key"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_a_conflict_in_bulk_shows_both_texts_and_the_replacement_is_undone(page, drafted, served):
    page.goto(f"{served}/#page=review")
    page.get_by_label("Only this kind").select_option("column")
    expect(page.get_by_role("button", name="pii narrative")).to_have_count(0)
    page.get_by_role("button", name="people.key column").click()
    page.get_by_label("The text").fill("Mine.")
    page.get_by_label("Mark people.key").check()
    page.get_by_label("Mark targets.goal").check()
    page.get_by_role("button", name="targets.goal column").click()
    drafted.lineage("review", "edit", KEY, "--text", "Theirs.", "--reviewer", "bo")
    button(page, "Approve 2 marked").click()
    expect(page.get_by_role("alert")).to_contain_text("people.key: bo has approved this already.")
    expect(page.get_by_role("alert")).not_to_contain_text("goal")
    page.reload()
    expect(page.get_by_label("Only this kind")).to_have_value("column")
    expect(page.locator(".theirs")).to_contain_text("Edited by bo")
    expect(page.locator(".theirs")).to_contain_text("Theirs.")
    expect(page.get_by_label("The text")).to_have_value("Mine.")
    button(page, "Replace it with mine").click()
    expect(page.get_by_role("status")).to_have_text("Approved 1 draft.")
    assert drafted.text(KEY)["text"] == "Mine."
    page.get_by_role("link", name="Decided").click()
    button(page, "Undo").click()
    expect(page.get_by_text("Undone by")).to_be_visible()
    assert (drafted.text(KEY)["text"], drafted.text(KEY)["reviewer"]) == ("Theirs.", "bo")


@pytest.mark.slow
def test_text_outlasts_a_redraft_and_an_expiry_and_not_a_sign_out(page, drafted):
    app = app_of(drafted.root)
    with serving(app) as url:
        page.goto(f"{url}{entrance(app)}#id={KEY}")
        page.get_by_label("The note, or why").fill("Half a note")
        page.get_by_role("link", name="Review", exact=True).click()
        page.get_by_role("button", name="people.key column").click()
        page.get_by_label("The text").fill("Mine.")
        drafted.edit_compiled_sql("people", "md5(email)", "sha256(email)")
        drafted.lineage("run")
        app.state.live.refresh()
        page.context.clear_cookies()
        button(page, "Approve").click()
        button(page, "Sign in again").click()
        expect(page.get_by_text("printed in its terminal")).to_be_visible()
        page.goto(url + entrance(app))
        expect(page.get_by_label("The text")).to_have_value("Mine.")
        expect(page.locator(".theirs")).to_contain_text("sha256")

        other = page.context.new_page()
        other.goto(f"{url}/#id={KEY}")
        expect(other.get_by_label("The note, or why")).to_have_value("Half a note")
        page.on("dialog", lambda dialog: dialog.accept())
        page.route("**/auth/logout", lambda route: route.fulfill(status=502), times=1)
        button(page, "Sign out").click()
        expect(page.get_by_role("status")).to_contain_text("still signed in")
        button(page, "Sign out").click()
        for tab in (page, other):
            expect(tab.locator("h1")).to_have_text("Signed out")
        assert page.evaluate("Object.keys(localStorage)") == []
        assert page.request.get(f"{url}/api/me").status == 401
        bearer = {"Authorization": f"Bearer {app.state.gate.token}"}
        assert "still works" in page.request.post(f"{url}/auth/logout", headers=bearer).text()


@pytest.mark.slow
def test_the_evidence_shows_what_a_count_counts(page, drafted):
    drafted.edit_compiled_sql("people", "md5(email)", "count(*) over ()")
    drafted.lineage("run")
    app = app_of(drafted.root)
    with serving(app) as url:
        page.goto(f"{url}{entrance(app)}#page=review")
        page.get_by_role("button", name="people.key column").click()
        expect(page.locator(".formula")).to_contain_text("count", ignore_case=True)
        expect(page.locator(".picture").get_by_label("stg_customers").first).to_be_attached()


def test_a_column_is_marked_from_its_page_which_offers_only_real_edges(page, served):
    page.goto(f"{served}/#id={PEOPLE}.order")
    page.get_by_label("What to add").select_option("suppress")
    offered = page.get_by_label("The edge that is wrong").locator("option")
    assert offered.evaluate_all("all => all.map(each => each.value)") == [f"{STAGING}.id"]
    page.get_by_label("What it holds").select_option("health")
    button(page, "Mark").click()
    expect(page.locator("h1")).to_contain_text("health")
    page.goto(f"{served}/#id={STAGING}.id")
    expect(page.locator("h1")).to_contain_text("idinteger")
    anchor = page.get_by_text("anchored at the origin").get_by_role("link")
    expect(anchor).to_have_attribute("title", f"{CUSTOMERS}.id")
    button(page, "Undo").click()
    expect(page.locator("h1")).not_to_contain_text("health")
