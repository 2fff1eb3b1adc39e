"""The targets of `lineage publish`, each with its module under this package."""

#: Each has a function `publisher`, which takes what is to be published, and gives a `Publisher`.
CATALOGS = {
    "alation": "catalogs.alation.catalog",
    "atlan": "catalogs.atlan.catalog",
    "collibra": "catalogs.collibra.catalog",
    "datahub": "catalogs.datahub.catalog",
    "horizon": "catalogs.horizon",
    "neo4j": "catalogs.neo4j.catalog",
    "openlineage": "catalogs.openlineage.catalog",
    "openmetadata": "catalogs.openmetadata.catalog",
    "unity": "catalogs.unity.catalog",
}
#: Each has a function `messenger`, which takes the settings, and gives `Routes` and a `Messenger`.
MESSENGERS = {
    "email": "notifiers.email",
    "jira": "notifiers.jira",
    "servicenow": "notifiers.servicenow",
    "slack": "notifiers.slack",
}
TARGETS = dict(sorted((CATALOGS | MESSENGERS).items()))
