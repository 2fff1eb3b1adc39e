"""Times and lengths of time, in words."""

from datetime import datetime, timedelta

from fivetran_lineage.io.wording import count

_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60))


def moment(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M} UTC"


def span(length: timedelta | float) -> str:
    """In the largest unit of which there are at least two. A number is of seconds."""
    seconds = length.total_seconds() if isinstance(length, timedelta) else length
    unit, size = next(((u, size) for u, size in _UNITS if seconds >= 2 * size), ("second", 1))
    return count(round(seconds / size), unit)
