"""Tells from a column's name, table and type whether it holds personal data, and of which class."""

import re
from functools import cache, lru_cache

from fivetran_lineage.pii import vocabulary as v
from fivetran_lineage.pii.words import words_of


def _at_the_end(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b{pattern}(?: {v.HARMLESS_ENDING})*$")


def _noun(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b{pattern}(?:s|es)?\b")


_LAST_WORDS = {name: _at_the_end(pattern) for name, pattern in v.LAST_WORDS.items()}
_OF_PEOPLE = {name: _at_the_end(pattern) for name, pattern in v.OF_PEOPLE.items()}
_ANY_WORDS = {name: re.compile(rf"\b{pattern}\b") for name, pattern in v.ANY_WORDS.items()}
_OF_MEDICINE, _FREE_TEXT = _at_the_end(v.OF_MEDICINE), _at_the_end(v.FREE_TEXT)
_MENTION = re.compile(rf"\b(?:{'|'.join([*v.LAST_WORDS.values(), *v.OF_PEOPLE.values()])})\b")
_OF_PAYMENT = _at_the_end(v.OF_PAYMENT)
_PERSON, _NOT_A_PERSON, _MEDICAL = map(_noun, (v.PERSON, v.NOT_A_PERSON, v.MEDICAL))
_ABOUT_A_PERSON, _PAYS, _BOOKS = map(_noun, (v.ABOUT_A_PERSON, v.MEANS_OF_PAYMENT, v.BOOKS))
_NAME_OF_A_THING = re.compile(rf"{v.NOT_A_PERSON} (full|profile|nick) name")
_OWN_NAME = re.compile(rf"\b{v.NAMED_THING}s? (full|nick) name$")
_FLAG_OR_SUM = re.compile(rf"^(?!{v.DEPENDENTS}){v.FLAG_OR_SUM} |\b(?!{v.DEPENDENTS}){v.ASKS} ")
_PAPERWORK, _ABOUT = re.compile(rf"\b{v.PAPERWORK}\b"), re.compile(rf"\b{v.ABOUT}$")
_BESIDE_THE_DATA = re.compile(rf"\b{v.BESIDE_THE_DATA}$")
_SENT_TO = {name: _noun(pattern) for name, pattern in v.SENT_TO.items()}
_CODE_OF = re.compile(rf"(\b{v.CODED})(?: {v.CODE})+$")
_GENERIC = re.compile(rf"(?:(?:raw|formatted|full|normali[sz]ed) )?({v.GENERIC})")
#: What a connector puts before the fields that its users add.
_ADDED = re.compile(r"^(custom( field)?|traits?|propert(y|ies)(?! name)) ")
_PROFILE_OF_A_THING = re.compile(rf"\b(business|tax|shipping|{v.NOT_A_PERSON}) profiles?\b")
_LAYER = re.compile(
    r"( (history|snapshot|tmp|base|raw|data|details?|info|information|common|master|scd|v|\d+))+$"
)
_HASH = r"(hash|hashed|md 5|sha( \d+)*)"
_NAMED_AS_HASH = re.compile(rf"^{_HASH} |\bhashed |\b{_HASH}( (value|hex|digest|key|id|v|\d+))*$")
#: With these a name is of what goes into a hash, or of what stands beside one.
_NOT_YET_HASHED = re.compile(
    r"""\b(pre|un|non|not|no|never|to|for|before|without|de|prior|pending|needs?|should|will|be|is
    |raw|plain|plaintext|clear|cleartext|original|input|source|src|preimage|or|and|maybe|skip)\b""",
    re.VERBOSE,
)
_AROUND_A_HASH = re.compile(
    r" (un ?hashed|pre ?hash(ed)?|(not|non) hashed|(to|for|before|without) (be )?hash(ed|ing)?"
    r"|hash (input|source))$"
)
_OWN_PHONE = re.compile(r"\b(mobile|cell|home|personal) phone")
_COUNT_OR_KEY = re.compile(r"((^|ed_|sent_)(emails|logins)|(email|visitor|caller)_?id)$")
_BANK_CARD = re.compile(r"\b(credit|debit|payment) cards?$")
_DOCUMENT = re.compile(
    r"\b(payload|data|json|properties|attributes|raw|doc|document|body|record|traits|info|details)$"
)
#: A shop has these too, and they are then not personal.
ALSO_OF_THINGS = ("phone", "address", "location", "demographic", "financial", "ip_address")


@lru_cache(maxsize=100_000)
def classify(name: str, table: str = "", data_type: str | None = None) -> str | None:
    words, entity = _plain(name), _entity(table)
    if holds_people(table):  # Here a location is where someone is, and no shop.
        words = re.sub(r"^location (?=city|address|street|postal)", "", words)
    special, by_last_words, of_people = _matches(words)
    if special:
        return special
    if is_boolean(data_type) or _FLAG_OR_SUM.search(words) or _is_count_or_key(name, data_type):
        return None
    found = (
        by_last_words
        or _by_table(words, words_of(table), entity, of_people)
        or _named_by_table(words, table)
    )
    if _BESIDE_THE_DATA.search(words):
        return None
    if found and _CODE_OF.search(words_of(name)) and _lists(table, words):
        return None
    if words == "account number" and _BOOKS.search(words_of(table)):
        return None
    if not found or not _fits(found, data_type) or _is_of_a_thing(found, words, entity):
        return None
    return found


def is_doubtful(name: str, table: str = "", data_type: str | None = None) -> bool:
    """Whether a column that the rules pass over deserves a second opinion."""
    if classify(name, table, data_type) or not may_hold_text(data_type):
        return False
    words = words_of(name)
    is_about_people = _PERSON.search(words_of(table)) or not words.endswith("name")
    return bool(_MENTION.search(words) or (is_about_people and _FREE_TEXT.search(words)))


def is_boolean(data_type: str | None) -> bool:
    return (data_type or "").lower() in ("bool", "boolean")


def is_named_as_flag(name: str) -> bool:
    return bool(re.search(r"\b(has|is|was|can) | flag$", words_of(name)))


@cache
def is_only_about(name: str) -> bool:
    """Whether it is a flag, a count, a time, a key or a kind."""
    words = words_of(name)
    return bool(_FLAG_OR_SUM.search(words) or _ABOUT.search(words))


def names_a_person(phrase: str) -> bool:
    return bool(_PERSON.fullmatch(_entity(phrase)))


def names_a_thing(name: str) -> bool:
    words = _plain(name)
    return bool(_NOT_A_PERSON.search(words)) and not _PERSON.search(words)


def is_named_as_hash(name: str) -> bool:
    words = words_of(name)
    return bool(_NAMED_AS_HASH.search(words)) and not _NOT_YET_HASHED.search(words)


@cache
def holds_people(table: str) -> bool:
    entity = _entity(table)
    return bool(_PERSON.fullmatch(entity) or _ABOUT_A_PERSON.fullmatch(entity))


@cache
def classify_key(path: tuple[str, ...], column: str, table: str) -> str | None:
    """The class of a key in a document. What holds the key counts as a column's table does."""
    *holders, key = (column, *path)
    if _DOCUMENT.search(words_of(column)):
        holders[0] = table
    # The street of a company's address is the company's.
    owners = (each for each in reversed(holders) if holds_people(each) or is_of_things(each))
    owner = next(owners, holders[-1])
    within = owner if is_of_things(owner) else holders[-1]
    return classify(key, within) or (
        classify(f"{holders[-1]}_{key}", owner) if len(path) > 1 or holders[0] == column else None
    )


def is_of_things(name: str) -> bool:
    return bool(_NOT_A_PERSON.fullmatch(_entity(name)))


def may_hold_text(data_type: str | None) -> bool:
    return not data_type or bool(
        re.search("char|text|string|json|variant|super", data_type.lower())
    )


@cache
def _plain(name: str) -> str:
    """Its words, less those that leave it the same data: `custom_gender_id` is "gender"."""
    words = _ADDED.sub("", _AROUND_A_HASH.sub("", words_of(name)))
    return _CODE_OF.sub(r"\1", _PROFILE_OF_A_THING.sub("company", words))


def _is_count_or_key(name: str, data_type: str | None) -> bool:
    """A number alone says little, since an empty column of a seed is one too."""
    is_number = re.match("(big|small)?int|num|dec|float|double", (data_type or "").lower())
    return bool(is_number and _COUNT_OR_KEY.search(name.lower()))


def _lists(table: str, words: str) -> bool:
    """Whether it is the list of codes itself, as `genders` is for `gender_id`."""
    listed = rf"\b{re.escape(words.removesuffix('y'))}(y|ies|e?s)?( (type|code)s?)?$"
    return bool(re.search(listed, _subject(table))) and not _PERSON.search(_subject(table))


def _named_by_table(words: str, table: str) -> str | None:
    """`phone_number.value` is a phone number. `genders.value` is one of a list, and no one's."""
    if not (generic := _GENERIC.fullmatch(words)) or not (held := _held_in(table)):
        return None
    pii_class, entity = held
    fitting = v.GENERIC_FOR.get(pii_class, ("value", "code", "description", "name"))
    # An email's text is the message's.
    is_spelled_out = generic[1] == "text" and entity in ("address", "number")
    return pii_class if generic[1] in fitting or is_spelled_out else None


@cache
def _held_in(table: str) -> tuple[str, str] | None:
    subject = _subject(table)
    is_a_persons = bool(_PERSON.search(subject.rpartition(" ")[0]))
    for words in (subject, subject.removesuffix("s"), re.sub("ies$", "y", subject)):
        special, by_last_words, of_people = _matches(words)
        found = special or by_last_words or (of_people if is_a_persons else None)
        is_someones = is_a_persons or (not special and found in v.GENERIC_FOR)
        if found and is_someones and not _is_of_a_thing(found, words, ""):
            return found, words.rpartition(" ")[2]
    return None


@cache
def _matches(words: str) -> tuple[str | None, str | None, str | None]:
    """The class that they mean anywhere, by their ending, and in a table of people."""
    return (
        None if _PAPERWORK.search(words) else _first_match(_ANY_WORDS, words),
        _first_match(_LAST_WORDS, words),
        None if _NOT_A_PERSON.search(words) else _first_match(_OF_PEOPLE, words),
    )


def _by_table(words: str, table: str, entity: str, found: str | None) -> str | None:
    """For words that mean personal data in some tables only."""
    if _MEDICAL.search(table) and _OF_MEDICINE.search(words):
        return "health"
    if _PAYS.search(table) and _OF_PAYMENT.search(words):
        return "payment"
    if words == "name" and _BANK_CARD.search(_subject(table)):
        return "name"
    if words in ("from", "to", "cc"):
        return _first_match(_SENT_TO, table)
    if entity == "address" and found == "address":
        return found
    is_about_one = _ABOUT_A_PERSON.fullmatch(entity) and found not in ("name", "online_id")
    return found if is_about_one or _PERSON.fullmatch(entity) else None


def _first_match(patterns: dict[str, re.Pattern[str]], words: str) -> str | None:
    return next((name for name, pattern in patterns.items() if pattern.search(words)), None)


@cache
def _entity(table: str) -> str:
    """What a row of the table is: `stg_shop__customers_history` holds "customers"."""
    *before, last = _subject(table).split(" ")
    # A row of `store_address` is a store's.
    if last in ("address", "phone") and not _PERSON.search(" ".join(before)):
        return next(filter(_NOT_A_PERSON.fullmatch, before), last)
    return last


@cache
def _subject(table: str) -> str:
    return _PROFILE_OF_A_THING.sub("company", _LAYER.sub("", words_of(table)))


def _fits(pii_class: str, data_type: str | None) -> bool:
    """A time named `last_login` or `last_email` is when that happened."""
    is_time = re.match("date|time", (data_type or "").lower())
    return not is_time or pii_class in ("birth_date", "payment", "personal")


def _is_of_a_thing(pii_class: str, words: str, entity: str) -> bool:
    if _NAME_OF_A_THING.fullmatch(words) or _OWN_NAME.search(f"{entity} {words}"):
        return True
    if pii_class not in ALSO_OF_THINGS or _PERSON.search(words) or _OWN_PHONE.search(words):
        return False
    if pii_class == "financial" and _PERSON.fullmatch(entity):
        return False
    return bool(_NOT_A_PERSON.search(words) or _NOT_A_PERSON.fullmatch(entity))
