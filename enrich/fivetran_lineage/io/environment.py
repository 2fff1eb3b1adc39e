"""Keys and addresses from the environment. A message names the variable, never its value."""

import getpass
import os
from contextlib import suppress
from urllib.parse import urlsplit

from fivetran_lineage.io.errors import InputError

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def current_user() -> str:
    with suppress(KeyError, OSError):  # A container's user may have no name.
        return getpass.getuser()
    return "unknown"


def is_loopback(host: str) -> bool:
    return host.lower().strip("[]") in _LOOPBACK


def read_variable(name: str) -> str | None:
    value = os.environ.get(name, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"{name} holds a character that cannot be sent. Copy it again.")
    return value or None


def required(name: str, meaning: str, value: str | None = None) -> str:
    """A variable of the environment, which `value` is if it has been read already."""
    if found := value or read_variable(name):
        return found
    raise InputError(f"{name} is not set. Set it to {meaning}.")


def read_url(name: str) -> str | None:
    url = read_variable(name)
    if url and not _is_url(url):
        raise InputError(f"{name} is not an address of the form https://host/path.")
    return url


def read_secure_url(name: str) -> str | None:
    """An address to which a secret is sent."""
    url = read_url(name)
    if url and urlsplit(url).scheme != "https" and not is_loopback(urlsplit(url).hostname or ""):
        raise InputError(f"{name} must start with https://, since it is sent the secret.")
    return url and url.rstrip("/")


def _is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        is_http = parts.scheme in ("http", "https")
        return is_http and bool(parts.hostname) and parts.port != 0 and " " not in text
    except ValueError:
        return False
