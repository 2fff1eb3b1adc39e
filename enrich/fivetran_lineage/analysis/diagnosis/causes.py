"""The causes of a failure: how a message shows each, and what to do about it."""

import re
from collections.abc import Iterable
from enum import StrEnum


class Cause(StrEnum):
    CREDENTIALS = "credentials"
    PERMISSIONS = "permissions"
    RATE_LIMIT = "rate_limit"
    REPLICATION_LOG = "replication_log"
    NETWORK = "network"
    RESOURCES = "resources"
    SCHEMA_CHANGE = "schema_change"
    CONFIG_CHANGE = "config_change"
    UPSTREAM_FAILURE = "upstream_failure"
    UNUSUAL_VOLUME = "unusual_volume"
    SQL_CHANGE = "sql_change"
    #: A table or column is not there, and no change on record says why.
    MISSING_OBJECT = "missing_object"
    BAD_DATA = "bad_data"
    SQL_ERROR = "sql_error"
    UNKNOWN = "unknown"


def _status(codes: str) -> str:
    """A bare number could as well be a line's, or a count of rows."""
    return rf"(?:http|status|code|error|response)\W{{1,3}}(?:{codes})\b"


#: The first that matches wins: a rate limit is often sent as "403 Forbidden".
_SIGNS = {
    Cause.RATE_LIMIT: r"rate.?limit|too many requests|request.limit|api (?:call )?limit|throttl"
    rf"|quota (?:\w+ ){{0,2}}exceeded|exceeded (?:\w+ ){{0,3}}quota|{_status('429')}",
    Cause.CREDENTIALS: r"authenticat|unauthori[sz]ed|invalid.(?:grant|client|login|session)"
    r"|(?:key|token|password|credential|certificate)s? (?:\w+ ){0,2}(?:expired|revoked|invalid)"
    r"|(?:invalid|incorrect|expired|bad) (?:\w+ ){0,2}(?:api key|token|password|credential)"
    rf"|login failed|using password|{_status('401')}",
    Cause.REPLICATION_LOG: r"replication slot|binlog|binary log|oplog|\bwal segment|archived? log",
    Cause.MISSING_OBJECT: r"(?:column|table|relation|object|schema|view)\b[^\n]{0,200}"
    r"(?:does not exist|doesn't exist|not found|does not have a column)"
    r"|invalid identifier|unknown column|unrecognized name|no such (?:table|column)",
    Cause.PERMISSIONS: r"permission.denied|access.denied|insufficient.(?:privilege|access|scope)"
    rf"|not authori[sz]ed|forbidden|must be owner|{_status('403')}",
    Cause.RESOURCES: r"out of memory|no space left|disk (?:is )?full|resource monitor|deadlock"
    r"|(?:statement|warehouse|lock) timeout|resources exceeded|too many connections",
    Cause.NETWORK: r"timed? ?out|connection (?:\w+ )?(?:refused|reset|closed)|unknown.?host"
    r"|(?:could not|unable to|failed to|cannot) connect|ssh tunnel|unreachable|link failure"
    rf"|service unavailable|bad gateway|{_status('50[0234]')}",
    Cause.BAD_DATA: r"conversion error|could not convert|invalid input syntax|is not recognized"
    r"|null.primary.key|duplicate (?:key|row)|division by zero|out of range|too long|violates",
    Cause.SQL_ERROR: r"syntax error|parser error|compilation error|binder error|ambiguous"
    r"|(?:function|operator)\b[^\n]{0,200}does not exist",
}
_PATTERNS = {cause: re.compile(signs, re.IGNORECASE) for cause, signs in _SIGNS.items()}
#: A model called `rate_limits` or `authentications` must not look like a cause.
_NAMES = re.compile(r"""in (?:model|test|seed|snapshot) \S+ \(.*|"[\w.]+"|LINE \d+:.*|code at .*""")

_FIVETRAN_ACTIONS = {
    Cause.CREDENTIALS: "Renew the connection's credentials in Fivetran, test it, and sync.",
    Cause.PERMISSIONS: "Grant Fivetran's user what the message names, then test the connection.",
    Cause.RATE_LIMIT: "Wait for the source's quota to reset. If it recurs, sync less often, "
    "deselect tables that nothing reads, or raise the quota.",
    Cause.REPLICATION_LOG: "Check the source's replication slot or log retention. If changes "
    "were lost, re-sync the connection.",
    Cause.NETWORK: "Check that the source is up, and that its firewall or tunnel admits Fivetran.",
    Cause.RESOURCES: "Free or add capacity where the message says, then sync.",
    Cause.SCHEMA_CHANGE: "Review the change in the connection's schema, and re-sync that table.",
    Cause.CONFIG_CHANGE: "Review that edit of the connection, test it, and sync.",
    Cause.MISSING_OBJECT: "Restore what the message names, or deselect it in Fivetran.",
    Cause.BAD_DATA: "Correct the rows at the source, or block the column, then sync.",
}
_DBT_ACTIONS = {
    Cause.CREDENTIALS: "Renew the credentials in dbt's profile",
    Cause.PERMISSIONS: "Grant dbt's role what the message names",
    Cause.RATE_LIMIT: "Wait for the warehouse's quota, or use fewer threads",
    Cause.NETWORK: "Check that the warehouse is up and can be reached",
    Cause.RESOURCES: "Give the query more time or a larger warehouse",
    Cause.SCHEMA_CHANGE: "Adapt the SQL to the change, or have it undone at the source",
    Cause.UPSTREAM_FAILURE: "Fix the failure upstream first",
    Cause.UNUSUAL_VOLUME: "Check what that sync loaded",
    Cause.SQL_CHANGE: "Review that edit",
    Cause.MISSING_OBJECT: "Check the name, and that dbt's role may see it",
    Cause.BAD_DATA: "Find the rows with its compiled SQL, and correct or filter them",
    Cause.SQL_ERROR: "Correct the SQL",
}


def cause_in(messages: Iterable[str | None]) -> Cause:
    """By the first message that shows one."""
    for message in messages:
        words = _NAMES.sub("x", (message or "")[:4_000])
        if found := next((c for c, pattern in _PATTERNS.items() if pattern.search(words)), None):
            return found
    return Cause.UNKNOWN


def fivetran_action(cause: Cause) -> str:
    return _FIVETRAN_ACTIONS.get(cause, "Read the connection's alerts in Fivetran, then sync.")


def dbt_action(cause: Cause) -> str:
    return f"{_DBT_ACTIONS.get(cause, 'Read the whole error in logs/dbt.log')}, then `dbt retry`."
