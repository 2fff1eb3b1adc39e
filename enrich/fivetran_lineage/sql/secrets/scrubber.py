"""Follows what flows into secret places through all of a project's SQL, and hides it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from copy import copy

from fivetran_lineage.sql.secrets.flows import (
    HASH_WORDS,
    Doubt,
    Flow,
    compared,
    flows_of,
    into_secrets,
    is_hash,
    is_secret,
    naming,
)
from fivetran_lineage.sql.secrets.looks import (
    HIDDEN,
    HIDDEN_NUMBER,
    SHORTEST,
    is_distinctive,
    is_ordinary,
    is_secrets_name,
    is_wordy,
    may_show_secret,
    secret_values,
    spans_of_secrets,
)
from fivetran_lineage.sql.secrets.outline import COMMENT, NUMBER, STRING, Outline, Part

#: The owner of the SQL whose variables and functions any model may use.
PROJECT = ""
#: A constant column with such a name tells rows apart, as in a surrogate key.
_LABEL_NAME = re.compile(
    r"source|system|type|kind|status|state|platform|channel|category|name|label|entity|region"
    r"|country|currency|origin|brand|relation|table|level|group|segment|stage|event|model|unit"
)
_SALT_NAME = re.compile("namespace|seed|salt|pepper|secret")
_NAME = re.compile(r"[\w$./-]+")
_BEFORE_VALUE = r"(?:^|(?<=[=:'\"])|(?<=: |//)|(?<=%3[Dd]))"
_HASH_CALL = re.compile(rf"(?:{'|'.join(HASH_WORDS)})\w*[\"`]?\s*\(")
_LISTS_COLUMNS = re.compile(r"\)\s*(?:as\s*\(|(?:as\s+)?\w+\s*\(|select)")
_DEFINES_OR_SETS = re.compile(r"\bcreate\s[\w\s]{0,30}(?:function|macro)\s|(?<!%)(?<![%-] )\bset\s")
_DEFINES = re.compile(r"\b(?:function|macro)\s")
_QUOTED = re.compile(r"'(?:[^']+|'')*+'|\$\$.*?\$\$|--[^\n]*|/\*.*?\*/", re.S)
_NAMED_LITERAL = re.compile(
    r"(?:key|secret|passw|passphrase|pwd|salt|pepper|credential|token|signature|identified)"
    r"\w*[\"`]?\s*(?:\w+\s+)?(?:=>?|:=?|by|to|default)?\s*['\d$]"
)
_ALIASED_LITERAL = re.compile(
    r"['\d$](?:::\w+)?\s+(?:as\s+)?[\"`]?\w*?"
    r"(?:key|secret|passw|passphrase|pwd|salt|pepper|credential|token|signature)"
)


def hashes(lower_sql: str) -> bool:
    return any(word in lower_sql for word in HASH_WORDS) and bool(_HASH_CALL.search(lower_sql))


def may_make_secrets(source: str) -> bool:
    """Whether a hook's Jinja is worth rendering before the models are scrubbed."""
    lower = source.lower()
    return hashes(lower) or bool(_DEFINES_OR_SETS.search(lower)) or "://" in lower


class Scrubber:
    """`read` all the SQL first, since a later model can make a secret of an earlier one's literal.

    Each text has an owner, such as a model for its query and its hooks. Names are matched whatever
    their table, so a literal may be hidden needlessly, but is not missed for want of a schema.
    """

    def __init__(self, dialect: str, parents: Mapping[str, Sequence[str]] | None = None) -> None:
        self._dialect, self._parents = dialect, dict(parents or {})
        #: By owner, each text and its lower case.
        self._texts: dict[str, dict[str, str]] = defaultdict(dict)
        self._outlines: dict[str, Outline] = {}
        self._functions: dict[str, tuple[str, Outline]] = {}
        self._hashing: set[str] = set()
        #: By owner, the names whose values flow into a secret place.
        self._wanted: dict[str, dict[str, Doubt]] = defaultdict(dict)
        self._owned: dict[str, set[str]] = defaultdict(set)
        #: Short numbers mean other things elsewhere, so they are known by their text and place.
        self._places: dict[str, set[int]] = defaultdict(set)
        self._anywhere = set(secret_values())
        #: Each secret that was found in a text.
        self.found: set[str] = set()

    def fork(self) -> "Scrubber":
        """One that knows all that this one does, and keeps what it learns to itself."""
        other = copy(self)
        for name, known in vars(self).items():
            if isinstance(known, defaultdict):
                copies = {key: copy(each) for key, each in known.items()}
                setattr(other, name, defaultdict(known.default_factory, copies))
            elif isinstance(known, dict | set):
                setattr(other, name, copy(known))
        return other

    def read(self, texts: Iterable[tuple[str, str]]) -> None:
        """Takes pairs of an owner and SQL."""
        new = []
        for owner, sql in texts:
            if sql not in self._texts[owner]:
                self._texts[owner][sql] = lower = sql.lower()
                new.append((owner, sql, lower))
                if ("function" in lower or "macro" in lower) and _DEFINES.search(lower):
                    self._learn_functions(owner, self._outline(sql))
        for owner, sql, lower in new:
            wanted = [each for each in self._wanted[owner].items() if each[0] in lower]
            if not wanted and not self._is_suspect(sql, lower):
                continue
            outline = self._outline(sql)
            flows = list(into_secrets(outline, self._hashing))
            flows += [flow for each in wanted for flow in self._meaning(outline, *each)]
            self._follow(owner, outline, flows)
            names = naming(outline)
            for part in outline.texts:
                if part.kind != NUMBER and (part not in names or not _NAME.fullmatch(part.text)):
                    self._read_within(owner, part)

    def add(self, owner: str, value: str) -> None:
        """A value that is known to be a secret."""
        self._owned[owner].add(value)
        self.found.add(value)
        if is_distinctive(value):
            self._anywhere.add(value)

    def rest(self) -> None:
        """Frees the memory that reading took. What is needed later is worked out again."""
        self._outlines.clear()

    def owned_by(self, owner: str) -> set[str]:
        return self._owned[owner]

    def progress(self) -> int:
        """It grows whenever there is more to hide."""
        return sum(map(len, self._owned.values())) + sum(map(len, self._places.values()))

    def add_parent(self, owner: str, parent: str) -> None:
        if parent not in (known := self._parents.get(owner, ())):
            self._parents[owner] = [*known, parent]

    def share(self, owner: str, embedded: str) -> None:
        """The owner's SQL holds that of another."""
        self._owned[owner] |= self._owned[embedded]

    def hide(self, owner: str, sql: str) -> str:
        """The SQL on the same lines, with `*****` in the place of each secret."""
        self.read([(owner, sql)])
        own = self._owned[owner] | self._owned[PROJECT]
        present = {value for value in (*own, *self._anywhere) if value in sql}
        if not present and sql not in self._places:
            return sql
        outline, pieces, reached = self._outline(sql), [], 0
        tested = compared(outline) | naming(outline)
        for part in outline.texts:
            values = present if part not in tested else {v for v in present if not is_wordy(v)}
            if (text := self._hidden(sql, part, values)) != part.text:
                # Lost lines are put after the closing quote, so that later ones keep their numbers.
                lines = "\n" * (part.text.count("\n") - text.count("\n"))
                closing = re.match(r"""['"]{0,3}(?:\$\w*\$)?""", sql[part.end : part.end + 40])
                quote = closing[0] if closing and lines and part.kind == STRING else ""
                pieces += [sql[reached : part.start], text, quote, lines]
                reached = part.end + len(quote)
        return "".join([*pieces, sql[reached:]])

    def _hidden(self, sql: str, part: Part, values: set[str]) -> str:
        text = part.text
        if part.kind == NUMBER:
            is_known = text in values and len(text) > 3
            self.found.update([text] * is_known)
            return HIDDEN_NUMBER if is_known or part.start in self._places.get(sql, ()) else text
        for value in sorted((v for v in values if v in text), key=len, reverse=True):
            self.found.add(value)
            if value in self._anywhere or value == text:
                text = text.replace(value, HIDDEN)
            else:  # In a URL, in SQL within a string, or in a comment.
                before = r"(?<!\w)" if part.kind == COMMENT else _BEFORE_VALUE
                text = re.sub(rf"{before}{re.escape(value)}(?![\w./])", HIDDEN, text)
        return text

    def _is_suspect(self, sql: str, lower: str) -> bool:
        """Most SQL is cleared here, without being taken apart."""
        if hashes(lower) or any(name in lower for name in self._hashing):
            return True
        if not may_show_secret(sql):
            return False
        quoted = " ".join(_QUOTED.findall(sql)) + (sql if self._has_double_quoted_strings else "")
        named = _NAMED_LITERAL.search(lower) or _ALIASED_LITERAL.search(lower)
        return bool(named) or may_show_secret(quoted)

    @property
    def _has_double_quoted_strings(self) -> bool:
        return self._dialect in ("bigquery", "databricks", "spark", "hive", "mysql")

    def _outline(self, sql: str) -> Outline:
        if sql not in self._outlines:
            self._outlines[sql] = Outline(sql, self._dialect)
        return self._outlines[sql]

    def _learn_functions(self, owner: str, outline: Outline) -> None:
        for name, body in outline.functions.items():
            self._functions[name] = owner, outline
            text = outline.sql[body[0].start : body[-1].end].lower() if body else ""
            is_hashing = hashes(text) or any(each in text for each in self._hashing)
            if name and is_hashing and not is_hash(name):
                self._hashing.add(name)

    def _read_within(self, owner: str, part: Part) -> None:
        """A string or a comment may show a secret, or hold SQL that has one."""
        for start, end in spans_of_secrets(part.text):
            value = part.text[start:end]
            if not is_ordinary(value) and value[0] not in "{$":
                self.add(owner, value)
        if "'" in part.text and hashes(part.text.lower()):
            is_comment = part.kind == COMMENT
            code = part.text[2:] if is_comment else part.text.replace("''", "'").replace("\\'", "'")
            self.read([(owner, code)])

    def _meaning(self, outline: Outline, name: str, doubt: Doubt) -> list[Flow]:
        if is_secrets_name(name):
            doubt = Doubt.NONE
        elif _is_label(outline, name):
            doubt = Doubt.MUCH
        return [flow for each in outline.meanings.get(name, ()) for flow in flows_of(each, doubt)]

    def _follow(self, owner: str, outline: Outline, flows: list[Flow]) -> None:
        pending = [(owner, outline, flow) for flow in flows]
        while pending:
            owner, outline, (what, doubt) = pending.pop()
            if isinstance(what, Part):
                self._judge(owner, outline, what, doubt)
            elif doubt < self._wanted[owner].get(what, len(Doubt)):
                self._wanted[owner][what] = doubt
                if what.endswith("()"):
                    if found := self._functions.get(what[:-2]):
                        body = found[1].functions[what[:-2]]
                        pending += [(*found, flow) for flow in flows_of(body, doubt)]
                    continue
                passes_on = False
                for sql, lower in self._texts[owner].items():
                    passes_on |= "*" in sql or what in lower
                    if what.removesuffix(".*") in lower and _may_define(lower, what):
                        each = self._outline(sql)
                        pending += [(owner, each, f) for f in self._meaning(each, what, doubt)]
                if passes_on or not self._texts[owner]:
                    upstream = (*self._parents.get(owner, ()), PROJECT)
                    pending += [(parent, outline, (what, doubt)) for parent in upstream]

    def _judge(self, owner: str, outline: Outline, literal: Part, doubt: Doubt) -> None:
        value = literal.text
        if not is_secret(literal, doubt):
            return
        if literal.kind == NUMBER and len(value) <= 3:
            self._places[outline.sql].add(literal.start)
        elif code := re.fullmatch(r"\s*(?:select\s+)?''(.+)''\s*", value, re.I):
            self.add(owner, code[1])  # The body of a function.
        elif doubt == Doubt.NONE or not self._is_tested_for(outline, value):
            self.add(owner, value)

    def _is_tested_for(self, outline: Outline, value: str) -> bool:
        """Then it is a value of the data."""
        is_label = is_wordy(value) and len(value) >= SHORTEST and outline.sql.count(value) > 1
        if not is_label:
            return False
        labels = (name for name in outline.meanings if _is_label(outline, name))
        return any(part.text == value for part in compared(outline)) or any(
            value in _constants(outline, name) for name in labels
        )


def _constants(outline: Outline, name: str) -> set[str]:
    meanings = outline.meanings.get(name, ())
    return {each[0].text for each in meanings if len(each) == 1 and each[0].kind == STRING}


def _is_label(outline: Outline, name: str) -> bool:
    """Whether a column tells rows apart: by its name, or since it differs across a union."""
    if _SALT_NAME.search(name) or is_secrets_name(name):
        return False
    differs = len(_constants(outline, name)) > 1 and "union" in outline.sql.lower()
    return differs or bool(_LABEL_NAME.search(name))


def _may_define(lower: str, name: str) -> bool:
    """False if it only stands as a plain column of a select list, or after a table's name."""
    if name.endswith(".*") or "union" in lower or "values" in lower or _LISTS_COLUMNS.search(lower):
        return True
    start = lower.find(name)
    while start >= 0:
        before = lower[max(start - 40, 0) : start].rstrip()
        if not before.endswith((",", ".", "select", "||")) or ":" in lower[start:][: len(name) + 3]:
            return True
        start = lower.find(name, start + len(name))
    return False


def scrubbed(sql: str, dialect: str) -> str:
    """For a script that stands alone."""
    return Scrubber(dialect).hide("script", sql)
