"""Which table of the warehouse another system's name means."""

from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from fivetran_lineage.graph.ids import split_name, table_id
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.relations import Catalog, Relation
from fivetran_lineage.settings.ingest import IngestSettings

#: The confidence of an edge whose table was named in part, and only one table fits.
COMPLETED = 0.8
_SPELLINGS = {"postgresql": "postgres", "unitycatalog": "databricks", "unity-catalog": "databricks"}


class Match(NamedTuple):
    #: The name after the mappings, as full as it is known.
    path: tuple[str, ...]
    relation: Relation | None = None
    confidence: float = 1.0
    #: The ids that it may mean, if it matches none or several.
    candidates: tuple[str, ...] = ()


class Matcher:
    """With no catalog, every name is taken as it is written."""

    def __init__(
        self,
        settings: IngestSettings | None = None,
        catalog: Catalog | None = None,
        warehouse: str | None = None,
        models: Collection[str] = (),
        exposures: Collection[str] | None = None,
    ) -> None:
        """`models` are the ids of the tables that dbt builds, and `exposures` of the project's."""
        self.exposures = exposures
        settings = settings or IngestSettings()
        self.catalog, self.warehouse, self.models = catalog, warehouse, models
        self._connections = {k.lower(): split_name(v) for k, v in settings.connections.items()}
        self._databases = {name.lower(): ours for name, ours in settings.databases.items()}
        self._index: dict[str, list[Relation]] = {}
        self._indexed = 0

    def is_elsewhere(
        self, system: str | None, connection: str | None, database: str | None
    ) -> bool:
        """Oracle's CUSTOMERS is not the warehouse's, however alike their names are."""
        is_mapped = (connection or "").lower() in self._connections
        if not system or not self.warehouse or is_mapped:
            return False
        if (database or "").lower() in self._databases:
            return False
        system = _SPELLINGS.get(system.lower(), system.lower())
        # Spark on Databricks calls the workspace's own metastore Hive.
        return system != self.warehouse and (system, self.warehouse) != ("hive", "databricks")

    def usual_database(self, connection: str | None, default: str | None) -> str | None:
        """For a name with no database, a connection's mapping comes before a source's default."""
        mapped = self._connections.get((connection or "").lower())
        return mapped[0] if mapped and default else default

    def match(self, parts: Sequence[str | None], connection: str | None = None) -> Match:
        """A connection may span databases, or know its own by another name than the warehouse's."""
        database, schema, name = (None, None, *parts)[-3:]
        ours = database and self._databases.get(database.lower(), database)
        if not (mapped := self._connections.get((connection or "").lower())):
            return self._match(ours, schema, name)
        if database and ours and mapped[0].lower() not in (database.lower(), ours.lower()):
            written = self._match(ours, schema, name)
            if written.relation:
                return written
        return self._match(mapped[0], schema or next(iter(mapped[1:]), None), name)

    def _match(self, database: str | None, schema: str | None, name: str | None) -> Match:
        # With no schema, database.table would read as schema.table.
        path = tuple(part for part in (schema and database, schema, name) if part)
        if self.catalog is None:
            return Match(path)
        namesakes = self._by_name.get((name or "").lower(), [])
        fits = [
            relation
            for relation in namesakes
            if (database or relation.database).lower() == relation.database.lower()
            and (schema or relation.schema).lower() == relation.schema.lower()
        ]
        if len(fits) == 1:
            return Match(path, fits[0], 1.0 if schema else COMPLETED)
        near = fits or namesakes or self._near(name or "")
        ids = [relation.id for relation in near]
        return Match(path, candidates=tuple(nearest(table_id(*path), ids, cutoff=0)))

    def _near(self, name: str) -> list[Relation]:
        return [r for each in nearest(name.lower(), self._by_name) for r in self._by_name[each]]

    @property
    def _by_name(self) -> dict[str, list[Relation]]:
        """The catalog grows when an origin names another database."""
        if self.catalog and len(self.catalog) != self._indexed:
            self._index = grouped(self.catalog.values(), lambda relation: relation.name.lower())
            self._indexed = len(self.catalog)
        return self._index


def nearest(name: str, among: Iterable[str], cutoff: float = 0.7) -> list[str]:
    return get_close_matches(name, list(among), n=3, cutoff=cutoff)


def unmatched(what: str, candidates: Sequence[str]) -> str:
    return f"{what}. Nearest: {', '.join(candidates)}" if candidates else what
