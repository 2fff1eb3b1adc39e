"""How far a table or column reaches, which orders the review queue."""

from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.roles import COLUMN_ROLES

#: Counting stops here, so that a very deep project costs no more than a wide one.
_MOST_COLUMNS = 1_000


class Priority(NamedTuple):
    subject_id: str
    exposures: int
    has_pii: bool
    columns_downstream: int

    def sort_key(self) -> tuple[int, bool, int, str]:
        """The widest reach first, as in `lineage__review_queue`."""
        return (-self.exposures, not self.has_pii, -self.columns_downstream, self.subject_id)


def priorities(index: Index, ids: Iterable[str], pii: Container[str]) -> Iterator[Priority]:
    columns = index.graph.columns
    following = {
        id: [e.to_id for e in index.edges_from(id) if e.role in COLUMN_ROLES and e.to_id in columns]
        for id in columns
    }
    shown = {id: found for id in columns if (found := index.exposures_of(id))}
    for id in ids:
        own = {id} if id in columns else {column.column_id for column in index.columns_of(id)}
        reached = _downstream(following, own)
        exposures = {e for each in reached & shown.keys() for e in shown[each]}
        exposures.update(index.exposures_of(id))
        count = min(len(reached) - len(own), _MOST_COLUMNS)
        yield Priority(id, len(exposures), any(each in pii for each in own), count)


def _downstream(following: Mapping[str, list[str]], starts: set[str]) -> set[str]:
    """With the starts. A whole hop at a time, since sets do that far faster than a loop."""
    seen, frontier = set(starts), starts
    while frontier and len(seen) - len(starts) < _MOST_COLUMNS:
        frontier = set(chain.from_iterable(map(following.__getitem__, frontier))) - seen
        seen |= frontier
    return seen
