"""Waits for another system's background work."""

import time
from collections.abc import Callable
from typing import TypeVar

from tenacity import RetryError, Retrying, retry_if_result, wait_exponential

T = TypeVar("T")


def poll(
    read: Callable[[], T],
    is_running: Callable[[T], bool],
    patience: float,
    too_slow: Exception,
    pauses: tuple[float, float] = (0.02, 5),
) -> T:
    """What `read` gives once the work is over. `pauses` has the first and the longest."""
    deadline = time.monotonic() + patience
    try:
        return Retrying(
            retry=retry_if_result(is_running),
            stop=lambda _: time.monotonic() > deadline,
            wait=wait_exponential(*pauses, exp_base=4),
            sleep=time.sleep,
        )(read)
    except RetryError:
        raise too_slow from None
