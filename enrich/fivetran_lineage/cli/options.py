"""The options that commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from fivetran_lineage.io.environment import current_user

if TYPE_CHECKING:
    from fivetran_lineage.io.dbt_project import Project
    from fivetran_lineage.workspace.workspace import Workspace

Command = Callable[..., None]
FILE = click.Path(dir_okay=False, path_type=Path)
DAY = click.DateTime(["%Y-%m-%d"])
FOLDER = click.Path(file_okay=False, path_type=Path)

format_option = click.option(
    "--format",
    "as_json",
    type=click.Choice(["text", "json"], case_sensitive=False),
    default="text",
    callback=lambda _context, _option, value: value == "json",
    help="The output's format. The default is text.",
)
reviewer_option = click.option(
    "--reviewer",
    default=current_user,
    help="The name to record with the decision. The default is your login name.",
)
no_cache_option = click.option(
    "--no-cache",
    is_flag=True,
    help="Work everything out again, and reuse nothing from earlier runs.",
)


class Where(NamedTuple):
    """The project that the options point at."""

    project_dir: Path | None
    profiles_dir: Path | None
    target: str | None

    def open(self, read_only: bool = False) -> "Workspace":
        from fivetran_lineage.workspace.workspace import Workspace

        return Workspace(self.project(), read_only)

    def project(self) -> "Project":
        from fivetran_lineage.io.dbt_project import find_project

        return find_project(*self)


def where_options(command: Command) -> Command:
    """Adds dbt's options, and passes them on as `where`."""

    @click.option("--project-dir", type=FOLDER, help="The folder of dbt_project.yml, as in dbt.")
    @click.option("--profiles-dir", type=FOLDER, help="The folder of profiles.yml, as in dbt.")
    @click.option("--target", "-t", help="The profile's target, as in dbt.")
    @wraps(command)
    def with_options(**arguments: Any) -> None:
        command(where=Where(*(arguments.pop(name) for name in Where._fields)), **arguments)

    return with_options


def project_options(command: Command) -> Command:
    """Adds dbt's options and --format, and passes them on as `where` and `as_json`."""
    return where_options(format_option(command))


def formats(*names: str) -> Callable[[Command], Command]:
    """--format, for a command that has more than text and JSON. The first is the default."""
    choice = click.Choice(names, case_sensitive=False)
    return click.option(
        "--format",
        type=choice,
        default=names[0],
        help=f"The output's format. The default is {names[0]}.",
    )


def artifact_options(command: Command) -> Command:
    manifest = click.option(
        "--manifest",
        type=FILE,
        help="Trace this manifest.json, and do not connect to the warehouse.",
    )
    catalog = click.option(
        "--catalog",
        type=FILE,
        help="The catalog.json that goes with --manifest, for the columns of sources.",
    )
    return manifest(catalog(no_cache_option(command)))
