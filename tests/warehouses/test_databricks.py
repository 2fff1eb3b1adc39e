"""What is particular to Databricks: conflicts, grants, time zones, tags and rebuilds."""

import re
from datetime import datetime

import pytest
import yaml
from fivetran_lineage.graph.relations import Relation, RelationColumn
from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.warehouses.base import ConnectionLost, TagChange, WarehouseError

from tests.support.cli import lineage
from tests.support.dbt_project import REPOSITORY
from tests.support.demo_on import dbt, write_profile

pytestmark = pytest.mark.parametrize("site", ["databricks"], indirect=True)
NOTES = Relation("demo", "own", "notes")
CONFLICT = "[DELTA_CONCURRENT_APPEND] ConcurrentAppendException: Files were added. SQLSTATE: 2D521"
THROTTLED = "REQUEST_LIMIT_EXCEEDED: Your request was rejected."
REDEFINED = "[DELTA_METADATA_CHANGED] MetadataChangedException: It was changed. SQLSTATE: 2D521"
ELSEWHERE = {"session_properties": {"timezone": "America/Los_Angeles"}}


@pytest.fixture
def warehouse(site, monkeypatch):
    monkeypatch.setattr("tenacity.nap.time.sleep", lambda seconds: None)
    site.server.unity.failures.clear()
    site.run(
        "drop schema if exists demo.own cascade",
        "create schema demo.own",
        "create table demo.own.notes (id bigint, Note string, at timestamp_ntz)",
    )
    with site.connect(**ELSEWHERE) as connected:
        yield connected


@pytest.mark.parametrize(
    "sql",
    [
        "select cast(id as text) from demo.own.notes",
        "select 1; select 2",
        "delete from demo.own.notes where id in (select a from (select 1 as a) as inside)",
        "update demo.own.notes set id = 1 where id = 2 or (id not in (select 3))",
    ],
    ids=range(4),
)
def test_the_stand_in_refuses_what_databricks_does(warehouse, sql):
    with pytest.raises(WarehouseError, match=r"UNSUPPORTED_|PARSE_SYNTAX_ERROR"):
        warehouse.query(sql)


def test_a_conflict_a_quota_and_an_expired_session_are_retried_and_write_once(site, warehouse):
    site.server.unity.failures += [("^insert", CONFLICT), ("^insert", THROTTLED)]
    site.server.sessions.clear()
    warehouse.insert(NOTES, ["id"], [(1,), (2,)], {"note": "once"})
    rows = warehouse.query("select id, note from demo.own.notes order by 1")
    assert (rows, site.server.unity.failures) == ([(1, "once"), (2, "once")], [])


def test_a_conflict_that_never_ends_is_reported(site, warehouse):
    site.server.unity.failures += [("^update", CONFLICT)] * 8
    with pytest.raises(WarehouseError, match="A retry failed too") as caught:
        warehouse.execute("update demo.own.notes set id = 1")
    assert not caught.value.is_refusal and site.server.unity.failures == []


def test_a_comment_is_not_sent_again_over_a_change_that_may_be_a_persons(site, warehouse):
    site.server.unity.failures += [("^alter", REDEFINED)]
    (error,) = warehouse.run_each([warehouse.comment_statements(NOTES, {"id": "Ours."})])
    assert "Someone changed the table" in str(error)
    assert site.relation("own", "notes").columns[0].comment is None


def test_after_a_lost_answer_a_query_is_sent_again_and_an_insert_is_not(site, warehouse):
    site.server.hang_ups = 1
    with pytest.raises(ConnectionLost):
        warehouse.insert(NOTES, ["id"], [(1,)], {})
    site.server.hang_ups = 1
    assert warehouse.query("select id from demo.own.notes") == [(1,)]


def test_each_missing_grant_is_named_until_the_write_succeeds(site, warehouse):
    asked = []
    with site.connect(**site.server.output_for("ann@example.com")) as guest:
        for _ in range(5):
            try:
                guest.insert(NOTES, ["id"], [(1,)], {})
                break
            except WarehouseError as error:
                assert error.is_refusal
                asked.append(re.search(r"Run: (GRANT .*);", str(error))[1])
                warehouse.query(asked[-1])
    assert [each.removesuffix(" TO `ann@example.com`") for each in asked] == [
        "GRANT USE CATALOG ON CATALOG `demo`",
        "GRANT USE SCHEMA ON SCHEMA `demo`.`own`",
        "GRANT SELECT ON TABLE `demo`.`own`.`notes`",
        "GRANT MODIFY ON TABLE `demo`.`own`.`notes`",
    ]
    assert warehouse.query("select id from demo.own.notes") == [(1,)]


def test_a_token_is_in_no_message(site, warehouse, caplog):
    site.server.unity.failures += [("^select", f"Not for {site.output['token']}")]
    with pytest.raises(WarehouseError, match=r"Not for \*{5}"):
        warehouse.query("select 1")
    with pytest.raises(InputError, match="Cannot connect to Databricks") as caught:
        site.connect(token="hunter2-hunter2")
    assert "hunter2" not in f"{caught.value} {caplog.text}"


def test_statements_are_labelled_and_no_telemetry_is_asked_for(site):
    server, parameters = site.server, dict(site.output["connection_parameters"])
    del parameters["enable_telemetry"]
    with site.connect(connection_parameters=parameters, query_tags='{"team": "data"}') as own:
        assert own.query("select 1, 1 -- twice") == [(1, 1)]
        tags = list(server.sessions.values())[-1]["QUERY_TAGS"]
    assert set(tags.split(",")) == {"application:fivetran_lineage", "team:data"}
    assert server.statements[-1].endswith("\n/* fivetran_lineage */")
    assert set(server.other_requests) == {"/.well-known/databricks-config"}


def test_a_time_that_the_sessions_clocks_skip_is_kept(warehouse):
    moment = datetime(2026, 3, 8, 2, 30, 0, 1)
    warehouse.insert(NOTES, ["id", "note", "at"], [(1, None, moment), (2, None, None)], {})
    found = f"select id, at from demo.own.notes where at = {warehouse.timestamp(moment)}"
    assert warehouse.query(found) == [(1, moment)]
    assert warehouse.query("select timestamp '2026-06-01 00:00:00'") == [(datetime(2026, 6, 1, 7),)]


def test_no_variable_is_expanded_in_a_text(warehouse):
    text = "${env:HOME} $${x} $\\{y} \0 1"
    assert warehouse.query("select '${env:HOME}'") != [("${env:HOME}",)]
    warehouse.insert(NOTES, ["note"], [(text,)], {})
    (condition,) = warehouse.in_conditions("note", [text])
    assert warehouse.query(f"select note from demo.own.notes where {condition}") == [(text,)]


def test_a_catalog_too_large_for_one_answer_is_read_in_parts(site, warehouse, monkeypatch):
    site.run(
        *(f"create schema raw.{schema}" for schema in "ab"),
        *(f"create table raw.{name} (x int, y int)" for name in ("a.t", "a.u", "a.v", "b.t")),
    )
    whole = warehouse.catalog(["RAW"])
    monkeypatch.setattr(site.server.unity, "most_rows", 3)
    assert warehouse.catalog(["RAW"]) == whole
    assert sorted(whole) == ["raw.a.t", "raw.a.u", "raw.a.v", "raw.b.t"]


def test_hive_metastore_and_shares_are_explained_or_left_alone(site, warehouse, caplog):
    with pytest.raises(InputError, match="Set its `catalog` to one in Unity Catalog"):
        site.connect(catalog=None)
    assert warehouse.catalog(["hive_metastore"]) == {}
    assert "hive_metastore has no information schema" in caplog.text
    assert [warehouse.is_read_only(name) for name in ("Shared", "demo")] == [True, False]


@pytest.mark.parametrize("kind", ["table", "view", "materialized view", "streaming table"])
def test_each_kind_takes_comments_and_tags_and_gives_them_up(site, warehouse, kind):
    warehouse.query(f"create {kind} demo.own.made as select id, note as `A b` from demo.own.notes")
    made, tags = site.relation("own", "made"), warehouse.object_tags("demo", "own")
    assert made.kind == kind
    for text in ("It's", None):
        comments = dict.fromkeys([None, "id", "A b"], text)
        warehouse.run_together(warehouse.comment_statements(made, comments))
        changes = [TagChange(column, "source_table", text) for column in (None, "A b")]
        warehouse.run_together([statement for statement, _ in tags.statements(made, changes)])
        (now,) = warehouse.reread([made])
        assert [now.comment, *(column.comment for column in now.columns)] == [text] * 3
        assert tags.read([made]) == {made.id: {c[:2]: text for c in changes if text}}


def test_a_wide_table_keeps_its_tag_quota_for_personal_data(warehouse):
    tags = warehouse.object_tags("demo", "own")
    narrow, wide = (NOTES._replace(columns=(RelationColumn("c"),) * n) for n in (150, 151))
    assert tags.as_set(narrow, "c", "source_table", "t") == "t"
    assert tags.as_set(wide, "c", "source_table", "t") is None
    assert tags.as_set(wide, None, "source_table", "t") == "t"
    assert tags.as_set(wide, "c", "pii_class", "email") == "email"


MODELS = ("as_view", "as_table", "as_increments")
_COLUMNS = """[{name: email, description: Where we write to., databricks_tags: {team: crm}},
    {name: phone, databricks_tags: {pii_class: theirs}}]"""
FILES = {
    "models/sources.yml": "sources: [{name: app, schema: app, tables: [{name: people}]}]",
    "models/models.yml": "models:\n"
    + "".join(
        f"- {{name: {name}, description: People., columns: {_COLUMNS},"
        f" config: {{materialized: {materialized}, databricks_tags: {{tier: gold}}}}}}\n"
        for name, materialized in zip(MODELS, ("view", "table", "incremental"), strict=True)
    ),
    **{
        f"models/{name}.sql": "select email, phone, f1, f2 from {{ source('app', 'people') }}"
        for name in MODELS
    },
    "models/macros_at_work.sql": """
        select {{ fivetran_lineage.to_utc('at') }} as in_utc,
            {{ fivetran_lineage.text_literal("${env:HOME} it's " ~ '\\\\') }} as said,
            {{ fivetran_lineage.try_bigint("'12.0'") }} as whole,
            {{ fivetran_lineage.seconds_between(
                "timestamp_ntz '2026-03-08 01:59:59.9'", "timestamp_ntz '2026-03-08 02:00:01'"
            ) }} as seconds
        from values (timestamp '2026-11-01 08:30:00.000001Z'), (timestamp '2026-11-01 09:30:00Z')
            as given (at)""",
}


class Project:
    def __init__(self, site, folder):
        self.site, self.folder = site, folder

    def configure(self, user="owner", **flags):
        models = {
            "+post-hook": "{{ fivetran_lineage.restore_metadata() }}",
            "+persist_docs": {"relation": True, "columns": True},
        }
        config = {"name": "own", "profile": "demo", "flags": flags, "models": {"own": models}}
        (self.folder / "dbt_project.yml").write_text(yaml.safe_dump(config))
        output = self.site.server.output_for(user)
        write_profile(self.folder, output | ELSEWHERE | {"schema": "tagged"})

    def lineage(self, *arguments, code=0):
        where = ["--project-dir", self.folder, "--profiles-dir", self.folder]
        return lineage(*arguments, *where, code=code)

    def held(self, name, schema="tagged"):
        """By the stand-in's own record, and not by our reading of it."""
        table = self.site.server.unity.tables["demo", schema, name]
        return [{k: v for k, v in each.items() if v} for each in (table.comments, table.tags)]


@pytest.fixture(scope="module")
def built(site, tmp_path_factory):
    project = Project(site, folder := tmp_path_factory.mktemp("tagged"))
    packages = {"packages.yml": yaml.safe_dump({"packages": [{"local": str(REPOSITORY)}]})}
    for name in ("models", "dbt_packages"):
        (folder / name).mkdir()
    for path, text in (FILES | packages).items():
        (folder / path).write_text(text)
    (folder / "dbt_packages" / "fivetran_lineage").symlink_to(REPOSITORY)
    project.configure()
    site.run(
        "create schema demo.app",
        "create table demo.app.people (email string, phone string, f1 string, f2 string)",
        "alter table demo.app.people alter column f1 set tags ('class.us_ssn' = '')",
        "alter table demo.app.people alter column f2 set tags ('pii_class' = 'health')",
    )
    dbt(folder, "run")
    for command in (["run"], ["review", "approve", "--all"], ["apply"]):
        project.lineage(*command)
    return project


@pytest.fixture
def project(built):
    built.configure()
    return built


def test_the_macros_depend_on_no_time_zone_and_no_variable(site, project):
    # Los Angeles's clocks show 01:30 at both of these moments.
    assert site.run("select * from demo.tagged.macros_at_work order by 1") == [
        (datetime(2026, 11, 1, 8, 30, 0, 1), "${env:HOME} it's \\", 12, 2),
        (datetime(2026, 11, 1, 9, 30), "${env:HOME} it's \\", 12, 2),
    ]


def test_peoples_tags_are_evidence_and_are_kept_and_ours_go_with_their_reason(site, project):
    _, tags = project.held("as_table")
    assert (tags["f1"]["pii_class"], tags["f2"]["pii_class"]) == ("national_id", "health")
    assert (tags["email"]["pii_class"], tags["phone"]["pii_class"]) == ("email", "theirs")

    site.run("alter table demo.app.people alter column f1 unset tags ('class.us_ssn')")
    project.lineage("run")
    assert "f1" not in project.held("as_table")[1] | project.held("people", "app")[1]
    # as_table has the same columns and the same value, as a clone of it would.
    assert project.held("people", "app")[1]["f2"]["pii_class"] == "health"
    assert project.held("as_table")[1]["phone"]["pii_class"] == "theirs"


@pytest.mark.parametrize("v2", [False, True])
def test_a_rebuild_keeps_ours_beside_persist_docs_and_databricks_tags(project, v2):
    before = {name: project.held(name) for name in MODELS}
    for comments, tags in before.values():
        assert comments["email"].startswith("Where we write to.\n\nPersonal data")
        assert tags["email"].keys() == {"team", "pii_class", "pii_handling"}
        assert (tags[None], tags["phone"]["pii_class"]) == ({"tier": "gold"}, "theirs")

    project.configure(use_materialization_v2=v2)
    for options in ([], ["--full-refresh"]):
        dbt(project.folder, "run", "--select", *MODELS, *options)
        assert {name: project.held(name) for name in MODELS} == before


def test_doctors_grants_are_enough_and_without_them_the_grant_is_named(site, project):
    project.configure(user="fivetran_lineage")
    report = project.lineage("doctor", "--format", "json", code=1).json
    (store,) = (check for check in report["checks"] if check["name"] == "store")
    assert "GRANT USE CATALOG ON CATALOG `demo` TO `fivetran_lineage`;" in store["message"]

    site.run(
        *(line.removesuffix(";") for line in report["role"] if not line.startswith("--")),
        "alter table demo.tagged.as_view alter column email unset tags ('pii_class')",
    )
    project.lineage("run")
    assert project.held("as_view")[1]["email"]["pii_class"] == "email"
    with site.connect(**site.server.output_for("fivetran_lineage")) as guest:
        with pytest.raises(WarehouseError, match="does not have SELECT"):
            guest.query("select * from demo.app.people")
        view = site.relation("tagged", "as_view")
        (error,) = guest.run_each([guest.comment_statements(view, {None: "Ours."})])
        assert "Only its owner may comment on a view" in guest.explain(error, view)


def test_the_package_explains_a_target_in_hive_metastore(site, project):
    write_profile(project.folder, site.output | {"catalog": "hive_metastore"})
    with pytest.raises(LineageError):
        dbt(project.folder, "run-operation", "fivetran_lineage.create_store")
    logged = (project.folder / "logs" / "dbt.log").read_text()
    assert "set the target's `catalog` to one in Unity Catalog" in logged


def test_a_store_that_lacks_a_column_of_times_gains_it(site, project):
    table = "demo.tagged_lineage_store.decisions"
    site.run(f"create or replace table {table} as select * except (taken_at) from {table}")
    unity = site.server.unity.tables["demo", "tagged_lineage_store", "decisions"]
    assert not unity.takes_ntz
    dbt(project.folder, "run", "--select", "int_fivetran_lineage__store")
    assert dict(unity.columns)["taken_at"] == "timestamp_ntz"
