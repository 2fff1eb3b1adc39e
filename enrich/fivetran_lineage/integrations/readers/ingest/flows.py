"""What a reader tells of its system. It gives names, and they are matched here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from fivetran_lineage.graph.ids import (
    column_ids,
    outside_id,
    outside_part,
    split_column_id,
    table_id,
)
from fivetran_lineage.graph.model import (
    CONSUMERS,
    UNMATCHED,
    Column,
    Dependency,
    Edge,
    Gap,
    Graph,
    Kind,
    Status,
    Table,
)
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.ingest.matching import Match, Matcher, nearest, unmatched
from fivetran_lineage.integrations.readers.ingest.reading import Candidate, Reading, Run, Use
from fivetran_lineage.io.timestamps import moment_text
from fivetran_lineage.store.store import Store


@dataclass(eq=False)
class Node:
    """A table of the warehouse, or an object of another system."""

    id: str
    #: The id of each known column by its name, in order.
    columns: dict[str, str] = field(default_factory=dict)
    #: True if it has no more columns than these, so that a star over it can be expanded.
    is_complete: bool = False
    match: Match | None = None
    _folded: dict[str, str] = field(default_factory=dict)

    def find(self, name: str) -> str | None:
        return self.columns.get(name) or self._folded.get(name.lower())

    def add(self, name: str, id: str) -> None:
        self.columns[name] = id
        self._folded.setdefault(name.lower(), id)


class Flows:
    def __init__(
        self, evidence: str, matcher: Matcher, state: dict[str, str] | None = None
    ) -> None:
        self.evidence, self.matcher = evidence, matcher
        self.reading = Reading(state=dict(state or {}))
        #: Each part of the input that could not be read. With any, nothing is removed.
        self.faults: list[str] = []
        #: With its warehouse, unless there is no project.
        self.store: Store | None = None
        #: How the ids begin of the parts that the system itself could not give. They are kept.
        self.unread: list[str] = []
        #: How the reasons begin of the gaps that a fault leaves in the parts that were read.
        self.after_faults: tuple[str, ...] = ()
        #: What the other origins last said, and whether this one names something that they lack.
        self.others: Sequence[Reading] = ()
        self.awaits_others = False
        self._borrowed: set[str] = set()
        self._graph = self.reading.graph
        self._nodes: dict[str, Node] = {}
        self._named: dict[tuple[object, ...], Node] = {}
        self._constants: set[str] = set()
        self._uses: dict[str, Use] = {}

    def table(
        self, *parts: str | None, system: str | None = None, connection: str | None = None
    ) -> Node:
        """A database's table, by `[[database,] schema,] name` without quotes.

        `system` is its kind of database, such as "oracle", and `connection` the tool's name for
        the connection or its host. Give them if they are known.
        """
        key = (parts, system, connection)
        if key not in self._named:
            database = parts[-3] if len(parts) > 2 else None
            if system and self.matcher.is_elsewhere(system, connection, database):
                path = (part.lower() for part in (connection, *parts) if part)
                node = self.outside(Kind.UPSTREAM, system.lower(), *path, connection=connection)
            else:
                node = self._warehouse_table(self.matcher.match(parts, connection))
            self._named[key] = node
        return self._named[key]

    def columns_of(
        self, parts: Sequence[str | None], system: str | None, connection: str | None
    ) -> tuple[str, ...]:
        """A table's columns if all are known. It adds no node, since SQL may only be asking."""
        if node := self._named.get((tuple(parts), system, connection)):
            return tuple(node.columns) if node.is_complete else ()
        if self.matcher.is_elsewhere(system, connection, parts[-3] if parts[2:] else None):
            return ()
        relation = self.matcher.match(parts, connection).relation
        return tuple(column.name for column in relation.columns) if relation else ()

    def outside(
        self,
        kind: Kind,
        system: str,
        *path: str,
        name: str | None = None,
        owner: str | None = None,
        connection: str | None = None,
    ) -> Node:
        """An UPSTREAM file or stream, a DATASET with fields, a JOB, or an EXPOSURE.

        A column's id is its node's and one more part, so no node's path may extend a dataset's.
        """
        id = outside_id(system, *path)
        table = Table(
            id,
            kind,
            name or path[-1],
            owner=owner,
            source_system=system,
            connection_name=connection,
        )
        self._graph.tables.setdefault(id, table)
        return self._nodes.setdefault(id, Node(id))

    def borrow(self, graph: Graph, table_ids: Iterable[str]) -> list[Node]:
        """Another origin's datasets. Only what is linked to is kept, and that origin traces it."""
        ids = list(table_ids)
        new = {id: Node(id) for id in ids if id not in self._nodes}
        self._nodes |= new
        self._graph.tables |= {id: graph.tables[id] for id in new}
        for id, column in graph.columns.items() if new else ():
            if column.table_id in new:
                new[column.table_id].add(column.name, id)
                self._graph.columns[id] = column._replace(status=Status.ORIGIN)
                self._borrowed |= {id, column.table_id}
        return [self._nodes[id] for id in ids]

    def column(self, node: Node, name: str, data_type: str | None = None) -> str:
        """The id of a node's column, in any letter case."""
        if known := node.find(name):
            return known
        if not node.match:
            id = f"{node.id}/{outside_part(name)}"
        elif node.match.relation:
            # Set apart, so that a table never seems to have a column that it lacks.
            stray = self.outside(Kind.EXTERNAL, UNMATCHED, node.id)
            if not stray.find(name):
                self._say_unmatched(node, node.match, name, self.column(stray, name, data_type))
            return self.column(stray, name)
        else:
            id = column_ids(node.id, [name])[0]
            self._say_unmatched(node, node.match, name, id)
        node.add(name, id)
        column = Column(id, node.id, name, len(node.columns), Status.ORIGIN, data_type)
        self._graph.columns[id] = column
        return id

    def edge(
        self,
        from_id: str,
        to_id: str,
        role: Role,
        expression: str = "",
        *,
        masking: bool = False,
        counted: bool = False,
        via_star: bool = False,
        discloses: str | None = None,
    ) -> None:
        """From a column to a column, or to a node whose rows it decides. Drop secrets first."""
        if from_id == to_id:
            return
        ends = [self._node_of(from_id), self._node_of(to_id)]
        sure = min(node.match.confidence if node.match else 1.0 for node in ends)
        how = (masking, counted, expression, self.evidence, sure, via_star, discloses)
        self._graph.edges.append(Edge(from_id, to_id, role, *how))
        self.reads(ends[1], ends[0])

    def reads(self, reader: Node, node: Node) -> None:
        """Lineage of whole tables. A job reads its inputs, and its outputs read the job."""
        if reader is not node:
            self._graph.dependencies.append(Dependency(node.id, reader.id))

    def shows(self, exposure: Node, column_id: str) -> None:
        """An exposure that shows some of a node's columns is taken to use no others."""
        assert self._graph.tables[exposure.id].kind in CONSUMERS
        self._graph.dependencies.append(Dependency(column_id, exposure.id))
        self.reads(exposure, self._node_of(column_id))

    def constant(self, column_id: str) -> None:
        self._constants.add(column_id)

    def gap(self, subject_id: str, reason: str) -> None:
        self._graph.gaps.append(Gap(subject_id, reason))

    def used(self, column_id: str, reads: int, last: datetime | None) -> None:
        _, before, earlier = self._uses.get(column_id, (column_id, 0, None))
        latest = max(filter(None, (earlier, moment_text(last))), default=None)
        self._uses[column_id] = Use(column_id, before + reads, latest)

    def ran(self, job: Node, status: str, ended_at: datetime | None) -> None:
        self.reading.runs.append(Run(job.id, status, moment_text(ended_at)))

    def finish(self) -> Reading:
        graph = self._graph
        if self.evidence != "manual":
            self._doubt_writes_to_models()
        graph.edges = list({edge[:4]: edge for edge in reversed(graph.edges)}.values())[::-1]
        graph.dependencies = list(dict.fromkeys(graph.dependencies))
        self._settle(self._constants, Status.CONSTANT)
        self._settle((edge.to_id for edge in graph.edges), Status.TRACED)
        self._settle((gap.subject_id for gap in graph.gaps), Status.GAP)
        linked = {edge.from_id for edge in graph.edges} | {id for id, _ in graph.dependencies}
        for id in self._borrowed - linked:
            graph.columns.pop(id, None)
            graph.tables.pop(id, None)
        for id, column in graph.columns.items():
            if (
                column.status == Status.ORIGIN
                and id not in self._borrowed
                and graph.tables[column.table_id].kind == Kind.DATASET
            ):
                graph.columns[id] = column._replace(status=Status.GAP)
                self.gap(id, "nothing says where its values come from")
        graph.gaps = list(dict.fromkeys(graph.gaps))
        self.reading.uses = list(self._uses.values())
        return self.reading

    def _doubt_writes_to_models(self) -> None:
        """dbt fills its own models, so a bare name is too little to say that another tool does."""
        graph = self._graph
        written = {id for _, id in graph.dependencies if id in self.matcher.models}
        for node in (self._nodes[id] for id in sorted(written)):
            if not node.match or node.match.confidence == 1:
                continue
            other = self._warehouse_table(Match(node.match.path, candidates=(node.id,)))
            names = {id: name for name, id in node.columns.items()}
            moved = {edge.to_id for edge in graph.edges} & names.keys()
            ends = {id: self.column(other, names[id]) for id in sorted(moved)} | {node.id: other.id}
            graph.edges = [e._replace(to_id=ends.get(e.to_id, e.to_id)) for e in graph.edges]
            graph.dependencies = [Dependency(a, ends.get(b, b)) for a, b in graph.dependencies]

    def _settle(self, ids: Iterable[str], status: Status) -> None:
        columns = self._graph.columns
        for id in set(ids) & columns.keys():
            columns[id] = columns[id]._replace(status=status)

    def _node_of(self, id: str) -> Node:
        return self._nodes.get(id) or self._nodes[self._graph.columns[id].table_id]

    def _warehouse_table(self, match: Match) -> Node:
        relation = match.relation
        id = relation.id if relation else table_id(*match.path)
        if known := self._nodes.get(id):
            if known.match and match.confidence > known.match.confidence:
                known.match = match
            return known
        node = self._nodes[id] = Node(id, is_complete=bool(relation), match=match)
        self._graph.tables[id] = Table(
            id, Kind.EXTERNAL, (relation.name if relation else match.path[-1])
        )
        for ordinal, (column_id, built) in enumerate(
            relation.columns_by_id().items() if relation else (), 1
        ):
            node.add(built.name, column_id)
            column = Column(column_id, id, built.name, ordinal, Status.ORIGIN, built.data_type)
            self._graph.columns[column_id] = column
        if not relation and self.matcher.catalog is not None:
            self.gap(
                id, unmatched("no single table in the warehouse has this name", match.candidates)
            )
        return node

    def _say_unmatched(self, node: Node, match: Match, name: str, id: str) -> None:
        catalog = self.matcher.catalog
        if catalog is None:
            return
        if match.relation:
            names = {each.lower(): column_id for each, column_id in node.columns.items()}
            near = [names[each] for each in nearest(name.lower(), names)]
        else:
            near = [
                column_id
                for table in match.candidates
                for column_id in catalog[table].columns_by_id()
                if split_column_id(column_id)[1].lower() == name.lower()
            ]
        self.gap(id, unmatched("no column of the warehouse has this name", near))
        self.reading.candidates += [Candidate(id, each) for each in near]
