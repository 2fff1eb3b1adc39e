"""ServiceNow's incidents, through its Table API."""

from contextlib import AbstractContextManager

from fivetran_lineage.integrations.notifiers.messages import Message
from fivetran_lineage.integrations.notifiers.messenger import (
    Closure,
    Messenger,
    Ticket,
    Tracker,
    calling,
    checked,
    not_set_up,
)
from fivetran_lineage.integrations.publisher import Request
from fivetran_lineage.io.environment import read_secure_url, required
from fivetran_lineage.io.http import Http
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.file import Settings
from fivetran_lineage.settings.notifications import Routes

#: Version 1 answers a query that finds nothing with 404.
_INCIDENTS = "/api/now/v2/table/incident"
_RESOLVED, _CLOSED = "6", "7"


def messenger(settings: Settings) -> tuple[Routes, Messenger]:
    if not (routes := settings.notifications.servicenow):
        raise not_set_up("servicenow", "default: Data Platform")
    return routes, ServiceNow()


class ServiceNow(Tracker):
    room = 4_000

    def request(self, message: Message) -> Request:
        # Not `comments` or `work_notes`, in which [code] turns text into HTML.
        body = {
            "short_description": message.subject,
            "description": message.text,
            "assignment_group": message.envelope.address,
            "correlation_id": message.key,
            "correlation_display": "dbt-fivetran-lineage",
        }
        # The parameter lets the group be given by its name.
        return Request("POST", f"{_INCIDENTS}?sysparm_input_display_value=true", body)

    def open(self) -> None:
        given = read_secure_url("SERVICENOW_URL")
        url = required("SERVICENOW_URL", "https://<instance>.service-now.com", given)
        user = required("SERVICENOW_USERNAME", "an account that may create and read incidents")
        self._http = Http(url, (user, required("SERVICENOW_PASSWORD", "that account's password")))

    def close(self) -> None:
        self._http.close()

    def send(self, message: Message) -> Ticket:
        request = self.request(message)
        with _calling():
            incident = self._http.post(request.path, request.body)["result"]
            ticket = checked(Ticket(incident["sys_id"], incident["number"]))
            if incident.get("assignment_group"):
                return ticket
        group = message.envelope.address
        return ticket._replace(
            warning=f"{ticket.name} is unassigned. Check the group's name: {group}."
        )

    def find(self, key: str) -> Ticket | None:
        with _calling():
            incident = self._incident("correlation_id", key, "sys_id,number")
            return (
                checked(Ticket(incident["sys_id"]["value"], incident["number"]["value"]))
                if incident
                else None
            )

    def closure(self, ticket_id: str) -> Closure | None:
        with _calling():
            fields = "state,active,close_code,resolved_by,description"
            if not (incident := self._incident("sys_id", ticket_id, fields)):
                return Closure()
            if incident["state"]["value"] not in (_RESOLVED, _CLOSED):
                return None if incident["active"]["value"] == "true" else Closure()
            shown = (incident[field]["display_value"] for field in ("close_code", "resolved_by"))
            resolution, resolver = shown
            return checked(Closure(resolution, resolver, incident["description"]["value"]))

    def _incident(self, field: str, value: str, fields: str) -> Json | None:
        params = {
            "sysparm_query": f"{field}={value}",
            "sysparm_fields": f"{field},{fields}",
            "sysparm_display_value": "all",
            "sysparm_limit": "1",
        }
        found = self._http.get(_INCIDENTS, params)["result"]
        # ServiceNow ignores a condition that it cannot use, and then any incident matches.
        return next((each for each in found if each[field]["value"] == value), None)


def _calling() -> AbstractContextManager[None]:
    return calling(
        "ServiceNow", "SERVICENOW_URL", "SERVICENOW_USERNAME, its roles and SERVICENOW_PASSWORD"
    )
