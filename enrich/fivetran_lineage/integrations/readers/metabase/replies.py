"""What Metabase has said of each of its objects, and how saved replies are told apart."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.inputs import files_of, on_its_own, refuse
from fivetran_lineage.io.files import read_json
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.ingest import IngestSource

#: Each kind of object, by a key that no kind after it has. A `model` is only an entry of a list.
_SIGNS = {
    "dataset_query": "card",
    "model": "entry",
    "display": "card",
    "dashcards": "dashboard",
    "ordered_cards": "dashboard",
    "parameters": "dashboard",
    "engine": "database",
    "db_id": "table",
    "base_type": "field",
    "definition": "segment",
    "content": "snippet",
    "email": "user",
    "location": "collection",
    "can_write": "collection",
    "table_id": "field",
}
#: What a collection's list calls each kind of content.
MODELS = {"card": ("card", "dataset", "metric"), "dashboard": ("dashboard",)}


class Replies:
    def __init__(self) -> None:
        self.held: dict[str, dict[int, Json]] = defaultdict(dict)
        #: The kind and the id of each object that exists, and that the key may not see.
        self.denied: set[tuple[str, int]] = set()
        self.sees_everything = True

    def get(self, kind: str, id: int) -> Json | None:
        return self.held[kind].get(id)

    def all(self, kind: str) -> list[Json]:
        return list(self.held[kind].values())

    def add(self, kind: str, item: Json) -> None:
        """With the objects that come inside it."""
        if not isinstance(id := item["id"], int):
            raise TypeError(f"the id of a {kind} is no number")
        self.held[kind].setdefault(id, {}).update({k: v for k, v in item.items() if v is not None})
        if kind == "database":
            for table in item.get("tables") or ():
                self.add("table", {"db_id": id} | table)
        elif kind == "table":
            for field in item.get("fields") or ():
                field.setdefault("table_id", id)
                self.add("field", field)
            for inner in ("segment", "measure"):
                for each in item.get(f"{inner}s") or ():
                    self.add(inner, each)
        for key, inner in (("creator", "user"), ("last-edit-info", "user"), ("db", "database")):
            if isinstance(each := item.get(key), dict) and isinstance(each.get("id"), int):
                self.held[inner].setdefault(each["id"], each)


def saved(source: IngestSource, flows: Flows) -> Replies:
    replies = Replies()
    for path in files_of(source, ".json"):
        with on_its_own(flows, path):
            raw = read_json(path)
            found = list(_objects(raw))
            is_empty_list = (raw.get("data") if isinstance(raw, dict) else raw) == []
            if not found and not is_empty_list:
                refuse(path, "a saved reply of Metabase's API")
            for kind, item in found:
                with on_its_own(flows, Path(f"A {kind} in {path}")):
                    _add_saved(replies, kind, item)
    return replies


def _add_saved(replies: Replies, kind: str | None, item: Json) -> None:
    if kind == "entry":
        kind = next((kind for kind in MODELS if item["model"] in MODELS[kind]), None)
        item = {"id": item["id"], "name": item.get("name"), "archived": item.get("archived")}
    elif kind == "segment":
        definition = item["definition"]
        if any(stage.get("aggregation") for stage in definition.get("stages") or [definition]):
            kind = "measure" if "stages" in definition else "legacy-metric"
    if kind and kind != "collection":
        replies.add(kind, item)


def _objects(raw: object) -> Iterator[tuple[str, Json]]:
    """In a reply, a list of them, or an object that holds such lists."""
    if isinstance(raw, dict) and "id" in raw:
        if kind := next((kind for sign, kind in _SIGNS.items() if sign in raw), None):
            yield kind, raw
    elif isinstance(raw, dict | list):
        for each in raw.values() if isinstance(raw, dict) else raw:
            yield from _objects(each)
