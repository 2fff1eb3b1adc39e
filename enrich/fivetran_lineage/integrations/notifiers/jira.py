"""Jira Cloud, through version 3 of its REST API."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

from fivetran_lineage.integrations.notifiers.messages import Message, one_line
from fivetran_lineage.integrations.notifiers.messenger import (
    Closure,
    Messenger,
    SendError,
    Ticket,
    Tracker,
    calling,
    checked,
    not_set_up,
)
from fivetran_lineage.integrations.publisher import Request
from fivetran_lineage.io.environment import read_secure_url, required
from fivetran_lineage.io.http import Http, HttpError
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.file import Settings
from fivetran_lineage.settings.notifications import Routes

_API = "/rest/api/3"


def messenger(settings: Settings) -> tuple[Routes, Messenger]:
    if not (routes := settings.notifications.jira):
        raise not_set_up("jira", "default: DATA")
    return routes, Jira(routes.issue_type)


class Jira(Tracker):
    #: A description may have 32,767 characters, with the JSON around the text.
    room = 12_000

    def __init__(self, issue_type: str) -> None:
        self._issue_type = issue_type
        self._is_signed_in = False

    def request(self, message: Message) -> Request:
        # A text node holds no markup, so there is nothing to escape.
        paragraphs = [
            _paragraph(_text(heading) | {"marks": [{"type": "strong"}]}, _text(f"\n{body}"))
            for heading, body in message.paragraphs
        ]
        content = [*paragraphs, _paragraph(_text(message.footer))]
        fields = {
            "project": {"key": message.envelope.address},
            "issuetype": {"name": self._issue_type},
            "summary": message.subject,
            "description": {"type": "doc", "version": 1, "content": content},
            "labels": ["lineage", message.key],
        }
        return Request("POST", f"{_API}/issue", {"fields": fields})

    def open(self) -> None:
        url = required("JIRA_URL", "https://<site>.atlassian.net", read_secure_url("JIRA_URL"))
        self._token = required("JIRA_API_TOKEN", "an API token of that Atlassian account")
        self._http = Http(url, (required("JIRA_EMAIL", "the account's address"), self._token))

    def close(self) -> None:
        self._http.close()

    def send(self, message: Message) -> Ticket:
        request = self.request(message)
        with self._calling():
            try:
                issue = self._http.post(request.path, request.body)
            except HttpError as error:
                if error.status in (400, 403) and isinstance(error.reply, dict):
                    raise self._refusal(error.reply, message.envelope.address) from None
                raise
            return _ticket(issue)

    def find(self, key: str) -> Ticket | None:
        with self._calling():
            params = {"jql": f'labels = "{key}"', "fields": "key,labels"}
            issues = self._http.get(f"{_API}/search/jql", params)["issues"]
            return _ticket(issues[0]) if issues else None

    def closure(self, ticket_id: str) -> Closure | None:
        params = {"fields": "resolution,status,description", "expand": "changelog"}
        with self._calling():
            try:
                issue = self._http.get(f"{_API}/issue/{quote(ticket_id, safe='')}", params)
            except HttpError as error:
                if error.status == 404:
                    return Closure()
                raise
            fields = issue["fields"]
            if not fields.get("resolution"):
                return Closure() if fields["status"]["statusCategory"]["key"] == "done" else None
            description = _plain(fields.get("description") or {})
            return checked(Closure(fields["resolution"]["name"], _resolver(issue), description))

    @contextmanager
    def _calling(self) -> Iterator[None]:
        with calling("Jira", "JIRA_URL", "JIRA_EMAIL and JIRA_API_TOKEN"):
            # Other calls take a bad token for a visitor, to whom every issue seems to be gone.
            if not self._is_signed_in:
                self._http.get(f"{_API}/myself")
                self._is_signed_in = True
            yield

    def _refusal(self, reply: Json, project: str) -> SendError:
        fields = (f"{field}: {why}" for field, why in (reply.get("errors") or {}).items())
        reasons = " ".join([*(reply.get("errorMessages") or []), *fields])
        reasons = one_line(reasons.replace(self._token, "***"))[:500]
        return SendError(f"Jira refused a {self._issue_type} in {project} ({reasons}).")


def _ticket(issue: Json) -> Ticket:
    return checked(Ticket(str(int(issue["id"])), issue["key"]))


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _paragraph(*content: Json) -> Json:
    return {"type": "paragraph", "content": content}


def _plain(node: Json) -> str:
    if any(mark["type"] == "strike" for mark in node.get("marks", ())):
        return ""  # Struck out is as good as deleted.
    if node.get("type") == "text":
        return str(node["text"])
    return "".join(map(_plain, node.get("content", ()))) + "\n"


def _resolver(issue: Json) -> str | None:
    """An app, such as a rule that closes old issues, has reviewed nothing."""
    changes = [
        change
        for change in issue["changelog"]["histories"]
        if any(item.get("field") == "resolution" for item in change["items"])
    ]
    last: Json = max(changes, key=lambda change: int(change["id"]), default={})
    author = last.get("author") or {}
    name = author.get("emailAddress") or author.get("displayName")
    return name if author.get("accountType") != "app" else None
