"""Finds the strings and comments of SQL, so that no value from it need be kept."""

import re
from functools import cache, lru_cache

_BACKSLASHES = ("snowflake", "bigquery", "redshift", "databricks", "spark", "hive", "mysql")
_DOUBLE_QUOTED_STRINGS = ("bigquery", "databricks", "spark", "hive", "mysql")
_LINE_COMMENTS = {"snowflake": r"|//[^\n]*", "bigquery": r"|\#[^\n]*", "mysql": r"|\#[^\n]*"}
_REST_OF_NUMBER = r"(?<![\w$#@].)(?:[xX][0-9a-fA-F]+|\d*+(?:\.\d*+)?+(?:[eE][-+]?\d+)?)(?!\w)"
_IN_NUMBERS = r"\((?:(?<=\b[iI][nN] \()|(?<=\b[iI][nN]\())[\d\s,.-]++\)"
#: After these, a string is a name.
_NAMING = re.compile(r"(?:\bidentifier\s*\(|\bfrom\s+table\s*\(|search_path\s*(?:to|=))\s*\Z", re.I)
_PIVOT_VALUES = re.compile(r"\bpivot\s*\(.{0,300}?\bfor\s+\S+\s+in\s*\([^()]*\Z", re.I | re.S)
_REST_OF_PROJECT = re.compile(r"(?<=\w-)\d+(?:-[\w-]+)?\.[a-zA-Z_`]")
_CLAUSE_PARTS = re.compile(
    r""""[^"]*"|`[^`]*`|'[^']*'|[();]|\b(?:(?:group|order)\s+by|distinct\s+on|select|limit|having
    |qualify|values|set)\b|(?<![\w$#@.-])\d+\b""",
    re.I | re.X,
)
_VALUE = r"(?:-?0|'\?'|null|true|false|\?)"
_ROW = rf"\( ?{_VALUE}(?: ?, ?{_VALUE})*+ ?\)"
_IN_LIST = re.compile(rf"\b(in ?\( ?{_VALUE})(?: ?, ?{_VALUE})++(?= ?\))", re.I)
_ROWS = re.compile(rf"\b(values ?{_ROW})(?: ?, ?{_ROW})++", re.I)
#: A position in a GROUP BY or ORDER BY follows one of these.
_LEADS = (",", "by", "(")
_CACHED_LENGTH = 4_000


def strings(dialect: str) -> str:
    """The pattern of a string. One that is cut short runs to the end of the text."""
    escaped = r"{0}(?:[^{0}\\]++|\\.?|{0}{0})*+{0}?"
    found = [escaped.format("'") if dialect in _BACKSLASHES else r"'(?:[^']++|'')*+'?"]
    if dialect in _DOUBLE_QUOTED_STRINGS:
        found.append(escaped.format('"'))
    if dialect == "bigquery":
        return "|".join([r"'''.*?(?:'''|\Z)", r'""".*?(?:"""|\Z)', *found])
    if dialect in ("postgres", "duckdb"):
        found.insert(0, r"'(?<=\b[eE]')" + escaped.format("'")[1:])
    if dialect == "oracle":
        found.insert(0, r"'(?<=\b[qQ]')[\[({<!#|].*?(?:[\])}>!#|]'|\Z)")
    return "|".join([*found, r"\$(?<![\w$].)(?P<tag>(?:[A-Za-z_]\w*)?\$).*?(?:\$(?P=tag)|\Z)"])


def comments(dialect: str) -> str:
    return r"--[^\n]*|/\*.*?(?:\*/|\Z)" + _LINE_COMMENTS.get(dialect, "")


def quoted_names(dialect: str) -> str:
    if dialect in _DOUBLE_QUOTED_STRINGS:
        return r"`[^`]*`"
    return r'"(?:[^"]|"")*+"|`[^`]*`' + (r"|\[[^\]\n]*\]" if dialect == "tsql" else "")


def without_strings(text: str, dialect: str) -> str:
    def blank(match: re.Match[str]) -> str:
        return "'?'" if match["string"] else match[0]

    return _strings_and_names(dialect).sub(blank, text)


def shape_of(sql: str, dialect: str) -> str:
    """A query with '?' for each string and 0 for each number, but for names and positions."""
    pattern, has_pivot = _values(dialect), "pivot" in sql.lower()
    name_quotes = "`" if dialect in _DOUBLE_QUOTED_STRINGS else '`"['

    def blank(match: re.Match[str]) -> str:
        text, start = match[0], match.start()
        if text[0] in name_quotes:
            return text
        if text[0] in "-/#":
            return " "
        if text[0] == "(" and not has_pivot:
            return "(0)"
        if text[0] == "(":
            return text if _PIVOT_VALUES.search(f"{sql[:start][-2_000:]}(") else "(0)"
        before = sql[start - 40 if start > 40 else 0 : start].rstrip().lower()
        if text[0].isdigit():
            may_be_position = len(text) < 4 and before.endswith(_LEADS) and text.isdigit()
            is_name = dialect == "bigquery" and _REST_OF_PROJECT.match(sql, start)
            return text if is_name or may_be_position else "0"
        # The pattern is slow, and few strings have its words before them.
        may_name = before[-1:] == "(" or "search_path" in before
        if may_name and _NAMING.search(before):
            return text
        if has_pivot and _PIVOT_VALUES.search(sql, max(0, start - 2_000), start):
            return text
        # A query that the log cut short within a string must not come to look whole.
        return "'?'" if len(text) > 1 and text[-1] == text[0] else "'"

    rough = " ".join(pattern.sub(blank, sql).split())
    return _settled(rough) if len(rough) < _CACHED_LENGTH else _settled.__wrapped__(rough)


@lru_cache(maxsize=20_000)
def _settled(rough: str) -> str:
    """Keeps a number only as a position, as in `group by 2`, and shortens lists of values."""
    clauses = [""]

    def part(match: re.Match[str]) -> str:
        text = match[0]
        if text == "(":
            is_on = clauses[-1].startswith("distinct")
            clauses[-1] = "" if is_on else clauses[-1]
            before = rough[max(0, match.start() - 7) : match.start()].rstrip().lower()
            is_grouping = before.endswith(("rollup", "cube"))
            clauses.append("by" if is_on or is_grouping else "")
        elif text == ")":
            del clauses[max(1, len(clauses) - 1) :]
        elif text.isdigit():
            return text if clauses[-1].endswith("by") else "0"
        elif text[0] not in "\"`'":
            clauses[-1] = text.lower()
        return text

    shape = _ROWS.sub(r"\1", _CLAUSE_PARTS.sub(part, rough))
    return shape if "pivot" in shape.lower() else _IN_LIST.sub(r"\1", shape)


@cache
def _values(dialect: str) -> re.Pattern[str]:
    # If each branch begins with one character, the engine skips quickly to the next of them.
    numbers = (f"{digit}{_REST_OF_NUMBER}" for digit in range(10))
    parts = (strings(dialect), quoted_names(dialect), comments(dialect), _IN_NUMBERS, *numbers)
    return re.compile("|".join(parts), re.S)


@cache
def _strings_and_names(dialect: str) -> re.Pattern[str]:
    return re.compile(f"(?P<string>{strings(dialect)})|{quoted_names(dialect)}", re.S)
