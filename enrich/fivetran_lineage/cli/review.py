"""A steward's commands."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fivetran_lineage.cli.options import FILE, Where, project_options, reviewer_option
from fivetran_lineage.cli.output import print_json, say, warn
from fivetran_lineage.io.wording import count

if TYPE_CHECKING:
    from fivetran_lineage.store.store import Store
    from fivetran_lineage.store.texts import Text

_AUTHORS = "rules, inherited, steward, llm or llm:MODEL"


def _known_author(
    _context: click.Context, _option: click.Parameter, name: str | None
) -> str | None:
    """A misspelt author would match nothing, and pass for an empty queue."""
    if name is None or re.fullmatch(r"rules|inherited|steward|llm(:.+)?", name):
        return name
    raise click.BadParameter(f"'{name}' is no author. Use {_AUTHORS}.")


note_option = click.option("--note", help="Why, for the record.")
all_option = click.option(
    "--all", "everything", is_flag=True, help="Every draft that awaits a decision."
)
author_option = click.option(
    "--author", callback=_known_author, help=f"Only the drafts of this author: {_AUTHORS}."
)


@click.group()
def review() -> None:
    """Approve, edit or reject drafts. `lineage review list` gives each one's ID."""


@review.command("list")
@project_options
@click.option(
    "--status",
    "statuses",
    type=click.Choice(["pending", "stale", "orphaned", "approved", "rejected"]),
    multiple=True,
    default=["pending", "stale", "orphaned"],
    help="Which texts to list. The default is those that await a decision.",
)
@author_option
def list_drafts(where: Where, as_json: bool, statuses: tuple[str, ...], author: str | None) -> None:
    """List the drafts that await a decision, widest reach first."""
    from fivetran_lineage.store.orphans import read_orphans
    from fivetran_lineage.store.texts import ORPHANED, list_texts

    with where.open(read_only=True) as workspace:
        texts = list_texts(workspace.store, statuses, author)
        orphans = read_orphans(workspace.store) if ORPHANED in statuses else []
    heirs = {orphan.description_id: orphan.heirs for orphan in orphans}
    texts = [orphan.as_text() for orphan in orphans if orphan.as_text().is_by(author)] + texts
    if as_json:
        rows = [t._asdict() | {"likely_heirs": heirs.get(t.description_id, [])} for t in texts]
        print_json({"descriptions": rows})
        return
    for text in texts:
        _print_text(text)
        for heir in heirs.get(text.description_id, ()):
            say(f"    Likely heir: {heir}")
    if orphans:
        say("Use `lineage review attach ID HEIR` or `lineage review discard ID`.", err=True)
    else:
        statuses = tuple(status for status in statuses if status != ORPHANED) or statuses
    say(f"{count(len(texts), 'text')} {' or '.join(statuses)}.", err=True)


def _print_text(text: "Text") -> None:
    say(f"{text.description_id}  {text.subject_id}  ({text.kind}, {text.status}, {text.author})")
    say("    " + text.text.replace("\n", "\n    "))
    remarks = {"From": text.inherited_from, "Flagged": text.flag, "Suggested now": text.suggestion}
    for label, remark in remarks.items():
        if remark:
            say(f"    {label}: {remark}")


@review.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@project_options
@all_option
@author_option
@note_option
@reviewer_option
def approve(**arguments: Any) -> None:
    """Approve drafts as they are.

    --all leaves out those that are flagged for a closer look.
    """
    _decide_many(approve=True, **arguments)


@review.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@project_options
@all_option
@author_option
@note_option
@reviewer_option
def reject(**arguments: Any) -> None:
    """Reject drafts, or take an approval back."""
    _decide_many(approve=False, **arguments)


@review.command()
@click.argument("column")
@click.argument("pii_class", metavar="CLASS")
@project_options
@note_option
@reviewer_option
def pii(where: Where, as_json: bool, column: str, pii_class: str, note: str, reviewer: str) -> None:
    """Say what personal data a column holds.

    CLASS is one such as email, phone or name. It holds for the column's origin and for every copy
    of that. The class `none` ends the data's flow at the column itself.
    """
    from fivetran_lineage.analysis.find import find_column
    from fivetran_lineage.pipeline.review.decisions import classify_by_hand
    from fivetran_lineage.workspace.synced import synced_graph

    with where.open() as workspace:
        store = workspace.store
        id = find_column(synced_graph(store), column)
        take_decisions(store)
        _report(classify_by_hand(store, id, pii_class, note, reviewer), as_json)


@review.command()
@click.argument("id")
@project_options
@click.option("--text", required=True, help="The text to use instead of the draft.")
@note_option
@reviewer_option
def edit(where: Where, as_json: bool, id: str, text: str, note: str, reviewer: str) -> None:
    """Replace a draft with your own text, and approve that."""
    from fivetran_lineage.pipeline.review.decisions import Decision, decide

    with where.open() as workspace:
        take_decisions(workspace.store)
        _report(decide(workspace.store, [Decision(id, True, text, note)], reviewer), as_json)


@review.command()
@click.argument("id")
@click.argument("heir")
@project_options
@note_option
@reviewer_option
def attach(where: Where, as_json: bool, id: str, heir: str, note: str, reviewer: str) -> None:
    """Give an orphaned decision to a table or column.

    For ID, the name of what is gone gives all of its decisions, and those of a table's columns.
    """
    from fivetran_lineage.pipeline.review.orphans import attach_orphans

    with where.open() as workspace:
        take_decisions(workspace.store)
        attached = attach_orphans(workspace.store, id, heir, note, reviewer)
    if as_json:
        print_json({"recorded": attached})
    else:
        say(f"Attached {count(attached, 'decision')}. `lineage run` puts that into effect.")


@review.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@project_options
@click.option("--all", "everything", is_flag=True, help="Every orphan but the PII marks.")
@note_option
@reviewer_option
def discard(
    where: Where, as_json: bool, ids: tuple[str, ...], everything: bool, note: str, reviewer: str
) -> None:
    """Give up orphaned decisions, by their ids or by the name of what is gone."""
    from fivetran_lineage.pipeline.review.orphans import discard_orphans

    if bool(ids) == everything:
        raise click.UsageError("Give either ids, from `lineage review list`, or --all.")
    with where.open() as workspace:
        take_decisions(workspace.store)
        discarded, marks = discard_orphans(workspace.store, ids, note, reviewer)
    if marks:
        warn(f"Left out: {count(marks, 'PII mark')}. Attach or discard each by its id.")
    if as_json:
        print_json({"recorded": discarded})
    else:
        say(f"Discarded {count(discarded, 'decision')}.")


@review.command()
@click.argument("file", type=FILE)
@project_options
def export(where: Where, as_json: bool, file: Path) -> None:
    """Write the queue as CSV or .xlsx, to decide in a spreadsheet."""
    from fivetran_lineage.pipeline.review.sheet import export_queue

    with where.open(read_only=True) as workspace:
        exported = export_queue(workspace.store, file)
    if as_json:
        print_json({"exported": exported})
    else:
        say(f"Wrote {count(exported, 'draft')} to {file}.")
        say(
            "Put approve or reject under `decision`, edit any `text`, then `lineage review import`."
        )


@review.command("import")
@click.argument("file", type=FILE)
@project_options
@reviewer_option
@click.option("--skip-changed", is_flag=True, help="Leave out rows that changed since the export.")
def import_sheet(
    where: Where, as_json: bool, file: Path, reviewer: str, skip_changed: bool
) -> None:
    """Record the decisions in an exported file: all, or none."""
    from fivetran_lineage.pipeline.review.sheet import import_decisions

    with where.open() as workspace:
        take_decisions(workspace.store)
        recorded, skipped = import_decisions(workspace.store, file, reviewer, skip_changed)
    if skipped:
        warn(f"These rows changed since the export, and were left out: {str(skipped)[1:-1]}.")
    _report(recorded, as_json)


def take_decisions(store: "Store") -> None:
    """Those that were inserted in SQL came earlier, so they are recorded first."""
    from fivetran_lineage.pipeline.review.sql_decisions import take_sql_decisions

    for refusal in take_sql_decisions(store):
        warn(refusal)


def _decide_many(
    where: Where,
    as_json: bool,
    ids: tuple[str, ...],
    everything: bool,
    author: str | None,
    approve: bool,
    note: str | None,
    reviewer: str,
) -> None:
    from fivetran_lineage.pipeline.review.decisions import Decision, choose_all, decide

    if bool(ids) == everything:
        raise click.UsageError("Give either ids, from `lineage review list`, or --all.")
    if ids and author:
        raise click.UsageError("--author narrows --all. With ids, leave it out.")
    with where.open() as workspace:
        take_decisions(workspace.store)
        chosen, flagged = (ids, 0) if ids else choose_all(workspace.store, author, approve)
        if flagged:
            drafts = count(flagged, "draft")
            warn(f"Left out as stale or flagged: {drafts}. Read each, and decide by its id.")
        decisions = [Decision(id, approve, note=note) for id in chosen]
        _report(decide(workspace.store, decisions, reviewer), as_json)


def _report(recorded: int, as_json: bool) -> None:
    if as_json:
        print_json({"recorded": recorded})
    else:
        next_step = " `lineage apply` updates the comments." if recorded else ""
        say(f"Recorded {count(recorded, 'new decision')}.{next_step}")
