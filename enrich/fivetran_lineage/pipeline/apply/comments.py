"""Which comments there should be, and whose each is. We replace and remove only what we wrote."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.model import Column, Graph, Table
from fivetran_lineage.graph.relations import Catalog, Relation
from fivetran_lineage.pipeline.apply.moves import Moves
from fivetran_lineage.pipeline.subjects import TextKind
from fivetran_lineage.sql.secrets.striking import STRUCK, is_as_recorded
from fivetran_lineage.store.history import Key
from fivetran_lineage.store.store import Store
from fivetran_lineage.store.texts import read_texts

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


class Comment(NamedTuple):
    subject_id: str
    #: None for the table itself.
    column: str | None
    #: None for no comment.
    text: str | None


def read_written(store: Store) -> set[Written]:
    return set(store.read("written_comments", Written))


def _plain(text: str | None) -> str | None:
    """For comparing: on Snowflake, `persist_docs` writes each `$` as `[$]`."""
    return _DOLLAR.sub("$", text) if text and "$" in text else text


def _plainly(written: Iterable[tuple[str, str]]) -> set[tuple[str, str | None]]:
    return {(id, _plain(text)) for id, text in written}


def _with_struck(
    written: Iterable[tuple[str, str]], catalog: Catalog
) -> set[tuple[str, str | None]]:
    """A comment of ours may still hold a secret that was struck from our record of it."""
    ours = _plainly(written)
    struck = grouped((each for each in ours if STRUCK in (each[1] or "")), lambda each: each[0])
    for relation in catalog.values() if struck else ():
        for id, _, comment in comments_on(relation):
            if any(is_as_recorded(_plain(comment), text) for _, text in struck.get(id, ())):
                ours.add((id, _plain(comment)))
    return ours


def comments_on(relation: Relation) -> list[Comment]:
    of_columns = (
        Comment(id, c.name, c.comment or None) for id, c in relation.columns_by_id().items()
    )
    return [Comment(relation.id, None, relation.comment or None), *of_columns]


def moved_comments(store: Store, catalog: Catalog) -> set[Written]:
    """Those of ours that are now at another id than where we wrote them."""
    ours = _with_struck(store.stream("written_comments", Written._fields), catalog)
    texts = {text for _, text in ours}
    commented = (r for r in catalog.values() if r.comment or any(c.comment for c in r.columns))
    suspects = [
        (relation, Written(id, comment))
        for relation in commented
        for id, _, comment in comments_on(relation)
        if comment and _plain(comment) in texts and (id, _plain(comment)) not in ours
    ]
    if not suspects:
        return set()
    # We repeat a person's comment on the copies of its column, which does not make it ours.
    theirs = {
        text
        for table in ("graph_tables", "graph_columns")
        for (text,) in store.select(table, ["description"], "is_from_comment")
    }
    moves = Moves(store, catalog, ours)
    return {
        found
        for relation, found in suspects
        if found.text.strip() not in theirs
        and moves.brought(relation, found.subject_id, _plain(found.text))
    }


def claim_moved_comments(store: Store, catalog: Catalog) -> None:
    """Comes before a sync saves its graph, and so forgets what the tables were."""
    claim_comments(store, moved_comments(store, catalog))


def claim_comments(store: Store, comments: set[Written]) -> None:
    if comments:
        with store.writing():
            store.replace("written_comments", Written, read_written(store) | comments)


def peoples_comments(store: Store, catalog: Catalog) -> dict[str, str]:
    """By the id of a table or a column, each comment that we did not write."""
    ours = _with_struck(store.stream("written_comments", Written._fields), catalog)
    commented = (r for r in catalog.values() if r.comment or any(c.comment for c in r.columns))
    return {
        id: text
        for relation in commented
        for id, _, comment in comments_on(relation)
        if comment and (text := comment.strip()) and (id, _plain(comment)) not in ours
    }


def adopt_comments(graph: Graph, comments: dict[str, str]) -> None:
    """A person's comment counts as documentation, where dbt's YAML has none."""
    for id, text in comments.items():
        if (table := graph.tables.get(id)) and not table.description:
            graph.tables[id] = table._replace(description=text, is_from_comment=True)
        elif (column := graph.columns.get(id)) and not column.description:
            graph.columns[id] = column._replace(description=text, is_from_comment=True)


class CommentPlanner:
    def __init__(
        self, store: Store, graph: Graph, catalog: Catalog, outdated: Collection[Key] = ()
    ) -> None:
        self.moved = moved_comments(store, catalog)
        self._written = _with_struck(read_written(store) | self.moved, catalog)
        described: list[Table | Column] = [*graph.tables.values(), *graph.columns.values()]
        self._yaml = {s[0]: s.description for s in described if not s.is_from_comment}
        self.wanted: dict[str, str] = {}
        texts = [
            text
            for text in read_texts(store, ("approved",))
            if text.kind in _IN_ORDER and (text.subject_id, text.kind) not in outdated
        ]
        for text in sorted(texts, key=lambda text: _IN_ORDER.index(text.kind)):
            id = text.subject_id
            before = self.wanted.get(id) or self._yaml.get(id)
            self.wanted[id] = f"{before}\n\n{text.text}" if before else text.text
        #: Where approved text is not written, because a person's comment is there.
        self.left_alone: list[str] = []

    def changes(self, relation: Relation) -> list[Comment]:
        found = (self._change(present) for present in comments_on(relation))
        return [change for change in found if change]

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
