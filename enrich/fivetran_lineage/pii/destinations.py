"""The personal data that reverse ETL sends out of the company."""

from collections.abc import Mapping

from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import REVERSE_ETL, Kind, Table
from fivetran_lineage.pii.flow import Pii


def destinations(index: Index) -> list[Table]:
    exposures = (table for table in index.graph.tables.values() if table.kind == Kind.EXPOSURE)
    return sorted(table for table in exposures if table.source_system in REVERSE_ETL)


def sent_to(index: Index, destination: Table, pii: Mapping[str, Pii]) -> list[Pii]:
    """Each is on a field of the destination."""
    return [pii[c.column_id] for c in index.columns_used_by(destination) if c.column_id in pii]
