"""What a worker process runs: tasks in on stdin, encoded traces out on stdout."""

import gc
import pickle
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any


def serve() -> None:
    gc.disable()
    import_module("fivetran_lineage.sql.tracer")
    from fivetran_lineage.dbt.requests import run_request
    from fivetran_lineage.dbt.trace_cache import encode

    # Parse trees are cycles and must be collected, but what was imported need not be looked at.
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    _answer(True)
    with suppress(EOFError):
        while True:
            requests, schemas = pickle.load(sys.stdin.buffer)
            _answer([encode(run_request(request, schemas)) for request in requests.values()])


def _answer(message: Any) -> None:
    with open(sys.stdout.fileno(), "wb", closefd=False) as pipe:
        pickle.dump(message, pipe)
