"""Labels on tables, and policy tags on columns."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache

from google.api_core.exceptions import from_http_response

from fivetran_lineage.graph.relations import Relation
from fivetran_lineage.warehouses.base import (
    POLICY_TAG,
    ObjectTags,
    TagChange,
    TagsOn,
    WarehouseError,
)
from fivetran_lineage.warehouses.bigquery.session import Denied, NotFound, Session
from fivetran_lineage.warehouses.bigquery.tables import Listed, Patch, Tables, in_threads

_LABEL_CHARACTERS, _LABEL_BYTES = 63, 128


class BigQueryTags(ObjectTags):
    def __init__(self, tables: Tables, listed: Mapping[str, Listed]) -> None:
        self._tables, self._listed = tables, listed
        self._seen: dict[str, TagsOn] = {}

    def creation_statements(self, meanings: Mapping[str, str]) -> list[str]:
        return []

    def as_set(self, relation: Relation, column: str | None, name: str, value: str) -> str | None:
        if column is None:
            label = re.sub(r"[^\w-]+", "_", value.lower())[:_LABEL_CHARACTERS]
            return label.encode()[:_LABEL_BYTES].decode(errors="ignore")
        # A view's readers are held to the policy tags of its tables, and a struct's to its fields'.
        is_struct = any(each.name.startswith(f"{column}.") for each in relation.fields)
        return value if name == POLICY_TAG and relation.kind == "table" and not is_struct else None

    def read(self, relations: Sequence[Relation]) -> dict[str, TagsOn | WarehouseError]:
        """Several are taken from the listing, since each is read alone before it is changed."""

        def tags_on(relation: Relation) -> TagsOn | WarehouseError:
            is_known = len(relations) > 1 and relation.id not in self._seen
            try:
                listed = (is_known and self._listed.get(relation.id)) or self._tables.read(relation)
            except WarehouseError as error:
                return error
            self._seen[relation.id] = listed.tags
            return listed.tags

        return dict(zip((r.id for r in relations), in_threads(tags_on, relations), strict=True))

    def statements(
        self, relation: Relation, changes: Sequence[TagChange]
    ) -> Iterator[tuple[str, Sequence[TagChange]]]:
        """Apart, since policy tags take a permission that labels do not."""
        seen = self._seen.get(relation.id, {})
        for of_table in (True, False):
            if some := [each for each in changes if (each.column is None) == of_table]:
                yield Patch.of(relation, {c[:2]: (seen.get(c[:2]), c.value) for c in some}), some

    def explain(self, error: WarehouseError, relation: Relation | None) -> str:
        return str(error)


def column_evidence(session: Session, tables: Sequence[Listed]) -> dict[str, dict[str, str]]:
    """Each column's policy tag with its name, and the labels of its table that name the column."""
    name_of = cache(lambda tag: _display_name(session, tag))
    found: dict[str, dict[str, str]] = {}
    for relation, tags in (each for each in tables if each.tags):
        labels = [(key, value) for (column, key), value in tags.items() if column is None]
        for id, column in relation.subjects_by_id().items():
            name = column.name.lower()
            said = {key: value for key, value in labels if value == name or key == f"pii_{name}"}
            if tag := tags.get((column.name, POLICY_TAG)):
                said |= {POLICY_TAG: tag, f"{POLICY_TAG}.classification": name_of(tag)}
            found |= {id: said} if said else {}
    return found


def _display_name(session: Session, tag: str) -> str:
    """BigQuery has only its number. A private endpoint is named for its service, as this one is."""
    host = (session.profile.api_endpoint or "https://bigquery.googleapis.com").rstrip("/")
    address = f"{host.replace('//bigquery', '//datacatalog')}/v1/{tag}"

    def fetch() -> str:
        answer = session.client._http.get(address, timeout=session.timeout)
        if not answer.ok:
            raise from_http_response(answer)
        return str(answer.json().get("displayName", ""))

    with suppress(Denied, NotFound), session.explained():
        return str(session.retry(fetch)())
    return ""
