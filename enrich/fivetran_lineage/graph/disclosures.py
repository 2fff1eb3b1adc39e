"""What an edge gives away of its input column, where its role does not say it all."""

import json
from functools import lru_cache
from typing import NamedTuple, Protocol, Self, TypeVar

from fivetran_lineage.graph.roles import VALUE_ROLES


class _Hop(Protocol):
    """An `Edge`, or the `Source` that it is made from."""

    @property
    def role(self) -> str: ...
    @property
    def masking(self) -> bool: ...
    @property
    def counted(self) -> bool: ...
    @property
    def discloses(self) -> str | None: ...
    def _replace(self, *, masking: bool, counted: bool, discloses: str | None) -> Self: ...


Hop = TypeVar("Hop", bound=_Hop)


class Disclosure(NamedTuple):
    """One way in which the input's value can be read from an output."""

    #: The keys that lead into a document or a struct. Empty for the whole value.
    path: tuple[str, ...] = ()
    hashed: bool = False
    #: True if the value only chooses among others, as in a CASE.
    tested: bool = False
    #: On an edge to a table: the column that the input is matched with to look a row up. It is
    #: empty if the SQL itself lists the rows.
    key: str | None = None
    #: The lower-case names of the table's columns that come from that row.
    outputs: tuple[str, ...] = ()


def implied(role: str, masking: bool, counted: bool) -> tuple[Disclosure, ...]:
    """What the role alone says: a value that flows is disclosed, unless it is counted."""
    return _WHOLE[bool(masking)] if role in VALUE_ROLES and not counted else ()


_WHOLE = {False: (Disclosure(),), True: (Disclosure(hashed=True),)}


@lru_cache(maxsize=10_000)
def encoded(found: tuple[Disclosure, ...], role: str, masking: bool, counted: bool) -> str | None:
    """The text for an edge's `discloses`, which is None if its role implies the same."""
    ordered = tuple(sorted(set(found), key=repr))
    if ordered == implied(role, masking, counted):
        return None
    return json.dumps(ordered, separators=(",", ":"))


def disclosures_of(hop: _Hop) -> tuple[Disclosure, ...]:
    if hop.discloses is None:
        return implied(hop.role, hop.masking, hop.counted)
    return _decoded(hop.discloses)


def combined(one: Hop, other: Hop) -> Hop:
    """Two ways between the same columns, as one that hides only what both do."""
    masking, counted = one.masking and other.masking, one.counted and other.counted
    both = encoded((*disclosures_of(one), *disclosures_of(other)), one.role, masking, counted)
    return one._replace(masking=masking, counted=counted, discloses=both)


@lru_cache(maxsize=10_000)
def _decoded(text: str) -> tuple[Disclosure, ...]:
    return tuple(
        Disclosure(tuple(path), hashed, tested, key, tuple(outputs))
        for path, hashed, tested, key, outputs in json.loads(text)
    )
