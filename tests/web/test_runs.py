import threading
from contextlib import nullcontext
from subprocess import TimeoutExpired
from types import SimpleNamespace

import pytest
from fivetran_lineage.integrations.readers.incidents import Incident
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.pipeline.unattended import run_job
from fivetran_lineage.web import runs as module
from fivetran_lineage.web.runs import Runs

PATIENCE, NEVER = 120, 3600


@pytest.fixture
def start(tmp_path):
    def started():
        runs = Runs(SimpleNamespace(project=None, aside=nullcontext, backlog=tmp_path))
        runs.resume()
        return runs

    return started


@pytest.fixture
def runs(start):
    return start()


@pytest.fixture
def steps(monkeypatch):
    done = []
    monkeypatch.setattr(module, "rebuild_package", lambda _: done.append("dbt"))
    monkeypatch.setattr(module, "run_job", lambda _: done.append("job"))
    monkeypatch.setattr(module, "note_incidents", lambda *_: done.append("note"))
    return done


def test_a_burst_is_one_run_that_does_what_any_of_it_needs(runs, steps):
    runs.request("a", NEVER, rebuild=True)
    runs.request("a", NEVER, incidents={"1": Incident("Anomalo")})
    assert (runs.status().queued, steps) == (["a"], [])
    runs.request("b", 0)
    assert runs.wait(PATIENCE)
    assert (steps, runs.status().last.reasons) == (["dbt", "job", "note"], ["a", "b"])


def test_requests_during_a_run_queue_exactly_one_more(runs, steps, monkeypatch):
    started, may_end = threading.Event(), threading.Event()

    def job(_):
        steps.append("job")
        started.set()
        may_end.wait(PATIENCE)

    monkeypatch.setattr(module, "run_job", job)
    runs.request("first", 0)
    assert started.wait(PATIENCE)
    for reason, delay in (("a", 0), ("b", 0), ("late", NEVER)):
        runs.request(reason, delay)
    assert (runs.status().running, runs.status().queued) == (["first"], ["a", "b", "late"])
    may_end.set()
    assert runs.wait(PATIENCE) and steps == ["job", "job"]


@pytest.mark.parametrize(
    "fault", [LineageError("no: hunter2!"), OSError("hunter2!"), TimeoutExpired("hunter2!", 9)]
)
def test_a_failure_is_logged_without_secrets_and_stops_nothing(
    runs, steps, monkeypatch, caplog, fault
):
    def fail(_):
        raise fault

    monkeypatch.setenv("WAREHOUSE_PASSWORD", "hunter2!")
    monkeypatch.setattr(module, "rebuild_package", fail)
    runs.request("a", 0, rebuild=True)
    assert runs.wait(PATIENCE)
    (error,) = runs.status().last.errors
    assert error in caplog.text and "hunter2" not in caplog.text
    monkeypatch.setattr(module, "rebuild_package", lambda _: steps.append("dbt"))
    runs.request("b", 0)
    assert runs.wait(PATIENCE)
    assert (steps, runs.status().last.errors) == (["job", "dbt", "job"], [])


def test_what_waits_or_has_failed_runs_after_a_restart(start, steps, monkeypatch, tmp_path):
    first = start()
    first.request("a", NEVER, rebuild=True)
    first.close()
    assert first.wait(PATIENCE) and steps == []
    (tmp_path / "runs" / "0.json").write_text('{"reason": ')
    with monkeypatch.context() as broken:
        broken.setattr(module, "run_job", lambda _: 1 / 0)
        assert start().wait(PATIENCE) and steps == ["dbt"]
    for _ in range(2):
        assert start().wait(PATIENCE) and steps == ["dbt", "dbt", "job"]


def test_the_jobs_own_error_is_passed_on(tmp_path):
    (tmp_path / "dbt_project.yml").write_text("name: x")
    (tmp_path / "lineage.yml").write_text("nonsense: 1")
    with pytest.raises(LineageError, match=r"code 2\. .*no setting `nonsense`"):
        run_job(find_project(tmp_path, tmp_path))
