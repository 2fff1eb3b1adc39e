"""What the store and write-back promise, on every warehouse. All of it happens in one new schema.

The tests share one project, since a build on a real account takes minutes.
"""

import secrets
from contextlib import contextmanager
from datetime import date, datetime
from typing import NamedTuple

import pytest
import yaml
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.store.lease import LeaseLost
from fivetran_lineage.workspace.workspace import Workspace

from tests.support.cli import lineage
from tests.support.dbt_project import REPOSITORY
from tests.support.demo_on import dbt, write_profile

HOSTILE = "It's \"fine\"; -- \\' \\\\ \\n \t {{ 1 }} $$ ${x} `y` :z %s 50% /* 第二行 🙂\r\nand \\"
LANDED = [
    "create table people (id bigint, email text, note text, _fivetran_synced timestamptz)",
    "insert into people values (1, 'alder@example.com', 'first', '2026-06-01 00:00:00+00')",
]
FILES = {
    "macros/schemas.sql": """{% macro generate_schema_name(custom, node) -%}
        {{ target.schema }}{%- endmacro %}""",
    "models/sources.yml": """sources: [{name: app, schema: "{{ target.schema }}", tables: [
        {name: people, columns: [{name: id, description: The person's number.}]}]}]""",
    "models/stg_people.sql": "select id, email, note from {{ source('app', 'people') }}",
    "models/contacts.sql": """{{ config(materialized='table') }}
        select id, email, note || '!' as shout, length(note) as size
        from {{ ref('stg_people') }}""",
    "models/documented.sql": """{{ config(materialized='table',
        persist_docs={'relation': true, 'columns': true}) }}
        select id, email from {{ ref('stg_people') }}""",
    "models/models.yml": """models: [{name: documented, columns: [
        {name: email, description: Where we write to.}]}]""",
}


class Sql(NamedTuple):
    table_id: str
    sql_text: str | None


class Usage(NamedTuple):
    column_id: str
    read_count: int | None
    last_read_at: datetime | None


class Project:
    def __init__(self, site, folder, schema):
        self.site, self.folder, self.schema = site, folder, schema

    def lineage(self, *arguments, code=0):
        where = ["--project-dir", self.folder, "--profiles-dir", self.folder]
        return lineage(*arguments, *where, code=code)

    def apply(self):
        return self.lineage("apply", "--format", "json").json

    @contextmanager
    def store(self):
        with Workspace(find_project(self.folder, self.folder)) as workspace:
            yield workspace.store

    def id(self, name):
        return f"{self.site.database}.{self.schema}.{name}".lower()

    def text_id(self, name):
        with self.store() as store:
            of = f"subject_id = '{self.id(name)}' and kind in ('column', 'logic', 'table')"
            return min(store.select("lineage__descriptions", ["description_id"], of))[0]

    def comments(self, table):
        relation = self.site.relation(self.schema, table)
        return {None: relation.comment} | {c.name.lower(): c.comment for c in relation.columns}

    def comment(self, table, column, text):
        """As a person would."""
        relation = self.site.relation(self.schema, table)
        with self.site.connect() as warehouse:
            statements = warehouse.comment_statements(relation, {warehouse.fold(column): text})
            assert warehouse.run_each([statements]) == [None]

    def tags(self, table):
        """None where the warehouse has no tags."""
        relation = self.site.relation(self.schema, table)
        with self.store() as store:
            tags = store.warehouse.object_tags(*store.place("tags")[:2])
            return tags.read([relation])[relation.id] if tags else None


@pytest.fixture(scope="module")
def project(site, tmp_path_factory):
    folder, schema = tmp_path_factory.mktemp("contract"), f"lineage_test_{secrets.token_hex(4)}"
    config = {
        "name": "contract",
        "profile": "demo",
        "vars": {"fivetran_lineage_store_schema": schema},
        "models": {"contract": {"+post-hook": "{{ fivetran_lineage.restore_metadata() }}"}},
    }
    packages = {"packages": [{"local": str(REPOSITORY)}]}
    files = {"dbt_project.yml": yaml.safe_dump(config), "packages.yml": yaml.safe_dump(packages)}
    for path, text in (files | FILES).items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)
    (folder / "dbt_packages").mkdir()
    (folder / "dbt_packages" / "fivetran_lineage").symlink_to(REPOSITORY)
    write_profile(
        folder, {k: v for k, v in site.output.items() if k != "dataset"} | {"schema": schema}
    )
    try:
        site.land(LANDED, into=schema)
        dbt(folder, "build")
        made = Project(site, folder, schema)
        made.lineage("run")
        yield made
    finally:
        with site.connect() as warehouse:
            warehouse.query(f"drop schema if exists {site.path(warehouse, schema)} cascade")


def put(store, name, records, key):
    store.replace(name, type(records[0]), records, (key, [each[0] for each in records]))


def test_any_text_comes_back_whole_and_can_be_looked_up(project):
    texts = [HOSTILE, "", " ", "null", "\\N", "a\u2028b\x1f", "'", "\\", "trailing  ", None]
    records = [Sql(f"odd {number} {text}", text) for number, text in enumerate(texts)]
    with project.store() as store:
        put(store, "traced_sql", records, "table_id")
    with project.store() as store:
        found = store.read_matching("traced_sql", Sql, "table_id", [id for id, _ in records])
        assert sorted(found, key=str) == sorted(records, key=str)
        assert store.read_matching("traced_sql", Sql, "sql_text", [HOSTILE]) == records[:1]


def test_a_text_past_the_longest_value_comes_back_whole_and_leaves_whole(project):
    with project.store() as store:
        limit = store.warehouse.longest_text or 70_000
        long = "the secret " + "".join(f"{n:090} 🙂'\\é\n" for n in range(limit // 40))
        at_limit, just_over = "x" * (limit - 2) + "é", "x" * (limit - 1) + "é"
        records = [Sql("long", long), Sql("long at", at_limit), Sql("long over", just_over)]
        put(store, "traced_sql", records, "table_id")
    with project.store() as store:
        assert sorted(store.read("traced_sql", Sql, "table_id like 'long%'")) == records
        assert store.read_matching("traced_sql", Sql, "sql_text", [long]) == records[:1]
        with store.writing():
            store.replace("traced_sql", Sql, [], ("table_id", ["long"]))
            store.erase_dead_rows()
        assert store.select("long_texts", ["count(*)"], "piece like 'the secret%'") == [(0,)]
        assert sorted(store.read("traced_sql", Sql, "table_id like 'long%'")) == records[1:]


def test_numbers_times_and_nulls_keep_their_values(project):
    moment = datetime(2026, 3, 29, 1, 30, 59, 123456)
    records = [Usage("typed a", 2**62 + 1, moment), Usage("typed b", None, None)]
    with project.store() as store:
        put(store, "column_usage", records, "column_id")
        assert sorted(store.read("column_usage", Usage, "column_id like 'typed%'")) == records
        later = f"last_read_at >= {store.warehouse.timestamp(moment)}"
        assert store.read("column_usage", Usage, later) == records[:1]
        assert type(store.select("last_sync", ["synced_on"])[0][0]) is date
        kinds = store.select("graph_edges", ["distinct confidence", "masking"], "evidence = 'sql'")
        assert [(type(c), c, m) for c, m in kinds] == [(float, 1.0, False)]
        store.replace("column_usage", Usage, [], ("column_id", ["typed a", "typed b"]))


def test_many_rows_are_written_found_and_replaced(project):
    records = [Sql(f"many {n:05}", "x" * 60) for n in range(20_000)]
    with project.store() as store:
        put(store, "traced_sql", records, "table_id")
        ids = [id for id, _ in records]
        assert sorted(store.read_matching("traced_sql", Sql, "table_id", ids)) == records
        store.replace("traced_sql", Sql, records[:1], ("table_id", ids))
        assert store.read("traced_sql", Sql, "table_id like 'many%'") == records[:1]


def test_a_run_that_fails_is_never_seen_and_the_next_goes_on(project):
    with project.store() as store:
        before = sorted(store.select("lineage__column_edges", ["from_id", "to_id"]))
        with pytest.raises(ZeroDivisionError), store.writing():
            store.delete_where("graph_edges", "true")
            put(store, "traced_sql", [Sql("half", "done")], "table_id")
            assert store.select("graph_edges", ["count(*)"]) == [(0,)]
            raise ZeroDivisionError
        put(store, "traced_sql", [Sql("next", "done")], "table_id")
        assert store.read("traced_sql", Sql, "sql_text = 'done'") == [Sql("next", "done")]
        assert sorted(store.select("lineage__column_edges", ["from_id", "to_id"])) == before != []


def test_a_run_that_has_lost_the_lease_commits_nothing(project):
    with project.store() as store:
        leases = store.warehouse.name(store.place("leases"))
        with pytest.raises(LeaseLost), store.writing():
            put(store, "traced_sql", [Sql("ousted", "late")], "table_id")
            # Another takes it, and is killed.
            taken = f"update {leases} set holder = 1, renewed_at = null where purpose = 'writing'"
            assert store.warehouse.execute_aside(taken) == 1
        put(store, "traced_sql", [Sql("heir", "late")], "table_id")
        assert store.read("traced_sql", Sql, "sql_text = 'late'") == [Sql("heir", "late")]


def test_the_graph_is_traced_against_the_warehouses_columns(project):
    with project.store() as store:
        into = f"to_id = '{project.id('contacts.shout')}'"
        edges = store.select("lineage__column_edges", ["from_id", "role"], into)
        pii = store.select("lineage__pii", ["column_id"], "pii_class = 'email'")
    assert edges == [(project.id("stg_people.note"), "transformation")]
    tables = ("people", "stg_people", "contacts", "documented")
    assert {id for (id,) in pii if "://" not in id} == {project.id(f"{t}.email") for t in tables}


def test_doctor_finds_no_fault(project):
    checks = project.lineage("doctor", "--format", "json").json["checks"]
    assert {c["name"]: c["status"] for c in checks}.items() >= {
        ("warehouse", "ok"),
        ("store", "ok"),
    }


def test_a_steward_decides_in_sql(project):
    id = project.text_id("contacts.shout")
    with project.store() as store:
        table, literal = store.warehouse.name(store.place("decisions")), store.warehouse.literal
        store.warehouse.execute(
            f"insert into {table} (description_id, decision, reviewer, edited_text) values "
            f"('{id}', 'approve', 'steward', {literal(HOSTILE)}), "
            f"('no such id', 'approve', 'steward', {literal(HOSTILE)})"
        )
    project.lineage("run")
    with project.store() as store:
        outcomes = dict(store.select("decisions", ["description_id", "outcome"]))
    assert outcomes[id] == "recorded" and outcomes["no such id"].startswith("refused: ")
    assert project.comments("contacts")["shout"] == HOSTILE.replace("\r\n", "\n")


def test_comments_and_tags_are_written_once_and_survive_a_rebuild(project):
    project.comment("contacts", "size", "A person's own words.")
    project.lineage("review", "edit", project.id("stg_people"), "--text", HOSTILE)
    project.lineage("review", "approve", "--all")
    assert project.apply()["failures"] == {}
    tables = ("stg_people", "contacts", "documented")
    comments = {table: project.comments(table) for table in tables}
    tags = {table: project.tags(table) for table in tables}

    assert comments["stg_people"][None] == HOSTILE.replace("\r\n", "\n")
    assert comments["documented"]["id"] == comments["contacts"]["id"] == "The person's number."
    assert comments["contacts"]["size"] == "A person's own words."
    assert comments["documented"]["email"].startswith("Where we write to.\n\nPersonal data")
    if project.site.type in ("snowflake", "databricks"):
        assert "email" in [v for (_, name), v in tags["contacts"].items() if name == "pii_class"]
    assert project.apply()["statements"] == []

    dbt(project.folder, "run", "--select", *tables)
    now = {table: project.comments(table) for table in tables}
    # Some warehouses keep a person's comment through a rebuild. Otherwise ours takes its place.
    assert now["contacts"].pop("size") and comments["contacts"].pop("size")
    assert now == comments
    assert {table: project.tags(table) for table in tables} == tags


def test_a_comment_is_cut_to_the_warehouses_limit_and_withdrawn_when_rejected(project):
    text, id = "🙂 word " * 1400 + "end", project.text_id("contacts.shout")
    project.lineage("review", "edit", id, "--text", text)
    assert project.apply()["failures"] == {}
    written = project.comments("contacts")["shout"]
    longest = {"bigquery": 1024, "redshift": 7500}.get(project.site.type)
    if longest:
        assert longest - 2 <= len(written) <= longest
        assert written.endswith("…") and text.startswith(written[:-1])
    else:
        assert written == text
    assert project.apply()["statements"] == []

    project.lineage("review", "reject", id)
    project.apply()
    assert not project.comments("contacts")["shout"]
