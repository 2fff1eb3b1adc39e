"""The Fivetran half of a sync: gathers the evidence that there is, and says what more would add."""

from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING

from fivetran_lineage.dbt.layout import platform_source
from fivetran_lineage.fivetran import stored
from fivetran_lineage.fivetran.handling import unchecked, with_old_values
from fivetran_lineage.fivetran.linking import Matches, add_fivetran
from fivetran_lineage.fivetran.merge import merge
from fivetran_lineage.fivetran.places import landed_table_id
from fivetran_lineage.fivetran.records import Landing, State, TableConfig
from fivetran_lineage.graph.ids import table_id
from fivetran_lineage.graph.model import Graph, Kind
from fivetran_lineage.graph.relations import Catalog
from fivetran_lineage.io.environment import read_variable
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.workspace.workspace import Workspace

if TYPE_CHECKING:
    from fivetran_lineage.fivetran.api import Api

_SHOWN = 3
#: Tables that few schemas but the Platform Connector's have. Each can be left out of its sync.
_TELLTALES = ("connector_type", "incremental_mar")
#: The kinds of table that dbt does not build, and so Fivetran may.
_LANDABLE = (Kind.SOURCE, Kind.EXTERNAL)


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
    """Reads first, and writes only in `save`, so that a failure in between changes nothing."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.report = FivetranReport()
        self._account = self._last_account = stored.read_account(workspace.store)
        self._landings: list[Landing] = []
        self._crawl({node.id for node in workspace.manifest.users_nodes("source")})
        places = (*stored.read_destinations(workspace.store), *self._account.destinations)
        workspace.include_databases(place.database_name for place in places)

    def switch_times(self) -> dict[str, datetime]:
        """When hashing began, for each landed column that was once readable."""
        return {x.to_id: x.hashed_since for x in self._landings if x.to_id and x.hashed_since}

    def has_news(self) -> bool:
        """Whether the API, or a column's count of old values, differs from the store."""
        accounts = zip(vars(self._account).values(), vars(self._last_account).values(), strict=True)
        if any(set(new) != set(old) for new, old in accounts):
            return True
        store, catalog = self._workspace.store, self._workspace.catalog
        protected = stored.read_protected(store)
        return with_old_values(store.warehouse, catalog, protected) != protected

    def add_to(self, graph: Graph, lost: Catalog) -> None:
        """`lost` has the sources that are out of sight, as they were last seen."""
        workspace, store = self._workspace, self._workspace.store
        sources = {id for id, table in graph.tables.items() if table.kind == Kind.SOURCE}
        platform = stored.read_platform(store)
        built = {id for id, table in graph.tables.items() if table.kind not in _LANDABLE}
        catalog = {id: r for id, r in (workspace.catalog | lost).items() if id not in built}
        earlier, noticed = stored.read_landings(store), stored.read_noticed_hashing(store)
        merged = merge(platform, self._account, catalog, sources, earlier, noticed)
        self._landings = with_old_values(store.warehouse, catalog, merged.landings)
        # SQL can name a table that is no source, as a union over several schemas does.
        read = sources | {id for id, table in graph.tables.items() if table.kind == Kind.EXTERNAL}
        self.report.matches = add_fivetran(graph, self._landings, catalog)
        kept = {"columns": merged.kept_columns, "connections": merged.kept_connections}
        self.report.warnings += [
            f"Fivetran's Platform tables lack {number} {things} that they had, so those edges "
            "were kept. Check the Platform connection, and run `dbt build`."
            for things, number in kept.items()
            if number
        ]
        self._report_findings(read, has_lineage=any(each.from_id for each in platform.landings))

    def save(self) -> None:
        changes = stored.save(self._workspace.store, self._account, self._landings)
        self._landings = []  # The rest of the sync needs the memory.
        self.report.schema_changes = dict(Counter(change.change_type for change in changes))

    def _crawl(self, sources: set[str]) -> None:
        api = open_api(self._workspace)
        if not api:
            return
        from fivetran_lineage.fivetran.crawl import crawl

        with closing(api):
            result = crawl(api, self._account, self._wants_columns(sources))
        self._account, self.report.error = result.account, result.error
        self.report.api_connections_read = result.connections_read
        self.report.api_skipped = result.skipped

    def _wants_columns(self, sources: set[str]) -> Callable[[TableConfig], bool]:
        choice = self._workspace.settings.fivetran.list_columns
        read = (self._workspace.catalog[id] for id in sources if id in self._workspace.catalog)
        # The API may leave the connection's name out of `<connection>_<schema>`.
        names = {
            table_id(relation.schema.split("_", cuts)[-1], relation.name)
            for relation in read
            for cuts in range(relation.schema.count("_") + 1)
        }
        return lambda table: (
            choice == "all"
            or (
                choice == "dbt_sources"
                and table_id(table.destination_schema, table.destination_table) in names
            )
        )

    def _report_findings(self, read_tables: set[str], has_lineage: bool) -> None:
        report, matches = self.report, self.report.matches
        old = [landing for landing in self._landings if landing.holds_old_values]
        report.blocked_with_old_values = sorted(
            {str(each.to_id) for each in old if each.state == State.BLOCKED}
        )
        if unhashed := [str(each.to_id) for each in old if each.state != State.BLOCKED]:
            report.warnings.append(
                f"Hashed in Fivetran, but older rows are still readable: {_few(unhashed)}. Run a "
                "historical re-sync of the table, then delete the soft-deleted and history rows "
                "that it leaves unhashed."
            )
        if unread := unchecked(self._landings):
            report.warnings.append(
                "Hashed in Fivetran, but this role cannot check the older rows, so they count as "
                f"readable: {_few(unread)}. Grant it select on the table."
            )
        read = [
            each
            for each in self._landings
            if not each.is_superseded and landed_table_id(each) in read_tables
        ]
        findings = {
            "Blocked in Fivetran, but still holding old values": report.blocked_with_old_values,
            "Dropped at the source, so dbt reads NULL in new rows": [
                str(each.to_id)
                for each in read
                if each.state == State.DROPPED and each.warehouse_type
            ],
            "Broken in Fivetran, so dbt reads old data": [
                each.connection_name for each in read if each.connection_state == "broken"
            ],
            "No config from Fivetran's API": [
                f"{name} ({why})" for name, why in report.api_skipped.items()
            ],
        }
        report.warnings += [f"{what}: {_few(ids)}." for what, ids in findings.items() if ids]
        reaches_dbt = any(x.from_id and x.warehouse_type and x.state == State.SYNCED for x in read)
        if not matches.matched_tables and not reaches_dbt:
            unmatched = matches.unmatched_tables or matches.unmatched_columns
            why = matches.main_reason(unmatched)[1] if unmatched else "the project has no source"
            report.warnings.append(
                f"No dbt source matched Fivetran: {why}. "
                "Compare the sources' `schema` and `identifier` with lineage__fivetran_edges."
            )
        report.hints = self._hints(has_lineage)

    def _hints(self, has_lineage: bool) -> list[str]:
        has_key = self.report.api_connections_read is not None
        lists_columns = self._workspace.settings.fivetran.list_columns != "none"
        has_guesses = "inferred" in self.report.matches.matched_columns
        hints = {
            "Fivetran's lineage tables (Enterprise plan) would add each source column's name and "
            "type.": not has_lineage,
            "A Fivetran API key would add which columns are hashed, blocked or dropped.": (
                not has_key and not self._account.tables
            ),
            "There is no Fivetran API key, so the API's last answers stand.": (
                not has_key and bool(self._account.tables)
            ),
            "`fivetran.list_columns` would replace inferred names with real ones.": (
                has_key and has_guesses and not lists_columns
            ),
        }
        return [hint for hint, applies in hints.items() if applies]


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


def require_evidence(workspace: Workspace) -> None:
    if api_credentials() or platform_tables(workspace):
        return
    source = platform_source(workspace.manifest)
    elsewhere = [r for r in workspace.catalog.values() if r.name.lower() in _TELLTALES]
    guess = f" It seems to be {elsewhere[0].database}.{elsewhere[0].schema}." if elsewhere else ""
    raise InputError(
        f"Fivetran's Platform schema {source.database}.{source.schema} is missing, or this role "
        f"cannot read it.{guess} Set the vars fivetran_platform_database and "
        "fivetran_platform_schema, and run `dbt build`; or set FIVETRAN_API_KEY and "
        "FIVETRAN_API_SECRET. To trace dbt alone, put `fivetran: {enabled: false}` in lineage.yml."
    )


def _few(names: list[str]) -> str:
    unique = sorted(set(names))
    more = f" and {len(unique) - _SHOWN:,} more" if len(unique) > _SHOWN else ""
    return ", ".join(unique[:_SHOWN]) + more
