"""What a user can see of a warehouse, without the times, so that two runs can be compared."""

import json
from collections import Counter
from datetime import date
from typing import NamedTuple

from tests.support.shop import TABLES, stored

_GRAPH = ("lineage__column_edges", "lineage__end_to_end", "lineage__gaps")
_MODELS = (*_GRAPH, "lineage__columns", "lineage__descriptions", "lineage__pii", "lineage__tags")


class State(NamedTuple):
    models: dict[str, Counter]
    #: Each decision in the audit log: who made it, on what, and its words.
    decisions: Counter
    #: The rows in each table of the store. A row that is written twice shows here.
    sizes: dict[str, int]
    comments: dict

    @property
    def graph(self):
        return {name: self.models[name] for name in _GRAPH}


def read_state(query, schema, comments):
    """`schema` is dbt's target schema."""
    public, store = f"{schema}_lineage", f"{schema}_lineage_store"
    models = {
        name: Counter(map(_timeless, query(f"select * from {public}.{name}"))) for name in _MODELS
    }
    logged = query(
        f"select actor, detail from {public}.lineage__audit_log where event = 'decision'"
    )
    decisions = Counter(
        (actor, *(value for key, value in json.loads(detail).items() if key != "decided_at"))
        for actor, detail in logged
    )
    # The log rightly holds each attempt, so it grows with a run that is repeated.
    tables = sorted(TABLES.keys() - {"audit_log", "leases"})
    counts = (f"select '{name}', count(*) from {stored(name, store)}" for name in tables)
    return State(models, decisions, dict(query(" union all ".join(counts))), comments)


def state_of(shop):
    with shop.connect() as connection:
        comments = connection.execute("""
            select table_name || '.' || column_name, comment from duckdb_columns()
            where comment is not null and not internal
            union all select table_name, comment from duckdb_tables() where comment is not null
            union all select view_name, comment from duckdb_views()
            where comment is not null and not internal""").fetchall()
        return read_state(lambda sql: connection.execute(sql).fetchall(), "main", dict(comments))


def assert_same(found, expected, where=""):
    """Part by part, so that a failure names the part."""
    for name, rows in expected.models.items():
        assert (found.models[name] - rows, rows - found.models[name]) == ({}, {}), (where, name)
    assert found.sizes == expected.sizes, where
    assert found.decisions == expected.decisions, where
    assert found.comments == expected.comments, where


def assert_whole(found, old, new, where=""):
    """What must hold at any moment of a command that leads from `old` to `new`."""
    assert found.graph in (old.graph, new.graph), where
    assert found.decisions in (old.decisions, new.decisions), where


def _timeless(row):
    return tuple(str(value) for value in row if not isinstance(value, date))
