"""What each messenger must do, and what those with an HTTP API have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar, NamedTuple, TypeVar

from fivetran_lineage.integrations.notifiers.messages import Message
from fivetran_lineage.integrations.publisher import Request
from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.io.http import HttpError
from fivetran_lineage.io.responses import WRONG_SHAPE, require_types


class SendError(LineageError):
    def __init__(self, message: str, stops: bool = False, is_unsure: bool = False) -> None:
        super().__init__(message)
        #: Whether any other message would fail too.
        self.stops = stops
        #: Whether the message may have arrived all the same.
        self.is_unsure = is_unsure


class Ticket(NamedTuple):
    id: str
    #: What people call it, such as DATA-7.
    name: str
    #: What is amiss with it, though it was made.
    warning: str | None = None


class Closure(NamedTuple):
    """How a ticket ended. One that was cancelled or deleted has no resolution."""

    resolution: str | None = None
    #: The person who resolved it.
    resolver: str | None = None
    description: str = ""


class Messenger(ABC):
    #: The most characters that a message's text may have.
    room: ClassVar[int]

    @abstractmethod
    def request(self, message: Message) -> Request:
        """What `send` would send. It needs no `open`."""

    @abstractmethod
    def open(self) -> None:
        """Reads the credentials from the environment."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def send(self, message: Message) -> Ticket | None: ...


class Tracker(Messenger):
    """A messenger whose messages are tickets."""

    @abstractmethod
    def find(self, key: str) -> Ticket | None:
        """The ticket that was made for the message with this key."""

    @abstractmethod
    def closure(self, ticket_id: str) -> Closure | None:
        """None while the ticket is open."""


R = TypeVar("R", Ticket, Closure)


def checked(answer: R) -> R:
    """Within `calling`, for what was taken from an answer and is to be stored."""
    require_types([answer])
    return answer


@contextmanager
def calling(service: str, url_variable: str, credentials: str) -> Iterator[None]:
    """Turns any fault of a call into a SendError that says what to check."""
    try:
        yield
    except WRONG_SHAPE:
        message = f"{service} gave an answer of an unknown shape. Check {url_variable}."
        raise SendError(message, stops=True, is_unsure=True) from None
    except HttpError as error:
        status = error.status
        if status in (401, 403):
            message = (
                f"{service} refused the sign-in or the request ({error}). Check {credentials}."
            )
        elif status is None or status < 400 or status == 404:
            message = f"{service} was not reached: {error}. Check {url_variable}."
        else:
            message = f"{service} answered with {error}."
        # One message can cause these, and must not hold up the others for ever.
        is_its_own = status in (400, 403, 413, 422, 500)
        raise SendError(message, not is_its_own, error.is_unsure) from None


def not_set_up(name: str, example: str) -> InputError:
    return InputError(
        f"lineage.yml does not say where {name} messages go. Add, for example: "
        f"notifications: {{{name}: {{{example}}}}}"
    )
