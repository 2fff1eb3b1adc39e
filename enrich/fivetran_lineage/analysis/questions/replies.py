"""Puts what the tools find in words. It says "nothing" only where no gap could hide something."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence

from fivetran_lineage.analysis.impact.model import Effect
from fivetran_lineage.analysis.questions.intents import Intent, Topic
from fivetran_lineage.analysis.questions.names import CONNECTION
from fivetran_lineage.analysis.questions.readings import Reading, Unread
from fivetran_lineage.analysis.questions.tools import Tools
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.model import Kind, Status
from fivetran_lineage.graph.roles import ROW_ROLES, Role
from fivetran_lineage.graph.walk import path_back, walk
from fivetran_lineage.io.responses import Json
from fivetran_lineage.io.wording import count, in_words, some_in_words
from fivetran_lineage.pii.classes import UNKNOWN

#: Of most lists. Dashboards, owners and origins are the point of an answer, and get more.
SHOWN, _SHOWN_IN_FULL, _LONGEST_LINE = 12, 30, 300
_SYNCED = (Kind.UPSTREAM, Kind.LANDED, Kind.SOURCE)
_OF_CONNECTIONS = (Topic.IMPACT, Topic.DOWN, Topic.COST, Topic.FRESHNESS)


class Replies:
    def __init__(self, tools: Tools) -> None:
        self._tools, self._index = tools.limited_to(sys.maxsize), tools.index
        self._graph = tools.index.graph

    def to(self, reading: Reading) -> list[str]:
        id = reading.subject.ids[0] if reading.subject else ""
        lines = [line for intent in reading.intents for line in self._to(intent, id, reading)]
        if id and reading.words and not id.startswith(CONNECTION):
            others = [
                self._index.name_of(i) for i in self._tools.names.namesakes(id, reading.words)
            ]
            if others:
                lines.append(f"If you meant {' or '.join(others[:SHOWN])}, ask by that name.")
        return lines

    def _to(self, intent: Intent, id: str, reading: Reading) -> Iterable[str]:
        other = reading.other.ids[0] if reading.other else ""
        is_connection = id.startswith(CONNECTION)
        if other.startswith(CONNECTION) and intent.topic == Topic.LINK and not is_connection:
            return self._link(other, id)
        if other.startswith(CONNECTION) or (
            is_connection and intent.topic not in (*_OF_CONNECTIONS, Topic.LINK)
        ):
            raise Unread("That is a whole connection. Name one of its tables.")
        only_shown, ids = intent.wants_dashboards, reading.subject.ids if reading.subject else []
        is_of_fields = intent.wants_columns and id in self._graph.tables
        is_of_values = intent.is_bare and id in self._graph.columns
        replies: dict[Topic, Callable[[], Iterable[str]]] = {
            Topic.IMPACT: lambda: self._impact(id, intent.change, other),
            Topic.UP: lambda: self._fields_behind(id) if is_of_fields else self._up(id),
            Topic.DOWN: lambda: self._down(id, only_shown),
            Topic.LINEAGE: lambda: [*self._up(id), *self._down(id, False)],
            Topic.LINK: lambda: self._link(id, other),
            Topic.PII: lambda: self._pii(id, reading.pii_class, only_shown),
            Topic.FRESHNESS: lambda: self._freshness(id, only_shown),
            Topic.COST: lambda: self._cost(id),
            Topic.GAPS: lambda: self._gaps(id),
            Topic.OWNER: lambda: self._owner(id),
            Topic.TESTS: lambda: self._tests(id),
            Topic.COLUMNS: lambda: self._columns(id),
            Topic.FILTERS: lambda: self._filters(id),
            Topic.UNUSED: lambda: self._unused(id),
            Topic.WHERE: lambda: _listed("These have that name", _ids(ids), _SHOWN_IN_FULL),
            Topic.ABOUT: lambda: [*self._about(id), *["I cannot see its values."] * is_of_values],
        }
        return replies[intent.topic]()

    def _kind(self, id: str) -> str:
        return self._graph.tables[self._index.table_id_of(id)].kind

    def _is_end(self, id: str) -> bool:
        table = self._graph.tables.get(id)
        return bool(table and table.kind == Kind.EXPOSURE and not self._index.all_readers(id))

    def _what(self, id: str) -> str:
        if column := self._graph.columns.get(id):
            return f"a column of type {column.data_type}" if column.data_type else "a column"
        kind = self._graph.tables[id].kind
        is_table = kind in (Kind.UPSTREAM, Kind.LANDED, Kind.EXTERNAL, Kind.LEFTOVER)
        return f"{'an' if kind[0] in 'eu' else 'a'} {kind}{' table' * is_table}"

    def _about(self, id: str) -> Iterator[str]:
        text = self._tools.metadata.description(id)
        yield f"`{id}` is {self._what(id)}. {_short(text, 1_000) or 'It has no description.'}"
        if id in self._graph.columns:
            edges = self._index.edges_into(id)
            formulas = (_short(edge.expression) for edge in edges if edge.expression)
            yield from _listed("Its SQL", formulas, counts=False)
            yield from _listed("It is made from", _ids(edge.from_id for edge in edges))
            yield from self._counts(
                [c for c in self._tools.trace(id)["constants"] if c["id"] == id]
            )
        else:
            yield from _listed("It reads", _ids(self._index.inputs_of(id)))
        if self._graph.tables[self._index.table_id_of(id)].owner:
            yield from self._owner(id)

    def _owner(self, id: str) -> Iterator[str]:
        owner = self._graph.tables[self._index.table_id_of(id)].owner
        yield f"The owner of `{id}` is {owner}." if owner else f"`{id}` has no owner on record."

    def _columns_in(self, id: str) -> list[str]:
        table, index = self._graph.tables[id], self._index
        is_shown = table.kind == Kind.EXPOSURE
        return [c[0] for c in (index.columns_used_by(table) if is_shown else index.columns_of(id))]

    def _its_columns(self, id: str) -> str:
        is_shown = self._graph.tables[id].kind == Kind.EXPOSURE
        return f"The columns {'that may be in' if is_shown else 'of'} `{id}`"

    def _columns(self, id: str) -> Iterator[str]:
        columns = self._columns_in(table := self._index.table_id_of(id))
        yield from _listed(self._its_columns(table), _ids(columns), 2 * _SHOWN_IN_FULL)
        if not columns:
            yield f"The columns of `{table}` are unknown."

    def _filters(self, id: str) -> Iterator[str]:
        """It gives the conditions, since a "yes" would need to know what their values mean."""
        table, formulas = self._index.table_id_of(id), self._tools.metadata.formulas
        if computed := id != table and formulas.of(id):
            yield f"`{id}`: {_short(computed.formula, 1_000)}"
        elif rows := formulas.rows_of(table):
            yield f"The rows of `{table}` are taken from {_short(rows, 1_000)}."
        behind = dict.fromkeys([table, *self._index.upstream_tables(table)])
        edges = [
            e for each in behind for e in self._index.edges_into(each) if e.role == Role.FILTER
        ]
        filters = (f"`{e.to_id}`: {_short(e.expression) or f'on `{e.from_id}`'}" for e in edges)
        yield from _listed(f"The filters in `{table}` and before it", filters, _SHOWN_IN_FULL)
        if not edges:
            yield f"No filter is known in `{table}` or before it."
        yield "A join may leave rows out too."
        yield from _not_traced(self._tools.gaps(table)["gaps"])

    def _unused(self, id: str) -> Iterator[str]:
        index, table = self._index, self._index.table_id_of(id)
        if self._is_end(table) or not index.columns_of(table):
            raise Unread(f"The columns of {index.name_of(table)} are unknown.")
        self._tools.metadata.view.require_known_readers(table)
        unread = [
            column
            for column, *_ in index.columns_of(table)
            if all(edge.role == Role.UNUSED for edge in index.edges_from(column))
            and all(reader.kind == Kind.TEST for reader in index.all_readers(column))
        ]
        yield from _listed(
            f"Nothing is known to use these columns of `{table}`", _ids(unread), 2 * _SHOWN_IN_FULL
        )
        if not unread:
            yield f"Each column of `{table}` is read."
            return
        shown = (self._owned(e.table_id) for column in unread for e in index.exposures_of(column))
        yield from _listed("These read the table, and do not say which columns", shown)
        traces = (self._tools.trace(column, down=True) for column in unread)
        yield from _not_traced(gap for found in traces for gap in found["gaps"])

    def _tests(self, id: str) -> Iterator[str]:
        within = (id, *(column.column_id for column in self._index.columns_of(id)))
        tests = [test[0] for each in within for test in self._index.readers_of(each, Kind.TEST)]
        yield from _listed(f"These tests read `{id}`", _ids(tests))
        if not tests:
            yield f"No test is known to read `{id}`."

    def _up(self, id: str) -> Iterator[str]:
        found = self._tools.trace(id)
        yield f"`{id}` is {self._what(id)}. {_short(found['description'])}".rstrip()
        constants, conditions = found.get("constants", []), found.get("conditions", [])
        apart = {id, *conditions, *(each["id"] for each in constants)}
        origins = [each for each in found["origins"] if each not in apart]
        on_the_way = {*found.get("tables", ()), *(edge["to"] for edge in found.get("edges", ()))}
        landings = {each: self._landings(each, on_the_way) for each in (*origins, *conditions)}
        for heading, ids in (("It comes from", origins), ("Its conditions come from", conditions)):
            items = (", which lands in ".join(_ids([each, *landings[each][:1]])) for each in ids)
            yield from _listed(heading, items, _SHOWN_IN_FULL)
        yield from self._counts(constants)
        if id in self._graph.tables:
            direct = [each for each in self._index.inputs_of(id) if each not in origins]
            yield from _listed("It reads directly", _ids(direct), _SHOWN_IN_FULL)
            named = {*direct, *origins, *(each for ids in landings.values() for each in ids[:1])}
            yield from _listed("On the way", _ids(t for t in found["tables"] if t not in named))
        else:
            edges = found["edges"]
            if edges and (computed := self._tools.metadata.formulas.of(id)):
                yield f"In full: {_short(computed.formula, 1_000)}"
            yield from _listed("It reads directly", _ids(e["from"] for e in edges if e["to"] == id))
            steps = (f"`{e['to']}` is {_short(e['expression'])}" for e in edges if e["expression"])
            yield from _listed("On the way", steps)
        if not (origins or conditions or constants or found["gaps"]):
            yield "Its data enters the graph here: nothing that leads to it is known."
        yield from _not_traced(found["gaps"])

    def _fields_behind(self, id: str) -> Iterable[str]:
        behind = walk(self._columns_in(id), lambda c: (e[0] for e in self._index.edges_into(c)))
        columns = filter(None, map(self._graph.columns.get, sorted(behind)))
        if not (origins := [c.column_id for c in columns if c.status == Status.ORIGIN]):
            return self._up(id)
        found = _listed(f"{self._its_columns(id)} come from", _ids(origins), 2 * _SHOWN_IN_FULL)
        return [*found, *_not_traced(self._tools.gaps(id)["gaps"])]

    def _landings(self, id: str, among: set[str]) -> list[str]:
        """Where another system's table or field is in the warehouse."""
        readers = (reader.table_id for reader in self._index.all_readers(id))
        copies = (*readers, *(edge.to_id for edge in self._index.edges_from(id)))
        return [each for each in copies if each in among and "://" in id and "://" not in each]

    def _counts(self, constants: Sequence[Json]) -> Iterator[str]:
        for each in constants[:SHOWN]:
            tables = in_words(_ids(each["over"]))
            what = f"is taken over the rows of {tables}" if tables else "reads no column"
            yield f"`{each['id']}` {what}. {_short(each['formula'])}".rstrip()

    def _down(self, id: str, only_shown: bool) -> Iterator[str]:
        if id.startswith(CONNECTION):
            yield from self._impact(id, "drop", "")
            return
        if self._is_end(id):  # Who reads a dashboard is not recorded.
            yield f"`{id}` is an exposure, where the graph ends."
            yield from self._owner(id)
            return
        found, tables = self._tools.trace(id, down=True), self._graph.tables
        edges, gaps = found.get("edges", []), found["gaps"]
        readers = [each.table_id for each in self._index.all_readers(id)]
        if not (edges or readers or found["exposures"] or gaps):
            yield f"Nothing reads `{id}`."
            return
        shown = [self._owned(each) for each in found["exposures"]]
        yield from _listed(f"`{id}` reaches these dashboards and other exposures", shown, 60)
        if not shown:
            yield f"`{id}` reaches no dashboard or other exposure{' that is known' * bool(gaps)}."
        if not only_shown:
            if id in tables:
                fed = [t + " (directly)" * (t[1:-1] in readers) for t in _ids(found["tables"])]
                yield from _listed("It feeds", fed, _SHOWN_IN_FULL)
            else:
                yield from self._uses(edges, found["tables"])
            tests = (each for each in readers if tables[each].kind == Kind.TEST)
            yield from _listed("These tests read it", _ids(tests))
        yield from _not_traced(gaps)

    def _uses(self, edges: Sequence[Json], reached: Sequence[str]) -> Iterator[str]:
        columns = [e["to"] for e in edges if e["to"] in self._graph.columns]
        yield from _listed("It feeds", _ids(columns), _SHOWN_IN_FULL)
        rows = (f"`{e['to']}` ({e['role']})" for e in edges if e["role"] in ROW_ROLES)
        yield from _listed("It decides the rows of", rows)
        named = {self._index.table_id_of(e["to"]) for e in edges}
        yield from _listed("It also reaches", _ids(t for t in reached if t not in named))
        unused = (e["to"] for e in edges if e["role"] == Role.UNUSED)
        yield from _listed(
            "These name it in their SQL, but do not use it in their result", _ids(unused)
        )

    def _owned(self, id: str) -> str:
        table = self._graph.tables[id]
        return f"`{id}` ({table.name}, {f'owned by {table.owner}' if table.owner else 'no owner'})"

    def _impact(self, id: str, change: str, target: str) -> Iterator[str]:
        kind, _, to = change.partition(":")
        is_synced = not id.startswith(CONNECTION) and self._kind(id) in _SYNCED
        if kind == "stop":  # Fivetran leaves in the warehouse what it no longer syncs.
            kind, change = ("stop", "values") if is_synced else ("drop", "drop")
        elif kind == "retype" and not to:
            yield "What breaks depends on the new type. Add it, as in 'to varchar'."
            kind = change = "values"
        found = self._tools.impact(id, change)
        affected, gaps = found["affected"], found["gaps"]
        if id.startswith(CONNECTION):
            yield f"If the connection {id.removeprefix(CONNECTION)} stops syncing:"
        elif kind == "stop":
            yield f"If `{id}` stops syncing, it stays in the warehouse and gets no new data:"
        elif kind == "values":
            yield f"If the values of `{id}` change:"
        else:
            yield f"If you {kind} `{id}`{f' to {to}' * bool(to)}:"
        if target:
            table = self._index.table_id_of(target)
            effect = next((_effect(each) for each in affected if each["id"] == table), None)
            yield effect or f"No effect on `{table}` is {'known' if gaps else 'found'}."
        sure = [each for each in affected if each["effect"] != Effect.UNKNOWN]
        shown = [each for each in sure if each["kind"] == Kind.EXPOSURE]
        yield from _listed("Dashboards and other exposures", map(_effect, shown), _SHOWN_IN_FULL)
        others = sorted((e for e in sure if e not in shown), key=lambda e: e["kind"] == Kind.TEST)
        yield from _listed("Tables, metrics and tests", map(_effect, others), 20)
        unknown = [each for each in affected if each["effect"] == Effect.UNKNOWN]
        unknown.sort(key=lambda each: each["kind"] != Kind.EXPOSURE)
        yield from _listed("Unknown", [*map(_effect, unknown), *map(_gap, gaps)])
        yield from self._warnings(affected, found["owners"])
        if not affected and not gaps:
            is_read = self._index.edges_from(id) or self._index.all_readers(id)
            yield "Nothing is affected." if is_read else f"Nothing reads `{id}`."
        elif not shown and not unknown and not gaps:
            yield "It reaches no dashboard or other exposure."

    def _warnings(self, affected: Sequence[Json], owners: Sequence[Json]) -> Iterator[str]:
        def about(ids: Sequence[str]) -> str:
            first = sorted(ids, key=lambda id: self._graph.tables[id].kind != Kind.EXPOSURE)
            return _some([self._graph.tables[id].name for id in first])

        warned = (f"{each['owner']}, about {about(each['ids'])}" for each in owners)
        yield from _listed("Warn", warned, _SHOWN_IN_FULL, counts=False)
        if unowned := [e["id"] for e in affected if not e["owner"] and e["kind"] != Kind.TEST]:
            yield f"No owner is on record for {about(unowned)}."

    def _link(self, one: str, other: str) -> Iterator[str]:
        """It says which feeds which, since a "yes" would depend on the way that was asked."""
        doubts: list[str] = []
        for source, target in ((one, other), (other, one)):
            if target.startswith(CONNECTION):
                continue
            name = source.removeprefix(CONNECTION)
            name = f"`{name}`" if name == source else f"The connection {name}"
            if path := self._path(source, target):
                way = f", by way of {in_words(_ids(path[1:-1][:SHOWN]))}" if path[2:] else ""
                yield f"{name} feeds `{target}`{way}."
                return
            found, table = self._tools.impact(source, "values"), self._index.table_id_of(target)
            doubts += map(_gap, found["gaps"])
            for each in (each for each in found["affected"] if each["id"] == table):
                if each["effect"] == Effect.UNKNOWN:
                    doubts.append(_effect(each))
                else:
                    what = "feeds" if table == target else "affects the table of"
                    yield f"{name} {what} `{target}`: {_short(each['reason'])}."
                    if table != target:
                        yield "Its values are not known to flow into that column."
                    return
        names = f"`{one.removeprefix(CONNECTION)}` and `{other}`"
        yield f"Of {names}, neither {'is known to feed' if doubts else 'feeds'} the other."
        yield from _listed("Unknown", doubts)

    def _path(self, source: str, target: str) -> list[str]:
        index = self._index
        if target in self._graph.columns:
            parents = walk([target], lambda id: (edge.from_id for edge in index.edges_into(id)))
            ends = (id for id in parents if id != target and source in (id, index.table_id_of(id)))
        else:
            parents = walk([target], index.inputs_of)
            ends = (id for id in parents if id == source != target)
        return next((path_back(parents, id) for id in ends), [])

    def _pii(self, id: str, pii_class: str, only_shown: bool) -> Iterator[str]:
        found = self._tools.pii(id, pii_class)
        rows, gaps = found["columns"], found["gaps"]
        held = {r["column_id"]: f"`{r['column_id']}` ({_class(r)})" for r in rows}
        yield self._pii_verdict(id, pii_class, found)
        held.pop(id, None)
        pairs = ((exposure, row["column_id"]) for row in rows for exposure in row["exposures"])
        shown = [
            f"{self._owned(exposure)} reads the table of {_some(_ids(c for _, c in read))}"
            for exposure, read in sorted(grouped(pairs, lambda pair: pair[0]).items())
        ]
        yield from _listed("It reaches these dashboards and other exposures", shown, _SHOWN_IN_FULL)
        if rows and not shown:
            yield "No dashboard or other exposure is known to read it there."
        if not only_shown:
            inside = [text for each, text in held.items() if "://" not in each]
            heading = "It flows to" if id in self._graph.columns else "In the warehouse"
            yield from _listed(heading, inside, _SHOWN_IN_FULL)
            outside = [text for each, text in held.items() if "://" in each]
            yield from _listed("In other systems", outside)
        yield from _not_traced(gaps)

    def _pii_verdict(self, id: str, pii_class: str, found: Json) -> str:
        rows, where = found["columns"], f" in `{id}`" * bool(id)
        what = "personal data" + f" of the class {pii_class}" * bool(pii_class)
        if id in self._graph.columns:
            own = next((row for row in rows if row["column_id"] == id), None)
            if own and own["pii_class"] != UNKNOWN:
                return f"`{id}` holds personal data ({_class(own)})."
            if own or found["gaps"]:
                return f"It is unknown whether `{id}` holds personal data."
            return f"`{id}` is not classed as personal data, and none flows into it."
        if rows:
            outside = len(rows) - found["in_warehouse"]
            split = f": {found['in_warehouse']:,} in the warehouse and {outside:,} in other systems"
            verb = "hold" if rows[1:] else "holds"
            return f"{count(len(rows), 'column')}{where} {verb} {what}{split * bool(outside)}."
        if found["gaps"] or (id and not self._columns_in(id)):
            return (
                f"It is unknown whether there is {what}{where}. The columns that could be traced "
                "hold none."
            )
        return f"No column{where} is classed as {what}, and none flows there."

    def _freshness(self, id: str, only_shown: bool) -> Iterator[str]:
        found = self._tools.freshness(id)
        rows, unknown = found["tables"], found["unknown"]
        if only_shown and not id:
            rows = [row for row in rows if self._graph.tables[row["id"]].kind == Kind.EXPOSURE]
        stale = [
            f"`{row['id']}`, since {row['stale_since'] or 'before the log begins'}: {row['reason']}"
            for row in rows
            if row["reason"]
        ]
        yield from _listed("Stale", stale)
        synced = min((row["last_synced_at"] for row in rows if row["last_synced_at"]), default=None)
        name = f"`{found['id']}`".replace(f"`{CONNECTION}", "the connection `")
        if not stale and id and (unknown or not synced):
            yield f"It is unknown whether {name} is stale."
        elif not stale and id:
            yield f"By Fivetran's log, {name} is not stale."
        elif not stale and not any(
            f.last_synced_at for f in self._tools.metadata.freshness.values()
        ):
            yield "It is unknown what is stale, since no sync is on record."
            return
        elif not stale:
            what = "No dashboard" if only_shown else "Nothing"
            yield (
                f"{what} is stale by Fivetran's "
                f"log{', but the log does not cover everything' * bool(unknown)}."
            )
        if id and synced:
            yield (
                f"Of the tables that feed it, the least recently synced was synced at {synced} UTC."
            )
        yield from _listed("No sync is on record for", _ids(unknown))

    def _cost(self, id: str) -> Iterator[str]:
        found = self._tools.cost(id.removeprefix(CONNECTION))
        items = [
            f"`{name}`: {rows:,.0f} paid MAR" + ("" if spend is None else f", about ${spend:,.2f}")
            for name, rows, spend in (each.values() for each in found["costs"])
        ]
        behind = f", for the tables behind `{found['id']}`" if found["id"] else ""
        yield from _listed(f"Fivetran's usage in {found['month']}{behind}", items, counts=False)
        if not items:
            yield "The cost is unknown, since Fivetran reports no usage for that."

    def _gaps(self, id: str) -> Iterator[str]:
        gaps = self._tools.gaps(id)["gaps"]
        where = f" in `{id}` or upstream of it" * bool(id)
        yield from _listed(f"Not traced{where}", map(_gap, gaps), _SHOWN_IN_FULL)
        if not gaps:
            yield f"Everything{where} was traced."


def _listed(
    heading: str, items: Iterable[str], most: int = SHOWN, counts: bool = True
) -> Iterator[str]:
    if unique := list(dict.fromkeys(items)):
        yield f"{heading}{f' ({len(unique):,})' * (counts and len(unique) > 3)}:"
        yield from (f"- {item}" for item in unique[:most])
    if unique[most:]:
        yield f"- and {len(unique) - most:,} more"


def _some(names: Sequence[str]) -> str:
    return some_in_words(names, 3)


def _ids(ids: Iterable[str]) -> list[str]:
    return [f"`{id}`" for id in ids]


def _short(text: str | None, most: int = _LONGEST_LINE) -> str:
    line = " ".join((text or "").split())
    return line if len(line) <= most else f"{line[:most]}…"


def _effect(each: Json) -> str:
    return f"{each['effect']}: `{each['id']}`, since {_short(each['reason'])}"


def _gap(gap: Json) -> str:
    return f"`{gap['subject']}`: {_short(gap['reason'])}"


def _not_traced(gaps: Iterable[Json]) -> Iterator[str]:
    return _listed("Not traced, so there may be more", map(_gap, gaps))


def _class(row: Json) -> str:
    return f"{row['pii_class']}, {row['pii_handling']}"
