"""`lineage explain`, through the command."""

import io
import json
import re
from pathlib import Path

import pytest

from tests.support.cli import lineage

ROOT = Path(__file__).parents[2]
CASES = json.loads((ROOT / "tests/sql/cases.json").read_text())
USERS = {"db.s.users": {"id": "INT", "email": "TEXT"}}


@pytest.fixture
def run(tmp_path):
    def run(sql, *options, schema=None, code=0):
        (tmp_path / "q.sql").write_text(sql)
        if schema is not None:
            (tmp_path / "schema.json").write_text(json.dumps(schema))
            options += ("--schema", tmp_path / "schema.json")
        return lineage("explain", tmp_path / "q.sql", *options, code=code)

    return run


@pytest.fixture
def explain(run):
    def explain(sql, schema=None, dialect="snowflake"):
        return run(sql, "--dialect", dialect, "--format", "json", schema=schema).json["statements"]

    return explain


def direct(statement):
    return {c["name"]: [source["column"] for source in c["sources"]] for c in statement["columns"]}


def test_the_json_contract(explain):
    sql = "create table db.s.t as select md5(email) as h, 1 as one, nope from db.s.users where id>0"
    hashed = {"role": "transformation", "masking": True, "expression": "md5(email)"}
    filtered = {"role": "filter", "masking": False, "expression": "id>0"}
    reason = "column NOPE is not in any table in scope"
    assert explain(sql, USERS) == [
        {
            "target": "db.s.t",
            "columns": [
                {"name": "h", "sources": [{"column": "db.s.users.email", **hashed}]},
                {"name": "one", "sources": []},
                {"name": "nope", "sources": []},
            ],
            "table_sources": [{"column": "db.s.users.id", **filtered}],
            "tables": ["db.s.users"],
            "gaps": [{"subject": "db.s.t.nope", "reason": reason}],
            "summary": "It writes db.s.t from users. It keeps the rows where id>0. "
            "It computes h as md5(email).",
            "risks": [],
            "retyped": None,
        }
    ]


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_case(explain, case):
    (statement,) = explain(case["sql"], case["tables"], case["dialect"])
    deciders = {s["column"] for s in statement["table_sources"] if s["role"] != "unused"}
    assert list(direct(statement).items()) == list(case["direct"].items())
    assert sorted(deciders) == case["indirect"]
    assert statement["gaps"] == []


def test_the_example_in_the_docs(run):
    blocks = dict(
        re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/reference/sql.md").read_text(), re.DOTALL)
    )
    shown = blocks["console"].split("\n", 1)[1]
    assert run(blocks["sql"], schema=json.loads(blocks["json"])).out == shown


def test_types_give_the_fields_of_a_struct(explain):
    schema = {"t": {"s": "STRUCT(x INT, y INT)", "untyped": None}}
    (statement,) = explain("select unnest(s) from t", schema, "duckdb")
    assert direct(statement) == {"x": ["t.s"], "y": ["t.s"]}
    assert statement["table_sources"] == []


def test_with_no_schema_it_does_not_guess(explain):
    joined, starred = explain("select a.x, y from a, b; select * from a")
    assert direct(joined) == {"x": ["a.x"], "y": []}
    assert joined["target"] is None
    assert joined["gaps"] == [
        {"subject": "y", "reason": "column Y is ambiguous: it could come from a or b"}
    ]
    assert starred["gaps"] == [{"subject": "query", "reason": "the columns of a are not all known"}]


@pytest.mark.parametrize(
    ("in_sql", "in_schema"),
    [
        ("users", "db.s.users"),
        ("s.users", "DB.S.USERS"),
        ("db.s.users", "s.users"),
        ("db.s.users", "users"),
    ],
)
def test_either_side_may_be_partly_qualified(explain, in_sql, in_schema):
    (statement,) = explain(f"select * from {in_sql}", {in_schema: ["id"]})
    assert direct(statement) == {"id": ["db.s.users.id"]}


def test_a_name_that_fits_two_tables_is_a_gap(explain):
    (statement,) = explain("select * from users", {"a.users": ["x"], "b.users": ["y"]})
    assert statement["columns"] == []
    assert statement["gaps"]


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"select a from t")))
    (statement,) = lineage("explain", "-", "--format", "json").json["statements"]
    assert direct(statement) == {"a": ["t.a"]}


def test_a_parse_error_has_its_place_and_spares_the_other_statements(explain):
    first, broken, third = explain("select a from t;\nselect b\nfrom where;\nselect c from t")
    assert (direct(first), direct(third)) == ({"a": ["t.a"]}, {"c": ["t.c"]})
    assert "does not parse at line 3, column 6" in broken["gaps"][0]["reason"]


@pytest.mark.parametrize(
    "schema",
    [
        ["users"],
        {"users": "id"},
        {"users": [{"name": "id"}]},
        {"db": {"s": {"users": {"id": "INT"}}}},
        {"s": {"users": ["id"]}},
    ],
)
def test_a_wrong_schema_is_told_the_shape(run, schema):
    assert '{"db.schema.table": {"column": "TYPE"}}' in run("select 1", schema=schema, code=2).err


@pytest.mark.parametrize("dialect", ["snowflake", "duckdb", "bigquery", "postgres"])
@pytest.mark.parametrize(
    "line", ["{{ ref('t') }}", "{{- ref('t') -}}", "{% if x %} t {% endif %}", "{%- if x %}"]
)
def test_jinja_is_told_to_be_compiled(run, dialect, line):
    result = run(f"select a from\n  {line}", "--dialect", dialect, code=2)
    assert "Jinja at line 2, column 3. Pass compiled SQL" in result.err


def test_braces_in_strings_and_comments_are_no_jinja(explain):
    (statement,) = explain("select '{{1},{2}}' as a -- {{ ref('t') }}", dialect="postgres")
    assert (direct(statement), statement["gaps"]) == ({"a": []}, [])


def test_a_file_with_no_statement(run):
    assert "holds no statement" in run("-- nothing", code=2).err


MONTHLY = """
    select c.customer_id, date_trunc('month', o.order_date) as month,
        sum(i.quantity * i.unit_price) as revenue, count(distinct o.order_id) as order_count
    from orders o
    join customers c on c.customer_id = o.customer_id
    join order_items i on i.order_id = o.order_id
    group by 1, 2"""


def test_monthly_revenue_and_what_a_new_type_of_its_date_does(tmp_path):
    path = tmp_path / "monthly.sql"
    path.write_text(MONTHLY)
    (found,) = lineage("explain", path, "--format", "json").json["statements"]
    assert {c["name"]: [s["column"] for s in c["sources"]] for c in found["columns"]} == {
        "customer_id": ["customers.customer_id"],
        "month": ["orders.order_date"],
        "revenue": ["order_items.quantity", "order_items.unit_price"],
        "order_count": ["orders.order_id"],
    }
    assert found["summary"].startswith("It reads orders, customers and order_items. It joins")
    fan_out, nulls = (risk["message"] for risk in found["risks"])
    assert fan_out == "Joining order_items can repeat the rows of orders and customers."
    assert "sum(quantity * unit_price) skips" in nulls

    as_text = lineage("explain", path, "--retype", "order_date=varchar").out
    assert "it breaks: date_trunc('MONTH', order_date) does not take text" in as_text
    assert "breaks" not in lineage("explain", path, "--retype", "order_date=timestamp").out
    assert (
        "one of the columns that the SQL reads"
        in lineage("explain", path, "--retype", "x=int", code=2).err
    )
