"""Names given by position, as in `WITH t (a, b) AS ...`."""

from collections import Counter
from collections.abc import Sequence

from fivetran_lineage.sql.context import Context
from fivetran_lineage.sql.values import NO_NAMES, Columns, Field, Value, either, labels, untraced


def value_at(columns: Columns, index: int, context: Context) -> Value:
    if index < columns.placed:
        return columns.fields[index].value
    if not columns.rests:
        return context.gap(f"the query has no column number {index + 1}")
    if all(rest.table is None for rest in columns.rests):
        # Whatever their names, such columns all have one lineage.
        unplaced = [field.value for field in columns.fields[columns.placed :]]
        if not unplaced and len(columns.rests) == 1:
            return columns.rests[0].value
    return untraced(unplaced_reason(columns))


def unplaced_reason(columns: Columns) -> str:
    return f"matched by position with the columns of {labels(columns.rests)}, which are not known"


def renamed(
    columns: Columns, names: Sequence[str], context: Context, strict: bool = True
) -> Columns:
    """The first columns under new names. `strict` if too many names are an error."""
    if not names:
        return columns
    if strict:
        context.require_width(columns, len(names))
    fields = [Field(name, value_at(columns, i, context)) for i, name in enumerate(names)]
    if len(names) > columns.placed:
        doubt = untraced(unplaced_reason(columns))
        rests = tuple(rest._replace(value=either([rest.value, doubt])) for rest in columns.rests)
        return Columns(fields, rests, len(fields))
    fields += columns.fields[len(names) :]
    if any(field.needs for field in columns.fields):
        fields = _with_shifted_needs(fields, columns.fields, len(names))
    return Columns(fields, columns.rests, columns.placed)


def _with_shifted_needs(fields: list[Field], old: list[Field], count: int) -> list[Field]:
    """Dropping a column moves the later ones left, into the list of names or off its end."""
    total = Counter(column for field in old for column in field.needs)
    most = max(total.values())
    before: Counter[str] = Counter()
    shifted = []
    for index, field in enumerate(fields):
        counts, slack = (total, len(old) - index - 1) if index < count else (before, index - count)
        lost = frozenset(c for c, n in counts.items() if n > slack) if slack < most else NO_NAMES
        shifted.append(field._replace(needs=field.needs | lost))
        before.update(old[index].needs)
    return shifted


def without_repeats(columns: Columns, context: Context) -> Columns:
    """DuckDB tells a subquery's columns of one name apart by a suffix."""
    if context.rules.name != "duckdb" or len(columns.index()) == len(columns.fields):
        return columns
    counts = {
        key: Counter(column for field in namesakes for column in field.needs)
        for key, namesakes in columns.index().items()
    }
    taken: set[str] = set()
    repeats: Counter[str] = Counter()
    fields = []
    for field in columns.fields:
        key, name = field.name.lower(), field.name
        namesakes = columns.index()[key]
        while name.lower() in taken:
            repeats[key] += 1
            name = f"{field.name}_{repeats[key]}"
        taken.add(name.lower())
        # A name with a suffix lasts only while enough of its namesakes do.
        spare = len(namesakes) - 1 - (0 if name == field.name else repeats[key])
        needs = frozenset(column for column, count in counts[key].items() if count > spare)
        fields.append(Field(name, field.value, needs, field.site))
    return Columns(fields, columns.rests, columns.placed)
