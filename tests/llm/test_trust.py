"""Grounding, examples, hidden names, budgets and the glossary, in `lineage describe`."""

import json
import re

import pytest
from fivetran_lineage.llm.grounding import Context, Grounding

from tests.support.llm_server import completion, good_reply
from tests.support.shop import CUSTOMERS, PEOPLE, STAGING, TOTALS

KEY = f"{PEOPLE}.key"


@pytest.fixture
def synced(shop):
    shop.lineage("sync")
    return shop


def describe(shop, *flags, code=0):
    return shop.lineage("describe", "--format", "json", *flags, code=code).json


def says_of_key(*texts):
    """Gives each text in turn for people.key, and then the last for ever."""
    left = list(texts)

    def script(request):
        replies = {key: f"About {key}." for key in request.keys}
        if "key" in replies and "sql" in request.facts["context"]:
            replies["key"] = left.pop(0) if left[1:] else left[0]
        return completion(replies)

    return script


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("The total of `order_lines.amount`, from Stripe, e.g. for each order.", []),
        ("Summed from the order lines table in the source system.", []),
        ("Taken from raw_payments.", ["raw_payments"]),
        ("It equals orders.discount.", ["orders.discount"]),
        ("Synced from Salesforce.", ["Salesforce"]),
        ("Joined to payouts on the key.", ["payouts"]),
        ("Synced from Sage Intacct.", ["Sage"]),
        ("Read from the invoices table.", ["invoices"]),
        ("Joined with refunds on the day.", ["refunds"]),
    ],
)
def test_names_that_the_context_lacks(text, names):
    context = Context({"from": ["order_lines.amount in stripe"], "table": "orders"})
    assert Grounding(["orders", "refunds"], ["amount"]).unfounded(text, context) == names


@pytest.mark.slow
def test_an_invented_name_is_asked_about_again(synced, llm):
    llm.script = says_of_key("From raw_payments.", "A hash of the email.")
    assert describe(synced)["flagged"] == 0
    assert synced.text(KEY)["text"] == "A hash of the email."
    (retry,) = (request for request in llm.requests if request.keys == ["key"])
    assert retry.facts["items"]["key"]["do_not_name"] == ["raw_payments"]


def test_a_name_that_is_invented_twice_is_flagged_and_not_approved_in_bulk(synced, llm):
    llm.script = says_of_key("From Salesforce.")
    assert describe(synced)["flagged"] == 1
    assert "Skipped 1 draft that" in synced.lineage("review", "approve", "--all").err
    assert "Flagged: It names Salesforce" in synced.lineage("review", "list").out
    assert describe(synced)["llm_requests"] == 0


def test_edits_and_reasons_become_examples_and_a_rejected_text_stays_away(synced, llm):
    llm.script = says_of_key("A key.", "a key", "A hash of the email.")
    describe(synced)
    id = synced.text(f"{CUSTOMERS}.id")["description_id"]
    synced.lineage("review", "edit", id, "--text", "The shop's number.")
    synced.lineage("review", "reject", synced.text(KEY)["description_id"], "--note", "Of what?")
    assert describe(synced)["llm_requests"] == 1
    facts = llm.requests[-1].facts
    assert facts["examples"] == [
        {"draft": "About id.", "corrected_to": "The shop's number."},
        {"draft": "A key.", "rejected_because": "Of what?"},
    ]
    assert facts["items"]["key"]["rejected"] == [{"text": "A key.", "reason": "Of what?"}]
    assert synced.text(KEY)["author"] == "rules"


def test_hidden_names_never_leave_and_come_back_in_the_text(synced, llm):
    synced.write("lineage.yml", "llm: {hide_names: true}")
    describe(synced)
    sent = json.dumps([request.body for request in llm.requests]).lower()
    facts = json.dumps([list(request.facts.values()) for request in llm.requests]).lower()
    assert not re.search("customer|email_?address|tax_?id|people|totals|mailer", sent)
    assert not re.search(r"\b(shop|amount|goal|main)\b|mail ", facts)
    assert synced.text(KEY)["text"] == "About key."
    assert synced.text(f"{CUSTOMERS}.email_address")["text"] == "About email_address."


def test_no_result_is_summarized_while_names_are_hidden(synced, llm):
    synced.write("query.sql", "select diagnosis from hr.payroll.patients")
    commands = [("explain", synced.root / "query.sql"), ("report", "lineage", PEOPLE)]
    synced.write("lineage.yml", "llm: {hide_names: true}")
    for command in commands:
        synced.lineage(*command)
    assert llm.requests == []
    synced.write("lineage.yml", "llm: {hide_names: false}")
    for command in commands:
        synced.lineage(*command)
    assert len(llm.requests) == len(commands)


def test_a_dry_run_with_no_model_prices_turning_one_on(drafted, llm, monkeypatch):
    with_model = describe(drafted, "--dry-run")
    monkeypatch.delenv("LINEAGE_MODEL")
    assert with_model["texts"] > 0
    assert describe(drafted, "--dry-run") == with_model | {"model": None}


@pytest.mark.slow
def test_a_dry_run_counts_the_requests_and_makes_none(synced, llm):
    before = synced.everything()
    estimate = describe(synced, "--dry-run")
    assert (llm.requests, synced.everything()) == ([], before)
    describe(synced)
    assert estimate["llm_requests"] == len(llm.requests)
    assert estimate["texts"] == sum(len(request.keys) for request in llm.requests)
    characters = sum(len(m["content"]) for r in llm.requests for m in r.body["messages"])
    assert characters / 5 < estimate["input_tokens"] < characters / 3
    assert describe(synced, "--dry-run")["llm_requests"] == 0


@pytest.mark.parametrize("budget", [("--max-requests", 2), ("--max-tokens", 2_500)])
@pytest.mark.slow
def test_a_budget_stops_cleanly_and_the_next_run_pays_for_the_rest_only(synced, llm, budget):
    whole = describe(synced, "--dry-run")["llm_requests"]
    first = describe(synced, *budget)
    assert 0 < len(llm.requests) < whole and first["over_budget"] and not first["failures"]
    assert first["llm_tokens"] <= 2_500 or budget[0] == "--max-requests"
    assert describe(synced)["over_budget"] == 0
    assert len(llm.requests) == whole


def test_an_interrupted_run_keeps_what_it_paid_for(synced, llm, monkeypatch):
    whole, interrupts = describe(synced, "--dry-run")["llm_requests"], [KeyboardInterrupt]

    def interrupt(_bar, _task, completed, total):
        if completed and interrupts:
            raise interrupts.pop()

    monkeypatch.setattr("rich.progress.Progress.update", interrupt)
    synced.lineage("describe", code=1)
    describe(synced)
    assert len(llm.requests) == whole
    prompts = [row for row in synced.rows("lineage__audit_log") if row["event"] == "prompt"]
    assert len(prompts) == whole


def test_a_selector_is_dbts_and_brings_the_columns_that_it_copies(synced, llm):
    describe(synced, "--select", "+exposure:mailer", "--exclude", "source:app", "--exclude", "stg*")
    subjects = {row["subject_id"] for row in synced.rows("lineage__review_queue")}
    assert {PEOPLE, KEY, f"{CUSTOMERS}.id"} <= subjects
    assert subjects.isdisjoint([TOTALS, STAGING, CUSTOMERS, f"{CUSTOMERS}.data"])
    assert "matches nothing" in synced.lineage("describe", "-s", "nope", code=2).err


@pytest.fixture
def with_glossary(synced):
    terms = "Term;Definition\nEmail Address;Where we write to.\nSales Goal;What to sell.\n"
    synced.write("terms.csv", terms)
    synced.write("handbook/tax.md", "# Tax id\n\nThe tax id is checked against the register.")
    synced.write("lineage.yml", "glossary: {files: terms.csv, docs: handbook}")
    return synced


def linked(shop):
    sql = "select column_id, glossary_term from main_lineage.lineage__columns"
    return dict(shop.values(f"{sql} where glossary_term is not null"))


def test_the_model_chooses_a_term_or_none_and_one_approval_links_the_chain(with_glossary, llm):
    def script(request):
        if "candidates" not in str(request.facts["items"]):
            return good_reply(request)
        return completion({k: "email address" if "email" in k else "none" for k in request.keys})

    llm.script = script
    describe(with_glossary)
    assert "checked against the register" in str(llm.requests) and "What to sell" in str(
        llm.requests
    )
    assert linked(with_glossary) == {}
    with_glossary.lineage("review", "approve", "--all")
    chain = [f"{CUSTOMERS}.email_address", f"{STAGING}.email", f'{PEOPLE}."mail ""to"" .x"']
    assert linked(with_glossary) == dict.fromkeys(chain, "Email Address")


@pytest.mark.slow
def test_without_a_model_only_a_sure_match_is_drafted(with_glossary):
    describe(with_glossary)
    rows = with_glossary.rows("lineage__review_queue")
    terms = {row["subject_id"]: row["text"] for row in rows if row["kind"] == "glossary_term"}
    assert terms == {f"{CUSTOMERS}.email_address": "Email Address"}


def test_a_link_to_a_term_that_has_gone_is_reported(with_glossary):
    describe(with_glossary)
    with_glossary.lineage("review", "approve", "--all")
    with_glossary.write("terms.csv", "Term,Definition\nSales Goal,What to sell.\n")
    assert "'Email Address', which is not in the glossary" in describe(with_glossary)["warnings"][0]


def test_a_missing_glossary_stops_a_run_before_it_changes_anything(shop):
    shop.write("lineage.yml", "glossary: {files: nope.csv}")
    before = shop.everything()
    assert "nope.csv" in shop.lineage("run", code=2).err
    assert "nope.csv" in shop.lineage("doctor", code=1).out
    assert shop.everything() == before
