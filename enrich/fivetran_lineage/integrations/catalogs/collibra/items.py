"""What Collibra should hold: its assets, and the files of technical lineage that Edge reads."""

import json
from collections.abc import Iterator
from enum import IntEnum
from pathlib import Path

from fivetran_lineage.glossary.catalogs.collibra import BUSINESS_TERM, DEFINITION
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.catalogs.shared.catalog import Change, Item
from fivetran_lineage.integrations.catalogs.shared.rich_text import as_html
from fivetran_lineage.integrations.export import Dataset, Export, Field
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import write_text
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.publish import CollibraSettings

_APPLICATION = "dbt-fivetran-lineage"
TYPES = {
    "Column": "00000000-0000-0000-0000-000000031008",
    "Table": "00000000-0000-0000-0000-000000031007",
    "Schema": "00000000-0000-0000-0001-000400000002",
    "Database": "00000000-0000-0000-0000-000000031006",
}
DESCRIPTION = "00000000-0000-0000-0000-000000003114"
_IS_PART_OF = "00000000-0000-0000-0000-000000007042"
_REPRESENTS = "00000000-0000-0000-0000-000000007038"
_TARGETS = "00000000-0000-0000-0000-000000007069"
SOURCES, TERMS = "Lineage sources", "Lineage terms"


class Names:
    """Full names as Edge makes them: connection>database>schema>table>column(column)."""

    def __init__(self, settings: CollibraSettings) -> None:
        self._settings = settings

    def is_crawled(self, dataset: Dataset) -> bool:
        is_mapped = dataset.kind == Kind.UPSTREAM and dataset.path[0] in self._settings.sources
        return dataset.is_in_warehouse or is_mapped

    def parts(self, dataset: Dataset) -> list[str]:
        if dataset.is_in_warehouse:
            return [self._settings.connection or "CONNECTION", *dataset.path]
        if self.is_crawled(dataset):
            return [*self._settings.sources[dataset.path[0]].split(">"), *dataset.path[1:]]
        return [dataset.system, *dataset.path]

    def full(self, dataset: Dataset, field: Field | None = None) -> str:
        return ">".join(self.parts(dataset)) + (f">{field.name}(column)" if field else "")


def write_technical_lineage(folder: Path, export: Export, names: Names) -> None:
    types = {name: {"uuid": id} for name, id in TYPES.items()}
    metadata = {"version": 3, "application_name": _APPLICATION, "asset_types": types}
    hops = {
        (hop.from_field.id, hop.to_field.id): {
            "src": _column(names.parts(hop.dataset), hop.dataset, hop.from_field),
            "trg": _column(names.parts(dataset), dataset, hop.to_field),
        }
        for dataset in export.datasets
        for hop in dataset.inputs
        if hop.to_field
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if _is_anothers(folder):
            raise InputError(
                f"{folder} already holds other lineage files. Choose a folder for Collibra alone."
            )
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    write_text(folder / "metadata.json", json.dumps(metadata))
    write_text(folder / "lineage.json", json.dumps(list(hops.values())))


def _is_anothers(folder: Path) -> bool:
    metadata = folder / "metadata.json"
    if metadata.exists():
        return _APPLICATION.encode() not in metadata.read_bytes()
    return (folder / "lineage.json").exists()


def _column(parts: list[str], dataset: Dataset, field: Field) -> Json:
    database, schema, table = [dataset.system, *parts][-3:]
    return {
        "nodes": [{"name": database, "type": "Database"}, {"name": schema, "type": "Schema"}],
        "parent": {"name": table, "type": "Table"},
        "leaf": {"name": field.name, "type": "Column"},
    }


class Stage(IntEnum):
    DOMAINS = 0
    #: The tables that Edge does not crawl, and terms.
    ASSET = 1
    COLUMN = 2
    RELATION = 3
    TEXT = 4
    TAG = 5


def items(export: Export, names: Names) -> Iterator[Item]:
    """An asset is referred to by its full name, after the prefix that finds it and its siblings.

    A term has no prefix.
    """
    yield Item("domains", Stage.DOMAINS.value, [SOURCES, TERMS])
    for name, definition in export.terms.items():
        term = {"asset": ["", name], "label": name, "type": BUSINESS_TERM}
        yield Item(f"term {name}", Stage.ASSET.value, term)
        if definition:
            yield _text(["", name], DEFINITION, definition)
    for dataset in export.datasets:
        if dataset.fields and not names.is_crawled(dataset):
            yield from _assets(dataset, names)
        if dataset.fields or names.is_crawled(dataset):
            yield from _facts(dataset, names)


def _prefix(dataset: Dataset, names: Names) -> str:
    return ">".join(names.parts(dataset)[:-1]) + ">"


def _assets(dataset: Dataset, names: Names) -> Iterator[Item]:
    prefix, table = _prefix(dataset, names), names.full(dataset)
    content = {"asset": [prefix, table], "label": dataset.path[-1], "type": TYPES["Table"]}
    yield Item(table, Stage.ASSET.value, content)
    for field in dataset.fields.values():
        name = names.full(dataset, field)
        content = {"asset": [prefix, name], "label": field.name, "type": TYPES["Column"]}
        yield Item(name, Stage.COLUMN.value, content | {"table": table})


def _facts(dataset: Dataset, names: Names) -> Iterator[Item]:
    prefix = _prefix(dataset, names)
    if dataset.description:
        yield _text([prefix, names.full(dataset)], DESCRIPTION, dataset.description)
    for field in dataset.fields.values():
        asset = [prefix, names.full(dataset, field)]
        if field.description:
            yield _text(asset, DESCRIPTION, field.description)
        if field.term:
            yield _relation(["", field.term], _REPRESENTS, asset)
        if field.pii_class:
            tag = f"lineage_pii_{field.pii_class}".replace(" ", "_")
            yield Item(f"{tag} on {asset[1]}", Stage.TAG.value, {"asset": asset, "tag": tag})
    for hop in dataset.inputs:
        if hop.to_field:
            source = [_prefix(hop.dataset, names), names.full(hop.dataset, hop.from_field)]
            yield _relation(source, _TARGETS, [prefix, names.full(dataset, hop.to_field)])


def _text(asset: list[str], type: str, text: str) -> Item:
    content = {"asset": asset, "type": type, "text": as_html(text)}
    return Item(f"text of {asset[1]}", Stage.TEXT.value, content)


def _relation(source: list[str], type: str, target: list[str]) -> Item:
    content = {"asset": target, "type": type, "source": source}
    return Item(f"{source[1]} -> {target[1]}", Stage.RELATION.value, content)


def _domain(name: str, community: str) -> Json:
    return {"name": name, "community": {"name": community}}


def domain_commands(community: str) -> list[Json]:
    types = {SOURCES: "Physical Data Dictionary", TERMS: "Glossary"}
    return [{"resourceType": "Community", "identifier": {"name": community}}] + [
        {"resourceType": "Domain", "identifier": _domain(name, community), "type": {"name": type}}
        for name, type in types.items()
    ]


def asset_command(change: Change, community: str) -> Json:
    about = change.latest
    prefix, name = about["asset"]
    domain = _domain(SOURCES if prefix else TERMS, community)
    command: Json = {"resourceType": "Asset", "identifier": {"name": name, "domain": domain}}
    if not change.content:
        return command | {"status": {"name": "Obsolete"}}
    command |= {"displayName": about["label"], "type": {"id": about["type"]}}
    if table := about.get("table"):
        command["relations"] = {f"{_IS_PART_OF}:TARGET": [{"name": table, "domain": domain}]}
    return command


def text_command(content: Json, asset: Json) -> Json:
    attributes = {content["type"]: [{"value": content["text"]}]}
    return {"resourceType": "Asset", "identifier": asset, "attributes": attributes}


def relation_command(asset: Json, sources: list[tuple[str, Json]]) -> Json:
    relations: Json = {}
    for type, source in sources:
        relations.setdefault(f"{type}:SOURCE", []).append(source)
    return {"resourceType": "Asset", "identifier": asset, "relations": relations}
