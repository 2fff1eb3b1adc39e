"""What the server has accepted and the store does not hold yet, as one file for each item.

It is not in the store, which a run may hold for longer than a sender waits, nor in dbt's target
folder, which `dbt clean` removes.
"""

import json
import logging
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar
from urllib.parse import quote
from uuid import uuid4

from pydantic import TypeAdapter

from fivetran_lineage.io.dbt_project import Project
from fivetran_lineage.io.errors import LineageError

T = TypeVar("T")
log = logging.getLogger(__name__)


def backlog_folder(project: Project, target: str) -> Path:
    """Each target has its own, or a run on another would take the items into the wrong store."""
    return project.directory / ".lineage" / quote(target, safe="")


class Backlog(Generic[T]):
    def __init__(self, folder: Path, name: str, item: type[T]) -> None:
        self._root, self._folder, self._type = folder, folder / name, TypeAdapter(item)

    def put(self, item: T) -> Path:
        """It is on the disk, whole, once this returns."""
        path = self._folder / f"{time.time_ns()}-{uuid4().hex}.json"
        draft = path.with_suffix(".tmp")
        data = json.dumps(self._type.dump_python(item), default=str).encode()
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            if not (ignored := self._root / ".gitignore").exists():
                ignored.write_text("*\n")
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            return draft.replace(path)
        except OSError as error:
            raise LineageError(f"Cannot write to {self._folder}: {error.strerror}.") from None

    def items(self) -> dict[Path, T]:
        """The oldest first. A damaged file costs only itself."""
        found = {}
        for path in sorted(self._folder.glob("*.json")):
            try:
                found[path] = self._type.validate_python(json.loads(path.read_bytes()))
            except FileNotFoundError:
                continue  # Another process has dealt with it.
            except OSError as error:
                log.warning("Cannot read %s: %s. It still waits.", path, error.strerror)
            except ValueError:
                log.warning("%s", set_aside(path))
        return found


def set_aside(path: Path) -> str:
    """Returns what to tell the user."""
    aside = path.with_suffix(".damaged")
    with suppress(OSError):
        path.replace(aside)
    return f"{path} is damaged, and was set aside as {aside.name}. Have it sent again."


def remove(paths: Iterable[Path]) -> None:
    """One that stays is taken again, which does no harm."""
    for path in paths:
        with suppress(OSError):
            path.unlink()
