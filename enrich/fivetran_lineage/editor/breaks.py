"""Pairs each reader that fails with the change that makes it fail."""

import re
from collections.abc import Iterator

from fivetran_lineage.analysis.impact.model import Change, ChangeType, Effect
from fivetran_lineage.analysis.impact.state import Comparison
from fivetran_lineage.dbt.manifest import Node
from fivetran_lineage.editor.knowledge import Break, Knowledge
from fivetran_lineage.editor.names import Names
from fivetran_lineage.graph.ids import column_ids, split_column_id
from fivetran_lineage.graph.model import BUILT_BY_DBT, ONLY_READ, ColumnPolicy
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.graph.walk import walk

#: The gap of SQL that names a column which is not there.
MISSING = re.compile(r"(?:it tests the )?column (.+?),? (?:which )?is not in ")
_LOSSES = (ChangeType.DROP, ChangeType.RENAME)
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
        each
        for each in _without_baseline(found, known)
        if (each.reader, each.name.lower()) not in named and not _is_listed(each, found)
    ]
    breaks = list(_at_their_edits(breaks, found, known))
    # Such a model's new gap is told of already, or comes of SQL that a build would write anew.
    explained = {each.reader for each in breaks if each.name}
    explained |= {node.id for node in found.merged.outdated}
    return [b for b in dict.fromkeys(breaks) if b.name or b.is_sure or b.reader not in explained]


def _at_their_edits(breaks: list[Break], found: Comparison, known: Knowledge) -> Iterator[Break]:
    """A model that nobody edited loses a column with the input that its star copies."""
    changes = {c.id: c for c in found.impact.changes if c.type in _LOSSES}

    def lost_with(id: str) -> list[str]:
        node = known.by_id.get(known.parts(id)[0])
        was = found.old.nodes.get(node.unique_id) if node and id in known.lost else None
        is_unedited = node and was and was.raw.get("raw_code") == node.raw.get("raw_code")
        edges = found.old.index.edges_into(id) if is_unedited else []
        return [edge.from_id for edge in edges if edge.role == Role.IDENTITY]

    for each in breaks:
        way = [id for id in walk([each.changed], lost_with) if id in changes and id in known.lost]
        if way:
            change = changes[way[-1]]
            what, near = _what(change, known), _near(change, found, known)
            each = each._replace(changed=change.id, what=what, near=near)
        yield each


def _what(change: Change, known: Knowledge) -> str:
    return f"{known.name_of(change.id)} {_FATES.get(change.type, 'is edited').format(change.to)}"


def _is_listed(each: Break, found: Comparison) -> bool:
    """Whether a macro may have written the name, only because the built table still has it."""
    side = found.merged.side
    table = side.index.graph.tables.get(each.reader)
    node = side.nodes.get(table.node_id or "") if table else None
    if not table or not node or not side.templates.asks_for_columns(node):
        return False
    is_typed = each.name.lower() in re.findall(r"\w+", str(node.raw.get("raw_code")).lower())
    return not is_typed or table.column_policy == ColumnPolicy.FILLED


def _since_baseline(found: Comparison, known: Knowledge) -> Iterator[Break]:
    changes = {c.id: c for c in found.impact.changes if c.type in _FATES}
    failing = {each.id for each in found.failures if each.needs_edit}
    for failure in found.failures:
        changed, read = failure.path[0], failure.path[-2:][0]
        change = changes.get(changed, Change(changed, ChangeType.VALUES))
        is_sure = failure.effect == Effect.BREAKS
        if is_sure or failure.id not in failing:
            what = _what(change, known)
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
        elif (missing := MISSING.match(why)) and (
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
        was = found.old.columns(table).get(name.lower())
        return bool(is_model and (was or is_described or (built and id in built.columns_by_id())))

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
