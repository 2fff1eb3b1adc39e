"""What is usual for a table or a connection, from its own history.

Medians, so that a first sync or an old outage does not pass for normal.
"""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from itertools import pairwise
from math import log1p
from statistics import median
from typing import NamedTuple

from fivetran_lineage.fivetran.activity import Sync

#: With fewer earlier days or syncs than this, nothing is unusual.
SHORTEST_HISTORY = 7
_LEAST_RATIO, _LEAST_DEVIATIONS = 3, 3.5
#: Makes the median absolute deviation estimate a standard deviation.
_NORMAL = 1.4826
_GRACE = timedelta(hours=1)


class Rhythm(NamedTuple):
    usual_gap: timedelta
    #: A longer wait than this is late.
    longest_gap: timedelta


def is_unusual(value: float, history: Sequence[float], least_difference: float) -> bool:
    """A steady history has no spread, so the difference must be large in plain terms too."""
    if len(history) < SHORTEST_HISTORY:
        return False
    usual = median(history)
    low, high = sorted((value, usual))
    if high - low < least_difference or high < _LEAST_RATIO * low:
        return False
    # Volumes vary by factors, so the spread is measured between logarithms.
    spread = _NORMAL * median(abs(log1p(each) - log1p(usual)) for each in history)
    if log1p(high) - log1p(low) <= _LEAST_DEVIATIONS * spread:
        return False
    precedents = sum(_is_alike(each, value) for each in history)
    return precedents < max(2, len(history) / 10)


def is_unusual_day(day: date, values: Mapping[date, float], least_difference: float) -> bool:
    """A quiet Sunday or a Monday's batch is no news if the week before had the same."""
    week_before = values.get(day - timedelta(days=7))
    if week_before is not None and _is_alike(week_before, values[day]):
        return False
    history = [value for earlier, value in values.items() if earlier < day]
    return is_unusual(values[day], history, least_difference)


def rhythm(syncs: Sequence[Sync], sync_minutes: int | None) -> Rhythm | None:
    """How often a connection succeeds. The wait across a failure is no part of its habit."""
    outcomes = (sync for sync in syncs if sync.succeeded or sync.failed)
    gaps = sorted(b.at - a.at for a, b in pairwise(outcomes) if a.succeeded and b.succeeded)
    if len(gaps) < SHORTEST_HISTORY:
        return None
    # The setting counts too, since it may just have been lengthened.
    usual = max(gaps[len(gaps) // 2], timedelta(minutes=sync_minutes or 0))
    # Nights and weekends off recur. After two weeks, a gap that was seen only once was a pause.
    habit = gaps[-2] if sum(gaps[:-1], timedelta()) >= timedelta(days=14) else gaps[-1]
    return Rhythm(usual, max(usual * 1.5, habit * 1.1) + _GRACE)


def _is_alike(one: float, other: float) -> bool:
    return max(one, other) + 1 <= 2 * (min(one, other) + 1)
