"""A warehouse to test on: a server of the tests' own, or the account in LINEAGE_TEST_TARGET."""

import importlib
import os
from contextlib import closing, contextmanager
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import duckdb
import yaml
from fivetran_lineage.graph.relations import Relation
from fivetran_lineage.warehouses.connect import connect
from fivetran_lineage.warehouses.profiles import Target
from more_itertools import chunked

from tests.support import postgres, snowflake_emulator

#: A profile's target, in YAML or JSON.
ACCOUNT = yaml.safe_load(os.environ.get("LINEAGE_TEST_TARGET", "")) or None
NAMES = ["account"] if ACCOUNT else os.environ.get("LINEAGE_TEST_WAREHOUSES", "duckdb").split()
#: Those whose adapters are only in .venv-warehouses.
PORTS = ("redshift", "bigquery", "databricks")
PORTS_AT_HAND = [name for name in NAMES if name in PORTS]

_DATABASE_KEYS = ("database", "dbname", "project", "catalog")
_TYPES = {"VARCHAR": "text", "INTEGER": "bigint", "DOUBLE": "double precision"}


class Site:
    def __init__(self, server, folder):
        self.server, self.folder, self.output = server, folder, server.output
        self.type = self.output["type"]
        self.database = next((self.output[k] for k in _DATABASE_KEYS if k in self.output), "demo")

    def connect(self, **changes):
        target = Target("demo", "prod", {"schema": "analytics", **self.output, **changes})
        return closing(connect(target, Path(self.folder)))

    def run(self, *statements):
        """Returns the rows of the last."""
        with self.connect() as warehouse:
            return [warehouse.query(statement) for statement in statements][-1]

    def relation(self, schema, name):
        """As the warehouse lists it now."""
        with self.connect() as warehouse:
            id = Relation(self.database, schema, name).id
            return warehouse.catalog([self.database], [schema])[id]

    def land(self, statements, into=None):
        """Plays Fivetran: copies here the tables that these statements make in DuckDB."""
        with duckdb.connect() as source, self.connect() as warehouse:
            source.execute("set timezone = 'UTC'")
            for statement in statements:
                source.execute(statement)
            tables = source.execute(
                "select schema_name, table_name from duckdb_tables()"
            ).fetchall()
            for schema in sorted({into or schema for schema, _ in tables}):
                warehouse.query(f"create schema if not exists {self.path(warehouse, schema)}")
            for schema, name in tables:
                path = self.path(warehouse, into or schema, name)
                self._copy(source, f'"{schema}"."{name}"', warehouse, path)

    def path(self, warehouse, *names):
        # Postgres takes no database before a schema that it is to create.
        database = [] if self.type in ("postgres", "redshift") else [self.database]
        return ".".join(warehouse.quote(warehouse.fold(name)) for name in (*database, *names))

    def _copy(self, source, table, warehouse, path):
        described = source.execute(f"describe {table}").fetchall()
        types = [self._landed_type(warehouse, row[1]) for row in described]
        names = (warehouse.quote(warehouse.fold(row[0])) for row in described)
        warehouse.query(f"create table {path} ({', '.join(map('{} {}'.format, names, types))})")

        def written(value, type):
            if value is None or isinstance(value, bool | int | float | Decimal):
                return "null" if value is None else str(value).lower()
            literal = warehouse.literal(value)
            return f"cast({literal} as {type})" if type.startswith(("date", "time")) else literal

        columns = (
            f'cast("{name}" as varchar)' if type.startswith(("DATE", "TIME")) else f'"{name}"'
            for name, type, *_ in described
        )
        rows = source.execute(f"select {', '.join(columns)} from {table}").fetchall()
        for batch in chunked(rows, 1000):
            values = (f"({', '.join(map(written, row, types))})" for row in batch)
            warehouse.query(f"insert into {path} values {', '.join(values)}")

    def _landed_type(self, warehouse, type):
        if type.startswith("TIMESTAMP"):
            # Fivetran's instants are TIMESTAMP on BigQuery and Databricks, where that has a zone.
            has_zone = "ZONE" in type and self.type not in ("bigquery", "databricks")
            return "timestamptz" if has_zone else "timestamp"
        type = _TYPES.get(type, type.lower())
        return warehouse.types.get(type, type)


@contextmanager
def running(name, folder):
    with _server(name, folder) as server:
        yield Site(server, folder)


@contextmanager
def _server(name, folder):
    if name == "account":
        yield SimpleNamespace(output=ACCOUNT)
    elif name == "duckdb":
        duckdb.connect(folder / "demo.duckdb").close()
        yield SimpleNamespace(output={"type": "duckdb", "path": str(folder / "demo.duckdb")})
    elif name == "postgres":
        with postgres.running_server(postgres.find_binaries()) as server:
            server.copy_database("template0", "demo")
            yield SimpleNamespace(output=server.output())
    elif name == "snowflake":
        with snowflake_emulator.running_emulator(snowflake_emulator.find_python()) as emulator:
            emulator.control("restore", saved=None)
            yield SimpleNamespace(output=emulator.output())
    else:
        stand_in = importlib.import_module(f"tests.warehouses.stand_ins.{name}")
        with stand_in.running(folder) as server:
            yield server
