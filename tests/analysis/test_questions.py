import json
import os

import anyio
import pytest
from fivetran_lineage.analysis.questions.by_rules import CANNOT
from mcp import Client, StdioServerParameters
from openai.types.chat import ChatCompletion

from tests.support.cli import lineage
from tests.support.demo_on import LINEAGE, demo_on_duckdb
from tests.support.llm_server import completion, failure
from tests.support.shop import EMAIL, PEOPLE

KEY = f"{PEOPLE}.key"
REVENUE, CAMPAIGN = "exposure://demo/revenue_dashboard", "exposure://demo/campaign_tool"


@pytest.mark.parametrize(
    ("question", "cited", "not_cited"),
    [
        (
            "Where does revenue come from?",
            "postgres://shop/public/order_items/unit_price",
            CAMPAIGN,
        ),
        ("which dashboards show email addresses?", CAMPAIGN, REVENUE),
        ("how is lifetime value calculated", "demo.analytics.int_order_lines.line_amount", REVENUE),
        ("where does shop_public.customers.email go?", CAMPAIGN, REVENUE),
        ("what if I change the type of order_date in fct_orders to text?", REVENUE, CAMPAIGN),
        ("what happens if fct_orders.order_date becomes a varchar?", REVENUE, CAMPAIGN),
        (
            "how much does the stripe connection cost?",
            "demo.stripe.refund",
            "demo.shop_public.orders",
        ),
        ("what is stale?", REVENUE, CAMPAIGN),
        ("what does the campaign tool cost?", "demo.shop_public.customers", "demo.stripe.charge"),
        (
            "is there personal data in dim_customers",
            "demo.analytics.dim_customers.full_name",
            REVENUE,
        ),
    ],
)
def test_common_questions_need_no_model(tmp_path_factory, question, cited, not_cited):
    demo = demo_on_duckdb(tmp_path_factory)
    citations = lineage("ask", question, "--format", "json", "--project-dir", demo).json[
        "citations"
    ]
    assert cited in citations and not_cited not in citations


def ask(shop, *words):
    return shop.lineage("ask", *words, "--format", "json")


def test_a_follow_up_is_about_the_same_column(drafted):
    assert EMAIL in ask(drafted, "where does stg_customers.email come from").json["citations"]
    assert f"breaks: `{PEOPLE}`" in ask(drafted, "-c", "what breaks if I drop it?").json["answer"]
    assert ask(drafted, "what breaks if I drop it?").json["answer"].startswith(CANNOT)


def calls(name, arguments):
    status, body, headers = completion(None, "tool_calls")
    call = {"id": "c1", "type": "function", "function": {"name": name, "arguments": arguments}}
    body["choices"][0]["message"]["tool_calls"] = [call]
    ChatCompletion.model_validate(body)
    return status, body, headers


def script(llm, *replies):
    left = list(replies)
    llm.script = lambda _: left.pop(0) if left[1:] else left[0]


TRACE = calls("trace", '{"id": "people.key"}')


def test_a_model_calls_tools_recovers_from_bad_calls_and_is_logged(drafted, llm):
    bad = [
        calls("run_sql", '{"sql": "drop table people"}'),
        calls("trace", '{"id": 1'),
        calls("trace", '{"x": 1}'),
    ]
    script(llm, *bad, TRACE, completion(f"`{KEY}` is a hash of `{EMAIL}`."))
    found = ask(drafted, "what is the key?").json
    assert (found["citations"], found["author"]) == ([KEY, EMAIL], "llm:scripted")
    body = llm.requests[-1].body
    results = [json.loads(m["content"]) for m in body["messages"] if m["role"] == "tool"]
    assert ["error" in each for each in results] == [True, True, True, False]
    assert results[-1]["origins"] == [EMAIL]
    assert body["tools"][1]["function"]["parameters"]["required"] == ["id"]
    assert sum(row["event"] == "prompt" for row in drafted.rows("lineage__audit_log")) == 5
    ask(drafted, "-c", "and then?")
    assert llm.requests[-1].body["messages"][2]["content"] == found["answer"]


@pytest.mark.parametrize(
    "replies",
    [
        [TRACE, completion("From `warehouse.main.people.salary`.")],
        [TRACE, completion("From Salesforce.")],
        [completion("From the web shop.")],
        [TRACE],
        [failure(401)],
    ],
)
def test_an_ungrounded_or_missing_answer_gives_way_to_the_rules(drafted, llm, replies):
    script(llm, *replies)
    result = ask(drafted, "where does people.key come from?")
    assert result.json["author"] == "rules" and EMAIL in result.json["citations"]
    assert "The LLM failed" in result.err


@pytest.mark.slow
def test_the_official_client_calls_the_tools_while_the_file_stays_free(drafted):
    async def talk():
        command = StdioServerParameters(
            command=str(LINEAGE),
            args=["mcp", "--project-dir", str(drafted.root)],
            env=dict(os.environ),
        )
        async with Client(command) as client:
            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == [
                "search",
                "trace",
                "impact",
                "pii",
                "freshness",
                "cost",
                "gaps",
            ]
            assert all(tool.annotations.read_only_hint for tool in tools)
            traced = await client.call_tool("trace", {"id": "people.key"})
            assert traced.structured_content["origins"] == [EMAIL]
            drafted.execute("create table proves_that_there_is_no_lock (x int)")
            wrong = await client.call_tool("impact", {"id": "people.kye"})
            assert wrong.is_error and "Did you mean" in wrong.content[0].text

    anyio.run(talk)
