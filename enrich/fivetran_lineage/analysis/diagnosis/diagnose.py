"""Puts a diagnosis together from Fivetran's log, dbt's last run and any incident."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from fivetran_lineage.analysis.diagnosis import signals
from fivetran_lineage.analysis.diagnosis.anomalies import find_anomalies
from fivetran_lineage.analysis.diagnosis.failed_nodes import FailedNodes
from fivetran_lineage.analysis.diagnosis.failed_syncs import failed_syncs
from fivetran_lineage.analysis.diagnosis.findings import Diagnosis, Failure, Stale
from fivetran_lineage.analysis.diagnosis.inquiries import find_named, inquire, inquire_incidents
from fivetran_lineage.analysis.diagnosis.suspects import Ranker, Trouble
from fivetran_lineage.dbt.run_results import Run
from fivetran_lineage.fivetran.activity import (
    Activity,
    read_activity,
    read_changes,
    read_problems,
    read_table_days,
)
from fivetran_lineage.fivetran.freshness import (
    Freshness,
    landed_freshness,
    readers_by_table,
    spread,
)
from fivetran_lineage.graph.model import Graph
from fivetran_lineage.graph.walk import first_reached
from fivetran_lineage.integrations.readers.incidents import Incident
from fivetran_lineage.io.durations import span
from fivetran_lineage.store.store import now
from fivetran_lineage.workspace.records import Records

#: The Platform Connector's default is a sync a day.
_LOG_IS_OLD = timedelta(days=2)
_NO_RUN = Run("build", None, [])


def diagnose(
    records: Records,
    run: Run | None = None,
    incidents: Sequence[Incident] = (),
    name: str | None = None,
) -> Diagnosis:
    """`name` is a table, column or test whose suspects are wanted."""
    index, store = records.index, records.store
    named = None if name is None else find_named(index.graph, name)
    activity, changes = read_activity(store), read_changes(store)
    end = activity.log_ends_at
    failures = list(failed_syncs(activity, read_problems(store, end) if end else [], changes))
    anomalies = list(find_anomalies(activity, read_table_days(store, end) if end else []))
    landed, dbt = landed_freshness(activity), FailedNodes(run or _NO_RUN, records.manifest)
    on_record = [
        *signals.stale_signals(landed),
        *signals.recovered_signals(activity, failures),
        *signals.anomaly_signals(anomalies),
        *signals.change_signals(changes),
        *signals.edit_signals(store, index.graph),
        *dbt.signals(index),
    ]
    ranker = Ranker(index, on_record, end or now())
    failures += dbt.failures(ranker)
    _add_affected(index.graph, activity, failures)

    notes = list(_notes(activity))
    inquiries = inquire_incidents(ranker, incidents, named, notes)
    if named and not incidents:
        inquiries.append(inquire(ranker, "you", Trouble(named)))
    elif not incidents:
        inquiries += (inquire(ranker, "dbt", test) for test in dbt.failed_tests())
    failures.sort(key=lambda failure: bool(failure.recovered_at))
    stale = _stale(index.graph, landed | dbt.unbuilt())
    return Diagnosis(
        end, run.ended_at if run else None, failures, stale, anomalies, inquiries, notes
    )


def facts_for_prose(diagnosis: Diagnosis) -> dict[str, Any]:
    """Without other systems' words, in which redaction could have missed something."""
    facts = asdict(diagnosis, dict_factory=lambda pairs: {k: v for k, v in pairs if k != "quote"})
    # The notes count days up to today, which would make each day's prompt a new one.
    return {key: value for key, value in facts.items() if value and key != "notes"}


def _add_affected(graph: Graph, activity: Activity, failures: Sequence[Failure]) -> None:
    readers = readers_by_table(graph)
    for failure in (failure for failure in failures if not failure.recovered_at):
        starts = activity.tables_of(failure.id) if failure.system == "fivetran" else [failure.id]
        reached = first_reached(readers, [*starts, *failure.skipped])
        failure.affected = sorted(id for id in reached if id != failure.id and id in graph.tables)


def _stale(graph: Graph, known: Mapping[str, Freshness]) -> list[Stale]:
    return [
        Stale(id, graph.tables[id].kind, graph.tables[id].owner, synced_at, since, reason)
        for id, (synced_at, since, reason) in sorted(spread(graph, known).items())
        if reason
    ]


def _notes(activity: Activity) -> Iterator[str]:
    if not activity.log_ends_at:
        yield "Fivetran's log has no syncs, so nothing is known of them. See `lineage doctor`."
    elif (age := now() - activity.log_ends_at) > _LOG_IS_OLD:
        yield (
            f"Fivetran's log ends {span(age)} ago, and nothing is known of later syncs. "
            "Check that the Platform Connector runs, then run `dbt build`."
        )
