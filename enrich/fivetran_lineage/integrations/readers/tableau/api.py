"""Asks Tableau's Metadata API."""

from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

from fivetran_lineage.io.environment import read_secure_url, read_variable
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.http import Http, HttpError, Paging

_AUTH = "/api/3.6/auth"
_BOOK = "workbook { name projectName owner { username } }"
_FIELDS = """id name fields { __typename id name upstreamFields { id }
  ... on CalculatedField { formula }
  ... on ColumnField { columns { name table { __typename id name
    ... on DatabaseTable { schema fullName connectionType
      database { name ... on DatabaseServer { hostName } } } } } } }"""
_ASKED = {
    "customSQLTables": "id name query connectionType "
    "database { name ... on DatabaseServer { hostName } }",
    "publishedDatasources": f"projectName {_FIELDS}",
    "embeddedDatasources": f"{_BOOK} {_FIELDS}",
    "sheets": f"id name {_BOOK} datasourceFields {{ id }} "
    "worksheetFields { name upstreamFields { id } }",
    "dashboards": f"id name {_BOOK} sheets {{ id }}",
}
#: The server cuts short an answer of over 20,000 nodes.
_PAGE = 20


def ask(faults: list[str]) -> dict[str, list[Any]]:
    url = read_secure_url("TABLEAU_SERVER")
    name, secret = read_variable("TABLEAU_TOKEN_NAME"), read_variable("TABLEAU_TOKEN_VALUE")
    if not (url and name and secret):
        raise InputError(
            "Give a .twb, .twbx or .tds file, or set TABLEAU_SERVER, TABLEAU_TOKEN_NAME, "
            "TABLEAU_TOKEN_VALUE and, unless it is the default one, TABLEAU_SITE."
        )
    with closing(Http(url, None)) as http:
        headers = {"X-Tableau-Auth": _sign_in(http, name, secret), "Accept": "application/json"}
        content: dict[str, list[Any]] = {kind: [] for kind in _ASKED}
        for kind, nodes in content.items():
            try:
                for page in _pages(http, headers, kind, faults):
                    nodes += page
            except HttpError as error:
                faults.append(f"Tableau did not list its {kind}: {error}.")
                break
        with suppress(HttpError):
            http.send_idempotent("POST", f"{_AUTH}/signout", headers=headers)
    return content


def _sign_in(http: Http, name: str, secret: str) -> str:
    site = {"contentUrl": read_variable("TABLEAU_SITE") or ""}
    given = {"personalAccessTokenName": name, "personalAccessTokenSecret": secret, "site": site}
    try:
        return str(http.post(f"{_AUTH}/signin", {"credentials": given})["credentials"]["token"])
    except HttpError as error:
        raise InputError(
            f"Cannot sign in to Tableau: {error}. Check TABLEAU_SERVER, TABLEAU_SITE and the token."
        ) from None


def _pages(http: Http, headers: dict[str, str], kind: str, faults: list[str]) -> Iterator[Any]:
    query = (
        f"query ($after: String) {{ {kind}Connection(first: {_PAGE}, after: $after) "
        f"{{ nodes {{ {_ASKED[kind]} }} pageInfo {{ hasNextPage endCursor }} }} }}"
    )
    cursor, paging = None, Paging()
    while True:
        body = {"query": query, "variables": {"after": cursor}}
        reply = (
            http.send_idempotent("POST", "/api/metadata/graphql", json=body, headers=headers) or {}
        )
        page = (reply.get("data") or {}).get(f"{kind}Connection") or {}
        yield page.get("nodes") or []
        info = page.get("pageInfo") or {}
        if reply.get("errors") or page.get("nodes") is None or "hasNextPage" not in info:
            faults.append(f"Tableau listed only some of its {kind}.")
        if not info.get("hasNextPage"):
            return
        cursor = info["endCursor"]
        paging.note(page["nodes"], cursor)
