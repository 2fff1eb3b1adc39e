"""Turns a change into the entity that Atlan takes."""

from fivetran_lineage.integrations.catalogs.atlan.directory import (
    GLOSSARY_TYPE,
    TERM_TYPE,
    Names,
)
from fivetran_lineage.integrations.catalogs.atlan.items import NOTES
from fivetran_lineage.integrations.catalogs.shared.catalog import Change, Outcome
from fivetran_lineage.integrations.catalogs.shared.merging import (
    Rejected,
    is_overruled,
    merged_text,
)
from fivetran_lineage.io.responses import Json


def names_needed(change: Change) -> list[str]:
    if change.stage == NOTES:
        return [change.latest["asset"]]
    given = change.content["attributes"]
    parents = [given[key] for key in ("table", "process") if key in given]
    # A partial asset that was archived may come back with a text on it.
    itself = [change.key] if change.stage < NOTES else []
    return [*itself, *parents, *given.get("inputs", ()), *given.get("outputs", ())]


def asset_entity(change: Change, names: Names, outcome: Outcome) -> Json:
    if change.stage == NOTES:
        return _notes(change, names, outcome)

    def reference(name: str) -> Json:
        kind = names.asset(name)["typeName"]
        return {"typeName": kind, "uniqueAttributes": {"qualifiedName": name}}

    given = change.content["attributes"]
    links: Json = {key: reference(given[key]) for key in ("table", "process") if key in given}
    links |= {key: [*map(reference, given[key])] for key in ("inputs", "outputs") if key in given}
    # The status restores one that was archived.
    return {**change.content, "status": "ACTIVE", "attributes": given | links}


def _description(change: Change, held: Json, outcome: Outcome) -> Json:
    """A person's text is in `userDescription`, which is never sent. This one may be a crawler's."""
    before, ours = ((each or {}).get("description") for each in (change.previous, change.content))
    old = held.get("description")
    new = merged_text(old, before, ours)
    if new == old and is_overruled(old, ours):
        outcome.kept[change.key] = "its description"
    return {"description": new} if new != old else {}


def term_entity(change: Change, held: Json | None, glossary: str, outcome: Outcome) -> Json:
    name = change.content["name"]
    # Atlan gives a new term a qualified name of its own.
    old = held["attributes"] if held else {"qualifiedName": name}
    anchor = {"typeName": GLOSSARY_TYPE, "guid": glossary}
    attributes = {"name": name, "qualifiedName": old["qualifiedName"], "anchor": anchor}
    return {"typeName": TERM_TYPE, "attributes": attributes | _description(change, old, outcome)}


def _notes(change: Change, names: Names, outcome: Outcome) -> Json:
    held = names.asset(change.latest["asset"])
    before, wanted = change.previous or {}, change.content or {}
    attributes = {key: held["attributes"][key] for key in ("qualifiedName", "name")}
    attributes |= _description(change, held["attributes"], outcome)
    links = _tag_links(before.get("tags", []), wanted.get("tags", []), names)
    links |= _term_links(before.get("term"), wanted.get("term"), names)
    return {"typeName": held["typeName"], "attributes": attributes} | links


def _tag_links(before: list[str], wanted: list[str], names: Names) -> Json:
    if absent := [tag for tag in wanted if not names.tag(tag)]:
        raise Rejected(f"it has no tag {absent[0]}")
    links = {
        # Each column is classified already, and a hashed one must not inherit its input's tag.
        "addOrUpdateClassifications": [
            {"typeName": names.tag(tag), "propagate": False} for tag in wanted
        ],
        "removeClassifications": [
            {"typeName": id} for tag in before if tag not in wanted and (id := names.tag(tag))
        ],
    }
    return {key: tags for key, tags in links.items() if tags}


def _term_links(before: str | None, wanted: str | None, names: Names) -> Json:
    if wanted and not names.term(wanted):
        raise Rejected(f"it has no term {wanted}")
    terms = {"append": wanted, "remove": before if before != wanted else None}
    return {
        f"{verb}RelationshipAttributes": {
            "meanings": [{"typeName": TERM_TYPE, "guid": term["guid"]}]
        }
        for verb, name in terms.items()
        if name and (term := names.term(name))
    }
