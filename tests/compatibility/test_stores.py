"""Today's code opens the store of every past format whole. freeze.py tells what is in them."""

import json
import re
from collections import Counter

import duckdb
import pytest
import yaml
from fivetran_lineage import __version__
from fivetran_lineage.store.versions import FORMAT

from tests.compatibility.frozen import (
    AWKWARD,
    CUSTOMERS,
    FORMATS,
    ORDERS,
    PEOPLE,
    REVENUE,
    SIZE,
    STORES,
    assert_decisions_stand,
    project_with_store,
    rows_of_sheet,
)
from tests.faults.steps import EVERY
from tests.support.dbt_project import REPOSITORY
from tests.support.portal import app_of, client_of
from tests.support.shop import STORE, TABLES, emptying, stored

#: What no sync can make again.
HISTORY = ("drafts", "reviews", "audit_log", "llm_replies", "remarks", "edits", "graph_edges")
HISTORY += ("written_comments", "published", "sent_messages", "sent_notices", "readings")
SINCE_FORMAT_2 = ("moved_drafts", "former_ids", "leftovers", "watched", "unconfirmed")
only_format_1 = pytest.mark.parametrize("number", [1], ids=["format 1"])


def lost_rows(shop, number):
    """By table, the frozen rows that the store no longer has, in the columns that they had."""
    lost = {}
    with duckdb.connect() as frozen:
        frozen.execute((STORES / f"{number}.sql").read_text("utf-8").partition("\n-- The comm")[0])
        for name in HISTORY if number == 1 else HISTORY + SINCE_FORMAT_2:
            source = f"{STORE}.{name}" if number == 1 else stored(name)
            rows = frozen.execute(f"from {source}").fetchall()
            columns = ", ".join(column[0] for column in frozen.description)
            assert rows, f"The frozen {name} is empty, and so shows nothing."
            # A listed file's mark gains the name of the project that lists it.
            rows = [row for row in rows if row[-1] != '["(listed)", ""]']
            lost[name] = Counter(rows) - Counter(
                shop.values(f"select {columns} from {stored(name)}")
            )
    return {name: list(rows) for name, rows in lost.items() if rows}


def test_every_format_before_todays_is_frozen():
    """Today's is frozen when it is released."""
    assert set(range(1, FORMAT)) <= set(FORMATS), "Run `python -m tests.compatibility.freeze`."


def test_a_build_raises_the_format_so_that_an_earlier_release_refuses_the_store(upgraded):
    assert upgraded.values(f"select max(format_version) from {STORE}.formats") == [(FORMAT,)]


def test_the_package_and_the_command_state_the_same_versions():
    stated = re.findall(
        r"return\('?([\d.]+)", (REPOSITORY / "macros/store/versions.sql").read_text()
    )
    assert stated == [str(FORMAT), __version__]
    assert yaml.safe_load((REPOSITORY / "dbt_project.yml").read_text())["version"] == __version__
    assert re.search(r"## (.*)", (REPOSITORY / "CHANGELOG.md").read_text("utf-8"))[1] == __version__
    install = (REPOSITORY / "docs/engineer.md").read_text("utf-8")
    assert re.findall(r"(?:revision: |URL@)([\w.]+)", install) == [f"v{__version__}"] * 2


def test_a_build_adds_the_tables_and_columns_that_the_store_lacks(upgraded):
    disabled = json.loads((upgraded.root / "target/manifest.json").read_text())["disabled"]
    sources = [each for id, (each, *_) in disabled.items() if id.startswith("source.")]
    declared = {(s["identifier"], c) for s in sources if s["schema"] == STORE for c in s["columns"]}
    held = f"select table_name, column_name from duckdb_columns() where schema_name = '{STORE}'"
    assert (
        {("graph_columns", "glossary_term"), ("written_tags", "tag_value")}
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


@pytest.mark.slow
def test_a_conversion_that_is_killed_after_any_statement_ends_as_one_that_was_not(tmp_path):
    """As Snowflake would leave it, where each statement commits by itself."""
    start = project_with_store(tmp_path / "start", 1)
    hook = start.dbt("compile", "--quiet", "--inline", "{{ fivetran_lineage.create_store() }}")
    statements = [each.query for each in duckdb.extract_statements(hook)]
    assert "formats" in statements[-1] and len(statements) > 50

    def converted_after(count):
        shop = start.copy_to(tmp_path / str(count))
        shop.execute(*statements[:count])
        shop.dbt("run", "--select", "int_fivetran_lineage__store")
        tables = f"select table_name from duckdb_tables() where schema_name = '{STORE}' order by 1"
        leases = shop.values(f"from {STORE}.leases order by all")
        return shop.everything(dead=True), shop.values(tables), leases

    whole = converted_after(0)
    for count in range(len(statements) - 1, 0, -(EVERY or len(statements) // 3)):
        assert converted_after(count) == whole, statements[count - 1]


@pytest.mark.slow
@only_format_1
def test_a_half_converted_store_is_refused_until_the_next_build(upgraded, number):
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


@only_format_1
def test_nothing_is_written_under_a_view_that_would_show_retired_rows(upgraded):
    upgraded.execute(
        "create or replace view main_lineage.lineage__gaps as "
        f"select subject_id, reason from {STORE}.bookkeeping"
    )
    before = upgraded.everything(dead=True)
    assert "lineage__gaps is an earlier release's view" in upgraded.lineage("sync", code=2).err
    assert upgraded.everything(dead=True) == before


def test_a_run_asks_nothing_again_and_loses_nothing(built, ran, number):
    ((head,),) = (
        built(number)
        .copy_to(ran.root.with_name("before"))
        .values(f"select arg_max(entry_hash, entry_number) from {stored('audit_log')}")
    )
    report = json.loads((ran.root / "run.json").read_text())

    assert (report["sync"]["edges_added"], report["sync"]["edges_removed"]) == (0, 0)
    assert_decisions_stand(ran)
    assert lost_rows(ran, number) == {}
    # A new prompt may ask again for a draft that is still pending, but never for an approved one.
    calls = ran.values(
        f"select subject_ids from {STORE}.audit_log where event = 'prompt' and entry_number > "
        f"(select entry_number from {STORE}.audit_log where entry_hash = '{head}')"
    )
    asked = {id for (ids,) in calls for id in json.loads(ids)}
    assert not asked & {f"{REVENUE}.total", f"{REVENUE}.largest", f"{ORDERS}.amount", SIZE}
    # A rejected text has made way for another, which the scripted model never gives.
    row = ran.text(f"{REVENUE}.smallest")
    assert row["status"] == "pending" and not row["text"].startswith("About ")
    # The rules know nothing of this one but its name.
    assert ran.text(f"{CUSTOMERS}.nickname")["status"] == "rejected"
    # The decision that waited in SQL through the upgrade.
    assert ran.text(f"{PEOPLE}.email_key")["reviewer"] == "steward-2"
    assert (report["apply"]["comments_written"], report["apply"]["comments_removed"]) == (1, 0)
    ran.lineage("audit", "--expect", head)


def test_the_graph_keeps_its_past_and_what_was_ingested(ran):
    edges = ran.edges()
    assert ("sheet://Budget/Goal", "warehouse.shop.plan.goal", "identity") in edges
    # The query log's file is long gone.
    assert (f"{REVENUE}.total", "warehouse.main.ledger.total", "identity") in edges
    removed = (
        f"select from_id from {stored('graph_edges')} where removed_at is not null and to_id = "
    )
    assert ran.values(f"{removed} '{REVENUE}.tax'") == [(f"{ORDERS}.tax",)]
    remarks = client_of(app_of(ran.root)).get("/api/remarks").json()["remarks"]
    assert ("portal-steward", "Closed on the fifth.") in {
        (r["author"], r["reason"]) for r in remarks
    }


def test_what_was_sent_is_not_sent_again(ran, number):
    def plan(target):
        return ran.lineage("publish", target, "--dry-run", "--format", "json").json["requests"]

    events = [event for request in plan("openlineage") for event in request["body"]]
    written = [each for event in events for each in event.get("outputs", [event.get("dataset")])]
    if number == 1:
        # The standard schema facet replaces the one that was sent, which only the store remembers.
        described = [each["facets"] for each in written if "schema" in each["facets"]]
        assert described and all(each["fivetranLineage_schema"]["_deleted"] for each in described)
    else:  # The text in doubt, and the one that was approved in SQL.
        assert {each["name"] for each in written} == {ORDERS, PEOPLE}
    assert plan("slack") == []


@pytest.mark.sampled
def test_our_old_comments_are_still_ours_and_a_persons_still_theirs(ran):
    assert ran.comments()["orders.amount"] == AWKWARD
    ran.lineage("review", "reject", ran.text(f"{ORDERS}.amount")["description_id"])
    ran.lineage("apply")
    comments = ran.comments()
    assert "orders.amount" not in comments and comments["orders.tax"] == "A person wrote this."


@pytest.mark.sampled
def test_a_sheet_that_was_exported_before_the_upgrade_imports(ran, number):
    """The run has reworded or withdrawn some of its drafts, and their lineage is the same."""
    sheets = sorted(STORES.glob(f"{number}*.csv"))
    for sheet in sheets:
        ran.lineage("review", "import", sheet)
    texts = {(row["subject_id"], row["kind"]): row for row in ran.rows("lineage__descriptions")}
    approved = [row for sheet in sheets for row in rows_of_sheet(sheet) if row["decision"]]
    assert len(approved) > 10
    for row in approved:
        found = texts[row["subject_id"], row["kind"]]
        assert (found["status"], found["text"]) == ("approved", row["text"]), row
    assert ran.lineage("review", "import", sheets[0], "--format", "json").json["recorded"] == 0
    assert_decisions_stand(ran)


@pytest.mark.sampled
def test_an_old_approval_goes_stale_when_its_rows_change_and_returns_with_them(ran):
    for old, new, status in (("> 0", "< 0", "stale"), ("< 0", "> 0", "approved")):
        ran.edit_compiled_sql("revenue", old, new)
        ran.lineage("sync")
        assert ran.text(f"{REVENUE}.total")["status"] == status
    assert_decisions_stand(ran)


@pytest.mark.parametrize("number", FORMATS[1:], ids="format {}".format)
def test_undos_renames_orphans_and_old_rows_are_still_known(ran):
    history = ran.lineage("review", "history", "--format", "json").json["decisions"]
    assert [each["text"] for each in history if each["undone_at"]] == ["Taken back."]
    orphans = ran.lineage("review", "list", "--status", "orphaned", "--format", "json").json
    assert [each["subject_id"] for each in orphans["descriptions"]] == [f"{REVENUE}.tax"]
    former = f"select moved_to from {stored('former_ids')} where subject_id = '{PEOPLE}.shout'"
    assert ran.values(former) == [(SIZE,)]
    pii = {row["column_id"]: row["pii_class"] for row in ran.rows("lineage__pii")}
    assert pii["warehouse.main.mailing.nickname"] == "name"
    assert pii[f"{CUSTOMERS}.id"] == "national_id"
