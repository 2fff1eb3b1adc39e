"""The checks that every request passes before any route sees it."""

import asyncio
from collections import OrderedDict
from contextlib import suppress
from ipaddress import IPv6Address, IPv6Network
from math import ceil
from time import monotonic

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fivetran_lineage.io.errors import InputError
from fivetran_lineage.web.access.addresses import check_host, check_origin
from fivetran_lineage.web.access.gate import Gate
from fivetran_lineage.web.access.headers import HTTPS_HEADERS, SAFE_HEADERS
from fivetran_lineage.web.access.refusals import refusal

MAX_BODY_BYTES = 1_000_000
SECONDS_FOR_BODY = 30.0


class Rates:
    """A bucket for each key, which holds a minute's requests and refills evenly."""

    def __init__(self, per_minute: int, capacity: int = 10_000) -> None:
        self._per_minute, self._capacity = per_minute, capacity
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def spend(self, key: str) -> None:
        now, per_second = monotonic(), self._per_minute / 60
        left, then = self._buckets.pop(key, (self._per_minute, now))
        left = min(self._per_minute, left + (now - then) * per_second)
        self._buckets[key] = (left - 1 if left >= 1 else left, now)
        if len(self._buckets) > self._capacity:
            self._buckets.popitem(last=False)
        if left < 1:
            wait = ceil((1 - left) / per_second)
            message = f"The limit is {self._per_minute} requests a minute. Try again in {wait} s."
            raise HTTPException(429, message, {"Retry-After": str(wait)})


def network_of(address: str) -> str:
    """One IPv6 client has a whole /64 to choose from."""
    with suppress(ValueError):
        parsed = IPv6Address(address)
        return str(parsed.ipv4_mapped or IPv6Network((int(parsed), 64), strict=False))
    return address


async def read_body(request: Request) -> bytes:
    """Counts what arrives, since a chunked body declares no length."""
    declared = request.headers.get("content-length", "")
    _check_size(int(declared) if declared.isdecimal() else 0)
    body = bytearray()
    try:
        async with asyncio.timeout(SECONDS_FOR_BODY):
            async for chunk in request.stream():
                body += chunk
                _check_size(len(body))
    except TimeoutError:
        message = f"The body did not arrive within {SECONDS_FOR_BODY:g} seconds."
        raise HTTPException(408, message, {"Connection": "close"}) from None
    return bytes(body)


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, "The body is over the limit of 1 MB.")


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
