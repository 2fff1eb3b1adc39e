"""The command that says what a change breaks."""

import sys
from contextlib import ExitStack
from pathlib import Path

import click

from fivetran_lineage.analysis.prose import has_llm, summary
from fivetran_lineage.cli.options import Where, artifact_options, formats, where_options
from fivetran_lineage.cli.output import warn

#: For each choice of --fail-on, the effects that fail.
_GATES = {
    "breaks": ("breaks",),
    "unknown": ("breaks", "unknown"),
    "changes": ("breaks", "unknown", "changes"),
    "pii": (),
}


@click.command()
@click.argument("subject", metavar="[COLUMN]", required=False)
@click.option(
    "--change",
    metavar="CHANGE",
    help="The change to test: drop (the default), rename, rename:NAME, retype:TYPE, or values "
    "if only the values change.",
)
@click.option(
    "--state",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Find the changes by comparing the project with the manifest in DIR, such as "
    "production's.",
)
@click.option(
    "--fail-on",
    type=click.Choice(list(_GATES), case_sensitive=False),
    multiple=True,
    help="Exit with 1 if anything has this effect or a worse one. The worst is breaks, then "
    "unknown, then changes. With pii, exit with 1 if unhashed personal data reaches a new place.",
)
@where_options
@formats("text", "json", "markdown")
@artifact_options
def impact(
    where: Where,
    format: str,
    subject: str | None,
    change: str | None,
    state: Path | None,
    fail_on: tuple[str, ...],
    manifest: Path | None,
    catalog: Path | None,
    no_cache: bool,
) -> None:
    """Show what a change would break.

    COLUMN is a column, such as orders.total, or a table or a Fivetran connection. To check all the
    changes of a pull request, pass --state instead.
    """
    from fivetran_lineage.analysis import reading
    from fivetran_lineage.analysis.impact.of_named_change import impact_of
    from fivetran_lineage.cli.impact_output import print_impact

    if (subject is None) == (state is None) or (state and change):
        raise click.UsageError("Give a column, a table or a connection, or else --state DIR.")
    files = reading.artifacts(manifest, catalog, no_cache)
    with ExitStack() as stack:
        workspace = None if files else stack.enter_context(where.open(read_only=not has_llm()))
        if state:
            found = reading.impact_of_state(files or workspace, state, no_cache)
        else:
            found = impact_of(reading.view(files or workspace), subject or "", change or "drop")
        prose = None
        if workspace and found.affected:
            facts = found.facts_for_prose()
            subject_id = (found.changes or found.affected)[0].id
            prose = summary(workspace, "The impact of a change", subject_id, facts, warn)
    print_impact(found, prose, format)
    effects = {effect for gate in fail_on for effect in _GATES[gate]}
    exposes = "pii" in fail_on and any(pii.pii_handling != "hashed" for pii in found.new_pii)
    if exposes or any(a.effect in effects for a in found.affected):
        sys.exit(1)
