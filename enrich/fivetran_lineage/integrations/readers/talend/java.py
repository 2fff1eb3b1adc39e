"""The Java in a job's settings."""

import re
from collections.abc import Mapping

from fivetran_lineage.integrations.readers.etl.language import Language
from fivetran_lineage.integrations.readers.formulas.terms import is_open_comment
from fivetran_lineage.integrations.readers.formulas.ways import CHANGED, HASHED, Way

_TOKENS = re.compile(
    r"""(?P<skip>//[^\r\n]*|/\*.*?(?:\*/|\Z))|(?P<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
    r"|(?P<number>\d[\w.]*)|(?P<word>[\w$]+(?:\s*\.\s*[\w$]+)*)|(?P<sign>\S)",
    re.DOTALL,
)
_HASH = re.compile(r"(?:^|\.)(?:create)?(?:md5|sha\d+)(?:hex)?$", re.IGNORECASE)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
#: Stands for a part of a string that is known only when the job runs.
UNKNOWN = "run_time_value"


def _argument(function: str, position: int, count: int) -> Way:
    return HASHED if _HASH.search(function) else CHANGED


JAVA = Language(_TOKENS, _argument)


def split(code: str, sign: str) -> list[str]:
    """At each sign that is outside brackets, strings and comments."""
    parts, depth = [""], 0
    for match in _TOKENS.finditer(code):
        depth += (match[0] in ("(", "[", "{")) - (match[0] in (")", "]", "}"))
        if match[0] == sign and not depth:
            parts.append("")
        elif match.lastgroup != "skip" or is_open_comment(match[0]):
            parts[-1] += match[0] + " "
    return [part.strip() for part in parts if part]


def _unescaped(match: re.Match[str]) -> str:
    return _ESCAPES.get(match[1], match[1])


def text_of(code: str, context: Mapping[str, str]) -> str:
    """The value of a sum of strings and context variables."""
    text = ""
    for term in split(code, "+"):
        match = _TOKENS.fullmatch(term)
        if match and match.lastgroup == "string":
            text += _ESCAPE.sub(_unescaped, term[1:-1])
        elif text.count("'") % 2:
            text += "?"
        else:
            text += context.get(term) or UNKNOWN
    return text
