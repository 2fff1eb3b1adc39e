"""Keeps a history of how much is traced and described."""

from collections import Counter
from datetime import date
from typing import NamedTuple

from fivetran_lineage.graph.ids import split_column_id
from fivetran_lineage.store.store import Store, now


class Measure(NamedTuple):
    measured_on: date
    schema_id: str
    owner: str | None
    column_count: int
    traced_count: int
    described_count: int


def measure(store: Store) -> list[Measure]:
    names = Measure._fields[3:]
    sums: dict[tuple[str, str | None], Counter[str]] = {}
    for id, owner, *counts in store.select("lineage__coverage", ["table_id", "owner", *names]):
        key = (split_column_id(id)[0], owner)
        sums.setdefault(key, Counter()).update(dict(zip(names, counts, strict=True)))
    return [Measure(now().date(), *key, *(each[n] for n in names)) for key, each in sums.items()]


def history(store: Store) -> list[Measure]:
    return store.read("coverage_history", Measure)


def is_unmeasured(store: Store, day: date) -> bool:
    """Whether a sync that changed the graph on that day may have been killed before it measured."""
    return day == now().date() and all(each.measured_on < day for each in history(store))


def record_coverage(store: Store) -> None:
    """A day's last measure stands, and a day that equals the one before has none."""
    today = measure(store)

    def wanted() -> set[Measure]:
        earlier = [each for each in history(store) if each.measured_on < now().date()]
        last_day = max((each.measured_on for each in earlier), default=None)
        last = {each[1:] for each in earlier if each.measured_on == last_day}
        return {*earlier, *(today if last != {each[1:] for each in today} else ())}

    if set(history(store)) != wanted():
        with store.writing():
            store.replace("coverage_history", Measure, wanted())
