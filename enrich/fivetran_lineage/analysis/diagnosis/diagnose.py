"""Puts a diagnosis together from Fivetran's log, dbt's last run and any incident."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from fivetran_lineage.analysis.diagnosis import signals
from fivetran_lineage.analysis.diagnosis.anomalies import find_anomalies
from fivetran_lineage.analysis.diagnosis.failed_nodes import FailedNodes
from fivetran_lineage.analysis.diagnosis.failed_syncs import failed_syncs
from fivetran_lineage.analysis.diagnosis.findings import (
    Diagnosis,
    Evidence,
    Failure,
    Inquiry,
    Stale,
)
from fivetran_lineage.analysis.diagnosis.redaction import redact
from fivetran_lineage.analysis.diagnosis.suspects import Ranker, Trouble, Upstream
from fivetran_lineage.analysis.find import find_column, find_node, find_table
from fivetran_lineage.dbt.run_results import Run
from fivetran_lineage.fivetran.activity import (
    Activity,
    Change,
    author,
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
from fivetran_lineage.graph.ids import split_name
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Graph
from fivetran_lineage.graph.walk import first_reached
from fivetran_lineage.integrations.readers.incidents import Incident
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.wording import moment, span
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
        *signals.connection_signals(activity, changes),
        *signals.edit_signals(store, index.graph),
        *dbt.signals(index),
    ]
    ranker = Ranker(index, on_record, end or now())
    failures += dbt.failures(ranker)
    _add_affected(index.graph, activity, failures)

    notes = [*_notes(activity), *_who_stopped(activity, changes)]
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
    """Without people's names, and other systems' words, in which redaction could miss something."""
    unsent = ("quote", "by")
    facts = asdict(
        diagnosis, dict_factory=lambda pairs: {k: v for k, v in pairs if k not in unsent}
    )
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
        yield (
            "Fivetran's log lists no syncs, so the diagnosis leaves them out. See `lineage doctor`."
        )
    elif (age := now() - activity.log_ends_at) > _LOG_IS_OLD:
        yield (
            f"Fivetran's log ends {span(age)} ago, and nothing is known of later syncs. "
            "Check that the Platform Connector runs, then run `dbt build`."
        )


def _who_stopped(activity: Activity, changes: Sequence[Change]) -> Iterator[str]:
    for change in signals.stopping_changes(activity, changes):
        id, by = change.connection_id or "", author(change.changed_by, change.changed_via)
        if by and activity.tables_of(id):
            name, verb = activity.schedule(id).connection_name, change.change_type.split("_")[1]
            yield f"The connection {name} was {verb} at {moment(change.detected_at)} by {by}."


def inquire(
    ranker: Ranker, reported_by: str, trouble: Trouble, evidence: Sequence[Evidence] = ()
) -> Inquiry:
    upstream = Upstream(ranker.index, trouble.id)
    suspects = ranker.rank(trouble, upstream)
    return Inquiry(
        reported_by, trouble.id, trouble.symptom, [*evidence], suspects, upstream.origins()
    )


def find_named(graph: Graph, name: str) -> str:
    """As `find_node`, whose message for a name without a dot speaks only of columns."""
    if "." in name or find_table(graph, name):
        return find_node(graph, name)
    try:
        return find_column(graph, name)
    except InputError as error:
        raise InputError(str(error).replace("no column", "no table, test or column")) from None


def inquire_incidents(
    ranker: Ranker, incidents: Sequence[Incident], named: str | None, notes: list[str]
) -> list[Inquiry]:
    """`named` stands in for the payload's tables. One that is not ours costs only itself."""
    inquiries, unknown = [], []
    for incident in incidents:
        evidence = [
            Evidence(incident.at, f"{incident.system} reported it.", redact(incident.detail))
        ]
        for name in [named] if named else incident.tables:
            if not (table := named or _table(ranker.index.graph, name)):
                unknown.append(name)
                continue
            for id in list(_columns(ranker.index, table, incident.columns)) or [table]:
                trouble = Trouble(id, incident.at, incident.symptom)
                inquiries.append(inquire(ranker, incident.system, trouble, evidence))
    missing = f"{', '.join(dict.fromkeys(unknown))}, which the lineage does not have"
    if incidents and not inquiries:
        problem = f"is about {missing}" if unknown else "names no table"
        raise InputError(f"The incident {problem}. Add the table's name to the command.")
    if unknown:
        notes.append(f"The incident is also about {missing}.")
    return inquiries


def _table(graph: Graph, name: str) -> str | None:
    """Anomalo puts its own name for the warehouse in front, with or without the database."""
    parts = split_name(name)
    for start in range(max(1, len(parts) - 1)):
        with suppress(InputError):
            if found := find_table(graph, ".".join(parts[start:])):
                return found
    return None


def _columns(index: Index, table_id: str, names: Sequence[str]) -> Iterator[str]:
    wanted = {name.strip('"').lower() for name in names}
    return (c.column_id for c in index.columns_of(table_id) if c.name.lower() in wanted)
