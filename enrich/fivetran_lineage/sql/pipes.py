"""Respells a query with pipe operators as a chain of CTEs, one for each operator.

sqlglot folds several operators into one SELECT, where their names mean something else.
"""

from itertools import pairwise

from sqlglot.dialects.dialect import Dialect
from sqlglot.tokenizer_core import Token
from sqlglot.tokenizer_core import TokenType as T

from fivetran_lineage.sql.limits import UntraceableError
from fivetran_lineage.sql.rewrites import outermost, spelled

Tokens = list[Token]

#: The names of steps start with this. After a step with the second, table aliases stay in scope.
STEP, STEP_WITH_ALIASES = "|>", "|>+"

_STARTS = (T.SELECT, T.FROM, T.WITH, T.L_PAREN)
_SET_OPERATORS = (T.UNION, T.EXCEPT, T.INTERSECT)
_GROUPINGS = (T.ROLLUP, T.CUBE, T.GROUPING_SETS)
_CLAUSES = ("where", "order by", "limit", "offset", "tablesample", "join", "as")
_ORDER_WORDS = ("asc", "desc", "nulls")
_REORDER = ("order by", "aggregate", "join", "union", "distinct", "pivot", "unpivot")


def without_pipes(tokens: Tokens, dialect: Dialect) -> Tokens:
    levels: list[Tokens] = [[]]
    for token in tokens:
        if token.token_type is T.R_PAREN and len(levels) > 1:
            inner = _Pipe(dialect).respelled(levels.pop())
            levels[-1] += inner
        levels[-1].append(token)
        if token.token_type is T.L_PAREN:
            levels.append([])
    return _Pipe(dialect).respelled([token for level in levels for token in level])


def _find(tokens: Tokens, *kinds: T) -> list[int]:
    return [index for index in outermost(tokens) if tokens[index].token_type in kinds]


def _split(tokens: Tokens, places: list[int]) -> list[Tokens]:
    pieces = (tokens[start + 1 : end] for start, end in pairwise([-1, *places, len(tokens)]))
    return [piece for piece in pieces if piece]


def _items(tokens: Tokens) -> list[Tokens]:
    return _split(tokens, _find(tokens, T.COMMA))


def _operator(tokens: Tokens) -> str:
    word = tokens[0].text.lower()
    if word != "select" and _find(tokens[:4], *_SET_OPERATORS):
        return "union"
    return "join" if _find(tokens[:5], T.JOIN) else word


def _query_start(tokens: Tokens) -> tuple[int, bool]:
    """Where the query starts in `INSERT … WITH … FROM t`, and whether CTEs come before it."""
    has_ctes = False
    for index in _find(tokens[:-1], *_STARTS):
        kind = tokens[index].token_type
        if kind is T.WITH:
            has_ctes = True
        elif kind is not T.L_PAREN or (
            tokens[index + 1].token_type in _STARTS
            and not (has_ctes and tokens[index - 1].token_type is T.ALIAS)
        ):
            return index, has_ctes
    return 0, False


def _keys(item: Tokens) -> list[Tokens]:
    if item[0].token_type in _GROUPINGS:
        item = item[1:]
    if _find(item, T.L_PAREN, T.R_PAREN) == [0, len(item) - 1] and item[1].token_type != T.SELECT:
        return [key for inner in _items(item[1:-1]) for key in _keys(inner)]
    return [item]


class _Pipe:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._ctes: list[Tokens] = []
        self._count = 0
        self._query: Tokens = []
        self._keeps_aliases = False

    def respelled(self, tokens: Tokens) -> Tokens:
        places = [index for index, token in enumerate(tokens) if token.token_type is T.PIPE_GT]
        pieces = _split(tokens, places)
        if not places or len(pieces) <= len(places):
            return tokens
        self._near = tokens[places[0]]
        start, has_ctes = _query_start(pieces[0])
        self._query = pieces[0][start:]
        if self._query[0].token_type is T.FROM:
            self._query, self._keeps_aliases = self._sql("select *", self._query), True
        is_sorted = bool(_find(self._query, T.ORDER_BY))
        operators = [_operator(piece) for piece in pieces[1:]]
        for index, piece in enumerate(pieces[1:]):
            later = (each for each in operators[index:] if each in (*_REORDER, "limit", "offset"))
            # An order decides which rows there are only where its own SELECT has a limit.
            if is_sorted and next(later, "") in ("limit", "offset"):
                self._query += [] if _find(self._query, T.LIMIT) else self._sql("limit 1")
            self._apply(operators[index], piece)
            is_sorted = bool(_find(self._query, T.ORDER_BY))
        opening = "," if has_ctes else "with"
        return self._sql(tokens[:start], opening, self._listed(self._ctes), self._query)

    def _sql(self, *parts: str | Tokens) -> Tokens:
        return spelled(self._near, self._dialect, *parts)

    def _listed(self, items: list[Tokens]) -> Tokens:
        return self._sql(*(part for item in items for part in (",", item)))[1:]

    def _step(self, items: Tokens, rest: Tokens, keeps_aliases: bool) -> None:
        """The query so far becomes a CTE, and the new one selects from it."""
        self._count += 1
        name = f"{STEP_WITH_ALIASES if self._keeps_aliases else STEP}{self._count}"
        table = self._sql("x")
        table[0].token_type, table[0].text = T.IDENTIFIER, name
        self._ctes.append(self._sql(table, "as (", self._query, ")"))
        self._query = self._sql("select", items, "from", table, rest)
        self._keeps_aliases = keeps_aliases

    def _apply(self, operator: str, tokens: Tokens) -> None:
        star, body = self._sql("*"), tokens[1:]
        if operator == "join" and self._is_bare_from():
            self._query += tokens
        elif operator in _CLAUSES:
            self._step(star, tokens, True)
        elif operator in ("pivot", "unpivot", "match_recognize"):
            self._step(star, tokens, False)
        elif operator in ("select", "extend", "window"):
            clauses = [
                i
                for i in _find(body, T.WINDOW, T.GROUP_BY)
                if not _find(body[i + 1 : i + 2], T.L_PAREN)
            ]
            end = clauses[0] if clauses else len(body)
            kept = [] if operator == "select" else self._sql("*,")
            self._step(kept + body[:end], body[end:], bool(kept))
        elif operator == "distinct":
            self._step(tokens + star, [], True)
        elif operator in ("drop", "rename"):
            self._step(
                self._sql("* except (" if operator == "drop" else "* rename (", body, ")"), [], True
            )
        elif operator == "set":
            self._set(body)
        elif operator == "aggregate":
            self._aggregate(body)
        elif operator == "union":
            first, *others = _items(tokens)
            words = first[: _find(first, T.L_PAREN)[-1]]
            self._step(star, first + [token for other in others for token in words + other], False)
        elif operator == "with":
            self._step(star, [], True)
            self._ctes += _items(body)
        else:
            raise UntraceableError(f"not traced: the pipe operator {tokens[0].text[:40].upper()}")

    def _is_bare_from(self) -> bool:
        """Joins that stay in one SELECT can be checked for risks."""
        is_first = self._keeps_aliases and not self._ctes
        return is_first and not _find(self._query, T.SELECT, T.WHERE)[1:]

    def _set(self, body: Tokens) -> None:
        # A comma that no `name =` follows is inside a type.
        commas = [i for i in _find(body, T.COMMA) if _find(body[i + 2 : i + 3], T.EQ)]
        body = body[:-1] if _find(body[-1:], T.COMMA) else body
        items = [self._sql(item[2:], "as", item[:1]) for item in _split(body, commas)]
        # In Databricks an assignment sees those before it.
        is_at_once = type(self._dialect).__name__ == "BigQuery"
        for replaced in [self._listed(items)] if is_at_once else items:
            self._step(self._sql("* replace (", replaced, ")"), [], True)

    def _aggregate(self, body: Tokens) -> None:
        end = (*_find(body, T.GROUP_BY, T.ORDER_BY), len(body))[0]
        is_sorted = bool(_find(body, T.ORDER_BY))  # GROUP AND ORDER BY
        found = (key for item in _items(body[end + 1 :]) for key in _keys(item))
        keys = list({tuple(token.text.lower() for token in key): key for key in found}.values())
        if any(len(key) == 1 and key[0].token_type is T.NUMBER for key in keys):
            raise UntraceableError("not traced: the pipe operator AGGREGATE groups by a position")
        items, order = [], []
        for position, item in enumerate(keys + _items(body[: end - 2 * is_sorted]), 1):
            words = (i for i in outermost(item) if i and item[i].text.lower() in _ORDER_WORDS)
            items.append(item[: next(words, len(item))])
            if len(items[-1]) < len(item) or (is_sorted and position <= len(keys)):
                order.append(str(position))
        grouped = ",".join(str(position + 1) for position in range(len(keys)))
        rest = f"group by {grouped}" * bool(keys) + f" order by {','.join(order)}" * bool(order)
        self._step(self._listed(items), self._sql(rest), False)
