"""Processes that trace SQL on the other cores.

They are fresh interpreters on plain pipes. Unlike a fork, that is safe beside a warehouse driver's
threads and copies none of the manifest's memory. Unlike `multiprocessing`, it needs no semaphores.
"""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any

_PROGRAM = "from fivetran_lineage.dbt.worker import serve; serve()"


class Workers:
    """Any task may come back with None for its answer. The caller must then do it itself."""

    def __init__(self, count: int) -> None:
        """Starts as many as the system allows, which may be none."""
        self._running: list[tuple[subprocess.Popen[bytes], Thread]] = []
        self._tasks: SimpleQueue[Any] = SimpleQueue()
        self._answers: SimpleQueue[tuple[Any, Any]] = SimpleQueue()
        with suppress(OSError, RuntimeError):
            for _ in range(count if sys.executable else 0):
                self._start()

    def __len__(self) -> int:
        return len(self._running)

    def submit(self, task: object) -> None:
        self._tasks.put(task)

    def wait(self) -> tuple[Any, Any]:
        """The next task that is done, and its answer."""
        return self._answers.get()

    def close(self) -> None:
        for process, _ in self._running:
            process.kill()
            self._tasks.put(None)
        for process, thread in self._running:
            thread.join()
            _reap(process)
        self._running = []

    def _start(self) -> None:
        process = subprocess.Popen(
            # -P keeps the current folder, which is a user's project, off the import path.
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        thread = Thread(target=self._attend, args=(process.stdin, process.stdout), daemon=True)
        try:
            thread.start()
        except RuntimeError:
            _reap(process)
            raise
        self._running.append((process, thread))

    def _attend(self, to_worker: IO[bytes], from_worker: IO[bytes]) -> None:
        # No task should wait for a worker that is still importing.
        is_alive = _receive(from_worker) is True
        while (task := self._tasks.get()) is not None:
            answer = _receive(from_worker) if is_alive and _send(task, to_worker) else None
            is_alive = answer is not None
            self._answers.put((task, answer))


def _send(task: object, pipe: IO[bytes]) -> bool:
    with suppress(Exception):
        pickle.dump(task, pipe)
        pipe.flush()
        return True
    return False


def _receive(pipe: IO[bytes]) -> Any:
    with suppress(Exception):  # A message that is cut short raises all sorts.
        return pickle.load(pipe)
    return None


def _reap(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            pipe.close()
    process.wait()
