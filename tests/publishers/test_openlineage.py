"""OpenLineage events, to a server on loopback and to a file."""

import json
import re
from urllib.parse import unquote

import pytest

from tests.support.exports import FilterExport
from tests.support.server import JsonServer
from tests.support.vendors import judge, needs_vendors

ODD = FilterExport.ODD
PEOPLE = "DB.MAIN.PEOPLE"


class Consumer(JsonServer):
    """As the spec has it, a facet replaces the last one of its name."""

    def __init__(self):
        super().__init__()
        self.events, self.facets, self.jobs = [], {}, {}
        self.takes_batches, self.refuses = True, None

    def answer(self, request):
        if request.headers.get("authorization") != "Bearer secret-key":
            return 401, {}, {}
        if request.path == "/api/v1/lineage":
            return 201 if self.take(request.body) else 422, b"", {}
        if request.path != "/api/v1/lineage/batch" or not self.takes_batches:
            return 404, {}, {}
        failed = [{"index": n} for n, event in enumerate(request.body) if not self.take(event)]
        status = "partial_success" if failed else "success"
        summary = {"failed": len(failed)}
        return 200, {"status": status, "summary": summary, "failed_events": failed}, {}

    def take(self, event):
        datasets = event.get("outputs", [event.get("dataset")])
        if any(each["name"] == self.refuses for each in datasets):
            return False
        self.events.append(event)
        if event.get("eventType") == "COMPLETE":
            self.jobs[event["job"]["name"].rpartition("/")[2]] = event["inputs"]
        for each in datasets:
            facets = self.facets.get(each["name"], {}) | each["facets"]
            self.facets[each["name"]] = {k: v for k, v in facets.items() if not v.get("_deleted")}
        return True


class Marquez(JsonServer):
    """Stores events by the rules of Marquez 0.51's `OpenLineageDao`, and reads datasets back."""

    def __init__(self):
        super().__init__()
        self.datasets, self.column_lineage = {}, set()

    def answer(self, request):
        path = request.path.removeprefix("/api/v1/").partition("?")[0].split("/")
        if path == ["lineage"]:
            self.take(request.body)
            return 201, b"", {}
        if path == ["namespaces"]:
            return 200, {"namespaces": []}, {}
        held = path[0] == "namespaces" and self.datasets.get((unquote(path[1]), unquote(path[3])))
        return (200, held | {"fields": [*held["fields"].values()]}, {}) if held else (404, {}, {})

    def take(self, event):
        known = set()
        for each in event.get("inputs", ()):
            name, held = self.upsert(each, False)
            known |= {(*name, field) for field, _ in held["fields"]}
        for each in event.get("outputs", [event.get("dataset")]):
            (_, name), held = self.upsert(each, True, "run" in event)
            for to, how in each["facets"].get("columnLineage", {}).get("fields", {}).items():
                read = {(i["namespace"], i["name"], i["field"]) for i in how["inputFields"]}
                if to in {field for field, _ in held["fields"]}:
                    self.column_lineage |= {(*ends[1:], name, to) for ends in read & known}

    def upsert(self, dataset, is_written, has_run=True):
        name = (re.sub(r"[^a-zA-Z0-9:/_.@+-]", "_", dataset["namespace"]), dataset["name"])
        # A version is a hash of the fields and the run.
        version = not has_run and repr(dataset.get("facets", {}).get("schema", {}).get("fields"))
        is_same = version and self.datasets.get(name, {}).get("version") == version
        if (is_written and not is_same) or name not in self.datasets:
            self.datasets[name] = {"fields": {}, "facets": {}, "version": version}
        held, facets = self.datasets[name], dataset.get("facets", {})
        held["description"] = facets.get("documentation", {}).get("description")
        for field in facets.get("schema", {}).get("fields", ()):
            held["fields"][field["name"], field.get("type")] = field
        held["facets"] |= facets
        return name, held


@pytest.fixture
def server(monkeypatch, request):
    server = getattr(request, "param", Consumer)()
    monkeypatch.setenv("OPENLINEAGE_URL", server.url)
    monkeypatch.setenv("OPENLINEAGE_API_KEY", "secret-key")
    yield server
    server.stop()


def test_lineage_is_sent_once_then_changed_and_retired_beside_a_persons_text(drafted, server):
    sample, theirs = (
        FilterExport(drafted, "openlineage"),
        {"documentation": {"description": "By Ann."}},
    )
    server.facets[PEOPLE] = theirs
    assert [len(sample.publish().requests) for _ in range(2)] == [2, 0]
    (read,) = server.jobs["DB.SHOP.CUSTOMERS"]
    assert (read["namespace"], read["name"]) == ("postgres://shop", "public.Customer")
    lineage = server.facets[PEOPLE]["columnLineage"]
    assert lineage["fields"][ODD]["inputFields"][0]["field"] == "EMAIL"
    assert lineage["dataset"][0]["transformations"][0]["subtype"] == "FILTER"
    assert len(server.facets[PEOPLE]["fivetranLineage_tags"]["tags"]) == 3
    sample.note(term=None, pii_class=None, pii_handling=None)
    assert [len(request.body) for request in sample.publish().requests] == [2]
    assert "fivetranLineage_tags" not in server.facets[PEOPLE]
    sample.export.datasets.remove(sample.people)
    sample.publish()
    assert server.facets[PEOPLE].keys() == {"documentation", "schema"}
    assert server.facets[PEOPLE].items() >= theirs.items() and server.jobs[PEOPLE] == []


@pytest.mark.parametrize("server", [Marquez], indirect=True)
def test_marquez_gets_each_columns_lineage_and_loses_nothing_of_anothers(drafted, server):
    sample = FilterExport(drafted, "openlineage", {"namespace": "snowflake://my account"})
    email = {"name": "EMAIL", "type": "varchar(99)", "description": "Checked nightly."}
    theirs = {
        "documentation": {"description": "From the crawler."},
        "schema": {"fields": [email, {"name": "THEIRS"}]},
        "ownership": {"_producer": "a crawler", "owners": [{"name": "sales"}]},
    }
    names = [("snowflake://my_account", name) for name in ("DB.SHOP.CUSTOMERS", PEOPLE)]
    for namespace, name in names:
        server.take({"dataset": {"namespace": namespace, "name": name, "facets": theirs}})

    def assert_nothing_is_lost():
        for held in map(server.datasets.get, names):
            fields = list(held["fields"].values())
            assert [each for each in fields if each["name"] == "EMAIL"] == [email]
            assert {"name": "THEIRS"} in fields and held["description"] == "From the crawler."
            assert held["facets"]["ownership"] == theirs["ownership"]

    sample.export.datasets.reverse()
    sample.send()
    assert_nothing_is_lost()
    assert server.column_lineage == {
        (
            ".".join(hop.dataset.path[-3 if hop.dataset.is_in_warehouse else 1 :]),
            hop.from_field.name,
            ".".join(each.path),
            hop.to_field.name,
        )
        for each in sample.export.datasets
        for hop in each.inputs
        if hop.to_field
    }
    for text in ("First.", "Second."):
        sample.note(description=text)
        sample.send()
        assert server.datasets[names[1]]["fields"][ODD, "text"]["description"] == text
    sample.empty()
    sample.send()
    assert_nothing_is_lost()
    left = server.datasets[names[1]]["facets"]
    assert left.pop("fivetranLineage_tags")["tags"] == [] and left.keys() == theirs.keys()


@pytest.mark.parametrize("server", [Marquez], indirect=True)
@pytest.mark.slow
def test_marquez_loses_a_tag_that_is_taken_off_a_table_that_reads_nothing(drafted, server):
    sample = FilterExport(drafted, "openlineage")
    sample.people.inputs.clear()
    sample.people.upstream.clear()

    def tags():
        sample.send()
        (held,) = (each for (_, name), each in server.datasets.items() if name == PEOPLE)
        return held["facets"]["fivetranLineage_tags"]["tags"]

    assert len(tags()) == 3
    sample.note(term=None, pii_class=None, pii_handling=None)
    assert tags() == []


@pytest.mark.parametrize("server", [Marquez], indirect=True)
def test_a_file_replayed_into_marquez_has_lineage_and_dbts_texts(drafted, server):
    drafted.write("lineage.yml", {"publish": {"openlineage": {"file": "events.jsonl"}}})
    drafted.lineage("publish", "openlineage")
    written = set()
    for event in map(json.loads, (drafted.root / "events.jsonl").read_text().splitlines()):
        assert {each["name"] for each in event.get("inputs", ())} <= written
        written |= {each["name"] for each in event.get("outputs", [event.get("dataset")])}
        server.take(event)
    hop = ("warehouse.main.stg_customers", "email", "warehouse.main.people", "key")
    assert hop in server.column_lineage
    (totals,) = (held for (_, name), held in server.datasets.items() if name.endswith(".totals"))
    assert "Spent, in euros." in [each.get("description") for each in totals["fields"].values()]


@pytest.mark.parametrize("takes_batches", [True, False])
def test_a_rejected_event_is_tried_next_time(drafted, server, takes_batches):
    sample = FilterExport(drafted, "openlineage")
    server.takes_batches, server.refuses = takes_batches, "DB.SHOP.CUSTOMERS"
    (error,) = sample.publish().errors
    assert "DB.SHOP.CUSTOMERS" in error and list(server.jobs) == [PEOPLE]
    server.refuses = None
    assert [len(request.body) for request in sample.publish().requests] == [2]


def test_a_bad_key_or_path_stops_it(drafted, server, monkeypatch):
    monkeypatch.setenv("OPENLINEAGE_ENDPOINT", "other")
    assert "OPENLINEAGE_ENDPOINT" in drafted.lineage("publish", "openlineage", code=1).err
    server.requests.clear()
    monkeypatch.setenv("OPENLINEAGE_API_KEY", "wrong-key")
    said = drafted.lineage("publish", "openlineage", code=1).err
    assert "OPENLINEAGE_API_KEY" in said and "wrong-key" not in said
    assert [request.method for request in server.requests] == ["GET", "POST"]


def test_a_dry_run_needs_nothing_and_a_file_follows_the_settings(drafted):
    assert "columnLineage" in drafted.lineage("publish", "openlineage", "--dry-run").out
    settings = {"file": "out/events.jsonl", "lowercase": True, "standard_facets": True}
    settings |= {"namespace": "snowflake://a-b", "sources": {"shop": "postgres://pg:5432/app"}}
    drafted.write("lineage.yml", {"publish": {"openlineage": settings}})
    for _ in range(2):
        FilterExport(drafted, "openlineage").publish()
    first, *_, last = lines = (drafted.root / "out/events.jsonl").read_text().splitlines()
    source, people = json.loads(first)["dataset"], json.loads(last)["outputs"][0]
    assert (source["namespace"], source["name"]) == ("postgres://pg:5432", "app.public.Customer")
    assert (people["namespace"], people["name"]) == ("snowflake://a-b", PEOPLE.lower())
    assert len(lines) == 5 and people["facets"]["documentation"]["description"] == "All people."


@needs_vendors
def test_openlineages_own_classes_take_every_event(drafted, server):
    drafted.lineage("review", "approve", "--all")
    drafted.lineage("publish", "openlineage")
    drafted.write("lineage.yml", {"publish": {"openlineage": {"standard_facets": True}}})
    sample, namespaces = FilterExport(drafted, "openlineage"), {}
    for account in ("xy123", "xy123.us-east-1", "xy123.east-us-2.azure", "org-acct.privatelink"):
        sample.export.address = {"account": account}
        events = (event for request in sample.publish().requests for event in request.body)
        namespaces[account] = next(e["outputs"][0]["namespace"] for e in events if e.get("outputs"))
    assert judge("openlineage", {"events": server.events, "namespaces": namespaces}) == []
    wrong = [server.events[1] | {"eventTime": "today"}, server.events[1] | {"output": []}]
    assert len(judge("openlineage", {"events": wrong, "namespaces": {"a": "snowflake://a"}})) == 3
