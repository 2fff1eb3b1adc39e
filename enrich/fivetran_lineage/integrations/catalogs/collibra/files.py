"""Collibra's custom technical lineage, which no API takes: Edge reads it from a folder."""

import json
from pathlib import Path

from fivetran_lineage.integrations.catalogs.collibra.names import Names
from fivetran_lineage.integrations.export import Dataset, Export, Field
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import write_text
from fivetran_lineage.io.responses import Json

_APPLICATION = "dbt-fivetran-lineage"
TYPES = {
    "Column": "00000000-0000-0000-0000-000000031008",
    "Table": "00000000-0000-0000-0000-000000031007",
    "Schema": "00000000-0000-0000-0001-000400000002",
    "Database": "00000000-0000-0000-0000-000000031006",
}


def write_technical_lineage(folder: Path, export: Export, names: Names) -> None:
    types = {name: {"uuid": id} for name, id in TYPES.items()}
    metadata = {"version": 3, "application_name": _APPLICATION, "asset_types": types}
    hops = {
        (hop.from_field.id, hop.to_field.id): {
            "src": _column(names.parts(hop.dataset), hop.dataset, hop.from_field),
            "trg": _column(names.parts(dataset), dataset, hop.to_field),
        }
        for dataset in export.datasets
        for hop in dataset.inputs
        if hop.to_field
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if _is_anothers(folder):
            raise InputError(f"{folder} holds other lineage. Give Collibra's a folder of its own.")
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    write_text(folder / "metadata.json", json.dumps(metadata))
    write_text(folder / "lineage.json", json.dumps(list(hops.values())))


def _is_anothers(folder: Path) -> bool:
    metadata = folder / "metadata.json"
    if metadata.exists():
        return _APPLICATION.encode() not in metadata.read_bytes()
    return (folder / "lineage.json").exists()


def _column(parts: list[str], dataset: Dataset, field: Field) -> Json:
    database, schema, table = [dataset.system, *parts][-3:]
    return {
        "nodes": [{"name": database, "type": "Database"}, {"name": schema, "type": "Schema"}],
        "parent": {"name": table, "type": "Table"},
        "leaf": {"name": field.name, "type": "Column"},
    }
