"""Another system's API, whose faults become messages that say what to check."""

from collections.abc import Iterator
from contextlib import contextmanager

from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.io.http import HttpError
from fivetran_lineage.io.responses import WRONG_SHAPE


@contextmanager
def asking(system: str, credentials: str) -> Iterator[None]:
    try:
        yield
    except HttpError as error:
        if error.status in (401, 403):
            raise InputError(
                f"{system} refused the request ({error}). Check {credentials}."
            ) from None
        raise LineageError(f"{system} could not be read: {error}. Nothing was removed.") from None
    except WRONG_SHAPE:
        raise LineageError(
            f"{system} gave an answer that does not look like its API's. Check its address."
        ) from None
