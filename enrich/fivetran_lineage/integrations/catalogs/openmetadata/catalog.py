"""OpenMetadata. It replaces an edge or a list of tags whole, so each is read before it is sent."""

from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import quote

from fivetran_lineage.integrations.catalogs.openmetadata.items import (
    EDGES,
    NOTES,
    TABLES,
    OpenMetadataItems,
)
from fivetran_lineage.integrations.catalogs.openmetadata.patches import (
    column_pairs,
    column_places,
    columns_patch,
    edge_body,
    merged_columns,
    new_details,
    place_of,
    spelled_pairs,
    tag_label,
    tags_patch,
    text_patch,
)
from fivetran_lineage.integrations.catalogs.shared.catalog import (
    Call,
    Change,
    DataCatalog,
    Item,
    Outcome,
    signed_in,
)
from fivetran_lineage.integrations.catalogs.shared.merging import KEEP, Rejected, lookup
from fivetran_lineage.integrations.catalogs.shared.sender import Sender
from fivetran_lineage.integrations.export import Export
from fivetran_lineage.integrations.publisher import PublishContext, Publisher, Request
from fivetran_lineage.io.environment import read_secure_url, required
from fivetran_lineage.io.http import Http
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.publish import OpenMetadataSettings

_URL, _TOKEN = "OPENMETADATA_HOST", "OPENMETADATA_JWT_TOKEN"
_API = "/api/v1"


def publisher(context: PublishContext) -> Publisher:
    settings = context.settings.publish.openmetadata or OpenMetadataSettings()
    return Sender(context, "openmetadata", OpenMetadata(settings))


class OpenMetadata(DataCatalog):
    def __init__(self, settings: OpenMetadataSettings) -> None:
        self._settings = settings

    def destination(self) -> str | None:
        url = read_secure_url(_URL)
        return url and url.removesuffix("/v1").removesuffix("/api")

    def items(self, export: Export) -> Iterable[Item]:
        return OpenMetadataItems(self._settings, export).items()

    def calls(self, changes: Sequence[Change]) -> Iterable[Call]:
        return (Call(_shown(change), [change]) for change in changes)

    def open(self) -> None:
        url = required(_URL, "OpenMetadata's address", self.destination())
        self._http = Http(url, required(_TOKEN, "a bot's token"))
        self._ends: dict[str, Json | None] = {}

    def close(self) -> None:
        self._http.close()

    def send(self, call: Call) -> Outcome:
        (change,) = call.changes
        if call.request.method == KEEP:
            return Outcome()
        senders = {NOTES: self._send_notes, EDGES: self._send_edge}
        try:
            with signed_in("OpenMetadata", _URL, _TOKEN):
                kept = senders.get(change.stage, self._send_entity)(change)
        except Rejected as error:
            return Outcome({change.key: str(error)})
        return Outcome(kept={change.key: f"the description of {', '.join(kept)}"} if kept else {})

    def _write(self, method: str, path: str, **options: Any) -> None:
        self._http.send_idempotent(method, f"{_API}/{path}", **options)

    def _patch(self, kind: str, held: Json, patch: list[Json]) -> None:
        if patch:
            headers = {"Content-Type": "application/json-patch+json"}
            self._write("PATCH", f"{kind}/{held['id']}", json=patch, headers=headers)

    def _table(self, name: str, include: str = "non-deleted") -> Any:
        return lookup(self._http, _path("tables", name), fields="columns,tags", include=include)

    def _send_entity(self, change: Change) -> list[str]:
        kind, name, body = (change.latest[key] for key in ("kind", "fqn", "body"))
        held = self._table(name, "all") if kind == "tables" else self._any(kind, name)
        before = change.previous["body"] if change.previous else {}
        if change.content is None:
            if held and not held.get("deleted"):
                self._write("DELETE", f"tables/{held['id']}", params={"hardDelete": "false"})
        elif not held:
            self._write("PUT", kind, json=body)
        else:
            if held.get("deleted"):
                self._write("PUT", f"{kind}/restore", json={"id": held["id"]})
            patch, kept = text_patch("", held, before, body)
            self._patch(kind, held, patch + columns_patch(held, before, body))
            return kept
        return []

    def _any(self, kind: str, name: str) -> Any:
        return lookup(self._http, _path(kind, name), include="all")

    def _send_notes(self, change: Change) -> list[str]:
        before, wanted = (each or {"columns": {}} for each in (change.previous, change.content))
        if not (held := self._table(change.latest["table"])):
            return _missing(change, ["the table"])
        patch, kept = text_patch("", held, before, wanted)
        places = column_places(held)
        for name in sorted(before["columns"].keys() | wanted["columns"].keys()):
            if (place := place_of(places, name)) is not None:
                old, new = (each["columns"].get(name, {}) for each in (before, wanted))
                given = (f"/columns/{place}", held["columns"][place], old, new)
                text, overruled = text_patch(*given)
                patch += text + tags_patch(*given)
                kept += overruled
        self._patch("tables", held, patch)
        _missing(change, [name for name in wanted["columns"] if place_of(places, name) is None])
        return kept

    def _end(self, name: str) -> Json | None:
        if name not in self._ends:
            self._ends[name] = self._table(name)
        return self._ends[name]

    def _send_edge(self, change: Change) -> list[str]:
        edge = change.latest
        source, target = self._end(edge["from"]), self._end(edge["to"])
        if not source or not target:
            return _missing(change, [edge["to" if source else "from"]])
        found = lookup(self._http, f"{_API}/lineage/getLineageEdge/{source['id']}/{target['id']}")
        if not found and change.content is None:
            return []
        held = (found["edge"] or {}) if found else new_details(edge["mark"])
        wanted, absent = column_pairs(change.content, source, target)
        before = spelled_pairs(change.previous) if change.previous else {}
        columns = merged_columns(held, before, wanted, edge["mark"])
        is_only_ours = held.get("description") == edge["mark"] and not (
            columns or held.get("pipeline") or held.get("sqlQuery")
        )
        if change.content is None and is_only_ours and held.get("source") == "Manual":
            self._write("DELETE", f"lineage/table/{source['id']}/table/{target['id']}")
        elif not found or columns != (held.get("columnsLineage") or []):
            body = edge_body(source["id"], target["id"], held | {"columnsLineage": columns})
            self._write("PUT", "lineage", json=body)
        return _missing(change, absent)


def _path(kind: str, name: str) -> str:
    return f"{_API}/{kind}/name/{quote(name, safe='')}"


def _missing(change: Change, names: list[str]) -> list[str]:
    """What is not there needs no retiring."""
    if names and change.content is not None:
        raise Rejected(f"it has not crawled {', '.join(names[:3])}")
    return []


def _shown(change: Change) -> Request:
    """The request as far as it is known without reading: names stand for ids and positions."""
    content = change.latest
    if change.stage == NOTES:
        return Request("PATCH", _path("tables", content["table"]), _shown_patch(change))
    if change.stage == EDGES:
        return _shown_edge(change, content["from"], content["to"])
    if change.content:
        return Request("PUT", f"{_API}/{content['kind']}", content["body"])
    method = "DELETE" if change.stage == TABLES else KEEP
    return Request(method, _path(content["kind"], content["fqn"]), None)


def _shown_patch(change: Change) -> list[Json]:
    before, wanted = (each or {"columns": {}} for each in (change.previous, change.content))
    patch, _ = text_patch("", before, before, wanted)
    for name in sorted(before["columns"].keys() | wanted["columns"].keys()):
        old, new = (each["columns"].get(name, {}) for each in (before, wanted))
        held = old | {"tags": [tag_label(*tag) for tag in old.get("tags", {}).items()]}
        given = (f"/columns/{{{name}}}", held, old, new)
        patch += text_patch(*given)[0] + tags_patch(*given)
    return patch


def _shown_edge(change: Change, source: str, target: str) -> Request:
    if not change.content:
        return Request("DELETE", f"{_API}/lineage/table/{{{source}}}/table/{{{target}}}", None)
    mark = change.content["mark"]
    wanted = spelled_pairs(change.content)
    details = new_details(mark) | {"columnsLineage": merged_columns({}, {}, wanted, mark)}
    return Request("PUT", f"{_API}/lineage", edge_body(f"{{{source}}}", f"{{{target}}}", details))
