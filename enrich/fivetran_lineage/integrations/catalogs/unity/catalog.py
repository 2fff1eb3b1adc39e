"""Databricks Unity Catalog: external metadata and lineage, and tags and comments on its tables."""

from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import quote, urlencode

from fivetran_lineage.integrations.catalogs.shared.catalog import (
    Call,
    Change,
    DataCatalog,
    Item,
    Outcome,
    signed_in,
)
from fivetran_lineage.integrations.catalogs.shared.merging import (
    Rejected,
    is_overruled,
    lookup,
    merged_text,
)
from fivetran_lineage.integrations.catalogs.shared.sender import Sender
from fivetran_lineage.integrations.catalogs.unity.items import (
    COMMENTS,
    EDGES,
    OBJECTS,
    OWNER,
    TAGS,
    UnityItems,
    end_name,
)
from fivetran_lineage.integrations.export import Export
from fivetran_lineage.integrations.publisher import PublishContext, Publisher, Request
from fivetran_lineage.io.environment import read_secure_url, required
from fivetran_lineage.io.http import Http, Paging
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.publish import UnitySettings

_URL, _TOKEN = "DATABRICKS_HOST", "DATABRICKS_TOKEN"
_METADATA = "/api/2.0/lineage-tracking/external-metadata"
_LINEAGE = "/api/2.0/lineage-tracking/external-lineage"
_ASSIGNMENTS = "/api/2.1/unity-catalog/entity-tag-assignments"
_TABLES, _STATEMENTS = "/api/2.1/unity-catalog/tables", "/api/2.0/sql/statements"


def publisher(context: PublishContext) -> Publisher:
    return Sender(context, "unity", Unity(context.settings.publish.unity or UnitySettings()))


class Unity(DataCatalog):
    def __init__(self, settings: UnitySettings) -> None:
        self._settings = settings

    def destination(self) -> str | None:
        return read_secure_url(_URL)

    def items(self, export: Export) -> Iterable[Item]:
        return UnityItems(self._settings, export).items()

    def calls(self, changes: Sequence[Change]) -> Iterable[Call]:
        return (Call(self._request(change), [change]) for change in changes)

    def _request(self, change: Change) -> Request:
        """As it is if nobody else has written there."""
        content, known = change.content, change.latest
        if change.stage == COMMENTS:
            return Request(
                "POST", _STATEMENTS, self._comment(known["on"], content and known["text"])
            )
        if content:
            path = {OBJECTS: _METADATA, EDGES: _LINEAGE, TAGS: _ASSIGNMENTS}[change.stage]
            if not change.previous:
                return Request("POST", path, content)
        elif change.stage == OBJECTS:
            return Request("PATCH", _path(change), _retired(known))
        return Request("PATCH" if content else "DELETE", _path(change), content)

    def _comment(self, name: list[str], text: str | None) -> Json:
        quoted = ".".join("`" + part.replace("`", "``") + "`" for part in name)
        # Databricks would replace ${name} even within a string.
        escaped = (text or "").replace("\\", "\\\\").replace("'", "\\'").replace("${", "\\u0024{")
        literal = f"'{escaped}'" if text else "NULL"
        return {
            "statement": f"COMMENT ON {'COLUMN' if name[3:] else 'TABLE'} {quoted} IS {literal}",
            "warehouse_id": self._settings.warehouse_id,
            "wait_timeout": "50s",
            "on_wait_timeout": "CANCEL",
        }

    def open(self) -> None:
        url = required(_URL, "your workspace's address", self.destination())
        self._http = Http(url, required(_TOKEN, "an access token"))

    def close(self) -> None:
        self._http.close()

    def send(self, call: Call) -> Outcome:
        (change,) = call.changes
        senders = (self._send_object, self._send_edge, self._send_tag, self._send_comment)
        try:
            with signed_in("Databricks", _URL, _TOKEN):
                kept = senders[change.stage](change)
        except Rejected as error:
            return Outcome({change.key: str(error)})
        return Outcome(kept={change.key: kept} if kept else {})

    def _create(self, path: str, change: Change) -> None:
        # If an earlier try did arrive, this is refused, and the next run finds it there.
        if change.content:
            self._http.send_idempotent("POST", path, json=change.content)

    def _update(self, path: str, body: Json, mask: str) -> None:
        self._http.send_idempotent("PATCH", path, json=body, params={"update_mask": mask})

    def _send_object(self, change: Change) -> str | None:
        if not (held := lookup(self._http, _path(change))):
            self._create(_METADATA, change)
            return None
        before, wanted = change.previous or {}, change.content or _retired(change.previous)
        ours = {*before.get("properties", ()), "retired"}
        theirs = {key: text for key, text in held.get("properties", {}).items() if key not in ours}
        columns = {*before.get("columns", ()), *wanted["columns"]}
        text = merged_text(*(each.get("description") for each in (held, before, wanted)))
        body = wanted | {
            "description": text or "",
            "columns": wanted["columns"] + [c for c in held.get("columns", ()) if c not in columns],
            "properties": wanted["properties"] | _edited(held, before) | theirs,
        }
        self._update(_path(change), body, "system_type,entity_type,description,columns,properties")
        is_kept = change.content and is_overruled(text, wanted.get("description"))
        return "its description" if is_kept else None

    def _held_edge(self, edge: Json) -> Any:
        """Asks from the external end, which every relationship has."""
        is_source = "external_metadata" in edge["source"]
        near, far = ("source", "target") if is_source else ("target", "source")
        query: Json = {
            "object_info.external_metadata.name": end_name(edge[near]),
            "lineage_direction": "DOWNSTREAM" if is_source else "UPSTREAM",
            "page_size": 1000,
        }
        paging = Paging()
        while page := lookup(self._http, _LINEAGE, **query):
            paging.note(page.get("external_lineage_relationships"), page.get("next_page_token"))
            for each in page.get("external_lineage_relationships", ()):
                held = each.get("external_lineage_info")
                end = held[far] if held else {}
                if end.keys() == edge[far].keys() and end_name(end) == end_name(edge[far]):
                    return held
            if not page.get("next_page_token"):
                break
            query["page_token"] = page["next_page_token"]
        return None

    def _send_edge(self, change: Change) -> str | None:
        edge = change.latest
        if not (held := self._held_edge(edge)):
            self._create(_LINEAGE, change)
            return None
        if held.get("properties", {}).get(OWNER) != edge["properties"][OWNER]:
            return "another tool's relationship"
        ours = {_pair(c) for each in (change.previous or edge, edge) for c in each["columns"]}
        theirs = [each for each in held.get("columns", ()) if _pair(each) not in ours]
        if change.content or theirs or held["properties"] != edge["properties"]:
            columns = (edge["columns"] if change.content else []) + theirs
            ends = {key: edge[key] for key in ("source", "target")}
            self._update(_LINEAGE, ends | {"columns": columns}, "columns")
        else:
            self._http.send_idempotent("DELETE", _path(change))
        return None

    def _send_tag(self, change: Change) -> str | None:
        if not (held := lookup(self._http, _path(change))):
            self._create(_ASSIGNMENTS, change)
            return None
        before, wanted = ((c or {}).get("tag_value") for c in (change.previous, change.content))
        if change.content and held.get("tag_value") == wanted:
            return None
        if not before or held.get("tag_value") != before:
            return "someone else's value"
        if change.content:
            self._update(_path(change), change.content, "tag_value")
        else:
            self._http.send_idempotent("DELETE", _path(change))
        return None

    def _send_comment(self, change: Change) -> str | None:
        name = change.latest["on"]
        held = lookup(self._http, f"{_TABLES}/{quote('.'.join(name[:3]), safe='')}")
        if held and name[3:]:
            columns = held.get("columns", ())
            held = next((c for c in columns if c["name"].lower() == name[3].lower()), None)
        if not held and change.content:
            raise Rejected("it has no such table or column")
        # Without a warehouse, the comments that were set stay.
        if not held or not self._settings.warehouse_id:
            return None
        before, wanted = ((each or {}).get("text") for each in (change.previous, change.content))
        text = merged_text(held.get("comment"), before, wanted)
        if text != held.get("comment"):
            reply = self._http.send_idempotent("POST", _STATEMENTS, json=self._comment(name, text))
            if reply["status"]["state"] != "SUCCEEDED":
                raise Rejected("the statement failed, or the SQL warehouse did not start in time")
        return "someone else's comment" if is_overruled(text, wanted) else None


def _path(change: Change) -> str:
    content = change.latest
    if change.stage == OBJECTS:
        return f"{_METADATA}/{content['name']}"
    if change.stage == TAGS:
        name = quote(content["entity_name"], safe="")
        return f"{_ASSIGNMENTS}/columns/{name}/tags/{content['tag_key']}"
    ends = {
        f"external_lineage_relationship.{end}.{kind}.name": each["name"]
        for end in ("source", "target")
        for kind, each in content[end].items()
    }
    return _LINEAGE if change.content else f"{_LINEAGE}?{urlencode(ends)}"


def _retired(content: Json) -> Json:
    """Deleting an object would take everyone's lineage with it, so it is only marked."""
    return content | {"properties": content["properties"] | {"retired": "true"}}


def _edited(held: Json, before: Json) -> Json:
    sent = before.get("properties", {})
    return {
        key: text for key, text in held.get("properties", {}).items() if sent.get(key, text) != text
    }


def _pair(column: Json) -> tuple[str, str]:
    return column.get("source", "").lower(), column.get("target", "").lower()
