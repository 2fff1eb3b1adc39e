"""Sets tags on the objects themselves, where the warehouse has such tags.

A value is ours if `written_tags` has it. We replace and remove only those.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from fivetran_lineage.graph.ids import table_id
from fivetran_lineage.graph.relations import Catalog, Relation
from fivetran_lineage.pipeline.apply.log import log_withdrawn, log_writes
from fivetran_lineage.pipeline.apply.moves import Moves
from fivetran_lineage.pipeline.apply.report import ApplyReport
from fivetran_lineage.pipeline.apply.tags import MEANINGS, Tag
from fivetran_lineage.store.store import Store
from fivetran_lineage.warehouses.base import (
    ObjectTags,
    TagChange,
    TagsOn,
    Unsupported,
    WarehouseError,
)

_BySubject = dict[str, set[Tag]]


class _Plan(NamedTuple):
    relation: Relation
    #: The id of each column by its name, and of the table by None.
    ids: dict[str | None, str]
    present: TagsOn
    changes: list[TagChange]
    #: What `written_tags` gains, and what it loses once the changes are made.
    claimed: set[Tag]
    outdated: set[Tag]


class TagWriter:
    def __init__(
        self, store: Store, tags: ObjectTags, catalog: Catalog, report: ApplyReport
    ) -> None:
        self._store = store
        self._tags = tags
        self._catalog = catalog
        self._report = report

    def write(self, relations: Sequence[Relation], wanted: Collection[Tag]) -> None:
        try:
            if wanted:
                for statement in self._tags.creation_statements(MEANINGS):
                    self._send(statement)
            plans = list(self._plans(relations, wanted))
        except Unsupported as error:
            self._report.warnings.append(
                f"This account refuses tags, so they are only in lineage__tags: {error} "
                "Every Snowflake edition has them, so ask the account's administrator."
            )
            return
        except WarehouseError as error:
            home = self._store.relation("tags")
            self._report.fail(table_id(home.database, home.schema), self._tags.explain(error, None))
            return
        # Recorded first: were we killed in between, a value of ours must not pass for a person's.
        self._record(add={tag for plan in plans for tag in plan.claimed})
        if not self._report.dry_run:
            writes = [(p.ids[c.column], c.name, c.value) for p in plans for c in p.changes]
            log_writes(self._store, "tags", writes)
        self._record(drop={tag for plan in plans for tag in self._carry_out(plan)})

    def _plans(self, relations: Sequence[Relation], tags: Collection[Tag]) -> Iterator[_Plan]:
        wanted, written = _by_subject(tags), _by_subject(self._store.read("written_tags", Tag))
        ours = ((tag.subject_id, tag[1:]) for each in written.values() for tag in each)
        moves = Moves(self._store, self._catalog, ours)
        known = wanted.keys() | written.keys()
        tagged = [r for r in relations if not known.isdisjoint(_ids(r).values())]
        found = self._tags.read(tagged) if tagged else {}
        for relation in tagged:
            present = found[relation.id]
            if isinstance(present, WarehouseError):
                self._report.fail(relation.id, self._tags.explain(present, relation))
            else:
                yield self._plan(relation, present, wanted, written, moves)

    def _plan(
        self,
        relation: Relation,
        present: TagsOn,
        wanted: _BySubject,
        written: _BySubject,
        moves: Moves,
    ) -> _Plan:
        plan = _Plan(relation, _ids(relation), present, [], set(), set())
        for id, found in _by_subject(_tags_in(plan)).items():
            if self._tags.has_own_names:
                new = found - written.get(id, set())
                plan.claimed.update(tag for tag in new if moves.brought(relation, id, tag[1:]))
            elif id not in written:
                plan.claimed.update(_renamed(relation, found, written, moves))
        moved = _by_subject(plan.claimed)
        for column, id in plan.ids.items():
            ours = written.get(id, set()) | moved.get(id, set())
            goal = {
                Tag(id, name, held)
                for _, name, listed in wanted.get(id, ())
                if (held := self._tags.as_set(relation, column, name, listed)) is not None
            }
            values = {tag.tag_name: tag.tag_value for tag in goal}
            plan.outdated.update(ours - goal)
            for name in sorted({tag.tag_name for tag in ours | goal}):
                value, there = values.get(name), present.get((column, name))
                if value == there:
                    continue
                # Even under a person's value: when dbt wipes that, the hook puts ours there.
                if value is not None and Tag(id, name, value) not in ours:
                    plan.claimed.add(Tag(id, name, value))
                if there is None or Tag(id, name, there) in ours:
                    plan.changes.append(TagChange(column, name, value))
                elif value is not None:
                    self._report.tags_left_alone.append(f"{id} ({name})")
        return plan

    def _carry_out(self, plan: _Plan) -> set[Tag]:
        """Returns the records that no longer hold."""
        made: set[Tag] = set()
        if (due := self._still_due(plan)) is None:
            return set()
        for statement, changes in self._tags.statements(plan.relation, due):
            try:
                self._send(statement)
            except WarehouseError as error:
                self._report.fail(plan.relation.id, self._tags.explain(error, plan.relation))
                # The hook must not fail a build by repeating what was refused. After any other
                # error the statement may have taken effect, so its values stay ours.
                return plan.claimed - made - _tags_in(plan) if error.is_refusal else set()
            made |= {Tag(plan.ids[c.column], c.name, c.value) for c in changes if c.value}
            self._report.tags_set += sum(change.value is not None for change in changes)
            self._report.tags_removed += sum(change.value is None for change in changes)
        return plan.outdated

    def _still_due(self, plan: _Plan) -> list[TagChange] | None:
        """Reads again, since a person may have set a value while other tables were tagged."""
        if not plan.changes or self._report.dry_run:
            return plan.changes
        now = self._tags.read([plan.relation])[plan.relation.id]
        if isinstance(now, WarehouseError):
            self._report.fail(plan.relation.id, self._tags.explain(now, plan.relation))
            return None
        taken = [
            change
            for change in plan.changes
            if now.get(change[:2]) not in (None, change.value, plan.present.get(change[:2]))
        ]
        self._report.tags_left_alone += [
            f"{plan.ids[c.column]} ({c.name})" for c in taken if c.value
        ]
        log_withdrawn(self._store, {plan.ids[change.column] for change in taken})
        return [change for change in plan.changes if change not in taken]

    def _send(self, statement: str) -> None:
        self._report.statements.append(statement)
        if not self._report.dry_run:
            self._store.warehouse.query(statement)

    def _record(self, add: Collection[Tag] = (), drop: Collection[Tag] = ()) -> None:
        if (add or drop) and not self._report.dry_run:
            with self._store.writing():
                written = set(self._store.read("written_tags", Tag))
                self._store.replace("written_tags", Tag, written.union(add).difference(drop))


def peoples_tags(store: Store, found: Mapping[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    """Without ours, which would keep a column personal after the reason for that had gone."""
    if not found:
        return {}
    ours = set(store.read_matching("written_tags", Tag, "subject_id", found))
    kept = {
        id: {
            name: value
            for name, value in tags.items()
            # `a.b` tells more of the tag `a`, such as its name.
            if Tag(id, own := name.partition(".")[0], tags.get(own, "")) not in ours
        }
        for id, tags in found.items()
    }
    return {id: tags for id, tags in kept.items() if tags}


def _renamed(relation: Relation, found: set[Tag], written: _BySubject, moves: Moves) -> set[Tag]:
    """Those of one subject's tags that we set under its former name, where people use our names.

    A person may well choose one of our values, but not two. And their class on a source is ours on
    its copies, so a value must be ours at every place that the subject may have been.
    """
    places = {p for tag in found for p in moves.former_ids(relation, tag.subject_id, tag[1:])}
    ours = {tag for tag in found if all(Tag(place, *tag[1:]) in written[place] for place in places)}
    return ours if places and len(ours) > 1 else set()


def _ids(relation: Relation) -> dict[str | None, str]:
    return {None: relation.id, **{c.name: id for id, c in relation.subjects_by_id().items()}}


def _tags_in(plan: _Plan) -> set[Tag]:
    return {Tag(plan.ids[c], name, v) for (c, name), v in plan.present.items() if c in plan.ids}


def _by_subject(tags: Collection[Tag]) -> _BySubject:
    grouped: _BySubject = {}
    for tag in tags:
        grouped.setdefault(tag.subject_id, set()).add(tag)
    return grouped
