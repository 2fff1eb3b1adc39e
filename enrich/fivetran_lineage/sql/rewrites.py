"""Respells, as tokens, the syntax that sqlglot misreads or cannot parse.

Tokens keep their places in the text, so excerpts and errors still show the SQL as it was written.
"""

import re
from collections.abc import Iterator
from functools import partial

from sqlglot.dialects.dialect import Dialect
from sqlglot.tokenizer_core import Token
from sqlglot.tokenizer_core import TokenType as T

from fivetran_lineage.sql import limits

_PLAINER = {
    "on commit drop": "",
    "overriding system value": "",
    "with check option": "",
    "with local check option": "",
    "with cascaded check option": "",
    "with data": "",
    "with no data": "",
    "remove duplicates": "when not matched then insert",
}
_LONGEST = max(len(phrase.split()) for phrase in _PLAINER)
_FIRST_WORDS = frozenset(phrase.split()[0] for phrase in _PLAINER)
_QUOTED = (T.STRING, T.IDENTIFIER)
# These two stand inside a statement. The others end it: elsewhere `with data` can start a CTE.
_INNER = ("on commit drop", "overriding system value")

DEPTH = dict.fromkeys((T.L_PAREN, T.L_BRACKET, T.L_BRACE), 1)
DEPTH |= dict.fromkeys((T.R_PAREN, T.R_BRACKET, T.R_BRACE), -1)
_NESTING = DEPTH | {T.CASE: 1, T.END: -1}
#: In an outline: a call after a dot, which follows more than a name.
CHAINED = re.compile(r"[)'](?:\.[^.(])*\.(?:[^.]\(|\()")
_NOT_CALLED = frozenset(
    {T.ALL, T.ANY, T.SOME, T.LIKE, T.ILIKE, T.GLOB, T.RLIKE, T.XOR, T.INTERVAL, T.OFFSET}
)
_DELAY = ["delay", "of", "interval"]
_CALL_MODIFIER = re.compile(r"order by|limit|having|ignore|respect", re.IGNORECASE)


def spelled(near: Token, dialect: Dialect, *parts: str | list[Token]) -> list[Token]:
    """Joins tokens and SQL. What is not in the text is placed at a token that is."""
    at = (near.line, near.col, near.start, near.end)
    result: list[Token] = []
    for part in parts:
        if isinstance(part, str):
            part = [Token(token.token_type, token.text, *at) for token in dialect.tokenize(part)]
        result += part
    return result


def outermost(tokens: list[Token], start: int = 0) -> Iterator[int]:
    """The indexes of what no bracket encloses, the brackets themselves included."""
    depth = 0
    for index in range(start, len(tokens)):
        change = DEPTH.get(tokens[index].token_type, 0)
        depth += change
        if depth <= max(change, 0):
            yield index


def _closer(tokens: list[Token], opener: int) -> int:
    return next((index for index in outermost(tokens, opener) if index > opener), opener)


def simplified(tokens: list[Token], dialect: Dialect) -> list[Token]:
    result: list[Token] = []
    done = 0
    for start, token in enumerate(tokens):
        if token.text.lower() in _FIRST_WORDS and (phrase := _phrase_at(tokens, start)):
            result += [*tokens[done:start], *dialect.tokenize(_PLAINER[phrase])]
            done = start + len(phrase.split())
    return result + tokens[done:]


def _phrase_at(tokens: list[Token], start: int) -> str | None:
    words = []
    for token in tokens[start : start + _LONGEST]:
        if token.token_type in _QUOTED:
            break
        words.append(token.text.lower())
        phrase = " ".join(words)
        if phrase in _PLAINER and (phrase in _INNER or start + len(words) == len(tokens)):
            return phrase
    return None


def without_spreads(tokens: list[Token]) -> list[Token]:
    """Snowflake's `f(** [a, b])` is `f(a, b)`. sqlglot takes it for a product of two stars."""
    kinds = [*(token.token_type for token in tokens), None, None]
    dropped: set[int] = set()
    for index in range(len(tokens)):
        if kinds[index] is T.STAR and kinds[index + 1] is T.STAR:
            dropped |= {index, index + 1}
            end = _closer(tokens, index + 2) if kinds[index + 2] is T.L_BRACKET else 0
            if end > index + 3 and kinds[end + 1] in (T.COMMA, T.R_PAREN, T.R_BRACKET):
                dropped |= {index + 2, end}
    return [token for index, token in enumerate(tokens) if index not in dropped]


def without_watermarks(tokens: list[Token], dialect: Dialect) -> list[Token]:
    """Databricks' `t WATERMARK e DELAY OF INTERVAL 1 HOUR` drops late rows, as a filter would."""
    words = [token.text.lower() if token.token_type not in _QUOTED else "" for token in tokens]
    delay = next((i for i in range(len(words) - 3) if words[i : i + 3] == _DELAY), 0)
    mark = next((i for i in reversed(range(delay - 1)) if words[i] == "watermark"), 0)
    start, depth = mark, 0
    while start and (depth or words[start - 1] not in ("from", "join", ",")):
        start -= 1
        depth += DEPTH.get(tokens[start].token_type, 0)
    if not start:
        return tokens
    table, item = tokens[start:mark], tokens[mark + 1 : delay]
    end = delay + 4 + (not tokens[delay + 3].text[-1:].isalpha())
    is_new = words[delay - 2] == "as"
    has_alias = end < len(tokens) and tokens[end].token_type in (T.ALIAS, T.VAR, T.IDENTIFIER)
    name = [token for token in table if token.token_type not in DEPTH][-1:]
    sql = partial(spelled, tokens[mark], dialect)
    added, time = (sql(",", item), item[:-2]) if is_new else ([], item)
    query = sql("(select *", added, "from", table, "where", time, ")", [] if has_alias else name)
    return tokens[:start] + query + without_watermarks(tokens[end:], dialect)


def unchained(tokens: list[Token], dialect: Dialect) -> list[Token]:
    """`(a).f(b)` is `f((a), b)`. sqlglot loses the columns before the dot."""
    result: list[Token] = []
    index = 0
    while index < len(tokens) - 2:
        token, after = tokens[index], index + 2
        name = tokens[index + 1 : after]
        if token.token_type is T.DOT and name[0].token_type is T.L_PAREN:
            after = _closer(tokens, index + 1) + 1
            name = tokens[index + 2 : after - 1]
        is_call = token.token_type is T.DOT and after + 1 < len(tokens)
        is_call = is_call and tokens[after].token_type is T.L_PAREN
        start = _receiver(result, dialect) if is_call else None
        if start is None:
            result.append(token)
            index += 1
            continue
        index = after + 1 + (tokens[after + 1].token_type is T.DISTINCT)
        result[start:start] = name + tokens[after:index]
        following = tokens[min(index, len(tokens) - 1)]
        is_modifier = following.token_type not in _QUOTED and _CALL_MODIFIER.fullmatch(
            following.text
        )
        if following.token_type is not T.R_PAREN and not is_modifier:
            result += spelled(token, dialect, ",")
    return result + tokens[index:]


def _receiver(tokens: list[Token], dialect: Dialect) -> int | None:
    """Where the last operand starts. None if it is only a name, which may be a schema's."""
    names = dialect.parser_class.FUNC_TOKENS - _NOT_CALLED
    index, is_name = len(tokens) - 1, True
    while index > 0:
        kind = tokens[index].token_type
        depth = _NESTING.get(kind, 0)
        is_name = is_name and not depth and not kind.name.endswith("STRING")
        while depth < 0 < index:
            index -= 1
            depth += _NESTING.get(tokens[index].token_type, 0)
            if depth < -limits.MAX_NESTING:
                raise limits.UntraceableError(limits.TOO_DEEP)
        before = tokens[index - 1].token_type
        is_subscript = kind is T.R_BRACKET and before in (T.R_PAREN, T.R_BRACKET, T.STRING)
        is_clause = before in (T.OVER, T.FILTER) and tokens[index - 2].token_type is T.R_PAREN
        if before is T.DOT or is_clause:
            index -= 2
        elif kind in DEPTH and (before in names or is_subscript):
            index -= 1
        else:
            break
    return None if is_name else max(index, 0)
