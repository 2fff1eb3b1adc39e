"""The least that a Snowflake role needs in order to run `lineage`."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from fivetran_lineage.warehouses.snowflake.sql import tag_creation, tag_name

ROLE = "FIVETRAN_LINEAGE"

_PART = re.compile(r'"(?:[^"]|"")+"|[^.]+')
#: What shows each kind's columns without its rows. A grant on TABLES reaches no other kind.
_TO_SEE = {
    "tables": "references",
    "views": "references",
    "materialized views": "references",
    "iceberg tables": "references",
    "external tables": "references",
    "dynamic tables": "monitor",
}


class Used(NamedTuple):
    """Whole names of relations, quoted as dbt quotes them."""

    #: Any one table of the store.
    store: str
    #: The package's own models.
    models: list[str]
    #: Those of them that read the store, and that the user's project has made tables of.
    refilled: list[str]
    described: list[str]


def role_script(
    used: Used, tags: Mapping[str, str], warehouse: str | None, dbt_role: str | None
) -> list[str]:
    home = _schema(used.store)
    ours, refilled, theirs = (
        sorted(set(map(_schema, names)) - {home})
        for names in (used.models, used.refilled, used.described)
    )
    schemas = sorted({home, *ours, *theirs})
    return [
        f"create role if not exists {ROLE};",
        _grant("usage", f"warehouse {warehouse or '<warehouse>'}"),
        *(_grant("usage", f"database {database}") for database in _databases(schemas)),
        *(_grant("usage", f"schema {schema}") for schema in schemas),
        "-- Where a schema has future grants, Snowflake ignores those of its database.",
        "-- The store, and the package's models. A schema's future grants replace its database's,",
        "-- so repeat here any that other roles have on the database.",
        *_on_every("select, insert, update, delete", ["tables"], [home]),
        *_on_every("select", ["tables", "views"], ours),
        *_on_every("insert, delete", ["tables"], refilled),
        "-- The names, types and comments of your columns, and none of their rows.",
        *_on_metadata(theirs),
        *_tags(home, tags, dbt_role),
        "-- Masking policies, and other people's tags as evidence of personal data.",
        f"grant database role snowflake.governance_viewer to role {ROLE};",
        "-- Only an owner may comment. For each role whose tables should get comments:",
        f"-- grant role <owner> to role {ROLE};",
    ]


def _on_metadata(schemas: list[str]) -> Iterator[str]:
    """A future grant on a user's schema would switch off every role's on its database."""
    places = [
        *(("all", f"schema {schema}") for schema in schemas),
        *(("future", f"database {database}") for database in _databases(schemas)),
    ]
    for which, place in places:
        for kind, privilege in _TO_SEE.items():
            yield _grant(privilege, f"{which} {kind} in {place}")
    yield "-- For each schema that has future grants of its own, and each kind that they name:"
    yield f"-- {_grant('references', 'future tables in schema <schema>')}"


def _tags(home: str, tags: Mapping[str, str], dbt_role: str | None) -> Iterator[str]:
    """Made here, because Snowflake has no future grants on tags, and dbt's role needs one."""
    yield "-- Tags, on objects that other roles own."
    yield from (f"{tag_creation(home, name, meaning)};" for name, meaning in tags.items())
    yield _grant("apply tag", "account")
    yield "-- The post-hook sets them as dbt's role."
    is_known = dbt_role and dbt_role.upper() != ROLE
    for name in tags:
        grant = f"grant apply on tag {tag_name(home, name)} to role"
        yield f"{grant} {dbt_role};" if is_known else f"-- {grant} <dbt's role>;"


def _schema(relation: str) -> str:
    parts = _PART.findall(relation)[:2]
    return ".".join(part if part.startswith('"') else part.upper() for part in parts)


def _databases(schemas: list[str]) -> list[str]:
    return sorted({_PART.findall(schema)[0] for schema in schemas})


def _grant(privileges: str, on: str) -> str:
    return f"grant {privileges} on {on} to role {ROLE};"


def _on_every(privileges: str, kinds: list[str], schemas: list[str]) -> Iterator[str]:
    """Future ones too, since dbt drops a model's grants when it replaces the model."""
    for schema in schemas:
        for kind in kinds:
            yield _grant(privileges, f"all {kind} in schema {schema}")
            yield _grant(privileges, f"future {kind} in schema {schema}")
