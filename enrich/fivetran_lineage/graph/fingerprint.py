"""Short hashes that change when lineage does, and not when SQL is only reformatted."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from hashlib import blake2b
from itertools import chain

from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Edge, Table
from fivetran_lineage.graph.order import edges_from_other_tables
from fivetran_lineage.graph.roles import ROW_ROLES

_TEXT_OR_LAYOUT = re.compile(r"""('(?:[^']|'')*')|"?[A-Za-z_]\w*"?\.|\s+|\"""")


def digest(*parts: object) -> str:
    text = "\x1f".join(map(str, parts))
    return blake2b(text.encode(errors="surrogatepass"), digest_size=12).hexdigest()


def digest_of_rows(rows: Iterable[Iterable[object]]) -> str:
    return digest(*chain.from_iterable(rows))


def own_fingerprint(index: Index, id: str, upstream: Mapping[str, str]) -> str:
    """Of every hop that leads to a column, or of what a table reads and what decides its rows."""
    if column := index.graph.columns.get(id):
        edges = edges_from_other_tables(index, id)
        return digest(column.revision, *(_hop(e) + upstream.get(e.from_id, "") for e in edges))
    # An incremental model's filters may hold the day of the run. Its revision shows an edit.
    steady = index.graph.tables[id].materialization != "incremental"
    edges = [edge for edge in index.edges_into(id) if steady and edge.role in ROW_ROLES]
    return digest(index.graph.tables[id].revision, *index.inputs_of(id), *map(_hop, edges))


def with_rows(fingerprint: str, table: Table) -> str:
    """For a text that tells which rows a table has."""
    return digest(fingerprint, table.rows_revision) if table.rows_revision else fingerprint


def _hop(edge: Edge) -> str:
    return f"{edge.from_id} {edge.role} {edge.masking} {without_layout(edge.expression)} "


@lru_cache(maxsize=10_000)
def without_layout(expression: str) -> str:
    """Drops spaces, table aliases and letter case, except within string literals."""
    pieces = _TEXT_OR_LAYOUT.split(expression)
    return "".join(p if i % 2 else p.lower() for i, p in enumerate(pieces) if p)
