"""Splits names and prose into words that can be compared."""

import re
from functools import lru_cache

from anyascii import anyascii

from fivetran_lineage.glossary.lexicon import LAYERS, STOP_WORDS
from fivetran_lineage.graph.ids import split_name

#: `GLAccountIDs2` is GL, Account, IDs and 2.
_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
#: Salesforce ends a custom field so, and HubSpot begins each property so.
_DECORATION = re.compile(r"(__|_)p?c$|^property_(hs_)?|'s\b", re.IGNORECASE)
_ENDING = re.compile(r"(ation|ment|ing|ion|ed|al|ly|y|e)$")
_NOT_PLURAL = ("ss", "us", "is", "series")


def words_in(text: str) -> list[str]:
    """In lower case and in the singular, with stop words."""
    return [_singular(word.lower()) for word in _WORD.findall(_DECORATION.sub("", anyascii(text)))]


def without_stop_words(words: list[str]) -> list[str]:
    return [word for word in words if word not in STOP_WORDS] or words


def table_name(table: str) -> str:
    """The last part of a table's id."""
    return (split_name(table.rpartition("/")[2]) or [""])[-1]


@lru_cache(maxsize=4096)
def table_words(table: str) -> tuple[str, ...]:
    """What the rows of `analytics.stg_shop__orders` are: orders."""
    words = words_in(table_name(table).strip("_").rpartition("__")[2])
    return tuple(without_stop_words(words[1:] if words and words[0] in LAYERS else words))


def root(word: str) -> str:
    """The same for shipped, shipping and shipment. A stemmer would also join custom to customer."""
    stem = _ENDING.sub("", word)
    return re.sub(r"(.)\1$", r"\1", stem) if len(stem) >= 3 else word


@lru_cache(maxsize=65_536)
def _singular(word: str) -> str:
    if word in ("ids", "hrs", "ads", "skus", "kpis"):
        return word[:-1]
    if len(word) < 4 or word == "news" or not word.endswith("s") or word.endswith(_NOT_PLURAL):
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "xes", "ches", "shes", "tuses")) else word[:-1]
