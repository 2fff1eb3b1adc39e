"""Which comments there should be, and whose each is. We replace and remove only what we wrote."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from fivetran_lineage.analysis.texts.subjects import Subject, TextKind
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.ids import parent_id
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.inheritance import InheritedText
from fivetran_lineage.graph.model import Column, Graph, Table
from fivetran_lineage.graph.relations import Catalog, Relation
from fivetran_lineage.pipeline.apply.moves import Moves
from fivetran_lineage.sql.secrets.striking import is_as_recorded
from fivetran_lineage.store.history import History, Key
from fivetran_lineage.store.store import Store

#: An object has one comment, in which the other texts follow its description.
_IN_ORDER = (
    TextKind.TABLE,
    TextKind.COLUMN,
    TextKind.LOGIC,
    TextKind.STORY,
    TextKind.PII_NARRATIVE,
)
_DOLLAR = re.compile(r"\[*\$]*")


class Written(NamedTuple):
    subject_id: str
    text: str


class _Approved(NamedTuple):
    subject_id: str
    kind: str
    text: str


class Comment(NamedTuple):
    subject_id: str
    #: None for the table itself.
    column: str | None
    #: None for no comment.
    text: str | None


def _plain(text: str | None) -> str | None:
    """For comparing: on Snowflake, `persist_docs` writes each `$` as `[$]`."""
    return _DOLLAR.sub("$", text) if text and "$" in text else text


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1].rstrip() + "…"


def written_by(store: Store, comments: Collection[Written]) -> set[Written]:
    """Those of these comments that we wrote, as far as the store can tell."""
    written = store.read_matching(
        "written_comments", Written, "subject_id", {id for id, _ in comments}
    )
    by_id = grouped(written, lambda each: each.subject_id)
    # A comment of ours may still hold a secret that was struck from our record of it.
    return {
        each
        for each in comments
        if any(
            is_as_recorded(_plain(each.text), _plain(text)) for _, text in by_id.get(each[0], ())
        )
    }


def comments_on(relation: Relation) -> list[Comment]:
    of_columns = (
        Comment(id, c.name, c.comment or None) for id, c in relation.subjects_by_id().items()
    )
    return [Comment(relation.id, None, relation.comment or None), *of_columns]


def sort_comments(store: Store, catalog: Catalog) -> tuple[set[Written], set[Written]]:
    """The comments that people wrote, and ours that are at another id than where we wrote them."""
    commented = [
        r for r in catalog.values() if r.comment or any(c.comment for c in r.columns + r.fields)
    ]
    if not commented:
        return set(), set()
    recorded = {id for (id,) in store.stream("written_comments", ["row_id"])}
    found = (Written(id, text) for r in commented for id, _, text in comments_on(r) if text)
    return _sort(store, catalog, {each for each in found if digest(*each) not in recorded})


def _sort(
    store: Store, catalog: Catalog, comments: set[Written]
) -> tuple[set[Written], set[Written]]:
    others = comments - written_by(store, comments)
    texts = {each for _, text in others for each in (text, _plain(text) or "")}
    written = {
        (id, _plain(text))
        for id, text in store.read_matching("written_comments", Written, "text", texts)
    }
    repeated = {text for _, text in written}
    suspects = [each for each in others if _plain(each.text) in repeated]
    if not suspects:
        return others, set()
    # We repeat a person's comment on the copies of its column, which does not make it ours.
    theirs = {
        text
        for table in ("graph_tables", "graph_columns")
        for (text,) in store.select(table, ["description"], "is_from_comment")
    }
    suspects = [each for each in suspects if each.text.strip() not in theirs]
    ours = store.stream("written_comments", Written._fields) if suspects else ()
    moves = Moves(store, catalog, ((id, _plain(text)) for id, text in ours))
    moved = {
        each
        for each in suspects
        if moves.brought(
            catalog.get(each[0]) or catalog[parent_id(each[0])], each[0], _plain(each.text)
        )
    }
    return others - moved, moved


def claim_comments(store: Store, comments: set[Written]) -> None:
    ids = {id for id, _ in comments}
    with store.writing():
        new = comments.difference(
            store.read_matching("written_comments", Written, "subject_id", ids)
        )
        store.replace("written_comments", Written, new, ("subject_id", ()))


def peoples_comments(store: Store, catalog: Catalog) -> dict[str, str]:
    """By id, each comment that we did not write. Call it before a sync forgets what tables were."""
    theirs, moved = sort_comments(store, catalog)
    claim_comments(store, moved)
    return {id: text.strip() for id, text in theirs if text.strip()}


def adopt_comments(graph: Graph, comments: dict[str, str]) -> None:
    """A person's comment counts as documentation, where dbt's YAML has none."""
    for id, text in comments.items():
        if (table := graph.tables.get(id)) and not table.description:
            graph.tables[id] = table._replace(description=text, is_from_comment=True)
        elif (column := graph.columns.get(id)) and not column.description:
            graph.columns[id] = column._replace(description=text, is_from_comment=True)


def approved_texts(store: Store, ids: Collection[str]) -> Iterator[_Approved]:
    """What `lineage__descriptions` has as approved for these ids, without a query of all texts."""
    inheritors = store.read_matching(
        "inherited_texts",
        InheritedText,
        "subject_id",
        ids,
        f"kind in ('{TextKind.COLUMN}', '{TextKind.PII_NARRATIVE}')",
    )
    sources = {*ids, *(inheritor.source_id for inheritor in inheritors)}
    history = History.of_subjects(store, sources)
    decided = {id for id, _ in history.latest}
    texts = {
        subject[:2]: approval.text
        for subject in store.read_matching("subjects", Subject, "subject_id", decided)
        if history.status(subject) == "approved" and (approval := history.approval(*subject[:2]))
    }
    own = set(ids)
    yield from (_Approved(*key, text) for key, text in texts.items() if key[0] in own)
    for id, kind, source in inheritors:
        if text := texts.get((source, kind)):
            yield _Approved(id, kind, text)


class CommentPlanner:
    def __init__(
        self,
        store: Store,
        subjects: Collection[Table | Column],
        ids: Collection[str],
        catalog: Catalog,
        outdated: Collection[Key] = (),
    ) -> None:
        """For some tables. `ids` has theirs and those of their columns, in the graph or not."""
        written = store.read_matching("written_comments", Written, "subject_id", ids)
        self._written = {(id, _plain(text)) for id, text in written}
        relations = (catalog[each[0]] for each in subjects if each[0] in catalog)
        present = {Written(id, text) for r in relations for id, _, text in comments_on(r) if text}
        unknown = {each for each in present if (each[0], _plain(each.text)) not in self._written}
        theirs, self.moved = _sort(store, catalog, unknown)
        self._written |= {(id, _plain(text)) for id, text in unknown - theirs}
        self._yaml = {s[0]: s.description for s in subjects if not s.is_from_comment}
        self.wanted: dict[str, str] = {}
        texts = [
            text
            for text in approved_texts(store, [each[0] for each in subjects])
            if text.kind in _IN_ORDER and (text.subject_id, text.kind) not in outdated
        ]
        for text in sorted(texts, key=lambda text: _IN_ORDER.index(text.kind)):
            id = text.subject_id
            before = self.wanted.get(id) or self._yaml.get(id)
            self.wanted[id] = f"{before}\n\n{text.text}" if before else text.text
        self._warehouse = store.warehouse
        if longest := store.warehouse.longest_comments:
            for each in (each for each in subjects if each[0] in self.wanted):
                self.wanted[each[0]] = _cut(self.wanted[each[0]], longest[isinstance(each, Column)])
        #: Where approved text is not written, because a person's comment is there.
        self.left_alone: list[str] = []
        #: The kinds of thing that have approved text, and that take no comment.
        self.without_comments: set[str] = set()

    def changes(self, relation: Relation) -> list[Comment]:
        changes = []
        for change in filter(None, map(self._change, comments_on(relation))):
            if things := self._warehouse.without_comments(relation, change.column is not None):
                self.without_comments.add(things)
            else:
                changes.append(change)
        return changes

    def still_due(self, planned: Collection[Comment], relation: Relation) -> list[Comment]:
        """Those of the planned changes that hold for the relation as it now is."""
        due = set(self.changes(relation))
        return [change for change in planned if change in due]

    def unrecorded(self, relation: Relation) -> set[Written]:
        """The wanted texts that are yet to count as ours, whether we or the hook write them."""
        return {
            Written(id, wanted)
            for id, _, comment in comments_on(relation)
            if (wanted := self.wanted.get(id))
            and _plain(comment) != _plain(wanted)
            and (id, _plain(wanted)) not in self._written
        }

    def _change(self, present: Comment) -> Comment | None:
        id, comment = present.subject_id, _plain(present.text)
        wanted, yaml = self.wanted.get(id), self._yaml.get(id) or ""
        if comment == _plain(wanted):
            return None
        if comment and yaml and comment.strip() == _plain(yaml):
            # `persist_docs` put it there. A narrative may follow it, and nothing may replace it.
            return present._replace(text=wanted) if wanted and wanted.startswith(yaml) else None
        if comment and (id, comment) not in self._written:
            self.left_alone += [id] if wanted else []
            return None
        keeps_yaml = comment and yaml and comment.startswith(_plain(yaml) or "")
        return present._replace(text=wanted or (yaml if keeps_yaml else None))
