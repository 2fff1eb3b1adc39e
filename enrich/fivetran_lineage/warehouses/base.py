"""What the sidecar needs of a warehouse."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from more_itertools import chunked, constrained_batches

from fivetran_lineage.graph.relations import Catalog, Relation, RelationColumn, catalog_of
from fivetran_lineage.io.errors import LineageError

Row = tuple[Any, ...]
_NAME_PART = r"\s*(?:{0}((?:[^{0}]|{0}{0})*){0}|([^.]+))"
#: MD5 and the SHAs, in hex or in base64.
_HASH = (
    r"^((\\x)?([0-9a-fA-F]{32}|[0-9a-fA-F]{40}|[0-9a-fA-F]{56}|([0-9a-fA-F]{32}){2,4})"
    r"|[A-Za-z0-9+/]{22}==|[A-Za-z0-9+/]{27}=|[A-Za-z0-9+/]{43}=|[A-Za-z0-9+/]{86}==)$"
)


class WarehouseError(LineageError):
    """The warehouse refused a statement. The message holds no secret."""

    #: Whether it is certain that the statement took no effect, and would take none again.
    is_refusal = False
    #: Whether it says which privilege is missing. An object may be hidden for want of that.
    names_grant = False


class Unsupported(WarehouseError):
    """The account lacks the feature."""

    is_refusal = True


class ConnectionLost(LineageError):
    """No WarehouseError, which callers take for one table's fault and carry on after."""


class TagChange(NamedTuple):
    #: None for the table itself.
    column: str | None
    name: str
    #: None takes the tag off.
    value: str | None


#: The values that are set on one table, by column and tag name.
TagsOn = dict[tuple[str | None, str], str]
#: The name of the tag that restricts who reads a column. Its value is the policy tag's full name.
POLICY_TAG = "policy_tag"


class ObjectTags(ABC):
    """The tags of one schema, in a warehouse that can put tags on tables and columns."""

    #: Whether the tags themselves are ours. Otherwise people use the same names, and a value that
    #: seems to have come with a renamed or cloned table may be theirs.
    has_own_names = False

    @abstractmethod
    def creation_statements(self, meanings: Mapping[str, str]) -> list[str]:
        """Creates those of the named tags that are missing."""

    def as_set(self, relation: Relation, column: str | None, name: str, value: str) -> str | None:
        """A value as this warehouse can hold it there, or None if it takes no such tag."""
        return None if name == POLICY_TAG else value

    @abstractmethod
    def read(self, relations: Sequence[Relation]) -> dict[str, TagsOn | WarehouseError]:
        """By each relation's id, its tags or why they cannot be read."""

    @abstractmethod
    def statements(
        self, relation: Relation, changes: Sequence[TagChange]
    ) -> Iterator[tuple[str, Sequence[TagChange]]]:
        """Each statement, with the changes that it makes."""

    @abstractmethod
    def explain(self, error: WarehouseError, relation: Relation | None) -> str:
        """The message, with its remedy. With no relation, it was creating a tag that failed."""


class Warehouse(ABC):
    """One open connection. Outside `transaction`, each statement commits."""

    #: Whether no other process can be writing for as long as this connection is open.
    is_exclusive = False
    #: SQL for a number by which `has_ended` knows this connection.
    session_id = "null"
    #: How many relations are read again and given their comments in one batch.
    comment_batch = 20
    #: The mark on either side of a quoted name.
    name_quote = '"'
    #: Its own words for those of the store's declared types that it spells in another way.
    types: Mapping[str, str] = {"text": "varchar"}
    #: The store keeps a text of more bytes than this in pieces.
    longest_text: int | None = None
    #: In characters, on a table and on a column. A longer comment is cut.
    longest_comments: tuple[int, int] | None = None

    @abstractmethod
    def query(self, sql: str) -> list[Row]: ...

    def stream(self, sql: str) -> Iterable[Row]:
        """For a result that may not fit in memory."""
        return self.query(sql)

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def list_columns(self, database: str, schemas: Collection[str] = ()) -> Iterable[Row]:
        """Each column of a database, or of some of its schemas, in order.

        A row is: database, schema, relation, kind, comment, column, type, comment.
        """

    @abstractmethod
    def insert(
        self,
        table: Relation,
        columns: Sequence[str],
        rows: Sequence[Row],
        same: Mapping[str, int | str],
    ) -> None:
        """`same` has further columns, each with the one value that all the rows get."""

    @abstractmethod
    def in_conditions(self, column: str, keys: Collection[str]) -> Iterator[str]:
        """Conditions that, between them, select the rows whose column is one of the keys."""

    def chunks(self, sql: str) -> Iterator[list[Row]]:
        """A query's rows, some at a time. Take them all before the next statement."""
        yield self.query(sql)

    def execute(self, sql: str) -> int:
        """Returns how many rows an INSERT, an UPDATE or a DELETE has changed."""
        return int(self.query(sql)[0][0])

    @abstractmethod
    def execute_aside(self, sql: str) -> int:
        """As `execute`, but from another thread, while this connection may be busy."""

    def has_ended(self, session_id: int) -> bool:
        """Whether it is certain that a connection is closed."""
        return False

    def overwrite(self, table: Relation, query: str) -> None:
        """Gives a table the rows of a query. No reader finds it empty in between."""
        name = self.name(table)
        self.run_together([f"delete from {name}", f"insert into {name} {query}"])

    def view_definitions(self, database: str, schema: str) -> list[Row]:
        """Each view's name, and its SQL if the role may see that."""
        places = (
            self.is_one_of("table_catalog", [database]),
            self.is_one_of("table_schema", [schema]),
        )
        return self.query(
            "select table_name, view_definition from information_schema.views "
            f"where {' and '.join(places)}"
        )

    def is_read_only(self, database: str) -> bool:
        """Whether it is known beforehand that a database takes no writes."""
        return False

    def object_tags(self, database: str, schema: str) -> ObjectTags | None:
        """The tags that live in a schema, or None if this warehouse has no such thing."""
        return None

    def foreign_column_tags(self, databases: Iterable[str]) -> dict[str, dict[str, str]]:
        """The tags that others put on columns: by column id, each value by its lower-case name.

        A role that may not read them gets none. Any other failure is raised, so that it is not
        taken to mean that the tags are gone.
        """
        return {}

    def without_comments(self, relation: Relation, of_columns: bool) -> str | None:
        """What takes no comment here, such as "external tables", if that is so of this relation."""
        return None

    def explain(self, error: WarehouseError, relation: Relation) -> str:
        """Why a comment was refused, with the remedy if there is one."""
        return str(error)

    def holds_only(
        self,
        table: Relation,
        column: str,
        hashes: bool,
        copies_of: tuple[Relation, str] | None,
        or_nothing: bool,
    ) -> bool:
        """Whether each value has the shape of a hash, or is one of another column's values.

        No value leaves the warehouse. It is false if that cannot be known, and for a column of
        nulls unless `or_nothing`.
        """
        value = f"cast(held.{self.quote(column)} as varchar)"
        others = [f"{value} is not null", *[f"{value} !~ {self.literal(_HASH)}"] * hashes]
        if copies_of:
            source = f"cast(source.{self.quote(copies_of[1])} as varchar)"
            rows = f"select 1 from {self.name(copies_of[0])} as source where {source} = {value}"
            others.append(f"not exists ({rows})")
        rows = f"select 1 from {self.name(table)} as held"
        some = f"{rows} where {others[0]}"
        test = f"not exists ({rows} where {' and '.join(others)})"
        return self.is_true_of_all_rows(test if or_nothing else f"{test} and exists ({some})")

    def is_true_of_all_rows(self, condition: str) -> bool:
        """False unless it is certain that no policy hides a row or masks a value."""
        return False

    @abstractmethod
    def reread(self, relations: Sequence[Relation]) -> Iterator[Relation]:
        """Each as it is when its batch is asked for. One that has gone is given as it was."""

    def catalog(self, databases: Iterable[str], schemas: Collection[str] = ()) -> Catalog:
        unique = {database.lower(): database for database in databases}
        rows = (row for database in unique.values() for row in self.list_columns(database, schemas))
        return as_catalog(rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.query("begin")
        try:
            yield
        except BaseException:
            with suppress(WarehouseError, ConnectionLost):  # Then it is rolled back already.
                self.query("rollback")
            raise
        self.query("commit")

    def run_together(self, statements: Sequence[str]) -> None:
        with self.transaction():
            self.query(";\n".join(statements))

    def run_each(self, groups: Sequence[Sequence[str]]) -> list[WarehouseError | None]:
        """Runs each group together, and returns its error. A group must be safe to repeat."""
        try:
            # Each commits by itself, since holding several relations' locks could deadlock dbt.
            self.run_together([s for group in groups for s in ("commit", "begin", *group)][2:])
        except WarehouseError as error:
            return [error] if len(groups) == 1 else [self.run_each([g])[0] for g in groups]
        return [None] * len(groups)

    def quote(self, name: str) -> str:
        mark = self.name_quote
        return mark + name.replace(mark, 2 * mark) + mark

    def literal(self, text: str | None) -> str:
        return "null" if text is None else "'" + text.replace("'", "''") + "'"

    def cast(self, sql: str, declared_type: str = "text") -> str:
        return f"cast({sql} as {self.types.get(declared_type, declared_type)})"

    def casts_to_text(self, data_type: str | None) -> bool:
        return True

    def timestamp(self, moment: date | str) -> str:
        """A moment in UTC, as the store keeps one: without a zone."""
        return self.cast(f"'{moment}'", "timestamp")

    def md5(self, text: str) -> str:
        """SQL for the hash of a text, in lower-case hex."""
        return f"md5({text})"

    def is_one_of(self, column: str, names: Collection[str]) -> str:
        """A condition that ignores letter case, and that no names at all leave true."""
        listed = ", ".join(self.literal(name.lower()) for name in names)
        return f"lower({column}) in ({listed})" if names else "true"

    def fold(self, name: str) -> str:
        """How the warehouse spells a name that was written without quotes."""
        return name.lower()

    def relation_named(self, path: str) -> Relation:
        """From `database.schema.name` as it stands in SQL."""
        mark = self.name_quote
        database, schema, name = (
            quoted.replace(2 * mark, mark) or self.fold(bare.strip())
            for quoted, bare in re.findall(_NAME_PART.format(mark), path.strip())
        )
        return Relation(database, schema, name)

    def name(self, relation: Relation) -> str:
        return ".".join(map(self.quote, (relation.database, relation.schema, relation.name)))

    def comment_statements(
        self, relation: Relation, comments: dict[str | None, str | None]
    ) -> list[str]:
        """Sets comments, given by column name. The name None is the relation itself."""
        name = self.name(relation)
        return [
            f"comment on {relation.kind} {name} is {self.literal(text)}"
            if column is None
            else f"comment on column {name}.{self.quote(column)} is {self.literal(text)}"
            for column, text in comments.items()
        ]


def lists(items: Iterable[str], max_bytes: int, max_items: int | None = None) -> Iterator[str]:
    """The items joined by commas, in as few lists as the limits allow."""
    batches = constrained_batches(
        items, max_bytes, max_items, lambda item: len(item.encode(errors="replace")) + 2, False
    )
    return (", ".join(batch) for batch in batches if batch)


def reread_in_batches(
    relations: Sequence[Relation], size: int, read: Callable[[list[Relation]], Iterable[Row]]
) -> Iterator[Relation]:
    """`Warehouse.reread`, where `read` gives a batch's rows as `list_columns` would."""
    for batch in chunked(relations, size):
        now = as_catalog(read(batch))
        yield from (now.get(relation.id, relation) for relation in batch)


def as_catalog(rows: Iterable[Row]) -> Catalog:
    """From rows as `list_columns` gives them."""
    column = cache(RelationColumn)  # Many tables have columns alike.
    return catalog_of(
        Relation._make((*head, tuple(column(*row[5:]) for row in columns), ()))
        for head, columns in groupby(rows, key=lambda row: row[:5])
    )
