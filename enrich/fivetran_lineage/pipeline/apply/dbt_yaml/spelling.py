"""Spells new values as YAML."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from fivetran_lineage.pipeline.apply.dbt_yaml.outline import load

#: yamllint's default.
_WIDTH = 80
_JINJA = re.compile(r"\{+[{%#]")
#: YAML 1.1 and 1.2 disagree on what else is a number or a date.
_STARTS_AS_A_WORD = re.compile(r"[^\W\d]")
_QUOTED = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"})


def without_jinja(text: str) -> str:
    """dbt renders its YAML as Jinja. A `raw` block would end at an `endraw` in the text."""
    return _JINJA.sub(lambda found: f"{{{{ '{found[0]}' }}}}", text)


def inline(value: Any) -> str:
    """On one line, and safe between brackets."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {inline(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    if not isinstance(value, str):
        return str(value).lower()
    if _STARTS_AS_A_WORD.match(value) and _reads_as(f"[{value}]", [value]):
        return value
    escaped = value.translate(_QUOTED)
    return '"' + "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in escaped) + '"'


class Style(NamedTuple):
    #: How far a list's dashes are to the right of its key.
    dash_indent: int
    #: Whether a long text may take several lines.
    wraps: bool

    def pair(self, key: str, value: Any, column: int) -> Iterator[str]:
        if isinstance(value, list):
            yield f"{' ' * column}{key}:"
            for item in value:
                yield from self.item(item, column + self.dash_indent)
            return
        start = f"{' ' * column}{key}: "
        first, *rest = self._scalar(value, len(start), column + 2)
        yield start + first
        yield from rest

    def item(self, mapping: dict[str, Any], column: int, key_column: int = 0) -> list[str]:
        key_column = max(key_column, column + 2)
        first, *rest = (line for k, v in mapping.items() for line in self.pair(k, v, key_column))
        return [f"{' ' * column}-{first[column + 1 :]}", *rest]

    def _scalar(self, value: Any, start: int, indent: int) -> list[str]:
        one_line = inline(value)
        fits = start + len(one_line) <= _WIDTH and "\n" not in str(value)
        if fits or not self.wraps or not isinstance(value, str):
            return [one_line]
        for head, lines in ((">-", _folded(value, _WIDTH - indent)), ("|-", value.split("\n"))):
            block = [head, *(line and " " * indent + line for line in lines)]
            if all(map(str.isprintable, lines)) and _reads_as("\n".join(block), value):
                return block
        return [one_line]


def _folded(text: str, width: int) -> list[str]:
    """In a folded text, a blank line stands for one line break."""
    lines: list[str] = []
    for line in text.split("\n"):
        lines += [*textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False), ""]
    return lines[:-1]


def _reads_as(text: str, value: object) -> bool:
    try:
        return text.replace("\n", "").isprintable() and bool(load(text) == value)
    except (yaml.YAMLError, ValueError):
        return False
