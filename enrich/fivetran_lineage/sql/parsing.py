"""Splits a script into statements and parses each on its own, within the limits."""

import re
from collections.abc import Iterator
from functools import cache

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokenizer_core import Token
from sqlglot.tokenizer_core import TokenType as T

from fivetran_lineage.sql import limits
from fivetran_lineage.sql.excerpts import Excerpts
from fivetran_lineage.sql.limits import UntraceableError
from fivetran_lineage.sql.outline import JOIN, is_deeper, outline, statement_spans
from fivetran_lineage.sql.pipes import without_pipes
from fivetran_lineage.sql.rewrites import (
    CHAINED,
    simplified,
    unchained,
    without_spreads,
    without_watermarks,
)

_TRANSACTION = re.compile(r"(transaction|work|tran|isolation|read|name)\b", re.IGNORECASE)
# The parser backtracks, on some input exponentially. Ordinary SQL makes about a node per token.
_NODES_PER_TOKEN = 20
_SPARE_NODES = 20_000
_MAX_BLOCK_DEPTH = 5


def is_dialect(name: str) -> bool:
    """Whether sqlglot knows it."""
    return Dialect.get(name) is not None


@cache
def _dialect(name: str) -> Dialect:
    return Dialect.get_or_raise(name)


class Script:
    def __init__(self, sql: str, dialect: str) -> None:
        self._name, self._dialect = dialect, _dialect(dialect)
        self._sql = sql.replace("\ufeff", " ")
        #: Why the text after the last whole statement could not be read, if it could not.
        self.fault: str | None = None
        self._tokens = self._scan()
        self._codes = outline(self._tokens)
        # BigQuery's tokenizer takes the statement after BEGIN for one string.
        for _ in range(_MAX_BLOCK_DEPTH):
            if not self._blank_block_starts():
                break
            self._tokens = self._scan()
            self._codes = outline(self._tokens)
        self.excerpts = Excerpts(self._sql, self._tokens, self._codes)

    def _scan(self) -> list[Token]:
        tokenizer = self._dialect.tokenizer()
        try:
            return tokenizer.tokenize(self._sql)
        except (TokenError, RecursionError):
            tokens = list(tokenizer.tokens)
        rest = self._sql[tokens[-1].end + 1 :] if tokens else self._sql
        place = self._place(len(self._sql) - len(rest.lstrip()))
        self.fault = f"SQL does not parse at {place}: a quote or comment is not closed"
        while tokens and tokens[-1].token_type is not T.SEMICOLON:
            tokens.pop()
        return tokens

    def _blank_block_starts(self) -> bool:
        tokens = self._tokens
        starts = [
            tokens[start].start
            for start, end in statement_spans(self._codes)
            if tokens[start].text.lower() == "begin"
            and end > start + 1
            and not _TRANSACTION.match(tokens[start + 1].text)
        ]
        if starts:
            sql = list(self._sql)
            for start in starts:
                sql[start : start + len("begin")] = " " * len("begin")
            self._sql = "".join(sql)
        return bool(starts)

    def _place(self, position: int) -> str:
        line = self._sql.count("\n", 0, position) + 1
        column = position - self._sql.rfind("\n", 0, position)
        return f"line {line}, column {column}"

    def jinja_place(self) -> str | None:
        """Where the first Jinja tag outside strings and comments is."""
        for token in self._tokens:
            is_opener = token.token_type in (T.L_BRACE, T.BLOCK_START)
            if is_opener and self._sql.startswith(("{{", "{%"), token.start):
                return self._place(token.start)
        return None

    def statements(self) -> Iterator[tuple[list[Token], str]]:
        """Each statement's tokens, and their outline."""
        for start, end in statement_spans(self._codes):
            yield self._tokens[start:end], self._codes[start:end]

    def parse(self, tokens: list[Token], codes: str) -> exp.Expr | None:
        _check_size(codes)
        tokens = self._respelled(tokens, codes)
        parser = self._dialect.parser(max_nodes=_SPARE_NODES + _NODES_PER_TOKEN * len(tokens))
        try:
            trees = parser.parse(tokens, self._sql)
        except ParseError as error:
            raise UntraceableError(self._describe(error, tokens)) from None
        except RecursionError:
            raise
        except Exception as error:
            # sqlglot's builders raise all sorts on calls with the wrong arguments.
            place = self._place(tokens[0].start)
            raise UntraceableError(f"SQL does not parse in the statement at {place}") from error
        if not trees:
            raise UntraceableError(f"SQL does not parse at {self._place(tokens[0].start)}")
        return trees[0]

    def _respelled(self, tokens: list[Token], codes: str) -> list[Token]:
        text = self._sql[tokens[0].start : tokens[-1].end + 1]
        if self._name in ("bigquery", "duckdb") and CHAINED.search(codes):
            tokens = unchained(tokens, self._dialect)
            _check_size(outline(tokens))
        if self._name == "snowflake" and "**" in text:
            tokens = without_spreads(tokens) or tokens
        if self._name in ("databricks", "spark") and "watermark" in text.lower():
            tokens = without_watermarks(tokens, self._dialect)
        if "|>" in text:
            tokens = without_pipes(tokens, self._dialect)
        is_write = tokens[0].token_type in (T.CREATE, T.INSERT, T.MERGE)
        return simplified(tokens, self._dialect) if is_write else tokens

    def _describe(self, error: ParseError, tokens: list[Token]) -> str:
        detail = error.errors[0] if error.errors else {}
        description = str(detail.get("description") or "")
        if "Maximum number of AST nodes" in description or "recursion depth" in description:
            return "not traced: the statement is nested too deeply to parse"
        at = (detail.get("line"), detail.get("col"))
        token = next((token for token in tokens if (token.line, token.col) == at), tokens[0])
        description = re.sub(r" but got <Token.*| for <class .*", "", description, flags=re.DOTALL)
        if description.startswith("Required keyword"):
            description = "an expression is incomplete"
        place = self._place(token.start)
        return f"SQL does not parse at {place}, near {token.text[:40]!r}: {description[:200]}"


def _check_size(codes: str) -> None:
    """Compiled sqlglot recurses on the C stack, where too deep a statement ends the process."""
    if is_deeper(codes, limits.MAX_NESTING):
        raise UntraceableError(limits.TOO_DEEP)
    if codes.count(JOIN) > limits.MAX_JOINS:
        raise UntraceableError(f"not traced: more than {limits.MAX_JOINS:,} joins")
