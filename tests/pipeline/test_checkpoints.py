"""A step is skipped when its inputs are as it left them, and at no other time."""

from datetime import timedelta

import pytest
from fivetran_lineage.pipeline import checkpoints as module
from fivetran_lineage.pipeline.apply import job as applying
from fivetran_lineage.pipeline.describe import job as drafting
from fivetran_lineage.pipeline.sync import job as sync

from tests.support.shop import PEOPLE, STORE

ALL = ["sync", "describe", "apply"]


@pytest.fixture(autouse=True)
def checkpoints(monkeypatch):
    """The steps that did their work. Unlike elsewhere in the tests, the others are skipped."""
    steps = []

    def note(module, name, step):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given: steps.append(step) or real(*given))

    note(sync, "_derive_and_save", "sync")
    note(drafting, "Describer", "describe")
    note(applying, "write_back", "apply")
    return steps


@pytest.fixture(scope="module")
def approved(drafted_shop, tmp_path_factory):
    shop = drafted_shop.copy_to(tmp_path_factory.mktemp("approved") / "shop")
    shop.lineage("review", "approve", "--all")
    shop.lineage("run")
    return shop


@pytest.fixture
def settled(approved, tmp_path, checkpoints):
    checkpoints.clear()
    return approved.copy_to(tmp_path / "shop")


def test_the_second_run_skips_every_step_and_reports_as_a_whole_run_would(shop, checkpoints):
    shop.lineage("run")
    before = shop.everything()
    skipped = shop.lineage("run", "--format", "json").json
    assert checkpoints == ALL
    assert shop.lineage("run", "--no-cache", "--format", "json").json == skipped
    assert checkpoints == ALL * 2
    assert shop.everything() == before


def test_a_run_skips_what_the_three_commands_have_done(shop, llm, checkpoints):
    for step in ALL:
        shop.lineage(step)
    shop.lineage("run")
    assert checkpoints == ALL


@pytest.mark.slow
def test_another_build_of_the_same_project_only_needs_its_comments_back(settled, checkpoints):
    comments = settled.comments()
    settled.dbt("build", "--no-partial-parse")
    assert settled.comments() != comments
    settled.lineage("run")
    assert checkpoints == ["apply"]
    assert settled.comments() == comments


def sql(statement):
    return lambda shop: shop.execute(statement)


def reject(shop):
    shop.lineage("review", "reject", shop.text(f"{PEOPLE}.key")["description_id"])


CHANGES = {
    "SQL": (lambda shop: shop.edit_compiled_sql("people", "md5(email)", "md5(tax_id)"), ALL),
    "YAML": (lambda shop: shop.edit_manifest("people", lambda n: n.update(description="Us")), ALL),
    "column": (sql("alter table shop.orders add column note text"), ALL),
    "comment": (sql("comment on column shop.orders.amount is 'In cents.'"), ALL),
    "Platform": (
        sql("update main_lineage.int_fivetran_lineage__connections set connection_name = 'x'"),
        ALL,
    ),
    "store": (sql(f"update {STORE}.graph_edges set row_id = 'x' where role = 'group_by'"), ALL),
    "tags": (sql(f"delete from {STORE}.tags"), ["apply"]),
    "decision": (reject, ALL),
    "settings": (lambda shop: shop.write("lineage.yml", "policies: {owner_present: true}"), ALL),
    "damage": (lambda shop: shop.write("target/lineage_syncreport.json", '["a", {'), ["sync"]),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_is_noticed_by_the_steps_that_it_concerns(settled, checkpoints, name):
    change, steps = CHANGES[name]
    change(settled)
    settled.lineage("run")
    assert checkpoints == steps


def test_each_day_begins_with_a_whole_run(settled, checkpoints, monkeypatch):
    tomorrow = module.now() + timedelta(days=1)
    monkeypatch.setattr(module, "now", lambda: tomorrow)
    settled.lineage("run")
    assert checkpoints == ALL


def test_a_listed_file_is_read_each_time_and_counts_once_it_differs(settled, checkpoints):
    settled.write("lineage.yml", {"ingest": {"sources": [{"kind": "sql", "path": "copy.sql"}]}})
    for column in ("amount", "amount", "customer_id"):
        settled.write("copy.sql", f"insert into manual.targets select {column} from shop.orders")
        settled.lineage("sync")
    assert checkpoints == ["sync"] * 2
    feeds = {edge[0] for edge in settled.edges() if edge[1] == "warehouse.manual.targets.goal"}
    assert feeds == {"warehouse.shop.orders.customer_id"}


def test_drafting_goes_on_until_the_model_has_been_asked_everything(drafted, llm, checkpoints):
    checkpoints.clear()
    drafted.lineage("describe", "--max-requests", "1")
    drafted.lineage("describe")
    drafted.lineage("describe")
    assert checkpoints == ["describe"] * 2
    assert len(llm.requests) > 1


def test_a_new_term_in_the_glossary_is_matched(drafted):
    drafted.write("lineage.yml", {"glossary": {"files": ["terms.csv"]}})
    for term in ("Weather", "Tax ID"):
        drafted.write("terms.csv", f"term,definition\n{term},What it says.\n")
        drafted.lineage("describe")
    assert drafted.text(f"{PEOPLE}.tax_id", "glossary_term")["text"] == "Tax ID"
