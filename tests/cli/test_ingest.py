"""What other systems say, in the graph of a built project."""

import json

import pytest
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers import registry

from tests.support.llm_server import completion
from tests.support.shop import EMAIL, PEOPLE, STAGING, TOTALS

DOMAIN, SHEET = "bi://book/Domain", "bi://sheets/Domains"
GOAL = "warehouse.manual.targets.goal"


def manual(shop, name, *pairs, key="edges"):
    entries = [
        {"from": a, "to": b, "role": "identity", "author": "F", "reason": "r"} for a, b in pairs
    ]
    shop.write(name, {key: entries})
    return shop.root / name


def gaps(shop):
    return dict(shop.values("select subject_id, reason from main_lineage.lineage__gaps"))


@pytest.fixture
def with_dashboard(shop, monkeypatch):
    def read(_, flows):
        staging, book = (
            flows.table("main", "stg_customers"),
            flows.outside(Kind.DATASET, "bi", "book"),
        )
        domain = flows.column(book, "Domain")
        flows.edge(flows.column(staging, "EMAIL"), domain, Role.TRANSFORMATION, "SPLIT([email])")
        flows.edge(flows.column(staging, "tax_id"), flows.column(book, "Tax"), Role.IDENTITY)
        flows.shows(flows.outside(Kind.EXPOSURE, "bi", "sheets", "Domains"), domain)
        flows.used(flows.column(flows.table("totals"), "total"), 3, None)
        flows.ran(flows.outside(Kind.JOB, "bi", "refresh"), "failed", None)

    with monkeypatch.context() as patch:
        patch.setattr(registry, "read", read)
        shop.lineage("ingest", "tableau")
    return shop


def test_every_answer_reaches_from_the_source_to_the_dashboard(with_dashboard):
    shop = with_dashboard
    shop.lineage("run")  # A sync keeps what it did not read.
    up = shop.lineage("trace", "book.Domain", "--format", "json").json
    assert up["edges"][-1]["from"] == EMAIL
    assert SHEET in shop.lineage("trace", EMAIL, "--down", "--format", "json").json["exposures"]
    pii = f"select pii_class from main_lineage.lineage__pii where column_id = '{DOMAIN}'"
    assert shop.values(pii) == [("email",)]
    used = "select column_id, read_count from main_lineage.lineage__columns where read_count > 0"
    assert shop.values(used) == [(f"{TOTALS}.total", 3)]
    assert shop.values("from main_lineage.lineage__job_runs") == [("bi://refresh", "failed", None)]
    for kind in ("gdpr", "lineage"):
        assert "Domains" in shop.lineage("report", kind).out
    for kind in ("cost", "coverage", "quality", "soc2"):
        assert shop.lineage("report", kind).out
    plans = {t: shop.lineage("publish", t, "--dry-run").out for t in ("openlineage", "neo4j")}
    assert all("Domain" in plan and "refresh" not in plan for plan in plans.values())
    before = shop.everything()
    shop.lineage("sync")
    assert shop.everything() == before


def test_a_dashboard_is_affected_only_by_the_columns_that_it_uses(with_dashboard):
    def effects(column):
        command = ("impact", f"{STAGING}.{column}", "--change", "drop", "--format", "json")
        return {a["id"]: a["effect"] for a in with_dashboard.lineage(*command).json["affected"]}

    assert effects("email")[SHEET] == "breaks"
    unused = effects("tax_id")
    assert (unused["bi://book/Tax"], SHEET in unused) == ("breaks", False)


def test_each_origin_is_reconciled_alone_and_a_bad_read_removes_nothing(shop):
    one, two = ("sheet://a/x", GOAL, "identity"), ("sheet://b/x", GOAL, "identity")
    first, second = manual(shop, "a.yml", one[:2]), manual(shop, "b.yml", two[:2])
    shop.lineage("ingest", "manual", first, second)
    assert {one, two} <= shop.edges()
    assert GOAL not in gaps(shop)
    first.write_text("")
    assert "It is empty" in shop.lineage("ingest", "manual", first, code=2).err
    assert {one, two} <= shop.edges()
    shop.lineage("ingest", "manual", manual(shop, "a.yml", ("sheet://c/x", GOAL)))
    assert {one, two} & shop.edges() == {two}
    second.unlink()
    shop.lineage("ingest", "manual", "--forget", second)
    assert two not in shop.edges()


def test_listed_sources_run_with_sync_and_one_bad_file_costs_itself(shop):
    edge = ("sheet://a/x", GOAL, "identity")
    kept = manual(shop, "notes/a.yml", edge[:2])
    manual(shop, "notes/b.yml", ("sheet://b/x", GOAL))
    shop.write("lineage.yml", {"ingest": {"sources": [{"kind": "manual", "path": "notes"}]}})
    shop.lineage("sync")
    kept.write_text("edges: [")
    manual(shop, "notes/b.yml", ("sheet://new/x", GOAL))
    assert "not valid YAML" in shop.lineage("sync", code=1).err
    assert {edge, ("sheet://new/x", GOAL, "identity")} <= shop.edges()
    (shop.root / "lineage.yml").unlink()
    shop.lineage("sync")
    assert edge not in shop.edges()


def test_origins_that_agree_make_one_edge_and_a_person_can_suppress_one(shop):
    agreed, wrong = (f"{STAGING}.tax_id", f"{PEOPLE}.tax_id"), (f"{STAGING}.email", f"{PEOPLE}.key")
    files = manual(shop, "a.yml", agreed), manual(shop, "b.yml", wrong, key="suppress")
    shop.lineage("ingest", "manual", *files)
    into = "select from_id, evidence from main_lineage.lineage__column_edges where to_id = '{}'"
    assert shop.values(into.format(agreed[1])) == [(agreed[0], "manual")]
    assert shop.values(into.format(wrong[1])) == []


@pytest.mark.slow
def test_a_suggested_edge_stays_out_until_a_steward_approves_it_by_id(shop):
    stray = f"unmatched://{STAGING}/emial"
    edge = (f"{STAGING}.email", stray, "identity")
    shop.lineage(
        "ingest", "manual", manual(shop, "a.yml", ("stg_customers.emial", "crm://leads/mail"))
    )
    assert gaps(shop)[stray].endswith(f"Nearest: {STAGING}.email")
    shop.lineage("describe")
    shop.lineage("review", "approve", "--all")
    shop.lineage("run")
    draft = shop.text(stray, "edge")
    assert (draft["text"], draft["status"], edge in shop.edges()) == (edge[0], "pending", False)
    shop.lineage("review", "approve", draft["description_id"])
    shop.lineage("run")
    evidence = f"select evidence from main_lineage.lineage__column_edges where to_id = '{stray}'"
    assert edge in shop.edges()
    assert (shop.values(evidence), stray in gaps(shop)) == ([("inferred",)], False)
    assert shop.text(stray, "edge")["status"] == "approved"
    shop.lineage("review", "reject", draft["description_id"])
    shop.lineage("run")
    assert edge not in shop.edges()


def test_the_llm_chooses_among_the_candidates(shop, llm):
    shop.lineage(
        "ingest", "manual", manual(shop, "a.yml", ("stg_customers.emial", "crm://leads/mail"))
    )

    def first_candidate(request):
        items = request.facts["items"].items()
        return completion({key: facts.get("candidates", ["none"])[0] for key, facts in items})

    llm.script = first_candidate
    shop.lineage("describe")
    draft = shop.text(f"unmatched://{STAGING}/emial", "edge")
    assert (draft["text"], draft["author"].startswith("llm:")) == (f"{STAGING}.email", True)


@pytest.mark.slow
def test_a_column_that_has_left_the_warehouse_since_is_a_gap_only_if_it_is_used(shop):
    shop.execute("create table manual.plans (used int, unused int, kept int)")
    shop.lineage("ingest", "manual", manual(shop, "a.yml", ("plans.used", "crm://leads/plan")))
    shop.execute("alter table manual.plans drop used", "alter table manual.plans drop unused")
    shop.lineage("sync")
    of_plans = (
        "select column_name, status from main_lineage.lineage__columns where table_id like '%plans'"
    )
    assert sorted(shop.values(of_plans)) == [("kept", "origin"), ("used", "gap")]


@pytest.mark.slow
def test_data_that_goes_round_in_a_circle_stops_nothing(shop):
    shop.lineage("ingest", "manual", manual(shop, "a.yml", (f"{PEOPLE}.key", EMAIL)))
    shop.lineage("run")
    around = shop.lineage("trace", f"{PEOPLE}.key", "--format", "json").json["edges"]
    assert (f"{PEOPLE}.key", EMAIL) in {(edge["from"], edge["to"]) for edge in around}
    sources = (
        "select origin_id from main_lineage.lineage__end_to_end "
        f"where column_id = '{STAGING}.email'"
    )
    assert shop.values(sources) == [(EMAIL,)]
    pii = f"select pii_class from main_lineage.lineage__pii where column_id = '{STAGING}.email'"
    assert shop.values(pii) == [("email",)]
    assert "people" in shop.lineage("impact", EMAIL).out
    assert "people" in shop.lineage("report", "lineage").out


def test_a_bare_name_does_not_make_another_tool_fill_a_dbt_model(drafted):
    stream = {"stream": {"name": "totals", "jsonSchema": {"properties": {"total": {}}}}}
    connection = {"connectionId": "c1", "name": "Shop", "destinationId": "d1"}
    connection |= {"namespaceDefinition": "destination", "syncCatalog": {"streams": [stream]}}
    drafted.write("airbyte.json", json.dumps({"connections": [connection]}))
    drafted.write("load.sql", "insert into totals (total) select goal from manual.targets")
    before = {edge for edge in drafted.edges() if ".main.totals" in edge[1]}
    drafted.lineage("ingest", "airbyte", drafted.root / "airbyte.json")
    drafted.lineage("ingest", "sql", drafted.root / "load.sql")
    assert {edge for edge in drafted.edges() if ".main.totals" in edge[1]} == before
    gaps = {row["subject_id"]: row["reason"] for row in drafted.rows("lineage__gaps")}
    assert "does not say where" in gaps["airbyte://destinations/d1/totals"]
    assert "Nearest: warehouse.main.totals" in gaps["totals"]
