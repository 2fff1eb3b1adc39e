"""Publishing to Alation."""

import pytest
from fivetran_lineage.integrations.catalogs.alation.catalog import Alation

from tests.support.alation import AlationServer
from tests.support.exports import BoardExport, note
from tests.support.server import serving
from tests.support.vendors import judge, needs_vendors

ODD = BoardExport.ODD
PEOPLE, RAW = "7.DB.MART.People", "7.DB.RAW.CONTACT"
ODD_KEY = f'{PEOPLE}."Mail ""To"" .x"'


@pytest.fixture
def server(monkeypatch):
    with serving(AlationServer(), monkeypatch) as server:
        server.crawl(7, "db.mart", "people", ["key", ODD])
        yield server


@pytest.fixture
def project(drafted):
    return BoardExport(drafted, "alation", {"data_source": 7})


def shrink(project):
    del project.people.inputs[0]
    project.export.datasets.remove(project.board)
    note(project.people, ODD, description=None, pii_class=None)
    note(project.people, "KEY", description="Another key.")


def test_it_is_sent_once_and_changes_leave_other_people_s_work_alone(server, project):
    server.paths.append([[{"key": "theirs"}], [{"key": "api/theirs"}], [{"key": f"{PEOPLE}.KEY"}]])
    assert not project.publish().errors
    assert server.hops() >= {
        ("api/salesforce/crm/sf/Contact/Email", f"{RAW}.EMAIL"),
        (f"{RAW}.EMAIL", ODD_KEY),
        (RAW, PEOPLE),
    }
    assert server.column(ODD)["description"] == "<p>Where a &lt; b.</p>"
    assert {tag for tag, *_ in server.tags} == {"lineage_pii_email", "lineage_term_e_mail"}
    before, hops = len(server.requests), server.hops()
    assert not project.publish().requests and len(server.requests) == before

    server.column("key")["description"] = "<p>A steward's words.</p>"
    (flow,) = (each for each in server.flows.values() if each["title"] == "People.KEY")
    flow |= {"title": "Their title", "description": "Their words."}
    shrink(project)
    report = project.publish()
    assert not report.errors and "KEY" in report.warnings[0]
    lost = {(f"{RAW}.ID", f"{PEOPLE}.KEY"), (PEOPLE, "api/exposure/shop/board & co")}
    assert server.hops() == hops - lost and server.flows[flow["external_id"]] == flow
    assert [each["description"] for each in server.lists["column"]] == [
        "<p>A steward's words.</p>",
        "",
    ]
    assert server.tags == {("lineage_term_e_mail", "attribute", 2)}


@pytest.mark.parametrize("is_undone", [False, True], ids=["it stays", "the edit is undone"])
@pytest.mark.slow
def test_a_run_that_ends_between_deleting_and_posting_a_dataflow_is_mended(
    server, project, monkeypatch, is_undone
):
    def killed(*_):
        raise KeyboardInterrupt

    project.publish()
    whole, lost = server.hops(), (f"{RAW}.ID", f"{PEOPLE}.KEY")
    hop = project.people.inputs.pop(0)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Alation, "_post_flows", killed)
        project.publish()
    assert whole - server.hops() == {lost, (f"{RAW}.EMAIL", f"{PEOPLE}.KEY")}
    if is_undone:
        project.people.inputs.insert(0, hop)
    assert not project.publish().errors
    assert server.hops() == (whole if is_undone else whole - {lost})
    assert not project.publish().requests


def test_a_bad_token_stops_and_what_is_refused_is_tried_again(server, project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("ALATION_REFRESH_TOKEN", "wrong-secret")
        (error,) = project.publish().errors
    assert "ALATION_REFRESH_TOKEN" in error and "secret" not in error and len(server.requests) == 1
    server.refused = "board"
    note(project.raw, "ID", description="An id.")
    failed, missing = project.publish().errors
    assert "board" in failed and "not crawled" in missing and len(server.flows) == 6
    server.refused = None
    server.crawl(7, "db.raw", "contact", ["id"])
    report = project.publish()
    assert (len(report.requests), report.errors, len(server.flows)) == (2, [], 7)


def test_a_dry_run_needs_nothing_and_a_crawled_source_is_named_as_alation_does(drafted):
    assert '"external"' in drafted.lineage("publish", "alation", "--dry-run").out
    assert "data_source" in drafted.lineage("publish", "alation", code=2).err
    drafted.write("lineage.yml", {"publish": {"alation": {"sources": {"shop": "9.app"}}}})
    shown = drafted.lineage("publish", "alation", "--dry-run").out
    assert '"9.app.public.Customer.EmailAddress"' in shown


@needs_vendors
def test_alation_s_sdk_makes_the_same_requests(server, project):
    project.publish()
    shrink(project)
    project.publish()
    sent = [[r.method, r.path, r.body] for r in server.requests if r.method != "GET"]
    sent = [each for each in sent if "AccessToken" not in each[1]]
    assert len({(method, path.split("/")[2]) for method, path, _ in sent}) == 5
    assert judge("alation", sent) == sent
    wrong = [[*sent[0][:2], sent[0][2] | {"dataflow_objects": [{"title": "No id"}]}]]
    assert judge("alation", wrong) == ["InvalidPostBody"]
