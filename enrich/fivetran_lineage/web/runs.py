"""The queue of runs: one at a time, and one for a burst of requests.

A request stays in the backlog until a run has met it without a fault.
"""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from subprocess import TimeoutExpired

from fivetran_lineage.analysis.diagnosis.redaction import redact
from fivetran_lineage.integrations.readers.incidents import Incident
from fivetran_lineage.io.backlog import Backlog, remove
from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.pipeline.unattended import rebuild_package, run_job
from fivetran_lineage.web.incident_notes import note_incidents
from fivetran_lineage.web.live import Live

#: How long a request waits for others to share its run.
SECONDS_TO_GATHER = 30.0
_MOST_REASONS = 20

Step = Callable[[], None]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunResult:
    reasons: list[str]
    started_at: datetime
    ended_at: datetime
    #: Empty if all went well.
    errors: list[str]


@dataclass(frozen=True)
class RunStatus:
    #: The reasons for the run that is under way, and for the one that waits.
    running: list[str]
    queued: list[str]
    last: RunResult | None


@dataclass(frozen=True)
class _Request:
    reason: str
    rebuild: bool
    #: By the title of each one's note.
    incidents: dict[str, Incident]


@dataclass
class _Batch:
    due: float
    requests: dict[Path, _Request] = field(default_factory=dict)

    @property
    def reasons(self) -> list[str]:
        return list(dict.fromkeys(each.reason for each in self.requests.values()))[:_MOST_REASONS]


class Runs:
    def __init__(self, live: Live) -> None:
        self._live, self._backlog = live, Backlog(live.backlog, "runs", _Request)
        self._changed = threading.Condition()
        self._queued: _Batch | None = None
        self._running: _Batch | None = None
        #: Those of a run that failed. They join the next.
        self._unmet: dict[Path, _Request] = {}
        self._last: RunResult | None = None
        self._worker: threading.Thread | None = None

    def request(
        self,
        reason: str,
        delay: float | None = None,
        *,
        rebuild: bool = False,
        incidents: Mapping[str, Incident] | None = None,
    ) -> None:
        """Returns at once. A run starts within `delay` seconds, or when the present one ends.

        `rebuild` has dbt build the package's models first. Even a failed run notes `incidents`.
        """
        request = _Request(reason, rebuild, dict(incidents or {}))
        with self._changed:
            waiting = self._unmet | (self._queued.requests if self._queued else {})
            new = {} if request in waiting.values() else {self._backlog.put(request): request}
            self._queue(new, SECONDS_TO_GATHER if delay is None else delay)

    def resume(self) -> None:
        """Starts the run that waited, was under way or had failed when the server last stopped."""
        with self._changed:
            if requests := self._backlog.items():
                self._queue(requests, 0)

    def _queue(self, requests: Mapping[Path, _Request], delay: float) -> None:
        due = time.monotonic() + delay
        batch = self._queued = self._queued or _Batch(due)
        # Never later, or a steady stream of events would put the run off for ever.
        batch.due = min(batch.due, due)
        batch.requests, self._unmet = {**self._unmet, **batch.requests, **requests}, {}
        if not self._worker:
            self._worker = threading.Thread(target=self._work, name="runs", daemon=True)
            self._worker.start()
        self._changed.notify_all()

    def status(self) -> RunStatus:
        with self._changed:
            running, queued = (b.reasons if b else [] for b in (self._running, self._queued))
            return RunStatus(running, queued, self._last)

    def wait(self, timeout: float) -> bool:
        """Whether all that was requested was done in time."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._worker, timeout)

    def close(self) -> None:
        """The run that waits is left to the next start. One that is under way is left to end."""
        with self._changed:
            if self._queued:
                log.info("The next start will run for: %s.", ", ".join(self._queued.reasons))
            self._queued = None
            self._changed.notify_all()

    def _work(self) -> None:
        while batch := self._take():
            result = self._run(batch)
            with self._changed:
                self._running, self._last = None, result
                if not result.errors:
                    remove(batch.requests)
                elif self._queued:
                    self._queued.requests = batch.requests | self._queued.requests
                else:
                    self._unmet = batch.requests

    def _take(self) -> _Batch | None:
        with self._changed:
            while self._queued and (left := self._queued.due - time.monotonic()) > 0:
                self._changed.wait(left)
            self._running, self._queued = self._queued, None
            if not self._running:
                self._worker = None
                self._changed.notify_all()
            return self._running

    def _run(self, batch: _Batch) -> RunResult:
        started_at, errors = datetime.now(UTC), list[str]()
        log.info("Running for: %s.", ", ".join(batch.reasons))
        requests = batch.requests.values()
        _attempt(partial(self._run_aside, any(each.rebuild for each in requests), errors), errors)
        for request in (each for each in requests if each.incidents):
            _attempt(partial(note_incidents, self._live, request.incidents), errors)
        return RunResult(batch.reasons, started_at, datetime.now(UTC), errors)

    def _run_aside(self, rebuilds: bool, errors: list[str]) -> None:
        with self._live.aside():
            # If dbt fails, the models are as they were, and the job still has its other work.
            for step in (rebuild_package, run_job) if rebuilds else (run_job,):
                _attempt(partial(step, self._live.project), errors)


def _attempt(step: Step, errors: list[str]) -> None:
    try:
        step()
    except Exception as error:  # Whatever it is, the queue must outlive it.
        errors.append(_words(error))
        log.error("A run failed. %s", errors[-1])


def _words(error: Exception) -> str:
    if isinstance(error, TimeoutExpired):  # Its message quotes the command, with dbt's vars.
        return f"A step was stopped after {error.timeout:,.0f} seconds."
    kind = "" if isinstance(error, LineageError) else f"{type(error).__name__}: "
    return redact(f"{kind}{error}") or "It gave no reason."
