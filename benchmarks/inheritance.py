"""How many column descriptions a language model has to write, for a project with no docs."""

import argparse
from collections import Counter
from pathlib import Path

from fivetran_lineage.analysis.texts.subjects import TextKind
from fivetran_lineage.dbt.reader import read_artifacts
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.inheritance import is_ours_to_describe
from fivetran_lineage.pipeline.derive.tables import derive_all
from fivetran_lineage.store.history import History


def why_written(index: Index, id: str) -> str:
    column, edges = index.graph.columns[id], index.edges_into(id)
    if not edges:
        return f"written: {column.status}"
    return "written: " + ("a union" if all(e.role == "identity" for e in edges) else "computed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds manifest.json and catalog.json")
    folder = parser.parse_args().folder
    graph = read_artifacts(folder / "manifest.json", folder / "catalog.json", use_cache=False)
    graph.columns = {id: c._replace(description=None) for id, c in graph.columns.items()}
    index = Index(graph)
    deriver = derive_all(graph, History())
    subjects = (subject for id in graph.tables for subject in deriver.subjects(id))
    heads = {subject.subject_id for subject in subjects if subject.kind == TextKind.COLUMN}
    ids = [id for id in graph.columns if is_ours_to_describe(index.table_of(id))]
    counts = Counter(
        why_written(index, id) if id in heads else "none: inherited or built in" for id in ids
    )
    written = sum(number for why, number in counts.items() if why.startswith("written"))
    print(*(f"{why}: {number:,}" for why, number in sorted(counts.items())), sep="\n")
    print(f"{len(ids):,} columns, {written:,} written: {len(ids) / written:.1f} times fewer")


if __name__ == "__main__":
    main()
