"""A column's whole formula as sentences, with the conditions on its rows."""

from collections.abc import Sequence

from fivetran_lineage.analysis.texts.knowledge import Known
from fivetran_lineage.io.wording import in_words
from fivetran_lineage.sql.inspection.formulas import Form, Step, Term, Value, marks_in, unmarked

_COUNTS = ("count(*)", "count(1)")


def formula_of(known: Known, column: str, longest: int = 2_000) -> str | None:
    """None for a copy, or a column that is always null.

    Steps are left out to keep it within `longest`, and it then says which model has them.
    """
    value = known.values.get(column.lower())
    if not value or value.form == Form.COPY or value.outcomes == ():
        return None
    if value.form == Form.CONSTANT and value.outcomes and len(value.outcomes) == 1:
        return f"The constant {value.outcomes[0]}."
    for shown in range(len(value.steps), -1, -1):
        text = _told(known, value, value.steps[:shown])
        if len(text) <= longest:
            break
    return text


def _told(known: Known, value: Value, steps: Sequence[Step]) -> str:
    first, *others = value.terms
    if others:
        text = f"Computed as {_either(value.terms)}."
    elif first.sql in _COUNTS and first.over.startswith("over "):
        text = f"Counts {first.over.removeprefix('over ')}."
    else:
        text = f"Computed as {_term(first)}."
    # The model's own conditions, unless they are told already, or it reads nothing.
    conditions = [each for each in known.rows.conditions if each not in text] if known.rows else []
    if conditions and (first.over or steps or marks_in(text)):
        text = f"{text[:-1]}{';' if first.over else ','} on rows where {' and '.join(conditions)}."
    text += "".join(f" Here {step.name} is {_either(step.terms)}." for step in steps)
    models = dict.fromkeys([value.rest_in, known.name * (len(steps) < len(value.steps))])
    if missing := [name for name in models if name]:
        text += f" The rest is in the SQL of {in_words(missing)}."
    terms = [*value.terms, *(term for step in steps for term in step.terms)]
    read = {mark for term in terms for mark in marks_in(term.sql)}
    is_mixed = any(len({table for table, _ in marks_in(t.sql)} - {""}) > 1 for t in terms)
    return unmarked(text, lambda *mark: is_mixed and mark in read)


def _either(terms: Sequence[Term]) -> str:
    return "; or ".join(map(_term, terms))


def _term(term: Term) -> str:
    return f"{term.sql} {term.over}".rstrip()
