"""Each reader of an API gets nonsense for one answer after another."""

import json
from contextlib import closing
from typing import get_type_hints

import pytest
from fivetran_lineage.fivetran.api import Api
from fivetran_lineage.fivetran.crawl import crawl
from fivetran_lineage.fivetran.records import Account
from fivetran_lineage.glossary.pulled_terms import kept_terms, pull_terms
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.workspace.workspace import Workspace

from tests.faults.nonsense import Fault, faults, spoiling
from tests.readers import test_airbyte as airbyte
from tests.readers import test_airflow as airflow
from tests.readers import test_databricks as databricks
from tests.readers import test_dbt_cloud as dbt_cloud
from tests.readers import test_metabase as metabase
from tests.readers import test_powerbi as powerbi
from tests.readers import test_reverse_etl as reverse_etl
from tests.readers import test_tableau as tableau
from tests.support.alation import AlationServer
from tests.support.collibra import DEFINITION, TERM, CollibraServer
from tests.support.fivetran_api import KEY, SECRET, column, schema, table
from tests.support.ingest import ingest
from tests.support.manifests import Artifacts
from tests.support.replies import Replies
from tests.support.server import serving

pytestmark = pytest.mark.usefixtures("quick_http")
TABLES = (
    reverse_etl.TABLES
    | airbyte.TABLES
    | metabase.TABLES
    | airflow.TABLES
    | {"DB.RAW.ORDERS": "AMOUNT", "DB.S.T": "X K"}
)


def _airbyte(_):
    destination = {"destinationType": "snowflake", "configuration": {"database": "DW"}}
    routes = {
        "/applications/token": {"access_token": "t"},
        "/connections": {"data": [airbyte.CONNECTION]},
        "/sources/s": {"sourceType": "postgres"},
        "/destinations/d": destination,
        "/streams": [airbyte.PROPERTIES],
    }
    return (
        Replies(routes),
        "AIRBYTE_API_URL",
        {"AIRBYTE_CLIENT_ID": "i", "AIRBYTE_CLIENT_SECRET": "s"},
    )


def _dbt_cloud(folder):
    project, runs = Artifacts(folder), "/api/v2/accounts/1/runs"
    project.source("orders", "amount")
    project.model("totals", "select sum(amount) as total from {orders}")
    project.write()
    routes = {
        f"{runs}/": {"data": [{"id": 7}]},
        f"{runs}/7/": {"data": {"run_steps": [{"index": 4, "name": "dbt build", "status": 10}]}},
        f"{runs}/7/artifacts/manifest.json": json.loads(project.manifest_path.read_text()),
        f"{runs}/7/artifacts/run_results.json": dbt_cloud.RESULTS,
    }
    given = {f"DBT_CLOUD_{name}": "1" for name in ("API_TOKEN", "ACCOUNT_ID", "JOB_ID")}
    return Replies(routes), "DBT_CLOUD_URL", given


#: Each gives a server, the variable for its address, and the other variables.
SYSTEMS = {
    "airbyte": _airbyte,
    "airflow": lambda _: (
        Replies(airflow.routes("v2")),
        "AIRFLOW_URL",
        {"AIRFLOW_USERNAME": "u", "AIRFLOW_PASSWORD": "p"},
    ),
    "census": lambda _: (
        reverse_etl.api_of("v2"),
        "CENSUS_URL",
        {"CENSUS_PERSONAL_ACCESS_TOKEN": "right"},
    ),
    "hightouch": lambda _: (
        reverse_etl.api_of("hightouch"),
        "HIGHTOUCH_URL",
        {"HIGHTOUCH_API_KEY": "right"},
    ),
    "databricks": lambda _: (
        databricks.Workspace(),
        "DATABRICKS_HOST",
        {"DATABRICKS_TOKEN": "right"},
    ),
    "dbt-cloud": _dbt_cloud,
    "metabase": lambda _: (metabase.api(), "METABASE_URL", {"METABASE_API_KEY": "right"}),
    "powerbi": lambda _: (_OneScan(), "POWERBI_API_URL", {"POWERBI_ACCESS_TOKEN": "t"}),
    "tableau": lambda _: (
        tableau.Tableau(),
        "TABLEAU_SERVER",
        {"TABLEAU_TOKEN_NAME": "n", "TABLEAU_TOKEN_VALUE": "v"},
    ),
}


#: These once crashed a sync or lost its edges, so they are tried whatever the sample holds.
FOUND = {
    "airbyte": [Fault(2, "another API's error"), Fault(4, "null")],
    "databricks": [
        Fault(1, (("jobs", 0, "settings", "name"), {"x": {}})),
        Fault(2, (("runs", 0, "end_time"), 10**30)),
    ],
}


class _OneScan(powerbi.Scanner):
    def answer(self, request):
        status, body, headers = super().answer(request)
        return status, body[:100] if "modified" in request.path else body, headers


@pytest.fixture
def server(kind, monkeypatch, tmp_path):
    server, address, others = SYSTEMS[kind](tmp_path)
    for name, value in {address: server.url, **others}.items():
        monkeypatch.setenv(name, value)
    yield server
    server.stop()


def assert_storable(rows, fault):
    for row in rows:
        for name, hint in get_type_hints(type(row)).items():
            value = getattr(row, name)
            if hint in (str, str | None, bool, bool | None):
                assert isinstance(value, hint), (fault, row)
            if isinstance(value, str):
                assert "\0" not in value and value.encode(errors="ignore").decode() == value


@pytest.mark.parametrize("kind", SYSTEMS)
def test_nonsense_is_reported_and_removes_nothing(kind, server):
    with spoiling(server) as heard:
        good = ingest(kind, tables=TABLES)
    assert good.dependencies | good.edges and not good.faults
    for fault in [*FOUND.get(kind, ()), *faults(heard, 6)]:
        try:
            with spoiling(server, fault):
                found = ingest(kind, tables=TABLES, earlier=good)
        except LineageError:
            continue  # The sync keeps the earlier reading.
        graph = found.graph
        rows = [*graph.tables.values(), *graph.columns.values(), *graph.edges, *graph.gaps]
        assert_storable([*rows, *graph.dependencies, *found.reading.runs], fault)
        if fault.is_whole:
            assert found.edges == good.edges and found.dependencies == good.dependencies, fault
            assert graph.tables.keys() == good.graph.tables.keys(), fault


@pytest.fixture
def account(api):
    tables = {"Customer": table("customers", {"TaxId": column("tax_id", hashed=True)})}
    api.connect("shop", {"public": schema("shop", tables | {"o": table("o", sync_mode="LIVE")})})
    api.all_columns["shop_id", "public", "Customer"] = {
        "Id": column("id") | {"is_primary_key": True}
    }
    api.all_columns["shop_id", "public", "o"] = {"Id": column("id")}
    with closing(Api(KEY, SECRET, 60)) as client:
        yield lambda earlier: crawl(client, earlier, lambda _: True)


def rows_of(account):
    return [*account.destinations, *account.connections, *account.tables, *account.columns]


def test_nonsense_from_fivetran_is_reported_and_removes_nothing(api, account):
    with spoiling(api) as heard:
        good = account(Account([], [], [], [])).account
    for fault in faults(heard, 15):
        with spoiling(api, fault):
            found = account(good)
        assert_storable(rows_of(found.account), fault)
        if fault.is_whole:
            kept = {row for row in rows_of(found.account) if type(row) is not type(good.tables[0])}
            assert kept == set(rows_of(good)) - set(good.tables), fault
            assert {t[:-1] for t in found.account.tables} == {t[:-1] for t in good.tables}, fault


@pytest.mark.parametrize("name", ["alation", "collibra"])
def test_nonsense_for_a_glossary_removes_no_term(drafted, monkeypatch, name):
    with (
        serving(AlationServer() if name == "alation" else CollibraServer(), monkeypatch) as server,
        Workspace(find_project(drafted.root)) as workspace,
    ):
        if name == "alation":
            server.lists["term"] = [{"id": 1, "title": "Tax Id", "description": "For taxes."}]
        else:
            server.write(server.add("Tax Id", TERM), DEFINITION, "For taxes.")
        with spoiling(server) as heard:
            assert pull_terms([name], workspace.store) == []
        for fault in faults(heard, 2):
            pull_terms([name], workspace.store)
            with spoiling(server, fault):
                pull_terms([name], workspace.store)
            terms = [(t.name, t.definition) for t in kept_terms([name], workspace.store)]
            assert terms == [("Tax Id", "For taxes.")] or (terms and not fault.is_whole), fault
