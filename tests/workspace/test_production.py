"""Which target is production, and how another target opens its store."""

import shutil

import pytest
from fivetran_lineage.dbt.artifacts import read_manifest
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.store.graph import load_graph
from fivetran_lineage.workspace.production import (
    ProductionUnavailable,
    is_production,
    open_production,
)
from fivetran_lineage.workspace.workspace import Workspace

FILE, SERVER = {"type": "duckdb", "path": "warehouse.duckdb"}, {"type": "postgres", "schema": "s"}


def on(shop, target, **outputs):
    shop.write("profiles.yml", {"shop": {"target": target, "outputs": outputs}})
    return Workspace(find_project(shop.root))


@pytest.mark.parametrize(
    ("target", "outputs", "setting", "expected"),
    [
        ("dev", {"dev": FILE}, None, True),
        ("dev", {"dev": SERVER}, None, False),
        ("dev", {"dev": FILE | {"path": "md:shop"}}, None, False),
        ("dev", {"dev": FILE, "ci": FILE}, None, False),
        ("dev", {"dev": FILE}, "live", False),
        ("prod", {"dev": SERVER, "prod": SERVER}, None, True),
        ("production", {"production": SERVER}, None, True),
        ("prod", {"live": SERVER, "prod": SERVER}, "live", False),
        ("live", {"live": SERVER, "prod": SERVER}, "live", True),
    ],
)
def test_which_target_is_production(shop, target, outputs, setting, expected):
    shop.write("lineage.yml", {"production_target": setting})
    assert is_production(on(shop, target, **outputs)) is expected


def developer(shop, **production):
    """With a file of the same name as production's, which the manifest is of."""
    (shop.root / "mine").mkdir()
    shutil.copy(shop.warehouse, shop.root / "mine")
    shop.write("lineage.yml", {"production_target": "dev"})
    secret = {"motherduck_token": "{{ env_var('ONLY_IN_PRODUCTION') }}"}
    outputs = {"dev": FILE | secret | production, "me": FILE | {"path": "mine/warehouse.duckdb"}}
    return on(shop, "me", **outputs), read_manifest(shop.root / "target/manifest.json")


def test_productions_own_file_is_read_and_never_written(drafted):
    workspace, state = developer(drafted)
    before = drafted.warehouse.read_bytes()
    with workspace, open_production(workspace, state) as store:
        assert store.warehouse is not workspace.warehouse
        assert "warehouse.shop.customers" in load_graph(store).tables
        with pytest.raises(LineageError, match="was not changed"):
            store.delete_where("graph_tables", "true")
    assert drafted.warehouse.read_bytes() == before


@pytest.mark.parametrize(
    ("production", "why"),
    [({}, "is empty. Run `lineage run`"), ({"path": "gone.duckdb"}, "no database at")],
)
def test_it_says_why_the_store_cannot_be_opened(shop, production, why):
    workspace, state = developer(shop, **production)
    with workspace, pytest.raises(ProductionUnavailable, match=why):
        open_production(workspace, state).__enter__()
