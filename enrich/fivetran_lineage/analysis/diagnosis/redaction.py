"""Makes an error message fit to print. Drivers and APIs echo whatever they were sent."""

import re
from collections.abc import Collection

from fivetran_lineage.sql.secrets.looks import SECRET_NAME, secret_values
from fivetran_lineage.sql.secrets.striking import without_secrets

_HIDDEN = "*****"
_LONGEST_READ, _LONGEST_SHOWN = 4_000, 300
_VALUE = r"""(?:\\?"[^"]*"?|'[^']*'?|\{[^}]*\}?|[^\s&;]+)"""
#: Each keeps its first group, and hides the rest of what it matches.
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (
        r"()-----BEGIN [A-Z ]*KEY-----.*?(?:-----END [A-Z ]*KEY-----|\Z)",
        r"(://)[^\s/:]*:\S*(?=@)",
        r"(://[^\s?]*\?|hooks\.slack\.com/)\S+",
        r"(\bauthorization\W{1,5}(?:bearer|basic|token)\s+|\bbearer\s+(?!token\b))\S+",
        r"(\bbasic\s+)(?-i:(?=\S*[A-Z0-9=]))[\w+/=]{12,}",
        rf"""((?:{SECRET_NAME}|\bsig|cookie|authorization)\w{{0,20}}"""
        rf"""(?:\\?["'])?\s*(?:=>|[:=])\s*){_VALUE}""",
        rf"""((?:{SECRET_NAME}|identified by)s?\s+(?:provided:?\s+|is\s+)?)"""
        r"""(?:'[^']*'|"[^"]*"|(?=[^\s\d]*\d)[^\s(]{6,})""",
        r"()\b(?:[spr]k[-_](?:live|test|proj)|xox[a-z]|gh[pousr]|github_pat|glpat|shpat)[-_][\w*-]+",
        r"()\b(?-i:(?:AKIA|ASIA|AIza|eyJ|sk-)[\w.-]{12,})",
        # A long run of letters and digits is a key or a hash. A name has underscores in it.
        r"()(?<![a-z\d])(?=[a-z+]*\d)(?=[\d+]*[a-z])[a-z\d+]{24,}=*",
        # Rows and values, as warehouses quote them.
        r"(\)=\(|failing row contains \(|row values: \[)[^\n]*",
        r"""((?:convert string|duplicate entry|duplicate key|value:?|"""
        r"""syntax for (?:type )?[\w ]{1,30}:)\s+)"""
        r"""(?:'[^\n]*'|"[^\n]*")""",
        r"()(?<![\w.+-])[\w.+-]+@[\w-]+\.[\w.-]*\w",
    )
]
#: The statement that failed, with any salt that dbt compiled into it.
_ECHOED_SQL = re.compile(r"^\s*(?:LINE \d+:.*|\^+\s*|compiled (?:code|SQL) at .*)$", re.MULTILINE)


def redact(text: str | None, known: Collection[str] = ()) -> str | None:
    """One short line, without whatever looks like a secret, an address or a row's value.

    `known` are the secrets of the project's SQL, which may look like any word.
    """
    if not text:
        return None
    for secret in secret_values():
        text = text.replace(secret, _HIDDEN)
    text = _ECHOED_SQL.sub("", without_secrets(text[:_LONGEST_READ], known))
    for pattern in _PATTERNS:
        text = pattern.sub(rf"\1{_HIDDEN}", text)
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_SHOWN else f"{line[:_LONGEST_SHOWN]}..."
