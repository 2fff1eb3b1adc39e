"""Schema changes, as evidence."""

from fivetran_lineage.analysis.diagnosis.findings import Evidence
from fivetran_lineage.fivetran.activity import Change

_HARMFUL = ("dropped", "retyped", "renamed", "altered", "hashed", "blocked", "disabled")


def is_harmful(change: Change) -> bool:
    return change.change_type.rpartition("_")[2] in _HARMFUL


def change_evidence(change: Change) -> Evidence:
    names = ".".join(filter(None, (change.destination_table, change.destination_column)))
    thing, _, verb = change.change_type.rpartition("_")
    subject = " ".join(filter(None, (thing.replace("_", " "), change.subject_id or names)))
    to_type = f" to {change.data_type}" if change.data_type and verb == "retyped" else ""
    return Evidence(change.detected_at, f"The {subject} was {verb}{to_type}.")
