"""Our real requests, against a strict mock of each provider."""

import json
from functools import partial

import pytest
from fivetran_lineage.llm.client import BadReply, Client, EndpointError
from fivetran_lineage.llm.endpoint import endpoint_from_environment
from fivetran_lineage.settings.llm import LlmSettings

from tests.support import providers
from tests.support.llm_server import completion, failure, good_reply
from tests.support.shop import EMAIL, PEOPLE

ALL = [providers.openai, providers.azure, providers.anthropic, providers.gemini, providers.cortex]
KEYS = [f"column_{number}" for number in range(20)]


def answer(request):
    """It traces a column and then answers, or describes whatever it is given."""
    if "tools" not in request.body:
        return good_reply(request)
    if request.body["messages"][-1]["role"] == "tool":
        return completion(f"`{PEOPLE}.key` is a hash of `{EMAIL}`.")
    status, body, headers = completion(None, "tool_calls")
    function = {"name": "trace", "arguments": json.dumps({"id": "people.key"})}
    body["choices"][0]["message"]["tool_calls"] = [
        {"id": "c1", "type": "function", "function": function}
    ]
    return status, body, headers


def client():
    return Client(endpoint_from_environment(), LlmSettings(retries=0))


def describe(client, log):
    return client.ask("Reply in JSON.", {"items": {key: {} for key in KEYS}}, KEYS, log)


@pytest.mark.parametrize("provider", ALL, ids=lambda provider: provider.__name__)
def test_doctor_describe_and_ask_work_on(drafted, llm, provider):
    llm.script = partial(provider, accept=answer)
    checks = drafted.lineage("doctor", "--format", "json").json["checks"]
    assert [check["status"] for check in checks if check["name"] == "llm"] == ["ok"]
    assert "the-table" in llm.requests[-1].keys

    report = drafted.lineage("describe", "--format", "json").json
    assert report["failures"] == [] and drafted.text(PEOPLE, "table")["author"] == "llm:scripted"
    found = drafted.lineage("ask", "what is the key?", "--format", "json").json
    assert (found["author"], found["citations"]) == ("llm:scripted", [f"{PEOPLE}.key", EMAIL])


@pytest.mark.parametrize("provider", [providers.openai, providers.gemini])
def test_a_model_that_reasons_gets_more_tokens_once_and_all_are_counted(llm, provider):
    llm.script, asker, log = partial(provider, accept=answer), client(), []
    for _ in range(2):
        assert asker.ask("Reply in JSON.", {}, ["status"], log) == {"status": "About status."}
    assert [request.body["max_completion_tokens"] for request in llm.requests] == [2250, 8250, 8250]
    assert min(each.output_tokens for each in log[1:]) >= providers.REASONING_TOKENS


def test_a_model_that_never_stops_reasoning_costs_three_requests(llm):
    llm.script = lambda _: completion("<think>Well", "length")
    with pytest.raises(BadReply, match="reasoning"):
        describe(client(), [])
    assert len(llm.requests) == 3


def test_an_allowance_that_is_too_large_is_lowered_and_kept(llm):
    llm.script, asker = partial(providers.azure, accept=answer), client()
    assert describe(asker, []).keys() == set(KEYS)
    llm.requests.clear()
    describe(asker, [])
    assert [request.body["max_tokens"] for request in llm.requests] == [3500]


@pytest.mark.parametrize(
    ("refusal", "words"),
    [
        (
            (400, [{"error": {"code": 400, "message": "Please pass a valid API key"}}], {}),
            "the key",
        ),
        (failure(400, "Your credit balance is too low to access the Anthropic API."), "no quota"),
    ],
)
def test_a_bad_key_or_an_empty_account_is_told_under_status_400_too(llm, refusal, words):
    llm.script = lambda _: refusal
    with pytest.raises(EndpointError, match=words):
        describe(client(), [])
