"""Asks Looker's API 4.0 for connections, user-defined dashboards and Looks."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple
from urllib.parse import quote

from fivetran_lineage.integrations.readers.looker.tables import Database
from fivetran_lineage.io.environment import read_secure_url, read_variable
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.http import Http, HttpError, Paging
from fivetran_lineage.io.responses import WRONG_SHAPE, Json

_VARIABLES = "LOOKERSDK_BASE_URL, LOOKERSDK_CLIENT_ID and LOOKERSDK_CLIENT_SECRET"
_PAGE = 100
#: Stands for the model of a tile that has SQL of its own.
SQL_RUNNER = "sql__"
#: By a part of Looker's name for the dialect.
_DIALECTS = {
    **{name: name for name in ("bigquery", "snowflake", "redshift", "postgres", "databricks")},
    **{name: name for name in ("mysql", "oracle", "teradata", "athena", "presto", "trino")},
    "mssql": "tsql",
}


class Content(NamedTuple):
    """A dashboard or a Look."""

    kind: str
    id: str
    title: str
    owner: str | None
    queries: list[Json]


class Instance(NamedTuple):
    databases: dict[str, Database]
    content: list[Content]


def ask(faults: list[str]) -> Instance | None:
    """None if no variable is set. What cannot be read is a fault, so nothing is removed."""
    instance, url = Instance({}, []), read_secure_url("LOOKERSDK_BASE_URL")
    id, secret = read_variable("LOOKERSDK_CLIENT_ID"), read_variable("LOOKERSDK_CLIENT_SECRET")
    if not (url and id and secret):
        if url or id or secret:
            raise InputError(f"Set all of {_VARIABLES} to read dashboards, or none of them.")
        return None
    api = _Api(url, {"client_id": id, "client_secret": secret}, faults)
    with api.reading("content"):
        api.log_in()
        instance.databases.update(api.databases())
        for kind in ("dashboards", "looks"):
            instance.content.extend(api.content(kind))
    api.close()
    return instance


class _Api:
    def __init__(self, url: str, credentials: dict[str, str], faults: list[str]) -> None:
        self._http = Http(f"{url.rstrip('/').removesuffix('/api/4.0')}/api/4.0", None)
        self._credentials, self._faults = credentials, faults
        self._headers: dict[str, str] = {}
        self._owners: dict[str, str | None] = {}

    @contextmanager
    def reading(self, what: str) -> Iterator[None]:
        try:
            yield
        except HttpError as error:
            advice = "" if self._headers else f" Check {_VARIABLES}."
            self._faults.append(f"Looker did not give its {what}: {error}.{advice}")
        except WRONG_SHAPE:
            self._faults.append(f"Looker's {what} came in a shape that is not its API's.")

    def log_in(self) -> None:
        self._headers = {}
        reply = self._http.send_idempotent("POST", "/login", data=self._credentials)
        self._headers = {"Authorization": f"Bearer {reply['access_token']}"}

    def close(self) -> None:
        if self._headers:
            with suppress(HttpError):
                self._http.send_idempotent("DELETE", "/logout", headers=self._headers)
        self._http.close()

    def databases(self) -> dict[str, Database]:
        found = {}
        for each in (
            self._if_allowed("/connections", "name,dialect_name,host,database,schema") or ()
        ):
            given = each.get("dialect_name") or ""
            dialect = next((ours for part, ours in _DIALECTS.items() if part in given), None)
            place = [each.get("database"), each.get("schema")]
            if dialect == "bigquery":  # Its host is the project, and its database the dataset.
                place = [each.get("host"), each.get("database")]
            elif dialect == "databricks":
                place = [None, each.get("database")]
            database, schema = (str(part) if part else None for part in place)
            found[each["name"]] = Database(dialect, database, schema)
        return found

    def content(self, kind: str) -> Iterator[Content]:
        for item in self._listed(kind):
            id = str(item["id"])
            with self.reading(f"{kind[:-1]} {id}"):
                if kind == "looks":
                    queries = [self._get(_path("looks", id), fields="query")["query"]]
                else:
                    queries = [*self._queries_of(id)]
                for query in queries:
                    names = (query["model"], *(query.get("fields") or ()))
                    if not all(name and isinstance(name, str) for name in names):
                        raise TypeError
                title = str(item.get("title") or id)
                yield Content(kind, id, title, self._owner(item.get("user_id")), queries)

    def _listed(self, kind: str) -> list[Json]:
        """A page may be short of the limit, so only an empty one ends the list."""
        items, paging = list[Json](), Paging()
        asked = {"fields": "id,title,user_id,deleted", "deleted": "false", "sorts": "id"}
        while page := self._get(f"/{kind}/search", **asked, limit=_PAGE, offset=len(items)):
            paging.note(page)
            items += page
        if page != []:
            raise TypeError
        return [item for item in items if not item.get("deleted")]

    def _queries_of(self, id: str) -> Iterator[Json]:
        board = self._get(_path("dashboards", id), fields="dashboard_elements,dashboard_filters")
        for tile in board["dashboard_elements"]:
            maker, look = tile.get("result_maker") or {}, tile.get("look") or {}
            queries = [maker.get("query") or tile.get("query") or look.get("query")]
            if merge := tile.get("merge_result_id") or maker.get("merge_result_id"):
                sources = self._get(_path("merge_queries", merge))["source_queries"]
                queries = [self._get(_path("queries", each["query_id"])) for each in sources]
            elif not queries[0] and (query := tile.get("query_id") or maker.get("query_id")):
                queries = [self._get(_path("queries", query))]
            if look.get("deleted"):
                continue
            yield from filter(None, queries)
            if maker.get("sql_query_id") and not queries[0]:
                yield {"model": SQL_RUNNER}
            for each in maker.get("filterables") or ():
                fields = [listen["field"] for listen in each.get("listen") or ()]
                if fields and each.get("model"):
                    yield {"model": each["model"], "view": each["view"], "filters": fields}
        for each in board.get("dashboard_filters") or ():
            if each.get("dimension") and each.get("explore") and each.get("model"):
                yield each | {"filters": [each["dimension"]]}

    def _owner(self, id: str | None) -> str | None:
        if id and id not in self._owners:
            user = self._if_allowed(_path("users", id), "email,display_name") or {}
            name = user.get("email") or user.get("display_name")
            self._owners[id] = str(name) if name else None
        return self._owners.get(id or "")

    def _if_allowed(self, path: str, fields: str) -> Any:
        """Looker answers 404 for what a user may not see."""
        try:
            return self._get(path, fields=fields)
        except HttpError as error:
            if error.status not in (403, 404):
                raise
            return None

    def _get(self, path: str, **params: str | int) -> Any:
        try:
            return self._http.send_idempotent("GET", path, params=params, headers=self._headers)
        except HttpError as error:
            if error.status != 401:
                raise
        self.log_in()  # A token lasts an hour.
        return self._http.send_idempotent("GET", path, params=params, headers=self._headers)


def _path(kind: str, id: object) -> str:
    return f"/{kind}/{quote(str(id), safe='')}"
