"""Fivetran's failed syncs, and why they failed."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from fivetran_lineage.analysis.diagnosis.causes import Cause, cause_in, fivetran_action
from fivetran_lineage.analysis.diagnosis.changes import (
    change_evidence,
    connection_evidence,
    is_edit,
    is_harmful,
)
from fivetran_lineage.analysis.diagnosis.findings import Evidence, Failure
from fivetran_lineage.analysis.diagnosis.redaction import redact
from fivetran_lineage.fivetran.activity import Activity, Change, Problem, Sync
from fivetran_lineage.fivetran.freshness import stopped
from fivetran_lineage.io.wording import moment

#: How long a failure is still worth a mention after a sync has succeeded.
_REMEMBERED = timedelta(days=3)
_JUST_BEFORE = timedelta(days=1)
_MOST_OF_A_KIND = 3
#: A message of these kinds is what a schema change would lead to.
_OPEN_TO_A_CHANGE = (Cause.UNKNOWN, Cause.MISSING_OBJECT, Cause.BAD_DATA, Cause.SQL_ERROR)


class _Outage(NamedTuple):
    last_success: Sync | None
    failures: list[Sync]
    recovered_at: datetime | None


def failed_syncs(
    activity: Activity, problems: Sequence[Problem], changes: Sequence[Change]
) -> Iterator[Failure]:
    """The latest run of failures of each connection, unless it is long over."""
    for id, syncs in sorted(activity.syncs.items()):
        outage = _last_outage(syncs)
        if not outage or stopped(activity, id) == "deleted":
            continue
        ended, log_end = outage.recovered_at, activity.log_ends_at
        if not (ended and log_end and log_end - ended > _REMEMBERED):
            name = activity.schedule(id).connection_name
            yield _explain(name, outage, _during(outage, problems), _before(outage, changes))


def _last_outage(syncs: Sequence[Sync]) -> _Outage | None:
    outcomes = (sync for sync in syncs if sync.succeeded or sync.failed)
    runs = [list(run) for _, run in groupby(outcomes, lambda sync: sync.failed)]
    recovered_at = runs.pop()[0].at if runs and runs[-1][0].succeeded else None
    if not runs:
        return None
    return _Outage(runs[-2][-1] if len(runs) > 1 else None, runs[-1], recovered_at)


def _during(outage: _Outage, problems: Sequence[Problem]) -> list[Problem]:
    """Those of the last failed sync: errors before warnings, and the latest first."""
    last = outage.failures[-1]
    start = last.started_at or last.at - timedelta(hours=1)

    def belongs(problem: Problem) -> bool:
        if problem.sync_id and last.sync_id:
            return problem.sync_id == last.sync_id
        return problem.connection_id == last.connection_id and start <= problem.logged_at <= last.at

    return sorted(filter(belongs, reversed(problems)), key=lambda p: p.event_name != "error")


def _before(outage: _Outage, changes: Sequence[Change]) -> list[Change]:
    """From the last good sync, or the day before, to the first failure."""
    first, good = outage.failures[0], outage.last_success
    start = min(first.at - _JUST_BEFORE, (good.started_at or good.at) if good else first.at)
    return [
        change
        for change in changes
        if change.connection_id == first.connection_id
        and start <= change.detected_at <= first.at
        # A first sync creates every table.
        and (good or is_harmful(change) or is_edit(change))
    ]


def _explain(name: str, outage: _Outage, problems: list[Problem], changes: list[Change]) -> Failure:
    first, last = outage.failures[0], outage.failures[-1]
    edits, changes = [*filter(is_edit, changes)], [c for c in changes if not c.is_of_connection]
    cause = _cause(last, problems, changes, bool(edits))
    evidence = [Evidence(last.at, _story(outage), redact(last.reason))]
    evidence += map(_problem_evidence, problems[:_MOST_OF_A_KIND])
    if cause == Cause.SCHEMA_CHANGE:
        evidence += map(change_evidence, sorted(changes, key=is_harmful)[-_MOST_OF_A_KIND:])
    # Whatever the cause: a wrong password or host may be one that somebody entered.
    evidence += (connection_evidence(edit, name) for edit in edits[-_MOST_OF_A_KIND:])
    action = "Nothing, unless it recurs." if outage.recovered_at else fivetran_action(cause)
    identity = ("fivetran", first.connection_id, name, last.status.lower())
    return Failure(*identity, first.at, cause, evidence, action, outage.recovered_at)


def _cause(last: Sync, problems: list[Problem], changes: list[Change], was_edited: bool) -> Cause:
    errors = [_words(problem) for problem in problems if problem.event_name == "error"]
    cause = cause_in([last.reason, *errors])
    if cause in _OPEN_TO_A_CHANGE and any(map(is_harmful, changes)):
        return Cause.SCHEMA_CHANGE
    # Good syncs log warnings and add columns too, so those count only when nothing else does.
    if cause == Cause.UNKNOWN:
        cause = cause_in(map(_words, problems))
    if cause == Cause.UNKNOWN and was_edited:
        return Cause.CONFIG_CHANGE
    if cause == Cause.UNKNOWN and changes:
        return Cause.SCHEMA_CHANGE
    return cause


def _story(outage: _Outage) -> str:
    count, status, good = len(outage.failures), outage.failures[-1].status, outage.last_success
    syncs = "The sync" if count == 1 else f"The last of {count:,} failed syncs in a row"
    before = f"The last good one ended at {moment(good.at)}" if good else "No earlier one succeeded"
    return f"{syncs} ended as {status}. {before}."


def _problem_evidence(problem: Problem) -> Evidence:
    kind = {"error": "an error", "warning": "a warning"}.get(problem.event_name, "a forced re-sync")
    return Evidence(problem.logged_at, f"Fivetran logged {kind}.", redact(_words(problem)))


def _words(problem: Problem) -> str:
    # Not joined by a colon, after which `invalid_token` would pass for the name of a secret.
    return " - ".join(filter(None, (problem.problem_type, problem.message)))
