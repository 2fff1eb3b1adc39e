"""Works a change into the aspects that DataHub holds, keeping all that others put there."""

import json

from fivetran_lineage.integrations.catalogs.shared.catalog import Change
from fivetran_lineage.io.responses import Json
from fivetran_lineage.sql.secrets.striking import is_as_recorded

US = "dbt-fivetran-lineage"
#: The aspects that each kind of item depends on.
READS = {
    "flow": ("dataFlowInfo", "status"),
    "job": ("dataJobInfo", "dataJobInputOutput", "status"),
    "notes": ("editableDatasetProperties", "editableSchemaMetadata"),
    "stub": ("datasetKey", "schemaMetadata", "status"),
    "tag": ("tagProperties",),
    "term": ("glossaryTermInfo",),
}
#: Marks a tag or a term that we put on a column.
_CONTEXT = json.dumps({"publisher": US})
#: A schema's `hash` says whether we made the dataset, or only gave it its columns.
_MADE, _FILLED = f"{US}:dataset", f"{US}:schema"
_STAMP = {"time": 0, "actor": f"urn:li:corpuser:{US}"}


class Merge:
    def __init__(self, change: Change, held: Json) -> None:
        self._now: Json = change.content or {}
        self._before: Json = change.previous or {}
        self._held = held
        #: What has someone else's text where ours would go.
        self.kept: list[str] = []

    def aspects(self) -> Json:
        """Those to write."""
        merge = {
            "flow": self._flow,
            "job": self._job,
            "notes": self._notes,
            "stub": self._stub,
            "tag": self._tag,
            "term": self._term,
        }[(self._now or self._before)["kind"]]
        return {name: new for name, new in merge().items() if new != self._held.get(name, {})}

    def _status(self) -> Json:
        """What a person has removed stays so when it merely changes.

        With no difference, an earlier run was cut off, and may have removed it.
        """
        if self._now and self._before and self._now != self._before:
            return {}
        return self._over("status", {"removed": not self._now})

    def _over(self, name: str, ours: Json) -> Json:
        return {name: self._held.get(name, {}) | ours}

    def _flow(self) -> Json:
        info = self._over("dataFlowInfo", {"name": self._now["name"]}) if self._now else {}
        return info | self._status()

    def _job(self) -> Json:
        if not (now := self._now):
            return self._status()
        info = {"name": now["name"], "type": {"string": "COMMAND"}, "flowUrn": now["flow"]}
        # An edge that a person draws is in `inputDatasetEdges`, which stays.
        lineage = self._over("dataJobInputOutput", now["lineage"])
        return self._over("dataJobInfo", info) | lineage | self._status()

    def _tag(self) -> Json:
        """Tags and terms are never retired, since people may have put them on other things."""
        is_new = self._now and "tagProperties" not in self._held
        return {"tagProperties": {"name": self._now["name"]}} if is_new else {}

    def _term(self) -> Json:
        if not (now := self._now):
            return {}
        held = self._held.get("glossaryTermInfo", {"name": now["name"], "termSource": "INTERNAL"})
        info = self._text(held, now, self._before, now["name"], "definition")
        return {"glossaryTermInfo": {"definition": ""} | info}

    def _stub(self) -> Json:
        """Column lineage is drawn only between schemas, and no crawler may know this system."""
        fresh = _FILLED if "datasetKey" in self._held else _MADE
        schema = self._held.get("schemaMetadata")
        mark = schema.get("hash") if schema else fresh
        if mark not in (_MADE, _FILLED) or not (self._now or schema):
            return {}
        status = self._status() if mark == _MADE else {}
        return status | ({"schemaMetadata": _schema(self._now, mark)} if self._now else {})

    def _notes(self) -> Json:
        held = self._held.get("editableDatasetProperties", {})
        table = self._text(held, self._now, self._before, "the table")
        schema = self._held.get("editableSchemaMetadata", {})
        fields = self._fields(schema.get("editableSchemaFieldInfo", []))
        columns = schema | {"editableSchemaFieldInfo": fields} if fields or schema else {}
        return {"editableDatasetProperties": table, "editableSchemaMetadata": columns}

    def _fields(self, held: list[Json]) -> list[Json]:
        now, before = self._now.get("fields", {}), self._before.get("fields", {})
        known = {each["fieldPath"] for each in held}
        merged = []
        for field in [*held, *({"fieldPath": path} for path in now if path not in known)]:
            path = field["fieldPath"]
            ours = now.get(path, {}), before.get(path, {})
            field = self._text(field, *ours, path)
            field = _labelled(field, *ours, "globalTags", "tags", "tag", {})
            field = _labelled(field, *ours, "glossaryTerms", "terms", "urn", {"auditStamp": _STAMP})
            merged.append(field)
        return merged

    def _text(
        self, held: Json, now: Json, before: Json, name: str, key: str = "description"
    ) -> Json:
        text, wanted, sent = held.get(key), now.get(key), before.get(key)
        if text and text != wanted and not is_as_recorded(text, sent):
            self.kept += [name] if wanted else []
            return held
        if wanted:
            return held | {key: wanted}
        return {k: value for k, value in held.items() if k != key} if text else held


def _labelled(
    field: Json, now: Json, before: Json, aspect: str, kind: str, key: str, empty: Json
) -> Json:
    wanted, held = now.get(kind, []), field.get(aspect, {}).get(kind, [])
    gone = [urn for urn in before.get(kind, []) if urn not in wanted]
    labels = [each for each in held if each[key] not in gone or each.get("context") != _CONTEXT]
    present = {each[key] for each in labels}
    labels += [{key: urn, "context": _CONTEXT} for urn in wanted if urn not in present]
    return field if labels == held else field | {aspect: field.get(aspect, empty) | {kind: labels}}


def _schema(stub: Json, mark: str) -> Json:
    unknown: Json = {"type": {"com.linkedin.schema.NullType": {}}}
    return {
        "schemaName": stub["name"],
        "platform": stub["platform"],
        "version": 0,
        "hash": mark,
        "platformSchema": {"com.linkedin.schema.OtherSchema": {"rawSchema": ""}},
        "fields": [
            {"fieldPath": path, "type": unknown, "nativeDataType": native}
            for path, native in stub["fields"]
        ],
    }
