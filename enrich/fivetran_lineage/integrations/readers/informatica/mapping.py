"""Follows a mapping's ports. Each transformation is a dataset of its output ports."""

from xml.etree.ElementTree import Element

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.etl.language import Reference
from fivetran_lineage.integrations.readers.formulas.ways import (
    CHANGED,
    SAME,
    WINDOW,
    Uses,
    Way,
    link,
)
from fivetran_lineage.integrations.readers.informatica.export import Run, Step, name_of
from fivetran_lineage.integrations.readers.informatica.language import LANGUAGE, is_keyword
from fivetran_lineage.integrations.readers.informatica.tables import Tables
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.settings.ingest import IngestSource

_CONDITIONS = {
    "filter condition": Role.FILTER,
    "update strategy expression": Role.FILTER,
    "join condition": Role.JOIN,
    "lookup condition": Role.JOIN,
}
_PORT_ROLES = {"GROUPBY": Role.GROUP_BY, "RANKPORT": Role.SORT}
_BORDERS = ("input transformation", "output transformation")


class Mapping:
    def __init__(self, run: Run, source: IngestSource, flows: Flows) -> None:
        self._run, self._flows = run, flows
        self._tables = Tables(run, source, flows)
        self._connected = set(run.feeds.values())
        self._ports = {
            key: {name_of(port).lower(): port for port in step.ports}
            for key, step in run.steps.items()
        }
        self._nodes: dict[str, Node] = {}

    def add(self) -> None:
        for key, step in self._run.steps.items():
            if step.type == "target definition":
                self._target(key, step)
            elif step.type != "source definition" and step.definition is not None:
                self._transformation(step)
            self._scripts(step)

    def _target(self, key: str, step: Step) -> None:
        flows, table = self._flows, self._tables.of(step)
        names = {name_of(each).lower(): name_of(each) for each in step.children("TARGETFIELD")}
        for name in (port for owner, port in self._run.feeds if owner == key):
            for from_id in self._fed(key, name):
                flows.edge(from_id, flows.column(table, names.get(name, name)), Role.IDENTITY)
        if step.setting("update override"):
            flows.gap(table.id, f"the update override of {step.name} is not traced")

    def _scripts(self, step: Step) -> None:
        for sql in filter(None, (step.setting("pre sql"), step.setting("post sql"))):
            job = self._flows.outside(Kind.JOB, "informatica", *self._run.path)
            self._tables.database(step).run(self._tables.sql(sql, job), job)

    def _transformation(self, step: Step) -> None:
        flows, node = self._flows, self._node(step)
        if step.type == "source qualifier" and step.setting("sql query"):
            names = [name_of(p) for p in step.ports if self._is_used(step, p)]
            sql = self._tables.sql(step.setting("sql query"), node)
            self._tables.querying(step).fill(sql, node, names)
            return
        if step.type == "source qualifier":
            self._qualifier_conditions(step, node)
        if step.type.startswith("lookup"):
            self._lookup(step, node)
        for port in step.ports:
            if _is(port, "OUTPUT", "VARIABLE") or step.type in _BORDERS:
                self._port(step, port, flows.column(node, name_of(port)))
            if role := _PORT_ROLES.get(port.get("EXPRESSIONTYPE", "")):
                link(flows, [(id, Way(role)) for id in self._value(step, port)], node.id)
        for port in self._distinct_ports(step):
            link(flows, [(id, Way(Role.GROUP_BY)) for id in self._value(step, port)], node.id)
        for name, role in _CONDITIONS.items():
            self._formula(step, step.setting(name), node.id, Way(role))
        if step.type == "router":
            for group in step.children("GROUP"):
                self._formula(step, group.get("EXPRESSION", ""), node.id, Way(Role.FILTER))

    def _distinct_ports(self, step: Step) -> list[Element]:
        """A sorter compares all its ports. A qualifier selects only those that lead on."""
        if step.setting("distinct", "select distinct").upper() != "YES":
            return []
        return [port for port in step.ports if step.type == "sorter" or self._is_used(step, port)]

    def _is_used(self, step: Step, port: Element) -> bool:
        return (step.key, name_of(port).lower()) in self._connected

    def _port(self, step: Step, port: Element, id: str) -> None:
        flows, name = self._flows, name_of(port).lower()
        if _is(port, "LOOKUP"):
            return
        if _is(port, "INPUT") or step.type in _BORDERS:
            link(flows, [(each, SAME) for each in self._fed(step.key, name)], id)
        elif port.get("EXPRESSIONTYPE") == "RANKINDEX":
            keys = (each for each in step.ports if each.get("EXPRESSIONTYPE") in _PORT_ROLES)
            link(flows, [(i, WINDOW) for k in keys for i in self._value(step, k)], id)
        elif step.type.startswith("sequence") or _is(port, "GENERATED"):
            flows.constant(id)
        elif port.get("EXPRESSION"):
            self._formula(step, port.get("EXPRESSION", ""), id, SAME)
        elif origins := _origins(step, port):
            fed = (each for origin in origins for each in self._fed(step.key, origin.lower()))
            link(flows, [(each, SAME) for each in fed], id)
        elif step.type in ("expression", "aggregator"):
            flows.gap(id, "its expression is empty")
        else:
            flows.gap(id, f"what this {step.get('TEMPLATENAME') or step.type} does is not traced")

    def _qualifier_conditions(self, step: Step, node: Node) -> None:
        names = [each.get("NAME") or each.name for each in self._tables.sources(step)]
        join, where = step.setting("user defined join"), step.setting("source filter")
        if names[1:] and not join:
            self._flows.gap(node.id, "it joins its sources by their keys, which are not traced")
        if not names or not (join or where):
            return
        tables = ", ".join(names)
        if join.startswith("{"):
            tables, _, join = join[1:].partition("}")
        tests = [f"({each}\n)" for each in (join, where) if each.strip()]
        sql = f"select 1 from {tables}"
        if tests:
            sql += f" where {' and '.join(tests)}"
        self._tables.querying(step).fill(self._tables.sql(sql, node), node, [])

    def _lookup(self, step: Step, node: Node) -> None:
        flows, tables = self._flows, self._tables
        names = [name_of(port) for port in step.ports if _is(port, "LOOKUP")]
        if sql := step.setting("lookup sql override"):
            # The query holds only the ports that are returned or compared.
            compared = LANGUAGE.references(step.setting("lookup condition")) or ()
            wanted = {each.name.lower() for each in compared}
            wanted |= {name_of(p).lower() for p in step.ports if _is(p, "OUTPUT", "RETURN")}
            names = [name for name in names if name.lower() in wanted]
            tables.database(step).fill(tables.sql(sql, node), node, names, by_name=True)
            return
        table = tables.of(step)
        for name in names:
            flows.edge(flows.column(table, name), flows.column(node, name), Role.IDENTITY)
        if where := step.setting("lookup source filter"):
            database, name = tables.database(step), step.setting("lookup table name")
            database.define(name, table, names)
            database.fill(tables.sql(f"select 1 from {name} where {where}", node), node, [])

    def _formula(self, step: Step, text: str, to_id: str, way: Way) -> None:
        LANGUAGE.add(self._flows, text, to_id, way, lambda each: self._inputs(step, each, to_id))

    def _inputs(self, step: Step, reference: Reference, to_id: str) -> Uses:
        name, way = reference.name.lower(), reference.way
        port = self._ports[step.key].get(name)
        if name.startswith(":lkp."):
            ids = self._returned(step.prefix.lower() + name.removeprefix(":lkp."))
            if not ids:
                self._flows.gap(to_id, f"the return port of {reference.name} is not in the export")
            return [(id, way.then(CHANGED)) for id in ids]
        if name.startswith(":") or (reference.is_call and name == "lookup"):
            self._flows.gap(to_id, f"it calls {reference.name}, whose body is not traced")
        elif port is not None and not reference.is_call:
            return [(id, way) for id in self._value(step, port)]
        elif not reference.is_call and not is_keyword(name):
            self._flows.gap(to_id, f"{reference.name} is not a port of {step.name}")
        return []

    def _returned(self, key: str) -> list[str]:
        lookup = self._run.steps.get(key)
        if not lookup:
            return []
        ports = [port for port in lookup.ports if _is(port, "RETURN")]
        return [self._flows.column(self._node(lookup), name_of(port)) for port in ports]

    def _value(self, step: Step, port: Element) -> list[str]:
        """The column that a port's name means within its own step."""
        if _is(port, "INPUT") and not _is(port, "LOOKUP"):
            return self._fed(step.key, name_of(port).lower())
        return [self._flows.column(self._node(step), name_of(port))]

    def _fed(self, key: str, name: str) -> list[str]:
        """The column that is connected to a port. With none, the port is null."""
        if (key, name) not in self._run.feeds:
            return []
        owner, port = self._run.feeds[key, name]
        step = self._run.steps.get(owner) or Step(owner, "", None, {})
        node = self._node(step)
        if known := node.find(port):
            return [known]
        fields = step.ports or step.children("SOURCEFIELD")
        spelled = next((name_of(each) for each in fields if name_of(each).lower() == port), port)
        id = self._flows.column(node, spelled)
        if step.definition is None and step.type != "source definition":
            self._flows.gap(id, f"the definition of {step.name} is not in the export")
        return [id]

    def _node(self, step: Step) -> Node:
        if step.key not in self._nodes:
            self._nodes[step.key] = (
                self._tables.of(step)
                if step.type == "source definition"
                else self._flows.outside(Kind.DATASET, "informatica", *self._run.path, step.name)
            )
        return self._nodes[step.key]


def _is(port: Element, *kinds: str) -> bool:
    return any(kind in port.get("PORTTYPE", "").upper() for kind in kinds)


def _origins(step: Step, port: Element) -> list[str]:
    """The input ports that a router, a normalizer or a union copies to an output port."""
    inputs = [each for each in step.ports if _is(each, "INPUT")]
    if step.type == "router":
        return [port.get("REF_FIELD", "")] if port.get("REF_FIELD") else []
    if step.type == "normalizer" and (field := port.get("REF_SOURCE_FIELD")):
        return [name_of(each) for each in inputs if each.get("REF_SOURCE_FIELD") == field]
    if "union" not in (step.type + step.get("TEMPLATENAME")).lower():
        return []
    pairs = step.children("FIELDDEPENDENCY")
    if listed := [p.get("INPUTFIELD", "") for p in pairs if p.get("OUTPUTFIELD") == name_of(port)]:
        return listed
    at = [each for each in step.ports if _is(each, "OUTPUT")].index(port)
    groups = dict.fromkeys(each.get("GROUP") for each in inputs)
    members = ([name_of(each) for each in inputs if each.get("GROUP") == g] for g in groups)
    return [name for names in members for name in names[at : at + 1]]
