"""Tells which of the tables and columns that came are ones that went. It reads and writes nothing.

A name that stays is the same thing, whatever became of its computation. Otherwise a match needs the
same definition, and must be the only one possible. What comes without a definition, because SQL is
broken, is provisional, and so is what reads it. Those are matched again when it is mended.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from fivetran_lineage.graph.fields import without_fields
from fivetran_lineage.graph.fingerprint import digest, without_layout
from fivetran_lineage.graph.ids import parent_id, split_column_id
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import (
    BUILT_BY_DBT,
    LOADED,
    NO_LONGER_MADE,
    NOT_IN_SQL,
    Column,
    Edge,
    Graph,
    Kind,
    Status,
    Table,
)
from fivetran_lineage.graph.moves import (
    PROVISIONAL,
    REPLACED,
    Definition,
    FormerId,
    FormerNames,
    Moves,
    unversioned,
)

_MADE_BY_DBT = (*BUILT_BY_DBT, Kind.SEED)


class Version(NamedTuple):
    """Some tables, each with its columns, its gaps, and the edges and dependencies into it."""

    graph: Graph
    #: By table id. For an incremental model, that of its first build.
    sql: Mapping[str, str]


def match(
    before: Version,
    after: Version,
    dialect: str,
    inputs: Graph | None = None,
    former_ids: Iterable[FormerId] = (),
) -> Moves:
    """`before` has the tables that went or changed, and `after` those that came or changed.

    `inputs` has the rows of the tables and columns that those read, and that did not change.
    """
    return _Matcher(before, after, dialect, Index(inputs or Graph()), former_ids).moves()


class _Side:
    """One version, with the definitions of what is in it."""

    def __init__(
        self,
        version: Version,
        inputs: Index,
        dialect: str,
        first_ids: Mapping[str, str],
        former: FormerNames,
    ) -> None:
        self._former = former
        self.index, self._sql = Index(version.graph), version.sql
        self._inputs, self._dialect, self._first_ids = inputs, dialect, first_ids
        self.tables = {
            id: table
            for id, table in sorted(version.graph.tables.items())
            if table.kind not in (Kind.TEST, Kind.METRIC, Kind.LEFTOVER)
        }
        self._definitions: dict[str, dict[str, Definition]] = {}

    def first(self, id: str) -> str:
        first = self._first_ids.get(id) or self._inputs.first_id(id)
        return (first == id and self._former.first_id(*split_column_id(id))) or first

    def is_provisional(self, id: str) -> bool:
        return self.first(id).endswith(PROVISIONAL)

    def is_undefined(self, id: str) -> bool:
        """Whether broken SQL, here or before it, may hide what it is."""
        if column := self.index.graph.columns.get(id):
            read = [edge.from_id for edge in self.edges(column)]
            read += [split_column_id(each)[0] for each in read]
            return column.status == Status.GAP or any(map(self.is_provisional, read))
        is_untraced = self.tables[id].kind in BUILT_BY_DBT and id not in self._sql
        return is_untraced or any(map(self.is_provisional, self.index.inputs_of(id)))

    def columns(self, table_id: str) -> list[Column]:
        """Without those that only the warehouse still has, or only a reader still names."""
        return [c for c in self.index.columns_of(table_id) if not self._has_gap(c, NO_LONGER_MADE)]

    def names(self, table_id: str) -> list[str]:
        return sorted(column.name.lower() for column in self.columns(table_id))

    def reads(self, table_id: str) -> str:
        return digest(*sorted(map(self.first, self.index.inputs_of(table_id))))

    def loaded_from(self, table_id: str) -> str | None:
        edges = (e for c in self.index.columns_of(table_id) for e in self.edges(c))
        tables = {e.from_id.rpartition("/")[0] for e in edges if e.evidence in LOADED}
        return digest(*sorted(map(self.first, tables))) if tables else None

    def landings(self, *evidence: str) -> dict[str, str]:
        """For the sources' tables and columns, a hash of where each lands on such evidence."""
        places: dict[str, set[str]] = {}
        for edge in self.index.graph.edges:
            if edge.evidence in evidence and "://" in edge.from_id:
                places.setdefault(edge.from_id, set()).add(edge.to_id)
                places.setdefault(parent_id(edge.from_id), set()).add(parent_id(edge.to_id))
        return {id: digest(*sorted(ids)) for id, ids in places.items()}

    def edges(self, column: Column) -> list[Edge]:
        """What people have added is not in the new rows yet."""
        return [
            edge
            for edge in self.index.edges_into(column.column_id)
            if edge.evidence == "sql" or (edge.evidence in LOADED and "://" in edge.from_id)
            if not edge.from_id.startswith(f"{column.table_id}.")
        ]

    def hops(self, column: Column) -> list[tuple[str, str, str]]:
        # These are hashed, and a role prints otherwise in a tuple than the store's text for it.
        return sorted(
            (self.first(edge.from_id), str(edge.role), without_layout(edge.expression))
            for edge in self.edges(column)
        )

    def definition(self, id: str) -> Definition:
        table_id = self.index.table_id_of(id)
        if table_id not in self._definitions:
            self._definitions[table_id] = self._define(self.tables[table_id])
        return self._definitions[table_id].get(id, Definition())

    def _define(self, table: Table) -> dict[str, Definition]:
        id, columns = table.table_id, self.columns(table.table_id)
        found = {
            c.column_id: Definition(None, digest(*hops), digest(*hops))
            for c in columns
            if c.status != Status.GAP and (hops := self.hops(c))
        }
        if loaded_from := self.loaded_from(id):
            return found | {id: Definition(None, loaded_from)}
        if table.kind == Kind.EXPOSURE:
            return {id: Definition(self.reads(id), digest(table.owner, table.description))}
        whole, signed = self._inspect(id) if id in self._sql else (None, {})
        found |= {c.column_id: signed[c.name.lower()] for c in columns if c.name.lower() in signed}
        if not whole and columns and table.node_id:
            # Without SQL, its columns are all that there is to go by. A source needs its name too.
            name = table.name.lower() if table.kind == Kind.SOURCE else None
            whole = digest(name, *sorted((c.name.lower(), *self.hops(c)) for c in columns))
        return found | {id: Definition(self.reads(id), whole and digest(table.kind, whole))}

    def _inspect(self, id: str) -> tuple[str | None, dict[str, Definition]]:
        from fivetran_lineage.sql.inspection.identities import under_first_ids
        from fivetran_lineage.sql.inspection.qualified import Uninspectable
        from fivetran_lineage.sql.inspection.signatures import signature

        ends = (id, *(column.column_id for column in self.index.columns_of(id)))
        read = {edge.from_id for end in ends for edge in self.index.edges_into(end)}
        by_table = grouped(sorted(read), lambda each: split_column_id(each)[0])

        def names(table_id: str) -> list[str]:
            known = self.index.columns_of(table_id) or self._inputs.columns_of(table_id)
            known = without_fields(known)
            listed = [c.name for c in known if c[0] in read or not self._has_gap(c, (NOT_IN_SQL,))]
            listed = listed or [split_column_id(each)[1] for each in by_table.get(table_id, ())]
            is_broken = listed and self.index.gaps_within(id)
            return self._former.added_to(listed, table_id, self._sql[id]) if is_broken else listed

        try:
            query = under_first_ids(
                self._sql[id], self._dialect, names, lambda x: "" if x == id else self.first(x)
            )
            exact, loose = signature(query, True), signature(query, False)
        except Uninspectable:
            return None, {}
        return digest(exact.rows, *sorted(exact.columns.values())), {
            name: Definition(exact.rows, each, loose.columns[name])
            for name, each in exact.columns.items()
        }

    def _has_gap(self, column: Column, reasons: Sequence[str]) -> bool:
        gaps = self.index.gaps_of(column.column_id) or self._inputs.gaps_of(column.column_id)
        return any(gap.reason in reasons for gap in gaps)


class _Matcher:
    def __init__(
        self,
        before: Version,
        after: Version,
        dialect: str,
        inputs: Index,
        former_ids: Iterable[FormerId],
    ) -> None:
        self._moves = Moves()
        rows: list[Table | Column] = [*before.graph.tables.values(), *before.graph.columns.values()]
        self._former = {each.subject_id: each for each in sorted(former_ids, key=str)}
        firsts = {row[0]: row.first_id for row in rows if row.first_id}
        self._old = _Side(before, inputs, dialect, firsts, FormerNames(self._former.values()))
        self._new = _Side(after, inputs, dialect, self._moves.first_ids, FormerNames())
        #: The provisional tables that stay where they were.
        self._waiting = {
            id
            for id, table in self._new.tables.items()
            if (old := self._old.tables.get(id)) and old.node_id == table.node_id
            if self._old.is_provisional(id)
        }
        #: The provisional tables and columns that have proved to be others.
        self._identified: set[str] = set()
        self._former_columns = grouped(
            (each for each in self._former.values() if not each.is_table), lambda f: f.table_id
        )
        self._gone = {id: f for id, f in self._former.items() if f.is_table and not f.moved_to}
        #: By its new id, the id that a table had: in `before`, or else among the former ids.
        self._was: dict[str, str] = {}
        self._is_back: set[str] = set()
        #: For a source's column, the inferred one that landed where it does.
        self._guesses: dict[str, str] = {}
        #: The old tables that have a match, besides one that only stays at their address.
        self._taken: set[str] = set()

    def moves(self) -> Moves:
        self._match_by_node()
        self._match_source_tables()
        self._match_landed_tables()
        for generation in self._generations():
            self._match_by_definition(generation)
            for id in generation:
                self._match_by_address(id)
                self._match_columns(id)
        self._note_what_went()
        return self._moves

    def _generations(self) -> Iterator[Sequence[str]]:
        """Inputs first, since a definition names them. Tables that read the same come together."""
        tables, index = self._new.tables, self._new.index
        sorter = TopologicalSorter({id: tables.keys() & index.inputs_of(id) for id in tables})
        left = set(tables)
        with suppress(CycleError):  # It still gives all that comes before the cycle.
            sorter.prepare()
        while ready := sorted(sorter.get_ready()):
            yield ready
            sorter.done(*ready)
            left.difference_update(ready)
        yield sorted(left)

    def _match_by_node(self) -> None:
        """A node is the same under another alias, schema or database, and as its next version."""
        old, new = self._old.tables, self._new.tables
        for key in (str, unversioned):
            olds = {id: key(t.node_id) for id, t in old.items() if t.node_id}
            news = {id: key(t.node_id) for id, t in new.items() if t.node_id}
            gone = {id: key(f.node_id) for id, f in self._gone.items() if f.node_id}
            for id in self._waiting:
                olds.pop(id, None), news.pop(id, None)
            self._pair_tables(olds, gone, news)

    def _match_source_tables(self) -> None:
        """A connection is named for its destination schema, and its name is in these ids."""
        old, new = self._old.tables, self._new.tables
        self._pair_tables(
            {id: _in_source(id) for id in old.keys() - new.keys() if "://" in id},
            {id: _in_source(id) for id in self._gone.keys() - new.keys() if "://" in id},
            {id: _in_source(id) for id in new.keys() - old.keys() if "://" in id},
        )
        # A name that was only inferred gives way to the real one, which lands in the same place.
        guessed, real = self._old.landings("inferred"), self._new.landings(*LOADED)
        self._pair_tables(
            {id: guessed[id] for id in guessed.keys() & old.keys() - new.keys()},
            {},
            {id: real[id] for id in real.keys() & new.keys() - old.keys()},
        )
        olds, news = (grouped(each, each.__getitem__) for each in (guessed, real))
        only = (key for key in olds.keys() & news.keys() if len(olds[key]) == len(news[key]) == 1)
        self._guesses = {news[key][0]: olds[key][0] for key in only}
        for id in new:
            if "://" in id:
                self._match_by_address(id)

    def _match_landed_tables(self) -> None:
        was, now = (
            {id: key for id in side.tables if (key := side.loaded_from(id))}
            for side in (self._old, self._new)
        )
        # A source that still names the old table has kept its node, and lost its connection.
        left = {id: key for id, key in was.items() if id not in now and self._was.get(id) == id}
        self._taken.difference_update(left)
        gone = {id: f.exact_hash or "" for id, f in self._gone.items() if not f.rows_hash}
        self._pair_tables(
            {id: key for id, key in was.items() if id not in now},
            gone,
            {id: key for id, key in now.items() if id not in was},
        )
        self._taken.update(left)

    def _match_by_definition(self, generation: Sequence[str]) -> None:
        old, new = self._old, self._new
        came = [id for id in generation if id not in self._was and self._is_news(id)]
        went = [id for id in old.tables if id not in self._taken and self._is_past(id)]
        # Inspecting SQL is slow, so their inputs must agree first.
        reads = {old.reads(id) for id in went} | {f.rows_hash for f in self._gone.values()}
        came = [id for id in came if new.reads(id) in reads]
        reads = set(map(new.reads, came))
        olds = {id: old.definition(id) for id in went if old.reads(id) in reads}
        news = {id: new.definition(id) for id in came}
        gone = {id: f.definition for id, f in self._gone.items() if f.rows_hash in reads}
        of_old, of_gone, of_new = (
            {id: digest(*d) for id, d in each.items() if d.exact_hash}
            for each in (olds, gone, news)
        )
        # The names of their columns may tell apart two that compute the same.
        self._pair_tables(
            {id: digest(key, old.names(id)) for id, key in of_old.items()},
            {},
            {id: digest(key, new.names(id)) for id, key in of_new.items()},
        )
        self._pair_tables(of_old, of_gone, of_new)

    def _is_news(self, id: str) -> bool:
        table, old = self._new.tables[id], self._old.tables.get(id)
        is_vacant = not old or id in self._taken or not old.node_id or id in self._waiting
        return bool(table.node_id) and is_vacant

    def _is_past(self, id: str) -> bool:
        table, new = self._old.tables[id], self._new.tables.get(id)
        is_vacated = not new or self._was.get(id, id) != id
        is_only_read = new and table.kind in _MADE_BY_DBT and new.kind not in _MADE_BY_DBT
        return bool(table.node_id and (is_vacated or is_only_read))

    def _pair_tables(
        self, olds: Mapping[str, str], gone: Mapping[str, str], news: Mapping[str, str]
    ) -> None:
        """Each has a key by id. What went in this sync comes before what went earlier."""
        open_ = grouped((id for id in news if id not in self._was), news.__getitem__)
        went = grouped((id for id in olds if id not in self._taken), olds.__getitem__)
        earlier = grouped((id for id in gone if id in self._gone), gone.__getitem__)
        for key, ids in open_.items():
            candidates = went.get(key) or earlier.get(key, [])
            if len(ids) == len(candidates) == 1:
                self._pair_table(candidates[0], ids[0], is_back=key not in went)

    def _pair_table(self, old: str, new: str, is_back: bool = False) -> None:
        self._was[new] = old
        if new in self._waiting:
            self._taken.add(new)
            self._identified.update([new, *(c.column_id for c in self._old.columns(new))])
        if is_back:
            self._is_back.add(new)
            self._return(self._gone.pop(old), new, self._new.definition(new))
        else:
            self._taken.add(old)
            self._pair(self._as_former(old), new)

    def _match_by_address(self, id: str) -> None:
        if id in self._was:
            return
        is_made_again = id in self._gone and self._new.tables[id].kind in _MADE_BY_DBT
        if id in self._old.tables and not is_made_again:
            if id not in self._taken or self._new.tables[id].kind not in _MADE_BY_DBT:
                self._was[id] = id
                self._pair(self._as_former(id), id)
            else:
                self._reuse(id, self._moves.to(id))
        elif id in self._gone:
            self._pair_table(id, id, is_back=True)
        elif former := self._former.get(id):
            self._reuse(id, former.moved_to)
        elif self._new.is_undefined(id) and self._may_have_gone():
            self._moves.first_ids[id] = id + PROVISIONAL

    def _may_have_gone(self) -> bool:
        went = (id for id in self._old.tables if id not in self._taken and self._is_past(id))
        return bool(self._gone) or any(went)

    def _match_columns(self, id: str) -> None:
        old, new, was = self._old, self._new, self._was.get(id)
        earlier = old.columns(was) if was and id not in self._is_back else []
        by_name = {column.column_id.removeprefix(column.table_id): column for column in earlier}
        came, edited, waiting = {}, {}, []
        for column in new.columns(id):
            if same := by_name.pop(column.column_id.removeprefix(id), None):
                self._pair(self._as_former(same.column_id), column.column_id)
                if old.is_provisional(same.column_id):
                    waiting.append(column.column_id)
                elif old.hops(same) != new.hops(column):
                    edited[same.column_id] = column.column_id
            else:
                came[column.column_id] = column.name.lower()
        went = [column.column_id for column in by_name.values()]
        guessed = [(self._guesses[each], each) for each in came if self._guesses.get(each) in went]
        for each, heir in guessed or _only_pairs(went, list(came), old.definition, new.definition):
            self._pair(self._as_former(each), heir)
            del came[heir]
        self._match_former_columns(id, came, went, waiting)
        if len(takers := [*came, *edited.values()]) > 1:
            pairs = _only_pairs(list(edited), takers, old.definition, new.definition)
            self._moves.successors |= {edited[a]: b for a, b in pairs if edited[a] != b}

    def _match_former_columns(
        self, id: str, came: dict[str, str], went: list[str], waiting: list[str]
    ) -> None:
        """Takes from `came`, which has their names by id, those that went in an earlier sync."""
        was, define = self._was.get(id, id), self._new.definition
        formers = [
            f for each in dict.fromkeys((was, id)) for f in self._former_columns.get(each, ())
        ]
        gone = {f.subject_id: f for f in formers if id in self._was and not f.moved_to}
        named = {former.name.lower(): former for former in (*formers, *gone.values())}
        for heir, name in list(came.items()):
            if (former := named.get(name)) and gone.pop(former.subject_id, None):
                self._return(former, heir, define(heir))
                del came[heir]
        heirs = (*came, *waiting) if gone else ()
        unrivalled = [x for x in heirs if not any(self._is_same(each, x) for each in went)]
        for each, heir in _only_pairs(list(gone), unrivalled, lambda x: gone[x].definition, define):
            self._return(gone[each], heir, define(heir))
            if came.pop(heir, None) is None:
                self._identified.add(heir)
        for heir, name in came.items():
            if (former := named.get(name)) and former.moved_to:
                self._reuse(heir, former.moved_to)
            elif (gone or went) and self._new.is_undefined(heir):
                self._moves.first_ids[heir] = heir + PROVISIONAL
        for former in self._former_columns.get(was, ()) if was != id else ():
            self._moves.former_ids.setdefault(former.subject_id, former._replace(table_id=id))

    def _is_same(self, old: str, new: str) -> bool:
        return self._old.definition(old).is_same(self._new.definition(new))

    def _as_former(self, id: str) -> FormerId:
        graph = self._old.index.graph
        row = graph.columns.get(id) or graph.tables[id]
        node_id = row.node_id if isinstance(row, Table) else None
        first = row.first_id or id
        return FormerId(
            id, row.table_id, row.name, first, None, node_id, row.revision, row.former_hash
        )

    def _pair(self, former: FormerId, new: str) -> None:
        moves, old = self._moves, former.subject_id
        if former.first_id != new:
            moves.first_ids[new] = former.first_id
        else:
            moves.first_ids.pop(new, None)
        if old != new:
            moves.new_ids[old] = new
            table_id = old if former.is_table else self._new.index.table_id_of(new)
            moves.former_ids[old] = FormerId(old, table_id, former.name, former.first_id, new)
        if old != new and new in self._former and new not in moves.new_ids:
            moves.former_ids[new] = None

    def _return(self, former: FormerId, new: str, definition: Definition) -> None:
        self._moves.former_ids[former.subject_id] = None
        self._pair(former, new)
        if former.definition.is_same(definition):
            self._moves.returned[new] = former

    def _reuse(self, id: str, moved_to: str | None) -> None:
        """A new thing has an id that may be the first id of the one that left it."""
        self._moves.first_ids[id] = f"{id}~{digest(moved_to)[:6]}"

    def _was_ours(self, column_id: str) -> bool:
        """Other systems add columns to the stored rows, and those are never among the new ones."""
        index = self._old.index
        column = index.graph.columns[column_id]
        is_built = index.table_of(column_id).kind in BUILT_BY_DBT
        is_defined = is_built and self._old.definition(column_id).exact_hash
        return bool(is_defined or column.first_id or column.pii_handling)

    def _only_read_now(self) -> Iterator[str]:
        """The models that went though a reader still names them, and that may have an heir."""
        old, new = self._old, self._new
        came = (
            id for id, t in new.tables.items() if t.kind in _MADE_BY_DBT and id not in self._was
        )
        read = {new.first(each) for id in came for each in new.index.inputs_of(id)}
        for id in old.tables.keys() & new.tables.keys() - self._moves.new_ids.keys():
            if self._is_past(id) and not read.isdisjoint(map(old.first, old.index.inputs_of(id))):
                yield id

    def _note_what_went(self) -> None:
        moves, old, new = self._moves, self._old, self._new
        kept = {c.column_id for id in new.tables for c in new.columns(id)} | new.tables.keys()
        for id in self._only_read_now():
            kept.difference_update([id, *(column.column_id for column in new.columns(id))])
        stayed = {id for id, was in self._was.items() if id == was and id in moves.new_ids}
        arrived = set(moves.new_ids.values())
        for table_id, table in old.tables.items():
            for id in (table_id, *(column.column_id for column in old.columns(table_id))):
                if id in self._identified:
                    continue
                if id in moves.new_ids:
                    if table_id in stayed and id in kept:
                        moves.left_behind.add(id)
                elif id in arrived and table.kind in _MADE_BY_DBT:
                    moves.new_ids[id] = id + REPLACED
                elif id not in kept and (table_id not in kept or self._was_ours(id)):
                    former = self._as_former(id)
                    home = id if former.is_table else moves.to(table_id)
                    hashes = old.definition(id)._asdict()
                    moves.former_ids[id] = former._replace(table_id=home, **hashes)


def _only_pairs(
    olds: Sequence[str],
    news: Sequence[str],
    old_definition: Callable[[str], Definition],
    new_definition: Callable[[str], Definition],
) -> list[tuple[str, str]]:
    pairs = [(a, b) for a in olds for b in news if old_definition(a).is_same(new_definition(b))]
    of_old, of_new = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    return [(a, b) for a, b in pairs if of_old[a] == of_new[b] == 1]


def _in_source(table_id: str) -> str:
    """A source table's id without its connection."""
    system, _, path = table_id.partition("://")
    return f"{system}://{path.partition('/')[2]}"
