"""A dbt project's nodes, in one shape for every version of manifest.json."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from fivetran_lineage.graph.ids import outside_id, table_id
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.io.responses import Json
from fivetran_lineage.sql.secrets.scrubber import Scrubber

PACKAGE = "fivetran_lineage"

_DIALECTS = {"spark": "databricks", "sqlserver": "tsql", "synapse": "tsql"}
_CALLS = {"ref": ("model", "seed", "snapshot"), "source": ("source",), "function": ("function",)}


class Node:
    """A model, seed, snapshot, source, test or exposure."""

    def __init__(self, unique_id: str, raw: Json) -> None:
        self.unique_id = unique_id
        self.raw = raw
        self.kind: str = raw.get("resource_type") or unique_id.partition(".")[0]
        self.name: str = raw["name"]
        self.package: str = raw.get("package_name") or ""
        self.config: Json = raw.get("config") or {}
        self.depends_on: list[str] = (raw.get("depends_on") or {}).get("nodes") or []
        #: Without its secrets, once `read_manifest` has returned.
        self.sql = self.compiled
        self.database = self._name(raw.get("database") or "")
        self.schema = self._name(raw.get("schema") or "")
        self.identifier = self._name(raw.get("identifier") or raw.get("alias") or self.name)

    def _name(self, name: str) -> str:
        """White space around a name, as a folded YAML scalar leaves, counts only within quotes."""
        return name if f'"{name}"' in (self.raw.get("relation_name") or "") else name.strip()

    @property
    def compiled(self) -> str | None:
        """The SQL as dbt wrote it, secrets and all. It is never stored or shown."""
        return self.raw.get("compiled_code") or self.raw.get("compiled_sql")

    @cached_property
    def id(self) -> str:
        if self.kind in ("test", "exposure"):
            return outside_id(self.kind, self.package, self.name)
        return table_id(*map(unquoted, (self.database, self.schema, self.identifier)))

    @property
    def meta(self) -> Json:
        """A source table's own `meta` outranks that of its source."""
        return {**(self.raw.get("source_meta") or {}), **meta_of(self.raw)}

    @property
    def materialization(self) -> str | None:
        return self.config.get("materialized")

    @property
    def is_ephemeral(self) -> bool:
        return self.kind == "model" and self.materialization == "ephemeral"

    @property
    def has_sql(self) -> bool:
        """Whether it is built from SQL, compiled yet or not."""
        return self.kind in ("model", "snapshot") and not self.is_python and not self.is_stub

    @property
    def is_python(self) -> bool:
        return self.raw.get("language") == "python"

    @property
    def is_stub(self) -> bool:
        """dbt lists another project's model with no code and no file."""
        has_code = self.sql or self.raw.get("raw_code") or self.raw.get("raw_sql")
        return self.kind == "model" and not has_code and not self.raw.get("original_file_path")

    @property
    def documented_columns(self) -> dict[str, Json]:
        """The columns in its YAML, by lower-case name."""
        columns = self.raw.get("columns") or {}
        return {unquoted(name).lower(): column for name, column in columns.items()}


class SourceDocs(NamedTuple):
    """What an installed package says of a table that Fivetran lands."""

    package: str
    table: str
    #: By a column's lower-case name. The name None is the table itself.
    texts: dict[str | None, str]


@dataclass
class Manifest:
    adapter: str
    nodes: dict[str, Node]
    groups: dict[str, Json]
    #: The metrics and the semantic models, by unique id, as dbt wrote them.
    semantic_layer: dict[str, Json] = field(default_factory=dict)
    macros: dict[str, Json] = field(default_factory=dict)
    #: Since dbt 1.6.
    project_name: str | None = None
    #: Since dbt 1.11.
    functions: list[Node] = field(default_factory=list)
    package_docs: list[SourceDocs] = field(default_factory=list)
    #: Any other SQL of the project goes through this before it is used.
    secrets: Scrubber = field(default_factory=lambda: Scrubber(""))

    @property
    def dialect(self) -> str:
        return _DIALECTS.get(self.adapter, self.adapter)

    @cached_property
    def macros_by_name(self) -> dict[str, dict[str, Json]]:
        """And then by package."""
        found: dict[str, dict[str, Json]] = {}
        for unique_id, macro in self.macros.items():
            if isinstance(macro, dict) and isinstance(macro.get("macro_sql"), str):
                package, _, name = unique_id.removeprefix("macro.").partition(".")
                found.setdefault(name, {})[package] = macro
        return found

    @cached_property
    def macro_packages(self) -> set[str]:
        return {package for namesakes in self.macros_by_name.values() for package in namesakes}

    def named(self, call: str, names: list[str], version: object) -> Node | None:
        """What `ref`, `source` or `function` gives for these arguments."""
        for node in self._by_name.get(names[-1], ()):
            raw = node.raw
            holder = raw.get("source_name") or node.package
            is_version = str(raw.get("version")) == str(version or raw.get("latest_version"))
            if node.kind in _CALLS[call] and names[:-1] in ([], [holder]) and is_version:
                return node
        return None

    @cached_property
    def _by_name(self) -> dict[str, list[Node]]:
        return grouped((*self.nodes.values(), *self.functions), lambda node: node.name)

    def users_nodes(self, *kinds: str) -> Iterator[Node]:
        """The nodes of these kinds, but for this package's own."""
        return (n for n in self.nodes.values() if n.kind in kinds and n.package != PACKAGE)

    def own_nodes(self, kind: str) -> Iterator[Node]:
        return (n for n in self.nodes.values() if n.kind == kind and n.package == PACKAGE)

    def parents_of(self, node: Node) -> list[Node]:
        return [self.nodes[id] for id in dict.fromkeys(node.depends_on) if id in self.nodes]

    def group_of(self, node: Node) -> Json:
        return self.groups.get(node.raw.get("group") or node.config.get("group") or "", {})

    def owners_of(self, node: Node) -> list[Json]:
        """Each owner's `name`, `email` and any other ways to reach them."""
        given = node.raw.get("owner") or node.meta.get("owner")
        if not given and (group := self.group_of(node)).get("owner"):
            # Since dbt 1.10, a group's other contacts belong in its `meta`.
            given = {**meta_of(group), **_owner(group["owner"]), "group": group["name"]}
        owners = map(_owner, given if isinstance(given, list) else [given])
        return [owner for owner in owners if "name" in owner]

    def owner_of(self, node: Node) -> str | None:
        return ", ".join(owner["name"] for owner in self.owners_of(node)) or None


def _owner(given: object) -> Json:
    if not isinstance(given, dict):
        given = {"name": given, "email": given if "@" in str(given)[1:] else None}
    emails = given.get("email")
    name = given.get("name") or (emails[0] if emails and isinstance(emails, list) else emails)
    known = {key: value for key, value in given.items() if value and key != "name"}
    return known | {"name": str(name).strip()} if str(name or "").strip() else known


def meta_of(item: Json) -> Json:
    """dbt 1.10 moved `meta` under `config`, and projects use either place."""
    return {**(item.get("meta") or {}), **((item.get("config") or {}).get("meta") or {})}


def tags_of(item: Json) -> list[str]:
    places = (item.get("tags") or [], (item.get("config") or {}).get("tags") or [])
    return [str(tag) for tags in places for tag in ([tags] if isinstance(tags, str) else tags)]


def quoted(name: str, dialect: str) -> str:
    quote = "`" if dialect in ("bigquery", "databricks") else '"'
    return quote + name.replace(quote, quote * 2) + quote


def unquoted(name: str) -> str:
    """Users put quotes into YAML names to keep their case."""
    return name[1:-1] if len(name) > 2 and name[0] == name[-1] and name[0] in '"`' else name
