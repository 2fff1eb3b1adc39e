"""Takes in the decisions that stewards have inserted in SQL. A bad row costs that row only."""

import re
from functools import partial
from typing import NamedTuple

from fivetran_lineage.graph.index import grouped
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.pipeline.review.decisions import Decision, ReviewSession
from fivetran_lineage.store.store import Store, now
from fivetran_lineage.store.texts import STEWARD

#: Stewards read the table itself, so it is changed in place. An outcome therefore starts with the
#: run that gave it, until that run is known to have committed.
_UNSETTLED = "outcome like 'run %: %'"


class _Row(NamedTuple):
    description_id: str | None
    decision: str | None
    reviewer: str | None
    seen_text: str | None
    edited_text: str | None
    note: str | None


def take_sql_decisions(store: Store) -> list[str]:
    """Returns a message for each that was refused."""
    if store.select("decisions", ["count(*)"], f"outcome is null or {_UNSETTLED}") == [(0,)]:
        return []
    literal, update = store.warehouse.literal, partial(store.update_in_place, "decisions")
    with store.writing():
        _settle(store)
        run = f"run {store.run_id}: "
        claimed = f"outcome = '{run}recorded'"
        # Claimed first, so that a row which is inserted meanwhile waits for the next run.
        update(f"{claimed}, taken_at = {store.warehouse.timestamp(now())}", "outcome is null")
        rows = store.read("decisions", _Row, claimed)
        session, refusals = ReviewSession(store), dict[_Row, str]()
        for of_draft in grouped(rows, lambda row: _word(row.description_id)).values():
            refusals |= _take(session, of_draft)
        session.save()
        for row, why in refusals.items():
            same = (store.long_texts.holds(*each) for each in row._asdict().items())
            update(f"outcome = {literal(f'{run}refused: {why}')}", " and ".join([claimed, *same]))
    _settle(store)
    return [
        f"The decision in SQL on '{row[0]}' was refused: {why}" for row, why in refusals.items()
    ]


def _settle(store: Store) -> None:
    """The outcomes of a run that committed stand. The rows of one that never will wait again."""
    outcomes = store.select("decisions", ["distinct outcome"], _UNSETTLED)
    starts = {found for (text,) in outcomes for found in re.findall(r"^(run (\d+): )", text)}
    is_abandoned = store.unfinished_runs() if starts else {}
    for start, run in starts:
        of_run = f"outcome like '{start}%'"
        if int(run) not in is_abandoned:
            store.update_in_place(
                "decisions", f"outcome = substring(outcome, {len(start) + 1})", of_run
            )
        elif is_abandoned[int(run)]:
            store.update_in_place("decisions", "outcome = null, taken_at = null", of_run)


def _take(session: ReviewSession, rows: list[_Row]) -> dict[_Row, str]:
    """Decides one draft. Returns why each row that was refused was."""
    refusals = {}
    for row in rows:
        try:
            _check(session, row)
        except InputError as error:
            refusals[row] = str(error)
    valid = sorted(set(rows) - refusals.keys(), key=str)
    try:
        if len({(_word(row.decision), row.edited_text) for row in valid}) > 1:
            raise InputError(
                "Several rows decide it in different ways. Insert the right one again."
            )
        if valid:
            row, approve = valid[0], _word(valid[0].decision) == "approve"
            text = row.edited_text if approve else None
            reviewers = ", ".join(sorted({(each.reviewer or "").strip() for each in valid}))
            session.add(Decision(_word(row.description_id), approve, text, row.note), reviewers)
    except InputError as error:
        refusals |= dict.fromkeys(valid, str(error))
    return refusals


def _check(session: ReviewSession, row: _Row) -> None:
    if _word(row.decision) not in ("approve", "reject"):
        raise InputError("`decision` must be approve or reject.")
    if not _word(row.reviewer):
        raise InputError("`reviewer` is empty. Give a name, or current_user.")
    _require_unchanged(session, _word(row.description_id), row.seen_text)


def _require_unchanged(session: ReviewSession, id: str, seen: str | None) -> None:
    """A new draft has a new id, but another steward's edit does not."""
    if not (text := session.texts.get(id)):
        return
    if seen is None and text.author == STEWARD:
        raise InputError("A steward has edited this text. Give it as `seen_text` to decide on it.")
    if seen is not None and seen.split() != text.text.split():
        raise InputError("The text has changed since. Read it again in lineage__descriptions.")


def _word(text: str | None) -> str:
    return (text or "").strip().lower()
