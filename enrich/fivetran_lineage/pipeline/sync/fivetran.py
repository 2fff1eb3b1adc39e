"""The Fivetran half of a sync: gathers the evidence that there is, and says what more would add."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from fivetran_lineage.dbt.compiling import vars_of_last_run
from fivetran_lineage.dbt.layout import platform_source
from fivetran_lineage.fivetran import stored
from fivetran_lineage.fivetran.feeds import is_guessed
from fivetran_lineage.fivetran.handling import unchecked
from fivetran_lineage.fivetran.linking import COLUMN_REASONS, ENDED, TABLE_REASONS
from fivetran_lineage.fivetran.records import Account, State, TableConfig
from fivetran_lineage.fivetran.update import Surroundings, Updated, update_landings
from fivetran_lineage.graph.ids import split_name, table_id
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.relations import Catalog
from fivetran_lineage.io.environment import read_variable
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.wording import count
from fivetran_lineage.store.store import Store
from fivetran_lineage.workspace.workspace import Workspace

if TYPE_CHECKING:
    from fivetran_lineage.fivetran.api import Api

_SHOWN = 3
_USUAL_SCHEMA = "fivetran_metadata"
_VARS = "fivetran_platform_database and fivetran_platform_schema"
#: Tables that few schemas but the Platform Connector's have. Each can be left out of its sync.
_TELLTALES = ("connector_type", "incremental_mar")


@dataclass
class Matches:
    #: Tables that dbt declares as sources.
    source_tables: int = 0
    matched_tables: int = 0
    #: Their columns that have an edge, by its evidence.
    matched_columns: dict[str, int] = field(default_factory=dict)
    unmatched_tables: dict[str, str] = field(default_factory=dict)
    unmatched_columns: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def main_reason(unmatched: dict[str, str]) -> tuple[str, str]:
        """The most common reason, after an id that has it."""
        reason = Counter(unmatched.values()).most_common(1)[0][0]
        return next(id for id, why in unmatched.items() if why == reason), reason


@dataclass
class FivetranReport:
    matches: Matches = field(default_factory=Matches)
    #: None without an API key.
    api_connections_read: int | None = None
    #: By connection name, why the API gave no config for it this time.
    api_skipped: dict[str, str] = field(default_factory=dict)
    blocked_with_old_values: list[str] = field(default_factory=list)
    #: The number of new rows in `lineage__schema_changes`, by type.
    schema_changes: dict[str, int] = field(default_factory=dict)
    #: What a better source of evidence would add.
    hints: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None


class FivetranSync:
    """Reads the API when it is made. Then call `update`, and `report` once the graph is stored."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._has_evidence = workspace, has_evidence(workspace)
        #: Only what the API's crawl tells.
        self.crawled = FivetranReport()
        self._last_account = self._account = Account()
        self._crawl()
        self._destinations = stored.read_destinations(workspace.store)
        places = (*self._destinations, *self._account.destinations)
        workspace.include_databases(place.database_name for place in places)

    def update(
        self, lost: Catalog, built: Collection[str], sources: Collection[str], everything: bool
    ) -> set[str]:
        """Call it within `store.writing()`. Returns the graph tables whose landings changed.

        `built` and `sources` are those of all the store's projects. `lost` has the sources that
        are out of sight, as they were last seen.
        """
        workspace, store, built = self._workspace, self._workspace.store, set(built)
        stored.save_account(store, self._last_account, self._account)
        # Each project must look in the same databases, or they would place a table differently.
        names = (split_name(id) for id in (*built, *sources) if "://" not in id)
        workspace.include_databases({parts[0] for parts in names if len(parts) == 3})
        is_same = self._account.destinations == self._last_account.destinations
        destinations = self._destinations if is_same else stored.read_destinations(store)
        home = str(platform_source(workspace.manifest).database)
        around = Surroundings(workspace.catalog | lost, built, sources, destinations, home)
        self._updated = update_landings(store, around, everything)
        return self._updated.tables

    def report(self) -> FivetranReport:
        store, updated = self._workspace.store, self._updated
        tallies = _tallies(store)
        matches = _matches(store, tallies)
        old = [each for each in updated.protected if each.holds_old_values]
        blocked = sorted({str(each.to_id) for each in old if each.state == State.BLOCKED})
        skipped = [f"{name} ({why})" for name, why in self.crawled.api_skipped.items()]
        findings = {
            "Blocked in Fivetran, but still holding old values": _few(blocked),
            "Dropped at the source, so dbt reads NULL in new rows": _first(tallies["dropped"]),
            "Broken in Fivetran, so dbt reads old data": _first(tallies["broken"]),
            "Fivetran's API gave no schema config for": _few(skipped),
        }
        warnings = _warnings(updated) + [f"{what}: {ids}." for what, ids in findings.items() if ids]
        is_unmatched = not matches.matched_tables and not any(tallies["read"].values())
        if is_unmatched and self._has_evidence:
            unmatched = matches.unmatched_tables or matches.unmatched_columns
            why = matches.main_reason(unmatched)[1] if unmatched else "the project has no source"
            warnings.append(
                f"No dbt source matched Fivetran: {why}. "
                "Compare the sources' `schema` and `identifier` with lineage__fivetran_edges."
            )
        return replace(
            self.crawled,
            matches=matches,
            blocked_with_old_values=blocked,
            schema_changes=dict(updated.drift),
            hints=self._hints(updated.totals, has_guesses="inferred" in matches.matched_columns),
            warnings=warnings,
        )

    def _crawl(self) -> None:
        api = open_api(self._workspace)
        if not api:
            return
        from fivetran_lineage.fivetran.crawl import crawl

        with closing(api):
            self._last_account = stored.read_account(self._workspace.store)
            result = crawl(api, self._last_account, self._wants_columns())
        self._account = result.account
        self.crawled = FivetranReport(
            api_connections_read=result.connections_read,
            api_skipped=result.skipped,
            error=result.error,
        )

    def _wants_columns(self) -> Callable[[TableConfig], bool]:
        workspace, choice = self._workspace, self._workspace.settings.fivetran.list_columns
        if choice != "dbt_sources":
            return lambda table: choice == "all"
        # The stored sources count, or one project would drop what was listed for another.
        rows = workspace.store.select("graph_tables", ["table_id"], f"kind = '{Kind.SOURCE}'")
        own = (node.id for node in workspace.manifest.users_nodes("source"))
        read = (split_name(id)[-2:] for id in {*own, *(id for (id,) in rows)})
        # The API may leave the connection's name out of `<connection>_<schema>`.
        names = {
            table_id(schema.split("_", cuts)[-1], name)
            for schema, name in read
            for cuts in range(schema.count("_") + 1)
        }
        return lambda table: table_id(table.destination_schema, table.destination_table) in names

    def _hints(self, totals: stored.Totals, has_guesses: bool) -> list[str]:
        if not self._has_evidence:
            return [without_connector(self._workspace)]
        has_key = self.crawled.api_connections_read is not None
        lists_columns = self._workspace.settings.fivetran.list_columns != "none"
        hints = {
            "Fivetran's lineage tables (Enterprise plan) would add each source column's name and "
            "type.": not totals.has_lineage,
            "A Fivetran API key would show which columns are hashed, blocked or dropped.": (
                not has_key and not totals.has_api_tables
            ),
            "No Fivetran API key is set, so what the API said in an earlier run is used.": (
                not has_key and totals.has_api_tables
            ),
            "Set `fivetran.list_columns` in lineage.yml to get real names for inferred ones.": (
                has_key and has_guesses and not lists_columns
            ),
        }
        return [hint for hint, applies in hints.items() if applies]


def _warnings(updated: Updated) -> list[str]:
    kept = {"column": updated.kept_columns, "connection": updated.kept_connections}
    warnings = [
        f"Fivetran's Platform tables lack {count(number, noun)} that they listed before, so "
        "those edges were kept. Check the Platform connection, and run `dbt build`."
        for noun, number in kept.items()
        if number
    ]
    if updated.outdated:
        warnings.append(
            "Another dbt project has stored newer data on "
            f"{count(updated.outdated, 'Fivetran connection')}, so those edges were kept. Run "
            "`dbt build` to update them from here."
        )
    old = (each for each in updated.protected if each.holds_old_values)
    if unhashed := [str(each.to_id) for each in old if each.state != State.BLOCKED]:
        warnings.append(
            f"Hashed in Fivetran, but older rows are still readable: {_few(unhashed)}. Run a "
            "historical re-sync of the table, then delete the soft-deleted and history rows "
            "that it leaves unhashed."
        )
    if unread := unchecked(updated.protected):
        warnings.append(
            "Hashed in Fivetran, but this role cannot check the older rows, so they count as "
            f"readable: {_few(unread)}. Grant it select on the table."
        )
    return warnings


def _tallies(store: Store) -> dict[str, dict[str, int]]:
    """By subject, some names with a number for each. A list's first names each have its length."""
    tables, ended = store.name("graph_tables"), ", ".join(f"'{state}'" for state in ENDED)
    lists = {
        "dropped": ("to_id", f"state = '{State.DROPPED}' and warehouse_type is not null"),
        "broken": ("connection_name", "connection_state = 'broken'"),
    }
    firsts = (
        f"""select '{subject}', name, total from (
            select name, count(*) over () as total, row_number() over (order by name) as place
            from (select distinct {name} as name from dbt_reads where {where}) as listed
        ) as numbered where place <= {_SHOWN}"""
        for subject, (name, where) in lists.items()
    )
    # SQL can name a table that is no source, as a union over several schemas does.
    sql = f"""
        with dbt_reads as (
            select l.from_id, l.to_id, l.to_table_id, l.state, l.evidence, l.warehouse_type,
                l.connection_name, l.connection_state, t.kind
            from {store.name("landings", "l")}
            join {store.name("graph_tables", "t")} on l.to_table_id = t.table_id
            where t.kind in ('{Kind.SOURCE}', '{Kind.EXTERNAL}') and not l.is_superseded
        ), fed as (
            select r.to_id, r.to_table_id, max(r.evidence) as evidence
            from dbt_reads as r join {store.name("graph_columns", "c")} on r.to_id = c.column_id
            where r.kind = '{Kind.SOURCE}' and r.from_id is not null and r.state not in ({ended})
            group by r.to_id, r.to_table_id
        )
        select 'columns', evidence, count(*) from fed group by evidence
        union all select 'tables', 'matched', count(distinct to_table_id) from fed
        union all select 'tables', 'all', count(*) from {tables} where kind = '{Kind.SOURCE}'
        union all select 'read', 'columns', count(from_id) from dbt_reads
            where state = '{State.SYNCED}' and warehouse_type is not null
        union all {" union all ".join(firsts)}"""
    tallies: dict[str, dict[str, int]] = defaultdict(dict)
    for subject, name, number in sorted(store.query(sql)):
        tallies[subject][name] = number
    return tallies


def _matches(store: Store, tallies: dict[str, dict[str, int]]) -> Matches:
    of_tables, of_columns = (
        ", ".join(map(store.warehouse.literal, each)) for each in (TABLE_REASONS, COLUMN_REASONS)
    )
    rows = store.query(
        f"""select t.table_id, coalesce(c.ordinal, 0), g.subject_id, g.reason
        from {store.name("graph_gaps", "g")}
        left join {store.name("graph_columns", "c")} on g.subject_id = c.column_id
        join {store.name("graph_tables", "t")} on coalesce(c.table_id, g.subject_id) = t.table_id
        where t.kind = '{Kind.SOURCE}' and (
            g.reason in ({of_columns}) or (c.column_id is null and g.reason in ({of_tables}))
        )"""
    )
    by_evidence = dict(Counter(tallies["columns"]).most_common())
    matches = Matches(tallies["tables"]["all"], tallies["tables"]["matched"], by_evidence)
    for table, _, id, reason in sorted(rows):
        (matches.unmatched_tables if id == table else matches.unmatched_columns)[id] = reason
    return matches


def open_api(workspace: Workspace) -> "Api | None":
    credentials = api_credentials()
    if not credentials:
        return None
    from fivetran_lineage.fivetran.api import Api  # Most runs need no HTTP client.

    return Api(*credentials, workspace.settings.fivetran.column_requests_per_minute)


def api_credentials() -> tuple[str, str] | None:
    key, secret = read_variable("FIVETRAN_API_KEY"), read_variable("FIVETRAN_API_SECRET")
    if bool(key) != bool(secret):
        raise InputError("Set both FIVETRAN_API_KEY and FIVETRAN_API_SECRET, or neither.")
    return (key, secret) if key and secret else None


def platform_tables(workspace: Workspace) -> set[str]:
    source = platform_source(workspace.manifest)
    prefix = table_id(source.database, source.schema) + "."
    return {id.removeprefix(prefix) for id in workspace.catalog if id.startswith(prefix)}


def has_evidence(workspace: Workspace) -> bool:
    """Raises if there is none, though the Platform schema was named or was there before."""
    if api_credentials() or platform_tables(workspace):
        return True
    source, project = platform_source(workspace.manifest), workspace.project
    given = str([project.config.get("vars"), vars_of_last_run(project)])
    is_named = "fivetran_platform_" in given or source.schema.lower() != _USUAL_SCHEMA
    known = (each for listed in stored.read_connections(workspace.store) for each in listed)
    if not is_named and all(map(is_guessed, known)):
        return False
    guess = _where_it_seems_to_be(workspace)
    raise InputError(
        f"Fivetran's Platform schema {source.database}.{source.schema} is missing, or this role "
        f"cannot read it.{guess} Set the vars {_VARS}, "
        "and run `dbt build`; or set FIVETRAN_API_KEY and "
        "FIVETRAN_API_SECRET. To trace dbt alone, put `fivetran: {enabled: false}` in lineage.yml."
    )


def without_connector(workspace: Workspace) -> str:
    if guess := _where_it_seems_to_be(workspace):
        return (
            f"The schema of Fivetran's Platform Connector is not set.{guess} Set the vars {_VARS}."
        )
    return (
        "There is no Platform Connector, so connections are inferred from names. Fivetran's "
        "Platform Connector would add the source systems, what is hashed or blocked, schema "
        "changes, sync runs and cost."
    )


def _where_it_seems_to_be(workspace: Workspace) -> str:
    found = [r for r in workspace.catalog.values() if r.name.lower() in _TELLTALES]
    return f" It seems to be {found[0].database}.{found[0].schema}." if found else ""


def _few(names: Iterable[str], total: int = 0) -> str:
    unique = sorted(set(names))
    more = max(total, len(unique)) - _SHOWN
    return ", ".join(unique[:_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


def _first(tally: dict[str, int]) -> str:
    return _few(tally, max(tally.values(), default=0))
