"""Tells a join that translates a code from one that finds the rows of the same person."""

import re

from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Column, Kind
from fivetran_lineage.pii.classes import CLASSES, IDENTIFYING, PERSONAL
from fivetran_lineage.pii.names import classify, holds_people
from fivetran_lineage.pii.words import words_of

_OWN_KEY = re.compile(r"(lookup |code |raw |source )?(id|code|key|value|pk|number)")
_BOUND = re.compile(r"\b(lo|hi|low|high|lower|upper|min|max|floor|ceiling)\b")
_KEY_ENDING = re.compile(r"( (id|code|key|number))+$")
#: Of a special category, and yet one person's own.
_RECORD_NUMBER = re.compile(r"\b(mrn|record|(patient|member|encounter|case) (id|number|key))\b")


def is_lookup(index: Index, column_id: str, pii_class: str, key_id: str) -> bool:
    """Whether the row that a column finds by this key stands for the column's value."""
    column = index.graph.columns[column_id]
    if pii_class in IDENTIFYING or _RECORD_NUMBER.search(words_of(column.name)):
        return False
    is_vague = pii_class == PERSONAL or pii_class not in CLASSES
    if is_vague and (column.name.lower() == "id" or _names_a_person(words_of(column.name))):
        return False
    if not key_id:
        return True
    key = index.graph.columns.get(key_id)
    if key is None or holds_people((table := index.table_of(key_id)).name):
        return False
    words = words_of(key.name)
    is_own_key = bool(_OWN_KEY.fullmatch(words) or _BOUND.search(words))
    if is_own_key and not is_vague:
        return True
    if any(_is_of_a_person(each, table.name) for each in index.columns_of(table.table_id)):
        return False
    is_named_after_it = _KEY_ENDING.sub("", words).removesuffix("y") in words_of(table.name)
    # A column whose position is 0 is of a table that nothing lists.
    comes_first = key.ordinal <= 1 and not is_vague
    return is_own_key or is_named_after_it or comes_first or table.kind == Kind.SEED


def _is_of_a_person(column: Column, table: str) -> bool:
    """Who last edited a list of codes does not make it a list of people."""
    words = words_of(column.name)
    if re.match("created|updated|modified|last modified|owner", words):
        return False
    return _names_a_person(words) or classify(column.name, table, column.data_type) in IDENTIFYING


def _names_a_person(words: str) -> bool:
    return bool(_KEY_ENDING.search(words)) and holds_people(_KEY_ENDING.sub("", words))
