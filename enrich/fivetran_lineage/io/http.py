"""The one HTTP client for outside APIs: timeouts, retries, Retry-After, pacing and paging."""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential,
)

from fivetran_lineage import __version__
from fivetran_lineage.io.responses import ResponseTooLong, limit_body, parse

_JSON = "application/json"
_RETRIES = 4
#: How long a server may be silent, and how long it may take to send one answer.
_TIMEOUT_SECONDS, _BODY_SECONDS = 60, 600
MAX_PAGES = 10_000
#: A server that asks for a longer pause than this is tried again by the next run instead.
MAX_WAIT_SECONDS = 300
_WORTH_RETRYING = (408, 429, 500, 502, 503, 504)
#: After these, the server has certainly not seen the request.
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)


class HttpError(Exception):
    """Its message is ours alone, since a server's words or a URL may hold a secret."""

    def __init__(
        self, message: str, status: int | None = None, reply: Any = None, was_sent: bool = True
    ) -> None:
        super().__init__(message)
        #: None if there was no usable answer.
        self.status = status
        #: The server's JSON, if it sent any.
        self.reply = reply
        #: Whether the server may have done the work all the same.
        self.is_unsure = was_sent and (status is None or status >= 500)


class _Passing(HttpError):
    """Another try may go better."""

    retry_after: float | None = None


class Pace:
    """Keeps requests apart, across threads."""

    def __init__(self, interval: float = 0) -> None:
        self._interval = interval
        self._next = 0.0
        self._lock = threading.Lock()

    def wait(self) -> None:
        with self._lock:
            now = time.monotonic()
            delay = max(0.0, self._next - now)
            self._next = now + delay + self._interval
        if delay:
            time.sleep(delay)

    def hold(self, seconds: float) -> None:
        with self._lock:
            self._next = max(self._next, time.monotonic() + seconds)


class Paging:
    """Watches the pages of one list, which a broken server may never end."""

    def __init__(self) -> None:
        self._count = 0
        self._seen: set[tuple[str, int]] = set()

    def note(self, items: object, cursor: object = None) -> None:
        """Takes a page's items, and the cursor of the next if the API has cursors."""
        parts = {"items": items, "cursor": cursor}
        marks = {(name, hash(repr(part))) for name, part in parts.items() if part}
        if marks & self._seen:
            raise HttpError("the same page came twice")
        self._seen |= marks
        self._count += 1
        if self._count > MAX_PAGES:
            raise HttpError(f"a list has over {MAX_PAGES:,} pages")


class Http:
    def __init__(self, base_url: str, auth: tuple[str, str] | str | None) -> None:
        """`auth` is a user and a password, or a bearer token."""
        headers = {"User-Agent": f"dbt-fivetran-lineage/{__version__}"}
        if isinstance(auth, str):
            headers["Authorization"] = f"Bearer {auth}"
        # Redirects are not followed, so credentials never reach another host.
        self._client = httpx.Client(
            base_url=base_url,
            auth=None if isinstance(auth, str) else auth,
            timeout=_TIMEOUT_SECONDS,
            headers=headers,
            event_hooks={"response": [lambda response: limit_body(response, _BODY_SECONDS)]},
        )
        self._pause = Pace()

    def close(self) -> None:
        self._client.close()

    def get(
        self,
        path: str,
        params: Mapping[str, str | int] | None = None,
        accept: str = _JSON,
        pace: Pace | None = None,
    ) -> Any:
        """The JSON at a path. `pace` spaces out each try."""
        headers = {"Accept": accept}
        request = self._request("GET", path, params=params, headers=headers)
        return _json(self._send(request, pace))

    def post(self, path: str, body: object, pace: Pace | None = None) -> Any:
        """It is tried again only if it certainly did nothing, so it never makes a duplicate."""
        return _json(self.deliver(path, body, pace))

    def deliver(self, path: str, body: object, pace: Pace | None = None) -> httpx.Response:
        """As `post`, to a server whose answer need not be JSON."""
        headers = {"Accept": _JSON, "Content-Type": f"{_JSON}; charset=utf-8"}
        return self._send(self._request("POST", path, json=body, headers=headers), pace)

    def send_idempotent(
        self, method: str, path: str, pace: Pace | None = None, **options: Any
    ) -> Any:
        """For a request that does no harm twice, so that any fault is tried again.

        `options` are those of httpx, such as `json`, `files`, `params` and `headers`. An empty
        answer is None.
        """
        request = self._request(method, path, **options)
        request.read()  # So that a file's content can be sent again.
        response = self._send(request, pace, is_repeatable=True)
        return _json(response) if response.content.strip() or method == "GET" else None

    def _request(self, method: str, path: str, **options: Any) -> httpx.Request:
        try:
            return self._client.build_request(method, path, **options)
        except (httpx.InvalidURL, UnicodeError):
            message = "a name, an id or a token has a character that cannot be sent in a request"
            raise HttpError(message, was_sent=False) from None

    def _send(
        self, request: httpx.Request, pace: Pace | None, is_repeatable: bool = False
    ) -> httpx.Response:
        def is_worth_retrying(error: BaseException) -> bool:
            if not isinstance(error, _Passing) or (error.retry_after or 0) > MAX_WAIT_SECONDS:
                return False
            return is_repeatable or request.method != "POST" or not error.is_unsure

        return Retrying(
            retry=retry_if_exception(is_worth_retrying),
            stop=stop_after_attempt(_RETRIES + 1),
            wait=_pause_after,
            sleep=self._pause.hold,  # A rate limit is the account's, so every thread waits it out.
            reraise=True,
        )(self._send_once, request, pace)

    def _send_once(self, request: httpx.Request, pace: Pace | None) -> httpx.Response:
        self._pause.wait()
        if pace:
            pace.wait()
        try:
            response = self._client.send(request)
        except ResponseTooLong as fault:
            raise HttpError(str(fault)) from None
        except httpx.HTTPError as fault:
            was_sent = not isinstance(fault, _NEVER_SENT)
            raise _Passing(f"no answer ({type(fault).__name__})", was_sent=was_sent) from None
        if not response.is_success:
            raise _refusal(response)
        return response


def _pause_after(state: RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    asked = error.retry_after if isinstance(error, _Passing) else None
    return wait_exponential()(state) if asked is None else asked


def _refusal(response: httpx.Response) -> HttpError:
    reply = None
    with suppress(ValueError):
        reply = parse(response.content)
    status = response.status_code
    if status not in _WORTH_RETRYING:
        return HttpError(f"HTTP {status}", status, reply)
    error = _Passing(f"HTTP {status}", status, reply)
    error.retry_after = _retry_after(response)
    return error


def _json(response: httpx.Response) -> Any:
    try:
        content = parse(response.content)
    except ValueError:
        raise HttpError("the answer is not JSON") from None
    # A bare null must not pass for "there is no such thing".
    if response.request.method == "GET" and not isinstance(content, dict | list):
        raise HttpError("the answer holds no data")
    if isinstance(content, dict) and content.keys() == {"error"} and content["error"]:
        raise HttpError("the answer holds only an error", reply=content)  # As gateways send.
    return content


def _retry_after(response: httpx.Response) -> float | None:
    value = response.headers.get("Retry-After", "").strip()
    if value.isdecimal():
        return float(value)
    try:
        return max(0.0, float((parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()))
    except (OverflowError, TypeError, ValueError):
        return None
