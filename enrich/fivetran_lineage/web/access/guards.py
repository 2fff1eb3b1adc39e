"""What a route asks for to be guarded. They are async so that none waits for a thread."""

from hmac import compare_digest
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPBearer

from fivetran_lineage.web.access.callers import Caller
from fivetran_lineage.web.access.gate import Gate
from fivetran_lineage.web.access.pages import TokenNeeded
from fivetran_lineage.web.live import Live
from fivetran_lineage.web.principal import Forbidden, Principal, Role

_READS = ("GET", "HEAD")

#: It only puts tokens in the OpenAPI document. The gate has read the header already.
_bearer = Depends(HTTPBearer(auto_error=False))


async def identify(request: Request, _: Annotated[object, _bearer]) -> Caller:
    caller: Caller | None = request.state.caller
    if caller:
        return caller
    gate: Gate = request.app.state.gate
    if gate.provider and request.url.path == "/" and "authorization" not in request.headers:
        here = urlencode({"next": f"/?{request.url.query}".removesuffix("?")})
        location = f"{gate.settings.origin}/auth/login?{here}"
        raise HTTPException(303, "Sign in first.", {"Location": location})
    if gate.token and request.url.path == "/":
        raise TokenNeeded(401)
    raise HTTPException(401, gate.how_to_enter(), {"WWW-Authenticate": "Bearer"})


async def admit(request: Request, caller: Annotated[Caller, Depends(identify)]) -> Caller:
    if request.method not in _READS and caller.csrf is not None:
        sent = request.headers.get("x-csrf-token", "")
        if not compare_digest(sent.encode(), caller.csrf.encode()):
            raise Forbidden("The header X-CSRF-Token is missing or stale. Reload the page.")
    return caller


Admitted = Annotated[Caller, Depends(admit)]


async def _viewer(caller: Admitted) -> Principal:
    return caller.acting_as(Role.VIEWER)


async def _steward(caller: Admitted) -> Principal:
    return caller.acting_as(Role.STEWARD)


async def _admin(caller: Admitted) -> Principal:
    return caller.acting_as(Role.ADMIN)


async def _served(request: Request) -> Live:
    live: Live = request.app.state.live
    return live


async def verifies_itself(request: Request) -> None:
    """Marks a route that checks a vendor's signature: `dependencies=[Depends(verifies_itself)]`."""


async def public() -> None:
    """Marks a route that anyone may call, since it tells nothing about the project."""


async def _gate(request: Request) -> Gate:
    gate: Gate = request.app.state.gate
    return gate


TheGate = Annotated[Gate, Depends(_gate)]
Viewer = Annotated[Principal, Depends(_viewer)]
Steward = Annotated[Principal, Depends(_steward)]
Admin = Annotated[Principal, Depends(_admin)]
Served = Annotated[Live, Depends(_served)]
