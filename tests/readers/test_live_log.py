"""Snowflake's own log, in DuckDB. An export of the same rows, read one by one, is the oracle."""

import json
import random
import re
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import duckdb
import pytest
import sqlglot
from fivetran_lineage.integrations.readers.ingest.matching import Matcher
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.pipeline.sync.ingest import read_source
from fivetran_lineage.settings.ingest import IngestSource
from fivetran_lineage.warehouses.base import Unsupported
from fivetran_lineage.warehouses.snowflake.sql import marked

from tests.support.ingest import Read, ingest

NOW = datetime.now(UTC).replace(microsecond=123_000)
HISTORY = {
    "query_id": "text",
    "end_time": "timestamptz",
    "session_id": "bigint",
    "database_name": "text",
    "schema_name": "text",
    "query_tag": "text",
    "query_text": "text",
    "execution_status": "text",
    "query_parameterized_hash": "text",
}
ACCESS = {"direct_objects_accessed": "json", "objects_modified": "json"}


class Account:
    def __init__(self, folder, has_access=True):
        self.folder, self.has_access, self.rows = folder, has_access, []
        self.live = self.exported = None
        self._db = duckdb.connect(config={"threads": 1})
        self._db.execute("attach ':memory:' as snowflake; create schema snowflake.account_usage")

    def ran(self, hours_ago, text, session=1, **more):
        # This hash leaves out more than Snowflake's is said to: every string, and the comments.
        hash = " ".join(re.sub(r"'[^']*'|(?<== )\d+|/\*.*?\*/", " ", text).lower().split())
        at = (NOW - timedelta(hours=hours_ago)).isoformat(timespec="milliseconds")
        values = (f"q{len(self.rows):07}", at, session, "D", "S", "", text, "SUCCESS", hash)
        self.rows.append(dict(zip(HISTORY, values, strict=True)) | dict.fromkeys(ACCESS) | more)

    def query(self, sql):
        self.statements += 1
        if "access_history" in sql and not self.has_access:
            raise Unsupported("Unsupported feature 'ACCESS_HISTORY'.")
        (sql,) = sqlglot.transpile(sql.replace("as array)", "as variant)"), "snowflake", "duckdb")
        return self._db.execute(sql.replace("AS VARIANT)", "AS JSON)")).fetchall()

    def stream(self, sql):
        rows = self.query(sql)
        self.fetched += len(rows)
        return rows

    def load(self):
        path = self.folder / "log.jsonl"
        path.write_text("\n".join(map(json.dumps, self.rows)))
        self._db.execute(
            f"""use snowflake.account_usage;
            create or replace table query_history as
                from read_json('{path}', columns={HISTORY | ACCESS});
            create or replace table access_history as
                select query_id, end_time as query_start_time, {", ".join(ACCESS)}
                from query_history, range(2) -- Some statements have two rows there.
                where coalesce({", ".join(ACCESS)}) is not null"""
        )
        self.statements = self.fetched = 0
        return path

    def read(self):
        """Reads on from the last time, and holds the result equal to the export's."""
        path, project = self.load(), SimpleNamespace(store=SimpleNamespace(warehouse=self))
        source, earlier = IngestSource(kind="query-log"), self.live and self.live.reading
        self.live = Read(*read_source(source, Matcher(warehouse="snowflake"), earlier, project))
        self.exported = ingest("query-log", path)
        assert (self.live.edges, self.live.gaps) == (self.exported.edges, self.exported.gaps)
        assert sorted(self.live.reading.uses) == sorted(self.exported.reading.uses)
        return {use.column_id: use.reads for use in self.live.reading.uses}


def access(column, table_id):
    return [{"objectName": "D.S.U", "objectId": table_id, "columns": [{"columnName": column}]}]


def busy_days(account, sessions, first, last, chance):
    """Dashboards, dbt, a loader and some scripts, between two numbers of hours ago."""
    for _ in range(sessions):
        n, value = chance.randrange(3), chance.randrange(10**6)
        read = f"select c{n} from u where k = {value}"
        nowhere = {"schema_name": None}
        steps = chance.choices(
            [
                [("use warehouse bi", nowhere), ("alter session set timezone = 'UTC'", {})]
                + [(f"/* user {value} */ {read}", {})] * 4,
                [(read, {"schema_name": "OTHER"}), (f"show tables like 't{value}'", {})],
                [(f'{read} /* {{"app": "dbt"}} */', {}), (marked(read), {})] * 2,
                [(read, {"query_tag": tag}) for tag in ("dbt run", "fivetran_lineage", "dbtx")],
                [(read, {"execution_status": "FAIL"}), (f"put file:///{value} @s", {})],
                [(f"select a from identifier('named_{n}')", {})],
                [("select ?? from", {"direct_objects_accessed": access(f"X{n}", value)})],
                [(f"insert into t{n} (a) {read}", {}), ("commit", {})],
                [(f"create or replace table t{chance.randrange(3)} as {read}", {})],
                [(f"drop table t{n}", {})],
                [(f"use schema s{n}", nowhere), (read, nowhere)],
                [
                    (f"create temp table w as select c{n} as a from u", {}),
                    ("insert into kept (a) select a from w", {}),
                ],
            ],
            weights=[40, 10, 30, 5, 5, 2, 2, 3, 1, 1, 1, 1],
        )[0]
        start, session = chance.uniform(last + 0.01, first), len(account.rows)
        for turn, (text, more) in enumerate(steps):
            account.ran(start - turn / 1000, text, session, **more)


def test_a_grouped_log_says_what_its_rows_do(tmp_path):
    account, chance = Account(tmp_path), random.Random(0)
    for first, last in ((700, 48), (48, 0)):
        before = len(account.rows)
        busy_days(account, 400, first, last, chance)
        reads = account.read()
        assert account.statements == 3
        assert account.fetched < (len(account.rows) - before) / 5
    assert {"d.s.named_2.a", "d.s.u.x1", "d.other.u.c0"} <= reads.keys()
    assert ("d.s.u.c1", "d.s.kept.a", "identity") in account.live.edges
    assert account.read() == reads


@pytest.mark.parametrize("has_access", [True, False])
def test_a_late_row_counts_and_no_row_counts_twice(tmp_path, has_access):
    account = Account(tmp_path, has_access)
    for hours_ago, total in (((40, 30, 27, 26, 24), 5), ((25, 20, 19, 1), 9), ((2,), 10)):
        for each in hours_ago:
            account.ran(each, f"select a from u where a = {each}")
        assert account.read() == {"d.s.u.a": total}


def test_a_session_keeps_its_temporary_table_between_reads(tmp_path):
    account = Account(tmp_path)
    for session, column in enumerate("ab"):
        account.ran(30 - session / 7, f"create temp table w as select {column} c from u", session)
    account.ran(25, "select 1", 9)
    account.read()
    for session in (0, 1):
        account.ran(24, "insert into t (c) select c from w", session)
    account.ran(0, "select 1", 9)
    account.read()
    assert account.live.edges == {(f"d.s.u.{name}", "d.s.t.c", "identity") for name in "ab"}


def test_there_is_no_live_log_outside_a_project():
    with pytest.raises(InputError, match="export"):
        ingest("query-log")
