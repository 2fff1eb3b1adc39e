"""OpenLineage events, over HTTP or to a file.

A facet replaces the last one of its name, and the API cannot read. So the jobs are our own, and
so by default are the names of the facets that hold our texts and tags.
"""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from fivetran_lineage.integrations.catalogs.openlineage.items import Events, Merge
from fivetran_lineage.integrations.catalogs.openlineage.marquez import Marquez, is_marquez
from fivetran_lineage.integrations.catalogs.shared.catalog import (
    Call,
    Change,
    DataCatalog,
    Item,
    Outcome,
    Stop,
    batches,
    signed_in,
)
from fivetran_lineage.integrations.catalogs.shared.sender import Sender
from fivetran_lineage.integrations.export import Export
from fivetran_lineage.integrations.publisher import PublishContext, Publisher, Request
from fivetran_lineage.io.environment import read_secure_url, read_variable, required
from fivetran_lineage.io.http import Http, HttpError
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.publish import OpenLineageSettings

#: The spec sets no limits. A batch that a server finds too large is halved.
_EVENTS, _BYTES = 1_000, 4_000_000
_FAILURES_IN_A_ROW = 5


def publisher(context: PublishContext) -> Publisher:
    settings = context.settings.publish.openlineage or OpenLineageSettings()
    file = context.project.directory / settings.file if settings.file else None
    catalog = OpenLineageFile(settings, file) if file else OpenLineage(settings)
    return Sender(context, "openlineage", catalog)


class OpenLineage(DataCatalog):
    def __init__(self, settings: OpenLineageSettings) -> None:
        self._settings, self._events = settings, Events(settings)
        self._path = "/" + (read_variable("OPENLINEAGE_ENDPOINT") or "api/v1/lineage").strip("/")
        #: Not known until it has been tried: many servers lack that part of the spec.
        self._takes_batches: bool | None = None

    def destination(self) -> str | None:
        url = read_secure_url("OPENLINEAGE_URL")
        return url and url + self._path

    def items(self, export: Export) -> Iterator[Item]:
        return self._events.items(export)

    def calls(self, changes: Sequence[Change]) -> Iterator[Call]:
        for batch in batches(((c, self._events.of(c)) for c in changes), _EVENTS, _BYTES):
            events = [event for _, each in batch for event in each]
            yield Call(self._request(events), [change for change, _ in batch])

    def open(self) -> None:
        url = read_secure_url("OPENLINEAGE_URL")
        meaning = "your server's address, or set `publish.openlineage.file` in lineage.yml"
        self._http = Http(
            required("OPENLINEAGE_URL", meaning, url), read_variable("OPENLINEAGE_API_KEY")
        )

    def close(self) -> None:
        self._http.close()

    def send(self, call: Call) -> Outcome:
        with signed_in("The OpenLineage server", "OPENLINEAGE_URL", "OPENLINEAGE_API_KEY"):
            if not self._merge and self._takes_batches is not False:
                keys = [change.key for change in call.changes for _ in self._events.of(change)]
                try:
                    return self._send_batch(call.request, keys)
                except HttpError as error:
                    # A gateway may answer a path that it does not know with any of these.
                    if self._takes_batches or error.status not in (400, 403, 404, 405, 422, 501):
                        raise
                    self._takes_batches = False
            return self._send_singly(call.changes)

    @cached_property
    def _merge(self) -> Merge | None:
        root = self._path.rpartition("/")[0]
        return Marquez(self._http, root).merged if is_marquez(self._http, root) else None

    def _request(self, events: list[Json]) -> Request:
        return Request("POST", f"{self._path}/batch", events)

    def _send_batch(self, request: Request, keys: list[str]) -> Outcome:
        reply = self._http.send_idempotent("POST", request.path, json=request.body)
        self._takes_batches = True
        if not reply or reply.get("status") != "partial_success":
            return Outcome()
        failed = [each["index"] for each in reply.get("failed_events") or [] if "index" in each]
        if len(failed) < max(1, reply["summary"]["failed"]):
            return Outcome(dict.fromkeys(keys, "an event of its batch failed"))
        return Outcome({keys[index]: "its event failed" for index in failed})

    def _send_singly(self, changes: Sequence[Change]) -> Outcome:
        rejected: dict[str, str] = {}
        failures = 0
        for change in changes:
            try:
                for event in self._events.of(change, self._merge):
                    self._http.send_idempotent("POST", self._path, json=event)
                failures = 0
            except HttpError as error:
                if error.status in (404, 405):
                    fix = "Check OPENLINEAGE_URL and OPENLINEAGE_ENDPOINT."
                    raise Stop(f"No OpenLineage server was found ({error}). {fix}") from None
                failures += error.status == 500
                if error.status not in (400, 413, 422, 500) or failures >= _FAILURES_IN_A_ROW:
                    raise
                rejected[change.key] = str(error)
        return Outcome(rejected)


class OpenLineageFile(OpenLineage):
    """Adds a line of JSON for each event, as the clients' own file transport does."""

    def __init__(self, settings: OpenLineageSettings, file: Path) -> None:
        super().__init__(settings)
        self._file = file

    def destination(self) -> str | None:
        return f"file:{self._settings.file}"

    def open(self) -> None:
        pass

    def close(self) -> None:
        pass

    def send(self, call: Call) -> Outcome:
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._file.open("a", encoding="utf-8", newline="") as file:
                file.write("".join(f"{json.dumps(event)}\n" for event in call.request.body))
        except OSError as error:
            raise Stop(f"Cannot write {self._file}: {error.strerror}.") from None
        return Outcome()

    def _request(self, events: list[Json]) -> Request:
        return Request("APPEND", str(self._settings.file), events)
