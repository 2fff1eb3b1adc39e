"""Hightouch: each sync, from its model to its destination's fields.

The API promises no shape for a sync's configuration. It does promise `referencedColumns`, so a
column there that no mapping explains is still sent, with a gap.
"""

from collections.abc import Iterator
from contextlib import closing

from fivetran_lineage.graph.walk import walk
from fivetran_lineage.integrations.readers.formulas.ways import CHANGED, SAME, Way
from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.services import asking
from fivetran_lineage.integrations.readers.reverse_etl import (
    Lists,
    Rows,
    Sync,
    Tool,
    by_id,
    distinct_names,
    saved_lists,
)
from fivetran_lineage.io.environment import read_secure_url, required
from fivetran_lineage.io.http import Http, Pace, Paging
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.ingest import IngestSource

_URL, _PAGE = "https://api.hightouch.com", 100
#: A workspace may make 200 requests in 10 seconds, and other programs share them.
_SECONDS_APART = 0.1
_LISTS = ("syncs", "models", "sources", "destinations")
_CONSTANTS = ("static", "variable")


def read(source: IngestSource, flows: Flows) -> None:
    if source.path:
        lists = saved_lists(source, flows, _LISTS, "a saved reply of Hightouch's API")
    else:
        key = required("HIGHTOUCH_API_KEY", "an API key, or name saved replies")
        url, pace = read_secure_url("HIGHTOUCH_URL") or _URL, Pace(_SECONDS_APART)
        with asking("Hightouch", "HIGHTOUCH_API_KEY"), closing(Http(url, key)) as http:
            lists = {name: list(_listed(http, name, pace)) for name in _LISTS}
    tool = Tool(source, flows)
    tool.each_sync(lists["syncs"], _Hightouch(tool, lists).add)


def _listed(http: Http, name: str, pace: Pace) -> Iterator[Json]:
    offset, paging = 0, Paging()
    while True:
        query: dict[str, str | int] = {"offset": offset, "limit": _PAGE, "orderBy": "id"}
        reply = http.get(f"/api/v1/{name}", query, pace=pace)
        yield from by_id(items := reply["data"]).values()
        paging.note(items)
        if not reply.get("hasMore", bool(items)):
            return
        offset += len(items)


class _Hightouch:
    def __init__(self, tool: Tool, lists: Lists) -> None:
        self._tool, self._sources = tool, by_id(lists["sources"])
        self._models = by_id(lists["models"])
        self._destinations = distinct_names(by_id(lists["destinations"]))

    def add(self, raw: Json) -> None:
        config, to = raw["configuration"], str(raw["destinationId"])
        *audiences, id = walk([str(raw["modelId"])], self._parents)
        label = raw.get("slug") or raw["id"]
        object = next((o for o in (config.get("object"), label) if isinstance(o, str)), str(label))
        sync = self._tool.sync(label, self._rows(id), self._destinations.get(to, to), object)
        # The configuration is no mapping itself, though an email's has a `to` and a `from`.
        for name, setting in config.items():
            for field, columns in _mapped(sync, setting, name):
                sync.send(field, columns)
        key = raw.get("primaryKey") or self._models.get(id, {}).get("primaryKey")
        for name in raw.get("referencedColumns") or ():
            if name.lower() not in sync.sent:
                sync.send(name, [(name, CHANGED)])
                sync.doubt("reads it, and does not say which field it fills", name)
        if config.get("autoSyncColumns") or not sync.sent:
            sync.send_all()
        if key:
            sync.match_on(key)
        if audiences:
            sync.doubt("sends an audience, whose conditions are not traced")

    def _parents(self, id: str) -> list[str]:
        visual = self._models.get(id, {}).get("visual")
        return [str(visual["parentId"])] if visual else []

    def _rows(self, id: str) -> Rows:
        model = self._models.get(id, {})
        name, connection = (
            model.get("slug") or id,
            self._sources.get(str(model.get("sourceId")), {}),
        )
        database = self._tool.database(connection, connection.get("configuration") or {})
        # A dbt model's table is what is read. Its compiled SQL is what built that.
        if dbt := model.get("dbt") or model.get("dbt_cloud"):
            return Rows(database.at(dbt.get("database"), dbt.get("schema"), dbt["name"]))
        if table := model.get("table"):
            return Rows(database.named(table["name"]))
        if sql := (model.get("raw") or {}).get("sql"):
            return self._tool.query(name, sql, database)
        why = f"it is a {model.get('queryType')} model" if model else "the API does not list it"
        return self._tool.untraced(name, f"{why}, so it is not traced")


def _mapped(sync: Sync, given: object, key: str) -> Iterator[tuple[str, list[tuple[str, Way]]]]:
    """Each field with its columns. A setting that reads a column counts as a field."""
    if isinstance(given, list):
        for each in given:
            yield from _mapped(sync, each, key)
    elif isinstance(given, str):
        is_column = key.endswith("From") and given
        if columns := [(given, SAME)] if is_column else sync.in_template(given):
            yield key.removesuffix("From"), columns
    elif isinstance(given, dict) and not given.keys().isdisjoint(("to", "from")):
        yield from _of_mapping(sync, given, str(given.get("to") or key))
    elif isinstance(given, dict):
        for name, each in given.items():
            yield from _mapped(sync, each, name)


def _of_mapping(
    sync: Sync, mapping: Json, field: str
) -> Iterator[tuple[str, list[tuple[str, Way]]]]:
    kind, column = mapping.get("type"), mapping.get("from")
    if kind in _CONSTANTS:
        yield field, []
    elif kind == "template":
        yield field, sync.in_template(str(mapping.get("template")))
    elif isinstance(column, str):
        yield field, [(column, SAME if kind in (None, "standard") else CHANGED)]
    else:  # A lookup, or an object or an array that is put together from mappings.
        parts = {name: each for name, each in mapping.items() if name != "to"}
        inner = [each for name, part in parts.items() for each in _mapped(sync, part, name)]
        if inner:
            yield field, [(name, CHANGED.then(way)) for _, uses in inner for name, way in uses]
        else:
            sync.doubt(f"fills it by a {kind} mapping, which is not traced", field)
