"""Keeps a project's knowledge current, whether or not the editor reports changed files."""

import gc
import pickle
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from tempfile import mkdtemp
from threading import Event, Thread

from fivetran_lineage.editor.knowledge import Knowledge
from fivetran_lineage.io.dbt_project import Project
from fivetran_lineage.io.files import stamp

_PROGRAM = "from fivetran_lineage.editor.loading import main; main()"
#: The part of a watcher's folder that no load leaves to the next.
SCRATCH = "scratch"
_PAUSE = 0.2
#: A database that changes is being built, and is left alone for this many pauses afterwards.
_CALM = 10


class Watcher:
    def __init__(self, project: Project, tell: Callable[[Knowledge | str], None]) -> None:
        """`tell` gets each new knowledge, or why there is none, on another thread."""
        self._project, self._tell = project, tell
        self._memory = Path(mkdtemp(prefix="lineage-lsp-"))
        self._artifacts = [project.manifest_path, project.target_dir / "catalog.json"]
        self._databases: list[Path] = []
        self._databases_read = stamp()
        self._loader: subprocess.Popen[bytes] | None = None
        self._has_answered, self._stopped = False, Event()
        Thread(target=self._watch, daemon=True).start()

    def close(self) -> None:
        self._stopped.set()
        self._end_loader()
        shutil.rmtree(self._memory, ignore_errors=True)

    def _watch(self) -> None:
        read, calm, loading = None, 0, Thread()
        seen = stamp(*self._artifacts), stamp()
        while not self._stopped.is_set():
            before, seen = seen, (stamp(*self._artifacts), stamp(*self._databases))
            calm = calm + 1 if seen[1] == before[1] else 0
            is_compiled = read != seen[0] == before[0]
            # A compile writes the manifest twice, and only the second is worth waiting for.
            if is_compiled and self._has_answered:
                self._end_loader()
            is_built = calm >= _CALM and seen[1] != self._databases_read
            if (is_compiled or is_built) and not loading.is_alive():
                read, loading = seen[0], Thread(target=self._load, daemon=True)
                loading.start()
            self._stopped.wait(_PAUSE)

    def _end_loader(self) -> None:
        loader, self._loader = self._loader, None
        if loader:
            loader.kill()
            loader.wait()

    def _load(self) -> None:
        self._databases_read = stamp(*self._databases)
        # -P keeps the current folder, which is a user's project, off the import path.
        command, is_told = [sys.executable, "-P", "-c", _PROGRAM], False
        with (
            suppress(OSError, EOFError, pickle.UnpicklingError),
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as loader,
        ):
            self._loader = loader
            assert loader.stdin and isinstance(loader.stdout, BufferedReader)
            pickle.dump((self._project, self._memory), loader.stdin)
            loader.stdin.close()
            while loader.stdout.peek():
                message = _receive(loader.stdout)
                if isinstance(message, list):
                    self._databases, self._databases_read = message, stamp(*message)
                else:
                    is_told = self._has_answered = True
                    self._tell(message)
        shutil.rmtree(self._memory / SCRATCH, ignore_errors=True)
        if not is_told and self._loader:
            self._tell("Reading the project failed. The editor's log of this server says why.")


def _receive(pipe: BufferedReader) -> list[Path] | Knowledge | str:
    """A graph has no cycles, and each search of it for garbage would hold up a request."""
    gc.disable()
    try:
        message: list[Path] | Knowledge | str = pickle.load(pipe)
        return message
    finally:
        gc.freeze()
        gc.enable()
