"""Snowflake Horizon's external lineage, which takes OpenLineage events.

Snowflake traces what happens inside it, so it is sent only the hops that have an end outside.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from urllib.parse import quote, urlencode
from uuid import uuid4

from more_itertools import sliced

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.catalogs.shared.catalog import (
    Call,
    Change,
    DataCatalog,
    Item,
    Outcome,
    Stop,
    signed_in,
)
from fivetran_lineage.integrations.catalogs.shared.sender import Sender
from fivetran_lineage.integrations.export import Dataset, Export
from fivetran_lineage.integrations.publisher import PublishContext, Publisher, Request
from fivetran_lineage.io.environment import read_secure_url, read_variable, required
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.http import Http, HttpError
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.publish import HorizonSettings
from fivetran_lineage.store.store import now

_PATH = "/api/v2/lineage/external-lineage"
_PRODUCER = "urn:dbt-fivetran-lineage"
_SPEC = "https://openlineage.io/spec"
_EDGES_PER_EVENT = 15_000
_UNRESOLVED = "394919"
_CREDENTIALS = "SNOWFLAKE_TOKEN, and that its role has INGEST LINEAGE and DELETE LINEAGE"


def publisher(context: PublishContext) -> Publisher:
    settings, target = context.settings.publish.horizon or HorizonSettings(), context.target
    own = target.settings.get("account") if target.type == "snowflake" else None
    return Sender(context, "horizon", Horizon(str(settings.account or own or "")))


class Horizon(DataCatalog):
    def __init__(self, account: str) -> None:
        self._account = account.upper()

    def destination(self) -> str | None:
        return self._account or None

    def items(self, export: Export) -> Iterator[Item]:
        # Snowflake forgets an edge after a year, or when the table that it enters is made anew.
        month = f"{now():%Y-%m}"
        for target in export.datasets:
            for source, columns in _hops_into(target).items():
                ends = {"source": self._end(source), "target": self._end(target)}
                content = ends | {"columns": sorted(map(list, columns)), "month": month}
                yield Item(f"{source.id} -> {target.id}", 0, content)

    def calls(self, changes: Sequence[Change]) -> Iterator[Call]:
        by_target = defaultdict(list)
        for change in changes:
            if _has_lost_something(change):
                yield Call(_removal(change.previous), [change])
            if change.content:
                by_target[tuple(change.content["target"].values())].append(change)
        # An event joins each of its inputs to each of its outputs, so it can have one output.
        for into in by_target.values():
            for batch in sliced(into, _EDGES_PER_EVENT):
                yield Call(Request("POST", _PATH, _event([c.content for c in batch])), batch)

    def open(self) -> None:
        if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", self._account, re.ASCII):
            raise InputError(
                "Horizon needs a Snowflake account. Use a dbt target on Snowflake, or set "
                "`publish.horizon.account` to ORGANIZATION-ACCOUNT."
            )
        # No certificate is valid for a host with an underscore. Snowflake answers to both.
        host = f"{self._account.lower().replace('_', '-')}.snowflakecomputing.com"
        url = read_secure_url("SNOWFLAKE_URL") or f"https://{host}"
        kind = read_variable("SNOWFLAKE_TOKEN_TYPE")
        self._headers = {"Accept": "application/json"}
        self._headers |= {"X-Snowflake-Authorization-Token-Type": kind} if kind else {}
        self._http = Http(url, required("SNOWFLAKE_TOKEN", "a programmatic access token"))

    def close(self) -> None:
        self._http.close()

    def send(self, call: Call) -> Outcome:
        method, path, body = call.request
        try:
            with signed_in("Snowflake", "SNOWFLAKE_URL", _CREDENTIALS):
                self._http.send_idempotent(method, path, json=body, headers=self._headers)
        except HttpError as error:
            if _UNRESOLVED in str(error.reply):
                raise HttpError("the token's default role cannot see the table", 400) from None
            if error.status != 404:
                raise
            if method == "POST":
                raise Stop(
                    "Snowflake has no external lineage there (HTTP 404). It takes Enterprise "
                    "Edition. Check the account, or SNOWFLAKE_URL."
                ) from None
        return Outcome()

    def _end(self, dataset: Dataset) -> Json:
        if dataset.is_in_warehouse:
            namespace = f"snowflake://{self._account or 'ACCOUNT'}"
            name, kind = ".".join(map(_quoted, dataset.path)), "TABLE"
        else:
            first, *rest = dataset.path
            name = ("/" if dataset.is_in_bucket else ".").join(rest) or first
            namespace = f"{dataset.system}://{first}"
            kind = "TABLE" if dataset.kind == Kind.UPSTREAM else dataset.kind.upper()
        return {"namespace": namespace, "name": name, "type": "VIEW" if dataset.is_view else kind}


def _hops_into(target: Dataset) -> dict[Dataset, set[tuple[str, str]]]:
    hops: dict[Dataset, set[tuple[str, str]]] = {source: set() for source in target.upstream}
    for each in target.inputs_from_others():
        columns = hops.setdefault(each.dataset, set())
        if each.to_field:
            columns.add((each.from_field.name, each.to_field.name))
    return {s: c for s, c in hops.items() if not (s.is_in_warehouse and target.is_in_warehouse)}


def _quoted(name: str) -> str:
    return name if re.fullmatch(r"[A-Z_][A-Z0-9_$]*", name) else '"' + name.replace('"', '""') + '"'


def _has_lost_something(change: Change) -> bool:
    """An event only adds, so to lose a column the edge must go and come back."""
    old, new = change.previous, change.content
    if not (old and new):
        return bool(old)
    has_moved = any(old[side] != new[side] for side in ("source", "target"))
    return has_moved or not set(map(tuple, old["columns"])) <= set(map(tuple, new["columns"]))


def _removal(edge: Json) -> Request:
    """Always with both ends. With one, Snowflake removes everyone's edges at that end."""
    words = {"namespace": "Namespace", "name": "Name", "type": "DatasetType"}
    query = {s + word: edge[s][key] for s in ("source", "target") for key, word in words.items()}
    return Request("DELETE", f"{_PATH}?{urlencode(query, quote_via=quote)}", None)


def _event(edges: list[Json]) -> Json:
    fields: Json = {}
    for edge in edges:
        source = {key: edge["source"][key] for key in ("namespace", "name")}
        for read, written in edge["columns"]:
            inputs = fields.setdefault(written, {"inputFields": []})["inputFields"]
            inputs.append(source | {"field": read})
    output = _dataset(edges[0]["target"])
    if fields:
        output["facets"]["columnLineage"] = _facet("1-0-1", "ColumnLineage", fields=fields)
    return {
        "eventType": "COMPLETE",
        "eventTime": f"{now().isoformat(timespec='milliseconds')}Z",
        "producer": _PRODUCER,
        # Snowflake does not take version 2.
        "schemaURL": f"{_SPEC}/1-0-5/OpenLineage.json#/definitions/RunEvent",
        "job": {"namespace": "dbt-fivetran-lineage", "name": output["name"]},
        "run": {"runId": str(uuid4())},
        "inputs": [_dataset(edge["source"]) for edge in edges],
        "outputs": [output],
    }


def _dataset(end: Json) -> Json:
    facets = {"datasetType": _facet("1-0-0", "DatasetType", datasetType=end["type"])}
    return {"namespace": end["namespace"], "name": end["name"], "facets": facets}


def _facet(version: str, name: str, /, **content: object) -> Json:
    url = f"{_SPEC}/facets/{version}/{name}DatasetFacet.json"
    return {"_producer": _PRODUCER, "_schemaURL": url, **content}
