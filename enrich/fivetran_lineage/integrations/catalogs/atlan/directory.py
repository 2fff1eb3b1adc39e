"""What Atlan calls the things that we know by name."""

from collections.abc import Iterable
from typing import Any

from more_itertools import sliced

from fivetran_lineage.integrations.catalogs.shared.merging import Rejected
from fivetran_lineage.io.http import Http, Pace
from fivetran_lineage.io.responses import Json

BULK_PATH, _SEARCH = "/api/meta/entity/bulk", "/api/meta/search/indexsearch"
TYPES_PATH = "/api/meta/types/typedefs"
#: The names in one search.
_SEARCHED = 100
_SECONDS_APART = 0.15
#: With these, people's tags and custom metadata stay.
_MERGE = {"appendTags": "true", "replaceTags": "false", "replaceBusinessAttributes": "false"}
TERM_TYPE, GLOSSARY_TYPE = "AtlasGlossaryTerm", "AtlasGlossary"
_READ_TYPES = ["Table", "View", "MaterialisedView", "SnowflakeDynamicTable", "Column"]


class Names:
    """Turns names into what Atlan calls things. This one is for a dry run, and cannot ask."""

    def asset(self, name: str) -> Json:
        kind = {6: "Table", 4: "Process"}.get(name.count("/") + 1, "Column")
        attributes = {"qualifiedName": name, "name": name.rpartition("/")[2]}
        return {"typeName": kind, "attributes": attributes}

    def tag(self, name: str) -> str | None:
        return f"{{{name}}}"

    def term(self, name: str) -> Json | None:
        return {"guid": f"{{{name}}}"}


class Directory(Names):
    """Remembers what it has read and written, since Atlan's search lags behind its writes."""

    def __init__(self, http: Http, glossary: str) -> None:
        self._http, self._pace, self._glossary_name = http, Pace(_SECONDS_APART), glossary
        self.assets: dict[str, Json] = {}
        self.terms: dict[str, Json | None] = {}
        self._tags: dict[str, str] | None = None
        self._glossary: Json | None = None

    def call(self, method: str, path: str, **options: Any) -> Any:
        return self._http.send_idempotent(method, path, self._pace, **options)

    def save(self, entities: list[Json]) -> list[Json]:
        """Returns those that are new."""
        reply = self.call("POST", BULK_PATH, json={"entities": entities}, params=_MERGE)
        return list((reply.get("mutatedEntities") or {}).get("CREATE", []))

    def _search(self, terms: dict[str, list[str]]) -> list[Json]:
        query = {"bool": {"filter": [{"terms": {key: values}} for key, values in terms.items()]}}
        body = {
            "dsl": {"from": 0, "size": 3 * _SEARCHED, "query": query},
            "attributes": ["name", "qualifiedName", "description"],
            "suppressLogs": True,
        }
        return list(self.call("POST", _SEARCH, json=body).get("entities") or [])

    def load(self, names: Iterable[str]) -> None:
        unknown = sorted({name for name in names if name not in self.assets})
        for searched in sliced(unknown, _SEARCHED):
            terms = {
                "qualifiedName": searched,
                "__typeName.keyword": [*_READ_TYPES, "Process", "ColumnProcess"],
            }
            # A view that became a table is there twice, and the live one counts.
            for each in sorted(self._search(terms), key=is_active):
                self.assets[each["attributes"]["qualifiedName"]] = each

    def asset(self, name: str) -> Json:
        if not is_active(self.assets.get(name, {})):
            raise Rejected(f"it has no asset {name}")
        return self.assets[name]

    def _named(self, kind: str, name: str, within: dict[str, list[str]]) -> Json | None:
        terms = {"__typeName.keyword": [kind], "name.keyword": [name], "__state": ["ACTIVE"]}
        return next(iter(self._search(terms | within)), None)

    def glossary(self, may_create: bool = False) -> Json | None:
        name = self._glossary_name
        self._glossary = self._glossary or self._named(GLOSSARY_TYPE, name, {})
        if not self._glossary and may_create:
            attributes = {"name": name, "qualifiedName": name}
            self._glossary = self.save([{"typeName": GLOSSARY_TYPE, "attributes": attributes}])[0]
        return self._glossary

    def term(self, name: str) -> Json | None:
        if name not in self.terms and (glossary := self.glossary()):
            within = {"__glossary": [glossary["attributes"]["qualifiedName"]]}
            self.terms[name] = self._named(TERM_TYPE, name, within)
        return self.terms.get(name)

    def tag(self, name: str) -> str | None:
        return self._known_tags().get(name)

    def _known_tags(self) -> dict[str, str]:
        if self._tags is None:
            self._tags = _tag_ids(self.call("GET", TYPES_PATH, params={"type": "classification"}))
        return self._tags

    def define_tags(self, definitions: list[Json]) -> None:
        if new := [each for each in definitions if not self.tag(each["displayName"])]:
            reply = self._http.post(TYPES_PATH, {"classificationDefs": new}, self._pace)
            self._known_tags().update(_tag_ids(reply))


def _tag_ids(reply: Json) -> dict[str, str]:
    return {each["displayName"]: each["name"] for each in reply.get("classificationDefs") or []}


def is_active(asset: Json) -> bool:
    return asset.get("status") == "ACTIVE"
