"""What a secret looks like and is called, what an ordinary literal is, and what replaces one."""

import os
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from string import ascii_letters, digits

HIDDEN, HIDDEN_NUMBER = "*****", "00000"
#: A shorter value may be any word or number, so it is not looked for outside its own place.
SHORTEST = 6
SECRET_NAME = r"secret|passw(?:or)?d?|passphrase|pwd|token|key|salt|pepper|credential|signature"
_SHELL_FOLDERS = ("PWD", "OLDPWD")
_KEY = (
    r"(?:api|access|secret|private|auth|app|account|subscription|license|client|signing|hmac"
    r"|hashing|encryption|crypto|cipher|aes|master|functions)[-_]?key"
)
_SURE = rf"secret|passw(?:or)?d|passphrase|pwd|salt|pepper|credentials?|{_KEY}"
_SURE_NAME = re.compile(
    rf"(?!(?:is|has|uses?)_)(?:\w*_)?(?:{_SURE}|(?:api|access|auth|bearer)_?token)"
    r"(?:_(?:value|string|v?\d+))?",
    re.I,
)
_LIKELY_NAME = re.compile(rf"(?:\w*_)?(?:token|signature)|key|(?:\w*_)?(?:{_SURE})_\w+", re.I)
_TELLING_WORD = re.compile("secret(?!ar)|salt(?! lake)|pepper(?!oni)", re.I)
_PIECE = re.compile(
    r"(?:[a-z]{1,19}|[A-Z]{1,19}|[a-z]*(?:[A-Z][a-z]{2,})+)(?:\d{0,2}|20\d\d)|\d{1,4}[A-Za-z]{0,2}|"
)
_PIECES = re.compile(r"[\s_/.,:()<>=+&$%|-]+")
#: Separators, stand-ins for null, dates, formats, algorithms, paths into JSON, and addresses.
_ORDINARY = re.compile(
    r"""[\W_]{0,4}|(.)\1*|(?:\\+\w{1,5}){1,2}|[\W_]*(?:[a-z]+_)*(?:null|none|n/?a)[\W_]*|-?\d(?:\.\d+)?
    |\d{4}-\d\d-\d\d[\d:.+ TZ-]*|(?=.*(?:%-?\d*[a-z]|\{\d*\}))(?:%-?\d*[a-z]|\{\d*\}|[\W_])+
    |(?:(?:yy|mm|dd|hh(?:24)?|mi|ss)\W*)+|(?:[-/: T]\d\d){1,5}(?:\.\d+)?Z?
    |(?:hmac)?-?(?:md|sha)[\d_-]*|utf-?\d+(?:[lb]e)?|hex|base64|escape|ascii|latin-?1|default
    |(?:aes|bf|des|ecb|cbc|gcm|ctr|pkcs|pad|none|[\d/:-])*(?:aes|bf|des|ecb|cbc|gcm|ctr|pkcs|none)\d*
    |cipher-algo=.*|\$[.\[].*|[a-z][a-z\d]*://.*""",
    re.I | re.X | re.S,
)
_PARAMETER = rf"(?:[\w-]*(?:{_SURE}|token|signature)|key|sig|auth|pass|appid|jwt)"
_VALUE = r"""[^\s&;'"\#()\[\]\\<>]+"""
#: The first group of each is the secret.
_PATTERNS = [
    re.compile(pattern, re.I | re.S)
    for pattern in (
        rf"(?<![\w-]){_PARAMETER}=({_VALUE})",
        rf"(?:%3F|%26){_PARAMETER}%3D([\w.~\0-]+)",
        # Another `…key` may name a column, so its value must mix letters and digits.
        rf"[?&][\w-]+key(?:_id)?=(?=[\w-]*\d[a-z])({_VALUE})",
        r"""://[^\s/:@'"]*:([^\s/'"]+)@""",
        r"""https?://([^\s/:@'"]+):?@""",
        rf"""(?<![\w-])(?:[\w-]{{0,30}}(?:{_SURE}|token))"?: ?"?(?=[^\s"]*[\d\0])([^\s"',;}}]+)""",
        rf""""[\w-]{{0,30}}(?:{_SURE})": ?"([^"']+)""",
        r"\b(?:bearer|authorization: ?(?:basic|token)) (?=\S*[\d\0=])([\w.~+/=\0-]+)",
        r"(?:hooks\.slack\.com/\w+|/api/webhooks|hooks\.zapier\.com/hooks/catch)/([\w/\0-]+)",
        r"(-----BEGIN [A-Z ]*KEY[A-Z ]*-----[^']*?(?:-----END [A-Z ]*-----|(?=')|\Z))",
        r"\b((?:[spr]k[-_](?:live|test|proj|ant)|xox[a-z]|gh[pousr]|github_pat|glpat|shpat)"
        r"[-_][\w-]{8,})",
        r"\b(?-i:((?:AKIA|ASIA)[A-Z\d]{16}|(?:AIza|eyJ|sk-)[\w.-]{20,}))",
    )
]
_CLUES = ("key", "secret", "pass", "pwd", "salt", "pepper", "credential", "token", "sig", "auth")
_MORE_CLUES = ("://", "bearer ", "appid=", "jwt=", "eyj", "k_live", "k_test", "sk-", "xox", "aiza")
_LAST_CLUES = ("ghp_", "pat_", "pat-", "hooks")
_LONG = re.compile(r"(?<![\w+/=-])[\w+/=-]{20,}", re.A)
_PATH = re.compile(r"://[^\s?#]*")
_RUN = re.compile(r"[A-Za-z\d+/]{20,}")
_TURN = re.compile(r"\d(?=[A-Za-z])|[a-z](?=[A-Z][a-z]?[A-Z\d])")
_RUN_BYTES = bytes(97 if chr(n) in f"{ascii_letters}{digits}+/" else 32 for n in range(256))
_TOKEN = re.compile(r"--[^\n]*|/\*.*?\*/|'(?:[^']|'')*'?|\$\$.*?\$\$|\"[^\"]*\"|\w+|\S", re.S)


def secret_values() -> list[str]:
    """Of the environment. The longest come first, in case one holds another."""
    names = (name for name in os.environ if name not in _SHELL_FOLDERS)
    values = (os.environ[name] for name in names if re.search(SECRET_NAME, name, re.IGNORECASE))
    return sorted((value for value in values if len(value) >= SHORTEST), key=len, reverse=True)


def is_secrets_name(name: str) -> bool:
    return bool(_SURE_NAME.fullmatch(name))


def is_named_as_secret(name: str, value: str) -> bool:
    """A `token` may be a currency, and a `key` a setting's name, so there the value must tell."""
    if is_ordinary(value):
        return False
    is_odd = len(value) >= SHORTEST and not is_wordy(value)
    return is_secrets_name(name) or (is_odd and bool(_LIKELY_NAME.fullmatch(name)))


def is_ordinary(value: str) -> bool:
    return HIDDEN in value or (len(value) < 300 and bool(_ORDINARY.fullmatch(value)))


def is_wordy(value: str) -> bool:
    """Whether it could be a label, such as `void`, `Tier 2` or `18-24`."""
    pieces = (piece for piece in _PIECES.split(value) if piece.isascii() or not piece.isalpha())
    return not _TELLING_WORD.search(value) and all(map(_PIECE.fullmatch, pieces))


def is_distinctive(value: str) -> bool:
    """Whether it is the secret wherever it stands."""
    is_word = value.isalpha() and len(value) < 12
    return len(value) >= SHORTEST and not is_word and not is_wordy(value)


def may_show_secret(text: str) -> bool:
    """A fast test that `spans_of_secrets` could find something."""
    lower = text.lower()
    if any(clue in lower for clue in (*_CLUES, *_MORE_CLUES, *_LAST_CLUES)):
        return True
    return b"a" * 20 in text.encode(errors="replace").translate(_RUN_BYTES)


def spans_of_secrets(text: str) -> Iterator[tuple[int, int]]:
    """Within a string or a comment. A null character stands for a piece that is not known."""
    if not may_show_secret(text):
        return
    for pattern in _PATTERNS:
        yield from (found.span(1) for found in pattern.finditer(text))
    for found in _LONG.finditer(_PATH.sub(lambda path: " " * len(path[0]), text)):
        name, _, value = found[0].rstrip("=").rpartition("=")
        if not value.startswith("0x") and any(map(_is_random, _RUN.findall(value))):
            yield found.start() + len(name) + bool(name), found.end()


def _is_random(run: str) -> bool:
    return len(_TURN.findall(run)) >= 3 and not is_wordy(run)


def _is_hidden(token: str) -> bool:
    return token == HIDDEN_NUMBER or (HIDDEN in token and token[0] in "'$\"")


def _may_be_same(one: str, other: str) -> bool:
    are_literals = all(token[0] in "'$\"" or token[0].isdigit() for token in (one, other))
    if one == other or not are_literals:
        return one == other
    for hidden, shown in ((one, other), (other, one)):
        if _is_hidden(hidden):
            pieces = map(re.escape, hidden.strip("'$\"").split(HIDDEN))
            is_whole = hidden == HIDDEN_NUMBER or shown.endswith("...")
            if is_whole or re.fullmatch(".*".join(pieces), shown.strip("'$\""), re.S):
                return True
    return False


def holds_hidden(text: str) -> bool:
    return HIDDEN in text or HIDDEN_NUMBER in text


def _tokens(sql: str) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(sql) if not token[0].startswith(("--", "/*"))]


def hidden_alike(old: str, new: str) -> str:
    """The old SQL, with the new one's literal wherever either has hidden it. That is no edit."""
    if old == new or not (holds_hidden(old) or holds_hidden(new)):
        return old
    was, now = _tokens(old), _tokens(new)
    shapes = [["'" if t[0][0] in "'$0123456789" else t[0] for t in each] for each in (was, now)]
    blocks = [(0, 0, len(was))]
    if shapes[0] != shapes[1]:
        blocks = [*SequenceMatcher(None, shapes[0], shapes[1]).get_matching_blocks()]
    pieces, reached = [], 0
    for start, other, size in blocks:
        for a, b in zip(was[start : start + size], now[other : other + size], strict=True):
            if a[0] != b[0] and _may_be_same(a[0], b[0]):
                pieces += [old[reached : a.start()], b[0]]
                reached = a.end()
    return "".join([*pieces, old[reached:]])


def is_same_excerpt(one: str, other: str) -> bool:
    """But for what is hidden in one of them, which also moves the place where a long one is cut."""
    if one == other or not (holds_hidden(one) or holds_hidden(other)):
        return one == other
    texts = sorted((one, other), key=lambda text: len(_tokens(text.removesuffix("..."))))
    short, long = ([token[0] for token in _tokens(text.removesuffix("..."))] for text in texts)
    if texts[0].endswith(("...", f"'{HIDDEN}'")):
        short, long = short[:-1], long[: len(short) - 1]
    elif texts[1].endswith("...") and len(short) == len(long):
        short, long = short[:-1], long[:-1]
    return len(short) == len(long) and all(map(_may_be_same, short, long))
