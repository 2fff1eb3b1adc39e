"""Which source table feeds each landed table, by the API or, failing that, by names.

A feed is a landing whose column fields are not filled in yet.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping

from fivetran_lineage.fivetran.naming import is_database
from fivetran_lineage.fivetran.places import (
    AMBIGUOUS,
    ELSEWHERE,
    Places,
    is_written_by_fivetran,
    landed_table_id,
)
from fivetran_lineage.fivetran.records import Connection, Landing, TableConfig
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.relations import Relation

_UNKNOWN_SYSTEM = "fivetran"


def feed_of(landing: Landing) -> Landing:
    """What a column's row says of its table."""
    table = landing._asdict()
    names = Landing._fields[: Landing._fields.index("confidence")]
    kept = (*names, "source_schema", "source_table", "connection_state", "sync_mode")
    return Landing(**{name: table[name] for name in kept})


def api_feeds(
    tables: Iterable[TableConfig],
    connections: Mapping[str, Connection],
    places: Places,
    on_record: Collection[tuple[str, str]],
) -> list[Landing]:
    """`on_record` has each connection's id with each schema that the Platform gives it."""
    names = {(each.destination_id, each.connection_name.lower()) for each in connections.values()}

    def with_prefix(feed: Landing) -> Landing:
        """The API may leave the connection's name out of `<connection>_<schema>`."""
        name, bare = feed.connection_name.lower(), feed.destination_schema.lower()
        if bare == name or (feed.connection_id, bare) in on_record:
            return feed
        full = f"{name}_{bare}"
        prefixed = places.locate(feed._replace(destination_schema=full))
        is_there = places.has_schema(prefixed) and (feed.destination_id, full) not in names
        is_anothers = is_database(feed.source_system) and (feed.destination_id, bare) in names
        lacks_prefix = is_there or (is_anothers and not bare.startswith(f"{name}_"))
        return prefixed if lacks_prefix or (feed.connection_id, full) in on_record else feed

    feeds = []
    for table in tables:
        landed = (table.destination_schema, table.destination_table)
        feed = _feed(connections[table.connection_id], *landed, "api")
        source = feed._replace(source_schema=table.source_schema, source_table=table.source_table)
        feeds.append(with_prefix(places.locate(source)))
    return feeds


def named_feeds(
    relations: Iterable[Relation], connections: Iterable[Connection], places: Places
) -> list[Landing]:
    """A connection is named after its schema, its `schema.table`, or the prefix of its schemas."""
    by_name = grouped(connections, lambda connection: connection.connection_name.lower())
    feeds = []
    for relation in relations:
        if relation.kind != "view" and is_written_by_fivetran(relation):
            found = (places.locate(feed) for feed in _named_after(relation, by_name))
            feeds += [feed for feed in found if landed_table_id(feed) in (relation.id, None)]
    return list(dict.fromkeys(feeds))


def guessed_connections(sources: Iterable[Relation]) -> list[Connection]:
    """With no word from Fivetran, each schema in which dbt reads its tables stands for one."""
    names = {
        each.schema.lower()
        for each in sources
        if each.kind != "view" and is_written_by_fivetran(each)
    }
    return [Connection(name, name, _UNKNOWN_SYSTEM, None, None) for name in sorted(names)]


def is_guessed(connection: Connection) -> bool:
    return connection == (connection[0], connection[0], _UNKNOWN_SYSTEM, None, None)


def _named_after(relation: Relation, by_name: dict[str, list[Connection]]) -> Iterator[Landing]:
    schema, table = relation.schema.lower(), relation.name.lower()
    found: list[tuple[Connection, str | None]]
    found = [(c, None) for c in by_name.get(f"{schema}.{table}") or by_name.get(schema, [])]
    prefix = schema
    while not found and "_" in prefix:  # The longest prefix wins.
        prefix = prefix.rpartition("_")[0]
        databases = (c for c in by_name.get(prefix, []) if is_database(c.source_system))
        found = [(connection, schema[len(prefix) + 1 :]) for connection in databases]
    for connection, source_schema in found:
        feed = _feed(connection, schema, table, "inferred")
        yield feed._replace(source_schema=source_schema, source_table=table)


def _feed(connection: Connection, schema: str, table: str, evidence: str) -> Landing:
    return Landing(
        *connection[:4],
        None,
        schema,
        table,
        ELSEWHERE,
        evidence,
        connection_state=connection.connection_state,
    )


def without_rivals(feeds: list[Landing], places: Places) -> list[Landing]:
    """Where several destinations claim a table, only the best-founded claims may draw edges."""
    settled = []
    for id, claims in grouped(feeds, lambda feed: landed_table_id(feed) or "").items():
        best = max(places.certainty(feed.destination_id) for feed in claims)
        claims = [f for f in claims if not id or places.certainty(f.destination_id) == best]
        live = [feed for feed in claims if feed.connection_state != "deleted"]
        destinations = {feed.destination_id for feed in live or claims}
        if id and len(destinations) > 1 and not places.is_stated(claims[0].destination_id):
            claims = [f._replace(destination_database=None, link_status=AMBIGUOUS) for f in claims]
        settled += claims
    return settled


def table_key(landing: Landing) -> tuple[str | None, ...]:
    landed = (landing.destination_schema.lower(), landing.destination_table.lower())
    return landing.connection_id, landing.source_schema, landing.source_table, *landed
