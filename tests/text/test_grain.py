"""Each claim on a table's rows, checked against the rows that DuckDB gives for random queries."""

import random
from collections import Counter

import duckdb
import pytest

from tests.support.manifests import Artifacts
from tests.text.drafting import Drafts

SOURCES = ("t0", "t1", "t2")
MODELS = 60
#: Each gives the columns k, g and v.
SHAPES = [
    "select k, g, v from {a} where v <> {n}",
    "select k, g, v from {a} where v > {n} or v is null",
    "select k, g, v from {a} where g = 1",
    "select max(k) as k, g, v from {a} group by 2, 3",
    "select count(*) as k, max(g) as g, v from {a} group by all",
    "select max(k) as k, g, v from {a} group by rollup (g), v",
    "select distinct g as k, g, v from {a}",
    "select k, g, v from {a} qualify row_number() over (partition by g order by k, v) = 1",
    "select k, g, v from (select *, row_number() over (partition by g order by k, v) as n "
    "from {a}) where n = 1",
    "select k, g, v from (select *, rank() over (partition by g order by v) as n "
    "from {a}) where n = 1",
    "select k, g, v from {a} union all select k, g, v from {b}",
    "select k, g, v from {a} union select g, k, v from {b}",
    "select k, unnest([g, 7]) as g, v from {a}",
    *["select {p}.k, {q}.g, x.v from {a} x {join} join {b} y on x.{c} = y.{d}"] * 6,
    "select k, y.g, x.v from {a} x {join} join {b} y using (k)",
    "select x.k, y.g, x.v from {a} x left join {b} y on x.k = y.k and y.v = {n}",
]


def query(dice, tables, depth):
    def source():
        is_nested = depth and dice.random() < 0.5
        return f"({query(dice, tables, depth - 1)})" if is_nested else f"{{{dice.choice(tables)}}}"

    picks = {name: dice.choice("xy") for name in "pq"} | {n: dice.choice("kkg") for n in "cd"}
    join = dice.choice(["inner", "left", "left", "right", "full"])
    return dice.choice(SHAPES).format(
        a=source(), b=source(), n=dice.randrange(3), join=join, **picks
    )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.sampled
def test_each_grain_holds_in_the_rows(tmp_path, seed):
    dice, project, database = random.Random(seed), Artifacts(tmp_path, "duckdb"), duckdb.connect()
    database.execute("attach ':memory:' as db; create schema db.raw; set threads = 1")
    # The key of t0 is never null, that of t1 may be, and t2 has none.
    keys = ([*range(8)], [*range(5), None, None, None], [0, 0, 1, 1, 2, None, None, 3])
    for name, ks in zip(SOURCES, keys, strict=True):
        project.source(name, "k g v")
        rows = [(k, dice.choice([0, 1, 2, None]), dice.choice([0, 1, 2, None])) for k in ks]
        values = str(rows)[1:-1].replace("None", "null::int")
        database.execute(f"create table db.raw.{name} as from (values {values}) t(k, g, v)")
    for kind, name in (("unique", "t0"), ("not_null", "t0"), ("unique", "t1")):
        project.generic_test(kind, name, "k")
    names = [f"m{n}" for n in range(MODELS)]
    for n, name in enumerate(names):
        sql = project.model(name, query(dice, [*SOURCES * 3, *names[: min(n, 6)]], 2))[
            "compiled_code"
        ]
        database.execute(f"create table db.main.{name} as {sql}")
    drafts, checked = Drafts(project), Counter()

    def rows(name, clauses):
        return database.execute(f"select 1 from db.main.{name} {clauses}").fetchall()

    for name in names:
        facts = drafts.finder.table(drafts.ids[name])
        about = (drafts(name), facts.sql)
        if key := facts.one_row_per or facts.unique_unless_null:
            known = " and ".join(f"{each} is not null" for each in facts.unique_unless_null)
            clauses = f"where {known or 'true'} group by {', '.join(key)} having count(*) > 1"
            assert not rows(name, clauses), about
            checked["grain"] += 1
        assert not facts.has_one_row_at_most or len(rows(name, "")) <= 1, about
    assert checked["grain"] >= 5


@pytest.mark.parametrize(
    ("sql", "is_claimed"),
    [
        ("select * from big", True),
        ("select big.* from big left join {t0} o using (k)", True),
        ("select big.* from {t1} o join big using (k)", True),
        ("select big.* from {t1} o right join big using (k)", True),
        ("select o.* from {t0} o join {t1} p on o.k = p.k and o.v > 1", True),
        ("select * from big union all select * from big", True),
        ("select o.* from {t0} o left join big using (k)", False),
        ("select o.* from big right join {t0} o using (k)", False),
        ("select o.* from {t0} o full join big using (k)", False),
        ("select o.* from {t0} o left join {t1} p on o.k = p.k and o.v > 1", False),
        ("select o.* from {t0} o join big on big.g = o.g", False),
        ("select o.* from big join {t0} o on big.g = o.g", False),
        ("select * from {t0} o anti join big using (k)", False),
        ("select * from {t0} where g in (select g from big)", False),
        ("select * from big union all select * from {t0}", False),
        ("select * from {t0} except select * from big", False),
        ("select * from {t0}", False),
    ],
)
def test_a_filter_is_claimed_only_if_it_holds_in_the_rows(tmp_path, sql, is_claimed):
    project, database = Artifacts(tmp_path, "duckdb"), duckdb.connect()
    database.execute("attach ':memory:' as db; create schema db.raw")
    for name in ("t0", "t1"):
        project.source(name, "k g v")
        database.execute(
            f"create table db.raw.{name} as from (values (1, 1, 1), (2, 1, 2)) t(k, g, v)"
        )
    model = project.model("m", f"with big as (select * from {{t0}} where v > 1) {sql}")
    drafts = Drafts(project)
    claims = drafts.finder.table(drafts.ids["m"]).rows_where
    assert any(each in ("v > 1", "t0.v > 1") for each in claims) == is_claimed
    broken = database.execute(f"from ({model['compiled_code']}) where v <= 1").fetchall()
    assert bool(broken) != is_claimed
