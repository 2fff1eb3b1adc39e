"""A chain of copies has one text. customers.id -> stg_customers.id -> people.order is one."""

import re

import pytest
from fivetran_lineage.pipeline.derive.tables import derive_all
from fivetran_lineage.store.history import History

from tests.support.graphs import index_of
from tests.support.shop import CUSTOMERS, PEOPLE, STAGING, STORE

CHAIN = HEAD, MIDDLE, END = f"{CUSTOMERS}.id", f"{STAGING}.id", f"{PEOPLE}.order"


def decide(shop, verb, subject, *flags):
    shop.lineage("review", verb, shop.text(subject)["description_id"], *flags)


def queued(shop, kind="column"):
    rows = sorted(shop.rows("lineage__review_queue"), key=lambda row: row["priority"])
    return [row["subject_id"] for row in rows if row["kind"] == kind]


def test_only_plain_copies_of_one_origin_inherit():
    index = index_of(
        "a.x b.renamed identity", "b.renamed c.x identity",
        "a.x b.sum transformation", "b.sum c.copy identity",
        "a.x b.hashed identity masking",
        "a.x u.mixed identity", "a.y u.mixed identity",
        "b.renamed u.same identity", "c.x u.same identity",
        "a.x b.steered identity", "a.y b.steered conditional",
    )  # fmt: skip
    deriver = derive_all(index.graph, History())
    assert {id: source for t in index.graph.tables for id, _, source in deriver.inheritors(t)} == {
        "b.renamed": "a.x",
        "c.x": "a.x",
        "u.same": "a.x",
        "c.copy": "b.sum",
    }


@pytest.mark.parametrize("approved", [HEAD, END])
def test_one_approval_anywhere_covers_the_chain(drafted, approved):
    assert set(CHAIN) & set(queued(drafted)) == {HEAD}
    decide(drafted, "approve", approved)
    drafted.lineage("apply")
    text = drafted.text(HEAD)["text"]
    names = ["customers.id", "stg_customers.id", "people.order"]
    assert drafted.comments() == dict.fromkeys(names, text)
    assert drafted.values(f"select count(*) from {STORE}.reviews") == [(1,)]


def test_an_edited_copy_starts_a_chain_of_its_own(drafted):
    decide(drafted, "edit", HEAD, "--text", "At the source.")
    decide(drafted, "edit", MIDDLE, "--text", "Staged.")
    assert [drafted.text(id)["text"] for id in CHAIN] == ["At the source.", "Staged.", "Staged."]
    assert drafted.text(END)["inherited_from"] == MIDDLE


@pytest.mark.slow
def test_a_persons_comment_is_inherited_and_no_model_is_asked(shop, llm):
    shop.execute(f"comment on column {HEAD} is 'The shop''s number for a customer.'")
    shop.lineage("run")
    described = dict(
        shop.values("select column_id, description from main_lineage.lineage__columns")
    )
    assert {described[id] for id in CHAIN} == {"The shop's number for a customer."}
    assert not {"id", "order"} & {key for request in llm.requests for key in request.keys}
    assert shop.comments().keys() == {"customers.id"}

    shop.lineage("review", "approve", "--all", "--author", "inherited")
    shop.lineage("apply")
    assert shop.comments().keys() == {"customers.id", "stg_customers.id", "people.order"}


def test_the_queue_starts_with_what_reaches_furthest(drafted):
    # These reach the exposure: first those with personal data, then by columns downstream.
    reaching = [f"{CUSTOMERS}.email_address", f"{CUSTOMERS}.tax_id", f"{PEOPLE}.key", HEAD]
    assert queued(drafted)[:4] == reaching
    listed = drafted.lineage("review", "list", "--format", "json").json["descriptions"]
    assert [each["subject_id"] for each in listed if each["kind"] == "column"] == queued(drafted)


@pytest.mark.slow
def test_marts_get_a_story_and_a_documented_model_its_logic(shop):
    shop.edit_manifest("totals", lambda node: node.update(description="Spend by customer."))
    shop.lineage("run")
    assert "One row per customer_id" in shop.text("warehouse.main.totals", "logic")["text"]
    assert set(queued(shop, "story")) == {PEOPLE}  # No exposure reads totals.
    story = shop.text(PEOPLE, "story")["text"]
    assert re.search("Customer in postgres.*Customers, then stg_customers.*mailer", story)
