"""Cuts a snapshot down to some schemas. Every route and answer works from the result."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fivetran_lineage.analysis.metadata import ProjectMetadata
from fivetran_lineage.analysis.texts.subjects import TextKind
from fivetran_lineage.analysis.views import LoadedView
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.ids import split_name, split_outside_id
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import CONSUMERS, CUT_OFF, Gap, Graph, Kind
from fivetran_lineage.pipeline.review.queue import Item
from fivetran_lineage.pipeline.review.remarks import Remark
from fivetran_lineage.policies.scopes import matches
from fivetran_lineage.store.texts import Text
from fivetran_lineage.web.snapshot import Snapshot
from fivetran_lineage.web.veil import Veil

_HIDDEN_ORIGIN = "a schema that you may not see"


class _VeiledRemark(Remark):
    @property
    def id(self) -> str:
        """The same whichever names are hidden, since a person may read more than they steward."""
        return veiled_id(self)


def veiled_id(remark: Remark) -> str:
    return digest(*remark._replace(reason=""))


def limited(snapshot: Snapshot, schemas: Sequence[str]) -> Snapshot:
    index = snapshot.metadata.view.index
    tables = _visible_tables(index, schemas)
    ids = tables | {id for id, column in index.graph.columns.items() if column.table_id in tables}

    def sees(id: str) -> bool:
        is_there = id in index.graph.columns or id in index.graph.tables
        return id in ids if is_there else _was_visible(id, tables, schemas)

    gone = {*snapshot.former_ids, *(orphan.subject_id for orphan in snapshot.desk.orphans)}
    former = sorted(id for id in gone if not sees(id))
    veil = Veil(index, ids, former)
    connections = {index.graph.tables[id].connection_name for id in tables} - {None}
    failures = (each for each in snapshot.failures if each.connection_name in connections)
    remarks = (each for each in snapshot.remarks if {each.to_id, each.from_id or each.to_id} <= ids)
    queue = (_drafts(item, ids, veil) for item in snapshot.queue)
    return replace(
        snapshot,
        metadata=_metadata(snapshot.metadata, ids, veil),
        changes=[
            each._replace(connection_name=veil.over_any(each.connection_name))
            for each in snapshot.changes
            if each.subject_id in ids
        ],
        failures=[each._replace(reason=veil.over_any(each.reason)) for each in failures],
        remarks=[_remark(each, veil) for each in remarks],
        queue=[Item(drafts[0], drafts[1:]) for drafts in queue if drafts],
        desk=snapshot.desk.limited(sees, veil),
        former_ids=[],
        veil=veil,
    )


def _drafts(item: Item, ids: set[str], veil: Veil) -> list[Text]:
    own = (text for text in (item.text, *item.twins) if text.subject_id in ids)
    # An edge's text is the column at its other end.
    return [_draft(text, veil) for text in own if text.kind != TextKind.EDGE or text.text in ids]


def _metadata(whole: ProjectMetadata, ids: set[str], veil: Veil) -> ProjectMetadata:
    view = whole.view
    sql = {id: text for id in view.outline.tables if id in ids and (text := view.sql_of(id))}
    pii = (each for id, each in whole.pii.items() if id in ids)
    texts = ((id, kind, text) for (id, kind), text in whole.texts.items() if id in ids)
    fresh = ((id, each) for id, each in whole.freshness.items() if id in ids)
    part = LoadedView(Index(_graph(view.index, ids, veil)), sql, view.dialect)
    return ProjectMetadata(
        part,
        {p[0]: p if p.origin_id in ids else p._replace(origin_id=_HIDDEN_ORIGIN) for p in pii},
        {(id, kind): veil.over(text) for id, kind, text in texts},
        {id: each._replace(reason=veil.over_any(each.reason)) for id, each in fresh},
        [cost for cost in whole.costs if cost.table_id in ids],
        is_limited=True,
        given_formulas=whole.formulas.within(part, veil.over),
    )


def _remark(remark: Remark, veil: Veil) -> Remark:
    reason = veil.over(remark.reason)
    return remark if reason == remark.reason else _VeiledRemark(*remark._replace(reason=reason))


def _draft(text: Text, veil: Veil) -> Text:
    text = text._replace(flag=veil.over_any(text.flag))
    if text.kind == TextKind.PII_CLASS:  # One of our own words, whatever else is called so.
        return text
    return text._replace(text=veil.over(text.text), suggestion=veil.over_any(text.suggestion))


def _is_in(place: Sequence[str], schemas: Sequence[str]) -> bool:
    return any(matches(pattern, [*place[-1:], ".".join(place)]) for pattern in schemas)


def _was_visible(id: str, tables: set[str], schemas: Sequence[str]) -> bool:
    return split_outside_id(id)[0] in tables if "://" in id else _is_in(split_name(id)[:2], schemas)


def _visible_tables(index: Index, schemas: Sequence[str]) -> set[str]:
    """Those in the schemas, the outside tables that land there, and what reads only them."""
    tables = index.graph.tables
    inside = {id for id in tables if "://" not in id and _is_in(split_name(id)[:-1], schemas)}
    sources = {
        each for id in inside for each in index.inputs_of(id) if tables[each].kind == Kind.UPSTREAM
    }
    readers = {r.table_id: r for id in inside for r in index.all_readers(id) if r.kind in CONSUMERS}
    # A test's name is made of the names of its tables.
    return (
        inside
        | sources
        | {
            id
            for id, reader in readers.items()
            if reader.kind != Kind.TEST
            or inside.issuperset(map(index.table_id_of, index.inputs_of(id)))
        }
    )


def _graph(index: Index, ids: set[str], veil: Veil) -> Graph:
    whole = index.graph
    tables = (table for id, table in whole.tables.items() if id in ids)
    columns = (column for id, column in whole.columns.items() if id in ids)
    edges = (edge for edge in whole.edges if edge.from_id in ids and edge.to_id in ids)
    gaps = [Gap(id, veil.over(reason)) for id, reason in whole.gaps if id in ids]
    return Graph(
        {t[0]: t._replace(description=veil.over_any(t.description)) for t in tables},
        {c[0]: c._replace(description=veil.over_any(c.description)) for c in columns},
        [edge._replace(expression=veil.over(edge.expression, is_sql=True)) for edge in edges],
        [each for each in whole.dependencies if ids.issuperset(each)],
        list(dict.fromkeys([*gaps, *_cuts(index, ids)])),
    )


def _cuts(index: Index, ids: set[str]) -> Iterator[Gap]:
    """A lineage that was cut short must not look complete."""
    for one, other in (*(edge[:2] for edge in index.graph.edges), *index.graph.dependencies):
        is_test = other in index.graph.tables and index.graph.tables[other].kind == Kind.TEST
        if (one in ids) != (other in ids) and not is_test:
            yield Gap(one if one in ids else other, CUT_OFF)
