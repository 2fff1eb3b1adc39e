"""What only production's store knows: Fivetran, marks, dashboards, other projects."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from fivetran_lineage.analysis.texts.subjects import TextKind
from fivetran_lineage.dbt.sides import Sides
from fivetran_lineage.graph.fields import without_fields
from fivetran_lineage.graph.ids import parent_id, split_name
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import BUILT_BY_DBT, Column, Graph, Kind, Table
from fivetran_lineage.graph.parts import joined, parts_of
from fivetran_lineage.graph.relations import Catalog, Relation, RelationColumn
from fivetran_lineage.pii import Pii
from fivetran_lineage.pii.classes import NONE
from fivetran_lineage.pii.leftovers import Leftover, find_held_pii
from fivetran_lineage.store.graph import load_graph
from fivetran_lineage.store.hashes import VARS, Hashes
from fivetran_lineage.store.history import History
from fivetran_lineage.store.projects import Projects, StoredProject
from fivetran_lineage.store.store import Store
from fivetran_lineage.workspace.synced import read_pii, read_sql

_ONLY_NAMED = (Kind.SOURCE, Kind.EXTERNAL)
_OF_OTHER_TOOLS = (Kind.UPSTREAM, Kind.DATASET, Kind.JOB)


@dataclass
class Production:
    """Without a store it is empty, and adds nothing."""

    graph: Graph = field(default_factory=Graph)
    sql: dict[str, str] = field(default_factory=dict)
    sides: dict[str, Sides] = field(default_factory=dict)
    #: The class that a steward gave to each column, if it still holds.
    marks: dict[str, str] = field(default_factory=dict)
    leftovers: list[Leftover] = field(default_factory=list)
    #: The tables, tests and exposures that this project defined at the last sync.
    own: set[str] = field(default_factory=set)
    target: str | None = None
    vars_hash: str | None = None

    @classmethod
    def read(cls, store: Store, project: str) -> Self:
        history = History.where(store, f"kind = '{TextKind.PII_CLASS}'")
        personal = read_pii(store)
        marks = {
            id: approval.text
            for id in history.decided(TextKind.PII_CLASS)
            if (approval := history.approval(id, TextKind.PII_CLASS))
            # "None" lapses when the lineage changes, and the sync then lists the column again.
            and (approval.text != NONE or id not in personal)
        }
        rows = Projects(store, project).own().values()
        return cls(
            load_graph(store),
            read_sql(store),
            {each.table_id: each for each in store.read("incremental_sql", Sides)},
            marks,
            store.read("leftovers", Leftover),
            {row.table_id for row in rows if row.kind not in _ONLY_NAMED and not row.is_foreign},
            next(
                (
                    p.target_name
                    for p in store.read("projects", StoredProject)
                    if p.project == project
                ),
                None,
            ),
            Hashes(store)[VARS].get(project),
        )

    @cached_property
    def _parts(self) -> dict[str, Graph]:
        return {id: part for id, part in parts_of(self.graph).items() if part.tables}

    def catalog(self) -> Catalog:
        """As the last sync saw it, for a target that cannot see production's tables."""
        found = {}
        for id, part in self._parts.items():
            columns = sorted(without_fields(part.columns.values()), key=lambda c: c.ordinal)
            listed = tuple(RelationColumn(c.name, c.data_type) for c in columns if c.data_type)
            if "://" not in id and listed and len(name := split_name(id)) == 3:
                found[id] = Relation(name[0], name[1], name[2], columns=listed)
        return found

    def around(self, project: Graph, before: Graph) -> Graph:
        """A state of the project, with all that lies around it. `before` is production's state."""
        parts = parts_of(project)
        defined = self.own | {id for id, table in before.tables.items() if _is_defined(table)}
        for id, stored in self._parts.items():
            table = project.tables.get(id)
            if table and _is_defined(table):
                parts[id] = self._with_words(parts[id], stored, before)
            elif id not in defined:
                parts[id] = _completed(parts[id], stored, before) if table else stored
        graph = joined(parts.values())
        ids = graph.tables.keys() | graph.columns.keys()
        graph.edges = [e for e in dict.fromkeys(graph.edges) if e[0] in ids and e[1] in ids]
        graph.dependencies = [each for each in dict.fromkeys(graph.dependencies) if each[0] in ids]
        graph.gaps = [gap for gap in dict.fromkeys(graph.gaps) if gap.subject_id in ids]
        return graph

    def _with_words(self, own: Graph, stored: Graph, before: Graph) -> Graph:
        """What tags, people and other tools add to a table that the project defines."""
        tables = self.graph.tables
        # dbt gives an exposure no columns, so a person did.
        is_exposure = any(table.kind == Kind.EXPOSURE for table in own.tables.values())
        shown = {id for id, _ in stored.dependencies if is_exposure and id not in tables}
        shown |= {parent_id(id) for id in shown}
        return replace(
            own,
            columns={id: _tagged(each, stored, before) for id, each in own.columns.items()},
            edges=own.edges + [edge for edge in stored.edges if edge.evidence != "sql"],
            dependencies=own.dependencies
            + [
                each
                for each in stored.dependencies
                if (read := tables.get(each[0]) or tables.get(parent_id(each[0])))
                and (read.kind in _OF_OTHER_TOOLS or each[0] in shown)
            ],
        )

    def pii(
        self,
        index: Index,
        new_ids: Mapping[str, str],
        changed: Collection[str],
        versions: Iterable[tuple[str, str]] = (),
    ) -> dict[str, Pii]:
        """A mark goes along to a column's new id. "None" was said of the values that it had."""
        columns = dict(index.graph.columns)
        for old, id in versions:
            if id in columns and (mark := self.marks.get(old, NONE)) != NONE:
                columns[id] = columns[id]._replace(declared_pii=mark)
        for old, mark in self.marks.items():
            id = new_ids.get(old, old)
            if id in columns and (mark != NONE or id not in changed):
                columns[id] = columns[id]._replace(declared_pii=mark)
        return find_held_pii(Index(replace(index.graph, columns=columns)), self.leftovers)[0]


def _is_defined(table: Table) -> bool:
    return table.kind not in _ONLY_NAMED and not table.is_foreign


def _tagged(column: Column, stored: Graph, before: Graph) -> Column:
    """The store's mark is a tag's or a sample's, unless the YAML had one, which may be gone now."""
    id = column.column_id
    was_in_yaml = id in before.columns and before.columns[id].declared_pii
    if column.declared_pii or was_in_yaml or id not in stored.columns:
        return column
    return column._replace(declared_pii=stored.columns[id].declared_pii)


def _completed(named: Graph, stored: Graph, before: Graph) -> Graph:
    """A table that the project only reads, with what Fivetran or its own project puts into it."""
    (table,), (theirs,) = named.tables.values(), stored.tables.values()
    is_built = theirs.kind in BUILT_BY_DBT
    is_listed = any(column.ordinal for column in named.columns.values())
    columns = dict(stored.columns) if is_built or not is_listed else {}
    for id, column in named.columns.items():
        known = stored.columns.get(id, column)
        column = column._replace(status=known.status, pii_handling=known.pii_handling)
        columns[id] = _tagged(column, stored, before)
    if is_built or table.kind == Kind.EXTERNAL:
        table = theirs._replace(declared_pii=table.declared_pii or theirs.declared_pii)
    # A stub's edges and gaps only say that it is not traced here.
    rest = Graph() if is_built else named
    return Graph(
        {table.table_id: table},
        columns,
        stored.edges + rest.edges,
        stored.dependencies + rest.dependencies,
        stored.gaps + rest.gaps,
    )
