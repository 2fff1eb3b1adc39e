"""Pairs each reader that fails with the change that makes it fail."""

import re
from collections.abc import Iterator

from fivetran_lineage.analysis.impact.model import Change, ChangeType, Effect
from fivetran_lineage.analysis.impact.state import Comparison
from fivetran_lineage.dbt.manifest import Node
from fivetran_lineage.editor.knowledge import Break, Knowledge
from fivetran_lineage.editor.names import Names
from fivetran_lineage.graph.ids import column_ids, split_column_id
from fivetran_lineage.graph.model import BUILT_BY_DBT, ONLY_READ

_MISSING = re.compile(r"(?:it tests the )?column (.+?),? (?:which )?is not in ")
_FATES: dict[str, str] = {
    ChangeType.DROP: "is dropped",
    ChangeType.RENAME: "is renamed to {}",
    ChangeType.RETYPE: "becomes {}",
}


def find_breaks(found: Comparison, known: Knowledge) -> list[Break]:
    """It adds the columns that have gone to those that `known` has as lost."""
    ways = (id for failure in found.failures for id in failure.path[:-1])
    tables, columns = known.index.graph.tables, known.index.graph.columns
    known.lost |= {
        id
        for id in ways
        if id not in columns and "://" not in id and split_column_id(id)[0] in tables
    }
    breaks = list(_since_baseline(found, known))
    named = {(each.reader, each.name.lower()) for each in breaks if each.is_sure}
    breaks += [
        b for b in _without_baseline(found, known) if (b.reader, b.name.lower()) not in named
    ]
    explained = {each.reader for each in breaks if each.name}
    return [
        each
        for each in dict.fromkeys(breaks)
        if each.name or each.is_sure or each.reader not in explained
    ]


def _since_baseline(found: Comparison, known: Knowledge) -> Iterator[Break]:
    changes = {c.id: c for c in found.impact.changes if c.type in _FATES}
    failing = {each.id for each in found.failures if each.needs_edit}
    for failure in found.failures:
        changed, read = failure.path[0], failure.path[-2:][0]
        change = changes.get(changed, Change(changed, ChangeType.VALUES))
        is_sure = failure.effect == Effect.BREAKS
        if is_sure or failure.id not in failing:
            fate = _FATES.get(change.type, "is edited").format(change.to)
            what = f"{known.name_of(changed)} {fate}"
            near, name = _near(change, found, known), known.parts(read)[1]
            yield Break(
                changed, what, near, read, name, failure.id, failure.name, failure.reason, is_sure
            )


def _near(change: Change, found: Comparison, known: Knowledge) -> tuple[str, ...]:
    """For a dropped column, those that followed it, and then those before it."""
    table, name = known.parts(change.id)
    if change.type != ChangeType.DROP:
        return (change.to if change.type == ChangeType.RENAME and change.to else name,)
    node = known.by_id.get(table)
    was = found.old.nodes.get(node.unique_id) if node else None
    names = list(found.old.columns(was.id)) if was else []
    at = names.index(name.lower()) if name.lower() in names else len(names)
    return (*names[at + 1 :], *reversed(names[:at]))


def _without_baseline(found: Comparison, known: Knowledge) -> Iterator[Break]:
    """SQL that names a column which is not there, whenever that came about."""
    index = known.index
    for subject, why in index.graph.gaps:
        if why == ONLY_READ:
            readers = {index.table_id_of(edge.to_id) for edge in index.edges_from(subject)}
            for reader in sorted(readers | {each.table_id for each in index.all_readers(subject)}):
                yield _lacking(found, known, reader, known.parts(subject)[1], [subject])
        elif (missing := _MISSING.match(why)) and (
            node := known.by_id.get(index.table_id_of(subject))
        ):
            yield _lacking(found, known, node.id, missing[1], _wanted(node, missing[1], known))


def _wanted(reader: Node, name: str, known: Knowledge) -> list[str]:
    """The columns that the name would stand for, if each input had one."""
    inputs = (id for id in known.index.inputs_of(reader.id) if id in known.listed)
    ids = {
        column_ids(id, [name])[0] for id in inputs if known.column(id, name) in {None} | known.lost
    }
    if reader.kind == "test" and ids and not reader.sql:
        return sorted(ids)
    names = Names.of(reader.sql or "", reader, known.losing(ids))[0]
    mentions = (m for m in names.outline.mentions if m.parts[-1].name.lower() == name.lower())
    return sorted(ids & {id for m in mentions for v in names.resolve(m)[1] for id in v.copied})


def _lacking(found: Comparison, known: Knowledge, reader: str, name: str, ids: list[str]) -> Break:
    """It is sure if a model once made the column. Else it may be one that a warehouse adds."""
    side = found.merged.side

    def was_made(id: str) -> bool:
        table = split_column_id(id)[0]
        node, built = known.by_id.get(table), side.catalog.get(table)
        is_described = node and name.lower() in side.nodes[node.unique_id].documented_columns
        is_model = node and node.kind in BUILT_BY_DBT
        return bool(is_model and (is_described or (built and id in built.columns_by_id())))

    made = list(filter(was_made, ids))
    if len(ids := made or ids) != 1:
        reason = f"it names {name}, which none of its inputs has"
        return Break(
            reader, "", (), reader, name, reader, known.name_of(reader), reason, bool(made)
        )
    known.lost.add(id := ids[0])
    table = known.name_of(split_column_id(id)[0])
    what, reason = f"{table} has no column {name}", f"it names {name}, which {table} does not have"
    return Break(id, what, (), id, name, reader, known.name_of(reader), reason, bool(made))
