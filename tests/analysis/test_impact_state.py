"""`lineage impact --state`. Production is in db.main, and the pull request in db.pr."""

import shutil

import pytest

from tests.support.cli import lineage
from tests.support.manifests import Artifacts
from tests.support.shop import PEOPLE
from tests.support.teams import Team

MODELS = {
    "stg": """with a as (select id, amount * 100 as cents, status, email from {orders})
        select id, round(cents, 2) as cents, status, 'USD' as currency from a where id > 0""",
    "star": "select * from {stg}",
    "total": "select sum(cents) as total from {star}",
    "states": "select status from {star}",
}


def compare(tmp_path, *flags, code=0, before=None, **edits):
    for name, schema, models in (
        ("prod", "main", MODELS | (before or {})),
        ("pr", "pr", MODELS | (before or {}) | edits),
    ):
        (tmp_path / name).mkdir(exist_ok=True)
        project = Artifacts(tmp_path / name)
        project.source("orders", {"ID": "INT", "AMOUNT": "INT", "STATUS": "TEXT", "EMAIL": "TEXT"})
        for model, sql in models.items():
            if sql:
                project.model(model, sql, schema=schema)
        project.exposure("board", "model.shop.star")
        project.write()
    files = ("--manifest", project.manifest_path, "--catalog", project.catalog_path)
    return lineage(
        "impact", "--state", tmp_path / "prod", *files, "--format", "json", *flags, code=code
    ).json


def changes(found):
    return {each["id"].removeprefix("db.pr."): each["type"] for each in found["changes"]}


def tables(found):
    return {a["name"]: a["effect"] for a in found["affected"] if a["kind"] == "table" and a["hops"]}


def edited(old, new):
    assert old in MODELS["stg"]
    return MODELS["stg"].replace(old, new)


def test_formatting_is_no_change(tmp_path):
    stg = """-- Now with a comment.
        WITH source AS (SELECT * FROM {orders}),
        b AS (SELECT o.ID, (o.amount*100) c, o.status FROM source AS o)
        SELECT id, ROUND(c, 2) cents, b.status, 'USD' currency FROM b WHERE (id > 0) ORDER BY 1"""
    found = compare(tmp_path, "--fail-on", "changes", stg=stg)
    assert (found["changes"], found["affected"], found["selector"]) == ([], [], "")


@pytest.mark.parametrize(
    ("old", "new", "expected", "affected", "selector"),
    [
        ("* 100", "* 10", {"stg.cents": "values"}, ["star", "total"], "star stg total"),
        ("'USD'", "'usd'", {"stg.currency": "values"}, ["star"], "star stg"),
        ("id > 0", "id >= 0", {"stg": "values"}, ["star", "total", "states"], "stg+"),
        (
            "select id, r",
            "select distinct id, r",
            {"stg": "values"},
            ["star", "total", "states"],
            "stg+",
        ),
        (" from a", ", 1 as one from a", {"stg.one": "add"}, [], "star stg"),
    ],
)
def test_an_edit_reaches_only_what_it_changes(tmp_path, old, new, expected, affected, selector):
    found = compare(tmp_path, stg=edited(old, new))
    assert (changes(found), found["selector"]) == (expected, selector)
    assert tables(found) == dict.fromkeys(affected, "changes")


def test_a_rename_breaks_a_reader_until_the_same_change_updates_it(tmp_path):
    stg = edited("2) as cents", "2) as pence")
    found = compare(tmp_path, "--fail-on", "breaks", code=1, stg=stg)
    assert found["changes"] == [{"id": "db.pr.stg.cents", "type": "rename", "to": "pence"}]
    assert tables(found) == {"star": "changes", "total": "breaks"}
    assert found["mitigations"][0].endswith("pence as cents")
    total = "select sum(pence) as total from {star}"
    found = compare(tmp_path, "--fail-on", "breaks", stg=stg, total=total)
    assert [a["name"] for a in found["affected"] if a["effect"] != "changes"] == ["board"]


def test_a_star_that_also_names_a_renamed_column_has_not_dropped_it(tmp_path):
    star = "select * from {stg} where cents > 0"
    stg = edited("2) as cents", "2) as pence")
    found = compare(tmp_path, before={"star": star}, stg=stg)
    assert found["changes"] == [{"id": "db.pr.stg.cents", "type": "rename", "to": "pence"}]
    edits = {each["name"]: each["reason"] for each in found["affected"] if each["needs_edit"]}
    assert edits.keys() == {"star", "total"} and edits["total"].endswith("is renamed")
    assert len(found["mitigations"]) == 1


def test_a_new_type_is_checked_against_the_readers(tmp_path):
    found = compare(tmp_path, stg=edited("round(cents, 2)", "cast(cents as date)"))
    assert (changes(found), tables(found)["total"]) == ({"stg.cents": "retype"}, "breaks")


def test_a_copy_of_unknown_type_that_gets_a_cast_is_a_retype(tmp_path):
    found = compare(tmp_path, star="select id, cast(cents as date) as cents, status from {stg}")
    assert tables(found)["total"] == "breaks"


@pytest.mark.parametrize(
    ("reader", "old", "new"),
    [
        (
            "select * from {states} union all select 1, 2",
            "select 1 as a, 2 as b",
            "select 2 as b, 1 as a",
        ),
        (
            "select count(*) as n from (select distinct * from {states})",
            "select id from {stg}",
            "select id, cents from {stg}",
        ),
        (
            "select a from {states}",
            "select a from (values (1, 2)) t (a, b)",
            "select a from (values (1, 2)) t (b, a)",
        ),
        (
            "select a from {states}",
            "select '2024-12-31 23:59:59.999999' as a",
            "select '2024-01-31 23:59:59.999999' as a",
        ),
    ],
)
def test_an_edit_that_only_shows_in_a_reader(tmp_path, reader, old, new):
    found = compare(
        tmp_path,
        before={"states": old, "reader": reader, "last": "select * from {reader}"},
        states=new,
    )
    assert tables(found)["last"] == "changes"


def test_swapping_two_sides_of_a_join_is_a_change(tmp_path):
    sql = "select {}.cents from {{stg}} as a join {{stg}} as b on a.id = b.id + 1"
    found = compare(tmp_path, before={"total": sql.format("a")}, total=sql.format("b"))
    assert changes(found) == {"total.cents": "values"}


@pytest.mark.parametrize("sql", ["select from where {star}", "select nope as total from {star}"])
def test_sql_that_cannot_be_traced_any_more_is_not_safe(tmp_path, sql):
    edit = {"before": {"last": "select 1 as one from {total}"}, "total": sql}
    assert tables(compare(tmp_path, "--fail-on", "unknown", code=1, **edit))["last"] == "unknown"


def test_personal_data_that_newly_reaches_a_dashboard(tmp_path):
    found = compare(
        tmp_path, "--fail-on", "pii", code=1, stg=edited(" from a", ", email as c from a")
    )
    reached = {each["column_id"]: each["exposures"] for each in found["new_pii"]}
    assert reached == {"db.pr.stg.c": [], "db.pr.star.c": ["exposure://shop/board"]}


def test_added_and_removed_models(tmp_path):
    found = compare(tmp_path, states=None, fresh="select id from {stg}")
    assert (changes(found), found["selector"]) == (
        {"fresh": "add", "db.main.states": "drop"},
        "fresh",
    )


def test_in_a_project_it_needs_no_sync(shop, tmp_path):
    state = shutil.copytree(shop.root / "target", tmp_path / "state")
    shop.edit_compiled_sql("stg_customers", ", tax_id from", " from")
    found = shop.lineage("impact", "--state", state, "--format", "json").json
    assert [a["id"] for a in found["affected"] if a["needs_edit"]] == [PEOPLE]


def pair(tmp_path, write):
    """`write` fills in one side. It is told whether that is the pull request."""
    for name, schema in (("prod", "main"), ("pr", "pr")):
        (tmp_path / name).mkdir()
        project = Artifacts(tmp_path / name)
        project.source("orders", {"ID": "INT", "AMOUNT": "INT"})
        write(project, {"schema": schema}, name == "pr")
        project.write()
    files = ("--manifest", project.manifest_path, "--catalog", project.catalog_path)
    return "impact", "--state", tmp_path / "prod", *files, "--format", "json"


def test_a_reader_of_an_ephemeral_model_is_compared_column_by_column(tmp_path):
    def write(project, place, is_edited):
        project.model("e", "select id, amount from {orders}", materialized="ephemeral", **place)
        project.model("m", f"select e.id, e.amount * {1 + is_edited} as x from {{e}} as e", **place)

    assert changes(lineage(*pair(tmp_path, write)).json) == {"m.x": "values"}


@pytest.mark.parametrize(
    ("name", "fields", "columns", "breaks"),
    [
        ("a", {}, "id, amount", False),
        ("a", {"alias": "b", "config": {"alias": "b"}}, "id, amount", True),
        ("a", {"materialized": "ephemeral"}, "id, amount", True),
        ("other", {}, "id, amount", True),
        ("other", {"alias": "a"}, "id, amount", False),
        ("other", {"alias": "a"}, "id", True),
    ],
)
def test_sql_that_names_a_table_without_ref_needs_that_table(
    tmp_path, name, fields, columns, breaks
):
    def write(project, place, is_edited):
        if is_edited:
            project.model(name, f"select {columns} from {{orders}}", **place | fields)
        else:
            project.model("a", "select id, amount from {orders}", **place)
        project.model("reader", "select amount from db.main.a", **place)

    found = lineage(*pair(tmp_path, write), "--fail-on", "breaks", code=int(breaks)).json
    assert [a["name"] for a in found["affected"] if a["needs_edit"]] == ["reader"] * breaks


def test_a_manifest_that_was_never_compiled_is_refused(tmp_path):
    def write(project, place, is_edited):
        project.model("a", "select id from {orders}" if is_edited else None, **place)

    assert "Run `dbt compile`" in lineage(*pair(tmp_path, write), code=2).err


def test_a_null_with_a_personal_name_is_no_new_personal_data(tmp_path):
    found = compare(
        tmp_path, "--fail-on", "pii", stg=edited(" from a", ", cast(null as text) as phone from a")
    )
    assert (changes(found), found["new_pii"]) == ({"stg.phone": "add"}, [])


@pytest.mark.slow
def test_another_project_that_reads_a_renamed_column_breaks(shop, tmp_path):
    shop.write("lineage.yml", {"production_target": "dev"})
    core = Team(shop)
    contacts = core.add("contacts", id="id", reach="email_address")
    mail = core.beside(tmp_path / "mail", "mail")
    mail.add("letters", contacts, sent_to=("lower({})", "reach"))
    for team in (core, mail):
        team.build()
        team.lineage("sync")
    state = shutil.copytree(shop.root / "target", tmp_path / "state")
    contacts.columns["address"] = contacts.columns.pop("reach")
    found = core.lineage("impact", "--state", state, "--format", "json").json
    assert [a["id"] for a in found["affected"] if a["needs_edit"]] == ["warehouse.main.letters"]
    assert found["unjudged"] == []


def test_a_mark_follows_a_rename_which_is_no_new_personal_data(shop, tmp_path):
    shop.write("lineage.yml", {"production_target": "dev"})
    team = Team(shop)
    scores = team.add("scores", risk=("{} * 7", "id"), reach="email_address")
    team.build()
    team.lineage("sync")
    team.lineage("review", "pii", "scores.risk", "health")
    state = shutil.copytree(shop.root / "target", tmp_path / "state")

    def judged():
        found = team.lineage("impact", "--state", state, "--format", "json").json
        return {each["column_id"]: each["pii_class"] for each in found["new_pii"]}, found[
            "unjudged"
        ]

    scores.columns["danger"] = scores.columns.pop("risk")
    assert judged() == ({}, [])
    scores.columns["risk"], scores.name = scores.columns.pop("danger"), "grades"
    team.add("ranks", scores, level="risk")
    assert judged() == ({"warehouse.main.ranks.level": "health"}, [])
    scores.columns["risk"] = ("{} * 8", "id")
    assert "scores.risk goes" in judged()[1][0]
