"""PowerCenter's transformation language, and the parameters in its SQL."""

import re
from collections.abc import Mapping

from fivetran_lineage.integrations.readers.etl.language import Language
from fivetran_lineage.integrations.readers.formulas.ways import (
    AGGREGATED,
    CHANGED,
    CONDITION,
    COUNTED,
    HASHED,
    Way,
)

_TOKENS = re.compile(
    r"""(?P<skip>(?:--|//)[^\r\n]*|/\*.*?(?:\*/|\Z))|(?P<string>'[^']*'|"[^"]*")"""
    r"|(?P<number>\d+\.?\d*(?:[eE][-+]?\d+)?)|(?P<word>:?[\w$@#]+(?:\.[\w$@#]+)*)|(?P<sign>\S)",
    re.DOTALL,
)
_AGGREGATES = {"AVG", "FIRST", "LAST", "MAX", "MEDIAN", "MIN", "STDDEV", "SUM", "VARIANCE"}
_RUNNING = {"CUME", "MOVINGAVG", "MOVINGSUM", "PERCENTILE"}
_KEYWORD = re.compile(
    r"\$.*|AND|OR|NOT|TRUE|FALSE|NULL|SYSDATE|SYSTIMESTAMP|SESSSTARTTIME|WORKFLOWSTARTTIME"
    r"|PROC_RESULT|SPOUTPUT|DD_(?:INSERT|UPDATE|DELETE|REJECT)|TC_\w+",
    re.IGNORECASE,
)
_PARAMETER = re.compile(
    r"'[^']*'|--[^\r\n]*|/\*.*?(?:\*/|\Z)"
    r"|(?P<before>(?:\b(?:from|join|into|update|table|between)\s+|[=<>(,]\s*)?)"
    r"(?<![\w$])(?P<name>\$+[a-z_]\w*)(?P<dot>\.?)",
    re.IGNORECASE | re.DOTALL,
)


def _argument(function: str, position: int, count: int) -> Way:
    name = function.upper()
    if name in _AGGREGATES or name in _RUNNING or name == "COUNT":
        if position:
            return CONDITION
        return COUNTED if name == "COUNT" else AGGREGATED
    if name in ("MD5", "SHA256", "CRC32"):
        return HASHED
    is_search = name == "DECODE" and (not position or (position % 2 and position < count - 1))
    if is_search or name.startswith(":LKP.") or (name in ("IIF", "CHOOSE") and not position):
        return CONDITION
    return CHANGED


LANGUAGE = Language(_TOKENS, _argument)


def is_keyword(name: str) -> bool:
    return bool(_KEYWORD.fullmatch(name))


def without_parameters(sql: str, defaults: Mapping[str, str]) -> tuple[str, list[str]]:
    """SQL that parses, and the parameters that may stand for more than a value."""
    unknown = []

    def replaced(match: re.Match[str]) -> str:
        if not match["name"]:
            return match[0]
        before, default = match["before"], defaults.get(match["name"].lower(), "")
        is_name = match["dot"] or before.strip().lower() in ("from", "join", "into", "update")
        if is_name and re.fullmatch(r"[\w.]+", default):
            return before + default + match["dot"]
        if is_name or not before:
            unknown.append(match["name"])
        return before if match["dot"] else f"{before}NULL"

    return _PARAMETER.sub(replaced, sql), unknown
