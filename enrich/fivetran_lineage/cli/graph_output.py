"""The output of `lineage edges`."""

import json
import sys
from collections.abc import Iterable, Iterator

from fivetran_lineage.graph.model import Edge, Gap, Graph, Status
from fivetran_lineage.io.wording import count

#: A large project's edges would take more memory as JSON than the whole graph does.
_BATCH = 2_000


def print_graph_json(graph: Graph) -> None:
    rest = {
        "constants": graph.ids_with(Status.CONSTANT),
        "origins": graph.ids_with(Status.ORIGIN),
        "dependencies": [{"from": read, "to": reader} for read, reader in graph.dependencies],
        "gaps": gaps_json(graph.gaps),
    }
    sys.stdout.write('{"edges": [')
    for start in range(0, len(graph.edges), _BATCH):
        batch = json.dumps(edges_json(graph.edges[start : start + _BATCH]), check_circular=False)
        sys.stdout.write((", " if start else "") + batch[1:-1])
    sys.stdout.write(f"], {json.dumps(rest)[1:]}\n")


def edges_json(edges: Iterable[Edge]) -> list[dict[str, object]]:
    return [
        {
            "from": from_id,
            "to": to_id,
            "role": role,
            "masking": masking,
            "expression": expression,
            "evidence": evidence,
            "confidence": confidence,
        }
        for from_id, to_id, role, masking, _, expression, evidence, confidence, *_ in edges
    ]


def gaps_json(gaps: Iterable[Gap]) -> list[dict[str, str]]:
    return [{"subject": subject, "reason": reason} for subject, reason in dict.fromkeys(gaps)]


def role_text(role: str, masking: bool) -> str:
    return f"{role}, masked" if masking else role


def graph_lines(graph: Graph) -> Iterator[str]:
    constants, gaps = sorted(graph.ids_with(Status.CONSTANT)), sorted(set(graph.gaps))
    for edge in sorted(graph.edges, key=lambda edge: (edge.to_id, edge)):
        yield f"{edge.from_id} -> {edge.to_id}  ({role_text(edge.role, edge.masking)})"
    for column, reader in sorted(graph.dependencies):
        if reader.startswith("exposure://") and column in graph.columns:
            yield f"{column} -> {reader}  (shows it)"
    yield from (f"constant: {id}" for id in constants)
    yield from (f"gap: {subject}: {reason}" for subject, reason in gaps)
    totals = (count(len(graph.edges), "edge"), count(len(constants), "constant"))
    yield f"{', '.join(totals)}, {count(len(gaps), 'gap')}"
