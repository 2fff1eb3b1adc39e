"""Reads catalog.json, which stands in for the warehouse."""

from pathlib import Path

from fivetran_lineage.dbt.manifest import read_artifact
from fivetran_lineage.graph.relations import Catalog, Relation, RelationColumn, catalog_of
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.responses import Json


def read_catalog(path: Path) -> Catalog:
    if not path.is_file():
        raise InputError(f"There is no catalog at {path}. `dbt docs generate` writes one.")
    raw = read_artifact(path, "catalog")
    try:
        sections = (raw.get("sources") or {}, raw["nodes"])
        entries = (entry for section in sections for entry in section.values())
        # With no columns listed, the role could not see them. That does not mean there are none.
        return catalog_of(_relation(entry) for entry in entries if entry["columns"])
    except (KeyError, AttributeError, TypeError):
        raise InputError(f"{path} is damaged. Run `dbt docs generate` again.") from None


def _relation(entry: Json) -> Relation:
    about = entry["metadata"]
    columns = sorted(entry["columns"].values(), key=lambda column: column.get("index") or 0)
    if "." in "".join([column["name"] for column in columns]):
        names = {column["name"].lower() for column in columns}
        columns = [column for column in columns if not _is_struct_field(column["name"], names)]
    return Relation(
        about.get("database") or "",
        about["schema"],
        about["name"],
        "view" if "view" in (about.get("type") or "").lower() else "table",
        about.get("comment"),
        tuple(
            RelationColumn(
                column["name"], str(column.get("type") or "") or None, column.get("comment")
            )
            for column in columns
        ),
    )


def _is_struct_field(name: str, names: set[str]) -> bool:
    """BigQuery's catalog lists `address.city` beside `address`, but a star does not."""
    return "." in name and name.partition(".")[0].lower() in names
