"""`lineage demo`: sets up a small company's project, as its engineers and Fivetran would have."""

import json
import os
import shutil
from pathlib import Path

from fivetran_lineage.dbt.runner import run_dbt
from fivetran_lineage.io.dbt_project import Project, find_project
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import bundled_root, read_text, write_text

#: What `lineage demo` shows at its end.
SHOWN_COLUMN = "monthly_revenue.revenue"
_MARKER = ".lineage-demo"
_PACKAGE = "vendor/fivetran_lineage"
_NOT_COPIED = shutil.ignore_patterns(
    "target", "logs", "dbt_packages", "*.duckdb", "package-lock.yml"
)


def copy_demo(directory: Path) -> Project:
    """A folder that holds the demo already keeps its files, its warehouse and its decisions."""
    directory = directory.expanduser().resolve()
    is_demo = (directory / _MARKER).exists()
    if not is_demo and directory.exists() and (directory.is_file() or any(directory.iterdir())):
        raise InputError(f"{directory} is not an empty folder. Name a new one for the demo.")
    try:
        if not is_demo:
            source = bundled_root() / "examples" / "demo"
            shutil.copytree(source, directory, ignore=_NOT_COPIED, dirs_exist_ok=True)
            write_text(
                directory / "packages.yml", f"packages:\n  - local: {json.dumps(_PACKAGE)}\n"
            )
            write_text(directory / _MARKER, "")
        _copy_package(directory / _PACKAGE)
    except OSError as error:
        raise InputError(f"Cannot write the demo to {directory}: {error.strerror}.") from None
    return find_project(directory, directory)


def forget_real_settings() -> None:
    """The demo must never use a profile, a folder or an account that is set for real work."""
    for name in [name for name in os.environ if name.startswith(("DBT_", "FIVETRAN_API_"))]:
        del os.environ[name]


def load_fivetran_data(project: Project) -> None:
    import duckdb

    database = project.directory / "demo.duckdb"
    if database.exists():
        return
    # Under another name at first, so that a load that was cut short is not taken for a whole one.
    loading = database.with_name("loading.duckdb")
    loading.unlink(missing_ok=True)
    with duckdb.connect(loading) as connection:
        for script in sorted((project.directory / "fivetran").glob("*.sql")):
            connection.execute(read_text(script))
    loading.rename(database)


def build(project: Project) -> None:
    run_dbt(project, "deps")
    run_dbt(project, "build")


def _copy_package(destination: Path) -> None:
    """A copy and not a link to the checkout, which may itself hold the demo's folder."""
    shutil.rmtree(destination, ignore_errors=True)
    for folder in ("models", "macros", "tests/dbt"):
        shutil.copytree(bundled_root() / folder, destination / folder)
    shutil.copy(bundled_root() / "dbt_project.yml", destination)
