"""What each catalog's file must provide."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from fivetran_lineage.integrations.export import Export
from fivetran_lineage.integrations.publisher import Request
from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.io.http import HttpError
from fivetran_lineage.io.polling import poll
from fivetran_lineage.io.responses import WRONG_SHAPE, Json

_Part = TypeVar("_Part", bound=Sized)


class Item(NamedTuple):
    """Something to keep in the catalog. It is sent when its content changes."""

    #: Unique within the target, and the same from run to run.
    key: str
    #: Lower stages are sent first, and retired last: terms, then assets, then their lineage.
    stage: int
    #: Plain JSON, with no clock in it. It is kept, so it must hold enough to retire the item.
    content: Any


class Change(NamedTuple):
    key: str
    stage: int
    #: None retires it.
    content: Any
    #: What we last sent. A text or an edge in the catalog is ours only if it is in here. It can
    #: equal the content, after a run that was cut off.
    previous: Any

    @property
    def latest(self) -> Any:
        """Its content, or if it is being retired, what that was."""
        return self.content or self.previous


class Call(NamedTuple):
    request: Request
    #: The changes that it carries out. One that takes several calls is in each of them.
    changes: Sequence[Change]


class Outcome(NamedTuple):
    """Each is by an item's key, with the reason. Any other item counts as sent."""

    #: These are tried again by the next run.
    rejected: dict[str, str] = {}  # noqa: RUF012 (never changed)
    #: These were sent but for a part that is a person's, and are not tried again until they change.
    kept: dict[str, str] = {}  # noqa: RUF012


class Stop(LineageError):
    """No other call could succeed either."""


class DataCatalog(ABC):
    @abstractmethod
    def destination(self) -> str | None:
        """Which instance the environment names, if any. Another has been sent nothing yet."""

    @abstractmethod
    def items(self, export: Export) -> Iterable[Item]: ...

    @abstractmethod
    def calls(self, changes: Sequence[Change]) -> Iterable[Call]:
        """The largest batches that the API allows. It needs no credentials, and sends nothing.

        The changes are of one stage, and either all retire or none does.
        """

    @abstractmethod
    def open(self) -> None:
        """Reads the credentials from the environment. Raises an InputError if they are missing."""

    @abstractmethod
    def send(self, call: Call) -> Outcome:
        """It may read first, so as to leave a person's text and another tool's lineage alone.

        It must be safe to repeat. An HttpError that escapes `signed_in` rejects the whole call.
        """

    @abstractmethod
    def close(self) -> None: ...


@contextmanager
def signed_in(service: str, url_variable: str, credentials: str) -> Iterator[None]:
    """Stops the run on a bad token, an address that is wrong, or a server that stays down."""
    try:
        yield
    except WRONG_SHAPE:
        raise Stop(f"{service} gave an answer of an unknown shape. Check {url_variable}.") from None
    except HttpError as error:
        if error.status in (401, 403):
            raise Stop(f"{service} refused the sign-in ({error}). Check {credentials}.") from None
        if error.status is None or error.status < 400:
            raise Stop(f"{service} was not reached: {error}. Check {url_variable}.") from None
        if error.status in (429, 502, 503, 504):
            raise Stop(f"{service} is not available ({error}).") from None
        raise


def finished(service: str, read: Callable[[], Json], is_running: Callable[[Json], bool]) -> Json:
    """Waits for a background job."""
    return poll(read, is_running, 3_600, Stop(f"A job in {service} has not finished in an hour."))


def batches(
    parts: Iterable[tuple[Change, _Part]], most: int, most_bytes: int
) -> Iterator[list[tuple[Change, _Part]]]:
    """A part counts as its length. One that is over a limit by itself goes alone."""
    batch: list[tuple[Change, _Part]] = []
    count = size = 0
    for change, part in parts:
        length = len(json.dumps(part))
        if batch and (count + len(part) > most or size + length > most_bytes):
            yield batch
            batch, count, size = [], 0, 0
        batch.append((change, part))
        count, size = count + len(part), size + length
    if batch:
        yield batch
