"""Between the graph and the files: what is at a place, and where a column is made or read."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fivetran_lineage.dbt.manifest import Node, unquoted
from fivetran_lineage.editor.knowledge import Break, Knowledge
from fivetran_lineage.editor.names import Meaning, Names, Value
from fivetran_lineage.editor.properties import Entry, entries
from fivetran_lineage.editor.tokens import Token, scan
from fivetran_lineage.graph.model import BUILT_BY_DBT
from fivetran_lineage.graph.roles import COLUMN_ROLES, Role
from fivetran_lineage.graph.walk import walk
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_text

_SNAPSHOT = re.compile(r"\{%-?\s*snapshot\s+(\w+).*?endsnapshot\s*-?%\}", re.DOTALL)
_YAML = (".yml", ".yaml")


class Place(NamedTuple):
    path: Path
    start: int = 0
    end: int = 0


class Subject(NamedTuple):
    """One thing that the name under the cursor may stand for."""

    #: None if it is no column of a table, or is not known.
    column: str | None
    #: The model's own column that an input's becomes.
    becomes: str | None = None
    #: For a name within a model, where it is computed, and from what. None is what is not known.
    formula: Place | None = None
    inputs: frozenset[str | None] = frozenset()


class Places:
    """For one request, with the editor's unsaved texts."""

    def __init__(self, known: Knowledge, buffers: Mapping[Path, str]) -> None:
        self.known, self._texts = known, dict(buffers)
        self._names: dict[tuple[Path, Node | None], list[Names]] = {}

    def text(self, path: Path) -> str:
        if path not in self._texts:
            self._texts[path] = ""
            with suppress(InputError):
                self._texts[path] = read_text(path)
        return self._texts[path]

    def is_edited(self, path: Path) -> bool:
        """Since its last compile."""
        nodes, text = self.known.by_file.get(str(path), ()), " ".join(self.text(path).split())
        codes = (str(n.raw.get("raw_code") or "") for n in nodes if n.kind == "model")
        return any(
            " ".join(code.split()).strip("\ufeff ") != text.strip("\ufeff ") for code in codes
        )

    def subjects(self, path: Path, offset: int) -> tuple[Place, list[Subject]]:
        if path.suffix.lower() in _YAML:
            for entry in entries(self.text(path)):
                if entry.column and entry.start <= offset < entry.end:
                    ids = [
                        self.known.column(n.id, entry.column) for n in self._described(entry, path)
                    ]
                    found = [Subject(id) for id in ids if id] or [Subject(None)]
                    return Place(path, entry.start, entry.end), found
        place, found = Place(path), []
        for names in self._readings(path, self._node_at(path, offset)):
            if meaning := names.at(offset):
                place = _at(path, meaning.token)
                found += self._subjects(path, names, meaning)
        return place, list(dict.fromkeys(found))

    def _subjects(self, path: Path, names: Names, meaning: Meaning) -> Iterator[Subject]:
        if meaning.is_output:
            yield Subject(meaning.output)
            return
        for value in meaning.values:
            if value.column or not value.is_known:
                yield Subject(value.column, meaning.output)
            elif meaning.output:
                yield Subject(meaning.output)
            else:
                where = _at(path, _made_at(value, names) or meaning.token)
                yield Subject(None, None, where, frozenset(names.inputs_of(value)))

    def definition(self, id: str, cursor: Place) -> Place | None:
        """The model that computes it or, for a source's column, the first that names it."""
        chain = list(walk([id], self._copied_from))
        in_models = [each for each in reversed(chain) if self._kind(each) in BUILT_BY_DBT]
        named = (place for each in in_models if (place := self.naming(each)))
        if in_models and in_models[0] == chain[-1]:
            place = self.naming(chain[-1]) or self._table(chain[-1])
        else:
            place = next(named, None)
        if not place or place == cursor:
            return self.naming(chain[-1]) or self._table(chain[-1])
        return place

    def references(self, id: str) -> Iterator[Place]:
        """A star's readers name the same column, so they are its readers too."""
        index = self.known.index

        def starred(id: str) -> Iterator[str]:
            return (e.to_id for e in index.edges_from(id) if e.via_star and e.role == Role.IDENTITY)

        for each in walk([id], starred):
            readers = [index.table_id_of(edge.to_id) for edge in index.edges_from(each)]
            for reader in dict.fromkeys([*readers, *(t.table_id for t in index.all_readers(each))]):
                yield from self.reads(reader, each, self.known.parts(each)[1])

    def uses(self, formula: Place) -> Iterator[Place]:
        """Where a model reads a name that it computes for itself."""
        for names in self._readings(formula.path, self._node_at(formula.path, formula.start)):
            for token, values in map(names.resolve, names.outline.mentions):
                if any((at := _made_at(v, names)) and at.start == formula.start for v in values):
                    yield _at(formula.path, token)

    def reads(self, reader: str, id: str, name: str) -> list[Place]:
        """Where a reader names a column, or else the star, macro or `ref` by which it gets it."""
        node, path = self.known.by_id.get(reader), self.known.files.get(reader)
        if not node or not path:
            return []
        table = self.known.parts(id)[0]
        if path.suffix.lower() in _YAML:
            return [self._tested(node, table, name, path)]
        readings = self._readings(path, node)
        tokens = [
            token
            for names in readings
            for mention in names.outline.mentions
            if any(part.name.lower() == name.lower() for part in mention.parts)
            for token, values in [names.resolve(mention)]
            if any(id in v.copied for v in values)
            or (id == reader and not any(v.is_known for v in values))
        ]
        if tokens:
            return sorted({_at(path, token) for token in tokens})
        refs = (
            _at(path, token) for names in readings for token, id in names.tables() if id == table
        )
        return [
            self._in_jinja(path, name) or next(refs, None) or self._table(reader) or Place(path)
        ]

    def change(self, found: Break) -> Place | None:
        """For a column that has gone: its comment, or the column that now has its line."""
        table, name = self.known.parts(found.changed)
        if not (path := self.known.files.get(table)) or not name:
            return self._table(table)
        if found.changed in self.known.lost and (left := self._remains(path, table, name)):
            return left
        is_own = found.near == (name,)
        near = (
            self.naming(id, is_own) for each in found.near if (id := self.known.column(table, each))
        )
        return next(filter(None, near), None) or self._table(table)

    def _remains(self, path: Path, table: str, name: str) -> Place | None:
        node = self.known.by_id[table]
        for names in self._readings(path, node):
            if stars := [item for item in names.outline.items if name.lower() in item.left_out]:
                return _at(path, stars[0].first)
        entry = re.compile(rf"\W+(.*\sas\s+|\w+\.)?\W?{re.escape(name)}\W*", re.IGNORECASE)
        tokens = scan(self.text(path), self.known.manifest.dialect)
        comments = (t for t in tokens if t.kind == "comment" and entry.fullmatch(t.text))
        return next((_at(path, token) for token in comments), None)

    def naming(self, id: str, is_deepest: bool = True) -> Place | None:
        """Where a column's own table names it."""
        table, name = self.known.parts(id)
        node, path = self.known.by_id.get(table), self.known.files.get(table)
        if not node or not path:
            return None
        if path.suffix.lower() in _YAML:
            return self._in_yaml(node, name, path)
        if node.kind == "seed" or path.suffix == ".py":
            found = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", self.text(path), re.IGNORECASE)
            return Place(path, *found.span()) if found else None
        for names in self._readings(path, node):
            for value in map(_in_first_branch, names.output(name)):
                own = [item for item in value.through if item in names.outline.items]
                is_macros = own != list(value.through) and (not own or not value.column)
                if is_macros and (written := self._in_jinja(path, name)):
                    return written
                if own and (token := own[-1 if is_deepest else 0].name):
                    return _at(path, token)
        return self._in_jinja(path, name)

    def _table(self, id: str) -> Place | None:
        """The start of a model's last SELECT, or a source's name."""
        table = self.known.parts(id)[0]
        node, path = self.known.by_id.get(table), self.known.files.get(table)
        if not node or not path:
            return None
        if path.suffix.lower() in _YAML:
            return self._in_yaml(node, "", path) or Place(path)
        items = (
            i for names in self._readings(path, node) for i in names.outline.root.branches[0].items
        )
        return next((_at(path, item.first) for item in items), Place(path))

    def _in_jinja(self, path: Path, name: str) -> Place | None:
        word = re.compile(rf"""(?<=['".]){re.escape(name)}(?=['"])""", re.IGNORECASE)
        for token in scan(self.text(path), self.known.manifest.dialect) if name else ():
            is_call = token.kind in ("jinja", "block") and not re.match(
                r"\W+(ref|source)\b", token.text
            )
            if is_call and (found := word.search(token.text)):
                return Place(path, token.start + found.start(), token.start + found.end())
        return None

    def _tested(self, test: Node, table: str, name: str, path: Path) -> Place:
        """A test of a relationship reads one table, and stands under a column of another."""
        attached = self.known.manifest.nodes.get(test.raw.get("attached_node") or "")
        column = unquoted(test.raw.get("column_name") or "")
        for node in filter(None, (attached, self.known.by_id.get(table))):
            for each in (column, name, ""):
                if place := self._in_yaml(node, each, path):
                    return place
        return Place(path)

    def _in_yaml(self, node: Node, column: str, path: Path) -> Place | None:
        for entry in entries(self.text(path)):
            is_named = entry.names[-1] == node.name and entry.column.lower() == column.lower()
            if is_named and node in self._described(entry, path):
                return Place(path, entry.start, entry.end)
        return None

    def _described(self, entry: Entry, path: Path) -> list[Node]:
        nodes = [
            node
            for node in self.known.nodes
            if node.name == entry.names[-1]
            and node.kind in (("source",) if entry.call == "source" else ("seed", *BUILT_BY_DBT))
            and entry.names[:-1] in ((), (node.raw.get("source_name"),))
            and entry.version in (None, str(node.raw.get("version")))
        ]
        return [node for node in nodes if self.known.properties.get(node.id) == path] or nodes

    def _copied_from(self, id: str) -> list[str]:
        edges = [edge for edge in self.known.index.edges_into(id) if edge.role in COLUMN_ROLES]
        others = [edge for edge in edges if edge.from_id != id]
        is_copy = len(others) == 1 and others[0].role == Role.IDENTITY
        return [others[0].from_id] if is_copy and self._kind(others[0].from_id) else []

    def _kind(self, id: str) -> str | None:
        node = self.known.by_id.get(self.known.parts(id)[0])
        return node.kind if node and node.id in self.known.files else None

    def _node_at(self, path: Path, offset: int) -> Node | None:
        nodes = self.known.by_file.get(str(path), [])
        blocks = (
            b[1] for b in _SNAPSHOT.finditer(self.text(path)) if b.start() <= offset < b.end()
        )
        name = next(blocks, None)
        return next((node for node in nodes if name in (None, node.name)), None)

    def _readings(self, path: Path, node: Node | None) -> list[Names]:
        if (path, node) not in self._names:
            text = self.text(path) if path.suffix.lower() == ".sql" else ""
            for block in _SNAPSHOT.finditer(text) if node else ():
                if node and block[1] == node.name:
                    text = " " * block.start() + block[0]
            self._names[path, node] = Names.of(text, node, self.known)
        return self._names[path, node]


def _at(path: Path, token: Token) -> Place:
    return Place(path, token.start, token.end)


def _in_first_branch(value: Value) -> Value:
    """A union's column gets its name there."""
    while value.united:
        value = value.united[0]._replace(through=value.through + value.united[0].through)
    return value


def _made_at(value: Value, names: Names) -> Token | None:
    """It may be in the compiled SQL, which is no file of the user's."""
    typed = [item for item in value.through if item in names.outline.items]
    return typed[-1].name if typed else None
