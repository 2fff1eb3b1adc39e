"""A column's whole formula as sentences, with the conditions on its rows."""

from collections.abc import Sequence
from typing import NamedTuple

from fivetran_lineage.analysis.texts.knowledge import Known
from fivetran_lineage.sql.inspection.formulas import (
    Form,
    Step,
    Term,
    Value,
    length,
    marked,
    marks_in,
    unmarked,
)

FORMULA_OPENINGS = ("Computed as ", "Counts ", "The constant ")
_COUNTS = ("count(*)", "count(1)")
#: Longer ones would drown the formula, and the table's own text has them.
_LONGEST_CONDITIONS = 250


class Formula(NamedTuple):
    text: str
    #: False if it is too long, or leaves a part to a model's SQL. The text then says which.
    is_whole: bool


def formula_of(known: Known, column: str, longest: int = 2_000) -> Formula | None:
    """None for a copy, or a column that is always null. Steps are left out to fit `longest`."""
    value = known.values.get(column.lower())
    if not value or value.form == Form.COPY or value.outcomes == ():
        return None
    # The outcomes leave out null, which another branch of a union may give.
    is_fixed = value.form == Form.CONSTANT and len({term.sql for term in value.terms}) == 1
    if is_fixed and value.outcomes and len(value.outcomes) == 1:
        return Formula(f"The constant {value.outcomes[0]}.", True)
    steps = list(value.steps)
    rest_in = value.rest_in
    while len(text := _told(known, value, steps, rest_in)) > longest and steps:
        dropped = next((step for step in reversed(steps) if step.is_optional), steps[-1])
        steps.remove(dropped)
        rest_in = rest_in if dropped.is_optional else rest_in or known.name
    return Formula(text, not rest_in and len(text) <= longest)


def _told(known: Known, value: Value, steps: Sequence[Step], rest_in: str) -> str:
    first, *others = value.terms
    if first.sql in _COUNTS and first.over.startswith("over ") and not others:
        text = f"Counts {first.over.removeprefix('over ')}"
    else:
        text = f"Computed as {_either(value.terms)}"
    # The model's own conditions, unless they are told already, or it reads nothing.
    conditions = [each for each in known.rows.conditions if each not in text] if known.rows else []
    if conditions and (first.over or marks_in(text)):
        where = " and ".join(conditions)
        is_short = length(where) <= _LONGEST_CONDITIONS
        text += ". The result is kept on " if first.over else ", on "
        text += f"rows where {where}" if is_short else f"the rows that {known.name} keeps"
    text += "."
    terms = list(value.terms)
    for step in steps:
        if any(step.name in term.sql for term in terms):
            text += f" Here {step.name} is {_either(step.terms)}."
            terms += step.terms
    text += f" The rest is in the SQL of {rest_in}." * bool(rest_in)
    # A formula over several tables says which each column is from.
    explained = {step.name for step in value.steps if not step.is_optional}
    reads = [{m for m in marks_in(term.sql) if marked(*m) not in explained} for term in terms]
    mixed = {m for read in reads if len({table for table, _ in read} - {""}) > 1 for m in read}
    return unmarked(text, lambda *mark: mark in mixed)


def _either(terms: Sequence[Term]) -> str:
    return "; or ".join(f"{term.sql} {term.over}".rstrip() for term in terms)
