"""The rules of `Spread`, written out as steps for a page that has no server to ask.

front/impact.js follows the steps. It knows no rule, but that a worse state replaces a milder one.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

from fivetran_lineage.analysis.impact.model import Change, ChangeType
from fivetran_lineage.analysis.impact.spread import Mark, Spread, State, effect_of
from fivetran_lineage.analysis.views import LoadedView
from fivetran_lineage.graph.order import circles_in_order

#: A new type is judged against each reader's SQL, so its steps cannot be listed beforehand.
CHANGES = (ChangeType.DROP, ChangeType.RENAME, ChangeType.VALUES)
#: For each state, its effect and whether what is in it needs an edit.
STATES = {state: (effect_of(state), state == State.FAILS) for state in State}


class Step(NamedTuple):
    """Puts a table or a column into a state."""

    id: str
    state: int
    reason: str
    #: False if the change starts there.
    has_cause: bool
    passes_on: bool


#: A dict is a fork, as in `_if_all_in`.
Steps = list[Step | dict[str, object]]
#: By id, and then by a change that starts there or by a state that it can be put into.
Recording = dict[str, dict[str | int, Steps]]


class Recorder(Spread):
    def __init__(self, view: LoadedView) -> None:
        super().__init__(view, [])
        self._steps: Steps = []
        self._due: set[tuple[str, State]] = set()

    def by_table(self) -> Iterator[tuple[str, Recording]]:
        """Upstream first, so that the states that a table can be put into are known by its turn."""
        index = self._index
        inputs: dict[str, set[str]] = {id: set() for id in index.graph.tables}
        for source, target in (
            *(edge[:2] for edge in index.graph.edges),
            *index.graph.dependencies,
        ):
            inputs[index.table_id_of(target)].add(index.table_id_of(source))
        for circle in circles_in_order(inputs):
            own = {id: [id, *(c.column_id for c in index.columns_of(id))] for id in circle}
            recorded = self._record([id for ids in own.values() for id in ids])
            yield from ((table, {id: recorded[id] for id in ids}) for table, ids in own.items())

    def _record(self, ids: list[str]) -> Recording:
        recorded: Recording = {
            id: {each: self._taken_by(partial(self._start, Change(id, each))) for each in CHANGES}
            for id in ids
        }
        while due := sorted(self._due.intersection(product(ids, State))):
            for id, state in due:
                if state not in recorded[id]:
                    self._marks, self._passed = {id: Mark(state, "", (id,))}, {id: state}
                    is_table = id in self._index.graph.tables
                    follow = self._from_table if is_table else self._from_column
                    recorded[id][state] = self._taken_by(partial(follow, id))
                self._due.remove((id, state))
        return recorded

    def _taken_by(self, rule: Callable[[], None]) -> Steps:
        outer, self._steps = self._steps, []
        rule()
        taken, self._steps = self._steps, outer
        return taken

    def _mark(
        self, id: str, state: State, reason: str, cause: str | None, passes_on: bool = False
    ) -> None:
        self._steps.append(Step(id, state, reason, bool(cause), passes_on))
        if passes_on or id in self._index.graph.columns:
            self._due.add((id, state))

    def _if_all_in(
        self,
        ids: list[str],
        states: list[State],
        then: Callable[[], None],
        otherwise: Callable[[], None],
    ) -> None:
        if self._marks.keys() >= set(ids):
            super()._if_all_in(ids, states, then, otherwise)
        else:
            branches = {"met": self._taken_by(then), "otherwise": self._taken_by(otherwise)}
            self._steps.append({"ids": ids, "states": states} | branches)
