"""Metabase's API. Cards and dashboards are listed, and the rest is asked for when it is needed."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.inputs import on_its_own
from fivetran_lineage.integrations.readers.ingest.services import asking
from fivetran_lineage.integrations.readers.metabase.replies import MODELS, Replies
from fivetran_lineage.io.environment import read_secure_url, read_variable, required
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.http import Http, HttpError, Paging
from fivetran_lineage.io.responses import Json

_PAGE = 200
#: After so many objects in a row with no usable answer, the server is taken to be gone.
_MOST_SILENCES = 3
#: The paths that give one object, where they are not /api/KIND/ID. The first that answers counts.
_PATHS = {
    "database": ("database/{}/metadata", "database/{}"),
    "table": ("table/{}/query_metadata", "table/{}"),
    "snippet": ("native-query-snippet/{}",),
    "legacy-metric": ("legacy-metric/{}", "metric/{}"),
}
#: A query may name what the query builder hides.
_HIDDEN_TOO = {
    "database/{}/metadata": ("include_hidden", "include_sensitive_fields"),
    "table/{}/query_metadata": ("include_hidden_fields", "include_sensitive_fields"),
}
#: Lists give these in part. With this key, one is whole.
_WHOLE = {
    "card": ("dataset_query",),
    "dashboard": ("dashcards", "ordered_cards"),
    "database": ("tables",),
    "table": ("fields",),
}
_LISTS = {"database": "database", "segment": "segment", "snippet": "native-query-snippet"}


@contextmanager
def signed_in(flows: Flows) -> Iterator["Api"]:
    url = required(
        "METABASE_URL", "its address, or name saved replies", read_secure_url("METABASE_URL")
    )
    key = read_variable("METABASE_API_KEY")
    credentials = "METABASE_API_KEY" if key else "METABASE_USERNAME and METABASE_PASSWORD"
    with asking("Metabase", credentials), closing(Http(url, None)) as http:
        headers = {"X-API-Key": key} if key else {"X-Metabase-Session": _session(http)}
        try:
            yield Api(http, headers, flows)
        finally:
            if not key:
                with suppress(HttpError):  # It ends by itself in time.
                    http.send_idempotent("DELETE", "/api/session", headers=headers)


def _session(http: Http) -> str:
    user = read_variable("METABASE_USERNAME") or required(
        "METABASE_API_KEY", "an API key, or set METABASE_USERNAME and METABASE_PASSWORD"
    )
    body = {"username": user, "password": required("METABASE_PASSWORD", "that user's password")}
    try:
        return str(http.post("/api/session", body)["id"])
    except HttpError as error:
        # It is 400 after too many tries, and where passwords are turned off.
        raise HttpError(str(error), 401 if error.status == 400 else error.status) from None


class Api(Replies):
    def __init__(self, http: Http, headers: dict[str, str], flows: Flows) -> None:
        super().__init__()
        self._http, self._headers, self._flows = http, headers, flows
        self._listed: set[str] = set()
        self._silences = 0
        #: Each object that was asked for, with why it could not be had.
        self._asked: dict[tuple[str, int], str | None] = {}
        for kind in MODELS:
            for item in self._content(kind):
                with on_its_own(flows, Path(f"A {kind} in Metabase's list")):
                    self.add(kind, item)
        user = self._if_there("user/current")
        self.sees_everything = not user or user.get("is_superuser") is not False

    def all(self, kind: str) -> list[Json]:
        if kind in _LISTS and kind not in self._listed:
            self._listed.add(kind)
            for item in _items(self._if_there(_LISTS[kind]) or []):
                self.add(kind, item)
        return super().all(kind)

    def get(self, kind: str, id: int) -> Json | None:
        if kind in _LISTS:
            self.all(kind)
        held = super().get(kind, id)
        is_whole = held and any(key in held for key in _WHOLE.get(kind, ["id"]))
        if not is_whole and isinstance(id, int) and (kind, id) not in self._asked:
            self._asked[kind, id] = self._ask(kind, id)
        if why := self._asked.get((kind, id)):
            raise InputError(f"Metabase did not give the {kind} {id}: {why}.")
        return super().get(kind, id)

    def _ask(self, kind: str, id: int) -> str | None:
        """Returns what went wrong. A server that is gone, or a key that is, ends the whole read."""
        for path in _PATHS.get(kind, [f"{kind}/{{}}"]):
            try:
                reply = self._get(path.format(id), dict.fromkeys(_HIDDEN_TOO.get(path, ()), "true"))
            except HttpError as error:
                self._silences += error.status in (None, 429, 502, 503)
                if error.status == 401 or self._silences >= _MOST_SILENCES:
                    raise
                if error.status == 403:
                    self.denied.add((kind, id))
                elif error.status != 404:
                    return str(error)
            else:
                self._silences = 0
                if not isinstance(reply, dict):
                    return "the answer is not its API's"
                self.add(kind, reply | {"id": id})
                break
        return None

    def _content(self, kind: str) -> list[Json]:
        """The plain lists have no pages. Some versions lack one, and one bad card can fail one."""
        try:
            return _items(self._get(kind))
        except HttpError as error:
            if error.status not in (404, 500, 504):
                raise
        folders = dict.fromkeys(["root", *(each["id"] for each in _items(self._get("collection")))])
        return [
            {"id": item["id"], "name": item.get("name")}
            for folder in folders
            for item in self._entries(folder)
            if item["model"] in MODELS[kind]
        ]

    def _entries(self, folder: object) -> Iterator[Json]:
        offset, paging = 0, Paging()
        path = f"collection/{folder if isinstance(folder, int) else 'root'}/items"
        while True:
            try:
                reply = self._get(path, {"limit": _PAGE, "offset": offset})
            except HttpError as error:
                if error.status != 403:
                    raise
                self._flows.faults.append(f"Metabase does not show the collection {folder}.")
                return
            yield from (items := _items(reply))
            paging.note(items)
            offset += len(items)
            if not items or isinstance(reply, list) or offset >= reply["total"]:
                return

    def _if_there(self, path: str) -> Any:
        try:
            return self._get(path)
        except HttpError as error:
            if error.status not in (403, 404):
                raise
        return None

    def _get(self, path: str, query: Json | None = None) -> Any:
        return self._http.send_idempotent(
            "GET", f"/api/{path}", params=query, headers=self._headers
        )


def _items(reply: Any) -> list[Json]:
    items = reply["data"] if isinstance(reply, dict) else reply
    if not isinstance(items, list):
        raise TypeError("it is no list")
    return items
