import random

import pytest
from fivetran_lineage.analysis.diagnosis.anomalies import find_anomalies
from fivetran_lineage.fivetran.activity import Sync, TableDay

from tests.support.activity import activity_of, day, syncs

WEEK = [1000] * 5 + [20] * 2


def rows(counts, sync_days=None):
    """`counts` is by day. None is a day on which nothing was logged for the table."""
    days = [TableDay("a", None, "A", day(n).date(), c, None) for n, c in enumerate(counts) if c]
    activity = activity_of(syncs("a", sync_days or range(len(counts))))
    return [(each.kind, each.value, each.usual) for each in find_anomalies(activity, days)]


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([1000] * 10 + [9000], (9000, 1000)),
        ([1000] * 10 + [None], (0, 1000)),
        ([5_000_000] + [1000] * 9 + [9000], (9000, 1000)),  # The first sync hides nothing.
    ],
)
def test_a_spike_or_a_silence_is_flagged(counts, expected):
    assert rows(counts) == [("row_count", *expected)]


@pytest.mark.parametrize(
    "counts",
    [
        [1000] * 6 + [90_000],  # Too short a history.
        [1000] * 20 + [1500],  # No spread at all, and a small step.
        [3] * 20 + [40],  # Too few rows to matter.
        WEEK + WEEK[:6],  # The second Saturday.
        [None, 900, None, None, 4000, None, 50, None, None, 2000, None],  # Always erratic.
    ],
)
def test_short_steady_weekly_and_erratic_histories_raise_no_alarm(counts):
    assert rows(counts) == []


def test_noise_raises_no_alarm():
    draw = random.Random(1).lognormvariate
    assert not any(rows([round(draw(8, 0.25)) for _ in range(20)]) for _ in range(300))


def test_catching_up_after_missed_days_is_no_spike():
    assert rows([1000] * 10 + [None] * 4 + [5000], [*range(10), 14]) == []


def test_a_day_that_is_not_over_is_not_too_small_and_hides_no_yesterday():
    four_a_day = [n + hour / 24 for n in range(10) for hour in (0, 4, 8, 12)] + [10]
    assert rows([1000] * 10 + [100], four_a_day) == []
    assert rows([1000] * 9 + [None, 100], four_a_day) == [("row_count", 0, 1000)]


def test_a_slow_sync_a_slow_write_a_stuck_sync_and_a_late_one():
    stuck = [Sync("stuck", "INCOMPLETE", day(9.75), None)]
    activity = activity_of(
        syncs("slow", range(10)) + syncs("slow", [10], seconds=3600),
        syncs("fine", range(10)) + syncs("fine", [10], seconds=240),
        syncs("stuck", range(10)) + stuck,
        syncs("late", range(8)),
        syncs("failing", range(8)) + syncs("failing", [8], "FAILURE"),
    )
    writes = [TableDay("slow", None, "slow", day(n).date(), None, 30) for n in range(10)]
    writes.append(writes[0]._replace(sync_day=day(10).date(), longest_write_seconds=3000))
    assert [(a.id, a.kind, a.value, a.usual) for a in find_anomalies(activity, writes)] == [
        ("late", "late_sync", 3 * 86_400, 86_400),
        ("slow", "sync_duration", 3600, 60),
        ("slow", "write_duration", 3000, 30),
        ("stuck", "sync_duration", 6 * 3600, 60),
    ]


def test_a_nightly_batch_among_hourly_syncs_is_not_slow():
    hourly = syncs("a", [n + hour / 24 for n in range(3) for hour in range(1, 24)])
    assert not list(find_anomalies(activity_of(hourly, syncs("a", range(4), seconds=1800)), []))
