"""Asks Tableau's Metadata API."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import Any, NamedTuple

from fivetran_lineage.io.environment import read_secure_url, read_variable
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.http import Http, HttpError, Paging
from fivetran_lineage.io.responses import Json

_AUTH = "/api/3.6/auth"
_BOOK = "workbook { name projectName owner { username } }"
_FIELD = """__typename id name upstreamFields { id }
  ... on CalculatedField { formula }
  ... on ColumnField { columns { name table { __typename id name
    ... on DatabaseTable { schema fullName connectionType
      database { name ... on DatabaseServer { hostName } } } } } }"""
_FIELDS = f"fields {{ {_FIELD} }}"
_ASKED = {
    "customSQLTables": "id name query connectionType "
    "database { name ... on DatabaseServer { hostName } }",
    "publishedDatasources": f"id name projectName {_FIELDS}",
    "embeddedDatasources": f"id name {_BOOK} {_FIELDS}",
    "sheets": f"id name {_BOOK} datasourceFields {{ id }} "
    "worksheetFields { name upstreamFields { id } }",
    "dashboards": f"id name {_BOOK} sheets {{ id }}",
}
#: The server cuts short a slow answer, or one of over 20,000 nodes. The page is then halved.
_LIMITS = ("NODE_LIMIT_EXCEEDED", "TIME_LIMIT_EXCEEDED")
_PAGE, _PAGE_OF_FIELDS = 20, 1_000
_PAGE_INFO = "pageInfo { hasNextPage endCursor }"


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
                nodes += _Lister(http, headers, kind, faults).nodes()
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


class _Page(NamedTuple):
    #: With `nodes` and `pageInfo`, if all went well.
    content: Json
    errors: list[Json]

    @property
    def is_cut(self) -> bool:
        return any((each.get("extensions") or {}).get("code") in _LIMITS for each in self.errors)


class _Lister:
    """Lists all of one kind, in answers that stay within the server's limits."""

    def __init__(self, http: Http, headers: dict[str, str], kind: str, faults: list[str]) -> None:
        self._http, self._headers, self._kind, self._faults = http, headers, kind, faults

    def nodes(self) -> Iterator[Json]:
        return self._paged(self._whole, _PAGE)

    def _paged(self, ask: Callable[[int, str | None], _Page], most: int) -> Iterator[Json]:
        cursor, size, paging = None, most, Paging()
        while True:
            while (page := ask(size, cursor)).is_cut and size > 1:
                size //= 2
            nodes, info = page.content.get("nodes"), page.content.get("pageInfo") or {}
            yield from nodes or []
            fault = f"Tableau listed only some of its {self._kind}."
            is_partial = page.errors or nodes is None or "hasNextPage" not in info
            if is_partial and fault not in self._faults:
                self._faults.append(fault)
            if not info.get("hasNextPage"):
                return
            cursor, size = info["endCursor"], min(most, size * 2)
            paging.note(nodes, cursor)

    def _whole(self, size: int, cursor: str | None) -> _Page:
        asked = _ASKED[self._kind]
        page = self._ask(asked, size, cursor)
        if not (page.is_cut and size == 1 and _FIELDS in asked):
            return page
        # One data source is too large by itself, so its fields come a page at a time.
        page = self._ask(asked.replace(_FIELDS, ""), 1, cursor)
        for source in page.content.get("nodes") or []:
            ask = partial(self._fields, source["id"], cursor)
            source["fields"] = list(self._paged(ask, _PAGE_OF_FIELDS))
        return page

    def _fields(self, id: str, cursor: str | None, size: int, after: str | None) -> _Page:
        listed = f"fieldsConnection(first: {size}, after: {json.dumps(after)})"
        page = self._ask(f"id {listed} {{ nodes {{ {_FIELD} }} {_PAGE_INFO} }}", 1, cursor)
        found = {each["id"]: each["fieldsConnection"] for each in page.content.get("nodes") or []}
        return _Page(found.get(id) or {}, page.errors)

    def _ask(self, asked: str, size: int, cursor: str | None) -> _Page:
        name = f"{self._kind}Connection"
        query = (
            f"query ($after: String) {{ {name}(first: {size}, after: $after) "
            f"{{ nodes {{ {asked} }} {_PAGE_INFO} }} }}"
        )
        body = {"query": query, "variables": {"after": cursor}}
        path = "/api/metadata/graphql"
        reply = self._http.send_idempotent("POST", path, json=body, headers=self._headers) or {}
        return _Page((reply.get("data") or {}).get(name) or {}, reply.get("errors") or [])
