"""Changes to schemas and connections, as evidence."""

from fivetran_lineage.analysis.diagnosis.findings import Evidence
from fivetran_lineage.fivetran.activity import Change, author

_HARMFUL = ("dropped", "retyped", "renamed", "altered", "hashed", "blocked", "disabled")


def is_harmful(change: Change) -> bool:
    return change.change_type.rpartition("_")[2] in _HARMFUL


def is_edit(change: Change) -> bool:
    """Of a connection's settings. Pausing it, or giving someone access, makes no sync go wrong."""
    only_pauses = change.detail in (None, "paused") and change.change_type != "connection_edited"
    return change.is_of_connection and not only_pauses


def connection_evidence(change: Change, name: str) -> Evidence:
    verb = change.change_type.removeprefix("connection_")
    settings = f" ({change.detail})" if change.detail and change.detail != "paused" else ""
    by = author(change.changed_by, change.changed_via)
    return Evidence(change.detected_at, f"The connection {name} was {verb}{settings}.", by=by)


def change_evidence(change: Change) -> Evidence:
    names = ".".join(filter(None, (change.destination_table, change.destination_column)))
    thing, _, verb = change.change_type.rpartition("_")
    subject = " ".join(filter(None, (thing.replace("_", " "), change.subject_id or names)))
    to_type = f" to {change.data_type}" if change.data_type and verb == "retyped" else ""
    by = author(change.changed_by, change.changed_via)
    return Evidence(change.detected_at, f"The {subject} was {verb}{to_type}.", by=by)
