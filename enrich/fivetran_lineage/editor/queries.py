"""A query's outline: its CTEs, what each SELECT reads and makes, and where it names columns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from fivetran_lineage.editor.tokens import Token


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SET_OPERATORS = _words("union intersect except minus")
_CLAUSES = _words("select from where group having qualify order limit window")
_JOINS = _words("left right full inner outer cross natural semi anti asof lateral join ,")
#: An operand follows each of these, and never follows another operand.
_OPERATORS = _CLAUSES - {"window"} | _words(
    "and or not when then else case in is like ilike rlike regexp between by distinct on using "
    "all any some exists to for escape interval zone both leading trailing div"
)
_CONSTANTS = _words(
    "null true false end current_date current_time current_timestamp current_user localtime "
    "localtimestamp session_user unbounded"
)
_RESERVED = _OPERATORS | _CONSTANTS | _words("as asc desc over")
#: The first argument of these may be a part of a date, written as a bare word.
_BY_DATE_PART = _words(
    "extract date_part date_trunc dateadd datediff timestampadd timestampdiff timeadd timediff "
    "date_diff date_add timestamp_trunc timestamp_diff datetime_trunc datetime_diff last_day"
)
_DATE_PARTS = _words("year quarter month week day hour minute second millisecond epoch date dow")
_ONLY_LAST = _words("timestamp_trunc timestamp_diff datetime_trunc datetime_diff last_day")
_NO_ALIAS = _JOINS | _words("on using pivot unpivot tablesample sample at with for view")


@dataclass(eq=False)
class Mention:
    """A column's name, with whatever is joined to it by dots."""

    parts: list[Token]
    select: "Select"
    clause: str


@dataclass(eq=False)
class Item:
    """An entry of a select list."""

    select: "Select"
    first: Token
    name: Token | None = None
    mentions: list[Mention] = field(default_factory=list)
    subqueries: list["Query"] = field(default_factory=list)
    is_copy: bool = False
    #: For a star, the table before it, or else the empty name.
    star: str | None = None
    left_out: set[str] = field(default_factory=set)
    #: Jinja may write any number of columns here.
    is_open: bool = False
    has_jinja: bool = False


@dataclass(eq=False)
class Source:
    #: A dotted name, one piece of Jinja, or nothing for a function.
    parts: list[Token]
    alias: str = ""
    query: "Query | None" = None
    #: The names that its alias gives to its columns.
    columns: list[str] = field(default_factory=list)
    is_pivoted: bool = False


@dataclass(eq=False)
class Select:
    query: "Query"
    items: list[Item] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    #: What stars replace or rename.
    overrides: list[Item] = field(default_factory=list)


@dataclass(eq=False)
class Query:
    #: The CTEs that lead to it, by which it is found again in the compiled SQL.
    path: tuple[str, ...]
    ctes: dict[str, "Query"]
    outer: Select | None = None
    branches: list[Select] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    is_by_name: bool = False


class Outline:
    def __init__(self, tokens: list[Token], dialect: str) -> None:
        self.mentions: list[Mention] = []
        self.items: list[Item] = []
        self.queries: dict[tuple[str, ...], Query] = {}
        self._dialect = dialect
        self.root = self._query(tokens, Query((), {}))

    def _query(self, tokens: list[Token], query: Query) -> Query:
        self.queries.setdefault(query.path, query)
        start = next((n for n, t in enumerate(tokens) if t.key in ("select", "from")), len(tokens))
        after = self._ctes(tokens[:start], query)
        body = tokens[after:]
        cuts = [n for n, t in enumerate(body) if t.key in _SET_OPERATORS and _is_cut(body, n)]
        for first, last in pairwise([-1, *cuts, len(body)]):
            branch = body[first + 1 : last]
            query.is_by_name |= any(a.key + b.key == "byname" for a, b in pairwise(branch[:3]))
            query.branches.append(self._select(branch, query))
        return query

    def _ctes(self, tokens: list[Token], query: Query) -> int:
        """Returns where they end."""
        end, is_recursive = 0, any(token.key == "recursive" for token in tokens)
        for n, token in enumerate(tokens):
            head = [t for t in tokens[end:n] if t.key not in ("not", "materialized")]
            if token.kind == "group" and len(head) > 1 and head[-1].key == "as":
                listed = head[-2].inner
                name = head[-3 if listed and head[2:] else -2].name.lower()
                cte = Query((*query.path, name), dict(query.ctes), query.outer)
                cte.columns = _names(listed)
                cte.ctes |= {name: cte} if is_recursive else {}
                query.ctes[name] = self._query(token.inner, cte)
                end = n + 1
        return end

    def _select(self, tokens: list[Token], query: Query) -> Select:
        select = Select(query)
        starts = [n for n in range(len(tokens)) if _starts_clause(tokens, n)]
        if not any(tokens[n].key in ("select", "from") for n in starts):
            if group := next(filter(_is_query, tokens), None):
                select.sources = [Source([], query=self._subquery(group, select, query.outer))]
                select.items = [Item(select, group, star="")]
            elif tokens:
                select.items = [Item(select, tokens[0], is_open=True)]
            return select
        for first, last in pairwise([*starts, len(tokens)]):
            clause, body = tokens[first].key, tokens[first + 1 : last]
            if clause == "select":
                self._select_list(body, select)
            elif clause == "from":
                self._from(body, select)
            else:
                self._expression(body[clause == "window" :], Item(select, tokens[first]), clause)
        if not select.items:  # DuckDB's FROM without a SELECT.
            select.items = [Item(select, tokens[0], star="")]
        return select

    def _subquery(self, group: Token, select: Select, outer: Select | None) -> Query:
        path = (*select.query.path, f"({len(select.sources)}")
        return self._query(group.inner, Query(path, dict(select.query.ctes), outer))

    def _select_list(self, tokens: list[Token], select: Select) -> None:
        while tokens and tokens[0].key in ("distinct", "all", "on", "top"):
            size = 2 if tokens[0].key in ("on", "top") else 1
            self._expression(tokens[1:size], Item(select, tokens[0]), "order")
            tokens = tokens[size:]
        for entry in _split(tokens):
            # A macro may write whole entries, with their commas, before or after this one.
            while entry[1:] and entry[0].kind == "jinja" and _starts_entry(entry[1]):
                select.items.append(Item(select, entry.pop(0), is_open=True))
            trailing = []
            while entry[1:] and entry[-1].kind == "jinja" and _ends_entry(entry[-2]):
                trailing.append(Item(select, entry.pop(), is_open=True))
            select.items += [self._item(entry, select), *trailing]

    def _item(self, tokens: list[Token], select: Select) -> Item:
        item = Item(select, tokens[0])
        self.items.append(item)
        size = _path_length(tokens, 0)
        if tokens[size - 1].key == "*":
            item.star = tokens[size - 3].name.lower() if size > 2 else ""
            self._star_options(tokens[size:], item)
            return item
        last, is_explicit = tokens[-1], len(tokens) > 2 and tokens[-2].key == "as"
        is_implicit = tokens[1:] and _ends_entry(tokens[-2]) and last.key not in _CONSTANTS
        is_unit = len(tokens) > 2 and tokens[-3].key == "interval"
        if last.is_name and (is_explicit or (is_implicit and not is_unit)):
            item.name, tokens = last, tokens[: -2 if is_explicit else -1]
        item.is_open = not item.name and last.kind == "jinja"
        self._expression(tokens, item, "select")
        item.is_copy = len(item.mentions) == 1 and size == len(tokens)
        if not item.name and item.mentions and (item.is_copy or tokens[size].key == "::"):
            item.name = item.mentions[0].parts[-1]
        return item

    def _star_options(self, tokens: list[Token], star: Item) -> None:
        for word, following in pairwise(tokens):
            listed = _split(following.inner or [following])
            if word.key in ("except", "exclude"):
                star.left_out.update(entry[-1].name.lower() for entry in listed)
                self._expression(following.inner or [following], Item(star.select, word), "select")
            elif word.key in ("replace", "rename"):
                for entry in listed:
                    star.select.overrides.append(self._item(entry, star.select))
                    star.left_out.add(entry[-1 if word.key == "replace" else 0].name.lower())

    def _from(self, tokens: list[Token], select: Select) -> None:
        cuts = [n for n in range(len(tokens)) if _is_join(tokens, n)]
        for first, last in pairwise([-1, *cuts, len(tokens)]):
            if entry := tokens[first + 1 : last]:
                self._source(entry[entry[0].key == "view" :] or entry, select)

    def _source(self, tokens: list[Token], select: Select) -> None:
        head, size = tokens[0], _path_length(tokens, 0)
        source, rest = Source(tokens[:size]), tokens[size:]
        if _is_query(head):
            # A lateral subquery reads the tables before it, and never itself.
            earlier = Select(select.query, sources=list(select.sources))
            source = Source([], query=self._subquery(head, select, earlier))
        elif head.kind == "group":
            self._from(head.inner, select)
            source = Source([])
        elif rest and rest[0].kind == "group":
            self._expression(rest[0].inner, Item(select, head), "from")
            source, rest = Source([]), rest[1:]
        elif source.parts[-1].is_name:
            source.alias = source.parts[-1].name.lower().rpartition(".")[2]
        rest = rest[1:] if rest and rest[0].key == "as" else rest
        if rest and rest[0].is_name and rest[0].key not in _NO_ALIAS:
            source.alias = rest[0].name.lower()
            source.columns = _names(rest[1].inner) if rest[1:] else []
        source.is_pivoted = any(token.key in ("pivot", "unpivot") for token in rest)
        if head.kind != "group" or source.query or source.alias:
            select.sources.append(source)
        condition = next((n for n, t in enumerate(rest) if t.key in ("on", "using")), len(rest))
        clause = "using" if any(token.key == "using" for token in rest) else "from"
        self._expression(rest[condition:], Item(select, head), clause)

    def _expression(self, tokens: list[Token], item: Item, clause: str) -> None:
        expects, n = True, 0
        while n < len(tokens):
            token, size = tokens[n], _path_length(tokens, n)
            before = tokens[n - 1].key if n else ""
            if _is_query(token):
                item.subqueries.append(self._subquery(token, item.select, item.select))
            elif token.kind == "group":
                if before != "::" and (before != "as" or clause == "window"):
                    self._expression(self._arguments(before, token.inner), item, clause)
            elif expects and _is_column(tokens, n, size):
                item.mentions.append(Mention(tokens[n : n + size], item.select, clause))
                self.mentions.append(item.mentions[-1])
            item.has_jinja |= token.kind == "jinja" and before != "as"
            is_operator = token.kind == "sign" and token.key not in ("::", ":", ".")
            expects = (
                is_operator or token.kind == "jinja" or (size == 1 and token.key in _OPERATORS)
            )
            n += size

    def _arguments(self, function: str, tokens: list[Token]) -> list[Token]:
        """Without a part of a date, which a column may be named after."""
        if function not in _BY_DATE_PART or len(tokens) < 3:
            return tokens
        is_last = function != "extract" and (self._dialect == "bigquery" or function in _ONLY_LAST)
        if is_last:
            return (
                tokens[:-1] if tokens[-1].key in _DATE_PARTS and tokens[-2].key == "," else tokens
            )
        is_part = tokens[0].key.removesuffix("s") in _DATE_PARTS or function == "extract"
        return tokens[1:] if is_part and tokens[1].key in (",", "from") else tokens


def _is_column(tokens: list[Token], n: int, size: int) -> bool:
    first, parts = tokens[n], tokens[n : n + size : 2]
    after = tokens[n + size] if n + size < len(tokens) else None
    if not all(part.is_name for part in parts):
        return False
    if after and (after.text == "(" or after.key in ("=>", ":=")):
        return False
    if size > 1 or first.kind == "quoted":
        return True
    # Such as `date '2026-01-01'`, `partition by`, `rows between` and `current row`.
    is_phrase = after and (
        after.kind == "literal"
        or after.key in ("by", "row", "unbounded", "sets")
        or (first.key in ("rows", "range") and not n and after.key == "between")
    )
    return not is_phrase and first.key not in _RESERVED


def _path_length(tokens: list[Token], start: int) -> int:
    end = start + 1
    while tokens[start].kind != "sign" and end + 1 < len(tokens) and tokens[end].key == ".":
        if tokens[end + 1].key in _CLAUSES and tokens[end + 1].start > tokens[end].end:
            break
        end += 2
    return end - start


def _is_query(token: Token) -> bool:
    inner = token.inner
    if inner and inner[0].kind == "group":
        return _is_query(inner[0]) and (not inner[1:] or inner[1].key in _SET_OPERATORS)
    return bool(inner) and inner[0].key in ("select", "with", "from")


def _is_qualified(tokens: list[Token], n: int) -> bool:
    """A keyword is a name after AS, or right after a dot."""
    before = tokens[n - 1] if n else None
    return bool(
        before and (before.key == "as" or (before.key, before.end) == (".", tokens[n].start))
    )


def _starts_clause(tokens: list[Token], n: int) -> bool:
    key, after = tokens[n].key, [token.key for token in tokens[n + 1 : n + 3]]
    if key not in _CLAUSES or _is_qualified(tokens, n):
        return False
    if key == "from":
        return n < 2 or tokens[n - 1].key != "distinct"
    if key == "window":
        return after[1:] == ["as"]
    return key not in ("group", "order") or after[:1] == ["by"]


def _is_cut(tokens: list[Token], n: int) -> bool:
    return bool(n) and tokens[n - 1].key != "*" and not _is_qualified(tokens, n)


def _is_join(tokens: list[Token], n: int) -> bool:
    key = tokens[n].key
    is_call = key in ("left", "right") and any(t.kind == "group" for t in tokens[n + 1 : n + 2])
    return key in _JOINS and not is_call and not _is_qualified(tokens, n)


def _starts_entry(token: Token) -> bool:
    is_word = token.is_name and token.key not in _OPERATORS - {"case"} and token.key != "as"
    return is_word or token.kind == "jinja"


def _ends_entry(token: Token) -> bool:
    is_word = token.is_name and token.key not in _OPERATORS and token.key not in ("as", "over")
    return is_word or token.kind in ("group", "literal")


def _names(tokens: list[Token]) -> list[str]:
    return [entry[0].name.lower() for entry in _split(tokens)]


def _split(tokens: list[Token]) -> Iterator[list[Token]]:
    commas = [n for n, token in enumerate(tokens) if token.key == ","]
    return (tokens[a + 1 : b] for a, b in pairwise([-1, *commas, len(tokens)]) if b > a + 1)
