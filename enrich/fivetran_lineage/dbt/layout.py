"""Finds this package's store and models in a user's manifest."""

import json
from collections.abc import Callable, Collection
from contextlib import suppress
from graphlib import TopologicalSorter
from pathlib import Path

from fivetran_lineage import __version__
from fivetran_lineage.dbt.manifest import PACKAGE, Manifest, Node, meta_of
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import write_cache
from fivetran_lineage.store.layout import Layout, PublicModel, StoreTable

_STORE = "fivetran_lineage_store"
_PLATFORM = "fivetran_lineage_platform"


def written_for(manifest: Manifest) -> str | None:
    """The name of the target that dbt wrote the manifest for."""
    store = _source(manifest, _STORE)
    name = (meta_of(store.raw) | store.raw.get("source_meta", {})).get("target_name")
    return str(name) if name else None


def require_target(manifest: Manifest, name: str, in_profile: Collection[str]) -> None:
    if (built_for := written_for(manifest)) in (None, name):
        return
    problem = f"The manifest was written for the target '{built_for}'"
    build = f"`dbt build --target {name}` first"
    if built_for in in_profile:
        raise InputError(f"{problem}, not '{name}'. Pass --target {built_for}, or run {build}.")
    raise InputError(f"{problem}, which your profile does not have. Run {build}.")


def find_layout(manifest: Manifest) -> Layout:
    store = _source(manifest, _STORE)
    tables = {
        node.name: StoreTable(
            _relation_name(node),
            {name: column["data_type"] for name, column in node.documented_columns.items()},
            node.raw["identifier"] != node.name,
        )
        for node in manifest.own_nodes("source")
        if node.raw["source_name"] == _STORE
    }
    return Layout(store.database, store.schema, _models(manifest), tables)


def remembered_layout(manifest: Path, target_name: str, find: Callable[[], Layout]) -> Layout:
    """A large manifest takes longer to load than a question takes to answer."""
    path, key = manifest.with_name("lineage_layout.json"), None
    with suppress(OSError, ValueError, TypeError, AttributeError):
        stat = manifest.stat()
        key = [__version__, target_name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
        known, database, schema, models, tables = json.loads(path.read_bytes())
        if known == key:
            models = {name: PublicModel(*each) for name, each in models.items()}
            return Layout(database, schema, models, {n: StoreTable(*t) for n, t in tables.items()})
    layout = find()
    write_cache(path, json.dumps([key, *layout]).encode())
    return layout


def platform_source(manifest: Manifest) -> Node:
    """A table of the Platform Connector, which tells where all of them are expected."""
    return _source(manifest, _PLATFORM)


def _source(manifest: Manifest, name: str) -> Node:
    for node in manifest.own_nodes("source"):
        if node.raw["source_name"] == name:
            return node
    raise InputError(
        "The dbt package fivetran_lineage is not in this project's manifest. "
        "Add it to packages.yml, then run `dbt deps` and `dbt build`."
    )


def _models(manifest: Manifest) -> dict[str, PublicModel]:
    own = {node.unique_id: node for node in manifest.own_nodes("model")}
    on_store = {f"model.{PACKAGE}.int_fivetran_lineage__store"}
    models = {}
    for unique_id in TopologicalSorter({id: n.depends_on for id, n in own.items()}).static_order():
        if node := own.get(unique_id):
            if on_store.intersection(node.depends_on):
                on_store.add(unique_id)
            is_view = node.materialization in ("view", "ephemeral")
            models[node.name] = PublicModel(
                _relation_name(node), node.sql, unique_id in on_store, is_view
            )
    return models


def _relation_name(node: Node) -> str:
    return node.raw.get("relation_name") or f"{node.database}.{node.schema}.{node.identifier}"
