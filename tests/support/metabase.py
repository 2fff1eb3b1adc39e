"""A Metabase on loopback, and the makings of its replies."""

import re
from urllib.parse import parse_qsl, urlsplit

from tests.support.server import JsonServer

ANA = {"id": 1, "email": "ana@example.com", "is_superuser": True}


def table(id, name, columns, schema="MART", **special):
    """Its fields are numbered from ten times its id. `special` adds keys to a field by name."""
    fields = [
        {"id": id * 10 + place, "name": each, "position": place, "base_type": "type/Text"}
        | special.get(each, {})
        for place, each in enumerate(columns.split())
    ]
    return {"id": id, "name": name, "schema": schema, "fields": fields}


def database(id, engine, tables, **details):
    details = {"password": "hunter2"} | details
    return {"id": id, "name": f"Db {id}", "engine": engine, "details": details, "tables": tables}


def card(id, query, database=1, **more):
    """From a legacy query's inner part, or from MBQL 5's stages."""
    if isinstance(query, list):
        whole = {"lib/type": "mbql/query", "stages": query}
    elif "native" in query:
        whole = {"type": "native", "native": {**query, "query": query["native"]}}
        del whole["native"]["native"]
    else:
        whole = {"type": "query", "query": query}
    whole["database"] = database
    own = {"id": id, "name": "Q", "type": "question", "dataset_query": whole, "creator": ANA}
    return own | more


def dashboard(id, *tiles, **more):
    return {"id": id, "name": "Board", "creator_id": 1, "dashcards": [*tiles]} | more


class Metabase(JsonServer):
    def __init__(self, **lists):
        super().__init__()
        self.lists = {"user": [ANA]} | lists
        #: The status that a path gets instead of its reply. A list leaves out what gets 403.
        self.refused = {}
        self.me = ANA

    def environment(self):
        return {"METABASE_URL": self.url, "METABASE_API_KEY": "right"}

    def answer(self, request):
        url = urlsplit(request.path)
        path = url.path.removeprefix("/api/")
        if (request.method, path) == ("POST", "session"):
            is_right = request.body == {"username": "ana", "password": "right"}
            return (200, {"id": "token"}, {}) if is_right else (401, {"errors": {}}, {})
        given = request.headers.get("x-api-key"), request.headers.get("x-metabase-session")
        if given not in (("right", None), (None, "token")):
            return 401, b"Unauthenticated", {}
        if request.method == "DELETE":
            return 204, b"", {}
        reply = self.refused.get(path) or self._reply(path, dict(parse_qsl(url.query)))
        return (reply, b"No.", {}) if isinstance(reply, int) else (200, reply, {})

    def _reply(self, path, query):
        if path == "user/current":
            return self.me
        if path == "collection":
            return [{"id": "root"}]
        if path == "collection/root/items":
            kinds = ("card", "dashboard")
            items = [{"id": each["id"], "model": k} for k in kinds for each in self._listed(k)]
            return {"data": items[int(query["offset"]) :][:1], "total": len(items)}
        kind, id = re.match(r"([\w-]+)/?(\d*)", path).groups()
        kind = kind.removeprefix("native-query-")
        if id:
            found = next((e for e in self.lists.get(kind, ()) if e["id"] == int(id)), None)
            return found | ({} if "metadata" in path else {"tables": None}) if found else 404
        brief = [
            {key: value for key, value in each.items() if key not in ("tables", "dashcards")}
            for each in self._listed(kind)
        ]
        return {"data": brief, "total": len(brief)} if kind == "database" else brief

    def _listed(self, kind):
        return [
            each
            for each in self.lists.get(kind, ())
            if not each.get("archived") and self.refused.get(f"{kind}/{each['id']}") != 403
        ]
