"""What is asked of the library, and what it answers."""

from typing import NamedTuple


class Query(NamedTuple):
    name: str
    #: The table's name or id.
    table: str
    description: str | None = None


class Term(NamedTuple):
    name: str
    definition: str | None
    synonyms: tuple[str, ...] = ()


class Candidate(NamedTuple):
    term: Term
    #: From 0 to 1.
    score: float
    #: Good enough to propose with no LLM. Only a column's first candidate can be.
    is_sure: bool


class Passage(NamedTuple):
    #: The file, and after a `#` the heading.
    source: str
    text: str


class CatalogTerm(NamedTuple):
    name: str
    #: As the catalog keeps it, which may be HTML.
    definition: str
    status: str = ""
