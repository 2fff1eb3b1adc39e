"""The main job for a server, in processes of its own, so that it holds no lock or memory after."""

import subprocess
import sys

from fivetran_lineage.dbt.compiling import vars_of_last_run
from fivetran_lineage.dbt.runner import run_dbt
from fivetran_lineage.io.dbt_project import Project
from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.warehouses.profiles import dbt_directory, read_target

#: A step that hangs must not hold up every later run.
_LONGEST_SECONDS = 2 * 60 * 60


def rebuild_package(project: Project) -> None:
    """Our models copy Fivetran's Platform tables, so only dbt can bring in their new rows."""
    # A folder of its own: the user's manifest and results must stay those of their own build.
    folder = str(project.target_dir / "lineage_rebuild")
    flags = ["--target-path", folder, "--log-path", folder, "--quiet", *vars_of_last_run(project)]
    cwd = dbt_directory(read_target(project), project.directory)
    selection = ["--select", "package:fivetran_lineage"]
    run_dbt(project, "run", *selection, *flags, cwd=cwd, timeout=_LONGEST_SECONDS)


def run_job(project: Project) -> None:
    finished = subprocess.run(
        [sys.executable, "-m", "fivetran_lineage", "run", *project.dbt_flags()],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=_LONGEST_SECONDS,
    )
    if finished.returncode:
        said = finished.stderr.rpartition("Error: ")[2].strip()
        raise LineageError(f"`lineage run` ended with code {finished.returncode}. {said}")
