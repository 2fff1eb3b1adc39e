"""DataHub, against a server on loopback that replaces whole aspects, as DataHub does."""

import pytest
from fivetran_lineage.integrations.catalogs.shared.memory import Memory

from tests.support.exports import FilterExport
from tests.support.server import JsonServer
from tests.support.vendors import judge, needs_vendors

ODD = FilterExport.ODD
PEOPLE = "urn:li:dataset:(urn:li:dataPlatform:snowflake,db.main.people,PROD)"
SOURCE = "urn:li:dataset:(urn:li:dataPlatform:postgres,shop.public.Customer,PROD)"
JOB = "urn:li:dataJob:(urn:li:dataFlow:(dbt-fivetran-lineage,shop,PROD),db.main.people)"


class Hub(JsonServer):
    def __init__(self):
        super().__init__()
        self.held, self.versions, self.written = {}, {}, []
        self.refuses, self.after_read = None, {}

    def put(self, urn, **aspects):
        for name, value in aspects.items():
            self.held.setdefault(urn, {"datasetKey": {}})[name] = value
            self.versions[urn, name] = self.versions.get((urn, name), 0) + 1

    def answer(self, request):
        if request.headers.get("authorization") != "Bearer secret-token":
            return 401, {}, {}
        if "/batchGet" in request.path:
            found = [self.read(**each) for each in request.body if each["urn"] in self.held]
            for urn in self.after_read.keys() & {each["urn"] for each in request.body}:
                self.put(urn, **self.after_read.pop(urn))
            return 200, found, {}
        aspects = [(e["urn"], n, a) for e in request.body for n, a in e.items() if n != "urn"]
        for urn, name, aspect in aspects:
            if aspect["headers"]["If-Version-Match"] != str(self.versions.get((urn, name), -1)):
                return 412, {}, {}
            if urn == self.refuses:
                return 400, {}, {}
        for urn, name, aspect in aspects:
            self.put(urn, **{name: aspect["value"]})
        self.written.append((request.path, request.body))
        return 200, [], {}

    def read(self, urn, **names):
        return {"urn": urn} | {
            name: {"value": value, "systemMetadata": {"version": self.versions.get((urn, name))}}
            for name, value in self.held[urn].items()
            if name in names
        }

    def column(self):
        return self.held[PEOPLE]["editableSchemaMetadata"]["editableSchemaFieldInfo"][0]


@pytest.fixture
def hub(monkeypatch):
    hub = Hub()
    monkeypatch.setenv("DATAHUB_GMS_URL", hub.url)
    monkeypatch.setenv("DATAHUB_GMS_TOKEN", "secret-token")
    yield hub
    hub.stop()


def test_all_is_sent_once_then_changed_retired_and_brought_back(drafted, hub):
    sample = FilterExport(drafted, "datahub")
    assert sample.publish().errors == [] and not sample.publish().requests
    hop = hub.held[JOB]["dataJobInputOutput"]["fineGrainedLineages"][1]
    assert hop["upstreams"][0].endswith("db.shop.customers,PROD),email)")
    assert '"to"%2C %28é%29' in hop["downstreams"][0]
    assert hub.column()["glossaryTerms"]["terms"][0]["urn"] in hub.held
    sample.note(description="New.")
    assert len(sample.publish().requests) == 1 and hub.column()["description"] == "New."
    sample.note(pii_handling="hashed")
    sample.publish()
    tags = [each["tag"] for each in hub.column()["globalTags"]["tags"]]
    assert tags == ["urn:li:tag:pii:email", "urn:li:tag:pii_handling:hashed"]
    datasets, sample.export.datasets = sample.export.datasets, []
    sample.publish()
    assert hub.held[JOB]["status"] == hub.held[SOURCE]["status"] == {"removed": True}
    assert "status" not in hub.held[PEOPLE] and "description" not in hub.column()
    assert hub.column()["globalTags"]["tags"] == []
    sample.export.datasets = datasets
    sample.publish()
    assert hub.held[JOB]["status"] == hub.held[SOURCE]["status"] == {"removed": False}


def test_what_an_interrupted_run_retired_comes_back(drafted, hub, monkeypatch):
    sample = FilterExport(drafted, "datahub")
    sample.publish()
    datasets, sample.export.datasets = sample.export.datasets, []
    with monkeypatch.context() as patch:
        patch.setattr(Memory, "remember", lambda *_: None)  # As if killed before it could save.
        sample.publish()
    assert hub.held[JOB]["status"] == hub.held[SOURCE]["status"] == {"removed": True}
    sample.export.datasets = datasets
    assert not sample.publish().errors
    assert hub.held[JOB]["status"] == hub.held[SOURCE]["status"] == {"removed": False}
    assert hub.column()["description"] == "An address." and not sample.publish().requests


def test_what_others_wrote_survives_even_between_our_read_and_write(drafted, hub):
    sample, tag = FilterExport(drafted, "datahub"), {"tag": "urn:li:tag:pii:email"}
    column = {"fieldPath": ODD.lower(), "description": "By Ann.", "globalTags": {"tags": [tag]}}
    hub.put(PEOPLE, upstreamLineage={"upstreams": ["theirs"]})
    hub.put(SOURCE, schemaMetadata={"hash": ""})
    hub.after_read[PEOPLE] = {"editableSchemaMetadata": {"editableSchemaFieldInfo": [column]}}
    report = sample.publish()
    assert "someone else wrote" in report.warnings[0] and not report.errors
    hub.put(PEOPLE, editableDatasetProperties={"description": "By Bo."})
    sample.export.datasets = []
    sample.publish()
    assert column.items() <= hub.column().items()
    assert hub.held[PEOPLE]["editableDatasetProperties"] == {"description": "By Bo."}
    assert hub.held[PEOPLE]["upstreamLineage"] == {"upstreams": ["theirs"]}
    assert hub.held[SOURCE] == {"datasetKey": {}, "schemaMetadata": {"hash": ""}}


def test_a_dataset_that_only_got_its_columns_from_us_is_not_retired(drafted, hub):
    sample = FilterExport(drafted, "datahub")
    hub.put(SOURCE, status={"removed": False})
    sample.publish()
    sample.export.datasets = []
    sample.publish()
    assert hub.held[SOURCE]["schemaMetadata"] and not hub.held[SOURCE]["status"]["removed"]


def test_a_dry_run_a_rejected_item_and_a_bad_token(drafted, hub, monkeypatch):
    sample, hub.refuses = FilterExport(drafted, "datahub"), JOB
    assert sample.publish().errors == [f"datahub rejected job {JOB} (HTTP 400)."]
    hub.refuses = None
    assert [[e["urn"] for e in request.body] for request in sample.publish().requests] == [[JOB]]
    hub.requests.clear()
    monkeypatch.setenv("DATAHUB_GMS_TOKEN", "wrong-token")
    said = drafted.lineage("publish", "datahub", "--allow-retire", code=1).err
    assert "DATAHUB_GMS_TOKEN" in said and "wrong-token" not in said and len(hub.requests) == 1
    monkeypatch.delenv("DATAHUB_GMS_URL")
    assert "fineGrainedLineages" in drafted.lineage("publish", "datahub", "--dry-run").out


@needs_vendors
def test_datahubs_own_classes_take_every_write_and_make_the_same_names(drafted, hub):
    drafted.lineage("review", "approve", "--all")
    drafted.lineage("publish", "datahub")
    settings = {"env": "dev", "platform_instance": "Eu", "sources": {"shop": "app"}}
    drafted.write("lineage.yml", {"publish": {"datahub": settings}})
    FilterExport(drafted, "datahub").publish()
    columns = [
        ["snowflake", "db.main.people", "Eu", "DEV", ODD.lower()],
        ["postgres", "app.public.Customer", None, "DEV", "Email"],
    ]
    verdict = judge("datahub", {"writes": hub.written, "columns": columns})
    hops = [
        hop
        for aspects in hub.held.values()
        for hop in aspects.get("dataJobInputOutput", {}).get("fineGrainedLineages", [])
    ]
    assert verdict["faults"] == []
    assert set(verdict["urns"]) <= {
        u for hop in hops for u in hop["upstreams"] + hop["downstreams"]
    }
    wrong = [{"status": {"value": {"removed": "yes"}}}, {"status": {"value": {"gone": True}}}]
    writes = [["/openapi/v3/entity/dataJob?async=false", [{"urn": JOB} | w]] for w in wrong]
    assert len(judge("datahub", {"writes": writes, "columns": []})["faults"]) == 2
