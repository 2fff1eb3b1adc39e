"""What people say about a column or a table in dbt's YAML."""

import re
from collections.abc import Iterable

from fivetran_lineage.dbt.manifest import Node, meta_of, tags_of
from fivetran_lineage.io.responses import Json

_PII_KEYS = ("pii_class", "pii", "contains_pii", "is_pii")
_NO = ("false", "no", "none", "0")
_YES = ("true", "yes", "1")


def annotations(column: Json) -> tuple[str | None, str | None]:
    """The personal data that the column is declared to hold, and its glossary term."""
    meta, tags = meta_of(column), tags_of(column)
    if not meta and not tags:
        return None, None
    term = meta.get("glossary_term")
    return _declared_pii(meta, tags), str(term) if term else None


def table_pii(node: Node, columns: Iterable[str]) -> str | None:
    """What a table's `meta` or tags say of all its columns."""
    if (listed := listed_columns(node)) and listed.keys() <= set(map(str.lower, columns)):
        return None
    return _declared_pii(meta_of(node.raw), []) or _declared_pii(node.meta, tags_of(node.raw))


def listed_columns(node: Node) -> Json:
    """By lower-case name, the columns in a table's `pii: [a, b]` or `pii: {a: email}`."""
    given = next((v for key, v in node.meta.items() if str(key).lower() == "pii"), None)
    if isinstance(given, dict) and isinstance(given.get("columns"), (list, dict)):
        given = given["columns"]
    if isinstance(given, list):
        given = dict.fromkeys(map(str, given), True)
    return {str(k).lower(): v for k, v in given.items()} if isinstance(given, dict) else {}


def _declared_pii(meta: Json, tags: list[str]) -> str | None:
    """A class of personal data, "personal" if none is named, or "none" if there is none."""
    meta = {str(key).lower(): value for key, value in meta.items()}
    for key in _PII_KEYS:
        if meta.get(key) not in (None, "", []):
            given = next(iter(meta[key]), "") if isinstance(meta[key], list) else meta[key]
            value = "true" if isinstance(given, dict) else str(given).strip().lower()
            return "none" if value in _NO else "personal" if value in _YES else value
    for tag in map(str.lower, tags):
        if tag in ("pii", "contains_pii") or tag.startswith("pii:"):
            return tag.partition(":")[2].strip() or "personal"
    return None


def column_entry(name: str, adapter: str) -> Json:
    """Tests and `persist_docs` put the name into SQL, and quote it only when told to."""
    folded = name.upper() if adapter == "snowflake" else name.lower()
    if name == folded and re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        return {"name": name.lower()}
    return {"name": name, "quote": True}
