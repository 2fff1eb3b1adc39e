"""Follows a job's rows. Each flow out of a component is a dataset."""

import re
from collections.abc import Mapping
from xml.etree.ElementTree import Element

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.graph.walk import walk
from fivetran_lineage.integrations.readers.etl.language import Reference
from fivetran_lineage.integrations.readers.formulas.ways import (
    AGGREGATED,
    CHANGED,
    COUNTED,
    SAME,
    Uses,
    Way,
    link,
)
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.talend.endpoints import Endpoints, is_database
from fivetran_lineage.integrations.readers.talend.item import Component, Job, Row
from fivetran_lineage.integrations.readers.talend.java import JAVA, split
from fivetran_lineage.settings.ingest import IngestSource

_PASSING = re.compile(
    r"t(?:LogRow|Replicate|SortRow|FilterRow|FilterColumns|UniqRow|SampleRow|FlowMeter|Join"
    r"|SchemaComplianceCheck|ConvertType|Normalize|Replace|Sleep|SetGlobalVar|\w*Output\w*)"
)
_EXTRACTING = re.compile(r"tExtract(?:Delimited|Regex|Positional|JSON|XML)Fields?")
_WRITING = re.compile(r"Output|SCD$")
_ASSIGNMENT = re.compile(r"output_row\s*\.\s*(\w+) = (.*)", re.DOTALL)
_OPAQUE = re.compile(r"^tELT|BulkExec$|SP$|^tRunJob$")
_FILTERS, _JOINS = Way(Role.FILTER), Way(Role.JOIN)

#: The nodes that an expression may name, by their names in it.
Scope = Mapping[str, Node]


class Steps:
    def __init__(self, job: Job, source: IngestSource, flows: Flows) -> None:
        self._job, self._flows = job, flows
        self._endpoints = Endpoints(job, source, flows)

    def add(self) -> None:
        for row in self._job.rows:
            self._fill(row, self._node(row), self._job.into(row.source))
        for component in self._job.components.values():
            inputs = self._job.into(component)
            if component.type == "tHashOutput":
                continue  # It keeps rows in memory, for a tHashInput.
            if inputs and _WRITING.search(component.type):
                self._write(component, inputs[0])
            elif is_database(component) and component.type.endswith("Row"):
                self._run(component, inputs)
            elif _OPAQUE.search(component.type) or self._is_unknown_end(component, inputs):
                self._not_traced(component, self._job_node(), inputs)

    def _is_unknown_end(self, component: Component, inputs: list[Row]) -> bool:
        is_last = all(row.source is not component for row in self._job.rows)
        return bool(inputs) and is_last and not _PASSING.fullmatch(component.type)

    def _fill(self, row: Row, node: Node, inputs: list[Row]) -> None:
        component = row.source
        if component.type == "tMap":
            self._map(row, node, inputs)
        elif component.type in ("tFixedFlowInput", "tRowGenerator"):
            self._generate(component, node)
        elif component.type == "tHashInput":
            self._recall(component, node)
        elif not inputs:
            self._read(row, node)
        elif component.type in ("tAggregateRow", "tAggregateSortedRow"):
            self._aggregate(component, node, self._node(inputs[0]))
        elif component.type == "tJavaRow":
            self._code(component, node, inputs[0])
        elif _EXTRACTING.fullmatch(component.type):
            self._extract(component, node, inputs[0])
        elif component.type == "tUnite":
            for each in inputs:
                for theirs, ours in zip(each.columns, row.columns, strict=False):
                    self._copy(self._node(each), theirs, node, ours)
        elif _PASSING.fullmatch(component.type):
            self._pass(component, node, inputs)
        else:
            self._not_traced(component, node, inputs)

    def _read(self, row: Row, node: Node) -> None:
        component, endpoints = row.source, self._endpoints
        is_query = component.get("QUERY") and component.get("MANUAL_QUERY") in ("", "true")
        if is_database(component) and is_query:
            if sql := endpoints.sql(component, node):
                self._query(row, node, sql)
        elif "Input" in component.type and (table := endpoints.of(component)):
            for name, stored in row.columns.items():
                self._copy(table, stored if is_database(component) else name, node, name)
            if component.get("WHERE"):
                self._flows.gap(node.id, f"the condition of {component.name} is not traced")
        else:
            self._not_traced(component, node, [])

    def _query(self, row: Row, node: Node, sql: str) -> None:
        database = self._endpoints.database(row.source)
        database.define_star(sql, list(row.columns.values()))
        database.fill(sql, node, list(row.columns))

    def _recall(self, component: Component, node: Node) -> None:
        """It reads the rows that one tHashOutput keeps, and those that others add to them."""
        outputs = [each for each in self._job.components.values() if each.type == "tHashOutput"]
        kept = self._memory_of(component)
        rows = [
            r for each in outputs if self._memory_of(each) == kept for r in self._job.into(each)
        ]
        if not rows:
            self._not_traced(component, node, [])
        for given in map(self._node, rows):
            for name in filter(given.find, list(node.columns)):
                self._copy(given, name, node, name)

    def _memory_of(self, component: Component) -> str:
        """The name of the tHashOutput at the end of its links."""

        def linked(name: str) -> list[str]:
            each = self._job.components.get(name)
            is_linked = each and each.get("LINK_WITH") != "false" and each.get("LIST")
            return [each.get("LIST")] if each and is_linked else []

        return list(walk([component.name], linked))[-1]

    def _extract(self, component: Component, node: Node, row: Row) -> None:
        """A column is cut out of one input column, unless it has the name of another."""
        given = self._node(row)
        whole = given.find(component.get("FIELD", "JSONFIELD", "XMLFIELD"))
        by_path = component.rows("MAPPING_4_JSONPATH") * (component.get("READ_BY") != "XPATH")
        cells = by_path or component.rows("MAPPING")
        queries = {c.get("SCHEMA_COLUMN"): c.get("QUERY", "").strip('" ') for c in cells}
        for name, id in node.columns.items():
            if name in row.columns and not queries.get(name):
                self._copy(given, name, node, name)
            elif name in ("errorMessage", "errorCode") or queries.get(name) == "":
                self._flows.constant(id)
            elif whole:
                link(self._flows, [(whole, CHANGED)], id)
            else:
                self._flows.gap(id, f"{component.name} names no column to take it from")

    def _write(self, component: Component, row: Row) -> None:
        table = self._endpoints.of(component)
        if not table:
            self._not_traced(component, self._job_node(), [row])
            return
        given = self._node(row)
        columns, added = component.schema() or row.columns, component.rows("ADD_COLS")
        keys, written = _keys_and_written(component, list(columns))
        replaced = {cell.get("REFCOL") for cell in added if cell.get("POS") == "REPLACE"}
        for name in filter(given.find, columns):
            stored = columns[name] if is_database(component) else name
            if name in written and name not in replaced:
                self._copy(given, name, table, stored)
            if name in keys:
                self._decides(given, name, table, Role.JOIN)
                self._decides(table, stored, table, Role.JOIN)
        self._flows.reads(table, given)
        if added:
            self._flows.gap(table.id, f"the added columns of {component.name} are not traced")

    def _run(self, component: Component, inputs: list[Row]) -> None:
        job = self._job_node()
        if sql := self._endpoints.sql(component, job):
            self._endpoints.database(component).run(sql, job)
        if inputs:
            self._not_traced(component, job, inputs)

    def _generate(self, component: Component, node: Node) -> None:
        for id in node.columns.values():
            self._flows.constant(id)
        for cell in component.rows("VALUES"):
            if to_id := node.find(cell.get("SCHEMA_COLUMN", "")):
                self._formula(cell.get("VALUE", ""), self._scope(self._job.rows), to_id)

    def _map(self, row: Row, node: Node, inputs: list[Row]) -> None:
        data, scope = row.source.element, self._scope(inputs)
        for table in data.iter("varTables"):
            if len(table):
                name = table.get("name", "Var")
                scope[name] = self._dataset(row.source, name, [e.get("name", "") for e in table])
                self._entries(table, scope, scope[name])
        outputs = list(data.iter("outputTables"))
        mine = [t for t in outputs if row.table in (t.get("name"), t.get("isJoinTableOf"))]
        for table in mine:
            self._entries(table, scope, node)
            # A reject gets the rows that the other outputs' filters refuse.
            for each in outputs if table.get("reject") == "true" else [table]:
                self._filter(each, scope, node)
        for table in data.iter("inputTables"):
            self._filter(table, scope, node)
            for entry in table.iterfind("mapperTableEntries[@expression]"):
                if key := entry.attrib["expression"].strip():
                    test = f"{table.get('name')}.{entry.get('name')} == {key}"
                    self._formula(test, scope, node.id, _JOINS)

    def _entries(self, table: Element, scope: Scope, node: Node) -> None:
        for entry in table.findall("mapperTableEntries"):
            id = self._flows.column(node, entry.get("name", ""))
            self._formula(entry.get("expression", ""), scope, id)

    def _filter(self, table: Element, scope: Scope, node: Node) -> None:
        if table.get("activateExpressionFilter") == "true":
            self._formula(table.get("expressionFilter", ""), scope, node.id, _FILTERS)

    def _aggregate(self, component: Component, node: Node, given: Node) -> None:
        for cell in component.rows("GROUPBYS"):
            self._copy(given, cell["INPUT_COLUMN"], node, cell["OUTPUT_COLUMN"])
            self._decides(given, cell["INPUT_COLUMN"], node, Role.GROUP_BY)
        for cell in component.rows("OPERATIONS"):
            function, name = cell["FUNCTION"], cell["INPUT_COLUMN"]
            way = COUNTED if function in ("count", "distinct") else AGGREGATED
            to_id = self._flows.column(node, cell["OUTPUT_COLUMN"])
            link(
                self._flows, [(self._flows.column(given, name), way)], to_id, f"{function}({name})"
            )

    def _code(self, component: Component, node: Node, given: Row) -> None:
        scope = self._scope([given]) | {"input_row": self._node(given)}
        matches = [_ASSIGNMENT.fullmatch(each) for each in split(component.get("CODE"), ";")]
        for match in filter(None, matches):
            self._formula(match[2], scope, self._flows.column(node, match[1]))
        if not all(matches):
            self._not_traced(component, node, [given])

    def _pass(self, component: Component, node: Node, inputs: list[Row]) -> None:
        given, other = self._node(inputs[0]), self._node(inputs[-1])
        changed = {c.get("INPUT_COLUMN") for c in component.rows("SUBSTITUTIONS")}
        changed.add(component.get("NORMALIZE_COLUMN"))
        # Studio keeps this table after its box is cleared.
        taken = [] if component.get("USE_LOOKUP_COLS") == "false" else component.rows("LOOKUP_COLS")
        moved = {c["OUTPUT_COLUMN"]: (other, c["LOOKUP_COLUMN"]) for c in taken}
        moved |= {
            c["OUTPUT_COLUMN"]: (given, c["INPUT_COLUMN"]) for c in component.rows("MANUALTABLE")
        }
        is_cast = component.type == "tConvertType"
        for name in list(node.columns):
            holder, theirs = moved.get(name, (given, name))
            if from_id := holder.find(theirs.rpartition(".")[2]):
                way = CHANGED if is_cast or name in changed else SAME
                link(self._flows, [(from_id, way)], node.columns[name])
            elif name in ("errorMessage", "errorCode"):
                self._flows.constant(node.columns[name])
        self._conditions(component, node, inputs)

    def _conditions(self, component: Component, node: Node, inputs: list[Row]) -> None:
        given, other = self._node(inputs[0]), self._node(inputs[-1])
        scope = self._scope(inputs) | {"input_row": given}
        for cell in component.rows("CONDITIONS"):
            self._decides(given, cell["INPUT_COLUMN"], node, Role.FILTER)
            self._formula(cell.get("RVALUE", ""), scope, node.id, _FILTERS)
        if component.get("USE_ADVANCED") == "true":
            self._formula(component.get("ADVANCED_COND"), scope, node.id, _FILTERS)
        for cell in component.rows("UNIQUE_KEY"):
            if cell.get("KEY_ATTRIBUTE") == "true":
                self._decides(given, cell["SCHEMA_COLUMN"], node, Role.GROUP_BY)
        for cell in component.rows("JOIN_KEY"):
            self._decides(given, cell["INPUT_COLUMN"], node, Role.JOIN)
            self._decides(other, cell["LOOKUP_COLUMN"].rpartition(".")[2], node, Role.JOIN)

    def _formula(self, code: str, scope: Scope, to_id: str, way: Way = SAME) -> None:
        JAVA.add(self._flows, code, to_id, way, lambda each: self._inputs(scope, each, to_id))

    def _inputs(self, scope: Scope, reference: Reference, to_id: str) -> Uses:
        owner, *rest = (part.strip() for part in reference.name.split("."))
        if owner in scope and rest and (id := scope[owner].find(rest[0])):
            return [(id, reference.way)]
        if owner == "globalMap":
            self._flows.gap(to_id, "it reads globalMap, which is filled when the job runs")
        elif owner in scope or (not reference.is_call and re.fullmatch(r"row\d+", owner)):
            self._flows.gap(to_id, f"{reference.name} is not a column of its inputs")
        return []

    def _copy(self, given: Node, theirs: str, node: Node, ours: str) -> None:
        column = self._flows.column
        self._flows.edge(column(given, theirs), column(node, ours), Role.IDENTITY)

    def _decides(self, given: Node, name: str, node: Node, role: Role) -> None:
        self._flows.edge(self._flows.column(given, name), node.id, role)

    def _not_traced(self, component: Component, node: Node, inputs: list[Row]) -> None:
        for id in list(node.columns.values()) or [node.id]:
            self._flows.gap(id, f"what {component.name} does with its columns is not traced")
        for row in inputs:
            self._flows.reads(node, self._node(row))

    def _scope(self, rows: list[Row]) -> dict[str, Node]:
        return {row.name: self._node(row) for row in rows}

    def _node(self, row: Row) -> Node:
        return self._dataset(row.source, row.name, list(row.columns))

    def _dataset(self, component: Component, name: str, columns: list[str]) -> Node:
        path = (self._job.name, f"{component.name}.{name}")
        node = self._flows.outside(Kind.DATASET, "talend", *path)
        for column in columns:
            self._flows.column(node, column)
        return node

    def _job_node(self) -> Node:
        return self._flows.outside(Kind.JOB, "talend", self._job.name)


def _keys_and_written(output: Component, columns: list[str]) -> tuple[set[str], set[str]]:
    """The columns by which an output finds existing rows, and those whose values it stores."""
    action = output.get("DATA_ACTION") or "INSERT"
    options = output.rows("FIELD_OPTIONS") if output.get("USE_FIELD_OPTIONS") == "true" else []

    def ticked(box: str, default: set[str]) -> set[str]:
        return {c["SCHEMA_COLUMN"] for c in options if c.get(box) == "true"} if options else default

    if action == "DELETE":
        return ticked("DELETE_KEY", output.keys), set()
    inserted = set() if action == "UPDATE" else ticked("INSERTABLE", set(columns))
    if "UPDATE" not in action:
        return set(), inserted
    keys = ticked("UPDATE_KEY", output.keys)
    return keys, inserted | ticked("UPDATABLE", set(columns) - keys)
