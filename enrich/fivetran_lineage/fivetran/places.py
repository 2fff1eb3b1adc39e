"""Which database of this warehouse, if any, holds a table that a destination receives."""

from collections.abc import Collection, Iterable, Mapping

from fivetran_lineage.fivetran.records import Destination, Landing
from fivetran_lineage.graph.ids import id_part, split_name, table_id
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

    def settled(self) -> list[Destination]:
        """The word that stands on each destination."""
        return list(self._destinations.values())

    def namesakes(self, name: str) -> list[Relation]:
        """The tables of one `schema.table`."""
        return self._by_name.get(name, [])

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
        """A landing that the Platform tables place, checked against all that is known."""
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
        namesakes = self.namesakes(landed_name(landing))
        holders = list(filter(is_written_by_fivetran, namesakes))
        if not holders and self._is_home(landing):
            holders = namesakes
        return [relation for relation in holders if relation.id in self._sources] or holders


class PlatformPlaces:
    """The rule of `int_fivetran_lineage__table_locations`, over the sources of all projects."""

    def __init__(
        self,
        destinations: Collection[Destination],
        catalog: Catalog,
        sources: Mapping[str, list[str]],
        platform_database: str,
    ) -> None:
        """`sources` has their ids by `schema.table`."""
        self._placed_by = {d[0]: d.placed_by for d in destinations if d.placed_by != "api"}
        self._mapped = {d[0]: d.database_name for d in destinations if d.placed_by == "var"}
        self._catalog, self._sources, self._home = catalog, sources, platform_database

    def place(self, landings: list[Landing]) -> list[Landing]:
        """Give it all landings that have the `schema.table` of any of them."""
        placed = []
        for name, alike in grouped(landings, landed_name).items():
            holders = {each.destination_id or "" for each in alike}
            places = {id: self._place(id, name, holders) for id in holders}
            for each in alike:
                database, status = places[each.destination_id or ""]
                placed.append(each._replace(destination_database=database, link_status=status))
        return placed

    def _place(self, destination: str, name: str, holders: set[str]) -> tuple[str | None, str]:
        rivals = holders - self._mapped.keys()
        includes_home = any(self._placed_by.get(id) == "home" for id in rivals)
        at_home, sources = f"{id_part(self._home)}.{name}", self._sources.get(name, [])
        taken = {f"{table_id(self._mapped[id])}.{name}" for id in holders - rivals}
        # A table without `_fivetran_synced` is someone else's, unless home can mean no other.
        any_will_do = includes_home and not self._is_synced(at_home, if_missing=False)
        free = [s for s in sources if s not in taken and (any_will_do or self._is_synced(s, True))]
        placed_by = self._placed_by.get(destination)
        database = self._home if placed_by == "home" else self._mapped.get(destination)
        if rivals == {destination} and free and at_home not in free:
            database = self._database(free[0]) if len(free) == 1 else None
        elif rivals == {destination} and free == [at_home]:
            database = self._home
        if database:
            is_source = f"{id_part(database)}.{name}" in sources
            return database, "dbt_source" if is_source else "no_dbt_source"
        left_over = set(free) - ({at_home} if includes_home else set())
        is_elsewhere = placed_by == "var" or (placed_by == "other" and not left_over)
        return None, ELSEWHERE if is_elsewhere else AMBIGUOUS

    def _is_synced(self, id: str, if_missing: bool) -> bool:
        return is_written_by_fivetran(self._catalog[id]) if id in self._catalog else if_missing

    def _database(self, id: str) -> str:
        return self._catalog[id].database if id in self._catalog else split_name(id)[0]


def landed_name(landing: Landing) -> str:
    return table_id(landing.destination_schema, landing.destination_table)


def is_written_by_fivetran(relation: Relation) -> bool:
    return any(column.name.lower() == "_fivetran_synced" for column in relation.columns)


def landed_column_key(landing: Landing) -> str:
    """Its id, or what stands in for that where its database is not known."""
    names = (landing.destination_schema, landing.destination_table, landing.destination_column)
    return landing.to_id or repr((landing.destination_id, *names)).lower()


def landed_table_id(landing: Landing) -> str | None:
    place = (landing.destination_database, landing.destination_schema, landing.destination_table)
    return table_id(*place) if landing.destination_database else None
