"""Reads each export that a source names."""

from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.manta.export import exports
from fivetran_lineage.integrations.readers.manta.tree import Tree
from fivetran_lineage.settings.ingest import Source


def read(source: Source, flows: Flows) -> None:
    for export in exports(source, flows):
        Tree(export, source, flows).add()
