"""Lets a step be skipped when nothing that it reads has changed since it last ran whole.

A checkpoint is a file in dbt's target folder, with the step's report and a hash of its inputs. One
that is missing or damaged only costs time.
"""

import json
from collections.abc import Collection
from contextlib import suppress
from typing import Generic, Protocol, Self, TypeVar

from pydantic import TypeAdapter

from fivetran_lineage.dbt.trace_cache import tracer_version
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.io.files import write_cache
from fivetran_lineage.store.store import now
from fivetran_lineage.workspace.workspace import Workspace

#: No step's result depends on these. Any table that is not named here counts as an input.
_LOGS = {
    "audit_log",
    "coverage_history",
    "decisions",
    "embeddings",
    "index_answers",
    "llm_replies",
    "published",
    "sent_messages",
    "sent_notices",
    "unconfirmed",
}
#: What the later steps write, and the earlier ones therefore leave out.
OF_APPLY = {"tags", "wanted_comments", "written_comments", "written_tags"}
OF_DESCRIBE = {"drafts", "priorities", "pulled_terms", "subjects", "suggestions"}


class Report(Protocol):
    def repeated(self) -> Self:
        """What the step would report if it ran again at once."""


T = TypeVar("T", bound=Report)


class Checkpoint(Generic[T]):
    """Make it before the step reads the store, so that a write in between is noticed next time."""

    def __init__(
        self,
        workspace: Workspace,
        report: type[T],
        without: Collection[str] = (),
        models: Collection[str] = (),
    ) -> None:
        """The step reads all of the store's tables but those in `without`, and these `models`."""
        self._store = workspace.store
        self._path = workspace.project.target_dir / f"lineage_{report.__name__.lower()}.json"
        self._tables = (self._store.tables() - _LOGS).difference(without).union(models)
        self._store.checksums(self._tables)
        self._file = TypeAdapter(tuple[str, report])  # type: ignore[valid-type]
        # Waivers expire and edges are dated by the day, so each day's first run does it all.
        settings = workspace.settings.model_dump(mode="json")
        self._setting = (now().date(), tracer_version(), workspace.layout, settings)

    def report(self, inputs: object) -> T | None:
        """The last report, if it still holds. `inputs` is all else that the step reads."""
        with suppress(OSError, ValueError):
            report: T
            key, report = self._file.validate_json(self._path.read_bytes())
            return report if key == self._key(inputs) else None
        return None

    def save(self, inputs: object, report: T) -> None:
        with suppress(ValueError):  # A name that is not valid Unicode.
            write_cache(self._path, self._file.dump_json((self._key(inputs), report.repeated())))

    def _key(self, inputs: object) -> str:
        return digest_of(self._setting, self._store.checksums(self._tables), inputs)


def digest_of(*parts: object) -> str:
    return digest(json.dumps(parts, default=str, check_circular=False))
