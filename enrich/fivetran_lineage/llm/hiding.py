"""Swaps the names in a request for tokens, and the tokens in its reply for the names."""

import re
from collections.abc import Iterable
from functools import cache

from fivetran_lineage.llm.questions import Facts

_TOKEN = re.compile(r"\bname_\d+\b", re.IGNORECASE)
#: The facts that hold SQL. Its aliases are names too, though no table has them.
_SQL_FACTS = (
    *("sql", "expressions", "computed_upstream", "formula", "rows_where", "constraints"),
    *("takes_values", "compared_with", "allowed_values", "expected", "measures"),
)
_SQL_COMMENT = re.compile(r"('(?:[^']|'')*')|/\*.*?(?:\*/|\Z)|--[^\n]*", re.DOTALL)
_SQL_WORDS = "by end when then else null true false over rows preceding following current unbounded"


class Names:
    """All that must not leave."""

    def __init__(self, names: Iterable[str]) -> None:
        self.all = {name.lower() for name in names if name.strip()}
        # Within SQL's quotes, a quote in a name is doubled.
        odd = {spelt for n in self.all if not re.fullmatch(r"\w+", n) for spelt in _spellings(n)}
        longest_first = sorted(odd, key=lambda name: (-len(name), name))
        whole = "".join(rf"(?<!\w){re.escape(name)}(?!\w)|" for name in longest_first)
        self.pattern = re.compile(rf"{whole}\w+", re.IGNORECASE)


class Disguise:
    """The tokens of one request. Each numbers them afresh, so that none explains another."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._tokens: dict[str, str] = {}
        self._spellings: dict[str, str] = {}

    def hide_message(self, message: Facts) -> Facts:
        items = message["items"]
        assert isinstance(items, dict)
        hidden = {self.hide_key(key): self._hide(facts) for key, facts in items.items()}
        return {**{k: self._hide(v) for k, v in message.items() if k != "items"}, "items": hidden}

    def hide_key(self, key: str) -> str:
        return self._token(key) if key.lower() in self._names.all else key

    def restore(self, text: str) -> str:
        return _TOKEN.sub(lambda found: self._spellings.get(found[0].lower(), found[0]), text)

    def _hide(self, value: object, is_sql: bool = False) -> object:
        if isinstance(value, dict):
            return {key: self._hide(each, key in _SQL_FACTS) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self._hide(each, is_sql) for each in value]
        if not isinstance(value, str):
            return value
        text = _SQL_COMMENT.sub(lambda found: found[1] or " ", value) if is_sql else value
        return self._names.pattern.sub(lambda found: self._swap(found, is_sql), text)

    def _swap(self, found: re.Match[str], is_sql: bool) -> str:
        word = found[0].lower()
        if word in self._names.all or (not word.isidentifier() and not word.isalnum()):
            return self._token(found[0])
        if is_sql:
            is_call = found.string.startswith("(", found.end())
            is_name = not (is_call or word in _keywords() or word[0].isdigit())
        else:
            is_name = "_" in word
        return self._token(found[0]) if is_name else found[0]

    def _token(self, name: str) -> str:
        token = self._tokens.setdefault(name.lower(), f"name_{len(self._tokens) + 1}")
        self._spellings.setdefault(token, name)
        return token


def _spellings(name: str) -> set[str]:
    return {name, name.replace('"', '""'), " ".join(name.split())}


@cache
def _keywords() -> frozenset[str]:
    from sqlglot.tokens import Tokenizer

    phrases = [*Tokenizer.KEYWORDS, _SQL_WORDS]
    return frozenset(word for phrase in phrases for word in phrase.lower().split())
