"""A change, and its effects."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple


class ChangeType(StrEnum):
    DROP = "drop"
    RENAME = "rename"
    RETYPE = "retype"
    #: A column gets other values, or a table other rows.
    VALUES = "values"
    #: Fivetran no longer syncs a table.
    STOP = "stop"
    #: These two alter no value.
    ADD = "add"
    CONFIG = "config"


class Change(NamedTuple):
    id: str
    type: str
    #: The new type or name.
    to: str | None = None


class Effect(StrEnum):
    """From the worst to the mildest."""

    BREAKS = "breaks"
    UNKNOWN = "unknown"
    CHANGES = "changes"


class Affected(NamedTuple):
    id: str
    #: column, table, test, metric or exposure.
    kind: str
    effect: str
    hops: int
    reason: str
    path: list[str]
    owner: str | None
    name: str
    #: True if its own SQL or config would fail, so that it is what needs an edit.
    needs_edit: bool


class NewPii(NamedTuple):
    column_id: str
    pii_class: str
    pii_handling: str
    exposures: list[str]


@dataclass
class Impact:
    changes: list[Change]
    affected: list[Affected]
    #: SQL that would keep the readers working.
    mitigations: list[str] = field(default_factory=list)
    #: These three come from comparing manifests.
    new_pii: list[NewPii] = field(default_factory=list)
    selector: str | None = None
    #: What could not be judged, each with the reason.
    unjudged: list[str] = field(default_factory=list)

    @property
    def owners(self) -> dict[str, list[str]]:
        owners: dict[str, list[str]] = {}
        for each in self.affected:
            if each.owner and each.kind != "column":
                owners.setdefault(each.owner, []).append(each.id)
        return dict(sorted(owners.items()))

    def facts_for_prose(self) -> dict[str, object]:
        tables = [(a.effect, a.kind, a.name, a.reason) for a in self.affected if a.kind != "column"]
        return self.as_json() | {"affected": tables}

    def as_json(self) -> dict[str, object]:
        return {
            "changes": [change._asdict() for change in self.changes],
            "affected": [each._asdict() for each in self.affected],
            "owners": self.owners,
            "mitigations": self.mitigations,
            "new_pii": [pii._asdict() for pii in self.new_pii],
            "selector": self.selector,
            "unjudged": self.unjudged,
        }
