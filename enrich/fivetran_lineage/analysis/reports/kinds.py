"""Makes a report of any kind."""

from collections.abc import Callable

from fivetran_lineage.analysis.reports import (
    cost,
    coverage,
    dsar,
    figures,
    gdpr,
    quality,
    soc2,
    story,
)
from fivetran_lineage.analysis.reports.document import Body, Report, Request
from fivetran_lineage.graph.model import Kind, Status
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.store.graph import last_sync
from fivetran_lineage.store.store import now
from fivetran_lineage.workspace.records import Records

_KINDS: dict[str, Callable[[Records, Request], Body]] = {
    "bcbs239": figures.bcbs239,
    "cost": cost.report,
    "coverage": coverage.report,
    "dsar": dsar.report,
    "gdpr": gdpr.report,
    "lineage": story.report,
    "quality": quality.report,
    "soc2": soc2.report,
    "sox": figures.sox,
}


def make_report(records: Records, kind: str, request: Request) -> Report:
    if request.subjects and kind not in ("sox", "bcbs239", "lineage"):
        raise InputError(f"The {kind} report covers the whole project. Name nothing after it.")
    index, body = records.index, _KINDS[kind](records, request)
    tables = index.graph.tables.keys() if body.scope is None else body.scope
    in_warehouse = (id for id in tables if index.graph.tables[id].kind != Kind.UPSTREAM)
    columns = [column for id in in_warehouse for column in index.columns_of(id)]
    synced = last_sync(records.store)
    return Report(
        kind,
        body.title,
        synced.synced_on if synced else None,
        body.period,
        now().date(),
        len(columns),
        sum(column.status != Status.GAP for column in columns),
        sorted({gap for id in tables for gap in index.gaps_within(id)}),
        body.sections,
    )
