"""The main job, and its three steps."""

from collections.abc import Collection
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from fivetran_lineage.cli import job_output
from fivetran_lineage.cli.catching_up import catch_up
from fivetran_lineage.cli.dbt_yaml import apply_yaml
from fivetran_lineage.cli.options import Where, no_cache_option, project_options
from fivetran_lineage.cli.output import print_json, progress_bar, say
from fivetran_lineage.cli.publish import publish_all
from fivetran_lineage.cli.review import take_decisions
from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.io.wording import count

if TYPE_CHECKING:
    from fivetran_lineage.llm.endpoint import Llm
    from fivetran_lineage.pipeline.apply.report import ApplyReport
    from fivetran_lineage.pipeline.describe.describe import DescribeReport
    from fivetran_lineage.pipeline.sync.job import SyncReport
    from fivetran_lineage.store.history import Key
    from fivetran_lineage.workspace.workspace import Workspace


@click.command()
@project_options
@no_cache_option
def run(where: Where, as_json: bool, no_cache: bool) -> None:
    """Run sync, describe and apply. Add this command after `dbt build`.

    If lineage.yml sets up catalogs or notifications, it also publishes to those.
    """
    from fivetran_lineage.llm.endpoint import chosen_llm
    from fivetran_lineage.pipeline.describe.job import check_glossary

    with where.open() as workspace:
        check_glossary(workspace)
        run_all(
            workspace,
            chosen_llm(workspace.settings.llm, workspace.project.directory),
            as_json,
            no_cache,
        )


@click.command()
@project_options
@no_cache_option
def sync(where: Where, as_json: bool, no_cache: bool) -> None:
    """Trace the columns of every model back through Fivetran, and store the lineage.

    The store is a schema in your warehouse, which you query through the lineage__ models. This
    command does not start a Fivetran sync.
    """
    with where.open() as workspace:
        report = _sync(workspace, as_json, no_cache)
    if as_json:
        print_json(job_output.sync_json(report))
    _fail_on(report.error)


@click.command()
@project_options
@click.option(
    "--select", "-s", multiple=True, help="Describe only the nodes that this dbt selector picks."
)
@click.option("--exclude", multiple=True, help="Skip the nodes that this dbt selector picks.")
@click.option(
    "--dry-run", is_flag=True, help="Estimate the LLM's requests and tokens, and change nothing."
)
@click.option(
    "--max-requests", type=click.IntRange(0), metavar="N", help="Stop after this many LLM requests."
)
@click.option(
    "--max-tokens",
    type=click.IntRange(0),
    metavar="N",
    help="Stop before this many LLM tokens are used.",
)
@click.option("--retry-failed", is_flag=True, help="Ask again where the LLM's reply was unusable.")
def describe(
    where: Where,
    as_json: bool,
    select: tuple[str, ...],
    exclude: tuple[str, ...],
    dry_run: bool,
    retry_failed: bool,
    **budget: int | None,
) -> None:
    """Draft descriptions, notes on personal data and links to glossary terms.

    Rules write the drafts, or an LLM does if LINEAGE_MODEL is set. A draft has no effect until you
    approve it with `lineage review`.
    """
    from fivetran_lineage.llm.endpoint import chosen_llm
    from fivetran_lineage.pipeline.describe.job import estimate, selected_nodes

    with where.open(read_only=dry_run) as workspace:
        llm = chosen_llm(
            workspace.settings.llm, workspace.project.directory, retry_failed, **budget
        )
        selected = selected_nodes(workspace, select, exclude)
        if dry_run:
            job_output.print_estimate(estimate(workspace, llm, selected), as_json)
            return
        take_decisions(workspace.store)
        report = _describe(workspace, llm, as_json, selected, use_cache=True)
    if as_json:
        print_json(asdict(report))
    _fail_on(report.error)


@click.command()
@project_options
@click.option(
    "--dry-run", is_flag=True, help="Print the SQL, or with --yaml the diff, and change nothing."
)
@click.option(
    "--yaml",
    "to_yaml",
    is_flag=True,
    help="Write the descriptions to dbt's YAML files, and not to the warehouse.",
)
def apply(where: Where, as_json: bool, dry_run: bool, to_yaml: bool) -> None:
    """Write approved descriptions to the warehouse as comments.

    It also tags tables and columns with their source and their personal data. It never replaces a
    comment that someone else wrote.
    """
    with where.open(read_only=dry_run) as workspace:
        if not dry_run:
            take_decisions(workspace.store)
        outdated = catch_up(workspace, as_json, dry_run)
        if to_yaml:
            apply_yaml(workspace, as_json, dry_run, outdated)
            return
        report = _apply(workspace, as_json, dry_run, use_cache=True, outdated=outdated)
        _say_held_back(workspace, report, [])
    if as_json:
        print_json(asdict(report))
    _fail_on(_refusal(report))


def run_all(workspace: "Workspace", llm: "Llm", as_json: bool, no_cache: bool) -> None:
    synced = _sync(workspace, as_json, no_cache)
    # Even if an API is down, comments that dbt has wiped must come back.
    described = _describe(workspace, llm, as_json, None, not no_cache)
    # Before `apply`, since a resolved ticket approves drafts.
    published, unsent, held_back = publish_all(workspace, as_json)
    applied = _apply(workspace, as_json, dry_run=False, use_cache=not no_cache)
    _say_held_back(workspace, applied, held_back)
    if as_json:
        steps = {
            "sync": job_output.sync_json(synced),
            "describe": asdict(described),
            "apply": asdict(applied),
        }
        print_json(steps | {"publish": published})
    _fail_on(synced.error, described.error, _refusal(applied), unsent)


def _sync(workspace: "Workspace", as_json: bool, no_cache: bool) -> "SyncReport":
    from fivetran_lineage.pipeline.sync.job import sync

    report = sync(workspace, use_cache=not no_cache)
    job_output.print_sync(report, as_json)
    return report


def _describe(
    workspace: "Workspace", llm: "Llm", as_json: bool, selected: set[str] | None, use_cache: bool
) -> "DescribeReport":
    from fivetran_lineage.pipeline.describe.job import describe

    with progress_bar("Drafting") as progress:
        report = describe(workspace, llm, selected, progress, use_cache)
    job_output.print_describe(report, as_json)
    return report


def _apply(
    workspace: "Workspace",
    as_json: bool,
    dry_run: bool,
    use_cache: bool,
    outdated: Collection["Key"] = (),
) -> "ApplyReport":
    from fivetran_lineage.pipeline.apply.job import apply

    report = apply(workspace, dry_run, use_cache, outdated)
    job_output.print_apply(report, as_json)
    return report


def _say_held_back(workspace: "Workspace", applied: "ApplyReport", systems: list[str]) -> None:
    from fivetran_lineage.workspace.production import holding_back

    tables = count(applied.held_back, "table")
    what = (
        [f"writes no comments or tags on the {tables} that it did not build itself"]
        if applied.held_back
        else []
    )
    what += [f"sends nothing to {' or '.join(systems)}"] if systems else []
    if what:
        say(holding_back(workspace, ", and ".join(what)), err=True)


def _refusal(report: "ApplyReport") -> str | None:
    if not report.failures:
        return None
    return (
        "The warehouse refused some changes, and the rest were made. To leave Fivetran's tables "
        "alone, put `apply: {sources: false}` in lineage.yml."
    )


def _fail_on(*messages: str | None) -> None:
    if any(messages):
        raise LineageError(" ".join(filter(None, messages)))
