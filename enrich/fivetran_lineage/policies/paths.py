"""The way by which personal data reaches a column."""

from collections.abc import Iterator

from fivetran_lineage.graph.model import Status
from fivetran_lineage.graph.reach import ARROW
from fivetran_lineage.graph.walk import path_back, walk
from fivetran_lineage.pii import Pii, carries_data
from fivetran_lineage.policies.estate import Estate


def path_to(estate: Estate, pii: Pii) -> str:
    """A shortest path from its origin. To readable data, it never leads through a hash."""
    through_hashes = pii.pii_handling == "hashed"
    following = walk([pii.column_id], lambda id: _parents(estate, id, through_hashes))
    if pii.origin_id not in following:
        return ARROW.join((pii.origin_id, pii.column_id))
    return ARROW.join(path_back(following, pii.origin_id))


def _parents(estate: Estate, column_id: str, through_hashes: bool) -> Iterator[str]:
    index, column = estate.index, estate.index.graph.columns[column_id]
    edges = filter(carries_data, index.edges_into(column_id))
    ids = [edge.from_id for edge in edges if through_hashes or not edge.masking]
    if column.status == Status.GAP:  # It may hold anything that its model reads.
        ids += [p.column_id for id in index.inputs_of(column.table_id) for p in estate.pii_of(id)]
    for id in ids:
        if id in estate.pii and (through_hashes or estate.pii[id].pii_handling != "hashed"):
            yield id
