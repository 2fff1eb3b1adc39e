"""What DataHub's crawlers call each thing."""

import re

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.catalogs.datahub.aspects import US
from fivetran_lineage.integrations.export import Dataset, Export, Field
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
