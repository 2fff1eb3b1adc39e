"""Publishing to Atlan."""

from uuid import uuid4

import pytest
from fivetran_lineage.io.errors import InputError

from tests.support.catalog_server import TOKEN, CatalogServer
from tests.support.exports import MailerExport
from tests.support.vendors import judge, needs_vendors

ODD = MailerExport.ODD
CONNECTION = "default/snowflake/1700000000"
LANDED, PEOPLE = f"{CONNECTION}/DB/RAW/CONTACT", f"{CONNECTION}/DB/MART/PEOPLE"
ORIGIN = f"{CONNECTION}/shop.salesforce/crm.sf/Contact"


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr("fivetran_lineage.integrations.catalogs.atlan.directory._SECONDS_APART", 0)


class Server(CatalogServer):
    def __init__(self):
        super().__init__()
        self.held, self.tags, self.refused = {}, [], None
        self.crawl("Table", LANDED, "ID", "EMAIL")
        self.crawl("View", PEOPLE, "ID", "EMAIL", ODD)

    def crawl(self, kind, table, *columns):
        self.add(kind, table, table.rpartition("/")[2])
        for name in columns:
            self.add("Column", f"{table}/{name}", name)

    def add(self, kind, key, name):
        attributes = {"qualifiedName": key, "name": name}
        entity = {"typeName": kind, "guid": str(uuid4()), "status": "ACTIVE"}
        self.held[key] = entity | {"attributes": attributes, "tags": [], "terms": []}
        return self.held[key]

    def live(self, kind):
        found = (e for e in self.held.values() if (e["typeName"], e["status"]) == (kind, "ACTIVE"))
        return [each["attributes"] for each in found]

    def serve(self, method, parts, query, body):
        if parts[0] == "types":
            new = [
                each | {"name": uuid4().hex} for each in (body or {}).get("classificationDefs", ())
            ]
            self.tags += new
            return {"classificationDefs": new or self.tags}
        if parts[0] == "search":
            terms = [each["terms"] for each in body["dsl"]["query"]["bool"]["filter"]]
            return {"entities": [e for e in self.held.values() if self.matches(e, terms)]}
        if method == "DELETE":
            assert query["deleteType"] == ["SOFT"]
            for each in self.held.values():
                each["status"] = "DELETED" if each["guid"] in query["guid"] else each["status"]
            return {}
        assert query["appendTags"] == ["true"] and len(body["entities"]) <= 20
        if any(each["attributes"]["qualifiedName"] == self.refused for each in body["entities"]):
            return 404
        return {"mutatedEntities": {"CREATE": [e for e in map(self.save, body["entities"]) if e]}}

    def matches(self, entity, terms):
        values = {
            "qualifiedName": entity["attributes"]["qualifiedName"],
            "name.keyword": entity["attributes"]["name"],
            "__typeName.keyword": entity["typeName"],
            "__state": entity["status"],
            "__glossary": "id-shop lineage",
        }
        return all(values[key] in wanted for each in terms for key, wanted in each.items())

    def save(self, entity):
        attributes, kind = entity["attributes"], entity["typeName"]
        key = f"id-{attributes['name']}" if "Glossary" in kind else attributes["qualifiedName"]
        for end in attributes.get("inputs", []) + attributes.get("outputs", []):
            assert (
                self.held[end["uniqueAttributes"]["qualifiedName"]]["typeName"] == end["typeName"]
            )
        is_new = key not in self.held
        held = self.add(kind, key, attributes["name"]) if is_new else self.held[key]
        assert held["typeName"] == kind
        held["attributes"] |= attributes | {"qualifiedName": key}
        held["status"] = entity.get("status", held["status"])
        added, gone = (
            {tag["typeName"] for tag in entity.get(f"{verb}Classifications", ())}
            for verb in ("addOrUpdate", "remove")
        )
        held["tags"] = list({*held["tags"], *added} - gone)
        added, gone = (
            {t["guid"] for t in entity.get(f"{verb}RelationshipAttributes", {}).get("meanings", ())}
            for verb in ("append", "remove")
        )
        held["terms"] = list({*held["terms"], *added} - gone)
        return held if is_new else None


@pytest.fixture
def server(monkeypatch):
    server = Server()
    monkeypatch.setenv("ATLAN_BASE_URL", server.url)
    monkeypatch.setenv("ATLAN_API_KEY", TOKEN)
    yield server
    server.stop()


@pytest.fixture
def sample(drafted):
    return MailerExport(drafted, "atlan", {"connection": CONNECTION})


def test_a_dry_run_needs_nothing(sample):
    assert "Customer" in str(sample.shop.lineage("publish", "atlan", "--dry-run")).title()


def test_a_bad_token_stops_at_once(sample, server, monkeypatch):
    monkeypatch.setenv("ATLAN_API_KEY", "wrong-token")
    (error,) = sample.publish().errors
    assert "ATLAN_API_KEY" in error and "wrong-token" not in error and len(server.requests) == 1


def life(sample, server):
    sample.send()
    assert (len(server.live("Process")), len(server.live("ColumnProcess"))) == (3, 5)
    email = server.held[f"{PEOPLE}/EMAIL"]
    assert email["tags"] == [server.tags[0]["name"]] == server.held[f"{ORIGIN}/Email"]["tags"]
    assert email["terms"] == [server.held["id-Email"]["guid"]]
    assert server.held[f"{PEOPLE}/{ODD}"]["attributes"]["description"] == "Odd."
    count = len(server.requests)
    assert not sample.send().requests and len(server.requests) == count

    sample.note("EMAIL", description="New.", term=None)
    sample.export.terms["Email"] = "Where to write."
    del sample.people.inputs[0]
    sample.send()
    assert (email["attributes"]["description"], email["terms"]) == ("New.", [])
    assert [each["description"] for each in server.live("AtlasGlossaryTerm")] == ["Where to write."]
    assert len(server.live("ColumnProcess")) == 4

    datasets = sample.export.datasets
    sample.empty()
    sample.send()
    assert server.live("Process") == server.live("ColumnProcess") == email["tags"] == []
    assert email["attributes"]["description"] is None and email["status"] == "ACTIVE"
    assert server.held[ORIGIN]["status"] == "DELETED"
    sample.export.datasets = datasets
    sample.send()
    assert server.held[ORIGIN]["status"] == "ACTIVE" and len(server.live("Process")) == 3


def test_publish_change_retire_and_restore(sample, server):
    life(sample, server)


def test_what_others_wrote_survives(sample, server):
    theirs = server.add("Process", f"{CONNECTION}/abc", "dbt")
    email = server.held[f"{PEOPLE}/EMAIL"]
    email |= {"tags": ["gold"], "terms": ["theirs"]}
    email["attributes"] |= {"description": "Crawled.", "userDescription": "Ann's."}
    before = str(email)
    assert "EMAIL" in sample.send().warnings[0]
    sample.empty()
    sample.send()
    assert str(email) == before and server.live("Process") == [theirs["attributes"]]


def test_what_is_refused_or_not_crawled_costs_only_itself_and_is_tried_again(sample, server):
    server.refused = f"{PEOPLE}/EMAIL"
    del server.held[f"{PEOPLE}/{ODD}"]
    assert len(sample.publish().errors) == 3 and f"{PEOPLE}/{ODD}" not in server.held
    assert server.held[PEOPLE]["attributes"]["description"]
    server.refused = None
    server.add("Column", f"{PEOPLE}/{ODD}", ODD)
    assert len(sample.send().requests) == 2 and len(server.live("ColumnProcess")) == 5


def test_a_crawled_source_gets_no_twin_and_the_connection_must_be_named(sample, server):
    server.crawl("Table", "default/postgres/1/app/sf/Contact", "Id", "Email")
    sample.settings["sources"] = {"crm": "default/postgres/1/app"}
    sample.send()
    assert ORIGIN not in server.held and len(server.live("ColumnProcess")) == 5
    sample.settings = {}
    with pytest.raises(InputError, match=r"publish\.atlan\.connection"):
        sample.publish()


@needs_vendors
def test_its_own_models_accept_all_that_is_sent(sample, server):
    life(sample, server)
    entity = {"typeName": "Process", "attributes": {"name": "a", "qualifiedName": "b", "input": []}}
    wrong = [["POST", "/api/meta/entity/bulk", {"entities": [entity]}]]
    column = [CONNECTION, "DB", "MART", "PEOPLE", "EMAIL"]
    verdict = judge("atlan", {"requests": server.transcript() + wrong, "column": column})
    assert [request for request, _ in verdict["refused"]] == wrong
    assert verdict["column"] == f"{PEOPLE}/EMAIL"
