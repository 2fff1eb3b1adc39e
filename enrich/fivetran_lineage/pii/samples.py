"""Classifies source columns by a few of their values. The values go no further than this file."""

import ipaddress
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from fivetran_lineage.graph.model import Graph, Kind
from fivetran_lineage.graph.relations import Catalog, Relation
from fivetran_lineage.pii.names import may_hold_text
from fivetran_lineage.warehouses.base import Warehouse, WarehouseError

SAMPLED = (Kind.SOURCE, Kind.LANDED, Kind.SEED)
_SHAPES, _SHAPE_LENGTH, _VALUE_LENGTH = 3, 40, 200
#: Any ten digits could be a telephone number, so it takes a plus sign or the usual grouping.
_PHONE = re.compile(r"\+\d[\d ().-]{7,18}\d|(\(\d{3}\) ?|\d{3}[-. ])\d{3}[-. ]\d{4}")


class Sample(NamedTuple):
    column_id: str
    pii_class: str | None
    #: The commonest shapes, a line each, such as `aaaa@aaaaaaa.aaa`.
    shapes: str


def take_samples(
    warehouse: Warehouse,
    graph: Graph,
    catalog: Catalog,
    rows: int,
    known: Sequence[Sample],
    warnings: list[str],
) -> list[Sample]:
    """A column is read until it has shown a value, and then never again."""
    samples = {sample.column_id: sample for sample in known if sample.column_id in graph.columns}
    for id, table in graph.tables.items():
        if table.kind in SAMPLED and id in catalog:
            try:
                new = list(_sample(warehouse, catalog[id], rows, samples))
            except WarehouseError:  # Its message may quote a value.
                warnings.append(f"{id} could not be sampled. Check that it can be selected from.")
                continue
            samples |= {sample.column_id: sample for sample in new}
    return list(samples.values())


def _sample(
    warehouse: Warehouse, relation: Relation, limit: int, known: dict[str, Sample]
) -> Iterator[Sample]:
    names = {
        id: warehouse.quote(column.name)
        for id, column in relation.columns_by_id().items()
        if id not in known and may_hold_text(column.data_type)
    }
    if not names:
        return
    listed = ", ".join(f"left({warehouse.cast(name)}, {_VALUE_LENGTH})" for name in names.values())
    rows = warehouse.query(f"select {listed} from {warehouse.name(relation)} limit {limit}")
    for position, id in enumerate(names):
        if values := [value for row in rows if (value := (row[position] or "").strip())]:
            shapes = Counter(map(shape_of, values)).most_common(_SHAPES)
            yield Sample(id, classify_values(values), "\n".join(shape for shape, _ in shapes))


def shape_of(value: str) -> str:
    """Only ASCII punctuation stays as it is."""

    def masked(character: str) -> str:
        if character.isspace():
            return " "
        if character.isascii() and character.isprintable() and not character.isalnum():
            return character
        return "9" if character.isdigit() else "A" if character.isupper() else "a"

    return "".join(map(masked, value[:_SHAPE_LENGTH]))


def classify_values(values: Sequence[str]) -> str | None:
    """The class that at least half of the values have the form of."""
    for pii_class, has_form in _FORMS:
        if 2 * sum(bool(has_form(value)) for value in values) >= len(values):
            return pii_class
    return None


def _is_card_number(value: str) -> bool:
    digits = re.sub("[ -]", "", value)
    if not re.fullmatch("[2-6][0-9]{13,15}", digits):
        return False
    doubled = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(sum(divmod(number, 10)) for number in doubled) % 10 == 0  # Luhn's check


def _is_iban(value: str) -> bool:
    compact = value.replace(" ", "").upper()
    if not re.fullmatch("[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}", compact):
        return False
    return int("".join(str(int(each, 36)) for each in compact[4:] + compact[:4])) % 97 == 1


def _is_ip_address(value: str) -> bool:
    try:
        return bool(ipaddress.ip_address(value))
    except ValueError:
        return False


_FORMS: list[tuple[str, Callable[[str], object]]] = [
    ("email", re.compile(r"[^@\s]+@[^@\s]+\.[A-Za-z]{2,}").fullmatch),
    ("payment", _is_card_number),
    ("payment", _is_iban),
    ("national_id", re.compile(r"\d{3}-\d{2}-\d{4}").fullmatch),
    ("ip_address", _is_ip_address),
    ("phone", _PHONE.fullmatch),
]
