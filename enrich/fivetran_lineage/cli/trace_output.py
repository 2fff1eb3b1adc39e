"""The output of `lineage trace`."""

import re
from collections.abc import Iterator

from fivetran_lineage.analysis.trace import Step, walk
from fivetran_lineage.analysis.views import View
from fivetran_lineage.cli.graph_output import edges_json, gaps_json, role_text
from fivetran_lineage.cli.output import print_json, say
from fivetran_lineage.graph.model import LOADED, Edge, Graph, Status
from fivetran_lineage.graph.roles import Role

_OVER_ROWS = re.compile(r"\b(count\w*|sum|over|exists)\s*\(", re.IGNORECASE)
_EXPRESSION_WIDTH = 70
_WORTH_NOTING = ("inferred", "hashed", "blocked")


def print_trace(view: View, typed: str, down: bool, as_json: bool) -> None:
    column = view.find_column(typed)
    if down:
        view.require_known_readers(column)
    index = view.around([column], down)
    graph, steps = index.graph, list(walk(index, column, down))
    if not as_json:
        constants = {} if down else _constants(view, graph, steps)
        say("\n".join(_tree(graph, steps, down, constants)))
        return
    exposures = sorted({exposure.table_id for step in steps for exposure in step.exposures})
    print_json(
        {
            "column": column,
            "edges": edges_json(edge for step in steps for edge in step.edges),
            "exposures": exposures,
            "gaps": gaps_json(gap for step in steps for gap in step.gaps),
        }
    )


def _constants(view: View, graph: Graph, steps: list[Step]) -> dict[str, str]:
    """A note on each column that reads no other. It may still be taken over rows."""
    columns = (graph.columns[step.id] for step in steps if step.id in graph.columns)
    tables = {c.column_id: c.table_id for c in columns if c.status == Status.CONSTANT}
    notes = dict.fromkeys(tables, "constant")
    if over_rows := [id for id in tables if _OVER_ROWS.search(view.sql_of(tables[id]) or "")]:
        from fivetran_lineage.analysis.formulas import Formulas

        formulas = Formulas(view)
        for id in over_rows:
            found = formulas.of(id)
            notes[id] = found.formula.removesuffix(".") if found else "it reads no column"
    return notes


def _tree(graph: Graph, steps: list[Step], down: bool, constants: dict[str, str]) -> Iterator[str]:
    lines = [line for step in steps for line in _lines(graph, step, down, constants.get(step.id))]
    # From the bottom up, since a line's branch depends on whether a sibling follows it.
    open_depths: set[int] = set()
    drawn = []
    for depth, text in reversed(lines):
        stem = "".join("│  " if level in open_depths else "   " for level in range(1, depth))
        branch = "" if not depth else "├─ " if depth in open_depths else "└─ "
        drawn.append(stem + branch + text)
        open_depths = {level for level in open_depths if level < depth} | {depth}
    return reversed(drawn)


def _lines(graph: Graph, step: Step, down: bool, constant: str | None) -> Iterator[tuple[int, str]]:
    notes = [note for edge in step.edges if (note := _note(graph, edge))]
    if constant:
        notes.append(constant)
    if step.is_repeat:
        notes.append("see above")
    yield step.depth, step.id + (f"  [{'; '.join(notes)}]" if notes else "")
    for exposure in step.exposures:
        yield step.depth + 1, f"{exposure.table_id}  [{_use(graph, step.id, exposure.table_id)}]"
    for subject, reason in step.gaps:
        yield step.depth + 1, f"? may also feed {subject}: {reason}" if down else f"? gap: {reason}"


def _use(graph: Graph, id: str, exposure_id: str) -> str:
    is_shown = id in graph.columns and (id, exposure_id) in graph.dependencies
    return "shows it" if is_shown else "reads this table"


def _note(graph: Graph, edge: Edge) -> str:
    source, landed = graph.columns.get(edge.from_id), graph.columns.get(edge.to_id)
    is_fivetrans = source and source.pii_handling and "://" in edge.from_id
    handling = landed.pii_handling if landed and is_fivetrans else None
    # Only Fivetran's columns have a handling, and not those of a past day.
    if edge.evidence == "platform" or (handling and edge.evidence in LOADED):
        notes = (note for note in (edge.evidence, handling) if note in _WORTH_NOTING)
        return ", ".join(("Fivetran", *map(str, notes)))
    said_by = [] if edge.evidence == "sql" else [edge.evidence]
    if edge.role == Role.IDENTITY:
        return ", ".join(said_by)
    expression = " ".join(edge.expression.split())
    if len(expression) > _EXPRESSION_WIDTH:
        expression = expression[: _EXPRESSION_WIDTH - 1] + "…"
    return ", ".join([*said_by, role_text(edge.role, edge.masking)]) + (
        f": {expression}" if expression else ""
    )
