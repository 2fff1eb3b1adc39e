"""Which literals and names flow into a hash, a cipher, or the secret part of a URL."""

import re
from collections.abc import Container, Iterator
from enum import IntEnum
from itertools import accumulate

from fivetran_lineage.sql.secrets.looks import (
    HIDDEN_NUMBER,
    SHORTEST,
    is_named_as_secret,
    is_ordinary,
    is_wordy,
    spans_of_secrets,
)
from fivetran_lineage.sql.secrets.outline import (
    GROUP,
    NUMBER,
    STRING,
    Expression,
    Outline,
    Part,
    select_lists,
    split,
    unaliased,
)

_PLAIN_WORDS = ("md5", "hmac", "digest", "fingerprint", "crc32", "checksum", "murmur", "blake")
HASH_WORDS = (*_PLAIN_WORDS, "sha", "hash", "crypt", "uuid")
_HASH = re.compile(
    "|".join(_PLAIN_WORDS)
    + r"|sha_?\d|(?:^|_)sha$|(?<!geo)hash(?!tag)|crypt(?!ocurr)|uuid_(?:string|gen)"
)
_KEYED = re.compile("hmac|crypt")
_CHOOSES = {"if", "iff", "iif", "decode", "nvl2"}
_DEFAULTS = {"coalesce", "ifnull", "nvl", "isnull", "lag", "lead"}
#: Their later arguments are keys, patterns, formats and positions.
_SHAPES = re.compile(
    r"json|variant|^get(?:_path)?$|regexp|split|replace|translate|trim|substr|pad$|_agg$|listagg"
    r"|^(?:try_)?to_|extract|^(?:nullif|left|right|round|mod|repeat|array_to_string|encode)$"
    r"|contains|(?:starts|ends)_?with|^(?:strpos|instr|element_at)$"
)
#: These keep all that they are given, though their names are like those above.
_BUILDS = re.compile(r"jsonb?_(?:build_)?(?:array|object)$")
#: Their last argument is put into the value.
_FILLS = {"regexp_replace", "lpad", "rpad", "array_to_string"}
#: Their strings name columns, tables and the like.
_TAKES_NAMES = {"columns", "identifier", "nextval", "enum"}
_TAKES_KEYS = re.compile(r"json_(?:extract|value|query)|(?:struct|map)_extract|^get(?:_path)?$")
_ID = re.compile(r"(?:^|_)id$")
_OF_TIME = re.compile(r"date|time|char$|^(?:var|number|numeric|decimal|over|filter|in|string$)")
_READS_VARIABLE = {"getvariable", "current_setting", "session_context"}
_COMPARES = {
    "=",
    "<>",
    "!=",
    "<",
    ">",
    "<=",
    ">=",
    "like",
    "ilike",
    "rlike",
    "~",
    "between",
    "when",
}
_NO_VALUE_AFTER = {"->", "->>", "#>", "#>>", "interval", "zone", "collate", "%", "::", "as"}
_BEFORE_ARRAY = {"", "array", "select", "distinct", "then", "else", "as", "default", "return"}
_PLACEHOLDER = re.compile(r"%s|\{+\w*\}+|%\d\$s")
_ROUND = re.compile(r"[1-9]0+|9+|86400*|3600*|(?:19|20)\d\d")


class Doubt(IntEnum):
    """How odd a literal must be to count as a secret where it is."""

    #: A key's own place.
    NONE = 0
    #: It is hashed with the data, as a salt is, or a short label.
    SOME = 1
    #: Labels belong there, as in a CASE's result.
    MUCH = 2


#: A literal, or a name whose meaning flows there.
Flow = tuple[Part | str, Doubt]


def is_secret(literal: Part, doubt: Doubt) -> bool:
    value = literal.text
    if literal.kind == NUMBER:
        is_long = len(value) > 3 and value.isdecimal() and not _ROUND.fullmatch(value)
        is_short_key = doubt == Doubt.NONE and len(value) > 1
        return value != HIDDEN_NUMBER and (is_short_key or (is_long and doubt == Doubt.SOME))
    if is_ordinary(value) or (doubt == Doubt.MUCH and len(value) < SHORTEST):
        return False
    may_be_label = doubt == Doubt.MUCH or len(value) < SHORTEST or value != value.strip()
    is_pin = value.isdecimal() and len(value) > 3 and doubt == Doubt.SOME
    return doubt == Doubt.NONE or is_pin or not (may_be_label and is_wordy(value))


def is_hash(name: str) -> bool:
    return bool(_HASH.search(name))


def compared(outline: Outline) -> set[Part]:
    """The literals that a condition tests for."""
    found = set()
    for group in outline.groups:
        parts = group.parts
        for at, part in enumerate(parts):
            if part.is_literal and (group.callee == "in" or _is_compared(parts, at)):
                found.add(part)
    assigned = (each[0] for meanings in outline.meanings.values() for each in meanings if each)
    return found.difference(assigned)


def naming(outline: Outline) -> set[Part]:
    """The strings that name a column, a field or a row. Tracing and reviews depend on them."""
    found: list[Part] = []
    for group in outline.groups:
        parts = group.parts
        if group.callee in _TAKES_NAMES or (
            group.text == "[" and group.callee not in _BEFORE_ARRAY and len(parts) == 1
        ):
            found += parts
        elif _TAKES_KEYS.search(group.callee):
            found += parts[1:]
        is_pivot = group.callee == "pivot" or (parts and parts[0].word == "pivot")
        for at, part in enumerate(parts[1:], 1):
            before = parts[at - 1].word
            is_id = at > 1 and parts[at - 2].is_name and _ID.search(parts[at - 2].text)
            if before in ("->", "->>") or (is_id and before in ("=", "<>", "!=")):
                found.append(part)
            elif before == "in" and (is_pivot or is_id):
                found += part.parts
    return {part for part in found if part.kind == STRING}


def _is_compared(parts: Expression, at: int) -> bool:
    return any(0 <= n < len(parts) and parts[n].word in _COMPARES for n in (at - 1, at + 1))


def into_secrets(outline: Outline, hashing_functions: Container[str]) -> Iterator[Flow]:
    for group in outline.groups:
        name = group.callee
        if name and group.text == "(" and (is_hash(name) or name in hashing_functions):
            for place, argument in enumerate(split(group.parts)):
                is_key = place == 1 and _KEYED.search(name)
                yield from flows_of(argument, Doubt.NONE if is_key else Doubt.SOME)
        yield from _chained(group.parts)
        yield from _named(group)
        yield from _into_addresses(outline, group)
    for name, meanings in outline.meanings.items():
        for expression in meanings:
            if len(expression) == 1 or (expression and expression[1].word == "::"):
                literal = expression[0]
                if literal.is_literal and is_named_as_secret(name, literal.text):
                    yield literal, Doubt.NONE


def _chained(parts: Expression) -> Iterator[Flow]:
    """DuckDB's `(email || '…').md5()`."""
    for at, part in enumerate(parts):
        if at > 2 and is_hash(part.callee) and parts[at - 2].word == ".":
            yield from flows_of(parts[_operand_end(parts, at - 2, -1) + 1 : at - 2], Doubt.SOME)


def _named(group: Part) -> Iterator[Flow]:
    """`password = '…'`, `secret '…'`, `identified by '…'`, and an object's key and value."""
    parts = group.parts
    is_object = group.callee.endswith(("object", "object_construct", "map", "named_struct"))
    for at, part in enumerate(parts):
        if at and part.kind == STRING:
            is_linked = parts[at - 1].word in ("=", "by", "," * is_object or "=") and at > 1
            name = parts[at - 1 - is_linked].text.lower().replace("-", "_")
            is_label = parts[at - 1].word == "=" and is_wordy(part.text) and part.text.isalpha()
            if name == "identified" or (not is_label and is_named_as_secret(name, part.text)):
                yield part, Doubt.NONE


def flows_of(parts: Expression, doubt: Doubt) -> Iterator[Flow]:
    """What an expression's value is made of."""
    if any(part.word == "select" for part in parts):
        for _, items in select_lists(parts):
            for item in items:
                if item and item[-1].word == "*":
                    yield from ((f"{part.text}.*", doubt) for part in parts if part.is_name)
                yield from flows_of(unaliased(item)[1], doubt)
        return
    for at, part in enumerate(parts):
        before = parts[at - 1].word if at else ""
        after = parts[at + 1] if at + 1 < len(parts) else None
        if before in _NO_VALUE_AFTER or _is_compared(parts, at):
            continue
        if part.kind == GROUP:
            is_subscript = part.text == "[" and at and parts[at - 1].kind == GROUP
            if not is_subscript and part.callee not in _TAKES_NAMES:
                yield from () if _BUILDS.match(part.callee) else _flows_of_group(part, doubt)
                yield from _flows_among_labels(part, doubt)
        elif part.is_literal:
            yield part, _doubt_beside(part, {before, after.word if after else ""}, doubt)
        elif part.is_name and not (after and after.word == "."):
            yield (f"{part.text}()" if after and after.text == "(" else part.text), doubt


def _flows_among_labels(group: Part, doubt: Doubt) -> Iterator[Flow]:
    """Values where labels, keys and formats belong, such as a salted one behind a null test."""
    name, parts = group.callee, group.parts
    if group.text == "case":
        marks = [n for n, part in enumerate(parts) if part.word in ("when", "then", "else")]
        for start, end in zip(marks, [*marks[1:], len(parts)], strict=False):
            if doubt == Doubt.SOME and parts[start].word != "when" and _is_joined(parts[start:end]):
                yield from flows_of(parts[start + 1 : end], doubt)
        return
    arguments = list(split(parts))
    is_of_time = _OF_TIME.search(name) and not name.startswith("to_")
    for place, argument in enumerate(arguments):
        is_choice = place and doubt == Doubt.SOME and (name in _CHOOSES or name in _DEFAULTS)
        is_built = _BUILDS.match(name) and (place % 2 or "array" in name)
        if is_built or ((is_choice or is_of_time) and _is_joined(argument)):
            yield from flows_of(argument, doubt)
        elif name in _FILLS and place and place == min(len(arguments) - 1, 2):
            yield from flows_of(argument, doubt and Doubt.MUCH)


def _doubt_beside(literal: Part, signs: set[str], doubt: Doubt) -> Doubt:
    if literal.kind != NUMBER or doubt != Doubt.SOME:
        return doubt
    is_factor = signs & {"*", "/"} and len(literal.text) < SHORTEST  # As between two units.
    return Doubt.MUCH if is_factor else Doubt.NONE if "||" in signs else doubt


def _is_joined(parts: Expression) -> bool:
    return any(
        part.word == "||" or part.callee.startswith("concat") or _is_joined(part.parts)
        for part in parts
    )


def _flows_of_group(group: Part, doubt: Doubt) -> Iterator[Flow]:
    name, parts = group.callee, group.parts
    of_choice = doubt and Doubt.MUCH
    if is_hash(name) and group.text == "(" and doubt:
        return  # It is judged by itself.
    if group.text == "case":
        marks = [n for n, part in enumerate(parts) if part.word in ("when", "then", "else")]
        for start, end in zip(marks, [*marks[1:], len(parts)], strict=False):
            if parts[start].word != "when":
                yield from flows_of(parts[start + 1 : end], of_choice)
    elif group.text == "[" and name not in _BEFORE_ARRAY:
        yield from ((part.text.lower(), doubt) for part in parts if part.kind == STRING)
    elif name in _READS_VARIABLE:
        yield from ((part.text.lower(), doubt) for part in parts[:1])
    elif any(part.word == "select" for part in parts):
        yield from flows_of(parts, doubt)
    elif not _OF_TIME.search(name) or name.startswith("to_"):
        yield from _flows_of_arguments(name, parts, doubt)


def _flows_of_arguments(name: str, parts: Expression, doubt: Doubt) -> Iterator[Flow]:
    of_choice = doubt and Doubt.MUCH
    for place, argument in enumerate(split(parts)):
        if name in _CHOOSES and (place or name != "decode"):
            yield from flows_of(argument, of_choice) if place else ()
        elif not place or not (name in _DEFAULTS or _SHAPES.search(name)):
            yield from flows_of(argument, doubt)
        elif name in _DEFAULTS or (name == "replace" and place == 2):
            yield from flows_of(argument, of_choice)


def _into_addresses(outline: Outline, group: Part) -> Iterator[Flow]:
    """A URL or a header that is put together from pieces is judged as a whole."""
    parts = group.parts
    if group.callee in ("format", "printf", "format_string", "replace") and parts:
        template = _text_of(outline, parts[:1])
        holes = [hole.start() for hole in _PLACEHOLDER.finditer(template)]
        spans = list(spans_of_secrets(_PLACEHOLDER.sub(lambda h: "\0" * len(h[0]), template)))
        given = list(split(parts))[2 if group.callee == "replace" else 1 :]
        for hole, argument in zip(holes, given, strict=False):
            if any(start <= hole < end for start, end in spans):
                yield from flows_of(argument, Doubt.NONE)
    for pieces in _concatenations(group):
        texts = [_text_of(outline, piece) for piece in pieces]
        ends = list(accumulate(map(len, texts)))
        for start, end in spans_of_secrets("".join(texts)):
            for piece, text, reached in zip(pieces, texts, ends, strict=True):
                begins = reached - len(text)
                if start <= begins and reached <= end:
                    yield from flows_of(piece, Doubt.NONE)
                elif begins < end and start < reached and text != "\0":
                    within = text[max(start - begins, 0) : end - begins]
                    yield Part(STRING, within, -1, -1), Doubt.NONE


def _concatenations(group: Part) -> Iterator[list[Expression]]:
    parts = group.parts
    if group.callee in ("concat", "concat_ws"):
        yield list(split(parts))[group.callee == "concat_ws" :]
    chain: list[Expression] = []
    signs = [at for at, part in enumerate(parts) if part.word in ("||", "+")]
    for at in signs:
        if not chain:
            chain.append(parts[_operand_end(parts, at, -1) + 1 : at])
        end = _operand_end(parts, at, 1)
        chain.append(parts[at + 1 : end])
        if end >= len(parts) or parts[end].word not in ("||", "+"):
            yield chain
            chain = []


def _operand_end(parts: Expression, at: int, step: int) -> int:
    at += step
    while 0 <= at < len(parts) and parts[at].word in ("$", "@"):
        at += step
    while 0 <= at + step < len(parts):
        left, right = (parts[n] for n in sorted((at, at + step)))
        is_call = left.is_name and right.kind == GROUP and right.text != "case"
        if not is_call and not {left.word, right.word} & {".", "::"}:
            break
        at += step
    return max(at + step, -1)


def _text_of(outline: Outline, piece: Expression) -> str:
    """A null character for what is not one known string."""
    if piece and piece[-1].is_name and len(found := outline.meanings.get(piece[-1].text, [])) == 1:
        piece = found[0]
    return piece[0].text if len(piece) == 1 and piece[0].kind == STRING else "\0"
