"""Each way to sign in, judged by the request that the real connector sends."""

import base64
import hashlib
import socket
import traceback
import webbrowser
from urllib.parse import parse_qs, urlsplit

import jwt
import pytest
from cryptography.hazmat.primitives import serialization as formats
from cryptography.hazmat.primitives.asymmetric import rsa
from fivetran_lineage.io.errors import InputError

from tests.support.snowflake_emulator import PASSWORD, open_warehouse

PASSPHRASE = "open-s3same"
REFRESH = {
    "authenticator": "oauth",
    "oauth_client_id": "client",
    "oauth_client_secret": "client-s3cret",
    "token": "refresh-s3cret",
}


@pytest.fixture(autouse=True)
def own_token_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SF_TEMPORARY_CREDENTIAL_CACHE_DIR", str(tmp_path))


@pytest.fixture(scope="module")
def key():
    return rsa.generate_private_key(65537, 2048)


@pytest.fixture
def token_endpoint(monkeypatch):
    """dbt's address for it cannot be set, so its request is caught before it leaves."""
    asked = []

    class Reply:
        def json(self):
            return {"access_token": "access-s3cret"}

    def post(url, headers, data):
        asked.append(data["refresh_token"])
        return Reply()

    monkeypatch.setattr("dbt.adapters.snowflake.connections.requests.post", post)
    return asked


def sign_in(emulator, project_dir=None, **settings):
    """Returns the login request."""
    with open_warehouse(emulator.output(**{"password": None} | settings), project_dir) as warehouse:
        assert warehouse.query("select 1") == [(1,)]
    return emulator.control("last_login")


def complaint(emulator, **settings):
    """All that a traceback would show."""
    with pytest.raises(InputError, match="Cannot connect to Snowflake") as raised:
        sign_in(emulator, **settings)
    return "".join(traceback.format_exception(raised.value, limit=0))


def encrypted(key, encoding):
    encryption = formats.BestAvailableEncryption(PASSPHRASE.encode())
    return key.private_bytes(encoding, formats.PrivateFormat.PKCS8, encryption)


def test_a_password_with_the_profiles_role_and_warehouse(empty):
    login = sign_in(empty, password=PASSWORD)
    assert (login["LOGIN_NAME"], login["PASSWORD"]) == ("dbt", PASSWORD)
    assert (login["roleName"], login["warehouse"]) == ("transformer", "transforming")
    assert login["SESSION_PARAMETERS"]["CLIENT_TELEMETRY_ENABLED"] is False


@pytest.mark.parametrize(("given", "sent"), [(None, "fivetran_lineage"), ("finance", "finance")])
def test_the_query_tag(empty, given, sent):
    login = sign_in(empty, password=PASSWORD, query_tag=given)
    assert login["SESSION_PARAMETERS"]["QUERY_TAG"] == sent


def test_under_the_profiles_tag_a_comment_marks_our_queries(empty):
    with open_warehouse(empty.output(query_tag="finance")) as warehouse:
        empty.take_statements()
        assert warehouse.query("select 1") == [(1,)]
    assert empty.take_statements() == ["select /* fivetran_lineage */ 1"]


@pytest.mark.parametrize("form", ["file in the project", "pem", "der"])
def test_a_key_pair(empty, key, tmp_path, form):
    project = tmp_path / "project"
    project.mkdir()
    (project / "key.p8").write_bytes(pem := encrypted(key, formats.Encoding.PEM))
    settings = {
        "file in the project": {"private_key_path": "key.p8"},
        "pem": {"private_key": pem.decode()},
        "der": {"private_key": base64.b64encode(encrypted(key, formats.Encoding.DER)).decode()},
    }
    login = sign_in(empty, project, private_key_passphrase=PASSPHRASE, **settings[form])
    assert login["AUTHENTICATOR"] == "SNOWFLAKE_JWT"
    claims = jwt.decode(login["TOKEN"], key.public_key(), ["RS256"])
    public = key.public_key().public_bytes(
        formats.Encoding.DER, formats.PublicFormat.SubjectPublicKeyInfo
    )
    fingerprint = base64.b64encode(hashlib.sha256(public).digest()).decode()
    assert claims["iss"] == f"FAKESNOW.DBT.SHA256:{fingerprint}"


@pytest.mark.parametrize(
    ("authenticator", "sent"),
    [
        ("oauth", "OAUTH"),
        ("jwt", "OAUTH"),
        ("programmatic_access_token", "PROGRAMMATIC_ACCESS_TOKEN"),
    ],
)
def test_a_token(empty, authenticator, sent):
    login = sign_in(empty, authenticator=authenticator, token="t0ken")
    assert (login["AUTHENTICATOR"], login["TOKEN"]) == (sent, "t0ken")


def test_a_refresh_token_is_traded_for_an_access_token(empty, token_endpoint):
    assert sign_in(empty, **REFRESH)["TOKEN"] == "access-s3cret"
    assert token_endpoint == ["refresh-s3cret"]


def test_a_browser_and_its_prompts_stay_off_stdout(empty, monkeypatch, capsys):
    tabs = []

    def open_new(url):
        """The identity provider sends the browser straight back to the connector."""
        parts = urlsplit(url)
        assert parts.hostname == "127.0.0.1" and "token" in parse_qs(parts.query)
        tabs.append(socket.create_connection((parts.hostname, parts.port)))
        tabs[0].sendall(f"GET /?{parts.query} HTTP/1.1\r\nUser-Agent: test\r\n\r\n".encode())
        return True

    monkeypatch.setenv("SF_AUTH_SOCKET_ADDR", "127.0.0.1")
    monkeypatch.setattr(webbrowser, "open_new", open_new)
    login = sign_in(empty, authenticator="externalbrowser")
    tabs[0].close()
    assert (login["AUTHENTICATOR"], login["TOKEN"]) == ("EXTERNALBROWSER", "saml-answer")
    printed = capsys.readouterr()
    assert printed.out == "" and "browser" in printed.err


def test_dbts_warnings_about_the_profile_stay_off_stdout(empty, capfd):
    sign_in(empty, password=PASSWORD, token="stray")
    assert capfd.readouterr().out == ""


def test_a_refusal_that_repeats_the_secrets_shows_none(empty, token_endpoint):
    empty.configure(refusal=f"Refused {PASSWORD} refresh-s3cret access-s3cret client-s3cret")
    message = complaint(empty, password=PASSWORD, **REFRESH)
    assert "Refused ***** ***** ***** *****" in message and "s3cret" not in message


def test_a_key_that_cannot_be_read_is_not_shown(empty, key):
    pem = encrypted(key, formats.Encoding.PEM).decode()
    message = complaint(empty, private_key=pem, private_key_passphrase="wr0ng")
    assert "wr0ng" not in message and pem.splitlines()[1] not in message
    assert "absent.p8" in complaint(empty, private_key_path="absent.p8")


def test_a_profile_that_lacks_a_setting_names_it(empty):
    message = complaint(empty, account=None, password=PASSWORD)
    assert "account" in message and PASSWORD not in message
