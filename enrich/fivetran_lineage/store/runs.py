"""Which rows count, and how a run makes its rows count all at once.

A row names the run that added it and the run that retired it. A run is unfinished for as long as
`leases` has it as an `open_run`, and what it did is then ignored. One UPDATE of the writer's lease
commits it. A run that never commits gets a row of its own there, for good, since a process that was
taken for dead may still be writing. A row that names no run has always counted.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.store.lease import Lease, LeaseRow
from fivetran_lineage.warehouses.base import Warehouse

ADDED, RETIRED = "added_in_run", "retired_in_run"
#: These have no such columns, and are changed in place. The macro `create_store` has the same list.
PLAIN_TABLES = {"formats", "leases", "decisions"}
#: In a relation that several tables share, it names the one that a row belongs to.
RECORD_TYPE = "record_type"
WRITING, ABANDONED = "writing", "abandoned"
#: With so many dead rows, the store is swept.
SWEEP_AT = 10_000


def committed_rows(leases: str) -> str:
    """The condition that every reader applies. The macro `committed_rows` has the same."""
    return _rows_without(_unfinished(leases))


def dead_rows(leases: str) -> tuple[str, str]:
    """Two kinds that no reader can see again. Databricks deletes by no NOT IN within an OR."""
    is_retired = f"{RETIRED} is not null and {RETIRED} not in ({_unfinished(leases)})"
    return f"{ADDED} in ({_abandoned(leases)})", is_retired


def _rows_without(runs: str) -> str:
    return f"coalesce({ADDED}, 0) not in ({runs}) and ({RETIRED} is null or {RETIRED} in ({runs}))"


def _unfinished(leases: str) -> str:
    return f"select open_run from {leases} where open_run is not null"


def _abandoned(leases: str) -> str:
    return f"select open_run from {leases} where purpose = '{ABANDONED}'"


class Run:
    """The writes of one `Store.writing()`."""

    def __init__(self, warehouse: Warehouse, leases: str) -> None:
        self.lease = Lease(warehouse, leases, WRITING)
        self.id = self.lease.holder
        #: What it sees. If it loses the lease, it cannot touch the rows that its successor retires.
        self.rows = _rows_without(_abandoned(leases))
        self.has_begun = False
        #: How many rows it has retired. `SWEEP_AT` of them make a sweep due.
        self.retired = 0
        self._warehouse, self._leases = warehouse, leases
        self._has_written = self._is_spoilt = False

    def begin(self, read: Callable[[], LeaseRow], expected: LeaseRow, condition: str) -> LeaseRow:
        """Returns the lease's row as the last writer left it."""
        self._require_unspoilt()
        self._is_spoilt = True  # It must not begin twice, or it would abandon itself.
        row = self.lease.take(read, expected, opens_run=True, condition=condition)
        if row.open_run:
            # In this order, so that the earlier run is at no moment taken for committed.
            self._warehouse.execute(
                f"insert into {self._leases} (purpose, open_run) "
                f"values ('{ABANDONED}', {row.open_run})"
            )
            self.lease.update(f"open_run = {self.id}, dead_rows = {SWEEP_AT}")
            row = row._replace(open_run=None, dead_rows=SWEEP_AT)
        self.has_begun, self._is_spoilt = True, False
        return row

    @contextmanager
    def ending(self) -> Iterator[None]:
        """Releases the lease. A run that fails after a write stays open, to be abandoned."""
        with self.lease.released_after(
            lambda: "open_run = null" if self.has_begun and not self._has_written else ""
        ):
            yield

    @contextmanager
    def write(self) -> Iterator[None]:
        """One that fails may be half done, so the run cannot commit even if the error is caught."""
        self.lease.require()
        self._has_written = True
        try:
            yield
        except BaseException:
            self._is_spoilt = True
            raise

    def commit(self, has_changed: bool, models_lag: bool, release: bool) -> None:
        self._require_unspoilt()
        left = f"dead_rows = dead_rows + {self.retired}, models_lag = {models_lag}"
        left += f", last_run = {self.id}" if has_changed else ""
        self.lease.update(f"open_run = null, {left}", release)

    def _require_unspoilt(self) -> None:
        if self._is_spoilt:
            raise LineageError("A write to the store failed, so none was committed. Run again.")
