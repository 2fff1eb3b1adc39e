"""`lineage edges` on artifacts, sound and damaged."""

import json
import os
import subprocess
import sys
from contextlib import suppress

import pytest
from fivetran_lineage.cli import graph_output
from fivetran_lineage.dbt.reader import read_artifacts
from fivetran_lineage.io.errors import InputError

from tests.support.cli import lineage


def edges(project, *more, code=0):
    files = ("--manifest", project.manifest_path, "--catalog", project.catalog_path)
    return lineage("edges", *files, *more, code=code)


@pytest.mark.parametrize("batch", [1, 1000])
def test_the_json(project, monkeypatch, batch):
    monkeypatch.setattr(graph_output, "_BATCH", batch)
    project.model("a", "select md5(id) as key, 1 as one from {orders} where amount > 0", "key é")
    project.write()
    found = edges(project, "--format", "json").json
    rest = {"evidence": "sql", "confidence": 1.0}
    assert [edge.pop("expression") for edge in found["edges"]] == ["md5(id)", "amount > 0"]
    assert found["edges"] == [
        {"from": "db.raw.orders.id", "to": "db.main.a.key", "role": "transformation"}
        | {"masking": True, **rest},
        {"from": "db.raw.orders.amount", "to": "db.main.a", "role": "filter"}
        | {"masking": False, **rest},
    ]
    assert found["constants"] == ["db.main.a.one"]
    assert [gap["subject"] for gap in found["gaps"]] == ["db.main.a.é"]
    assert found["dependencies"] == [{"from": "db.raw.orders", "to": "db.main.a"}]


def test_the_text(project):
    project.model("a", "select id from {orders}")
    project.write()
    lines = ["db.raw.orders.id -> db.main.a.id  (identity)", "1 edge, 0 constants, 0 gaps"]
    assert edges(project).out.splitlines() == lines


def test_a_project_without_models(project):
    project.write()
    assert edges(project, "--format", "json").json["edges"] == []


def test_the_output_does_not_depend_on_the_hash_seed(project):
    project.source("events")
    project.model("a", "select * from {events} join db.x.y using (k)", "e d c b a")
    project.model("b", "select * from {events}")
    project.model("c", "select q, r, s, t from {b} where u in (select v from db.x.z)")
    project.write()
    command = [sys.executable, "-m", "fivetran_lineage", "edges", "--format", "json", "--no-cache"]
    command += ["--manifest", project.manifest_path, "--catalog", project.catalog_path]
    first, second = (
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"
    )
    assert json.loads(first)["edges"] and first == second


def test_the_files_swapped(project):
    project.write()
    project.manifest_path, project.catalog_path = project.catalog_path, project.manifest_path
    assert "It looks like dbt's catalog" in edges(project, code=2).err


@pytest.mark.parametrize("file", ["manifest_path", "catalog_path"])
@pytest.mark.parametrize(
    "content",
    [None, b"", b"[]", b"{}", b'{"metadata": {}, "nod', b'{"metadata": {}, "nodes": 3}', b"\0\1\0"],
)
def test_a_missing_or_damaged_file_is_named(project, file, content):
    project.write()
    path = getattr(project, file)
    path.unlink() if content is None else path.write_bytes(content)
    assert str(path) in edges(project, code=2).err


def test_a_manifest_that_powershell_saved(project):
    project.model("a", "select id from {orders}")
    project.write()
    project.manifest_path.write_text(project.manifest_path.read_text(), encoding="utf-16")
    assert "db.raw.orders.id -> db.main.a.id" in edges(project).out


def _fields(item):
    for key in list(item) if isinstance(item, dict) else range(len(item)):
        yield item, key
        if isinstance(item[key], dict | list):
            yield from _fields(item[key])


def test_no_field_of_the_wrong_type_gives_a_traceback(project):
    docs = {"id": {"description": "x", "tags": ["t"], "config": {"meta": {"pii": 1}}}}
    project.model("e", "select * from {orders}", materialized="ephemeral")
    project.snapshot("s", "select * from {e}", unique_key="id")
    hooks = {"post-hook": [{"sql": "x"}]}
    project.model("a", "select id from db.prod.s -- {e}", "id", columns=docs, config=hooks)[
        "raw_code"
    ] = "x"
    project.sections["nodes"]["model.shop.a"]["depends_on"]["nodes"].append("snapshot.shop.s")
    project.generic_test("relationships", "orders", "id", to="a", field="id")
    project.exposure("x", "model.shop.a", owner={"name": "n"})
    refused = 0
    for item, key in [*_fields(project.sections), *_fields(project.catalog)]:
        sound = item[key]
        for item[key] in (None, 7, "x", [7]):
            project.write()
            refused += 1
            with suppress(InputError):
                read_artifacts(project.manifest_path, project.catalog_path, use_cache=True)
                refused -= 1
        item[key] = sound
    assert refused
