"""A run takes up the tables whose inputs have changed, and no others."""

import json
import shutil
from collections import defaultdict

import pytest
from fivetran_lineage.pipeline.apply.apply import WriteBack
from fivetran_lineage.pipeline.derive.frontier import Frontier
from fivetran_lineage.pipeline.describe.batch import BatchLoader
from fivetran_lineage.pipeline.sync.dbt import DbtSync

from tests.faults.steps import watching
from tests.support.once import built_once
from tests.support.shop import PEOPLE, TOTALS, Shop

ORDERS = "warehouse.shop.orders"


@pytest.fixture
def work(monkeypatch):
    """By step, the warehouse's tables that it took up."""
    tables = defaultdict(set)

    def note(step, owner, name, place):
        real = getattr(owner, name)

        def noted(*given):
            tables[step].update(id for id in given[place] if "://" not in id)
            return real(*given)

        monkeypatch.setattr(owner, name, noted)

    note("trace", DbtSync, "_read", 1)
    note("derive", Frontier, "_derive", 2)
    note("describe", BatchLoader, "load", 1)
    note("apply", WriteBack, "_load", 1)
    return tables


@pytest.fixture
def settled(drafted_shop, tmp_path_factory, tmp_path, work):
    def build(folder):
        shop = drafted_shop.copy_to(folder)
        shop.lineage("review", "approve", "--all")
        shop.lineage("run")

    shop = Shop.at(built_once(tmp_path_factory, "settled", build)).copy_to(tmp_path / "shop")
    work.clear()
    return shop


@pytest.mark.slow
def test_a_runner_with_only_the_manifest_skips_all_and_reports_as_a_whole_run(settled, work):
    manifest = (settled.root / "target/manifest.json").read_text()
    shutil.rmtree(settled.root / "target")
    settled.write("target/manifest.json", manifest)
    before = settled.everything()
    skipped = settled.lineage("run", "--format", "json").json
    assert not work and skipped["apply"]["statements"] == []
    assert settled.lineage("run", "--no-cache", "--format", "json").json == skipped
    assert all({PEOPLE, TOTALS} <= work[step] for step in ("trace", "derive", "describe", "apply"))
    assert settled.everything() == before


def test_an_edited_leaf_costs_only_itself(settled, work):
    settled.edit_compiled_sql("totals", "* 1", "* 2")
    settled.lineage("run")
    assert work == {step: {TOTALS} for step in ("trace", "derive", "describe", "apply")}
    # How a column is used is a fact about it.
    settled.edit_compiled_sql("totals", "sum(amount)", "max(amount)")
    settled.lineage("run")
    assert work["describe"] == {TOTALS, "warehouse.shop.orders"} and work["trace"] == {TOTALS}


def test_a_new_release_derives_everything_once(settled, work, monkeypatch):
    monkeypatch.setattr("fivetran_lineage.pipeline.sync.assembly.code_version", lambda: "next")
    settled.lineage("sync")
    assert {PEOPLE, TOTALS} <= work.pop("derive")
    settled.lineage("sync")
    assert "derive" not in work


def test_a_comment_in_sql_costs_at_most_forty_statements(settled, work):
    settled.edit_compiled_sql("people", "select", "-- Who they are.\nselect")
    sent = []
    with watching(lambda _, text: sent.append(text)):
        settled.lineage("run")
    assert work == {"trace": {PEOPLE}} and len(sent) <= 40


@pytest.mark.slow
def test_a_comment_in_sql_reaches_the_model(drafted, llm):
    drafted.lineage("run")
    llm.requests.clear()
    drafted.edit_compiled_sql("people", "select", "-- Only subscribers.\nselect")
    drafted.lineage("run")
    assert "Only subscribers." in str([request.body for request in llm.requests])


def test_a_persons_comment_is_not_traced_again(settled, work):
    settled.execute("comment on column shop.orders.amount is 'In cents.'")
    settled.lineage("run")
    assert "trace" not in work and ORDERS in work["derive"] and PEOPLE not in work["derive"]
    assert settled.text(f"{ORDERS}.amount")["text"] == "In cents."


def test_a_wiped_comment_only_needs_writing(settled, work):
    comments = settled.comments()
    settled.execute("comment on column main.people.key is null")
    settled.lineage("run")
    assert work == {"apply": {PEOPLE}} and settled.comments() == comments


def test_a_change_to_a_function_alone_is_traced(drafted):
    path = drafted.root / "target/manifest.json"
    drafted.edit_compiled_sql("people", "md5(email)", "warehouse.main.hide(email)")
    for body, masking in (("md5(v)", True), ("upper(v)", False)):
        function = {"name": "hide", "resource_type": "function", "language": "sql"}
        function |= {"database": "warehouse", "schema": "main", "compiled_code": body}
        function["arguments"] = [{"name": "v", "data_type": "text"}]
        manifest = json.loads(path.read_text()) | {"functions": {"function.shop.hide": function}}
        path.write_text(json.dumps(manifest))
        drafted.lineage("sync")
        edges = drafted.rows("lineage__column_edges")
        assert [e["masking"] for e in edges if e["to_id"] == f"{PEOPLE}.key"] == [masking]


@pytest.mark.slow
def test_a_listed_file_counts_once_it_differs(settled):
    settled.write("lineage.yml", {"ingest": {"sources": [{"kind": "sql", "path": "copy.sql"}]}})
    for column in ("amount", "customer_id"):
        settled.write("copy.sql", f"insert into manual.targets select {column} from shop.orders")
        settled.lineage("sync")
        feeds = {edge[0] for edge in settled.edges() if edge[1] == "warehouse.manual.targets.goal"}
        assert feeds == {f"{ORDERS}.{column}"}


def test_drafting_goes_on_until_the_model_has_been_asked_everything(drafted, llm, work):
    drafted.lineage("describe", "--max-requests", "1")
    assert len(llm.requests) == 1
    drafted.lineage("describe")
    work.clear()
    drafted.lineage("describe")
    assert len(llm.requests) > 1 and not work


def test_a_new_term_in_the_glossary_is_matched(drafted):
    drafted.write("lineage.yml", {"glossary": {"files": ["terms.csv"]}})
    for term in ("Weather", "Tax ID"):
        drafted.write("terms.csv", f"term,definition\n{term},What it says.\n")
        drafted.lineage("describe")
    assert drafted.text(f"{PEOPLE}.tax_id", "glossary_term")["text"] == "Tax ID"


def test_the_reader_of_a_wildcard_is_traced_again_when_a_table_joins_it(settled, work):
    path = settled.root / "target/manifest.json"
    manifest = json.loads(path.read_text())
    manifest["metadata"]["adapter_type"] = "bigquery"
    path.write_text(json.dumps(manifest))
    sql = "select id from `warehouse.shop.day_*`"
    settled.edit_manifest("totals", lambda node: node.update(compiled_code=sql))
    for day in ("day_1", "day_2"):
        settled.execute(f"create table shop.{day} (id int)")
        settled.lineage("sync")
        assert f"warehouse.shop.{day}.id" in str(settled.edges())


def test_a_draft_that_is_withdrawn_does_not_uncover_the_one_that_it_replaced(drafted):
    drafted.edit_compiled_sql("people", "md5(email)", "sha256(email)")
    drafted.lineage("run")
    assert "sha256" in drafted.text(f"{PEOPLE}.key")["text"].lower()
    # The table keeps the column, of which nothing is known any more.
    drafted.edit_compiled_sql("people", "sha256(email) as key,", "")
    drafted.lineage("run")
    texts = [r["text"] for r in drafted.rows("lineage__descriptions") if r["kind"] == "column"]
    assert texts and not [text for text in texts if "md5" in text.lower()]
