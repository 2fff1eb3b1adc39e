"""The store's runs: what each reader sees, what they cost, and what a kill at any step leaves."""

import json
import os
import signal
from contextlib import contextmanager, suppress
from typing import NamedTuple

import pytest
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.pipeline.apply.comments import Written
from fivetran_lineage.store import lease
from fivetran_lineage.store.lease import LeaseLost
from fivetran_lineage.store.runs import SWEEP_AT
from fivetran_lineage.store.store import Store
from fivetran_lineage.warehouses.base import WarehouseError
from fivetran_lineage.workspace.workspace import Workspace

from tests.faults.child import Child
from tests.faults.steps import at_step, commits, watching
from tests.support.shop import PEOPLE, STORE, stored


class Gap(NamedTuple):
    subject_id: str
    reason: str


class Killed(BaseException):
    pass


OLD, NEW = [Gap("a", "old"), Gap("b", "old")], [Gap("a", "new"), Gap("c", "changed")]


@contextmanager
def opened(shop):
    with Workspace(find_project(shop.root)) as workspace:
        yield workspace.store


@pytest.fixture(params=["direct", "cached"])
def store(shop, request):
    with opened(shop) as store:
        if request.param == "cached":
            store.use_cache()
        store.replace("graph_gaps", Gap, OLD)
        yield store


def another(store):
    """As another process would open it."""
    other = Store(store.warehouse, store._layout)
    if store._cache:
        other.use_cache()
    return other


def gaps(store):
    """The view and the table must agree."""
    store.catch_up()
    seen = sorted(store.read("lineage__gaps", Gap))
    assert sorted(store.read("graph_gaps", Gap)) == seen
    return seen


def held(store):
    return store.warehouse.query(f"select count(*) from {stored('graph_gaps', dead=True)}")[0][0]


def change(store):
    """From OLD to NEW, by way of each kind of write."""
    store.replace("graph_gaps", Gap, [Gap("a", "between")], ("subject_id", ["a"]))
    store.replace("graph_gaps", Gap, [Gap("a", "old")], ("subject_id", ["a"]))
    store.replace("graph_gaps", Gap, [Gap("a", "new")], ("subject_id", ["a"]))
    ((id,),) = store.select("graph_gaps", ["row_id"], "subject_id = 'b'")
    store.update("graph_gaps", "subject_id = 'c'", [id])
    store.update("graph_gaps", "reason = 'changed'", [id], "subject_id = 'c'")


def test_only_the_writer_sees_a_run_until_it_commits(store):
    reader = another(store)
    with store.writing():
        change(store)
        assert sorted(store.read("graph_gaps", Gap)) == NEW
        assert gaps(reader) == OLD
    assert gaps(reader) == NEW


def test_a_run_builds_on_what_another_has_committed_since(store):
    assert gaps(store) == OLD
    another(store).replace("graph_gaps", Gap, NEW)
    store.replace("graph_gaps", Gap, OLD)
    assert gaps(another(store)) == OLD


def test_a_write_leaves_the_other_tables_of_its_relation_alone(store):
    """The rows of these two have the same ids."""
    store.replace("withdrawn_descriptions", Written, map(Written._make, OLD))
    store.replace("graph_gaps", Gap, NEW)
    store.delete_where("graph_gaps", "true")
    assert sorted(another(store).read("withdrawn_descriptions", Written)) == OLD


@pytest.mark.sampled
def test_a_kill_at_any_statement_leaves_all_or_nothing(store, monkeypatch):
    """The victim takes over from a failed run and sweeps, and sends nothing once it is dead."""
    warehouse, query, left = store.warehouse, store.warehouse.query, []

    def until_killed(sql, *values):
        if not left:
            raise Killed
        left.pop()
        return query(sql, *values)

    outcomes = []
    while not left:
        with suppress(Killed), store.writing():
            store.replace("graph_gaps", Gap, [Gap("x", "of a failed run")])
            raise Killed
        victim, left = another(store), [None] * len(outcomes)
        with monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(warehouse, "query", until_killed)
            with victim.writing():
                change(victim)
        outcomes.append(gaps(store))
        store = another(store)
        store.delete_where("graph_gaps", "subject_id = 'c'")  # It has the id of the row of 'b'.
        store.replace("graph_gaps", Gap, OLD)
        assert gaps(store) == OLD, len(outcomes)
    before = outcomes.count(OLD)
    assert before > 8 and outcomes[before:] == [NEW] * (len(outcomes) - before) != []


def test_a_writer_that_lost_its_lease_cannot_disturb_its_successor(store, monkeypatch):
    successor = another(store)
    with pytest.raises(LeaseLost), store.writing():
        store.insert("graph_gaps", Gap._fields, [Gap("x", "early")])
        monkeypatch.setattr(lease, "_at_work", set())
        with successor.writing():
            change(successor)
            store.delete_where("graph_gaps", "true")
        store.insert("graph_gaps", Gap._fields, [Gap("y", "late")])
    assert gaps(successor) == NEW


def test_a_failed_write_spoils_its_run_even_if_the_error_is_caught(store):
    ids = [id for (id,) in store.select("graph_gaps", ["row_id"])]
    with pytest.raises(LineageError, match="none was committed"), store.writing():
        store.insert("graph_gaps", Gap._fields, [Gap("x", "new")])
        with suppress(WarehouseError):
            store.update("graph_gaps", "reason = error('No.')", ids)
    assert gaps(store) == OLD


def test_dead_rows_stay_until_there_are_many_or_they_must_go(store):
    store.replace("graph_gaps", Gap, NEW)
    assert held(store) == 4
    store.erase_dead_rows()
    assert held(store) == 2
    store.replace("graph_gaps", Gap, [Gap(str(n), "many") for n in range(SWEEP_AT - 3)])
    another(store).replace("graph_gaps", Gap, OLD)
    assert held(store) == SWEEP_AT + 1
    another(store).replace("graph_gaps", Gap, OLD[:1])
    assert (held(store), gaps(store)) == (1, OLD[:1])


def test_rows_that_a_killed_run_was_to_erase_go_with_the_next_sync(drafted):
    with opened(drafted) as store, pytest.MonkeyPatch.context() as patch:
        store.replace("graph_gaps", Gap, OLD)
        patch.setattr(Store, "_sweep", lambda self: 1 / 0)
        with pytest.raises(ZeroDivisionError), store.writing():
            store.delete_where("graph_gaps", "true")
            store.erase_dead_rows()
    drafted.lineage("sync")
    assert drafted.values(f"from {stored('graph_gaps', dead=True)} where reason = 'old'") == []


def test_opening_costs_one_statement_and_a_run_two(shop):
    sent = []
    with watching(lambda _, text: sent.append(text)), Workspace(find_project(shop.root)) as opened:
        opened.warehouse.query("select 1")
        sent.clear()
        store = opened.store
        with store.writing():
            store.append("graph_gaps", [])
        assert len(sent) == 1
        with store.writing():
            store.append("graph_gaps", OLD)
        assert [text.split()[0] for text in sent[1:]] == ["update", "insert", "update"]


def test_a_table_in_place_of_a_view_is_refilled_after_a_kill(shop):
    shop.execute(
        "drop view main_lineage.lineage__gaps",
        "create table main_lineage.lineage__gaps (subject_id text, reason text)",
    )
    path = shop.root / "target/manifest.json"
    manifest = json.loads(path.read_text())
    manifest["nodes"]["model.fivetran_lineage.lineage__gaps"]["config"]["materialized"] = "table"
    path.write_text(json.dumps(manifest))
    with opened(shop) as store:
        store.replace("graph_gaps", Gap, OLD)
        with pytest.MonkeyPatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(store.warehouse, "overwrite", lambda *_: 1 / 0)
            store.replace("graph_gaps", Gap, NEW)
        assert sorted(store.read("lineage__gaps", Gap)) == OLD
        with (store := another(store)).writing():
            assert gaps(store) == NEW


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.sampled
def test_a_decision_in_sql_is_taken_once_whenever_its_run_is_killed(drafted, is_committed):
    id = drafted.text(f"{PEOPLE}.key")["description_id"]
    for draft in (id, "no such draft"):
        values = f"'{draft}', 'approve', 'ann', null, 'Mine.', null, null, null"
        drafted.execute(f"insert into {STORE}.decisions values ({values})")
    commit = []

    def is_time(number, text):
        commit.extend([number] * commits(number, text))
        return commit and number == commit[0] + is_committed

    kill = at_step(is_time, lambda: os.kill(os.getpid(), signal.SIGKILL))
    assert Child("sync", "--project-dir", drafted.root, prepare=kill).wait().code < 0
    assert (drafted.text(f"{PEOPLE}.key")["text"] == "Mine.") == is_committed
    drafted.lineage("sync")
    outcomes = drafted.values(f"select outcome[:8] from {STORE}.decisions order by 1")
    assert outcomes == [("recorded",), ("refused:",)]
    assert drafted.values(f"select edited_text from {stored('reviews')}") == [("Mine.",)]
