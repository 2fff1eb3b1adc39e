"""Limits on what another system may answer, so that a broken one cannot hold up or crash a run."""

import json
import re
import time
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple, get_type_hints

Json = dict[str, Any]

#: What code raises when it takes apart JSON that has another shape than it expects.
WRONG_SHAPE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
MAX_MEGABYTES = 512
#: What no warehouse can store: NUL, and half of a surrogate pair.
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
_MAY_BE_UNSTORABLE = re.compile(r"\\u(0000|[dD][89a-fA-F])")


class ResponseTooLong(Exception):
    """An answer takes too long, or is too large."""


def limit_body(response: Any, seconds: float) -> None:
    """A response hook for httpx, whose own timeout starts again with each byte that comes."""
    read, deadline = response.iter_bytes, time.monotonic() + seconds

    def chunks(*arguments: Any) -> Iterator[bytes]:
        size = 0
        for chunk in read(*arguments):
            if (size := size + len(chunk)) > MAX_MEGABYTES * 2**20:
                raise ResponseTooLong(f"the answer is over {MAX_MEGABYTES} MB")
            if time.monotonic() > deadline:
                raise ResponseTooLong(f"the answer has not ended in {seconds:g} seconds")
            yield chunk
        del response.iter_bytes  # From here on, the body is read from memory.

    response.iter_bytes = chunks


def parse(body: bytes) -> Any:
    """JSON whose texts can be stored and sent on. Raises a ValueError if it is not JSON."""
    text = body.decode(json.detect_encoding(body))
    try:
        content = json.loads(text, parse_constant=lambda _: None)
        if _MAY_BE_UNSTORABLE.search(text):
            return _with_storable_texts(content)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    return content


def require_types(records: Iterable[NamedTuple]) -> None:
    """Raises a TypeError if an answer has put something else where a text or a flag belongs."""
    for record in records:
        for name, hint in _plain_fields(record.__class__).items():
            if not isinstance(getattr(record, name), hint):
                raise TypeError(f"{name} has the wrong type")


@cache
def _plain_fields(record: Any) -> dict[str, Any]:
    plain = (str, str | None, bool, bool | None)
    return {name: hint for name, hint in get_type_hints(record).items() if hint in plain}


def storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def _with_storable_texts(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(key): _with_storable_texts(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_storable_texts(each) for each in value]
    return storable(value) if isinstance(value, str) else value
