"""Today's code opens the store of every past format whole. freeze.py tells what is in them."""

import json
import re
import shutil
from collections import Counter

import duckdb
import yaml
from fivetran_lineage import __version__
from fivetran_lineage.store.versions import FORMAT

from tests.compatibility.frozen import AWKWARD, CUSTOMERS, FORMATS, ORDERS, PEOPLE, REVENUE, STORES
from tests.support.dbt_project import REPOSITORY
from tests.support.portal import app_of, client_of
from tests.support.shop import STORE, TABLES, emptying, stored

SIZE = f'{PEOPLE}."größe ""a"""'
#: By subject and kind: the status, the reviewer, and the text if a steward wrote it.
DECIDED = {
    (f"{REVENUE}.total", "column"): ("approved", "steward-1", None),
    (f"{REVENUE}.largest", "column"): ("approved", "steward-2", None),
    (f"{REVENUE}.typical", "column"): ("stale", "steward-1", None),
    (f"{REVENUE}.order_count", "glossary_term"): ("approved", "steward-1", "Order Count"),
    (REVENUE, "table"): ("approved", "steward-1", None),
    (REVENUE, "story"): ("approved", "steward-1", None),
    (f"{CUSTOMERS}.email", "column"): ("approved", "steward-1", None),
    (f"{CUSTOMERS}.tier", "pii_class"): ("approved", "steward-1", "name"),
    (f"{PEOPLE}.email", "column"): ("approved", "steward-1", None),  # It inherits.
    (f"{PEOPLE}.email", "pii_narrative"): ("approved", "steward-1", None),
    (f"{ORDERS}.amount", "column"): ("approved", "steward-1", AWKWARD),
    (SIZE, "column"): ("approved", "steward-1", "Größe, in capitals."),
}
#: What no sync can make again.
HISTORY = ("drafts", "reviews", "audit_log", "llm_replies", "remarks", "edits", "graph_edges")
HISTORY += ("written_comments", "published", "sent_messages", "sent_notices", "readings")


def assert_decisions_stand(shop):
    for key, (status, reviewer, text) in DECIDED.items():
        row = shop.text(*key)
        assert (row["status"], row["reviewer"]) == (status, reviewer), key
        assert text in (None, row["text"]), key


def lost_rows(shop, number):
    """By table, the frozen rows that the store no longer has, in the columns that they had."""
    lost = {}
    with duckdb.connect() as frozen:
        frozen.execute((STORES / f"{number}.sql").read_text("utf-8").partition("\n-- The comm")[0])
        for name in HISTORY:
            rows = frozen.execute(f"from {STORE}.{name}").fetchall()
            columns = ", ".join(column[0] for column in frozen.description)
            assert rows, f"The frozen {name} is empty, and so shows nothing."
            # A listed file's mark gains the name of the project that lists it.
            rows = [row for row in rows if row[-1] != '["(listed)", ""]']
            lost[name] = Counter(rows) - Counter(
                shop.values(f"select {columns} from {stored(name)}")
            )
    return {name: list(rows) for name, rows in lost.items() if rows}


def test_every_format_before_todays_is_frozen():
    """Today's may still change, until it is released."""
    assert set(range(1, FORMAT)) <= set(FORMATS), "Run `python -m tests.compatibility.freeze`."


def test_a_build_raises_the_format_so_that_an_earlier_release_refuses_the_store(upgraded):
    assert upgraded.values(f"select max(format_version) from {STORE}.formats") == [(FORMAT,)]


def test_the_package_and_the_command_state_the_same_versions():
    stated = re.findall(
        r"return\('?([\d.]+)", (REPOSITORY / "macros/store/versions.sql").read_text()
    )
    assert stated == [str(FORMAT), __version__]
    assert yaml.safe_load((REPOSITORY / "dbt_project.yml").read_text())["version"] == __version__


def test_a_build_adds_the_tables_and_columns_that_the_store_lacks(upgraded):
    disabled = json.loads((upgraded.root / "target/manifest.json").read_text())["disabled"]
    sources = [each for id, (each, *_) in disabled.items() if id.startswith("source.")]
    declared = {(s["identifier"], c) for s in sources if s["schema"] == STORE for c in s["columns"]}
    held = f"select table_name, column_name from duckdb_columns() where schema_name = '{STORE}'"
    assert (
        {("replies", "model"), ("written_tags", "tag_value")}
        <= declared
        <= set(upgraded.values(held))
    )
    assert {name for name, _ in upgraded.values(held)} == {name for name, _ in declared}


def test_tables_that_share_a_relation_agree_on_the_types_of_their_columns():
    types = {}
    for table in TABLES.values():
        for column in table["columns"]:
            key = (table.get("identifier", table["name"]), column["name"])
            assert types.setdefault(key, column["data_type"]) == column["data_type"], key


def test_after_a_build_alone_the_decisions_and_comments_are_there(upgraded, number):
    assert_decisions_stand(upgraded)
    assert lost_rows(upgraded, number) == {}
    assert upgraded.text(f"{CUSTOMERS}.nickname")["status"] == "rejected"
    assert upgraded.comments()['people.Größe "A"'] == "Größe, in capitals."
    assert upgraded.lineage("audit", "--format", "json").json["faults"] == []
    events = {row["event"] for row in upgraded.rows("lineage__audit_log")}
    assert {"decision", "prompt"} <= events


def test_a_conversion_that_was_killed_is_finished_by_the_next_build(upgraded, number):
    """As Snowflake would leave it, where each statement commits by itself."""
    upgraded.execute(
        f"delete from {STORE}.formats where format_version > {number}",
        # One table was copied and not yet dropped, and another was not reached.
        f"create table {STORE}.remarks as from {stored('remarks', dead=True)}",
        f"create table {STORE}.published as from {stored('published', dead=True)}",
        emptying("published"),
        f"drop table {STORE}.leases",
        f"alter table {STORE}.reviews drop column retired_in_run",
        f"alter table {STORE}.wanted_comments drop column retired_in_run",
        f"insert into {STORE}.replies (record_type, problem) "
        "values ('llm_replies', 'the endpoint answered HTTP 400')",
    )
    assert "dbt build" in upgraded.lineage("run", code=2).err
    upgraded.dbt("run", "--select", "int_fivetran_lineage__store", "people")
    assert upgraded.comments()['people.Größe "A"'] == "Größe, in capitals."
    upgraded.lineage("sync")
    assert_decisions_stand(upgraded)
    assert lost_rows(upgraded, number) == {}
    assert upgraded.values(f"from {stored('llm_replies')} where problem like '%HTTP 400'") == []
    remarks = upgraded.values(f"select row_id from {stored('remarks')}")
    assert len(remarks) == len(set(remarks))


def test_nothing_is_written_under_a_view_that_would_show_retired_rows(upgraded):
    upgraded.execute(
        "create or replace view main_lineage.lineage__gaps as "
        f"select subject_id, reason from {STORE}.bookkeeping"
    )
    before = upgraded.everything(dead=True)
    assert "lineage__gaps is an earlier release's view" in upgraded.lineage("sync", code=2).err
    assert upgraded.everything(dead=True) == before


def test_a_run_asks_nothing_again_and_loses_nothing(upgraded, number, llm):
    head = upgraded.lineage("audit", "--format", "json").json["head"]
    report = upgraded.lineage("run", "--format", "json").json

    assert (report["sync"]["edges_added"], report["sync"]["edges_removed"]) == (0, 0)
    assert_decisions_stand(upgraded)
    assert lost_rows(upgraded, number) == {}
    # A new prompt may ask again for a draft that is still pending, but never for an approved one.
    calls = upgraded.values(
        f"select subject_ids from {STORE}.audit_log where event = 'prompt' and entry_number > "
        f"(select entry_number from {STORE}.audit_log where entry_hash = '{head}')"
    )
    asked = {id for (ids,) in calls for id in json.loads(ids)}
    assert not asked & {f"{REVENUE}.total", f"{REVENUE}.largest", f"{ORDERS}.amount", SIZE}
    # A rejected text has made way for another, which the scripted model never gives.
    row = upgraded.text(f"{REVENUE}.smallest")
    assert row["status"] == "pending" and not row["text"].startswith("About ")
    # The rules know nothing of this one but its name.
    assert upgraded.text(f"{CUSTOMERS}.nickname")["status"] == "rejected"
    # The decision that waited in SQL through the upgrade.
    assert upgraded.text(f"{PEOPLE}.email_key")["reviewer"] == "steward-2"
    assert (report["apply"]["comments_written"], report["apply"]["comments_removed"]) == (1, 0)
    upgraded.lineage("audit", "--expect", head)


def test_the_graph_keeps_its_past_and_what_was_ingested(upgraded):
    upgraded.lineage("sync")
    edges = upgraded.edges()
    assert ("sheet://Budget/Goal", "warehouse.shop.plan.goal", "identity") in edges
    # The query log's file is long gone.
    assert (f"{REVENUE}.total", "warehouse.main.ledger.total", "identity") in edges
    removed = (
        f"select from_id from {stored('graph_edges')} where removed_at is not null and to_id = "
    )
    assert upgraded.values(f"{removed} '{REVENUE}.tax'") == [(f"{ORDERS}.tax",)]
    remarks = client_of(app_of(upgraded.root)).get("/api/remarks").json()["remarks"]
    assert ("portal-steward", "Closed on the fifth.") in {
        (r["author"], r["reason"]) for r in remarks
    }


def test_what_was_sent_is_not_sent_again(upgraded):
    def plan(target):
        return upgraded.lineage("publish", target, "--dry-run", "--format", "json").json["requests"]

    # The standard schema facet replaces the one that was sent, which only the store remembers.
    events = [event for request in plan("openlineage") for event in request["body"]]
    written = [each for event in events for each in event.get("outputs", [event.get("dataset")])]
    described = [each["facets"] for each in written if "schema" in each["facets"]]
    assert described and all(each["fivetranLineage_schema"]["_deleted"] for each in described)
    upgraded.lineage("sync")
    assert plan("slack") == []


def test_our_old_comments_are_still_ours_and_a_persons_still_theirs(upgraded):
    assert upgraded.comments()["orders.amount"] == AWKWARD
    upgraded.lineage("review", "reject", upgraded.text(f"{ORDERS}.amount")["description_id"])
    upgraded.lineage("run")
    comments = upgraded.comments()
    assert "orders.amount" not in comments and comments["orders.tax"] == "A person wrote this."


def test_a_sheet_that_was_exported_before_the_upgrade_imports(upgraded, number):
    upgraded.lineage("sync")
    sheet = shutil.copy(STORES / f"{number}.csv", upgraded.root)
    upgraded.lineage("review", "import", sheet)
    row = upgraded.text(f"{PEOPLE}.tier")
    assert (row["status"], row["text"]) == ("approved", "The tier, from a sheet.")


def test_an_old_approval_goes_stale_when_its_rows_change_and_returns_with_them(upgraded):
    for old, new, status in (("> 0", "< 0", "stale"), ("< 0", "> 0", "approved")):
        upgraded.edit_compiled_sql("revenue", old, new)
        upgraded.lineage("sync")
        assert upgraded.text(f"{REVENUE}.total")["status"] == status
    assert_decisions_stand(upgraded)
