import pytest
from fivetran_lineage.dbt.artifacts import read_catalog, read_manifest
from fivetran_lineage.dbt.reader import read_project

#: What dbt leaves of `ref('a')` when it defers: the dependency, and another table's name.
ON_A = {"depends_on": {"nodes": ["model.shop.a"]}, "raw_code": "select * from {{ ref('a') }}"}


def test_a_deferred_model_is_the_table_that_is_really_read(project):
    project.model("a", "select amount as total from {orders}")
    project.model("b", "select * from db.prod.a", **ON_A)
    found = project.read()
    assert found.into("b.total") == ["db.prod.a.total identity"]
    assert found.into("db.prod.a.total") == ["orders.amount identity"]
    assert found.table("db.prod.a").is_foreign
    assert found.graph.gaps == []


def test_sql_that_was_compiled_without_deferral_reaches_the_same_table(project):
    project.model("a", "select amount as total from {orders}")
    project.model("b", "select * from db.prod.a", **ON_A)
    project.model("c", "select * from {a}")
    found = project.read()
    assert found.into("c.total") == ["db.prod.a.total identity"]

    manifest, catalog = read_manifest(project.manifest_path), read_catalog(project.catalog_path)
    read_project(manifest, catalog)
    assert read_project(manifest, catalog).graph == found.graph


@pytest.mark.parametrize("name", ['"DB"."PROD"."A"', "`db`.`prod`.`a`"])
def test_the_copy_is_found_in_quotes(project, name):
    project.adapter = "bigquery" if "`" in name else "snowflake"
    project.model("a", "select id from {orders}")
    project.model("b", f"select id from {name}", **ON_A)
    assert project.read().table("db.prod.a").node_id == "model.shop.a"


def test_a_copy_whose_name_holds_that_of_the_model(project):
    project.model("a", "select id from {orders}")
    project.model("b", "select id from prod_db.main.a", **ON_A)
    assert project.read().into("prod_db.main.a.id") == ["orders.id identity"]


def test_a_ref_that_only_jinja_uses_moves_nothing(project):
    project.source("namesake", "id", identifier="a", schema="other")
    project.model("a", "select id from {orders}")
    project.model("b", "select id from db.other.a", **ON_A)
    project.model("c", "select id from db.prod.a", depends_on=ON_A["depends_on"])
    project.model("d", "select id from main.a", **ON_A)
    found = project.read()
    assert found.table("a").node_id == "model.shop.a"
    assert (found.gaps("b"), found.gaps("d")) == ("", "")


def test_a_copy_with_another_alias_is_a_gap(project):
    project.model("a", "select id from {orders}", alias="ann_a")
    project.model("b", "select id from db.prod.a", **ON_A)
    assert "refers to model.shop.a" in project.read().gaps("b")


def test_a_model_that_compares_both_copies_moves_neither(project):
    project.model("a", "select id from {orders}")
    project.model("b", "select id from {a} union all select id from db.prod.a")
    found = project.read()
    assert found.into("b.id") == ["a.id identity", "db.prod.a.id identity"]
    assert found.table("db.prod.a").kind == "external"


def test_a_test_of_a_deferred_model(project):
    project.model("a", "select id from {orders}")
    project.test("t", "select id from db.prod.a", **ON_A)
    assert project.read().reads("t") == ["db.prod.a", "db.prod.a.id"]


def test_a_deferred_model_of_this_package(project):
    project.model("a", "select 1 as id", package_name="fivetran_lineage")
    project.model("b", "select id from db.prod.a", **ON_A)
    assert project.read().into("b.id") == ["db.prod.a.id identity"]


def test_before_dbt_1_8_the_node_itself_is_replaced(project):
    project.version = 10
    project.model("a", "select id from {orders}", schema="prod", deferred=True)
    project.model("b", "select * from {a}")
    found = project.read()
    assert found.into("b.id") == ["db.prod.a.id identity"]
    assert found.table("db.prod.a").is_foreign
