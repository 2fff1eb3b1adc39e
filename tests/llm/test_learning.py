"""`describe` keeps what it knows in the store, and takes up only what has changed."""

import json

import pytest
from fivetran_lineage.pipeline.describe import learning

from tests.support.shop import PEOPLE, STAGING, TOTALS

AMOUNT = "warehouse.shop.orders.amount"
CHECK = "In orders, a constraint says that amount <> 0."


@pytest.fixture
def inspected(monkeypatch):
    names, learn = [], learning.learn

    def noted(own, *rest):
        names.append(own.table.name)
        return learn(own, *rest)

    monkeypatch.setattr(learning, "learn", noted)
    return names


def texts_of(shop, id):
    rows = shop.rows("lineage__descriptions")
    return [row["text"] for row in rows if (row["subject_id"], row["kind"]) == (id, "column")]


def edit_nodes(shop, edit):
    path = shop.root / "target" / "manifest.json"
    manifest = json.loads(path.read_text())
    edit(manifest["nodes"])
    path.write_text(json.dumps(manifest))


def add_test(nodes):
    kwargs = {"column_name": "amount", "values": [7, 9], "model": "{{ source('app', 'orders') }}"}
    nodes["test.shop.amounts"] = {
        "resource_type": "test",
        "name": "amounts",
        "package_name": "shop",
        "depends_on": {"nodes": ["source.shop.app.orders"]},
        "test_metadata": {"name": "accepted_values", "kwargs": kwargs},
    }


@pytest.mark.slow
def test_a_change_downstream_or_in_a_test_drafts_again_upstream(drafted, inspected):
    def run():
        inspected.clear()
        drafted.lineage("sync")
        drafted.lineage("describe")
        return drafted.text(AMOUNT)["text"].replace(CHECK, "").strip()

    def kept():
        rows, _ = drafted.everything()
        return rows["table_facts"], rows["drafts"]

    assert run() == "" and inspected == []
    drafted.edit_compiled_sql("totals", "group by", "where amount <> 42 group by")
    assert run() == "Models compare it with 42." and inspected == ["totals"]
    edit_nodes(drafted, add_test)
    assert run() == "Its allowed values are 7, 9.  Models compare it with 42."
    before = kept()
    drafted.lineage("run", "--no-cache")
    assert kept() == before and "people" in inspected
    edit_nodes(
        drafted, lambda nodes: [nodes.pop(n) for n in ("test.shop.amounts", "model.shop.totals")]
    )
    assert run() == ""
    assert TOTALS not in str(kept()[0])


@pytest.mark.slow
def test_new_facts_make_no_approval_stale(drafted):
    drafted.lineage("review", "approve", drafted.text(f"{PEOPLE}.key")["description_id"])
    drafted.edit_compiled_sql("totals", "group by", "where amount <> 42 group by")
    drafted.lineage("run")
    drafted.lineage("review", "approve", drafted.text(AMOUNT)["description_id"])
    edit_nodes(drafted, add_test)
    drafted.lineage("run")
    assert {drafted.text(id)["status"] for id in (AMOUNT, f"{PEOPLE}.key")} == {"approved"}


def test_twins_are_asked_about_once_and_a_bare_column_is_asked_about_too(shop, llm):
    shop.edit_compiled_sql("stg_customers", "select id,", "select id, id * 2 as twice,")
    shop.edit_compiled_sql("people", "select id", "select id * 2 as twice, id")
    shop.edit_compiled_sql("totals", "group by", "where amount <> 42 group by")
    shop.execute(f"alter table {PEOPLE} add column twice int", f"drop view {STAGING}")
    shop.execute(
        f"create view {STAGING} as select 1 as id, 2 as twice, '' as email, '' as tax_id",
    )
    shop.lineage("run")
    items = [(key, facts) for each in llm.requests for key, facts in each.facts["items"].items()]
    assert [facts["formula"] for key, facts in items if key == "twice"] == ["Computed as id * 2."]
    assert (
        texts_of(shop, f"{PEOPLE}.twice") == texts_of(shop, f"{STAGING}.twice") == ["About twice."]
    )
    assert dict(items)["amount"]["compared_with"] == ["42"]
    assert texts_of(shop, "warehouse.shop.customers.data") == ["About data."]
