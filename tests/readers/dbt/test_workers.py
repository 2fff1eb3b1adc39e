"""Worker processes change nothing but the time."""

import subprocess
import sys

import pytest
from fivetran_lineage.dbt import reader, scheduler, workers


@pytest.fixture
def expected(project):
    """The graph, from one process, of a project that takes every path of the scheduler."""
    project.source("events")
    project.model("early", "select * from db.main.m3")
    project.model("m0", "select * from {orders}", materialized="ephemeral")
    for n in range(1, 12):
        sql = f"select l.*, r.id + {n} as c{n} from {{m{n - 1}}} l join {{m{n // 2}}} r using (id)"
        project.model(f"m{n}", sql)
    project.model("again", "select id from {m2} union all select * from {this}")
    project.model("unknown", "select * from {events}")
    project.model("named", "select é, day from {unknown}")
    project.model("broken", "select ) from {m1}")
    project.snapshot("s", "select * from {m1}", unique_key="id", updated_at="updated_at")
    project.test("t", "select * from {m5} where c4 < 0")
    found = project.read()
    assert found.into("early.c3") == ["m3.c3 identity"]
    return found.graph


@pytest.fixture
def started(expected, monkeypatch):
    """Forces workers on from here, and lists their processes."""
    processes, popen = [], subprocess.Popen

    def start(*arguments, **options):
        processes.append(popen(*arguments, **options))
        return processes[-1]

    monkeypatch.setattr(subprocess, "Popen", start)
    monkeypatch.setattr(scheduler, "CHARACTERS_PER_WORKER", 1)
    monkeypatch.setattr(scheduler, "_usable_cores", lambda: 3)
    yield processes
    assert all(process.returncode is not None for process in processes)


def in_order(graph):
    return [list(graph.tables.values()), list(graph.columns.values()), *[*vars(graph).values()][2:]]


def test_workers_give_the_same_graph_and_cache(project, expected, started, monkeypatch, tmp_path):
    monkeypatch.setattr(scheduler, "run_request", None)  # Nothing may be traced in this process.
    graph = reader.read_artifacts(project.manifest_path, project.catalog_path, use_cache=True)
    assert in_order(graph) == in_order(expected)
    assert len(started) == 3
    assert in_order(project.read(tmp_path / "lineage_cache.tsv").graph) == in_order(expected)


@pytest.mark.parametrize(
    "program",
    [
        "raise SystemExit(1)",
        "print('a banner from sitecustomize')",
        # It answers that it is ready, takes a task and is killed.
        "import os, pickle, sys; os.write(1, pickle.dumps(True)); os.read(0, 1); os._exit(9)",
        "import os, pickle, sys; os.write(1, pickle.dumps(True) + pickle.dumps([b'x' * 99])[:50])",
    ],
)
def test_the_work_of_a_dead_worker_is_done_here(project, expected, started, monkeypatch, program):
    monkeypatch.setattr(workers, "_PROGRAM", program)
    assert in_order(project.read().graph) == in_order(expected)
    assert started


@pytest.mark.parametrize("python", ["", "/no/such/python"])
def test_no_process_can_be_started(project, expected, started, monkeypatch, python):
    monkeypatch.setattr(sys, "executable", python)
    assert in_order(project.read().graph) == in_order(expected)


def test_no_thread_can_be_started(project, expected, started, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(workers.Thread, "start", refuse)
    assert in_order(project.read().graph) == in_order(expected)


def test_workers_need_no_semaphores(project, expected, started, monkeypatch):
    monkeypatch.setitem(sys.modules, "_multiprocessing", None)
    monkeypatch.setitem(sys.modules, "multiprocessing.synchronize", None)
    monkeypatch.setattr(scheduler, "run_request", None)
    assert in_order(project.read().graph) == in_order(expected)


def test_a_file_in_the_current_folder_is_not_imported(
    project, expected, started, monkeypatch, tmp_path
):
    (tmp_path / "sqlglot.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scheduler, "run_request", None)
    assert in_order(project.read().graph) == in_order(expected)
