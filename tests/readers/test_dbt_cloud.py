import json

import pytest
from fivetran_lineage.io.errors import InputError

from tests.support.ingest import ingest
from tests.support.manifests import Artifacts
from tests.support.replies import Replies

RESULTS = {
    "metadata": {
        "dbt_schema_version": "https://schemas.getdbt.com/dbt/run-results/v6.json",
        "generated_at": "2026-01-02T03:04:05Z",
    },
    "results": [{"unique_id": "model.shop.totals", "status": "error"}],
}


def test_lineage_is_the_last_success_and_the_state_the_last_run(tmp_path, monkeypatch):
    project = Artifacts(tmp_path)
    project.source("orders", "amount")
    project.model("totals", "select sum(amount) as total from {orders}")
    project.write()
    runs, latest = "/api/v2/accounts/1/runs", {"10": [{"id": 7}], "20": [{"id": 8}]}
    routes = {
        f"{runs}/": lambda query, _: {"data": latest[query["status"]]},
        f"{runs}/7/artifacts/manifest.json": json.loads(project.manifest_path.read_text()),
        f"{runs}/8/artifacts/run_results.json": RESULTS,
    }
    edge = ("db.raw.orders.amount", "db.main.totals.total", "aggregation")
    with Replies(routes) as server:
        given = {"URL": server.url, "API_TOKEN": "t", "ACCOUNT_ID": "1", "JOB_ID": "2"}
        for name, value in given.items():
            monkeypatch.setenv(f"DBT_CLOUD_{name}", value)
        found = ingest("dbt-cloud", tables={"DB.RAW.ORDERS": "AMOUNT"})
        latest["10"] = []
        with pytest.raises(InputError, match="never succeeded"):
            ingest("dbt-cloud")
    assert found.edges == ingest("dbt-cloud", tmp_path).edges == {edge}
    assert found.reading.runs == [("db.main.totals", "failed", "2026-01-02T03:04:05")]
    assert found.graph.tables["db.main.totals"].is_foreign
