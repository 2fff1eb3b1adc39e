"""The targets of `lineage publish`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fivetran_lineage.integrations.publisher import Publisher, Sources

#: Each has a module under this package, with a function `publisher(sources)`.
TARGETS = {
    "alation": "catalogs.alation.catalog",
    "atlan": "catalogs.atlan.catalog",
    "collibra": "catalogs.collibra.catalog",
    "datahub": "catalogs.datahub.catalog",
    "email": "notifiers.email",
    "horizon": "catalogs.horizon",
    "jira": "notifiers.jira",
    "neo4j": "catalogs.neo4j.catalog",
    "openlineage": "catalogs.openlineage.catalog",
    "openmetadata": "catalogs.openmetadata.catalog",
    "servicenow": "notifiers.servicenow",
    "slack": "notifiers.slack",
    "unity": "catalogs.unity.catalog",
}


def publisher_for(target: str, sources: "Sources") -> "Publisher":
    publisher: Publisher = import_module(f"{__package__}.{TARGETS[target]}").publisher(sources)
    return publisher
