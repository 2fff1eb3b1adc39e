"""Finds the terms or passages nearest in meaning to each column."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fivetran_lineage.glossary.indexes import opener
from fivetran_lineage.glossary.indexes.mirror import IndexFailure, Mirror
from fivetran_lineage.glossary.scores import Positions, Scores, best
from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.llm.embeddings import MODEL_VARIABLE, Embedder, Vectors
from fivetran_lineage.llm.endpoint import endpoint_from_environment
from fivetran_lineage.settings.file import read_settings
from fivetran_lineage.settings.glossary import IndexSettings
from fivetran_lineage.store.store import Store

_NEAREST = 10
_QUERIES_AT_ONCE = 512
#: One model gives unrelated texts a cosine of 0.1, and another 0.8. These show which it is.
_YARDSTICK = (
    "invoice due date",
    "employee job title",
    "warehouse stock level",
    "page load time",
    "patient blood type",
    "advertising campaign budget",
)


class Neighbours(NamedTuple):
    positions: Positions
    #: 0 for texts as unrelated as any, and 1 for the same text.
    likeness: Scores


class Meanings:
    """What fails is reported once, and is done without for the rest of the run."""

    def __init__(self, embedder: Embedder, mirror: Mirror | None) -> None:
        self._embedder: Embedder | None = embedder
        self._mirror = mirror

    def neighbours(
        self, kind: str, texts: Sequence[str], queries: Sequence[str], warnings: list[str]
    ) -> list[Neighbours] | None:
        if not self._embedder:
            return None
        distinct = list(dict.fromkeys(queries))
        try:
            vectors = self._embedder.vectors([*_YARDSTICK, *texts, *distinct])
        except LineageError as error:
            self._embedder = None
            why = str(error).rstrip(".")
            warnings.append(f"Embeddings failed, so columns are matched by words alone: {why}.")
            return None
        yardstick, corpus, asked = np.split(vectors, np.cumsum([len(_YARDSTICK), len(texts)]))
        answers = None
        if self._mirror:
            try:
                answers = self._mirror.nearest(kind, texts, corpus, asked, _NEAREST)
            except IndexFailure as error:
                self._mirror = None
                warnings.append(f"{error} The vectors are compared in memory instead.")
        unrelated = _usual_cosine(yardstick)
        found = {
            query: Neighbours(positions, (cosines - unrelated) / (1 - unrelated))
            for query, (positions, cosines) in zip(
                distinct, _nearest(corpus, asked, answers), strict=True
            )
        }
        return [found[query] for query in queries]


def open_meanings(
    index: IndexSettings | None, project_dir: Path, store: Store, warnings: list[str]
) -> Meanings | None:
    endpoint = endpoint_from_environment(MODEL_VARIABLE)
    if not endpoint:
        if index:
            warnings.append(f"`glossary.index` is not used, since {MODEL_VARIABLE} is not set.")
        return None
    settings = read_settings(project_dir).llm
    mirror = Mirror(index, opener(index), endpoint.model, store) if index else None
    return Meanings(Embedder(endpoint, settings, store), mirror)


def _nearest(
    corpus: Vectors, asked: Vectors, answers: Sequence[Sequence[int]] | None
) -> Iterator[tuple[Positions, Scores]]:
    """An index only says which texts are nearest, so that scores are the same with any or none."""
    texts = corpus.astype(np.float32)
    lengths = _lengths(texts)
    for start in range(0, len(asked), _QUERIES_AT_ONCE):
        queries = asked[start : start + _QUERIES_AT_ONCE].astype(np.float32)
        cosines = (queries @ texts.T) / np.outer(_lengths(queries), lengths)
        for number, row in enumerate(cosines, start):
            positions = np.array(answers[number] if answers else best(row, _NEAREST, 0), np.intp)
            yield positions, row[positions]


def _lengths(vectors: NDArray[np.float32]) -> Scores:
    lengths: Scores = np.sqrt(np.square(vectors).sum(axis=1, dtype=np.float64))
    return lengths


def _usual_cosine(yardstick: Vectors) -> float:
    vectors = yardstick.astype(np.float32)
    cosines = (vectors @ vectors.T) / np.outer(_lengths(vectors), _lengths(vectors))
    return min(float(np.median(cosines[np.triu_indices(len(vectors), 1)])), 0.99)
