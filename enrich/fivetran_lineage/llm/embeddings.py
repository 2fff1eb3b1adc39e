"""Vectors for texts, from any endpoint that speaks OpenAI's API. Each text is paid for once."""

import json
from base64 import b64decode, b64encode
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from more_itertools import sliced
from numpy.typing import NDArray

from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.io.responses import WRONG_SHAPE, ResponseTooLong
from fivetran_lineage.llm.endpoint import Endpoint
from fivetran_lineage.settings.llm import LlmSettings
from fivetran_lineage.store import audit_log
from fivetran_lineage.store.store import Store

if TYPE_CHECKING:
    import openai

MODEL_VARIABLE = "LINEAGE_EMBEDDING_MODEL"
#: One byte a dimension ranks as well as four. Sums of whole numbers are also exact, in any order.
Vectors = NDArray[np.int8]

_TABLE = "embeddings"
_TEXTS_PER_REQUEST = 256
#: How servers with a lower limit refuse a batch.
_TOO_MANY = (400, 413, 422)


class EmbeddingError(LineageError):
    """The message holds none of the server's words, since some repeat the key."""


class _Cached(NamedTuple):
    row_id: str
    model: str
    vector_bytes: str


class _Reply(NamedTuple):
    texts: Sequence[str]
    vectors: Sequence[bytes] = ()
    tokens: int | None = None
    fault: str | None = None
    status: int | None = None


class Embedder:
    def __init__(self, endpoint: Endpoint, settings: LlmSettings, store: Store) -> None:
        self.model = endpoint.model
        self._endpoint = endpoint
        self._settings = settings
        self._store = store
        self._known: dict[str, bytes] = {}
        self._batch_size = _TEXTS_PER_REQUEST

    def vectors(self, texts: Sequence[str]) -> Vectors:
        """A row for each text."""
        self._read_cache(self._missing(texts))
        if missing := self._missing(texts):
            try:
                self._fetch(missing)
            finally:
                with self._store.writing():
                    pass  # Refreshes the models over the audit log once, not after each request.
        if len(set(map(len, self._known.values()))) > 1:
            raise self._uneven()
        joined = b"".join(self._known[text] for text in texts)
        return np.frombuffer(joined, np.int8).reshape(len(texts), -1)

    def _uneven(self) -> EmbeddingError:
        table = self._store.warehouse.name(self._store.relation(_TABLE))
        return EmbeddingError(
            f"'{self.model}' has given vectors of different lengths. If the name now means "
            f"another model, delete its rows from {table}"
        )

    def _missing(self, texts: Sequence[str]) -> list[str]:
        return [text for text in dict.fromkeys(texts) if text not in self._known]

    def _read_cache(self, texts: Sequence[str]) -> None:
        by_id = {digest(self.model, text): text for text in texts}
        for condition in self._store.warehouse.in_conditions("row_id", by_id):
            # Sorted, since two runs at once may each have stored a text.
            for row in sorted(self._store.read(_TABLE, _Cached, condition)):
                self._known[by_id[row.row_id]] = b64decode(row.vector_bytes)

    def _fetch(self, texts: list[str]) -> None:
        at_once = 1  # Until one request has worked.
        with ThreadPoolExecutor(self._settings.concurrency) as pool:
            while texts:
                size = min(self._batch_size, len(texts))
                turn, texts = texts[: size * at_once], texts[size * at_once :]
                replies = list(pool.map(self._request, sliced(turn, size)))
                self._keep(replies)
                failed = [reply for reply in replies if reply.fault]
                for reply in failed:
                    if reply.status not in _TOO_MANY or size == 1:
                        raise EmbeddingError(reply.fault)
                    self._batch_size, texts = size // 2, [*reply.texts, *texts]
                at_once = 1 if failed else self._settings.concurrency

    def _keep(self, replies: Sequence[_Reply]) -> None:
        new = {t: v for reply in replies for t, v in zip(reply.texts, reply.vectors, strict=False)}
        rows = [
            _Cached(digest(self.model, text), self.model, b64encode(vector).decode())
            for text, vector in new.items()
        ]
        with self._store.writing(refresh=False):
            # One that was cut short must not be kept, or it would fail every later run.
            same_model = f"model = {self._store.warehouse.literal(self.model)} limit 1"
            stored = self._store.read(_TABLE, _Cached, same_model)
            is_even = len({len(b64decode(row.vector_bytes)) for row in stored + rows}) <= 1
            self._store.append(_TABLE, rows if is_even else [])
            audit_log.record(self._store, map(self._event, replies))
        if not is_even:
            raise self._uneven()
        self._known |= new

    def _event(self, reply: _Reply) -> audit_log.Event:
        return audit_log.Event(
            "embedding",
            detail={"texts": len(reply.texts), "error": reply.fault},
            model=self.model,
            prompt=audit_log.as_json(list(reply.texts)),
            input_tokens=reply.tokens,
        )

    def _request(self, texts: Sequence[str]) -> _Reply:
        import openai

        try:
            # The client would build an object around each of a million numbers.
            response = self._api.embeddings.with_raw_response.create(
                model=self.model, input=list(texts), encoding_format="float"
            )
            return _parsed(texts, json.loads(response.content))
        except openai.APIStatusError as error:
            return _Reply(texts, fault=self._explain(error.status_code), status=error.status_code)
        except (openai.APIConnectionError, ResponseTooLong):
            return _Reply(texts, fault="the endpoint cannot be reached, or took too long")
        except (openai.APIError, *WRONG_SHAPE):
            return _Reply(texts, fault="the endpoint's answer is not a vector for each text")

    def _explain(self, status: int) -> str:
        if status in (401, 403):
            return f"the endpoint refused the key (HTTP {status})"
        if status == 404:
            return f"the endpoint has no model '{self.model}' (HTTP 404). Check {MODEL_VARIABLE}"
        return f"the endpoint answered HTTP {status}"

    @cached_property
    def _api(self) -> "openai.OpenAI":
        # A run that finds every text in the cache never pays for importing openai.
        from fivetran_lineage.llm.client import open_api

        return open_api(self._endpoint, self._settings)


def _parsed(texts: Sequence[str], body: Any) -> _Reply:
    # Some servers leave out an index of 0.
    by_index = {item.get("index", 0): item["embedding"] for item in body["data"]}
    floats = np.array([by_index[index] for index in range(len(texts))], np.float64)
    largest = np.abs(floats).max(axis=1, keepdims=True)
    if floats.ndim != 2 or not (np.isfinite(largest).all() and largest.all()):
        raise ValueError
    vectors = np.rint(floats / largest * 127).astype(np.int8)
    tokens = (body.get("usage") or {}).get("prompt_tokens")
    counted = tokens if isinstance(tokens, int) else None
    return _Reply(texts, [vector.tobytes() for vector in vectors], counted)
