"""Which database of this warehouse, if any, holds a table that a destination receives."""

from collections.abc import Collection, Iterable

from fivetran_lineage.fivetran.records import Destination, Landing
from fivetran_lineage.graph.ids import table_id
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.relations import Catalog, Relation

AMBIGUOUS, ELSEWHERE = "ambiguous", "other_destination"
#: From the weakest word on a destination to the strongest.
_AUTHORITY = ("other", "undecided", "home", "api", "var")


class Places:
    def __init__(
        self, destinations: Iterable[Destination], catalog: Catalog, sources: Collection[str]
    ) -> None:
        self._catalog = catalog
        self._sources = sources
        self._by_name = grouped(catalog.values(), lambda r: table_id(r.schema, r.name))
        self._schemas = {table_id(r.database, r.schema) for r in catalog.values()}
        here = {relation.database.lower() for relation in catalog.values()}
        ranked = sorted(destinations, key=lambda each: _AUTHORITY.index(each.placed_by))
        self._home = next((d.database_name for d in ranked if d.placed_by == "home"), None)
        named = {d for d in ranked if d.placed_by == "api"}
        present = {d for d in named if str(d.database_name).lower() in here}
        self._destinations: dict[str | None, Destination] = {}
        for each in ranked:
            if each not in named or each in present:
                self._destinations[each.destination_id] = each
            elif present:  # Otherwise this warehouse is a copy or a share.
                self._destinations[each.destination_id] = each._replace(database_name=None)

    def certainty(self, destination_id: str | None) -> int:
        found = self._destinations.get(destination_id)
        # The var outranks the API on one destination, but two that they place are equally sure.
        placed_by = found.placed_by if found else "undecided"
        return _AUTHORITY.index("api" if placed_by == "var" else placed_by)

    def is_stated(self, destination_id: str | None) -> bool:
        return self.certainty(destination_id) >= _AUTHORITY.index("api")

    def relation(self, landing: Landing) -> Relation | None:
        return self._catalog.get(landed_table_id(landing) or "")

    def has_schema(self, landing: Landing) -> bool:
        database = landing.destination_database
        return (
            table_id(database, landing.destination_schema) in self._schemas if database else False
        )

    def confirm(self, landing: Landing) -> Landing:
        """A landing that `dbt build` placed, checked against what is known now."""
        if self.is_stated(landing.destination_id):
            return self.locate(landing)
        relation = self.relation(landing)
        if relation and not self._is_home(landing) and not is_written_by_fivetran(relation):
            return landing._replace(destination_database=None, link_status=ELSEWHERE)
        return landing

    def _is_home(self, landing: Landing) -> bool:
        return self.certainty(landing.destination_id) == _AUTHORITY.index("home")

    def candidate(self, landing: Landing) -> Relation | None:
        """A table that an ambiguous landing may be."""
        holders = self._holders(landing) if landing.link_status == AMBIGUOUS else []
        return holders[0] if holders else None

    def locate(self, landing: Landing) -> Landing:
        database, why_not = self._database(landing)
        located = landing._replace(destination_database=database)
        if not database:
            return located._replace(link_status=why_not)
        is_source = landed_table_id(located) in self._sources
        return located._replace(link_status="dbt_source" if is_source else "no_dbt_source")

    def _database(self, landing: Landing) -> tuple[str | None, str]:
        destination = self._destinations.get(landing.destination_id)
        if destination and self.is_stated(landing.destination_id):
            return destination.database_name, ELSEWHERE
        holders = self._holders(landing)
        at_home = [r for r in holders if r.database.lower() == (self._home or "").lower()]
        if destination and destination.placed_by == "home":
            holders = at_home or holders
            if not holders:
                return self._home, ELSEWHERE
        elif destination and destination.placed_by == "other":
            holders = [relation for relation in holders if relation not in at_home]
        if len(holders) == 1:
            return holders[0].database, ELSEWHERE
        return None, AMBIGUOUS if holders else ELSEWHERE

    def _holders(self, landing: Landing) -> list[Relation]:
        name = table_id(landing.destination_schema, landing.destination_table)
        namesakes = self._by_name.get(name, [])
        holders = list(filter(is_written_by_fivetran, namesakes))
        if not holders and self._is_home(landing):
            holders = namesakes
        return [relation for relation in holders if relation.id in self._sources] or holders


def is_written_by_fivetran(relation: Relation) -> bool:
    return any(column.name.lower() == "_fivetran_synced" for column in relation.columns)


def landed_column_key(landing: Landing) -> str:
    """Its id, or what stands in for that where its database is not known."""
    names = (landing.destination_schema, landing.destination_table, landing.destination_column)
    return landing.to_id or repr((landing.destination_id, *names)).lower()


def landed_table_id(landing: Landing) -> str | None:
    place = (landing.destination_database, landing.destination_schema, landing.destination_table)
    return table_id(*place) if landing.destination_database else None
