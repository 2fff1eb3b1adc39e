"""What runs around a model's query: its header, its hooks and its functions."""

from contextlib import closing

import pytest
from fivetran_lineage.dbt.artifacts import read_catalog, read_manifest
from fivetran_lineage.dbt.trace_cache import TraceCache
from fivetran_lineage.dbt.tracing import ProjectTracer
from fivetran_lineage.graph.index import Index
from fivetran_lineage.pii import find_pii

from tests.support.manifests import Artifacts, short

HASHED = "select id, md5(email) as key, plan as note from {people}"
REVEAL = "update {{ this }} set key = p.email from {{ source('raw', 'people') }} p where p.id = 1"
POINTER = """{% macro point() %}
    -- A comment comes first.
    {% if model.get('version') and model.get('version') == model.get('latest_version') %}
        {% set view = this.incorporate(path={"identifier": model['name']}) %}
        {% set old = load_relation(view) %}
        {% if old and not old.is_view %}{{ drop_relation_if_exists(old) }}{% endif %}
        {% set sql %}create or replace view {{ view }} as select * from {{ this }}{% endset %}
        {% do log("Making " ~ view, info=true) if execute %}
        {{ return(sql) }}
    {% else %} select 1 {% endif %}
{% endmacro %}"""


@pytest.fixture
def project(tmp_path):
    artifacts = Artifacts(tmp_path, "duckdb")
    artifacts.source("people", "id email plan religion")
    artifacts.source("kinds", "id label")
    return artifacts


def with_hooks(project, *hooks, sql=HASHED, when="post", **options):
    project.model("m", sql, config={f"{when}-hook": [{"sql": hook} for hook in hooks]}, **options)
    return project.read()


def personal(found, table="m"):
    rows = find_pii(Index(found.graph)).values()
    return {
        short(id).partition(".")[2]: f"{pii_class} {handling}"
        for id, pii_class, handling, _ in rows
        if short(id).startswith(f"{table}.")
    }


def macro(project, name, text):
    project.sections.setdefault("macros", {})[f"macro.shop.{name}"] = {"macro_sql": text}


@pytest.mark.parametrize("setting", ["sql_header", "pre-hook"])
def test_a_view_and_a_macro_that_are_defined_first(project, setting):
    sql = """create temp view kinds as select email as label, plan from db.raw.people;
        create or replace temp macro hide(x, y) as md5(x);"""
    project.model("m", "select label, hide(label, plan) as key from kinds", config={setting: sql})
    found = project.read()
    assert found.into("m.label") == ["people.email identity"]
    assert found.into("m.key") == ["people.email transformation"]
    assert personal(found) == {"label": "email clear", "key": "email hashed"}
    assert found.reads("m") == ["people"] and not found.graph.gaps


def test_a_lasting_view_in_a_header_is_a_table_of_the_graph(project):
    header = "create or replace view v as select email as a from db.raw.people;"
    project.model("m", "select * from v", config={"sql_header": header})
    assert personal(project.read()) == {"a": "email clear"}


def test_a_header_that_does_not_parse_is_a_gap(project):
    header = "create temp view v as select from where;"
    project.model("m", "select a from v", config={"sql_header": header})
    found = project.read()
    assert "sql_header" in found.gaps("m") and found.columns("m") == {"a": "gap"}


@pytest.mark.parametrize(
    ("hook", "expected"),
    [
        (REVEAL, {"key": "email clear"}),
        ("update {{ this }} set note = key", {"key": "email hashed", "note": "email hashed"}),
        ("update {{ this }} set key = null", {}),
        ("update {{ this }} set key = null where id = 1", {"key": "email hashed"}),
        ("alter table {{ this }} drop column key", {}),
        (
            "insert into {{ this }} select id, email, plan from db.raw.people",
            {"key": "email clear"},
        ),
        (
            "merge into {{ this }} t using db.raw.people p on p.id = t.id "
            "when matched then update set note = p.email",
            {"key": "email hashed", "note": "email clear"},
        ),
        (
            "alter table {{ this }} add column x text; update {{ this }} set x = k.label "
            "from db.raw.people p, db.raw.kinds k where k.id = p.religion and p.id = {{ this }}.id",
            {"key": "email hashed", "x": "religion clear"},
        ),
        (
            "update {{ this }} t set note = 'a' from db.raw.people p "
            "where p.id = t.id and p.religion = 1",
            {"key": "email hashed", "note": "religion clear"},
        ),
        ("{% if target.name == 'prod' %}" + REVEAL + "{% endif %}", {"key": "email clear"}),
        ("{% if is_incremental() %}{% else %}" + REVEAL + "{% endif %}", {"key": "email clear"}),
        ("{% set q %}" + REVEAL + "{% endset %}{% do run_query(q) %}", {"key": "email clear"}),
        ("{% call statement() %}" + REVEAL + "{% endcall %}", {"key": "email clear"}),
        ("grant select, update on {{ this }} to {{ var('role') }}", {"key": "email hashed"}),
        ("alter table {{ this }} modify column key set tag a = 'b'", {"key": "email hashed"}),
        ("insert into {{ target.schema }}.log values ('{{ this }}')", {"key": "email hashed"}),
        ("{{ fivetran_lineage.restore_metadata() }}", {"key": "email hashed"}),
    ],
)
def test_a_post_hook_changes_what_the_columns_hold(project, hook, expected):
    found = with_hooks(project, hook)
    assert personal(found) == expected and not found.graph.gaps


@pytest.mark.parametrize(
    ("hook", "handling"),
    [
        ("update {{ this }} set email = md5(email)", "hashed"),
        ("update {{ this }} set email = md5(email) where email is not null", "hashed"),
        ("update {{ this }} set email = md5(email) where id > 5", "clear"),
        ("{% if var('hide', true) %}update {{ this }} set email = md5(email){% endif %}", "clear"),
        ("{% if var('a') is not none %}update {{ this }} set email = ''{% endif %}", "clear"),
    ],
)
def test_a_hook_hashes_only_if_it_surely_reaches_every_row(project, hook, handling):
    found = with_hooks(project, hook, sql="select id, email from {people}")
    assert personal(found) == {"email": f"email {handling}"}


def test_a_delete_decides_the_rows(project):
    found = with_hooks(project, "delete from {{ this }} where note = 'x'")
    assert found.into("m") == ["people.plan filter"]


@pytest.mark.parametrize(
    ("hook", "touched"),
    [
        ("update {{ this }} set key = {{ var('how') }}", ["key"]),
        ("update {{ this }} set {{ var('which') }} = 1", ["id", "key", "note"]),
        ("update {{ this }} set key = from where", ["id", "key", "note"]),
        ("update {{ var('table') }} set key = 1", ["id", "key", "note"]),
        ("call refresh()", ["id", "key", "note"]),
        ("{{ var('statement') }}", ["id", "key", "note"]),
        (
            "{% for c in run_query('select 1') %}update {{ this }} set {{ c }} = 1;{% endfor %}",
            ["id", "key", "note"],
        ),
    ],
)
def test_what_cannot_be_traced_is_neither_hashed_nor_clean(project, hook, touched):
    found = with_hooks(project, hook)
    assert personal(found) == dict.fromkeys(touched, "unknown unknown")
    assert "hook" in found.gaps("m.key") and "run_time_value" not in str(found.graph)


def test_a_hook_cannot_reach_python(project, tmp_path):
    hook = "update t set a = {{ this.render.__globals__.__builtins__.open('%s', 'w') }}"
    found = with_hooks(project, hook % (tmp_path / "made"))
    assert "cannot be rendered" in found.gaps("m") and not (tmp_path / "made").exists()


def test_a_copy_that_a_hook_makes_comes_from_the_models_columns(project, tmp_path):
    with_hooks(project, "create table db.main.backup as select key from {{ this }}", REVEAL)
    project.read(tmp_path / "cache")
    found = project.read(tmp_path / "cache")
    assert found.into("backup.key") == ["m.key identity"]
    assert personal(found, "backup") == {"key": "email clear"}


def test_the_hook_of_a_seed(project):
    hook = {"post-hook": [{"sql": "update {{ this }} set b = email"}]}
    project.seed("s", "email b", config=hook)
    assert personal(project.read(), "s") == {"email": "email clear", "b": "email clear"}


@pytest.mark.parametrize("way", ["macro", "setting", "alias", "warehouse"])
def test_the_view_of_the_latest_version(project, way):
    name = "newest" if way == "alias" else "who"
    config = {
        "macro": {"post-hook": [{"sql": "{{ point() }}"}]},
        "setting": {"latest_version_pointer": {"enabled": True}},
        "alias": {"latest_version_pointer": {"enabled": True, "alias": name}},
    }.get(way)
    macro(project, "point", POINTER)
    for version, column in ((1, "plan"), (2, "email")):
        about = {"name": "who", "version": version, "latest_version": 2}
        node = project.model(
            f"who_v{version}", f"select {column} as a from {{people}}", config=config
        )
        node.update(about)
    if way == "warehouse":
        project.build(node | {"unique_id": "view", "alias": name}, "a")
        project.catalog["nodes"]["view"]["metadata"]["type"] = "VIEW"
    found = project.read()
    assert found.into(f"{name}.a") == ["who_v2.a identity"]
    assert personal(found, name) == {"a": "email clear"} and not found.graph.gaps


def function(project, name, body, **fields):
    project.sections.setdefault("functions", {})[f"function.shop.{name}"] = {
        "name": name,
        "resource_type": "function",
        "database": "db",
        "schema": "main",
        "language": "sql",
        "arguments": [{"name": "v", "data_type": "text"}],
        "compiled_code": body,
    } | fields


def test_the_body_of_a_dbt_function(project):
    function(project, "hide", "md5(v)")
    function(project, "find", "select db.main.hide(email) || email from db.raw.people where id = v")
    function(project, "later", None, raw_code="select email from {{ source('raw', 'people') }}")
    function(project, "opaque", "def main(v): ...", language="python")
    calls = 'db.main.hide(email) a, "db"."main"."find"(plan) b, db.main.later(1) c'
    project.model("m", f"select {calls}, db.main.opaque(md5(email)) d from {{people}}")
    found = project.read()
    assert found.into("m.b") == found.into("m.c") == ["people.email transformation"]
    assert personal(found) == {
        "a": "email hashed",
        "b": "email clear",
        "c": "email clear",
        "d": "unknown unknown",
    }


def test_a_macro_that_the_projects_hook_defines(project):
    code = "create macro mail(x) as (select email from db.raw.people where id = x)"
    project._node("operation", "start", "operation.shop.start", {"raw_code": code})
    project.model("m", "select mail(id) as a from {kinds}")
    assert personal(project.read()) == {"a": "email clear"}


def test_a_write_by_the_projects_hook(project):
    project.model("m", HASHED)
    code = REVEAL.replace("{{ this }}", "{{ ref('m') }}")
    project._node("operation", "end", "operation.shop.end", {"raw_code": code})
    assert personal(project.read()) == {"key": "email clear"}


@pytest.mark.slow
def test_what_dbt_builds_is_what_the_public_models_say(shop):
    shop.write("macros/point.sql", POINTER)
    shop.write(
        "models/who_v1.sql",
        """{{ config(materialized='table', post_hook=[
            "update {{ this }} set key = c.email from {{ ref('stg_customers') }} c",
            "{{ point() }}", "{{ fivetran_lineage.restore_metadata() }}"]) }}
        {% call set_sql_header(config) %}
        create or replace temp macro hide(x) as md5(x);
        create or replace temp view v as select email_address as a from shop.customers;
        {% endcall %}
        select hide(a) as key, hide(a) as other from v""",
    )
    shop.write("models/who.yml", {"models": [{"name": "who", "versions": [{"v": 1}]}]})
    shop.execute("insert into shop.customers (email_address) values ('a@example.com')")
    shop.dbt("build")
    shop.lineage("sync")
    ((key, other),) = shop.values("select key, other from main.who")
    assert "@" in key and "@" not in other
    found = dict(shop.values("select column_id, pii_handling from main_lineage.lineage__pii"))
    for table in ("warehouse.main.who_v1", "warehouse.main.who"):
        assert found[f"{table}.key"] != "hashed" and found[f"{table}.other"] == "hashed"
    before = shop.everything()
    shop.lineage("sync", "--no-cache")
    assert shop.everything() == before


def test_partitions_that_a_hook_moves_in(project):
    project.source("late", "id email")
    hook = "select move_partitions_to_table('db.raw.late', 1, 2, '{{ this.schema }}.m')"
    found = with_hooks(project, hook, sql="select id, md5(email) as email from {people}")
    assert found.into("m.email") == ["late.email identity", "people.email transformation"]


@pytest.mark.parametrize(
    ("hook", "is_edited"),
    [
        ("update {{ this }} set key = null where id = 1", True),
        ("delete from {{ this }} where id = 1", True),
        (
            "merge into {{ this }} t using db.raw.kinds k on k.id = t.id when matched then delete",
            True,
        ),
        ("grant select, update on {{ this }} to analysts", False),
        ("insert into db.main.m_log select count(*) from {{ this }}", False),
        ("insert into db.main.log values ('{{ this }}')", False),
    ],
)
def test_a_formula_is_not_trusted_once_a_hook_edits_its_table(project, hook, is_edited):
    with_hooks(project, hook)
    manifest = read_manifest(project.manifest_path)
    with closing(
        ProjectTracer(manifest, read_catalog(project.catalog_path), TraceCache(None))
    ) as tracer:
        tracer.trace_models({})
    assert ("db.main.m" in tracer.edited_by_hooks()) == is_edited
