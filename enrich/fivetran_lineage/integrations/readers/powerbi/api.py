"""Asks Power BI's scanner API, which is a part of its admin API, and reads its results."""

from contextlib import closing
from typing import Any

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.powerbi.model import Model
from fivetran_lineage.io.environment import read_secure_url, read_variable
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.http import Http, HttpError
from fivetran_lineage.io.polling import poll
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.ingest import IngestSource

_WORKSPACES = "/v1.0/myorg/admin/workspaces"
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
            listed = http.get(f"{_WORKSPACES}/modified", {"excludePersonalWorkspaces": "true"})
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


def read_scan(results: list[Json], source: IngestSource, flows: Flows) -> None:
    workspaces = [each for result in results for each in result["workspaces"]]
    models: dict[str, Model] = {}
    paths: set[tuple[str, ...]] = set()
    for workspace in workspaces:
        for dataset in workspace.get("datasets") or []:
            path = (_name(workspace), _name(dataset))
            path = (path[0], dataset["id"]) if path in paths else path
            paths.add(path)
            if dataset.get("schemaRetrievalError") or "tables" not in dataset:
                flows.faults.append(
                    f"The scan lacks the tables of {'/'.join(path)}. Turn on detailed metadata "
                    "and expressions in the admin API's settings, and refresh the model."
                )
            tables = [_table(table) for table in dataset.get("tables") or []]
            models[dataset.get("id")] = Model(dataset | {"tables": tables}, path, source, flows)
    for workspace in workspaces:
        for folder in ("reports", "dashboards"):
            for view in workspace.get(folder) or []:
                place = (_name(workspace), folder)
                name = view["id"] if (*place, _name(view)) in paths else _name(view)
                paths.add((*place, name))
                _add_view(view, (*place, name), models, flows)


def _name(item: Json) -> str:
    return str(item.get("name") or item.get("displayName") or item["id"])


def _table(table: Json) -> Json:
    kinds = {column.get("columnType") for column in table.get("columns") or []}
    kind = "calculated" if "CalculatedTableColumn" in kinds else "m"
    partitions = [{"source": each | {"type": kind}} for each in table.get("source") or []]
    return {"partitions": partitions} | table


def _add_view(view: Json, path: tuple[str, ...], models: dict[str, Model], flows: Flows) -> None:
    node = flows.outside(Kind.EXPOSURE, "powerbi", *path, owner=view.get("createdBy"))
    flows.gap(node.id, "the scanner does not say which fields it shows, so it may use any")
    for id in filter(None, (each.get("datasetId") for each in (view, *(view.get("tiles") or [])))):
        if id not in models:
            flows.gap(node.id, "its model is not in the scan")
        for table in models[id].tables.values() if id in models else ():
            flows.reads(node, table)
