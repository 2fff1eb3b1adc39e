"""What OpenMetadata should hold, under the names that its crawlers give."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from fivetran_lineage.integrations.catalogs.shared.catalog import Item
from fivetran_lineage.integrations.catalogs.shared.merging import hops_by_source
from fivetran_lineage.integrations.export import Dataset, Export, Field
from fivetran_lineage.settings.publish import OpenMetadataSettings

TOP, MIDDLE, SCHEMAS, TABLES, NOTES, EDGES = range(6)
#: As its crawlers spell what a name may not hold.
_RESERVED = {
    "::": "colon",
    ">": "arrow",
    '"': "quote",
    "\n": "newline",
    "\r": "carriage_return",
    "\t": "tab",
}
_CLASSIFICATIONS = {
    "pii_class": "The kind of personal data that a column holds.",
    "pii_handling": "How a column's personal data is protected.",
}


def fqn(*names: str) -> str:
    return ".".join(f'"{name}"' if "." in name else name for name in map(_allowed, names))


def _allowed(name: str) -> str:
    for text, spelling in _RESERVED.items():
        name = name.replace(text, f"__reserved__{spelling}__")
    return name


class OpenMetadataItems:
    def __init__(self, settings: OpenMetadataSettings, export: Export) -> None:
        self._settings, self._export = settings, export
        #: Names the service and the glossary that we make.
        self._own = f"{export.project}_lineage"
        self._mark = f"Traced by dbt-fivetran-lineage in {export.project}."

    def items(self) -> Iterator[Item]:
        yield from self._vocabulary()
        for dataset in self._export.datasets:
            if self._is_ours(dataset):
                yield from self._assets(dataset)
            yield from self._notes(dataset)
            yield from self._edges(dataset)

    def _is_ours(self, dataset: Dataset) -> bool:
        is_crawled = dataset.kind == "upstream" and dataset.path[0] in self._settings.sources
        return not (dataset.is_in_warehouse or is_crawled)

    def _place(self, dataset: Dataset) -> tuple[str, str, str, str]:
        return self._own, dataset.system, "/".join(dataset.path[:-1]) or "default", dataset.path[-1]

    def _name(self, dataset: Dataset) -> str:
        if dataset.is_in_warehouse:
            return fqn(self._settings.service or self._export.warehouse, *dataset.path)
        if self._is_ours(dataset):
            return fqn(*self._place(dataset))
        return f"{self._settings.sources[dataset.path[0]]}.{fqn(*dataset.path[-2:])}"

    def _vocabulary(self) -> Iterator[Item]:
        fields = [each for dataset in self._export.datasets for each in dataset.fields.values()]
        for group, meaning in _CLASSIFICATIONS.items():
            for tag in sorted({getattr(each, group) for each in fields} - {None}):
                yield _entity(TOP, "classifications", [group], description=meaning)
                yield _entity(MIDDLE, "tags", [group, tag], classification=group, description=tag)
        for term, definition in self._export.terms.items():
            yield _entity(TOP, "glossaries", [self._own], description=self._mark)
            body = {"glossary": fqn(self._own), "description": definition or term}
            yield _entity(MIDDLE, "glossaryTerms", [self._own, term], **body)

    def _assets(self, dataset: Dataset) -> Iterator[Item]:
        place = self._place(dataset)
        service = {
            "serviceType": "CustomDatabase",
            "connection": {"config": {"type": "CustomDatabase"}},
        }
        columns = [
            {"name": _allowed(each.name), "dataType": "UNKNOWN"} for each in dataset.fields.values()
        ]
        table = {"databaseSchema": fqn(*place[:3]), "displayName": dataset.name, "columns": columns}
        yield _entity(TOP, "services/databaseServices", place[:1], **service)
        yield _entity(MIDDLE, "databases", place[:2], service=fqn(place[0]))
        yield _entity(SCHEMAS, "databaseSchemas", place[:3], database=fqn(*place[:2]))
        yield _entity(TABLES, "tables", place, tableType="External", **table)

    def _notes(self, dataset: Dataset) -> Iterator[Item]:
        columns = {
            _allowed(each.name): {"description": each.description, "tags": tags}
            for each in dataset.fields.values()
            if (tags := self._tags(each)) or each.description
        }
        if columns or dataset.description:
            name = self._name(dataset)
            content = {"table": name, "description": dataset.description, "columns": columns}
            yield Item(f"notes on {name}", NOTES, content)

    def _tags(self, field: Field) -> dict[str, str]:
        """The source of each, by its name."""
        values = ((group, getattr(field, group)) for group in _CLASSIFICATIONS)
        tags = {fqn(group, value): "Classification" for group, value in values if value}
        return tags | ({fqn(self._own, field.term): "Glossary"} if field.term else {})

    def _edges(self, dataset: Dataset) -> Iterator[Item]:
        for source, hops in hops_by_source(dataset):
            columns = defaultdict(set)
            for name, hop in hops:
                columns[_allowed(name)].add(_allowed(hop.from_field.name))
            ends = {"from": self._name(source), "to": self._name(dataset)}
            pairs = {name: sorted(names) for name, names in columns.items()}
            content = ends | {"columns": pairs, "mark": self._mark}
            yield Item(f"{ends['from']} -> {ends['to']}", EDGES, content)


def _entity(stage: int, kind: str, names: Sequence[str], **body: Any) -> Item:
    content = {"kind": kind, "fqn": fqn(*names), "body": {"name": _allowed(names[-1]), **body}}
    return Item(f"{kind} {content['fqn']}", stage, content)
