"""Runs a whole process, and measures it together with its children."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Container, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

Command = Sequence[str | Path]


class Usage(NamedTuple):
    wall: float
    cpu: float
    #: The largest sum of the resident memory of all its processes. Linux only.
    megabytes: float


def artifacts(folder: Path) -> list[str | Path]:
    return ["--manifest", folder / "manifest.json", "--catalog", folder / "catalog.json"]


def lineage_edges(folder: Path, *flags: str) -> Command:
    lineage = Path(sys.executable).with_name("lineage")
    return [lineage, "edges", "--format", "json", *artifacts(folder), *flags]


def printed(command: Command) -> str:
    """What it writes to stdout, whatever its exit code."""
    done = subprocess.run(command, input=b"", capture_output=True, env=_environment(), check=False)
    return done.stdout.decode()


def run(command: Command, watch_memory: bool = False, codes: Container[int] = (0,)) -> Usage:
    """`codes` are the exit codes of a run that did its work."""
    peak = 0.0
    start = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=_environment()
        )
        while not (ended := os.wait4(process.pid, os.WNOHANG if watch_memory else 0))[0]:
            peak = max(peak, _megabytes(process.pid))
            time.sleep(0.02)
        wall = time.perf_counter() - start
        _, status, usage = ended
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in codes:
            output.seek(0)
            sys.exit(f"{command[0]} failed:\n{output.read()[-2000:].decode(errors='replace')}")
    return Usage(wall, usage.ru_utime + usage.ru_stime, peak)


def _environment() -> dict[str, str]:
    """An installed package has its bytecode compiled, so every contender may keep its own."""
    inherited = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    bytecode = Path(tempfile.gettempdir(), "lineage-benchmark-bytecode")
    return inherited | {"DO_NOT_TRACK": "1", "PYTHONPYCACHEPREFIX": str(bytecode)}


def _megabytes(pid: int) -> float:
    with suppress(OSError):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6 + sum(map(_megabytes, map(int, children)))
    return 0
