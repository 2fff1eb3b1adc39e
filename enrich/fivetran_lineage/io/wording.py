"""Counts, lists and comparisons of text for people."""

from collections.abc import Sequence


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def in_words(items: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def comparable(text: str) -> str:
    """Without letter case, spacing or a closing full stop."""
    return " ".join(text.casefold().split()).rstrip(".")
