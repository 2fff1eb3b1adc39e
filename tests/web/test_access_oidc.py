"""Signing in, against oidc-provider-mock on loopback."""

import logging
import shutil
import socket
import threading
import time
from base64 import urlsafe_b64encode
from hashlib import sha256
from operator import attrgetter
from types import SimpleNamespace

import flask
import httpx
import oidc_provider_mock
import pytest
from authlib.integrations.flask_oauth2.requests import FlaskOAuth2Request
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.web.access import expiring
from fivetran_lineage.web.app import address_of, listen
from joserfc import jwt
from joserfc.jwk import RSAKey
from oidc_provider_mock._app import OpenIDCode
from playwright.sync_api import sync_playwright
from werkzeug.serving import make_server

from tests.support.access import bare_app, browser, csrf, probed_app
from tests.support.portal import serving

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
URL = "https://lineage.test"
GROUPS = {"staff": "viewer", "hr": {"role": "steward", "schemas": ["hr"]}}
_SIGNING_HOOKS = {
    "get_client_claims": lambda self, _: {"iss": self.get_jwt_config(None)["iss"]},
    "get_client_algorithm": lambda self, _: self.get_jwt_config(None)["alg"],
    "resolve_client_private_key": lambda self, _: self.get_jwt_config(None)["key"],
}


@pytest.fixture(scope="module")
def _older_authlib():
    """oidc-provider-mock 0.3.4 uses names that Authlib 1.10 has moved, all on the server side."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("redirect_uri", "scope", "data"):
            if not hasattr(FlaskOAuth2Request, name):
                moved = property(attrgetter(f"payload.{name}"))
                patch.setattr(FlaskOAuth2Request, name, moved, raising=False)
        for name, hook in _SIGNING_HOOKS.items():
            patch.setattr(OpenIDCode, name, hook, raising=False)
        yield


@pytest.fixture(scope="module")
def running(_older_authlib):
    app = oidc_provider_mock.app(require_client_registration=True, require_nonce=True)
    provider = SimpleNamespace(edits={}, forms=[])

    @app.after_request
    def watch(response):
        provider.forms.append(dict(flask.request.form))
        if edit := provider.edits.get(flask.request.path):
            response.set_data(flask.json.dumps(response.json | edit(response.json)))
        return response

    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    provider.url = f"http://127.0.0.1:{server.port}"
    with httpx.Client(base_url=provider.url, trust_env=False) as provider.http:
        provider.client = register(provider, URL)
        yield provider
    server.shutdown()


@pytest.fixture
def provider(running, monkeypatch):
    monkeypatch.setenv("LINEAGE_OIDC_CLIENT_SECRET", running.client["client_secret"])
    running.edits.clear()
    running.forms.clear()
    return running


def register(provider, url):
    uris = {"redirect_uris": [f"{url}/auth/callback"]}
    return provider.http.post("/oauth2/clients", json=uris).json()


def visitor(provider, **oidc):
    oidc = {"issuer": provider.url, "client_id": provider.client["client_id"]} | oidc
    return browser(probed_app(url=URL, oidc=oidc, groups=GROUPS), URL)


def begin(client, next="/"):
    return httpx.URL(client.get("/auth/login", params={"next": next}).headers["location"])


def consent(provider, address, claims=None):
    """The address to which the provider sends Ann back."""
    claims = {"groups": ["staff"]} if claims is None else claims
    provider.http.put("/users/u1", json={"preferred_username": "ann@shop.test"} | claims)
    return provider.http.post(address, data={"sub": "u1"}).headers["location"]


def sign_in(provider, client, claims=None, next="/"):
    return client.get(consent(provider, begin(client, next), claims))


def is_out(client):
    return client.get("/api/me").status_code == 401


def test_from_the_page_to_the_provider_and_back(provider):
    client = visitor(provider)
    assert is_out(client)
    login = client.get("/?view=pii").headers["location"]
    address = httpx.URL(client.get(login).headers["location"])
    back = client.get(consent(provider, address, {"groups": ["staff", "hr", "chess"]}))
    assert back.headers["location"] == f"{URL}/?view=pii"
    cookie = back.headers["set-cookie"]
    assert cookie.startswith("__Host-lineage_session=")
    assert {"HttpOnly", "Secure", "SameSite=lax", "Max-Age=28800"} <= set(cookie.split("; "))
    me = client.get("/api/me").json()
    assert (me["name"], me["role"], me["can_sign_out"]) == ("ann@shop.test", "steward", True)
    assert client.get("/probe/read").json()[1:] == ["viewer", None]
    assert client.post("/probe/write", headers=csrf(client)).json()[1:] == ["steward", ["hr"]]
    assert client.post("/probe/write").status_code == 403
    # This provider does not check PKCE, so the test does, by RFC 7636.
    (verifier,) = (form["code_verifier"] for form in provider.forms if "code" in form)
    challenge = urlsafe_b64encode(sha256(verifier.encode()).digest()).decode().rstrip("=")
    assert address.params["code_challenge"] == challenge
    assert address.params["code_challenge_method"] == "S256"


def test_a_callback_works_once_and_only_in_its_browser(provider):
    client = visitor(provider)
    first, second = (consent(provider, begin(client)) for _ in range(2))
    other = browser(client.app, URL)
    begin(other)
    assert other.get(first).status_code == 403
    assert is_out(other)
    assert [client.get(each).status_code for each in (first, second, first)] == [303, 303, 403]


def test_another_nonce_is_refused(provider):
    client = visitor(provider)
    back = client.get(consent(provider, begin(client).copy_set_param("nonce", "another")))
    assert (back.status_code, "not be verified" in back.text, is_out(client)) == (502, True, True)


@pytest.fixture(scope="module")
def key():
    return RSAKey.generate_key(2048, {"kid": "ours"})


@pytest.mark.parametrize(
    ("change", "is_published", "status"),
    [
        ({}, True, 303),
        ({}, False, 502),
        ({"aud": "another-app"}, True, 502),
        ({"iss": "https://other.test"}, True, 502),
        ({"exp": 1}, True, 502),
        ({"sub": "someone-else"}, True, 502),
    ],
)
def test_a_thin_id_token_is_verified_and_filled_from_userinfo(
    provider, key, change, is_published, status
):
    client, now = visitor(provider), int(time.time())
    address = begin(client)
    claims = {"iss": provider.url, "aud": provider.client["client_id"], "sub": "u1", "iat": now}
    claims |= {"exp": now + 600, "nonce": address.params["nonce"]} | change
    token = jwt.encode({"alg": "RS256", "kid": "ours"}, claims, key)
    provider.edits["/oauth2/token"] = lambda _: {"id_token": token}
    if is_published:
        provider.edits["/jwks"] = lambda _: {"keys": [key.as_dict(private=False)]}
    back = client.get(consent(provider, address))
    assert back.status_code == status
    assert is_out(client) == ("not be verified" in back.text) == (status != 303)


@pytest.mark.parametrize(
    ("claims", "why"),
    [
        ({"groups": ["chess"]}, "in no group that has a role"),
        ({"groups": "not-staff"}, "in no group that has a role"),
        ({}, "no `groups` claim"),
        ({"_claim_names": {"groups": "src1"}}, "too many groups"),
        ({"hasgroups": True}, "too many groups"),
        ({"preferred_username": "<b>"}, "for &lt;b&gt;"),
    ],
)
def test_no_role_no_session(provider, claims, why):
    client = visitor(provider)
    back = sign_in(provider, client, claims)
    assert (back.status_code, why in back.text, is_out(client)) == (403, True, True)


def test_app_roles_stand_in_for_groups_and_nobody_is_named_as_a_machine(provider):
    client = visitor(provider, groups_claim="roles")
    claims = {"roles": ["hr"], "hasgroups": True, "preferred_username": "token:ci"}
    sign_in(provider, client, claims)
    assert client.get("/probe/read").json() == ["oidc:u1", "steward", ["hr"]]


def test_the_groups_scope_is_asked_for_only_where_it_exists(provider):
    assert begin(visitor(provider)).params["scope"] == "openid profile email"
    provider.edits["/.well-known/openid-configuration"] = lambda _: {"scopes_supported": ["groups"]}
    assert begin(visitor(provider)).params["scope"] == "openid profile email groups"


def test_the_way_back_stays_on_the_portal(provider):
    client = visitor(provider)
    for next in (
        "//other.test",
        "/\\other.test",
        "/\t/other.test",
        ".other.test",
        "https://a.test",
    ):
        assert sign_in(provider, client, next=next).headers["location"] == f"{URL}/"
    assert sign_in(provider, client, next="/#/a.b").headers["location"] == f"{URL}/#/a.b"


def test_sessions_and_attempts_expire(provider, monkeypatch):
    client = visitor(provider)
    monkeypatch.setattr(expiring, "time", lambda: 0)
    sign_in(provider, client)
    late = consent(provider, begin(client))
    monkeypatch.setattr(expiring, "time", lambda: 8 * 3600 - 1)
    assert (client.get(late).status_code, is_out(client)) == (403, False)
    monkeypatch.setattr(expiring, "time", lambda: 8 * 3600)
    assert is_out(client)


def test_signing_out_ends_a_copy_of_the_cookie_too(provider):
    client = visitor(provider)
    sign_in(provider, client)
    copy = browser(client.app, URL, cookies=dict(client.cookies))
    assert (client.post("/auth/logout").status_code, is_out(copy)) == (403, False)
    after = client.post("/auth/logout", headers=csrf(client)).json()["next"]
    assert "Signed out" in client.get(after).text
    assert is_out(client) and is_out(copy)


def test_a_refusal_at_the_provider(provider):
    client = visitor(provider)
    state = begin(client).params["state"]
    back = client.get("/auth/callback", params={"state": state, "error": "access_denied"})
    assert (back.status_code, "did not sign you in" in back.text) == (403, True)


def test_the_secret_is_needed_and_never_shown(provider, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    monkeypatch.setenv("LINEAGE_OIDC_CLIENT_SECRET", "hunter2")
    back = sign_in(provider, visitor(provider))
    assert (back.status_code, "LINEAGE_OIDC_CLIENT_SECRET" in back.text) == (502, True)
    assert "hunter2" not in back.text + caplog.text
    monkeypatch.delenv("LINEAGE_OIDC_CLIENT_SECRET")
    with pytest.raises(InputError, match="Set LINEAGE_OIDC_CLIENT_SECRET"):
        visitor(provider)


@pytest.mark.parametrize(
    ("edit", "why"),
    [({"issuer": "https://a.test"}, "another address"), ({"jwks_uri": "http://a.test"}, "https")],
)
def test_a_provider_that_describes_itself_wrongly(provider, edit, why):
    provider.edits["/.well-known/openid-configuration"] = lambda _: edit
    answer = visitor(provider).get("/auth/login")
    assert (answer.status_code, why in answer.text) == (502, True)


def test_a_provider_that_is_down(provider):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        issuer = f"http://127.0.0.1:{silent.getsockname()[1]}"
        answer = visitor(provider, issuer=issuer).get("/auth/login")
    assert (answer.status_code, "no usable answer" in answer.text) == (502, True)


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not on the PATH.")
def test_a_shared_link_survives_signing_in_with_a_real_browser(provider, monkeypatch):
    listener = listen("127.0.0.1", 0)
    # Another site than the provider's, so that the rules for cookies and origins apply.
    url = address_of(listener).replace("127.0.0.1", "localhost")
    client = register(provider, url)
    monkeypatch.setenv("LINEAGE_OIDC_CLIENT_SECRET", client["client_secret"])
    provider.http.put("/users/u2", json={"groups": ["staff"], "email": "bo@shop.test"})
    oidc = {"issuer": provider.url, "client_id": client["client_id"]}
    app = bare_app(url=url, oidc=oidc, groups=GROUPS)
    with serving(app, listener), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        # The provider's form names a stylesheet on a CDN.
        page.route(lambda each: not each.startswith((url, provider.url)), lambda to: to.abort())
        page.goto(f"{url}/auth/login?next=/api/me#/column/a.b%20c", wait_until="commit")
        page.fill("input[name=sub]", "u2")
        page.press("input[name=sub]", "Enter")
        page.wait_for_url(f"{url}/api/me#/column/a.b%20c")
        assert "bo@shop.test" in page.content()
