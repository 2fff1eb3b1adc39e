"""What every sender's request has in common: a body to parse, a signature, and repeats."""

import hmac
import json
from collections.abc import Mapping
from typing import NamedTuple

from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.responses import Json

_REMEMBERED = 10_000


class Delivery(NamedTuple):
    #: By name in lower case.
    headers: Mapping[str, str]
    body: bytes

    def header(self, name: str) -> str:
        return self.headers.get(name, "").strip()


class Seen:
    """The latest deliveries. It is used from the event loop alone, so it needs no lock."""

    def __init__(self) -> None:
        self._keys: dict[str, None] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._keys

    def add(self, key: str) -> None:
        self._keys[key] = None
        if len(self._keys) > _REMEMBERED:
            del self._keys[next(iter(self._keys))]


def is_signed(signature: str, secret: str, message: bytes, algorithm: str) -> bool:
    """Whether it is the message's HMAC, as hex in either case."""
    expected = hmac.new(secret.encode(), message, algorithm).hexdigest()
    return hmac.compare_digest(expected.encode(), signature.lower().encode())


def parse_object(text: bytes | str) -> Json:
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        parsed = None
    if not isinstance(parsed, dict):
        raise InputError("The body is not a JSON object.")
    return parsed


def text_at(holder: object, *path: str) -> str:
    """Empty if the path leads to no text."""
    for key in path:
        holder = holder.get(key) if isinstance(holder, dict) else None
    return holder if isinstance(holder, str) else ""
