"""The texts that LookML's Liquid may give: as many as it takes for each branch to be in one."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from fivetran_lineage.integrations.readers.looker.syntax import UNKNOWN, Block

_TAG = re.compile(r"\{%-?\s*(\w+)(.*?)-?%\}|\{\{-?(.*?)-?\}\}|@\{(\w+)\}", re.S)
_IGNORED = re.compile(r"\{%-?\s*comment\b.*?endcomment\s*-?%\}|--\s*if dev\s*--[^\n]*", re.S)
_IN_PRODUCTION = re.compile(r"--\s*if prod\s*--")
_LEXEME = re.compile(r"--[^\n]*|/\*.*?(?:\*/|\Z)|'(?:[^'\\]|\\.)*(?:'|\\?\Z)", re.S)
_ARITHMETIC = re.compile(r"\|\s*(?:plus|minus|times|divided_by|modulo|round|abs|size)\b[^|]*$")
_IN_TAG = re.compile(r"""row\[\s*\\?['"]([\w.]+)|'[^']*'|"[^"]*"|\|\s*\w+|([A-Za-z_][\w.]*)""")
_OF_FIELD = re.compile(r"\._(?:(?:rendered_|linked_|filterable_)?value|link)$")
_OWN = ("value", "rendered_value", "linked_value", "filterable_value", "link", "row")
_MOST_TEXTS = 200
_FIXED = {
    **dict.fromkeys(("condition", "incrementcondition"), "(("),
    **dict.fromkeys(("endcondition", "endincrementcondition"), "\n) IS NOT NULL)"),
    **dict.fromkeys(("date_start", "date_end"), "CURRENT_TIMESTAMP"),
    **dict.fromkeys(("raw", "endraw", "endfor", "break", "continue"), ""),
}


class _Tag(NamedTuple):
    name: str
    argument: str


class _Choice(NamedTuple):
    branches: list[list["_Part"]]


_Part = str | _Tag | _Choice
#: Finds a `parameter` by its name.
Parameters = Callable[[str], Block | None]


def texts_of(text: str, parameters: Parameters, view: str = "") -> tuple[list[str], list[str]]:
    """Also returns the gaps. What cannot be known is written as `UNKNOWN`."""
    if "--" in text or "{%" in text:
        text = _IN_PRODUCTION.sub("", _IGNORED.sub("", text))
    if not _TAG.search(text):
        return [text.strip()] if text.strip() else [], []
    parts, gaps = _parsed(text, parameters), list[str]()
    if (count := _count(parts)) > _MOST_TEXTS:
        gaps.append(f"its Liquid has over {_MOST_TEXTS} branches, and the rest are not read")
    chosen = (_chosen(parts, n) for n in range(min(count, _MOST_TEXTS)))
    texts = [_written(each, view, gaps).strip() for each in chosen]
    return [*dict.fromkeys(filter(None, texts))], [*dict.fromkeys(gaps)]


def values_in(template: str) -> Iterator[str]:
    """Each name that may be a field whose value a template reads."""
    variables = set(_OWN)
    for tag in _TAG.finditer(_IGNORED.sub("", template)):
        variable, text = "", tag[2] or tag[3] or ""
        if tag[1] in ("assign", "capture", "for"):
            variable, text = [*re.split(r"=|\sin\s", text, maxsplit=1), ""][:2]
        for found in _IN_TAG.finditer(text):
            if (name := found[1] or found[2]) and name not in variables:
                yield _OF_FIELD.sub("", name)
        variables.add(variable.strip())


def rivals_in(text: str) -> list[str]:
    """Each `if` of a text that is only a row of them, whose conditions may exclude each other."""
    rivals, depth, start = [], 0, 0
    for found in _TAG.finditer(text):
        if found[1] in ("if", "unless"):
            if not depth and text[start : found.start()].strip():
                return []
            depth += 1
        elif found[1] in ("endif", "endunless") and not (depth := depth - 1):
            rivals.append(text[start : found.end()])
            start = found.end()
    return rivals if rivals[1:] and not text[start:].strip() else []


def _parsed(text: str, parameters: Parameters) -> list[_Part]:
    top: list[_Part] = []
    open_, at = [_Choice([top])], 0
    for found in _TAG.finditer(text):
        here = open_[-1].branches[-1]
        here.append(text[at : found.start()])
        name, argument, at = found[1], (found[2] or found[3] or "").strip(), found.end()
        if found[4]:
            here.append(_Tag("constant", found[4]))
        elif name in ("if", "unless", "case"):
            open_.append(_Choice([[]]))
            here.append(open_[-1])
        elif name in ("elsif", "else", "when") and open_[1:]:
            # Nothing but spaces stands between `case` and its first `when`.
            if (
                name == "when"
                and not open_[-1].branches[1:]
                and not "".join(map(str, here)).strip()
            ):
                continue
            open_[-1].branches.append([])
        elif name in ("endif", "endunless", "endcase") and open_[1:]:
            open_.pop()
        elif name == "parameter" or (not name and argument.endswith("._parameter_value")):
            here.append(_parameter(parameters(argument.removesuffix("._parameter_value"))))
        else:
            here.append(_Tag(name or "output", argument))
    open_[-1].branches[-1].append(text[at:])
    return top


def _parameter(block: Block | None) -> _Part:
    if block is None:
        return _Tag("parameter", "")
    if block.get("type") != "unquoted":
        return _Tag("value", "1" if block.get("type") == "number" else "'?'")
    values = [each["value"] for each in block.get("allowed_value", ()) if "value" in each]
    if values:
        return _Choice([[value] for value in values])
    default = [[block["default_value"]]] if block.get("default_value") else []
    return _Choice([*default, [_Tag("parameter", "")]])


def _count(parts: list[_Part]) -> int:
    return max((sum(map(_count, p.branches)) for p in parts if isinstance(p, _Choice)), default=1)


def _chosen(parts: list[_Part], number: int) -> Iterator[str | _Tag]:
    """Every choice takes its nth way, so that conditions that are written alike stay in step."""
    for part in parts:
        if not isinstance(part, _Choice):
            yield part
            continue
        left = number
        for branch in part.branches:
            if left < _count(branch) or branch is part.branches[-1]:
                yield from _chosen(branch, left)
                break
            left -= _count(branch)


def _written(parts: Iterator[str | _Tag], view: str, gaps: list[str]) -> str:
    text, variables = "", {"_view._name": view} if view else {}
    for part in parts:
        if isinstance(part, str):
            text += part
        elif part.name in _FIXED:
            text += _FIXED[part.name]
        elif part.name == "assign":
            name, _, value = map(str.strip, part.argument.partition("="))
            variables.pop(name, None)
            if literal := re.fullmatch(r"""'([^']*)'|"([^"]*)"|(-?[\d.]+)""", value):
                variables[name] = literal[literal.lastindex or 0]
        elif part.name == "output" and part.argument in variables:
            text += variables[part.argument]
        elif part.name == "output" and re.fullmatch(r"[\w.]+\._sql", part.argument):
            text += f"${{{part.argument.removesuffix('._sql')}}}"
        elif _is_within_text(text):
            text += "x"  # In a string or a comment, it names no column.
        elif part.name == "value":
            text += part.argument
        elif part.name == "output" and re.search(r"\|\s*sql_(?:quote|boolean)$", part.argument):
            text += "'?'"
        elif part.name == "output" and _ARITHMETIC.search(part.argument):
            text += "1"
        else:
            text += "" if part.name == "for" else UNKNOWN
            gaps.append(_reason(part))
    return text


def _is_within_text(before: str) -> bool:
    return any(found.end() > len(before) for found in _LEXEME.finditer(f"{before} "))


def _reason(tag: _Tag) -> str:
    if tag.name == "constant":
        return f"the manifest has no constant {tag.argument}"
    what = {"output": "a variable", "parameter": "a parameter with no allowed values"}
    return f"its Liquid has {what.get(tag.name, f'`{tag.name}`')}, known only when a query runs"
