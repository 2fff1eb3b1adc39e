"""Snowflake's object tags."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from fivetran_lineage.graph.relations import Relation
from fivetran_lineage.warehouses.base import ObjectTags, TagChange, TagsOn, WarehouseError
from fivetran_lineage.warehouses.snowflake.session import Denied, NotFound, Session
from fivetran_lineage.warehouses.snowflake.sql import literal, quote, tag_creation, tag_statements

#: Each table costs two calls of a table function, which Snowflake has to compile.
_TABLES_PER_QUERY = 50

# ACCOUNT_USAGE has all tags in one view, but lags. A value that is inherited or propagated was
# not set on this object, by us or by a person.
_REFERENCES = """
    select {number} as relation_number, {column} as column_name, tag_name, tag_value
    from table({database}.information_schema.{function}({name}, 'table'))
    where tag_database = {tag_database} and tag_schema = {tag_schema} and {level}
        and coalesce(apply_method, '') <> 'PROPAGATED'
"""
_FUNCTIONS = (
    ("tag_references", "cast(null as text)", "level not in ('ACCOUNT', 'DATABASE', 'SCHEMA')"),
    ("tag_references_all_columns", "column_name", "level = 'COLUMN'"),
)


class SnowflakeTags(ObjectTags):
    has_own_names = True

    def __init__(
        self, session: Session, database: str, schema: str, owners: Mapping[str, str | None]
    ) -> None:
        self._session = session
        self._home = (database, schema)
        self._schema = quote(database, schema)
        self._owners = owners

    @cached_property
    def _existing(self) -> set[str]:
        return {tag["name"] for tag in self._session.show(f"tags in schema {self._schema}")}

    def creation_statements(self, meanings: Mapping[str, str]) -> list[str]:
        return [
            tag_creation(self._schema, name, meaning)
            for name, meaning in meanings.items()
            if name.upper() not in self._existing
        ]

    def read(self, relations: Sequence[Relation]) -> dict[str, TagsOn | WarehouseError]:
        if not self._existing:
            return {relation.id: {} for relation in relations}
        found: dict[str, TagsOn | WarehouseError] = {}
        for start in range(0, len(relations), _TABLES_PER_QUERY):
            found |= self._read(relations[start : start + _TABLES_PER_QUERY])
        return found

    def statements(
        self, relation: Relation, changes: Sequence[TagChange]
    ) -> Iterator[tuple[str, Sequence[TagChange]]]:
        return tag_statements(relation, self._schema, changes)

    def explain(self, error: WarehouseError, relation: Relation | None) -> str:
        # Snowflake says of a tag that the role may not apply that it may not exist.
        hides_tag = isinstance(error, NotFound) and "Tag '" in str(error)
        if not (isinstance(error, Denied) or hides_tag):
            return str(error)
        role = self._session.role
        if relation is None:
            return f"{error} Run: GRANT CREATE TAG ON SCHEMA {self._schema} TO ROLE {role};"
        owner = self._owners.get(relation.id)
        instead = f" Or grant it APPLY on the tags, and the role {quote(owner)}." if owner else ""
        return f"{error} For tags, run: GRANT APPLY TAG ON ACCOUNT TO ROLE {role};{instead}"

    def _read(self, relations: Sequence[Relation]) -> dict[str, TagsOn | WarehouseError]:
        selects = (sql for each in enumerate(relations) for sql in self._selects(*each))
        try:
            rows = self._session.query("union all".join(selects))
        except WarehouseError as error:  # One table that dbt has just dropped fails them all.
            half = len(relations) // 2
            if not half:
                return {relations[0].id: error}
            return self._read(relations[:half]) | self._read(relations[half:])
        found: list[TagsOn] = [{} for _ in relations]
        for number, column, name, value in rows:
            found[number][column, name.lower()] = value
        return {relation.id: tags for relation, tags in zip(relations, found, strict=True)}

    def _selects(self, number: int, relation: Relation) -> Iterator[str]:
        for function, column, level in _FUNCTIONS:
            yield _REFERENCES.format(
                number=number,
                column=column,
                database=quote(relation.database),
                function=function,
                name=literal(quote(relation.database, relation.schema, relation.name)),
                tag_database=literal(self._home[0]),
                tag_schema=literal(self._home[1]),
                level=level,
            )
