"""Fivetran's landings cost what a change touches, and end as a merge of everything would."""

import random
from contextlib import contextmanager
from itertools import chain

import pytest
from fivetran_lineage.fivetran import update
from fivetran_lineage.fivetran.linking import add_fivetran
from fivetran_lineage.fivetran.stored import StoredLandings
from fivetran_lineage.graph.model import Graph
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.pipeline.sync.fivetran import FivetranSync
from fivetran_lineage.warehouses.duckdb import DuckDB
from fivetran_lineage.workspace.workspace import Workspace

from tests.support.shop import CUSTOMERS, stored

MODELS = "main_lineage.int_fivetran_lineage__"
EDGES, ACCOUNT = f"{MODELS}platform_edges", f"{MODELS}account"
SOURCES = {CUSTOMERS, "warehouse.shop.orders", "warehouse.manual.targets"}


@contextmanager
def opened(shop, models="main_lineage"):
    """`models` is the schema in which the project has built the package's models."""
    with Workspace(find_project(shop.root)) as workspace:
        for name, model in workspace.layout.models.items():
            if name.endswith(("__account", "__platform_edges")):
                workspace.layout.models[name] = model._replace(
                    relation_name=f"warehouse.{models}.{name}"
                )
        yield workspace


def updated(workspace, everything=False):
    fivetran = FivetranSync(workspace)
    with workspace.store.writing():
        return fivetran, fivetran.update({}, (), SOURCES, everything)


def changed(shop, models="main_lineage"):
    with opened(shop, models) as workspace:
        return updated(workspace)[1]


def connect(name, id=None, schema=None):
    """A copy of the shop's connection, as `dbt build` would list it."""
    id, schema = id or name, schema or name
    own = f"'{id}' as connection_id, '{name}' as connection_name"
    ids = f"replace(from_id, '//shop/', '//{name}/') as from_id, '{schema}' as destination_schema"
    return [
        f"insert into {ACCOUNT} select * replace ({own}) from {ACCOUNT} "
        "where connection_id = 'shop_id'",
        f"insert into {EDGES} select * replace ({own}, {ids}) from {EDGES} "
        "where connection_id = 'shop_id'",
        f"create schema if not exists {schema}",
        f"create table if not exists {schema}.customers as from shop.customers",
    ]


def test_only_the_connection_that_changed_is_merged(shop, monkeypatch):
    shop.execute(*connect("eu"), *connect("us"))
    assert {"warehouse.eu.customers", "postgres://us/public/Customer", CUSTOMERS} < changed(shop)
    merged, merge = set(), update.merge

    def spy(platform, *rest):
        merged.update(each.connection_id for each in platform.landings)
        return merge(platform, *rest)

    monkeypatch.setattr(update, "merge", spy)
    shop.execute("alter table eu.customers alter id type bigint", "create table main.other (a int)")
    assert changed(shop) == {"warehouse.eu.customers", "postgres://eu/public/Customer"}
    assert merged == {"eu"}
    assert shop.values(f"select subject_id, change_type from {stored('drift')}") == [
        ("warehouse.eu.customers.id", "column_retyped")
    ]


@pytest.mark.slow
def test_with_no_change_the_warehouse_gives_a_few_rows(shop, monkeypatch):
    shop.execute(
        f"delete from {ACCOUNT} where part = 'config_changes'",
        f"update {EDGES} set pii_handling = 'clear'",
    )
    shop.execute(*(sql for number in range(8) for sql in connect(f"copy{number}")))
    changed(shop)
    answers, query, chunks = [], DuckDB.query, DuckDB.chunks

    def note(rows):
        answers.append(len(rows))
        return rows

    with opened(shop) as workspace:
        fivetran = FivetranSync(workspace)
        with workspace.store.writing(), monkeypatch.context() as patch:
            workspace.store.name("landings")  # The first read takes the lease.
            patch.setattr(DuckDB, "query", lambda *given: note(query(*given)))
            patch.setattr(DuckDB, "chunks", lambda *given: [note([*chain(*chunks(*given))])])
            assert fivetran.update({}, (), SOURCES, everything=False) == set()
    # The totals, and the protected columns.
    assert answers == [1, 0]


def test_a_project_with_an_older_reading_undoes_nothing(shop):
    shop.execute(
        "create schema later",
        *(
            f"create table later.int_fivetran_lineage__{name} as from {MODELS}{name}"
            for name in ("account", "platform_edges")
        ),
        "update later.int_fivetran_lineage__account set read_at = read_at + interval 1 hour",
        # That project declares no source.
        "update later.int_fivetran_lineage__platform_edges set link_status = 'no_dbt_source'",
    )
    changed(shop)
    assert changed(shop, "later") == set()
    shop.execute(
        "update later.int_fivetran_lineage__platform_edges set pii_handling = 'clear' "
        "where destination_column = 'tax_id'"
    )
    assert CUSTOMERS in changed(shop, "later")
    with opened(shop) as workspace:
        fivetran, tables = updated(workspace)
        assert not tables and "newer data on 1 Fivetran connection" in fivetran.report().warnings[0]
    assert changed(shop, "later") == set()
    assert shop.values(f"select change_type from {stored('drift')}") == [("column_unhashed",)]


def _edits(dice, step):
    name, other = dice.choice(["a", "b", "c"]), dice.choice(["a", "b", "c"])
    mine = f"where connection_name = '{name}'"
    handling = dice.choice(["hashed", "clear", "blocked", "unknown"])
    return dice.choice(
        [
            connect(name, f"{name}{step}"),
            connect(name, f"{name}{step}", other),
            connect(name, f"{name}{step}")[:1],
            [f"update {EDGES} set pii_handling = '{handling}' {mine} and source_column = 'TaxId'"],
            [f"update {ACCOUNT} set connection_state = 'deleted' {mine}"],
            [f"update {EDGES} set destination_id = 'far' {mine}"],
            [f"delete from {EDGES} {mine} and destination_column = 'id'"],
            [f"delete from {ACCOUNT} {mine}", f"delete from {EDGES} {mine}"],
            [f"alter table {name}.customers add column added_{step} text"],
            [f"insert into {name}.customers (tax_id) values ('readable')"],
            [f"create or replace table {name}.customers as from shop.customers"],
            [f"create or replace table {name}.extra (x{step} int, _fivetran_synced timestamp)"],
            [f"create or replace table {name}_{other}.t (id int, _fivetran_synced timestamp)"],
        ]
    )


def _rows_by_table(workspace, ids):
    graph = Graph()
    add_fivetran(graph, StoredLandings(workspace.store).around(ids), workspace.catalog)
    table_of = {id: column.table_id for id, column in graph.columns.items()}
    rows = {id: {table} for id, table in graph.tables.items()}
    for row in (*graph.columns.values(), *graph.gaps):
        rows[table_of[row[0]]].add(row)
    for edge in graph.edges:
        rows[table_of[edge.to_id]].add(edge)
    return rows


@pytest.mark.parametrize("seed", [5, 10])
@pytest.mark.sampled
def test_after_any_edit_a_merge_of_everything_changes_nothing(shop, monkeypatch, seed):
    dice, before = random.Random(seed), {}
    shop.execute(*(f"create schema {a}_{b}" for a in "abc" for b in "abc"))
    shop.execute(*connect("a"), *connect("b"), *connect("c"))
    with opened(shop) as workspace:
        for step in range(14):
            for statement in _edits(dice, step):
                workspace.warehouse.query(statement)
            workspace.forget()
            monkeypatch.setattr(update, "_COLUMNS_PER_BATCH", 1)
            _, tables = updated(workspace)
            monkeypatch.setattr(update, "_COLUMNS_PER_BATCH", 10_000)
            assert updated(workspace, everything=True)[1] == set(), step
            after = _rows_by_table(workspace, workspace.catalog)
            assert {id for id in {*before, *after} if before.get(id) != after.get(id)} <= tables
            id = dice.choice(sorted(after))
            assert _rows_by_table(workspace, [id])[id] == after[id], (step, id)
            before = after
