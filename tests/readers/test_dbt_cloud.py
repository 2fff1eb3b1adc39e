import json

import pytest
from fivetran_lineage.io.errors import InputError

from tests.support.dbt_cloud import job_routes, set_up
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
    built = {"manifest.json": json.loads(project.manifest_path.read_text())}
    runs = {
        7: (10, [("dbt build", built)]),
        8: (20, [("dbt build", {"run_results.json": RESULTS})]),
    }
    edge = ("db.raw.orders.amount", "db.main.totals.total", "aggregation")
    with Replies(job_routes(runs)) as server:
        set_up(monkeypatch, server)
        found = ingest("dbt-cloud", tables={"DB.RAW.ORDERS": "AMOUNT"})
        del runs[7]
        with pytest.raises(InputError, match="never succeeded"):
            ingest("dbt-cloud")
    assert found.edges == ingest("dbt-cloud", tmp_path).edges == {edge}
    assert found.reading.runs == [("db.main.totals", "failed", "2026-01-02T03:04:05")]
    assert found.graph.tables["db.main.totals"].is_foreign
