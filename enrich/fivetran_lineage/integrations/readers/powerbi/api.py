"""Asks Power BI's scanner API, which is a part of its admin API."""

from contextlib import closing
from typing import Any

from fivetran_lineage.io.environment import read_secure_url, read_variable
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.http import Http, HttpError
from fivetran_lineage.io.polling import poll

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
            reply = http.put_through(
                "POST",
                f"/{tenant}/oauth2/v2.0/token",
                data=form | {"grant_type": "client_credentials"},
            )
        except HttpError as error:
            raise InputError(f"Cannot sign in to Power BI: {error}. Check AZURE_*.") from None
    return str(reply["access_token"])
