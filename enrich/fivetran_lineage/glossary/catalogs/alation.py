"""Alation's REST API: the sign-in, paging, and its glossary terms."""

from collections.abc import Iterator
from typing import Any

from fivetran_lineage.glossary.model import CatalogTerm
from fivetran_lineage.io.environment import read_secure_url, read_variable, required
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.http import Http, HttpError, Paging

URL = "ALATION_BASE_URL"
CREDENTIALS = "ALATION_REFRESH_TOKEN and ALATION_USER_ID, or ALATION_API_TOKEN"
ROOT = "/integration/v2"
#: An instance may give fewer than were asked for, so only a page under its default is the last.
_PAGE, _DEFAULT_PAGE = 1_000, 100


def address() -> str | None:
    return read_secure_url(URL)


class Api:
    def __init__(self) -> None:
        url = required(URL, "https://NAME.alationcloud.com", address())
        self._token = read_variable("ALATION_API_TOKEN")
        self._refresh = read_variable("ALATION_REFRESH_TOKEN")
        self._user = read_variable("ALATION_USER_ID") or ""
        if not (self._token or (self._refresh and self._user.isdecimal())):
            raise InputError(f"Alation needs a sign-in. Set {CREDENTIALS}. The id is a number.")
        self._http = Http(url, None)

    def close(self) -> None:
        self._http.close()

    def ask(self, method: str, path: str, **options: Any) -> Any:
        self._token = self._token or self._access_token()
        return self._http.send_idempotent(method, path, headers={"Token": self._token}, **options)

    def find(self, resource: str, **filters: str | int) -> Iterator[Any]:
        skip, paging = 0, Paging()
        while True:
            params = filters | {"limit": _PAGE, "skip": skip}
            page = self.ask("GET", f"{ROOT}/{resource}/", params=params)
            paging.note([each["id"] for each in page])
            yield from page
            if len(page) < _DEFAULT_PAGE:
                return
            skip += len(page)

    def terms(self) -> list[CatalogTerm]:
        return [
            CatalogTerm(term["title"] or "", term.get("description") or "")
            for term in self.find("term", deleted="false")
            if not term.get("deleted")
        ]

    def _access_token(self) -> str:
        body = {"refresh_token": self._refresh, "user_id": int(self._user)}
        try:
            reply = self._http.send_idempotent(
                "POST", "/integration/v1/createAPIAccessToken/", json=body
            )
        except HttpError as error:
            # A malformed token gets 400, which elsewhere means one bad item.
            raise (HttpError(str(error), 401) if error.status in (400, 404) else error) from None
        return str(reply["api_access_token"])
