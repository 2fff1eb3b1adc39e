"""Both sides of `is_incremental()`, on real dbt."""

import pytest
from fivetran_lineage.dbt import compiling

from tests.support.cli import lineage
from tests.support.once import built_once
from tests.support.shop import STAGING, Shop, emptying

LOG, COUNTS = "warehouse.main.log", "warehouse.main.counts"
MACRO = """{% macro contact() %}
    {% if is_incremental() %} md5(email || 'pepper-of-later') {% else %} email {% endif %}
{% endmacro %}"""
# No flag makes dbt compile the first side of this model again.
MODEL = """{{ config(materialized='incremental', full_refresh=false) }}
select id, {{ contact() }} as contact, md5(email) as key from {{ ref('stg_customers') }}
{% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}"""
EDGES = {
    (f"{STAGING}.id", f"{LOG}.id", "identity"),
    (f"{STAGING}.email", f"{LOG}.contact", "identity"),
    (f"{STAGING}.email", f"{LOG}.contact", "transformation"),
    (f"{STAGING}.email", f"{LOG}.key", "transformation"),
    (f"{STAGING}.id", LOG, "filter"),
    (f"{LOG}.id", LOG, "filter"),
}


@pytest.fixture(scope="session")
def builds(built_shop, tmp_path_factory):
    def build(folder):
        shop = built_shop.copy_to(folder / "first")
        shop.write("macros/contact.sql", MACRO)
        shop.write("models/log.sql", MODEL)
        shop.write("models/counts.sql", "select count(*) as n from {{ ref('log') }}")
        shop.dbt("run", "--exclude", "package:fivetran_lineage")
        shop.copy_to(folder / "later").dbt("run", "--exclude", "package:fivetran_lineage")
        approved = shop.copy_to(folder / "approved")
        approved.lineage("run")
        approved.lineage("review", "approve", "--all")

    return built_once(tmp_path_factory, "incremental", build)


@pytest.fixture
def start_from(builds, tmp_path):
    return lambda stage: Shop.at(builds / stage).copy_to(tmp_path / stage)


@pytest.fixture
def dbt_starts(monkeypatch):
    starts, real = [], compiling.run_dbt
    monkeypatch.setattr(compiling, "run_dbt", lambda *a, **k: starts.append(a) or real(*a, **k))
    return starts


def edges(shop):
    return {edge for edge in shop.edges() if edge[1].startswith(LOG)}


def handling(shop, column):
    (row,) = (r for r in shop.rows("lineage__pii") if r["column_id"] == f"{LOG}.{column}")
    return row["pii_handling"]


def gaps(shop):
    rows = shop.rows("lineage__gaps")
    return {row["subject_id"] for row in rows if "is_incremental" in row["reason"]}


def stale(shop):
    rows = shop.rows("lineage__descriptions")
    return {(row["subject_id"], row["kind"]) for row in rows if row["status"] == "stale"}


def take_manifest(shop, builds, stage):
    shop.write("target/manifest.json", (builds / stage / "target/manifest.json").read_text())


@pytest.mark.slow
def test_a_later_build_does_not_hide_what_the_first_left_readable(start_from, dbt_starts):
    shop = start_from("later")
    shop.lineage("sync")
    assert edges(shop) == EDGES and not gaps(shop)
    assert handling(shop, "contact") != "hashed" == handling(shop, "key")
    assert len(dbt_starts) == 1


@pytest.mark.slow
def test_the_next_build_changes_nothing_and_starts_no_dbt(start_from, builds, dbt_starts):
    shop = start_from("approved")
    assert edges(shop) == EDGES
    assert "pepper-of-later" not in str(shop.everything())
    before = shop.rows("lineage__column_edges")
    for stage in ("later", "first"):
        take_manifest(shop, builds, stage)
        shop.lineage("sync")
        assert shop.rows("lineage__column_edges") == before
        assert not stale(shop) and not dbt_starts


def test_a_side_that_does_not_compile_is_a_gap_and_no_hash_is_vouched_for(start_from):
    shop = start_from("later")
    shop.write("macros/contact.sql", MACRO.replace("{% else %}", "{% else %} {{ broken() }}"))
    assert "broken" in shop.lineage("sync").err
    assert gaps(shop) == {LOG, f"{LOG}.contact", f"{LOG}.key"}
    assert handling(shop, "contact") == handling(shop, "key") == "unknown"


def test_a_manifest_alone_has_a_gap(builds):
    manifest = builds / "later/target/manifest.json"
    found = lineage("edges", "--manifest", manifest, "--no-cache", "--format", "json").json
    assert LOG in {g["subject"] for g in found["gaps"] if "is_incremental" in g["reason"]}


@pytest.mark.slow
def test_approvals_stand_when_the_second_side_is_first_seen(start_from):
    """As in a store of format 1, which knew one side and no gap."""
    shop = start_from("later")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fivetran_lineage.dbt.templates.Templates.two_sided", lambda _: ())
        shop.lineage("run")
    shop.execute(emptying("incremental_sql"))
    shop.describe(f"{LOG}.contact", "How to reach them.")
    shop.lineage("review", "approve", "--all")
    shop.lineage("sync")
    assert edges(shop) == EDGES
    # Only the narrative that called the column hashed has become false.
    assert (f"{LOG}.contact", "pii_narrative") in stale(shop)
    assert {kind for _, kind in stale(shop)} == {"pii_narrative"}
    shop.edit_compiled_sql("stg_customers", "email_address as", "left(email_address, 9) as")
    shop.lineage("sync")
    assert (f"{LOG}.contact", "column") in stale(shop)


@pytest.mark.slow
def test_an_edited_filter_makes_texts_stale_though_the_manifest_lacks_it(start_from):
    shop = start_from("approved")
    shop.describe(LOG, "Each customer, once.")
    for sql, is_stale in ((MODEL.replace("id >", "id <"), True), (MODEL, False)):
        shop.write("models/log.sql", sql)
        shop.execute("drop table log cascade")
        shop.dbt("run", "--exclude", "package:fivetran_lineage")
        shop.lineage("sync")
        wanted = {(LOG, "table"), (COUNTS, "table"), (f"{COUNTS}.n", "column")}
        assert wanted <= stale(shop) if is_stale else not stale(shop)


@pytest.mark.slow
def test_a_watermark_from_the_data_is_no_edit(start_from, dbt_starts):
    shop = start_from("approved")
    watermark = "{{ run_query('select coalesce(max(id), 77) from ' ~ this).rows[0][0] }}"
    shop.write("models/log.sql", MODEL.replace("(select max(id) from {{ this }})", watermark))
    shop.dbt("run", "--exclude", "package:fivetran_lineage")
    shop.execute("insert into log (id) values (500)")
    shop.dbt("run", "--exclude", "package:fivetran_lineage")
    shop.lineage("run")
    shop.lineage("review", "approve", "--all")
    shop.execute("insert into log (id) values (600)")
    shop.dbt("run", "--exclude", "package:fivetran_lineage")
    dbt_starts.clear()
    shop.lineage("sync")
    assert not stale(shop) and not dbt_starts


@pytest.mark.slow
def test_a_model_that_does_not_compile_costs_no_other_its_second_side(start_from):
    shop = start_from("first")
    shop.write(
        "models/bad.sql",
        "{{ config(materialized='incremental') }} select 1 as x"
        "{% if is_incremental() %} {{ exceptions.raise_compiler_error('no') }} {% endif %}",
    )
    shop.execute("drop table log cascade")
    shop.dbt("compile", "--exclude", "package:fivetran_lineage")
    shop.lineage("sync")
    assert edges(shop) == EDGES and gaps(shop) == {"warehouse.main.bad"}
