import pytest
from fivetran_lineage.fivetran.activity import Feed
from fivetran_lineage.fivetran.freshness import Freshness, landed_freshness, spread

from tests.support.activity import activity_of, day, syncs
from tests.support.graphs import diamonds, index_of

WEEKDAYS = [n for n in range(19) if n % 7 < 5]


def of_a(*all_syncs, log_ends=None, **schedule):
    clock = syncs("clock", [log_ends]) if log_ends else []
    return landed_freshness(activity_of(*all_syncs, clock, **schedule))["a"]


def test_a_table_is_stale_from_the_first_failure_since_the_last_success():
    found = of_a(syncs("a", [0, 2]), syncs("a", [1, 3, 4], "FAILURE"), syncs("a", [5], "CANCELED"))
    assert found == (day(2), day(3), "the connection a is failing")


def test_a_success_ends_it_and_a_routine_rescheduling_never_starts_it():
    routine = syncs("a", [2], "RESCHEDULED", reason="This is intended behavior.")
    assert of_a(syncs("a", [0], "FAILURE"), syncs("a", [1]), routine) == (day(1), None, None)


def test_a_late_table_is_stale_from_when_its_sync_was_due():
    assert of_a(syncs("a", range(10)), log_ends=12) == (
        day(9),
        day(10),
        "the connection a has not synced for 3 days, and usually does every 24 hours",
    )


@pytest.mark.parametrize(
    ("days", "log_ends", "sync_minutes", "is_late"),
    [
        (range(10), 10.3, None, False),  # A few hours over.
        (range(4), 30, None, False),  # Too short a history.
        (WEEKDAYS, 20.9, None, False),  # The usual weekend.
        (WEEKDAYS, 22.5, None, True),
        ([0, *range(20, 40)], 42, None, True),  # One old pause is no habit.
        (range(10), 12, 7 * 1440, False),  # It was just set to weekly.
    ],
)
def test_lateness_follows_the_connections_own_habit(days, log_ends, sync_minutes, is_late):
    found = of_a(syncs("a", days), log_ends=log_ends, sync_minutes=sync_minutes)
    assert bool(found.reason) == is_late


def test_a_paused_connection_and_a_disabled_table_are_stale():
    assert of_a(syncs("a", [0]), is_paused=True) == (day(0), day(0), "the connection a is paused")
    activity = activity_of(syncs("a", range(5)))
    activity.feeds = [Feed("a", "off", "disabled")]
    activity.switched_off_at = {"off": day(2.5)}
    assert landed_freshness(activity)["off"][:2] == (day(2), day(2.5))


def test_a_replaced_connection_holds_nothing_back():
    activity = activity_of(syncs("old", [0]), syncs("new", [9]), connection_state="deleted")
    activity.feeds = [Feed("old", "t", "connection_deleted"), Feed("new", "t")]
    assert landed_freshness(activity) == {"t": (day(9), None, None)}


def test_a_model_takes_the_oldest_sync_and_the_earliest_staleness_upstream():
    edges = ["a.x m.x", "b.x m.y", "c.x m.z", "m.x top.x", "top.x m.x", "seed.x other.x"]
    graph = index_of(*(f"{edge} identity" for edge in edges)).graph
    known = {
        "a": Freshness(day(1)),
        "b": Freshness(day(4), day(5), "b"),
        "c": Freshness(day(2), day(3), "c"),
    }
    found = spread(graph, known)
    assert found["m"] == found["top"] == (day(1), day(3), "c")
    assert (found["a"], found["other"]) == (known["a"], (None, None, None))


def test_diamonds_cost_nothing():
    found = spread(diamonds(60).graph, {"top0": Freshness(day(0), day(1), "why")})
    assert found["top60"].reason == "why"
