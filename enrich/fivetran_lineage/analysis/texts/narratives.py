"""Which PII narratives are wanted: one for each origin, which all of its flow shares."""

from collections.abc import Mapping

from fivetran_lineage.analysis.texts.subjects import Subject, TextKind, first_name
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.inheritance import InheritedText, is_ours_to_describe
from fivetran_lineage.graph.model import Kind, Table
from fivetran_lineage.graph.reach import downstream_columns
from fivetran_lineage.pii import UNKNOWN, Pii, carries_data
from fivetran_lineage.store.history import History

_KIND = TextKind.PII_NARRATIVE


def narratives(
    index: Index, pii: Mapping[str, Pii], fingerprints: Mapping[str, str], history: History
) -> tuple[list[Subject], list[InheritedText]]:
    """A narrative is on our first column that holds the data, and on any that was decided."""
    ours = {
        id
        for id, found in pii.items()
        if found.pii_class != UNKNOWN and is_ours_to_describe(index.table_of(id))
    }

    def parent_of(id: str) -> str | None:
        inputs = (e.from_id for e in index.edges_into(id) if carries_data(e) and e.from_id in ours)
        same = (pii[id].origin_id, pii[id].pii_class)
        found = (i for i in inputs if i != id and (pii[i].origin_id, pii[i].pii_class) == same)
        return min(found, default=None)

    parents = {id: None if history.is_decided(id, _KIND) else parent_of(id) for id in ours}
    heads = {id: _head_of(id, parents) for id in sorted(ours)}
    return (
        [_subject(index, id, pii, fingerprints, history) for id in heads if heads[id] == id],
        [InheritedText(id, _KIND, head) for id, head in heads.items() if head != id],
    )


def _head_of(id: str, parents: Mapping[str, str | None]) -> str:
    passed = [id]
    while parent := parents[passed[-1]]:
        if parent in passed:  # Models that read one another.
            return min(passed[passed.index(parent) :])
        passed.append(parent)
    return passed[-1]


def _subject(
    index: Index, id: str, pii: Mapping[str, Pii], fingerprints: Mapping[str, str], history: History
) -> Subject:
    found, (reached, exposures) = pii[id], flow_of(index, id, pii)
    own, origin, *readers = map(index.first_id, (id, found.origin_id, *reached))
    shown = sorted({first_name(each) for each in exposures})
    flow = digest(
        fingerprints[id], own, found.pii_class, found.pii_handling, origin, readers, shown
    )
    hashed = [index.first_id(each) for each in reached if pii[each].pii_handling == "hashed"]
    # A text that was approved with no word of these does not depend on them.
    approval = history.approval(id, _KIND)
    is_silent = (
        not hashed or found.pii_handling == "hashed" or (approval and approval.lineage_hash == flow)
    )
    return Subject(id, _KIND, flow if is_silent else digest(flow, hashed))


def flow_of(index: Index, column_id: str, pii: Mapping[str, Pii]) -> tuple[list[str], set[Table]]:
    """The columns that personal data goes on to, nearest first, and the exposures over them."""
    reached = downstream_columns(index, column_id, lambda e: carries_data(e) and e.to_id in pii)
    tables = {index.graph.columns[id].table_id for id in (column_id, *reached)}
    return reached, {each for table in tables for each in index.readers_of(table, Kind.EXPOSURE)}
