"""The tables and files that a mapping reads and writes."""

import re

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.readers.etl.databases import Database, system_of
from fivetran_lineage.integrations.readers.informatica.export import Run, Step, name_of
from fivetran_lineage.integrations.readers.informatica.language import without_parameters
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.settings.ingest import IngestSource

_FILES = ("flat file", "flatfile", "xml", "vsam")


class Tables:
    def __init__(self, run: Run, source: IngestSource, flows: Flows) -> None:
        self._run, self._source, self._flows = run, source, flows

    def of(self, step: Step) -> Node:
        """What a source, a target or a lookup names."""
        name = step.setting("source table name", "target table name", "lookup table name")
        name = self._value(name) or step.get("NAME") or step.name
        kinds = (step.connection_type or step.get("DATABASETYPE"), step.setting("source type"))
        if any(kind.lower() in _FILES for kind in kinds):
            file = step.setting("source filename", "output filename", "lookup source filename")
            # Without a session or a parameter file, only the definition names the file.
            file = self._value(file)
            file = name if not file or "$" in file else re.split(r"[/\\]", file)[-1]
            return self._flows.outside(Kind.UPSTREAM, "file", file)
        owner = step.setting("owner name", "table name prefix") or step.get("OWNERNAME")
        owner = self._value(owner).rstrip(".")
        node = self.database(step).named(name, None if "$" in owner else owner)
        if "$" in name[:1] + owner[:1]:
            self._flows.gap(node.id, "a parameter with no default is part of its name")
        return node

    def database(self, step: Step) -> Database:
        """A source is read on its qualifier's connection, which has its source's kind."""
        peers = [step, *self._peers(step)]
        connection = self._connection(peers)
        labels = [each.connection_type for each in peers] + [p.get("DATABASETYPE") for p in peers]
        system = next(filter(None, map(system_of, labels)), None)
        return Database(self._flows, self._source, system, connection or None)

    def sources(self, qualifier: Step) -> list[Step]:
        run = self._run
        keys = dict.fromkeys(a[0] for b, a in run.feeds.items() if b[0] == qualifier.key)
        return [run.steps[key] for key in keys if key in run.steps]

    def querying(self, qualifier: Step) -> Database:
        database = self.database(qualifier)
        for each in self.sources(qualifier):
            columns = [name_of(field) for field in each.children("SOURCEFIELD")]
            database.define(each.get("NAME") or each.name, self.of(each), columns)
        return database

    def sql(self, text: str, subject: Node) -> str:
        sql, unknown = without_parameters(text, self._run.settings)
        for name in unknown:
            self._flows.gap(subject.id, f"its SQL depends on the parameter {name}")
        return sql

    def _peers(self, step: Step) -> list[Step]:
        run = self._run
        if step.type == "source definition":
            keys = dict.fromkeys(b[0] for b, a in run.feeds.items() if a[0] == step.key)
            return [run.steps[key] for key in keys if key in run.steps]
        if not step.type.startswith("lookup"):
            return self.sources(step) if "qualifier" in step.type else []
        # A lookup does not say what kind of database it reads, but a neighbour may.
        named = step.connection or step.setting("connection information")
        ends = [each for each in run.steps.values() if each.type.endswith("definition")]
        side = [each for each in ends if f"${each.type}".startswith(named.lower() or "?")]
        mine = self._connection([step])
        same = [each for each in ends if self._connection([each, *self._peers(each)]) == mine]
        found = [e for e in same or side if e.get("DATABASETYPE").lower() not in _FILES][:1]
        return found + [peer for each in found for peer in self._peers(each)]

    def _connection(self, steps: list[Step]) -> str:
        names = [
            name for s in steps for name in (s.connection, s.setting("connection information"))
        ]
        for name in filter(None, names):
            if name.lower() in ("$source", "$target"):
                name = self._run.settings.get(f"{name.lower()} connection value", "")
            if name:
                return name.rpartition(":")[2]
        return next((name for each in steps if (name := each.get("DBDNAME"))), "")

    def _value(self, text: str) -> str:
        return re.sub(r"\$+\w+", lambda m: self._run.settings.get(m[0].lower()) or m[0], text)
