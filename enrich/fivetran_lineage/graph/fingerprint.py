"""Short hashes that change when lineage does, and not with the layout of SQL or with an address."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from hashlib import blake2b
from itertools import chain

from fivetran_lineage.graph.ids import split_column_id
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Edge, Table
from fivetran_lineage.graph.order import edges_from_other_tables
from fivetran_lineage.graph.roles import ROW_ROLES

_TEXT_OR_LAYOUT = re.compile(r"""('(?:[^']|'')*')|"?[A-Za-z_]\w*"?\.|\s+|\"""")
_TEXT_OR_NAME = re.compile(r"""'(?:[^']|'')*'|"[^"]+"|\b\w+\b(?!\()""")


def digest(*parts: object) -> str:
    text = "\x1f".join(map(str, parts))
    return blake2b(text.encode(errors="surrogatepass"), digest_size=12).hexdigest()


def digest_of_rows(rows: Iterable[Iterable[object]]) -> str:
    return digest(*chain.from_iterable(rows))


def own_fingerprint(index: Index, id: str, upstream: Mapping[str, str]) -> str:
    """Of every hop that leads to a column, or of what a table reads and what decides its rows."""
    if column := index.graph.columns.get(id):
        edges = edges_from_other_tables(index, id)
        hops = zip(_hops(index, edges), edges, strict=True)
        return digest(column.revision, *(hop + upstream.get(e.from_id, "") for hop, e in hops))
    # An incremental model's filters may hold the day of the run. Its revision shows an edit.
    steady = index.graph.tables[id].materialization != "incremental"
    edges = [edge for edge in index.edges_into(id) if steady and edge.role in ROW_ROLES]
    inputs = map(index.first_id, index.inputs_of(id))
    return digest(index.graph.tables[id].revision, *inputs, *_hops(index, edges))


def with_rows(fingerprint: str, table: Table) -> str:
    """For a text that tells which rows a table has."""
    return digest(fingerprint, table.rows_revision) if table.rows_revision else fingerprint


def _hops(index: Index, edges: list[Edge]) -> Iterator[str]:
    """Each in the ids and the names that its inputs first had."""
    sources = filter(None, (index.graph.columns.get(edge.from_id) for edge in edges))
    firsts = ((c.name.lower(), split_column_id(c.first_id)[1]) for c in sources if c.first_id)
    names = {name: first for name, first in firsts if name != first}
    for edge in edges:
        words = edge.expression
        if names and words:
            words = _TEXT_OR_NAME.sub(lambda x: names.get(x[0].strip('"').lower(), x[0]), words)
        yield f"{index.first_id(edge.from_id)} {edge.role} {edge.masking} {without_layout(words)} "


@lru_cache(maxsize=10_000)
def without_layout(expression: str) -> str:
    """Drops spaces, table aliases and letter case, except within string literals."""
    pieces = _TEXT_OR_LAYOUT.split(expression)
    return "".join(p if i % 2 else p.lower() for i, p in enumerate(pieces) if p)
