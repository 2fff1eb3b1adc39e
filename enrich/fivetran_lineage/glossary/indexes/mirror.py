"""Keeps an index equal to the terms or passages, and remembers what it answers.

An index's answers are approximate, and may differ from day to day. Kept in the store, they stay
the same for as long as the texts do.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import NamedTuple, TypeVar
from uuid import NAMESPACE_OID, uuid5

import numpy as np
from more_itertools import sliced

from fivetran_lineage.glossary.indexes.base import Index, Item
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.io.polling import poll
from fivetran_lineage.llm.embeddings import Vectors
from fivetran_lineage.settings.glossary import IndexSettings
from fivetran_lineage.store import audit_log
from fivetran_lineage.store.store import Store

_TABLE = "index_answers"
#: Of 3,072 dimensions each, these fit the 2 MB that Pinecone takes in a request.
_ITEMS_PER_REQUEST = 50
_SEARCHES_AT_ONCE = 8
_ANSWERS_PER_WRITE = 1_000


T = TypeVar("T")


class IndexFailure(LineageError):
    """The message holds none of the server's words, since they may repeat the key."""


class _Answer(NamedTuple):
    row_id: str
    kind: str
    contents_hash: str
    positions: str


class Mirror:
    def __init__(
        self, settings: IndexSettings, open_index: Callable[[str], Index], model: str, store: Store
    ) -> None:
        self._settings = settings
        self._name = settings.type.title()
        self._open = open_index
        self._model = model
        self._store = store

    def nearest(
        self, kind: str, texts: Sequence[str], corpus: Vectors, asked: Vectors, most: int
    ) -> list[list[int]]:
        """For each vector that is asked about, the positions of the nearest texts."""
        contents = digest(self._settings.type, self._settings.url, self._model, most, *texts)
        keys = [digest(contents, vector.tobytes().hex()) for vector in asked]
        rows = self._store.read(_TABLE, _Answer, f"contents_hash = '{contents}'")
        answers = {row.row_id: row for row in sorted(rows)}
        if missing := {key: at for at, key in enumerate(keys) if key not in answers}:
            ids = {str(uuid5(NAMESPACE_OID, digest(text))): at for at, text in enumerate(texts)}
            with self._connected(kind) as index:
                self._fill(index, kind, ids, texts, corpus)
                for batch in sliced(list(missing), _ANSWERS_PER_WRITE):
                    found = self._search(index, asked[[missing[key] for key in batch]], ids, most)
                    new = [_Answer(k, kind, contents, f) for k, f in zip(batch, found, strict=True)]
                    self._keep(new)
                    answers |= {answer.row_id: answer for answer in new}
        return [list(map(int, answers[key].positions.split())) for key in keys]

    def _namespace(self, kind: str) -> str:
        """Each store and model has its own, so no run removes what another needs."""
        return f"lineage_{kind}_{digest(self._store.relation(_TABLE).id, self._model)[:8]}"

    @contextmanager
    def _connected(self, kind: str) -> Iterator[Index]:
        try:
            with closing(self._open(self._namespace(kind))) as index:
                yield index
        except LineageError:
            raise
        except Exception as error:  # The clients let through those of httpx and gRPC.
            status = getattr(error, "status_code", None)
            cause = f"HTTP {status}" if status else type(error).__name__
            raise IndexFailure(
                f"{self._name} failed ({cause}). Check `glossary.index`, "
                f"{self._name.upper()}_API_KEY, and that the index suits the model's dimension."
            ) from None

    def _fill(
        self, index: Index, kind: str, ids: dict[str, int], texts: Sequence[str], corpus: Vectors
    ) -> None:
        held = index.ids()
        new, gone = sorted(ids.keys() - held), sorted(held - ids.keys())
        if not (new or gone):
            return
        # Recorded first, since a write that fails half-way has still sent texts.
        detail = {"index": self._settings.type, "namespace": self._namespace(kind)}
        counts = {"added": len(new), "removed": len(gone)}
        audit_log.record(self._store, [audit_log.Event("index_write", detail=detail | counts)])
        for batch in sliced(new, _ITEMS_PER_REQUEST):
            index.add([Item(id, texts[ids[id]], _unit(corpus[ids[id]])) for id in batch])
        for batch in sliced(gone, _ITEMS_PER_REQUEST):
            index.remove(batch)
        lagging = IndexFailure(f"{self._name} does not show what was written to it a minute ago.")
        poll(index.ids, lambda shown: shown != ids.keys(), 60, lagging, pauses=(0.5, 30))

    def _search(self, index: Index, asked: Vectors, ids: dict[str, int], most: int) -> list[str]:
        with ThreadPoolExecutor(_SEARCHES_AT_ONCE) as pool:
            found = list(pool.map(lambda vector: index.nearest(_unit(vector), most), asked))
        if not all(each and ids.keys() >= set(each) for each in found):
            raise IndexFailure(f"{self._name}'s searches do not reflect what it holds yet.")
        return [" ".join(str(ids[id]) for id in each) for each in found]

    def _keep(self, answers: Sequence[_Answer]) -> None:
        _, kind, contents, _ = answers[0]
        with self._store.writing():
            outdated = f"kind = '{kind}' and contents_hash <> '{contents}'"
            self._store.delete_where(_TABLE, outdated)
            self._store.append(_TABLE, answers)


def _unit(vector: Vectors) -> list[float]:
    """At length 1, an index ranks alike by cosine, dot product and distance."""
    floats = vector.astype(np.float64)
    rounded: list[float] = (floats / np.linalg.norm(floats)).round(6).tolist()
    return rounded
