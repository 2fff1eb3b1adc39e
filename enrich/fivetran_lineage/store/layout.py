"""Where a dbt project keeps the store and the package's models, as its manifest tells."""

from typing import NamedTuple


class PublicModel(NamedTuple):
    """One of the package's models, wherever the user's project has put it."""

    #: As dbt writes it in SQL, with or without quotes.
    relation_name: str
    #: Its compiled SQL, if the manifest has that.
    sql: str | None
    reads_store: bool
    is_view: bool


class StoreTable(NamedTuple):
    relation_name: str
    #: The type of each, as models/store/ declares them.
    columns: dict[str, str]
    #: Whether other tables have their rows in the same relation.
    is_shared: bool


class Layout(NamedTuple):
    database: str
    schema: str
    #: By name, with each after those that it reads.
    models: dict[str, PublicModel]
    tables: dict[str, StoreTable]
