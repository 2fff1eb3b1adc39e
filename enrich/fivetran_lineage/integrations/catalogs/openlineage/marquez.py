"""Marquez keeps of a dataset only what the last event said, so what it holds is sent back.

Any event that names a dataset replaces its description, and those of its fields. One that writes
to it also starts a version, which has no field or facet but that event's.
"""

import re
from urllib.parse import quote

from fivetran_lineage.integrations.catalogs.openlineage.items import PREFIX, US, facet, key_of
from fivetran_lineage.integrations.catalogs.shared.merging import lookup, merged_text
from fivetran_lineage.io.http import Http, HttpError
from fivetran_lineage.io.responses import Json

#: Marquez stores other characters of a namespace as `_`, and then matches no column under it.
_NOT_IN_NAMESPACE = re.compile(r"[^a-zA-Z0-9:/_.@+-]")


def is_marquez(http: Http, root: str) -> bool:
    try:
        reply = http.get(f"{root}/namespaces", {"limit": 1})
    except HttpError as error:
        # While a server is down nothing is known of it, and a wrong guess would erase texts.
        if error.status is None or error.status in (429, 502, 503, 504):
            raise
        return False
    return isinstance(reply, dict) and isinstance(reply.get("namespaces"), list)


class Marquez:
    def __init__(self, http: Http, root: str) -> None:
        self._http, self._root = http, root
        #: What was sent of each dataset that is only read, since it was last written.
        self._inputs: dict[str, Json] = {}

    def merged(self, name: Json, ours: Json, previous: Json, is_written: bool) -> Json:
        if is_written:
            self._inputs.pop(key_of(name), None)
            return self._merged(name, ours, previous, True)
        if key_of(name) not in self._inputs:
            self._inputs[key_of(name)] = self._merged(name, ours, previous, False)
        return self._inputs[key_of(name)]

    def _merged(self, name: Json, ours: Json, previous: Json, is_written: bool) -> Json:
        name = _storable(name)
        namespace, dataset = (quote(name[key], safe="") for key in ("namespace", "name"))
        held = lookup(self._http, f"{self._root}/namespaces/{namespace}/datasets/{dataset}") or {}
        facets = {
            key: each
            for key, each in (held.get("facets") or {}).items()
            if (is_written or key == "lifecycleStateChange")
            and US not in str(each.get("_producer"))
        }
        # It knows no `_deleted`. A facet that a new version lacks is gone, but with no run and
        # the same fields there is no new version, so tags that are ours are emptied.
        emptied = {key: each for key, each in ours.items() if key.endswith("tags")}
        facets = emptied | facets
        ours = {key: each for key, each in ours.items() if not each.get("_deleted")}
        facets |= {key: each for key, each in ours.items() if key != "tags" or key not in facets}
        if lineage := ours.get("columnLineage"):
            facets["columnLineage"] = _with_storable_inputs(lineage)
        fields = _fields(held.get("fields") or [], _fields_in(previous), _fields_in(ours))
        text = merged_text(held.get("description"), _text_in(previous), _text_in(ours))
        facets["schema"] = facet("schema", {"fields": fields})
        facets["documentation"] = text and facet("documentation", {"description": text})
        return name | {"facets": {key: each for key, each in facets.items() if each}}


def _storable(named: Json) -> Json:
    return named | {"namespace": _NOT_IN_NAMESPACE.sub("_", named["namespace"])}


def _with_storable_inputs(lineage: Json) -> Json:
    fields = {
        name: {"inputFields": list(map(_storable, each["inputFields"]))}
        for name, each in lineage["fields"].items()
    }
    return lineage | {"fields": fields, "dataset": list(map(_storable, lineage["dataset"]))}


def _text_in(facets: Json) -> str | None:
    found = facets.get(f"{PREFIX}documentation") or facets.get("documentation") or {}
    return found.get("description")


def _fields_in(facets: Json) -> dict[str, Json]:
    return {each["name"]: each for each in facets.get("schema", {}).get("fields", ())}


def _fields(held: list[Json], previous: dict[str, Json], ours: dict[str, Json]) -> list[Json]:
    """Another's type stays, since Marquez takes a field of another type for a second field."""
    theirs = {each["name"]: each for each in held}
    fields = []
    for name in theirs | ours:
        has, had, wanted = (each.get(name, {}) for each in (theirs, previous, ours))
        if had and not wanted:
            continue
        texts = (each.get("description") for each in (has, had, wanted))
        kind = merged_text(has.get("type"), had.get("type"), wanted.get("type"))
        entry = {"name": name, "type": kind, "description": merged_text(*texts)}
        fields.append({key: value for key, value in entry.items() if value})
    return fields
