"""What the warehouse says of personal data: its tags, and samples of its values."""

import re
from collections.abc import Iterable, Mapping

from fivetran_lineage.graph.model import Graph
from fivetran_lineage.pii.classes import CLASSES, NONE, PERSONAL
from fivetran_lineage.pii.names import classify, is_named_as_hash
from fivetran_lineage.pii.samples import Sample

_ABOUT_PII = re.compile(r"(\b|_)(pii|phi|gdpr|personal(_data)?)(\b|_)")
_ABOUT_CLASS = re.compile(r"semantic_category|privacy_category|classification|sensitivity")
_NO = ("false", "no", "none", "0", "non_pii", "not_pii", "no_pii")
#: Snowflake's own categories, where the words do not say it.
_CATEGORIES = {
    "name": "name",
    "payment_card": "payment",
    "age": "birth_date",
    "identifier": PERSONAL,
    "quasi_identifier": PERSONAL,
    "phi": "health",
}


def adopt_evidence(
    graph: Graph, tags: Mapping[str, Mapping[str, str]], samples: Iterable[Sample]
) -> None:
    """dbt's YAML outranks a tag, and a tag outranks a sample."""
    found = {sample.column_id: sample.pii_class for sample in samples}
    # A name may call it a hash, but its values were read.
    for id in graph.columns.keys() & {id for id, pii_class in found.items() if pii_class}:
        if is_named_as_hash(graph.columns[id].name):
            graph.columns[id] = graph.columns[id]._replace(pii_handling="clear")
    found |= {id: said for id, of_column in tags.items() if (said := class_in_tags(of_column))}
    for id, pii_class in found.items():
        if pii_class and id in graph.columns and not graph.columns[id].declared_pii:
            graph.columns[id] = graph.columns[id]._replace(declared_pii=pii_class)


def class_in_tags(tags: Mapping[str, str]) -> str | None:
    """Where tags disagree, one that names a class wins, and "none" loses."""
    said = {_class_in(name.lower(), value) for name, value in tags.items()}
    ranked = sorted(filter(None, said), key=lambda each: (each == NONE, each == PERSONAL, each))
    return ranked[0] if ranked else None


def _class_in(name: str, value: str) -> str | None:
    # Unity Catalog's classification has the class in the key, as in `class.email_address`.
    if name.startswith("class.") and name != "class.url" and not value:
        name, value = "pii", name.removeprefix("class.")
    name = name.rpartition(".")[2]
    value = re.sub(r"[\s-]+", "_", value.strip().lower())
    is_about_pii = bool(_ABOUT_PII.search(name))
    if not is_about_pii and not _ABOUT_CLASS.search(name):
        return None
    if value in _NO:
        return NONE if is_about_pii else None
    named = value if value in CLASSES else _CATEGORIES.get(value) or classify(value)
    return named or (PERSONAL if is_about_pii or _ABOUT_PII.search(value) else None)
