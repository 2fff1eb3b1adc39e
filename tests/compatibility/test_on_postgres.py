"""The upgrade on Postgres, where an earlier release's views depend on the tables that it drops."""

import pytest

from tests.compatibility.frozen import (
    AWKWARD,
    ORDERS,
    PEOPLE,
    STORES,
    assert_decisions_stand,
    unbuilt_project,
)
from tests.support.shop import STORE, TABLES, Shop, stored

_KEPT = ("drafts", "reviews", "audit_log", "remarks", "written_comments", "published")
_KEPT += ("graph_edges", "llm_replies", "sent_messages", "sent_notices")


class _OnPostgres(Shop):
    def query(self, sql):
        with self.server.connect("warehouse") as connection, connection.cursor() as cursor:
            cursor.execute(sql)
            names = [column.name for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    def rows(self, model):
        return self.query(f"select * from main_lineage.{model}")

    def comment(self, table, position):
        return self.values(f"select col_description('{table}'::regclass, {position})")[0][0]


@pytest.mark.slow
def test_a_database_of_format_1_opens_whole(postgres, tmp_path):
    shop = _OnPostgres.at(unbuilt_project(tmp_path / "shop").root)
    shop.server = postgres
    postgres.copy_database("template0", "warehouse")
    postgres.run((STORES / "postgres/1.sql").read_text("utf-8"), database="warehouse")
    output = postgres.output() | {"dbname": "warehouse", "schema": "main"}
    shop.write("profiles.yml", {"shop": {"target": "live", "outputs": {"live": output}}})
    settings = (shop.root / "lineage.yml").read_text("utf-8")
    shop.write("lineage.yml", f"{settings}production_target: live\n")
    before = {name: shop.query(f"select * from {STORE}.{name}") for name in _KEPT}

    shop.dbt("build", "--exclude-resource-type", "test")
    assert_decisions_stand(shop)
    report = shop.lineage("run", "--format", "json").json

    assert (report["sync"]["edges_added"], report["sync"]["edges_removed"]) == (0, 0)
    assert_decisions_stand(shop)
    assert shop.text(f"{PEOPLE}.email_key")["reviewer"] == "steward-2"  # It waited in SQL.
    assert (shop.comment("shop.orders", 3), shop.comment("main.people", 4)) == (
        AWKWARD,
        "Größe, in capitals.",
    )
    shop.lineage("audit", "--expect", max(before["audit_log"], key=_number)["entry_hash"])

    # The old views are gone by now, so the next build can drop the tables that they read.
    shop.dbt("run", "--select", "int_fivetran_lineage__store+")
    held = shop.values(f"select tablename from pg_tables where schemaname = '{STORE}'")
    assert {name for (name,) in held} == {t.get("identifier", name) for name, t in TABLES.items()}
    for name, rows in before.items():
        now = shop.values(f"select {', '.join(rows[0])} from {stored(name)}")
        assert {tuple(row.values()) for row in rows} <= set(now), name

    shop.lineage("review", "reject", f"{ORDERS}.amount")
    shop.lineage("apply")
    assert shop.comment("shop.orders", 3) is None
    assert shop.comment("shop.orders", 4) == "A person wrote this."


def _number(entry):
    return entry["entry_number"]
