import pytest
from fivetran_lineage.analysis.diagnosis.causes import cause_in
from fivetran_lineage.analysis.diagnosis.failed_syncs import failed_syncs
from fivetran_lineage.analysis.diagnosis.redaction import redact
from fivetran_lineage.analysis.diagnosis.signals import connection_signals
from fivetran_lineage.fivetran.activity import Change, Problem
from fivetran_lineage.sql.secrets.scrubber import scrubbed

from tests.support.activity import activity_of, day, syncs


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ('FATAL: password authentication failed for user "ft"', "credentials"),
        ("Access denied for user 'ft'@'10.0.0.1' (using password: YES)", "credentials"),
        ("invalid_grant: expired access/refresh token", "credentials"),
        ("HTTP 403 Forbidden: REQUEST_LIMIT_EXCEEDED", "rate_limit"),
        ("Request failed with status code 429", "rate_limit"),
        ("permission denied for table orders", "permissions"),
        ('replication slot "ft" does not exist', "replication_log"),
        ("Connection timed out", "network"),
        ("canceling statement due to statement timeout", "resources"),
        (
            "SQL compilation error: error line 429 at position 7\ninvalid identifier 'X'",
            "missing_object",
        ),
        (
            "SQL compilation error:\nObject 'A.B' does not exist or not authorized.",
            "missing_object",
        ),
        ("Numeric value 'abc' is not recognized", "bad_data"),
        ("function date_trunc(unknown, text) does not exist", "sql_error"),
        ('Error in model rate_limits (models/rate_limits.sql)\n syntax error at "x"', "sql_error"),
        ("Wrote 401 of 429 rows", "unknown"),
    ],
)
def test_a_message_shows_its_cause(message, cause):
    assert cause_in([None, message]) == cause


def failures(reason, problems=(), changes=(), later=()):
    activity = activity_of(syncs("a", [0, 1]), syncs("a", [2, 3], "FAILURE", reason=reason), later)
    return list(failed_syncs(activity, problems, changes))


def retyped(at, connection="a"):
    return Change(connection, day(at), "column_retyped", "d.s.t.c", "t", "c", "STRING")


def test_a_change_is_the_cause_only_just_before_and_on_that_connection():
    [found] = failures("Load failed", changes=[retyped(1.9)])
    assert (found.cause, found.failed_at) == ("schema_change", day(2))
    assert found.evidence[-1].text == "The column d.s.t.c was retyped to STRING."
    others = [retyped(0.5), retyped(1.9, "b"), retyped(2.5)]
    assert failures("Load failed", changes=others)[0].cause == "unknown"
    assert failures("The token has expired", changes=[retyped(1.9)])[0].cause == "credentials"


def test_an_edit_of_the_connection_is_shown_and_is_the_cause_if_nothing_else_is():
    edit = Change("a", day(1.9), "connection_edited", None, None, None, detail="config")
    edit = edit._replace(changed_by="Ada", changed_via="api")
    for reason, cause in (("Load failed", "config_change"), ("Login failed", "credentials")):
        [found] = failures(reason, changes=[edit])
        last = found.evidence[-1]
        assert (found.cause, last.by) == (cause, "Ada, through the API")
        assert last.text == "The connection a was edited (config)."
    harmless = edit._replace(change_type="connection_resumed", detail="paused")
    [found] = failures("Load failed", changes=[harmless, edit._replace(detected_at=day(2.5))])
    assert (found.cause, len(found.evidence)) == ("unknown", 1)


@pytest.mark.parametrize(("is_paused", "authors"), [(True, ["Cy"]), (False, [])])
def test_only_the_pause_that_lasts_is_evidence(is_paused, authors):
    changes = [
        Change("a", day(n), f"connection_{verb}", None, None, None, changed_by=who)
        for n, (verb, who) in enumerate([("paused", "Ada"), ("resumed", "Bo"), ("paused", "Cy")])
    ]
    found = connection_signals(activity_of(syncs("a", [0]), is_paused=is_paused), changes)
    assert [signal.evidence.by for signal in found] == authors


def test_an_error_outranks_a_warning_and_another_syncs_are_not_read():
    warning = Problem("a", "a3", day(3), "warning", "retry_api_call", "Rate limit exceeded")
    error = Problem("a", None, day(2.9999), "error", "permission_denied", None)
    assert failures(None, [error, warning])[0].cause == "permissions"
    assert failures(None, [warning])[0].cause == "rate_limit"
    assert failures(None, [warning._replace(sync_id="a0")])[0].cause == "unknown"


def test_a_recovery_is_mentioned_for_three_days():
    assert failures(None, later=syncs("a", [4, 7]))[0].recovered_at == day(4)
    assert failures(None, later=syncs("a", [4, 8])) == []


@pytest.mark.parametrize(
    "message",
    [
        "jdbc:postgresql://ft:hun/ter2@db.internal:5432/shop refused",
        "GET https://api.example.com/v1/x?a=1&k=hunter2 failed",
        "Server=x;Pwd=hunter2;Uid=ft",
        '{"client_secret": "two words hunter2"}',
        r"{\"accessToken\":\"hunter2\"}",
        "Authorization: Bearer hunter2",
        "Authorization: Basic hunter2",
        "Invalid API Key provided: hunter2",
        "create user x identified by 'hunter'",
        "key sk_live_hunter was revoked",
        "-----BEGIN RSA PRIVATE KEY-----\nhunter\nhunter",
        "got 0123456789abcdefhunter0123456789 back",
        "Key (email)=(hunter) already exists.",
        "Failing row contains (1, hunter).",
        "Could not convert string 'o'hunter' to INT32",
        'invalid input syntax for type integer: "hunter"',
        "No such user hunter@example.com",
        "Binder Error\nLINE 3: select md5('hunter' || email)\n     ^",
        "It said plain-hunter-words",
    ],
)
def test_secrets_and_values_are_hidden(message, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "plain-hunter-words")
    assert "ter2" not in redact(message) and "hunter" not in redact(message)


@pytest.mark.parametrize("name", ["MYSQL_PWD", "SSH_PASSPHRASE", "PGPASSWORD"])
def test_a_variable_is_as_secret_in_sql_as_in_a_message(name, monkeypatch):
    monkeypatch.setenv(name, "plain-hunter-words")
    monkeypatch.setenv("PWD", "/srv/shop")
    assert redact("No plain-hunter-words in /srv/shop") == "No ***** in /srv/shop"
    assert scrubbed("'plain-hunter-words' || '/srv/shop'", "duckdb") == "'*****' || '/srv/shop'"


@pytest.mark.parametrize(
    "message",
    [
        "The API key has expired",
        "Basic authentication is not allowed",
        'column "customer_lifetime_value_2024_q1_total" does not exist',
        "Got 3 results, configured to fail if != 0",
    ],
)
def test_ordinary_words_are_kept(message):
    assert redact(message) == message
