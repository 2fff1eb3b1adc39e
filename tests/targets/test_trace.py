"""`trace` on a target that has built only part of the project."""

import pytest

from tests.support.shop import EMAIL
from tests.support.targets import edit

AMOUNT = "postgres://shop/public/orders/amount"


def inputs(team, column, *flags):
    found = team.lineage("trace", column, "--format", "json", *flags).json
    assert not found["gaps"]
    return {edge["from"].removeprefix("warehouse.") for edge in found["edges"]}


def test_slim_ci_has_no_store_and_runs_on_through_production(team):
    edit(team, "mailing", "email, amount", "email, amount * 2 as twice")
    slim = ("--select", "mailing", "--defer", "--state", "state")
    team.dbt("build", *slim)
    assert inputs(team, "mailing.twice") == {
        *(f"main.{table}.amount" for table in ("stacked", "stg_orders", "orders_tmp")),
        *("shop.orders.amount", AMOUNT),
    }
    # Nothing here reads this one, and a macro would have made it a NULL.
    assert AMOUNT in inputs(team, "stg_orders.amount")

    team.execute("drop schema main_lineage_store cascade")
    assert "dbt build" in team.lineage("trace", "mailing.twice", code=2).err


@pytest.mark.slow
def test_a_developers_store_has_no_false_constants(team):
    """Ann has her own stg_customers, but production's `wide` was made from production's."""
    dev = ("--target", "dev")
    edit(team, "stg_customers", "email_address as email", "data as email")
    built = ("--select", "package:fivetran_lineage", "stg_customers", "mailing")
    team.dbt("run", *built, "--defer", "--state", "state", *dev)
    team.lineage("sync", *dev)
    found = inputs(team, "mailing.email", *dev)
    assert {"main.wide.email", "main.stg_customers.email", EMAIL} <= found
    assert "shop.customers.data" not in found
    constants = team.values(
        "select column_id from ann_lineage.lineage__columns "
        "where status = 'constant' and column_id like '%.stg_orders.%'"
    )
    assert [id.rpartition(".")[2] for (id,) in constants] == ["coupon"]
