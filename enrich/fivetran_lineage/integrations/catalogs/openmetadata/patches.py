"""JSON patches that put our text, tags and columns beside other people's."""

from fivetran_lineage.integrations.catalogs.shared.merging import is_overruled, merged_text
from fivetran_lineage.io.responses import Json


def text_patch(path: str, held: Json, before: Json, wanted: Json) -> tuple[list[Json], list[str]]:
    """Also the name of what keeps someone else's text."""
    old, ours = held.get("description") or None, wanted.get("description")
    new = merged_text(old, before.get("description"), ours)
    if new == old:
        return [], [held.get("name", "")] if is_overruled(old, ours) else []
    operation = {"op": "add", "value": new} if new else {"op": "remove"}
    return [operation | {"path": f"{path}/description"}], []


def tag_label(name: str, source: str) -> Json:
    return {"tagFQN": name, "source": source, "labelType": "Automated", "state": "Confirmed"}


def tags_patch(path: str, held: Json, before: Json, wanted: Json) -> list[Json]:
    labels, ours = held.get("tags") or [], wanted.get("tags", {})
    gone = before.get("tags", {}).keys() - ours.keys()
    new = [tag for tag in labels if tag["tagFQN"] not in gone or tag["labelType"] != "Automated"]
    names = {tag["tagFQN"] for tag in new}
    new += [tag_label(name, source) for name, source in ours.items() if name not in names]
    return [{"op": "add", "path": f"{path}/tags", "value": new}] if new != labels else []


def columns_patch(held: Json, before: Json, wanted: Json) -> list[Json]:
    """A column cannot be deleted softly, so one with a description stays."""
    ours = {each["name"]: each for each in wanted.get("columns", [])}
    gone = {each["name"] for each in before.get("columns", [])} - ours.keys()
    columns = held.get("columns", [])
    new = [each for each in columns if each["name"] not in gone or each.get("description")]
    names = {each["name"] for each in new}
    new += [each for name, each in ours.items() if name not in names]
    return [{"op": "add", "path": "/columns", "value": new}] if new != columns else []


def column_places(table: Json) -> dict[str, int]:
    """Some of its crawlers fold the case of a column's name."""
    exact = {each["name"]: place for place, each in enumerate(table["columns"])}
    return {name.lower(): place for name, place in exact.items()} | exact


def place_of(places: dict[str, int], name: str) -> int | None:
    return places.get(name, places.get(name.lower()))
