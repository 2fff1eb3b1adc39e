"""How each column is computed, and over which rows. SQL is inspected when it is first asked of."""

import re
import threading
from collections.abc import Callable, Collection, Container, Iterable, Mapping
from copy import copy
from typing import NamedTuple

from fivetran_lineage.analysis.texts.formula_words import formula_of
from fivetran_lineage.analysis.texts.knowledge import (
    Known,
    Material,
    known_from_json,
    learn,
    tables_named_by,
)
from fivetran_lineage.analysis.views import View
from fivetran_lineage.dbt.claims import Claim
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import Status
from fivetran_lineage.graph.order import circles_in_order
from fivetran_lineage.graph.walk import walk
from fivetran_lineage.sql.inspection.formulas import unmarked

_LONGEST = 20_000


class Computation(NamedTuple):
    #: In sentences, through CTEs and models, with the conditions on its rows.
    formula: str
    #: If it reads no column, as `count(*)` does, the inputs whose rows it is taken over.
    over: list[str]


class Formulas:
    def __init__(
        self,
        view: View,
        personal: Collection[str] = (),
        claims: Iterable[Claim] = (),
        first_sql: Mapping[str, str] | None = None,
    ) -> None:
        """`first_sql` has the first build of incremental models, which tells most."""
        self._view, self._outline = view, Index(view.outline)
        self._personal, self._first_sql = personal, first_sql or {}
        self._claims = grouped(sorted(claims), lambda claim: claim.table_id)
        self._known, self._lock = dict[str, Known](), threading.Lock()
        self._stored: Mapping[str, str] = {}
        #: The tables whose SQL may be told of.
        self._open: Container[str] = view.outline.tables
        self._veil: Callable[[str], str] = str
        self._doubted = {gap.subject_id for gap in view.outline.gaps}

    def within(self, view: View, veil: Callable[[str], str]) -> "Formulas":
        """For a part of the graph. A table outside it lends its columns, and none of its SQL."""
        part = copy(self)
        part._known, part._stored, part._open, part._veil = {}, {}, view.outline.tables, veil
        return part

    def remember(self, stored: Mapping[str, str]) -> None:
        """Takes, as JSON, what has been inspected already from the same SQL."""
        self._stored = stored

    def of(self, column_id: str) -> Computation | None:
        """None for a plain copy, and for a column that is not traced."""
        return self.of_table(self._outline.table_id_of(column_id)).get(column_id)

    def of_table(self, id: str) -> dict[str, Computation]:
        """By column id."""
        if not (known := self._inspected(id)):
            return {}
        return {
            column.column_id: Computation(
                self._veil(formula.text),
                self._taken_over(id, known, column.name) * (column.status == Status.CONSTANT),
            )
            for column in self._view.columns_of(id)
            if column.status != Status.GAP and column.column_id not in self._doubted
            if (formula := formula_of(known, column.name, _LONGEST))
        }

    def rows_of(self, id: str) -> str | None:
        """In words. None unless its SQL proves which rows it has."""
        known = self._inspected(id)
        return self._veil(unmarked(known.rows.in_words())) if known and known.rows else None

    def _taken_over(self, id: str, known: Known, name: str) -> list[str]:
        """A filtered copy of a table goes by that table's name in a formula."""
        overs = (term.over for term in known.values[name.lower()].terms)
        # A union's literal is told with its branch's rows too, and takes nothing from them.
        said = " ".join(each for each in overs if not each.startswith("for the rows"))
        words = set(re.findall(r"[\w$]+", unmarked(said)))

        def is_named(each: Known) -> bool:
            return (each.rows.label if each.rows and each.rows.is_plain else each.name) in words

        return [i for i in self._reads(id) if i in self._open and is_named(self._known[i])]

    def _reads(self, id: str) -> list[str]:
        tables = self._view.outline.tables
        return tables_named_by(id, tables, self._outline.inputs_of) if id in self._open else []

    def _inspected(self, id: str) -> Known | None:
        if id not in self._open or not self._view.sql_of(id):
            return None
        with self._lock:
            # The tables that it reads are needed too, to tell whose rows a count is taken over.
            due = walk([id, *self._reads(id)], self._needed_for)
            for group in circles_in_order({each: self._reads(each) for each in due}):
                for each in (each for each in group if each not in self._known):
                    inputs = {i: self._known[i] for i in self._reads(each) if i not in group}
                    self._known[each] = self._learn(each, inputs)
        return self._known[id]

    def _needed_for(self, id: str) -> list[str]:
        if id in self._stored and id not in self._known:
            self._known[id] = known_from_json(self._stored[id])
        return [] if id in self._known else self._reads(id)

    def _learn(self, id: str, inputs: Mapping[str, Known]) -> Known:
        view, claims = self._view, self._claims.get(id, ())
        sql = (self._first_sql.get(id) or view.sql_of(id)) if id in self._open else None
        own = Material(view.outline.tables[id], view.columns_of(id), sql, claims, self._personal)
        return learn(own, inputs, view.dialect)[0]
