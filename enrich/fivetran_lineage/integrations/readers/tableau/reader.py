"""Tells workbooks, data sources and saved replies apart, and reads each."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.inputs import (
    bare_start,
    files_of,
    on_its_own,
    parse_xml,
    refuse,
    unzip,
)
from fivetran_lineage.integrations.readers.tableau.api import ask
from fivetran_lineage.integrations.readers.tableau.metadata import Metadata, content_of
from fivetran_lineage.integrations.readers.tableau.places import Places
from fivetran_lineage.integrations.readers.tableau.workbook import read_published, read_workbook
from fivetran_lineage.io.files import read_bytes, read_json
from fivetran_lineage.settings.ingest import IngestSource

_WANTED = "a Tableau workbook, a data source or a reply of the Metadata API"


def read(source: IngestSource, flows: Flows) -> None:
    places = Places(source, flows)
    if not source.path:
        with on_its_own(flows, Path("The Metadata API's reply")):
            Metadata(places).read(ask(flows.faults))
        return
    paths = files_of(source, ".twb", ".twbx", ".tds", ".tdsx")
    # Data sources go first, since workbooks connect to them.
    for path in sorted(paths, key=lambda each: ".tds" not in each.suffix.lower()):
        # Two folders may each hold a workbook of one name.
        name = path.relative_to(source.path).with_suffix("") if path != source.path else path.stem
        with on_its_own(flows, path):
            _read_file(path, Path(name).parts, places)


def _read_file(path: Path, name: tuple[str, ...], places: Places) -> None:
    if bare_start(read_bytes(path, 256)).startswith(b"{"):
        Metadata(places).read(content_of(read_json(path)) or refuse(path, _WANTED))
        return
    for root in _documents(path):
        for element in root.iter():
            # A feature that older versions lack is written as _.fcp.Feature.true...tag.
            element.tag = element.tag.rpartition("...")[2]
        if root.tag == "workbook":
            read_workbook(root, name, places)
        elif root.tag == "datasource":
            read_published(root, name[-1], places)
        else:
            refuse(path, _WANTED)


def _documents(path: Path) -> Iterator[Element]:
    if read_bytes(path, 2) != b"PK":
        yield parse_xml(path, _WANTED)
        return
    members = unzip(path, ".twb", ".tds") or refuse(path, _WANTED)
    for name, data in members.items():
        if not name.startswith("__MACOSX"):
            yield parse_xml(path, _WANTED, data)
