"""The checks that every request passes before any route sees it."""

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fivetran_lineage.io.errors import InputError
from fivetran_lineage.web.access.addresses import check_host, check_origin
from fivetran_lineage.web.access.gate import Gate
from fivetran_lineage.web.access.headers import HTTPS_HEADERS, SAFE_HEADERS
from fivetran_lineage.web.access.limits import Rates, network_of, read_body
from fivetran_lineage.web.access.refusals import refusal


class Screen:
    def __init__(self, app: ASGIApp, gate: Gate) -> None:
        self._app, self._gate = app, gate
        # Apart, so that a crowd of strangers cannot push a user's count out of memory.
        self._known = Rates(gate.settings.requests_per_minute)
        self._strangers = Rates(gate.settings.requests_per_minute)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._serve(Request(scope, receive), self._with_headers(send))
        elif scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        else:
            await send({"type": "websocket.close"})

    async def _serve(self, request: Request, send: Send) -> None:
        try:
            self._check(request)
            body = await read_body(request)
        except (InputError, HTTPException) as error:
            await refusal(error)(request.scope, request.receive, send)
        except ClientDisconnect:
            pass
        else:
            await self._app(request.scope, _replaying(body, request.receive), send)

    def _check(self, request: Request) -> None:
        check_host(request, self._gate.settings)
        check_origin(request, self._gate.settings)
        request.state.caller = caller = self._gate.caller_of(request)
        if caller:
            self._known.spend(caller.name)
        else:
            self._strangers.spend(network_of(request.client.host if request.client else ""))

    def _with_headers(self, send: Send) -> Send:
        defaults = HTTPS_HEADERS if self._gate.is_https else SAFE_HEADERS

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in defaults.items():
                    headers.setdefault(name, value)
            await send(message)

        return send_with_headers


def _replaying(body: bytes, receive: Receive) -> Receive:
    waiting: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay
