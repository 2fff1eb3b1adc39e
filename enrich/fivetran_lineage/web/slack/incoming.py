"""Slack's requests: whether one is Slack's, and what it asks for."""

import re
import time
from typing import NamedTuple
from urllib.parse import parse_qsl

from fivetran_lineage.integrations.notifiers.slack_buttons import APPROVE, REJECT, Shown
from fivetran_lineage.io.responses import Json
from fivetran_lineage.web.hooks.deliveries import Delivery, is_signed, parse_object, text_at

#: Slack's advice, against a request that was recorded and is sent again.
_OLDEST_SECONDS = 5 * 60
_MENTION = re.compile(r"<@[^<>]*>")
#: Slack makes a link of whatever looks like a host, such as orders.id.
_LINK = re.compile(r"<(?:[^<>|]*\|)?([^<>]*)>")


class Sender(NamedTuple):
    """Who sent something, and so where the reply goes."""

    #: The same for each retry.
    delivery_id: str
    user: str
    channel: str
    response_url: str = ""
    thread: str = ""


class Question(NamedTuple):
    sender: Sender
    text: str


class Click(NamedTuple):
    sender: Sender
    approve: bool
    shown: Shown
    #: The message that was clicked, and which of its blocks.
    message: Json
    block_id: str


class Challenge(NamedTuple):
    text: str


def is_from_slack(delivery: Delivery, secret: str) -> bool:
    sent_at = delivery.header("x-slack-request-timestamp")
    if not re.fullmatch(r"[0-9]{1,12}", sent_at):
        return False
    version, _, signature = delivery.header("x-slack-signature").partition("=")
    signed = b"v0:%s:%s" % (sent_at.encode(), delivery.body)
    is_fresh = abs(time.time() - int(sent_at)) <= _OLDEST_SECONDS
    return is_fresh and version == "v0" and is_signed(signature, secret, signed, "sha256")


def read(body: bytes) -> Question | Click | Challenge | None:
    """Events come as JSON, commands as a form, and clicks as JSON within a form."""
    if body.lstrip().startswith(b"{"):
        return _event(parse_object(body))
    form = dict(parse_qsl(body.decode(errors="replace")))
    if "payload" in form:
        return _click(parse_object(form["payload"]))
    if "command" not in form:
        return None
    keys = ("trigger_id", "user_id", "channel_id", "response_url")
    id, user, channel, url = (form.get(key, "") for key in keys)
    return Question(Sender(id, user, channel, url), _as_typed(form.get("text", "")))


def _event(payload: Json) -> Question | Challenge | None:
    if text_at(payload, "type") == "url_verification":
        return Challenge(text_at(payload, "challenge"))
    event = payload.get("event")
    # A bot's words, ours among them, are never a question: two bots would talk for ever.
    if text_at(event, "type") != "app_mention" or text_at(event, "bot_id"):
        return None
    user, channel, thread = (text_at(event, key) for key in ("user", "channel", "thread_ts"))
    sender = Sender(text_at(payload, "event_id"), user, channel, thread=thread)
    return Question(sender, _as_typed(text_at(event, "text"))) if user else None


def _click(payload: Json) -> Click | None:
    actions, message = payload.get("actions"), payload.get("message")
    action = actions[0] if isinstance(actions, list) and actions else None
    if (name := text_at(action, "action_id")) not in (APPROVE, REJECT):
        return None
    sender = Sender(
        text_at(payload, "trigger_id"),
        text_at(payload, "user", "id"),
        text_at(payload, "channel", "id"),
        text_at(payload, "response_url"),
    )
    shown, block_id = Shown.parse(text_at(action, "value")), text_at(action, "block_id")
    return Click(
        sender, name == APPROVE, shown, message if isinstance(message, dict) else {}, block_id
    )


def _as_typed(text: str) -> str:
    bare = _LINK.sub(r"\1", _MENTION.sub("", text))
    return bare.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()
