"""What a catalog's glossary is read as."""

from typing import NamedTuple


class Entry(NamedTuple):
    name: str
    #: As the catalog keeps it, which may be HTML.
    definition: str
    status: str = ""
