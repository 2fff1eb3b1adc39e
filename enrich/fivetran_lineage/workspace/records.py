"""All that is on record about a project, each part of it read when it is first needed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fivetran_lineage.dbt.claims import Claim, claims_from_json
from fivetran_lineage.dbt.layout import platform_source
from fivetran_lineage.dbt.manifest import Manifest, Node
from fivetran_lineage.fivetran.freshness import Freshness, freshness
from fivetran_lineage.fivetran.spending import Cost
from fivetran_lineage.graph.ids import split_column_id, table_id
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.relations import Catalog
from fivetran_lineage.pii import Pii
from fivetran_lineage.store.store import Store
from fivetran_lineage.store.texts import Text, read_texts
from fivetran_lineage.workspace.synced import read_pii, read_sql, synced_graph

Row = dict[str, Any]


@dataclass
class Records:
    store: Store
    manifest: Manifest
    list_catalog: Callable[[], Catalog]

    def rows(self, model: str, where: str = "true") -> list[Row]:
        """The rows of one of the package's models, by lower-case column name."""
        names = [column.name.lower() for column in self.store.relation(model).columns]
        return [
            dict(zip(names, row, strict=True)) for row in self.store.select(model, names, where)
        ]

    @cached_property
    def index(self) -> Index:
        return Index(synced_graph(self.store))

    @cached_property
    def pii(self) -> dict[str, Pii]:
        return read_pii(self.store)

    @cached_property
    def sql(self) -> dict[str, str]:
        return read_sql(self.store)

    @cached_property
    def claims(self) -> list[Claim]:
        said = self.store.select("dbt_tables", ["claims"], "claims is not null")
        return [claim for (text,) in said for claim in claims_from_json(text)]

    @cached_property
    def texts(self) -> dict[tuple[str, str], Text]:
        """What a person wrote or approved, by its subject's id and its kind."""
        texts = read_texts(self.store, ("approved", "documented"))
        return {(text.subject_id, text.kind): text for text in texts}

    @cached_property
    def nodes(self) -> dict[str, Node]:
        """dbt's node for each table, test and exposure, by its id in the graph."""
        kinds = ("source", "seed", "model", "snapshot", "test", "exposure")
        return {node.id: node for node in self.manifest.users_nodes(*kinds)}

    def release(self) -> None:
        """Frees the largest parts, which are read again if they are needed again."""
        for name in ("index", "texts"):
            self.__dict__.pop(name, None)

    def text(self, subject_id: str, kind: str) -> str | None:
        found = self.texts.get((subject_id, kind))
        return found.text if found else None

    def meta(self, id: str) -> Row:
        return self.all_meta.get(id, {})

    @cached_property
    def all_meta(self) -> dict[str, Row]:
        """dbt's `meta`, with keys in lower case. Several nodes can describe one table."""
        meta: dict[str, Row] = {}
        for node in self.manifest.users_nodes("source", "seed", "model", "snapshot", "exposure"):
            meta.setdefault(node.id, {}).update({str(k).lower(): v for k, v in node.meta.items()})
        return meta

    @cached_property
    def catalog(self) -> Catalog:
        return self.list_catalog()

    @cached_property
    def costs(self) -> list[Cost]:
        return self.store.read("lineage__cost", Cost)

    @cached_property
    def freshness(self) -> dict[str, Freshness]:
        return freshness(self.store, self.index.graph)

    @cached_property
    def destination_regions(self) -> dict[str, str | None]:
        platform, warehouse = platform_source(self.manifest), self.store.warehouse
        table = self.catalog.get(table_id(platform.database, platform.schema, "destination"))
        names = {c.name.lower(): warehouse.quote(c.name) for c in table.columns} if table else {}
        if not table or not {"id", "region"} <= names.keys():
            return {}
        sql = f"select {names['id']}, {names['region']} from {warehouse.name(table)}"
        return dict(warehouse.query(f"{sql} order by 1, 2"))

    @cached_property
    def regions(self) -> dict[str, set[str]]:
        """By landed table, the regions of the Fivetran destinations that write it."""
        regions: dict[str, set[str]] = {}
        for to_id, destination in self.store.select("landings", ["to_id", "destination_id"]):
            if to_id and (region := self.destination_regions.get(destination)):
                regions.setdefault(split_column_id(to_id)[0], set()).add(region)
        return regions
