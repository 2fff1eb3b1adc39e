"""Glossary terms from the APIs of Collibra and Alation."""

import pytest

from tests.support.alation import AlationServer
from tests.support.collibra import DEFINITION, TERM, CollibraServer
from tests.support.server import serving
from tests.support.shop import stored


@pytest.fixture
def servers(monkeypatch, drafted):
    drafted.write("lineage.yml", {"glossary": {"catalogs": ["collibra", "alation"]}})
    with (
        serving(CollibraServer(), monkeypatch) as one,
        serving(AlationServer(), monkeypatch) as two,
    ):
        for number in range(20):
            one.add(f"Filler {number}", TERM)
        one.add("Old", TERM, status="Obsolete")
        one.write(one.add("Tax Id", TERM), DEFINITION, "<p>For <b>taxes</b>.</p>")
        titles = [*(f"Other {number}" for number in range(200)), "tax id", "-"]
        two.lists["term"] = [
            {"id": n, "title": t, "description": "Theirs."} for n, t in enumerate(titles)
        ]
        yield one, two


def kept(shop):
    return dict(shop.values(f"select term, definition from {stored('pulled_terms')}"))


def test_every_page_is_pulled_and_only_by_describe(drafted, servers):
    drafted.lineage("describe")
    terms = kept(drafted)
    assert len(terms) == 222 and terms["Tax Id"] == "For taxes."
    assert "Tax Id" in {row["text"] for row in drafted.rows("lineage__descriptions")}
    drafted.lineage("review", "approve", "--all")
    counts = [len(server.requests) for server in servers]
    drafted.lineage("describe", "--dry-run")
    assert "For taxes." in drafted.lineage("publish", "collibra", "--dry-run").out
    assert [len(server.requests) for server in servers] == counts


def test_a_failed_or_empty_pull_loses_nothing(drafted, servers, monkeypatch):
    collibra, alation = servers
    drafted.lineage("describe")
    before = kept(drafted), drafted.rows("lineage__descriptions")
    collibra.fails_from, alation.lists["term"] = 7, []
    warnings = drafted.lineage("describe").err
    assert "HTTP 503" in warnings and "It lists no terms" in warnings
    monkeypatch.setenv("COLLIBRA_PASSWORD", "wrong-secret")
    monkeypatch.delenv("ALATION_BASE_URL")
    warnings = drafted.lineage("describe").err
    assert "COLLIBRA_PASSWORD" in warnings and "ALATION_BASE_URL" in warnings
    assert "secret" not in warnings
    assert (kept(drafted), drafted.rows("lineage__descriptions")) == before
