"""Each fault gets one message that names the cause and the fix, and changes nothing."""

import subprocess
import sys

import pytest

from tests.support.cli import lineage
from tests.support.shop import STORE


def remove(path):
    return lambda shop: (shop.root / path).unlink()


def write(path, text):
    return lambda shop: shop.write(path, text)


def execute(sql):
    return lambda shop: shop.execute(sql)


FAULTS = {
    "no profile file": (remove("profiles.yml"), "--profiles-dir"),
    "other profile": (write("profiles.yml", "other: {}"), "has no profile 'shop'. It has: other"),
    "broken profile": (write("profiles.yml", "shop:\n\tpassword: hunter2"), "YAML at line 2"),
    "unset variable": (
        write("profiles.yml", "shop: {outputs: {default: {path: \"{{ env_var('NOPE') }}\"}}}"),
        "environment variable NOPE",
    ),
    "no manifest": (remove("target/manifest.json"), "Run `dbt build`"),
    "cut manifest": (write("target/manifest.json", '{"nodes": {'), "not valid JSON"),
    "no package": (write("target/manifest.json", '{"metadata": {}, "nodes": {}}'), "packages.yml"),
    "no platform": (execute("drop schema fivetran_metadata cascade"), "fivetran_platform_schema"),
    "platform elsewhere": (
        execute(
            "drop schema fivetran_metadata cascade; create schema fivetran_log;"
            "create table fivetran_log.incremental_mar (connection_name text)"
        ),
        "It seems to be warehouse.fivetran_log.",
    ),
    "no views": (execute("drop schema main_lineage cascade"), "dbt build --select"),
    "newer store": (execute(f"insert into {STORE}.formats values (3)"), "has format 3"),
    "misspelt setting": (write("lineage.yml", "llm: {concurency: 2}"), "`llm.concurrency`?"),
    "impossible date": (write("lineage.yml", "since: 2026-02-30"), "cannot be read"),
    "wrong setting": (write("lineage.yml", "llm: {batch_size: 0}"), "`llm.batch_size` is wrong"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_run_and_doctor_name_the_fault(drafted, fault, monkeypatch):
    monkeypatch.setenv("HOME", str(drafted.root / "home"))
    cause, words = FAULTS[fault]
    cause(drafted)
    before = drafted.everything()
    result = drafted.lineage("run", code=2)
    assert words in result.err
    assert (result.out, len(result.err.splitlines())) == ("", 1)
    assert "hunter2" not in result.err
    assert words in drafted.lineage("doctor", code=1).out
    assert drafted.everything() == before


def test_doctor_passes_a_sound_project(shop, llm):
    checks = shop.lineage("doctor", "--format", "json").json["checks"]
    assert {check["status"] for check in checks} == {"ok"}
    assert len(llm.requests) == 1


def test_a_missing_database_is_not_created(shop):
    shop.warehouse.unlink()
    assert "Run `dbt build` first" in shop.lineage("run", code=2).err
    assert not shop.warehouse.exists()


def test_a_manifest_of_another_target_is_refused(shop):
    output = {"type": "duckdb", "path": "warehouse.duckdb"}
    outputs = {"dev": output, "prod": output | {"schema": "prod"}}
    shop.write("profiles.yml", {"shop": {"target": "dev", "outputs": outputs}})
    assert "target 'dev', not 'prod'" in shop.lineage("sync", "--target", "prod", code=2).err
    assert "It has: dev, prod" in shop.lineage("sync", "--target", "qa", code=2).err
    shop.write("profiles.yml", {"shop": {"target": "local", "outputs": {"local": output}}})
    renamed = shop.lineage("sync", code=2).err
    assert "Run `dbt build --target local` first" in renamed and "--target dev" not in renamed


def test_outside_a_project(tmp_path):
    assert "no dbt_project.yml" in lineage("run", "--project-dir", tmp_path, code=2).err


@pytest.mark.parametrize("command", ["describe", "apply", "edges"])
def test_before_the_first_sync(shop, command):
    assert "Run `lineage sync` first" in shop.lineage(command, code=2).err


def test_a_locked_file_names_who_holds_it(shop):
    hold = (
        "import duckdb, sys; c = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, shop.warehouse], **pipes) as holder:
        holder.stdout.readline()
        message = shop.lineage("run", code=2).err
    assert f"is locked by another program (PID {holder.pid})" in message


def test_a_missing_attached_file_is_not_created(shop):
    output = {"type": "duckdb", "path": "warehouse.duckdb", "attach": [{"path": "raw.duckdb"}]}
    shop.write("profiles.yml", {"shop": {"target": "dev", "outputs": {"dev": output}}})
    assert "raw.duckdb" in shop.lineage("run", code=2).err
    assert not (shop.root / "raw.duckdb").exists()


def test_a_relative_path_that_fits_two_files_is_refused(shop, built_shop, monkeypatch):
    monkeypatch.chdir(built_shop.root)
    assert "could mean" in shop.lineage("run", code=2).err
