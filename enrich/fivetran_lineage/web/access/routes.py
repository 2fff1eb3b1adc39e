"""The routes that sign in and out, and say who is signed in."""

import re
import secrets
from typing import Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel

from fivetran_lineage.io.errors import InputError
from fivetran_lineage.web.access.callers import caller_from
from fivetran_lineage.web.access.gate import Gate
from fivetran_lineage.web.access.guards import Admitted, TheGate, public
from fivetran_lineage.web.access.oidc import SECONDS_TO_SIGN_IN, Provider, ProviderFault
from fivetran_lineage.web.access.pages import notice, relay
from fivetran_lineage.web.principal import Forbidden

_BROWSER = "lineage_sign_in"
#: A browser reads `//host` and `/\host` as another site, and drops tabs and newlines first.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]{0,2000}")

router = APIRouter()
_open = APIRouter(prefix="/auth", dependencies=[Depends(public)], include_in_schema=False)


class Me(BaseModel):
    name: str
    role: Literal["viewer", "steward", "admin"]
    csrf: str
    can_sign_out: bool


@router.get("/api/me", response_model=Me)
async def me(caller: Admitted) -> dict[str, object]:
    """The caller, their highest role, and the token that a browser sends with each write."""
    return {
        "name": caller.name,
        "role": caller.highest_role.name.lower(),
        "csrf": caller.csrf or "",
        "can_sign_out": caller.csrf is not None,
    }


@router.post("/auth/logout", include_in_schema=False)
async def logout(
    caller: Admitted, gate: TheGate, request: Request, response: Response
) -> dict[str, str]:
    """Ends the session. The browser goes on to `next`, since `/` would sign it in again."""
    if caller.csrf is None:
        raise InputError(
            "A token has no session to end, and still works. To revoke it, restart the server"
            + ("." if gate.token else " with another value in its variable.")
        )
    gate.close_session(request, response)
    return {"next": "/auth/signed-out"}


@_open.get("/signed-out")
async def signed_out(gate: TheGate, request: Request) -> Response:
    if request.state.caller:
        return notice("Still signed in", "Use Sign out in the portal.", link=("/", "The portal"))
    if gate.provider:
        return notice(
            "Signed out",
            "You are still signed in at your identity provider, so this browser may get back in "
            "without a password. On a shared computer, sign out there too.",
        )
    return notice(
        "Signed out",
        "The address that lineage serve printed still lets anyone on this machine in, until the "
        "server stops. Open it to sign in again.",
        link=None,
    )


@_open.get("/login")
async def login(gate: TheGate, request: Request, next: str = "/") -> Response:
    provider = _provider(gate)
    is_browser = request.headers.get("sec-fetch-mode") == "navigate"
    if is_browser and "relayed" not in request.query_params:
        return relay(f"{gate.settings.origin}/auth/login?{urlencode({'relayed': 1, 'next': next})}")
    # One value for the browser, so that several of its tabs can sign in at once.
    known = gate.cookie(request, _BROWSER)
    browser = known if re.fullmatch(r"[0-9a-f]{64}", known) else secrets.token_hex(32)
    try:
        address = await provider.begin(browser, next if _OWN_PATH.fullmatch(next) else "/")
    except ProviderFault as error:
        return notice("Not signed in", str(error), 502)
    response = RedirectResponse(address, 303)
    gate.set_cookie(request, response, _BROWSER, browser, SECONDS_TO_SIGN_IN)
    return response


@_open.get("/callback")
async def callback(gate: TheGate, request: Request, state: str = "", code: str = "") -> Response:
    provider = _provider(gate)
    try:
        attempt = provider.resume(gate.cookie(request, _BROWSER), state)
        if not code:
            raise Forbidden("The provider did not sign you in. Are you assigned to this app?")
        claims = await provider.claims(attempt, code)
        caller = caller_from(claims, provider.settings.groups_claim, gate.settings.groups)
    except (Forbidden, ProviderFault) as error:
        return notice("Not signed in", str(error), 403 if isinstance(error, Forbidden) else 502)
    response = RedirectResponse(f"{gate.settings.origin}{attempt.return_to}", 303)
    gate.open_session(request, response, caller)
    return response


def _provider(gate: Gate) -> Provider:
    if not gate.provider:
        raise HTTPException(404, "Sign-in is not set up. See `portal.oidc`.")
    return gate.provider


router.include_router(_open)
