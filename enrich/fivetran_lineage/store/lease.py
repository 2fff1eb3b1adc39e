"""Lets one process at a time do something, with no lock and no transaction.

A lease is a row of the table `leases`. Each change to it is one UPDATE whose condition names the
holder, so a holder that has lost it changes nothing. Clocks and signs of death only decide when a
lease is taken over, and never whether a write counts.
"""

import logging
import os
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.warehouses.base import Warehouse

log = logging.getLogger(__name__)

LASTS = timedelta(minutes=2)
_RENEWED_EVERY_SECONDS = 30.0
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.05, 5.0
_FREE = "holder = null, machine = null, pid = null, session_id = null, renewed_at = null"
#: The holders that are at work in this process.
_at_work: set[int] = set()


class LeaseRow(NamedTuple):
    holder: int | None = None
    machine: str | None = None
    pid: int | None = None
    session_id: int | None = None
    renewed_at: datetime | None = None
    #: The run that has begun and not committed. It outlasts a holder that fails.
    open_run: int | None = None
    #: About how many rows no view can show any more.
    dead_rows: int = 0
    #: Whether the models may lag the store: tables that await a refill, or views a conversion.
    models_lag: bool = False
    #: The last run that committed a change.
    last_run: int | None = None


class LeaseLost(LineageError):
    def __init__(self) -> None:
        super().__init__(
            "This run made no progress for so long that another run took over the store. What it "
            "had not yet committed was discarded. Run it again."
        )


def now() -> datetime:
    """The store's timestamps are in UTC, without a zone."""
    return datetime.now(UTC).replace(tzinfo=None)


class Lease:
    """One holder's use of a lease. `purpose` names its row, and completes "another run is"."""

    def __init__(self, warehouse: Warehouse, table: str, purpose: str) -> None:
        #: Always of 18 digits.
        self.holder = 10**17 + secrets.randbelow(9 * 10**17)
        self._warehouse, self._table, self._purpose = warehouse, table, purpose
        self._is_held = self._is_lost = False
        self._ended, self._one_update = threading.Event(), threading.Lock()

    def take(
        self,
        read: Callable[[], LeaseRow],
        expected: LeaseRow | None = None,
        opens_run: bool = False,
        condition: str = "true",
    ) -> LeaseRow:
        """Waits for it, and returns its row as it was. A right guess of that saves reading it."""
        row, pause = expected if expected and not expected.holder else read(), 0.0
        _at_work.add(self.holder)
        while True:
            if not row.holder or self._is_forsaken(row):
                if self._replace(row, opens_run, condition):
                    threading.Thread(target=self._keep_renewing, daemon=True).start()
                    return row
            else:
                if not pause:
                    self._say_waiting(row)
                pause = min(pause * 2 or _FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS)
                time.sleep(pause)
            row = read()

    def _replace(self, row: LeaseRow, opens_run: bool, condition: str) -> bool:
        warehouse = self._warehouse
        changes = (
            f"holder = {self.holder}, machine = {warehouse.literal(_machine())}, "
            f"pid = {os.getpid()}, session_id = {warehouse.session_id}, {self._renewal()}"
        )
        if opens_run and not row.open_run:
            changes += f", open_run = {self.holder}"
        self._is_held = True  # If the answer never comes, it may be.
        self._is_held = bool(
            warehouse.execute(
                f"update {self._table} set {changes} where purpose = '{self._purpose}' "
                f"and coalesce(holder, 0) = {row.holder or 0} "
                f"and coalesce(open_run, 0) = {row.open_run or 0} "
                f"and coalesce(last_run, 0) = {row.last_run or 0} "
                f"and models_lag = {row.models_lag} and {condition}"
            )
        )
        return self._is_held

    def _is_forsaken(self, row: LeaseRow) -> bool:
        if row.holder in _at_work:
            return False
        if self._warehouse.is_exclusive or not row.renewed_at or row.renewed_at < now() - LASTS:
            return True
        if row.machine == _machine() and row.pid and _has_exited(row.pid):
            return True
        return row.session_id is not None and self._warehouse.has_ended(row.session_id)

    def _say_waiting(self, row: LeaseRow) -> None:
        host = (row.machine or "").partition(" ")[0]
        log.warning(
            f"Waiting for another run, which is {self._purpose} (process {row.pid} on {host}). "
            f"If it was killed, this one goes on within {LASTS.seconds // 60} minutes."
        )

    def require(self) -> None:
        """Raises if a renewal has found the lease gone. It sends nothing."""
        if self._is_lost:
            raise LeaseLost

    def update(self, changes: str, release: bool = False) -> None:
        with self._one_update:
            sql = self._statement(f"{changes}, {_FREE if release else self._renewal()}")
            was_held = bool(self._warehouse.execute(sql))
            self._is_held = was_held and not release
        if not was_held:
            raise LeaseLost

    @contextmanager
    def released_after(self, changes: Callable[[], str] = str) -> Iterator[None]:
        """If the warehouse cannot be told, the lease is left to be taken over."""
        try:
            yield
        finally:
            self._ended.set()
            try:
                with self._one_update, suppress(LineageError):
                    if self._is_held:
                        self._is_held = False
                        all_changes = ", ".join(filter(None, [changes(), _FREE]))
                        self._warehouse.execute(self._statement(all_changes))
            finally:
                _at_work.discard(self.holder)

    def _keep_renewing(self) -> None:
        """In a thread, since one statement or one computation may outlast the lease."""
        while not self._ended.wait(_RENEWED_EVERY_SECONDS):
            with self._one_update, suppress(LineageError):
                renewal = self._statement(self._renewal())
                if self._is_held and not self._warehouse.execute_aside(renewal):
                    self._is_lost = True

    def _statement(self, changes: str) -> str:
        return f"update {self._table} set {changes} where holder = {self.holder}"

    def _renewal(self) -> str:
        return f"renewed_at = {self._warehouse.timestamp(now())}"


def _machine() -> str:
    """Processes that agree on this see each other's ids. Containers may share only a host name."""
    name = socket.gethostname()
    with suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{name} {boot} {Path('/proc/self/ns/pid').readlink()}"
    return name


def _has_exited(pid: int) -> bool:
    """Asked of a holder that is not at work here, so our own id is that of an earlier process."""
    if pid == os.getpid():
        return True
    if os.name == "posix":  # On Windows, any signal ends the process.
        try:
            os.kill(pid, 0)
        except OSError as error:
            return isinstance(error, ProcessLookupError)
    return False
