"""Runs a reader of `lineage ingest` against a warehouse that is only a list of tables."""

from fivetran_lineage.graph.ids import split_name
from fivetran_lineage.graph.relations import Relation, RelationColumn, catalog_of
from fivetran_lineage.integrations.readers.ingest.matching import Matcher
from fivetran_lineage.pipeline.sync.ingest import read_source
from fivetran_lineage.settings.ingest import IngestSettings, IngestSource


class Read:
    def __init__(self, reading, faults):
        self.reading, self.faults, self.graph = reading, faults, reading.graph
        self.edges = {(e.from_id, e.to_id, str(e.role)) for e in self.graph.edges}
        self.gaps = dict(self.graph.gaps)
        self.dependencies = set(map(tuple, self.graph.dependencies))


def ingest(kind, path=None, tables=None, settings=None, earlier=None, on="snowflake", **defaults):
    """`tables` is as in {"DB.S.T": "ID NAME"}. With none, names are taken as they are written."""
    relations = [
        Relation(*split_name(name), columns=tuple(map(RelationColumn, columns.split())))
        for name, columns in (tables or {}).items()
    ]
    mappings = IngestSettings.model_validate(settings or {})
    matcher = Matcher(mappings, catalog_of(relations), on) if tables else Matcher(mappings)
    source = IngestSource.model_validate({"kind": kind, "path": path, **defaults})
    return Read(*read_source(source, matcher, earlier and earlier.reading))
