"""On each stand-in, the package and the job give what they give on DuckDB."""

from collections import Counter

import pytest
import yaml

from tests.package.accounts import odd_account
from tests.support.cli import lineage
from tests.support.dbt_project import DbtProject
from tests.support.demo_on import (
    dbt,
    demo_on_duckdb,
    diagnosis,
    fivetran_statements,
    install_demo,
    public_models,
    write_profile,
)
from tests.support.once import built_once
from tests.warehouses import sites

pytestmark = pytest.mark.parametrize("site", sites.PORTS_AT_HAND, indirect=True)


def differences(found, reference):
    assert found.keys() == reference.keys()
    pairs = {name: (found[name] - rows, rows - found[name]) for name, rows in reference.items()}
    return {name: pair for name, pair in pairs.items() if any(pair)}


def test_the_demos_public_models_equal_duckdbs(site, tmp_path_factory, record_property):
    folder = tmp_path_factory.mktemp("demo") / "demo"
    site.land(fivetran_statements())
    install_demo(folder, site.output)
    where, sent = ["--project-dir", folder, "--profiles-dir", folder], site.server.statements
    dbt(folder, "build")
    start = len(sent)
    lineage("run", *where)
    first = len(sent) - start

    reference = demo_on_duckdb(tmp_path_factory)
    assert differences(public_models(folder), public_models(reference)) == {}
    assert diagnosis(folder) == diagnosis(reference)

    start = len(sent)
    assert lineage("run", *where, "--format", "json").json["apply"]["statements"] == []
    record_property("statements", {"first run": first, "unchanged run": len(sent) - start})
    verbs = Counter(str(sql).split()[0].lower() for sql in sent[start:])
    assert not verbs.keys() & {"insert", "delete", "comment", "alter", "create"}

    dbt(folder, "build")  # The incremental models' second build, and the store's.
    lineage("review", "pii", "shop_public.orders.coupon_code", "health", *where)
    lineage("run", *where)

    # A developer's target finds production's store by the profile, and takes its decisions.
    profiles = yaml.safe_load((folder / "profiles.yml").read_text())
    outputs = profiles["demo"]["outputs"]
    outputs["dev"] = outputs["prod"] | {"schema": "own"}
    (folder / "profiles.yml").write_text(yaml.safe_dump(profiles))
    dbt(folder, "run", "--target", "dev", "--select", "fivetran_lineage", "stg_shop__orders")
    lineage("sync", "--target", "dev", *where)
    with site.connect() as warehouse:
        pii = site.path(warehouse, "own_lineage", "lineage__pii")
        marked = warehouse.query(f"select column_id from {pii} where pii_class = 'health'")
    assert ("demo.own.stg_shop__orders.coupon_code",) in marked


def test_odd_platform_tables_give_what_they_give_on_duckdb(site, tmp_path_factory):
    def build(on, folder):
        on.land(odd_account().statements("odd_metadata"))
        DbtProject(
            folder, {"profile": "demo", "vars": {"fivetran_platform_schema": "odd_metadata"}}
        )
        write_profile(folder, on.output | {"schema": "odd"})
        dbt(folder, "build")
        return public_models(folder)

    def on_duckdb(folder):
        folder.mkdir()
        with sites.running("duckdb", folder) as duckdb:
            build(duckdb, folder)

    reference = public_models(built_once(tmp_path_factory, "odd account", on_duckdb))
    assert all(reference[f"lineage__{n}"] for n in ("schema_changes", "sync_runs"))
    assert differences(build(site, tmp_path_factory.mktemp("odd")), reference) == {}
