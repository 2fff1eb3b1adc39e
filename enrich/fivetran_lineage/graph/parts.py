"""A graph taken apart by table, which is the unit in which it is compared and stored.

A table's part holds its columns, the edges into it and into them, what it reads, and its gaps.
"""

import json
from collections import defaultdict
from collections.abc import Iterable

from fivetran_lineage.graph.ids import parent_id
from fivetran_lineage.graph.model import Column, Dependency, Edge, Gap, Graph, Table


def parts_of(graph: Graph) -> dict[str, Graph]:
    """Each in one order, however the graph was put together."""
    parts: dict[str, Graph] = defaultdict(Graph)

    def holder(id: str) -> Graph:
        column = graph.columns.get(id)
        return parts[column.table_id if column else id]

    for id, table in graph.tables.items():
        parts[id].tables[id] = table
    for id in sorted(graph.columns):
        holder(id).columns[id] = graph.columns[id]
    for edge in sorted(set(graph.edges), key=lambda edge: (*edge[:-1], edge.discloses or "")):
        holder(edge.to_id).edges.append(edge)
    for dependency in sorted(set(graph.dependencies)):
        holder(dependency.to_id).dependencies.append(dependency)
    for gap in sorted(set(graph.gaps)):
        holder(gap.subject_id).gaps.append(gap)
    return dict(parts)


def joined(parts: Iterable[Graph]) -> Graph:
    graph = Graph()
    for part in parts:
        graph.tables |= part.tables
        graph.columns |= part.columns
        graph.edges += part.edges
        graph.dependencies += part.dependencies
        graph.gaps += part.gaps
    return graph


def tables_read(part: Graph) -> list[str]:
    """Those that a table's part names as inputs, directly or by one of their columns."""
    named = {id for id, _ in part.dependencies}
    tables = {id for id in named if parent_id(id) not in named}
    tables.update(parent_id(edge.from_id) for edge in part.edges if edge.from_id not in named)
    return sorted(tables)


def as_json(part: Graph) -> str:
    rows = [[*part.tables.values()], [*part.columns.values()]]
    rows += [part.edges, part.dependencies, part.gaps]
    return json.dumps(rows, separators=(",", ":"), check_circular=False)


def from_json(text: str) -> Graph:
    tables, columns, edges, dependencies, gaps = json.loads(text)
    return Graph(
        {row[0]: Table(*row) for row in tables},
        {row[0]: Column(*row) for row in columns},
        [Edge(*row) for row in edges],
        [Dependency(*row) for row in dependencies],
        [Gap(*row) for row in gaps],
    )
