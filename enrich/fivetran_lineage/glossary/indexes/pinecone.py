"""A namespace of a Pinecone index."""

from collections.abc import Sequence

from pinecone import Index as PineconeIndex

from fivetran_lineage.glossary.indexes.base import Index, Item
from fivetran_lineage.settings.glossary import IndexSettings


class Client(Index):
    def __init__(self, settings: IndexSettings, key: str | None, namespace: str) -> None:
        # Given the index's own host, the client never calls Pinecone's control plane.
        self._index = PineconeIndex(host=str(settings.url).rstrip("/"), api_key=key)
        self._namespace = namespace

    def ids(self) -> set[str]:
        pages = self._index.list(namespace=self._namespace)
        return {item.id for page in pages for item in page.vectors if item.id}

    def add(self, items: Sequence[Item]) -> None:
        vectors = [(item.id, item.vector, {"text": item.text}) for item in items]
        self._index.upsert(vectors=vectors, namespace=self._namespace)

    def remove(self, ids: Sequence[str]) -> None:
        self._index.delete(ids=list(ids), namespace=self._namespace)

    def nearest(self, vector: list[float], most: int) -> list[str]:
        found = self._index.query(vector=vector, top_k=most, namespace=self._namespace)
        return [match.id for match in found.matches]

    def close(self) -> None:
        self._index.close()
