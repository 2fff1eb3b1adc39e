"""Makes one self-contained page of the files in front/, with no build step.

An import map gives the browser each module as it is written, in a `data:` address.
"""

import json
import secrets
from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path
from string import Template
from typing import NamedTuple

from fivetran_lineage.io.files import read_text
from fivetran_lineage.web.access.headers import hash_source

_FRONT = Path(__file__).with_name("front")


class Page(NamedTuple):
    html: str
    #: Its content security policy.
    policy: str


def page(data: str = "") -> Page:
    """With no data, the page asks its server for it."""
    # Imported modules run under the nonce. A text in the data cannot hold the data's own hash.
    nonce = sha256(data.encode()).hexdigest() if data else secrets.token_hex()
    rules = [
        "default-src 'none'",
        f"script-src 'nonce-{nonce}'",
        f"style-src {hash_source(_read('style.css'))}",
        "img-src data: blob:",
        "base-uri 'none'",
        "form-action 'none'",
        "require-trusted-types-for 'script'",
    ]
    policy = "; ".join(rules if data else [*rules, "connect-src 'self'"])
    html = Template(_read("index.html")).substitute(
        policy=policy,
        nonce=nonce,
        style=_read("style.css"),
        modules=_import_map(),
        # Within a script element, only a < can end it or start a comment.
        data=data.replace("<", "\\u003c"),
    )
    return Page(html, policy)


@cache
def _import_map() -> str:
    encoded = {path.name: b64encode(path.read_bytes()) for path in sorted(_FRONT.glob("*.js"))}
    addresses = {
        f"portal/{name}": f"data:text/javascript;base64,{source.decode()}"
        for name, source in encoded.items()
    }
    return json.dumps({"imports": addresses})


@cache
def _read(name: str) -> str:
    """A browser hashes a style after it has made its line ends uniform."""
    return read_text(_FRONT / name).replace("\r\n", "\n")
