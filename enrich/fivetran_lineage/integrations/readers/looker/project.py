"""The files of LookML projects, and which of them each model includes."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.inputs import on_its_own, refuse
from fivetran_lineage.integrations.readers.looker.syntax import Block, parse, with_constants
from fivetran_lineage.io.files import read_text

_MANIFEST, _IMPORTED = "manifest.lkml", "imported_projects"
_PROJECT_NAME = re.compile(r'^\s*(project_name)\s*:\s*"([\w.-]+)', re.M)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}


@dataclass(eq=False)
class File:
    project: "Project"
    #: From the project's root, which is `/`.
    name: str
    path: Path

    @cached_property
    def content(self) -> Block:
        """Empty if it cannot be read. It is parsed only once something needs it."""
        with on_its_own(self.project.flows, self.path):
            return parse(self.path, self.project.constants)
        return {}


@dataclass(eq=False)
class Scope:
    """A model, or a file that no model includes, with all that it includes."""

    name: str
    project: "Project"
    is_model: bool
    #: In the order in which refinements apply.
    files: list[File] = field(default_factory=list)
    connection: str | None = None


class Project:
    def __init__(self, root: Path, flows: Flows, importer: "Project | None" = None) -> None:
        self.root, self.flows = root, flows
        self._manifest: Block = {}
        if (root / _MANIFEST).is_file():
            with on_its_own(flows, root / _MANIFEST):
                # Every id has the name in it, so a fault elsewhere in the file must not change it.
                self._manifest = dict(_PROJECT_NAME.findall(read_text(root / _MANIFEST)))
                self._manifest = parse(root / _MANIFEST, {})
        self.name = str(self._manifest.get("project_name") or root.resolve().name)
        given = _values(self._manifest.get("constant", {}))
        given |= importer._overrides(root.name) if importer else {}
        self.constants = {name: with_constants(value, given) for name, value in given.items()}
        #: Shared with all that it imports, since projects may import each other. None is not found.
        self.imports: dict[str, Project | None] = (
            importer.imports if importer else {self.name: self}
        )
        self._matches: dict[str, list[File]] = {}

    @cached_property
    def files(self) -> dict[str, File]:
        names = {f"/{p.relative_to(self.root).as_posix()}": p for p in self.root.rglob("*.lkml")}
        return {
            name: File(self, name, path)
            for name, path in sorted(names.items())
            if "/." not in name and f"/{_IMPORTED}/" not in name and path.name != _MANIFEST
        }

    def scopes(self, paths: list[Path]) -> list[Scope]:
        """The models among these files, and then each file that those leave out."""
        wanted = set(paths)
        own = [file for file in self.files.values() if file.path in wanted]
        found = [self._scope(file) for file in own if file.name.endswith(".model.lkml")]
        seen = {file for scope in found for file in scope.files}
        loose = [self._scope(file) for file in own if file not in seen]
        within = {file: scope for scope in loose for file in scope.files[:-1]}
        # Of files that include each other, one must stand for all.
        return found + [
            scope
            for scope in loose
            if (outer := within.get(scope.files[-1])) is None or outer.files[-1] in scope.files
        ]

    def _scope(self, top: File) -> Scope:
        is_model = top.name.endswith(".model.lkml")
        name = top.path.name if is_model else top.name[1:]
        scope = Scope(re.sub(r"(\.\w+)?\.lkml$", "", name), self, is_model)
        seen, stack = {top}, [(top, self._included_by(top))]
        while stack:
            if (file := next(stack[-1][1], None)) is None:
                scope.files.append(stack.pop()[0])
            elif file not in seen:
                seen.add(file)
                stack.append((file, file.project._included_by(file)))
        for each in scope.files:
            if isinstance(connection := each.content.get("connection"), str):
                scope.connection = connection
        return scope

    def _included_by(self, file: File) -> Iterator[File]:
        for pattern in map(str, file.content.get("include", ())):
            project: Project | None = self
            if pattern.startswith("//"):
                name, _, rest = pattern[2:].partition("/")
                project, pattern = self._imported(name), f"/{rest}"
            if project:
                folder = posixpath.dirname(file.name)
                full = posixpath.normpath(posixpath.join(folder, pattern))
                # A path may also begin with the name of its own project.
                own = full.removeprefix(f"/{project.name}")
                yield from project._matching(full) or project._matching(own)

    def _matching(self, pattern: str) -> list[File]:
        if "*" not in pattern:
            return [self.files[n] for n in (pattern, f"{pattern}.lkml") if n in self.files]
        if pattern not in self._matches:
            parts = re.split(r"(\*\*/|\*+)", pattern)
            glob = "".join(_WILDCARDS.get(part) or re.escape(part) for part in parts)
            fits = re.compile(rf"{glob}(?:\.lkml)?").fullmatch
            self._matches[pattern] = [file for name, file in self.files.items() if fits(name)]
        return self._matches[pattern]

    def _imported(self, name: str) -> "Project | None":
        """Nothing is fetched: it is in `imported_projects`, or beside this project."""
        if name not in self.imports:
            self.imports[name] = None
            places = (self.root / _IMPORTED / name, self.root.resolve().parent / name)
            root = next((each for each in places if each.is_dir()), None)
            if root and re.fullmatch(r"\w[\w.-]*", name):
                self.imports[name] = Project(root, self.flows, self)
        return self.imports[name]

    def _overrides(self, name: str) -> dict[str, str]:
        local = self._manifest.get("local_dependency", ())
        named = {each.get("project"): each for each in local if isinstance(each, dict)}
        named |= self._manifest.get("remote_dependency", {})
        given = _values(named.get(name, {}).get("override_constant", {}))
        return {key: with_constants(value, self.constants) for key, value in given.items()}


def _values(constants: Block) -> dict[str, str]:
    with suppress(AttributeError):
        return {k: re.sub(r'\\(["\\])', r"\1", v.get("value", "")) for k, v in constants.items()}
    return {}


def projects_of(top: Path, paths: list[Path], flows: Flows) -> dict[Project, list[Path]]:
    """A file belongs to the nearest manifest above it or, with none, to the folder that is read."""
    if top.is_file() and top.suffix not in (".lkml", ".lookml"):
        refuse(top, "a .lkml file or a .dashboard.lookml file")
    within = [each.relative_to(top) for each in paths]
    top, roots = top.resolve(), dict[Path, list[Path]]()
    for path in (top / each for each in within):
        if _IMPORTED not in path.relative_to(top).parts:
            root = next((each for each in path.parents if (each / _MANIFEST).is_file()), None)
            roots.setdefault(root or (top if top.is_dir() else top.parent), []).append(path)
    return {Project(root, flows): own for root, own in roots.items()}
