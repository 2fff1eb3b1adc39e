"""A collection in Weaviate."""

from collections.abc import Sequence

import weaviate
from weaviate.classes.config import Configure, DataType, Property
from weaviate.classes.data import DataObject
from weaviate.classes.init import Auth
from weaviate.classes.query import Filter

from fivetran_lineage.glossary.indexes.base import Index, Item
from fivetran_lineage.settings.glossary import IndexSettings

_GRPC_PORT = 50051


class Client(Index):
    def __init__(self, settings: IndexSettings, key: str | None, namespace: str) -> None:
        url = settings.url
        grpc_host, grpc_port, grpc_secure = grpc_address(settings)
        self._client = weaviate.connect_to_custom(
            http_host=url.host or "",
            http_port=url.port or 443,
            http_secure=url.scheme == "https",
            grpc_host=grpc_host,
            grpc_port=grpc_port,
            grpc_secure=grpc_secure,
            auth_credentials=Auth.api_key(key) if key else None,
            # One of the checks asks a public server for the client's newest version.
            skip_init_checks=True,
        )
        self._collection = self._client.collections.use(namespace.capitalize())

    def ids(self) -> set[str]:
        if not self._collection.exists():
            return set()
        return {str(found.uuid) for found in self._collection.iterator(return_properties=[])}

    def add(self, items: Sequence[Item]) -> None:
        if not self._collection.exists():
            self._client.collections.create(
                self._collection.name,
                properties=[Property(name="text", data_type=DataType.TEXT)],
                vector_config=Configure.Vectors.self_provided(),
            )
        objects = [
            DataObject({"text": item.text}, item.id, {"default": item.vector}) for item in items
        ]
        if self._collection.data.insert_many(objects).has_errors:
            raise weaviate.exceptions.WeaviateBatchError("Some objects were refused.")

    def remove(self, ids: Sequence[str]) -> None:
        self._collection.data.delete_many(Filter.by_id().contains_any(list(ids)))

    def nearest(self, vector: list[float], most: int) -> list[str]:
        found = self._collection.query.near_vector(vector, limit=most, return_properties=[])
        return [str(each.uuid) for each in found.objects]

    def close(self) -> None:
        self._client.close()


def grpc_address(settings: IndexSettings) -> tuple[str, int, bool]:
    if url := settings.grpc_url:
        return url.host or "", url.port or _GRPC_PORT, url.scheme == "https"
    host = settings.url.host or ""
    if host.endswith(".weaviate.cloud"):
        return f"grpc-{host}", 443, True
    return host, _GRPC_PORT, settings.url.scheme == "https"
