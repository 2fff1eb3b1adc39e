"""The databases and files that a job's components name."""

import re

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.readers.etl.databases import Database, system_of
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.talend.item import Component, Job
from fivetran_lineage.integrations.readers.talend.java import UNKNOWN, text_of
from fivetran_lineage.settings.ingest import IngestSource

_FILE = ("FILENAME", "FILE_NAME", "FILENAMETEXT")
_TABLE = ("TABLE", "DBTABLE")
_COMPARED = re.compile(rf"([=<>]\s*){UNKNOWN}\b(?!\.)")


def is_database(component: Component) -> bool:
    return bool(system_of(component.type) or re.match(r"t(?:JDBC|DB|Access)", component.type))


class Endpoints:
    def __init__(self, job: Job, source: IngestSource, flows: Flows) -> None:
        self._job, self._source, self._flows = job, source, flows

    def of(self, component: Component) -> Node | None:
        """Its table or file, if it names one."""
        if is_database(component) and component.get(*_TABLE):
            if name := self._text(component, *_TABLE):
                return self.database(component).named(name)
        elif component.type.startswith(("tFile", "tAdvancedFile")):
            # Only the last part is kept: folders differ by machine, and an address may be signed.
            path = text_of(component.get(*_FILE), self._job.context)
            name = re.split(r"[/\\]", path.partition("?")[0])[-1]
            if name and UNKNOWN not in name:
                return self._flows.outside(Kind.UPSTREAM, "file", name)
        else:
            return None
        node = self._flows.outside(Kind.UPSTREAM, "talend", self._job.name, component.name)
        self._flows.gap(node.id, "its name is known only when the job runs")
        return node

    def database(self, component: Component) -> Database:
        holder = component
        if component.get("USE_EXISTING_CONNECTION") == "true":
            holder = self._job.components.get(component.get("CONNECTION"), component)
        driver = "".join(text_of(holder.get("URL"), self._job.context).split(":")[1:2])
        return Database(
            self._flows,
            self._source,
            system_of(component.type) or system_of(driver),
            self._text(holder, "HOST", "SERVER").rpartition("@")[2] or None,
            self._text(holder, "DBNAME").partition("?")[0].partition(";")[0] or None,
            self._text(holder, "SCHEMA_DB", "DB_SCHEMA") or None,
        )

    def sql(self, component: Component, subject: Node) -> str:
        sql = _COMPARED.sub(r"\1NULL", text_of(component.get("QUERY"), self._job.context))
        if UNKNOWN in sql:
            self._flows.gap(subject.id, f"the SQL of {component.name} is built when the job runs")
            return ""
        return sql

    def _text(self, component: Component, *names: str) -> str:
        code = component.get(*names)
        text = code if re.fullmatch(r"\w+", code) else text_of(code, self._job.context)
        return "" if UNKNOWN in text else text
