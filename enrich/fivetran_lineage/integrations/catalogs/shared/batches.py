"""Fills requests up to an API's limits."""

import json
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

from fivetran_lineage.integrations.catalogs.shared.catalog import Change

_Part = TypeVar("_Part", bound=Sized)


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
