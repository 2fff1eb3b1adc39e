"""A diagnosis as text."""

from collections.abc import Iterator, Sequence

from fivetran_lineage.analysis.diagnosis.findings import (
    Diagnosis,
    Evidence,
    Failure,
    Inquiry,
    Stale,
)
from fivetran_lineage.cli.output import say
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.reach import ARROW
from fivetran_lineage.io.wording import count, moment

_MOST_TABLES, _MOST_SUSPECTS = 10, 5


def print_diagnosis(found: Diagnosis, summary: str | None) -> None:
    blocks = [
        [summary] if summary else [],
        *map(_inquiry, found.incidents),
        *map(_failure, found.failures),
        *map(_stale, grouped(found.stale, lambda s: f"{s.stale_since} {s.reason}").values()),
        *([f"Unusual: {each.text}", f"  Do: {each.action}"] for each in found.anomalies),
        [*_totals(found), *(f"Note: {note}" for note in found.notes)],
    ]
    say("\n\n".join(filter(None, map("\n".join, blocks))))


def _failure(failure: Failure) -> Iterator[str]:
    subject = f"the connection {failure.name}" if failure.system == "fivetran" else failure.id
    when = f" at {moment(failure.failed_at)}" if failure.failed_at else ""
    over = f", and recovered at {moment(failure.recovered_at)}" if failure.recovered_at else ""
    yield f"Failed{when}{over}: {subject}"
    yield f"  Likely cause: {failure.cause.replace('_', ' ')}"
    yield from _evidence(failure.evidence, "    ")
    if failure.skipped:
        yield f"  Skipped: {_some(failure.skipped)}"
    yield f"  Do: {failure.action}"


def _stale(group: list[Stale]) -> Iterator[str]:
    since = f" since {moment(group[0].stale_since)}" if group[0].stale_since else ""
    yield f"Stale{since}, because {group[0].reason}:"
    exposures = [each for each in group if each.kind == Kind.EXPOSURE]
    tables = [each for each in group if each.kind != Kind.EXPOSURE]
    for each in exposures + tables[:_MOST_TABLES]:
        yield f"  {each.id}{_owner(each.owner)}"
    yield from _more(len(tables) - _MOST_TABLES)


def _inquiry(inquiry: Inquiry) -> Iterator[str]:
    symptom = f" ({inquiry.symptom})" if inquiry.symptom else ""
    yield f"Suspects for {inquiry.id}{symptom}:"
    yield from _evidence(inquiry.evidence, "  ")
    for rank, suspect in enumerate(inquiry.suspects[:_MOST_SUSPECTS], 1):
        cause = suspect.cause.replace("_", " ")
        yield f"  {rank}. {suspect.id}{_owner(suspect.owner)}: {cause}, score {suspect.score:.2f}"
        yield from _evidence(suspect.evidence, "     ")
        if len(suspect.path) > 1:
            yield f"     Path: {ARROW.join(suspect.path)}"
    yield from _more(len(inquiry.suspects) - _MOST_SUSPECTS)
    if not inquiry.suspects:
        start = f" Start with the data in {_some(inquiry.origins)}." if inquiry.origins else ""
        yield f"  Nothing on record upstream explains it.{start}"


def _evidence(evidence: Sequence[Evidence], indent: str) -> Iterator[str]:
    for each in evidence:
        yield f"{indent}{f'{moment(each.at)}  ' if each.at else ''}{each.text}"
        if each.by:
            yield f"{indent}  By {each.by}."
        if each.quote:
            yield f"{indent}  > {each.quote}"


def _totals(found: Diagnosis) -> Iterator[str]:
    failures = count(sum(not each.recovered_at for each in found.failures), "failure")
    exposures = sum(each.kind == Kind.EXPOSURE for each in found.stale)
    stale = f"{count(len(found.stale) - exposures, 'table')} and {count(exposures, 'exposure')}"
    yield f"{failures}, {stale} stale, {count(len(found.anomalies), 'unusual event')}."
    read = {"Fivetran's log up to": found.log_ends_at, "dbt's run of": found.dbt_ran_at}
    if parts := [f"{words} {moment(at)}" for words, at in read.items() if at]:
        yield f"From {', and '.join(parts)}."


def _owner(owner: str | None) -> str:
    return f"  ({owner})" if owner else ""


def _some(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - _MOST_TABLES:,} more" if len(ids) > _MOST_TABLES else ""
    return ", ".join(ids[:_MOST_TABLES]) + more


def _more(number: int) -> Iterator[str]:
    if number > 0:
        yield f"  and {number:,} more, which `--format json` lists"
