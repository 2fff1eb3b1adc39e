"""Freezes a store of today's format, as stores/N.sql, and a steward's sheet as stores/N.csv.

    python -m tests.compatibility.freeze [--overwrite]

Run it once for each new format. A released format's files must never change, so only use
--overwrite before that release. test_stores.py reasons from the story that is told here.
"""

import csv
import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from fivetran_lineage.store.versions import FORMAT
from fivetran_lineage.web.principal import Principal, Role

from tests.compatibility.frozen import (
    AWKWARD,
    CUSTOMERS,
    ORDERS,
    PEOPLE,
    REVENUE,
    STORES,
    rows_of_sheet,
    unbuilt_project,
)
from tests.support.llm_server import LlmServer
from tests.support.messengers import Slack
from tests.support.portal import app_of, client_of
from tests.support.server import JsonServer
from tests.support.shop import STORE, TABLES

_QUERY_LOG = """QUERY_ID,START_TIME,USER_NAME,DATABASE_NAME,SCHEMA_NAME,QUERY_TEXT
q1,2026-03-02 06:00:00,FINANCE,warehouse,main,create table ledger as select total from revenue
q2,2026-03-03 06:00:00,FINANCE,warehouse,main,select largest from revenue
"""


class _Catalog(JsonServer):
    status = 200

    def answer(self, request):
        return 404 if request.method == "GET" else self.status, {}, {}


def main():
    path = STORES / f"{FORMAT}.sql"
    if path.exists() and sys.argv[1:] != ["--overwrite"]:
        sys.exit(f"{path} exists. Pass --overwrite only if format {FORMAT} is not released yet.")
    catalog = _Catalog()
    environment = {
        "PATH": os.environ["PATH"],
        "LOGNAME": "scheduler",
        "LINEAGE_MODEL": "scripted",
        "OPENAI_BASE_URL": f"{LlmServer().url}/v1",
        "OPENLINEAGE_URL": catalog.url,
        "SLACK_API_URL": Slack().url,
        "SLACK_BOT_TOKEN": "made-up-token",
    }
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, environment, clear=True):
        shop = unbuilt_project(Path(folder) / "shop")
        _tell_story(shop, catalog)
        _fill_in_sheet(shop, path.with_suffix(".csv"))
        dump = "\n".join(_dump(shop)) + "\n"
        assert folder not in dump, "The store holds a path of this machine."
    path.write_text(dump, encoding="utf-8")
    print(f"Wrote {path}")


def _tell_story(shop, catalog):
    people = (shop.root / "models/people.sql").read_text(encoding="utf-8")
    shop.write("models/people.sql", people.replace('"Größe ""A"""', "shout"))
    shop.write("models/mailing.sql", "select nickname from {{ source('shop', 'customers') }}")
    shop.dbt("build", "--vars", "{before_the_edit: true}")
    shop.lineage("run")
    _decide(shop)
    shop.lineage("apply")

    # `tax` goes and leaves an orphan, and `typical` is computed in another way. `shout` is
    # renamed. `mailing` is deleted, and its table stays, with personal data in it.
    shop.write("models/people.sql", people)
    (shop.root / "models/mailing.sql").unlink()
    shop.dbt("build")
    shop.write("queries.csv", _QUERY_LOG)
    shop.lineage("ingest", "query-log", shop.root / "queries.csv")
    with client_of(app_of(shop.root), Principal("portal-steward", Role.STEWARD)) as portal:
        note = {"action": "note", "to_id": REVENUE, "reason": "Closed on the fifth."}
        portal.post("/api/remarks", json=note).raise_for_status()
    shop.lineage("run")
    shop.lineage("publish", "openlineage")
    shop.lineage("publish", "slack")
    # The catalog may or may not have taken this text.
    shop.lineage("review", "edit", f"{ORDERS}.id", "--text", "In doubt.", "--reviewer", "steward-1")
    shop.lineage("apply")
    catalog.status = 422
    shop.lineage("publish", "openlineage", code=1)
    # No `describe` has answered this rejection yet, and no command has seen the decision in SQL.
    id = shop.text(f"{CUSTOMERS}.nickname")["description_id"]
    shop.lineage("review", "reject", id, "--reviewer", "steward-1")
    _insert_decision(shop, f"{PEOPLE}.email_key")


def _decide(shop):
    def review(action, subject, *options, kind="column"):
        id = shop.text(subject, kind)["description_id"]
        shop.lineage("review", action, id, *options, "--reviewer", "steward-1")

    for column in ("total", "typical", "tax"):
        review("approve", f"{REVENUE}.{column}")
    review("approve", f"{CUSTOMERS}.email")
    review("approve", f"{PEOPLE}.email", kind="pii_narrative")
    review("approve", f"{REVENUE}.order_count", kind="glossary_term")
    for kind in ("table", "story"):
        review("approve", REVENUE, kind=kind)
    review("edit", f"{ORDERS}.amount", "--text", AWKWARD)
    review("edit", f"{PEOPLE}.shout", "--text", "Größe, in capitals.")
    review("reject", f"{REVENUE}.smallest", "--note", "Say the currency.")
    shop.lineage("review", "pii", f"{CUSTOMERS}.tier", "name", "--reviewer", "steward-1")
    # A mark on a copy, which is anchored at its origin.
    shop.lineage("review", "pii", f"{PEOPLE}.id", "national_id", "--reviewer", "steward-1")
    review("edit", f"{REVENUE}.total", "--text", "Taken back.")
    review("undo", f"{REVENUE}.total")
    _insert_decision(shop, f"{REVENUE}.largest")


def _insert_decision(shop, subject):
    shop.execute(
        f"insert into {STORE}.decisions (description_id, decision, reviewer) "
        f"values ('{shop.text(subject)['description_id']}', 'approve', 'steward-2')"
    )


def _fill_in_sheet(shop, path):
    """A sheet that a steward still has when the upgrade comes."""
    shop.lineage("review", "export", shop.root / "queue.csv")
    rows = rows_of_sheet(shop.root / "queue.csv")
    for row in rows:
        key = (row["subject_id"], row["kind"])
        if row["status"] == "pending" and key != (f"{PEOPLE}.email_key", "column"):
            row["decision"] = "approve"
        if key == (f"{CUSTOMERS}.tier", "column"):
            row["text"] = "The tier, from a sheet."
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def _dump(shop):
    yield f"-- A store of format {FORMAT}, made by tests/compatibility/freeze.py. Never edit it."
    yield f"create schema {STORE};"
    for name in sorted({table.get("identifier", name) for name, table in TABLES.items()}):
        rows = shop.values(f"from {STORE}.{name} order by all")  # With those that do not count.
        columns = ", ".join(f"{c[0]} {c[1]}" for c in shop.values(f"describe {STORE}.{name}"))
        yield f"\ncreate table {STORE}.{name} ({columns});"
        if rows:
            yield f"insert into {STORE}.{name} values"
            yield ",\n".join(f"({', '.join(map(_literal, row))})" for row in rows) + ";"
    yield "\n-- The table of a model that was deleted."
    yield "create table main.mailing (nickname text);"
    yield "\n-- The comments on tables that dbt does not build. The post-hook restores the others."
    for name, text in sorted(shop.comments().items()):
        if name.partition(".")[0] in ("customers", "orders", "plan", "mailing"):
            kind = "column" if "." in name else "table"
            schema = "main" if name.startswith("mailing") else "shop"
            yield f"comment on {kind} {schema}.{name} is {_literal(text)};"


def _literal(value):
    if value is None or isinstance(value, int | float):
        return "null" if value is None else str(value).lower()
    return "'" + str(value).replace("'", "''") + "'"


if __name__ == "__main__":
    main()
