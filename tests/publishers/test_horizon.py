"""Snowflake's external lineage, against a server that keeps the rules in its documentation."""

from datetime import datetime
from urllib.parse import parse_qsl, urlsplit

import pytest
from fivetran_lineage.integrations.catalogs import horizon

from tests.support.exports import BoardExport, dataset, link
from tests.support.server import JsonServer, serving
from tests.support.vendors import judge, needs_vendors

ACCOUNT = "snowflake://ORG-MY_ACCOUNT"
CONTACT, RAW = ("salesforce://crm", "sf.Contact", "TABLE"), (ACCOUNT, "DB.RAW.CONTACT", "TABLE")
BOARD = (ACCOUNT, 'DB.MART."People"', "TABLE"), ("exposure://shop", "board & co", "EXPOSURE")


class Snowflake(JsonServer):
    def __init__(self):
        super().__init__()
        self.edges, self.hidden = {}, None

    def environment(self):
        return {"SNOWFLAKE_URL": self.url, "SNOWFLAKE_TOKEN": "pat-secret"}

    def answer(self, request):
        url, event = urlsplit(request.path), request.body
        assert url.path == "/api/v2/lineage/external-lineage"
        if request.headers["authorization"] != "Bearer pat-secret":
            return 401, {}, {}
        if request.method == "DELETE":
            query, words = dict(parse_qsl(url.query)), ("Namespace", "Name", "DatasetType")
            self.edges.pop(tuple(tuple(query[s + w] for w in words) for s in ("source", "target")))
        elif self.hidden and self.hidden in str(event):
            return 400, {"code": "394919"}, {}
        else:
            assert event["eventType"] == "COMPLETE"
            for output in event["outputs"]:
                for source in event["inputs"]:
                    self._add(source, output)
        return 200, b"", {}

    def _add(self, *ends):
        key = tuple(
            (e["namespace"], e["name"], e["facets"]["datasetType"]["datasetType"]) for e in ends
        )
        fields = ends[1]["facets"].get("columnLineage", {}).get("fields", {})
        self.edges.setdefault(key, set()).update(
            (read["field"], name)
            for name, field in fields.items()
            for read in field["inputFields"]
            if (read["namespace"], read["name"]) == key[0][:2]
        )


@pytest.fixture
def server(monkeypatch):
    with serving(Snowflake(), monkeypatch) as server:
        yield server


@pytest.fixture
def project(drafted):
    return BoardExport(drafted, "horizon", {"account": "org-my_account"})


def test_only_hops_with_an_end_outside_are_sent_changed_and_retired(server, project, monkeypatch):
    foreign = (("kafka://bus", "contacts", "External Node"), RAW)
    server.edges[foreign] = set()
    assert [len(project.publish().requests) for _ in range(2)] == [2, 0]
    columns = {("Id", "ID"), ("Email", "EMAIL")}
    assert server.edges == {foreign: set(), (CONTACT, RAW): columns, BOARD: set()}
    project.raw.inputs.pop()
    project.export.datasets.remove(project.board)
    assert not project.publish().errors
    assert server.edges == {foreign: set(), (CONTACT, RAW): {("Id", "ID")}}
    monkeypatch.setattr(horizon, "now", lambda: datetime(2099, 1, 1))
    assert [request.method for request in project.publish().requests] == ["POST"]


def test_a_bad_token_stops_and_an_unseen_table_is_tried_again(server, project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("SNOWFLAKE_TOKEN", "wrong-secret")
        (error,) = project.publish().errors
    assert "SNOWFLAKE_TOKEN" in error and "secret" not in error and len(server.requests) == 1
    server.hidden = "People"
    (error,) = project.publish().errors
    assert "cannot see the table" in error and list(server.edges) == [(CONTACT, RAW)]
    server.hidden = None
    assert len(project.publish().requests) == 1 and BOARD in server.edges


def test_a_dry_run_needs_nothing_and_sending_needs_an_account(drafted):
    assert "public.Customer" in drafted.lineage("publish", "horizon", "--dry-run").out
    assert "publish.horizon.account" in drafted.lineage("publish", "horizon", code=2).err


@needs_vendors
def test_openlineage_s_own_classes_take_each_event(server, project):
    link(dataset("upstream", "s3", ("bucket",), ["a"]), project.raw, ("a", "ID"))
    events = [request.body for request in project.publish().requests]
    assert judge("horizon", events) == [None, None]
    assert judge("horizon", [events[0] | {"run": {"runId": "7"}}]) != [None]
