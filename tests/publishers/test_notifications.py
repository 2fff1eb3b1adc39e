import email.policy
import json
import socket
import ssl

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.messengers import Jira, ServiceNow, Slack
from tests.support.shop import CUSTOMERS, PEOPLE, updating

SECRET = "s3cret-value"
NO_PII = {"no_clear_pii": {"exposures": ["mailer"]}}
_ACCOUNTS = {
    "slack": (Slack, "SLACK_API_URL", ["SLACK_BOT_TOKEN"], "#data"),
    "jira": (Jira, "JIRA_URL", ["JIRA_EMAIL", "JIRA_API_TOKEN"], "DATA"),
    "servicenow": (
        ServiceNow,
        "SERVICENOW_URL",
        ["SERVICENOW_USERNAME", "SERVICENOW_PASSWORD"],
        "DP",
    ),
}


@pytest.fixture
def connect(shop, monkeypatch, clock):
    """Starts a messenger's server, and sets it up in lineage.yml."""
    started = []

    def start(name, policies=NO_PII, **routes):
        kind, url, credentials, default = _ACCOUNTS[name]
        started.append(kind())
        for variable, value in {url: started[-1].url, **dict.fromkeys(credentials, SECRET)}.items():
            monkeypatch.setenv(variable, value)
        routes = {"default": default, "send": ["violations"]} | routes
        shop.write("lineage.yml", {"policies": policies, "notifications": {name: routes}})
        return started[-1]

    yield start
    for server in started:
        server.stop()


def approved(shop):
    rows = shop.rows("lineage__descriptions")
    return [row for row in rows if row["status"] == "approved" and not row["inherited_from"]]


@pytest.mark.parametrize("name", _ACCOUNTS)
@pytest.mark.sampled
def test_a_finding_is_told_once_and_again_only_if_it_comes_back(shop, connect, name):
    server = connect(name)
    shop.lineage("run")
    assert "no_clear_pii" in json.dumps(server.made)
    before = shop.everything()
    shop.lineage("run")
    assert (len(server.made), shop.everything()) == (1, before)
    shop.execute("""insert into people ("Mail ""To"" .x") values (md5('a'))""")
    for old, new, messages in (
        ("email as", "md5(email || 1) as", 1),
        ("md5(email || 1)", "email", 2),
    ):
        shop.edit_compiled_sql("people", f", {old}", f", {new}")
        shop.lineage("run")
        assert len(server.made) == messages


@pytest.mark.slow
def test_each_owner_hears_of_their_own_and_the_rest_goes_to_the_default(shop, connect):
    slack = connect("slack", send=["violations", "gaps"], owners={"marketing": "#mail"})
    shop.edit_manifest(
        "people", lambda n: n["config"].update(meta={"owner": {"name": "CRM", "slack": "#crm"}})
    )
    shop.lineage("run")
    told = {body["channel"]: json.dumps(body) for body in slack.made}
    assert told.keys() == {"#crm", "#mail", "#data"}
    assert "no_clear_pii" in told["#crm"] and "no_clear_pii" in told["#mail"]
    assert f"{CUSTOMERS}.data" in told["#data"] and "no_clear_pii" not in told["#data"]


def test_a_schema_change_reaches_the_owners_downstream(shop, connect):
    slack = connect("slack", send=["schema_changes"], owners={"Marketing": "#mail"})
    shop.lineage("run")
    slack.made.clear()
    shop.execute("alter table shop.customers alter id type text")
    shop.lineage("run")
    told = {body["channel"]: json.dumps(body) for body in slack.made}
    assert f"Column retyped: {CUSTOMERS}.id" in told["#mail"]


def test_a_dry_run_needs_no_credentials_and_names_stay_text(shop):
    shop.write("lineage.yml", {"policies": NO_PII, "notifications": {"slack": {"default": "#d"}}})
    shop.edit_manifest("people", lambda node: node["config"].update(meta={"owner": "<!channel>"}))
    shop.lineage("sync")
    before = shop.everything()
    requests = shop.lineage("publish", "slack", "--dry-run", "--format", "json").json["requests"]
    assert "&lt;!channel&gt;" in requests[0]["body"]["text"]
    assert "mrkdwn" not in json.dumps(requests[0]["body"]["blocks"])
    assert "SLACK_BOT_TOKEN is not set" in shop.lineage("publish", "slack", code=2).err
    assert shop.everything() == before


def test_a_dry_run_shows_what_a_killed_run_was_sending(shop, connect):
    connect("slack")
    dry_run = ("publish", "slack", "--dry-run", "--format", "json")
    shop.lineage("run")
    assert shop.lineage(*dry_run).json["requests"] == []
    shop.execute(updating("sent_messages", "state = 'sending'"))
    assert len(shop.lineage(*dry_run).json["requests"]) == 1


@pytest.mark.parametrize(
    ("name", "fault", "words"),
    [
        ("slack", (200, {"ok": False, "error": "invalid_auth"}, {}), "refused the token"),
        ("slack", (200, {"ok": False, "error": "not_in_channel"}, {}), "invite the app"),
        ("jira", (400, {"errors": {"issuetype": f"No. {SECRET}"}}, {}), "issuetype: No."),
        ("servicenow", (401, {}, {}), "SERVICENOW_PASSWORD"),
        ("servicenow", (200, b"<html>Hibernating", {}), "SERVICENOW_URL"),
    ],
)
@pytest.mark.sampled
def test_a_refusal_costs_no_other_step_and_is_sent_next_time(shop, connect, name, fault, words):
    server = connect(name)
    server.faults = [fault]
    message = shop.lineage("run", code=1).err
    assert words in message and SECRET not in message and shop.rows("lineage__tags")
    shop.lineage("run")
    assert len(server.made) == 1


@pytest.mark.slow
def test_a_rate_limit_is_waited_out(shop, connect, clock):
    slack = connect("slack")
    slack.faults = [(429, {"ok": False, "error": "ratelimited"}, {"Retry-After": "30"})]
    shop.lineage("run")
    assert len(slack.made) == 1 and clock.monotonic() >= 30


@pytest.mark.parametrize("name", ["jira", "servicenow"])
@pytest.mark.sampled
def test_a_lost_answer_makes_no_second_ticket(shop, connect, name):
    server = connect(name)
    server.loses_answers = True
    shop.lineage("run", code=1)
    server.loses_answers = False
    shop.lineage("run")
    assert len(server.made) == 1


def test_only_the_named_targets_send(shop, connect):
    slack = connect("slack")
    shop.write("lineage.yml", "notifications: {targets: prod, slack: {default: '#data'}}")
    shop.lineage("run")
    assert slack.requests == []


@pytest.mark.parametrize("name", ["jira", "servicenow"])
@pytest.mark.slow
def test_resolving_a_ticket_approves_what_it_shows(shop, connect, name):
    server = connect(name, send=["reviews"], approve_on=["Done"])
    shop.lineage("run")
    ticket = server.made[0]
    server.resolve(ticket, "Done")
    shop.lineage("run")
    texts = approved(shop)
    assert len(texts) == json.dumps(ticket).count("Id: ") > 1
    assert all(text["description_id"] in json.dumps(ticket) for text in texts)
    assert {text["reviewer"] for text in texts} == {"steward@example.com"}
    assert shop.comments()


@pytest.mark.parametrize("how", [("Won't Do",), ("Done", "app")])
@pytest.mark.sampled
def test_another_resolution_or_a_robots_approves_nothing(shop, connect, how):
    jira = connect("jira", send=["reviews"], approve_on=["Done"])
    shop.lineage("run")
    jira.resolve(jira.made[0], *how)
    assert "approves nothing" in shop.lineage("run").err
    assert approved(shop) == []


def test_a_draft_that_changed_or_was_reworded_on_the_ticket_is_not_approved(shop, connect):
    server = connect("servicenow", send=["reviews"], approve_on=["Done"])
    shop.lineage("run")
    for ticket in server.made:
        ticket["description"] = ticket["description"].replace("Personal data (email)", "Harmless")
        server.resolve(ticket, "Done")
    shop.edit_compiled_sql("people", "md5(email)", "sha256(email)")
    warnings = shop.lineage("run").err
    assert "word for word" in warnings and "changed or decided since" in warnings
    assert shop.text(f"{PEOPLE}.key")["status"] == "pending"
    assert shop.text(f"{CUSTOMERS}.email_address", "pii_narrative")["status"] == "pending"


@pytest.mark.parametrize("has_tls", [True, False])
@pytest.mark.sampled
def test_email_signs_in_over_tls_or_not_at_all(shop, monkeypatch, tmp_path, has_tls):
    received, logins = [], []

    class Inbox:
        async def handle_DATA(self, server, session, envelope):
            received.append(envelope)
            return "250 OK"

    def sign_in(server, session, envelope, mechanism, login):
        logins.append(login.password.decode())
        return AuthResult(success=True)

    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = {"tls_context": context if has_tls else None, "auth_require_tls": False}
    server = Controller(Inbox(), "127.0.0.1", port, authenticator=sign_in, **options)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("SMTP_URL", f"smtp://127.0.0.1:{port}")
    monkeypatch.setenv("SMTP_USERNAME", "lineage")
    monkeypatch.setenv("SMTP_PASSWORD", SECRET)
    routes = {"from": "lineage@example.com", "default": "data@example.com", "send": "violations"}
    shop.write("lineage.yml", {"policies": NO_PII, "notifications": {"email": routes}})
    shop.edit_manifest("people", lambda n: n["config"].update(meta={"owner": "Équipe\nBcc: x"}))
    server.start()
    try:
        result = shop.lineage("run", code=0 if has_tls else 1)
    finally:
        server.stop()
    if not has_tls:
        assert "offers no encryption" in result.err and logins == received == []
        return
    (envelope,) = received
    mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
    assert (logins, envelope.rcpt_tos, mail["Bcc"]) == ([SECRET], ["data@example.com"], None)
    assert "Équipe" in mail["Subject"] and "no_clear_pii" in mail.get_content()
