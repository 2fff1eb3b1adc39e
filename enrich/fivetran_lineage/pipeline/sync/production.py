"""Gives a target that is not production the drafts and decisions that production has.

They are copied, so that the target's own models and commands show them. A text stays approved
where the target's lineage is production's, and is stale where an edit reaches it.
"""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from functools import cached_property

from fivetran_lineage.analysis.texts.subjects import (
    CHOICES,
    Subject,
    TextKind,
    basis_of,
    edge_subject,
)
from fivetran_lineage.dbt.relocation import renamed
from fivetran_lineage.graph.fingerprint import digest, digest_of_rows, without_layout
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import BUILT_BY_DBT, Graph, Kind, Table
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.graph.walk import walk
from fivetran_lineage.io.wording import count
from fivetran_lineage.pii.classes import NONE
from fivetran_lineage.pipeline.apply.comments import Written, written_by
from fivetran_lineage.pipeline.derive.frontier import derive_decided
from fivetran_lineage.pipeline.derive.stored import StoredGraph
from fivetran_lineage.pipeline.review.remarks import Remark, read_remarks, withdraw_remarks
from fivetran_lineage.pipeline.review.undo import undo_copies
from fivetran_lineage.store.audit_log import record
from fivetran_lineage.store.graph import load_graph
from fivetran_lineage.store.hashes import ADOPTED, DERIVED, PRODUCTIONS, TEMPLATE, Hashes
from fivetran_lineage.store.history import History, Key
from fivetran_lineage.store.projects import Projects
from fivetran_lineage.store.store import Store
from fivetran_lineage.store.texts import (
    Draft,
    Review,
    SubjectId,
    Suggestion,
    decision_event,
    new_draft,
)
from fivetran_lineage.workspace.synced import read_sql, synced_graph
from fivetran_lineage.workspace.workspace import Workspace

#: In place of a hash of lineage, for a text that tells of other lineage than this target's.
_OTHER = "production's"
_BUILT = (*BUILT_BY_DBT, Kind.SEED)


class Adoption:
    """Within the sync's `writing` block. Call `take_edges`, assemble again, then `take_texts`."""

    def __init__(self, workspace: Workspace, production: Store) -> None:
        self._workspace, self._store, self._production = workspace, workspace.store, production
        self.warnings: list[str] = []

    def without_its_comments(self, comments: dict[str, str]) -> dict[str, str]:
        """On the tables that the targets share, production's comments are not a person's."""
        ours = written_by(self._production, [*map(Written._make, comments.items())])
        return {id: text for id, text in comments.items() if (id, text) not in ours}

    def is_due(self) -> bool:
        hashes = Hashes(self._store)
        return hashes[ADOPTED].get(ADOPTED) != self._state(hashes)

    def take_edges(self) -> bool:
        """Notes, and the edges that people gave. Returns whether any has changed."""
        has_changed = undo_copies(self._store, self._production) | self._take_remarks()
        keys = [key for key in self._keys if key[1] == TextKind.EDGE]
        if has_changed := bool(self._copy({k: edge_subject(k[0])[2] for k in keys})) or has_changed:
            for name in ("_own", "_here", "_keys", "_unchanged"):
                self.__dict__.pop(name, None)
        return has_changed

    def take_texts(self) -> None:
        store, graph = self._store, StoredGraph(self._store)
        # A decision on a column decides which other texts are wanted, so those come first.
        kinds = (TextKind.COLUMN, TextKind.PII_CLASS, TextKind.GLOSSARY_TERM)
        first = [key for key in self._keys if key[1] in kinds]
        lineage, hashes = graph.lineage(graph.table_ids_of(id for id, _ in first)), {}
        for id, kind in first:
            own, table = lineage[id], self._own.table_of(id)
            basis = basis_of(table, own.fingerprint, own.documentation)
            hashes[id, kind] = own.fingerprint if kind in CHOICES else basis
        derive_decided(store, self._copy(hashes), has_marks=True)
        wanted = (each for each in store.read("subjects", Subject) if each[:2] in self._keys)
        self._copy({each[:2]: each[2] for each in wanted if each.kind not in (*kinds, *CHOICES)})
        self._remember()

    @cached_property
    def _theirs(self) -> Index:
        return Index(synced_graph(self._production))

    @cached_property
    def _own(self) -> Index:
        return Index(load_graph(self._store))

    @cached_property
    def _history(self) -> History:
        return History.read(self._production)

    @cached_property
    def _here(self) -> dict[str, str]:
        """By production's id, that of the same table or column on this target."""
        return counterparts(self._theirs.graph, self._own.graph)

    @cached_property
    def _keys(self) -> dict[Key, Key]:
        """For each text that production has drafted, its key there by its key here."""
        here = self._here
        return {(here[id], kind): (id, kind) for id, kind in self._history.latest if id in here}

    @cached_property
    def _unchanged(self) -> set[str]:
        return unchanged(self._theirs, self._own, self._here, self._edited())

    def _edited(self) -> set[str]:
        nodes = self._workspace.manifest.users_nodes("source", "seed", "model", "snapshot")
        # SQL that was compiled without `--defer` has this target's name for a deferred model.
        names = {id: n.id for n in nodes for id in (n.id, n.raw.get("deferred_from", n.id))} | {
            id: self._here[id] for id in self._theirs.graph.tables.keys() & self._here.keys()
        }
        was, sql = read_sql(self._production), read_sql(self._store)
        theirs, own = (Hashes(each)[TEMPLATE] for each in (self._production, self._store))
        return {
            id
            for there in was.keys() & self._here.keys()
            if there not in theirs or theirs[there] != own.get(self._here[there])
            if renamed(was[there], names) != renamed(sql.get(id := self._here[there], ""), names)
        }

    def _take_remarks(self) -> bool:
        store, here = self._store, self._here
        ends = (
            (r, here.get(r.to_id), here.get(r.from_id or ""))
            for r in read_remarks(self._production)
        )
        moved = (
            r._replace(to_id=to, from_id=start)
            for r, to, start in ends
            if to and (start or not r.from_id)
        )
        wanted, own = {each.id: each for each in moved}, read_remarks(store)
        # A copy has its original's author and time, which no remark that was made here has.
        made_there = set(self._production.select("remarks", ["author", "created_at"]))
        gone = [r.id for r in own if r.id not in wanted and (r.author, r.created_at) in made_there]
        new = wanted.keys() - {remark.id for remark in own}
        withdraw_remarks(store, gone)
        store.insert(
            "remarks", ["row_id", *Remark._fields], [(id, *wanted[id]) for id in sorted(new)]
        )
        return bool(gone or new)

    def _copy(self, hashes: dict[Key, str]) -> set[str]:
        """Takes today's hash of each text's lineage. Returns the ids that got a draft."""
        store, own = self._store, History.of_subjects(self._store, {id for id, _ in hashes})
        decided_here = {
            d[1:3] for d, r in own.decisions() if (r.reviewer, r.decided_at) not in self._made_there
        }
        copies = [
            copy
            for key, lineage_hash in sorted(hashes.items())
            if key not in decided_here
            for copy in self._lacking(key, lineage_hash, own)
        ]
        store.append("drafts", [draft for draft, _ in copies])
        store.append("reviews", [review for _, review in copies if review])
        record(store, (decision_event(draft, review) for draft, review in copies if review))
        return {draft.subject_id for draft, _ in copies}

    def _lacking(self, key: Key, today: str, own: History) -> Iterator[tuple[Draft, Review | None]]:
        history, there = self._history, self._keys[key]
        latest = history.latest[there]
        review, status = (
            history.review(latest),
            history.status((*there, self._hashes.get(there, ""))),
        )
        # A mark tells of the data and an edge of the gap, whatever else is edited.
        words = (review and review.edited_text) or latest.text
        stands = key[1] == TextKind.EDGE or (key[1] == TextKind.PII_CLASS and words != NONE)
        fits = status != "stale" and (stands or key[0] in self._unchanged)
        fits &= bool(review) or latest.lineage_hash == self._hashes.get(there)
        earlier = [
            (draft, decided)
            for draft, decided in self._rejected.get(repr(there), ())
            if draft != latest
            and self._text(decided.edited_text or draft.text, key) not in own.rejections(*key)
        ]
        version = own.next_version(*key)
        for draft, decided in (*earlier, (latest, review)) if review or fits else earlier:
            lineage = today if fits else _OTHER
            proposal = Suggestion(
                *key, lineage, self._text(draft.text, key), draft.author, draft.flag
            )
            copy = new_draft(proposal, version)._replace(created_at=draft.created_at)
            again = decided and decided._replace(
                description_id=copy.description_id,
                edited_text=decided.edited_text and self._text(decided.edited_text, key),
                lineage_hash=lineage,
            )
            if earlier or not _is_latest(own, copy, again):
                yield copy, again
                version += 1

    def _text(self, text: str, key: Key) -> str:
        return self._here.get(text, text) if key[1] == TextKind.EDGE else text

    @cached_property
    def _hashes(self) -> dict[Key, str]:
        return {each[:2]: each[2] for each in self._production.read("subjects", Subject)}

    @cached_property
    def _rejected(self) -> dict[str, list[tuple[Draft, Review]]]:
        pairs = (pair for pair in self._history.decisions() if pair[1].decision == "reject")
        return grouped(pairs, lambda pair: repr(pair[0][1:3]))

    @cached_property
    def _made_there(self) -> set[tuple[str, datetime]]:
        return set(self._production.select("reviews", ["distinct reviewer", "decided_at"]))

    def _remember(self) -> None:
        store, hashes, history = self._store, Hashes(self._store), self._history
        has_asked = self._production.select("llm_replies", ["count(*)"]) != [(0,)]
        store.replace(
            "left_to_production", SubjectId, map(SubjectId, self._unchanged if has_asked else ())
        )
        tables = self._theirs.graph.tables
        shared = (id for id in self._own.graph.tables if id in tables and tables[id].kind in _BUILT)
        hashes.update(
            PRODUCTIONS, dict.fromkeys(hashes[PRODUCTIONS]) | dict.fromkeys(shared, "yes")
        )
        hashes.update(ADOPTED, {ADOPTED: self._state(hashes)})
        hashes.save()
        marks = history.decided(TextKind.PII_CLASS) & self._theirs.graph.columns.keys()
        own = Projects(self._production, self._workspace.project_name).own().keys()
        known = tables.keys() & {*self._here, *own}
        # A mark that was copied earlier has followed a rename here.
        copies = History.where(store, f"kind = '{TextKind.PII_CLASS}'").decisions()
        kept = {(r.reviewer, r.decided_at) for d, r in copies if d[1] in self._own.graph.columns}
        lost = sorted(
            id
            for id in marks - self._here.keys()
            if self._theirs.table_id_of(id) in known
            if (mark := history.approval(id, TextKind.PII_CLASS)) and mark.text != NONE
            if (review := history.review(history.latest[id, TextKind.PII_CLASS]))
            if (review.reviewer, review.decided_at) not in kept
        )
        if lost:
            self.warnings.append(
                f"This target lacks {count(len(lost), 'column')} that a steward marked as personal "
                f"data in production, such as {lost[0]}. If one was renamed here, mark it again."
            )

    def _state(self, hashes: Hashes) -> str:
        return digest(self._production.last_run, digest_of_rows(sorted(hashes[DERIVED].items())))


def _is_latest(history: History, draft: Draft, review: Review | None) -> bool:
    if not (known := history.latest.get(draft[1:3])):
        return False
    decided = history.review(known)
    if review or decided:
        return bool(review and decided) and (known.text, *(decided or ())[1:]) == (
            draft.text,
            *(review or ())[1:],
        )
    return known[4:7] == draft[4:7]


def counterparts(theirs: Graph, own: Graph) -> dict[str, str]:
    """A dbt node is the same on every target, and all else is the same where its id is."""
    by_node = {table.node_id: id for id, table in own.tables.items() if _is_node(table)}
    found = {}
    for id, table in theirs.tables.items():
        here = by_node.get(table.node_id, id) if _is_node(table) else id
        if here in own.tables:
            found[id] = here
    for id, column in theirs.columns.items():
        home = found.get(column.table_id)
        if home and (here := home + id.removeprefix(column.table_id)) in own.columns:
            found[id] = here
    return found


def _is_node(table: Table) -> bool:
    return bool(table.node_id) and "://" not in table.table_id


def unchanged(theirs: Index, own: Index, here: dict[str, str], edited: Collection[str]) -> set[str]:
    """The tables and columns of `own` that no difference from `theirs` reaches."""
    there = {id: other for other, id in here.items()}

    def hops(index: Index, id: str, ids: dict[str, str]) -> set[tuple[object, ...]]:
        edges = (edge for edge in index.edges_into(id) if edge.role != Role.UNUSED)
        return {
            (ids.get(e[0], e[0]), e.role, e.masking, without_layout(e.expression)) for e in edges
        }

    def differs(id: str) -> bool:
        table = own.graph.tables[own.table_id_of(id)]
        if id not in there:
            return (id in own.graph.tables and table.kind in _BUILT) or id in own.graph.columns
        if table.is_foreign or table.kind not in _BUILT:
            return False
        # A long expression is stored cut short, and may hide an edit.
        is_cut = table[0] in edited and any(
            e.expression.endswith("...") for e in own.edges_into(id)
        )
        return is_cut or hops(own, id, {}) != hops(theirs, there[id], here)

    def reached(id: str) -> Iterable[str]:
        if id in own.graph.columns:
            return (edge.to_id for edge in own.edges_from(id) if edge.role != Role.UNUSED)
        return (*(column[0] for column in own.columns_of(id)), *readers.get(id, ()))

    readers: dict[str, list[str]] = {}
    for id, reader in own.graph.dependencies:
        readers.setdefault(id, []).append(reader)
    changed = walk(filter(differs, (*own.graph.tables, *own.graph.columns)), reached)
    return there.keys() - set(changed)
