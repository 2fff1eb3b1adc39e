"""The marts, and the tables through which data comes to each."""

import re

from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Kind, Table
from fivetran_lineage.graph.walk import path_back, walk

_STEP = re.compile(r"_*(stg|staging|base|int|intermediate|tmp)_", re.IGNORECASE)
_STEP_ENDING = re.compile(r"_(tmp|base)$", re.IGNORECASE)
_MART = re.compile(r"(fct|fact|dim|mart|rpt)_", re.IGNORECASE)


def is_mart(index: Index, table: Table) -> bool:
    """A model that people read: an exposure does, or its name says so, or nothing else does."""
    if table.kind != Kind.MODEL or table.materialization == "ephemeral":
        return False
    if index.readers_of(table.table_id, Kind.EXPOSURE) or _MART.match(table.name):
        return True
    readers = (r for k in (Kind.MODEL, Kind.SNAPSHOT) for r in index.readers_of(table.table_id, k))
    return not _STEP.match(table.name) and all(reader == table for reader in readers)


def is_end_product(table: Table) -> bool:
    """Whether people may query it: any model, whatever reads it, unless it is plainly a step."""
    if table.kind != Kind.MODEL:
        return table.kind in (Kind.SNAPSHOT, Kind.DATASET)
    is_step = _STEP.match(table.name) or _STEP_ENDING.search(table.name)
    return not is_step and table.materialization != "ephemeral"


def routes_to(index: Index, table_id: str) -> list[list[str]]:
    """One shortest route from each table at which its data starts, nearest first."""

    def inputs(id: str) -> list[str]:
        return [each for each in index.inputs_of(id) if each in index.graph.tables]

    following = walk([table_id], inputs)
    upstream = list(following)[1:]
    # Data that only goes round in a circle is told from the farthest table.
    starts = [id for id in upstream if not inputs(id)] or upstream[-1:]
    return [path_back(following, id) for id in starts]
