"""The kinds of `lineage ingest`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fivetran_lineage.integrations.readers.ingest.flows import Flows
    from fivetran_lineage.settings.ingest import Source

#: Each has its evidence, and a function `read(source, flows)` in the module of its name or, if it
#: needs a folder, in that folder's `reader`.
KINDS = {
    "airbyte": "api",
    "airflow": "etl",
    "databricks": "query_log",
    "dbt-cloud": "sql",
    "informatica": "etl",
    "manta": "etl",
    "manual": "manual",
    "openlineage": "etl",
    "powerbi": "bi",
    "query-log": "query_log",
    "sql": "sql",
    "tableau": "bi",
    "talend": "etl",
}


def read(source: "Source", flows: "Flows") -> None:
    module = import_module(f"{__package__}.{source.kind.replace('-', '_')}")
    if hasattr(module, "__path__"):
        module = import_module(f"{module.__name__}.reader")
    module.read(source, flows)
