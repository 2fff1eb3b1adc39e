"""Airbyte's connections: each stream's fields, and the columns in which they land."""

import re
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from typing import Any, NamedTuple

from anyascii import anyascii

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.ingest.inputs import files_of, on_its_own, refuse
from fivetran_lineage.integrations.readers.ingest.services import asking
from fivetran_lineage.io.environment import read_secure_url, required
from fivetran_lineage.io.files import read_json
from fivetran_lineage.io.http import Http, HttpError, Paging
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.ingest import IngestSource

_CLOUD = "https://api.airbyte.com/v1"
_PAGE = 100
_WAREHOUSES = ("snowflake", "postgres", "redshift", "bigquery", "databricks", "duckdb")
_NO_DESTINATION = (
    "Airbyte's reply does not say where this stream lands. Pass --database and --schema"
)


class Stream(NamedTuple):
    namespace: str | None
    name: str
    #: Empty if the reply does not list them.
    fields: list[str]
    config: Json


def read(source: IngestSource, flows: Flows) -> None:
    if not source.path:
        with asking("Airbyte", "AIRBYTE_CLIENT_ID and AIRBYTE_CLIENT_SECRET"):
            for connection in _live_connections():
                _add_connection(connection, source, flows)
        return
    for path in files_of(source, ".json"):
        with on_its_own(flows, path):
            raw = read_json(path)
            listed = (
                raw.get("data") or raw.get("connections") or [raw] if isinstance(raw, dict) else raw
            )
            if not listed or not all("syncCatalog" in c or "configurations" in c for c in listed):
                refuse(path, "a saved reply of Airbyte's connections")
            for connection in listed:
                _add_connection(connection, source, flows)


def _live_connections() -> Iterator[Json]:
    """Each with its source, its destination and its streams' fields."""
    url = read_secure_url("AIRBYTE_API_URL") or _CLOUD
    login = {
        "client_id": required("AIRBYTE_CLIENT_ID", "an application's id, or name a saved file"),
        "client_secret": required("AIRBYTE_CLIENT_SECRET", "that application's secret"),
    }
    token = ""

    def get(path: str, **params: str | int) -> Any:
        """A token lasts minutes, and discovering a source's streams can take as long."""
        nonlocal token
        try:
            if token:
                with closing(Http(url, token)) as http:
                    return http.get(path, params)
        except HttpError as error:
            if error.status != 401:
                raise
        with closing(Http(url, None)) as http:
            grant = login | {"grant_type": "client_credentials"}
            token = http.send_idempotent("POST", "/applications/token", data=grant)["access_token"]
        with closing(Http(url, token)) as http:
            return http.get(path, params)

    once, offset, paging = cache(get), 0, Paging()
    while page := get("/connections", limit=_PAGE, offset=offset)["data"]:
        paging.note(page)
        for each in (c for c in page if c.get("status") != "deprecated"):
            yield each | {
                "source": once(f"/sources/{each['sourceId']}"),
                "destination": once(f"/destinations/{each['destinationId']}"),
                "streamProperties": once("/streams", sourceId=each["sourceId"]),
            }
        if len(page) < _PAGE:
            return
        offset += len(page)


def _streams(connection: Json) -> Iterator[Stream]:
    """The configuration API has a catalog with schemas, and the public API a list of names."""
    for each in (connection.get("syncCatalog") or {}).get("streams") or []:
        stream, config = each["stream"], each.get("config") or {}
        if config.get("selected", True):
            fields = list((stream.get("jsonSchema") or {}).get("properties") or {})
            chosen = _chosen(config) if config.get("fieldSelectionEnabled") else []
            yield Stream(stream.get("namespace"), stream["name"], chosen or fields, config)
    for config in (connection.get("configurations") or {}).get("streams") or []:
        namespace = config.get("namespace")
        known = [
            each
            for each in connection.get("streamProperties") or []
            if each.get("streamName") == config["name"]
            and namespace in (None, each.get("streamnamespace"))
        ]
        about = known[0] if len(known) == 1 else {}
        fields = _chosen(config) or [path[0] for path in about.get("propertyFields") or []]
        yield Stream(namespace or about.get("streamnamespace"), config["name"], fields, config)


def _chosen(config: Json) -> list[str]:
    return [field["fieldPath"][0] for field in config.get("selectedFields") or []]


def _add_connection(connection: Json, source: IngestSource, flows: Flows) -> None:
    if connection.get("status") == "deprecated":
        return
    name = connection.get("name") or connection["connectionId"]
    origin = connection.get("source") or {}
    system = _landed_name(origin.get("sourceType") or origin.get("sourceName") or "airbyte")
    for stream in _streams(connection):
        path = filter(None, (name, stream.namespace, stream.name))
        upstream = flows.outside(
            Kind.UPSTREAM, system.lower().replace("_", "-"), *path, connection=name
        )
        landed = _landed_table(connection, stream, source, flows)
        flows.reads(landed, upstream)
        _add_fields(stream, upstream, landed, flows)


def _landed_table(connection: Json, stream: Stream, source: IngestSource, flows: Flows) -> Node:
    destination = connection.get("destination") or {}
    given = destination.get("configuration") or destination.get("connectionConfiguration") or {}
    rule = str(connection.get("namespaceDefinition")).replace("_", "").lower()
    schema = stream.namespace if rule == "source" else None
    if rule == "customformat":
        pattern = connection.get("namespaceFormat") or ""
        schema = pattern.replace("${SOURCE_NAMESPACE}", stream.namespace or "").strip()
    schema = schema or given.get("schema") or given.get("dataset_id") or source.default_schema
    kind = str(destination.get("destinationType") or destination.get("destinationName") or "")
    table = (connection.get("prefix") or "") + (
        stream.config.get("destinationObjectName") or stream.name
    )
    name, matcher = destination.get("name"), flows.matcher
    usual = matcher.usual_database(name, source.database)
    database = given.get("database") or given.get("project_id") or usual
    parts = (database, schema and _landed_name(schema), _landed_name(table))
    system = next((each for each in _WAREHOUSES if each in kind.lower()), kind.lower() or None)
    match = matcher.match(parts, name)
    is_model = match.relation and match.relation.id in matcher.models
    is_placed = len(match.path) > (2 if is_model else 1)
    if is_placed or matcher.is_elsewhere(system, name, database):
        return flows.table(*parts, system=system, connection=name)
    place = str(name or connection.get("destinationId") or "destination")
    unknown = flows.outside(Kind.UPSTREAM, "airbyte", "destinations", place, *match.path)
    flows.gap(unknown.id, _NO_DESTINATION)
    return unknown


def _add_fields(stream: Stream, upstream: Node, landed: Node, flows: Flows) -> None:
    if not stream.fields:
        flows.gap(landed.id, "Airbyte's reply does not list its stream's fields")
    for name, (field, is_hidden) in _mapped(stream).items():
        role = Role.TRANSFORMATION if is_hidden else Role.IDENTITY
        # Newer destinations keep a name as it is, where the warehouse allows that.
        to_id = landed.find(name) or flows.column(landed, _landed_name(name))
        flows.edge(flows.column(upstream, field), to_id, role, masking=is_hidden)
    for mapper in stream.config.get("mappers") or []:
        for field in _compared(mapper["mapperConfiguration"].get("conditions") or {}):
            original = _mapped(stream).get(field, (field,))[0]
            flows.edge(flows.column(upstream, original), landed.id, Role.FILTER)
    for name, id in list(landed.columns.items()):
        if name.lower().startswith("_airbyte_") and name.lower() != "_airbyte_data":
            flows.constant(id)


def _mapped(stream: Stream) -> dict[str, tuple[str, bool]]:
    """By its name after the mappers: each field, and whether it is hashed or encrypted."""
    fields = {name: (name, False) for name in stream.fields}
    hashed = [each["fieldPath"][0] for each in stream.config.get("hashedFields") or []]
    mappers = stream.config.get("mappers") or [
        {
            "type": "hashing",
            "mapperConfiguration": {"targetField": name, "fieldNameSuffix": "_hashed"},
        }
        for name in hashed
    ]
    for mapper in mappers:
        how = mapper["mapperConfiguration"]
        name = how.get("targetField") or how.get("originalFieldName")
        if name not in fields:
            continue
        field, is_hidden = fields.pop(name)
        if mapper["type"] == "field-renaming":
            fields[how["newFieldName"]] = field, is_hidden
        elif mapper["type"] != "field-filtering":
            fields[name + (how.get("fieldNameSuffix") or "")] = field, True
    return fields


def _compared(condition: Json) -> Iterator[str]:
    yield from filter(None, [condition.get("fieldName")])
    for each in condition.get("conditions") or []:
        yield from _compared(each)


def _landed_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]", "_", re.sub(r"\s+", "_", anyascii(name)))
