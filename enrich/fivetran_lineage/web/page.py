"""Makes one self-contained page of the modules in front/, with no build tool.

The modules are joined in the order of their imports, and share one scope. So each imports by plain
name, and no two may define the same name.
"""

import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from fivetran_lineage.io.files import read_text
from fivetran_lineage.web.access.headers import hash_source

_FRONT = Path(__file__).with_name("front")
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w-]+\.js)";\n', re.MULTILINE)


def page(data: str | None) -> str:
    """With no data, the page asks its server for it."""
    parts = {
        "policy": policy(is_live=data is None),
        "style": _style(),
        # Within a script element, only a < can end it or start a comment.
        "data": (data or "").replace("<", "\\u003c"),
        "script": _script(),
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda found: parts[found[1]], _read("index.html"))


def policy(is_live: bool) -> str:
    rules = [
        "default-src 'none'",
        f"script-src {hash_source(_script())}",
        f"style-src {hash_source(_style())}",
        "img-src data: blob:",
        "base-uri 'none'",
        "form-action 'none'",
        "require-trusted-types-for 'script'",
    ]
    return "; ".join([*rules, *(["connect-src 'self'"] if is_live else [])])


@cache
def _script() -> str:
    sources = {path.name: _read(path.name) for path in sorted(_FRONT.glob("*.js"))}
    order = TopologicalSorter({name: _IMPORT.findall(text) for name, text in sources.items()})
    joined = "\n".join(_IMPORT.sub("", sources[name]) for name in order.static_order())
    return re.sub("^export ", "", joined, flags=re.MULTILINE)


def _style() -> str:
    return _read("style.css")


@cache
def _read(name: str) -> str:
    """A browser hashes a script after it has made its line ends uniform."""
    return read_text(_FRONT / name).replace("\r\n", "\n")
