"""Fivetran's REST API. It only ever sends GET."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from fivetran_lineage.io.environment import read_secure_url
from fivetran_lineage.io.http import Http, HttpError, Pace, Paging
from fivetran_lineage.io.responses import Json

_URL = "https://api.fivetran.com"
_LARGEST_PAGE = 1_000
_VERSION_2 = "application/json;version=2"


class Api:
    def __init__(self, key: str, secret: str, column_requests_per_minute: float) -> None:
        self._http = Http(_base_url(), (key, secret))
        self._source_pace = Pace(60 / column_requests_per_minute)

    def close(self) -> None:
        self._http.close()

    def check_key(self) -> None:
        self._data("account", "info")

    def groups(self) -> list[Json]:
        return list(self._items("groups"))

    def connections(self, group_id: str) -> list[Json]:
        return list(self._items("groups", group_id, "connections"))

    def destination(self, group_id: str) -> Json:
        """A destination has its group's id. A new group has none yet."""
        return self._optional("destinations", group_id, accept=_VERSION_2)

    def schemas(self, connection_id: str) -> Json:
        """Empty for a connection that has never synced, or whose connector has no such config."""
        return dict(self._optional("connections", connection_id, "schemas").get("schemas") or {})

    def columns(self, connection_id: str, schema: str, table: str) -> Json:
        """Every column of a table, by source names. This queries the customer's live source."""
        path = ("connections", connection_id, "schemas", schema, "tables", table, "columns")
        return dict(self._data(*path, pace=self._source_pace).get("columns") or {})

    def _items(self, *path: str) -> Iterator[Json]:
        params: dict[str, str | int] = {"limit": _LARGEST_PAGE}
        paging = Paging()
        while True:
            page = self._data(*path, params=params)
            paging.note(page["items"], page.get("next_cursor"))
            yield from page["items"]
            if not (cursor := page.get("next_cursor")):
                return
            params["cursor"] = cursor

    def _optional(self, *path: str, **options: Any) -> Json:
        try:
            return self._data(*path, **options)
        except HttpError as error:
            if error.status == 404:
                return {}
            raise

    def _data(self, *path: str, **options: Any) -> Json:
        # A table may be called "..", which must not climb the path.
        parts = (quote(part, safe="").replace(".", "%2E") for part in path)
        reply = self._http.get("/v1/" + "/".join(parts), **options)
        if not isinstance(reply, dict) or not isinstance(reply.get("data"), dict):
            raise HttpError("the answer holds no data")
        return dict(reply["data"])


def _base_url() -> str:
    return (read_secure_url("FIVETRAN_API_URL") or _URL).removesuffix("/v1")
