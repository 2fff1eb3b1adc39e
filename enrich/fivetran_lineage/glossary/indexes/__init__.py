"""Vector indexes outside the warehouse. Each has a file, named as its package's extra is."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec

from fivetran_lineage.glossary.indexes.base import Index
from fivetran_lineage.io.environment import read_variable
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.extras import missing_extra
from fivetran_lineage.settings.glossary import IndexSettings


def opener(settings: IndexSettings) -> Callable[[str], Index]:
    """Checks the set-up now. The client is imported only when a namespace is opened."""
    if not find_spec(settings.type):
        raise missing_extra(settings.type, settings.type)
    key = read_variable("PINECONE_API_KEY" if settings.type == "pinecone" else "WEAVIATE_API_KEY")
    if settings.type == "pinecone" and not key:
        raise InputError("`glossary.index` names Pinecone, but PINECONE_API_KEY is not set.")
    return partial(_open, settings, key)


def _open(settings: IndexSettings, key: str | None, namespace: str) -> Index:
    module = import_module(f"{__name__}.{settings.type}")
    index: Index = module.Client(settings, key, namespace)
    return index
