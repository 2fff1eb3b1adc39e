"""Pools the exports, and follows each mapping."""

from fivetran_lineage.integrations.readers.informatica.export import Export
from fivetran_lineage.integrations.readers.informatica.mapping import Mapping
from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.inputs import (
    files_of,
    on_its_own,
    parse_xml,
    refuse,
)
from fivetran_lineage.settings.ingest import IngestSource

_WANTED = "a PowerCenter XML export"


def read(source: IngestSource, flows: Flows) -> None:
    export = Export()
    for path in files_of(source, ".xml"):
        with on_its_own(flows, path):
            root = parse_xml(path, _WANTED)
            if root.tag.upper() != "POWERMART":
                refuse(path, _WANTED)
            export.add(path, root)
    for path, run in export.runs():
        with on_its_own(flows, path):
            Mapping(run, source, flows).add()
