"""Each command that writes is killed at one step after another, and then run again."""

import os
import resource
import shutil
import signal
from itertools import cycle

import pytest
from fivetran_lineage.io.sheets import read_sheet, write_sheet

from tests.faults.child import STOPPED, Child
from tests.faults.state import assert_same, assert_whole, state_of
from tests.faults.steps import ANSWER, EVERY, at_step, nth, points, watching
from tests.support.messengers import Jira
from tests.support.shop import PEOPLE, TOTALS, stored
from tests.support.teams import Team


def change_the_graph(shop):
    shop.edit_compiled_sql("people", "md5(email)", "upper(tax_id)")
    shop.execute("alter table shop.customers drop column data")


def first_sync(use):
    return use("shop"), ["sync"]


def changing_sync(use):
    shop = use("drafted")
    shop.lineage("review", "approve", "--all")
    change_the_graph(shop)
    return shop, ["sync"]


def renaming_sync(use):
    """One column takes its decisions along, and another leaves an orphan."""
    shop = use("drafted")
    shop.lineage("review", "approve", "--all")
    shop.lineage("review", "pii", f"{PEOPLE}.key", "name")
    shop.describe(f"{PEOPLE}.tax_id", "Mine.")
    shop.lineage("apply")
    shop.edit_compiled_sql("people", "as key, tax_id", "as digest")
    shop.execute("alter table people rename key to digest", "alter table people drop tax_id")
    return shop, ["sync"]


def sweeping_sync(use):
    """Its commit is followed by the deletion of every row that no longer counts."""
    shop, arguments = changing_sync(use)
    use("monkeypatch").setattr("fivetran_lineage.store.store.SWEEP_AT", 1)
    return shop, arguments


def clearing_sync(use):
    """A table has been built again, so the readable rows that it held are gone."""
    shop = use("drafted")
    model = shop.root / "models/people.sql"
    model.write_text(model.read_text().replace("email as ", "md5(email) as ", 1))
    shop.dbt("compile", "--select", "people")
    shop.lineage("sync")
    assert shop.values(f"from {stored('leftovers')}")
    shop.dbt("run", "--select", "people")
    return shop, ["sync"]


def retire(use):
    core = Team(use("shop"))
    mail = core.beside(use("tmp_path") / "mail", "mail")
    mail.add("letters", core.add("contacts", reach="email_address"), sent_to=("lower({})", "reach"))
    for team in (core, mail):
        team.build()
        team.lineage("run")
    mail.lineage("review", "approve", "--all")
    return core.shop, ["retire", "mail"]


def describe(use):
    shop = use("drafted")
    shop.lineage("review", "edit", shop.text(f"{PEOPLE}.key")["description_id"], "--text", "Mine.")
    use("llm")
    return shop, ["describe"]


def approve(use):
    return use("drafted"), ["review", "approve", "--all"]


def undo(use):
    """Of a mark that was anchored at the column's origin."""
    shop = use("drafted")
    shop.lineage("review", "pii", f"{PEOPLE}.order", "name")
    (mark,) = shop.lineage("review", "history", "--format", "json").json["decisions"]
    return shop, ["review", "undo", mark["id"]]


def import_sheet(use):
    shop, sheet = use("drafted"), use("tmp_path") / "queue.csv"
    shop.lineage("review", "export", sheet)
    ids = [row["description_id"] for _, row in read_sheet(sheet, ["description_id"])]
    verdicts = zip(ids, ["approve", "reject"] * len(ids), strict=False)
    write_sheet(sheet, ["description_id", "decision"], verdicts)
    return shop, ["review", "import", sheet]


def apply(use):
    shop = use("drafted")
    shop.lineage("review", "approve", "--all")
    return shop, ["apply"]


def publish(use):
    shop = use("drafted")
    shop.lineage("review", "approve", "--all")
    return shop, ["publish", "openlineage"]


def run(use):
    """Everything at once: a decision made in SQL, a change, comments to replace, and a catalog."""
    shop = use("drafted")
    shop.write("lineage.yml", {"publish": {"openlineage": {}}})
    shop.lineage("review", "approve", "--all")
    shop.lineage("run")
    id = shop.text(TOTALS, "table")["description_id"]
    shop.execute(
        "insert into main_lineage_store.decisions (description_id, decision, reviewer) "
        f"values ('{id}', 'reject', 'steward')"
    )
    change_the_graph(shop)
    use("llm")
    return shop, ["run"]


class Trial:
    """One command from one start, which can be put back any number of times."""

    def __init__(self, scene, request):
        self._catalog = request.getfixturevalue("catalog")
        self.shop, self._arguments = scene(request.getfixturevalue)
        #: Such a command refuses to do what is done already.
        self._is_once = scene in (retire, undo)
        self._start = self.shop.copy_to(self.shop.root.with_name("start"))
        self._published = dict(self._catalog.datasets)
        self._old, self.steps = state_of(self.shop), []
        with watching(lambda _, text: self.steps.append(text)):
            self.shop.lineage(*self._arguments)
        self._new, self._all_published = state_of(self.shop), self._catalog.datasets
        assert self._new != self._old

    def strike(self, point, how):
        kill = at_step(lambda number, _: number == point, lambda: os.kill(os.getpid(), how))
        return self.run_again(kill)

    def run_again(self, prepare):
        shutil.rmtree(self.shop.root)
        self._start.copy_to(self.shop.root)
        self._catalog.datasets = dict(self._published)
        return Child(*self._arguments, "--project-dir", self.shop.root, prepare=prepare).wait()

    def assert_it_recovers(self, where):
        assert_whole(left := state_of(self.shop), self._old, self._new, where)
        self.shop.lineage(*self._arguments, code=2 if self._is_once and left == self._new else 0)
        assert_same(state_of(self.shop), self._new, where)
        assert self._catalog.datasets == self._all_published, where
        self.shop.lineage("audit")  # It only grows, so it was whole after the strike too.


@pytest.mark.parametrize(
    ("scene", "most"),
    [
        (renaming_sync, 2),
        (first_sync, 2),
        (sweeping_sync, 3),
        (clearing_sync, 2),
        (retire, 2),
        (describe, 3),
        (approve, 1),
        (undo, 2),
        (import_sheet, 1),
        (apply, 3),
        (publish, 1),
        (run, 2),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
@pytest.mark.sampled
def test_a_killed_command_loses_nothing_and_the_next_finishes(request, scene, most):
    trial = Trial(scene, request)
    for point in points(trial.steps, most):
        where = f"step {point}: {trial.steps[point]}"
        assert trial.strike(point, signal.SIGKILL).code == -signal.SIGKILL, where
        trial.assert_it_recovers(where)


@pytest.mark.parametrize("scene", [run] if EVERY else [publish], ids=lambda scene: scene.__name__)
def test_a_signal_stops_it_with_one_line(request, scene):
    trial = Trial(scene, request)
    for point, how in zip(points(trial.steps, 2), cycle([signal.SIGINT, signal.SIGTERM])):
        where, result = f"step {point}: {trial.steps[point]}", trial.strike(point, how)
        assert (result.code, result.err.splitlines()[-1]) == (1, STOPPED), where
        trial.assert_it_recovers(where)


@pytest.mark.slow
def test_a_full_disk_changes_nothing(request):
    trial = Trial(changing_sync, request)
    result = trial.run_again(lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_000, 1_000)))
    assert result.code == 1 and "File too large" in result.err
    assert not list(trial.shop.root.glob("target/*.tmp"))
    trial.assert_it_recovers("a full disk")


def test_a_message_that_was_being_sent_is_settled_by_the_next_run(drafted, monkeypatch):
    jira = Jira()
    for name, value in {"URL": jira.url, "EMAIL": "e", "API_TOKEN": "t"}.items():
        monkeypatch.setenv(f"JIRA_{name}", value)
    routes = {"default": "DATA", "send": ["reviews"]}
    drafted.write("lineage.yml", {"notifications": {"jira": routes}})
    arguments = "publish", "jira", "--project-dir", drafted.root
    due = len(drafted.lineage("publish", "jira", "--dry-run", "--format", "json").json["requests"])
    for answer, made in (("get", 0), ("post", 1)):  # Before the first ticket is made, and after.
        kill = at_step(nth(f"{ANSWER} {answer}"), lambda: os.kill(os.getpid(), signal.SIGKILL))
        assert Child(*arguments, prepare=kill).wait().code == -signal.SIGKILL
        assert len(jira.made) == made
    drafted.lineage("publish", "jira")
    jira.stop()
    assert len(jira.made) == due
    assert drafted.values(f"select state from {stored('sent_messages')}") == [("sent",)] * due
