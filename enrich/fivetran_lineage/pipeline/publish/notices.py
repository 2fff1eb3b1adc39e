"""What is worth telling, as of the last sync."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import NamedTuple

from fivetran_lineage.analysis.impact.of_schema_changes import NEWS_FOR, ChangeImpact, change_key
from fivetran_lineage.analysis.texts.subjects import Subject
from fivetran_lineage.fivetran.activity import author
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.ids import split_column_id
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.notifiers.messages import Notice
from fivetran_lineage.integrations.publisher import PublishContext
from fivetran_lineage.pipeline.review.queue import Choice, Queue
from fivetran_lineage.policies.findings import OPEN, Finding
from fivetran_lineage.policies.gaps import open_gaps, read_accepted
from fivetran_lineage.settings.notifications import Topic
from fivetran_lineage.store.store import Store, now
from fivetran_lineage.store.texts import Text

_GAP_RULE = "no_new_gaps"
_NAMES_SHOWN = 5


def violations(context: PublishContext, topics: Collection[Topic]) -> Iterator[Notice]:
    findings = context.store.read("findings", Finding)
    for finding in sorted(
        findings, key=lambda f: (f.path is None, f.rule, f.subject_id, f.finding_id)
    ):
        if finding.status != OPEN or (finding.rule == _GAP_RULE and "gaps" in topics):
            continue
        lines = (finding.message, finding.path and f"Path: {finding.path}", f"Fix: {finding.fix}")
        concerns = (context.index.table_id_of(finding.subject_id), finding.exposure_id)
        yield Notice(
            finding.finding_id,
            f"{finding.rule}: {finding.subject_id}",
            "\n".join(filter(None, lines)),
            tuple(filter(None, concerns)),
        )


def gaps(context: PublishContext) -> Iterator[Notice]:
    accepted = read_accepted(context.project.directory)
    findings = context.store.read("findings", Finding)
    waived = {f.subject_id for f in findings if f.rule == _GAP_RULE and f.status != OPEN}
    for gap in open_gaps(context.index):
        if gap.key not in accepted and gap.subject_id not in waived:
            concerns = (context.index.table_id_of(gap.subject_id),)
            yield Notice(digest("gap", gap.key), gap.subject_id, f"{gap.reason}.", concerns)


def reviews(store: Store, index: Index) -> Iterator[Notice]:
    lineage = {each[:2]: each.lineage_hash for each in store.read("subjects", Subject)}
    for text, twins in Queue(store, Choice()).items:
        # With the lineage, since a stale text keeps its id however often its column changes.
        id = digest(text.description_id, text.text, lineage.get((text.subject_id, text.kind)))
        heading = f"{text.subject_id} ({text.kind.replace('_', ' ')})"
        concerns = tuple(index.table_id_of(each.subject_id) for each in (text, *twins))
        body = _review_body(text, len(twins))
        others = tuple(twin.description_id for twin in twins)
        yield Notice(id, heading, body, concerns, text.description_id, text.text, others)


def _review_body(text: Text, twins: int) -> str:
    lines = (
        text.status == "stale" and "Its lineage has changed since this was approved.",
        text.flag and f"Take care: {text.flag}",
        f"Text: {text.text}",
        twins and f"This also decides the same draft in other tables: {twins}",
        f"Id: {text.description_id}",
    )
    return "\n".join(line for line in lines if line)


class _Change(NamedTuple):
    detected_at: datetime
    change_id: str
    change_type: str
    subject_id: str | None
    connection_name: str | None
    source_schema: str | None
    source_table: str | None
    source_column: str | None
    destination_schema: str | None
    destination_table: str | None
    destination_column: str | None
    data_type: str | None
    detail: str | None
    changed_by: str | None
    changed_via: str | None

    @property
    def subject(self) -> str:
        landed = (self.destination_schema, self.destination_table, self.destination_column)
        source = (self.source_schema, self.source_table, self.source_column)
        names = (self.connection_name, *(source if any(source) else landed))
        return self.subject_id or ".".join(filter(None, names))


def schema_changes(context: PublishContext) -> list[Notice]:
    """Those with the most downstream come first."""
    of_schemas = "change_type <> 'scratch_column' and reported_by <> 'audit_trail'"
    changes = context.store.read("lineage__schema_changes", _Change, of_schemas)
    since, notices = now() - NEWS_FOR, []
    stored = context.store.read("change_impacts", ChangeImpact, "kind <> 'test'")
    impacts = grouped(stored, lambda each: each.change_key)
    times: Counter[tuple[str, str]] = Counter()
    for change in sorted(changes, key=lambda change: change[:2]):
        # Not `change_id`, which is another once Fivetran reports what a sync had found first.
        what = (change.subject, change.change_type)
        times[what] += 1
        if change.detected_at >= since:
            notices.append(
                _notice(
                    context.index,
                    change,
                    digest(*what, times[what]),
                    impacts.get(change_key(*what), []),
                )
            )
    return sorted(notices, key=lambda notice: -len(notice.concerns))


def _notice(index: Index, change: _Change, id: str, impacts: list[ChangeImpact]) -> Notice:
    home = change.subject
    if change.subject_id and change.destination_column:
        home = split_column_id(change.subject_id)[0]
    affected = sorted({each.affected_id for each in impacts} & index.graph.tables.keys() - {home})
    breaking = sorted({i.affected_id for i in impacts if i.effect == "breaks"} & set(affected))
    by = author(change.changed_by, change.changed_via)
    lines = (
        f"Seen on {change.detected_at:%Y-%m-%d}, in the connection {change.connection_name}.",
        by and f"By {by}.",
        change.data_type and f"Type: {change.data_type}",
        change.detail and f"Detail: {change.detail}",
        breaking and f"Breaks: {_names(index, breaking)}",
        affected and f"Downstream: {_names(index, affected)}",
    )
    heading = f"{change.change_type.replace('_', ' ').capitalize()}: {change.subject}"
    return Notice(id, heading, "\n".join(line for line in lines if line), (home, *affected))


def _names(index: Index, ids: list[str]) -> str:
    tables = sorted((index.graph.tables[id] for id in ids), key=lambda t: t.kind != Kind.EXPOSURE)
    more = f" and {len(ids) - _NAMES_SHOWN:,} more" if len(ids) > _NAMES_SHOWN else ""
    return ", ".join(table.name for table in tables[:_NAMES_SHOWN]) + more
