"""Models of every kind, and the ways in which they name one another."""

import pytest

from tests.support.manifests import Artifacts


@pytest.mark.parametrize("version", range(7, 13))
@pytest.mark.parametrize(
    "adapter", ["snowflake", "duckdb", "bigquery", "postgres", "redshift", "databricks", "novel"]
)
def test_a_project_of_each_version_and_adapter(tmp_path, adapter, version):
    project = Artifacts(tmp_path, adapter, version)
    project.source("orders", "id amount status")
    project.seed("rates", "status rate")
    project.model("paid", "select * from {orders} where amount > 0", materialized="ephemeral")
    sql = "select id, amount * rate as tax, 1 as one from {paid} join {rates} using (status)"
    project.model("taxes", sql, "id tax one")
    project.generic_test("relationships", "taxes", "id", to="orders", field="id")
    found = project.read()
    assert found.columns("taxes") == {"id": "traced", "tax": "traced", "one": "constant"}
    assert found.into("taxes.tax") == ["paid.amount transformation", "rates.rate transformation"]
    assert found.into("taxes") == ["paid.status join", "rates.status join"]
    assert found.into("paid") == ["orders.amount filter"]
    assert found.columns("rates") == {"status": "origin", "rate": "origin"}
    assert found.reads("relationships_taxes") == ["orders", "orders.id", "taxes", "taxes.id"]
    assert found.graph.gaps == []


def test_models_that_were_never_built_get_their_columns_in_dependency_order(project):
    project.model("a", "select id, amount as total from {orders}")
    project.model("b", "select * from {a}")
    project.model("c", "select * from {b}")
    project.sections["nodes"] = dict(reversed(project.sections["nodes"].items()))
    found = project.read()
    assert found.columns("c") == {"id": "traced", "total": "traced"}
    assert found.into("c.total") == ["b.total identity"]
    assert found.graph.gaps == []


def test_an_alias_and_an_identifier_name_the_table(project):
    project.source("people", "id", identifier='"Person"')
    project.catalog["sources"]["source.shop.raw.people"]["metadata"]["name"] = "Person"
    project.model("stg_people", "select * from {people}", "id", alias="customers")
    project.model("b", "select id from {stg_people}")
    found = project.read()
    assert found.into("b.id") == ["customers.id identity"]
    assert found.into("customers.id") == ["person.id identity"]
    assert found.table("customers").node_id == "model.shop.stg_people"


def test_upper_case_artifacts_match_lower_case_sql(project):
    project.model("A", "select * from db.raw.orders", "id amount", database="DB", schema="MAIN")
    project.model("b", "select AMOUNT from db.main.a")
    found = project.read()
    assert found.into("b.amount") == ["a.amount identity"]
    assert found.column("a.amount").name == "AMOUNT"
    assert found.graph.gaps == []


def test_an_adapter_without_databases(tmp_path):
    project = Artifacts(tmp_path, "spark")
    project.source("orders", "id", database=None)
    project.model("a", "select * from {orders}", "id", database=None)
    assert project.read().into("main.a.id") == ["raw.orders.id identity"]


def test_nested_ephemeral_models_are_nodes_and_are_not_bypassed(project):
    project.model("a", "select id, amount from {orders} where status = 1", materialized="ephemeral")
    project.model("b", "select id as key from {a}", materialized="ephemeral", alias="bee")
    project.model("c", "select * from {b}", "key")
    found = project.read()
    assert found.into("c.key") == ["bee.key identity"]
    assert found.into("bee.key") == ["a.id identity"]
    assert (found.into("c"), found.into("bee")) == ([], [])
    assert found.reads("c") == ["bee"]


def test_an_ephemeral_model_with_the_name_of_its_source(project):
    project.source("landed", "id email", schema="main", identifier="users")
    project.model("users", "select md5(email) as email from {landed}", materialized="ephemeral")
    project.model("b", "select * from {users}")
    found = project.read()
    assert found.table("users").kind == "source"
    assert found.into("__dbt__cte__users.email") == ["users.email transformation"]
    assert found.into("b.email") == ["__dbt__cte__users.email identity"]


def test_an_ephemeral_model_ignores_the_table_that_it_once_was(project):
    project.model("a", "select id from {orders}", "id old", materialized="ephemeral")
    assert project.read().columns("a") == {"id": "traced"}


def test_a_source_on_a_table_that_dbt_builds_leads_to_the_model(project):
    project.model("a", "select id from {orders}")
    docs = {"id": {"name": "id", "meta": {"pii": True}}}
    project.source("copy", schema="main", identifier="a", columns=docs)
    project.model("b", "select * from {copy}")
    found = project.read()
    assert found.into("b.id") == ["a.id identity"]
    assert found.table("a").kind == "model"
    assert found.column("a.id").declared_pii == "personal"


def test_two_models_with_one_id_are_reported(project):
    project.model("a", "select id from {orders}", alias="x")
    project.model("b", "select amount from {orders}", alias="X")
    assert "model.shop.a builds a table of the same id" in project.read().gaps("x")


@pytest.mark.parametrize("built", [None, "id updated_at"])
def test_an_incremental_model_reads_itself(project, built):
    sql = """select id, updated_at from {orders}
        where updated_at > (select max(updated_at) from {this})"""
    project.model("a", sql, built, materialized="incremental")
    found = project.read()
    assert found.into("a") == ["a.updated_at filter", "orders.updated_at filter"]
    assert found.reads("a") == ["a", "orders"]
    assert found.graph.gaps == []


def test_a_star_over_itself_takes_its_columns_from_the_other_branch(project):
    sql = "select id, amount as total from {orders} union all select * from {this}"
    project.model("a", sql, materialized="incremental")
    found = project.read()
    assert found.into("a.total") == ["a.total identity", "orders.amount identity"]
    assert found.graph.gaps == []


def test_reading_itself_does_not_make_a_dynamic_pivot_known(project):
    sql = """select 1 as one, p.*
        from (select * from {orders} pivot (sum(amount) for status in (any))) p
        where p.id > (select max(one) from {this})"""
    project.model("a", sql, materialized="incremental")
    project.model("b", "select * from {a}")
    assert "not all known" in project.read().gaps("b")


def test_a_model_that_adds_to_its_own_star_does_not_grow(project):
    project.model("a", "select *, 1 as one from {this}", materialized="incremental")
    found = project.read()
    assert list(found.columns("a")) == ["one"]
    assert "depend on themselves" not in found.gaps("a")


@pytest.mark.parametrize("name", ["db.main.a", "main.a", "a", '"DB"."MAIN"."A"'])
def test_a_hard_coded_name_of_a_later_model(project, name):
    project.model("b", f"select * from {name}")
    project.model("a", "select amount as total from {orders}")
    found = project.read()
    assert found.into("b.total") == ["a.total identity"]
    assert found.reads("b") == ["a"]
    assert found.graph.gaps == []


def test_a_long_chain_of_hard_coded_names_in_reverse(project):
    for number in range(60, 0, -1):
        project.model(f"m{number}", f"select * from db.main.m{number - 1}")
    project.model("m0", "select id from {orders}")
    found = project.read()
    assert found.into("m60.id") == ["m59.id identity"]
    assert found.graph.gaps == []


def test_a_circle_of_hard_coded_names(project):
    project.model("a", "select id from {orders} where id not in (select id from db.main.b)")
    project.model("b", "select * from {a}")
    found = project.read()
    assert found.into("a") == ["b.id filter", "orders.id filter"]
    assert found.into("b.id") == ["a.id identity"]
    assert found.graph.gaps == []


def test_a_circle_that_never_settles_is_a_gap(project):
    project.model("a", "select 1 as one, * from db.main.b")
    project.model("b", "select * from {a}")
    found = project.read()
    assert "depend on themselves" in found.gaps("a") + found.gaps("b")


def test_a_table_that_the_project_does_not_know_is_external(project):
    project.model("a", "select x.name from other.place.things as x")
    found = project.read()
    assert found.into("a.name") == ["other.place.things.name identity"]
    assert found.table("other.place.things").kind == "external"
    assert found.columns("other.place.things") == {"name": "origin"}


def test_a_python_model_has_table_edges_and_gaps(project):
    code = "def model(dbt, session):\n    return dbt.source('raw', 'orders')  # {orders}"
    project.model("scores", code, "id score", language="python")
    project.model("b", "select score from {scores}")
    found = project.read()
    assert found.into("scores") == ["orders transformation"]
    assert "Python" in found.gaps("scores")
    assert found.columns("scores") == {"id": "gap", "score": "gap"}
    assert found.into("b.score") == ["scores.score identity"]


def test_a_column_read_from_an_unbuilt_python_model_is_not_called_missing(project):
    project.model("scores", "pass  # {orders}", language="python")
    project.model("b", "select score from {scores}")
    assert project.read().gaps("scores.score") == "its model could not be traced"


def test_a_model_of_another_project(project):
    stub = {"package_name": "core", "original_file_path": "", "raw_code": "", "schema": "core"}
    project.model("people", None, **stub)
    project.model("a", "select name from {people}")
    found = project.read()
    assert found.into("a.name") == ["db.core.people.name identity"]
    assert found.table("db.core.people").is_foreign
    assert "another project" in found.gaps("db.core.people")


def test_a_ref_to_a_model_that_the_manifest_lacks(project):
    project.model("a", "select name from db.core.people", depends_on={"nodes": ["model.core.p"]})
    found = project.read()
    assert found.into("a.name") == ["db.core.people.name identity"]
    assert "model.core.p" in found.gaps("a")


def test_this_packages_own_models_are_left_out(project):
    project.model("lineage__gaps", "select 1 as reason", package_name="fivetran_lineage")
    project.model("a", "select reason from {lineage__gaps}")
    found = project.read()
    assert found.table("lineage__gaps").kind == "external"
    assert found.into("a.reason") == ["lineage__gaps.reason identity"]


def test_the_fields_of_a_bigquery_struct(tmp_path):
    project = Artifacts(tmp_path, "bigquery")
    types = {"id": "INT64", "home": "STRUCT<`city` STRING>", "home.city": "STRING"}
    project.source("people", types)
    project.model("a", "select * from {people}", types)
    project.model("b", "select home.* from {a}")
    found = project.read()
    assert list(found.columns("a")) == ["id", "home"]
    assert found.into("b.city") == ["a.home transformation"]
    assert found.graph.gaps == []


@pytest.mark.parametrize("is_built", [True, False])
def test_a_wildcard_matches_no_ephemeral_model(tmp_path, is_built):
    project = Artifacts(tmp_path, "bigquery")
    project.source("hits", "a b")
    project.model("day_1", "select a from {hits}", "a" if is_built else None)
    project.model("day_draft", "select a, b from {hits}", materialized="ephemeral")
    project.model("days", "select * from `db.main.day_*`")
    found = project.read()
    assert found.reads("days") == ["day_1"]
    assert found.columns("days") == {"a": "traced"} and not found.graph.gaps
