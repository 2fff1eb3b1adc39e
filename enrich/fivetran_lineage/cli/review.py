"""A steward's commands."""

import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fivetran_lineage.cli.options import FILE, Where, project_options, reviewer_option
from fivetran_lineage.cli.output import print_json, say, warn
from fivetran_lineage.io.wording import count, some_in_words

if TYPE_CHECKING:
    from fivetran_lineage.pipeline.review.decided import Decided
    from fivetran_lineage.pipeline.review.queue import Choice, Item, MartCoverage
    from fivetran_lineage.store.store import Store
    from fivetran_lineage.workspace.workspace import Workspace

_AUTHORS = "rules, inherited, steward, llm or llm:MODEL"
_PROSE = ("column", "table", "logic", "story", "pii_narrative")
_KINDS = (*_PROSE, "pii_class", "glossary_term", "edge")
_KINDS_EXPLAINED = (
    "column and table are descriptions, and logic adds to a model's own description. A story says "
    "how a mart's data gets there, and a pii_narrative says where personal data flows. pii_class, "
    "glossary_term and edge propose a class of personal data, a term and a step of lineage."
)
_TWINS_SHOWN = 5
_MINUTE = "%Y-%m-%d %H:%M UTC"


def _known_author(
    _context: click.Context, _option: click.Parameter, name: str | None
) -> str | None:
    """A misspelt author would match nothing, and pass for an empty queue."""
    if name is None or re.fullmatch(r"rules|inherited|steward|llm(:.+)?", name):
        return name
    raise click.BadParameter(f"'{name}' is not a known author. Use {_AUTHORS}.")


note_option = click.option("--note", help="The reason, which is kept with the decision.")
all_option = click.option(
    "--all", "everything", is_flag=True, help="Decide on every draft that awaits a decision."
)
_NARROWING = [
    click.option(
        "--select",
        "-s",
        multiple=True,
        help="Only the texts of the nodes that this dbt selector picks, and the upstream texts "
        "that their columns inherit.",
    ),
    click.option(
        "--kind",
        "kinds",
        type=click.Choice(_KINDS),
        multiple=True,
        help=f"Only texts of this kind. {_KINDS_EXPLAINED}",
    ),
    click.option(
        "--owner",
        help="Only the texts of this owner's tables, and the upstream texts that their columns "
        "inherit.",
    ),
    click.option(
        "--author", callback=_known_author, help=f"Only the drafts of this author: {_AUTHORS}."
    ),
]


def choice_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_NARROWING):
        command = option(command)
    return command


def _choice(
    workspace: "Workspace",
    select: tuple[str, ...],
    kinds: tuple[str, ...],
    owner: str | None,
    author: str | None,
) -> "Choice":
    from fivetran_lineage.pipeline.review.queue import Choice

    nodes = None
    if select:
        from fivetran_lineage.pipeline.describe.job import selected_nodes

        workspace.release()
        nodes = selected_nodes(workspace, select, ())
    return Choice(author, kinds, owner, nodes)


@click.group()
def review() -> None:
    """Approve, edit or reject the drafts that `lineage describe` wrote.

    Start with `lineage review list`, which shows each draft's ID.
    """


@review.command("list")
@project_options
@click.option(
    "--status",
    "statuses",
    type=click.Choice(["pending", "stale", "orphaned", "approved", "rejected"]),
    multiple=True,
    default=["pending", "stale", "orphaned"],
    help="Which texts to list. The default is pending, stale and orphaned. A stale text was "
    "approved before its lineage changed, and an orphaned one has lost its table or column.",
)
@choice_options
@click.option(
    "--limit",
    type=click.IntRange(0),
    metavar="N",
    help="List only the first N, or all of them for 0. The default is 20 in a terminal, and all "
    "of them in a pipe, a file or JSON.",
)
def list_drafts(
    where: Where, as_json: bool, statuses: tuple[str, ...], limit: int | None, **narrowed: Any
) -> None:
    """List the drafts that await a decision, the most useful first."""
    from fivetran_lineage.pipeline.review.queue import NEXT, Item, Queue
    from fivetran_lineage.store.orphans import read_orphans
    from fivetran_lineage.store.texts import AWAITING, ORPHANED

    with where.open(read_only=True) as workspace:
        choice = _choice(workspace, **narrowed)
        queue = Queue(workspace.store, choice)
        orphans = read_orphans(workspace.store) if ORPHANED in statuses else []
        orphans = [orphan for orphan in orphans if queue.has(orphan.as_text())]
        waits = not set(AWAITING).isdisjoint(statuses)
        items = [Item(orphan.as_text()) for orphan in orphans]
        items += [item for item in queue.items if item.text.status in statuses] if waits else []
        decided = tuple(status for status in statuses if status not in (*AWAITING, ORPHANED))
        items += map(Item, queue.decided(decided))
        marts = queue.coverage() if waits and queue.items else None
    heirs = {orphan.description_id: orphan.heirs for orphan in orphans}
    if limit is None and not as_json and sys.stdout.isatty():
        limit = NEXT
    shown = items[: limit or None]
    if as_json:
        rows = [
            text._asdict()
            | {"likely_heirs": heirs.get(text[0], []), "also_for": [t.subject_id for t in twins]}
            for text, twins in shown
        ]
        print_json({"descriptions": rows, "marts": marts and marts._asdict()})
        return
    for item in shown:
        _print_item(item, heirs.get(item.text.description_id, []))
    if orphans:
        say(
            "An orphaned decision's table or column is gone. Move the decision with `lineage "
            "review attach ID TABLE.COLUMN`, or drop it with `lineage review discard ID`.",
            err=True,
        )
    else:
        statuses = tuple(status for status in statuses if status != ORPHANED) or statuses
    total = f"{count(len(items), 'text')} {' or '.join(statuses)}."
    if len(shown) < len(items):
        total += f" The list stops after {len(shown):,}, and `--limit 0` shows them all."
    say(total, err=True)
    if marts and marts.columns:
        say(_progress(marts), err=True)


def _progress(marts: "MartCoverage") -> str:
    so_far = f"Described so far: {marts.described:,} of {count(marts.columns, 'column')} in marts."
    if not marts.next_cover:
        return so_far
    drafts = "draft" if marts.next_decisions == 1 else f"{marts.next_decisions} drafts"
    share = (marts.described + marts.next_cover) / marts.columns
    return (
        f"{so_far} Approving the next {drafts} would cover {marts.next_cover:,} more, "
        f"which makes {share:.0%}."
    )


def _print_item(item: "Item", heirs: list[str]) -> None:
    text, twins = item.text, [twin.subject_id for twin in item.twins]
    say(f"{text.description_id}  {text.subject_id}  ({text.kind}, {text.status}, {text.author})")
    _print_details(
        text.text,
        ("From", text.inherited_from),
        ("Also for", some_in_words(twins, _TWINS_SHOWN)),
        ("Flagged", text.flag),
        ("Suggested now", text.suggestion),
        *(("Likely successor", heir) for heir in heirs),
    )


def _print_details(text: str | None, *remarks: tuple[str, object]) -> None:
    if text:
        say("    " + text.replace("\n", "\n    "))
    for label, remark in remarks:
        if remark:
            say(f"    {label}: {remark}")


@review.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@project_options
@all_option
@choice_options
@note_option
@reviewer_option
def approve(**arguments: Any) -> None:
    """Approve drafts as they are.

    ID is a draft's id from `lineage review list`. You can also give the name of a table or a
    column, such as orders.total, to approve its description.

    --all skips the drafts that you should read first: those that are flagged or stale, suggested
    edges, and those that say that a column holds no personal data.
    """
    _decide_many(approve=True, **arguments)


@review.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@project_options
@all_option
@choice_options
@note_option
@reviewer_option
def reject(**arguments: Any) -> None:
    """Reject drafts, or texts that were approved.

    ID is a draft's id from `lineage review list`. You can also give the name of a table or a
    column, such as orders.total, to reject its description.
    """
    _decide_many(approve=False, **arguments)


@review.command()
@click.argument("column")
@click.argument("pii_class", metavar="CLASS")
@project_options
@note_option
@reviewer_option
def pii(where: Where, as_json: bool, column: str, pii_class: str, note: str, reviewer: str) -> None:
    """Mark a column as personal data, or as not personal.

    CLASS is the kind of data, such as email, phone or name. The mark also applies to the upstream
    column that this one copies, and to every other copy of it. Give `none` to say that this column
    is not personal, which stops the data from being followed through it.
    """
    from fivetran_lineage.analysis.find import find_column
    from fivetran_lineage.pipeline.review.decisions import classify_by_hand
    from fivetran_lineage.workspace.synced import synced_graph

    with where.open() as workspace:
        store = workspace.store
        id = find_column(synced_graph(store), column)
        take_decisions(store)
        recorded = classify_by_hand(store, id, pii_class, note, reviewer)
    next_step = "`lineage run` updates the tags, and `lineage check` checks the policies."
    _report(recorded, as_json, next_step)


@review.command()
@click.argument("id")
@project_options
@click.option("--text", required=True, help="The text to use instead of the draft.")
@note_option
@reviewer_option
def edit(where: Where, as_json: bool, id: str, text: str, note: str, reviewer: str) -> None:
    """Replace a draft with your own text, and approve that.

    ID is a draft's id from `lineage review list`. You can also give the name of a table or a
    column, such as orders.total, even if it has no draft.
    """
    from fivetran_lineage.pipeline.review.decisions import Decision, decide, describe_by_hand

    with where.open() as workspace:
        take_decisions(store := workspace.store)
        if subject := _subjects_named(store, [id]).get(id):
            recorded = describe_by_hand(store, subject, text, note, reviewer)
        else:
            recorded = decide(store, [Decision(id, True, text, note)], reviewer)
        _report(recorded, as_json)


@review.command()
@click.argument("id")
@click.argument("heir")
@project_options
@note_option
@reviewer_option
def attach(where: Where, as_json: bool, id: str, heir: str, note: str, reviewer: str) -> None:
    """Move an orphaned decision to another table or column.

    A decision is orphaned when its table or column is gone. HEIR is the table or column that has
    taken its place.

    ID is from `lineage review list`. To move all the decisions of a missing column, or of a missing
    table and its columns, give its old name as ID.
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
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="Discard every orphaned decision, except marks of personal data.",
)
@note_option
@reviewer_option
def discard(
    where: Where, as_json: bool, ids: tuple[str, ...], everything: bool, note: str, reviewer: str
) -> None:
    """Discard decisions whose table or column is gone.

    ID is from `lineage review list`. To discard all the decisions of a missing table or column,
    give its old name as ID.
    """
    from fivetran_lineage.pipeline.review.orphans import discard_orphans

    if bool(ids) == everything:
        raise click.UsageError("Give either ids, from `lineage review list`, or --all.")
    with where.open() as workspace:
        take_decisions(workspace.store)
        discarded, marks = discard_orphans(workspace.store, ids, note, reviewer)
    if marks:
        warn(
            f"Kept {count(marks, 'mark')} of personal data, since --all discards none. Attach or "
            "discard each by its id."
        )
    if as_json:
        print_json({"recorded": discarded})
    else:
        say(f"Discarded {count(discarded, 'decision')}.")


@review.command()
@click.argument("name", required=False)
@project_options
@click.option(
    "--kind",
    type=click.Choice(_KINDS),
    help=f"Only decisions on texts of this kind. {_KINDS_EXPLAINED}",
)
@click.option(
    "--limit",
    type=click.IntRange(1),
    metavar="N",
    default=50,
    help="How many decisions to list. The default is 50.",
)
@click.option(
    "--offset",
    type=click.IntRange(0),
    metavar="N",
    default=0,
    help="Skip this many of the newest decisions.",
)
def history(
    where: Where, as_json: bool, name: str | None, kind: str | None, limit: int, offset: int
) -> None:
    """List what was decided, by whom and when, newest first.

    Give a NAME to list only the decisions on that column, or on that table and its columns.
    """
    from fivetran_lineage.analysis.find import find_column, find_table
    from fivetran_lineage.pipeline.review.decided import chosen, read_decided
    from fivetran_lineage.workspace.synced import synced_graph

    with where.open(read_only=True) as workspace:
        decided = read_decided(workspace.store)
        if name and not chosen(decided, name, None):  # A whole id may be of something that is gone.
            graph = synced_graph(workspace.store)
            name = find_table(graph, name) or find_column(graph, name)
    found = chosen(decided, name, kind)
    shown = found[offset : offset + limit]
    if as_json:
        print_json({"total": len(found), "decisions": [each.as_json() for each in shown]})
        return
    for each in shown:
        _print_decided(each)
    end = offset + len(shown)
    more = f" `--offset {end}` lists the next." if end < len(found) else ""
    say(f"{len(shown):,} of {count(len(found), 'decision')}.{more}", err=True)


def _print_decided(decided: "Decided") -> None:
    first, *others = decided.subject_ids
    what = ", ".join(filter(None, (decided.action, decided.kind)))
    say(f"{decided.id}  {first}  ({what}, {decided.reviewer}, {decided.decided_at:{_MINUTE}})")
    _print_details(
        decided.text,
        ("Also for", some_in_words(others, _TWINS_SHOWN)),
        ("Kept on its origin", decided.anchored_at),
        ("From", decided.attached_from),
        ("Note", decided.note),
        ("Undone", decided.undone_at and f"{decided.undone_by}, {decided.undone_at:{_MINUTE}}"),
        ("Decided again later", some_in_words(decided.decided_since, _TWINS_SHOWN)),
    )


@review.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@project_options
@note_option
@reviewer_option
def undo(where: Where, as_json: bool, ids: tuple[str, ...], note: str, reviewer: str) -> None:
    """Take decisions back, and restore what was there before.

    ID is from `lineage review history`. You can also give a draft's id, to undo the last decision
    on that draft.
    """
    from fivetran_lineage.pipeline.review.undo import undo as take_back

    with where.open() as workspace:
        take_decisions(workspace.store)
        undone = take_back(workspace, ids, note, reviewer)
    if as_json:
        print_json({"recorded": len(undone)})
        return
    for each in undone:
        _print_decided(each)
    say(f"Undid {count(len(undone), 'decision')}. `lineage run` puts that into effect.")


@review.command()
@click.argument("file", type=FILE)
@project_options
@choice_options
def export(where: Where, as_json: bool, file: Path, **narrowed: Any) -> None:
    """Write the waiting drafts to a .csv or .xlsx file.

    Fill in your decisions in a spreadsheet, and then run `lineage review import`.
    """
    from fivetran_lineage.pipeline.review.sheet import export_queue

    with where.open(read_only=True) as workspace:
        choice = _choice(workspace, **narrowed)
        exported = export_queue(workspace.store, file, choice)
    if as_json:
        print_json({"exported": exported})
    else:
        say(f"Wrote {count(exported, 'draft')} to {file}.")
        say(
            "Write approve or reject in the `decision` column. You may edit the `text` of a row "
            "that you approve. Then run `lineage review import`."
        )


@review.command("import")
@click.argument("file", type=FILE)
@project_options
@reviewer_option
@click.option(
    "--skip-changed",
    is_flag=True,
    help="Skip the rows whose draft has changed since the export, and import the others.",
)
def import_sheet(
    where: Where, as_json: bool, file: Path, reviewer: str, skip_changed: bool
) -> None:
    """Record the decisions in a file from `lineage review export`.

    If any row is wrong, nothing is recorded.
    """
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


def _subjects_named(store: "Store", typed: Sequence[str]) -> dict[str, str]:
    """The table or column that each name means. Ids of drafts are left out."""
    from fivetran_lineage.analysis.find import find_column, find_table
    from fivetran_lineage.workspace.synced import synced_graph

    names = [each for each in typed if not re.fullmatch("[a-z][0-9a-f]{12}", each)]
    if not names:
        return {}
    graph = synced_graph(store)
    return {
        name: id
        for name in names
        if (id := find_table(graph, name) or ("." in name and find_column(graph, name)))
    }


def _decide_many(
    where: Where,
    as_json: bool,
    ids: tuple[str, ...],
    everything: bool,
    approve: bool,
    note: str | None,
    reviewer: str,
    **narrowed: Any,
) -> None:
    from fivetran_lineage.pipeline.review.decisions import (
        Decision,
        choose_all,
        decide,
        description_ids,
    )

    if bool(ids) == everything:
        raise click.UsageError("Give either ids, from `lineage review list`, or --all.")
    if ids and (given := [name.removesuffix("s") for name in narrowed if narrowed[name]]):
        raise click.UsageError(
            f"--{given[0]} works only with --all. Leave it out when you give ids."
        )
    with where.open() as workspace:
        choice = _choice(workspace, **narrowed)
        take_decisions(workspace.store)
        chosen, flagged = (ids, 0) if ids else choose_all(workspace.store, choice, approve)
        if flagged:
            drafts = count(flagged, "draft")
            warn(
                f"Skipped {drafts} that a person should read first, such as stale or flagged "
                "ones. `lineage review list` shows them, and you can approve each by its id."
            )
        subjects = _subjects_named(workspace.store, ids)
        described = description_ids(workspace.store, subjects.values())
        # Only a draft's own id stands for its twins too.
        decisions = [
            Decision(described[subjects[id]], approve, note=note, among=())
            if id in subjects
            else Decision(id, approve, note=note, among=None if ids else ())
            for id in chosen
        ]
        _report(decide(workspace.store, decisions, reviewer), as_json)


def _report(
    recorded: int, as_json: bool, next_step: str = "`lineage apply` updates the comments."
) -> None:
    if as_json:
        print_json({"recorded": recorded})
    else:
        say(f"Recorded {count(recorded, 'new decision')}." + f" {next_step}" * bool(recorded))
