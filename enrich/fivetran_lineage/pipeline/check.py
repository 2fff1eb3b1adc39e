"""Gathers what the policies need, and keeps `lineage__findings` current."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache

from fivetran_lineage.fivetran.records import State
from fivetran_lineage.graph.index import Index
from fivetran_lineage.pii import Pii
from fivetran_lineage.policies.estate import Coverage, Estate
from fivetran_lineage.policies.findings import OPEN, Finding
from fivetran_lineage.policies.gaps import open_gaps, read_accepted, write_accepted
from fivetran_lineage.policies.rules import evaluate
from fivetran_lineage.store.orphans import read_orphans
from fivetran_lineage.store.store import Store, now
from fivetran_lineage.warehouses.base import WarehouseError
from fivetran_lineage.warehouses.snowflake.masking import masked_columns
from fivetran_lineage.workspace.synced import read_pii, synced_graph
from fivetran_lineage.workspace.workspace import Workspace

ORPHANED_MARK = "orphaned_pii_mark"


@dataclass
class CheckReport:
    #: The names of the rules that were checked.
    rules: list[str]
    findings: list[Finding] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def open(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.status == OPEN]


def accepted_gaps(workspace: Workspace) -> set[str]:
    return read_accepted(workspace.project.directory)


def check(
    workspace: Workspace, index: Index, pii: Mapping[str, Pii], accepted: Collection[str]
) -> CheckReport:
    policies = workspace.settings.policies
    report = CheckReport(list(policies.enabled()))
    estate = _estate(workspace, Estate(index, pii, accepted_gaps=accepted), report)
    report.findings, warnings = evaluate(policies, estate, now().date())
    report.findings += orphaned_marks(workspace.store)
    report.warnings += warnings
    return report


def orphaned_marks(store: Store) -> list[Finding]:
    """No setting or waiver turns this off: the data may be in a column that now looks clean."""
    return [
        Finding(
            each.subject_id,
            f"A steward marked it as {each.text}, and it is gone. No one column took its place.",
            f"Run `lineage review attach {each.description_id} COLUMN`"
            + (f", likely with {each.heirs[0]}" if each.heirs else "")
            + f". If the data is gone, run `lineage review discard {each.description_id}`.",
        ).identified(ORPHANED_MARK)
        for each in read_orphans(store)
        if each.has_pii
    ]


def check_last_sync(workspace: Workspace) -> CheckReport:
    store = workspace.store
    return check(workspace, Index(synced_graph(store)), read_pii(store), accepted_gaps(workspace))


def save_findings(store: Store, report: CheckReport) -> None:
    with store.writing():
        store.replace("findings", Finding, report.findings)


def accept_gaps(workspace: Workspace) -> int:
    gaps = open_gaps(Index(synced_graph(workspace.store)))
    write_accepted(workspace.project.directory, gaps)
    return len(gaps)


def never_refreshed(workspace: Workspace) -> set[str]:
    nodes = workspace.records.nodes
    return {
        id
        for id, node in nodes.items()
        if node.materialization == "incremental" and node.config.get("full_refresh") is False
    }


def _estate(workspace: Workspace, estate: Estate, report: CheckReport) -> Estate:
    """Reads only what the rules that are on will look at."""
    store = workspace.store
    nodes = workspace.records.nodes
    estate.meta = workspace.records.all_meta
    estate.custom_schemas = {id: str(s) for id, n in nodes.items() if (s := n.config.get("schema"))}
    estate.old_rows = {id for (id,) in store.select("old_rows", ["column_id"])}
    estate.never_refreshed = never_refreshed(workspace)
    estate.relation = lambda id: workspace.catalog.get(id)
    if workspace.target.type == "snowflake":
        estate.masked = cache(lambda database: _masked(workspace, database, report.warnings))
    if "allowed_regions" in report.rules and workspace.settings.fivetran.enabled:
        estate.regions = workspace.records.regions
    if "minimum_coverage" in report.rules:
        estate.coverage = {row.table_id: row for row in store.read("lineage__coverage", Coverage)}
    if report.rules and workspace.settings.fivetran.enabled:
        rows = store.select("landings", ["distinct to_id", "state"], "holds_old_values")
        estate.blocked_with_values = sorted({id for id, state in rows if state == State.BLOCKED})
        estate.unhashed_with_values = {id for id, state in rows if state != State.BLOCKED}
    return estate


def _masked(
    workspace: Workspace, database: str, warnings: list[str]
) -> Collection[tuple[str, ...]] | None:
    try:
        return masked_columns(workspace.warehouse, database)
    except WarehouseError as error:
        warnings.append(
            f"It is unknown which columns of {database} are masked: {error} To read that, "
            "GRANT DATABASE ROLE snowflake.governance_viewer TO ROLE <the profile's role>."
        )
        return None
