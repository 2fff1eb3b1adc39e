"""Reads from a column's description what the column is, as opposed to what it is about."""

import re
from functools import lru_cache
from typing import NamedTuple

from fivetran_lineage.pii import vocabulary as v
from fivetran_lineage.pii.names import classify, names_a_person

_SENTENCE_END = re.compile(r"[.;:!?](\s|$)|\n\s*\n| - ")
_ASIDE = re.compile(r"\([^)]*\)|[`\"*]")
_OPENING = re.compile(
    r"(?:(?:this (?:field|column|value)|it|this|is|contains|holds|stores|represents|specifies"
    r"|indicates|identifies|shows|gives|provides|the|an?|optional|(?:\w+ )?(?:list|array) of) )*"
)
#: What the column is ends at the first of these. A few names have one inside.
_LINK = re.compile(
    r",| (?:of(?! birth| death| kin| residence)|for|to|from|in|on|at|by|with|as|that|which|who"
    r"|when|if|is|was|used|associated|related|linked|attached|belonging|provided|given(?! name)"
    r"|where|entered|supplied|assigned|detected|they|the|an?|this|your|you|we)\b"
)
_YES_OR_NO = re.compile(
    r"(?:\w+ ){0,3}whether\b|if (?:the|this|an?) [^,]*$|(?:true|false|yes) (?:if|when)\b"
    r"|(?:bool|boolean|flag|indicator)\b"
)
_COUNT_OR_TIME = re.compile(
    r"(?:total )?(?:number|count) of\b|how many\b|when\b"
    r"|(?:date|time|timestamp|datetime|date and time) (?:of )?(?:when|at which|on which|that|the)\b"
)
_KEY = re.compile(
    r"(?:(?:foreign|primary) key|reference to)\b|(?:\w+ )?(?:s?id|identifier) (?:of|for)\b"
)
_BUSINESS = re.compile(rf"(?:^|\b(?:of|for) (?:the |this |an? )?){v.BUSINESS}(?:'s\b|$)")
_OWNER = re.compile(r" (?:of|for) ((?:the |this |an? )?.*)")
_PLAINLY = re.compile(rf"\b{v.PLAIN_IN_PROSE}(?:e?s)?$")
_MOST_WORDS = 6


class Said(NamedTuple):
    #: The personal data that it says the column is.
    pii_class: str | None = None
    #: True if it says that the column is a yes or no, a count or a time.
    is_measure: bool = False
    is_key: bool = False
    is_of_a_business: bool = False


def read(description: str) -> Said:
    """Only the first sentence's subject counts: "When the email was sent" is no address."""
    return _read(_SENTENCE_END.split(description[:300], maxsplit=1)[0])


@lru_cache(maxsize=100_000)
def _read(sentence: str) -> Said:
    sentence = " ".join(_ASIDE.sub("", sentence).lower().replace("\u2019", "'").split())
    sentence = _OPENING.sub("", sentence, count=1)
    if _YES_OR_NO.match(sentence) or _COUNT_OR_TIME.match(sentence):
        return Said(is_measure=True)
    if _KEY.match(sentence):
        return Said(is_key=True)
    if _BUSINESS.search(sentence) and not re.search(rf"\b{v.PERSON}\b", sentence):
        return Said(is_of_a_business=True)
    subject = _LINK.split(sentence, maxsplit=1)[0]
    owner, _, held = subject.rpartition("'s ")
    if not owner and (of := _OWNER.match(sentence, len(subject))):
        owner = _LINK.split(_OPENING.sub("", of[1], count=1), maxsplit=1)[0]
    if not owner and names_a_person(first := held.partition(" ")[0]) and held.endswith(" name"):
        owner = first  # As in "Contact full name".
    # "Phone number or client identifier" may be either. "Name or id" is how a reference is told.
    either = [each for each in held.split(" or ") if each != "name" or each == held]
    found = (_class_of(each, owner) for each in either)
    return Said(next(filter(None, found), None))


@lru_cache(maxsize=100_000)
def _class_of(subject: str, owner: str) -> str | None:
    if subject.count(" ") >= _MOST_WORDS:
        return None
    if owner and names_a_person(owner):
        return classify(subject, "person")
    # In prose, "the email" is as often a message, and "the address" a URL.
    return classify(subject, owner) if _PLAINLY.search(subject) else None
