"""Reads other systems, each as an origin of its own."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.model import Graph, Status
from fivetran_lineage.graph.parts import as_json, parts_of
from fivetran_lineage.integrations.readers import registry
from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.matching import Matcher
from fivetran_lineage.integrations.readers.ingest.merging import merge
from fivetran_lineage.integrations.readers.ingest.reading import Reading
from fivetran_lineage.integrations.readers.ingest.services import asking
from fivetran_lineage.integrations.readers.ingest.stored import (
    load_readings,
    save_readings,
)
from fivetran_lineage.integrations.readers.openlineage import Facts, add_facts, facts_of
from fivetran_lineage.io.backlog import Backlog, backlog_folder, remove, set_aside
from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.io.files import read_json
from fivetran_lineage.io.responses import require_types
from fivetran_lineage.pipeline.review.loops import Loops
from fivetran_lineage.pipeline.sync.moves import follow_in_file
from fivetran_lineage.settings.ingest import IngestSource
from fivetran_lineage.settings.readers import KINDS
from fivetran_lineage.workspace.workspace import Workspace

#: In a reading's state, the project whose lineage.yml lists it. It goes once that no longer does.
_LISTED = "(listed)"
#: In a reading's state, the project in whose folder its path begins.
_PROJECT = "(project)"
#: In a reading's state, that it names something which a source read after it may give.
_AWAITS = "(awaits)"
#: Where in dbt's target folder release 0.1 kept posted events. Their origin is still named so.
_OLD_INBOX = "openlineage-inbox"


@dataclass
class OriginReport:
    origin: str
    edges: int = 0
    traced_columns: int = 0
    gaps: int = 0
    #: What could not be read. Nothing of this origin was removed.
    errors: list[str] = field(default_factory=list)


def read_source(
    source: IngestSource,
    matcher: Matcher,
    earlier: Reading | None = None,
    live: Workspace | None = None,
    others: Sequence[Reading] = (),
) -> tuple[Reading, list[str]]:
    """Returns the reading, and the faults of the parts that it lacks."""
    flows = Flows(KINDS[source.kind], matcher, earlier.state if earlier else None)
    for key in (_LISTED, _PROJECT, _AWAITS):
        flows.reading.state.pop(key, None)
    flows.store = live.store if live else None
    flows.others = others
    reading = _reading(source, flows) if source.path else _reading_of_api(source, flows)
    if reading.is_empty:
        nothing = f"{source.path or source.kind} holds no lineage, so nothing was changed."
        raise InputError(" ".join(flows.faults) or nothing)
    if flows.faults and earlier:
        reading.keep(earlier, flows.after_faults)
    elif flows.unread and earlier:
        reading.keep(earlier.part(tuple(flows.unread)))
    if flows.awaits_others:
        reading.state[_AWAITS] = "yes"
    return reading, flows.faults


def _reading(source: IngestSource, flows: Flows) -> Reading:
    registry.read(source, flows)
    return flows.finish()


def _reading_of_api(source: IngestSource, flows: Flows) -> Reading:
    """Whichever part of a reader an answer of the wrong shape trips, it costs that origin only."""
    with asking(source.kind, "its credentials"):
        reading = _reading(source, flows)
        graph = reading.graph
        for rows in (graph.tables.values(), graph.columns.values(), graph.edges, reading.runs):
            require_types(rows)
    return reading


def matcher_for(workspace: Workspace) -> Matcher:
    settings = workspace.settings.ingest
    places = (*settings.connections.values(), *settings.databases.values())
    workspace.include_databases(place.partition(".")[0] for place in places)
    models = {node.id for node in workspace.manifest.users_nodes("model", "snapshot")}
    exposures = {node.id for node in workspace.manifest.users_nodes("exposure")}
    return Matcher(settings, workspace.catalog, workspace.target.type, models, exposures)


def preview(
    sources: Sequence[IngestSource], workspace: Workspace | None
) -> tuple[Graph, list[str]]:
    """With no project, names are taken as they are written."""
    matcher = matcher_for(workspace) if workspace else Matcher()
    if workspace:
        workspace.include_databases(source.database for source in sources)
    results = [read_source(source, matcher, live=workspace) for source in sources]
    for index, (reading, _) in enumerate(results):
        if _AWAITS in reading.state:
            stored = load_readings(workspace.store).values() if workspace else ()
            others = [*stored, *(each for each, _ in results if each is not reading)]
            results[index] = read_source(sources[index], matcher, None, workspace, others)
    if workspace and any(source.kind == "manual" for source in sources):
        readings = load_readings(workspace.store)
        for source, (reading, _) in zip(sources, results, strict=True):
            readings[_origin_of(source, workspace, readings)] = reading
            _refuse_loops(source, reading, workspace, readings)
    graph = Graph()
    merge(graph, [reading.graph for reading, _ in results])
    return graph, [fault for _, faults in results for fault in faults]


def _refuse_loops(
    source: IngestSource, reading: Reading, workspace: Workspace, readings: Mapping[str, Reading]
) -> None:
    if source.kind == "manual":
        pairs = [edge[:2] for edge in reading.graph.edges]
        Loops(workspace.store, readings).refuse(pairs, f"{source.path}: ")


def _origin_of(source: IngestSource, workspace: Workspace, readings: Mapping[str, Reading]) -> str:
    """The same on every machine that has the project."""
    if not source.path:
        return source.kind
    path = os.path.relpath(source.path.resolve(), workspace.project.directory.resolve())
    origin, project = f"{source.kind} {Path(path).as_posix()}", workspace.project_name
    own, holder = f"{origin} of {project}", readings.get(origin, Reading()).state
    return own if own in readings or holder.get(_PROJECT, project) != project else origin


def posted_events(folder: Path) -> Backlog[Facts]:
    return Backlog(folder, "events", Facts)


def _left_in(inbox: Path) -> tuple[dict[Path, Facts], list[str]]:
    found, faults = {}, []
    for path in sorted(inbox.glob("*.json")):
        try:
            found[path] = facts_of(read_json(path))
        except InputError:
            faults += [set_aside(path)] if path.exists() else []
    return found, faults


class Ingestion:
    """The part of a sync that other systems have in it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.readings = load_readings(workspace.store)
        self.reports: list[OriginReport] = []
        self._changed: set[str] = set()
        self._posted: list[Path] = []
        self._matcher = matcher_for(workspace)

    @property
    def unmatched(self) -> set[str]:
        return {each.column_id for reading in self.readings.values() for each in reading.candidates}

    def read_given(self, sources: Sequence[IngestSource]) -> None:
        """A fault of these stops the command before anything changes."""
        for source in sources:
            self._read(source)
        self._read_awaiting(sources)

    def _read_awaiting(self, sources: Sequence[IngestSource]) -> None:
        """So that the order of the sources does not matter."""
        for index, source in enumerate(sources):
            origin = self._origin(source)
            is_followed = any(later.kind == source.kind for later in sources[index + 1 :])
            state = self.readings.get(origin, Reading()).state
            if is_followed and origin in self._changed and _AWAITS in state:
                self.reports = [report for report in self.reports if report.origin != origin]
                self._read(source)

    def forget(self, sources: Sequence[IngestSource]) -> None:
        for origin in map(self._origin, sources):
            if not self.readings.pop(origin, None):
                known = ", ".join(sorted(self.readings)) or "none"
                raise InputError(
                    f"'{origin}' was never ingested, so it cannot be forgotten. What was "
                    f"ingested: {known}."
                )
            self._changed.add(origin)

    def read_listed(self) -> None:
        directory = self._workspace.project.directory
        sources = [
            each.model_copy(update={"path": each.path and directory / each.path.expanduser()})
            for each in self._workspace.settings.ingest.sources
        ]
        listed = {self._origin(source): source for source in sources}
        own = ("", self._workspace.project_name)
        were_listed = {o for o, each in self.readings.items() if each.state.get(_LISTED) in own}
        for origin in were_listed - listed.keys():
            del self.readings[origin]
            self._changed.add(origin)
        for origin, source in listed.items():
            try:
                if origin not in self._changed:
                    self._read(source)
            except LineageError as error:
                self.reports.append(OriginReport(origin, errors=[str(error)]))
        self._read_awaiting(sources)
        for origin in listed.keys() & self.readings.keys():
            self.readings[origin].state[_LISTED] = self._workspace.project_name

    def read_posted(self) -> None:
        workspace = self._workspace
        inbox = workspace.project.target_dir / _OLD_INBOX
        posted, faults = _left_in(inbox)
        posted |= posted_events(backlog_folder(workspace.project, workspace.target.name)).items()
        self._posted, origin = (
            list(posted),
            self._origin(IngestSource(kind="openlineage", path=inbox)),
        )
        if any(posted.values()):
            held = self.readings.get(origin, Reading()).state
            state = {key: value for key, value in held.items() if key != _PROJECT}
            flows = Flows(KINDS["openlineage"], self._matcher, state)
            add_facts(posted.values(), flows)
            self._take(origin, flows.finish(), faults)
        elif faults:
            self.reports.append(OriginReport(origin, errors=faults))

    def clear_posted(self) -> None:
        """Once the store has them."""
        remove(self._posted)

    def tables(self) -> dict[str, Collection[str]]:
        """By a hash of each reading, the tables that it speaks of."""
        graphs = (reading.graph for reading in self.readings.values())
        return {digest(*sorted(map(as_json, parts_of(g).values()))): g.tables for g in graphs}

    def follow_renames(self, graph: Graph) -> None:
        """A file of manual edges goes on naming things as they were called."""
        for origin, reading in self.readings.items():
            if reading.words and follow_in_file(self._workspace.store, reading, graph):
                self._changed.add(origin)

    def add_to(self, graph: Graph, table_ids: set[str]) -> None:
        """The result is right for these tables."""
        parts = [self.readings[origin].graph for origin in sorted(self.readings)]
        merge(graph, [p for p in parts if table_ids & p.tables.keys()], self._workspace.catalog)

    def save(self) -> None:
        """Within the run, since another run may have stored an origin meanwhile."""
        if self._changed:
            store = self._workspace.store
            others = {o: r for o, r in load_readings(store).items() if o not in self._changed}
            mine = {o: r for o, r in self.readings.items() if o in self._changed}
            save_readings(store, others | mine)

    def _read(self, source: IngestSource) -> None:
        origin, workspace = self._origin(source), self._workspace
        workspace.include_databases([source.database])
        earlier = self.readings.get(origin)
        others = [reading for each, reading in self.readings.items() if each != origin]
        reading, faults = read_source(source, self._matcher, earlier, workspace, others)
        _refuse_loops(source, reading, workspace, self.readings | {origin: reading})
        self._take(origin, reading, faults)

    def _take(self, origin: str, reading: Reading, faults: list[str]) -> None:
        self.readings[origin] = reading
        reading.state[_PROJECT] = self._workspace.project_name
        self._changed.add(origin)
        graph = reading.graph
        traced = len(graph.ids_with(Status.TRACED))
        self.reports.append(OriginReport(origin, len(graph.edges), traced, len(graph.gaps), faults))

    def _origin(self, source: IngestSource) -> str:
        return _origin_of(source, self._workspace, self.readings)
