"""Which column a name stands for, and where each answer points. Each is reasoned from the SQL."""

import re

import pytest
from fivetran_lineage.editor.cards import Cards
from fivetran_lineage.editor.findings import findings
from fivetran_lineage.editor.loading import messages
from fivetran_lineage.editor.places import Places
from fivetran_lineage.io.dbt_project import find_project

from tests.support.manifests import Artifacts, short

STAGING = """select
    id as order_id,
    customer_id,
    amount * 2 as amount,
    status,
    year,
    email
from {orders}"""
MART = """with o as (select * from {passing}),
sums as (select customer_id, sum(amount) as spent, max(year) as latest from o group by 1)
select
    c.name,
    spent
from sums
join {customers} c
    on c.id = sums.customer_id
where latest > 2000"""
MODELS = {
    "staging": STAGING,
    "passing": "select *\nfrom {staging}",
    "mart": MART,
    "paid": "select order_id\nfrom {staging}\nwhere status = 'paid'\nand amount > 0",
}
DESCRIPTION = "<b>*Gross*</b> [x](http://a.test)"


class Project:
    """It has no profile, and so no warehouse."""

    def __init__(self, root):
        #: The Jinja of `passing`, if it is not as its SQL.
        self.root, self.listing = root, None
        for folder in ("target", "models", "memory"):
            (root / folder).mkdir()
        (root / "dbt_project.yml").write_text("name: shop")

    def compile(self, uncompiled=(), **edits):
        files = Artifacts(self.root / "target", "duckdb")
        files.source("orders", "id customer_id amount status year email")
        files.source("customers", "id name status")
        for name, sql in (MODELS | edits).items():
            typed = re.sub(r"\{(orders|customers)\}", r"{{ source('raw', '\1') }}", sql)
            typed = re.sub(r"\{(\w+)\}", r"{{ ref('\1') }}", typed)
            typed = self.listing if name == "passing" and self.listing else typed
            (self.root / "models" / f"{name}.sql").write_text(typed)
            described = {"amount": {"name": "amount", "description": DESCRIPTION}}
            node = files.model(
                name, sql, raw_code=typed, columns=described if name == "staging" else {}
            )
            if name in uncompiled:
                del node["compiled_code"]
        for source in files.sections["sources"].values():
            source["original_file_path"] = "models/sources.yml"
        files.write()
        *_, self.known = messages(find_project(self.root, self.root), self.root / "memory")
        return self

    def at(self, marked, name="new.sql"):
        path = self.root / "models" / name
        text = marked.replace("^", "")
        if path.exists() and text in path.read_text():
            offset, text = path.read_text().index(text), path.read_text()
        else:
            offset = 0
        places = Places(self.known, {path: text})
        return places, *places.subjects(path, offset + marked.index("^"))

    def line(self, place):
        text = place.path.read_text()
        return place.path.stem, text.split("\n")[text.count("\n", 0, place.start)].strip()

    def problems(self):
        found = findings(Places(self.known, {}), self.root / "dbt_project.yml")
        return {(*self.line(each.place), each.is_sure) for each in found}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("editor")).compile()


S, C = "{{ ref('staging') }}", "{{ source('raw', 'customers') }}"


@pytest.mark.parametrize(
    ("sql", "columns"),
    [
        (f"select s.^status from {S} s join {C} c on 1 = 1", "staging.status"),
        (f"select C.^STATUS from {S} s join {C} as c on 1 = 1", "customers.status"),
        (f'select "s"."^status" from {S} s', "staging.status"),
        (f"select staging.^status from {S}, {C}", "staging.status"),
        (f"select ^status from {S} s, {C} c", "staging.status customers.status"),
        (f"select ^name from {S} s left join {C} c on left(s.email, 1) = 'a'", "customers.name"),
        (f"with staging as (select * from {C}) select ^status from staging", "customers.status"),
        (f"with a as (select email as status from {S}) select ^status from a", "staging.email"),
        (f"with a(x, y) as (select email, year from {S}) select ^y from a", "staging.year"),
        (f"select t.^x from (select email as x from {S}) t", "staging.email"),
        (f"select 1 from {S} where exists (select 1 from {C} where ^status)", "customers.status"),
        (f"select 1 from {S} where exists (select 1 from {C} where ^email)", "staging.email"),
        (f"select status from {S} union all select ^status from {C}", "customers.status"),
        (f"select email as status from {S} order by ^status", "staging.email"),
        (f"select email as status from {S} where ^status = 1", "staging.status"),
        (
            f"with a as (select * exclude (status) from {S}) select ^status from a, {C}",
            "customers.status",
        ),
        (f"select extract(year from ^year) from {S}", "staging.year"),
        (f"select sum(1) over (partition by ^status) from {S}", "staging.status"),
        (f"select 1 is distinct from ^status from {S}", "staging.status"),
        (
            f"{{{{ config(a='x') }}}} select {{{{ m() }}}} ^status, from {S} where (",
            "staging.status",
        ),
        (
            f"select ^status from {{% if a %}}{S}{{% else %}}{C}{{% endif %}}",
            "staging.status customers.status",
        ),
        (f"select {{% if a %}}f(1{{% else %}}g(^year{{% endif %}}) from {S}", "staging.year"),
        ("select ^status from {{ some_macro() }}", "?"),
        ("select ^status from {{ ref('absent') }}", "?"),
        (f"select x.^status from {S} s", "?"),
        (f"with a as (select {{{{ m() }}}} from {S}) select ^status from a", "?"),
        (f"select extract(^year from amount) from {S}", ""),
        (f"select date_trunc(^year, amount) from {S}", ""),
        (f"select interval 1 ^year from {S}", ""),
        (f"select ^year(amount) from {S}", ""),
        (f"select cast(1 as ^year), 1 from {S}", ""),
        (f"select 1::^year, 1 from {S}", ""),
        (f"select 'it''s ^status' from {S}", ""),
        (f"select 1 -- ^status\nfrom {S}", ""),
        (f"select 1 /* ^status */ {{# status #}} from {S}", ""),
        (f"select {{{{ m('^status') }}}} from {S}", ""),
        (f"with ^status as (select * from {S}) select 1 from status", ""),
        (f"with status as (select * from {S}) select 1 from ^status", ""),
        (f"select ^status.email from {S} status", ""),
        ("select 1 ^from {{ m() }}", ""),
    ],
)
def test_a_name_stands_for_what_its_scope_says(project, sql, columns):
    _, _, subjects = project.at(sql)
    assert [short(each.column or "?") for each in subjects] == columns.split()


YAML = """\ufeffsources:
  - name: raw
    tables:
      - name: customers # é😀
        columns: [{name: status}]
models:
  - name: staging
    description: status
    half typed
    columns:
      - description: x
        name: "STATUS"
"""


@pytest.mark.parametrize(
    ("marked", "columns"),
    [("name: ^status", ["customers.status"]), ('"^STATUS', ["staging.status"]), ("n: ^status", [])],
)
def test_yaml_names_the_columns_of_its_own_table(project, marked, columns):
    text = YAML.replace(marked.replace("^", ""), marked).replace("\n", "\r\n")
    assert [short(each.column) for each in project.at(text, "a.yml")[2]] == columns


def test_a_hover_keeps_a_description_as_text(project):
    from markdown_it import MarkdownIt

    card = Cards(project.known, True).of(project.at("as ^amount", "staging.sql")[2], False)
    page = MarkdownIt().render(card)
    assert "&lt;b&gt;*Gross*&lt;/b&gt; [x](" in page and "<a" not in page
    assert "Source field: orders.amount" in page and "No store was read" in page


def test_a_name_that_stays_within_a_model_shows_its_inputs(project):
    _, _, (subject,) = project.at("where ^latest", "mart.sql")
    assert (subject.column, set(map(short, subject.inputs))) == (None, {"passing.year"})


def test_a_definition_is_found_through_stars_and_references_through_filters(project):
    places, cursor, (subject,) = project.at("sum(^amount)", "mart.sql")
    assert project.line(places.definition(subject.column, cursor)) == (
        "staging",
        "amount * 2 as amount,",
    )
    assert set(map(project.line, places.references("db.main.staging.amount"))) == {
        ("passing", f"from {S}"),
        ("mart", MART.split("\n")[1]),
        ("paid", "and amount > 0"),
    }
    assert ("mart", "on c.id = sums.customer_id") in map(
        project.line, places.references("db.main.staging.customer_id")
    )


def test_a_unions_column_is_defined_in_its_first_branch(tmp_path):
    both = "select\nid,\nstatus as state\nfrom {orders}\nunion all select id, name from {customers}"
    project = Project(tmp_path).compile(both=both)
    places, cursor, (subject,) = project.at("select ^state from {{ ref('both') }}")
    assert project.line(places.definition(subject.column, cursor)) == ("both", "status as state")


WITHOUT_BOTH = STAGING.replace("    amount * 2 as amount,\n", "").replace(
    "status,", "status as state,"
)
BROKEN = {
    ("staging", "status as state,", True),
    ("staging", "year,", True),
    ("paid", "where status = 'paid'", True),
    ("paid", "and amount > 0", True),
    ("mart", MART.split("\n")[1], True),
}


def test_each_break_stays_until_it_is_mended(tmp_path):
    project = Project(tmp_path).compile()
    assert project.problems() == set()
    # A reader that is edited too still breaks, once for each column.
    paid = MODELS["paid"] + "\nand order_id > 1"
    assert project.compile(staging=WITHOUT_BOTH, paid=paid).problems() == BROKEN
    assert project.compile(MODELS, staging=WITHOUT_BOTH, paid=paid).problems() == BROKEN
    mended = {"paid": "select order_id from {staging}", "mart": "select 1 as one"}
    assert project.compile(staging=WITHOUT_BOTH, **mended).problems() == set()


def test_a_break_from_before_the_server_started_is_found(tmp_path):
    found = Project(tmp_path).compile(staging=WITHOUT_BOTH).problems()
    # The YAML still describes `amount`. Nothing shows that there ever was a `status`.
    assert {("paid", "and amount > 0", True), ("paid", "where status = 'paid'", False)} <= found
    assert ("staging", "id as order_id,", True) in found


def test_a_column_that_a_macro_listed_breaks_only_the_sql_that_types_it(tmp_path):
    project = Project(tmp_path)
    project.listing = "{% for c in adapter.get_columns_in_relation(ref('staging')) %}{% endfor %}"
    listed = {"passing": "select customer_id, amount, year, email from {staging}"}
    project.compile(**listed)
    assert (
        project.compile(staging=STAGING.replace(",\n    email", ""), **listed).problems() == set()
    )
    found = project.compile(staging=STAGING.replace("year,", ""), **listed).problems()
    assert {file for file, *_ in found} == {"staging", "mart"}


def test_a_rename_that_a_star_passes_on_is_shown_where_it_was_made(tmp_path):
    filtered = {"passing": "select *\nfrom {staging}\nwhere year > 1"}
    project = Project(tmp_path).compile(**filtered)
    found = project.compile(staging=STAGING.replace("year,", "year as y,"), **filtered).problems()
    assert found == {
        ("staging", "year as y,", True),
        ("passing", "where year > 1", True),
        ("mart", MART.split("\n")[1], True),
    }
