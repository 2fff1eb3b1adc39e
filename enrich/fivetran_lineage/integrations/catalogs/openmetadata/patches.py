"""Puts our text, tags, columns and column lineage beside other people's."""

from collections import defaultdict

from fivetran_lineage.integrations.catalogs.openmetadata.items import fqn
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


def column_pairs(
    edge: Json | None, source: Json, target: Json
) -> tuple[dict[str, list[str]], list[str]]:
    """The columns that lead into each, as it names them, and those that it lacks."""
    absent: list[str] = []
    places = {table["id"]: column_places(table) for table in (source, target)}

    def named(table: Json, names: list[str]) -> list[str]:
        found = {name: place_of(places[table["id"]], name) for name in names}
        absent.extend(f"{table['name']}.{name}" for name, at in found.items() if at is None)
        return [table["columns"][n]["fullyQualifiedName"] for n in found.values() if n is not None]

    columns = edge["columns"].items() if edge else ()
    pairs = {to: named(source, names) for name, names in columns for to in named(target, [name])}
    return pairs, absent


def spelled_pairs(edge: Json) -> dict[str, list[str]]:
    """As we spell them, which also serves for a column that is no longer there."""
    return {
        f"{edge['to']}.{fqn(to)}": [f"{edge['from']}.{fqn(name)}" for name in names]
        for to, names in edge["columns"].items()
    }


def merged_columns(held: Json, before: Json, wanted: Json, mark: str) -> list[Json]:
    """Our entries carry the mark, so one that another tool had made first is never taken out."""
    gone = _folded(before) - _folded(wanted)
    function, merged = f"-- {mark}", []
    present: defaultdict[str, set[str]] = defaultdict(set)
    for entry in held.get("columnsLineage") or []:
        to, names = entry.get("toColumn", ""), entry.get("fromColumns") or []
        if entry.get("function") != function:
            merged.append(entry)
        elif names := [name for name in names if (name.lower(), to.lower()) not in gone]:
            merged.append(entry | {"fromColumns": names})
        present[to].update(names)
    for to, names in wanted.items():
        if new := [name for name in names if name not in present[to]]:
            merged.append({"fromColumns": new, "toColumn": to, "function": function})
    return merged


def _folded(pairs: Json) -> set[tuple[str, str]]:
    return {(name.lower(), to.lower()) for to, names in pairs.items() for name in names}


def new_details(mark: str) -> Json:
    # A crawler may clear every edge of its own source, but never these.
    return {"source": "Manual", "description": mark}


def edge_body(source: str, target: str, details: Json) -> Json:
    ends = {"fromEntity": source, "toEntity": target}
    references = {end: {"id": id, "type": "table"} for end, id in ends.items()}
    return {"edge": references | {"lineageDetails": details}}
