"""The parts of a diagnosis. Their fields are the keys of its JSON."""

from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True)
class Evidence:
    at: datetime | None
    #: Our own words, with names and numbers only.
    text: str
    #: Another system's words, redacted. They are never sent to a language model.
    quote: str | None = None
    #: Who made the change, and how. A language model is not sent this either.
    by: str | None = None


@dataclass
class Failure:
    system: str
    #: A Fivetran connection's id, or the id of a table or test.
    id: str
    name: str
    status: str
    failed_at: datetime | None
    cause: str
    evidence: list[Evidence]
    action: str
    recovered_at: datetime | None = None
    #: What dbt did not build because of it.
    skipped: list[str] = field(default_factory=list)
    #: The tables and exposures downstream.
    affected: list[str] = field(default_factory=list)


@dataclass
class Stale:
    id: str
    kind: str
    owner: str | None
    last_synced_at: datetime | None
    stale_since: datetime | None
    reason: str


@dataclass
class Anomaly:
    #: "row_count", "write_duration", "sync_duration" or "late_sync".
    kind: str
    #: A table's id, or a connection's.
    id: str
    connection_id: str
    at: datetime
    #: In rows or in seconds.
    value: float
    usual: float
    text: str
    action: str


@dataclass
class Suspect:
    id: str
    #: From 0 to 1. It orders the suspects, and is no probability.
    score: float
    cause: str
    #: From the suspect down to the incident.
    path: list[str]
    owner: str | None
    evidence: list[Evidence]


@dataclass
class Inquiry:
    """An incident, with its suspects."""

    reported_by: str
    id: str
    symptom: str | None
    evidence: list[Evidence]
    suspects: list[Suspect]
    #: Where its data enters the graph, for when nothing on record explains it.
    origins: list[str]


@dataclass
class Diagnosis:
    log_ends_at: datetime | None
    dbt_ran_at: datetime | None
    failures: list[Failure]
    stale: list[Stale]
    anomalies: list[Anomaly]
    incidents: list[Inquiry]
    #: What could not be looked at.
    notes: list[str]
