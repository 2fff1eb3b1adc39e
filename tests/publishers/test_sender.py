"""The plan, the difference and the sending that every catalog shares."""

import pytest
from fivetran_lineage.integrations.catalogs.shared.catalog import (
    Call,
    DataCatalog,
    Item,
    Outcome,
    signed_in,
)
from fivetran_lineage.integrations.catalogs.shared.sender import Sender
from fivetran_lineage.integrations.export import datasets_of
from fivetran_lineage.integrations.publisher import PublishContext, Request
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.http import HttpError
from fivetran_lineage.workspace.workspace import Workspace

from tests.support.demo_on import demo_on_duckdb


class Shelf(DataCatalog):
    """Takes four items at a time. `faults` has what a call with that key raises."""

    def __init__(self, count):
        self.wanted = {f"k{n:02}": n for n in range(count)}
        self.held, self.faults, self.address, self.received = {}, {}, "first", []

    def destination(self):
        return self.address

    def items(self, export):
        return [Item(key, 0, value) for key, value in self.wanted.items()]

    def calls(self, changes):
        for start in range(0, len(changes), 4):
            batch = changes[start : start + 4]
            yield Call(Request("PUT", "/", {c.key: c.content for c in batch}), batch)

    def send(self, call):
        with signed_in("Shelf", "SHELF_URL", "SHELF_TOKEN"):
            for key in call.request.body.keys() & self.faults.keys():
                raise self.faults[key]
        self.received += call.changes
        self.held = {k: v for k, v in (self.held | call.request.body).items() if v is not None}
        return Outcome()

    def open(self):
        self.received = []

    def close(self):
        pass


def publish(shop, shelf, may_retire=False):
    with Workspace(find_project(shop.root)) as each:
        context = PublishContext(each.records, each.settings, each.project, each.target, may_retire)
        return Sender(context, "shelf", shelf).publish()


def test_only_changes_are_sent_and_another_instance_gets_it_all(drafted):
    shelf = Shelf(10)
    assert [len(publish(drafted, shelf).requests) for _ in range(2)] == [3, 0]
    shelf.wanted["k01"] = "new"
    del shelf.wanted["k02"]
    publish(drafted, shelf)
    assert shelf.received == [("k01", 0, "new", 1), ("k02", 0, None, 2)]
    shelf.address = "second"
    publish(drafted, shelf)
    assert len(shelf.received) == 9


def test_a_bad_item_costs_only_itself_and_is_tried_next_time(drafted):
    shelf = Shelf(10)
    shelf.faults["k05"] = HttpError("HTTP 400", 400)
    assert publish(drafted, shelf).errors == ["shelf rejected k05 (HTTP 400)."]
    shelf.faults.clear()
    publish(drafted, shelf)
    assert [change.key for change in shelf.received] == ["k05"] and shelf.held == shelf.wanted


def test_a_bad_token_or_an_interrupt_stops_at_once_and_the_next_run_resumes(drafted):
    shelf = Shelf(12)
    shelf.faults = {"k04": HttpError("HTTP 401", 401)}
    assert "SHELF_TOKEN" in publish(drafted, shelf).errors[0] and len(shelf.held) == 4
    shelf.faults = {"k08": KeyboardInterrupt()}
    with pytest.raises(KeyboardInterrupt):
        publish(drafted, shelf)
    shelf.faults = {}
    publish(drafted, shelf)
    assert len(shelf.received) == 4 and shelf.held == shelf.wanted


@pytest.mark.slow
def test_what_a_killed_run_sent_is_retired_if_it_is_no_longer_wanted(drafted):
    shelf = Shelf(8)
    send = shelf.send

    def send_and_die(call):
        send(call)
        raise KeyboardInterrupt

    shelf.send = send_and_die
    with pytest.raises(KeyboardInterrupt):
        publish(drafted, shelf)
    shelf.send = send
    assert "k01" in shelf.held
    del shelf.wanted["k01"]
    publish(drafted, shelf)
    assert shelf.held == shelf.wanted and not publish(drafted, shelf).requests


def test_retiring_a_large_share_takes_the_flag(drafted):
    shelf = Shelf(20)
    publish(drafted, shelf)
    shelf.wanted = {"k00": "changed"}
    with pytest.raises(InputError, match=r"19 of the 20.*--allow-retire"):
        publish(drafted, shelf)
    assert shelf.received == []
    publish(drafted, shelf, may_retire=True)
    assert shelf.held == shelf.wanted


def test_the_export_joins_up_an_ephemeral_model_and_holds_no_draft(tmp_path_factory):
    with Workspace(find_project(demo_on_duckdb(tmp_path_factory)), read_only=True) as workspace:
        datasets = {each.id: each for each in datasets_of(workspace.records, "duckdb")}
    totals = datasets["demo.analytics.int_order_totals"]
    hops = {(i.from_field.name, i.to_field and i.to_field.name, i.role) for i in totals.inputs}
    assert {("quantity", "order_total", "aggregation"), ("product_id", None, "join")} <= hops
    assert [each.name for each in totals.upstream] == [
        "stg_shop__order_items",
        "stg_shop__products",
    ]
    assert datasets["salesforce://salesforce/salesforce/Contact"].path[-1] == "Contact"
    assert not any(f.description for each in datasets.values() for f in each.fields.values())


def test_a_plan_that_is_sent_in_parts_ends_as_one_that_is_sent_whole(drafted, monkeypatch):
    monkeypatch.setattr("fivetran_lineage.integrations.catalogs.shared.difference._BYTES_HELD", 2)
    shelf = Shelf(10)
    assert [len(request.body) for request in publish(drafted, shelf).requests] == [3, 3, 3, 1]
    assert shelf.held == shelf.wanted
    shelf.wanted = {key: value + 1 for key, value in list(shelf.wanted.items())[4:]}
    publish(drafted, shelf)
    assert shelf.held == shelf.wanted
    assert not publish(drafted, shelf).requests
