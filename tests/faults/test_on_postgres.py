"""Two runs at once, and connections that break, on a real server.

One run is held at a chosen step while the other goes on, so no outcome depends on timing.
"""

import os
import signal
from contextlib import contextmanager
from datetime import timedelta
from itertools import count
from pathlib import Path

import pytest
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.store import lease
from fivetran_lineage.workspace.workspace import Workspace

from tests.faults.child import STOPPED, Child
from tests.faults.state import assert_same, assert_whole, read_state
from tests.faults.steps import EVERY, REQUEST, at_step, commits, nth, points, takes_lease, watching
from tests.support.cli import lineage
from tests.support.llm_server import completion
from tests.support.shop import stored

STORE = "analytics_lineage_store"
DROP_A_COLUMN = "alter table shop_public.cart_events drop column ip_address"
_OURS = "application_name = 'fivetran_lineage'"
_COMMENTS = """select attrelid::regclass || '.' || attname, description
    from pg_description join pg_attribute on (attrelid, attnum) = (objoid, objsubid)"""


@pytest.fixture(scope="module")
def ran(postgres, demo_on_postgres):
    postgres.copy_database("built", "demo")
    lineage("run", "--project-dir", demo_on_postgres)
    postgres.copy_database("demo", "ran")


@pytest.fixture
def server(postgres, demo_on_postgres, ran, monkeypatch):
    """With the demo after its first `lineage run`."""
    postgres.copy_database("ran", "demo")
    monkeypatch.chdir(demo_on_postgres)
    return postgres


def state(server):
    with server.connect() as connection, connection.cursor() as cursor:

        def query(sql):
            cursor.execute(sql)
            return cursor.fetchall()

        return read_state(query, "analytics", dict(query(_COMMENTS)))


@contextmanager
def held(is_time, *arguments, code=0):
    """Runs a command up to a step, and to its end after the block."""
    # The signal is for the thread that sends the step, or that could run on for a moment.
    stop = at_step(is_time, lambda: signal.raise_signal(signal.SIGSTOP))
    child = Child(*arguments, prepare=stop)
    event = os.waitid(os.P_PID, child.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    assert event.si_code == os.CLD_STOPPED, child.wait()
    try:
        yield
    finally:
        os.kill(child.pid, signal.SIGCONT)
        result = child.wait()
    assert result.code == code, result


def until_it_waits(server, child):
    while not server.run("select count(*), pg_sleep(0.02) from pg_locks where not granted")[0][0]:
        assert not child.has_ended(), child.wait()


def a_draft(server):
    queue = "analytics_lineage.lineage__review_queue"
    alone = "kind = 'column' and twins = 0"
    return server.run(f"select min(description_id) from {queue} where {alone}")[0][0]


def reviews(server):
    rows = server.run(f"select edited_text from {stored('reviews', STORE)} order by decided_at")
    return [text for (text,) in rows]


@pytest.mark.slow
def test_an_older_sync_does_not_undo_a_newer_one(server):
    server.run("alter table shop_public.cart_events add column added int")
    with held(takes_lease, "sync"):
        server.run(DROP_A_COLUMN)
        assert lineage("sync", "--format", "json").json["edges_removed"] == 1
        newer = state(server)
    assert_same(state(server), newer)


def test_a_decision_that_is_made_during_a_run_stands(server):
    id = a_draft(server)
    server.run(DROP_A_COLUMN)
    with held(takes_lease, "run"):
        lineage("review", "edit", id, "--text", "Said meanwhile.")
    found = state(server)
    assert len(found.decisions) == 1 and "Said meanwhile." in str(found.comments)
    lineage("audit")


def test_two_describes_leave_one_draft_of_each_text(server, llm):
    numbers = count()  # A model never says the same twice.
    llm.script = lambda request: completion({k: f"Take {next(numbers)}." for k in request.keys})
    arguments = "describe", "--max-requests", 1
    with held(takes_lease, *arguments):
        assert lineage(*arguments, "--format", "json").json["drafted_by_llm"]
        first = state(server)
    assert_same(state(server), first)
    assert len(llm.requests) == 2
    assert server.run(f"select count(*) from {STORE}.audit_log where event = 'prompt'") == [(2,)]
    lineage("audit")


def test_two_applies_leave_what_one_would(server):
    lineage("review", "approve", a_draft(server))
    with held(takes_lease, "apply"):
        assert lineage("apply", "--format", "json").json["comments_written"]
        first = state(server)
    assert_same(state(server), first)
    lineage("audit")


def test_a_second_writer_says_that_it_waits_and_no_reader_sees_the_first(server):
    id, before = a_draft(server), state(server)
    with held(commits, "review", "edit", id, "--text", "First."):
        assert_same(state(server), before)
        second = Child("review", "edit", id, "--text", "Second.")
        second.until_it_says("Waiting for another run, which is writing")
    assert second.wait().code == 0
    assert reviews(server) == ["First.", "Second."]
    lineage("audit")


def test_a_writer_that_has_lost_its_lease_commits_nothing(server, monkeypatch):
    id = a_draft(server)
    with held(nth("copy"), "review", "edit", id, "--text", "Asleep.", code=1):
        monkeypatch.setattr(lease, "LASTS", timedelta(0))
        lineage("review", "edit", id, "--text", "Awake.")
        newer = state(server)
    assert_same(state(server), newer)
    assert reviews(server) == ["Awake."]
    lineage("audit")


@pytest.mark.parametrize("lacking", ["machine", "session_id"])
def test_a_killed_writer_is_known_by_its_connection_or_by_its_process(server, lacking):
    id = a_draft(server)
    kill = at_step(commits, lambda: signal.raise_signal(signal.SIGKILL))
    assert Child("review", "edit", id, "--text", "Lost.", prepare=kill).wait().code < 0
    never_expires = "renewed_at = '2999-01-01'"
    server.run(f"update {STORE}.leases set {lacking} = null, {never_expires} where holder > 0")
    assert Child("review", "edit", id, "--text", "Kept.").wait().code == 0
    assert reviews(server) == ["Kept."]
    assert server.run(f"select count(*) from {STORE}.reviews") == [(1,)]  # It was swept.


def test_a_lease_is_renewed_while_one_statement_lasts(server, monkeypatch):
    monkeypatch.setattr(lease, "_RENEWED_EVERY_SECONDS", 0.05)
    with Workspace(find_project(Path.cwd(), Path.cwd())) as workspace, workspace.store.writing():
        workspace.store.delete_where("graph_gaps", "true")
        workspace.warehouse.query(f"""do $$ declare began timestamp := now() at time zone 'utc';
            begin for i in 1..2000 loop
                if exists (select from {STORE}.leases where renewed_at > began) then return; end if;
                perform pg_sleep(0.01);
            end loop; raise 'It was not renewed'; end $$""")
    assert server.run(f"select count(holder), count(open_run) from {STORE}.leases") == [(0, 0)]


def test_the_second_of_two_publishes_waits_and_sends_nothing(server, catalog):
    arguments = "publish", "openlineage", "--format", "json"
    with held(nth(REQUEST), *arguments):
        second = Child(*arguments)
        second.until_it_says("Waiting for another run, which is publishing")
    assert second.wait().json["requests"] == [] and catalog.datasets
    lineage("audit")


@pytest.mark.parametrize("command", ["run"] if EVERY else ["apply"])
def test_a_lost_connection_is_one_error_and_the_next_run_finishes(server, command):
    lineage("review", "approve", a_draft(server))
    server.run(DROP_A_COLUMN)
    server.copy_database("demo", "start")
    old, steps = state(server), []
    with watching(lambda _, text: steps.append(text)):
        lineage(command)
    new = state(server)

    def cut():
        server.run(f"select pg_terminate_backend(pid, 5000) from pg_stat_activity where {_OURS}")

    a_comment = next(n for n, text in enumerate(steps) if text.startswith("comment on"))
    for point in points(steps, 0) if EVERY else [a_comment]:
        server.copy_database("start", "demo")
        result = Child(command, prepare=at_step(lambda n, _, point=point: n == point, cut)).wait()
        assert result.code == 1, steps[point]
        assert result.err.count("connection") <= 2, result.err  # Not once for each table.
        assert "connection to Postgres was lost" in result.err.splitlines()[-1]
        assert_whole(state(server), old, new, steps[point])
        lineage(command)
        assert_same(state(server), new, steps[point])
        lineage("audit")


def test_a_wait_for_a_lock_ends_on_a_signal_or_the_servers_timeout(server):
    arguments, before = ("review", "approve", a_draft(server)), state(server)
    with server.connect() as holder, holder.cursor() as cursor:
        cursor.execute(f"begin; lock table {STORE}.formats")
        child = Child(*arguments)
        until_it_waits(server, child)
        os.kill(child.pid, signal.SIGTERM)
        assert child.wait()[::2] == (1, f"{STOPPED}\n")
        cursor.execute("commit")
        server.run("alter database demo set statement_timeout = 300")
        cursor.execute(f"begin; lock table {STORE}.formats")
        assert "raise that timeout" in lineage(*arguments, code=1).err
    server.run("alter database demo reset statement_timeout")
    assert_same(state(server), before)
