"""Counts the columns that are traced, and compares the edges with dbt-colibri's, by kind."""

import argparse
import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from fivetran_lineage.dbt.artifacts import read_catalog, read_manifest
from fivetran_lineage.dbt.reader import read_artifacts
from fivetran_lineage.graph.ids import id_part
from fivetran_lineage.graph.model import Graph, Kind
from fivetran_lineage.graph.roles import COLUMN_ROLES
from measure import artifacts, run

Pair = tuple[str, str]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path, help="has a folder of artifacts for each project")
    parser.add_argument("colibri", type=Path, help="the colibri command")
    parser.add_argument("--list", action="store_true", help="print each disagreement")
    options = parser.parse_args()
    statuses: Counter[str] = Counter()
    kinds: Counter[str] = Counter()
    for folder in sorted(options.projects.iterdir()):
        graph = read_artifacts(folder / "manifest.json", folder / "catalog.json", use_cache=False)
        statuses.update(_statuses(graph, folder))
        theirs = _colibri(options.colibri, folder)
        if not any(theirs):
            print(f"{folder.name} is not compared: colibri gives it no column edges.")
        for kind, (source, target) in _compare(graph, *theirs) if any(theirs) else ():
            kinds[kind] += 1
            if options.list and "both" not in kind:
                print(folder.name, kind, source, target, sep="\t")
    for title, counts in (("Catalog columns of models", statuses), ("Edges", kinds)):
        print(f"\n| {title} | Count |\n|---|---|")
        print("\n".join(f"| {name} | {count:,} |" for name, count in sorted(counts.items())))


def _statuses(graph: Graph, folder: Path) -> Iterator[str]:
    for id, relation in read_catalog(folder / "catalog.json").items():
        if id in graph.tables and graph.tables[id].kind in (Kind.MODEL, Kind.SNAPSHOT):
            for column in relation.columns_by_id():
                yield graph.columns[column].status if column in graph.columns else "absent"


def _colibri(command: Path, folder: Path) -> tuple[set[Pair], set[Pair]]:
    """Its edges into columns, and its join and filter edges into tables, under our ids."""
    with tempfile.TemporaryDirectory() as site:
        flags = ["--light", "--disable-telemetry", "--output-dir", site]
        run([command, "generate", *artifacts(folder), *flags])
        edges = json.loads(Path(site, "colibri-manifest.json").read_bytes())["lineage"]["edges"]
    ids = {id: node.id for id, node in read_manifest(folder / "manifest.json").nodes.items()}
    into_columns, into_tables = set(), set()
    for edge in edges:
        source, target = (ids.get(edge[end], edge[end]) for end in ("source", "target"))
        source = f"{source}.{id_part(edge['sourceColumn'])}"
        if edge["sourceColumn"] and edge["targetColumn"]:
            into_columns.add((source, f"{target}.{id_part(edge['targetColumn'])}"))
        elif edge["sourceColumn"]:
            into_tables.add((source, target))
    return into_columns, into_tables


def _compare(
    graph: Graph, into_columns: set[Pair], into_tables: set[Pair]
) -> Iterator[tuple[str, Pair]]:
    roles: dict[Pair, set[str]] = defaultdict(set)
    for edge in graph.edges:
        roles[edge.from_id, edge.to_id].add(edge.role)
    ours = {pair for pair, found in roles.items() if found & COLUMN_ROLES}
    for pair in sorted(ours | into_columns):
        if pair not in ours:
            kind = "only colibri" + (", from `*`" if pair[0].endswith("*") else "")
        else:
            kind = "both" if pair in into_columns else f"only ours, {_circumstance(graph, *pair)}"
        yield f"into a column: {kind}", pair
    for pair in sorted((roles.keys() - ours) | into_tables):
        if pair in into_tables:
            kind = "both" if roles.get(pair, set()) - {"unused"} else "only colibri"
        else:
            kind = f"only ours, {min(roles[pair])}"
        yield f"into a table: {kind}", pair


def _circumstance(graph: Graph, source: str, target: str) -> str:
    tables = [graph.tables[graph.columns[id].table_id] for id in (source, target)]
    if tables[0] == tables[1]:
        return "a model reads itself"
    if any(table.materialization == "ephemeral" for table in tables):
        return "from or to an ephemeral model"
    if not all(graph.columns[id].data_type for id in (source, target)):
        return "a column is not in the catalog"
    return "other"


if __name__ == "__main__":
    main()
