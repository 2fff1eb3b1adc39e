"""Databricks, through the connector that dbt-databricks installs."""

import json
import logging
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import date, datetime
from functools import cached_property

from fivetran_lineage.graph.ids import table_id
from fivetran_lineage.graph.relations import Relation
from fivetran_lineage.warehouses.base import (
    ObjectTags,
    Row,
    Warehouse,
    WarehouseError,
    as_catalog,
    lists,
)
from fivetran_lineage.warehouses.databricks import catalog
from fivetran_lineage.warehouses.databricks.session import Refused, Session
from fivetran_lineage.warehouses.databricks.sql import (
    LEGACY_CATALOG,
    LIST_BYTES,
    LIST_ITEMS,
    VIEWS,
    literal,
)
from fivetran_lineage.warehouses.databricks.tags import UnityTags
from fivetran_lineage.warehouses.profiles import Target

log = logging.getLogger(__name__)

#: A column with values of two types gets the earlier one.
_TYPES = {datetime: "timestamp_ntz", date: "date", float: "double", int: "bigint", bool: "boolean"}


class Databricks(Warehouse):
    name_quote = "`"
    types: Mapping[str, str] = {
        "text": "string",
        "timestamp": "timestamp_ntz",
        "double precision": "double",
    }
    #: A value has no limit of its own, but a row has to fit in a statement.
    longest_text = 500_000
    #: So that the post-hook, which cannot put pieces together, finds each comment whole.
    longest_comments = (60_000, 60_000)
    #: Each of its statements is about one relation anyway.
    comment_batch = 1

    def __init__(self, target: Target) -> None:
        self._session = Session(target)

    def query(self, sql: str) -> list[Row]:
        return self._session.query(sql)

    def chunks(self, sql: str) -> Iterator[list[Row]]:
        return self._session.chunks(sql)

    def execute_aside(self, sql: str) -> int:
        with closing(self._session.another()) as other:
            return int(other.query(sql)[0][0])

    def close(self) -> None:
        self._session.close()

    def list_columns(self, database: str, schemas: Collection[str] = ()) -> list[Row]:
        if database.lower() == LEGACY_CATALOG:
            log.warning(
                f"{LEGACY_CATALOG} has no information schema, so its tables have only the columns "
                "that dbt's YAML or Fivetran lists. Upgrade them to Unity Catalog."
            )
            return []
        return catalog.read(self._session, catalog.COLUMNS, database, schemas)

    def reread(self, relations: Sequence[Relation]) -> Iterator[Relation]:
        for each in relations:
            place = each.database, [each.schema], [each.name]
            yield as_catalog(catalog.read(self._session, catalog.COLUMNS, *place)).get(
                each.id, each
            )

    def view_definitions(self, database: str, schema: str) -> list[Row]:
        return self.query(
            f"select table_name, view_definition from {VIEWS}.views "
            f"where table_catalog = {literal(database)} and table_schema = {literal(schema)}"
        )

    def is_read_only(self, database: str) -> bool:
        return database.lower() in {"samples", "system", *self._shared_catalogs}

    @cached_property
    def _shared_catalogs(self) -> list[str]:
        try:
            rows = self.query(f"select catalog_name from {VIEWS}.catalog_provider_share_usage")
        except Refused:
            return []
        return [name for (name,) in rows]

    def insert(
        self,
        table: Relation,
        columns: Sequence[str],
        rows: Sequence[Row],
        same: Mapping[str, int | str],
    ) -> None:
        """As a JSON document, which is one value to parse and plan. COPY INTO needs a volume."""
        held = ({type(value) for value in column} for column in zip(*rows, strict=True))
        types = (next((_TYPES[each] for each in _TYPES if each in kinds), None) for kinds in held)
        # Of a column of nulls nothing tells the type, and leaving it out has the same effect.
        values = {
            column: f"cast(fields[{place}] as {type})" if type else f"fields[{place}]"
            for place, (column, type) in enumerate(zip(columns, types, strict=False))
            if any(row[place] is not None for row in rows)
        }
        values |= {name: literal(v) if isinstance(v, str) else str(v) for name, v in same.items()}
        texts = ([None if value is None else str(value) for value in row] for row in rows)
        for listed in lists((json.dumps(row, ensure_ascii=False) for row in texts), LIST_BYTES):
            document = f"{literal(f'[{listed}]')}, 'array<array<string>>', map('mode', 'FAILFAST')"
            self.query(
                f"insert into {self.name(table)} ({', '.join(values)}) "
                f"select {', '.join(values.values())} "
                f"from (select explode(from_json({document})) as fields) as loaded"
            )

    def in_conditions(self, column: str, keys: Collection[str]) -> Iterator[str]:
        return (
            f"{column} in ({each})" for each in lists(map(literal, keys), LIST_BYTES, LIST_ITEMS)
        )

    def overwrite(self, table: Relation, query: str) -> None:
        self.query(f"insert overwrite {self.name(table)} {query}")

    def literal(self, text: str | None) -> str:
        return literal(text)

    def relation_named(self, path: str) -> Relation:
        """Even a quoted name is stored in lower case."""
        return super().relation_named(path.lower())

    def run_together(self, statements: Sequence[str]) -> None:
        """A request holds one statement, which commits by itself."""
        for statement in statements:
            self.query(statement)

    def run_each(self, groups: Sequence[Sequence[str]]) -> list[WarehouseError | None]:
        errors: list[WarehouseError | None] = [None] * len(groups)
        for place, group in enumerate(groups):
            try:
                self.run_together(group)
            except WarehouseError as error:
                errors[place] = error
        return errors

    def comment_statements(
        self, relation: Relation, comments: dict[str | None, str | None]
    ) -> list[str]:
        """A table's columns go together, since each commit can fail another's write to it."""
        together = {c: t for c, t in comments.items() if c and t and relation.kind == "table"}
        clauses = (f"{self.quote(c)} comment {literal(text)}" for c, text in together.items())
        others = {column: text for column, text in comments.items() if column not in together}
        return [
            *super().comment_statements(relation._replace(kind="table"), others),
            *(
                f"alter table {self.name(relation)} alter column {each}"
                for each in lists(clauses, LIST_BYTES)
            ),
        ]

    def explain(self, error: WarehouseError, relation: Relation) -> str:
        if "not an owner" not in str(error):
            return str(error)
        return (
            f"{error} Only its owner may comment on a {relation.kind}. "
            f"Have a group own it, and add {self._session.user} to that group."
        )

    def object_tags(self, database: str, schema: str) -> ObjectTags:
        return UnityTags(self._session)

    def foreign_column_tags(self, databases: Iterable[str]) -> dict[str, dict[str, str]]:
        found: dict[str, dict[str, str]] = {}
        for database in sorted({name.lower() for name in databases} - {LEGACY_CATALOG}):
            for *path, name, value in sorted(
                catalog.read(self._session, catalog.EVIDENCE, database)
            ):
                found.setdefault(table_id(*path), {})[name.lower()] = value
        return found
