"""Publishing to Collibra."""

import json

import pytest

from tests.support.collibra import (
    DEFINITION,
    DESCRIPTION,
    REPRESENTS,
    TARGETS,
    TERM,
    CollibraServer,
    form_of,
)
from tests.support.exports import BoardExport, note
from tests.support.server import serving
from tests.support.vendors import judge, needs_vendors

ODD = BoardExport.ODD
ID, EMAIL = (f"edge>DB>RAW>CONTACT>{name}(column)" for name in ("ID", "EMAIL"))
KEY, MAIL = (f"edge>DB>MART>People>{name}(column)" for name in ("KEY", ODD))
ORIGIN = "salesforce>crm>sf>Contact>Email(column)"


@pytest.fixture
def server(monkeypatch):
    with serving(CollibraServer(), monkeypatch) as server:
        for name in (ID, EMAIL, KEY, MAIL):
            server.add(name)
        yield server


@pytest.fixture
def project(drafted):
    return BoardExport(drafted, "collibra", {"connection": "edge", "technical_lineage": "out"})


def shrink(project):
    del project.people.inputs[:2], project.raw.inputs[1], project.contact.fields["Email"]
    note(project.people, ODD, description=None, pii_class=None, term=None)
    note(project.people, "KEY", description="Another key.")
    project.export.terms.clear()


def test_it_is_sent_once_and_changes_leave_other_people_s_work_alone(server, project, drafted):
    server.relate(server.named(ID), TARGETS, server.named(KEY))
    server.tags.add((MAIL, "theirs"))
    assert not project.publish().errors
    assert {(ORIGIN, EMAIL), (EMAIL, MAIL), (EMAIL, KEY)} < (hops := server.hops())
    assert server.hops(REPRESENTS) == {("E-mail", MAIL)} and len(server.assets) == 8
    assert server.text(MAIL) == "<p>Where a &lt; b.</p>" and len(server.tags) == 2
    assert server.text("E-mail", DEFINITION) == "<p>An address.</p>"
    assert len(json.loads((drafted.root / "out" / "lineage.json").read_text())) == 5
    before = len(server.requests)
    assert not project.publish().requests and len(server.requests) == before

    server.write(server.named(KEY), DESCRIPTION, "A steward's words.")
    email = project.contact.fields["Email"]
    shrink(project)
    report = project.publish()
    assert not report.errors and KEY in report.warnings[0]
    assert server.hops() == hops - {(ORIGIN, EMAIL), (EMAIL, KEY)} and (ID, KEY) in hops
    assert (server.text(KEY), server.text(MAIL)) == ("A steward's words.", "")
    assert server.tags == {(MAIL, "theirs")} and not server.hops(REPRESENTS)
    assert {server.named(name)["status"]["name"] for name in (ORIGIN, "E-mail")} == {"Obsolete"}
    project.contact.fields["Email"] = email
    project.publish()
    assert server.named(ORIGIN)["status"]["name"] == "Candidate"


def test_their_own_term_is_linked_and_never_changed(server, project):
    server.add("e-mail", TERM)
    assert not project.publish().errors and server.hops(REPRESENTS) == {("e-mail", MAIL)}
    shrink(project)
    project.publish()
    assert server.named("e-mail")["status"]["name"] == "Accepted"
    assert not server.text("e-mail", DEFINITION)


def test_a_bad_sign_in_stops_and_what_is_refused_is_tried_again(server, project, monkeypatch):
    monkeypatch.setenv("COLLIBRA_CLIENT_ID", "app")
    monkeypatch.setenv("COLLIBRA_CLIENT_SECRET", "wrong-secret")
    (error,) = project.publish().errors
    assert "COLLIBRA_CLIENT_SECRET" in error and "secret" not in error and len(server.requests) == 1
    monkeypatch.setenv("COLLIBRA_CLIENT_SECRET", "client-secret")
    server.refused = "Where a"
    del server.assets[server.named(ID)["id"]]
    errors = project.publish().errors
    assert ["no such asset" in each for each in errors] == [True, True, False] and MAIL in errors[2]
    assert ID not in {asset["name"] for asset in server.assets.values()}
    server.refused = None
    server.add(ID)
    report = project.publish()
    assert (len(report.requests), report.errors) == (2, []) and server.text(MAIL)


def test_another_tool_s_folder_is_left_alone(server, project, drafted):
    drafted.write("out/lineage.json", "[1]")
    assert "folder for Collibra alone" in project.publish().errors[0]
    assert (drafted.root / "out" / "lineage.json").read_text().strip() == "[1]"


def test_a_dry_run_needs_nothing_and_a_crawled_source_is_named_as_edge_does(drafted):
    assert (
        "postgres>shop>public>Customer" in drafted.lineage("publish", "collibra", "--dry-run").out
    )
    assert "collibra.connection" in drafted.lineage("publish", "collibra", code=2).err
    drafted.write("lineage.yml", {"publish": {"collibra": {"sources": {"shop": "pg>app"}}}})
    shown = drafted.lineage("publish", "collibra", "--dry-run").out
    assert "pg>app>public>Customer>Id(column)" in shown and "postgres>" not in shown


@needs_vendors
def test_the_client_made_from_collibra_s_api_description_knows_each_request(server, project):
    project.publish()
    shrink(project)
    project.publish()
    sent = [
        [r.method, r.path, form_of(r) if isinstance(r.body, bytes) else r.body]
        for r in server.requests
    ]
    assert set(judge("collibra", sent)) == {None}
    wrong = {"file": json.dumps([server.imported[-1] | {"label": "x"}])}
    assert None not in judge(
        "collibra", [[*sent[0][:2], wrong], ["GET", "/rest/2.0/assets?x=1", None]]
    )
