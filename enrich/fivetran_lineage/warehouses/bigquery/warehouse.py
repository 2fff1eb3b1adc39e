"""BigQuery. Its statements are billed and its API is not, so the API does what it can."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from more_itertools import chunked

from fivetran_lineage.graph.fields import is_container
from fivetran_lineage.graph.relations import Catalog, Relation
from fivetran_lineage.warehouses.base import ObjectTags, Row, Warehouse, WarehouseError, lists
from fivetran_lineage.warehouses.bigquery.session import OverQuota, Session
from fivetran_lineage.warehouses.bigquery.tables import (
    THREADS,
    Key,
    Listed,
    Patch,
    Tables,
    in_threads,
    reference,
    values_in,
)
from fivetran_lineage.warehouses.bigquery.tags import BigQueryTags, column_evidence
from fivetran_lineage.warehouses.profiles import Target

#: A statement may have 1 MB, and may hold two lists.
_LIST_BYTES = 450_000
#: More rows are loaded. BigQuery can refuse a long VALUES as too complex to plan.
_INSERTED_ROWS = 500
_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\0": "\\x00"})


class BigQuery(Warehouse):
    name_quote = "`"
    types: Mapping[str, str] = {
        "text": "string",
        "timestamp": "datetime",
        "double precision": "float64",
        "decimal(18, 0)": "numeric",
    }
    #: So that a row with a few such texts still fits in a statement.
    longest_text = 100_000
    longest_comments = (16_384, 1_024)
    comment_batch = THREADS

    def __init__(self, target: Target, project_dir: Path = Path()) -> None:
        self._session = Session(target, project_dir)
        self._tables = Tables(self._session)
        #: Each table as it was last listed, by its id.
        self._listed: dict[str, Listed] = {}

    def query(self, sql: str) -> list[Row]:
        if isinstance(sql, Patch):
            self._listed.pop(sql.relation.id, None)
            self._tables.send(sql)
            return []
        return [row for rows in self.chunks(sql) for row in rows]

    def chunks(self, sql: str) -> Iterator[list[Row]]:
        with self._session.explained():
            for page in self._session.run(sql)[1].pages:
                yield [tuple(row) for row in page]

    def execute(self, sql: str) -> int:
        return int(self._session.run(sql)[0].num_dml_affected_rows or 0)

    def execute_aside(self, sql: str) -> int:
        return self.execute(sql)

    def close(self) -> None:
        self._session.client.close()

    def catalog(self, databases: Iterable[str], schemas: Collection[str] = ()) -> Catalog:
        projects = sorted({name.lower() for name in databases})
        found = {t.relation.id: t for p in projects for t in self._tables.in_project(p, schemas)}
        self._listed |= found
        return {id: listed.relation for id, listed in found.items()}

    def list_columns(self, database: str, schemas: Collection[str] = ()) -> Iterator[Row]:
        for relation in self.catalog([database], schemas).values():
            yield from ((*relation[:5], *column) for column in relation.columns)

    def reread(self, relations: Sequence[Relation]) -> Iterator[Relation]:
        for batch in chunked(relations, self.comment_batch):
            now = in_threads(self._tables.read_if_seen, batch)
            yield from (new.relation if new else old for old, new in zip(batch, now, strict=True))

    def insert(
        self,
        table: Relation,
        columns: Sequence[str],
        rows: Sequence[Row],
        same: Mapping[str, int | str],
    ) -> None:
        """A table takes only 1,500 loads a day, so a few rows go in a statement."""
        names, whole = [*columns, *same], [(*row, *same.values()) for row in rows]

        def value_lists() -> Iterator[str]:
            values = (f"({', '.join(map(self._value, row))})" for row in whole)
            return lists(values, _LIST_BYTES, _INSERTED_ROWS)

        if len(rows) > _INSERTED_ROWS or sum(map(len, value_lists())) > _LIST_BYTES:
            lines = (
                json.dumps(dict(zip(names, row, strict=True)), default=str, ensure_ascii=False)
                for row in whole
            )
            with suppress(OverQuota):
                self._session.load(reference(table), "\n".join(lines).encode(errors="replace"))
                return
        for values in value_lists():
            self.execute(f"insert into {self.name(table)} ({', '.join(names)}) values {values}")

    def _value(self, value: object) -> str:
        if value is None or isinstance(value, str | date):
            return self.literal(None if value is None else str(value))
        return str(value)

    def in_conditions(self, column: str, keys: Collection[str]) -> Iterator[str]:
        return (f"{column} in ({each})" for each in lists(map(self.literal, keys), _LIST_BYTES))

    def overwrite(self, table: Relation, query: str) -> None:
        self.execute(
            f"merge into {self.name(table)} as held using ({query}) as wanted on false "
            "when not matched by source then delete when not matched then insert row"
        )

    def view_definitions(self, database: str, schema: str) -> list[Row]:
        views = [r for r in self.catalog([database], [schema]).values() if r.kind == "view"]
        found = in_threads(self._tables.resource, views)
        return [(each["tableReference"]["tableId"], each["view"]["query"]) for each in found]

    def run_together(self, statements: Sequence[str]) -> None:
        for statement in statements:
            self.query(statement)

    def run_each(self, groups: Sequence[Sequence[str]]) -> list[WarehouseError | None]:
        def run(group: Sequence[str]) -> WarehouseError | None:
            try:
                self.run_together(group)
            except WarehouseError as error:
                return error
            return None

        return in_threads(run, groups)

    def comment_statements(
        self, relation: Relation, comments: dict[str | None, str | None]
    ) -> list[str]:
        """One patch: DDL cannot reach a nested field, and a table takes five changes in 10 s."""
        old = values_in(Listed(relation, {}))
        keys: list[Key] = [(name, None) for name in comments]
        return [Patch.of(relation, {key: (old.get(key), comments[key[0]]) for key in keys})]

    def object_tags(self, database: str, schema: str) -> ObjectTags:
        return BigQueryTags(self._tables, self._listed)

    def foreign_column_tags(self, databases: Iterable[str]) -> dict[str, dict[str, str]]:
        projects = {name.lower() for name in databases}
        self.catalog(projects - {each.relation.database for each in self._listed.values()})
        tables = [each for each in self._listed.values() if each.relation.database in projects]
        return column_evidence(self._session, tables)

    def quote(self, name: str) -> str:
        return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"

    def literal(self, text: str | None) -> str:
        return "null" if text is None else f"'{text.translate(_ESCAPES)}'"

    def casts_to_text(self, data_type: str | None) -> bool:
        return not is_container(data_type)

    def md5(self, text: str) -> str:
        return f"to_hex(md5({text}))"

    def fold(self, name: str) -> str:
        return name

    def relation_named(self, path: str) -> Relation:
        """Only a project's id can hold a dot, as in `example.com:shop`."""
        project, dataset, name = path.strip().replace("`", "").rsplit(".", 2)
        return Relation(project, dataset, name)
