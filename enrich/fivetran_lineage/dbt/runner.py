"""Runs dbt in a process of its own, so that it holds no lock or memory afterwards."""

import os
import re
import subprocess
import sys
from pathlib import Path

from fivetran_lineage.io.dbt_project import Project
from fivetran_lineage.io.errors import LineageError

#: The dbt that is installed beside us, whether or not its environment is active.
COMMAND = [sys.executable, "-c", "from dbt.cli.main import cli; cli()"]
_LINES_OF_ERROR = 6


def run_dbt(
    project: Project, *arguments: str, cwd: Path | None = None, timeout: float | None = None
) -> str:
    """Returns what dbt printed."""
    command = [*COMMAND, *arguments]
    finished = subprocess.run(
        [*command, *project.dbt_flags(), "--no-use-colors", "--no-send-anonymous-usage-stats"],
        cwd=cwd or project.directory,
        env=os.environ | {"DO_NOT_TRACK": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        timeout=timeout,
    )
    if finished.returncode:
        lines = (re.sub(r"^[\d:]{8}", "", line).strip() for line in finished.stdout.splitlines())
        last = " ".join([line for line in lines if line][-_LINES_OF_ERROR:])
        raise LineageError(f"`dbt {arguments[0]}` failed: {last}")
    return finished.stdout
