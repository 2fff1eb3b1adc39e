"""Everything that rules are checked against."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.relations import Relation
from fivetran_lineage.pii import Pii


class Coverage(NamedTuple):
    """A row of `lineage__coverage`."""

    table_id: str
    column_count: int
    traced_count: int
    described_count: int


@dataclass
class PolicyContext:
    index: Index
    pii: Mapping[str, Pii]
    #: By table or exposure, its `meta` in dbt.
    meta: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    #: By table, the `schema` in its dbt config, which is the same on every target.
    custom_schemas: Mapping[str, str] = field(default_factory=dict)
    #: By landed table, the regions of the Fivetran destinations that write it.
    regions: Mapping[str, Collection[str]] = field(default_factory=dict)
    coverage: Mapping[str, Coverage] = field(default_factory=dict)
    accepted_gaps: Collection[str] = ()
    #: The tables and exposures of other dbt projects, which have their own policies.
    of_others: Collection[str] = ()
    #: Landed columns that Fivetran blocks, and that still hold values.
    blocked_with_values: Collection[str] = ()
    #: Landed columns that Fivetran hashes, and that still hold values from before it did.
    unhashed_with_values: Collection[str] = ()
    #: Columns that old rows make more exposed than their definitions would.
    old_rows: Collection[str] = ()
    #: Incremental models that `--full-refresh` leaves as they are.
    never_refreshed: Collection[str] = ()
    #: A table as the warehouse spells it. Asked only about tables at fault, as is `masked`.
    relation: Callable[[str], Relation | None] = lambda table_id: None
    #: Writes a name as the warehouse takes it, for the SQL that a finding offers.
    quote: Callable[[str], str] = lambda name: '"' + name.replace('"', '""') + '"'
    is_snowflake: bool = False
    #: The schema, table and name of a database's masked columns. None if they cannot be read.
    masked: Callable[[str], Collection[tuple[str, ...]] | None] = lambda database: ()

    def pii_of(self, table_id: str) -> list[Pii]:
        ids = (column.column_id for column in self.index.columns_of(table_id))
        return [self.pii[id] for id in ids if id in self.pii]

    def table_id_of(self, subject_id: str) -> str:
        column = self.index.graph.columns.get(subject_id)
        return column.table_id if column else subject_id
