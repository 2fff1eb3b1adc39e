"""What the glossary needs of a vector index."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple


class Item(NamedTuple):
    #: A UUID.
    id: str
    text: str
    vector: list[float]


class Index(ABC):
    """One namespace or collection, which holds nothing but our items."""

    @abstractmethod
    def ids(self) -> set[str]: ...

    @abstractmethod
    def add(self, items: Sequence[Item]) -> None: ...

    @abstractmethod
    def remove(self, ids: Sequence[str]) -> None: ...

    @abstractmethod
    def nearest(self, vector: list[float], most: int) -> list[str]:
        """The ids of the nearest items. Several threads call this at once."""

    @abstractmethod
    def close(self) -> None: ...
