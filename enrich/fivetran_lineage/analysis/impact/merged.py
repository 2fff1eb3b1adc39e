"""A pull request as production would compile it once it is merged.

CI compiles it with other names, and asks an empty schema or production's old tables for columns.
So its tables get production's names, and a model whose SQL depends on where it is compiled gets
production's SQL, or is compiled again with the columns that its inputs would have.
"""

import csv
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from fivetran_lineage.analysis.impact.comparison import Side, Tracer, differences
from fivetran_lineage.analysis.impact.model import ChangeType
from fivetran_lineage.dbt.compiling import FutureTable
from fivetran_lineage.dbt.manifest import Manifest, Node
from fivetran_lineage.dbt.relocation import copy_sql, placed_as_in, renamed, set_sql, tables_named
from fivetran_lineage.dbt.requests import request_for
from fivetran_lineage.dbt.scrubbing import scrub
from fivetran_lineage.dbt.sides import Sides, scrub_sides, set_sides, sides_of
from fivetran_lineage.dbt.templates import Templates
from fivetran_lineage.graph.relations import Catalog, Relation, RelationColumn
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.io.wording import count
from fivetran_lineage.sql.secrets.looks import hidden_alike

#: By unique id, each model's SQL for a later build or a first one, and why any has none.
Compile = Callable[
    [Collection[Node], Mapping[str, FutureTable], bool], tuple[dict[str, str], dict[str, str]]
]
#: For each input of a model, its columns in lower case, each with its new type if it has one.
_Shapes = dict[str, tuple[tuple[str, str | None], ...]]
#: Each is one start of dbt, and takes a change through one more macro in a row.
_MOST_ROUNDS = 12


@dataclass
class PullRequest:
    manifest: Manifest
    #: What the warehouse or catalog.json lists now.
    catalog: Catalog
    cache: Path | None
    #: These three are None if there is only a manifest.
    compile: Compile | None = None
    directory: Path | None = None
    #: The names of the vars that may be other than production's.
    given_vars: Collection[str] | None = None


class Merged:
    def __init__(self, pull: PullRequest, old: Side, tracer: Tracer) -> None:
        self._pull, self._old, self._tracer = pull, old, tracer
        self._in_ci = dict(pull.manifest.nodes)
        placed = placed_as_in(old.manifest, pull.manifest)
        others = {id: _copy(node) for id, node in self._in_ci.items() if id not in placed}
        self._manifest = manifest = replace(pull.manifest, nodes=self._in_ci | others | placed)
        #: The id that each table has on the pull request's target.
        self.ids_in_ci = {node.id: self._in_ci[id].id for id, node in placed.items()}
        self._names = self._new_names(placed)
        for node in manifest.users_nodes("model", "snapshot", "test"):
            copy_sql(self._in_ci[node.unique_id], node, self._names)
        self._catalog = self._catalog_after(placed)
        self._templates = templates = Templates(manifest)
        self._two_sided = {node.unique_id for node in templates.two_sided()}
        #: For each model that asks the warehouse, what its SQL was told. None if that is wrong.
        self._told: dict[str, _Shapes | None] = {}
        self._unedited: set[str] = set()
        self._blind_to_vars: list[str] = []
        #: By unique id, why a model's SQL may not be what production would compile.
        self._faults: dict[str, str] = {}
        for node in manifest.users_nodes("model", "snapshot"):
            if node.has_sql:
                self._choose_sql(node)
        self._settle()

    @property
    def followers(self) -> set[str]:
        """The models that nobody edited, and whose macros list columns that have changed."""
        nodes = (self._manifest.nodes[id] for id in self._unedited & self._told.keys())
        return {node.id for node in nodes if self._lists_other_columns(node)}

    @property
    def outdated(self) -> list[Node]:
        """Those with production's SQL whose macros would list other columns, or may."""
        nodes = (self._manifest.nodes[id] for id in self._refused)
        below = {id for node in nodes for id in self.side.index.downstream_tables(node.id)}
        nodes = (self._manifest.nodes[id] for id in sorted(self._unedited))
        return [n for n in nodes if n.id in below and self._templates.asks_for_columns(n)]

    @property
    def _refused(self) -> list[str]:
        """The models that could not be compiled again, though they or their inputs have changed."""
        return [
            id
            for id in sorted(self._faults)
            if id not in self._unedited or self._lists_other_columns(self._manifest.nodes[id])
        ]

    def _lists_other_columns(self, node: Node) -> bool:
        asks = self._templates.asks_for_columns(node)
        return asks and self._shapes_after(node) != self._shapes_before(node)

    def doubts(self) -> dict[str, str]:
        """The models that dbt refused, which production may refuse too."""
        why = "dbt could not compile it for production"
        refused = self._refused if self._pull.compile else []
        return {self._manifest.nodes[id].id: f"{why}: {self._faults[id]}" for id in refused}

    def unjudged(self) -> list[str]:
        nodes, notes = self._manifest.nodes, []
        if unsure := self._refused:
            names, why = _some([nodes[id].name for id in unsure]), self._faults[unsure[0]]
            notes.append(f"The SQL that macros would write for {names} is not known. {why}")
        blind = [id for id in self._faults if id not in unsure and self._reads_var(nodes[id])]
        if blind := [nodes[id].name for id in (*self._blind_to_vars, *blind)]:
            notes.append(
                f"It is not known whether a var changes {_some(blind)}. The files are the same as "
                "in production, but the compiled SQL differs between targets or runs even with no "
                "change."
            )
        return notes

    def _new_names(self, placed: Mapping[str, Node]) -> dict[str, str]:
        names: dict[str, str] = {}
        for id, node in placed.items():
            name, was = node.raw.get("relation_name"), self._old.manifest.nodes.get(id)
            if name and self._in_ci[id].id != node.id:
                names[self._in_ci[id].id] = name
            # A deferred `ref` has the name that the model had before an edit moved it.
            if name and was and was.id not in self.ids_in_ci and was.kind != "source":
                typed = (str(each.raw.get("raw_code")) for each in placed.values())
                names |= {} if any(was.id in tables_named(t) for t in typed) else {was.id: name}
        return names

    def _catalog_after(self, placed: Mapping[str, Node]) -> Catalog:
        catalog = self._old.catalog | self._pull.catalog
        for id, node in placed.items():
            was, here = self._old.manifest.nodes.get(id), self._pull.catalog.get(self._in_ci[id].id)
            there = catalog.get(node.id) or (catalog.get(was.id) if was else None)
            is_edited = not was or was.raw.get("checksum") != node.raw.get("checksum")
            found = (here or there) if is_edited and not node.has_sql else (there or here)
            if node.kind == "source" and was and was.id != node.id:
                found = catalog.get(node.id)
            if node.kind == "seed" and is_edited and (header := self._header(node)):
                known = {c.name.lower(): c for c in found.columns} if found else {}
                columns = tuple(known.get(name.lower(), RelationColumn(name)) for name in header)
                found = Relation("", "", "", columns=columns)
            if found and found.id != node.id:
                found = found._replace(
                    database=node.database, schema=node.schema, name=node.identifier
                )
            catalog |= {node.id: found} if found else {}
        return catalog

    def _header(self, seed: Node) -> list[str]:
        """An edited seed has the columns of its file, which nothing has loaded yet."""
        home, path = self._pull.directory, str(seed.raw.get("original_file_path"))
        folders = (seed.raw.get("root_path"), home) if home else ()
        for file in (Path(folder) / path for folder in folders if folder):
            with suppress(OSError, ValueError, csv.Error), file.open(encoding="utf-8-sig") as text:
                return next(csv.reader(text, delimiter=seed.config.get("delimiter") or ","), [])
        return []

    def _choose_sql(self, node: Node) -> None:
        id, templates = node.unique_id, self._templates
        was, asks = self._old.manifest.nodes.get(id), templates.asks_for_columns(node)
        depends_on_place = asks or id in self._two_sided
        if not was or not self._is_unedited(was, node):
            if depends_on_place or templates.reads_data(node):
                self._told[id] = None
            return
        self._unedited.add(id)
        sides = sides_of(was)
        known = (was.compiled, *(sides[2:] if sides else ()))
        is_known = not was.compiled or any(self._is_same(was, sql, node) for sql in known if sql)
        if not is_known and self._varies(was, node):
            self._blind_to_vars += [id] * self._reads_var(node)
        elif not is_known and not depends_on_place:
            return
        elif not is_known and templates.vars_read(node):
            self._told[id] = None
        copy_sql(was, node, self._names)
        if sides:
            first, later = (renamed(sql, self._names) for sql in sides[2:])
            set_sides(node, Sides(node.id, sides.definition, first, later))
        if asks:
            self._told.setdefault(id, self._shapes_before(node))

    def _is_unedited(self, was: Node, node: Node) -> bool:
        def inputs(manifest: Manifest, each: Node) -> set[tuple[str, bool]]:
            return {(p.unique_id, p.is_ephemeral) for p in manifest.parents_of(each)}

        return self._old.templates.code_of(was) == self._templates.code_of(node) and inputs(
            self._old.manifest, was
        ) == inputs(self._manifest, node)

    def _is_same(self, was: Node, sql: str, node: Node) -> bool:
        """But for the ephemeral models within, which are judged on their own."""
        before = renamed(request_for(self._old.manifest, was, sql, _Every()).sql, self._names)
        after = request_for(self._manifest, node, node.compiled or "", _Every()).sql
        return hidden_alike(before, after).split() == after.split()

    def _varies(self, was: Node, node: Node) -> bool:
        listed = self._pull.catalog
        inputs = (p for p in self._manifest.parents_of(node) if not p.is_ephemeral)
        is_hidden = any(
            p.id not in listed and self.ids_in_ci.get(p.id) not in listed for p in inputs
        )
        return self._templates.varies(
            node, was.database != self._in_ci[node.unique_id].database
        ) or (is_hidden and self._templates.looks_for_tables(node))

    def _reads_var(self, node: Node) -> bool:
        read, given = self._templates.vars_read(node), self._pull.given_vars
        return bool(read if given is None else read.intersection(given))

    def _settle(self) -> None:
        """Until each model was told the columns that its inputs have in the end."""
        for left in reversed(range(_MOST_ROUNDS + 1)):
            scrub(self._manifest)
            scrub_sides(self._manifest, self._manifest.users_nodes("model"))
            self.side = self._tracer.side(self._manifest, self._catalog)
            self.changes = list(differences(self._old, self.side))
            self._new_types = {c.id: c.to for c in self.changes if c.type == ChangeType.RETYPE}
            nodes = (self._manifest.nodes[id] for id in self._told)
            wanted = {node: self._shapes_after(node) for node in nodes}
            stale = [node for node, each in wanted.items() if each != self._told[node.unique_id]]
            if not stale or not left:
                why = "Too many models in a row use macros that list their inputs' columns."
                self._faults |= {node.unique_id: why for node in stale}
                return
            before = [(node.compiled, sides_of(node)) for node in stale]
            for node in stale:
                self._faults.pop(node.unique_id, None)
                self._told[node.unique_id] = wanted[node]
            self._compile([node for node in stale if not self._take_from_ci(node, wanted[node])])
            if before == [(node.compiled, sides_of(node)) for node in stale]:
                return

    def _take_from_ci(self, node: Node, wanted: _Shapes) -> bool:
        """If what its SQL names had those very columns: built in CI, or deferred and unchanged."""
        compiled = self._in_ci[node.unique_id]
        if node.unique_id in self._two_sided and self._pull.compile:
            return False
        named = tables_named(compiled.compiled or "")
        for id, shape in wanted.items():
            was, here = self._old.manifest.nodes.get(id), self._in_ci[id].id
            is_deferred = bool(was and was.id != here and was.id in named and here not in named)
            relation = self._pull.catalog.get(was.id if was and is_deferred else here)
            seen = [column.name.lower() for column in relation.columns] if relation else None
            if is_deferred and not self._pull.compile:
                seen = seen or [name for name, _ in self._shape_before(id)]
            is_retyped = is_deferred and any(new_type for _, new_type in shape)
            if seen != [name for name, _ in shape] or is_retyped:
                return False
        copy_sql(compiled, node, self._names)
        return True

    def _compile(self, nodes: list[Node]) -> None:
        if not (compile := self._pull.compile):
            why = "To have dbt compile it, run the command in the project and without --manifest."
            self._faults |= {node.unique_id: why for node in nodes}
            return
        tables: dict[str, FutureTable] = {}
        for id in {id for node in nodes for id in self._inputs(node)}:
            was, table = self._old.manifest.nodes.get(id), self._future_table(id)
            tables |= dict.fromkeys((self._in_ci[id].id, *([was.id] if was else ())), table)
        originals = [self._in_ci[node.unique_id] for node in nodes]
        first, faults = compile(originals, tables, False)
        two_sided = [each for each in originals if each.unique_id in self._two_sided & first.keys()]
        later, _ = compile(two_sided, tables, True)
        self._faults |= faults
        for node in nodes:
            if sql := first.get(node.unique_id):
                self._take(node, sql, later.get(node.unique_id))

    def _take(self, node: Node, first: str, later: str | None) -> None:
        sql, was = renamed(first, self._names), self._old.manifest.nodes.get(node.unique_id)
        sides = Sides(node.id, "compiled", sql, renamed(later, self._names)) if later else None
        set_sides(node, sides)
        set_sql(node, sides.like(was.compiled) if sides and was and was.compiled else sql)
        if (
            was
            and sides
            and (before := sides_of(was))
            and self._is_same(was, was.compiled or "", node)
        ):
            # Only one side is compared, so it must be the one that was edited.
            other = before.unlike(was.sql or "")
            set_sql(node, sides.unlike(node.compiled or ""))
            if self._is_same(was, other, node):
                set_sql(node, sides.unlike(node.compiled or ""))
            else:
                was.raw["compiled_code"] = other

    def _inputs(self, node: Node) -> list[str]:
        parents = self._manifest.parents_of(node)
        return [p.unique_id for p in parents if p.id in self.ids_in_ci and not p.is_ephemeral]

    def _shapes_before(self, node: Node) -> _Shapes:
        return {id: self._shape_before(id) for id in self._inputs(node)}

    def _shapes_after(self, node: Node) -> _Shapes:
        return {
            id: tuple((name.lower(), self._new_types.get(each)) for name, each in self._after(id))
            for id in self._inputs(node)
        }

    def _shape_before(self, unique_id: str) -> tuple[tuple[str, None], ...]:
        return tuple((name.lower(), None) for name in self._before(unique_id))

    def _before(self, unique_id: str) -> list[str]:
        """The warehouse's word, since a view over a star may lack its source's newest column."""
        if not (was := self._old.manifest.nodes.get(unique_id)):
            return []
        built = self._old.catalog.get(was.id)
        return [c.name for c in (built.columns if built else self._old.columns(was.id).values())]

    def _after(self, unique_id: str) -> list[tuple[str, str]]:
        """The name and the id of each column that a table would have."""
        was, id = self._old.manifest.nodes.get(unique_id), self._manifest.nodes[unique_id].id
        now = self.side.columns(id)
        if now and (not was or list(now) != list(self._old.columns(was.id))):
            return [(column.name, column.column_id) for column in now.values()]
        names = self._before(unique_id)
        return [(n, now[n.lower()].column_id if n.lower() in now else "") for n in names]

    def _future_table(self, unique_id: str) -> FutureTable:
        was = self._old.manifest.nodes.get(unique_id)
        built = self._pull.catalog.get(was.id if was else self._in_ci[unique_id].id)
        columns = [
            (name, self._type_of(id), id in self._new_types) for name, id in self._after(unique_id)
        ]
        return FutureTable(columns, built[:3] if built else None)

    def _type_of(self, column_id: str) -> str:
        """A new column has the type of the one that it copies. Text stands in for any other."""
        index, seen = self.side.index, set()
        while column_id in index.graph.columns and column_id not in seen:
            seen.add(column_id)
            relation = self._catalog.get(index.table_id_of(column_id))
            built = relation.columns_by_id().get(column_id) if relation else None
            if found := self._new_types.get(column_id) or (built and built.data_type):
                return found
            copied = (e.from_id for e in index.edges_into(column_id) if e.role == Role.IDENTITY)
            column_id = next(copied, "")
        return "text"


class _Every:
    def __contains__(self, id: object) -> bool:
        return True


def _copy(node: Node) -> Node:
    copy = Node(node.unique_id, dict(node.raw))
    copy.id = node.id
    return copy


def _some(names: list[str]) -> str:
    listed = ", ".join(sorted(names)[:3])
    return listed + (f" and {count(len(names) - 3, 'other model')}" if names[3:] else "")
