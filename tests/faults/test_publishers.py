"""Each catalog and messenger gets nonsense for one answer after another."""

import copy
from uuid import uuid4

import pytest
from fivetran_lineage.integrations.catalogs.shared.memory import Memory
from fivetran_lineage.integrations.publisher import PublishContext
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.pipeline.publish.job import publisher_for
from fivetran_lineage.workspace.workspace import Workspace

from tests.faults.nonsense import Fault, faults, spoiling
from tests.publishers import test_atlan as atlan
from tests.publishers import test_collibra as collibra
from tests.publishers import test_datahub as datahub
from tests.publishers import test_horizon as horizon
from tests.publishers import test_openlineage as openlineage
from tests.publishers import test_openmetadata as openmetadata
from tests.publishers import test_unity as unity
from tests.support.alation import AlationServer
from tests.support.catalog_server import TOKEN
from tests.support.collibra import CollibraServer
from tests.support.exports import BoardExport, FilterExport, MailerExport
from tests.support.messengers import Jira, ServiceNow, Slack
from tests.support.shop import STORE, relation_of, stored

pytestmark = pytest.mark.usefixtures("quick_http")


def _alation():
    server = AlationServer()
    server.crawl(7, "db.mart", "people", ["key", BoardExport.ODD])
    return server


def _collibra():
    server = CollibraServer()
    for name in ("edge>DB>MART>People", collibra.ID, collibra.EMAIL, collibra.KEY, collibra.MAIL):
        server.add(name)
    return server


#: Each has a server, its variables (None is the address), an export, and its settings.
CATALOGS = {
    "alation": (_alation, {}, BoardExport, {"data_source": 7}),
    "atlan": (
        atlan.Server,
        {"ATLAN_BASE_URL": None, "ATLAN_API_KEY": TOKEN},
        MailerExport,
        {"connection": atlan.CONNECTION},
    ),
    "collibra": (_collibra, {}, BoardExport, {"connection": "edge"}),
    "datahub": (
        datahub.Hub,
        {"DATAHUB_GMS_URL": None, "DATAHUB_GMS_TOKEN": TOKEN},
        FilterExport,
        {},
    ),
    "horizon": (horizon.Snowflake, {}, BoardExport, {"account": "org-my_account"}),
    "openlineage": (
        openlineage.Consumer,
        {"OPENLINEAGE_URL": None, "OPENLINEAGE_API_KEY": "secret-key"},
        FilterExport,
        {},
    ),
    "openmetadata": (
        openmetadata.Server,
        {"OPENMETADATA_HOST": None, "OPENMETADATA_JWT_TOKEN": TOKEN},
        MailerExport,
        {"service": "wh"},
    ),
    "unity": (unity.Server, {"DATABRICKS_HOST": None, "DATABRICKS_TOKEN": TOKEN}, MailerExport, {}),
}
MESSENGERS = {
    "jira": (Jira, {"JIRA_URL": None, "JIRA_EMAIL": "e", "JIRA_API_TOKEN": TOKEN}),
    "servicenow": (
        ServiceNow,
        {"SERVICENOW_URL": None, "SERVICENOW_USERNAME": "u", "SERVICENOW_PASSWORD": TOKEN},
    ),
    "slack": (Slack, {"SLACK_API_URL": None, "SLACK_BOT_TOKEN": TOKEN}),
}


@pytest.fixture
def start(monkeypatch):
    servers = []

    def start(make, variables):
        servers.append(server := make())
        for name, value in (variables or server.environment()).items():
            monkeypatch.setenv(name, value or server.url)
        return server

    yield start
    for server in servers:
        server.stop()


def checkpoint(server, warehouse, tables):
    """Returns what puts a mock's contents and those tables of the store back as they are now."""
    plain = (dict, list, set, int, str)
    held = copy.deepcopy({k: v for k, v in vars(server).items() if isinstance(v, plain)})
    copies = {relation_of(name)[0]: f"copy_{uuid4().hex}" for name in tables}
    for table, kept in copies.items():
        warehouse.query(f"create temp table {kept} as from {table}")
    sql = "".join(f"delete from {t}; insert into {t} from {kept};" for t, kept in copies.items())

    def restore():
        vars(server).update(copy.deepcopy(held))
        warehouse.query(sql)

    return restore


def sources_of(workspace):
    return PublishContext(
        workspace.records, workspace.settings, workspace.project, workspace.target, True
    )


@pytest.mark.parametrize("name", CATALOGS)
@pytest.mark.slow
def test_after_nonsense_from_a_catalog_the_next_run_finishes(drafted, start, name):
    make, variables, sample, settings = CATALOGS[name]
    server = start(make, variables)
    server.keeps_requests = False
    drafted.write("lineage.yml", {"publish": {name: settings}})
    with Workspace(find_project(drafted.root)) as workspace:
        context, warehouse = sources_of(workspace), workspace.warehouse
        context.export = sample(drafted, name).export

        def publish():
            return publisher_for(name, context).publish()

        def remembered():
            return warehouse.query(
                f"select item_key, content from {stored('published')} order by 1"
            )

        for _ in ("all is new", "the texts and a hop have changed"):
            restore = checkpoint(server, warehouse, ["published", "unconfirmed"])
            with spoiling(server) as heard:
                assert publish().errors == []
            expected, finish = (
                remembered(),
                checkpoint(server, warehouse, ["published", "unconfirmed"]),
            )
            deletions = {r.path for r, _ in heard if r.method == "DELETE"}
            for fault in faults(heard, 1):
                restore()
                with spoiling(server, fault) as now:
                    publish()
                if fault.is_whole:
                    assert {r.path for r, _ in now if r.method == "DELETE"} <= deletions, fault
                assert (publish().errors, remembered()) == ([], expected), fault
            finish()
            _change(context.export)


@pytest.mark.parametrize("name", sorted(CATALOGS.keys() - {"horizon", "openlineage"}))
@pytest.mark.parametrize("first", [True, False], ids=["first publish", "later publish"])
def test_a_text_that_a_killed_run_sent_is_still_ours(drafted, start, monkeypatch, name, first):
    make, variables, sample, settings = CATALOGS[name]
    server = start(make, variables)
    server.keeps_requests = False
    drafted.write("lineage.yml", {"publish": {name: settings}})
    with Workspace(find_project(drafted.root)) as workspace:
        context = sources_of(workspace)
        context.export = sample(drafted, name).export
        people = next(each for each in context.export.datasets if each.name.lower() == "people")

        def publish(text):
            people.description = text
            people.fields = {id: f._replace(description=text) for id, f in people.fields.items()}
            return publisher_for(name, context).publish()

        def copies(text):
            logs = ("imported", "written")
            return repr({k: v for k, v in vars(server).items() if k not in logs}).count(text)

        if not first:
            publish("Earliest.")
        with monkeypatch.context() as killed:  # All is sent, and none of it is recorded.
            killed.setattr(Memory, "remember", lambda *_: None)
            publish("Stranded.")
        stranded = copies("Stranded.")
        report = publish("Latest.")
        assert stranded and (copies("Stranded."), copies("Latest.")) == (0, stranded)
        assert report.errors == [] and not publish("Latest.").requests


def _change(export):
    people = next(each for each in export.datasets if each.name.lower() == "people")
    people.description = "Everybody."
    people.fields = {id: f._replace(description="New.") for id, f in people.fields.items()}
    people.inputs = people.inputs[1:]


@pytest.mark.parametrize("name", MESSENGERS)
@pytest.mark.sampled
def test_nonsense_from_a_messenger_makes_no_second_ticket(drafted, start, name):
    server = start(*MESSENGERS[name])
    routes = {"default": "DATA", "send": ["reviews"]}
    routes |= {} if name == "slack" else {"approve_on": ["Done"]}
    drafted.write("lineage.yml", {"notifications": {name: routes}})
    with Workspace(find_project(drafted.root)) as workspace:
        context, warehouse = sources_of(workspace), workspace.warehouse

        def publish():
            return publisher_for(name, context).publish()

        def outcome():
            return len(server.made), warehouse.query(f"select count(*) from {STORE}.reviews")

        tables = ["sent_messages", "sent_notices", "reviews"]
        for moment in ["new"] if name == "slack" else ["new", "resolved"]:
            if moment == "resolved":
                server.resolve(server.made[0], "Done")
            restore = checkpoint(server, warehouse, tables)
            with spoiling(server) as heard:
                assert publish().errors == []
            expected, finish = outcome(), checkpoint(server, warehouse, tables)
            no_key = [Fault(1, (("key",), [[7]]))] if (name, moment) == ("jira", "new") else []
            for fault in [*no_key, *faults(heard, 1)]:
                restore()
                with spoiling(server, fault):
                    publish()
                assert publish().errors == [], fault
                if fault.is_whole and name != "slack":
                    assert outcome() == expected, fault
            finish()
