"""What Atlan should hold, and the entities that it takes for that."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.integrations.catalogs.atlan.directory import (
    GLOSSARY_TYPE,
    TERM_TYPE,
    Names,
)
from fivetran_lineage.integrations.catalogs.shared.catalog import Change, Item, Outcome
from fivetran_lineage.integrations.catalogs.shared.merging import (
    Rejected,
    hops_by_source,
    is_overruled,
    merged_text,
)
from fivetran_lineage.integrations.export import Dataset, Export, Field
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.publish import AtlanSettings

TAGS, TERMS, TABLES, COLUMNS, NOTES, PROCESSES, COLUMN_PROCESSES = range(7)


class AtlanItems:
    def __init__(self, settings: AtlanSettings, export: Export) -> None:
        self._sources, self._export = settings.sources, export
        self._connection = settings.connection or f"default/{export.warehouse}/0"

    def items(self) -> Iterator[Item]:
        fields = (each for dataset in self._export.datasets for each in dataset.fields.values())
        for tag in sorted({tag for each in fields for tag in _tags(each)}):
            yield Item(f"tag {tag}", TAGS, {"name": tag})
        for term, definition in self._export.terms.items():
            yield Item(f"term {term}", TERMS, {"name": term, "description": definition})
        for dataset in self._export.datasets:
            if self._is_ours(dataset):
                yield from self._partial_assets(dataset)
            yield from self._notes(dataset)
            yield from self._processes(dataset)

    def _is_ours(self, dataset: Dataset) -> bool:
        is_crawled = dataset.kind == "upstream" and dataset.path[0] in self._sources
        return not (dataset.is_in_warehouse or is_crawled)

    def _name(self, dataset: Dataset) -> str:
        if dataset.is_in_warehouse:
            return "/".join((self._connection, *dataset.path))
        if not self._is_ours(dataset):
            return "/".join((self._sources[dataset.path[0]], *dataset.path[-2:]))
        *folders, table = (part.replace("%", "%25").replace("/", "%2F") for part in dataset.path)
        database = f"{self._export.project}.{dataset.system}"
        return "/".join((self._connection, database, ".".join(folders) or "default", table))

    def _asset(self, stage: int, kind: str, key: str, name: str, **attributes: Any) -> Item:
        attributes |= {
            "qualifiedName": key,
            "name": name,
            "connectionQualifiedName": self._connection,
            "connectorName": self._connection.split("/")[1],
        }
        return Item(key, stage, {"typeName": kind, "attributes": attributes})

    def _partial_assets(self, dataset: Dataset) -> Iterator[Item]:
        """A partial asset shows in lineage only, and needs no database or schema above it."""
        table = self._name(dataset)
        database, schema = table.split("/")[3:5]
        shared: Json = {"isPartial": True, "databaseName": database, "schemaName": schema}
        yield self._asset(TABLES, "Table", table, dataset.name, **shared)
        shared |= {"tableQualifiedName": table, "tableName": dataset.name, "table": table}
        for order, field in enumerate(dataset.fields.values(), 1):
            name = f"{table}/{field.name}"
            yield self._asset(COLUMNS, "Column", name, field.name, order=order, **shared)

    def _notes(self, dataset: Dataset) -> Iterator[Item]:
        table = self._name(dataset)
        notes: list[tuple[str, str | None, list[str], str | None]]
        notes = [(table, dataset.description, [], None)]
        notes += [
            (f"{table}/{each.name}", each.description, _tags(each), each.term)
            for each in dataset.fields.values()
        ]
        for name, description, tags, term in notes:
            if description or tags or term:
                content = {"asset": name, "description": description, "tags": tags, "term": term}
                yield Item(f"notes on {name}", NOTES, content)

    def _processes(self, dataset: Dataset) -> Iterator[Item]:
        """One for each pair of tables, so that a table that Atlan lacks holds up no other."""
        target = self._name(dataset)
        for each, hops in hops_by_source(dataset):
            source, columns = self._name(each), defaultdict(set)
            process = f"{self._connection}/{digest(self._export.project, source, target)}"
            ends: Json = {"inputs": [source], "outputs": [target]}
            name = f"{each.name} → {dataset.name}"
            yield self._asset(PROCESSES, "Process", process, name, **ends)
            for column, hop in hops:
                columns[column].add(f"{source}/{hop.from_field.name}")
            for column, inputs in columns.items():
                ends = {"inputs": sorted(inputs), "outputs": [f"{target}/{column}"]}
                names = (f"{process}-{digest(column)}", f"{name}.{column}")
                yield self._asset(
                    COLUMN_PROCESSES, "ColumnProcess", *names, process=process, **ends
                )


def _tags(field: Field) -> list[str]:
    labels = {"PII": field.pii_class, "PII handling": field.pii_handling}
    return [f"{label} {value}" for label, value in labels.items() if value]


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
