"""What a project knows of a table: from its SQL, dbt's tests, and the tables before it."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from fivetran_lineage.dbt.claims import Claim, ClaimKind
from fivetran_lineage.graph.fields import without_fields
from fivetran_lineage.graph.ids import split_name
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import Column, Kind, Table
from fivetran_lineage.graph.order import circles_in_order
from fivetran_lineage.graph.walk import walk
from fivetran_lineage.sql.inspection.formulas import Form, Step, Term, Value, is_address, marked
from fivetran_lineage.sql.inspection.keys import Promises, Prover
from fivetran_lineage.sql.inspection.qualified import Uninspectable, qualified
from fivetran_lineage.sql.inspection.relations import Note, Reader, Relation, Rows, rows_of
from fivetran_lineage.sql.schema import TableSchema

#: Any other, such as an incremental model or a snapshot, also holds the rows of earlier runs.
_AS_SELECTED = ("view", "table", "ephemeral", "materialized_view", "dynamic_table")


class Said(StrEnum):
    """The kinds of note that come from dbt."""

    ALLOWED = "allowed_values"
    REFERS = "refers_to"
    #: What a test expects of a part of its values, or does not insist on.
    EXPECTED = "expected"
    CHECKED = "constraints"
    MEASURED = "measures"
    UNIQUE = "unique_in"
    NOT_NULL = "not_null_in"


class Known(NamedTuple):
    name: str
    #: By lower-case name, in order.
    values: dict[str, Value]
    #: None unless its SQL proves which rows it has.
    rows: Rows | None
    #: The conditions that its own SQL adds.
    own_conditions: tuple[str, ...]
    promises: Promises
    #: The keys that dbt is told of, and whether each is proved.
    declared_keys: tuple[tuple[tuple[str, ...], bool], ...]
    #: False if it has SQL that could not be inspected.
    is_inspected: bool


class Knowledge(NamedTuple):
    tables: Mapping[str, Known]
    #: By the id of the first column in a chain of copies, what is known from any of the chain.
    notes: Mapping[str, Sequence[Note]]


class Material(NamedTuple):
    """All that is needed of one table itself."""

    table: Table
    columns: Sequence[Column]
    sql: str | None
    claims: Sequence[Claim]
    #: The ids of the columns that may hold personal data.
    personal: Collection[str]


def learn(own: Material, inputs: Mapping[str, Known], dialect: str) -> tuple[Known, list[Note]]:
    table, claims = own.table, own.claims
    given, promises, notes, is_inspected = None, Promises(), list[Note](), not own.sql
    read = {id: _as_read(known) for id, known in inputs.items()}
    if own.sql:
        try:
            query = qualified(own.sql, dialect, lambda id: _schema(id, inputs))
            reader = Reader(query, table.name, lambda each: read.get(each.id))
            proved = Prover(
                query, lambda t: inputs[t.id].promises if t.id in inputs else Promises()
            )
            given, promises, notes = reader.relation, proved.promises, list(reader.notes)
            is_inspected = bool(given.columns)
        except Uninspectable:
            pass
    if any(claim.kind == ClaimKind.WRITTEN for claim in claims):
        given = None
    is_as_selected = table.kind == Kind.MODEL and table.materialization in _AS_SELECTED
    rows = given.rows if given and is_as_selected else None
    promises = _with_tests(promises if rows else Promises(), claims)
    keys = [(c.columns, c.is_proved) for c in claims if c.kind in _KEYS and not c.is_partial]
    values = dict(_values(own, given, rows, [key for key, _ in keys]))
    inherited = {each for relation in read.values() for each in relation.rows.conditions}
    added = tuple(each for each in rows.conditions if each not in inherited) if rows else ()
    notes += (note for claim in claims for note in _notes(claim, table.name, values))
    known = Known(table.name, values, rows, added, promises, tuple(sorted(set(keys))), is_inspected)
    return known, sorted(set(notes))


def learn_all(
    index: Index,
    ids: Iterable[str],
    sql: Mapping[str, str],
    claims: Iterable[Claim],
    personal: Collection[str],
    dialect: str,
) -> Knowledge:
    """For a graph that is whole in memory. `ids` must have all the tables before each."""
    tables, said = index.graph.tables, grouped(sorted(claims), lambda claim: claim.table_id)
    reads = {id: tables_named_by(id, tables, index.inputs_of) for id in ids}
    known, notes = dict[str, Known](), list[Note]()
    for group in circles_in_order(reads):
        for id in group:
            own = Material(
                tables[id], index.columns_of(id), sql.get(id), said.get(id, ()), personal
            )
            inputs = {
                each: known[each] for each in reads[id] if each in known and each not in group
            }
            known[id], found = learn(own, inputs, dialect)
            notes += found
    return Knowledge(known, notes_by_column(notes))


def tables_named_by(
    id: str, tables: Mapping[str, Table], inputs_of: Callable[[str], Iterable[str]]
) -> list[str]:
    """A model's SQL holds that of its ephemeral models, and so names what they read."""

    def following(each: str) -> Iterable[str]:
        is_within = each == id or tables[each].materialization == "ephemeral"
        return (other for other in inputs_of(each) if other in tables) if is_within else ()

    found = list(walk([id], following))[1:]
    return sorted(each for each in found if tables[each].materialization != "ephemeral")


def notes_by_column(notes: Iterable[Note]) -> dict[str, list[Note]]:
    return grouped(sorted(set(notes)), lambda note: note.column_id)


def known_as_json(known: Known) -> str:
    values = [(name, *_without_defaults(value)) for name, value in known.values.items()]
    not_null, *keys = known.promises
    promises = [sorted(not_null), *(sorted(map(sorted, each)) for each in keys)]
    row = (known.name, values, known.rows, known.own_conditions, promises, *known[5:])
    return json.dumps(row, separators=(",", ":"), ensure_ascii=False)


def known_from_json(text: str) -> Known:
    name, values, rows, conditions, (not_null, *keys), declared, is_inspected = json.loads(text)
    return Known(
        name,
        {each[0]: _value(*map(_frozen, each[1:])) for each in values},
        Rows(*_frozen(rows)) if rows else None,
        tuple(conditions),
        Promises(frozenset(not_null), *(frozenset(map(frozenset, each)) for each in keys)),
        _frozen(declared),
        is_inspected,
    )


_KEYS = (ClaimKind.UNIQUE, ClaimKind.GRAIN)


def _without_defaults(value: Value) -> list[object]:
    fields: list[object] = list(value)
    while len(fields) > 1 and fields[-1] == Value._field_defaults[Value._fields[len(fields) - 1]]:
        fields.pop()
    return fields


def _frozen(item: Any) -> Any:
    return tuple(map(_frozen, item)) if isinstance(item, list) else item


def _value(terms: Any, form: int = Form.COPY, steps: Any = (), *rest: Any) -> Value:
    told = tuple(Step(name, tuple(map(Term._make, each)), flag) for name, each, flag in steps)
    return Value(tuple(map(Term._make, terms)), form, told, *rest)


def _schema(id: str, inputs: Mapping[str, Known]) -> TableSchema | None:
    """SQL may leave out a table's database."""
    found = [id] if id in inputs else [each for each in inputs if each.endswith(f".{id}")]
    known = inputs[found[0]] if len(found) == 1 else None
    return TableSchema(found[0], tuple(known.values)) if known else None


def _as_read(known: Known) -> Relation:
    """A copy goes by its name here. A filtered copy of a table is that table, with conditions."""
    columns = []
    for name, value in known.values.items():
        own = marked(known.name, name)
        if value.form == Form.COPY:
            value = value._replace(terms=(Term(own),), steps=(), rest_in="", may_expand=True)
        columns.append((name, value._replace(name=own)))
    return Relation(
        columns, known.rows if known.rows and known.rows.is_plain else rows_of(known.name)
    )


def _values(
    own: Material, given: Relation | None, rows: Rows | None, keys: Sequence[Sequence[str]]
) -> Iterator[tuple[str, Value]]:
    table, columns = own.table, without_fields(own.columns)
    made = grouped(given.columns if given else (), lambda pair: pair[0])
    fixed = {name for name, each in made.items() if each[0][1].form == Form.CONSTANT}
    single = {name for key in keys if len(rest := {*key} - fixed) == 1 for name in rest}
    noun = split_name(table.table_id)[-1].removesuffix("s")
    for name, (column, *namesakes) in grouped(columns, lambda c: c.name.lower()).items():
        is_made = len(made.get(name, ())) == 1 and not namesakes
        value = made[name][0][1] if is_made else Value((Term(marked(table.name, name)),))
        if not value.roots and not namesakes:
            is_key = name in ("id", f"{noun}_id") or name in single
            root = {"roots": (column.column_id,), "root_name": f"{table.name}.{name}"}
            value = value._replace(is_whole=True, is_key=is_key, **root)  # type: ignore[arg-type]
        elif not rows:
            value = value._replace(is_whole=False)
        elif rows.is_plain and name in single:
            value = value._replace(is_key=True)
        if value.name and all(step.is_optional for step in value.steps):
            value = value._replace(steps=())  # The column that it copies has them.
        is_personal = any(each.column_id in own.personal for each in (column, *namesakes))
        yield name, value._replace(is_personal=is_personal, name="")


def _with_tests(promises: Promises, claims: Sequence[Claim]) -> Promises:
    def tested(*kinds: str) -> set[frozenset[str]]:
        return {frozenset(c.columns) for c in claims if c.is_proved and c.kind in kinds}

    not_null = promises.not_null.union(*tested(ClaimKind.NOT_NULL))
    keys = promises.keys | tested(*_KEYS)
    grains = promises.grains | tested(ClaimKind.GRAIN) | {key for key in keys if key <= not_null}
    return Promises(not_null, keys, grains)


def _notes(claim: Claim, table: str, values: Mapping[str, Value]) -> Iterator[Note]:
    """A test on a part of a column's values proves nothing of the rest."""
    if len(claim.columns) != 1 or not (value := values.get(claim.columns[0])):
        return
    is_proved, texts = claim.is_proved and value.is_whole, claim.values
    place = f"In {'some rows of ' * claim.is_partial}{table}"
    found: list[tuple[str, str]] = []
    if claim.kind in (ClaimKind.VALUES, ClaimKind.CHECK) and (
        value.is_personal or any(map(is_address, texts))
    ):
        return
    if claim.kind == ClaimKind.VALUES:
        listed = ", ".join(texts)
        expected = (Said.EXPECTED, f"{place}, a dbt test expects one of {listed}")
        found = [(Said.ALLOWED, listed) if is_proved else expected]
    elif claim.kind == ClaimKind.REFERS:
        expected = (Said.EXPECTED, f"{place}, dbt is told that it refers to {'.'.join(texts)}")
        found = [(Said.REFERS, ".".join(texts)) if is_proved else expected]
    elif claim.kind == ClaimKind.CHECK:
        found = [(Said.CHECKED, f"{place}, a constraint says that {texts[0]}")]
    elif claim.kind == ClaimKind.MEASURE:
        how = texts[1].replace("_", " ")
        found = [(Said.MEASURED, f"{place}, its {how} is the measure {texts[0]}")]
    elif claim.is_proved:
        found = [(Said.NOT_NULL if claim.kind == ClaimKind.NOT_NULL else Said.UNIQUE, table)]
    yield from (Note(id, kind, text) for id in value.roots for kind, text in found)
