"""Tells who sent a request: the local user, a machine, or someone who has signed in."""

import secrets
from hmac import compare_digest

from starlette.requests import Request
from starlette.responses import Response

from fivetran_lineage.io.environment import current_user
from fivetran_lineage.settings.portal import PortalSettings
from fivetran_lineage.web.access.addresses import check_binding, is_from_this_machine
from fivetran_lineage.web.access.callers import Caller, Grant, Tokens
from fivetran_lineage.web.access.expiring import Expiring
from fivetran_lineage.web.access.oidc import Provider
from fivetran_lineage.web.principal import Role

_SESSION = "lineage_session"


class Gate:
    def __init__(self, settings: PortalSettings, host: str) -> None:
        check_binding(settings, host)
        self.settings = settings
        self.is_https = bool(settings.url and settings.url.scheme == "https")
        self.provider = (
            Provider(settings.oidc, f"{settings.origin}/auth/callback") if settings.oidc else None
        )
        self._tokens = Tokens(settings.tokens)
        self._sessions = Expiring[Caller](settings.session_hours * 3600)
        #: With no sign-in, whoever has it is the user who started the server.
        self.token = None if settings.has_sign_in else secrets.token_hex(24)
        self._local = Caller(current_user(), (Grant(Role.ADMIN),))

    def caller_of(self, request: Request) -> Caller | None:
        if self.token and not is_from_this_machine(request):
            return None
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() in ("bearer", "token"):
            token = token.strip()
            return self._local if self._is_own(token) else self._tokens.holder(token)
        if self._is_own(request.query_params.get("token", "")):
            return self._local
        return self._sessions.get(self.cookie(request, _SESSION))

    def how_to_enter(self) -> str:
        if self.provider:
            return "Sign in, or send a valid token as `Authorization: Bearer …`."
        if self.settings.tokens:
            return "Send a valid token as `Authorization: Bearer …`."
        return (
            "Open the address that `lineage serve` printed when it started, or send its token as "
            "`Authorization: Bearer …`. Only this machine is served, with no proxy."
        )

    def exchange_token(self, request: Request, response: Response) -> None:
        """The cookie holds a key of its own, since a browser sends it to every port of the host."""
        if not self._sessions.get(self.cookie(request, _SESSION)):  # Other tabs keep their CSRF.
            self.open_session(request, response, self._local._replace(csrf=secrets.token_urlsafe()))

    def open_session(self, request: Request, response: Response, caller: Caller) -> None:
        self._sessions.pop(self.cookie(request, _SESSION))
        key = secrets.token_urlsafe()
        self._sessions.put(key, caller)
        self.set_cookie(request, response, _SESSION, key, self._sessions.seconds)

    def close_session(self, request: Request, response: Response) -> None:
        self._sessions.pop(self.cookie(request, _SESSION))
        self.set_cookie(request, response, _SESSION, "", 0)

    def cookie(self, request: Request, name: str) -> str:
        return request.cookies.get(self._full_name(request, name), "")

    def set_cookie(
        self, request: Request, response: Response, name: str, value: str, seconds: float
    ) -> None:
        # Lax, since a strict cookie would not come along from the provider or a shared link.
        name, age = self._full_name(request, name), int(seconds)
        response.set_cookie(name, value, age, secure=self.is_https, httponly=True, samesite="lax")

    def _full_name(self, request: Request, name: str) -> str:
        if self.is_https:
            return f"__Host-{name}"  # The prefix keeps a sibling domain from setting the cookie.
        # Ports share their cookies, so two portals on one machine would sign each other out.
        port = request.headers.get("host", "").rpartition(":")[2]
        return f"{name}_{port}" if port.isdecimal() else name

    def _is_own(self, token: str) -> bool:
        return bool(self.token and compare_digest(token.encode(), self.token.encode()))
