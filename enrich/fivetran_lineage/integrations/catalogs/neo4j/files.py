"""The whole graph as CSV files for `neo4j-admin database import`."""

from collections.abc import Iterable
from pathlib import Path

from fivetran_lineage.integrations.catalogs.neo4j.graph import (
    COLUMN,
    NODES,
    RELATIONSHIPS,
    TABLE,
    rows,
)
from fivetran_lineage.integrations.export import Export
from fivetran_lineage.integrations.publisher import PublishContext, PublishReport, Request, Requests
from fivetran_lineage.io.errors import InputError

_Table = list[list[object]]


class ImportFiles:
    def __init__(self, context: PublishContext, folder: Path) -> None:
        self._context, self._folder = context, folder

    def plan(self) -> PublishReport:
        return self._report(self._changed())

    def publish(self) -> PublishReport:
        changed = self._changed()
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            for name, data in changed.items():
                (self._folder / name).write_bytes(data)
        except OSError as error:
            raise InputError(f"Cannot write to {self._folder}: {error.strerror}.") from None
        return self._report(changed)

    def _changed(self) -> dict[str, bytes]:
        files = {name: _csv(table) for name, table in _tables(self._context.export).items()}
        files["import.args"] = _arguments(files).encode()
        return {name: data for name, data in files.items() if data != self._held(name)}

    def _held(self, name: str) -> bytes | None:
        try:
            return (self._folder / name).read_bytes()
        except OSError:
            return None

    def _report(self, files: dict[str, bytes]) -> PublishReport:
        return PublishReport(
            Requests(
                Request("WRITE", str(self._folder / n), {"bytes": len(d)}) for n, d in files.items()
            )
        )


def _tables(export: Export) -> dict[str, _Table]:
    """With the properties that a publish over Bolt sets, so that one can follow the import."""
    tables: dict[str, _Table] = {"HAS_COLUMN": [[f":START_ID({TABLE})", f":END_ID({COLUMN})"]]}
    common = ["description", "published_description", "projects:string[]", "retired:boolean"]
    for label, names in NODES.items():
        tables[label] = [[f"id:ID({label})", *names, *common]]
    for kind, (start, end, names) in RELATIONSHIPS.items():
        typed = [f"{name}:boolean" if name == "masking" else name for name in names]
        ends = [f":START_ID({start})", f":END_ID({end})"]
        tables[kind] = [[*ends, "role", *typed, "project", "retired:boolean"]]
    for kind, row in rows(export):
        if kind in NODES:
            keys = ("id", *NODES[kind], "description", "description")
        else:
            keys = ("from_id", "to_id", "role", *RELATIONSHIPS[kind][2])
        tables[kind].append([*(row[key] for key in keys), export.project, False])
        if kind == COLUMN:
            tables["HAS_COLUMN"].append([row["table_id"], row["id"]])
    return {f"{name}.csv": table for name, table in tables.items()}


def _csv(table: _Table) -> bytes:
    lines = [",".join(map(str, table[0])), *(",".join(map(_cell, row)) for row in table[1:])]
    return "".join(f"{line}\n" for line in lines).encode(errors="replace")


def _cell(value: object) -> str:
    """The importer reads only an empty cell without quotes as no value."""
    if value is None or isinstance(value, bool):
        return "" if value is None else str(value).lower()
    return '"' + str(value).replace('"', '""') + '"'


def _arguments(files: Iterable[str]) -> str:
    names = [file.removesuffix(".csv") for file in files]
    lines = [f"--{'nodes' if n in NODES else 'relationships'}={n}={n}.csv\n" for n in names]
    return "".join(["--multiline-fields=true\n", *sorted(lines)])
