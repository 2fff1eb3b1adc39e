"""The rows of system.access.table_lineage and column_lineage."""

import json
import re
from collections.abc import Iterable
from typing import NamedTuple

from fivetran_lineage.graph.ids import id_part, split_name, table_id
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.ingest.records import Record, refuse_rounded
from fivetran_lineage.integrations.readers.ingest.usage import Usage, identity
from fivetran_lineage.io.timestamps import parse_seconds

SYSTEM = "databricks"
SIGNS = [side + name for side in ("source", "target") for name in ("tablefullname", "tablename")]
_PATH = re.compile(r"(\w+):/+(?:[^/@]*:[^/@]*@)?([^?#]*)")


class _Link(NamedTuple):
    entity_type: str
    entity_id: str
    source: str
    source_column: str
    target: str
    target_column: str


class LineageTables:
    """The tables hold a window of events, so what earlier exports said is kept."""

    def __init__(self, flows: Flows) -> None:
        self._flows, self._usage = flows, Usage(flows)
        kept = (key.removeprefix("link ") for key in flows.reading.state if key.startswith("link "))
        self._links = dict.fromkeys(_Link(*json.loads(each)) for each in kept)
        self._counted: set[int] = set()

    def add(self, records: Iterable[Record], export: str) -> None:
        first, last = float("inf"), 0.0
        for record in records:
            # A read through a view is also listed as one of each table behind it.
            if _text(record, "directaccess").lower() == "false":
                continue
            # pandas writes whole numbers with a point if their column has empty cells.
            entity_id = _text(record, "entityid").removesuffix(".0")
            refuse_rounded(export, entity_id)
            entity = (_text(record, "entitytype").lower(), entity_id)
            link = _Link(*entity, *_end(record, "source"), *_end(record, "target"))
            self._links[link] = None
            if at := parse_seconds(record.get("eventtime")):
                first, last = min(first, at), max(last, at)
            self._count(link, at, _text(record, "entityrunid"))
        if last:
            self._usage.cover(first, last)

    def _count(self, link: _Link, at: float | None, run: str) -> None:
        id = identity(at, run, link[:4])
        if link.source_column and link.source and "://" not in link.source:
            if id not in self._counted and self._usage.is_new(id, at):
                column = f"{table_id(*split_name(link.source))}.{id_part(link.source_column)}"
                self._usage.count(SYSTEM, column, 1, at)
                self._usage.remember(id, at)
            self._counted.add(id)

    def finish(self) -> set[str]:
        """Returns the ids of the jobs and other entities that the rows name."""
        links = [link for link in self._links if link.source or link.target]
        by_column = {(e.source, e.target) for e in links if e.source_column and e.target_column}
        entities = set()
        for link in links:
            self._flows.reading.state[f"link {json.dumps(link)}"] = ""
            entity = self._entity(link)
            entities |= {entity.id} if entity else set()
            if link.target:
                self._write(link, entity, (link.source, link.target) in by_column)
            elif entity:
                self._read(link, entity)
        if links:
            self._usage.finish()
        return entities

    def _write(self, link: _Link, entity: Node | None, has_columns: bool) -> None:
        flows, target = self._flows, self._table(link.target)
        if entity:
            flows.reads(target, entity)
        if not link.source:
            flows.gap(target.id, "Databricks names no source for one of the writes to it")
        elif link.source_column and link.target_column:
            source = flows.column(self._table(link.source), link.source_column)
            flows.edge(source, flows.column(target, link.target_column), Role.TRANSFORMATION)
        elif not has_columns:
            source_table = self._table(link.source)
            flows.reads(entity or target, source_table)
            reason = f"only tables are known of the flow from {source_table.id} to {target.id}"
            flows.gap((entity or target).id, reason)

    def _read(self, link: _Link, entity: Node) -> None:
        flows, source = self._flows, self._table(link.source)
        flows.reads(entity, source)
        if _is_dashboard(link) and link.source_column:
            flows.shows(entity, flows.column(source, link.source_column))

    def _entity(self, link: _Link) -> Node | None:
        if not (link.entity_type and link.entity_id):
            return None
        kind = Kind.EXPOSURE if _is_dashboard(link) else Kind.JOB
        name = f"{link.entity_type} {link.entity_id}"
        return self._flows.outside(kind, SYSTEM, link.entity_type, link.entity_id, name=name)

    def _table(self, name: str) -> Node:
        scheme, is_path, path = name.partition("://")
        if is_path:
            return self._flows.outside(Kind.UPSTREAM, scheme, *path.split("/"))
        return self._flows.table(*split_name(name), system=SYSTEM)


def _is_dashboard(link: _Link) -> bool:
    return "dashboard" in link.entity_type and not link.target


def _text(record: Record, key: str) -> str:
    text = "" if record.get(key) is None else str(record[key]).strip()
    return "" if text.lower() == "null" else text


def _end(record: Record, side: str) -> tuple[str, str]:
    """A table or a path, without any password or signature in it, and its column."""
    parts = [_text(record, f"{side}table{part}") for part in ("catalog", "schema", "name")]
    name = _text(record, f"{side}tablefullname").replace("`", '"') or table_id(*parts)
    path = _text(record, f"{side}path")
    if not name and (found := _PATH.match(f"dbfs:{path}" if path.startswith("/") else path)):
        name = f"{found[1].lower()}://{found[2].rstrip('/')}"
    return name, _text(record, f"{side}columnname")
