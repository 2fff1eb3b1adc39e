"""The read-only tools of `lineage ask` and `lineage mcp`. A model reads their docstrings."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import cache, cached_property, partial

from fivetran_lineage.analysis.impact.model import Change, ChangeType, Effect
from fivetran_lineage.analysis.impact.of_named_change import impact_of
from fivetran_lineage.analysis.impact.spread import Spread
from fivetran_lineage.analysis.metadata import ProjectMetadata
from fivetran_lineage.analysis.questions.names import CONNECTION, Names
from fivetran_lineage.analysis.questions.search import Search
from fivetran_lineage.analysis.trace import walk
from fivetran_lineage.fivetran import spending
from fivetran_lineage.graph.model import CUT_OFF, Gap, Kind, Status
from fivetran_lineage.graph.reach import downstream_columns
from fivetran_lineage.graph.roles import VALUE_ROLES
from fivetran_lineage.graph.walk import walk as reach
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.responses import Json
from fivetran_lineage.pii import carries_data
from fivetran_lineage.pii.classes import CLASSES, UNKNOWN

NAMES = ("search", "trace", "impact", "pii", "freshness", "cost", "gaps")
#: The tables whose rows are loaded, and not built.
_LOADED = (Kind.SOURCE, Kind.LANDED, Kind.EXTERNAL)


def _gap(gap: Gap) -> Json:
    return {"subject": gap.subject_id, "reason": gap.reason}


class Tools:
    def __init__(self, metadata: ProjectMetadata) -> None:
        self.metadata, self.index = metadata, metadata.view.index
        #: Of each list. A result says how many more there are.
        self._most = 50
        # Each is built once for this and for all its copies with other limits.
        self._finder, self._names = (
            cache(partial(Search, metadata)),
            cache(partial(Names, metadata)),
        )

    @property
    def finder(self) -> Search:
        return self._finder()

    @property
    def names(self) -> Names:
        return self._names()

    @cached_property
    def connections(self) -> set[str]:
        tables = self.index.graph.tables.values()
        return {table.connection_name.lower() for table in tables if table.connection_name}

    def find(self, typed: str) -> str:
        return self.metadata.view.find_node(typed)

    def limited_to(self, most: int) -> "Tools":
        other = copy(self)
        other._most = most
        return other

    def search(self, words: str) -> Json:
        """Find the ids of columns, tables and dashboards by name, glossary term or description."""
        ids, count = self.finder.counted(words, self._most)
        more = {"found": count - len(ids)} if count > len(ids) else {}
        return self._lists(found=[self._about(id) for id in ids]) | {"not_shown": more}

    def trace(self, id: str, down: bool = False) -> Json:
        """Where a column, table or dashboard comes from. With `down`, all that it feeds, also
        through filters and joins. `conditions` are the origins that only choose between values."""
        index, id = self.index, self.find(id)
        if id in index.graph.tables:
            return self._about(id) | self._trace_table(id, down)
        if down:
            self.metadata.view.require_known_readers(id)
        steps = list(walk(index, id, down))
        edges = [edge for step in steps for edge in step.edges]
        hops = [
            {"from": e.from_id, "to": e.to_id, "role": e.role, "expression": e.expression}
            for e in edges
        ]
        gaps = [_gap(gap) for gap in sorted({gap for step in steps for gap in step.gaps})]
        if down:
            # A filter or a join passes on no value, and yet decides what a dashboard shows.
            affected = Spread(self.metadata.view, [Change(id, ChangeType.VALUES)]).affected()
            sure = [each for each in affected if each.effect != Effect.UNKNOWN]
            return self._about(id) | self._lists(
                origins=[],
                edges=hops,
                tables=[each.id for each in sure if each.kind in ("table", Kind.METRIC)],
                exposures=sorted(each.id for each in sure if each.kind == Kind.EXPOSURE),
                gaps=gaps,
            )
        origins = sorted({edge.from_id for edge in edges if not index.edges_into(edge.from_id)})
        values = reach([id], lambda c: (e[0] for e in index.edges_into(c) if e.role in VALUE_ROLES))
        columns = (index.graph.columns.get(each) for each in (id, *origins))
        constants = [c.column_id for c in columns if c and c.status == Status.CONSTANT]
        return self._about(id) | self._lists(
            origins=origins,
            conditions=[each for each in origins if each not in values and each not in constants],
            constants=[self._constant(each) for each in constants],
            edges=hops,
            exposures=[],
            gaps=gaps,
        )

    def impact(self, id: str, change: str = "drop") -> Json:
        """What a change to a column, table or connection affects, and whom to warn. The change is
        drop, rename, rename:NAME, retype:TYPE or values."""
        found = impact_of(self.metadata.view, id, change)
        tables = (each for each in found.affected if each.kind != "column")
        keys = ("id", "kind", "effect", "reason", "owner")
        affected = [{key: getattr(each, key) for key in keys} for each in tables]
        # They are the furthest away, and so the first that a limit would cut off.
        affected.sort(key=lambda each: each["kind"] != Kind.EXPOSURE)
        reached = [*(each.id for each in found.changes), *(each.id for each in found.affected)]
        cuts = [_gap(g) for id in reached for g in self.index.gaps_of(id) if g.reason == CUT_OFF]
        owners = [{"owner": owner, "ids": ids[: self._most]} for owner, ids in found.owners.items()]
        head = {"id": found.changes[0].id, "change": change}
        return head | self._lists(affected=affected, owners=owners, gaps=cuts)

    def pii(self, id: str = "", pii_class: str = "") -> Json:
        """Personal data and the dashboards that show it: all, or of a class such as email, or in
        a table or dashboard, or flowing from a column. `count` includes the fields of other
        systems, and `in_warehouse` does not. With `gaps`, there may be more."""
        if pii_class and pii_class not in (
            *CLASSES,
            *(p.pii_class for p in self.metadata.pii.values()),
        ):
            raise InputError(f"There is no class '{pii_class}'. There are: {', '.join(CLASSES)}.")
        index, id = self.index, id and self.find(id)
        self.metadata.view.require_known_readers(id)
        among = self._columns_at(id) if id else self.metadata.pii
        # Where classes meet, a column has one of them, and holds the others too.
        entries = (p.origin_id for p in self.metadata.pii.values() if p.pii_class == pii_class)
        fed = {
            each
            for entry in index.graph.columns.keys() & entries
            for each in self._columns_at(entry)
        }
        found = (self.metadata.pii[each] for each in among if each in self.metadata.pii)
        rows = [
            each._asdict()
            | {"exposures": [exposure.table_id for exposure in index.exposures_of(each.column_id)]}
            for each in found
            if not pii_class or each.pii_class in (pii_class, UNKNOWN) or each.column_id in fed
        ]
        rows.sort(key=lambda row: (not row["exposures"], row["column_id"]))
        inside = sum("://" not in row["column_id"] for row in rows)
        head = {"id": id or None, "count": len(rows), "in_warehouse": inside}
        return head | self._lists(columns=rows, gaps=self._gaps_behind(id))

    def freshness(self, id: str = "") -> Json:
        """When a table, dashboard or connection:NAME last got data, and why it is stale. With no
        id, all that is. The `unknown` tables have no sync on record, and may be stale too."""
        index, known = self.index, self.metadata.freshness
        if id.startswith(CONNECTION):
            name, tables = id.removeprefix(CONNECTION).lower(), index.graph.tables.values()
            own = (t.table_id for t in tables if (t.connection_name or "").lower() == name)
            ids = behind = sorted({r.table_id for each in own for r in index.all_readers(each)})
        elif id:
            id = index.table_id_of(self.find(id))
            ids, behind = [id], index.upstream_tables(id)
        else:
            ids, behind = (
                [each for each in sorted(known) if known[each].reason],
                [*index.graph.tables],
            )
        loaded = (each for each in behind if index.graph.tables[each].kind in _LOADED)
        unknown = sorted(each for each in loaded if not any(known.get(each, ())))
        ids.sort(key=lambda each: self.index.graph.tables[each].kind != Kind.EXPOSURE)
        rows = [
            {"id": each} | {k: v and str(v) for k, v in known[each]._asdict().items()}
            for each in ids
            if each in known
        ]
        return {"id": id or None} | self._lists(tables=rows, unknown=unknown)

    def cost(self, id: str = "") -> Json:
        """Fivetran's paid rows and estimated spend in the latest month: by connection, or for the
        synced tables behind a table, a dashboard or a connection."""
        month = max((cost.month for cost in self.metadata.costs), default=None)
        costs = [cost for cost in self.metadata.costs if cost.month == month]
        if id.lower() in self.connections:
            costs = [cost for cost in costs if (cost.connection_name or "").lower() == id.lower()]
        elif id:
            id = self.index.table_id_of(self.find(id))
            behind = set(self.index.upstream_tables(id))
            costs = [cost for cost in costs if cost.table_id in behind]
        found = spending.totals(
            costs, lambda c: [(c.table_id if id else c.connection_name) or "other"]
        )
        head = {"id": id or None, "month": month and f"{month:%Y-%m}"}
        return head | self._lists(costs=[total._asdict() for total in found])

    def gaps(self, id: str = "") -> Json:
        """What could not be traced, and why: all of it, or in and upstream of a table, a dashboard
        or a column."""
        id = id and self.find(id)
        return {"id": id or None} | self._lists(gaps=self._gaps_behind(id))

    def _gaps_behind(self, id: str) -> list[Json]:
        index = self.index
        found: Iterable[Gap] = index.graph.gaps
        if id in index.graph.columns:
            found = (gap for step in walk(index, id, down=False) for gap in step.gaps)
        elif id:
            starts = [id, *self._columns_at(id)]
            columns = reach(starts, lambda each: (edge[0] for edge in index.edges_into(each)))
            behind = (*columns, *index.upstream_tables(id))
            found = (gap for each in behind for gap in index.gaps_of(each))
        return [_gap(gap) for gap in dict.fromkeys(found)]

    def _constant(self, id: str) -> Json:
        """A column that reads none, such as `count(*)`, and the tables whose rows it is over."""
        formula, over = self.metadata.formulas.of(id) or (None, [])
        return {"id": id, "formula": formula, "over": over}

    def _about(self, id: str) -> Json:
        table = self.index.graph.tables[self.index.table_id_of(id)]
        kind = "column" if id in self.index.graph.columns else table.kind
        return {
            "id": id,
            "kind": kind,
            "description": self.metadata.description(id),
            "owner": table.owner,
        }

    def _trace_table(self, id: str, down: bool) -> Json:
        index, tables = self.index, self.index.graph.tables
        reached = (index.downstream_tables(id) if down else index.upstream_tables(id))[1:]
        reached = [each for each in reached if tables[each].kind != Kind.TEST]
        return self._lists(
            origins=[] if down else [each for each in reached if not index.inputs_of(each)],
            tables=[each for each in reached if tables[each].kind != Kind.EXPOSURE],
            exposures=[each for each in reached if tables[each].kind == Kind.EXPOSURE],
            gaps=[_gap(gap) for each in (id, *reached) for gap in index.gaps_within(each)],
        )

    def _columns_at(self, id: str) -> list[str]:
        index = self.index
        if id in index.graph.columns:
            return [id, *downstream_columns(index, id, carries_data)]
        table = index.graph.tables[id]
        used = index.columns_used_by(table) if table.kind == Kind.EXPOSURE else []
        return [column.column_id for column in (*index.columns_of(id), *used)]

    def _lists(self, **lists: Sequence[object]) -> Json:
        more = {
            name: len(items) - self._most
            for name, items in lists.items()
            if len(items) > self._most
        }
        return {name: list(items[: self._most]) for name, items in lists.items()} | {
            "not_shown": more,
            "is_limited": self.metadata.is_limited,
        }
