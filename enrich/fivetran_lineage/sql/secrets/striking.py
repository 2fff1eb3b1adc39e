"""Finds and strikes secrets in what was made from SQL: prose, JSON, and excerpts that were cut."""

import json
import re
from collections.abc import Collection, Iterator

from fivetran_lineage.graph.model import Graph
from fivetran_lineage.sql.secrets.flows import HASH_WORDS, into_secrets, is_secret
from fivetran_lineage.sql.secrets.looks import (
    HIDDEN,
    HIDDEN_NUMBER,
    SHORTEST,
    is_ordinary,
    is_wordy,
    spans_of_secrets,
)
from fivetran_lineage.sql.secrets.outline import Outline, Part

#: In our record of a comment or of a catalog's text, it stands for a secret that is still there.
STRUCK = "SECRETSTRUCKOUT"
_CUT = re.compile(r"(?<=['=:])[^'=:\n]{3,200}?(?=\.\.\.|…)")
_JSON_STRING = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*:)?')
_CALL = re.compile(rf"(?:{'|'.join(HASH_WORDS)})\w*\(", re.I)
_URL = re.compile(r"://[^\s'\"`)]*[^\s'\"`).,]")


class Striker:
    def __init__(self, secrets: Collection[str], public: str = "") -> None:
        """`public` is SQL that has been scrubbed. What it still shows is a name or a label."""
        self._public = public
        patterns = {}
        for secret in secrets:
            for text in _spellings(secret):
                pattern = _pattern(text, is_public := text in public)
                if not (is_public and re.search(pattern, public)):
                    patterns[text] = pattern
        self._secrets = sorted(patterns, key=lambda text: (-len(text), text))
        self._patterns = patterns

    def __bool__(self) -> bool:
        return bool(self._secrets)

    def is_in(self, text: str) -> bool:
        return any(each in text and re.search(self._patterns[each], text) for each in self._secrets)

    def strike(self, text: str, mark: str = HIDDEN) -> str:
        is_cut = "..." in text or "…" in text
        present = [each for each in self._secrets if each in text]
        if (present or is_cut) and text.startswith(("{", "[")) and _is_json(text):
            return _JSON_STRING.sub(lambda found: self._in_json(found, mark), text)
        for secret in present:
            is_number = secret.isdecimal() and mark == HIDDEN and f"'{secret}'" not in text
            text = re.sub(self._patterns[secret], HIDDEN_NUMBER if is_number else mark, text)
        return (
            _CUT.sub(lambda cut: mark if self._begins(cut[0]) else cut[0], text) if is_cut else text
        )

    def _in_json(self, found: re.Match[str], mark: str) -> str:
        text = json.loads(found[1])
        # A key may be the name of a column that DuckDB named after its expression.
        struck = text if found[2] and "'" not in text else self.strike(text, mark)
        if struck == text:
            return found[0]
        return json.dumps(struck, ensure_ascii=found[1].isascii()) + (found[2] or "")

    def _begins(self, start: str) -> bool:
        return any(each.startswith(start) for each in self._secrets) and start not in self._public


def _pattern(secret: str, is_public: bool) -> str:
    """A word or a short value is a secret only where SQL or a URL would have it."""
    exact = re.escape(secret)
    if secret.isdecimal() and len(secret) > 3:
        return rf"(?<![\w.]){exact}(?!\w)"
    is_words = secret.replace(" ", "").isalpha() and is_wordy(secret) and len(secret) < 16
    if len(secret) < SHORTEST or is_words or is_public:
        return rf"(?<=['$]){exact}(?=\\*['$])|(?<=\w=){exact}(?!\w)|(?<=:){exact}(?=@)"
    return exact


def _spellings(secret: str) -> set[str]:
    """As SQL has it, as it reads, as a prompt lays it out, and within JSON that prose quotes."""
    lines = "\n".join(filter(None, (" ".join(line.split()) for line in secret.splitlines())))
    found = {secret, secret.replace("''", "'"), " ".join(secret.split()), lines}
    found |= {json.dumps(text, ensure_ascii=only)[1:-1] for text in found for only in (True, False)}
    return found - {""}


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def strings_in(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    """Each string with its key, through any JSON within JSON."""
    if isinstance(value, dict):
        yield from (found for name, each in value.items() for found in strings_in(each, name))
    elif isinstance(value, list):
        yield from (found for each in value for found in strings_in(each, key))
    elif isinstance(value, str):
        is_json = value.startswith(("{", "[")) and _is_json(value)
        yield from strings_in(json.loads(value), key) if is_json else [(key, value)]


def secrets_in_prose(text: str) -> Iterator[str]:
    """Those in the calls of hashes and in the URLs that it quotes."""
    for call in _CALL.finditer(text) if "(" in text else ():
        quoted = text[call.start() : call.start() + 400].partition("...")[0]
        end = Outline(quoted, "").groups[1].end
        outline = Outline(quoted[:end] if quoted[end - 1] == ")" else quoted, "")
        for what, doubt in into_secrets(outline, ()):
            if isinstance(what, Part) and is_secret(what, doubt) and len(what.text) > 1:
                yield what.text
    for url in _URL.findall(text) if "://" in text else ():
        values = (url[start:end] for start, end in spans_of_secrets(url))
        yield from (value for value in values if not is_ordinary(value))


def without_secrets(message: str, known: Collection[str]) -> str:
    """For a message that may quote SQL."""
    return Striker([*known, *secrets_in_prose(message)]).strike(message)


def strike_descriptions(graph: Graph, secrets: Collection[str], public: Collection[str]) -> None:
    """One that an earlier release drafted may have reached dbt's YAML with a salt in it."""
    texts = {each.description or "" for each in graph.tables.values()}
    texts.update(each.description or "" for each in graph.columns.values())
    together = "\n".join(texts)
    present = {each for each in secrets if each in together}
    present.update(each for text in texts if "'" in text for each in secrets_in_prose(text))
    if not present:
        return
    striker = Striker(present, "\n".join(public))
    struck = {text: new for text in texts if (new := striker.strike(text)) != text}
    for id, table in graph.tables.items():
        if table.description in struck:
            graph.tables[id] = table._replace(description=struck[table.description])
    for id, column in graph.columns.items():
        if column.description in struck:
            graph.columns[id] = column._replace(description=struck[column.description])


def is_as_recorded(text: str | None, record: str | None) -> bool:
    """Whether a text is what we recorded, or what that was before its secrets were struck."""
    if not record or not text or STRUCK not in record:
        return text == record
    *pieces, last = record.split(STRUCK)
    gaps = (re.escape(p) + ("(?:[^']|'')+?" if p.endswith("'") else r"\S+?") for p in pieces)
    return bool(re.fullmatch("".join(gaps) + re.escape(last), text))
