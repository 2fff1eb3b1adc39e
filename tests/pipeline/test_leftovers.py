"""Handling follows what built the rows. The oracle is whether an address can be selected."""

import json
import re
import shlex
import shutil

import pytest

from tests.support.fivetran_api import column, schema, table
from tests.support.once import built_once
from tests.support.shop import TABLES, Shop, emptying

ONLY_OURS = ("--exclude", "package:fivetran_lineage")
STAGING = "select id, {} as email, tax_id from {{{{ source('app', 'clients') }}}}"
#: No name here gives the address away, so only lineage can.
COPY = "{{{{ config({}) }}}} select id, {} as reach from {{{{ ref('{}') }}}}"
COLUMNS = ["stg_customers.email", "mart.reach", "far.reach", "log.reach", "history.reach"]
SNAPSHOT = """{% snapshot history %}
{{ config(unique_key='id', strategy='check', check_cols='all') }}
select id, email as reach from {{ ref('stg_customers') }}
{% endsnapshot %}"""


@pytest.fixture
def team(built_shop, tmp_path_factory, tmp_path):
    """A view, and after it two tables, an incremental model and a snapshot, all readable."""

    def build(folder):
        shop = built_shop.copy_to(folder)
        shop.execute("insert into shop.customers (id, email_address) values (1, 'a@example.com')")
        shop.write("models/mart.sql", COPY.format("materialized='table'", "email", "stg_customers"))
        shop.write("models/far.sql", COPY.format("materialized='table'", "reach", "mart"))
        shop.write("models/log.sql", COPY.format("materialized='incremental'", "reach", "mart"))
        shop.write("snapshots/history.sql", SNAPSHOT)
        shop.write("lineage.yml", {"policies": {"no_clear_pii": {"schemas": ["main"]}}})
        unhashed = [{"schema": "public", "table": "Customer", "columns": ["EmailAddress"]}]
        event = json.dumps({"properties": {"UNHASHED_COLUMNS": unhashed}})
        shop.execute(
            "insert into fivetran_metadata.log by name select * replace "
            f"('log_2' as id, '{event}' as message_data) from fivetran_metadata.log"
        )
        shop.dbt("build", "--exclude-resource-type", "test", "--exclude-resource-type", "unit_test")
        shop.lineage("sync")

    return Shop.at(built_once(tmp_path_factory, "team", build)).copy_to(tmp_path / "team")


def hash_staging(shop, formula="md5(email_address)"):
    shop.write("models/stg_customers.sql", STAGING.format(formula))


def handling(shop):
    rows = shop.rows("lineage__pii")
    return {r["column_id"].removeprefix("warehouse.main."): r["pii_handling"] for r in rows}


def shows_addresses(shop, name):
    relation, field = name.split(".")
    return bool(shop.values(f"select 1 from {relation} where {field} like '%@%'"))


def assert_true_to_the_rows(shop, readable):
    shop.lineage("sync")
    assert {name for name in COLUMNS if shows_addresses(shop, name)} == set(readable)
    found = handling(shop)
    assert {name: found[name] for name in COLUMNS} == {
        name: "clear" if name in readable else "hashed" for name in COLUMNS
    }


def fix_of(shop, name):
    findings = shop.lineage("check", "--no-sync", "--format", "json", code=1).json["findings"]
    (fix,) = (f["fix"] for f in findings if f["subject_id"] == f"warehouse.main.{name}")
    return fix


def follow(shop, fix):
    for command in re.findall("`(.*?)`", fix):
        if command.startswith("dbt "):
            shop.dbt(*shlex.split(command)[1:])
        else:
            shop.execute(command)


@pytest.mark.slow
def test_each_relation_turns_hashed_when_its_rows_are_rebuilt(team):
    # Too short to be told from its shape, so that only the evidence of builds can tell.
    hash_staging(team, "left(md5(email_address), 8)")
    team.dbt("compile", *ONLY_OURS)
    assert_true_to_the_rows(team, COLUMNS)
    assert fix_of(team, "far.reach") == "Run `dbt build --select stg_customers mart far`."

    team.dbt("build", "--select", "mart")  # Before the view, and so from the old one.
    team.dbt("build", "--select", "stg_customers")
    assert_true_to_the_rows(team, COLUMNS[1:])
    before = team.everything()
    assert "Old rows may hold" in team.lineage("sync").err and team.everything() == before

    team.dbt("build", *ONLY_OURS)
    team.dbt("compile", *ONLY_OURS)  # It overwrites the build's results.
    assert_true_to_the_rows(team, ["log.reach", "history.reach"])

    assert fix_of(team, "log.reach") == "Run `dbt build --full-refresh --select log`."
    follow(team, fix_of(team, "log.reach") + fix_of(team, "history.reach"))
    assert_true_to_the_rows(team, [])


@pytest.mark.slow
def test_a_failed_build_replaces_nothing(team):
    hash_staging(team)
    broken = "case when id = 1 then error('no') else email end"
    team.write("models/mart.sql", COPY.format("materialized='table'", broken, "stg_customers"))
    team.dbt("build", *ONLY_OURS, succeeds=False)
    assert_true_to_the_rows(team, COLUMNS[1:])
    (team.root / "target/run_results.json").unlink()
    assert_true_to_the_rows(team, COLUMNS[1:])
    shutil.rmtree(team.root / "logs")
    assert_true_to_the_rows(team, COLUMNS[1:])


@pytest.mark.slow
def test_with_no_trace_of_the_build_the_warehouse_tells(team):
    hash_staging(team)
    team.dbt("build", *ONLY_OURS)
    for trace in ("target/run", "logs"):
        shutil.rmtree(team.root / trace)
    (team.root / "target/run_results.json").unlink()
    assert_true_to_the_rows(team, ["log.reach", "history.reach"])
    team.execute("update history set reach = md5(reach) where reach like '%@%'")
    assert_true_to_the_rows(team, ["log.reach"])


def test_rows_that_no_sync_saw_built_are_in_doubt(team):
    """As on the first run in a project, or the first after an upgrade."""
    hash_staging(team)
    team.dbt("build", *ONLY_OURS)
    team.execute(*map(emptying, TABLES.keys() - {"formats", "leases"}))
    team.lineage("sync")
    found = handling(team)
    assert [found[name] for name in COLUMNS] == ["hashed"] * 3 + ["unknown"] * 2
    assert "--full-refresh" in fix_of(team, "log.reach")


@pytest.mark.slow
def test_a_build_with_other_vars_between_two_syncs(team):
    formula = "{{ 'email' if var('plain', false) else 'md5(email)' }}"
    team.write("models/mart.sql", COPY.format("materialized='table'", formula, "stg_customers"))
    # This one hashes nothing itself, and copies either a hash or an address.
    team.write(
        "models/pair.sql", "select id, email, md5(email) as key from {{ ref('stg_customers') }}"
    )
    choice = "{{ 'email' if var('plain', false) else 'key' }}"
    team.write("models/picked.sql", COPY.format("materialized='table'", choice, "pair"))
    team.dbt("build", *ONLY_OURS)
    team.lineage("sync")
    assert handling(team)["mart.reach"] == handling(team)["picked.reach"] == "hashed"
    team.dbt("build", "--select", "mart", "picked", "--vars", "{plain: true}")
    team.dbt("compile", *ONLY_OURS)
    team.lineage("sync")
    assert shows_addresses(team, "mart.reach") and handling(team)["mart.reach"] == "unknown"
    assert shows_addresses(team, "picked.reach") and handling(team)["picked.reach"] == "unknown"


@pytest.mark.slow
def test_what_is_taken_out_of_the_project_is_listed_until_it_leaves_the_warehouse(team):
    (team.root / "models/far.sql").unlink()
    team.write("models/log.sql", COPY.format("materialized='incremental'", "'none'", "mart"))
    team.dbt("build", *ONLY_OURS)
    team.lineage("run")
    assert all(map(shows_addresses, [team] * 2, ["far.reach", "log.reach"]))
    assert (handling(team)["far.reach"], handling(team)["log.reach"]) == ("clear", "clear")
    assert not [edge for edge in team.edges() if edge[1].startswith("warehouse.main.far")]
    tags = {(t["subject_id"], t["tag_name"], t["tag_value"]) for t in team.rows("lineage__tags")}
    assert ("warehouse.main.far.reach", "pii_class", "email") in tags

    follow(team, fix_of(team, "far.reach") + fix_of(team, "log.reach"))
    team.lineage("sync")
    assert not {"far.reach", "log.reach"} & handling(team).keys()


@pytest.mark.parametrize("is_taken_along", [False, True])
@pytest.mark.slow
def test_old_rows_of_an_incremental_model_that_gets_another_name(team, is_taken_along):
    hash_staging(team)
    team.dbt("build", *ONLY_OURS)
    if is_taken_along:
        team.lineage("sync")
        team.execute("alter table log rename to diary")
    team.write(
        "models/log.sql", COPY.format("materialized='incremental', alias='diary'", "reach", "mart")
    )
    team.dbt("build", "--select", "log")
    for _ in range(2):
        team.lineage("sync")
        found = handling(team)
        assert shows_addresses(team, "diary.reach") == is_taken_along
        assert (found["diary.reach"], found.get("log.reach")) == (
            ("clear", None) if is_taken_along else ("hashed", "clear")
        )


def test_a_column_marked_as_not_personal_leaves_none_behind_under_its_old_name(team):
    team.lineage("review", "pii", "warehouse.main.mart.reach", "none")
    team.lineage("sync")
    team.write(
        "models/mart.sql",
        COPY.format("materialized='table', alias='market'", "email", "stg_customers"),
    )
    team.dbt("build", "--select", "mart")
    team.lineage("sync")
    assert shows_addresses(team, "mart.reach")
    assert not {"mart.reach", "market.reach", "far.reach", "log.reach"} & handling(team).keys()


@pytest.mark.slow
def test_a_stewards_word_holds_for_old_rows_too(team):
    formula = "select id, {} as email, {} as extra from {{{{ source('app', 'clients') }}}}"
    team.write("models/people.sql", "select 1 as one")
    team.write("models/stg_customers.sql", formula.format("email_address", "data"))
    team.dbt("build", "--select", "stg_customers")
    team.lineage("sync")
    team.write("models/stg_customers.sql", formula.format("md5(email_address)", "md5(data)"))
    team.dbt("compile", *ONLY_OURS)
    team.lineage("sync")
    assert "stg_customers.extra" not in handling(team)

    team.lineage("review", "pii", "warehouse.shop.customers.data", "health")
    assert handling(team)["stg_customers.extra"] == "clear"
    team.lineage("review", "pii", "warehouse.main.far.reach", "none")
    assert "far.reach" not in handling(team) and handling(team)["mart.reach"] == "clear"


@pytest.mark.slow
def test_a_re_sync_hashes_the_landed_rows_and_none_of_their_copies(team, api, clock):
    customer = table("customers", {"EmailAddress": column("email_address", hashed=True)})
    api.connect("shop", {"public": schema("shop", {"Customer": customer})})
    assert_true_to_the_rows(team, COLUMNS)
    fix = fix_of(team, "far.reach")
    assert fix.startswith("Run a historical re-sync of warehouse.shop.customers in Fivetran")

    team.execute("update shop.customers set email_address = sha256(email_address)")
    assert_true_to_the_rows(team, COLUMNS[1:])
    follow(team, fix)
    assert_true_to_the_rows(team, ["log.reach", "history.reach"])
