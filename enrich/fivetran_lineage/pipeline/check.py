"""Gathers what the policies need, and keeps `lineage__findings` current."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache

from fivetran_lineage.fivetran.records import State
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Graph
from fivetran_lineage.io.wording import count
from fivetran_lineage.pii import Pii
from fivetran_lineage.pii.leftovers import remedy
from fivetran_lineage.pipeline.derive.stored import StoredGraph
from fivetran_lineage.policies.context import Coverage, PolicyContext
from fivetran_lineage.policies.findings import OPEN, Finding
from fivetran_lineage.policies.gaps import OpenGap, open_gaps, read_accepted, write_accepted
from fivetran_lineage.policies.rules import evaluate
from fivetran_lineage.store.graph import LastSync, last_sync, load_columns, load_edges, of_one_sync
from fivetran_lineage.store.orphans import Orphan, read_orphans
from fivetran_lineage.store.projects import Projects
from fivetran_lineage.store.store import Store, now
from fivetran_lineage.warehouses.base import WarehouseError
from fivetran_lineage.warehouses.snowflake.masking import masked_columns
from fivetran_lineage.workspace.synced import read_pii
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
    workspace: Workspace,
    graph: StoredGraph,
    projects: Projects,
    accepted: Collection[str],
    orphans: list[Orphan],
) -> CheckReport:
    policies = workspace.settings.policies
    report = CheckReport(list(policies.enabled()))
    context = PolicyContext(
        Index(Graph()), {}, accepted_gaps=accepted, of_others=projects.of_others()
    )
    if report.rules:
        _fill(workspace, graph, context, report)
    report.findings, warnings = evaluate(policies, context, now().date())
    report.findings += orphaned_marks(orphans)
    report.warnings += warnings
    return report


def orphaned_marks(orphans: list[Orphan]) -> list[Finding]:
    """No setting or waiver turns this off: the data may be in a column that now looks clean."""
    return [
        Finding(
            each.subject_id,
            f"A steward marked it as {each.text}, but the column is gone, and no single column "
            "took its place.",
            f"Run `lineage review attach {each.description_id} COLUMN`"
            + (f", where COLUMN is probably {each.heirs[0]}" if each.heirs else "")
            + f". If the data is gone, run `lineage review discard {each.description_id}`.",
        ).identified(ORPHANED_MARK)
        for each in orphans
        if each.has_pii
    ]


def check_last_sync(workspace: Workspace) -> CheckReport:
    def read(store: Store) -> CheckReport:
        projects = Projects(store, workspace.project_name)
        return check(
            workspace, StoredGraph(store), projects, accepted_gaps(workspace), read_orphans(store)
        )

    return of_one_sync(workspace.store, read)


def save_findings(workspace: Workspace, report: CheckReport, of: LastSync | None = None) -> None:
    """Each project has its own policies, and so its own findings. Orphans are of no project."""
    store, project = workspace.store, workspace.project_name
    rows = {f if f.rule == ORPHANED_MARK else f._replace(project=project) for f in report.findings}

    def wanted() -> set[Finding]:
        return rows.union(
            f for f in store.read("findings", Finding) if f.project not in (None, project)
        )

    if set(store.read("findings", Finding)) != wanted():
        with store.writing():
            if not of or last_sync(store) == of:  # Else those of a later sync stand.
                store.replace("findings", Finding, wanted())


def accept_gaps(workspace: Workspace) -> int:
    def read(store: Store) -> list[OpenGap]:
        graph, others = StoredGraph(store), Projects(store, workspace.project_name).of_others()
        index = Index(_with_gaps(graph))
        return [gap for gap in open_gaps(index) if index.table_id_of(gap.subject_id) not in others]

    gaps = of_one_sync(workspace.store, read)
    write_accepted(workspace.project.directory, gaps)
    return len(gaps)


def old_rows_warning(workspace: Workspace, graph: StoredGraph) -> list[str]:
    store = workspace.store
    old = [id for (id,) in store.stream("old_rows", ["column_id"])]
    held = store.read_matching("pii_columns", Pii, "column_id", old)
    if not (ids := {each.column_id for each in held if each.pii_handling != "hashed"}):
        return []
    part = graph.slice()
    graph.add_columns(part, ids)
    graph.add_edges(part, load_edges(store, "to_id", ids))
    fix = remedy(Index(part), ids, ids, never_refreshed(workspace))
    return [f"Old rows may hold readable personal data in {count(len(ids), 'column')}. {fix}"]


def _with_gaps(graph: StoredGraph) -> Graph:
    """Whether a table's gap hides all of it shows only in its other columns."""
    part = graph.slice()
    tables = {id for id, _ in part.gaps} & part.tables.keys()
    part.columns |= load_columns(graph.store, "table_id", tables)
    return part


def never_refreshed(workspace: Workspace) -> set[str]:
    nodes = workspace.records.nodes
    return {
        id
        for id, node in nodes.items()
        if node.materialization == "incremental" and node.config.get("full_refresh") is False
    }


def _fill(
    workspace: Workspace, graph: StoredGraph, context: PolicyContext, report: CheckReport
) -> None:
    """Reads only what the rules that are on will look at."""
    store = workspace.store
    nodes = workspace.records.nodes
    context.meta = workspace.records.all_meta
    context.custom_schemas = {
        id: str(s) for id, n in nodes.items() if (s := n.config.get("schema"))
    }
    context.old_rows = {id for (id,) in store.stream("old_rows", ["column_id"])}
    context.never_refreshed = never_refreshed(workspace)
    context.relation = lambda id: workspace.catalog.get(id)
    context.quote = store.warehouse.quote
    context.is_snowflake = workspace.target.type == "snowflake"
    if context.is_snowflake:
        context.masked = cache(lambda database: _masked(workspace, database, report.warnings))
    elif workspace.target.type not in ("duckdb", "postgres"):  # Their masks are not read.
        context.masked = lambda database: None
    if "allowed_regions" in report.rules and workspace.settings.fivetran.enabled:
        context.regions = workspace.records.regions
    if "minimum_coverage" in report.rules:
        context.coverage = {row.table_id: row for row in store.read("lineage__coverage", Coverage)}
    if workspace.settings.fivetran.enabled:
        rows = store.select("landings", ["distinct to_id", "state"], "holds_old_values")
        context.blocked_with_values = sorted({id for id, state in rows if state == State.BLOCKED})
        context.unhashed_with_values = {id for id, state in rows if state != State.BLOCKED}
    context.pii, part = read_pii(store), _with_gaps(graph)
    ids = {*context.pii, *context.blocked_with_values}
    graph.add_columns(part, ids)
    graph.add_edges(part, load_edges(store, "to_id", ids))
    context.index = Index(part)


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
