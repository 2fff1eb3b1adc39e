"""`lineage diagnose` after a real `dbt build` in which a model and a test fail."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.workspace.workspace import Workspace

from tests.support.platform import START, Platform
from tests.support.shop import CUSTOMERS, PEOPLE, STAGING, TOTALS

ORDERS, MAILER = "warehouse.shop.orders", "exposure://shop/mailer"
TEST = "test://shop/negative_totals"
#: The log's last day is yesterday, so that its events come just before dbt's run.
FIRST_DAY = datetime.now(UTC).replace(hour=6, minute=0, second=0, microsecond=0) - timedelta(11)
FAILED_AT = (FIRST_DAY + timedelta(days=10, minutes=1)).replace(tzinfo=None)


def log_statements():
    """Ten good syncs. The last drops a column and floods a table, and the next one fails."""
    platform = Platform()

    def log(day, second, event, data=None):
        seconds = (FIRST_DAY - START).total_seconds() + day * 86_400 + second
        platform.log("shop_id", event, seconds, data, sync_id=f"sync_{day}")

    for day in range(10):
        log(day, 0, "sync_start")
        log(day, 10, "write_to_table_start", {"table": "orders"})
        log(day, 900 if day == 9 else 30, "write_to_table_end", {"table": "orders"})
        for table, count in [("customers", 200), ("orders", 20_000 if day == 9 else 250)] * 2:
            log(day, 40, "records_modified", {"schema": "shop", "table": table, "count": count})
        log(day, 1000, "sync_end", {"status": "SUCCESSFUL"})
    dropped = {"type": "DROP_COLUMN", "table": "customers", "properties": {"columnName": "tax_id"}}
    log(9, 5, "alter_table", dropped)
    log(10, 0, "sync_start")
    log(10, 30, "error", "HTTP 429 for account Wrenfield, api_key=hunter2")
    log(10, 60, "sync_end", {"status": "FAILURE"})
    platform.add("user", id="ada_id", given_name="Ada", family_name="Byron")
    edited = (FIRST_DAY - START).total_seconds() + 10 * 86_400 - 600
    platform.audit("shop_id", edited, {"sync_frequency": 1, "config": {"api_key": "hunter2"}})
    return platform.statements(without=platform.rows.keys() - {"log", "user", "audit_trail"})


@pytest.fixture(scope="module")
def broken(built_shop, tmp_path_factory):
    shop = built_shop.copy_to(tmp_path_factory.mktemp("diagnose") / "shop")
    shop.lineage("sync")
    shop.write("tests/negative_totals.sql", "select total from {{ ref('totals') }} where total < 0")
    shop.execute(
        *log_statements(),
        "alter table shop.customers drop column tax_id",
        "insert into shop.orders values (1, -5)",
    )
    ours = ["+int_fivetran_lineage__activity+"]
    our_tests = "package:fivetran_lineage,resource_type:test"
    shop.dbt("build", "-s", "package:shop", *ours, "--exclude", our_tests, succeeds=False)
    shop.lineage("sync")
    return shop


@pytest.fixture(scope="module")
def found(broken):
    return diagnose(broken)


def diagnose(shop, *arguments):
    return shop.lineage("diagnose", *arguments, "--format", "json").json


def saved(tmp_path, content):
    (tmp_path / "file.json").write_text(json.dumps(content))
    return tmp_path / "file.json"


def test_each_failure_has_its_cause_and_what_it_held_up(found):
    failures = {each["id"]: each for each in found["failures"]}
    assert {id: each["cause"] for id, each in failures.items()} == {
        "shop_id": "rate_limit",
        STAGING: "schema_change",
        TEST: "unusual_volume",
    }
    assert failures[STAGING]["skipped"] == [PEOPLE]
    assert failures[STAGING]["affected"] == [MAILER, PEOPLE]
    assert failures[STAGING]["evidence"][1]["text"] == f"The column {CUSTOMERS}.tax_id was dropped."


def test_it_says_who_edited_the_connection_just_before(broken):
    printed = broken.lineage("diagnose").out
    assert "The connection shop was edited (config, sync_frequency)." in printed
    assert "By Ada Byron, in the dashboard." in printed


def test_all_that_the_connection_feeds_is_stale_since_it_failed(found):
    since = {each["id"]: each["stale_since"] for each in found["stale"]}
    assert since == dict.fromkeys(
        [CUSTOMERS, ORDERS, STAGING, PEOPLE, TOTALS, MAILER], str(FAILED_AT)
    )


def test_freshness_covers_every_table_and_exposure(broken):
    with Workspace(find_project(broken.root, broken.root), read_only=True) as workspace:
        known = workspace.records.freshness
    last_good = FAILED_AT + timedelta(days=-1, seconds=1000 - 60)
    assert known[MAILER] == (last_good, FAILED_AT, "the connection shop is failing")
    assert known["warehouse.manual.targets"] == (None, None, None) and TEST not in known


def test_the_flooded_table_is_unusual_and_the_failed_tests_suspect(found):
    assert [(a["id"], a["kind"], a["value"], a["usual"]) for a in found["anomalies"]] == [
        (ORDERS, "row_count", 40_000, 500),
        (ORDERS, "write_duration", 890, 20),
    ]
    [inquiry] = found["incidents"]
    assert [suspect["path"] for suspect in inquiry["suspects"]] == [[ORDERS, TOTALS, TEST]]


def test_an_incident_is_found_by_its_own_names_or_by_the_one_given(broken, tmp_path):
    events = [{"table_name": name, "event_details": "Has 9 rows vs. 1"} for name in ("TOTALS", "x")]
    payload = {"payload": {"group_id": "WAREHOUSE:MAIN", "event_list": events}}
    found = diagnose(broken, "--incident", saved(tmp_path, payload))
    assert [(i["id"], i["suspects"][0]["id"]) for i in found["incidents"]] == [(TOTALS, ORDERS)]
    assert "WAREHOUSE.MAIN.x" in found["notes"][-1]

    check = {"run_config": {"params": {"column_name": "TOTAL"}}, "results": {"success": False}}
    nameless = saved(tmp_path, {"check_runs": [check]})
    assert "names no table" in broken.lineage("diagnose", "--incident", nameless, code=2).err
    assert (
        diagnose(broken, "totals", "--incident", nameless)["incidents"][0]["id"]
        == f"{TOTALS}.total"
    )


def test_text_has_every_part_and_no_secret(broken):
    text = broken.lineage("diagnose", "targets").out
    assert "Nothing on record upstream explains it." in text
    assert "> HTTP 429 for account Wrenfield, api_key=*****" in text
    assert f"{MAILER}  (Marketing)" in text
    assert "3 failures, 5 tables and 1 exposure stale, 2 unusual events." in text


def test_a_model_adds_prose_and_is_sent_no_log_text(broken, llm, tmp_path):
    shop = broken.copy_to(tmp_path / "shop")
    assert diagnose(shop)["summary"] == diagnose(shop)["summary"] == "About summary."
    [request] = llm.requests
    sent = json.dumps(request.body)
    assert "rate_limit" in sent and not any(s in sent for s in ("Wrenfield", "hunter2", "Binder"))
    assert "was edited" in sent and "Byron" not in sent


def test_results_that_built_nothing_or_are_absent_get_a_note(shop):
    assert "Run `lineage sync` first" in shop.lineage("diagnose", code=2).err
    shop.lineage("sync")
    path = shop.root / "target" / "run_results.json"
    compiled = json.dumps(json.loads(path.read_text()) | {"args": {"which": "compile"}})
    for content, note in [
        (compiled, "`dbt compile`"),
        ("{", "not valid JSON"),
        (None, "There is no"),
    ]:
        path.write_text(content) if content else path.unlink()
        found = diagnose(shop)
        assert note in found["notes"][-1] and "log lists no syncs" in found["notes"][0]
        assert (found["dbt_ran_at"], found["failures"], found["stale"]) == (None, [], [])


def test_an_edit_is_a_suspect_and_a_failed_model_makes_its_readers_stale(shop):
    shop.lineage("sync")
    shop.edit_compiled_sql("stg_customers", "email_address as email", "data as email")
    shop.lineage("sync")
    [inquiry] = diagnose(shop, "people.key")["incidents"]
    assert [(s["id"], s["cause"]) for s in inquiry["suspects"]] == [(STAGING, "sql_change")]
    assert diagnose(shop, "people.order")["incidents"][0]["suspects"] == []

    path = shop.root / "target" / "run_results.json"
    results = [
        {"unique_id": "model.shop.people", "status": "error", "message": "permission denied"},
        {"unique_id": "model.shop.deleted_since", "status": "error", "message": None},
    ]
    path.write_text(json.dumps(json.loads(path.read_text()) | {"results": results}))
    found = diagnose(shop)
    assert [each["cause"] for each in found["failures"]] == ["permissions", "unknown"]
    assert [(each["id"], each["reason"]) for each in found["stale"]] == [
        (id, "dbt failed to build people") for id in (MAILER, PEOPLE)
    ]


def test_bad_input_gets_one_message(broken, tmp_path):
    for arguments, message in [
        (["nothing_like_it"], "There is no table, test or column"),
        (["--run-results", tmp_path / "absent.json"], "Cannot read"),
        (["--run-results", broken.root / "target" / "manifest.json"], "not dbt's run_results"),
        (["--incident", saved(tmp_path, [1])], "neither a Monte Carlo"),
    ]:
        assert message in broken.lineage("diagnose", *arguments, code=2).err
