"""What is particular to Redshift: conflicts, grants, late-binding views and other databases."""

from datetime import datetime

import pytest
from fivetran_lineage.graph.relations import Relation
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.warehouses.base import ConnectionLost, WarehouseError

from tests.support.cli import lineage
from tests.support.dbt_project import DbtProject
from tests.support.demo_on import dbt, write_profile
from tests.support.postgres import PASSWORD
from tests.warehouses.stand_ins.redshift import complaint

pytestmark = pytest.mark.parametrize("site", ["redshift"], indirect=True)
NOTES = Relation("demo", "own", "notes")


@pytest.fixture
def warehouse(site, monkeypatch):
    monkeypatch.setattr("tenacity.nap.time.sleep", lambda seconds: None)
    site.server.conflicts.clear()
    site.run(
        "drop schema if exists own cascade",
        "create schema own",
        "create table own.notes (id bigint, note varchar(20), price numeric(9, 2))",
    )
    with site.connect() as connected:
        yield connected


@pytest.mark.parametrize(
    "sql",
    [
        "select * from (values (1)) as v (a) join own.notes on true",
        "select substr(note, 1, 2) from own.notes",
        "select sum(id) over (order by id) from own.notes",
        "select id as tag from own.notes",
        "select 1 from own.notes join information_schema.columns on true",
        f"select '{'é' * 33_000}'",
    ],
    ids=range(6),
)
def test_the_stand_in_refuses_what_only_postgres_takes(site, sql):
    assert complaint(sql)


def test_a_write_conflict_is_retried_and_writes_once(site, warehouse):
    site.server.conflicts |= {"^insert": 3, "^comment on column": 1, "^commit": 1}
    warehouse.insert(NOTES, ["id"], [(1,), (2,)], {"note": "once"})
    statements = warehouse.comment_statements(NOTES, {None: "Notes.", "id": "A number."})
    assert warehouse.run_each([statements]) == [None]

    assert warehouse.query("select id, note from own.notes order by 1") == [
        (1, "once"),
        (2, "once"),
    ]
    notes = site.relation("own", "notes")
    assert (notes.comment, notes.columns[0].comment) == ("Notes.", "A number.")
    assert set(site.server.conflicts.values()) == {0}


def test_a_conflict_that_never_ends_is_reported(site, warehouse):
    site.server.conflicts["^update"] = 100
    with pytest.raises(WarehouseError, match="other runs kept writing"):
        warehouse.execute("update own.notes set id = 2")


def test_the_grant_that_an_error_names_is_the_one_that_was_missing(site, warehouse):
    site.run(f"create user reader password '{PASSWORD}'")
    granted = []
    with site.connect(user="reader") as reader:
        while True:
            try:
                reader.insert(NOTES, ["id"], [(1,)], {})
                break
            except WarehouseError as error:
                granted.append(str(error).partition("Run: ")[2])
                site.run(granted[-1])
                assert len(granted) < 3
        (refusal,) = reader.run_each([reader.comment_statements(NOTES, {None: "Mine."})])
    assert granted == [
        'GRANT USAGE ON SCHEMA "own" TO "reader";',
        'GRANT SELECT, INSERT ON "own"."notes" TO "reader";',
    ]
    assert 'Only its owner or a superuser may comment on it, and "reader" is' in str(refusal)


def test_a_wrong_password_is_not_shown(site):
    with pytest.raises(InputError, match="Cannot connect to Redshift") as raised:
        site.connect(**{"pass": "not-this-one"})
    assert "not-this-one" not in str(raised.value)


def test_a_connection_that_is_cut_is_no_tables_fault(site, warehouse):
    ((pid,),) = warehouse.query("select pg_backend_pid()")
    site.run(f"select pg_terminate_backend({pid}, 5000)")
    with pytest.raises(ConnectionLost):
        warehouse.query("select 1")


def test_another_database_is_listed_and_never_written(site, warehouse):
    site.run("create schema raw_app", "create table raw_app.users (email varchar(40))")
    (users,) = warehouse.catalog(["RAW"]).values()
    assert (users.id, users.columns) == (
        "raw.app.users",
        (("email", "character varying(40)", None),),
    )
    assert warehouse.is_read_only("raw") and not warehouse.is_read_only("DEMO")
    types = [column.data_type for column in site.relation("own", "notes").columns]
    assert types == ["bigint", "character varying(20)", "numeric(9,2)"]


def test_a_late_binding_view_gets_its_own_comment_only(site, warehouse, tmp_path):
    hook = {"+post-hook": "{{ fivetran_lineage.restore_metadata() }}"}
    project = DbtProject(tmp_path, {"profile": "demo", "models": {"shop": hook}})
    write_profile(tmp_path, site.output)
    project.write(
        "models/sources.yml", {"sources": [{"name": "own", "tables": [{"name": "notes"}]}]}
    )
    project.write(
        "models/late.sql",
        "{{ config(bind=false) }} select id * 2 as twice from {{ source('own', 'notes') }}",
    )
    where = ["--project-dir", tmp_path, "--profiles-dir", tmp_path]
    dbt(tmp_path, "build")
    lineage("run", *where)
    for subject in ("demo.analytics.late", "demo.analytics.late.twice"):
        lineage("review", "edit", subject, "--text", "Doubled.", *where)
    applied = lineage("apply", *where)
    assert "no comments on the columns of late-binding views" in applied.err
    before = site.relation("analytics", "late")
    assert (before.comment, [column.comment for column in before.columns]) == ("Doubled.", [None])

    dbt(tmp_path, "run", "--select", "late")
    assert site.relation("analytics", "late") == before


def test_a_log_of_super_values_is_read_and_one_too_long_costs_only_itself(site, tmp_path):
    site.run(
        "create schema in_super",
        """create table in_super.log as
        select id, 'c' as connection_id, id as sync_id, 'sync_end' as message_event,
            cast('2026-06-01 09:00:00+09' as timestamptz) as time_stamp,
            cast('{"status": "FAILURE", "reason": "' || reason || '"}' as super) as message_data
        from (select 'a' as id, 'no key' as reason
            union all select 'b', repeat('x', 70000)) as reasons""",
    )
    DbtProject(tmp_path, {"profile": "demo", "vars": {"fivetran_platform_schema": "in_super"}})
    write_profile(tmp_path, site.output | {"schema": "supers"})
    dbt(tmp_path, "run", "--select", "+lineage__sync_runs")
    midnight = datetime(2026, 6, 1)
    assert site.run(
        "select status, reason, ended_at from supers_lineage.lineage__sync_runs order by sync_id"
    ) == [("FAILURE", "no key", midnight), ("UNKNOWN", None, midnight)]
