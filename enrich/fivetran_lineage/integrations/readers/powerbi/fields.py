"""The names that a model offers to formulas and reports, and which model a report means."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

from fivetran_lineage.integrations.readers.formulas.ways import Uses
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.ingest.reading import Reading
from fivetran_lineage.integrations.readers.powerbi.connectors import settings_in
from fivetran_lineage.io.responses import Json

#: In a reading's state, each of its models, for the reports of other sources.
_MODEL = "model "
_WORKSPACE = re.compile(r"powerbi://[^/]+/v1\.0/[^/]+/([^?]+)", re.IGNORECASE)


@dataclass
class Fields:
    """Every key is in lower case, but the functions', which are in capitals."""

    tables: dict[str, Node] = field(default_factory=dict)
    measures: dict[str, str] = field(default_factory=dict)
    #: By `level_key`.
    levels: dict[str, str] = field(default_factory=dict)
    functions: dict[str, str] = field(default_factory=dict)
    #: What a calculation group's items read, by the column that picks one.
    items: dict[str, Uses] = field(default_factory=dict)
    #: The loaded columns of dates.
    dates: list[str] = field(default_factory=list)

    def find(self, table: str, name: str) -> str | None:
        node = self.tables.get(table.lower())
        return node.find(name) if node else None


def level_key(table: str, hierarchy: str, level: str) -> str:
    return json.dumps([table, hierarchy, level]).lower()


class Address(NamedTuple):
    """What is known of which model one is, or of which a connection means."""

    name: str | None = None
    workspace: str | None = None
    ids: tuple[str, ...] = ()

    def __str__(self) -> str:
        name = self.name or next(iter(self.ids), "(not named)")
        return f"{name} of the workspace {self.workspace}" if self.workspace else name


def address_of(connection: Json) -> Address:
    """Of a report's `byConnection`, or of an entry in a .pbix's Connections."""
    given = {key.lower(): value for key, value in connection.items()}
    settings = settings_in(given.get("connectionstring") or "")
    name = settings.get("initial catalog") or settings.get("catalog") or settings.get("database")
    ids = (settings.get("semanticmodelid"), given.get("pbimodeldatabasename"))
    server = settings.get("data source") or settings.get("datasource")
    return Address(name, workspace_of(server), tuple(filter(None, ids)))


def workspace_of(server: str | None) -> str | None:
    found = _WORKSPACE.match(server or "")
    return unquote(found[1]).rstrip("/") if found else None


class Models:
    """Those of this source, and then those that other sources gave."""

    def __init__(self, flows: Flows) -> None:
        self._flows = flows
        self._own: list[tuple[Address, Callable[[], Fields]]] = []
        self._earlier = flows.reading.take(_MODEL)

    def add(self, id: str, address: Address, fields: Fields) -> None:
        self._own.append((address, lambda: fields))
        tables = {name: node.id for name, node in fields.tables.items()}
        saved = [address, tables, fields.measures, fields.levels]
        self._flows.reading.state[_MODEL + id] = json.dumps(saved)

    def keep(self, id: str) -> None:
        """For a model that cannot be read this time."""
        if id in self._earlier:
            self._flows.reading.state.setdefault(_MODEL + id, self._earlier[id])

    def finish(self) -> None:
        if self._flows.faults:
            for id in self._earlier:
                self.keep(id)

    def find(self, wanted: Address) -> Fields | str:
        """A text says why there is none."""
        others = dict(each for reading in self._flows.others for each in self._saved(reading))
        models = self._own + [
            model for id, model in others.items() if id not in self._flows.reading.state
        ]
        # The service writes a model's id where its name would be.
        ids = {each.lower() for each in (*wanted.ids, wanted.name or "")}
        found = [model for model in models if ids & set(map(str.lower, model[0].ids))]
        if not found:
            found = [model for model in models if _may_be(model[0], wanted)]
            placed = [model for model in found if model[0].workspace and wanted.workspace]
            found = placed or found
        if len(found) == 1:
            return found[0][1]()
        if found:
            return f"its model is {wanted}, and {len(found)} models may be that one"
        self._flows.awaits_others = True
        return f"its model, {wanted}, was not read. Ingest that model, and then this again"

    def _saved(
        self, reading: Reading
    ) -> Iterator[tuple[str, tuple[Address, Callable[[], Fields]]]]:
        def fields(tables: Mapping[str, str], measures: Json, levels: Json) -> Fields:
            known = {name: id for name, id in tables.items() if id in reading.graph.tables}
            nodes = self._flows.borrow(reading.graph, known.values())
            return Fields(dict(zip(known, nodes, strict=True)), measures, levels)

        for key, saved in reading.state.items():
            if key.startswith(f"{_MODEL}powerbi://"):
                (name, workspace, ids), *rest = json.loads(saved)
                yield key, (Address(name, workspace, tuple(ids)), partial(fields, *rest))


def _may_be(model: Address, wanted: Address) -> bool:
    """Only a scan knows a model's workspace. It knows its id too, and that did not match."""
    if (model.name or "").lower() != (wanted.name or "").lower():
        return False
    if not model.workspace:
        return True
    return (
        not wanted.ids and model.workspace.lower() == (wanted.workspace or model.workspace).lower()
    )
