"""Alation. A path goes only with its dataflow, so one that loses an input is made anew."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from more_itertools import sliced

from fivetran_lineage.glossary.catalogs.alation import CREDENTIALS, URL, Api, address
from fivetran_lineage.integrations.catalogs.alation.items import (
    BY_NAME,
    FLOW,
    FLOWS,
    TAG,
    TEXT,
    VALUES,
    AlationItems,
    flow_id,
    flows_request,
    tag_request,
    texts_request,
)
from fivetran_lineage.integrations.catalogs.shared.catalog import (
    Call,
    Change,
    DataCatalog,
    Item,
    Outcome,
    Stop,
    finished,
    signed_in,
)
from fivetran_lineage.integrations.catalogs.shared.rich_text import THEIRS, is_ours
from fivetran_lineage.integrations.catalogs.shared.sender import Sender
from fivetran_lineage.integrations.export import Export
from fivetran_lineage.integrations.publisher import PublishContext, Publisher
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.http import HttpError
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.publish import AlationSettings

#: The batches of Alation's own SDK.
_BATCH = {FLOW: 1_000, TEXT: 10_000, TAG: 1}
#: More than the halving of a batch needs to find one bad item.
_FAILED_JOBS_IN_A_ROW = 30
_MISSING = "Alation has not crawled it"


def publisher(context: PublishContext) -> Publisher:
    settings = context.settings.publish.alation or AlationSettings()
    return Sender(context, "alation", Alation(settings))


class Alation(DataCatalog):
    def __init__(self, settings: AlationSettings) -> None:
        self._settings, self._failed_jobs = settings, 0
        self._listed: dict[str, _Listing] = {}
        #: People's titles and descriptions of dataflows, which must outlive a replacement.
        self._curated: dict[str, Json] = {}

    def destination(self) -> str | None:
        return address()

    def items(self, export: Export) -> Iterator[Item]:
        return AlationItems(self._settings).items(export)

    def calls(self, changes: Sequence[Change]) -> Iterator[Call]:
        stage = changes[0].stage
        build = flows_request if stage == FLOW else texts_request
        for batch in sliced(changes, _BATCH[stage]):
            yield Call(tag_request(batch[0]) if stage == TAG else build(batch), batch)

    def open(self) -> None:
        if self._settings.data_source is None:
            raise InputError(
                "Set `publish.alation.data_source` in lineage.yml to the warehouse's number in "
                "Alation, which is the 7 of /data/7/ in the address of its page."
            )
        self._api = Api()

    def close(self) -> None:
        self._api.close()

    def send(self, call: Call) -> Outcome:
        send = {FLOW: self._send_flows, TEXT: self._send_texts, TAG: self._send_tag}
        with signed_in("Alation", URL, CREDENTIALS):
            return send[call.changes[0].stage](call)

    def _send_flows(self, call: Call) -> Outcome:
        held = self._held([flow_id(c) for c in call.changes if not c.previous])
        held |= self._held([flow_id(c) for c in call.changes if c.previous], are_expected=True)
        for change in call.changes:
            if flow := held.get(flow_id(change)):
                self._curated[flow_id(change)] = _curation(flow, change)
        outdated = [c for c in call.changes if flow_id(c) in held and _has_lost_a_path(c)]
        if outdated:
            self._run("DELETE", FLOWS + BY_NAME, list(map(flow_id, outdated)))
        stuck = self._held(list(map(flow_id, outdated)))
        rejected = {c.key: "its dataflow was not removed" for c in outdated if flow_id(c) in stuck}
        if call.request.method == "POST":
            rejected |= self._post_flows(call)
        return Outcome(rejected)

    def _post_flows(self, call: Call) -> dict[str, str]:
        body = call.request.body
        flows = [f | self._curated.get(f["external_id"], {}) for f in body["dataflow_objects"]]
        results = self._run("POST", FLOWS, body | {"dataflow_objects": flows})
        lists = [
            each["mapping"] for each in results if isinstance(each, dict) and "mapping" in each
        ]
        made = {flow["external_id"] for each in lists for flow in each}
        return {
            c.key: "its job left it out" for c in call.changes if lists and flow_id(c) not in made
        }

    def _held(self, ids: list[str], are_expected: bool = False) -> dict[str, Json]:
        try:
            reply = self._api.ask("GET", FLOWS + BY_NAME, json=ids) if ids else None
        except HttpError as error:
            if error.status != 404:
                raise
            # One that a person has deleted must not hide the others.
            halves = (ids[::2], ids[1::2]) if are_expected and ids[1:] else ()
            return {id: flow for half in halves for id, flow in self._held(half, True).items()}
        return {flow["external_id"]: flow for flow in (reply or {}).get("dataflow_objects", [])}

    def _send_texts(self, call: Call) -> Outcome:
        outcome, values = Outcome({}, {}), []
        for change, value in zip(call.changes, call.request.body, strict=True):
            sent = [each["text"] for each in (change.content, change.previous) if each]
            if not (found := self._find(change)):
                outcome.rejected.update({change.key: _MISSING} if change.content else {})
            elif is_ours(found.get("description"), *sent):
                values.append(value | {"oid": found["id"]})
            elif change.content:
                outcome.kept[change.key] = THEIRS
        for result in self._run("PUT", VALUES, values) if values else []:
            # This job hands its work to another, and names that in a sentence.
            if inner := re.search(r"jobs API\): (\d+)$", str(result)):
                self._wait(inner[1])
        return outcome

    def _send_tag(self, call: Call) -> Outcome:
        (change,) = call.changes
        if not (found := self._find(change)):
            return Outcome({change.key: _MISSING} if change.content else {})
        method, path, body = tag_request(change, found["id"])
        try:
            self._api.ask(method, path, json=body)
        except HttpError as error:
            if change.content or error.status != 404:
                raise
        return Outcome()

    def _find(self, change: Change) -> Json | None:
        about = change.latest
        number, *schema, name = about["table"]
        tables = self._list("table", ds_id=number, schema_name__iexact=".".join(schema))
        table = tables.named(name)
        if not (table and about["column"]):
            return table
        return self._list("column", table_id=table["id"]).named(about["column"])

    def _list(self, resource: str, **filters: str | int) -> "_Listing":
        if (key := repr((resource, filters))) not in self._listed:
            self._listed[key] = _Listing(list(self._api.find(resource, **filters)))
        return self._listed[key]

    def _run(self, method: str, path: str, body: object) -> list[Any]:
        return self._wait(self._api.ask(method, path, json=body)["job_id"])

    def _wait(self, id: object) -> list[Any]:
        job = finished(
            "Alation",
            lambda: self._api.ask("GET", "/api/v1/bulk_metadata/job/", params={"id": id}),
            lambda job: job["status"].lower() in ("running", "queued", "not_started", "na"),
        )
        if job["status"].lower() == "successful":
            self._failed_jobs = 0
            return job["result"] if isinstance(job.get("result"), list) else []
        self._failed_jobs += 1
        if self._failed_jobs >= _FAILED_JOBS_IN_A_ROW:
            raise Stop(f"Alation failed {self._failed_jobs} jobs in a row. The last was {id}.")
        # With this status the batch is halved, until the item at fault is alone.
        raise HttpError(f"job {id} failed", 422)


class _Listing:
    """Some of Alation's connectors lower the case of names."""

    def __init__(self, objects: list[Json]) -> None:
        self._by_name = {each["name"]: each for each in objects}

    def named(self, name: str) -> Json | None:
        return self._by_name.get(name) or self._by_name.get(name.lower())


def _has_lost_a_path(change: Change) -> bool:
    old, new = change.previous, change.content
    if not (old and new):
        return bool(old)
    read = {node["key"] for node in new["from"]}
    return old["to"] != new["to"] or any(node["key"] not in read for node in old["from"])


def _curation(flow: Json, change: Change) -> Json:
    ours = [each["flow"]["title"] for each in (change.content, change.previous) if each]
    texts = {name: flow.get(name) for name in ("title", "description")}
    return {name: text for name, text in texts.items() if text and text not in ours}
