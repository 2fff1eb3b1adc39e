"""Neo4j, by batched MERGE through the official driver."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from more_itertools import sliced

from fivetran_lineage.integrations.catalogs.neo4j.files import ImportFiles
from fivetran_lineage.integrations.catalogs.neo4j.graph import (
    COLUMN,
    NODES,
    RELATIONSHIPS,
    TABLE,
    rows,
)
from fivetran_lineage.integrations.catalogs.shared.catalog import (
    Call,
    Change,
    DataCatalog,
    Item,
    Outcome,
    Stop,
)
from fivetran_lineage.integrations.catalogs.shared.sender import Sender
from fivetran_lineage.integrations.export import Export
from fivetran_lineage.integrations.publisher import PublishContext, Publisher, Request
from fivetran_lineage.io.environment import is_loopback, read_variable, required
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.extras import needing_extra
from fivetran_lineage.io.http import HttpError

#: Neo4j's only limit is a transaction's memory. A batch that exceeds it is halved.
_ROWS = 10_000
_RETRY_SECONDS = 15
_SCHEMES = [base + security for base in ("bolt", "neo4j") for security in ("", "+s", "+ssc")]
#: The faults that one row, or a batch's size, can cause.
_OF_A_BATCH = ("ConstraintValidationFailed", "TypeError", "ArgumentError", "Memory", "TimedOut")


def publisher(context: PublishContext) -> Publisher:
    settings = context.settings.publish.neo4j
    if settings and settings.folder:
        return ImportFiles(context, context.project.directory / settings.folder)
    return Sender(context, "neo4j", Neo4j())


class Neo4j(DataCatalog):
    def destination(self) -> str | None:
        uri = _uri()
        return uri and f"{urlsplit(uri).netloc}/{read_variable('NEO4J_DATABASE') or ''}"

    def items(self, export: Export) -> Iterator[Item]:
        self._project = export.project
        # Without their indexes, each MERGE would read every node.
        yield from (Item(f"constraint on {label}", 0, [label, None]) for label in NODES)
        for kind, row in rows(export):
            if kind in NODES:
                yield Item(f"{kind} {row['id']}", 2 if kind == COLUMN else 1, [kind, row])
            else:
                ends = json.dumps([row["from_id"], row["to_id"]], ensure_ascii=False)
                yield Item(f"{kind} {row['role']} {ends}", 3, [kind, row])

    def calls(self, changes: Sequence[Change]) -> Iterator[Call]:
        kinds: dict[str, list[Change]] = {}
        for change in changes:
            kinds.setdefault(change.latest[0], []).append(change)
        for kind, each in kinds.items():
            for batch in sliced(each, _ROWS):
                values = [c.latest[1] for c in batch]
                parameters = {"project": self._project, "rows": values} if batch[0].stage else {}
                body = {"statement": _statement(kind, batch[0]), "parameters": parameters}
                yield Call(Request("RUN", kind, body), batch)

    def open(self) -> None:
        uri = required("NEO4J_URI", "an address such as neo4j+s://host", _uri())
        user = read_variable("NEO4J_USERNAME") or "neo4j"
        password = required("NEO4J_PASSWORD", "the password of NEO4J_USERNAME")
        with needing_extra("neo4j"):
            from neo4j import GraphDatabase
        # The driver's warnings quote the server, and would otherwise be printed.
        logging.getLogger("neo4j").addHandler(logging.NullHandler())
        self._database = read_variable("NEO4J_DATABASE")
        self._driver = GraphDatabase.driver(
            uri,
            auth=(user, password),
            telemetry_disabled=True,
            max_transaction_retry_time=_RETRY_SECONDS,
        )

    def close(self) -> None:
        self._driver.close()

    def send(self, call: Call) -> Outcome:
        """The driver tries a passing fault again, and a batch is all or nothing."""
        _, kind, body = call.request
        with _explained():
            found = self._driver.execute_query(
                body["statement"], body["parameters"], database_=self._database
            )
        reason = "someone else wrote its description"
        return Outcome({}, {f"{kind} {record['id']}": reason for record in found.records})


def _uri() -> str | None:
    if not (uri := read_variable("NEO4J_URI")):
        return None
    with suppress(ValueError):
        parts = urlsplit(uri)
        is_bare = not (parts.path.strip("/") or parts.query or parts.fragment or "@" in uri)
        if parts.scheme in _SCHEMES and parts.hostname and parts.port != 0 and is_bare:
            if "+" in parts.scheme:
                return f"{parts.scheme}://{parts.netloc}"
            if is_loopback(parts.hostname):
                # With neo4j://, the server could route the password to another host in the clear.
                return f"bolt://{parts.netloc}"
            raise InputError(
                "NEO4J_URI must start with neo4j+s:// or bolt+s://, since it is sent the password."
            )
    raise InputError("NEO4J_URI is not an address of the form neo4j+s://host:port.")


@contextmanager
def _explained() -> Iterator[None]:
    """Only an error's code is shown, since its message may quote anything."""
    from neo4j.exceptions import DriverError, Neo4jError

    try:
        yield
    except Neo4jError as error:
        code = error.code or "an unknown error"
        if ".Security." in code:
            fix = "Check NEO4J_USERNAME and NEO4J_PASSWORD, and the user's privileges."
            raise Stop(f"Neo4j refused the sign-in or the write ({code}). {fix}") from None
        if any(part in code for part in _OF_A_BATCH):
            raise HttpError(code, 400) from None
        fix = " Check NEO4J_DATABASE." if "DatabaseNotFound" in code else ""
        raise Stop(f"Neo4j failed with {code}.{fix}") from None
    except (DriverError, OSError, ValueError) as error:
        raise Stop(f"Neo4j was not reached ({type(error).__name__}). Check NEO4J_URI.") from None


def _statement(kind: str, change: Change) -> str:
    if not change.stage:
        name = f"{kind.lower()}_id"
        return f"CREATE CONSTRAINT {name} IF NOT EXISTS FOR (n:{kind}) REQUIRE n.id IS UNIQUE"
    write = _node if kind in NODES else _relationship
    return " ".join(["UNWIND $rows AS row", *write(kind, change.content is None)])


def _node(label: str, retires: bool) -> list[str]:
    """Projects can share a node, which is retired when the last of them drops it."""
    node = f"(n:{label} {{id: row.id}})"
    others = "[p IN coalesce(n.projects, []) WHERE p <> $project]"
    if retires:
        return [
            f"MATCH {node} WITH n, {others} AS others",
            "SET n.projects = others, n.retired = (size(others) = 0)",
        ]
    table = f"MERGE (t:{TABLE} {{id: row.table_id}}) MERGE (t)-[:HAS_COLUMN]->(n)"
    return [
        f"MERGE {node}",
        *([table] if label == COLUMN else []),
        f"WITH n, row, {others} AS others, CASE WHEN n.description IS NULL",
        "OR n.description = n.published_description THEN row.description",
        "ELSE n.description END AS text",
        "SET n.projects = others + [$project], n.retired = false,",
        *(f"n.{name} = row.{name}," for name in NODES[label]),
        "n.description = text, n.published_description = row.description",
        "WITH row, text WHERE text <> row.description RETURN row.id AS id",
    ]


def _relationship(kind: str, retires: bool) -> list[str]:
    """Only one with our project's name is ours."""
    start, end, names = RELATIONSHIPS[kind]
    first, last = f"(a:{start} {{id: row.from_id}})", f"(b:{end} {{id: row.to_id}})"
    link = f"(a)-[r:{kind} {{project: $project, role: row.role}}]->(b)"
    if retires:
        return [f"MATCH {first} MATCH {last} MATCH {link} SET r.retired = true"]
    values = ", ".join(["r.retired = false", *(f"r.{name} = row.{name}" for name in names)])
    return [f"MERGE {first} MERGE {last} MERGE {link} SET {values}"]
