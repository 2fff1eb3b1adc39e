"""Fivetran Activations, once Census: each sync, from its source to its destination's fields."""

from collections.abc import Iterator
from contextlib import closing

from fivetran_lineage.integrations.readers.etl.databases import Database
from fivetran_lineage.integrations.readers.formulas.ways import CHANGED, SAME
from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.services import asking
from fivetran_lineage.integrations.readers.reverse_etl import (
    Lists,
    Rows,
    Sync,
    Tool,
    by_id,
    distinct_names,
    has_more,
    saved_lists,
)
from fivetran_lineage.io.environment import read_secure_url, read_variable, required
from fivetran_lineage.io.http import Http, Paging
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.ingest import IngestSource

_URL, _PAGE = "https://app.getcensus.com", 100
_TOKEN, _KEY = "CENSUS_PERSONAL_ACCESS_TOKEN", "CENSUS_API_KEY"
#: Version 2 has activations, each a source with a destination, where version 1 has destinations.
_LISTS = {
    2: ("syncs", "sources", "datasets", "activations"),
    1: ("syncs", "sources", "datasets", "destinations"),
}
_CONSTANTS = ("constant_value", "sync_metadata", "segment_membership")
_SPELLINGS = {"lower_case": str.lower, "snake_case": str.lower, "upper_case": str.upper}


def read(source: IngestSource, flows: Flows) -> None:
    if source.path:
        names = (*_LISTS[2], "destinations")
        lists = saved_lists(source, flows, names, "a saved reply of the Activations API")
    else:
        lists = _ask()
    tool = Tool(source, flows)
    tool.each_sync(lists["syncs"], _Census(tool, lists).add)


def _ask() -> Lists:
    version = 1 if read_variable(_KEY) and not read_variable(_TOKEN) else 2
    meaning = "an Activations personal access token, or name a saved reply"
    variable = _TOKEN if version == 2 else _KEY
    http = Http(read_secure_url("CENSUS_URL") or _URL, required(variable, meaning))
    with asking("Fivetran Activations", f"{variable} and CENSUS_URL"), closing(http):
        return {name: list(_listed(http, f"/api/v{version}/{name}")) for name in _LISTS[version]}


def _listed(http: Http, path: str) -> Iterator[Json]:
    """The oldest come first, so one that is made meanwhile moves no other to an earlier page."""
    page, paging = 1, Paging()
    while True:
        reply = http.get(path, {"page": page, "per_page": _PAGE, "order": "asc"})
        yield from by_id(reply["data"]).values()
        paging.note(reply["data"])
        if not has_more(reply):
            return
        page += 1


class _Census:
    def __init__(self, tool: Tool, lists: Lists) -> None:
        self._tool = tool
        self._sources, self._datasets = by_id(lists["sources"]), by_id(lists["datasets"])
        self._activations = by_id(lists.get("activations", ()))
        self._names = distinct_names(by_id(lists.get("destinations", ())) | self._activations)

    def add(self, raw: Json) -> None:
        origin, target = raw["source_attributes"], raw["destination_attributes"]
        to = str(raw.get("activation_id") or target["connection_id"])
        connection = self._activations.get(to, {}).get("source") or {}
        connection |= self._sources.get(str(origin.get("connection_id", connection.get("id"))), {})
        database = self._tool.database(connection, connection.get("connection_details") or {})
        rows, label = self._rows(origin["object"], database), raw.get("label") or raw["id"]
        # An HTTP request's object is an address, whose query may hold a key.
        object = target["object"].partition("?")[0]
        sync = self._tool.sync(label, rows, self._names.get(to, to), object)
        sends_all = raw.get("field_behavior") == "sync_all_properties"
        for mapping in (raw.get("mappings") or ()) if sends_all else raw["mappings"]:
            _add_mapping(sync, mapping)
        # A request's body, a message or a file's name can be a template too.
        for name, setting in (target | (raw.get("advanced_configuration") or {})).items():
            if columns := [use for text in _texts(setting) for use in sync.in_template(text)]:
                sync.send(name, columns)
        if sends_all:
            sync.send_all(_SPELLINGS.get(raw.get("field_normalization") or "", str))
        if column := raw.get("high_water_mark_attribute"):
            sync.match_on(column)
        is_segment = origin.get("filter_segment_id") or origin.get("cohort_id")
        if is_segment and not origin["object"].get("query"):
            sync.doubt("sends a segment, whose conditions are not traced")

    def _rows(self, given: Json, database: Database) -> Rows:
        id = given.get("dataset_id") or (given.get("type") == "dataset" and given["id"])
        found = self._datasets.get(str(id), {}) | {k: v for k, v in given.items() if v}
        if found.get("table_name"):
            parts = (found.get(f"table_{part}") for part in ("catalog", "schema", "name"))
            return Rows(database.at(*parts))
        # A model's id is unique only among those of its type.
        own = given.get("query") and f"{given.get('type')} {given.get('id')}"
        name = f"{found.get('name') or 'unnamed'} ({own or id or given.get('id')})"
        if found.get("query"):
            return self._tool.query(name, found["query"], database)
        return self._tool.untraced(name, "the API gives no SQL for it")


def _texts(setting: object) -> Iterator[str]:
    if isinstance(setting, str):
        yield setting
    elif isinstance(setting, dict | list):
        for each in setting.values() if isinstance(setting, dict) else setting:
            yield from _texts(each)


def _add_mapping(sync: Sync, mapping: Json) -> None:
    given, field = mapping["from"], mapping["to"]
    kind, data = ("column", given) if isinstance(given, str) else (given["type"], given.get("data"))
    if kind == "column" and isinstance(data, str):
        # A lookup sends the id of the record that the value matches.
        sync.send(field, [(data, CHANGED if mapping.get("lookup_object") else SAME)])
    elif kind == "liquid_template":
        template = data["liquid_template"] if isinstance(data, dict) else data
        sync.send(field, sync.in_template(str(template)))
    elif kind in _CONSTANTS:
        sync.send(field, [])
    else:
        sync.doubt(f"fills it by a {kind} mapping, which is not traced", field)
