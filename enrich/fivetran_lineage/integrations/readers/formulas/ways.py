"""How a formula uses each column that it reads, and the edges that this makes."""

from collections.abc import Iterable
from typing import NamedTuple

from fivetran_lineage.graph.roles import ROW_ROLES, VALUE_ROLES, Role
from fivetran_lineage.integrations.readers.ingest.flows import Flows

_STRENGTH = (Role.IDENTITY, Role.TRANSFORMATION, Role.AGGREGATION, Role.WINDOW, Role.CONDITIONAL)


class Way(NamedTuple):
    """How a value reaches a result."""

    role: Role = Role.IDENTITY
    masking: bool = False
    counted: bool = False

    def then(self, inner: "Way") -> "Way":
        """The way of an argument, when this is the way of its function's result."""
        if self.role in ROW_ROLES:
            return self
        role = max(self.role, inner.role, key=_STRENGTH.index)
        if role not in VALUE_ROLES:
            return Way(role)
        return Way(role, self.masking or inner.masking, self.counted or inner.counted)


SAME, CHANGED, AGGREGATED = Way(), Way(Role.TRANSFORMATION), Way(Role.AGGREGATION)
CONDITION, WINDOW = Way(Role.CONDITIONAL), Way(Role.WINDOW)
COUNTED, HASHED = Way(Role.AGGREGATION, True, True), Way(Role.TRANSFORMATION, True)

#: The id of each column that is read, and how.
Uses = list[tuple[str, Way]]


def through(uses: Uses, way: Way) -> Uses:
    return list(dict.fromkeys((id, way.then(inner)) for id, inner in uses))


def link(flows: Flows, uses: Iterable[tuple[str, Way]], to_id: str, expression: str = "") -> None:
    """A value is masked only if every way by which it arrives is. With no uses, it is constant."""
    ways: dict[str, list[Way]] = {}
    for id, way in uses:
        ways.setdefault(id, []).append(way)
    if not ways:
        flows.constant(to_id)
    for id, each in ways.items():
        if values := [way for way in each if way.role in VALUE_ROLES]:
            role = max((way.role for way in values), key=_STRENGTH.index)
            masking, counted = all(w.masking for w in values), all(w.counted for w in values)
            flows.edge(id, to_id, role, expression, masking=masking, counted=counted)
        for role in dict.fromkeys(way.role for way in each if way.role not in VALUE_ROLES):
            flows.edge(id, to_id, role, expression)
