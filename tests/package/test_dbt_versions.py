"""The demo with the post-hook, on the releases of dbt that the other tests do not use."""

import json
import os
import shutil
import subprocess

import duckdb
import pytest
import yaml

from tests.support.cli import lineage
from tests.support.dbt_project import REPOSITORY
from tests.support.demo_on import demo_on_duckdb, fivetran_statements, install_demo, public_models
from tests.support.shop import Shop

HOOK = "{{ fivetran_lineage.restore_metadata() }}"
DUCKDB = {"type": "duckdb", "path": "demo.duckdb", "threads": 4}
HOSTILE = "It's \"fine\"; -- \\' {{ 1 + 1 }} 50% ?\n第二行 🙂"
#: A table's column that the YAML lists, a view's column that it does not, and a table.
TEXTS = {
    ("fct_orders.customer_id", "column"): HOSTILE,
    ("int_order_totals.order_total", "column"): "Of a view.",
    ("top_products", "table"): "A table.",
}


def dbt_of(version):
    """The Makefile gives each an environment of its own."""
    home = REPOSITORY / f".venv-dbt-{version}"
    if not (home / "bin" / "dbt").exists() and not os.environ.get("CI"):
        pytest.skip(f"dbt {version} is not installed")
    settings = {
        "DBT_DISABLE_VERSION_CHECK": "1",
        "DBT_USE_COLORS": "false",
        "LD_LIBRARY_PATH": str(home / "duckdb" / "lib"),
    }

    def run(folder, *arguments):
        command, environment = [home / "bin" / "dbt", *arguments], os.environ | settings
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def add_hook(folder, persist_docs=True, **more):
    path = folder / "dbt_project.yml"
    config = yaml.safe_load(path.read_text())
    docs = dict.fromkeys(("relation", "columns"), persist_docs)
    config["models"]["demo"] |= {"+post-hook": HOOK, "+persist_docs": docs}
    path.write_text(yaml.safe_dump(config | more))


def warehouse_of(folder):
    demo = Shop.at(folder)
    demo.warehouse = folder / "demo.duckdb"
    return demo


def approve_texts(folder):
    where = ["--project-dir", folder, "--profiles-dir", folder]
    rows = warehouse_of(folder).rows("lineage__descriptions", "analytics_lineage")
    ids = {(row["subject_id"], row["kind"]): row["description_id"] for row in rows}
    for (name, kind), text in TEXTS.items():
        lineage("review", "edit", ids[f"demo.analytics.{name}", kind], "--text", text, *where)
    lineage("apply", *where)


def assert_texts_stand(folder):
    comments = warehouse_of(folder).comments()
    assert {subject: comments.get(subject[0]) for subject in TEXTS} == TEXTS


@pytest.mark.slow
def test_the_demo_on_1_12(tmp_path, tmp_path_factory):
    dbt = dbt_of("1.12")
    demo = shutil.copytree(demo_on_duckdb(tmp_path_factory), tmp_path / "demo", symlinks=True)
    approve_texts(demo)
    before = public_models(demo)
    add_hook(demo)
    printed = dbt(demo, "build", "--exclude", "fivetran_lineage_open_findings")

    assert "dbt=1.12" in printed and "WARN=0" in printed and "Deprecat" not in printed
    assert_texts_stand(demo)
    assert public_models(demo) == before


@pytest.fixture
def for_v2(tmp_path):
    install_demo(folder := tmp_path / "demo", DUCKDB)
    # Its DuckDB is older than ours.
    older = {"storage_compatibility_version": "v1.4.0"}
    with duckdb.connect(folder / "demo.duckdb", config=older) as connection:
        for statement in fivetran_statements():
            connection.execute(statement)
    return folder


def test_the_demo_on_v2(for_v2, tmp_path_factory):
    dbt, demo = dbt_of("2"), for_v2
    add_hook(demo, persist_docs=False, vars={"fivetran_platform_schema": "fivetran_metadata"})
    printed = dbt(demo, "build", "--show-all-deprecations")
    assert "[warning]" not in printed and printed.count("fivetran_lineage: ") == 1
    asked = (demo / "logs" / "query_log.sql").read_text()
    assert asked.count("lower(table_schema) in (lower('fivetran_metadata'))") == 1

    lineage("run", "--project-dir", demo, "--profiles-dir", demo)
    found, on_1_11 = public_models(demo), public_models(demo_on_duckdb(tmp_path_factory))
    for name in on_1_11.keys() - {"lineage__audit_log"}:
        assert found[name] == on_1_11[name], name

    approve_texts(demo)
    models = ["--select", "fct_orders", "int_order_totals", "top_products"]
    dbt(demo, "run", *models)
    assert_texts_stand(demo)

    add_hook(demo, **{"on-run-end": HOOK})
    assert dbt(demo, "run", *models).count("provided that on-run-end calls") == 1
    assert_texts_stand(demo)


def test_snowflakes_statements_on_v2(for_v2):
    """v2 has no driver here, so the statements are only printed."""
    (for_v2 / "macros").mkdir()
    (for_v2 / "macros" / "check.sql").write_text("""
        {% macro run_query(sql) %}
            {% do print('>' ~ tojson(sql[:200])) if sql.startswith('alter') %}
            {{ return({'rows': [['a', 'SOURCE_SYSTEM']] if 'tag_references' in sql else []}) }}
        {% endmacro %}
        {% macro check() %}
            {% set built = {'parts': ['D', 'S', 'T'], 'kind': 'table'} %}
            {% do fivetran_lineage.snowflake__write_comments(
                built, {none: 'T', 'a': 'é' * 430000, 'b': '%' * 430000, 'c': 'C'}
            ) %}
            {% do fivetran_lineage.store_contents().update(
                {'database': 'D', 'schema': 'L', 'tag_names': ['PII_CLASS', 'SOURCE_SYSTEM']}
            ) %}
            {% set tags = {'source_system': 's', 'pii_class': 'email'} %}
            {% do fivetran_lineage.snowflake__restore_tags(
                built, {'a': 'id', 'A': 'id'}, {'id': tags}
            ) %}
        {% endmacro %}""")
    printed = dbt_of("2")(for_v2, "run-operation", "check")
    table, first, second, tags = (json.loads(x[1:]) for x in printed.splitlines() if x[:1] == ">")

    alter, tag = 'alter table "D"."S"."T"', '"D"."L".'
    assert table == f"{alter} set comment = 'T'"
    # The first text alone fills a statement, at two bytes a letter. The other two share one.
    assert first.startswith(f'{alter} alter column "a" comment \'éé')
    assert second.startswith(f'{alter} alter column "b" comment \'%%')
    assert tags == (
        f"""{alter} alter column "A" set tag {tag}"PII_CLASS" = 'email', """
        f"""{tag}"SOURCE_SYSTEM" = 's', column "a" set tag {tag}"PII_CLASS" = 'email'"""
    )
