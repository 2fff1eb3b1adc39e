"""Counts, lists, times and comparisons of text for people."""

from collections.abc import Sequence
from datetime import datetime, timedelta

_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def in_words(items: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def some_in_words(items: Sequence[str], most: int) -> str:
    """As in "a, b and 5 more"."""
    return in_words([*items[:most], *[f"{len(items) - most:,} more"] * (len(items) > most)])


def comparable(text: str) -> str:
    """Without letter case, spacing or a closing full stop."""
    return " ".join(text.casefold().split()).rstrip(".")


def moment(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M} UTC"


def span(length: timedelta | float) -> str:
    """In the largest unit of which there are at least two. A number is of seconds."""
    seconds = length.total_seconds() if isinstance(length, timedelta) else length
    unit, size = next(((u, size) for u, size in _UNITS if seconds >= 2 * size), ("second", 1))
    return count(round(seconds / size), unit)
