"""The gate on real dbt: quiet when nothing changed, and red when something breaks."""

import json
import shutil

import pytest
import yaml

from tests.support.targets import edit

DEFER = ("--defer", "--state", "state")
QUIET = {"changes": [], "affected": [], "new_pii": [], "selector": "", "unjudged": []}


def compile(team, *flags):
    team.dbt("compile", "--exclude", "package:fivetran_lineage", *flags)


def gate(team, *flags, code=0):
    state = ("--state", team.root / "state")
    return team.lineage("impact", *state, "--format", "json", *flags, code=code).json


def short(id):
    return id.removeprefix("warehouse.pr_7.")


def changes(found):
    return {short(each["id"]): each["type"] for each in found["changes"]}


def effects(found, *kinds):
    return {short(a["id"]): a["effect"] for a in found["affected"] if a["kind"] in kinds}


def to_edit(found):
    return {each["name"] for each in found["affected"] if each["needs_edit"]}


def is_quiet(found):
    return {key: found[key] for key in QUIET} == QUIET


def forget_sql(team):
    """As `dbt parse` leaves production's manifest."""
    path = team.root / "state/manifest.json"
    manifest = json.loads(path.read_text())
    for node in manifest["nodes"].values():
        for key in {"compiled", "compiled_code", "extra_ctes"} & node.keys():
            del node[key]
    path.write_text(json.dumps(manifest))


def test_an_empty_pull_request_changes_nothing_and_writes_nothing(team):
    compile(team)
    before = team.everything(dead=True)
    assert is_quiet(gate(team, "--fail-on", "changes", "--fail-on", "pii"))
    assert team.everything(dead=True) == before
    assert not team.values("from duckdb_schemas() where schema_name like 'pr_%'")

    alone = gate(team, "--manifest", team.root / "target/manifest.json")
    assert (alone["changes"], alone["new_pii"]) == ([], [])
    assert "Stewards' marks" in alone["unjudged"][0]


def test_an_empty_pull_request_that_defers_and_productions_sql_from_its_store(team):
    compile(team, *DEFER)
    assert is_quiet(gate(team))
    forget_sql(team)
    assert is_quiet(gate(team))

    team.execute("drop schema main_lineage_store cascade")
    refused = team.lineage("impact", "--state", team.root / "state", code=2).err
    assert "Run `dbt compile` on production's target" in refused
    assert "warehouse.main_lineage_store, is not there" in refused


@pytest.mark.parametrize("flags", [DEFER, pytest.param((), marks=pytest.mark.slow)])
def test_a_rename_is_followed_through_two_macros_to_what_it_breaks(team, flags):
    edit(team, "stg_customers", "as email", "as mail")
    compile(team, *flags)
    found = gate(team, "--fail-on", "breaks", code=1)
    assert changes(found) == {"stg_customers.email": "rename"}
    assert to_edit(found) == {"people", "mailing"}
    assert effects(found, "table") == {
        **dict.fromkeys(("people", "mailing"), "breaks"),
        **dict.fromkeys(("wide", "stacked"), "changes"),
    }
    path = next(each["path"] for each in found["affected"] if each["name"] == "mailing")
    assert [*map(short, path)] == ["stg_customers.email", "wide.email", "stacked.email", "mailing"]

    # With no dbt to ask, it follows production's SQL, and says so.
    alone = gate(team, "--manifest", team.root / "target/manifest.json")
    assert to_edit(alone) == {"people", "mailing"}
    assert "wide" in alone["unjudged"][1]


@pytest.mark.slow
def test_what_only_productions_side_of_things_reads(team):
    """A filled column, a later build, a name without `ref`, a seed's file and a dashboard."""
    edit(team, "orders_tmp", "*", "customer_id")
    edit(team, "people_ids", "as batch", "as lot")
    edit(team, "totals", "as total", "as spent")
    team.write("seeds/regions.csv", "number,area\n1,north\n")
    team.dbt("parse")
    found = gate(team, "--fail-on", "breaks", code=1)
    assert changes(found) == {
        "orders_tmp.amount": "drop",
        "people_ids.batch": "rename",
        "totals.total": "rename",
        "regions": "values",
        "regions.code": "drop",
        "regions.number": "add",
    }
    assert to_edit(found) >= {"visits", "by_name"}
    columns = effects(found, "column")
    assert {columns[f"{t}.amount"] for t in ("stg_orders", "stacked", "mailing")} == {"changes"}
    assert effects(found, "exposure") == {
        "tableau://book/dashboards/Spending": "breaks",
        "tableau://book/sheets/Sheet": "breaks",
    }


def test_marks_and_hashing_are_followed_into_new_columns(team):
    """A var lets the hashed tax_id through the macros, and an edit adds the marked column."""
    team.configure({"vars": {"left_out": []}})
    compile(team, *DEFER)
    found = gate(team, "--fail-on", "pii")
    assert changes(found) == {"wide.tax_id": "add"}
    assert "not known whether a var changes sampled" in found["unjudged"][0]
    pii = {short(each["column_id"]): each["pii_handling"] for each in found["new_pii"]}
    assert pii == {"wide.tax_id": "hashed", "stacked.tax_id": "hashed"}

    leak = "select data as notes, tax_id as code from warehouse.shop.customers"
    team.edit_compiled_sql("areas", "select r.area", "select l.*, r.area")
    team.edit_compiled_sql("areas", " as i", f" as i, ({leak}) as l")
    team.edit_compiled_sql("totals", "select ", "select min(amount) as phone, ")
    found = gate(team, "--fail-on", "pii", code=1)
    pii = {short(each["column_id"]): each["pii_class"] for each in found["new_pii"]}
    assert pii["areas.notes"] == "health"
    assert "totals.phone" not in pii


@pytest.mark.slow
def test_a_state_that_ci_compiled_from_the_main_branch_is_read_as_production(team):
    compile(team)
    shutil.copy(team.root / "target/manifest.json", team.root / "state")
    assert is_quiet(gate(team))
    edit(team, "totals", "as total", "as spent")
    edit(team, "stg_customers", "as email", "as mail")
    compile(team)
    found = gate(team)
    assert changes(found) == {"totals.total": "rename", "stg_customers.email": "rename"}
    assert to_edit(found) == {"people", "mailing", "d"}


@pytest.mark.slow
def test_a_pull_request_in_a_file_of_its_own_with_a_name_that_looks_like_jinja(team):
    profile = yaml.safe_load((team.root / "profiles.yml").read_text())
    profile["shop"]["outputs"]["ci"]["path"] = "ci.duckdb"
    team.write("profiles.yml", profile)
    compile(team)
    assert is_quiet(gate(team))

    name = '{% raw %}"{{ 1 / 0 }} \'%} é"{% endraw %}'
    edit(team, "orders_tmp", "*", f"customer_id, amount as coupon, 1 as {name}")
    compile(team)
    found = gate(team)
    assert found["unjudged"] == []
    assert effects(found, "column")["ci.pr_7.mailing.amount"] == "changes"


@pytest.mark.slow
def test_an_edit_to_the_later_side_of_an_incremental_model_alone(team):
    edit(team, "visits", "batch >", "batch >=")
    compile(team, *DEFER)
    assert changes(gate(team)) == {"visits": "values"}
