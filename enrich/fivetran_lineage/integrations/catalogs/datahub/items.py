"""What DataHub should hold, under the names that its own crawlers give each thing."""

import re
from collections.abc import Iterator

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.catalogs.datahub.aspects import US
from fivetran_lineage.integrations.catalogs.shared.catalog import Item
from fivetran_lineage.integrations.export import Dataset, Export, Field, Input
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.publish import DataHubSettings

_RESERVED = str.maketrans({",": "%2C", "(": "%28", ")": "%29", "␟": "%E2%90%9F"})
#: Fivetran has a connector for each host of a database, such as aurora_postgres.
_PLATFORMS = {
    "postgres": "postgres",
    "mysql": "mysql",
    "aurora": "mysql",
    "maria": "mariadb",
    "sql_server": "mssql",
    "azure_sql": "mssql",
    "mongo": "mongodb",
    "salesforce_sandbox": "salesforce",
}


class Urns:
    """Names as DataHub's crawlers make them."""

    def __init__(self, export: Export, settings: DataHubSettings) -> None:
        self._settings = settings
        self.flow = f"urn:li:dataFlow:({US},{_encoded(export.project)},{settings.env})"
        self.datasets = {each.id: self._dataset(each) for each in export.datasets}

    def job(self, dataset: Dataset) -> str:
        return f"urn:li:dataJob:({self.flow},{_encoded(dataset.id)})"

    def path(self, dataset: Dataset, field: Field) -> str:
        is_folded = dataset.is_in_warehouse and dataset.system == "snowflake"
        return field.name.lower() if is_folded and self._settings.lowercase else field.name

    def field(self, dataset: Dataset, field: Field) -> str:
        path = _encoded(self.path(dataset, field))
        return f"urn:li:schemaField:({self.datasets[dataset.id]},{path})"

    def _dataset(self, dataset: Dataset) -> str:
        settings, prefix, name = self._settings, None, ".".join(filter(None, dataset.path))
        if dataset.is_in_warehouse:
            prefix, name = settings.platform_instance, name.lower() if settings.lowercase else name
        elif dataset.is_in_bucket:
            name = "/".join(dataset.path).rstrip("/")
        elif dataset.kind == Kind.UPSTREAM and dataset.path[1:]:
            connection, *rest = dataset.path
            is_flat = platform_urn(dataset).endswith(":salesforce")
            prefix = settings.sources.get(connection, "" if is_flat else connection)
            name = ".".join(rest[-1:] if is_flat else rest)
        name = _encoded(f"{prefix}.{name}" if prefix else name)
        return f"urn:li:dataset:({platform_urn(dataset)},{name},{settings.env})"


def platform_urn(dataset: Dataset) -> str:
    if dataset.system == "gs":
        return "urn:li:dataPlatform:gcs"
    known = (name for part, name in _PLATFORMS.items() if part in dataset.system)
    return f"urn:li:dataPlatform:{_encoded(next(known, dataset.system))}"


def tag_urn(name: str) -> str:
    return f"urn:li:tag:{_encoded(name)}"


def term_urn(name: str) -> str:
    return "urn:li:glossaryTerm:" + _encoded(re.sub(r"\s+", "-", name))


def _encoded(name: str) -> str:
    return name.translate(_RESERVED)


def items(export: Export, settings: DataHubSettings) -> Iterator[Item]:
    urns = Urns(export, settings)
    yield _item("flow", urns.flow, 0, name=export.project)
    for name, definition in export.terms.items():
        yield _item("term", term_urn(name), 0, name=name, definition=definition or "")
    tags = {t for each in export.datasets for f in each.fields.values() for t in _tags(f)}
    yield from (_item("tag", tag_urn(name), 0, name=name) for name in sorted(tags))
    for dataset in export.datasets:
        # DataHub's dbt crawler makes an exposure a dashboard, with its lineage.
        if dataset.kind != Kind.EXPOSURE or dataset.fields:
            yield from _dataset_items(dataset, urns)


def _dataset_items(dataset: Dataset, urns: Urns) -> Iterator[Item]:
    urn = urns.datasets[dataset.id]
    fields = {urns.path(dataset, field): field for field in dataset.fields.values()}
    if not dataset.is_in_warehouse:
        types = [[path, field.data_type or ""] for path, field in fields.items()]
        yield _item("stub", urn, 1, name=dataset.name, platform=platform_urn(dataset), fields=types)
    notes = {
        path: {
            "description": field.description,
            "tags": [tag_urn(name) for name in _tags(field)],
            "terms": [term_urn(field.term)] if field.term else [],
        }
        for path, field in fields.items()
        if field.description or field.term or field.pii_class
    }
    if notes or dataset.description:
        yield _item("notes", urn, 2, description=dataset.description, fields=notes)
    if dataset.upstream or dataset.inputs_from_others():
        lineage = _lineage(dataset, urns)
        yield _item("job", urns.job(dataset), 3, name=dataset.name, flow=urns.flow, lineage=lineage)


def _lineage(dataset: Dataset, urns: Urns) -> Json:
    into: dict[Field | None, list[Input]] = {}
    inputs = dataset.inputs_from_others()
    for hop in inputs:
        into.setdefault(hop.to_field, []).append(hop)

    def read(hops: list[Input]) -> list[str]:
        return sorted({urns.field(hop.dataset, hop.from_field) for hop in hops})

    tables = [*dataset.upstream, *(hop.dataset for hop in inputs)]
    return {
        "inputDatasets": sorted({urns.datasets[each.id] for each in tables}),
        "outputDatasets": [urns.datasets[dataset.id]],
        # DataHub has no edge from a column to a table's rows.
        "inputDatasetFields": read(into.get(None, [])),
        "fineGrainedLineages": [
            {
                "upstreamType": "FIELD_SET",
                "upstreams": read(hops),
                "downstreamType": "FIELD",
                "downstreams": [urns.field(dataset, field)],
                "transformOperation": ", ".join(sorted({hop.role.upper() for hop in hops})),
                "confidenceScore": 1.0,
            }
            for field, hops in into.items()
            if field
        ],
    }


def _item(kind: str, urn: str, stage: int, **content: object) -> Item:
    return Item(f"{kind} {urn}", stage, {"kind": kind, "urn": urn, **content})


def _tags(field: Field) -> list[str]:
    values = {"pii": field.pii_class, "pii_handling": field.pii_class and field.pii_handling}
    return [f"{name}:{value}" for name, value in values.items() if value]
