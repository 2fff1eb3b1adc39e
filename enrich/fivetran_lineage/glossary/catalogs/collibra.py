"""Collibra's REST API: the sign-in, paging, and its business terms."""

from collections.abc import Iterator
from typing import Any

from fivetran_lineage.glossary.model import CatalogTerm
from fivetran_lineage.io.environment import read_secure_url, read_variable, required
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.http import Http, HttpError, Paging

URL = "COLLIBRA_URL"
CREDENTIALS = (
    "COLLIBRA_USERNAME and COLLIBRA_PASSWORD, or COLLIBRA_CLIENT_ID and COLLIBRA_CLIENT_SECRET"
)
ROOT = "/rest/2.0"
#: The ids of the packaged types are the same in every instance, though their names may not be.
BUSINESS_TERM = "00000000-0000-0000-0000-000000011001"
DEFINITION = "00000000-0000-0000-0000-000000000202"
_PAGE = 1_000


def address() -> str | None:
    url = read_secure_url(URL)
    return url and url.removesuffix(ROOT)


def _pair(first: str, second: str) -> tuple[str, str] | None:
    name, secret = read_variable(first), read_variable(second)
    return (name, secret) if name and secret else None


class Api:
    def __init__(self) -> None:
        url = required(URL, "https://NAME.collibra.com", address())
        self._client = _pair("COLLIBRA_CLIENT_ID", "COLLIBRA_CLIENT_SECRET")
        login = self._client or _pair("COLLIBRA_USERNAME", "COLLIBRA_PASSWORD")
        if not login:
            raise InputError(f"Collibra needs a sign-in. Set {CREDENTIALS}.")
        self._http = Http(url, login if login is not self._client else None)
        self._headers: dict[str, str] = {}

    def close(self) -> None:
        self._http.close()

    def ask(self, method: str, path: str, **options: Any) -> Any:
        if self._headers or not self._client:
            try:
                return self._http.send_idempotent(method, path, headers=self._headers, **options)
            except HttpError as error:
                # An application's token lasts for minutes, and an import may take longer.
                if error.status != 401 or not self._client:
                    raise
        self._headers = {"Authorization": f"Bearer {self._token(*self._client)}"}
        return self._http.send_idempotent(method, path, headers=self._headers, **options)

    def find(self, resource: str, **filters: str) -> Iterator[Any]:
        cursor, paging = "", Paging()
        while True:
            params = filters | {"limit": str(_PAGE), "cursor": cursor}
            page = self.ask("GET", f"{ROOT}/{resource}", params=params)
            paging.note(page["results"], page.get("nextCursor"))
            yield from page["results"]
            if not (cursor := page.get("nextCursor")):
                return

    def terms(self) -> list[CatalogTerm]:
        found = self.find("attributes", typeIds=DEFINITION)
        definitions = {each["asset"]["id"]: each["value"] for each in found}
        return [
            CatalogTerm(
                term.get("displayName") or term["name"],
                definitions.get(term["id"]) or "",
                term["status"]["name"],
            )
            for term in self.find("assets", typeIds=BUSINESS_TERM)
        ]

    def _token(self, id: str, secret: str) -> str:
        form = {"grant_type": "client_credentials", "client_id": id, "client_secret": secret}
        try:
            return str(
                self._http.send_idempotent("POST", "/rest/oauth/v2/token", data=form)[
                    "access_token"
                ]
            )
        except HttpError as error:
            # OAuth may refuse with 400, which elsewhere means one bad item.
            raise (HttpError(str(error), 401) if error.status in (400, 404) else error) from None
