"""Puts descriptions into a node's entry, wherever it has none or an earlier one of ours."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from fivetran_lineage.dbt.annotations import column_entry
from fivetran_lineage.dbt.manifest import unquoted
from fivetran_lineage.io.responses import Json
from fivetran_lineage.pipeline.apply.dbt_yaml.document import Document
from fivetran_lineage.pipeline.apply.dbt_yaml.properties import mappings
from fivetran_lineage.pipeline.apply.dbt_yaml.spelling import without_jinja

_DESCRIBED = "its YAML already has a different description"
_ANCHORED = "a YAML anchor shares its entry with others"
_VERSIONED = "the model's versions share its entry"
_MISSHAPEN = "`columns` is not a list"


class Wanted(NamedTuple):
    subject_id: str
    #: As the warehouse spells it. None for the table itself.
    column: str | None
    text: str
    #: What we wrote there before, which alone may be replaced.
    earlier: Collection[str] = ()


class Filler:
    """`common` is the entry of a versioned model, of which `fields` is one version."""

    def __init__(self, document: Document, fields: Json, common: Json, adapter: str) -> None:
        self._document, self._fields, self._common = document, fields, common
        self._adapter = adapter
        self.written: list[Wanted] = []
        #: The reason, for each subject whose text has no place.
        self.left_out: dict[str, str] = {}

    def fill(self, wanted: Sequence[Wanted], column_names: Sequence[str]) -> None:
        spellings = Counter(name.lower() for name in column_names)
        own, common = _columns_of(self._fields), _columns_of(self._common)
        for each in wanted:
            if each.column is None:
                self._describe(each, self._fields, self._common)
                continue
            name = without_jinja(each.column)
            # Only where two columns differ by case alone does the case of an entry matter.
            key = (name, True) if spellings[each.column.lower()] > 1 else (name.lower(), False)
            if key in own:
                self._describe(each, own[key], {})
            elif key in common:
                self.left_out[each.subject_id] = _VERSIONED
            else:
                self._add_column(each, name)

    def _describe(self, wanted: Wanted, fields: Json, fallback: Json) -> None:
        text = _as_yaml_holds_it(wanted.text)
        present = _description(fields) or _description(fallback)
        is_ours = _description(fields) in map(_as_yaml_holds_it, wanted.earlier)
        if present and (present == text or not is_ours):
            if present != text:
                self.left_out[wanted.subject_id] = _DESCRIBED
        elif self._document.is_shared(fields):
            self.left_out[wanted.subject_id] = _ANCHORED
        else:
            fields["description"] = text
            self.written.append(wanted)

    def _add_column(self, wanted: Wanted, name: str) -> None:
        columns = self._fields.get("columns") or []
        if not isinstance(columns, list):
            self.left_out[wanted.subject_id] = _MISSHAPEN
        elif self._document.is_shared(self._fields) or self._document.is_shared(columns):
            self.left_out[wanted.subject_id] = _ANCHORED
        else:
            self._fields["columns"] = columns
            columns.append(
                column_entry(name, self._adapter) | {"description": _as_yaml_holds_it(wanted.text)}
            )
            self.written.append(wanted)


def _columns_of(fields: Json) -> dict[tuple[str, bool], Json]:
    """Each under its name as written, and in lower case."""
    found = {}
    for column in mappings(fields, "columns"):
        name = unquoted(str(column.get("name", "")))
        found[name, True] = found[name.lower(), False] = column
    return found


def _description(fields: Json) -> str:
    value = fields.get("description")
    return "" if value is None else str(value).strip()


def _as_yaml_holds_it(text: str) -> str:
    return without_jinja(re.sub(r"\r\n?", "\n", text).strip())
