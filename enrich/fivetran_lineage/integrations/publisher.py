"""What a publisher is given, and what it must do."""

import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from fivetran_lineage.glossary.library import open_library
from fivetran_lineage.glossary.pulled_terms import kept_terms
from fivetran_lineage.graph.index import Index
from fivetran_lineage.integrations.export import Export, datasets_of
from fivetran_lineage.io.dbt_project import Project
from fivetran_lineage.settings.file import Settings
from fivetran_lineage.store.store import Store
from fivetran_lineage.warehouses.profiles import Target
from fivetran_lineage.workspace.records import Records


@dataclass
class PublishContext:
    records: Records
    settings: Settings
    project: Project
    target: Target
    #: Whether a catalog may lose more than the usual share of what it was sent.
    may_retire: bool = False

    @property
    def store(self) -> Store:
        return self.records.store

    @property
    def index(self) -> Index:
        return self.records.index

    @cached_property
    def export(self) -> Export:
        datasets = datasets_of(self.records, self.target.type)
        self.records.release()
        used = sorted({f.term for dataset in datasets for f in dataset.fields.values() if f.term})
        settings, folder = self.settings.glossary, self.project.directory
        pulled = kept_terms(settings.catalogs, self.store)
        glossary = open_library(settings, folder, None, pulled).terms if used else []
        defined = {term.name: term.definition for term in glossary}
        given = self.target.settings
        keys = (key for key in ("account", "host", "port", "path") if key in given)
        # A MotherDuck path can end in a token.
        address = {key: str(given[key]).partition("?")[0] for key in keys}
        terms = {name: defined.get(name) for name in used}
        return Export(
            str(self.project.config.get("name")), self.target.type, address, datasets, terms
        )


class Request(NamedTuple):
    method: str
    path: str
    body: Any


class Requests:
    """They are kept compressed, since a large company's come to gigabytes."""

    def __init__(self, requests: Iterable[Request] = ()) -> None:
        self._packed: list[bytes] = []
        for request in requests:
            self.append(request)

    def append(self, request: Request) -> None:
        self._packed.append(zlib.compress(json.dumps(request, default=str).encode(), level=1))

    def __len__(self) -> int:
        return len(self._packed)

    def __iter__(self) -> Iterator[Request]:
        return (Request._make(json.loads(zlib.decompress(each))) for each in self._packed)


@dataclass
class PublishReport:
    #: What was sent, or in a dry run what would be.
    requests: Requests = field(default_factory=Requests)
    #: The drafts that were approved in the other system.
    approved: int = 0
    warnings: list[str] = field(default_factory=list)
    #: Why something was not sent. The next run tries it again.
    errors: list[str] = field(default_factory=list)


class Publisher(Protocol):
    def plan(self) -> PublishReport:
        """Needs no credentials, sends nothing and writes nothing."""

    def publish(self) -> PublishReport:
        """Sends what the other system lacks. Raises an InputError if it is not set up."""
