"""`lineage serve` as a process of its own."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import pytest

from tests.readers.test_openlineage_events import feeding_goal, goal_from


@contextmanager
def started(shop):
    """Yields a client with no cookie, and the printed token. It ends with a kill."""
    command = [sys.executable, "-m", "fivetran_lineage", "serve", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=shop.root, text=True, **pipes) as server:
        try:
            url, token = re.search(r"(http\S+)\?token=(\w+)", server.stdout.readline()).groups()
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                yield client, token
        finally:
            server.kill()
        assert token not in server.stderr.read()


def test_only_the_printed_token_lets_in(drafted):
    with started(drafted) as (client, token):
        statuses = [client.get(path).status_code for path in ("/", "/api/graph", "/health")]
        assert statuses == [401, 401, 200]
        page = client.get("/", params={"token": token}, follow_redirects=True)
        assert (page.status_code, page.url.query, token in page.text) == (200, b"", False)
        assert "stg_customers" in client.get("/api/graph").text


@pytest.mark.slow
def test_a_posted_event_outlives_a_kill_and_dbt_clean(drafted):
    with started(drafted) as (client, old):
        client.post(f"/api/v1/lineage?token={old}", json=goal_from("a.csv")).raise_for_status()
    drafted.dbt("clean")
    assert not (drafted.root / "target" / "manifest.json").exists()
    drafted.dbt("compile")
    with started(drafted) as (client, token):
        assert client.get(f"/api/runs?token={old}").status_code == 401
        deadline = time.monotonic() + 300
        while not (last := client.get(f"/api/runs?token={token}").json()["last"]):
            assert time.monotonic() < deadline
            time.sleep(0.2)
    assert (last["reasons"], last["errors"]) == (["OpenLineage events"], [])
    assert feeding_goal(drafted) == {"s3://plans/a.csv/g"}
    assert not list((drafted.root / ".lineage").rglob("*.json"))
