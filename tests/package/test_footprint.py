"""What the package adds to a project."""

import json
import shutil

import pytest

from tests.support.dbt_project import DbtProject
from tests.support.shop import STORE

RELATIONS = "select table_name from information_schema.tables where table_schema = '{}'"


def test_few_relations_and_tests(built_shop, shop):
    models, store = (shop.values(RELATIONS.format(each)) for each in ("main_lineage", STORE))
    assert len(models) <= 24 and len(models) + len(store) <= 55
    manifest = json.loads((built_shop.root / "target" / "manifest.json").read_text())
    nodes = [*manifest["nodes"].values(), *manifest["unit_tests"].values()]
    assert {
        node["name"]
        for node in nodes
        if node["resource_type"] != "model" and node["package_name"] == "fivetran_lineage"
    } == {"fivetran_lineage_ambiguous_tables", "fivetran_lineage_open_findings"}


def test_another_target_modifies_none_of_our_nodes(shop):
    shutil.copytree(shop.root / "target", shop.root / "production")
    output = {"type": "duckdb", "path": "pull_requests.duckdb", "schema": "pr_7"}
    shop.write("profiles.yml", {"shop": {"target": "ci", "outputs": {"ci": output}}})
    listed = shop.dbt("ls", "-q", "-s", "state:modified+", "--state", "production")
    # dbt does count the shop's own sources as modified, since they follow the target's database.
    assert "source:shop.app.orders" in listed and "fivetran_lineage" not in listed


def test_the_relations_of_former_models_are_dropped(shop):
    before = sorted(shop.values(RELATIONS.format("main_lineage")))
    former = "main_lineage.int_fivetran_lineage__"
    shop.execute(
        f"create table {former}landed_tables (id int); create table {former}dbt_sources (id int)",
        f"create view {former}orphans as select 1; create table {former}my_notes (id int)",
    )
    shop.dbt("run", "--select", "int_fivetran_lineage__store")
    after = sorted(shop.values(RELATIONS.format("main_lineage")))
    assert after == sorted([*before, ("int_fivetran_lineage__my_notes",)])


@pytest.mark.slow
def test_a_project_without_a_platform_connector_is_healthy(tmp_path):
    project = DbtProject(tmp_path)
    output = project.dbt("build", "--warn-error", "--threads", "4")
    assert output.count("no Fivetran Platform Connector in warehouse.fivetran_metadata") == 1
