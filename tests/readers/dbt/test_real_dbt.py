"""The artifacts that dbt itself writes."""

import shutil

import pytest
from fivetran_lineage.dbt.artifacts import read_catalog
from fivetran_lineage.dbt.reader import read_artifacts

from tests.support import manifests
from tests.support.dbt_project import DbtProject

FILES = {
    "models/paid.sql": "{{ config(materialized='ephemeral', alias='paid_orders') }}\n"
    "select id, amount from {{ source('raw', 'orders') }} where status = 'paid'",
    "models/doubled.sql": "{{ config(materialized='ephemeral') }}\n"
    "with p as (select * from {{ ref('paid') }}) select id, amount * 2 as amount from p",
    "models/totals_v1.sql": "select amount as total from {{ ref('paid') }}",
    "models/totals_v2.sql": "-- A comment comes first.\n"
    "with d as (select * from {{ ref('doubled') }}) select id, amount as total from d",
    "models/report.sql": "select total from {{ ref('totals', v=1) }}\n"
    "union all select total from {{ ref('totals') }}",
    "models/schema.yml": """
sources:
  - name: raw
    tables:
      - name: orders
        columns:
          - name: id
            config: {tags: [pii]}
            data_tests:
              - relationships: {arguments: {to: "ref('report')", field: total}}
models:
  - {name: totals, latest_version: 2, versions: [{v: 1}, {v: 2}]}
snapshots:
  - name: history
    relation: source('raw', 'orders')
    config: {unique_key: id, strategy: check, check_cols: [status], hard_deletes: new_record}
""",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = DbtProject(tmp_path_factory.mktemp("shop"))
    (project.root / "packages.yml").unlink()
    (project.root / "dbt_packages" / "fivetran_lineage").unlink()
    for path, text in FILES.items():
        project.write(path, text)
    project.execute(
        "create schema raw", "create table raw.orders (id int, amount int, status text)"
    )
    project.dbt("build")
    project.dbt("docs", "generate")
    shutil.copytree(project.root / "target", project.root / "state")
    return project


def read(folder, catalog=None):
    graph = read_artifacts(folder / "manifest.json", catalog, use_cache=False)
    manifests.check_graph(graph, read_catalog(catalog) if catalog else {})
    return graph


def into(graph, target):
    edges = (edge for edge in graph.edges if edge.to_id == f"warehouse.{target}")
    return sorted(f"{edge.from_id.removeprefix('warehouse.')} {edge.role}" for edge in edges)


def test_versions_ephemerals_and_a_yaml_snapshot(shop):
    graph = read(shop.root / "state", shop.root / "state" / "catalog.json")
    assert into(graph, "main.report.total") == [
        "main.totals_v1.total identity",
        "main.totals_v2.total identity",
    ]
    assert into(graph, "main.totals_v1.total") == ["main.paid_orders.amount identity"]
    assert into(graph, "main.totals_v2.total") == ["main.doubled.amount identity"]
    assert into(graph, "main.totals_v2") == []
    assert into(graph, "main.doubled.amount") == ["main.paid_orders.amount transformation"]
    assert into(graph, "main.history.amount") == ["raw.orders.amount identity"]
    assert into(graph, "main.history") == ["raw.orders.id join", "raw.orders.status filter"]
    tested = {id for id, reader in graph.dependencies if "://" in reader and id in graph.columns}
    assert tested == {"warehouse.raw.orders.id", "warehouse.main.report.total"}
    assert graph.columns["warehouse.raw.orders.id"].declared_pii == "personal"
    # So the snapshot's columns, dbt's own among them, are exactly those that dbt built.
    assert graph.gaps == []
    assert all(c.data_type for c in graph.columns.values() if c.table_id.endswith(".history"))


def test_deferral(shop):
    profile = {"type": "duckdb", "path": str(shop.warehouse), "schema": "dev"}
    shop.write("profiles.yml", {"shop": {"target": "dev", "outputs": {"dev": profile}}})
    shop.dbt("run", "--defer", "--state", "state", "--select", "report", "totals.v1")
    graph = read(shop.root / "target")
    assert into(graph, "dev.report.total") == [
        "dev.totals_v1.total identity",
        "main.totals_v2.total identity",
    ]
    assert graph.tables["warehouse.main.totals_v2"].node_id == "model.shop.totals.v2"
    assert graph.tables["warehouse.main.totals_v2"].is_foreign
    assert not graph.tables["warehouse.dev.totals_v1"].is_foreign
