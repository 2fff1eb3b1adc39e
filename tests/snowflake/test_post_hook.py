"""The post-hook, in real runs of dbt-snowflake. The demo has it on every model here."""

import json
import re
from pathlib import Path

import pytest
import yaml

from tests.support.cli import lineage
from tests.support.demo_on import dbt
from tests.support.snowflake_demo import CUSTOMERS, HOSTILE, ORDERS, STORE, apply
from tests.support.snowflake_emulator import ddl

VIEW = "DEMO.ANALYTICS.STG_SHOP__CUSTOMERS"
WITH_PERSIST_DOCS = ["dim_customers", "stg_shop__customers"]


def switch_on_persist_docs():
    for name in WITH_PERSIST_DOCS:
        (path,) = Path("models").rglob(f"{name}.sql")
        config = "{{ config(persist_docs={'relation': true, 'columns': true}) }}\n"
        path.write_text(config + path.read_text())


def document_email(text):
    """In the YAML, and in the manifest as `dbt compile` would."""
    column, path = {"name": "email", "description": text}, Path("models/marts/marts.yml")
    declared = yaml.safe_load(path.read_text())
    next(m for m in declared["models"] if m["name"] == "dim_customers")["columns"].append(column)
    path.write_text(yaml.safe_dump(declared))
    path = Path("target/manifest.json")
    manifest = json.loads(path.read_text())
    manifest["nodes"]["model.demo.dim_customers"]["columns"]["email"] = column
    path.write_text(json.dumps(manifest))


@pytest.mark.slow
def test_a_rebuild_leaves_apply_nothing_to_do_with_or_without_persist_docs(applied):
    applied.configure(kinds={ORDERS: "ICEBERG TABLE"})
    switch_on_persist_docs()
    document_email("Where we write to.")
    lineage("run")
    for column in (f"{ORDERS}.ORDER_ID", f"{CUSTOMERS}.REGION"):
        lineage("review", "edit", column, "--text", HOSTILE)
    lineage("review", "approve", "--all")
    apply()
    comments, tags = applied.comments(), applied.tags()
    assert comments[f"{CUSTOMERS}.EMAIL"].startswith("Where we write to.\n\nPersonal data")

    assert comments[VIEW].startswith("One row per shop customer who has not been deleted.\n\n")

    applied.take_statements()
    dbt(Path.cwd(), "run", "--select", "fct_orders", *WITH_PERSIST_DOCS)
    sent = applied.take_statements()
    assert applied.tags() == tags
    assert applied.comments() == comments | {
        f"{CUSTOMERS}.LIFETIME_VALUE": "The total of the customer's orders in dollars, "
        "without cancelled ones.",
        f"{CUSTOMERS}.REGION": HOSTILE.replace("$", "[$]"),  # As `persist_docs` spells it.
    }
    assert apply()["statements"] == []
    assert sum(sql.startswith("alter iceberg table") for sql in ddl(sent)) == 4

    # A masking policy may be waiting for the tags, so no other change comes before them.
    changes = [sql for sql in ddl(sent) if re.search(r'^\s*\w+ .*?\."?dim_customers\b', sql, re.I)]
    assert "create or replace" in changes[0] and '"PII_CLASS"' in changes[1]


@pytest.mark.slow
def test_the_hook_keeps_what_a_person_wrote_and_repeats_nothing_that_was_refused(approved):
    approved.configure(fault=['"DIM_CUSTOMERS" .*set tag', 3001, "Insufficient privileges"])
    apply(code=1)
    approved.run(
        f"alter table {ORDERS} alter column order_id comment 'Theirs.'",
        f"alter table {ORDERS} alter column order_id set tag {STORE}.source_table = 'theirs'",
    )
    comments, tags = approved.comments(), approved.tags()
    approved.run(
        f"alter table {ORDERS} alter column order_total unset comment",
        f"alter table {ORDERS} alter column order_total unset tag {STORE}.source_table",
    )
    approved.configure(kinds=dict.fromkeys([ORDERS, CUSTOMERS], "DYNAMIC ICEBERG TABLE"))
    # Like an incremental model, this one keeps its table. The emulator cannot run a real one.
    Path("macros").mkdir(exist_ok=True)
    Path("macros/kept.sql").write_text("""
        {% materialization kept, default %}
            {% call statement('main') %} select 1 {% endcall %}
            {{ run_hooks(post_hooks) }}
            {{ return({'relations': [this.incorporate(type='table')]}) }}
        {% endmaterialization %}""")
    path = Path("models/marts/fct_orders.sql")
    path.write_text("{{ config(materialized='kept') }}\n" + path.read_text())

    dbt(Path.cwd(), "run", "--select", "fct_orders", "dim_customers")
    assert (approved.comments(), approved.tags()) == (comments, tags)
    assert f"{CUSTOMERS}.EMAIL" in comments.keys() - tags.keys()
