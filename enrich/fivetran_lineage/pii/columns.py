"""Judges a table's columns by name, type and description, and then by their neighbours."""

import re
from collections.abc import Iterable

from fivetran_lineage.graph.model import COMPUTED, Column, Table
from fivetran_lineage.pii import descriptions
from fivetran_lineage.pii import vocabulary as v
from fivetran_lineage.pii.classes import SPECIAL
from fivetran_lineage.pii.names import (
    ALSO_OF_THINGS,
    classify,
    is_of_things,
    is_only_about,
    may_hold_text,
    names_a_thing,
)
from fivetran_lineage.pii.words import words_of

#: A row that has one of these, with no word before it, is a person.
_OF_THE_ROW = re.compile(r"(first|last) name|birth date|date of birth|gender\b.*|ssn")
_PART_OF_AN_ADDRESS = re.compile(
    r"(.*?) ?\b(city|town|suburb|locality|district|municipality|line \d)"
)
_NAME = re.compile(r"(.*?) ?\b(?:display )?name")
_NAMED_BY = re.compile(r"(.*?) ?\b(e ?mail(?: address)?|address|(?:first|last) name)")
_ADDRESSED_BY = re.compile(
    r"(.*?) ?\b(?:address|street|postal|post code)\b(?! address| city| postal).*"
)
_ANOTHER_FORM = re.compile(r" (formatted|normali[sz]ed|raw|display|international|national)$")
_MAY_BE_A_KEY = re.compile(r"\b(e ?mail|caller|visitor) id$")
_HAS_A_HOLDER = re.compile(r"\b(cards?|(billing|shipping|customer) address)$")
_NO_ONES_NAME = re.compile(rf"\b{v.NAMED_FOR_ITSELF}s?$")


def classes_of(table: Table, columns: Iterable[Column]) -> dict[str, str]:
    """By id, the class that each column seems to have, whatever flows into it.

    Only a neighbour that is personal by itself counts. So any part of a table gets the same answers
    as the whole, provided that it has those.
    """
    alone = [(column, _class_of(column, table.name)) for column in columns]
    found = {column.column_id: pii_class for column, pii_class in alone if pii_class}
    # A model's columns come from many tables, so that they say little of each other.
    if not found or table.kind in COMPUTED:
        return found
    neighbours = _Neighbours(table.name, {words_of(c.name): each for c, each in alone if each})
    for column, pii_class in alone:
        if not pii_class and (shown := neighbours.class_of(column)):
            found[column.column_id] = shown
    return found


def _class_of(column: Column, table: str) -> str | None:
    by_name = classify(column.name, table, column.data_type)
    if not column.description:
        return by_name
    if by_name:
        return None if _is_denied(column, by_name) else by_name
    if not may_hold_text(column.data_type) or is_only_about(column.name):
        return None
    said = descriptions.read(column.description).pii_class
    is_a_things = said in (*ALSO_OF_THINGS, "name") and (
        is_of_things(table) or names_a_thing(column.name)
    )
    return None if is_a_things else said


def _is_denied(column: Column, pii_class: str) -> bool:
    """Descriptions get pasted on the wrong column, so one counts only if the column agrees."""
    if not column.description or pii_class in SPECIAL:
        return False
    said = descriptions.read(column.description)
    if said.is_measure:
        is_text = bool(column.data_type) and may_hold_text(column.data_type)
        return not is_text and pii_class in ("email", "phone", "address", "online_id", "credential")
    if said.is_key:
        return bool(_MAY_BE_A_KEY.search(words_of(column.name)))
    return said.is_of_a_business and pii_class in ("phone", "address", "location")


class _Neighbours:
    """What the plainly personal columns of a table show of its others."""

    def __init__(self, table: str, classes: dict[str, str]) -> None:
        self._classes = classes
        self._is_a_person = not is_of_things(table) and any(map(_OF_THE_ROW.fullmatch, classes))
        #: The words before a name that make it a person's, as "from" does beside `from_email`.
        self._named = _prefixes(_NAMED_BY, classes, "email", "name")
        if any(words.startswith("reply") for words in classes):
            self._named.add("from")
        self._addressed = _prefixes(_ADDRESSED_BY, classes, "address")
        # Whose card it is, or who lives there.
        if _HAS_A_HOLDER.search(words_of(table)) and "" in self._addressed:
            self._named.add("")
        if is_of_things(table) or _NO_ONES_NAME.search(words_of(table)):
            self._named.discard("")

    def class_of(self, column: Column) -> str | None:
        words, found = words_of(column.name), None
        if name := _NAME.fullmatch(words):
            is_a_persons = name[1] in self._named and not _NO_ONES_NAME.search(name[1])
            if is_a_persons and not names_a_thing(name[1]):
                found = classify("full_name", "", column.data_type)
        elif (part := _PART_OF_AN_ADDRESS.fullmatch(words)) and part[1] in self._addressed:
            found = classify("street", "", column.data_type)
        elif (other := _ANOTHER_FORM.sub("", words)) in self._classes:
            found = self._classes[other] if may_hold_text(column.data_type) else None
        elif self._is_a_person:
            found = classify(column.name, "person", column.data_type)
        return found if found and not _is_denied(column, found) else None


def _prefixes(pattern: re.Pattern[str], classes: dict[str, str], *wanted: str) -> set[str]:
    matches = (pattern.fullmatch(words) for words, each in classes.items() if each in wanted)
    return {match[1] for match in matches if match}
