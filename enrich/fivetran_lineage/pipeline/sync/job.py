"""`lineage sync`: reads dbt, Fivetran and the warehouse, and makes the store match them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Self

from fivetran_lineage.analysis.impact.of_schema_changes import record_impacts
from fivetran_lineage.analysis.views import Stored, Whole
from fivetran_lineage.dbt.reader import DbtRead
from fivetran_lineage.dbt.sides import Sides, sides_in
from fivetran_lineage.fivetran.handling import switch_times
from fivetran_lineage.fivetran.linking import add_fivetran
from fivetran_lineage.fivetran.stored import PLATFORM_MODELS
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import BUILT_BY_DBT, CONSUMERS, Graph, Kind, Status
from fivetran_lineage.graph.reach import Reach, reach
from fivetran_lineage.io.wording import count
from fivetran_lineage.pii import Pii
from fivetran_lineage.pii.evidence import adopt_evidence
from fivetran_lineage.pii.leftovers import OldRows, remedy
from fivetran_lineage.pii.samples import Sample, take_samples
from fivetran_lineage.pipeline.apply.comments import adopt_comments
from fivetran_lineage.pipeline.apply.dbt_yaml.ours import withdraw_outdated
from fivetran_lineage.pipeline.check import accepted_gaps, check, never_refreshed, save_findings
from fivetran_lineage.pipeline.checkpoints import OF_APPLY, OF_DESCRIBE, Checkpoint
from fivetran_lineage.pipeline.derived import save_derived
from fivetran_lineage.pipeline.describe.suggested_edges import add_approved_edges
from fivetran_lineage.pipeline.review.remarks import apply_remarks, read_remarks, remarks_in
from fivetran_lineage.pipeline.review.sql_decisions import take_sql_decisions
from fivetran_lineage.pipeline.sync.clearing import clear_secrets, is_unsearched
from fivetran_lineage.pipeline.sync.dbt import compile_what_is_missing, lost_sources, read_dbt
from fivetran_lineage.pipeline.sync.fivetran import FivetranReport, require_evidence
from fivetran_lineage.pipeline.sync.ingest import Ingestion, OriginReport
from fivetran_lineage.pipeline.sync.inputs import Inputs, read_inputs
from fivetran_lineage.pipeline.sync.revisions import record_edits
from fivetran_lineage.settings.ingest import Source
from fivetran_lineage.sql.secrets.striking import strike_descriptions
from fivetran_lineage.store.coverage import record_coverage
from fivetran_lineage.store.graph import LastSync, last_sync, mark_synced, save_graph
from fivetran_lineage.store.history import History
from fivetran_lineage.workspace.synced import TracedSql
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
    warnings: list[str] = field(default_factory=list)

    @property
    def error(self) -> str | None:
        """A source that could not be read. The rest was synced."""
        errors = [self.fivetran.error if self.fivetran else None]
        errors += [error for read in self.ingested for error in read.errors]
        return " ".join(filter(None, errors)) or None

    def repeated(self) -> Self:
        fivetran = self.fivetran and replace(self.fivetran, schema_changes={})
        return replace(self, fivetran=fivetran, edges_added=0, edges_removed=0)


class _Overtaken(Exception):
    """Another sync ended during this one, and may have read newer inputs."""


def sync(
    workspace: Workspace,
    use_cache: bool = True,
    given: Sequence[Source] = (),
    forgotten: Sequence[Source] = (),
) -> SyncReport:
    """`given` are read besides the sources that lineage.yml lists."""
    warnings: list[str] = []
    while True:
        try:
            report = _sync(workspace, use_cache, given, forgotten, warnings)
            return replace(report, warnings=list(dict.fromkeys(warnings + report.warnings)))
        except _Overtaken:
            workspace.forget()


def _sync(
    workspace: Workspace,
    use_cache: bool,
    given: Sequence[Source],
    forgotten: Sequence[Source],
    warnings: list[str],
) -> SyncReport:
    accepted = accepted_gaps(workspace)
    compiled_by_us = compile_what_is_missing(workspace, warnings)
    if is_unsearched(workspace.store):  # Before the stored readings are loaded.
        warnings += clear_secrets(workspace)
    before, checkpoint = last_sync(workspace.store), _checkpoint(workspace)
    ingestion = Ingestion(workspace)
    ingestion.forget(forgotten)
    ingestion.read_given(given)
    if workspace.settings.fivetran.enabled:
        require_evidence(workspace)
    # Before the graph changes, since they were made on the lineage of the last sync.
    warnings += take_sql_decisions(workspace.store)
    inputs = read_inputs(workspace, ingestion, accepted, compiled_by_us)
    key = inputs.key()
    report = checkpoint.report(key) if use_cache and not inputs.has_news() else None
    if not report:
        report = _derive_and_save(inputs, use_cache, before)
        checkpoint.save(key, report)
    ingestion.clear_posted()
    return replace(report, ingested=ingestion.reports)


def _checkpoint(workspace: Workspace) -> Checkpoint[SyncReport]:
    later = OF_DESCRIBE | OF_APPLY
    if workspace.settings.policies.minimum_coverage:
        later -= {"drafts"}
    models = [*PLATFORM_MODELS, "lineage__schema_changes"]
    return Checkpoint(workspace, SyncReport, later, models * workspace.settings.fivetran.enabled)


def _derive_and_save(inputs: Inputs, use_cache: bool, before: LastSync | None) -> SyncReport:
    workspace, fivetran, report = inputs.workspace, inputs.fivetran, SyncReport()
    store = workspace.store
    report.warnings += clear_secrets(workspace)
    graph, sql = _build_graph(workspace, inputs, use_cache, report.warnings)
    samples = _samples(workspace, graph, report.warnings)
    adopt_evidence(graph, inputs.foreign_tags, samples)
    index = Index(graph)
    with store.writing():
        if last_sync(store) != before:
            raise _Overtaken
        if fivetran:
            dialect = workspace.manifest.dialect
            record_impacts(store, Whole(index, sql, dialect), cache(lambda: Stored(store, dialect)))
        inputs.ingestion.save()
        inputs.leftovers.save()
        record_edits(store, graph)
        report.edges_added, report.edges_removed = save_graph(store, graph)
        store.replace("graph_reach", Reach, reach(index))
        store.replace("samples", Sample, samples)
        pii, old_rows, *_ = save_derived(store, index)
        store.replace("traced_sql", TracedSql, map(TracedSql._make, sql.items()))
        store.replace("incremental_sql", Sides, sides_in(workspace.manifest))
        mark_synced(store)
        mine = last_sync(store)
    report.fivetran = fivetran.report() if fivetran else None
    checked = check(workspace, index, pii, inputs.accepted_gaps)
    with store.writing():
        if last_sync(store) == mine:  # Else those of a later sync stand.
            save_findings(store, checked)
    record_coverage(store)
    report.warnings += checked.warnings + _old_rows(workspace, index, pii, old_rows)
    report.pii_columns, report.findings = len(pii), len(checked.open)
    _count(graph, report)
    return report


def _build_graph(
    workspace: Workspace, inputs: Inputs, use_cache: bool, warnings: list[str]
) -> DbtRead:
    store, ingestion = workspace.store, inputs.ingestion
    lost = lost_sources(workspace)
    graph, sql = read_dbt(workspace, lost, inputs.compiled_by_us, use_cache)
    traced = list(graph.edges)
    landings = []
    if fivetran := inputs.fivetran:
        landable = {id for id, t in graph.tables.items() if t.kind in (Kind.SOURCE, Kind.EXTERNAL)}
        built = {id for id, t in graph.tables.items() if t.kind not in CONSUMERS} - landable
        sources = {node.id for node in workspace.manifest.users_nodes("source")}
        with store.writing():
            fivetran.update(lost, built, sources, everything=not use_cache)
        landings = fivetran.landings_of({*graph.tables, *fivetran.catalog})
        add_fivetran(graph, landings, fivetran.catalog)
    ingestion.add_to(graph)
    warnings += apply_remarks(graph, [*read_remarks(store), *remarks_in(ingestion.readings)])
    warnings += add_approved_edges(graph, History.of_edges(store), ingestion.unmatched)
    adopt_comments(graph, inputs.comments)
    strike_descriptions(graph, workspace.manifest.secrets.found, sql.values())
    warnings += withdraw_outdated(store, graph)
    inputs.leftovers.follow(graph, traced, switch_times(landings))
    return DbtRead(graph, sql)


def _samples(workspace: Workspace, graph: Graph, warnings: list[str]) -> list[Sample]:
    """Those to keep. With sampling off, there are none."""
    if not (rows := workspace.settings.pii.sample_rows):
        return []
    known = workspace.store.read("samples", Sample)
    return take_samples(workspace.warehouse, graph, workspace.catalog, rows, known, warnings)


def _old_rows(
    workspace: Workspace, index: Index, pii: dict[str, Pii], old_rows: list[OldRows]
) -> list[str]:
    ids = {id for (id,) in old_rows if pii[id].pii_handling != "hashed"}
    if not ids:
        return []
    fix = remedy(index, ids, ids, never_refreshed(workspace))
    return [f"Old rows may hold readable personal data in {count(len(ids), 'column')}. {fix}"]


def _count(graph: Graph, report: SyncReport) -> None:
    models = {id for id, table in graph.tables.items() if table.kind in BUILT_BY_DBT}
    columns = {id: c.status for id, c in graph.columns.items() if c.table_id in models}
    statuses = Counter(columns.values())
    reasons = Counter(why for id, why in graph.gaps if id in models)
    reasons = reasons or Counter(why for id, why in graph.gaps if id in columns)
    report.models = len(models)
    report.columns = {s: statuses[s] for s in (Status.TRACED, Status.CONSTANT, Status.GAP)}
    report.main_gap_reason = reasons.most_common(1)[0][0] if reasons else None
    report.edges, report.gaps = len(graph.edges), len(set(graph.gaps))
