"""Finds the column or table that a person means."""

from difflib import get_close_matches

from fivetran_lineage.graph.model import Column, Graph, Kind, Table
from fivetran_lineage.io.errors import InputError

_SHOWN = 8
#: These are often named after a table of the warehouse, which is then the one that is meant.
_NAMESAKES = (Kind.UPSTREAM, Kind.DATASET, Kind.JOB)


def find_column(graph: Graph, typed: str) -> str:
    """Takes an id, any ending of one, or `model.column`, in any letter case."""
    if typed in graph.columns:
        return typed
    wanted = _plain(typed)
    if not wanted:
        raise InputError("The column's name is empty. Give it as table.column.")
    last = last_word(typed)
    alike = (c for c in graph.columns.values() if _plain(c.name).endswith(last))
    found = [column for column in alike if _is_named(graph, column, wanted)]
    found = [c for c in found if graph.tables[c.table_id].kind not in _NAMESAKES] or found
    if len(found) == 1:
        return found[0].column_id
    if found:
        raise InputError(f"'{typed}' could be {_listed(found)}. Give more of the name.")
    raise InputError(f"There is no column '{typed}'. {_hint(graph, wanted)}")


def _is_named(graph: Graph, column: Column, wanted: str) -> bool:
    table = graph.tables[column.table_id]
    names = [column.column_id, f"{table.name}.{column.name}"]
    if table.node_id:
        names.append(f"{table.node_id}.{column.name}")
    return _ends_as(names, wanted)


def _hint(graph: Graph, wanted: str) -> str:
    tables = {id for id in graph.tables if f".{_plain(id)}".endswith(f".{wanted}")}
    if members := [column for column in graph.columns.values() if column.table_id in tables]:
        return f"That is a table. Try {_listed(members)}."
    parts = wanted.count(".") + 1
    endings = {".".join(_plain(id).split(".")[-parts:]): id for id in graph.columns}
    nearest = get_close_matches(wanted, endings, n=3, cutoff=0.6)
    if nearest:
        return f"Did you mean {' or '.join(endings[ending] for ending in nearest)}?"
    return "`lineage edges` lists the columns."


def _listed(found: list[Column] | list[Table]) -> str:
    ids = sorted(each[0] for each in found)
    more = f" or {len(ids) - _SHOWN} more" if len(ids) > _SHOWN else ""
    return ", ".join(ids[:_SHOWN]) + more


def _plain(name: str) -> str:
    return name.strip().replace('"', "").lower()


def last_word(typed: str) -> str:
    """What the name of any column that this could mean ends in."""
    return _plain(typed).replace("/", ".").rpartition(".")[2]


def find_node(graph: Graph, typed: str) -> str:
    """A table, test or exposure if one has that name, and else a column."""
    return find_table(graph, typed) or find_column(graph, typed)


def find_table(graph: Graph, typed: str) -> str | None:
    """Takes an id, dbt's unique id, any ending of either, or an exposure's label."""
    if typed in graph.tables:
        return typed
    wanted, last = _plain(typed), last_word(typed)
    found = [
        table
        for table in graph.tables.values()
        if last in f"{table.table_id} {table.node_id} {table.name}".lower()
        and _ends_as([table.table_id, table.node_id or "", table.name], wanted)
    ]
    found = [table for table in found if table.kind not in _NAMESAKES] or found
    # `orders` is often a model, and the source that it is built from.
    found = [table for table in found if table.kind == Kind.MODEL] or found
    if len(found) > 1:
        raise InputError(f"'{typed}' could be {_listed(found)}. Give more of the name.")
    return found[0].table_id if found and wanted else None


def _ends_as(names: list[str], wanted: str) -> bool:
    return any(f".{_plain(name)}".endswith((f".{wanted}", f"/{wanted}")) for name in names)
