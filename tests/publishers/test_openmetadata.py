"""Publishing to OpenMetadata."""

from copy import deepcopy
from uuid import uuid4

import pytest
from fivetran_lineage.integrations.catalogs.openmetadata.items import fqn

from tests.support.catalog_server import TOKEN, CatalogServer
from tests.support.exports import MailerExport
from tests.support.vendors import judge, needs_vendors

ODD = MailerExport.ODD
ORIGIN = "shop_lineage.salesforce.crm/sf.Contact"
LANDED, PEOPLE = "wh.DB.RAW.CONTACT", "wh.DB.MART.PEOPLE"
PARENTS = ("service", "database", "databaseSchema", "classification", "glossary")


class Server(CatalogServer):
    def __init__(self):
        super().__init__()
        self.held, self.edges = {}, {}
        self.crawl("RAW", "CONTACT", "ID", "EMAIL")
        self.crawl("MART", "PEOPLE", "id", "EMAIL", ODD.replace('"', "__reserved__quote__"))

    def crawl(self, schema, name, *columns):
        body = {"name": name, "columns": [{"name": each} for each in columns]}
        self.keep(f"wh.DB.{schema}.{name}", body | {"id": str(uuid4())})

    def keep(self, name, entity):
        self.held[name] = entity
        for each in entity.get("columns", ()):
            each["fullyQualifiedName"] = f"{name}.{fqn(each['name'])}"

    def ends(self, source, target):
        return self.held[source]["id"], self.held[target]["id"]

    def pairs(self, source, target):
        entries = self.edges[self.ends(source, target)]["columnsLineage"]
        return {
            (name.removeprefix(f"{source}."), each["toColumn"].removeprefix(f"{target}."))
            for each in entries
            for name in each["fromColumns"]
        }

    def serve(self, method, parts, query, body):
        body = deepcopy(body)
        if parts[0] == "lineage":
            return self.lineage(method, parts, body)
        if method == "GET":
            found = self.held.get(parts[-1] if parts[0] != "glossaries" else f"g:{parts[-1]}")
            return (
                found
                if found and (query["include"] == ["all"] or not found.get("deleted"))
                else 404
            )
        if method == "PUT" and parts[-1] != "restore":
            parent = [body[key] for key in PARENTS if key in body]
            name = ".".join([*parent, fqn(body["name"])])
            if parent and parent[0] not in self.held and f"g:{parent[0]}" not in self.held:
                return 404
            self.keep("g:" * (parts[0] == "glossaries") + name, body | {"id": str(uuid4())})
            return {}
        id = body["id"] if method == "PUT" else parts[-1]
        name, entity = next(each for each in self.held.items() if each[1]["id"] == id)
        if method == "PATCH":
            for operation in body:
                self.apply(entity, operation)
            self.keep(name, entity)
        else:
            entity["deleted"] = method == "DELETE"
        return {}

    def apply(self, entity, operation):
        *steps, last = operation["path"].split("/")[1:]
        for step in steps:
            entity = entity[int(step) if step.isdigit() else step]
        if last == "tags":
            assert all(tag["tagFQN"] in self.held for tag in operation["value"])
        entity[last] = operation.get("value")

    def lineage(self, method, parts, body):
        if method == "GET":
            return {"edge": self.edges[key]} if (key := tuple(parts[2:])) in self.edges else 404
        if method == "DELETE":
            del self.edges[parts[2], parts[4]]
        else:
            edge = body["edge"]
            self.edges[edge["fromEntity"]["id"], edge["toEntity"]["id"]] = edge["lineageDetails"]
        return {}


@pytest.fixture
def server(monkeypatch):
    server = Server()
    monkeypatch.setenv("OPENMETADATA_HOST", server.url + "/api")
    monkeypatch.setenv("OPENMETADATA_JWT_TOKEN", TOKEN)
    yield server
    server.stop()


@pytest.fixture
def sample(drafted):
    return MailerExport(drafted, "openmetadata", {"service": "wh"})


def test_a_dry_run_needs_nothing(sample):
    assert "Customer" in str(sample.shop.lineage("publish", "openmetadata", "--dry-run")).title()


def test_a_bad_token_stops_at_once(sample, server, monkeypatch):
    monkeypatch.setenv("OPENMETADATA_JWT_TOKEN", "wrong-token")
    (error,) = sample.publish().errors
    assert (
        "OPENMETADATA_JWT_TOKEN" in error
        and "wrong-token" not in error
        and len(server.requests) == 1
    )


def life(sample, server):
    sample.send()
    assert server.pairs(ORIGIN, LANDED) == {("Id", "ID"), ("Email", "EMAIL")}
    assert len(server.pairs(LANDED, PEOPLE)) == 3 and ("ID", "id") in server.pairs(LANDED, PEOPLE)
    _, email, odd = server.held[PEOPLE]["columns"]
    assert {tag["tagFQN"] for tag in email["tags"]} == {"pii_class.email", "shop_lineage.Email"}
    assert (email["description"], odd["description"]) == ("It's theirs.", "Odd.")
    count = len(server.requests)
    assert not sample.send().requests and len(server.requests) == count

    sample.note("EMAIL", description="New.", term=None)
    del sample.origin.fields["Id"], sample.landed.inputs[0]
    sample.send()
    assert (email["description"], len(email["tags"])) == ("New.", 1)
    assert server.pairs(ORIGIN, LANDED) == {("Email", "EMAIL")}
    assert [each["name"] for each in server.held[ORIGIN]["columns"]] == ["Email"]

    datasets = sample.export.datasets
    sample.empty()
    sample.send()
    assert server.edges == {} and (email["description"], email["tags"]) == (None, [])
    assert server.held[ORIGIN]["deleted"] and "deleted" not in server.held[PEOPLE]
    sample.export.datasets = datasets
    sample.send()
    assert not server.held[ORIGIN]["deleted"] and len(server.edges) == 3


def test_publish_change_retire_and_restore(sample, server):
    life(sample, server)


def test_what_others_wrote_survives(sample, server):
    same = {"fromColumns": [f"{LANDED}.EMAIL"], "toColumn": f"{PEOPLE}.EMAIL"}
    theirs = {"source": "DbtLineage", "sqlQuery": "select 1", "columnsLineage": [same]}
    server.edges[server.ends(LANDED, PEOPLE)] = deepcopy(theirs)
    tag = {"tagFQN": "pii_class.email", "labelType": "Manual"}
    _, email, odd = server.held[PEOPLE]["columns"]
    email |= {"description": "Ann wrote this.", "tags": [tag]}
    assert "EMAIL" in sample.send().warnings[0] and len(server.pairs(LANDED, PEOPLE)) == 3
    odd["description"] = "Bob edited ours."
    sample.empty()
    sample.send()
    assert list(server.edges.values()) == [theirs] and email["tags"] == [tag]
    assert (email["description"], odd["description"]) == ("Ann wrote this.", "Bob edited ours.")


def test_a_table_that_is_not_crawled_yet_gets_no_twin_and_is_tried_again(sample, server):
    sample.settings["sources"] = {"crm": "wh.DB"}
    assert all("wh.DB.sf.Contact" in error for error in sample.publish().errors or [""])
    assert ORIGIN not in server.held
    server.crawl("sf", "Contact", "Id", "Email")
    assert len(sample.send().requests) == 2 and server.pairs("wh.DB.sf.Contact", LANDED)


@needs_vendors
def test_its_own_models_accept_all_that_is_sent(sample, server):
    life(sample, server)
    names = [["wh", "DB", "a.b", "T x"], ["wh", "é/1"]]
    wrong = [
        ["PUT", "/api/v1/lineage", {"edge": {"fromEntity": {"id": "x"}}}],
        ["PATCH", "/api/v1/tables/1", [{"op": "add", "path": "/columns/0/tags", "value": [{}]}]],
    ]
    verdict = judge("openmetadata", {"requests": server.transcript() + wrong, "names": names})
    assert [request for request, _ in verdict["refused"]] == wrong
    assert verdict["names"] == [fqn(*parts) for parts in names]
