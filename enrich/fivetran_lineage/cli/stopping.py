"""Ctrl-C, and a scheduler's SIGTERM, which is taken the same way."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from fivetran_lineage.io.errors import LineageError


@contextmanager
def stoppable() -> Iterator[None]:
    """The first signal lets the command save what it has. A second ends it at once."""
    earlier: dict[signal.Signals, Any] = {}
    is_stopped = False

    def stop(*_: object) -> None:
        nonlocal is_stopped
        is_stopped = True
        for each in earlier:
            signal.signal(each, signal.SIG_DFL)
        raise KeyboardInterrupt

    with suppress(ValueError):  # Only the main thread gets signals.
        for each in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(each) != signal.SIG_IGN:
                earlier[each] = signal.signal(each, stop)
    try:
        yield
    except BaseException:
        if is_stopped:  # Drivers turn an interrupt into errors of their own.
            raise LineageError("Stopped. Nothing is lost: run it again to finish.") from None
        raise
    finally:
        for each, handler in earlier.items():
            signal.signal(each, handler)
