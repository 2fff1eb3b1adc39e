"""Times as other systems write them."""

from datetime import UTC, datetime

_EPOCH = datetime(1970, 1, 1)


def parse_moment(text: object) -> datetime | None:
    """ISO 8601 as UTC without a zone, like the store's times. None for anything else."""
    try:
        parsed = datetime.fromisoformat(text) if isinstance(text, str) else None
        return _in_utc(parsed) if parsed else None
    except (ValueError, OverflowError):
        return None


def parse_seconds(value: object) -> float | None:
    """A time as ISO 8601 with any zone, or as a count since 1970 of seconds or their parts."""
    text = str(value or "").strip()
    try:
        if text[4:5] == "-":
            plain = text.removesuffix(" UTC").replace(" +", "+").replace(" -", "-")
            moment = datetime.fromisoformat(plain.replace(" Z", "Z"))
            return moment.timestamp() if moment.tzinfo else (moment - _EPOCH).total_seconds()
        number = float(text)
    except (ValueError, OverflowError):
        return None
    fits = (number / unit for unit in (1, 1e3, 1e6, 1e9) if 0 < number / unit < 1e11)
    return next(fits, None)


def moment_text(moment: datetime | None) -> str | None:
    return _in_utc(moment).isoformat(timespec="seconds") if moment else None


def _in_utc(moment: datetime) -> datetime:
    """A time with no zone is in UTC already."""
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
