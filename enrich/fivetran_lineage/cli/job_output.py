"""What each step of the job prints. With JSON on stdout, only the warnings remain."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from fivetran_lineage.cli.output import (
    SHOWN,
    print_json,
    say,
    warn,
    warn_each,
    write_document,
)
from fivetran_lineage.io.wording import count

if TYPE_CHECKING:
    from fivetran_lineage.pipeline.apply.report import ApplyReport
    from fivetran_lineage.pipeline.describe.describe import DescribeReport, Estimate
    from fivetran_lineage.pipeline.sync.fivetran import FivetranReport
    from fivetran_lineage.pipeline.sync.job import SyncReport


def sync_json(report: "SyncReport") -> dict[str, object]:
    counts = ("models", "columns", "edges", "edges_added", "edges_removed", "gaps", "pii_columns")
    others = ("findings", "moved", "orphaned", "error")
    return {name: getattr(report, name) for name in (*counts, *others)} | {
        "fivetran": report.fivetran and _fivetran_json(report.fivetran),
        "ingested": list(map(asdict, report.ingested)),
        "warnings": _sync_warnings(report),
    }


def _fivetran_json(report: "FivetranReport") -> dict[str, object]:
    return asdict(report.matches) | {
        "skipped_connections": report.api_skipped,
        "blocked_with_old_values": report.blocked_with_old_values,
        "schema_changes": report.schema_changes,
    }


def _sync_warnings(report: "SyncReport") -> list[str]:
    return [*report.warnings, *(report.fivetran.warnings if report.fivetran else ())]


def print_sync(report: "SyncReport", as_json: bool) -> None:
    if not as_json:
        traced, constant, gaps = report.columns.values()
        _line(
            "dbt",
            f"{count(report.models, 'model')}: {count(traced, 'column')} traced, "
            f"{constant:,} constant, {gaps:,} not traced",
        )
        if report.main_gap_reason:
            _line("", f"Most common gap: {report.main_gap_reason}")
        if report.fivetran:
            _print_fivetran(report.fivetran)
        for read in (each for each in report.ingested if each.edges or not each.errors):
            traced_here = f"{count(read.traced_columns, 'column')} traced"
            _line("Ingested", f"{read.origin}: {traced_here}, {count(read.gaps, 'gap')}")
        _line(
            "Store",
            f"{count(report.edges, 'edge')} ({report.edges_added:,} added, "
            f"{report.edges_removed:,} removed), {count(report.gaps, 'gap')}, "
            f"{count(report.pii_columns, 'column')} with personal data",
        )
        if report.moved:
            _line(
                "Moved",
                f"{count(report.moved, 'id')} changed by a rename or a move, and the decisions "
                "followed",
            )
        if report.orphaned:
            _line("Orphaned", f"{count(report.orphaned, 'decision')}: see `lineage review list`")
        if report.findings:
            _line("Policies", f"{count(report.findings, 'finding')}: see `lineage check`")
    for warning in _sync_warnings(report):
        warn(warning)


def _print_fivetran(report: "FivetranReport") -> None:
    matches = report.matches
    columns = count(sum(matches.matched_columns.values()), "column")
    _line(
        "Fivetran",
        f"{matches.matched_tables:,} of {count(matches.source_tables, 'source table')} matched, "
        f"with {columns}"
        + (f" ({_tally(matches.matched_columns)})" if matches.matched_columns else ""),
    )
    unmatched = {"table": matches.unmatched_tables, "column": matches.unmatched_columns}
    for noun, reasons in unmatched.items():
        if reasons:
            example, reason = matches.main_reason(reasons)
            _line("", f"{count(len(reasons), noun)} unmatched, such as {example}: {reason}")
    if report.schema_changes:
        _line("", f"New in lineage__schema_changes: {_tally(report.schema_changes)}")
    for hint in report.hints:
        _line("", hint)


def _tally(numbers: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in numbers.items())


def print_describe(report: "DescribeReport", as_json: bool) -> None:
    if not as_json:
        authors = f"{report.drafted_by_rules:,} by rules"
        if report.model:
            requests = count(report.llm_requests, "request")
            authors = f"{report.drafted_by_llm:,} by {report.model} in {requests}, {authors}"
        else:
            authors += " (LINEAGE_MODEL is not set)"
        if report.drafted_from_docs:
            authors += f", {report.drafted_from_docs:,} from docs upstream"
        _line("Drafts", f"{authors}; {report.awaiting_review:,} await review")
        if report.inheriting_columns:
            _line("", f"{count(report.inheriting_columns, 'column')} inherit a description")
    if report.flagged:
        warn(
            f"Flagged {count(report.flagged, 'draft')} in which the LLM names something that was "
            "not in its prompt, and may have made it up."
        )
    if report.over_budget:
        warn(
            "The limit on LLM requests or tokens was reached, with "
            f"{count(report.over_budget, 'text')} left. The next run goes on from there."
        )
    warn_each(report.warnings)
    if report.failures and not report.error:
        warn_each(f"No LLM text for {f['subject_id']}: {f['reason']}." for f in report.failures)
    if report.invented:
        names = ", ".join(report.invented[:SHOWN])
        warn(f"The LLM described {count(len(report.invented), 'name')} that it made up: {names}.")


def print_estimate(estimate: "Estimate", as_json: bool) -> None:
    if as_json:
        print_json(estimate._asdict())
        return
    say(
        f"{estimate.model or 'An LLM'} would be asked for {count(estimate.texts, 'text')} in "
        f"{count(estimate.llm_requests, 'request')}: about {estimate.input_tokens:,} tokens in, "
        f"and {estimate.output_tokens:,} out. Retries would add to that."
    )


def print_apply(report: "ApplyReport", as_json: bool) -> None:
    summary = (
        f"{count(report.comments_written, 'comment')} written, "
        f"{report.comments_removed:,} removed; "
        f"{count(report.tags_set, 'tag')} set, {report.tags_removed:,} removed"
    )
    if report.dry_run and not as_json:
        for statement in report.statements:
            write_document(f"{statement};")
        say(f"Dry run. A real run would report: {summary}.", err=True)
    elif not as_json:
        _line("Applied", summary)
    warn_each(
        f"{id} has a comment that someone else wrote, which was kept." for id in report.left_alone
    )
    warn_each(
        f"{tag} has a value that someone else set, which was kept."
        for tag in report.tags_left_alone
    )
    warn_each(report.warnings)
    warn_each(f"{id} was not changed: {message}" for id, message in report.failures.items())


def _line(label: str, text: str) -> None:
    say(f"{label:<9} {text}")
