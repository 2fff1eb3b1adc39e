"""Records an incident's diagnosis as a note on its table or column."""

import logging
from collections.abc import Iterator, Mapping, Sequence

from fivetran_lineage.analysis.diagnosis.diagnose import diagnose
from fivetran_lineage.analysis.diagnosis.findings import Inquiry
from fivetran_lineage.analysis.diagnosis.job import last_run
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.integrations.readers.incidents import Incident
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.wording import moment
from fivetran_lineage.pipeline.review.remarks import MAX_LENGTH, Action, Remark, add_remark
from fivetran_lineage.web.live import Live

_MOST_SUSPECTS = 3

log = logging.getLogger(__name__)


def titled(vendors_id: str, incidents: Sequence[Incident]) -> dict[str, Incident]:
    """By the title of each one's note. Without the vendor's words, since they wait on disk."""
    return {
        f"Incident {digest(vendors_id, *each)[:8]}": each._replace(detail=None)
        for each in incidents
    }


def note_incidents(live: Live, incidents: Mapping[str, Incident]) -> None:
    """An incident is noted once, even if its note was withdrawn or its diagnosis has changed."""
    with live.open() as workspace:
        store, run = workspace.store, last_run(workspace, None, [])
        noted = {
            (author, reason.partition(":")[0])
            for author, reason in store.select("remarks", ["author", "reason"])
        }
        for title, incident in incidents.items():
            if (incident.system, title) in noted:
                continue
            try:
                inquiries = diagnose(workspace.records, run, [incident]).incidents
            except InputError:
                unknown = "%s reported %.200r, which the lineage does not have."
                log.warning(unknown, incident.system, ", ".join(incident.tables))
                continue
            with store.writing():
                for inquiry in inquiries:
                    add_remark(store, _note(title, incident, inquiry))
    live.refresh()


def _note(title: str, incident: Incident, inquiry: Inquiry) -> Remark:
    """Without the vendor's words or a log's, which can quote rows of data."""
    what = f"a {inquiry.symptom} problem" if inquiry.symptom else "a problem"
    when = f" at {moment(incident.at)}" if incident.at else ""
    text = "\n".join([f"{title}: {incident.system} reported {what}{when}.", *_suspects(inquiry)])
    clipped = text if len(text) <= MAX_LENGTH else f"{text[: MAX_LENGTH - 1]}…"
    return Remark(Action.NOTE, inquiry.id, None, None, clipped, incident.system)


def _suspects(inquiry: Inquiry) -> Iterator[str]:
    for rank, suspect in enumerate(inquiry.suspects[:_MOST_SUSPECTS], 1):
        owner = f" ({suspect.owner})" if suspect.owner else ""
        evidence = " ".join(each.text for each in suspect.evidence)
        yield f"Suspect {rank}: {suspect.id}{owner}, {suspect.cause.replace('_', ' ')}. {evidence}"
    if not inquiry.suspects:
        yield "Nothing on record upstream explains it."
        if inquiry.origins:
            yield f"Start with the data in {', '.join(inquiry.origins[:_MOST_SUSPECTS])}."
