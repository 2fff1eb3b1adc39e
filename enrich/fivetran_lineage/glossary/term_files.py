"""Reads terms from YAML, CSV and Excel, including the exports of Collibra and Alation."""

import html
import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from fivetran_lineage.glossary.model import Term
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_our_yaml
from fivetran_lineage.io.sheets import heading, read_sheets

#: Headings, the preferred first. Alation may put a field's number before its name.
_NAME = (
    *("term", "business_term", "glossary_term", "term_name"),
    *("name", "title", "3_title", "full_name"),
)
_DEFINITION = (
    *("definition", "business_definition", "term_definition", "definition_no_formatting"),
    *("description", "4_description", "meaning"),
)
#: Collibra heads a relation `[Business Term] has acronym [Acronym] > Name`.
_SYNONYMS = re.compile(
    r"(\d+_)?(synonym|acronym|abbreviation|alias|aliase)(s|_s)?|also_known_as"
    r"|\w*(has_acronym|synonym)\w*_(acronym|term)_name"
)
_ALATION_TYPE = re.compile(r"otype=(\w+)")
_ALATION_TERMS = ("glossary_term", "article")
_COLLIBRA_NON_TERMS = ("column", "table", "schema", "database", "system", "policy", "report")
_WITHDRAWN = ("obsolete", "deprecated", "retired", "rejected", "invalid", "archived")
_SPREADSHEET_ERROR = re.compile(r"#(NAME\?|REF!|VALUE!|N/A|DIV/0!|NUM!|NULL!)")
_BLOCK_TAG = re.compile(r"</?(p|div|br|hr|li|[ou]l|h\d|table|t[rdh]|tbody|thead)\b[^<>]*>", re.I)
_INLINE_TAG = re.compile(r"</?(span|strong|em|code|font|img|su[bp]|[abiu])(\s+\w+=[^<>]*)?>", re.I)


class _Row(NamedTuple):
    place: str
    cells: dict[str, str]
    synonyms: list[str]


def read_terms(
    paths: Iterable[Path], warnings: list[str], pulled: Iterable[Term] = ()
) -> list[Term]:
    """All terms, by name. Rows with the same name are one term. A file outranks a catalog."""
    terms: dict[str, Term] = {}
    acronyms = set()
    for path in paths:
        is_yaml = path.suffix.lower() in (".yml", ".yaml")
        rows = _yaml_rows(path, warnings) if is_yaml else _sheet_rows(path)
        kept = list(filter(_is_term, rows))
        if not kept:
            warnings.append(f"{path} holds no glossary terms.")
        for row in kept:
            term = _term(row)
            key = term.name.casefold()
            terms[key] = _merged(terms.get(key, term), term, row.place, warnings)
            if row.cells.get("asset_type", "").lower() == "acronym":
                acronyms.add(key)
    for term in pulled:
        key = term.name.casefold()
        # No warning, since a catalog may well have one name in several glossaries.
        terms[key] = _merged(terms.get(key, term), term, "", [])
    # Collibra lists an acronym twice: as an asset, and beside the term that it stands for.
    repeated = acronyms & {name.casefold() for term in terms.values() for name in term.synonyms}
    return [terms[key] for key in sorted(terms.keys() - repeated)]


def catalog_term(name: str, definition: str, status: str) -> Term | None:
    """What is wrong in a catalog is not for this run to fix, so it is skipped."""
    if status.lower() in _WITHDRAWN or not any(map(str.isalnum, name)):
        return None
    return Term(_one_line(name), plain(definition) or None)


def _sheet_rows(path: Path) -> Iterator[_Row]:
    for place, rows in read_sheets(path, [_NAME, _DEFINITION]).items():
        for number, cells in rows:
            lists = (text for name, text in cells.items() if _SYNONYMS.fullmatch(name))
            yield _Row(f"{place}, row {number}", cells, _split(lists))


def _yaml_rows(path: Path, warnings: list[str]) -> Iterator[_Row]:
    content = read_our_yaml(path)
    entries = content.get("terms") or []
    if not isinstance(entries, list) or (content and "terms" not in content):
        raise InputError(f"{path} must hold `terms:`, with a list of `- name: ...` under it.")
    for number, entry in enumerate(entries, 1):
        fields = entry if isinstance(entry, dict) else {"name": entry}
        yield _yaml_row(f"{path}, term {number}", fields, warnings)


def _yaml_row(place: str, fields: dict[object, object], warnings: list[str]) -> _Row:
    row = _Row(place, {}, [])
    for key, value in fields.items():
        name = heading(str(key))
        if _SYNONYMS.fullmatch(name) and isinstance(value, list):
            row.synonyms.extend(_yaml_text(place, name, each) for each in value)
        elif _SYNONYMS.fullmatch(name):
            row.synonyms.extend(_split([_yaml_text(place, name, value)]))
        elif name in (*_NAME, *_DEFINITION, "status"):
            row.cells[name] = _yaml_text(place, name, value)
        elif meant := get_close_matches(name, ["definition", "description", "synonyms"], 1, 0.8):
            warnings.append(f"{place}: `{key}` is ignored. Did you mean `{meant[0]}`?")
    return row


def _yaml_text(place: str, key: str, value: object) -> str:
    if not isinstance(value, str | None):
        raise InputError(f"{place}: YAML does not read its `{key}` as text. Put it in quotes.")
    return (value or "").strip()


def _split(lists: Iterable[str]) -> list[str]:
    return [name for text in lists for name in re.split(r"[,;|\n]", text)]


def _is_term(row: _Row) -> bool:
    alation_type = _ALATION_TYPE.search(row.cells.get("al_datadict_item_properties", ""))
    return not (
        (alation_type and alation_type[1] not in _ALATION_TERMS)
        or row.cells.get("asset_type", "").lower() in _COLLIBRA_NON_TERMS
        or row.cells.get("status", "").lower() in _WITHDRAWN
    )


def _term(row: _Row) -> Term:
    name, definition = (
        next(filter(None, map(row.cells.get, headings)), "") for headings in (_NAME, _DEFINITION)
    )
    if not any(map(str.isalnum, name)):
        raise InputError(f"{row.place}: the term has no name. Name it, or remove it.")
    for text in filter(_SPREADSHEET_ERROR.fullmatch, (name, definition)):
        raise InputError(f"{row.place}: {text} is a spreadsheet's error. Type the text again.")
    synonyms = tuple(filter(None, map(_one_line, row.synonyms)))
    return Term(_one_line(name), plain(definition) or None, synonyms)


def _merged(first: Term, second: Term, place: str, warnings: list[str]) -> Term:
    if second.definition and first.definition not in (None, second.definition):
        warnings.append(f"{place}: '{second.name}' is defined again. The first definition is used.")
    synonyms = sorted({*first.synonyms, *second.synonyms} - {first.name})
    return Term(first.name, first.definition or second.definition, tuple(synonyms))


def plain(text: str) -> str:
    """Both catalogs export rich text as HTML. Other text in angle brackets stays."""
    untagged = _INLINE_TAG.sub("", _BLOCK_TAG.sub(" ", text))
    return _one_line(re.sub(r"&#?\w+;", lambda found: html.unescape(found[0]), untagged))


def _one_line(text: str) -> str:
    return " ".join(re.sub(r"[\x00\u200b\ufeff\ud800-\udfff]", "", text).split())
