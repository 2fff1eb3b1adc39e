"""Puts write-backs on record. That comes before the write, so that none can go unrecorded."""

from collections.abc import Collection, Iterable, Sequence

from more_itertools import sliced

from fivetran_lineage.pipeline.apply.report import ApplyReport
from fivetran_lineage.store.audit_log import Event, record
from fivetran_lineage.store.store import Store

#: A subject's id, the name of a tag or "comment", and the new value. None removes it.
Write = tuple[str, str, str | None]
#: Few enough for any warehouse to hold in one value, even if each is a long comment.
_WRITES_PER_ENTRY = 200


def log_writes(store: Store, place: str, writes: Sequence[Write]) -> None:
    record(store, (_event(place, part) for part in sliced(writes, _WRITES_PER_ENTRY)))


def log_failures(store: Store, report: ApplyReport) -> None:
    failures = report.failures.items()
    record(store, (Event("write_back_failed", [id], {"error": why}) for id, why in failures))


def log_withdrawn(store: Store, ids: Collection[str]) -> None:
    """For writes that are on record already, and were then not made."""
    if ids:
        why = "It was changed by someone else during the run, and was left as it is."
        record(store, [Event("write_back_failed", sorted(ids), {"error": why})])


def _event(place: str, writes: Iterable[Write]) -> Event:
    by_subject: dict[str, dict[str, str | None]] = {}
    for id, name, value in writes:
        by_subject.setdefault(id, {})[name] = value
    return Event("write_back", list(by_subject), {"to": place, "values": by_subject})
