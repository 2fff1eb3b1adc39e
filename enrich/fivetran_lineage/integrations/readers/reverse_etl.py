"""What the readers of reverse ETL tools share.

The fields of each object in a destination are a dataset, and the destination is an exposure that
shows them. So impact, personal data and policies reach it as they reach a dashboard.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.etl.databases import Database, system_of
from fivetran_lineage.integrations.readers.formulas.ways import CHANGED, HASHED, SAME, Way, link
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.ingest.inputs import files_of, on_its_own, refuse
from fivetran_lineage.io.files import read_json
from fivetran_lineage.io.responses import WRONG_SHAPE, Json
from fivetran_lineage.settings.ingest import IngestSource

#: By the name of each of an API's lists, its items.
Lists = dict[str, list[Json]]

_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
#: A batch's template gives each row a name of its own.
_LOOP = re.compile(r"\bfor\s+(\w+)\s+in\s+(?:rows|records)\b(?![.\[])")
_ROW = r"""(?<![\w.'"])(?:(?:%s)\b(?:\s*\[\s*(['"])(.+?)\1\s*\]|\.([\w-]+))?|(?:rows|records)\b)"""
_HASHED = re.compile(r"\{\{[^|]*(\|[^|]*)*\|\s*(sha1|sha256|md5)\s*-?\}\}")


class Rows(NamedTuple):
    """What a sync reads."""

    node: Node
    #: The table behind it, if it is a bare star over one whose columns are not known.
    behind_star: Node | None = None


def saved_lists(source: IngestSource, flows: Flows, names: Sequence[str], wanted: str) -> Lists:
    """From an object that has the lists by name, or from replies in files that are named so."""
    lists: Lists = {name: [] for name in names}
    #: By each list that was saved, whether its last page was.
    is_whole: dict[str, bool] = {}
    for path in files_of(source, ".json"):
        own = next((name for name in names if path.name.lower().startswith(name)), "syncs")
        # The other lists say what each sync's ids mean. Without one, made-up tables would be added.
        with on_its_own(flows, path) if own == "syncs" else _all_or_nothing(path, wanted):
            raw = read_json(path)
            replies = {n: raw[n] for n in names if isinstance(raw, dict) and n in raw} or {own: raw}
            for name, reply in replies.items():
                items = reply.get("data") if isinstance(reply, dict) else reply
                if not isinstance(items, list) or not all("id" in each for each in items):
                    refuse(path, wanted)
                lists[name] += items
                is_last = not (isinstance(reply, dict) and has_more(reply))
                is_whole[name] = is_last or is_whole.get(name, False)
    if "syncs" not in is_whole and not flows.faults:
        flows.faults.append(f"{source.path} has no list of syncs. Save that as syncs.json.")
    for name in (name for name in is_whole if not is_whole[name]):
        flows.faults.append(f"{source.path} lacks the last page of the {name}. Save every page.")
    return lists


@contextmanager
def _all_or_nothing(path: Path, wanted: str) -> Iterator[None]:
    try:
        yield
    except WRONG_SHAPE:
        refuse(path, wanted)


def has_more(reply: Json) -> bool:
    pages = reply.get("pagination") or {}
    return bool(reply.get("hasMore") or reply.get("next") or pages.get("next_page"))


def by_id(items: Iterable[Json]) -> dict[str, Json]:
    return {str(each["id"]): each for each in items}


def distinct_names(items: Mapping[str, Json]) -> dict[str, str]:
    """By id. Two destinations that have one name also have their ids in it."""
    # A destination has an activation for each source that feeds it.
    places = {
        id: (str(each.get("name") or id), (each.get("destination") or {}).get("id", id))
        for id, each in items.items()
    }
    counts = Counter(name for name, _ in set(places.values()))
    return {id: n if counts[n] == 1 else f"{n} ({place})" for id, (n, place) in places.items()}


class Tool:
    def __init__(self, source: IngestSource, flows: Flows) -> None:
        self.flows, self._source, self._system = flows, source, source.kind
        self._queries: dict[str, Rows] = {}

    def each_sync(self, syncs: Iterable[Json], add: Callable[[Json], None]) -> None:
        for sync in syncs:
            with on_its_own(self.flows, Path(f"The sync {sync['id']}")):
                add(sync)
                # With this kept, a later list that is empty is believed: the last sync is gone.
                self.flows.reading.state["had syncs"] = "yes"

    def database(self, connection: Json, settings: Json) -> Database:
        kind, name = str(connection.get("type") or ""), connection.get("name")
        system = "duckdb" if kind == "motherduck" else system_of(kind) or kind or None
        keys = ("database", "catalog", "project", "project_id")
        database = next((settings[key] for key in keys if isinstance(settings.get(key), str)), None)
        return Database(self.flows, self._source, system, name, database)

    def query(self, name: str, sql: str, database: Database) -> Rows:
        if name not in self._queries:
            node = self.flows.outside(Kind.DATASET, self._system, "models", name)
            database.query(sql, node)
            self._queries[name] = Rows(
                node, None if node.is_complete else database.behind_star(sql)
            )
        return self._queries[name]

    def untraced(self, name: str, why: str) -> Rows:
        node = self.flows.outside(Kind.DATASET, self._system, "models", name)
        self.flows.gap(node.id, why)
        return Rows(node)

    def sync(self, label: str, rows: Rows, destination: str, object: str) -> "Sync":
        flows, system = self.flows, self._system
        exposure = flows.outside(Kind.EXPOSURE, system, "destinations", destination)
        name = f"{destination} {object}"
        fields = flows.outside(Kind.DATASET, system, destination, object, name=name)
        flows.reads(fields, rows.node)
        flows.reads(exposure, fields)
        return Sync(flows, f"the sync {label}", rows, fields, exposure)


class Sync:
    """Sends some columns to the fields of one object in a destination."""

    def __init__(self, flows: Flows, label: str, rows: Rows, fields: Node, exposure: Node) -> None:
        self._flows, self._label, self._rows = flows, label, rows
        self._fields, self._exposure = fields, exposure
        #: The lower-case names of the columns that are known to be sent.
        self.sent: set[str] = set()

    def send(self, field: str, columns: Iterable[tuple[str, Way]]) -> None:
        """With no columns, the field gets a constant."""
        uses = [(self._column(name), way) for name, way in columns]
        link(self._flows, uses, self._field(field), self._label)

    def send_all(self, spelt: Callable[[str], str] = str) -> None:
        """Each column that has no field yet goes to one of its own name."""
        for name in [name for name in self._rows.node.columns if name.lower() not in self.sent]:
            self.send(spelt(name), [(name, SAME)])
        if not self._rows.node.is_complete:
            self.doubt("sends every column, and not all of them are known")

    def in_template(self, template: str) -> list[tuple[str, Way]]:
        """The columns that Liquid reads. One that takes a whole row reads them all."""
        uses, tags = [], _TAG.findall(template)
        row = _ROW % "|".join(["row", "record", *_LOOP.findall("".join(tags))])
        for tag in tags:
            way = HASHED if _HASHED.fullmatch(tag) else CHANGED
            for _, quoted, plain in re.findall(row, _LOOP.sub("", tag)):
                if not (quoted or plain or self._rows.node.is_complete):
                    self.doubt("has a template that reads whole rows")
                names = [quoted or plain] if quoted or plain else self._rows.node.columns
                uses += [(name, way) for name in names]
        return uses

    def match_on(self, column: str) -> None:
        """The tool tells rows apart by it."""
        self._flows.edge(self._column(column, is_sent=False), self._fields.id, Role.JOIN)

    def doubt(self, why: str, field: str | None = None) -> None:
        self._flows.gap(self._field(field) if field else self._fields.id, f"{self._label} {why}")

    def _field(self, name: str) -> str:
        id = self._flows.column(self._fields, name)
        self._flows.shows(self._exposure, id)
        return id

    def _column(self, name: str, is_sent: bool = True) -> str:
        flows, (node, table) = self._flows, self._rows
        self.sent.update([name.lower()] * is_sent)
        if table:
            ends = flows.column(table, name), flows.column(node, name)
            flows.edge(*ends, Role.IDENTITY, via_star=True)
        return flows.column(node, name)
