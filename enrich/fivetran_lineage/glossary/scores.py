"""Arrays with a score for each term or passage, so that a column costs microseconds."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]
Positions = NDArray[np.intp]

NOWHERE: Positions = np.zeros(0, np.intp)


def postings(texts: Iterable[Iterable[str]]) -> dict[str, Positions]:
    """For each word, the texts that hold it."""
    found: dict[str, list[int]] = {}
    for position, words in enumerate(texts):
        for word in set(words):
            found.setdefault(word, []).append(position)
    return {word: np.array(positions, np.intp) for word, positions in found.items()}


def best(scores: Scores, most: int, least: float) -> list[int]:
    """The positions of the highest scores. Of equal ones, the earlier comes first."""
    positions = np.flatnonzero(scores >= least)
    if len(positions) > most > 0:
        positions = positions[scores[positions] >= np.partition(scores[positions], -most)[-most]]
    order: list[int] = positions[np.argsort(-scores[positions], kind="stable")][:most].tolist()
    return order
