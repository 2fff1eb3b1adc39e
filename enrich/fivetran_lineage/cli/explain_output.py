"""The output of `lineage explain`."""

from collections.abc import Iterator
from textwrap import wrap

from fivetran_lineage.analysis.explain.words import Explanation
from fivetran_lineage.cli.graph_output import gaps_json, role_text
from fivetran_lineage.graph.ids import id_part
from fivetran_lineage.graph.model import Gap
from fivetran_lineage.sql.results import InputColumn, Statement

_WIDTH = 100


def explanation_json(found: Explanation) -> dict[str, object]:
    risks = None if found.risks is None else [risk._asdict() for risk in found.risks]
    retyped = found.retyped and found.retyped._asdict()
    about = {"summary": found.summary, "risks": risks, "retyped": retyped}
    return _statement_json(found.statement) | about


def explanation_lines(found: Explanation) -> Iterator[str]:
    yield from (*_statement_lines(found.statement), "", *wrap(found.summary, _WIDTH))
    if found.risks is None:
        yield "Its risks and types were not checked."
    for risk in found.risks or []:
        yield from wrap(f"Risk: {risk.message}", _WIDTH, subsequent_indent="  ")
    if retyped := found.retyped:
        yield from (f"With the new type, it breaks: {failure}." for failure in retyped.failures)
        yield from (
            f"With the new type, it may go wrong: {risk}."
            for risk in retyped.risks + retyped.unjudged
        )
        types = {} if retyped.failures else retyped.types
        yield from (f"With the new type, {name} becomes {type}." for name, type in types.items())
        if not any(retyped):
            yield "With the new type, it runs as before."


def _statement_json(statement: Statement) -> dict[str, object]:
    return {
        "target": statement.target,
        "columns": [
            {"name": column.name.lower(), "sources": list(map(_source_json, column.sources))}
            for column in statement.columns
        ],
        "table_sources": list(map(_source_json, statement.table_sources)),
        "tables": statement.tables,
        "gaps": gaps_json(_gaps(statement)),
    }


def _statement_lines(statement: Statement) -> Iterator[str]:
    yield statement.target or "query"
    for column in statement.columns:
        is_constant = not column.sources and not column.gaps
        yield f"  {column.name.lower()}" + ("  [constant]" if is_constant else "")
        yield from map(_source_line, column.sources)
        yield from (f"    ? gap: {reason}" for reason in column.gaps)
    if statement.table_sources:
        yield "  (rows)"
        yield from map(_source_line, statement.table_sources)
    yield from (f"  ? gap: {reason}" for reason in statement.gaps)


def _source_json(source: InputColumn) -> dict[str, object]:
    fields = ("column", "role", "masking", "expression")
    return {name: getattr(source, name) for name in fields}


def _source_line(source: InputColumn) -> str:
    expression = f": {source.expression}" if source.expression else ""
    return f"    {source.column}  [{role_text(source.role, source.masking)}{expression}]"


def _gaps(statement: Statement) -> Iterator[Gap]:
    yield from (Gap(statement.target or "query", reason) for reason in statement.gaps)
    for column in statement.columns:
        subject = ".".join(filter(None, (statement.target, id_part(column.name))))
        yield from (Gap(subject, reason) for reason in column.gaps)
