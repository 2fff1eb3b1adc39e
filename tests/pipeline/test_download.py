"""The whole job for a project whose dbt runs in dbt Cloud."""

import copy
import json
import shutil

import pytest

from tests.support.dbt_cloud import job_routes, set_up
from tests.support.replies import Replies
from tests.support.shop import PEOPLE, STAGING


@pytest.fixture
def cloud(shop, monkeypatch):
    """Its job builds all, builds one model again, and tests. Nothing of dbt's is left on disk."""
    manifest, results = (
        json.loads((shop.root / "target" / f"{name}.json").read_text())
        for name in ("manifest", "run_results")
    )
    for folder in ("target", "logs", "dbt_packages"):
        shutil.rmtree(shop.root / folder, ignore_errors=True)
    parsed = copy.deepcopy(manifest)
    for node in parsed["nodes"].values():
        node.pop("compiled_code", None)
    again = {"unique_id": "model.shop.totals", "status": "error"}
    steps = [
        ("dbt build", {"manifest.json": manifest, "run_results.json": results}),
        (
            "dbt run -s totals",
            {"manifest.json": parsed, "run_results.json": results | {"results": [again]}},
        ),
        ("dbt test", {"manifest.json": parsed, "run_results.json": results | {"results": []}}),
    ]
    with Replies(job_routes({7: (10, steps), 8: (20, [])})) as server:
        set_up(monkeypatch, server)
        yield steps


def test_the_job_runs_from_the_steps_that_built(shop, cloud):
    assert "of run 7" in shop.lineage("download", "2").out
    results = json.loads((shop.root / "target/run_results.json").read_text())["results"]
    status = {each["unique_id"]: each["status"] for each in results}
    assert (status["model.shop.totals"], status["model.shop.people"]) == ("error", "success")
    assert "compiled" not in shop.lineage("run").err
    assert (f"{STAGING}.email", f"{PEOPLE}.key", "transformation") in shop.edges()


def test_a_full_refresh_vouches_for_no_other_step(shop, cloud):
    last = cloud[1][1]["run_results.json"]
    last["args"] = last["args"] | {"full_refresh": True}
    shop.lineage("download", "2")
    assert json.loads((shop.root / "target/run_results.json").read_text()) == last


def test_another_projects_job_and_a_missing_address_are_refused(shop, cloud, monkeypatch):
    shop.configure({"name": "other"})
    assert "builds the project 'shop'" in shop.lineage("download", "2", code=2).err
    monkeypatch.delenv("DBT_CLOUD_URL")
    assert "DBT_CLOUD_URL" in shop.lineage("download", "2", code=2).err
    assert not (shop.root / "target").exists()
