"""What the bot says, and how it gets to Slack."""

import logging
import re
from contextlib import AbstractContextManager, closing

import httpx

from fivetran_lineage.integrations.notifiers.messages import printable
from fivetran_lineage.integrations.notifiers.messenger import calling
from fivetran_lineage.integrations.notifiers.slack import api_url, refusal
from fivetran_lineage.io.environment import read_variable
from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.io.http import Http
from fivetran_lineage.io.responses import Json
from fivetran_lineage.web.hooks.deliveries import text_at
from fivetran_lineage.web.slack.incoming import Click, Sender

_RESPONSE_HOST = "https://hooks.slack.com"
_LONGEST = 3_000
_CUT = "…\nThe rest is cut off. The portal and `lineage ask` give all of it."
_CODE = re.compile(r"`([^`\n]+)`")


class Replies:
    def __init__(self) -> None:
        self._url, self._token = api_url(), read_variable("SLACK_BOT_TOKEN")
        # httpx logs each address, and whoever has a response_url can post with it.
        logging.getLogger("httpx").setLevel(logging.WARNING)

    def can_reach(self, sender: Sender) -> bool:
        if not sender.response_url:
            return bool(self._token)
        try:
            return _site(sender.response_url) in (_site(_RESPONSE_HOST), _site(self._url))
        except (httpx.InvalidURL, ValueError):
            return False

    def tell(self, sender: Sender, text: str) -> None:
        """Only to the one who asked: others in the channel may be allowed less, or nothing."""
        body = {"text": "Lineage has replied.", "blocks": [_rich_text(text)]}
        if sender.response_url:
            self._respond(sender, body | {"response_type": "ephemeral", "replace_original": False})
            return
        place = {"channel": sender.channel, "user": sender.user}
        place |= {"thread_ts": sender.thread} if sender.thread else {}
        with closing(Http(self._url, self._token)) as http, _calling():
            reply = http.post("/api/chat.postEphemeral", body | place)
            if not reply["ok"]:
                raise refusal(reply["error"], sender.channel)

    def settle(self, click: Click, text: str) -> None:
        """Puts the outcome in place of the buttons, so that nobody else spends time on them."""
        blocks = click.message.get("blocks")
        if not click.block_id or not isinstance(blocks, list):
            return self.tell(click.sender, text)
        settled = [
            _rich_text(text) if text_at(block, "block_id") == click.block_id else block
            for block in blocks
        ]
        body = {"text": text_at(click.message, "text"), "blocks": settled}
        return self._respond(click.sender, body | {"replace_original": True})

    def _respond(self, sender: Sender, body: Json) -> None:
        if not sender.response_url or not self.can_reach(sender):
            raise LineageError("The response_url is not Slack's.")
        with closing(Http(self._url, None)) as http, _calling():
            http.deliver(sender.response_url, body)


def _calling() -> AbstractContextManager[None]:
    return calling("Slack", "SLACK_API_URL", "SLACK_BOT_TOKEN")


def _site(address: str) -> tuple[object, ...]:
    """By the parser that will send to it, so that the two cannot disagree."""
    url = httpx.URL(address)
    return url.scheme, url.userinfo, url.host, url.port


def _rich_text(text: str) -> Json:
    """Slack parses nothing in it, so a name like <!channel> stays as it is."""
    shown = printable(text if len(text) <= _LONGEST else text[: _LONGEST - len(_CUT)] + _CUT)
    elements = [
        {"type": "text", "text": part, **({"style": {"code": True}} if number % 2 else {})}
        for number, part in enumerate(_CODE.split(shown))
        if part
    ]
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": elements}]}
