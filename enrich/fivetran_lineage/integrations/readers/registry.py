"""Finds the reader of each kind of `lineage ingest`."""

from importlib import import_module

from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.settings.ingest import IngestSource


def read(source: IngestSource, flows: Flows) -> None:
    """By `read` in the module of the kind's name or, if that is a folder, in its `reader`."""
    module = import_module(f"{__package__}.{source.kind.replace('-', '_')}")
    if hasattr(module, "__path__"):
        module = import_module(f"{module.__name__}.reader")
    module.read(source, flows)
