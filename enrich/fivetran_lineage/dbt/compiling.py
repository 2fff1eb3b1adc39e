"""Compiles what a manifest lacks: SQL after `dbt parse`, or a side of `is_incremental()`."""

import json
import re
import tempfile
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import yaml

from fivetran_lineage.dbt.artifacts import read_manifest
from fivetran_lineage.dbt.last_builds import run_file
from fivetran_lineage.dbt.manifest import Manifest, Node
from fivetran_lineage.dbt.runner import run_dbt
from fivetran_lineage.dbt.scrubbing import scrub
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.ids import split_name
from fivetran_lineage.io.dbt_project import Project
from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.io.files import read_json, read_text

#: A root project's macros outrank dbt's. `--full-refresh` alone would not do: a model's own config
#: outranks that flag, and a table that is not built yet has no later side.
_OVERRIDES = {
    "is_incremental": "execute and model.config.materialized == 'incremental' and {is_later}",
    "should_full_refresh": "not {is_later}",
}
#: A column that the warehouse has keeps the adapter's own account of it, such as its size.
_LIST_COLUMNS = """
{% macro get_columns_in_relation(relation) %}
  {% set ask = adapter.dispatch('get_columns_in_relation', 'dbt') %}
  {% set key = [relation.database, relation.schema, relation.identifier] | join('.') | lower %}
  {% set table = TABLES.get(key) %}
  {% if not table %}{{ return(ask(relation)) }}{% endif %}
  {% set columns, place = fromjson(table) %}
  {% set built, found = {}, [] %}
  {% if place %}
    {% set quoting = {'database': true, 'schema': true, 'identifier': true} %}
    {% for column in ask(api.Relation.create(*place, quote_policy=quoting)) %}
      {% do built.update({column.name | lower: column}) %}
    {% endfor %}
  {% endif %}
  {% for name, type, is_retyped in columns %}
    {% if name | lower in built and not is_retyped %}
      {% do found.append(built[name | lower]) %}
    {% elif modules.re.fullmatch('[a-zA-Z_ ]+[(][0-9, ]+[)]', type) %}
      {% do found.append(api.Column.from_description(name, type)) %}
    {% else %}
      {% do found.append(api.Column(name, type)) %}
    {% endif %}
  {% endfor %}
  {{ return(found) }}
{% endmacro %}
"""


class FutureTable(NamedTuple):
    """What macros are told of a table that is not built yet, or not with these columns."""

    #: Each one's name and type, and whether that type is new.
    columns: list[tuple[str, str, bool]]
    #: The database, schema and name of an earlier build that the warehouse has.
    built: tuple[str, str, str] | None


def uncompiled(manifest: Manifest) -> list[Node]:
    nodes = manifest.users_nodes("model", "snapshot")
    return [node for node in nodes if node.has_sql and node.sql is None]


def compile_missing(manifest: Manifest, project: Project, cwd: Path, *flags: str) -> None:
    """Fills in the manifest's SQL, and leaves the project's own target folder as it is."""
    compiled = _compile(project, cwd, *vars_of_last_run(project), *flags)
    for unique_id, node in manifest.nodes.items():
        if node.sql is None and unique_id in compiled.nodes:
            manifest.nodes[unique_id] = compiled.nodes[unique_id]
    scrub(manifest)


def compile_side(
    manifest: Manifest,
    project: Project,
    cwd: Path,
    nodes: Collection[Node],
    is_later: bool,
    tables: Mapping[str, FutureTable] | None = None,
    deferral: Sequence[str] = (),
) -> tuple[dict[str, str], dict[str, str]]:
    """By unique id, the SQL of each model for a first or a later build, and why any has none.

    It is not scrubbed yet, which takes the rest of the project's SQL. `tables` is by table id.
    """
    wanted = {node.unique_id: node for node in nodes}
    faults: dict[str, str] = {}
    flags = [*vars_of_last_run(project), *deferral, "--indirect-selection", "empty"]
    flags += [] if is_later else ["--full-refresh"]
    while wanted:
        names = sorted({node.name for node in wanted.values()})
        try:
            with tempfile.TemporaryDirectory() as folder:
                twin = _twin(manifest, project, Path(folder), is_later, tables or {})
                compiled = _compile(twin, cwd, *flags, "--select", *names).nodes
        except (LineageError, OSError) as error:
            # dbt stops at the first model that fails, which must not cost the others.
            named = [id for id, node in wanted.items() if f"({_file_of(node)})" in str(error)]
            faults |= dict.fromkeys(named or wanted, str(error))
            wanted = {id: node for id, node in wanted.items() if id not in faults}
            continue
        found = {}
        for id, node in wanted.items():
            fresh = compiled.get(id)
            if fresh and fresh.compiled and fresh.raw.get("raw_code") == node.raw.get("raw_code"):
                found[id] = fresh.compiled
            else:
                faults[id] = "Its file has changed since dbt wrote the manifest. Run `dbt build`."
        return found, faults
    return {}, faults


def _twin(
    manifest: Manifest,
    project: Project,
    folder: Path,
    is_later: bool,
    tables: Mapping[str, FutureTable],
) -> Project:
    """The project by way of links, with macros that decide which side is compiled."""
    for entry in project.directory.iterdir():
        if entry.name != "dbt_project.yml":
            (folder / entry.name).symlink_to(entry, entry.is_dir())
    macros = Path(tempfile.mkdtemp(dir=folder))
    for name, answer in _OVERRIDES.items():
        if f"macro.{project.config.get('name')}.{name}" not in manifest.macros:
            body = "{{ return(" + answer.format(is_later=is_later) + ") }}"
            (macros / f"{name}.sql").write_text(f"{{% macro {name}() %}}{body}{{% endmacro %}}")
    if tables:
        listing = _LIST_COLUMNS.replace("TABLES", _as_jinja(tables))
        (macros / "get_columns_in_relation.sql").write_text(listing)
    paths = [*project.config.get("macro-paths", ["macros"]), macros.name]
    config = project.config | {"macro-paths": paths}
    (folder / "dbt_project.yml").write_text(yaml.safe_dump(config, sort_keys=False))
    return replace(project, directory=folder, config=config)


def _as_jinja(tables: Mapping[str, FutureTable]) -> str:
    def literal(text: str) -> str:
        """No sign of a name can end the string or the tag."""
        return (
            '"' + re.sub(r"[^\w ,.]", lambda m: f"\\U{ord(m[0]):08x}", text, flags=re.ASCII) + '"'
        )

    pairs = ((".".join(split_name(id)), json.dumps(table)) for id, table in tables.items())
    return "{" + ", ".join(f"{literal(key)}: {literal(table)}" for key, table in pairs) + "}"


def _compile(project: Project, cwd: Path, *arguments: str) -> Manifest:
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--target-path", folder, "--log-path", folder, "--write-json", "--quiet"]
        run_dbt(project, "compile", *flags, *arguments, cwd=cwd)
        return read_manifest(Path(folder) / "manifest.json")


def _file_of(node: Node) -> str:
    return str(node.raw.get("original_file_path", ""))


def last_built_sql(project: Project, node: Node) -> str:
    """The statement with which dbt last built a model from this folder. Empty if it never did."""
    path = run_file(project, node)
    return read_text(path) if path.is_file() else ""


def was_edited_since_built(project: Project, node: Node) -> bool:
    """Other SQL is no proof of an edit: Jinja may read the date, the data or dbt's command."""
    homes = (project.directory / "dbt_packages" / node.package, project.directory)
    files = (home / _file_of(node) for home in homes)
    source = next((file for file in files if file.is_file()), None)
    return not source or source.stat().st_mtime > run_file(project, node).stat().st_mtime


def vars_hash(project: Project) -> str:
    """Of the vars that are set, which the manifest does not show."""
    return digest(str(project.config.get("vars")), *vars_of_last_run(project))


def vars_of_last_run(project: Project) -> list[str]:
    """`--vars` can change the SQL, so the compile gets those that the build had."""
    with suppress(InputError, KeyError, TypeError):
        given = read_json(project.target_dir / "run_results.json")["args"]["vars"]
        if given:
            return ["--vars", given if isinstance(given, str) else json.dumps(given)]
    return []
