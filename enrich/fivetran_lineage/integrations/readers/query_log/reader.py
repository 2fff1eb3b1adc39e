"""Reads exports of a query log, or Snowflake's own log."""

from contextlib import closing

from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.inputs import files_of, on_its_own
from fivetran_lineage.integrations.readers.ingest.records import SUFFIXES, records
from fivetran_lineage.integrations.readers.query_log.formats import SIGNS
from fivetran_lineage.integrations.readers.query_log.live import live_records
from fivetran_lineage.integrations.readers.query_log.log import Log
from fivetran_lineage.integrations.readers.query_log.spool import Spool
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.settings.ingest import IngestSource


def read(source: IngestSource, flows: Flows) -> None:
    with closing(Spool()) as spool:
        log = Log(source, flows, spool)
        if not source.path:
            log.add(live_records(flows), "The query log")
        for path in files_of(source, *SUFFIXES) if source.path else ():
            with on_its_own(flows, path):
                log.add(records(path, "a query log with rows", SIGNS), str(path))
        if flows.faults and not log.rows:
            raise InputError(" ".join(flows.faults))
        log.finish()
