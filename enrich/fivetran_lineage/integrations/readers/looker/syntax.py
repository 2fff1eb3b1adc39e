"""A LookML file as plain blocks, and how one block is laid over another."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from lkml import tokens
from lkml.keys import CHARACTER_TO_TOKEN
from lkml.parser import Parser
from lkml.tree import BlockNode, ContainerNode, ListNode, PairNode

from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_text

#: Parameters by their key. Named blocks are by key and then by name. `filters` holds only names.
Block = dict[str, Any]

#: Stands in SQL for text that is known only when a query runs.
UNKNOWN = "lookml_unknown"
_SPACE = r"(?:\s++|#[^\n]*+)*+"
_CODE = (
    r"(?P<key>sql(?:_\w+)?|html|expression(?:_custom_filter)?)[ \t]*:(?P<code>.*?)(?P<end>;;|\Z)"
)
_PLAIN = (
    r'"(?P<text>(?:[^"\\]++|\\.)*+)"|(?P<mark>[{}\[\]:,])|(?P<word>[^\s{}\[\]:,;"#]++)|(?P<stray>.)'
)
_TOKEN = re.compile(f"{_SPACE}(?:{_CODE}|{_PLAIN})", re.S)
_IN_LIST = re.compile(f"{_SPACE}(?:{_PLAIN})", re.S)
#: SQL that has run on into the next block, or the next SQL, has lost its `;;`.
_RUN_ON = re.compile(
    r"(?:^|\})[ \t]*(?:dimension|dimension_group|measure|filter|view|explore|join) *:\s*\+?\w+\s*\{"
    r"|^[ \t]*(?:sql(?:_\w+)?|html):\s",
    re.M,
)
_CONSTANT = re.compile(r"@\{(\w+)\}")
_NAMED = frozenset(
    {"view", "explore", "join", "dimension", "dimension_group", "measure", "parameter", "set"}
    | {"explore_source", "derived_column", "constant"}
)
_REPEATED = frozenset(
    {"include", "extends", "filters", "allowed_value", "when", "sql_step", "bind_filters"}
    | {"access_filter", "local_dependency", "link", "action", "param", "form_param", "option"}
)
#: An extension or a refinement adds to these, and replaces the others.
_ADDITIVE = frozenset(
    {"extends", "filters", "allowed_value", "bind_filters", "access_filter", "link", "action"}
)
_REPLACED_WHOLE = frozenset({"always_filter", "conditionally_filter", "case", "create_process"})
#: A table has one of these, so a later one takes the place of an earlier.
_RIVALS = (
    ("sql_table_name", "derived_table"),
    ("sql", "explore_source", "create_process", "sql_create"),
    ("sql", "case"),
    ("sql_on", "foreign_key"),
)


def parse(path: Path, constants: Mapping[str, str]) -> Block:
    """At the top of a file, `view` and `explore` are lists of (name, block), since names repeat."""
    found = tuple(_tokens(path))
    parser = Parser(found)
    try:
        tree = parser.parse()
        if not parser.check(tokens.StreamEndToken, skip_trivia=True):
            raise SyntaxError
    except (SyntaxError, IndexError, AttributeError, TypeError, KeyError):
        line = found[min(max(parser.progress, parser.index), len(found) - 1)].line_number
        raise _invalid(path, line, "Check the braces, brackets and colons up to there") from None
    return _block(tree.container, path, constants, is_top=True)


def _tokens(path: Path) -> Iterator[tokens.Token]:
    """lkml's own lexer never returns from a lone `;`, and names no line for a file cut short."""
    text, line, at, in_list = read_text(path).replace("\r\n", "\n"), 1, 0, False
    yield tokens.StreamStartToken(line)
    # In a list, `html: "x"` filters on a field of that name.
    while (found := (_IN_LIST if in_list else _TOKEN).match(text, at)) and found.lastgroup:
        kind = found.lastgroup
        start = found.start("key" if kind == "end" else kind)
        line += text.count("\n", at, start)
        if kind == "word":
            yield tokens.LiteralToken(found[kind], line)
        elif kind == "mark":
            in_list = found[kind] == "[" or (in_list and found[kind] != "]")
            yield CHARACTER_TO_TOKEN[found[kind]](line)
        elif kind == "text":
            yield tokens.QuotedLiteralToken(found[kind], line)
        elif kind == "stray":
            raise _invalid(path, line, f"It has a {found[kind]} that belongs to nothing")
        elif not found["end"] or _RUN_ON.search(found["code"]):
            raise _invalid(path, line, f"End its `{found['key']}` with ;;")
        else:
            yield tokens.LiteralToken(found["key"], line)
            yield tokens.ValueToken(line)
            yield tokens.ExpressionBlockToken(found["code"], line)
            yield tokens.ExpressionBlockEndToken(line)
        at = found.end()
        line += text.count("\n", start, at)
    yield tokens.StreamEndToken(line)


def _invalid(path: Path, line: int, advice: str) -> InputError:
    return InputError(f"{path}, line {line}: this is not valid LookML. {advice}.")


def _block(
    container: ContainerNode, path: Path, constants: Mapping[str, str], is_top: bool = False
) -> Block:
    block: Block = {}
    for item in container.items:
        key = item.type.value
        value: Any
        if key in _NAMED and not (isinstance(item, BlockNode) and item.name):
            raise _invalid(path, item.type.line_number or 1, f"Write `{key}: NAME {{ ... }}`")
        if isinstance(item, BlockNode):
            value = _block(item.container, path, constants) if item.container else {}
            if item.name and is_top and key in ("view", "explore"):
                block.setdefault(key, []).append((item.name.value, value))
                continue
            if item.name:
                block.setdefault(key, {})[item.name.value] = value
                continue
            value = value.get("field", []) if key == "filters" else value
        elif isinstance(item, ListNode):
            value = [(e.type if isinstance(e, PairNode) else e).value for e in item.items]
        else:
            value = with_constants(item.value.value, constants)
        if key in _REPEATED:
            block.setdefault(key, []).extend(value if isinstance(value, list) else [value])
        else:
            block[key] = value
    return block


def with_constants(text: str, constants: Mapping[str, str]) -> str:
    if "@{" not in text:
        return text
    return _CONSTANT.sub(lambda found: constants.get(found[1], found[0]), text)


def overlaid(under: Block, over: Block) -> Block:
    """As Looker applies an extension or a refinement. Neither block is changed."""
    merged = dict(under)
    for rivals in _RIVALS:
        if any(key in over for key in rivals):
            for key in set(rivals) - over.keys():
                merged.pop(key, None)
    for key, value in over.items():
        old = under.get(key)
        if isinstance(old, dict) and isinstance(value, dict) and key not in _REPLACED_WHOLE:
            is_named = all(isinstance(each, dict) for each in (*old.values(), *value.values()))
            if is_named and key != "derived_table":
                value = old | {n: overlaid(old[n], b) if n in old else b for n, b in value.items()}
            else:
                value = overlaid(old, value)
        elif isinstance(old, list) and key in _ADDITIVE:
            value = [*old, *value]
        elif isinstance(old, list) and isinstance(value, list) and "EXTENDED*" in value:
            value = [*old, *(each for each in value if each != "EXTENDED*")]
        elif isinstance(old, str) and isinstance(value, str):
            value = value.replace("${EXTENDED}", old)
        merged[key] = value
    return merged
