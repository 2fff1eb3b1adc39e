"""Puts each table's part of the graph together from all that speaks of it, if any of that is new.

dbt's projects come first, then Fivetran, other systems, people's edges, and comments.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from json import loads
from typing import NamedTuple, TypeVar

from fivetran_lineage.fivetran.handling import switch_times
from fivetran_lineage.fivetran.linking import add_fivetran
from fivetran_lineage.fivetran.stored import StoredLandings
from fivetran_lineage.graph.fingerprint import digest, digest_of_rows
from fivetran_lineage.graph.ids import parent_id, tables_named
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import (
    BUILT_BY_DBT,
    READ_ELSEWHERE,
    Column,
    Edge,
    Gap,
    Graph,
    Kind,
    Status,
    Table,
)
from fivetran_lineage.graph.moves import FormerId, FormerNames, Moves, Renaming
from fivetran_lineage.graph.parts import joined, parts_of, tables_read
from fivetran_lineage.graph.relations import Catalog
from fivetran_lineage.pii.classes import NONE
from fivetran_lineage.pii.columns import classes_of
from fivetran_lineage.pii.evidence import adopt_evidence
from fivetran_lineage.pii.samples import SAMPLED, Sample, take_samples
from fivetran_lineage.pipeline.apply.comments import Written, adopt_comments
from fivetran_lineage.pipeline.apply.dbt_yaml.ours import withdraw
from fivetran_lineage.pipeline.derive import stored as limits
from fivetran_lineage.pipeline.derive.frontier import Changes, shape_of
from fivetran_lineage.pipeline.derive.stored import Shape, StoredGraph
from fivetran_lineage.pipeline.describe.suggested_edges import add_approved_edges, approved_edges
from fivetran_lineage.pipeline.review.carrying import carry, repeat_marks
from fivetran_lineage.pipeline.review.remarks import Action, apply_remarks, read_remarks, remarks_in
from fivetran_lineage.pipeline.sync.dbt import DbtSync
from fivetran_lineage.pipeline.sync.ingest import Ingestion
from fivetran_lineage.pipeline.sync.leftovers import Leftovers
from fivetran_lineage.pipeline.sync.moves import MoveFinder, load_without_edges, tables_in_files
from fivetran_lineage.pipeline.sync.revisions import (
    carry_first_ids,
    carry_revisions,
    record_edits,
    revise,
    revised_tables,
    stored_queries,
    undo_revisions,
)
from fivetran_lineage.sql.secrets.striking import strike_descriptions
from fivetran_lineage.store.graph import load_tables, save_tables
from fivetran_lineage.store.hashes import GRAPH, INPUTS, LINEAGE, OUTDATED, WAREHOUSE, code_version
from fivetran_lineage.store.projects import DbtTable, Projects
from fivetran_lineage.workspace.workspace import Workspace

#: Taken for the size of a table that the warehouse does not list.
_USUAL_COLUMNS = 30
#: The step and the id of the hash of what bears on every table.
_OF_ALL = "all"
_IN_ANOTHER_PROJECT = re.compile(r"it reads (\S+), whose own inputs are in another project")


class _Read(NamedTuple):
    #: By table, its part as it is stored.
    old: dict[str, Graph]
    #: As dbt and Fivetran have them now. It is right for those tables only.
    base: Graph
    #: dbt's edges, which a person may go on to suppress.
    traced: list[Edge]


@dataclass
class Assembly:
    workspace: Workspace
    graph: StoredGraph
    projects: Projects
    dbt: DbtSync
    ingestion: Ingestion
    leftovers: Leftovers
    uses_fivetran: bool
    #: What people wrote outside the project, and their tags, by the id of a table or a column.
    comments: dict[str, str]
    tags: dict[str, dict[str, str]]
    #: The descriptions in dbt's YAML that we wrote and that no longer hold.
    withdrawn: set[Written]
    changes: Changes = field(default_factory=Changes)
    #: How many tables and columns have a new id.
    moved: int = 0
    _moves: Moves = field(default_factory=Moves)
    edges_added: int = 0
    edges_removed: int = 0
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._readings = self.projects.by_table()
        self._landings = StoredLandings(self.workspace.store)
        #: The tables that may have been renamed or moved, as they were, under their new ids.
        self._moved: dict[str, Graph] = {}
        #: The same as they are now, without what people have added.
        self._arrived: dict[str, Graph] = {}
        #: The tables that read one in which something has a new id.
        self._readers_of_moved: set[str] = set()
        self._only_batch: tuple[set[str], _Read] | None = None
        self._read_remarks()

    def _read_remarks(self) -> None:
        store = self.workspace.store
        remarks = [*read_remarks(store), *remarks_in(self.ingestion.readings)]
        self._remarks = [each for each in remarks if each.action != Action.NOTE]
        self._approved = approved_edges(store)
        pairs = [(each.from_id or "", each.to_id) for each in self._remarks]
        ends = {id for pair in (*pairs, *self._approved.items()) for id in pair}
        #: The tables at either end of an edge that a person gave. They are assembled together.
        self._by_hand = {*ends, *map(parent_id, ends)}

    def update(self, landed: Collection[str], everything: bool, is_first: bool) -> None:
        """`landed` are the tables whose landings have changed."""
        also = set(landed)
        hashes = self.graph.hashes
        # After an upgrade, other things may follow from the same graph.
        self.changes.is_everything = hashes[_OF_ALL].get(_OF_ALL, self._of_all) != self._of_all
        if hashes.update(_OF_ALL, {_OF_ALL: self._of_all}) or everything:
            # Those that only Fivetran speaks of, and any that are stored without a hash.
            also.update(self.graph.outline.tables)
            also.update(self._landings.tables() if self.uses_fivetran else ())
        dirty, inputs = self._dirty(also, everything)
        if not is_first and self._follow_moves(dirty):
            self._read_remarks()
            dirty, inputs = self._dirty({*dirty, *self._moved, *self._readers_of_moved}, everything)
        self._assemble_all(dirty, inputs, everything)
        self._moved, self._arrived, self._only_batch = {}, {}, None
        self.moved, self._moves = len(self._moves.new_ids), Moves()

    def amend(self) -> None:
        """After the forgotten columns or the withdrawn descriptions have changed."""
        self._assemble_all(*self._dirty((), False), False)

    def amend_by_hand(self) -> None:
        """After people's edges have changed."""
        were = self._by_hand
        self._read_remarks()
        self._assemble_all(*self._dirty(were & self.graph.outline.tables.keys(), False), False)

    def _dirty(self, also: Collection[str], everything: bool) -> tuple[set[str], dict[str, str]]:
        """The tables to assemble, and a hash of what is said of each table."""
        hashes, said = self.graph.hashes, self._said()
        ids = {*said, *also, *hashes[INPUTS]}
        inputs = {id: digest(self._of_all, *said.get(id, ())) for id in ids}
        dirty = hashes.differing(INPUTS, inputs) | hashes.differing(WAREHOUSE, self._seen(ids))
        return ids if everything else dirty.union(also, self._by_hand, self._unsampled()), inputs

    def _seen(self, ids: Collection[str]) -> dict[str, str]:
        """This role may not see another project's tables, which says nothing of them."""
        catalog = self.workspace.catalog
        return {id: self._in_warehouse(id) for id in ids if id in catalog or id not in self._others}

    def _assemble_all(self, dirty: set[str], inputs: dict[str, str], everything: bool) -> None:
        hashes = self.graph.hashes
        for batch in self._batches(dirty):
            kept = self._assemble(batch, everything)
            hashes.update(INPUTS, {id: inputs.get(id) if id in kept else None for id in batch})
            hashes.update(WAREHOUSE, dict.fromkeys(batch - kept) | self._seen(kept))
        if dirty:
            self.graph.forget()

    def _follow_moves(self, dirty: set[str]) -> bool:
        """Takes decisions along to new ids. Returns whether people's edges may have changed."""
        store, batches = self.workspace.store, list(self._batches(dirty))
        finder = MoveFinder(store, *self.dbt.first_builds())
        for ids in batches:
            read = self._read(ids)
            finder.add(read.old, {id: p for id, p in parts_of(read.base).items() if id in ids})
            self._only_batch = (ids, read) if len(batches) == 1 else None
        for ids in self._batches(finder.waiting()):
            read = self._read(ids)
            finder.add(read.old, {id: p for id, p in parts_of(read.base).items() if id in ids})
        self._moves = moves = finder.find(self.workspace.manifest.dialect)
        self._arrived = finder.new
        self._moved = dict.fromkeys([*finder.old, *finder.new], Graph())
        self._moved |= parts_of(moves.of_graph(joined(finder.old.values())))
        if moves:
            carry(store, moves)
            self.dbt.follow(moves)
            self.leftovers.moves = moves
            arrived = {id if id in finder.new else parent_id(id) for id in moves.new_ids.values()}
            self._readers_of_moved = {r for id in arrived for r in self.graph.readers.get(id, ())}
        if finder.new.keys() - finder.old.keys():
            repeat_marks(store, finder.across_versions(self.graph.outline.tables.values(), moves))
        if named := tables_in_files(store, self.ingestion.readings.values()):
            self.ingestion.follow_renames(self._base(named)[0])
        return bool(moves or named)

    def _said(self) -> dict[str, list[object]]:
        """By table, all that is said of it outside the warehouse's catalog."""
        said: dict[str, list[object]] = defaultdict(list)
        for id, rows in self._readings.items():
            said[id] += [(row.project, row.output_hash) for row in rows]
        for id, readers in self._readers_elsewhere.items():
            builder = self._readings[id][0]
            said[id] += [row.output_hash for row in readers]
            for row in readers:
                said[row.table_id].append((id, builder.project, builder.is_built))
        for origin, ids in sorted(self.ingestion.tables().items()):
            for id in ids:
                said[id].append(origin)
        for id in sorted(self.leftovers.forgotten):
            said[parent_id(id)].append(id)
        for each in sorted(self.withdrawn):
            said[each.subject_id if each.subject_id in said else parent_id(each[0])].append(each)
        for id in self._by_hand & {*said, *self.graph.hashes[INPUTS]}:
            said[id].append("by hand")
        return said

    @cached_property
    def _of_all(self) -> str:
        return digest(code_version(), self.uses_fivetran)

    @cached_property
    def _others(self) -> set[str]:
        return self.projects.of_others()

    @cached_property
    def _readers_elsewhere(self) -> dict[str, list[DbtTable]]:
        """For a table that one project builds, the nodes of other projects that read it."""
        readers: dict[str, list[DbtTable]] = defaultdict(list)
        is_shared = len({row.project for row in self.projects}) > 1
        for row in sorted(self.projects, key=lambda row: row[:2]) if is_shared else ():
            for id in loads(row.links):
                if id in self._readings and self._readings[id][0].project != row.project:
                    readers[id].append(row)
        return readers

    def _in_warehouse(self, id: str) -> str:
        if not (relation := self.workspace.catalog.get(id)):
            return "not listed"
        words = (self.comments.get(id), self._words_on_columns.get(id))
        columns = digest_of_rows(column[:2] for column in relation.columns)
        return digest(*relation[:4], columns, *words, bool(self.workspace.settings.pii.sample_rows))

    @cached_property
    def _words_on_columns(self) -> dict[str, list[tuple[str, object]]]:
        tags = ((id, sorted(each.items())) for id, each in self.tags.items())
        words: list[tuple[str, object]] = [*sorted(self.comments.items()), *sorted(tags)]
        return grouped(words, lambda pair: parent_id(pair[0]))

    def _unsampled(self) -> Iterator[str]:
        """A column is read until it has shown a value."""
        if self.workspace.settings.pii.sample_rows:
            tables = self.graph.outline.tables
            yield from (id for id, table in tables.items() if table.kind in SAMPLED)

    def _batches(self, dirty: set[str]) -> Iterator[set[str]]:
        catalog = self.workspace.catalog
        batch, size = dirty & self._by_hand, 0
        for id in sorted(dirty - batch):
            batch.add(id)
            size += len(catalog[id].columns) if id in catalog else _USUAL_COLUMNS
            if size >= limits.BATCH_COLUMNS:
                yield batch
                batch, size = set(), 0
        if batch:
            yield batch

    def _assemble(self, ids: set[str], everything: bool) -> set[str]:
        """Returns those of the tables that exist."""
        store, hashes = self.workspace.store, self.graph.hashes
        is_read = self._only_batch and self._only_batch[0] == ids
        old, graph, traced = (
            self._only_batch[1] if self._only_batch and is_read else self._read(ids)
        )
        before = joined(old.values())
        self._add_the_rest(graph, ids, before)
        after = joined(part for id, part in parts_of(graph).items() if id in ids and part.tables)
        carry_first_ids(joined(old[id] for id in old.keys() - self._moved.keys()), after)
        earlier = joined(self._moved.get(id) or old.get(id, Graph()) for id in ids)
        recast = self._revise(earlier, after)
        new = parts_of(after)
        differing = {id for id in ids if old.get(id) != new.get(id)}
        differing.update(
            id for id in new if everything or hashes[GRAPH].get(id, OUTDATED) == OUTDATED
        )
        self.leftovers.note(before, after, traced)
        before, after = (joined(p[id] for id in sorted(differing & p.keys())) for p in (old, new))
        record_edits(store, earlier, after, recast)
        added, removed = save_tables(store, before, after)
        self.edges_added, self.edges_removed = (
            self.edges_added + added,
            self.edges_removed + removed,
        )
        self._note_changes(differing, old, new)
        return set(new)

    def _note_changes(self, ids: set[str], old: dict[str, Graph], new: dict[str, Graph]) -> None:
        changes, hashes, shapes = self.changes, self.graph.hashes, []
        for id in ids:
            was, now = old.get(id, Graph()), new.get(id, Graph())
            changes.gone |= {*was.tables, *was.columns} - {*now.tables, *now.columns}
            changes.gone -= {*now.tables, *now.columns}
            if was.tables:  # Those of a first sync are too many to list, and all are derived.
                changes.rewired |= {each for each, _ in _links(was) ^ _links(now)}
            else:
                changes.rewired.update(tables_read(now))
            # What a table is to its inputs can make a mart of one, or show it on a dashboard.
            if was.dependencies != now.dependencies or _label(was) != _label(now):
                changes.relinked.add(id)
                changes.tables.update(tables_read(was), tables_read(now))
                changes.rewired.update(each for each, _ in now.dependencies if _is_shown(now))
            if not now.tables:
                hashes.drop([id])
                changes.is_of_lineage = True
                continue
            changes.tables.add(id)
            lineage, words = _hashes_of(now)
            hashes.update(GRAPH, {id: digest(lineage, words)})
            changes.is_of_lineage |= bool(hashes.update(LINEAGE, {id: lineage}))
            shapes.append(shape_of(now))
        self.workspace.store.replace("table_shapes", Shape, shapes, ("table_id", ids))

    def _revise(self, earlier: Graph, after: Graph) -> set[str]:
        """Returns the ids that an edit has only recast."""
        moves, store = self._moves, self.workspace.store
        carry_revisions(earlier, after)
        moves.stamp(after)
        edits, seen_whole = self.dbt.take_edits(after.tables, self.graph.hashes)
        was_broken = set(map(Index(earlier).table_id_of, (id for id, _ in earlier.gaps)))
        doubted = revised_tables(after) & (self._readers_of_moved | (was_broken & edits.keys()))
        due = {*edits, *doubted}
        read = {each for each, id in (*earlier.dependencies, *after.dependencies) if id in due}
        queries = stored_queries(store, doubted) if doubted else {}
        texts = chain(*queries.values(), *chain(*edits.values()))
        read.update(map(moves.to, tables_named(texts)))
        arrived = [self._arrived[id] for id in read & self._arrived.keys() - after.tables.keys()]
        others = load_without_edges(store, read - after.tables.keys() - self._moved.keys())
        index = Index(joined([others, *arrived, after] if due else ()))
        renamed = read & {c.table_id for c in index.graph.columns.values() if c.first_id}
        former = store.read_matching("former_ids", FormerId, "table_id", renamed)
        renaming = Renaming(index, moves, FormerNames(former))
        dialect = self.workspace.manifest.dialect
        same, recast = revise(earlier, after, edits, seen_whole, renaming, dialect)
        if doubted:
            undo_revisions(after, queries, renaming, dialect)
        self.changes.same_meaning |= self.graph.meanings(same, earlier.edges, moves)
        return recast

    def _read(self, ids: set[str]) -> _Read:
        return _Read(parts_of(load_tables(self.workspace.store, ids)), *self._base(ids))

    def _base(self, ids: set[str]) -> tuple[Graph, list[Edge]]:
        landings = self._landings.around(ids) if self.uses_fivetran else []
        graph = self._of_projects(ids.union(each.to_table_id or "" for each in landings))
        traced = list(graph.edges)
        if self.uses_fivetran:
            add_fivetran(graph, landings, self._landable)
        self.leftovers.switch_times |= switch_times(landings)
        return graph, traced

    def _add_the_rest(self, graph: Graph, ids: set[str], before: Graph) -> None:
        workspace = self.workspace
        self.ingestion.add_to(graph, ids)
        if not ids.isdisjoint(self._by_hand):
            self.warnings += apply_remarks(graph, self._remarks)
            self.warnings += add_approved_edges(graph, self._approved, self.ingestion.unmatched)
        subjects: list[Table | Column] = [*before.tables.values(), *before.columns.values()]
        hidden = {id for id in ids & self._others if id not in workspace.catalog}
        comments = {
            each[0]: each.description or ""
            for each in (subjects if hidden else ())
            if each.is_from_comment and each.table_id in hidden
        }
        present = self.comments.keys() & {*graph.tables, *graph.columns}
        adopt_comments(graph, comments | {id: self.comments[id] for id in present})
        if comments or present:
            sql = (node.sql or "" for node in workspace.manifest.users_nodes("model", "snapshot"))
            strike_descriptions(graph, workspace.manifest.secrets.found, list(sql))
        own = {each for each in self.withdrawn if {each[0], parent_id(each[0])} & ids}
        self.withdrawn -= own - withdraw(graph, own)
        self.leftovers.add_forgotten(graph, ids)
        adopt_evidence(graph, self.tags, self._samples(graph, ids, before))

    @cached_property
    def _landable(self) -> Catalog:
        """The tables that no project builds, and so Fivetran may."""
        kinds = (Kind.SOURCE, Kind.EXTERNAL)
        built = {id for id, rows in self._readings.items() if rows[0].kind not in kinds}
        listed = self.workspace.catalog | self.dbt.lost
        return {id: relation for id, relation in listed.items() if id not in built}

    def _of_projects(self, ids: set[str]) -> Graph:
        rows = {id: self._readings[id] for id in ids & self._readings.keys()}
        parts = self.projects.parts(rows)
        graph = joined(self._merged([parts[row[:2]] for row in each]) for each in rows.values())
        if any(_IN_ANOTHER_PROJECT.match(reason) for _, reason in graph.gaps):
            graph.gaps = [gap for gap in graph.gaps if not self._is_traced_elsewhere(gap, graph)]
        return graph

    def _merged(self, parts: list[Graph]) -> Graph:
        """The first project builds or declares the table, and the others fill in what it omits."""
        first, *others = parts
        (id,) = first.tables
        for part in others:
            first.tables[id] = _completed(first.tables[id], part.tables[id])
            if part.tables[id].kind not in BUILT_BY_DBT:  # A stub's edges only say "not traced".
                first.edges += part.edges
                first.dependencies += part.dependencies
            fed = {edge.to_id for edge in part.edges}
            for column_id, column in part.columns.items():
                if known := first.columns.get(column_id):
                    first.columns[column_id] = _completed(known, column)
                elif first.tables[id].kind not in BUILT_BY_DBT:
                    first.columns[column_id] = column
                elif column_id in fed or column_id in self._read_elsewhere(id):
                    first.columns[column_id] = column._replace(status=Status.GAP, ordinal=0)
                    first.gaps.append(Gap(column_id, READ_ELSEWHERE))
        return first

    def _read_elsewhere(self, table_id: str) -> set[str]:
        if table_id not in self._reads:
            readers = {row[:2] for row in self._readers_elsewhere.get(table_id, ())}
            parts = self.projects.parts({id for _, id in readers})
            graph = joined(part for key, part in parts.items() if key in readers)
            self._reads[table_id] = {edge.from_id for edge in graph.edges}.union(
                id for id, _ in graph.dependencies
            )
        return self._reads[table_id]

    @cached_property
    def _reads(self) -> dict[str, set[str]]:
        return {}

    def _is_traced_elsewhere(self, gap: Gap, graph: Graph) -> bool:
        """A cross-project `ref` is no gap once the SQL reads a table that its project builds."""
        if not (found := _IN_ANOTHER_PROJECT.match(gap.reason)):
            return False
        read = (self._readings.get(id, ()) for id, to in graph.dependencies if to == gap.subject_id)
        project = found[1].split(".")[1]
        return any(row.is_built and row.project == project for rows in read for row in rows)

    def _samples(self, graph: Graph, ids: set[str], before: Graph) -> list[Sample]:
        """With sampling off, there are none."""
        workspace, store = self.workspace, self.workspace.store
        samples, rows = [], workspace.settings.pii.sample_rows
        if rows:
            known = store.read_matching("samples", Sample, "column_id", before.columns)
            own = replace(graph, tables={id: t for id, t in graph.tables.items() if id in ids})
            # One column that cannot be read as text would fail its table's query.
            is_read = workspace.warehouse.casts_to_text
            catalog = {
                id: found._replace(columns=tuple(c for c in found.columns if is_read(c.data_type)))
                for id in own.tables
                if (found := workspace.catalog.get(id))
            }
            samples = take_samples(workspace.warehouse, own, catalog, rows, known, self.warnings)
        sampled = [
            id for id in before.columns if before.tables[before.columns[id][1]].kind in SAMPLED
        ]
        store.replace("samples", Sample, samples, ("column_id", sampled))
        return samples


Described = TypeVar("Described", Table, Column)


def _completed(known: Described, other: Described) -> Described:
    """A mark of personal data counts whichever project makes it."""
    marks = [known.declared_pii, other.declared_pii]
    mark = next((each for each in marks if each and each != NONE), known.declared_pii)
    return known._replace(description=known.description or other.description, declared_pii=mark)


def _links(part: Graph) -> set[tuple[str, str]]:
    return {link[:2] for link in part.edges}.union(part.dependencies if _is_shown(part) else ())


def _is_shown(part: Graph) -> bool:
    return any(table.kind == Kind.EXPOSURE for table in part.tables.values())


def _label(part: Graph) -> list[tuple[object, ...]]:
    return [(table.kind, table.name, bool(part.gaps)) for table in part.tables.values()]


def _hashes_of(part: Graph) -> tuple[str, str]:
    """Of its lineage, and of the words on it. What is derived from it is left out."""
    (table,) = part.tables.values()
    words: list[tuple[object, ...]] = [(table.description, table.is_from_comment, table.owner)]
    table = table._replace(
        description=None, is_from_comment=False, owner=None, rows_revision=None, former_hash=None
    )
    columns = []
    for column in part.columns.values():
        if column.description or column.glossary_term:
            words += [
                (column.column_id, column.description, column.is_from_comment, column.glossary_term)
            ]
        if column.description or column.glossary_term or column.former_hash:
            column = column._replace(
                description=None, glossary_term=None, is_from_comment=False, former_hash=None
            )
        columns.append(column)
    # Words that make a column personal, or clear it, reach as far as lineage does.
    personal = classes_of(table, part.columns.values()).items()
    return digest_of_rows(
        (table, *columns, *part.edges, *part.dependencies, *part.gaps, *personal)
    ), digest_of_rows(words)
