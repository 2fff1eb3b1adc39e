"""Gathers an owner's notices into one message of plain text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fivetran_lineage.io.wording import count
from fivetran_lineage.settings.notifications import Topic

_MOST_ENTRIES = 20
_LONGEST_SUBJECT, _LONGEST_HEADING, _LONGEST_BODY, _LONGEST_FOOTER = 150, 300, 2_500, 700
#: Control characters, halves of surrogate pairs, and marks that reorder what is shown.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
#: For each topic, its noun and where to read more.
_WORDS: dict[Topic, tuple[str, str]] = {
    "violations": ("policy violation", "`lineage check` and lineage__findings list them all."),
    "schema_changes": ("schema change", "lineage__schema_changes lists them all."),
    "gaps": ("new lineage gap", "lineage__gaps lists them all."),
    "reviews": ("review request", "Decide with `lineage review`, or see lineage__review_queue."),
}


class Notice(NamedTuple):
    #: The same for as long as the matter stands.
    notice_id: str
    heading: str
    body: str
    #: The tables and exposures whose owners are to hear of it.
    concerns: tuple[str, ...]
    description_id: str | None = None
    #: The text that awaits review.
    draft: str | None = None
    #: The ids of the other drafts that a decision on it decides too.
    twins: tuple[str, ...] = ()


class Envelope(NamedTuple):
    topic: Topic
    address: str
    #: The names of the owners, or nothing.
    owner: str


class Paragraph(NamedTuple):
    heading: str
    body: str


class Message(NamedTuple):
    #: Unique, so that a ticket can be found again if the answer to its creation is lost.
    key: str
    envelope: Envelope
    #: Those that count as told by it. It may show only the first.
    notices: Sequence[Notice]
    paragraphs: list[Paragraph]
    footer: str
    #: Whether resolving its ticket approves its drafts.
    approves: bool

    @property
    def title(self) -> str:
        """It holds no text of the user's."""
        number = len(self.notices)
        return count(number, _WORDS[self.envelope.topic][0])

    @property
    def subject(self) -> str:
        owner = self.envelope.owner and f" for {self.envelope.owner}"
        return _clipped(one_line(f"Lineage: {self.title}{owner}"), _LONGEST_SUBJECT)

    @property
    def text(self) -> str:
        return "\n\n".join([*map("\n".join, self.paragraphs), self.footer])


def compose(
    key: str,
    envelope: Envelope,
    notices: Sequence[Notice],
    room: int,
    sent_from: str,
    approve_on: Sequence[str],
) -> Message:
    """Its text has at most `room` characters."""
    paragraphs = _paragraphs(notices, room - _LONGEST_FOOTER)
    rest, approves = (
        len(notices) - len(paragraphs),
        envelope.topic == "reviews" and bool(approve_on),
    )
    lines = []
    if approves:
        notices = notices[: len(paragraphs)]
        lines.append(
            f"Resolving this as {' or '.join(approve_on)} approves these texts in your name. "
            "To leave one out, delete it from this description first."
        )
    if rest:
        lines.append(f"{rest:,} more {'will follow this ticket' if approves else 'not shown'}.")
    lines += [_WORDS[envelope.topic][1], f"From {sent_from}."]
    footer = _clipped(printable("\n".join(lines)), _LONGEST_FOOTER)
    return Message(key, envelope, notices, paragraphs, footer, approves)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def _paragraphs(notices: Sequence[Notice], room: int) -> list[Paragraph]:
    paragraphs = []
    for notice in notices[:_MOST_ENTRIES]:
        heading = _clipped(one_line(notice.heading), _LONGEST_HEADING)
        body = _clipped(printable(notice.body), _LONGEST_BODY)
        room -= len(f"{heading}\n{body}\n\n")
        if room < 0:
            break
        paragraphs.append(Paragraph(heading, body))
    return paragraphs


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", "\n".join(text.splitlines()))


def _clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
