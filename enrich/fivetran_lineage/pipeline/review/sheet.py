"""The review queue as a CSV file that a steward fills in."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.sheets import read_sheet, write_sheet
from fivetran_lineage.pipeline.review.decisions import Decision, ReviewSession
from fivetran_lineage.pipeline.review.queue import Choice, Queue
from fivetran_lineage.store.store import Store
from fivetran_lineage.store.texts import AWAITING, UNDO, Text

_APPROVE = ("approve", "approved", "edit", "edited", "yes", "y")
_REJECT = ("reject", "rejected", "no", "n")
_SHOWN = ("description_id", "subject_id", "kind", "status", "author", "text", "suggestion", "flag")
_TWINS_SHOWN = 20
_MORE = re.compile(r", and \d+ more$")
_REQUIRED = ("description_id", "decision")

#: A spreadsheet writes `?` for each letter that its code page lacks, and the rest may be ASCII.
_LOST_LETTERS = re.compile(r"\?{2,}\s+\?{2,}|\?{4,}|[^\W\d]\?+[^\W\d]+\b(?![=\w])|\ufffd")


class Imported(NamedTuple):
    recorded: int
    #: The rows whose draft was replaced, or decided otherwise, since the export.
    skipped_rows: list[int]


def export_queue(store: Store, path: Path, choice: Choice) -> int:
    if path.is_file() and path.stat().st_size:
        _protect_unsaved_work(store, path)
    items = Queue(store, choice).items
    rows = (
        [*(getattr(text, name) or "" for name in _SHOWN), "", "", _listed(twins)]
        for text, twins in items
    )
    write_sheet(path, [*_SHOWN, "decision", "note", "also_for"], rows)
    return len(items)


def _listed(twins: Sequence[Text]) -> str:
    more = [f"and {len(twins) - _TWINS_SHOWN} more"] * (len(twins) > _TWINS_SHOWN)
    return ", ".join([*(twin.subject_id for twin in twins[:_TWINS_SHOWN]), *more])


def import_decisions(store: Store, path: Path, reviewer: str, skip_changed: bool) -> Imported:
    rows = read_sheet(path, _REQUIRED)
    with store.writing():
        sheet = _Sheet(session := ReviewSession(store), path, rows)
        if sheet.changed_rows and not skip_changed:
            raise InputError(
                f"{path}, row {sheet.changed_rows[0]}: its draft has changed since the export "
                f"({len(sheet.changed_rows)} in all). Nothing was imported. "
                "--skip-changed imports the other rows."
            )
        for decision in sheet.decisions.values():
            session.add(decision, reviewer)
        return Imported(session.save(), sheet.changed_rows)


def _protect_unsaved_work(store: Store, path: Path) -> None:
    try:
        sheet = _Sheet(ReviewSession(store), path, read_sheet(path, _REQUIRED))
    except InputError:
        raise InputError(
            f"{path} already exists, and would be overwritten. Name another file."
        ) from None
    if sheet.decisions or sheet.changed_rows:
        raise InputError(
            f"{path} holds decisions that were not imported yet. Import it first, or name another "
            "file."
        )


class _Sheet:
    """The decisions in a file that the store does not have yet."""

    def __init__(
        self, session: ReviewSession, path: Path, rows: Iterable[tuple[int, dict[str, str]]]
    ) -> None:
        self._session, history = session, session.history
        self._drafted = history.left | history.drafts
        self._recorded: dict[tuple[str, bool], list[list[str]]] = {}
        for review in (each for each in history.all_reviews if each.decision != UNDO):
            text = review.edited_text or self._drafted[review.description_id].text
            key = (review.description_id, review.decision == "approve")
            self._recorded.setdefault(key, []).append(text.split())
        self.decisions: dict[str, Decision] = {}
        self.changed_rows: list[int] = []
        for number, row in rows:
            self._add(row, number, f"{path}, row {number}: ")

    def _add(self, row: dict[str, str], number: int, place: str) -> None:
        id, status = row["description_id"].lower(), row.get("status", "").lower()
        text = self._session.texts.get(id)
        if draft := self._session.passed_over(id):
            text = Text(id, *draft[1:3], "pending", draft.author, draft.text, None, None, None)
        exported_as = (status,) if status in AWAITING else AWAITING
        is_as_exported = bool(text and text.status in exported_as)
        is_edited = bool(text and "text" in row and row["text"].split() != text.text.split())
        approve = _verdict(row["decision"].lower(), status, place)
        if approve is None:
            if is_edited and is_as_exported:
                raise InputError(
                    f"{place}The text was changed, but there is no decision. To use your text, "
                    "write approve in the `decision` column."
                )
        elif is_as_exported or id not in self._drafted:
            wording = row["text"] if approve and is_edited else None
            if wording and text and _is_garbled(wording, text.text):
                raise InputError(
                    f"{place}Some letters of the text have become '?', as happens in a code page "
                    'that lacks them. Type them again, and save the file as "CSV UTF-8" or .xlsx.'
                )
            among = self._twins_named(id, row.get("also_for"))
            decision = Decision(id, approve, wording, row.get("note") or None, place, among)
            if self.decisions.setdefault(id, decision)[:3] != decision[:3]:
                raise InputError(
                    f"{place}An earlier row decides {id} differently. Keep one of them."
                )
        elif not self._was_imported(id, approve, row.get("text")):
            self.changed_rows.append(number)

    def _twins_named(self, id: str, cell: str | None) -> set[str] | None:
        """A twin that was drafted since the export is not the row's to decide."""
        if cell is None or _MORE.search(cell):
            return None
        twins = self._session.twins.get(id, ())
        return {twin.description_id for twin in twins if f", {twin.subject_id}, " in f", {cell}, "}

    def _was_imported(self, id: str, approve: bool, text: str | None) -> bool:
        texts = self._recorded.get((id, approve), [])
        return text.split() in texts if approve and text is not None else bool(texts)


def _is_garbled(edit: str, draft: str) -> bool:
    pairs = zip(edit, draft, strict=False)
    if len(edit) == len(draft) and any(new == "?" and not old.isascii() for new, old in pairs):
        return True
    if not edit.isascii() and "\ufffd" not in edit:
        return False
    words = " ".join(word for word in edit.split() if "/" not in word and word not in draft)
    return bool(_LOST_LETTERS.search(words))


def _verdict(decision: str, status: str, place: str) -> bool | None:
    # The sheet only ever holds waiting texts, so any other status is the steward's word.
    word = decision or (status if status not in AWAITING else "")
    if word and word not in (*_APPROVE, *_REJECT):
        raise InputError(f"{place}The decision is '{word}'. Write approve, reject or nothing.")
    return word in _APPROVE if word else None
