from contextlib import closing
from itertools import count

import pytest
from fivetran_lineage.fivetran.api import Api
from fivetran_lineage.fivetran.crawl import crawl
from fivetran_lineage.fivetran.records import Account
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.settings.file import FivetranSettings

from tests.support.fivetran_api import KEY, SECRET, column, error, schema, table

pytestmark = pytest.mark.usefixtures("clock")


def read(earlier=None, all_columns=False, secret=SECRET):
    with closing(Api(KEY, secret, FivetranSettings().column_requests_per_minute)) as client:
        return crawl(client, earlier or Account(), lambda _: all_columns)


def connect(api, names, **options):
    for name in names:
        tables = {"T": table("t", {"Email": column("email", hashed=True)})}
        api.connect(name, {"public": schema(f"{name}_public", tables)}, **options)


def contents(account):
    return sorted(account.tables), sorted(account.columns, key=str), sorted(account.connections)


@pytest.mark.parametrize("number", [100, 101])
def test_cursors_are_followed_to_the_end(api, number):
    api.largest_page = 100
    connect(api, [f"c{n}" for n in range(number)])
    assert len(read().account.tables) == number


def test_never_synced_connections_are_skipped_and_broken_or_paused_ones_kept(api):
    connect(api, ["broken"], state="broken")
    connect(api, ["paused"], paused=True)
    api.connect("new", None, state="incomplete")
    api.connect("bare", {})
    api.databases["no_destination_yet"] = None
    api.fault = lambda path: "bare" in path and (200, {"code": "Success", "data": {}}, {})
    result = read()
    assert (set(result.skipped), result.error) == ({"new", "bare"}, None)
    assert {table.connection_id for table in result.account.tables} == {"broken_id", "paused_id"}
    states = [connection.connection_state for connection in result.account.connections]
    assert states == ["broken", "paused", "incomplete", "connected"]


def test_a_disabled_schema_disables_its_tables(api):
    off = schema("off", {"A": table("a")}, enabled=False)
    on = schema(
        "on", {"B": table("b", enabled=False), "C": table("c", deleted=True), "D": table("d")}
    )
    api.connect("db", {"off": off, "on": on})
    states = {table.source_table: table.state for table in read().account.tables}
    assert states == {"A": "disabled", "B": "disabled", "C": "dropped", "D": "synced"}


def test_retry_after_is_waited_out(api, clock):
    connect(api, ["a"])
    api.fault = lambda path: (
        path.endswith("schemas")
        and clock.monotonic() < 90
        and error(429, "TooManyRequests", **{"Retry-After": "90"})
    )
    assert read().connections_read == 1
    assert api.paths().count("/v1/connections/a_id/schemas") == 2


@pytest.mark.parametrize(
    "fault",
    [
        error(500, "Error"),
        error(401, "AuthFailed"),
        error(429, "TooManyRequests", **{"Retry-After": "3600"}),
        error(302, "Moved", Location="/elsewhere"),
        (200, b"<html>", {}),
        (
            200,
            {"code": "Success", "data": {"items": None, "schemas": {"s": {"tables": {"t": 1}}}}},
            {},
        ),
    ],
)
@pytest.mark.parametrize("good_replies", [0, 2, 8])
def test_a_crawl_that_fails_half_way_removes_nothing_and_shows_no_secret(api, fault, good_replies):
    connect(api, [f"c{n}" for n in range(20)])
    earlier = read().account
    served = count()
    api.fault = lambda _: next(served) >= good_replies and fault
    result = read(earlier)
    assert contents(result.account) == contents(earlier)
    assert result.error
    assert SECRET not in str(result) and "hunter2" not in str(result)
    assert "/elsewhere" not in api.paths()


def test_one_bad_connection_costs_only_itself(api):
    connect(api, "abc")
    api.fault = lambda path: "/b_id/" in path and error(500, "Error")
    result = read()
    assert (result.connections_read, result.skipped, result.error) == (2, {"b": "HTTP 500"}, None)


def test_an_empty_listing_and_a_deleted_connection_remove_nothing(api):
    connect(api, "ab")
    earlier = read().account
    del api.connections["a_id"]
    account = read(earlier).account
    assert contents(account)[:2] == contents(earlier)[:2]
    assert sorted(c.connection_state for c in account.connections) == ["connected", "deleted"]
    api.connections.clear()
    assert read(earlier).account == earlier


def test_a_wrong_secret_stops_at_once(api):
    assert "refused the key" in read(secret="wrong").error
    assert len(api.requests) == 1


def test_the_secret_is_never_sent_in_the_clear(monkeypatch):
    monkeypatch.setenv("FIVETRAN_API_URL", "http://fivetran.invalid")
    with pytest.raises(InputError, match="https"):
        Api(KEY, SECRET, 60)


def test_the_live_source_is_asked_only_on_request_and_only_where_it_can_answer(api):
    tables = {
        "Order/Lines ..": table("lines"),
        "off": table("off", enabled=False),
        "fixed": table("fixed", supports_columns_config=False),
    }
    api.connect("db", {"My Schema": schema("db", tables)})
    connect(api, ["broken"], state="broken")
    api.all_columns["db_id", "My Schema", "Order/Lines .."] = {"Qty": column("qty")}
    read()
    assert not any(path.endswith("columns") for path in api.paths())
    account = read(all_columns=True).account
    assert sum(path.endswith("columns") for path in api.paths()) == 1
    assert {each.source_column for each in account.columns} == {"Qty", "Email"}


@pytest.mark.slow
def test_500_connections_stay_inside_the_published_limits(api, clock):
    names = [f"c{n}" for n in range(500)]
    connect(api, names)
    api.all_columns = {(f"{name}_id", "public", "T"): {"Id": column("id")} for name in names}
    assert read(all_columns=True).connections_read == 500
    # The groups, the destination and the connections; then a config and a table for each.
    assert len(api.requests) == 3 + 2 * 500
    # At most 5,000 calls an hour may reach a source, which is also under 500 a minute.
    assert clock.monotonic() >= 499 * 3_600 / 5_000
