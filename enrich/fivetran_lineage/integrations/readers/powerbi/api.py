"""Asks Power BI's scanner API, which is a part of its admin API, and reads its results."""

from contextlib import closing
from pathlib import Path
from typing import Any

from fivetran_lineage.graph.ids import outside_id
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.ingest.inputs import on_its_own
from fivetran_lineage.integrations.readers.powerbi.fields import Address, Models
from fivetran_lineage.integrations.readers.powerbi.model import Model
from fivetran_lineage.io.environment import read_secure_url, read_variable
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.http import Http, HttpError
from fivetran_lineage.io.polling import poll
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.ingest import IngestSource

_WORKSPACES = "/v1.0/myorg/admin/workspaces"
_LIVE_AND_SHARED = {"excludePersonalWorkspaces": "true", "excludeInActiveWorkspaces": "true"}
_DETAILS = "lineage=true&datasetSchema=true&datasetExpressions=true"
_SCOPE = "https://analysis.windows.net/powerbi/api/.default"
#: The most workspaces that one scan takes.
_BATCH = 100
_PATIENCE_SECONDS = 1_350


def scan(faults: list[str]) -> list[Any]:
    token = read_variable("POWERBI_ACCESS_TOKEN") or _sign_in()
    url, results = read_secure_url("POWERBI_API_URL") or "https://api.powerbi.com", []
    with closing(Http(url, token)) as http:
        try:
            listed = http.get(f"{_WORKSPACES}/modified", _LIVE_AND_SHARED)
        except HttpError as error:
            raise InputError(
                f"Power BI did not list its workspaces: {error}. It needs read-only admin rights."
            ) from None
        ids = [each["id"] for each in listed]
        for start in range(0, len(ids), _BATCH):
            try:
                results.append(_scan(http, ids[start : start + _BATCH]))
            except HttpError as error:
                faults.append(f"Power BI did not scan some workspaces: {error}.")
    return results


def _scan(http: Http, ids: list[str]) -> Any:
    id = http.post(f"{_WORKSPACES}/getInfo?{_DETAILS}", {"workspaces": ids})["id"]
    status = poll(
        lambda: http.get(f"{_WORKSPACES}/scanStatus/{id}")["status"],
        lambda status: status not in ("Succeeded", "Failed"),
        _PATIENCE_SECONDS,
        HttpError("the scan did not end"),
        pauses=(0.1, 30),
    )
    if status == "Failed":
        raise HttpError("the scan failed")
    return http.get(f"{_WORKSPACES}/scanResult/{id}")


def _sign_in() -> str:
    tenant, client, secret = (
        read_variable(name)
        for name in ("AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_CLIENT_SECRET")
    )
    if not (tenant and client and secret):
        raise InputError(
            "Give a model or a saved scan, or set POWERBI_ACCESS_TOKEN, or else AZURE_TENANT_ID, "
            "AZURE_CLIENT_ID and AZURE_CLIENT_SECRET."
        )
    url = read_secure_url("AZURE_AUTHORITY_HOST") or "https://login.microsoftonline.com"
    form = {"client_id": client, "client_secret": secret, "scope": _SCOPE}
    with closing(Http(url, None)) as http:
        try:
            reply = http.send_idempotent(
                "POST",
                f"/{tenant}/oauth2/v2.0/token",
                data=form | {"grant_type": "client_credentials"},
            )
        except HttpError as error:
            raise InputError(f"Cannot sign in to Power BI: {error}. Check AZURE_*.") from None
    return str(reply["access_token"])


class Scan:
    """The scanner's results, which may be many: a report and its model need not be in one."""

    def __init__(self, source: IngestSource, flows: Flows, models: Models) -> None:
        self._source, self._flows, self._models = source, flows, models
        self._workspaces: list[Json] = []
        self._paths: set[tuple[str, ...]] = set()
        #: By each model's id, its tables, and why they may not be all.
        self._tables: dict[str, list[Node]] = {}
        self._doubts: dict[str, str] = {}
        self.models: list[tuple[Path, Model]] = []

    def add(self, result: Json) -> None:
        for workspace in result["workspaces"]:
            self._workspaces.append(workspace)
            for dataset in workspace.get("datasets") or []:
                path = self._path(dataset, _name(workspace))
                with on_its_own(self._flows, Path(*path)):
                    self._add_model(dataset, path)

    def _path(self, item: Json, *place: str) -> tuple[str, ...]:
        path = (*place, item["id"] if (*place, _name(item)) in self._paths else _name(item))
        self._paths.add(path)
        return path

    def _add_model(self, dataset: Json, path: tuple[str, ...]) -> None:
        id, key = outside_id("powerbi", *path), dataset.get("id", "")
        tables = [_table(table) for table in dataset.get("tables") or []]
        model = Model(dataset | {"tables": tables}, path, self._source, self._flows)
        self._tables[key] = list(model.fields.tables.values())
        self.models.append((Path(*path), model))
        if tables:
            self._models.add(
                id, Address(_name(dataset), path[0], (key,) if key else ()), model.fields
            )
        if dataset.get("schemaRetrievalError") or "tables" not in dataset:
            self._doubts[key] = f"the scan lacks the tables of the model {'/'.join(path)}"
            node = self._flows.outside(Kind.DATASET, "powerbi", *path, "schema", name=path[-1])
            self._flows.gap(node.id, f"{self._doubts[key]}. Refresh it, or publish it again")
            self._flows.unread.append(f"{id}/")
            self._models.keep(id)

    def add_views(self) -> None:
        if self._doubts and not any(self._tables.values()):
            self._flows.faults.append(
                "The scan lacks the tables of every model. Turn on detailed metadata and "
                "expressions in the admin API's settings, and refresh the models."
            )
        for workspace in self._workspaces:
            for folder in ("reports", "dashboards"):
                for view in workspace.get(folder) or []:
                    self._add_view(view, self._path(view, _name(workspace), folder))

    def _add_view(self, view: Json, path: tuple[str, ...]) -> None:
        flows = self._flows
        node = flows.outside(Kind.EXPOSURE, "powerbi", *path, owner=view.get("createdBy"))
        flows.gap(node.id, "the scanner does not say which fields it shows, so it may use any")
        parts = (view, *(view.get("tiles") or []))
        for id in filter(None, (each.get("datasetId") for each in parts)):
            if id in self._doubts or id not in self._tables:
                flows.gap(node.id, self._doubts.get(id) or f"its model, {id}, is not in the scan")
            for table in self._tables.get(id, []):
                flows.reads(node, table)


def _name(item: Json) -> str:
    return str(item.get("name") or item.get("displayName") or item["id"])


def _table(table: Json) -> Json:
    kinds = {column.get("columnType") for column in table.get("columns") or []}
    kind = "calculated" if "CalculatedTableColumn" in kinds else "m"
    partitions = [{"source": each | {"type": kind}} for each in table.get("source") or []]
    return {"partitions": partitions} | table
