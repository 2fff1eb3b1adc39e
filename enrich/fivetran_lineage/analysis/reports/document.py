"""A report, before it has a format."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.model import Gap
from fivetran_lineage.io.wording import count

Cell = str | int | float | None


class Request(NamedTuple):
    #: The columns, tables or exposures that the person named.
    subjects: tuple[str, ...]
    since: date
    until: date

    def covers(self, moment: datetime | None) -> bool:
        return moment is not None and self.since <= moment.date() <= self.until


@dataclass
class Diagram:
    labels: dict[str, str]
    arrows: list[tuple[str, str]]
    #: The boxes that stand out.
    marked: list[str] = field(default_factory=list)


@dataclass
class Section:
    title: str
    text: str = ""
    headings: tuple[str, ...] = ()
    rows: list[list[Cell]] = field(default_factory=list)
    diagram: Diagram | None = None
    code: str = ""
    language: str = ""


@dataclass
class Body:
    title: str
    sections: list[Section]
    #: The tables that it is about, whose coverage and gaps it states. None is all of them.
    scope: set[str] | None = None
    period: tuple[date, date] | None = None


@dataclass
class Report:
    kind: str
    title: str
    synced_on: date | None
    period: tuple[date, date] | None
    date: date
    columns: int
    traced: int
    gaps: list[Gap]
    sections: list[Section]
    approved_by: str | None = None
    approved_at: datetime | None = None
    #: By a language model.
    summary: str | None = None

    @property
    def fingerprint(self) -> str:
        """Of all that it states but today's date. An approval is of this."""
        stated = [self.title, self.period, self.columns, self.traced, self.gaps, self.summary]
        return digest(json.dumps([stated, list(map(asdict, self.sections))], default=str))[:12]

    @property
    def status(self) -> str:
        if self.approved_at:
            return f"Approved by {self.approved_by} on {self.approved_at:%Y-%m-%d}"
        return "Draft, not approved"

    @property
    def about(self) -> list[tuple[str, str]]:
        period = [("Period", "{} to {}".format(*self.period))] if self.period else []
        gaps = count(len(self.gaps), "gap")
        return [
            ("Status", f"{self.status} ({self.fingerprint})"),
            ("Date", f"{self.date}, from the sync of {self.synced_on}"),
            *period,
            ("Coverage", f"{self.traced:,} of {self.columns:,} columns traced, with {gaps}"),
        ]

    @property
    def all_sections(self) -> list[Section]:
        summary = [Section("Summary, by a language model", self.summary)] if self.summary else []
        about = "These could not be traced, so the report may miss what lies upstream of them."
        return [*summary, *self.sections, listing("Gaps", about, ("Where", "Why"), self.gaps)]


def listing(
    title: str, text: str, headings: Sequence[str], rows: Iterable[Sequence[object]]
) -> Section:
    return Section(title, text, tuple(headings), [list(map(_cell, row)) for row in rows])


def joined(items: Iterable[object]) -> str:
    return ", ".join(sorted({str(item) for item in items if item}))


def _cell(value: object) -> Cell:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, Decimal | float):
        return round(float(value), 2)
    return value if isinstance(value, int | None) else str(value)
