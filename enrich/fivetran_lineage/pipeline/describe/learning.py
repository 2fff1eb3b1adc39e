"""Keeps what is known of each table, and inspects only the SQL whose inputs have changed.

A table has one row of its own, and one for each table before it whose columns it tells of.
"""

import json
from collections.abc import Collection, Iterator
from typing import NamedTuple

from fivetran_lineage.analysis.texts.knowledge import (
    Knowledge,
    Material,
    known_as_json,
    known_from_json,
    learn,
    notes_by_column,
    tables_named_by,
)
from fivetran_lineage.dbt.claims import claims_from_json
from fivetran_lineage.dbt.sides import Sides
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.ids import parent_id
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.order import circles_in_order
from fivetran_lineage.pipeline.derive.stored import StoredGraph
from fivetran_lineage.sql.inspection.relations import Note
from fivetran_lineage.store.graph import load_columns
from fivetran_lineage.store.hashes import LINEAGE, code_version
from fivetran_lineage.store.projects import DbtTable
from fivetran_lineage.workspace.synced import read_sql

#: The step whose hash is of what was read and of what was made. Under this id, it is of all ids.
_FACTS = "facts"


class TableFactsRow(NamedTuple):
    table_id: str
    about_id: str
    #: As JSON: `Known` if `is_own`, and else its notes on the columns of that table.
    facts: str
    is_own: bool


class Learner:
    def __init__(self, graph: StoredGraph, dialect: str) -> None:
        self._graph, self._store, self._dialect = graph, graph.store, dialect
        #: By table, the rows that a dry run would have stored.
        self._unsaved: dict[str, list[TableFactsRow]] = {}

    def update(self, everything: bool, save: bool) -> None:
        """Each table of which it learns something new is due to be drafted again."""
        graph = self._graph
        sources = _Sources(graph, self._dialect)
        circles = self._due(sources, everything)
        gone = self._gone(sources.reads)
        for ids in list(graph.batches(circles)) or [[]]:
            learnt = dict(self._learn(sources, ids, circles, everything)) if ids else {}
            if learnt or gone is not None:
                self._keep({id: [] for id in gone or ()} | learnt, save)
            gone = None

    def up_to_date(self) -> dict[str, str]:
        """As JSON, what is known of each table that has not changed since it was stored."""
        sources = _Sources(self._graph, self._dialect)
        fresh = sources.reads.keys() - self._due(sources, False).keys()
        rows = self._store.stream("table_facts", ["table_id", "facts"], "is_own") if fresh else ()
        return {id: facts for id, facts in rows if id in fresh}

    def _due(self, sources: "_Sources", everything: bool) -> dict[str, list[str]]:
        """In order, each with the tables that it is in a circle with."""
        due: dict[str, list[str]] = {}
        for group in circles_in_order(sources.reads):
            for id in group:
                is_due = everything or not due.keys().isdisjoint(sources.reads[id])
                if is_due or self._hashes(id)[0] != self._input_hash(sources, id, group):
                    due[id] = group
        return due

    def _gone(self, ids: Collection[str]) -> list[str] | None:
        """Those that have rows and are no longer tables. None if the tables are as they were."""
        hashes = self._graph.hashes
        had_any = _FACTS in hashes[_FACTS]
        if not hashes.update(_FACTS, {_FACTS: digest(*sorted(ids))}):
            return None
        stored = self._store.select("table_facts", ["distinct table_id"]) if had_any else []
        return [id for (id,) in stored if id not in ids]

    def about(self, table_ids: Collection[str]) -> Knowledge:
        rows = self._rows("about_id", table_ids)
        notes = (Note(*each) for row in rows if not row.is_own for each in json.loads(row.facts))
        known = {row.table_id: known_from_json(row.facts) for row in rows if row.is_own}
        return Knowledge(known, notes_by_column(notes))

    def _rows(self, key: str, ids: Collection[str]) -> list[TableFactsRow]:
        stored, wanted = self._store.read_matching("table_facts", TableFactsRow, key, ids), set(ids)
        new = (
            row for rows in self._unsaved.values() for row in rows if getattr(row, key) in wanted
        )
        return [*(row for row in stored if row.table_id not in self._unsaved), *new]

    def _hashes(self, id: str) -> list[str]:
        return self._graph.hashes[_FACTS].get(id, " ").split(" ")

    def _input_hash(self, sources: "_Sources", id: str, circle: Collection[str]) -> str:
        inputs = [(each, self._hashes(each)[1]) for each in sources.reads[id] if each not in circle]
        return digest(sources.hash_of(id), *inputs)

    def _learn(
        self, sources: "_Sources", ids: list[str], circles: dict[str, list[str]], everything: bool
    ) -> Iterator[tuple[str, list[TableFactsRow]]]:
        store, tables = self._store, self._graph.tables
        rows = self._rows("table_id", {each for id in ids for each in sources.reads[id]})
        known = {row.table_id: known_from_json(row.facts) for row in rows if row.is_own}
        loaded = sorted(
            load_columns(store, "table_id", ids).values(), key=lambda c: (c.ordinal, c[0])
        )
        columns = grouped(loaded, lambda column: column.table_id)
        sql = read_sql(store, ids)
        if incremental := [id for id in sql if tables[id].materialization == "incremental"]:
            # The first build tells what a column means. A later one only adds to it.
            sides = store.read_matching("incremental_sql", Sides, "table_id", incremental)
            sql |= {each.table_id: each.first_sql for each in sides}
        for id in ids:
            input_hash = self._input_hash(sources, id, circles[id])
            if input_hash == self._hashes(id)[0] and not everything:
                continue
            said, personal = sources.claims.get(id, ()), sources.personal.get(id, ())
            own = Material(tables[id], columns.get(id, ()), sql.get(id), said, personal)
            read = [each for each in sources.reads[id] if each in known and each not in circles[id]]
            known[id], notes = learn(own, {each: known[each] for each in read}, self._dialect)
            document = known_as_json(known[id])
            self._graph.hashes.update(_FACTS, {id: f"{input_hash} {digest(document)}"})
            of_tables = grouped(notes, lambda note: parent_id(note.column_id)).items()
            told = (
                TableFactsRow(id, about, json.dumps(each, ensure_ascii=False), False)
                for about, each in of_tables
            )
            yield id, [TableFactsRow(id, id, document, True), *told]

    def _keep(self, learnt: dict[str, list[TableFactsRow]], save: bool) -> None:
        store, hashes = self._store, self._graph.hashes
        new = {row for rows in learnt.values() for row in rows}
        changed = {row.about_id for row in new.symmetric_difference(self._rows("table_id", learnt))}
        for (project,) in list(store.stream("projects", ["project"])):
            hashes.update(f"describe {project}", dict.fromkeys(changed))
        if not save:
            self._unsaved |= learnt
            return
        with store.writing(refresh=False):
            store.replace("table_facts", TableFactsRow, sorted(new), ("table_id", learnt))
            hashes.save()


class _Sources:
    """What each table's facts come from, as far as that is known without its columns."""

    def __init__(self, graph: StoredGraph, dialect: str) -> None:
        self._graph, self._version = graph, digest(code_version(), dialect)
        tables, rows = graph.tables, sorted(graph.store.read("dbt_tables", DbtTable), key=_place)
        kept = {id: t for id, t in tables.items() if "://" not in id and id in graph.shapes}
        self.reads = {id: tables_named_by(id, kept, graph.inputs.__getitem__) for id in kept}
        self._readings = grouped(rows, lambda row: row.table_id)
        claims = sorted({claim for row in rows for claim in claims_from_json(row.claims)})
        self.claims = grouped(claims, lambda claim: claim.table_id)
        personal = sorted(id for (id,) in graph.store.stream("pii_columns", ["column_id"]))
        self.personal = grouped(personal, parent_id)

    def hash_of(self, id: str) -> str:
        traced = [row.output_hash for row in self._readings.get(id, ())]
        said = json.dumps([self.claims.get(id), self.personal.get(id), traced])
        return digest(self._version, self._graph.hashes[LINEAGE].get(id), said)


def _place(row: DbtTable) -> tuple[str, str]:
    return row.project, row.table_id
