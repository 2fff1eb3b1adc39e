"""Precision and recall of personal data on every source column of whole dbt packages.

The label files list the personal columns. Any other column of a listed package is not personal.
"""

import argparse
import csv
import json
from collections.abc import Iterator
from pathlib import Path

from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Column, Graph, Kind, Status, Table
from fivetran_lineage.pii import find_pii

DATA = Path(__file__).with_name("data")


def source_columns(package: Path, with_docs: bool) -> Iterator[Column]:
    """Those that its YAML describes, and those that its catalog lists."""
    manifest, catalog = (
        json.loads((package / name).read_bytes())["sources"]
        for name in ("manifest.json", "catalog.json")
    )
    for id, source in manifest.items():
        table = source["name"]
        docs = {name.lower(): each["description"] for name, each in source["columns"].items()}
        listed = catalog[id]["columns"] if id in catalog else {}
        types = {name.lower(): each["type"] for name, each in listed.items()}
        for n, name in enumerate(docs | types):
            text = docs.get(name) if with_docs else None
            yield Column(f"{table}.{name}", table, name, n, Status.ORIGIN, types.get(name), text)


def judge(package: Path, with_docs: bool) -> dict[str, str | None]:
    graph = Graph()
    for column in source_columns(package, with_docs):
        graph.tables[column.table_id] = Table(column.table_id, Kind.SOURCE, column.table_id)
        graph.columns[column.column_id] = column
    found = find_pii(Index(graph))
    return {id: found[id].pii_class if id in found else None for id in graph.columns}


def report(title: str, judged: list[tuple[str | None, str | None]]) -> None:
    hits = [label == found for label, found in judged if label and found]
    personal, flagged = (sum(bool(pair[n]) for pair in judged) for n in (0, 1))
    print(
        f"{title}: {len(judged)} columns, {personal} personal, {flagged} marked, "
        f"precision {len(hits) / max(flagged, 1):.3f}, recall {len(hits) / personal:.3f}, "
        f"right class {sum(hits) / max(len(hits), 1):.3f}"
    )


def measure(part: str, folder: Path, with_docs: bool, show_errors: bool) -> None:
    labels: dict[str, dict[str, str]] = {}
    with (DATA / f"pii_packages_{part}.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            labels.setdefault(row["package"], {})[f"{row['table']}.{row['column']}"] = row["label"]
    whole = []
    for package, wanted in labels.items():
        found = judge(folder / package, with_docs)
        if absent := wanted.keys() - found.keys():
            raise SystemExit(f"{package} has no {min(absent)}. Use the commit that was labelled.")
        judged = [(wanted.get(id), each) for id, each in found.items()]
        report(f"  {package}", judged)
        whole += judged
        for id, each in found.items() if show_errors else ():
            if each != wanted.get(id):
                print(f"    {id}: {wanted.get(id)}, not {each}")
    report(part, whole)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="has a folder of artifacts for each package")
    parser.add_argument("parts", nargs="*", default=["tuning", "held_out"])
    parser.add_argument("--no-docs", action="store_true", help="leave out the descriptions")
    parser.add_argument("--errors", action="store_true", help="list each wrong answer")
    arguments = parser.parse_args()
    for each in arguments.parts:
        measure(each, arguments.folder, not arguments.no_docs, arguments.errors)
