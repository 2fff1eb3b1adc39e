"""The least that a Databricks principal needs in order to run `lineage`."""

from collections.abc import Iterable, Iterator

from fivetran_lineage.warehouses.databricks.sql import LEGACY_CATALOG, quote
from fivetran_lineage.warehouses.snowflake.role import Used

GROUP = "fivetran_lineage"


def grant_script(used: Used) -> list[str]:
    """A grant on a schema reaches its later tables too, so it outlasts dbt's rebuilds."""
    home, ours, refilled, theirs = map(
        _schemas, ([used.store], used.models, used.refilled, used.described)
    )
    catalogs = {schema[:1] for schema in home | ours | theirs}
    return [
        f"-- For a group named {GROUP}, which also needs CAN USE on the SQL warehouse.",
        "-- The names, types, comments and tags of your columns, and none of their rows.",
        *_grants("use catalog, browse", catalogs),
        "-- The store, and the package's models.",
        *_grants("use schema, select, modify", home | refilled),
        *_grants("use schema, select", ours - home - refilled),
        "-- Tags, on objects that others own.",
        *_grants("use schema, apply tag", theirs),
        "-- Comments on tables. MODIFY also lets it write rows. Only an owner comments on a view.",
        *(f"-- {grant}" for grant in _grants("modify", theirs)),
    ]


def _schemas(relations: Iterable[str]) -> set[tuple[str, ...]]:
    """Unity Catalog allows no dot in a name."""
    found = {tuple(name.replace("`", "").lower().split(".")[:2]) for name in relations}
    return {schema for schema in found if schema[0] != LEGACY_CATALOG}


def _grants(privileges: str, places: Iterable[tuple[str, ...]]) -> Iterator[str]:
    for place in sorted(places):
        kind = "catalog" if len(place) == 1 else "schema"
        yield f"grant {privileges} on {kind} {quote(*place)} to {quote(GROUP)};"
