"""Slack, through a bot's `chat.postMessage`."""

from collections import defaultdict
from collections.abc import Iterator
from html import escape

from fivetran_lineage.integrations.notifiers.messages import Message, one_line
from fivetran_lineage.integrations.notifiers.messenger import (
    Messenger,
    SendError,
    calling,
    not_set_up,
)
from fivetran_lineage.integrations.notifiers.slack_buttons import Shown, buttons
from fivetran_lineage.integrations.publisher import Request
from fivetran_lineage.io.environment import read_secure_url, required
from fivetran_lineage.io.http import Http, Pace
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.file import Settings
from fivetran_lineage.settings.notifications import Routes

_URL = "https://slack.com"
_TOKEN = "a Slack app's bot token with the scope chat:write"
_BAD_TOKEN = (
    "account_inactive",
    "invalid_auth",
    "missing_scope",
    "not_allowed_token_type",
    "not_authed",
    "token_expired",
    "token_revoked",
)
_BAD_CHANNEL = ("channel_not_found", "is_archived", "not_in_channel")


def messenger(settings: Settings) -> tuple[Routes, Messenger]:
    if not (routes := settings.notifications.slack):
        raise not_set_up("slack", 'default: "#data"')
    return routes, Slack(settings.slack.has_stewards)


def api_url() -> str:
    return (read_secure_url("SLACK_API_URL") or _URL).removesuffix("/api")


class Slack(Messenger):
    room = 8_000

    def __init__(self, has_buttons: bool) -> None:
        self._has_buttons = has_buttons

    def request(self, message: Message) -> Request:
        owner = one_line(message.envelope.owner)[:200]
        body = {
            "channel": message.envelope.address,
            "text": escape(message.subject, quote=False),
            "mrkdwn": False,
            "unfurl_links": False,
            "unfurl_media": False,
            "blocks": [
                {"type": "header", "text": {"type": "plain_text", "text": message.title}},
                *self._entries(message),
                {"type": "divider"},
                _rich_text(f"For {owner}" if owner else "No owner is set", message.footer),
            ],
        }
        return Request("POST", "/api/chat.postMessage", body)

    def open(self) -> None:
        self._http = Http(api_url(), required("SLACK_BOT_TOKEN", _TOKEN))
        # Slack allows one message a second in each channel.
        self._paces: defaultdict[str, Pace] = defaultdict(lambda: Pace(1))

    def close(self) -> None:
        self._http.close()

    def send(self, message: Message) -> None:
        channel, request = message.envelope.address, self.request(message)
        with calling("Slack", "SLACK_API_URL", "SLACK_BOT_TOKEN"):
            reply = self._http.post(request.path, request.body, self._paces[channel])
            if not reply["ok"]:  # Slack refuses with HTTP 200.
                raise refusal(reply["error"], channel)

    def _entries(self, message: Message) -> Iterator[Json]:
        for entry, notice in zip(message.paragraphs, message.notices, strict=False):
            yield _rich_text(entry.heading, entry.body)
            # Nobody may approve words that were cut off or replaced.
            is_whole = entry == (notice.heading, notice.body)
            if self._has_buttons and is_whole and notice.description_id and notice.draft:
                yield buttons(Shown.of(notice.description_id, notice.draft, notice.twins))


def _rich_text(heading: str, body: str) -> Json:
    """Slack parses nothing in it, so a name like <!channel> or a_b_c stays as it is."""
    elements = [
        {"type": "text", "text": heading, "style": {"bold": True}},
        {"type": "text", "text": f"\n{body}"},
    ]
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": elements}]}


def refusal(code: str, channel: str) -> SendError:
    if code in _BAD_TOKEN:
        return SendError(
            f"Slack refused the token ({code}). Set SLACK_BOT_TOKEN to {_TOKEN}.", True
        )
    fix = " Check its name, and invite the app to it." if code in _BAD_CHANNEL else ""
    shown = code if code.isidentifier() else "an unknown error"
    return SendError(f"Slack refused a message to {channel} ({shown}).{fix}")
