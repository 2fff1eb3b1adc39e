"""Takes the secrets out of a manifest's SQL as it is read, so that nothing later holds them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import yaml

from fivetran_lineage.dbt.hooks import ProjectHooks
from fivetran_lineage.dbt.manifest import PACKAGE, Manifest, Node
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_json, read_yaml
from fivetran_lineage.sql.secrets.looks import SECRET_NAME, is_named_as_secret
from fivetran_lineage.sql.secrets.scrubber import PROJECT, Scrubber

_VARIABLE = re.compile(
    rf"""var\s*\(\s*['"](\w*(?:{SECRET_NAME})\w*)['"]\s*(?:,\s*(?:default\s*=\s*)?['"]([^'"]*))?""",
    re.IGNORECASE,
)
_ALONE = re.compile(
    r"""([^{}\n]{0,30})\{\{-?\s*(?:env_)?var\(\s*['"](\w+)['"][^{}]*\}\}([^{}\n]{0,30})"""
)


def scrub(manifest: Manifest, folder: Path | None = None) -> None:
    """`folder` is dbt's target folder. In and above it, dbt keeps the values of vars."""
    nodes = _with_sql(manifest)
    parents = {node.unique_id: node.depends_on for node in nodes}
    known = manifest.secrets.owned_by(PROJECT) if not folder else set[str]()
    manifest.secrets = scrubber = Scrubber(manifest.dialect, parents)
    for value in known.union(_values_of_variables(manifest, nodes, folder)):
        scrubber.add(PROJECT, value)
    texts = [(owner_of(node), _as_statement(node)) for node in nodes if node.compiled]
    scrubber.read([*texts, *ProjectHooks(manifest, {}).telling(nodes)])
    _hide(manifest, nodes)


def scrub_beside(manifest: Manifest, texts: Iterable[tuple[Node, str]]) -> None:
    """Other SQL of these nodes, such as a side of `is_incremental()`, can show more secrets."""
    before = manifest.secrets.progress()
    manifest.secrets.read((node.unique_id, sql) for node, sql in texts)
    if manifest.secrets.progress() != before:
        _hide(manifest, _with_sql(manifest))


def scrub_earlier(manifest: Manifest, sql: Mapping[str, str]) -> dict[str, str]:
    """Stored SQL by table id, which may be from before a secret was known."""
    nodes = {node.id: node for node in manifest.users_nodes("model", "snapshot")}
    owners = {id: nodes[id].unique_id if id in nodes else id for id in sql}
    other = {id: text for id, text in sql.items() if id not in nodes or text != nodes[id].sql}
    scrubber = manifest.secrets.fork()
    scrubber.read((owners[id], text) for id, text in other.items())
    return {**sql, **{id: scrubber.hide(owners[id], text) for id, text in other.items()}}


def owner_of(node: Node) -> str:
    return PROJECT if node.kind == "operation" else node.unique_id


def _with_sql(manifest: Manifest) -> list[Node]:
    nodes = (*manifest.nodes.values(), *manifest.functions)
    return [n for n in nodes if n.package != PACKAGE and n.kind != "source" and not n.is_python]


def _as_statement(node: Node) -> str:
    sql = node.compiled or ""
    return f"create function {node.identifier}() as ({sql}\n)" if node.kind == "function" else sql


def _hide(manifest: Manifest, nodes: list[Node]) -> None:
    for node in nodes:
        for cte in node.raw.get("extra_ctes") or ():
            manifest.secrets.share(node.unique_id, str(cte.get("id")))
        if node.compiled:
            node.sql = manifest.secrets.hide(owner_of(node), node.compiled)
    manifest.secrets.rest()


def _values_of_variables(
    manifest: Manifest, nodes: list[Node], folder: Path | None
) -> Iterator[str]:
    """Of those with a secret's name: as they were given, their defaults, and as they compiled."""
    code = {node: str(node.raw.get("raw_code") or node.raw.get("raw_sql") or "") for node in nodes}
    macros = [m["macro_sql"] for each in manifest.macros_by_name.values() for m in each.values()]
    configs = [
        str(node.raw.get("unrendered_config")) for node in nodes if "sql_header" in node.config
    ]
    texts = (text for text in (*code.values(), *macros, *configs) if "var" in text)
    found = [pair for text in texts for pair in _VARIABLE.findall(text)]
    if not (names := {name for name, _ in found}):
        return
    for node, text in code.items():
        for before, name, after in _ALONE.findall(text) if any(n in text for n in names) else ():
            around = rf"{re.escape(before)}([^'\s]+?){re.escape(after) or '$'}"
            if name in names and len(before + after) > 4:
                shown = re.findall(around, node.compiled or "", re.MULTILINE)
                found += [(name, value) for value in shown if len(shown) == 1]
    for scope in _scopes(folder) if folder else ():
        found += [(name, str(scope[name])) for name in names if name in scope]
    for name, value in found:
        # A var such as `partner_key` holds a key if its value is no column's name.
        if is_named_as_secret("key" if name.lower().endswith("key") else name, value) or (
            is_named_as_secret(name, value) and value.lower() not in ("true", "false")
        ):
            yield value


def _scopes(folder: Path) -> list[dict[str, object]]:
    scopes = []
    for name in ("dbt_project.yml", "vars.yml"):
        with suppress(InputError):
            scopes.append(read_yaml(folder.parent / name).get("vars"))
    with suppress(InputError, KeyError, TypeError, yaml.YAMLError):
        given = read_json(folder / "run_results.json")["args"]["vars"]
        scopes.append(yaml.safe_load(given) if isinstance(given, str) else given)
    outer = [scope for scope in scopes if isinstance(scope, dict)]
    return outer + [each for scope in outer for each in scope.values() if isinstance(each, dict)]
