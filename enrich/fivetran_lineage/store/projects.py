"""The dbt projects that share a store, and what each has said of each table.

A project's sync replaces only its own readings. The graph is made from those of all projects.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.model import Graph, Kind
from fivetran_lineage.graph.parts import from_json
from fivetran_lineage.store.store import Store

_BUILT = (Kind.MODEL, Kind.SNAPSHOT, Kind.SEED)


class StoredProject(NamedTuple):
    project: str
    target_name: str
    target_schema: str
    uses_fivetran: bool


class DbtTable(NamedTuple):
    """A node of one project, or a table that its SQL names."""

    project: str
    table_id: str
    input_hash: str
    #: None, as `kind` is, if the node adds nothing to the graph.
    output_hash: str | None
    kind: str | None
    is_foreign: bool
    #: True if what is known of it depends on the nodes that read it or write to it.
    is_open: bool
    #: As JSON, the ids of the tables that it reads, and of those that its hooks write.
    links: str
    #: As JSON, the columns that its SQL gives, if the warehouse lists others.
    traced_schema: str | None
    #: As JSON, what its tests, constraints or measures say of any table.
    claims: str | None = None

    @property
    def is_built(self) -> bool:
        return self.kind in _BUILT and not self.is_foreign


class DbtPart(NamedTuple):
    project: str
    table_id: str
    #: The table's part of the graph, as `parts.as_json` writes it.
    part: str


class Projects:
    def __init__(self, store: Store, own: str) -> None:
        self._store, self.own_name = store, own
        self._tables = {row[:2]: row for row in store.read("dbt_tables", DbtTable)}

    def __iter__(self) -> Iterator[DbtTable]:
        return iter(self._tables.values())

    def own(self) -> dict[str, DbtTable]:
        return {row.table_id: row for row in self if row.project == self.own_name}

    def by_table(self) -> dict[str, list[DbtTable]]:
        """The reading that counts comes first: the builder's, and else one that declares it."""
        rows = sorted(
            (row for row in self if row.kind),
            key=lambda row: (not row.is_built, row.is_foreign, row.kind == Kind.EXTERNAL, row[0]),
        )
        return grouped(rows, lambda row: row.table_id)

    def of_others(self) -> set[str]:
        """The tables that another project builds, or that only others name."""
        own = self.own()
        return {
            row.table_id
            for row in self
            if row.project != self.own_name
            if row.is_built or row.table_id not in own or own[row.table_id].is_foreign
        }

    def parts(self, ids: Collection[str]) -> dict[tuple[str, str], Graph]:
        """By project and table id."""
        rows = self._store.read_matching("dbt_parts", DbtPart, "table_id", ids)
        return {row[:2]: from_json(row.part) for row in rows}

    def save(
        self, project: str, ids: Collection[str], rows: Iterable[DbtTable], parts: Iterable[DbtPart]
    ) -> None:
        """Replaces a project's readings of these tables."""
        old = {id: self._tables.pop((project, id), None) for id in ids}
        new = {row.table_id: row for row in rows}
        self._tables |= {row[:2]: row for row in new.values()}
        store, own = self._store, ("project", [project])
        changed = {id for id in ids if old[id] != new.get(id)}
        kept = (row for id, row in new.items() if id in changed)
        store.replace("dbt_tables", DbtTable, kept, ("table_id", changed), own)
        changed = {id for id in changed if _output(old[id]) != _output(new.get(id))}
        own_parts = (part for part in parts if part.table_id in changed)
        store.replace("dbt_parts", DbtPart, own_parts, ("table_id", changed), own)

    def retire(self, project: str) -> None:
        self.save(project, [row.table_id for row in self if row.project == project], (), ())
        self._store.replace("projects", StoredProject, (), ("project", [project]))
        self._store.delete_where("findings", f"project = {self._store.warehouse.literal(project)}")


def of_other_projects(store: Store, project: str) -> set[str]:
    """As `Projects.of_others`, in few rows if the store has one project."""
    is_shared = any(name != project for (name,) in store.stream("projects", ["project"]))
    return Projects(store, project).of_others() if is_shared else set()


def _output(row: DbtTable | None) -> str | None:
    return row.output_hash if row else None
