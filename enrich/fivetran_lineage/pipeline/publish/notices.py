"""What is worth telling, as of the last sync."""

from collections.abc import Collection, Iterator

from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.index import Index
from fivetran_lineage.integrations.notifiers.messages import Notice
from fivetran_lineage.integrations.publisher import Sources
from fivetran_lineage.pipeline.subjects import Subject
from fivetran_lineage.policies.findings import OPEN, Finding
from fivetran_lineage.policies.gaps import open_gaps, read_accepted
from fivetran_lineage.settings.notifications import Topic
from fivetran_lineage.store.store import Store
from fivetran_lineage.store.texts import Text, read_queue

_GAP_RULE = "no_new_gaps"


def violations(sources: Sources, topics: Collection[Topic]) -> Iterator[Notice]:
    findings = sources.store.read("findings", Finding)
    for finding in sorted(
        findings, key=lambda f: (f.path is None, f.rule, f.subject_id, f.finding_id)
    ):
        if finding.status != OPEN or (finding.rule == _GAP_RULE and "gaps" in topics):
            continue
        lines = (finding.message, finding.path and f"Path: {finding.path}", f"Fix: {finding.fix}")
        concerns = (sources.index.table_id_of(finding.subject_id), finding.exposure_id)
        yield Notice(
            finding.finding_id,
            f"{finding.rule}: {finding.subject_id}",
            "\n".join(filter(None, lines)),
            tuple(filter(None, concerns)),
        )


def gaps(sources: Sources) -> Iterator[Notice]:
    accepted = read_accepted(sources.project.directory)
    findings = sources.store.read("findings", Finding)
    waived = {f.subject_id for f in findings if f.rule == _GAP_RULE and f.status != OPEN}
    for gap in open_gaps(sources.index):
        if gap.key not in accepted and gap.subject_id not in waived:
            concerns = (sources.index.table_id_of(gap.subject_id),)
            yield Notice(digest("gap", gap.key), gap.subject_id, f"{gap.reason}.", concerns)


def reviews(store: Store, index: Index) -> Iterator[Notice]:
    lineage = {each[:2]: each.lineage_hash for each in store.read("subjects", Subject)}
    for text in read_queue(store):
        # With the lineage, since a stale text keeps its id however often its column changes.
        id = digest(text.description_id, text.text, lineage.get((text.subject_id, text.kind)))
        heading = f"{text.subject_id} ({text.kind.replace('_', ' ')})"
        concerns = (index.table_id_of(text.subject_id),)
        yield Notice(id, heading, _review_body(text), concerns, text.description_id, text.text)


def _review_body(text: Text) -> str:
    lines = (
        text.status == "stale" and "Its lineage has changed since this was approved.",
        text.flag and f"Take care: {text.flag}",
        f"Text: {text.text}",
        f"Id: {text.description_id}",
    )
    return "\n".join(line for line in lines if line)
