"""The rules of `lineage ask`, on a project whose answers follow from these few lines of SQL."""

from datetime import datetime

import pytest
from fivetran_lineage.analysis.metadata import ProjectMetadata
from fivetran_lineage.analysis.questions.answers import Answer
from fivetran_lineage.analysis.questions.by_rules import CANNOT, WHICH, answer_by_rules
from fivetran_lineage.analysis.questions.tools import Tools
from fivetran_lineage.analysis.views import LoadedView
from fivetran_lineage.fivetran.freshness import Freshness
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Dependency, Gap, Kind, Table
from fivetran_lineage.pii import find_pii

from tests.support.manifests import Artifacts

CHARGE, REFUND, PAYMENTS, DAILY = (
    "db.raw.charge",
    "db.raw.refund",
    "db.main.fct_payments",
    "db.main.daily_totals",
)
BOARD = "exposure://shop/board"
SQL = {
    "fct_payments": (
        "select id, amount as gross_amount, email, case when kind = 'card' then 1 else 0 end "
        f"as is_card from {CHARGE} where is_captured"
    ),
    "daily_totals": f"select count(*) as payment_count, sum(gross_amount) as cost from {PAYMENTS}",
}


def tools_of(folder, gaps=(), freshness=None):
    project, number, text = Artifacts(folder, "duckdb"), "integer", "varchar"
    columns = {"id": number, "amount": number, "email": text, "kind": text, "note": text}
    project.source("charge", columns | {"is_captured": "boolean"})
    project.source("refund", {"id": number, "amount": number})
    project.model("fct_payments", SQL["fct_payments"].replace(CHARGE, "{charge}"))
    project.model("daily_totals", SQL["daily_totals"].replace(PAYMENTS, "{fct_payments}"))
    graph = project.read().graph
    graph.tables[BOARD] = Table(
        BOARD, Kind.EXPOSURE, "Cash Flow", "exposure.shop.board", owner="Ana"
    )
    graph.dependencies.append(Dependency(DAILY, BOARD))
    graph.gaps += gaps
    index, sql = Index(graph), {f"db.main.{name}": each for name, each in SQL.items()}
    view = LoadedView(index, sql, "duckdb")
    return Tools(ProjectMetadata(view, find_pii(index), freshness=freshness or {}))


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    return tools_of(tmp_path_factory.mktemp("rules"))


def talk(tools, *questions):
    turns = []
    for question in questions:
        answer = answer_by_rules(tools, question, turns)
        # No more than the portal sends back.
        turns.append(Answer(question, answer.text, [], answer.subject, ""))
    return answer


@pytest.mark.parametrize(
    ("name", "id"),
    [
        ("the amount column of charges", f"{CHARGE}.amount"),
        ("the refund's amount", f"{REFUND}.amount"),
        ("raw.refund.amount", f"{REFUND}.amount"),
        ("gross amount", f"{PAYMENTS}.gross_amount"),
        ("email in the payments model", f"{PAYMENTS}.email"),
        ("cost", f"{DAILY}.cost"),
        ("daily totals", DAILY),
        ("the Cash Flow dashboard", BOARD),
    ],
)
def test_the_subject_is_the_one_that_was_named(tools, name, id):
    assert talk(tools, f"Where does {name} come from?").subject == id


@pytest.mark.parametrize(
    "question",
    [
        "where does the email column of refunds come from",
        "where does refund.email come from",
        "where does email come from in refund",
        "where does refund get its email from",
        "what breaks if I drop the owner column from charge",
        "can I drop the email field from the payments source table",
        "what does not use charge.amount",
        "what breaks if I drop charge.amount and charge.kind",
        "who owns daily_totals and will it rain",
        "who owns the source of daily_totals",
        "what was the gross amount last month",
        "will gross amount drop",
        "how many charges are there",
        "which charges are late",
        "drop table refund",
        "what feeds it",
        "hello",
        "`.`",
    ],
)
def test_what_cannot_be_answered_is_declined_with_no_citation(tools, question):
    answer = talk(tools, question)
    assert answer.text.startswith(CANNOT) and (answer.citations, answer.subject) == ([], None)


@pytest.mark.parametrize("reply", ["the second", "2", "refunds", "the one in refund"])
def test_it_asks_which_and_then_answers_the_first_question(tools, reply):
    question = "what breaks if I rename amount?"
    asked = talk(tools, question)
    assert asked.text.startswith(WHICH)
    assert asked.citations == [f"{CHARGE}.amount", f"{REFUND}.amount"]
    assert talk(tools, question, reply).text.startswith(f"If you rename `{REFUND}.amount`")


def test_a_column_may_repeat_a_word_of_its_table(tmp_path):
    project = Artifacts(tmp_path, "duckdb")
    project.model("daily_revenue", "select 1 as revenue")
    tools = Tools(ProjectMetadata(LoadedView(Index(project.read().graph), {}, "duckdb"), {}))
    assert talk(tools, "what uses daily_revenue.revenue").subject == "db.main.daily_revenue.revenue"


def test_it_means_nothing_after_a_name_that_was_not_found(tools):
    assert talk(tools, "what feeds daily_totals", "what uses it").subject == DAILY
    assert not talk(tools, "what feeds daily_totals", "what feeds ledger", "what uses it").subject


@pytest.mark.parametrize(
    ("question", "looks_up"),
    [
        ("What feeds fct_payments?", True),
        ("which sources flow into fct_payments", True),
        ("what does fct_payments depend on?", True),
        ("which tables are used by fct_payments?", True),
        ("what do we use to build fct_payments", True),
        ("where do we pull fct_payments from", True),
        ("what does fct_payments feed?", False),
        ("show me what fct_payments feeds into", False),
        ("what depends on fct_payments?", False),
        ("where do we use fct_payments?", False),
        ("what is fct_payments used by?", False),
        ("what is built from fct_payments", False),
    ],
)
def test_the_answer_looks_the_way_that_was_asked(tools, question, looks_up):
    cited = talk(tools, question).citations
    assert (CHARGE in cited, DAILY in cited) == (looks_up, not looks_up)


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("what if I drop is_captured from charge", f"breaks: `{BOARD}`"),
        ("what if the values of charge.is_captured change", f"changes: `{BOARD}`"),
        ("who do I warn before dropping charge.is_captured", "- Ana, about Cash Flow"),
        ("what if I change charge.amount to varchar", f"retype `{CHARGE}.amount` to varchar"),
        ("which dashboards use charge.is_captured", f"- `{BOARD}`"),
        ("does the cash flow dashboard use refund", "neither feeds the other"),
        ("where does is_card come from", f"Its conditions come from:\n- `{CHARGE}.kind`"),
        ("where does payment count come from", f"over the rows of `{PAYMENTS}`"),
        ("what if we stop syncing the charge table", f"changes: `{BOARD}`"),
        ("what if we disable fct_payments", f"breaks: `{BOARD}`"),
        ("who do I tell before I change the type of charge.amount", "- Ana, about Cash Flow"),
        ("if Stripe renames charge.kind, what do I have to fix", f"breaks: `{PAYMENTS}`"),
        ("what does payment_count count", f"over the rows of `{PAYMENTS}`"),
        ("are failed charges included in daily_totals.cost", f"- `{PAYMENTS}`: is_captured"),
        (
            "which columns of charge are not used",
            f"use these columns of `{CHARGE}`:\n- `{CHARGE}.note`",
        ),
        ("who owns cash flow", "is Ana."),
        ("who owns refund", "has no owner"),
        ("how many columns have personal data", "2 columns hold"),
    ],
)
def test_an_answer_says_what_the_sql_shows(tools, question, said):
    assert said in talk(tools, question).text


def test_nothing_is_said_only_where_no_gap_could_hide_something(tools, tmp_path):
    gapped = tools_of(tmp_path, [Gap(f"{PAYMENTS}.gross_amount", "a macro hides it")])
    for question, sure in {
        "what uses charge.note": "Nothing reads",
        "what breaks if I drop charge.note": "Nothing reads",
        "is there PII in daily_totals": "No column",
        "what was not traced": "Everything was traced",
        "are there gaps in daily_totals.cost": "was traced",
    }.items():
        assert sure in talk(tools, question).text
        text = talk(gapped, question).text
        assert sure not in text and "a macro hides it" in text


def test_a_table_with_no_sync_on_record_is_not_called_fresh(tools, tmp_path):
    assert "unknown" in talk(tools, "what is stale?").text
    synced = dict.fromkeys([CHARGE, PAYMENTS], Freshness(datetime(2026, 1, 1)))
    partly = tools_of(tmp_path, freshness=synced)
    assert "is not stale" in talk(partly, "is fct_payments stale?").text
    assert "unknown" in talk(partly, "is refund stale?").text
    assert talk(partly, "what is stale?").citations == [REFUND]
