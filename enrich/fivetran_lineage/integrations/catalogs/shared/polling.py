"""Waits for a catalog's background job."""

import time
from collections.abc import Callable

from fivetran_lineage.integrations.catalogs.shared.catalog import Stop
from fivetran_lineage.io.responses import Json

_FIRST_PAUSE, _LONGEST_PAUSE, _PATIENCE = 0.02, 5, 3_600


def finished(service: str, read: Callable[[], Json], is_running: Callable[[Json], bool]) -> Json:
    deadline, pause = time.monotonic() + _PATIENCE, _FIRST_PAUSE
    while is_running(job := read()):
        if time.monotonic() > deadline:
            raise Stop(f"A job in {service} has not finished in an hour.")
        time.sleep(pause)
        pause = min(pause * 4, _LONGEST_PAUSE)
    return job
