"""The command that shows it all on a sample project."""

import os
import shlex
import shutil
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fivetran_lineage.cli.job import run_all
from fivetran_lineage.cli.options import FOLDER
from fivetran_lineage.cli.output import aligned, say
from fivetran_lineage.cli.site import FILE_NAME

if TYPE_CHECKING:
    from fivetran_lineage.store.store import Store


@click.command()
@click.argument("directory", metavar="[DIR]", type=FOLDER, default="lineage-demo")
def demo(directory: Path) -> None:
    """Copy a sample dbt project to DIR, build it, and run `lineage run` on it.

    The default DIR is lineage-demo. The demo uses DuckDB, so it needs no account.
    """
    from fivetran_lineage.analysis.reading import view
    from fivetran_lineage.cli.trace_output import print_trace
    from fivetran_lineage.llm.endpoint import chosen_llm
    from fivetran_lineage.pipeline.demo import (
        SHOWN_COLUMN,
        build,
        copy_demo,
        forget_real_settings,
        load_fivetran_data,
    )
    from fivetran_lineage.web.site import snapshot_of_project, write_site
    from fivetran_lineage.workspace.workspace import Workspace

    forget_real_settings()
    project = copy_demo(directory)
    say(f"Loading three Fivetran connections into {directory / 'demo.duckdb'}", err=True)
    load_fivetran_data(project)
    say("\n$ dbt deps && dbt build", err=True)
    build(project)
    with Workspace(project) as workspace:
        say("\n$ lineage run")
        run_all(
            workspace,
            chosen_llm(workspace.settings.llm, workspace.project.directory),
            as_json=False,
            no_cache=False,
        )
        say(f"\n$ lineage trace {SHOWN_COLUMN}")
        print_trace(view(workspace), SHOWN_COLUMN, down=False, as_json=False)
        _print_pii_summary(workspace.store)
        write_site(snapshot_of_project(workspace), project.directory / FILE_NAME)
    _print_next_steps(directory)
    say(f"\nOr open the portal in a browser: {project.directory / FILE_NAME}")


def _print_pii_summary(store: "Store") -> None:
    from fivetran_lineage.workspace.synced import read_pii

    by_origin: dict[tuple[str, str], Counter[str]] = {}
    for pii in read_pii(store).values():
        if pii.column_id != pii.origin_id:
            by_origin.setdefault((pii.origin_id, pii.pii_class), Counter())[pii.pii_handling] += 1
    rows = [
        (*origin, ", ".join(f"{number} {handling}" for handling, number in handlings.most_common()))
        for origin, handlings in sorted(by_origin.items())
    ]
    say("\nPersonal data, from lineage__pii (unknown: nothing says that Fivetran hashes it)")
    say("\n".join(aligned([("ENTERS AT", "CLASS", "COLUMNS THAT HOLD IT"), *rows])))


def _print_next_steps(directory: Path) -> None:
    say("\nTry next:")
    activate = Path(sys.executable).with_name("activate")
    if not shutil.which("lineage") and activate.exists():
        say(f"  source {shlex.quote(os.path.relpath(activate))}")
    say(f"  cd {shlex.quote(str(directory))}")
    steps = [
        ("lineage trace shop_public.customers.email --down", "where an email address flows"),
        ("lineage trace 'Revenue per order'", "from a dashboard's field back to its sources"),
        ("lineage review list", "the drafts that await a steward"),
        ("lineage review approve --all && lineage apply", "put them on the columns"),
        ("dbt show -s lineage__end_to_end", "the same answers, in SQL"),
    ]
    say("\n".join(aligned([(f"  {command}", f"# {why}") for command, why in steps])))
