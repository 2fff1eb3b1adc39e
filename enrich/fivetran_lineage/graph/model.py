"""The lineage graph. Each record's fields are also the columns of its table in the store."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    """What a node of the graph is."""

    #: A table, file or stream of another system, where data comes from or goes.
    UPSTREAM = "upstream"
    #: A table that Fivetran writes and no dbt source names.
    LANDED = "landed"
    SOURCE = "source"
    SEED = "seed"
    MODEL = "model"
    SNAPSHOT = "snapshot"
    #: A table that SQL reads and this project neither builds nor declares.
    EXTERNAL = "external"
    #: A table that dbt no longer builds, and that still holds personal data.
    LEFTOVER = "leftover"
    #: Fields that another tool computes: a BI data source, or a step of an ETL job.
    DATASET = "dataset"
    #: Another tool's script or task. It reads tables, and those that it writes read it.
    JOB = "job"
    TEST = "test"
    EXPOSURE = "exposure"
    #: A metric or a semantic model.
    METRIC = "metric"


BUILT_BY_DBT = (Kind.MODEL, Kind.SNAPSHOT)
#: These read tables, and hold no rows.
CONSUMERS = (Kind.TEST, Kind.EXPOSURE, Kind.METRIC)
#: These are computed, so a gap in one may hide any use of what it reads.
COMPUTED = (Kind.MODEL, Kind.SNAPSHOT, Kind.EXTERNAL, Kind.DATASET, Kind.JOB)
#: An exposure of one of these systems is a destination, which is sent the data and keeps it.
REVERSE_ETL = ("census", "hightouch")


class ColumnPolicy(StrEnum):
    """What happens to a table when one of its columns can no longer be made."""

    #: Its contract fails, as it does for another type.
    CONTRACT = "contract"
    #: Its next incremental run fails.
    FIXED = "fixed"
    #: The column stays, and new rows get NULL.
    KEPT = "kept"
    #: Fivetran's macro `fill_staging_columns` writes NULL for a column that its input lacks.
    FILLED = "filled"


class Status(StrEnum):
    """What is known of where a column's values come from."""

    TRACED = "traced"
    CONSTANT = "constant"
    #: Values enter the graph here.
    ORIGIN = "origin"
    GAP = "gap"


class Table(NamedTuple):
    table_id: str
    kind: str
    name: str
    node_id: str | None = None
    materialization: str | None = None
    #: Written by a person, in dbt's YAML or in a comment.
    description: str | None = None
    owner: str | None = None
    source_system: str | None = None
    connection_name: str | None = None
    #: True if it is another environment's or project's to change.
    is_foreign: bool = False
    #: True if the description is a comment or a package's, and not in its own entry in dbt's YAML.
    is_from_comment: bool = False
    #: None if it simply follows its SQL.
    column_policy: str | None = None
    #: Set once an edit has changed which rows it has.
    revision: str | None = None
    #: What dbt's `meta` or `tags` say of personal data in all its columns.
    declared_pii: str | None = None
    #: Set once an edit, here or upstream, has changed what its rows mean.
    rows_revision: str | None = None
    #: A fingerprint, and the one that it had when less was known of the same SQL.
    former_hash: str | None = None
    #: Hashes of what shapes a model besides its query: when it was first seen, and now.
    build_hashes: str | None = None
    #: The id that it had before it was first renamed or moved. Hashes of lineage use it.
    first_id: str | None = None


def dbt_name(table: Table) -> str | None:
    """What `ref` or `source` calls it, which may not be its name in the warehouse."""
    kind, *parts = (table.node_id or "").split(".")
    return ".".join(parts[1:]) if kind in (*BUILT_BY_DBT, Kind.SEED, Kind.SOURCE) else None


class Column(NamedTuple):
    column_id: str
    table_id: str
    name: str
    ordinal: int
    status: str
    data_type: str | None = None
    #: Written by a person, in dbt's YAML or in a comment.
    description: str | None = None
    #: What dbt's `meta` or `tags` say of personal data: a class, "personal" or "none".
    declared_pii: str | None = None
    glossary_term: str | None = None
    #: What a column that Fivetran lands holds: clear, hashed, blocked or unknown. Its source
    #: column has the most exposed of its landings', which marks it as Fivetran's.
    pii_handling: str | None = None
    is_from_comment: bool = False
    #: Set once an edit has changed how it is computed.
    revision: str | None = None
    #: A fingerprint, and the one that it had when less was known of the same SQL.
    former_hash: str | None = None
    #: The id that it had before it was first renamed or moved. Hashes of lineage use it.
    first_id: str | None = None
    #: True if its SQL only casts or trims its inputs, or changes their case or time zone.
    is_recast: bool | None = None


#: The evidence that a loader, such as Fivetran, gives for its edges.
LOADED = ("platform", "api", "inferred")


class Edge(NamedTuple):
    from_id: str
    to_id: str
    role: str
    masking: bool = False
    counted: bool = False
    expression: str = ""
    evidence: str = "sql"
    confidence: float = 1.0
    #: True if the SQL never names the column, and so would still run without it.
    via_star: bool = False
    #: What it gives away of its input, if its role does not say. See disclosures.py.
    discloses: str | None = None


class Dependency(NamedTuple):
    """A table or a consumer reads a table, or a test or a metric reads a column."""

    from_id: str
    to_id: str


#: The system in the id of a column that another tool names, and its table lacks.
UNMATCHED = "unmatched"
#: The reason of the gap at which a graph was cut down to some schemas. It looks both ways.
CUT_OFF = "its lineage goes on in a schema that you may not see"
#: Ends the reason of a model's gap when the SQL that it has now could not be traced.
EARLIER_SQL = "its edges are those of its earlier SQL"
#: The reasons of the gaps of a column that its model does not make, or no longer does.
NOT_IN_SQL = "it is in the warehouse, but its model's SQL lacks it"
ONLY_READ = "other SQL reads it, but its model lacks it"
NOT_LISTED = "another system names it, but the warehouse does not list it"
READ_ELSEWHERE = "another project reads it, but its model lacks it"
NO_LONGER_MADE = (NOT_IN_SQL, ONLY_READ, READ_ELSEWHERE, NOT_LISTED)


class Gap(NamedTuple):
    subject_id: str
    reason: str


@dataclass
class Graph:
    tables: dict[str, Table] = field(default_factory=dict)
    columns: dict[str, Column] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    dependencies: list[Dependency] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)

    def ids_with(self, status: Status) -> list[str]:
        return [column.column_id for column in self.columns.values() if column.status == status]
