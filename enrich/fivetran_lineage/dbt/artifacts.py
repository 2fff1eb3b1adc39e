"""Reads manifest.json, of any version from v6 on, and catalog.json. Damage is told at once."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from fivetran_lineage.dbt.manifest import PACKAGE, Manifest, Node, SourceDocs
from fivetran_lineage.dbt.scrubbing import scrub
from fivetran_lineage.graph.ids import outside_id, table_id
from fivetran_lineage.graph.relations import Catalog, Relation, RelationColumn, catalog_of
from fivetran_lineage.graph.walk import walk
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_json
from fivetran_lineage.io.responses import Json

#: These hold no rows, so what reads one reads its inputs.
_GO_BETWEENS = ("metrics", "semantic_models", "saved_queries", "functions")
_TEXTS = ("resource_type", "package_name", "database", "schema", "identifier", "alias", "group")
_LONG_TEXTS = ("compiled_code", "compiled_sql", "description", "relation_name", "attached_node")
_MAPPINGS = ("config", "depends_on", "columns", "meta", "source_meta", "test_metadata")

Shape = dict[str, type | tuple[type, ...]]

_NODE: Shape = {
    **dict.fromkeys(_TEXTS + _LONG_TEXTS, str),
    **dict.fromkeys(_MAPPINGS, dict),
    "extra_ctes": list,
    "tags": (list, str),
}
_CONFIG: Shape = {"meta": dict, "tags": (list, str), "group": str, "materialized": str}
_COLUMN: Shape = {"description": str, "meta": dict, "config": dict, "tags": (list, str)}
_DOC = re.compile(r"""{{\s*doc\(\s*['"](\w+)['"]\s*\)\s*}}""")
_CTE: Shape = {"sql": str}


def read_manifest(path: Path) -> Manifest:
    if not path.is_file():
        raise InputError(f"There is no manifest at {path}. Run `dbt build` or `dbt compile` first.")
    raw = read_artifact(path, "manifest")
    try:
        nodes = {
            unique_id: Node(unique_id, _check_node(node))
            for section in ("sources", "nodes", "exposures")
            for unique_id, node in (raw.get(section) or {}).items()
            # dbt switches off the tests of a disabled model, but leaves them among the nodes.
            if (node.get("config") or {}).get("enabled") is not False
        }
        # Ours are disabled only to keep them out of `state:modified`.
        nodes |= {
            unique_id: Node(unique_id, _check_node(versions[0]))
            for unique_id, versions in (raw.get("disabled") or {}).items()
            if unique_id.startswith(f"source.{PACKAGE}.")
        }
        functions = [
            Node(id, _check_node(each)) for id, each in (raw.get("functions") or {}).items()
        ]
        groups = {group["name"]: group for group in (raw.get("groups") or {}).values()}
        _skip_go_betweens(nodes, raw)
        semantic_layer = (raw.get("semantic_models") or {}) | (raw.get("metrics") or {})
        package_docs = list(_package_docs(raw))
    except (KeyError, AttributeError, TypeError):
        raise InputError(f"{path} is damaged. Run `dbt compile` to write it again.") from None
    _tell_apart(list(nodes.values()))
    adapter = str(raw["metadata"].get("adapter_type") or "")
    name = raw["metadata"].get("project_name")
    macros = raw.get("macros") or {}
    manifest = Manifest(
        adapter, nodes, groups, semantic_layer, macros, name, functions, package_docs
    )
    scrub(manifest, path.absolute().parent)
    return manifest


def _package_docs(raw: Json) -> Iterator[SourceDocs]:
    """A package that unions connections turns its sources off, and dbt renders no docs then."""
    blocks = {
        (d["package_name"], d["name"]): d["block_contents"]
        for d in (raw.get("docs") or {}).values()
    }
    disabled = (
        each[0] for id, each in (raw.get("disabled") or {}).items() if id.startswith("source.")
    )
    for source in (*(raw.get("sources") or {}).values(), *disabled):
        package = source.get("package_name")
        is_installed = package not in (raw["metadata"].get("project_name"), PACKAGE)
        if is_installed and str(source.get("loader")).lower() == "fivetran":
            said = {
                None: source,
                **{n.lower(): c for n, c in (source.get("columns") or {}).items()},
            }
            rendered = partial(_DOC.sub, partial(_block, blocks, package))
            texts = {
                name: rendered(each["description"])
                for name, each in said.items()
                if each.get("description")
            }
            whole = {name: text for name, text in texts.items() if not re.search("{[{%]", text)}
            yield SourceDocs(package, source["name"].lower(), whole)


def _block(blocks: dict[tuple[str, str], str], package: str, call: re.Match[str]) -> str:
    return blocks.get((package, call[1]), call[0])


def _skip_go_betweens(nodes: dict[str, Node], raw: Json) -> None:
    inputs = {
        unique_id: (item.get("depends_on") or {}).get("nodes") or []
        for section in _GO_BETWEENS
        for unique_id, item in (raw.get(section) or {}).items()
    }
    for node in nodes.values():
        if not inputs.keys().isdisjoint(node.depends_on):
            reached = walk(node.depends_on, lambda id: inputs.get(id, ()))
            node.depends_on = [id for id in reached if id not in inputs]


def _tell_apart(nodes: list[Node]) -> None:
    """Two tests can share a name, and an ephemeral model can have that of a real table."""
    uses = Counter(node.id for node in nodes)
    for node in nodes:
        if uses[node.id] > 1 and node.kind == "test":
            suffix = node.unique_id.rpartition(".")[2]
            node.id = outside_id(node.kind, node.package, f"{node.name}.{suffix}")
        elif uses[node.id] > 1 and node.is_ephemeral:
            node.id = table_id(node.database, node.schema, f"__dbt__cte__{node.identifier}")


def read_artifact(path: Path, kind: str) -> Json:
    """A JSON file of dbt's, which must be of the kind that was asked for."""
    try:
        raw = read_json(path)
    except InputError as error:
        fix = " If dbt is writing it, wait. If dbt was stopped, run it again."
        raise InputError(f"{error}{fix if path.is_file() else ''}") from None
    metadata = raw.get("metadata") if isinstance(raw, dict) else None
    version = str(metadata.get("dbt_schema_version", "")) if isinstance(metadata, dict) else ""
    found = version.split("/")[-2] if version.count("/") > 1 else kind
    if not isinstance(metadata, dict) or found != kind or "nodes" not in raw:
        looks_like = f" It looks like dbt's {found}." if found != kind else ""
        raise InputError(f"{path} is not a dbt {kind}.{looks_like} Pass target/{kind}.json.")
    return dict(raw)


def read_catalog(path: Path) -> Catalog:
    if not path.is_file():
        raise InputError(f"There is no catalog at {path}. `dbt docs generate` writes one.")
    raw = read_artifact(path, "catalog")
    try:
        sections = (raw.get("sources") or {}, raw["nodes"])
        entries = (entry for section in sections for entry in section.values())
        # With no columns listed, the role could not see them. That does not mean there are none.
        return catalog_of(_relation(entry) for entry in entries if entry["columns"])
    except (KeyError, AttributeError, TypeError):
        raise InputError(f"{path} is damaged. Run `dbt docs generate` again.") from None


def _relation(entry: Json) -> Relation:
    about = entry["metadata"]
    columns = sorted(entry["columns"].values(), key=lambda column: column.get("index") or 0)
    if "." in "".join([column["name"] for column in columns]):
        names = {column["name"].lower() for column in columns}
        columns = [column for column in columns if not _is_struct_field(column["name"], names)]
    return Relation(
        about.get("database") or "",
        about["schema"],
        about["name"],
        "view" if "view" in (about.get("type") or "").lower() else "table",
        about.get("comment"),
        tuple(
            RelationColumn(
                column["name"], str(column.get("type") or "") or None, column.get("comment")
            )
            for column in columns
        ),
    )


def _is_struct_field(name: str, names: set[str]) -> bool:
    """BigQuery's catalog lists `address.city` beside `address`, but a star does not."""
    return "." in name and name.partition(".")[0].lower() in names


def _check_node(node: Any) -> Any:
    """Returns the node, or raises KeyError, AttributeError or TypeError."""
    _check(node, _NODE)
    _check(node.get("config") or {}, _CONFIG)
    _check(node.get("test_metadata") or {}, {"kwargs": dict})
    for name in (node["name"], *((node.get("depends_on") or {}).get("nodes") or ())):
        if not isinstance(name, str):
            raise TypeError(name)
    for argument in node.get("arguments") or ():
        _check({"name": argument["name"]}, {"name": str})
    for cte in node.get("extra_ctes") or ():
        _check(cte, _CTE)
    for column in (node.get("columns") or {}).values():
        _check(column, _COLUMN)
        if config := column.get("config"):
            _check(config, _CONFIG)
    return node


def _check(item: Any, shape: Shape) -> None:
    for key, kind in shape.items():
        value = item.get(key)
        if value and not isinstance(value, kind):
            raise TypeError(key)
