"""A command's steps, which are its calls of the warehouse's driver and its HTTP requests."""

import os
from contextlib import ExitStack, contextmanager
from itertools import count
from unittest.mock import patch

import duckdb
import httpx
import httpx2
import psycopg2.extensions

#: `LINEAGE_TEST_EVERY_FAULT=1` tries every point and every kind of fault, and not a sample.
#: With 3, it tries every third point.
EVERY = int(os.environ.get("LINEAGE_TEST_EVERY_FAULT") or 0)
REQUEST, ANSWER = "http request", "http answer"


@contextmanager
def watching(before):
    """Calls `before` with each step's number and text."""
    numbers = count()

    def step(text):
        before(next(numbers), " ".join(str(text).lower().split())[:200])

    def on_http(real):
        def send(client, request, **options):
            step(REQUEST)
            response = real(client, request, **options)
            step(f"{ANSWER} {request.method}")  # The work is done, and the command does not know.
            return response

        return send

    def on_duckdb(*arguments, real=duckdb.connect, **options):
        return _DuckDB(real(*arguments, **options), step)

    def on_postgres(real=psycopg2.connect, **options):
        return real(**options, cursor_factory=_postgres_cursor(step))

    with ExitStack() as stack:
        for client in (httpx.Client, httpx2.Client):
            stack.enter_context(patch.object(client, "send", on_http(client.send)))
        stack.enter_context(patch.object(duckdb, "connect", on_duckdb))
        stack.enter_context(patch.object(psycopg2, "connect", on_postgres))
        yield


def at_step(is_it, act):
    """A child's `prepare`: it acts once, before the first step whose number and text fit."""
    done, stack = [], ExitStack()

    def before(number, text):
        if not done and is_it(number, text):
            done.append(number)
            act()

    return lambda: stack.enter_context(watching(before))


def nth(start, n=1):
    """Picks the nth step whose text starts so."""
    seen = count(1)
    return lambda _, text: text.startswith(start) and next(seen) == n


def takes_lease(_, text):
    return '"leases" set holder = ' in text and "holder = null" not in text


def commits(_, text):
    return '"leases" set open_run = null' in text


def points(steps, most):
    """Where to strike: on each side of the longest run's commit, then halfway through."""
    ends = [n for n, text in enumerate(steps) if commits(n, text)]
    if EVERY:
        # Death before a read leaves what death before the next step does.
        writes = [n for n, text in enumerate(steps) if not text.startswith("select")]
        around = (n for end in ends for n in (end, end + 1) if n < len(steps))
        return sorted({*writes[::EVERY], *around})
    starts = [max(n for n in range(end) if takes_lease(n, steps[n])) for end in ends]
    _, longest = max((end - start, end) for start, end in zip(starts, ends, strict=True))
    after = sorted([n + 1 for n in ends[:-1]] + [n for n, s in enumerate(steps) if ANSWER in s])
    wanted = dict.fromkeys([longest, longest + 1, *after[len(after) // 2 :]])
    return [n for n in wanted if n < len(steps)][:most]


class _DuckDB:
    def __init__(self, connection, step):
        self._connection, self._step = connection, step

    def __getattr__(self, name):
        return getattr(self._connection, name)

    def execute(self, sql, *arguments):
        self._step(sql)
        return self._connection.execute(sql, *arguments)


def _postgres_cursor(step):
    class Cursor(psycopg2.extensions.cursor):
        def execute(self, sql, *arguments):
            step(sql)
            return super().execute(sql, *arguments)

        def copy_expert(self, sql, *arguments):
            step(sql)
            return super().copy_expert(sql, *arguments)

    return Cursor
