"""The main job on a real client-server warehouse: concurrent runs and write-back."""

import subprocess

import pytest
import yaml
from fivetran_lineage.dbt.runner import run_dbt
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.store.store import Store

from tests.support.cli import lineage
from tests.support.demo_on import (
    LINEAGE,
    demo_on_duckdb,
    diagnosis,
    public_models,
)
from tests.support.postgres import PASSWORD
from tests.support.shop import TABLES, stored

STORE = "analytics_lineage_store"
HOSTILE = "It's \"fine\"; -- \\' \\N \t {{ 1 }} $$ %s 50% 第二行\nand more"


@pytest.fixture
def server(postgres):
    return postgres


@pytest.fixture
def demo(server, demo_on_postgres, monkeypatch):
    """The demo after its first `dbt build`."""
    server.copy_database("built", "demo")
    monkeypatch.chdir(demo_on_postgres)
    return demo_on_postgres


def everything(server):
    """The rows of the store that count."""
    return {
        name: sorted(server.run(f"select to_jsonb({name})::text from {stored(name, STORE)}"))
        for name in TABLES.keys() - {"leases"}
    }


def comment(server, table, column):
    ((text,),) = server.run(
        "select col_description(attrelid, attnum) from pg_attribute "
        f"where attrelid = '{table}'::regclass and attname = '{column}'"
    )
    return text


def as_user(server, demo, tmp_path, **changes):
    outputs = {"prod": {"schema": "analytics"} | server.output() | changes}
    (tmp_path / "profiles.yml").write_text(
        yaml.safe_dump({"demo": {"target": "prod", "outputs": outputs}})
    )
    return "--profiles-dir", tmp_path


def test_the_public_models_equal_duckdbs(demo, tmp_path_factory):
    lineage("run")
    found, reference = public_models(demo), public_models(demo_on_duckdb(tmp_path_factory))
    assert found.keys() == reference.keys()
    for name, rows in reference.items():
        assert rows or name == "lineage__job_runs", name  # The demo has no scheduler.
        assert (found[name] - rows, rows - found[name]) == ({}, {}), name
    assert diagnosis(demo) == diagnosis(demo_on_duckdb(tmp_path_factory))


def test_comments_are_written_once_and_restored_after_a_rebuild(server, demo):
    lineage("run")
    lineage("review", "edit", "shop_public.orders.order_id", "--text", HOSTILE)
    lineage("review", "approve", "--all")
    lineage("run")
    assert comment(server, "analytics.fct_orders", "order_id") == HOSTILE
    assert "Personal data" in comment(server, "analytics.stg_shop__customers", "email")
    before = everything(server)
    assert lineage("run", "--format", "json").json["apply"]["statements"] == []
    assert everything(server) == before

    server.run("comment on column analytics.fct_orders.order_id is null")  # As a rebuild leaves it.
    lineage("run")
    assert comment(server, "analytics.fct_orders", "order_id") == HOSTILE


@pytest.mark.slow
def test_runs_that_start_together_leave_what_one_would(server, demo):
    # They queue behind this lock, so that all of them have read the empty store before any writes.
    with server.connect() as holder, holder.cursor() as cursor:
        cursor.execute(f"begin; lock table {STORE}.leases in exclusive mode")
        runs = [subprocess.Popen([LINEAGE, "run"], stdout=subprocess.DEVNULL) for _ in range(3)]
        waiting = "select count(*), pg_sleep(0.05) from pg_locks where not granted"
        while server.run(waiting)[0][0] < 3:
            assert [run.poll() for run in runs] == [None] * 3
        cursor.execute("commit")
    assert [run.wait() for run in runs] == [0] * 3
    together = {name: len(rows) for name, rows in everything(server).items()}

    server.copy_database("built", "demo")
    lineage("run")
    assert together == {name: len(rows) for name, rows in everything(server).items()}


@pytest.mark.slow
def test_a_connection_that_is_cut_mid_write_changes_nothing(server, demo, monkeypatch):
    lineage("run")
    before = everything(server)
    server.run("alter table shop_public.cart_events drop column ip_address")
    real = Store.replace

    def cut_after_the_edges(store, name, *rest, **options):
        if name == "pii_columns":
            ours = "application_name = 'fivetran_lineage'"
            server.run(f"select pg_terminate_backend(pid, 5000) from pg_stat_activity where {ours}")
        real(store, name, *rest, **options)

    with monkeypatch.context() as patched:
        patched.setattr(Store, "replace", cut_after_the_edges)
        assert "connection" in lineage("sync", code=1).err
    assert everything(server) == before
    assert lineage("sync", "--format", "json").json["edges_removed"] == 1


def test_a_table_of_another_owner_costs_only_itself(server, demo, tmp_path):
    lineage("run")
    lineage("review", "edit", "fct_orders.order_id", "--text", "The order's number.")
    lineage("review", "approve", "--all")
    server.run(
        f"create role steward login password '{PASSWORD}'",
        "grant pg_read_all_data, pg_write_all_data to steward",
        "alter table analytics.fct_orders owner to steward",
    )
    result = lineage("apply", *as_user(server, demo, tmp_path, user="steward"), code=1)
    assert "must be owner" in result.err and "GRANT" in result.err
    assert comment(server, "analytics.fct_orders", "order_id")
    assert not comment(server, "analytics.dim_customers", "email")


def test_a_wrong_password_is_not_shown(server, demo, tmp_path):
    message = lineage("run", *as_user(server, demo, tmp_path, **{"pass": "wr0ng"}), code=2).err
    assert "authentication failed" in message and "wr0ng" not in message


def test_a_role_that_owns_the_stores_schema_need_not_create_one(server, demo, tmp_path):
    server.run(
        f"create role tenant login password '{PASSWORD}'",
        "create schema rented_lineage authorization tenant",
        "create schema rented_lineage_store authorization tenant",
    )
    as_user(server, demo, tmp_path, user="tenant", schema="rented")
    only = ("--select", "int_fivetran_lineage__store", "--target-path", tmp_path / "target")
    run_dbt(find_project(demo, tmp_path), "run", *only)
    assert server.run("select count(*) from rented_lineage_store.formats") == [(1,)]
