"""The least that a BigQuery principal needs in order to run `lineage`."""

from collections.abc import Iterable, Iterator

from fivetran_lineage.warehouses.snowflake.role import Used

_PRINCIPAL = "serviceAccount:lineage@PROJECT.iam.gserviceaccount.com"


def grant_script(used: Used) -> list[str]:
    """A grant on a dataset reaches its later tables too, so it outlasts dbt's rebuilds."""
    home, ours, refilled, theirs = map(
        _datasets, ([used.store], used.models, used.refilled, used.described)
    )
    return [
        "-- Put in your principal. It also needs roles/bigquery.jobUser on the project that pays.",
        "-- The store, and the package's models.",
        *_grants("dataEditor", home | refilled),
        *_grants("dataViewer", ours - home - refilled),
        "-- The names, types, descriptions and tags of your columns, and none of their rows.",
        "-- With this role on the whole project, they are read in one query.",
        *_grants("metadataViewer", theirs),
        "-- To write descriptions and labels, add a custom role with bigquery.tables.update.",
        "-- Policy tags also take bigquery.tables.setCategory and datacatalog.taxonomies.get.",
    ]


def _datasets(relations: Iterable[str]) -> set[tuple[str, ...]]:
    return {tuple(name.replace("`", "").rsplit(".", 2)[:2]) for name in relations}


def _grants(role: str, datasets: Iterable[tuple[str, ...]]) -> Iterator[str]:
    for project, name in sorted(datasets):
        yield f"grant `roles/bigquery.{role}` on schema `{project}`.`{name}` to '{_PRINCIPAL}';"
