"""What catalogs are told of a graph that reaches beyond dbt."""

import json
from types import SimpleNamespace

from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Dependency, Graph, Kind, Table
from fivetran_lineage.integrations.catalogs.shared.merging import hops_by_source
from fivetran_lineage.integrations.export import datasets_of
from fivetran_lineage.integrations.publisher import PublishContext
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.pipeline.publish.job import publisher_for
from fivetran_lineage.pipeline.review.loops import Loops
from fivetran_lineage.workspace.workspace import Workspace

CATALOGS = "alation atlan collibra datahub horizon neo4j openlineage openmetadata unity"
SHEET = "sheet://Plan"


def planned(shop, *edges):
    """The datasets, and each catalog's requests, once a person has added these edges."""
    added = [{"from": a, "to": b, "author": "Ann", "reason": "Known"} for a, b in edges]
    shop.write("edges.yml", {"edges": added})
    shop.lineage("ingest", "manual", str(shop.root / "edges.yml"))
    with Workspace(find_project(shop.root), read_only=True) as each:
        context = PublishContext(each.records, each.settings, each.project, each.target)
        plans = {
            name: [request.body for request in publisher_for(name, context).plan().requests]
            for name in CATALOGS.split()
        }
        return {dataset.id: dataset for dataset in context.export.datasets}, plans


def pairs(dataset):
    return {(hop.from_field.id, to) for _, hops in hops_by_source(dataset) for to, hop in hops}


def test_a_name_that_fits_no_table_is_joined_up_and_never_sent(drafted):
    ((database,),) = drafted.values("select current_database()")
    datasets, plans = planned(
        drafted,
        ("sheet://In/x", "scratch_one.x"),
        ("scratch_one.x", f"{database}.main.scratch_two.x"),
        (f"{database}.main.scratch_two.x", f"{SHEET}/a"),
        ("far.away.kept.y", f"{SHEET}/b"),
    )
    assert pairs(datasets[SHEET]) == {("sheet://In/x", "a"), ("far.away.kept.y", "b")}
    assert "scratch_" not in json.dumps(plans)


def test_a_field_made_of_its_siblings_has_lineage_and_no_table_reads_itself(drafted, monkeypatch):
    # Another system may report such a circle, though a person may not add one.
    monkeypatch.setattr(Loops, "refuse", lambda *_: None)
    circle = [(f"{SHEET}/{a}", f"{SHEET}/{b}") for a, b in ("ab", "bc", "ca")]
    datasets, plans = planned(drafted, ("sheet://In/x", f"{SHEET}/a"), *circle)
    assert pairs(datasets[SHEET]) == {("sheet://In/x", name) for name in "abc"}
    for events in (plans["horizon"], plans["openlineage"][-1]):
        (event,) = (e for e in events if e["outputs"] and e["outputs"][0]["namespace"] == SHEET)
        assert [each["namespace"] for each in event["inputs"]] == ["sheet://In"]
        assert event["outputs"][0]["facets"]["columnLineage"]["fields"].keys() == set("abc")
    (job,) = (each for each in plans["datahub"][-1] if SHEET in each["urn"])
    lineage = job["dataJobInputOutput"]["value"]
    assert lineage["inputDatasets"] == ["urn:li:dataset:(urn:li:dataPlatform:sheet,In,PROD)"]


def test_a_file_in_a_bucket_is_named_as_other_producers_name_it(drafted):
    _, plans = planned(drafted, ("s3://lake/in/a.csv/x", "gs://pond/out/b.csv/x"))
    for name in ("horizon", "openlineage"):
        assert '"namespace": "s3://lake", "name": "in/a.csv"' in json.dumps(plans[name])
    for urn in ("dataPlatform:s3,lake/in/a.csv,PROD", "dataPlatform:gcs,pond/out/b.csv,PROD"):
        assert urn in json.dumps(plans["datahub"])


def exported(kinds, *reads):
    graph = Graph()
    graph.tables |= {id: Table(id, kind, id) for id, kind in kinds.items()}
    graph.dependencies += [Dependency(*each) for each in reads]
    records = SimpleNamespace(index=Index(graph), catalog={}, texts={})
    return {d.id: [each.id for each in d.upstream] for d in datasets_of(records, "duckdb")}


def test_a_job_that_reads_and_writes_a_table_makes_no_loop():
    kinds = {"a.b.c": Kind.SOURCE, "airflow://j": Kind.JOB}
    assert exported(kinds, ("a.b.c", "airflow://j"), ("airflow://j", "a.b.c")) == {"a.b.c": []}
