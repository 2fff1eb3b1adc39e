"""`lineage sync`: reads dbt, Fivetran and the warehouse, and makes the store match them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace

from fivetran_lineage.analysis.impact.of_schema_changes import ImpactRecorder
from fivetran_lineage.dbt.compiling import vars_hash
from fivetran_lineage.graph.ids import split_name
from fivetran_lineage.graph.model import BUILT_BY_DBT, Kind, Status
from fivetran_lineage.pipeline.apply.comments import peoples_comments
from fivetran_lineage.pipeline.apply.dbt_yaml.ours import Withdrawals
from fivetran_lineage.pipeline.apply.object_tags import peoples_tags
from fivetran_lineage.pipeline.apply.tags import with_mapped_classes
from fivetran_lineage.pipeline.check import accepted_gaps, check, old_rows_warning, save_findings
from fivetran_lineage.pipeline.derive.frontier import Changes, derive, index_if_needed
from fivetran_lineage.pipeline.derive.stored import StoredGraph
from fivetran_lineage.pipeline.review.anchors import anchor_marks
from fivetran_lineage.pipeline.review.orphans import with_likely_heirs
from fivetran_lineage.pipeline.review.sql_decisions import take_sql_decisions
from fivetran_lineage.pipeline.sync.assembly import Assembly
from fivetran_lineage.pipeline.sync.clearing import clear_secrets, is_unsearched
from fivetran_lineage.pipeline.sync.dbt import DbtSync, compile_what_is_missing
from fivetran_lineage.pipeline.sync.fivetran import FivetranReport, FivetranSync
from fivetran_lineage.pipeline.sync.ingest import Ingestion, OriginReport
from fivetran_lineage.pipeline.sync.leftovers import Leftovers
from fivetran_lineage.pipeline.sync.production import Adoption
from fivetran_lineage.pipeline.sync.projects import join_store, take_over
from fivetran_lineage.pipeline.sync.source_docs import source_docs
from fivetran_lineage.settings.ingest import IngestSource
from fivetran_lineage.store.coverage import is_unmeasured, record_coverage
from fivetran_lineage.store.graph import LIVE, last_sync, mark_synced
from fivetran_lineage.store.hashes import VARS
from fivetran_lineage.store.projects import Projects
from fivetran_lineage.store.store import Store
from fivetran_lineage.workspace.production import (
    ProductionUnavailable,
    open_production,
    production_target,
)
from fivetran_lineage.workspace.workspace import Workspace


@dataclass
class SyncReport:
    models: int = 0
    #: The number of model columns that are traced, constant or a gap.
    columns: dict[str, int] = field(default_factory=dict)
    #: Why most of those gaps are gaps.
    main_gap_reason: str | None = None
    fivetran: FivetranReport | None = None
    ingested: list[OriginReport] = field(default_factory=list)
    edges: int = 0
    edges_added: int = 0
    edges_removed: int = 0
    gaps: int = 0
    pii_columns: int = 0
    #: Breaches of policies that are not waived.
    findings: int = 0
    #: Tables and columns that have a new id.
    moved: int = 0
    #: Decisions whose table or column is gone.
    orphaned: int = 0
    warnings: list[str] = field(default_factory=list)

    @property
    def error(self) -> str | None:
        """A source that could not be read. The rest was synced."""
        errors = [self.fivetran.error if self.fivetran else None]
        errors += [error for read in self.ingested for error in read.errors]
        return " ".join(filter(None, errors)) or None


def sync(
    workspace: Workspace,
    use_cache: bool = True,
    given: Sequence[IngestSource] = (),
    forgotten: Sequence[IngestSource] = (),
    retired: Collection[str] = (),
) -> SyncReport:
    """`given` are read besides the sources that lineage.yml lists. `retired` names projects."""
    warnings: list[str] = []
    while True:
        run = _Sync(workspace, not use_cache, warnings)
        run.read(given, forgotten)
        if report := run.save(retired):
            return replace(report, warnings=list(dict.fromkeys(warnings + report.warnings)))
        workspace.forget()


class _Sync:
    def __init__(self, workspace: Workspace, everything: bool, warnings: list[str]) -> None:
        self._workspace, self._everything, self._warnings = workspace, everything, warnings
        self._has_changed = everything

    def read(self, given: Sequence[IngestSource], forgotten: Sequence[IngestSource]) -> None:
        """All that comes from outside the warehouse, before other runs are made to wait."""
        workspace = self._workspace
        self._accepted = accepted_gaps(workspace)
        self._compiled_by_us = compile_what_is_missing(workspace, self._warnings)
        store, uses_fivetran = workspace.store, workspace.settings.fivetran.enabled
        store.use_cache()
        if is_unsearched(store):  # Before the stored readings are loaded.
            self._warnings += clear_secrets(workspace)
        self._before = last_sync(store, as_cached=True)
        self._ingestion = ingestion = Ingestion(workspace)
        ingestion.forget(forgotten)
        ingestion.read_given(given)
        # Before the graph changes, since they were made on the lineage of the last sync.
        self._warnings += take_sql_decisions(store)
        self._fivetran = FivetranSync(workspace) if uses_fivetran else None
        ingestion.read_listed()
        ingestion.read_posted()

    def save(self, retired: Collection[str]) -> SyncReport | None:
        """None if another sync has ended meanwhile, which may have read newer inputs."""
        workspace, store = self._workspace, self._workspace.store
        report = SyncReport(ingested=self._ingestion.reports)
        with _adoption(workspace, report.warnings) as self._adoption, store.writing():
            if last_sync(store) != self._before:
                return None
            projects = Projects(store, workspace.project_name)
            graph = self._update(projects, retired, report)
            mine = mark_synced(store, self._before)
            if self._impacts:
                self._impacts.record()
        self._ingestion.clear_posted()
        # These read the package's views, which show a run only once it has ended.
        orphans = with_likely_heirs(store)
        report.orphaned = len({orphan.description_id for orphan in orphans})
        checked = check(workspace, graph, projects, self._accepted, orphans)
        save_findings(workspace, checked, mine)
        if self._has_changed or is_unmeasured(store, mine.changed_at.date()):
            record_coverage(store)
        report.fivetran = self._fivetran.report() if self._fivetran else None
        report.findings = len(checked.open)
        report.warnings += checked.warnings + old_rows_warning(workspace, graph)
        _count(store, projects.own_name, report)
        return report

    def _update(
        self, projects: Projects, retired: Collection[str], report: SyncReport
    ) -> StoredGraph:
        workspace, store = self._workspace, self._workspace.store
        uses_fivetran = join_store(workspace, projects, retired)
        workspace.include_databases(_databases(row.table_id for row in projects))
        dbt = DbtSync(workspace, projects, self._compiled_by_us)
        if pending := dbt.changed(self._everything):
            report.warnings += clear_secrets(workspace)
        graph = StoredGraph(store)
        index_if_needed(graph)
        graph.hashes.update(VARS, {projects.own_name: vars_hash(workspace.project)})
        dbt.update(pending)
        report.warnings += take_over(projects)
        leftovers, landed = (
            Leftovers(workspace, graph, projects),
            self._update_fivetran(projects, dbt),
        )
        self._impacts = self._fivetran and ImpactRecorder(store, workspace.manifest.dialect)
        databases = sorted({relation.database for relation in workspace.catalog.values()})
        withdrawals, adoption = Withdrawals(graph), self._adoption
        comments = peoples_comments(store, workspace.catalog)
        tags = workspace.warehouse.foreign_column_tags(databases)
        home = store.place("tags")
        ours = workspace.warehouse.object_tags(home.database, home.schema)
        if not (ours and ours.has_own_names):
            tags = peoples_tags(store, tags)
        comments = adoption.without_its_comments(comments) if adoption else comments
        elsewhere = source_docs(workspace, report.warnings) if uses_fivetran else {}
        assembly = Assembly(
            workspace,
            graph,
            projects,
            dbt,
            self._ingestion,
            leftovers,
            uses_fivetran,
            elsewhere | comments,
            with_mapped_classes(tags, workspace.settings.apply.policy_tags),
            withdrawals.texts,
        )
        assembly.update(landed, self._everything, is_first=not self._before)
        self._ingestion.save()
        if assembly.changes.is_of_lineage:
            assembly.changes.tables |= graph.table_ids_of(anchor_marks(store))
        if leftovers.follow(dbt.earlier_sql):
            assembly.changes.is_of_lineage = True
            assembly.amend()
        self._derive(assembly)
        if withdrawals.update():
            assembly.amend()
            self._derive(assembly)
        if adoption and (self._everything or adoption.is_due()):
            if adoption.take_edges():
                assembly.amend_by_hand()
                self._derive(assembly)
            adoption.take_texts()
            self._has_changed = True
            report.warnings += adoption.warnings
        report.edges_added, report.edges_removed = assembly.edges_added, assembly.edges_removed
        report.moved = assembly.moved
        report.warnings += assembly.warnings + withdrawals.warnings()
        return graph

    def _derive(self, assembly: Assembly) -> None:
        changes, assembly.changes = assembly.changes, Changes()
        changes.is_everything |= self._everything
        self._has_changed |= bool(changes.tables or changes.gone)
        derive(assembly.graph, changes)

    def _update_fivetran(self, projects: Projects, dbt: DbtSync) -> set[str]:
        """Returns the tables whose landings have changed."""
        if not self._fivetran:
            return set()
        kinds = {id: rows[0].kind for id, rows in projects.by_table().items()}
        built = {id for id, kind in kinds.items() if kind not in (Kind.SOURCE, Kind.EXTERNAL)}
        sources = {id for id, kind in kinds.items() if kind == Kind.SOURCE}
        return self._fivetran.update(dbt.lost, built, sources, self._everything)


@contextmanager
def _adoption(workspace: Workspace, warnings: list[str]) -> Iterator[Adoption | None]:
    with ExitStack() as stack:
        adoption = None
        try:
            if production_target(workspace) not in (None, workspace.target.name):
                adoption = Adoption(workspace, stack.enter_context(open_production(workspace)))
        except ProductionUnavailable as error:
            warnings.append(f"Production's decisions and drafts were not read. {error}")
        yield adoption


def _databases(table_ids: Iterable[str]) -> set[str]:
    names = (split_name(id) for id in table_ids if "://" not in id)
    return {parts[0] for parts in names if len(parts) == 3}


def _count(store: Store, project: str, report: SyncReport) -> None:
    kinds = ", ".join(f"'{kind}'" for kind in BUILT_BY_DBT)
    gaps, own = store.name("graph_gaps"), store.warehouse.literal(project)
    rows = store.query(f"""
        with models as (
            select table_id from {store.name("dbt_tables")}
            where project = {own} and kind in ({kinds})
        ), own as (
            select column_id, status from {store.name("graph_columns")}
            where table_id in (select table_id from models)
        )
        select 'all', 'models', count(*) from models
        union all select 'all', 'edges', count(*) from {store.name("graph_edges")} where {LIVE}
        union all select 'all', 'gaps', count(*) from {gaps}
        union all select 'all', 'pii', count(*) from {store.name("pii_columns")}
        union all select 'status', status, count(*) from own group by status
        union all select 'model gaps', reason, count(*) from {gaps}
            where subject_id in (select table_id from models) group by reason
        union all select 'column gaps', reason, count(*) from {gaps}
            where subject_id in (select column_id from own) group by reason""")
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for group, name, number in sorted(rows):
        counts[group][name] = number
    totals, reasons = counts["all"], counts["model gaps"] or counts["column gaps"]
    report.models, report.edges = totals["models"], totals["edges"]
    report.gaps, report.pii_columns = totals["gaps"], totals["pii"]
    report.columns = {s: counts["status"][s] for s in (Status.TRACED, Status.CONSTANT, Status.GAP)}
    report.main_gap_reason = reasons.most_common(1)[0][0] if reasons else None
