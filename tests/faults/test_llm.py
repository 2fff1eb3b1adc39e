"""The language model and the embeddings get nonsense for one answer after another."""

import json
from contextlib import suppress

import pytest
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.llm.client import BadReply, Client, Unavailable
from fivetran_lineage.llm.embeddings import Embedder, EmbeddingError
from fivetran_lineage.llm.endpoint import Endpoint, endpoint_from_environment
from fivetran_lineage.settings.llm import LlmSettings
from fivetran_lineage.store import audit_log
from fivetran_lineage.workspace.workspace import Workspace

from tests.faults.nonsense import Fault, faults, spoiling
from tests.support.llm_server import completion, good_reply
from tests.support.vector_servers import EmbeddingServer

pytestmark = pytest.mark.usefixtures("quick_http")
SETTINGS = LlmSettings(retries=0)
USAGE = {"usage": {"prompt_tokens": 5, "completion_tokens": 2}}


@pytest.mark.parametrize("with_tools", [False, True])
def test_any_answer_is_a_reply_or_a_named_fault_and_is_logged(drafted, llm, with_tools):
    _, body, _ = completion({"a": "Fine."})
    call = {"id": "1", "type": "function", "function": {"name": "find", "arguments": "{}"}}
    body["choices"][0]["message"]["tool_calls"] = [call] if with_tools else None
    llm.script = lambda _: (200, body | USAGE, {})
    client, log = Client(endpoint_from_environment(), SETTINGS), []

    def ask():
        return client.converse([], [{}], log) if with_tools else client.ask("", {}, ["a"], log)

    with spoiling(llm) as heard:
        ask()
    for fault in faults(heard, 15):
        with spoiling(llm, fault):
            try:
                json.dumps(
                    ask(), ensure_ascii=False, allow_nan=False
                ).encode()  # It can be sent on.
                assert not fault.is_whole, fault
            except (BadReply, Unavailable):
                assert log[-1].error, fault
    with Workspace(find_project(drafted.root)) as workspace:
        audit_log.record(workspace.store, (each.event("model", "1", []) for each in log))
    drafted.lineage("audit")


def test_any_answer_is_vectors_or_a_named_fault(drafted):
    server = EmbeddingServer()
    endpoint = Endpoint("words", "key", server.url)
    with Workspace(find_project(drafted.root)) as workspace:
        embedder = Embedder(endpoint, SETTINGS, workspace.store)
        cut_short = Fault(0, (("data", 0, "embedding"), [1.0]))
        with spoiling(server) as heard:
            shape = embedder.vectors(["first text"]).shape
        for number, fault in enumerate([cut_short, *faults(heard, 4)]):
            with spoiling(server, fault), suppress(EmbeddingError):
                embedder.vectors([f"text {number}"])
                assert not fault.is_whole, fault
            assert embedder.vectors([f"text {number}"]).shape == shape, fault
    server.stop()
    drafted.lineage("audit")


def test_nonsense_costs_only_the_texts_that_it_was_for(drafted, llm):
    odd = "Half a pair \ud800 and a NUL \0."
    replies = [
        lambda request: completion(dict.fromkeys([*request.keys, odd], odd)),
        lambda request: completion("x" * 2_000_000),
        lambda request: (200, good_reply(request)[1] | {"usage": {"prompt_tokens": 10**30}}, {}),
    ]
    llm.script = lambda request: (replies.pop() if replies else good_reply)(request)
    drafted.write("lineage.yml", {"llm": {"concurrency": 1, "retries": 0}})
    assert drafted.lineage("describe", "--format", "json").json["failures"]
    assert drafted.lineage("describe", "--format", "json").json["failures"] == []
    assert "Half a pair and a NUL ." in {r["text"] for r in drafted.rows("lineage__descriptions")}
    drafted.lineage("audit")
