"""What a catalog is told: tables as their own systems spell them, with what leads into each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar
from urllib.parse import unquote

from fivetran_lineage.graph.ids import split_name
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import UNMATCHED, Column, Edge, Kind, Table
from fivetran_lineage.graph.roles import ROW_ROLES, Role
from fivetran_lineage.pii import UNKNOWN
from fivetran_lineage.workspace.records import Records

#: From the weakest to the strongest. A chain of edges has the role of its strongest.
_STRENGTH = (Role.IDENTITY, Role.TRANSFORMATION, Role.AGGREGATION, Role.WINDOW, Role.CONDITIONAL)
_OBJECT_STORES = ("s3", "gs")


class Field(NamedTuple):
    id: str
    name: str
    data_type: str | None
    #: These two only once a steward has approved them. A catalog's crawlers bring dbt's own.
    description: str | None
    term: str | None
    pii_class: str | None
    pii_handling: str | None
    #: What a person wrote in dbt's YAML or in a comment, for a catalog that would lose it.
    documented: str | None = None


class Input(NamedTuple):
    """One hop into a dataset. With no `to_field` it decides the rows."""

    dataset: "Dataset"
    from_field: Field
    to_field: Field | None
    role: str
    masking: bool
    expression: str


_Hop = TypeVar("_Hop", Edge, Input)


@dataclass(eq=False, repr=False)
class Dataset:
    id: str
    #: A `Kind`.
    kind: str
    #: The warehouse's type, such as "snowflake", or an outside system, such as "salesforce".
    system: str
    #: In the warehouse: database, schema and table, in their exact case. Outside, the parts of its
    #: id: for a table that Fivetran reads, the connection, the schema and the table.
    path: tuple[str, ...]
    #: For people. An exposure's is its label.
    name: str
    is_in_warehouse: bool
    is_view: bool
    #: dbt's unique id.
    node_id: str | None
    description: str | None
    fields: dict[str, Field] = field(default_factory=dict)
    inputs: list[Input] = field(default_factory=list)
    #: All others that it reads, whether or not any column is traced.
    upstream: list["Dataset"] = field(default_factory=list)
    #: Its path is then a bucket and a key. What Fivetran reads there is named by its connection.
    is_in_bucket: bool = False
    #: As a field's.
    documented: str | None = None

    def inputs_from_others(self) -> list[Input]:
        """Where lineage joins two tables, a field made of its siblings takes their inputs."""
        if all(hop.dataset is not self for hop in self.inputs):
            return self.inputs
        into = grouped(self.inputs, lambda hop: (hop.to_field or self).id)
        seen, queue, found = set(), list(self.inputs), []
        for hop in queue:
            if (key := (hop.from_field.id, (hop.to_field or self).id, hop.role)) in seen:
                continue
            seen.add(key)
            if hop.dataset is self:
                queue += (
                    _chained(before, hop)._replace(
                        dataset=before.dataset, from_field=before.from_field
                    )
                    for before in into.get(hop.from_field.id, ())
                )
            else:
                found.append(hop)
        return found


@dataclass
class Export:
    #: The dbt project's name.
    project: str
    #: The profile's type, and those of its settings that say where the warehouse is.
    warehouse: str
    address: Mapping[str, str]
    #: By id, and so in the same order each time.
    datasets: list[Dataset]
    #: The definition of each term that a field has, if the glossary gives one.
    terms: dict[str, str | None]


def datasets_of(records: Records, warehouse: str) -> list[Dataset]:
    """Some nodes are in no catalog, so the hops through them are joined up."""
    index, tables = records.index, records.index.graph.tables
    passed = {id for id, table in tables.items() if _is_passed_over(table)} | _unknown(records)
    datasets = {
        id: _dataset(records, tables[id], warehouse) for id in sorted(tables.keys() - passed)
    }
    for id, dataset in datasets.items():
        read = _read_tables(index, id, passed)
        dataset.upstream = [datasets[each] for each in read if each in datasets and each != id]
        deciding = [id, *(each for each in read if each not in datasets)]
        edges = [
            e._replace(to_id=id)
            for t in deciding
            for e in index.edges_into(t)
            if e.role in ROW_ROLES
        ]
        edges += [edge for column_id in dataset.fields for edge in index.edges_into(column_id)]
        joined = {e[:3]: e for edge in edges for e in _joined_up(index, edge, passed)}
        for edge in (each for _, each in sorted(joined.items())):
            source = datasets[index.table_id_of(edge.from_id)]
            # An incremental model reads itself on some builds only.
            if source is not dataset or not dataset.is_in_warehouse:
                ends = (source.fields[edge.from_id], dataset.fields.get(edge.to_id))
                dataset.inputs.append(
                    Input(source, *ends, edge.role, edge.masking, edge.expression)
                )
    return list(datasets.values())


def _is_passed_over(table: Table) -> bool:
    """An ephemeral model, a job, a metric, a test, or a name that matched no column."""
    is_unmatched = table.table_id.startswith(f"{UNMATCHED}://")
    has_no_rows = table.kind in (Kind.JOB, Kind.METRIC, Kind.TEST)
    return table.materialization == "ephemeral" or has_no_rows or is_unmatched


def _unknown(records: Records) -> set[str]:
    """Names that no crawler can find: part of one, or one that its database does not list."""
    unlisted = {
        table: split_name(id)
        for id, table in records.index.graph.tables.items()
        if table.kind == Kind.EXTERNAL and "://" not in id and id not in records.catalog
    }
    listed = {split_name(id)[0] for id in records.catalog} if unlisted else set()
    return {
        table.table_id
        for table, path in unlisted.items()
        if len(path) < 3 or (path[0] in listed and not table.is_foreign)
    }


def _dataset(records: Records, table: Table, warehouse: str) -> Dataset:
    id, relation = table.table_id, records.catalog.get(table.table_id)
    system, is_outside, rest = id.partition("://")
    path = (
        map(unquote, rest.split("/"))
        if is_outside
        else relation[:3]
        if relation
        else split_name(id)
    )
    return Dataset(
        id,
        table.kind,
        system if is_outside else warehouse,
        tuple(path),
        table.name,
        not is_outside,
        relation.kind.endswith("view") if relation else table.materialization == "view",
        table.node_id,
        _approved(records, id, "table", "logic", "story"),
        {column.column_id: _field(records, column) for column in records.index.columns_of(id)},
        is_in_bucket=system in _OBJECT_STORES and bool(is_outside) and not table.connection_name,
        documented=table.description,
    )


def _field(records: Records, column: Column) -> Field:
    id, pii = column.column_id, records.pii.get(column.column_id)
    known = pii if pii and pii.pii_class != UNKNOWN else None
    return Field(
        id,
        column.name,
        column.data_type,
        _approved(records, id, "column", "pii_narrative"),
        records.text(id, "glossary_term"),
        known.pii_class if known else None,
        known.pii_handling if known else None,
        column.description,
    )


def _approved(records: Records, id: str, *kinds: str) -> str | None:
    """As in a comment, dbt's own text comes first if anything approved follows it."""
    texts = [text for kind in kinds if (text := records.texts.get((id, kind)))]
    has_approval = any(text.status == "approved" for text in texts)
    return "\n\n".join(text.text for text in texts) if has_approval else None


def _read_tables(index: Index, table_id: str, passed: set[str]) -> list[str]:
    tables = index.graph.tables
    read = [id for id in index.inputs_of(table_id) if id in tables]
    for id in read:
        if id in passed:
            read += [each for each in index.inputs_of(id) if each in tables and each not in read]
    return sorted(read)


def _joined_up(index: Index, edge: Edge, passed: set[str]) -> Iterator[Edge]:
    seen, queue = set(), [edge]
    for each in queue:
        if each.from_id not in index.graph.columns or each[:4] in seen:
            continue
        seen.add(each[:4])
        if index.table_id_of(each.from_id) in passed:
            queue += (
                _chained(before, each)._replace(from_id=before.from_id)
                for before in index.edges_into(each.from_id)
            )
        else:
            yield each


def _chained(first: _Hop, then: _Hop) -> _Hop:
    """The second hop, as the first one changes it."""
    role = then.role if then.role in ROW_ROLES else max(first.role, then.role, key=_STRENGTH.index)
    expression, masking = then.expression or first.expression, first.masking or then.masking
    return then._replace(role=role, masking=masking, expression=expression)
