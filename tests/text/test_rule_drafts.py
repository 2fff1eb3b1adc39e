"""What the rules say of a column or a table, and when they say nothing."""

import pytest
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Dependency, Table

from benchmarks.words import Fact, Project, by_rules, facts_in, judge, score
from tests.support.manifests import Artifacts
from tests.text.drafting import Drafts


@pytest.fixture
def project(tmp_path):
    project = Artifacts(tmp_path, "duckdb")
    project.source("orders", "id customer_id status amount cents kind")
    project.source("customers", "id email full_name region")
    staging = "select id as order_id, customer_id, lower(status) as state, amount, cents, kind"
    project.model("stg_orders", f"{staging} from {{orders}}")
    return project


def test_a_column_that_is_only_named_summed_or_not_null_gets_no_draft(project):
    project.model("totals", "select kind, sum(amount) as total from {stg_orders} group by 1")
    project.model("padded", "select cast(null as int) as gone, id from {orders} where cents <> 0")
    project.generic_test("not_null", "stg_orders", "amount")
    drafts = Drafts(project)
    for name in ("orders.amount", "orders.kind", "orders.cents", "padded.gone", "stg_orders"):
        assert drafts(name) is None, name
    assert drafts("totals", "story") is None
    facts = drafts.finder.column(drafts.ids["orders.amount"])
    assert (facts.summed_in, facts.not_null_in) == (["totals"], ["stg_orders"])


def test_comparisons_and_joins_downstream_reach_the_head_of_the_chain(project):
    project.model(
        "paid",
        """with o as (select * from {stg_orders} where state <> 'void')
        select case o.state when 'paid' then 1 end as n, c.region, upper(o.kind) || 'x' as code
        from o join {customers} c on c.id = o.customer_id where trim(o.state) in ('due', '')""",
    )
    project.model("coded", "select 1 as one from {paid} where code = 'WEBx'")
    drafts = Drafts(project)
    assert drafts("orders.status") == "Models compare it with 'due', 'paid' and 'void'."
    assert drafts("orders.customer_id") == "Models join it to customers.id."
    # The one is what is pointed to, and the other is not what is compared.
    assert drafts("customers.id") is None and drafts("orders.kind") is None


def test_a_union_of_different_fields_passes_no_comparison_back(project):
    project.model(
        "mixed", "select status as x from {orders} union all select region from {customers}"
    )
    project.model("north", "select x from {mixed} where x = 'north'")
    drafts = Drafts(project)
    assert drafts("orders.status") is None and "'north'" in drafts("mixed.x")


@pytest.mark.parametrize(
    "test",
    [
        "full_name = 'Jo Doe'",
        "lower(full_name) not in ('Jo Doe', 'x')",
        "full_name like '%Jo Doe%'",
        "strpos(full_name, 'Jo Doe') > 0",
        "case full_name when 'Jo Doe' then true end",
        "coalesce(full_name, '') || '!' <> upper('Jo Doe')",
        "full_name = wanted",
        "full_name in (select 'Jo Doe')",
        "full_name in (select name from (values ('Jo Doe')) v(name))",
        "region = 'Jo@example.com'",
    ],
)
def test_what_personal_data_is_compared_with_stays_out(project, test):
    project.model(
        "picked",
        f"""with c as (select *, 'Jo Doe' as wanted from {{customers}})
        select id, case when {test} then 'hit' end as flag, id + 1 as next from c where {test}""",
    )
    project.generic_test("accepted_values", "customers", "full_name", values=["Jo Doe"])
    drafts = Drafts(project)
    names = ["picked.flag", "picked.next", "customers.full_name", "customers.region"]
    facts = [drafts.finder.column(drafts.ids[name]) for name in names]
    assert "'hit'" in facts[0].formula
    assert "Jo" not in str([*map(drafts, [*names, "picked"]), facts])


@pytest.mark.parametrize(
    ("sql", "config", "is_proved"),
    [
        ("select kind from {orders}", {}, True),
        ("select o.kind from {orders} o left join {customers} c using (id)", {}, True),
        ("select kind from {orders}", {"where": "id > 5"}, False),
        ("select kind from {orders}", {"severity": "warn"}, False),
        ("select kind from {orders}", {"error_if": ">10"}, False),
        ("select kind from {orders} where amount > 0", {}, False),
        ("select kind from {orders} limit 5", {}, False),
        ("select lower(kind) as kind from {orders}", {}, False),
        ("select o.kind from {orders} o join {customers} c using (id)", {}, False),
        ("select o.kind from {customers} c left join {orders} o using (id)", {}, False),
    ],
)
def test_only_a_strict_test_on_all_values_proves_them(project, sql, config, is_proved):
    project.model("copy", sql)
    project.generic_test("accepted_values", "copy", "kind", values=["web", "it's"])["config"] = (
        config
    )
    text = Drafts(project)("orders.kind")
    if is_proved:
        assert text == "Its allowed values are 'web', 'it''s'."
    else:
        assert text.endswith("copy, a dbt test expects one of 'web', 'it''s'.")


def test_relationships_constraints_and_measures(project):
    target = {"to": "source('raw', 'customers')", "field": "id"}
    test = project.generic_test("relationships", "stg_orders", "customer_id", to="customers")
    test["test_metadata"]["kwargs"] |= target
    columns = {"cents": {"constraints": [{"type": "check", "expression": "cents >= 0"}]}}
    key = [{"type": "primary_key", "columns": ["id"]}]
    for name, enforced in (("held", True), ("told", False)):
        fields = {"constraints": key, "contract": {"enforced": enforced}}
        project.model(name, "select id, cents from {orders}", columns=columns, **fields)
    project.sections["semantic_models"] = {
        "semantic_model.shop.sales": {
            "name": "sales",
            "depends_on": {"nodes": ["model.shop.stg_orders"]},
            "measures": [{"name": "revenue", "agg": "sum", "expr": "amount"}],
        }
    }
    drafts = Drafts(project)
    assert drafts("orders.customer_id") == "Refers to customers.id."
    assert "a constraint says that cents >= 0" in drafts("orders.cents")
    assert "its sum is the measure revenue" in drafts("orders.amount")
    assert drafts("held").startswith("One row per id.")
    assert drafts("told").startswith("Its declared key is id.")


def test_a_formula_is_whole_through_ctes_and_models(project):
    project.model("net", "select *, amount - cents as net from {stg_orders} where kind = 'web'")
    project.model("rated", "select *, net * 2 as gross from {net}", materialized="ephemeral")
    project.model(
        "totals",
        """select customer_id, sum(gross) as total, count(*) as n
        from {rated} where state = 'paid' group by 1""",
    )
    drafts = Drafts(project)
    rows = "the rows from orders where kind = 'web' and state = 'paid', for each customer_id."
    assert drafts("totals.total") == f"Computed as sum((amount - cents) * 2) over {rows}"
    assert drafts("totals.n") == f"Counts {rows}"


def test_each_aggregate_keeps_its_own_rows(project):
    sums = "select kind, sum(amount) as {} from {{orders}} where status = '{}' group by 1"
    project.model(
        "balance",
        f"""with a as ({sums.format("paid", "paid")}), b as ({sums.format("back", "void")}),
        c as (select kind, 1 as flag from {{orders}} where cents > 5)
        select paid - back as rest, flag is not null as is_big
        from a join b using (kind) left join c using (kind)""",
    )
    drafts = Drafts(project)
    assert drafts("balance.rest") == (
        "Computed as paid - back. "
        "Here paid is sum(amount) over the rows from orders where status = 'paid', for each kind. "
        "Here back is sum(amount) over the rows from orders where status = 'void', for each kind."
    )
    assert "flag is 1 on a matching row from orders where cents > 5" in drafts("balance.is_big")


def test_two_rows_of_one_table_are_told_apart(project):
    project.model(
        "growth",
        """with m as (select cents, sum(amount) as total from {orders} group by 1)
        select now.total - was.total as change
        from m now join m was on was.cents = now.cents - 1""",
    )
    project.model(
        "gap", "select a.amount - b.amount as gap from {orders} a join {orders} b on a.cents = b.id"
    )
    drafts = Drafts(project)
    assert drafts("growth.change").startswith(
        "Computed as now.total - was.total, on rows where was.cents = now.cents - 1. Here now"
    )
    assert drafts("gap.gap") == "Computed as a.amount - b.amount."


def test_twins_get_the_same_words_unless_their_rows_differ(project):
    project.source("refunds", "amount status")
    for name, table, where in (("a", "orders", ""), ("b", "refunds", ""), ("c", "orders", "1")):
        condition = "where status = 'paid'" * bool(where)
        project.model(name, f"select amount / 100 as euros from {{{table}}} {condition}")
    drafts = Drafts(project)
    assert drafts("a.euros") == drafts("b.euros") == "Computed as amount / 100."
    assert drafts("c.euros") == "Computed as amount / 100, on rows where status = 'paid'."


def test_a_formula_that_doubles_with_each_step_stays_short(project):
    project.model("m0", "select amount as x from {orders}")
    for n in range(1, 25):
        project.model(f"m{n}", f"select x * x + {n} as x from {{m{n - 1}}}")
    steps = ", ".join(f"c{n} as (select x * x + 1 as x from c{n - 1})" for n in range(1, 40))
    project.model("deep", f"with c0 as (select x from {{m0}}), {steps} select x from c39")
    aliases = ", ".join(f"a{n} * a{n} as a{n + 1}" for n in range(40))
    project.model("wide", f"select amount as a0, {aliases} from {{orders}}")
    drafts = Drafts(project)
    assert drafts.finder.formula(drafts.ids["wide.a40"]) is None
    assert drafts("m2.x") == "Computed as (x * x + 1) * (x * x + 1) + 2."
    assert "+ 24" in drafts("m24.x") and len(drafts("m24.x")) <= 700
    formula = drafts.finder.formula(drafts.ids["deep.x"])
    assert formula.text.endswith("The rest is in the SQL of deep.") and len(formula.text) <= 2_000
    assert drafts("deep.x") is None


def test_what_dbts_macros_compile_to_is_read_back(tmp_path):
    project = Artifacts(tmp_path, "postgres")
    project.source("calls", "a b c")
    days = "((b)::date - (a)::date)"
    hours = "({} * 24 + date_part('hour', (b)::timestamp) - date_part('hour', ({})::timestamp))"
    field = "coalesce(cast({} as TEXT), '_dbt_utils_surrogate_key_null_')"
    key = f"md5(cast({field.format('a')} || '-' || {field.format('b')} as TEXT))"
    columns = f"{hours.format(days, 'a')} as wait, {hours.format(days, 'c')} as odd, {key} as k"
    project.model("timed", f"select {columns} from {{calls}}")
    drafts = Drafts(project)
    assert drafts("timed.wait") == "Computed as datediff(hour, a, b)."
    assert "datediff(hour" not in drafts("timed.odd")
    assert drafts("timed.k") == "Computed as generate_surrogate_key(a, b)."


def test_a_left_joined_cte_gives_neither_grain_nor_filter(project):
    sql = """with spent as (
            select customer_id, sum(amount) as total from {orders} where status = 'paid' group by 1
        ) select c.id, s.customer_id, total
        from {customers} c left join spent s on s.customer_id = c.id"""
    project.model("people", sql)
    assert Drafts(project)("people") is None
    project.generic_test("unique", "customers", "id")
    assert Drafts(project)("people").startswith("Its id is unique, unless it is null. Built")
    project.generic_test("not_null", "customers", "id")
    assert Drafts(project)("people") == "One row per id. Built from customers and orders."


def test_a_recursive_cte_is_not_taken_for_its_first_step(project):
    project.model(
        "counted",
        """with recursive up as (
            select id, 1 as depth from {orders} where cents > 5
            union all select id, depth + 1 from up where depth < 3
        ) select id, depth * 2 as twice from up""",
    )
    drafts = Drafts(project)
    assert drafts("counted.twice") is None and drafts("counted") is None


def test_an_incremental_models_sql_proves_nothing_of_its_rows(project):
    sql = "select kind, count(*) as n from {orders} where cents > 5 group by 1"
    project.model("whole", sql)
    project.model("growing", sql, materialized="incremental")
    drafts = Drafts(project)
    assert drafts("whole") == (
        "One row per kind. Built from orders. It takes only rows where cents > 5."
    )
    assert drafts("growing") is None


def test_a_narrative_covers_a_long_flow(project):
    for n in range(20):
        project.model(f"list{n}", f"select {'md5' * (n == 19)}(email) as email from {{customers}}")
    text = Drafts(project)("customers.email", "pii_narrative")
    assert all(f"list{n}" in text for n in range(20))
    assert "list19 (hashed)" in text and text.count("(hashed)") == 1


def test_the_same_field_from_two_connections_has_one_meaning(project):
    for schema in ("eu", "us", "hr"):
        project.source(schema, "status", schema=schema, identifier="tickets")["name"] = "tickets"
    drafts = Drafts(project)
    graph, finder = drafts.finder.index.graph, drafts.finder
    for schema, system in (("eu", "zendesk"), ("us", "zendesk"), ("hr", "jira")):
        id = f"{system}://{schema}/tickets"
        graph.tables[id] = Table(id, "upstream", "tickets", None, None, None, None, system, schema)
        graph.dependencies.append(Dependency(id, f"db.{schema}.tickets"))
    finder.index = Index(graph)
    eu, us, hr = (finder.meaning(f"db.{schema}.tickets.status") for schema in ("eu", "us", "hr"))
    assert eu and eu == us != hr


def test_the_benchmark_scores_drafts_against_the_authors(project):
    said = {
        "state": {"description": "One of 'paid', 'void' or 'lost'."},
        "customer_id": {"description": "The ID of the order's customer."},
    }
    project.sections["nodes"]["model.shop.stg_orders"]["columns"] = said
    project.model(
        "last",
        """select max(amount) as top from {stg_orders} o join {customers} c on c.id = customer_id
        where state in ('paid', 'void')""",
        columns={"top": {"description": "The minimum amount."}},
    )
    project.write()
    measured = Project(project.folder)
    found = {
        name: score(measured, by_rules(finder, measured.checkable(None)), False)
        for name, finder in measured.finders.items()
    }
    stated = ("values", "stated values", "stated key targets", "contradicted formulas")
    assert [found["with"][each] for each in stated] == [3, 2, 1, 1]
    assert found["without"]["stated"] == 0
    assert facts_in("The wait, in minutes.", "wait", False, ()) == [Fact("units", "minute")]
    assert judge(Fact("units", "minute"), "The wait in hours.", "wait", ()) == "contradicted"


def test_a_constant_that_is_null_in_some_rows_is_not_called_one(project):
    project.model("both", "select 'a' as k from {orders} union all select null from {customers}")
    project.model("sums", "select k from (select 'a' as k from {orders}) group by rollup (k)")
    drafts = Drafts(project)
    assert "NULL for the rows from customers" in drafts("both.k")
    assert drafts("sums.k") is None


def test_a_window_over_groups_takes_only_those_that_having_keeps(project):
    total = "select sum(sum(amount)) over () as total from {orders}"
    project.model("big", f"{total} group by kind having count(*) > 1")
    said = Drafts(project)("big.total")
    assert said.endswith("over the rows from the groups by kind of orders where count(*) > 1.")


def test_a_default_for_null_is_no_value_of_the_column(project):
    project.model("open", "select id from {orders} where coalesce(kind, 'none') in ('none', 'web')")
    assert Drafts(project)("orders.kind") == "Models compare it with 'web'."
