"""Brings the stored landings up to date, by merging only the connections whose inputs changed.

Connections that share a name, or the name of a landed table, can change each other's landings, and
so are merged together.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path

from fivetran_lineage import __version__
from fivetran_lineage.fivetran import stored
from fivetran_lineage.fivetran.drift import RENAME_WINDOW, Change, find_drift
from fivetran_lineage.fivetran.feeds import api_feeds, guessed_connections, is_guessed, named_feeds
from fivetran_lineage.fivetran.handling import with_old_values
from fivetran_lineage.fivetran.merge import merge
from fivetran_lineage.fivetran.places import (
    AMBIGUOUS,
    Places,
    PlatformPlaces,
    is_written_by_fivetran,
    landed_name,
)
from fivetran_lineage.fivetran.records import Account, Destination, Landing, Platform
from fivetran_lineage.fivetran.stored import ALL, MergedInputs, Totals
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.ids import split_name, table_id
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.relations import Catalog, Relation
from fivetran_lineage.graph.walk import walk
from fivetran_lineage.store.store import Store, now

#: Connections are merged until they have this many columns between them.
_COLUMNS_PER_BATCH = 25_000


class Surroundings:
    """Where landed tables can be, by all the projects of a store."""

    def __init__(
        self,
        catalog: Catalog,
        built: Collection[str],
        sources: Collection[str],
        destinations: list[Destination],
        platform_database: str,
    ) -> None:
        #: The tables that dbt does not build, and so Fivetran may.
        self.catalog = {id: catalog[id] for id in sorted(catalog) if id not in built}
        self.sources = grouped(sorted(sources), lambda id: table_id(*split_name(id)[-2:]))
        self.places = Places(destinations, self.catalog, {*sources}.difference(built))
        self.platform = PlatformPlaces(destinations, catalog, self.sources, platform_database)
        self.common_hash = digest(
            _version(), platform_database, destinations, self.places.settled()
        )
        shapes: dict[str, list[object]] = {name: [*ids] for name, ids in self.sources.items()}
        for id, relation in sorted(catalog.items()):
            name = table_id(relation.schema, relation.name)
            if id not in built:
                shapes.setdefault(name, []).append(_shape(relation))
            elif name in self.sources:
                shapes[name].append((id, is_written_by_fivetran(relation)))
        #: By `schema.table`, a hash of the tables and sources that have that name.
        self.hashes = {name: digest(*shapes[name]) for name in sorted(shapes)}


def _shape(relation: Relation) -> str:
    """Less the comments, since `apply` writes those."""
    return digest(*relation[:4], *(f"{c.name}\x1e{c.data_type}" for c in relation.columns))


@cache
def _version() -> str:
    files = sorted(Path(__file__).parent.glob("*.py"))
    return digest(__version__, *(file.read_bytes() for file in files))


@dataclass
class Updated:
    totals: Totals
    #: The graph tables at either end of a landing that changed.
    tables: set[str] = field(default_factory=set)
    #: The number of new rows of drift, by type.
    drift: Counter[str] = field(default_factory=Counter)
    #: All landings of each column that may hold old values.
    protected: list[Landing] = field(default_factory=list)
    kept_columns: int = 0
    kept_connections: int = 0
    #: Connections that were left alone, since another project has a later reading of them.
    outdated: int = 0


def update_landings(store: Store, around: Surroundings, everything: bool) -> Updated:
    totals = stored.read_totals(store)
    updated, last = Updated(totals), totals.last_merged
    inputs = digest(around.common_hash, *totals.checksums, *around.hashes.items())
    merged: set[str] = set()
    if everything or last.inputs_hash != digest(inputs, totals.landings):
        connections = _Connections(store, around, updated)
        merged = connections.merge_changed(everything)
        last = connections.save(inputs)
    updated.kept_columns, updated.kept_connections = last.kept_columns, last.kept_connections
    _recheck_old_values(store, around, updated, merged)
    return updated


def _recheck_old_values(
    store: Store, around: Surroundings, updated: Updated, merged: Collection[str]
) -> None:
    protected = stored.read_protected(store)
    before = [each for each in protected if (each.connection_id or "") not in merged]
    after = with_old_values(store.warehouse, around.catalog, before)
    updated.protected = [x for x in protected if (x.connection_id or "") in merged] + after
    if changed := {old: new for old, new in zip(before, after, strict=True) if old != new}:
        connections = {each.connection_id or "" for each in changed}
        landings = (changed.get(each, each) for each in stored.read_landings(store, connections))
        stored.save_landings(store, landings, connections)
        updated.tables |= _tables_of(changed, after, around)


def _tables_of(
    changed: Collection[Landing], landings: Iterable[Landing], around: Surroundings
) -> set[str]:
    """A source column's handling also follows from the other writers of its landed column."""
    columns = {each.to_id for each in changed if each.to_id}
    touched = [*changed, *(each for each in landings if each.to_id in columns)]
    undecided = {landed_name(each) for each in changed if each.link_status == AMBIGUOUS}
    return {
        *(id for each in touched for id in (each.from_table_id, each.to_table_id) if id),
        *(id for name in undecided for id in around.sources.get(name, ())),
    }


class _Connections:
    """What is known of each connection before any of its columns is read."""

    def __init__(self, store: Store, around: Surroundings, updated: Updated) -> None:
        self._store, self._around, self._updated, self._moment = store, around, updated, now()
        self._last = {each[0]: each for each in store.read("merged_inputs", MergedInputs)}
        self._last.pop(ALL, None)
        self._saved = dict(self._last)
        landed, platform, api = stored.read_connections(store)
        if not platform and not api and all(map(is_guessed, landed)):
            ids = (id for alike in around.sources.values() for id in alike if id in around.catalog)
            platform = guessed_connections(map(around.catalog.__getitem__, ids))
        listed = {each.connection_id for each in (*platform, *api)}
        # A deleted connection keeps its row, so one that is missing was only not read.
        named = (each for each in landed if each.connection_name != each.connection_id)
        forgotten = [each for each in named if each.connection_id not in listed]
        self._forgotten = {each.connection_id for each in forgotten}
        self._connections = {each.connection_id: each for each in (*forgotten, *platform, *api)}
        self._names = {
            (c.connection_id or "", c.connection_name) for c in (*landed, *platform, *api)
        }
        self._configs = grouped(stored.read_api_tables(store), lambda each: each.connection_id)

        self._checksums: dict[str, list[stored.Checksum]] = defaultdict(list)
        #: The `schema.table` names that each connection's evidence has, and that its landings have.
        self._claimed: dict[str, set[str]] = defaultdict(set)
        self._landed: dict[str, set[str]] = defaultdict(set)
        self._counts: Counter[str] = Counter()
        self._feeds: dict[str, list[Landing]] = defaultdict(list)
        self._read_evidence()
        claimants = grouped(
            sorted((name, id) for id, names in self._claimed.items() for name in names),
            lambda claim: claim[0],
        )
        self._claimants = {name: digest(*claims) for name, claims in claimants.items()}

    def _read_evidence(self) -> None:
        recorded: set[tuple[str, str]] = set()
        earlier: set[tuple[str, str]] = set()
        for each in sorted(stored.read_checksums(self._store), key=repr):
            id, is_stored = each.connection_id, each.table == "landings"
            if is_stored:
                self._counts[id] += each.rows
            else:
                self._checksums[id].append(each)
            if each.destination_schema:
                name = table_id(each.destination_schema, each.destination_table)
                (self._landed if is_stored else self._claimed)[id].add(name)
                (earlier if is_stored else recorded).add((id, each.destination_schema.lower()))
        places, connections = self._around.places, self._connections
        configs = [table for tables in self._configs.values() for table in tables]
        feeds = api_feeds(configs, connections, places, recorded)
        # A schema that the Platform tables have lost still tells where the API's tables are.
        if earlier - recorded:
            feeds += api_feeds(configs, connections, places, recorded | earlier)
        feeds += named_feeds(self._around.catalog.values(), connections.values(), places)
        for feed in dict.fromkeys(feeds):
            self._feeds[feed.connection_id].append(feed)
            self._claimed[feed.connection_id].add(landed_name(feed))

    def _hash(self, id: str) -> str:
        tables = (
            (name, self._around.hashes.get(name), self._claimants.get(name))
            for name in sorted(self._claimed[id] | self._landed[id])
        )
        own = (self._connections.get(id), self._checksums[id], self._feeds[id], self._counts[id])
        return digest(self._around.common_hash, *own, *tables)

    def _platform_hash(self, id: str) -> str:
        return digest(*(each for each in self._checksums[id] if each.is_platforms))

    def _is_outdated(self, id: str) -> bool:
        """Whether another project's models gave other rows for it, and were built later."""
        last, totals = self._last.get(id), self._updated.totals
        return bool(
            last
            and last.read_at
            and last.read_from != totals.read_from
            and (not totals.read_at or totals.read_at < last.read_at)
            and last.platform_hash != self._platform_hash(id)
        )

    def _changed_groups(self, everything: bool) -> Iterator[list[str]]:
        ids = sorted({*self._checksums, *self._counts, *self._last, *self._feeds})
        links: dict[str, list[str]] = defaultdict(list)
        shared = [(id, f"connection {name.lower()}") for id, name in self._names]
        shared += [(id, f"table {n}") for id in ids for n in self._claimed[id] | self._landed[id]]
        for id, what in shared:
            links[id].append(what)
            links[what].append(id)
        left = set(ids)
        for id in ids:
            last = self._last.get(id)
            if id in left and (everything or not last or last.inputs_hash != self._hash(id)):
                group = sorted(left.intersection(walk([id], links.__getitem__)))
                left.difference_update(group)
                if outdated := sum(map(self._is_outdated, group)):
                    self._updated.outdated += outdated
                else:
                    yield group

    def merge_changed(self, everything: bool) -> set[str]:
        """Returns the connections that it merged."""
        batches: list[set[str]] = []
        size = _COLUMNS_PER_BATCH
        for group in self._changed_groups(everything):
            if size >= _COLUMNS_PER_BATCH:
                batches.append(set())
                size = 0
            batches[-1].update(group)
            size += sum(map(self._size, group))
        for batch in batches:
            self._merge(batch)
        return set().union(*batches)

    def _size(self, id: str) -> int:
        tables = (r for name in self._claimed[id] for r in self._around.places.namesakes(name))
        rows = sum(each.rows for each in self._checksums[id])
        return max(self._counts[id], rows, sum(len(each.columns) for each in tables))

    def _merge(self, ids: set[str]) -> None:
        store, around = self._store, self._around
        names = sorted({name for id in ids for name in self._claimed[id] | self._landed[id]})
        catalog = {r.id: r for name in names for r in around.places.namesakes(name)}
        recorded = around.platform.place(stored.read_recorded(store, ids))
        connections = list(self._connections.values())
        platform = Platform(recorded, connections, stored.read_settings(store, ids))
        configs = [table for id in sorted(ids) for table in self._configs.get(id, ())]
        account = Account(tables=configs, columns=stored.read_api_columns(store, ids))
        earlier = stored.read_landings(store, ids)
        merged = merge(platform, account, around.places, catalog, earlier, self._noticed)
        landings = list(dict.fromkeys(with_old_values(store.warehouse, catalog, merged.landings)))
        if changed := set(earlier).symmetric_difference(landings):
            drift = find_drift(earlier, landings, self._recent_drift, self._moment)
            store.append("drift", drift)
            stored.save_landings(store, landings, {each.connection_id or "" for each in changed})
            self._updated.drift.update(change.change_type for change in drift)
            self._updated.tables |= _tables_of(changed, landings, around)
        self._note_merged(ids, landings, merged.kept)

    def _note_merged(self, ids: set[str], landings: list[Landing], kept: list[Landing]) -> None:
        own = grouped(landings, lambda each: each.connection_id or "")
        kept_columns, totals = Counter(x.connection_id or "" for x in kept), self._updated.totals
        for id in ids:
            self._landed[id] = set(map(landed_name, own.get(id, ())))
            self._counts[id] = len(own.get(id, ()))
            last, platform_hash = self._saved.pop(id, None), self._platform_hash(id)
            reading = (platform_hash, totals.read_from, totals.read_at)
            if last and last.platform_hash == platform_hash:
                reading = (platform_hash, str(last.read_from), last.read_at)
            if self._checksums[id] or id in own:
                row = (id, self._hash(id), kept_columns[id], int(id in self._forgotten), *reading)
                self._saved[id] = MergedInputs(*row)

    def save(self, inputs: str) -> MergedInputs:
        """Returns the row that stands for all connections."""
        rows = list(self._saved.values())
        total = MergedInputs(
            ALL,
            "" if self._updated.outdated else digest(inputs, self._counts.total()),
            sum(row.kept_columns for row in rows),
            sum(row.kept_connections for row in rows),
        )
        ids = {ALL, *(row.connection_id for row in {*rows} ^ {*self._last.values()})}
        changed = [row for row in (*rows, total) if row.connection_id in ids]
        self._store.replace("merged_inputs", MergedInputs, changed, ("connection_id", ids))
        return total

    @cached_property
    def _noticed(self) -> dict[str, datetime]:
        return stored.read_noticed_hashing(self._store)

    @cached_property
    def _recent_drift(self) -> list[Change]:
        since = self._store.warehouse.timestamp(self._moment - RENAME_WINDOW)
        return sorted(self._store.read("drift", Change, f"detected_at >= {since}"))
