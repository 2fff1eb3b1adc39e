"""Neo4j's driver against a stand-in for Bolt, and with the vendors against a Cypher engine."""

import csv

import pytest

from tests.support.bolt_server import BoltServer
from tests.support.exports import FilterExport
from tests.support.vendors import judge, needs_vendors

ODD = FilterExport.ODD
COLUMN = f"db.main.people.{ODD.lower()}"


@pytest.fixture
def bolt(monkeypatch):
    bolt = BoltServer()
    monkeypatch.setenv("NEO4J_URI", bolt.uri)
    monkeypatch.setenv("NEO4J_PASSWORD", "secret-password")
    yield bolt
    bolt.stop()


def sent(bolt, sample):
    bolt.ran = []
    assert sample.publish().errors == []
    return bolt.ran


def test_rows_are_parameters_and_only_changes_are_sent(drafted, bolt):
    sample = FilterExport(drafted, "neo4j")
    first = sent(bolt, sample)
    assert len(first) == 10 and not any("people" in statement for statement, _ in first)
    assert sent(bolt, sample) == []
    sample.note(description="New.")
    ((_, parameters),) = sent(bolt, sample)
    assert [(row["name"], row["description"]) for row in parameters["rows"]] == [(ODD, "New.")]
    sample.export.datasets.remove(sample.people)
    assert all(".retired = " in s and "DELETE" not in s for s, _ in sent(bolt, sample))


def test_a_rejected_row_costs_only_itself(drafted, bolt):
    sample, code = (
        FilterExport(drafted, "neo4j"),
        "Neo.ClientError.Schema.ConstraintValidationFailed",
    )
    bolt.fault = lambda given: any(r.get("id") == COLUMN for r in given.get("rows", [])) and code
    assert sample.publish().errors == [f"neo4j rejected LineageColumn {COLUMN} ({code})."]
    bolt.fault = lambda given: None
    assert [len(parameters["rows"]) for _, parameters in sent(bolt, sample)] == [1]


def test_a_bad_password_or_address_stops_it(drafted, bolt, monkeypatch):
    monkeypatch.setenv("NEO4J_PASSWORD", "wrong-password")
    said = drafted.lineage("publish", "neo4j", code=1).err
    assert "NEO4J_PASSWORD" in said and "wrong-password" not in said and "own words" not in said
    monkeypatch.setenv("NEO4J_URI", bolt.uri.replace("//", "//ann:hidden@"))
    said = drafted.lineage("publish", "neo4j", code=2).err
    assert "NEO4J_URI is not" in said and "hidden" not in said
    monkeypatch.setenv("NEO4J_URI", bolt.uri)
    monkeypatch.setattr(
        "fivetran_lineage.integrations.catalogs.neo4j.catalog.is_loopback", lambda host: False
    )
    assert "neo4j+s://" in drafted.lineage("publish", "neo4j", code=2).err


def test_a_dry_run_and_import_files_need_no_server(drafted):
    assert "UNWIND $rows" in drafted.lineage("publish", "neo4j", "--dry-run").out
    drafted.write("lineage.yml", {"publish": {"neo4j": {"folder": "graph"}}})
    sample = FilterExport(drafted, "neo4j")
    assert [len(sample.publish().requests) for _ in range(2)] == [9, 0]

    def read(name):
        with (drafted.root / "graph" / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    columns = {row["id:ID(LineageColumn)"]: row for row in read("LineageColumn.csv")}
    assert (columns[COLUMN]["name"], columns[COLUMN]["pii_class"]) == (ODD, "email")
    assert {row[":END_ID(LineageColumn)"] for row in read("FLOWS_TO.csv")} < columns.keys()


@needs_vendors
def test_a_cypher_engine_runs_every_statement_through_the_official_driver(drafted, bolt):
    sample, steps, expected = FilterExport(drafted, "neo4j"), [], {}

    def then(statement, rows=()):
        expected[len(steps)] = list(rows)
        steps.append([statement, {"id": COLUMN}])

    column = "MATCH (c:LineageColumn {id: $id})"
    flows = "MATCH ()-[r:FLOWS_TO]->() RETURN r.retired AS x, count(r) ORDER BY x"
    steps += sent(bolt, sample) * 2
    path = "MATCH (a)-[:FLOWS_TO*2]->(c) MATCH (t)-[:HAS_COLUMN]->(c) MATCH (c)-[:MEANS]->(m)"
    names = [["Email", ODD, "PEOPLE", "Email address"]]
    then(f"{column} {path} RETURN a.name, c.name, t.name, m.name", names)
    then(flows, [[False, 4]])
    sample.note(description="Second.")
    steps += sent(bolt, sample)
    then(f"{column} RETURN c.description", [["Second."]])
    then(f"{column} SET c.description = 'By Ann.'")
    then(f"{column} MATCH (a)-[:FLOWS_TO]->(c) CREATE (a)-[:FLOWS_TO {{role: 'identity'}}]->(c)")
    sample.note(description="Third.")
    expected[len(steps)] = [[COLUMN]]
    steps += sent(bolt, sample)
    then("MATCH (t:LineageTable {id: 'db.shop.customers'}) SET t.projects = t.projects + ['b']")
    datasets, sample.export.datasets, sample.export.terms = sample.export.datasets, [], {}
    steps += sent(bolt, sample)
    then(f"{column} RETURN c.description, c.retired", [["By Ann.", True]])
    then("MATCH (t:LineageTable) WHERE NOT t.retired RETURN t.id", [["db.shop.customers"]])
    then("MATCH ()-[r:FLOWS_TO]->() WHERE r.retired RETURN count(r)", [[4]])
    sample.export.datasets = datasets
    steps += sent(bolt, sample)
    then(flows, [[False, 4], [None, 1]])
    bolt.ran = []
    drafted.lineage("publish", "neo4j", "--allow-retire")
    *results, refused = judge("neo4j", [*steps, *bolt.ran, ["MERGE (n:LineageTable", {}]])
    assert [each for each in results if isinstance(each, str)] == [] and "SyntaxError" in refused
    assert {step: results[step] for step in expected} == expected
