"""The protocol: finds the projects, answers requests, and publishes diagnostics."""

import asyncio
import gc
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from fivetran_lineage import __version__
from fivetran_lineage.editor.cards import Cards
from fivetran_lineage.editor.findings import findings
from fivetran_lineage.editor.knowledge import Knowledge
from fivetran_lineage.editor.places import Place, Places, Subject
from fivetran_lineage.editor.positions import Positions
from fivetran_lineage.editor.watching import Watcher
from fivetran_lineage.io.dbt_project import Project, dbt_env, find_project
from fivetran_lineage.io.errors import LineageError

_PROJECT_FILE = "dbt_project.yml"
_NO_PROJECTS = ("dbt_packages", "dbt_modules", "node_modules", "site-packages", "target")
_DEEPEST = 4
#: The seconds that a request waits for a project's first load, and diagnostics for typing to stop.
_FIRST_LOAD, _TYPING = 30, 0.3
_Request = types.HoverParams | types.DefinitionParams | types.ReferenceParams


@dataclass
class _Served:
    watcher: Watcher
    was_read: asyncio.Event = field(default_factory=asyncio.Event)
    known: Knowledge | None = None
    #: Each warning is shown once.
    said: set[str] = field(default_factory=set)


class Server:
    def __init__(
        self, project_dir: Path | None, profiles_dir: Path | None, target: str | None
    ) -> None:
        self._given = project_dir or dbt_env("PROJECT_DIR")
        self._find = partial(find_project, profiles_dir=profiles_dir, target=target)
        self._projects: dict[Path, _Served] = {}
        self._roots: list[Path] = []
        #: Of each open file, its text and the editor's own address for it.
        self._buffers: dict[Path, str] = {}
        self._uris: dict[Path, str] = {}
        self._published: dict[str, list[types.Diagnostic]] = {}
        self._publishing: asyncio.Task[None] | None = None
        self._exit_code = 1
        self._lsp = LanguageServer("lineage", __version__, types.TextDocumentSyncKind.Full)
        handlers: dict[str, Any] = {
            types.INITIALIZED: self._initialized,
            types.SHUTDOWN: self._shutdown,
            types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: self._folders_changed,
            types.TEXT_DOCUMENT_DID_OPEN: self._edited,
            types.TEXT_DOCUMENT_DID_CHANGE: self._edited,
            types.TEXT_DOCUMENT_DID_CLOSE: self._closed,
            types.TEXT_DOCUMENT_HOVER: self._hover,
            types.TEXT_DOCUMENT_DEFINITION: self._definition,
            types.TEXT_DOCUMENT_REFERENCES: self._references,
        }
        for method, handler in handlers.items():
            self._lsp.feature(method)(partial(handler))  # pygls sets attributes on it.

    def serve(self, incoming: BinaryIO, outgoing: BinaryIO) -> int:
        """Returns the exit code that the protocol asks for."""
        gc.set_threshold(5_000)  # Requests leave cycles behind, and short pauses go unnoticed.
        try:
            self._lsp.start_io(incoming, outgoing)
        finally:
            self._close()
        return self._exit_code

    def _close(self) -> None:
        for served in self._projects.values():
            served.watcher.close()

    def _shutdown(self, _: None) -> None:
        self._exit_code = 0
        self._close()

    def _initialized(self, _: types.InitializedParams) -> None:
        workspace = self._lsp.workspace
        uris = [*(folder.uri for folder in workspace.folders.values()), workspace.root_uri or ""]
        self._roots = [Path(path) for path in map(to_fs_path, uris) if path]
        if self._given:
            self._open(Path(self._given))
        for root in self._roots or [Path.cwd()]:
            self._look_in(root.resolve(), _DEEPEST if self._roots else 0)

    def _folders_changed(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        for root in filter(None, (_path(folder.uri) for folder in params.event.added)):
            self._look_in(root, _DEEPEST)

    def _look_in(self, folder: Path, depth: int) -> None:
        """A project below it is left until it has been compiled, or a file of it is opened."""
        if self._given:
            return
        around = [each for each in (folder, *folder.parents) if (each / _PROJECT_FILE).is_file()]
        own = [each for each in around if not set(_NO_PROJECTS[:2]) & set(each.parts)]
        for each in own[:1] or _compiled_projects(folder, depth):
            self._open(each)

    def _open(self, folder: Path) -> None:
        try:
            project = self._find(folder)
        except LineageError as error:
            return self._show(types.MessageType.Error, str(error))
        if project.directory not in self._projects:
            loop = asyncio.get_running_loop()

            def tell(news: Knowledge | str) -> None:
                with suppress(RuntimeError):  # The server has stopped.
                    loop.call_soon_threadsafe(self._loaded, project, news)

            self._projects[project.directory] = _Served(Watcher(project, tell))
        return None

    def _loaded(self, project: Project, news: Knowledge | str) -> None:
        served = self._projects[project.directory]
        if isinstance(news, Knowledge):
            served.known, log, warnings = news, news.log, news.warnings
            self._publish_after(0)
        else:
            # dbt may only be writing the manifest, and the last answers stand.
            log, warnings = ([news], []) if served.known else ([], [news])
        served.was_read.set()
        name = project.config.get("name")
        message = " ".join([f"{name}:", *log, *warnings])
        self._lsp.window_log_message(types.LogMessageParams(types.MessageType.Info, message))
        if new := [each for each in warnings if each not in served.said]:
            served.said.update(new)
            self._show(types.MessageType.Warning, " ".join([f"{name}:", *new]))

    def _show(self, kind: types.MessageType, message: str) -> None:
        self._lsp.window_show_message(types.ShowMessageParams(kind, message))

    def _edited(
        self, params: types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams
    ) -> None:
        uri = params.text_document.uri
        if path := _path(uri):
            if path not in self._uris and not self._served(path):
                self._look_in(path.parent, 0)
            is_new, self._uris[path] = path not in self._buffers, uri
            text = self._buffers.get(path, "")
            if isinstance(params, types.DidOpenTextDocumentParams):
                text = params.text_document.text
            else:
                for change in params.content_changes:
                    text = self._changed(text, change)
            self._buffers[path] = text
            if is_new or self._published.get(uri):
                self._publish_after(_TYPING)

    def _changed(self, text: str, change: types.TextDocumentContentChangeEvent) -> str:
        if not isinstance(change, types.TextDocumentContentChangePartial):
            return change.text
        start, end = map(self._positions(text).offset, (change.range.start, change.range.end))
        return text[:start] + change.text + text[end:]

    def _closed(self, params: types.DidCloseTextDocumentParams) -> None:
        if path := _path(params.text_document.uri):
            self._buffers.pop(path, None)
            self._publish_after(_TYPING)

    def _served(self, path: Path) -> _Served | None:
        """The project that holds a file, or else one that has it as a linked package."""
        if holder := next((each for each in path.parents if each in self._projects), None):
            return self._projects[holder]
        known = ((served, served.known) for served in self._projects.values())
        return next(
            (s for s, k in known if k and path in (*k.files.values(), *k.properties.values())), None
        )

    async def _under_cursor(self, params: _Request) -> tuple[Places, Place, list[Subject]] | None:
        path = _path(params.text_document.uri)
        if path and not self._served(path):
            self._look_in(path.parent, 0)
        if not path or not (served := self._served(path)):
            return None
        with suppress(TimeoutError):
            await asyncio.wait_for(served.was_read.wait(), _FIRST_LOAD)
        if not served.known:
            return None
        places = Places(served.known, self._buffers)
        offset = self._positions(places.text(path)).offset(params.position)
        place, subjects = places.subjects(path, offset)
        if not subjects and not places.text(path)[offset : offset + 1].strip(" ,)\r\n"):
            place, subjects = places.subjects(path, offset - 1)  # The cursor is at a name's end.
        return (places, place, subjects) if subjects else None

    async def _hover(self, params: types.HoverParams) -> types.Hover | None:
        if not (found := await self._under_cursor(params)):
            return None
        places, place, subjects = found
        documents = self._lsp.client_capabilities.text_document
        formats = documents and documents.hover and documents.hover.content_format
        as_markdown = not formats or types.MarkupKind.Markdown in formats
        kind = types.MarkupKind.Markdown if as_markdown else types.MarkupKind.PlainText
        text = Cards(places.known, as_markdown).of(subjects, places.is_edited(place.path))
        return types.Hover(types.MarkupContent(kind, text), self._location(places, place).range)

    async def _definition(self, params: types.DefinitionParams) -> list[types.Location] | None:
        if not (found := await self._under_cursor(params)):
            return None
        places, cursor, subjects = found
        made = (places.definition(s.column, cursor) if s.column else s.formula for s in subjects)
        return [self._location(places, place) for place in dict.fromkeys(made) if place]

    async def _references(self, params: types.ReferenceParams) -> list[types.Location] | None:
        if not (found := await self._under_cursor(params)):
            return None
        places, _, subjects = found

        def find() -> list[types.Location]:
            ids = [subject.column for subject in subjects if subject.column]
            read = [place for id in ids for place in places.references(id)]
            read += [p for s in subjects if s.formula for p in places.uses(s.formula)]
            if params.context.include_declaration:
                read[:0] = filter(None, (*map(places.naming, ids), *(s.formula for s in subjects)))
            return [self._location(places, place) for place in dict.fromkeys(read)]

        return await asyncio.to_thread(find)

    def _publish_after(self, seconds: float) -> None:
        if self._publishing:
            self._publishing.cancel()
        self._publishing = asyncio.create_task(self._publish(seconds))

    async def _publish(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        projects = {f: Places(s.known, self._buffers) for f, s in self._projects.items() if s.known}
        wanted = await asyncio.to_thread(self._diagnostics, projects)
        for uri in sorted(wanted.keys() | self._published.keys()):
            if (diagnostics := wanted.get(uri, [])) != self._published.get(uri):
                params = types.PublishDiagnosticsParams(uri, diagnostics)
                self._lsp.text_document_publish_diagnostics(params)
        self._published = wanted

    def _diagnostics(self, projects: dict[Path, Places]) -> dict[str, list[types.Diagnostic]]:
        found: dict[str, list[types.Diagnostic]] = {}
        levels = (types.DiagnosticSeverity.Warning, types.DiagnosticSeverity.Error)
        for folder, places in projects.items():
            for each in findings(places, folder / _PROJECT_FILE):
                at = self._location(places, each.place)
                related = [
                    types.DiagnosticRelatedInformation(self._location(places, place), message)
                    for place, message in each.related
                ]
                diagnostic = types.Diagnostic(
                    at.range,
                    each.message,
                    levels[each.is_sure],
                    source="lineage",
                    related_information=related,
                )
                found.setdefault(at.uri, []).append(diagnostic)
        return found

    def _location(self, places: Places, place: Place) -> types.Location:
        span = self._positions(places.text(place.path)).range(place.start, place.end)
        return types.Location(self._uri(place.path), span)

    def _uri(self, path: Path) -> str:
        """As the editor spells it, which may be by way of a link."""
        for root in self._roots if path not in self._uris else ():
            if path.is_relative_to(root.resolve()):
                return (root / path.relative_to(root.resolve())).as_uri()
        return self._uris.get(path) or path.as_uri()

    def _positions(self, text: str) -> Positions:
        return Positions(text, self._lsp.workspace.position_encoding or "utf-16")


def _path(uri: str) -> Path | None:
    path = to_fs_path(uri)
    return Path(path).resolve() if path else None


def _compiled_projects(folder: Path, depth: int) -> Iterator[Path]:
    with suppress(LineageError, OSError):
        if (folder / _PROJECT_FILE).is_file():
            yield from [folder] * find_project(folder).manifest_path.is_file()
        elif depth:
            for each in sorted(folder.iterdir()):
                if (
                    each.is_dir()
                    and not each.name.startswith(".")
                    and each.name not in _NO_PROJECTS
                ):
                    yield from _compiled_projects(each, depth - 1)
