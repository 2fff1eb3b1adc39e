"""Stages the whole plan for a catalog, and then sends it."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing
from itertools import chain

from more_itertools import chunked

from fivetran_lineage.integrations.catalogs.shared.catalog import (
    Call,
    Change,
    DataCatalog,
    Outcome,
    Stop,
)
from fivetran_lineage.integrations.catalogs.shared.difference import Difference, difference
from fivetran_lineage.integrations.catalogs.shared.memory import Memory
from fivetran_lineage.integrations.publisher import PublishContext, PublishReport, Requests
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.http import HttpError

#: Retiring this few is never refused, or a small project could not drop a model.
_ALWAYS_ALLOWED = 5
#: A run that is killed repeats what it sent in the last so many seconds, which does no harm.
_SECONDS_BETWEEN_SAVES = 2
#: Each store write covers this many calls that are about to be sent.
_CALLS_ANNOUNCED = 50
_FAILURES_IN_A_ROW, _SHOWN = 5, 5


class Sender:
    def __init__(self, context: PublishContext, name: str, catalog: DataCatalog) -> None:
        self._context, self._name, self._catalog = context, name, catalog

    def plan(self) -> PublishReport:
        with self._difference(self._memory()) as changes:
            parts = chain(changes.parts(), changes.strays())
            calls = (call for part in parts for call in self._catalog.calls(part))
            refusal = self._refusal(changes.retired, changes.sent)
            requests = Requests(call.request for call in calls)
        return PublishReport(requests, warnings=[refusal] if refusal else [])

    def publish(self) -> PublishReport:
        self._catalog.open()
        with closing(self._catalog), self._context.store.publishing():
            memory = self._memory()
            with self._difference(memory) as changes:
                if refusal := self._refusal(changes.retired, changes.sent):
                    raise InputError(refusal)
                return self._send(memory, changes)

    def _memory(self) -> Memory:
        return Memory(self._context.store, self._name, self._catalog.destination())

    def _difference(self, memory: Memory) -> AbstractContextManager[Difference]:
        items = self._catalog.items(self._context.export)
        return difference(memory.sent(), memory.unconfirmed(), items)

    def _calls(self, memory: Memory, changes: Difference) -> Iterator[tuple[Call, list[Change]]]:
        """Each call, with the changes that need no later one."""
        for part in changes.parts():
            memory.doubt(part)
            calls = list(self._catalog.calls(part))
            left = Counter(change.key for call in calls for change in call.changes)
            for some in chunked(calls, _CALLS_ANNOUNCED):
                memory.announce([change for call in some for change in call.changes])
                for call in some:
                    left.subtract(change.key for change in call.changes)
                    yield call, [change for change in call.changes if not left[change.key]]

    def _refusal(self, retired: int, known: int) -> str | None:
        share = self._context.settings.publish.max_retired
        if self._context.may_retire or retired <= max(_ALWAYS_ALLOWED, share * known):
            return None
        return (
            f"This would retire {retired:,} of the {known:,} items that {self._name} was sent "
            f"earlier. That is over the limit of {share:.0%}, so nothing was sent. If you intend "
            f"it, run `lineage publish {self._name} --allow-retire`."
        )

    def _send(self, memory: Memory, changes: Difference) -> PublishReport:
        report, whole = PublishReport(), Outcome({}, {})
        done: list[Change] = []
        saved_at, failures = time.monotonic(), 0
        try:
            for call, finished in self._calls(memory, changes):
                outcome, has_failed = self._send_one(call)
                whole.rejected.update(outcome.rejected)
                whole.kept.update(outcome.kept)
                if not has_failed:
                    report.requests.append(call.request)
                done += [change for change in finished if change.key not in whole.rejected]
                failures = failures + 1 if has_failed else 0
                if failures >= _FAILURES_IN_A_ROW:
                    raise Stop(f"{self._name} failed {failures} requests in a row.")
                if time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                    memory.remember(done)
                    done, saved_at = [], time.monotonic()
            self._take_back_strays(memory, changes, report, whole)
        except Stop as error:
            report.errors.append(str(error))
        finally:
            if done:
                memory.remember(done)
        report.errors += _some(f"{self._name} rejected", whole.rejected)
        report.warnings += _some(f"In {self._name}, this was left alone:", whole.kept)
        return report

    def _take_back_strays(
        self, memory: Memory, changes: Difference, report: PublishReport, whole: Outcome
    ) -> None:
        """Each item is sent again, as if its stray content were what the catalog last got."""
        for part in changes.strays():
            strays = [change for change in part if change.key not in whole.rejected]
            for change in strays:
                whole.kept.pop(change.key, None)  # It was taken for a person's.
            for call in self._catalog.calls(strays) if strays else ():
                # A rejection is no fault, since the stray content may never have arrived.
                outcome, has_failed = self._send_one(call)
                if has_failed:
                    raise Stop(f"{self._name} failed: {next(iter(outcome.rejected.values()))}")
                whole.kept.update(outcome.kept)
                report.requests.append(call.request)
            memory.forget(strays)

    def _send_one(self, call: Call) -> tuple[Outcome, bool]:
        """Also whether the server failed, as it would for any call."""
        try:
            return self._catalog.send(call), False
        except HttpError as error:
            if error.status in (400, 413, 422) and call.changes[1:]:
                return self._send_in_halves(call), False
            rejected = dict.fromkeys((change.key for change in call.changes), str(error))
            return Outcome(rejected), (error.status or 500) >= 500

    def _send_in_halves(self, call: Call) -> Outcome:
        """One bad item must not hold up its whole batch for ever."""
        middle, whole = len(call.changes) // 2, Outcome({}, {})
        for half in (call.changes[:middle], call.changes[middle:]):
            for each in self._catalog.calls(half):
                outcome, _ = self._send_one(each)
                whole.rejected.update(outcome.rejected)
                whole.kept.update(outcome.kept)
        return whole


def _some(opening: str, reasons: dict[str, str]) -> list[str]:
    lines = [f"{opening} {key} ({why.rstrip('.')})." for key, why in list(reasons.items())[:_SHOWN]]
    return lines + [f"And {len(reasons) - _SHOWN:,} more."] * (len(reasons) > _SHOWN)
