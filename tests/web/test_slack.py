import json
import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from urllib.parse import urlencode

import pytest
from fastapi.testclient import TestClient
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.settings.file import read_settings
from fivetran_lineage.web.slack.incoming import Sender
from fivetran_lineage.web.slack.replies import Replies
from slack_sdk.models.blocks import Block
from slack_sdk.signature import SignatureVerifier

from tests.support.messengers import Slack
from tests.support.once import built_once
from tests.support.portal import app_of
from tests.support.shop import CUSTOMERS, PEOPLE, STORE, Shop

SECRET, TOKEN, PATIENCE = "signing-s3cret", "xoxb-t0ken", 120
USERS = {
    "UANA": {"role": "steward", "name": "Ana"},
    "UBEN": "admin",
    "UVIC": "viewer",
    "ULIM": {"role": "steward", "schemas": ["shop"]},
}
NOTIFICATIONS = {"slack": {"default": "#data", "send": ["reviews"]}}
QUESTION = "where does stg_customers.email come from?"


class SlackWithReplies(Slack):
    def post(self, path, body):
        if path == "/api/chat.postMessage":
            return super().post(path, body)
        for block in body["blocks"]:
            Block.parse(block).validate_json()
        return 200, {"ok": True} if path == "/api/chat.postEphemeral" else b"ok"


class Team:
    """Slack's side of the conversation. Each method returns the replies that it caused."""

    def __init__(self, shop, server):
        self.shop, self.server, self.app = shop, server, app_of(shop.root)
        self._client = TestClient(self.app, "http://127.0.0.1", client=("127.0.0.1", 50000))
        self._ids = map(str, count())

    def post(self, body, secret=SECRET, age=0, **headers):
        sent_at = str(int(time.time()) - age)
        signature = SignatureVerifier(secret).generate_signature(timestamp=sent_at, body=body)
        headers = {"X-Slack-Request-Timestamp": sent_at, "X-Slack-Signature": signature} | headers
        return self._client.post("/webhooks/slack", content=body, headers=headers)

    def replies(self):
        self.app.state.slack.workers.shutdown()
        self.app.state.slack.workers = ThreadPoolExecutor(1)
        replies, self.server.requests = self.server.requests, []
        return replies

    def send(self, body):
        response = self.post(body)
        assert (response.status_code, response.content) == (200, b"")
        return self.replies()

    def command(self, user, text, **more):
        form = {"command": "/lineage", "user_id": user, "channel_id": "C1", "text": text}
        return self.send(urlencode(form | self._reply_to() | more))

    def mention(self, user, text, **more):
        event = {"type": "app_mention", "user": user, "channel": "C1", "text": f"<@UBOT> {text}"}
        envelope = {"type": "event_callback", "event_id": next(self._ids), "event": event | more}
        return self.send(json.dumps(envelope))

    def notification(self):
        """The review requests, with the ids that Slack gives to blocks."""
        self.shop.lineage("publish", "slack")
        self.replies()
        blocks = [block for message in self.server.made for block in message["blocks"]]
        return [block | {"block_id": f"b{number}"} for number, block in enumerate(blocks)]

    def click(self, user, blocks, subject, label):
        heading = next(n for n, b in enumerate(blocks) if words([b]).startswith(f"{subject} (col"))
        block = blocks[heading + 1]
        (button,) = (each for each in block["elements"] if each["text"]["text"] == label)
        payload = self._reply_to() | {
            "type": "block_actions",
            "user": {"id": user},
            "actions": [button | {"block_id": block["block_id"]}],
            "message": {"text": "Lineage", "blocks": blocks[heading : heading + 4]},
        }
        (reply,) = self.send(urlencode({"payload": json.dumps(payload)}))
        return reply.body

    def _reply_to(self):
        return {"trigger_id": next(self._ids), "response_url": f"{self.server.url}/reply/s3cret"}


def words(blocks):
    sections = (b["elements"][0] for b in blocks if b["type"] == "rich_text")
    return "".join(each["text"] for section in sections for each in section["elements"])


def said(replies):
    (reply,) = replies
    return words(reply.body["blocks"])


@pytest.fixture
def team(built_shop, tmp_path_factory, tmp_path, monkeypatch, clock):
    def draft(folder):
        built_shop.copy_to(folder / "shop").lineage("run")

    drafted = Shop.at(built_once(tmp_path_factory, "slack_shop", draft) / "shop")
    shop, server = drafted.copy_to(tmp_path / "shop"), SlackWithReplies()
    shop.write("lineage.yml", {"slack": {"users": USERS}, "notifications": NOTIFICATIONS})
    monkeypatch.setenv("SLACK_API_URL", server.url)
    monkeypatch.setenv("SLACK_BOT_TOKEN", TOKEN)
    monkeypatch.setenv("SLACK_SIGNING_SECRET", SECRET)
    yield Team(shop, server)
    server.stop()


def test_only_a_fresh_request_with_slacks_signature_is_taken(team, monkeypatch):
    body = json.dumps({"type": "url_verification", "challenge": "é1"}, ensure_ascii=False)
    assert team.post(body, age=200).json() == {"challenge": "é1"}
    wrong = [{"secret": "another"}, {"age": 400}, {"age": -400}, {"X-Slack-Signature": b"v0=\xe9"}]
    wrong += [
        {"X-Slack-Request-Timestamp": each} for each in ("", "nan", str(int(time.time()) - 9))
    ]
    assert {team.post(body, **each).status_code for each in wrong} == {401}
    assert team.send("ssl_check=1") == team.send("payload={}") == team.send('{"event": 1}') == []
    monkeypatch.delenv("SLACK_SIGNING_SECRET")
    assert Team(team.shop, team.server).post(body).status_code == 404


def test_a_question_is_answered_to_the_asker_alone(team, caplog):
    caplog.set_level(logging.INFO)
    (reply,) = team.command("UVIC", QUESTION)
    assert (reply.body["response_type"], reply.headers.get("authorization")) == ("ephemeral", None)
    assert "EmailAddress" in said([reply]) and "s3cret" not in caplog.text
    assert "people" in said(team.command("UVIC", "what depends on it?"))
    assert "people" not in said(team.command("UBEN", "what depends on it?"))
    linked = "where does <http://stg_customers.email|stg_customers.email> come from?"
    (reply,) = team.mention("UVIC", linked, thread_ts="1.2")
    assert (reply.path, reply.headers["authorization"]) == (
        "/api/chat.postEphemeral",
        f"Bearer {TOKEN}",
    )
    assert [reply.body[key] for key in ("channel", "user", "thread_ts")] == ["C1", "UVIC", "1.2"]
    assert "EmailAddress" in said([reply])


def test_each_user_gets_only_what_they_may_see(team):
    question = f"what depends on {CUSTOMERS}.email_address?"
    assert "people" in said(team.command("UVIC", question))
    assert "people" not in said(team.command("ULIM", question))
    assert "people" not in said(team.mention("ULIM", "what depends on it?"))
    refusal = "You have no access. An admin can add UNEW to slack.users."
    assert said(team.command("UNEW", question)) == said(team.mention("UNEW", question)) == refusal


def test_slack_is_answered_before_the_question_is_and_a_retry_is_not(team, monkeypatch):
    may_answer, ask = threading.Event(), team.app.state.live.ask

    def slow(*arguments):
        assert may_answer.wait(PATIENCE)
        return ask(*arguments)._replace(text="<!channel> *a_b* & `<@UANA>` " * 500)

    monkeypatch.setattr(team.app.state.live, "ask", slow)
    event = {"type": "app_mention", "user": "UVIC", "channel": "C1", "text": QUESTION}
    body = json.dumps({"event_id": "Ev1", "event": event})
    for retry in "12":  # A retry counts if the first try never arrived.
        assert team.post(body, **{"X-Slack-Retry-Num": retry}).status_code == 200
    assert team.server.requests == []
    may_answer.set()
    (reply,) = team.replies()
    assert said([reply]).startswith("<!channel> *a_b* & <@UANA>") and len(said([reply])) <= 3_000
    assert "<" not in reply.body["text"]
    assert team.mention("UVIC", QUESTION, bot_id="B1") == []


def test_nothing_is_sent_to_another_server(team):
    other = SlackWithReplies()
    assert team.command("UVIC", QUESTION, response_url=f"{other.url}/reply") == other.requests == []
    other.stop()


def test_a_response_url_must_be_on_slacks_own_host():
    expected = {
        "https://hooks.slack.com/commands/1": True,
        "http://hooks.slack.com/commands/1": False,
        "https://hooks.slack.com.example/1": False,
        "https://hooks.slack.com@other.example/1": False,
        "https://hooks.slack.com:8443/1": False,
        "/api/chat.postMessage": False,
        "https://[": False,
    }
    assert {url: Replies().can_reach(Sender("1", "U1", "C1", url)) for url in expected} == expected


def test_buttons_decide_under_the_users_name_and_a_second_steward_sees_the_conflict(team):
    blocks, column = team.notification(), f"{CUSTOMERS}.id"
    for user, why in (("UVIC", "role steward"), ("UNEW", "no access")):
        reply = team.click(user, blocks, column, "Approve")
        assert why in words(reply["blocks"]) and reply["response_type"] == "ephemeral"
    assert team.shop.text(column)["status"] == "pending"
    reply = team.click("UANA", blocks, column, "Approve")
    assert reply["replace_original"] and len(reply["blocks"]) == 4
    assert words(reply["blocks"][1:2]) == "Approved by Ana (slack:UANA)."
    reply = team.click("UBEN", blocks, column, "Reject")
    assert words(reply["blocks"]) == "Ana (slack:UANA) has approved this already."
    assert not reply["replace_original"] and team.shop.text(column)["status"] == "approved"
    hidden = f"{PEOPLE}.key"
    assert "no draft" in words(team.click("ULIM", blocks, hidden, "Reject")["blocks"])
    team.click("UBEN", blocks, hidden, "Reject")
    assert team.shop.text(hidden)["status"] == "rejected"
    reviewers = team.shop.values(f"select reviewer from {STORE}.reviews order by 1")
    assert reviewers == [("Ana (slack:UANA)",), ("slack:UBEN",)]


@pytest.mark.slow
def test_a_limited_stewards_click_approves_the_real_names_and_tells_none(team):
    column = f"{CUSTOMERS}.email_address"
    team.shop.execute(
        f"update {STORE}.drafts set text = 'Feeds people.' where subject_id = '{column}'"
    )
    team = Team(team.shop, team.server)
    reply = team.click("ULIM", team.notification(), column, "Approve")
    assert words(reply["blocks"][1:2]) == "Approved by slack:ULIM."
    assert [team.shop.text(column)[key] for key in ("status", "text")] == [
        "approved",
        "Feeds people.",
    ]
    assert "people" not in said(team.command("ULIM", f"what is {column}?"))


def test_a_button_decides_only_on_the_words_that_were_shown_whole(team):
    def reword(column, text):
        team.shop.execute(
            f"update {STORE}.drafts set text = '{text}' where subject_id = '{column}'"
        )

    reword(f"{CUSTOMERS}.id", "long " * 600)
    blocks = team.notification()
    cut = [n for n, block in enumerate(blocks) if words([block]).endswith("…")]
    assert cut and all(blocks[n + 1]["type"] != "actions" for n in cut)
    column = f"{CUSTOMERS}.email_address"
    reword(column, "Other words.")
    assert "has changed" in words(team.click("UANA", blocks, column, "Approve")["blocks"])
    assert team.shop.text(column)["status"] == "pending"


def test_a_button_decides_no_twin_that_came_after_its_message(team):
    blocks, column, other = team.notification(), f"{CUSTOMERS}.id", f"{CUSTOMERS}.email_address"
    team.shop.execute(
        f"update {STORE}.drafts set twin_key = 'same', text = "
        f"(select text from {STORE}.drafts where subject_id = '{column}') "
        f"where kind = 'column' and subject_id in ('{column}', '{other}')"
    )
    team = Team(team.shop, team.server)
    assert "still wait" in words(team.click("UANA", blocks, column, "Approve")["blocks"])
    assert [team.shop.text(id)["status"] for id in (column, other)] == ["approved", "pending"]


def test_there_are_no_buttons_until_someone_may_use_them(team):
    settings = {"slack": {"users": {"UVIC": "viewer"}}, "notifications": NOTIFICATIONS}
    team.shop.write("lineage.yml", settings)
    assert {b["type"] for b in team.notification()} == {"header", "rich_text", "divider"}


@pytest.mark.parametrize(
    ("users", "problem"),
    [
        ("ana: viewer", "For ana, write their member id"),
        ("U1: owner", "'viewer', 'steward' or 'admin'"),
        ("U1: {role: viewer, schemas: []}", "It is empty"),
        ("U1: {role: viewer, schema: shop}", "no setting `slack.users.U1.schema`"),
    ],
)
def test_a_slip_in_the_settings_grants_nothing(tmp_path, users, problem):
    (tmp_path / "lineage.yml").write_text(f"slack: {{users: {{{users}}}}}")
    with pytest.raises(InputError, match=problem):
        read_settings(tmp_path)
