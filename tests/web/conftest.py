import os

import pytest
from playwright.sync_api import expect

from tests.support.browser import CHROMIUM, chromium
from tests.support.portal import app_of, entrance, serving

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM and not os.environ.get("CI"):
        pytest.skip("needs Chromium")
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser):
    """Fails on any error of a script, and on anything that the policy had to block."""
    page, faults = browser.new_context(viewport={"width": 1440, "height": 900}).new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    yield page
    page.context.close()
    assert faults == []


@pytest.fixture
def served(drafted, page):
    app = app_of(drafted.root)
    with serving(app) as url:
        page.request.get(url + entrance(app))
        yield url
