"""Decisions follow what is renamed or moved. Those that cannot are orphaned, and never lost."""

import json
import shutil

import pytest

from tests.support.once import built_once
from tests.support.portal import app_of, client_of
from tests.support.shop import (
    CUSTOMERS,
    EMAIL,
    PEOPLE,
    STAGING,
    STORE,
    TOTALS,
    Shop,
    emptying,
    stored,
)

SCORES, RANKS, REPORT = (f"warehouse.main.{name}" for name in ("scores", "ranks", "report"))
RISK, TEXT = f"{SCORES}.risk", "How likely they are to fall ill."
MODELS = {
    "scores": """{{ config(materialized='table') }}
        select id, id * 7 as risk, id + 1 as next_id, upper(email) as shout, 'x' as tag
        from {{ ref('stg_customers') }}""",
    "ranks": "select * from {{ ref('scores') }}",
    "report": "select id, risk * 2 as doubled, lower(shout) as quiet "
    "from {{ ref('ranks') }} where risk > 0",
}


@pytest.fixture(scope="session")
def decided_shop(built_shop, tmp_path_factory):
    def build(folder):
        shop = built_shop.copy_to(folder)
        for name, sql in MODELS.items():
            shop.write(f"models/{name}.sql", sql)
        shop.dbt("run", "--exclude", "package:fivetran_lineage")
        # These would show that the edits below were never built.
        shutil.rmtree(folder / "target/run")
        (folder / "target/run_results.json").unlink()
        shop.lineage("sync")
        shop.lineage("review", "pii", RISK, "health")
        shop.lineage("describe")
        shop.lineage("review", "edit", shop.text(RISK)["description_id"], "--text", TEXT)
        shop.lineage("review", "reject", shop.text(f"{SCORES}.next_id")["description_id"])
        shop.lineage("review", "approve", "--all")

    return Shop.at(built_once(tmp_path_factory, "decided", build))


@pytest.fixture
def decided(decided_shop, tmp_path):
    return decided_shop.copy_to(tmp_path / "decided")


def texts(shop, renamed=()):
    """Each decided text, under the ids that these replacements give."""
    found = {}
    for row in shop.rows("lineage__descriptions"):
        id = row["subject_id"]
        for old, new in dict(renamed).items():
            id = new + id.removeprefix(old) if f"{id}.".startswith(f"{old}.") else id
        if row["status"] not in ("documented", "pending"):
            found[id, row["kind"]] = (row["status"], row["text"])
    return found


def pii(shop):
    return {row["column_id"]: row["pii_class"] for row in shop.rows("lineage__pii")}


def orphans(shop):
    rows = shop.rows("lineage__review_queue")
    return {(row["subject_id"], row["kind"]): row for row in rows if row["status"] == "orphaned"}


def sync(shop):
    return json.loads(shop.lineage("sync", "--format", "json").out)


def rename_risk(shop, old="risk", new="danger", built=True):
    shop.edit_compiled_sql("scores", f"as {old}", f"as {new}")
    shop.edit_compiled_sql("report", old, new)
    if built:
        shop.execute(f"alter table scores rename {old} to {new}")
        shop.execute("create or replace view ranks as select * from scores")


def move(shop, model, name, schema="main", unique_id=None, keeps_old=False):
    """What dbt leaves after building the model at another address."""
    path = shop.root / "target/manifest.json"
    manifest = json.loads(path.read_text())
    node = manifest["nodes"][f"model.shop.{model}"]
    old, new = node["relation_name"], f'"warehouse"."{schema}"."{name}"'
    node |= {"alias": name, "schema": schema}
    text = json.dumps(manifest).replace(json.dumps(old)[1:-1], json.dumps(new)[1:-1])
    path.write_text(text.replace(f'"model.shop.{model}"', f'"model.shop.{unique_id or model}"'))
    shop.execute(f"create schema if not exists {schema}", f"create table {new} as from {old}")
    if not keeps_old:
        shop.execute(f"drop table {old}")


@pytest.mark.slow
def test_decisions_follow_a_column_through_several_models_and_back(decided):
    renamed = {RISK: f"{SCORES}.danger", f"{RANKS}.risk": f"{RANKS}.danger"}
    before, expected, marked = texts(decided), texts(decided, renamed), pii(decided)
    assert expected[f"{RANKS}.danger", "column"] == ("approved", TEXT)
    rename_risk(decided)
    report = sync(decided)
    assert (report["moved"], report["orphaned"]) == (2, 0)
    assert texts(decided) == expected
    assert pii(decided) == {renamed.get(id, id): each for id, each in marked.items()}
    settled = decided.everything()
    sync(decided)
    assert decided.everything() == settled
    rename_risk(decided, "danger", "risk")
    sync(decided)
    assert (texts(decided), pii(decided)) == (before, marked)
    decided.lineage("audit")


@pytest.mark.slow
def test_a_column_that_the_warehouse_still_has_under_its_old_name(decided):
    expected = texts(decided, {RISK: f"{SCORES}.danger", f"{RANKS}.risk": f"{RANKS}.danger"})
    rename_risk(decided, built=False)
    assert sync(decided)["orphaned"] == 0
    assert texts(decided) == expected
    assert pii(decided)[f"{SCORES}.danger"] == pii(decided)[RISK] == "health"
    decided.execute("alter table scores rename risk to danger")
    decided.execute("create or replace view ranks as select * from scores")
    assert sync(decided)["orphaned"] == 0
    assert texts(decided) == expected


TYPO = ("select", "select )")
BY_NAME = ("ranks", "*", "id, risk, next_id, shout, tag")
IN_SCORES, IN_RANKS, IN_REPORT = ((m, "risk", "danger") for m in MODELS)


@pytest.mark.parametrize(
    "syncs",
    [
        [[IN_SCORES], [IN_REPORT]],
        [[BY_NAME, IN_SCORES], [IN_RANKS], [IN_REPORT]],
        [[BY_NAME, IN_RANKS, IN_REPORT], [IN_SCORES]],
        [[IN_SCORES, ("scores", *TYPO), IN_REPORT], [("scores", *TYPO[::-1])]],
        [
            [BY_NAME, ("scores", "risk", "peril")],
            [("scores", "peril", "danger")],
            [IN_RANKS, IN_REPORT],
        ],
    ],
    ids=["a reader lags", "a copy lags", "readers lead", "a typo", "renamed twice"],
)
@pytest.mark.slow
def test_a_rename_that_takes_several_syncs(decided, syncs):
    expected = texts(decided, {RISK: f"{SCORES}.danger", f"{RANKS}.risk": f"{RANKS}.danger"})
    for edits in syncs:
        for edit in edits:
            decided.edit_compiled_sql(*edit)
        report = sync(decided)
    assert (report["orphaned"], texts(decided)) == (0, expected)


@pytest.mark.slow
def test_rewording_a_column_hides_no_change_before_it(decided):
    decided.edit_compiled_sql("scores", "upper(email)", "md5(email)")
    decided.edit_compiled_sql("report", "risk * 2", "(risk) * 2")
    decided.edit_compiled_sql("report", "lower(shout)", "lower((shout))")
    sync(decided)
    status = {
        name: texts(decided)[f"{REPORT}.{name}", "column"][0] for name in ("quiet", "doubled")
    }
    assert status == {"quiet": "stale", "doubled": "approved"}


@pytest.mark.slow
def test_copies_of_a_copy_follow_once_a_typo_is_mended_and_an_edit_stays_stale(decided):
    decided.edit_compiled_sql("report", "select id,", "select id, risk,")
    decided.lineage("run")
    decided.lineage(
        "review", "edit", decided.text(f"{REPORT}.risk")["description_id"], "--text", "Ours."
    )
    for edit in (
        BY_NAME,
        IN_SCORES,
        ("scores", *TYPO),
        IN_RANKS,
        IN_REPORT,
        ("report", "* 2", "* 3"),
    ):
        decided.edit_compiled_sql(*edit)
    decided.lineage("run")
    decided.edit_compiled_sql("scores", *TYPO[::-1])
    assert sync(decided)["orphaned"] == 0
    found = texts(decided)
    assert found[f"{REPORT}.danger", "column"] == ("approved", "Ours.")
    assert (found[REPORT, "table"][0], found[f"{REPORT}.doubled", "column"][0]) == (
        "approved",
        "stale",
    )


@pytest.mark.parametrize("is_reader_broken", [False, True])
@pytest.mark.sampled
def test_a_model_that_is_renamed_while_its_sql_is_broken(decided, is_reader_broken):
    grades = "warehouse.main.grades"
    expected = texts(decided, {SCORES: grades})
    for model in ("scores", "ranks")[: 1 + is_reader_broken]:
        decided.edit_compiled_sql(model, *TYPO)
    move(decided, "scores", "grades", unique_id="grades", keeps_old=True)
    decided.execute("drop table grades")
    decided.lineage("run")
    decided.lineage("check", "--no-sync", code=1)
    for model in ("grades", "ranks")[: 1 + is_reader_broken]:
        decided.edit_compiled_sql(model, *TYPO[::-1])
        report = sync(decided)
    assert (report["orphaned"], texts(decided)) == (0, expected)
    assert pii(decided)[f"{grades}.risk"] == pii(decided)[RISK] == "health"
    decided.lineage("audit")


def test_a_note_follows_an_exposure_and_no_other_that_reads_the_same(decided):
    def rename(old, new, owner):
        path = decided.root / "target/manifest.json"
        manifest = json.loads(path.read_text().replace(f"shop.{old}", f"shop.{new}"))
        manifest["exposures"][f"exposure.shop.{new}"] |= {"name": new, "owner": {"name": owner}}
        path.write_text(json.dumps(manifest))
        return sync(decided)["orphaned"]

    def id_of(name):
        ((id,),) = decided.values(
            f"select table_id from {stored('graph_tables')} where name = '{name}'"
        )
        return id

    before, client = texts(decided), client_of(app_of(decided.root))
    note = {"action": "note", "to_id": id_of("mailer"), "reason": "Why."}
    client.post("/api/remarks", json=note).raise_for_status()
    assert rename("mailer", "sender", "Marketing") == 0 and texts(decided) == before
    (remark,) = client_of(app_of(decided.root)).get("/api/remarks").json()["remarks"]
    assert remark["to_id"] == id_of("sender")
    assert rename("sender", "audit", "Legal") == 1


@pytest.mark.parametrize(
    ("name", "schema", "unique_id", "keeps_old"),
    [
        ("grades", "main", None, False),
        ("scores", "marts", None, True),
        ("grades", "main", "grades", True),
        ("scores_v1", "main", "scores.v1", False),
    ],
    ids=["an alias", "a schema", "a new name", "a version"],
)
@pytest.mark.sampled
def test_decisions_follow_a_model(decided, name, schema, unique_id, keeps_old):
    new = f"warehouse.{schema}.{name}"
    expected = texts(decided, {SCORES: new})
    move(decided, "scores", name, schema, unique_id, keeps_old)
    assert sync(decided)["orphaned"] == 0
    assert texts(decided) == expected
    assert pii(decided)[f"{new}.risk"] == pii(decided)[f"{REPORT}.doubled"] == "health"
    assert pii(decided).get(RISK) == ("health" if keeps_old else None)
    decided.lineage("check")
    assert texts(decided) == expected


def test_a_version_beside_the_old_one_has_its_marks(decided):
    path = decided.root / "target/manifest.json"
    manifest = json.loads(path.read_text())
    node, id = manifest["nodes"]["model.shop.scores"], "model.shop.scores.v2"
    relation = node["relation_name"].replace("scores", "scores_v2")
    node = node | {"unique_id": id, "alias": "scores_v2", "relation_name": relation}
    manifest["nodes"][id] = node
    path.write_text(json.dumps(manifest))
    before = texts(decided)
    sync(decided)
    assert pii(decided)[f"{SCORES}_v2.risk"] == pii(decided)[RISK] == "health"
    assert texts(decided)[RISK, "column"] == before[RISK, "column"]


@pytest.mark.slow
def test_a_model_and_its_column_are_renamed_at_once(decided):
    grades = "warehouse.main.grades"
    renamed = {RISK: f"{SCORES}.danger", f"{RANKS}.risk": f"{RANKS}.danger", SCORES: grades}
    expected = texts(decided, renamed)
    rename_risk(decided)
    move(decided, "scores", "grades", unique_id="grades")
    sync(decided)
    assert texts(decided) == expected


@pytest.mark.slow
def test_an_edit_with_a_move_is_stale_until_it_is_undone(decided):
    expected = texts(decided, {SCORES: "warehouse.main.grades"})
    decided.edit_compiled_sql("scores", "id * 7", "id * 8")
    move(decided, "scores", "grades")
    sync(decided)
    assert texts(decided)["warehouse.main.grades.risk", "column"] == ("stale", TEXT)
    decided.edit_compiled_sql("scores", "id * 8", "id * 7")
    sync(decided)
    assert texts(decided) == expected


def test_swapped_names_approve_no_wrong_text_and_lose_no_mark(decided):
    swapped = "id * 7 as next_id, id + 1 as risk"
    decided.edit_compiled_sql("scores", "id * 7 as risk, id + 1 as next_id", swapped)
    sync(decided)
    assert texts(decided)[RISK, "column"] == ("stale", TEXT)
    assert pii(decided)[f"{SCORES}.next_id"] == "health"
    decided.lineage("audit")


@pytest.mark.slow
def test_a_new_column_of_a_former_name_starts_afresh(decided):
    rename_risk(decided)
    sync(decided)
    decided.edit_compiled_sql("scores", "as tag", "as tag, id * 7 as risk")
    decided.lineage("run")
    assert decided.text(RISK)["status"] == "pending" and RISK not in pii(decided)
    assert texts(decided)[f"{SCORES}.danger", "column"] == ("approved", TEXT)
    ids = [row["description_id"] for row in decided.rows("lineage__descriptions")]
    assert len(ids) == len(set(ids))
    decided.edit_compiled_sql("report", "where danger", "where risk")
    sync(decided)
    assert texts(decided)[REPORT, "table"][0] == "stale"


def test_a_column_goes_in_one_sync_and_is_back_under_a_new_name_in_another(decided):
    expected = texts(decided, {f"{PEOPLE}.key": f"{PEOPLE}.hashed"})
    decided.edit_compiled_sql("people", "md5(email) as key, ", "")
    decided.execute("alter table people drop key")
    assert sync(decided)["orphaned"] == 1  # Its text. The narrative is its origin's.
    decided.edit_compiled_sql("people", "tax_id", "md5(email) as hashed, tax_id")
    assert sync(decided)["orphaned"] == 0
    assert texts(decided) == expected


@pytest.mark.slow
def test_a_model_goes_in_one_sync_and_is_back_under_a_new_name_in_another(decided):
    expected = texts(decided, {REPORT: "warehouse.main.summary"})
    path = decided.root / "target/manifest.json"
    whole = path.read_text()
    manifest = json.loads(whole)
    del manifest["nodes"]["model.shop.report"]
    path.write_text(json.dumps(manifest))
    assert sync(decided)["orphaned"] and (REPORT, "table") in orphans(decided)
    path.write_text(whole)
    decided.execute(
        "create table r as from report; drop view report; alter table r rename to report"
    )
    move(decided, "report", "summary", unique_id="summary")
    assert sync(decided)["orphaned"] == 0
    assert texts(decided) == expected


def test_decisions_follow_a_connection_to_its_new_destination_schema(decided):
    decided.lineage("review", "pii", f"{STAGING}.id", "online_id")
    decided.lineage("run")
    decided.lineage("review", "approve", "--all")
    expected = texts(decided, {"warehouse.shop": "warehouse.store"})
    path = decided.root / "target/manifest.json"
    text = path.read_text().replace('"schema": "SHOP"', '"schema": "store"')
    path.write_text(text.replace('\\"SHOP\\"', '\\"store\\"'))
    decided.execute(
        "create schema store",
        *(f"create table store.{name} as from shop.{name}" for name in ("customers", "orders")),
        "update fivetran_metadata.destination_schema set name = 'store'",
        "update fivetran_metadata.connection set connection_name = 'store'",
    )
    decided.dbt("run", "--select", "package:fivetran_lineage", "--target-path", "other")
    assert sync(decided)["orphaned"] == 0
    assert expected.items() <= texts(decided).items()
    assert pii(decided)["warehouse.store.customers.id"] == "online_id"


def test_a_mark_on_a_copy_holds_for_every_copy_and_outlives_that_one(decided):
    copies = {f"{CUSTOMERS}.email_address", f"{STAGING}.email", EMAIL}
    decided.lineage("review", "pii", f'{PEOPLE}."mail ""to"" .x"', "online_id")
    assert {pii(decided)[id] for id in copies} == {"online_id"}
    assert decided.text(f"{CUSTOMERS}.email_address", "pii_class")["status"] == "approved"
    again = decided.lineage("review", "pii", f"{STAGING}.email", "online_id", "--format", "json")
    assert json.loads(again.out) == {"recorded": 0}
    decided.edit_compiled_sql("people", 'email as "Mail ""To"" .x", ', "")
    decided.lineage("check")
    assert {pii(decided)[id] for id in copies} == {"online_id"}


def test_none_on_the_copy_takes_its_mark_back(decided):
    before = pii(decided)
    decided.lineage("review", "pii", f"{REPORT}.id", "name")
    assert pii(decided)[f"{PEOPLE}.order"] == "name"
    decided.lineage("review", "pii", f"{REPORT}.id", "none")
    assert pii(decided) == before
    decided.lineage("review", "pii", f"{REPORT}.id", "name")
    assert pii(decided)[f"{PEOPLE}.order"] == pii(decided)[f"{REPORT}.id"] == "name"


def test_a_sync_anchors_a_mark_that_an_earlier_release_left_on_a_copy(decided):
    decided.lineage("review", "pii", f"{STAGING}.email", "online_id")
    decided.execute(emptying("moved_drafts"))
    sync(decided)
    assert pii(decided)[f"{CUSTOMERS}.email_address"] == "online_id"


@pytest.fixture
def orphaned(decided):
    """Renamed and edited at once."""
    rename_risk(decided)
    decided.edit_compiled_sql("scores", "id * 7", "id * 8")
    assert sync(decided)["orphaned"] == 3  # Its mark, its text and its narrative.
    return decided


def test_an_orphaned_mark_fails_the_check_until_it_is_attached(orphaned):
    danger = f"{SCORES}.danger"
    mark = orphans(orphaned)[RISK, "pii_class"]
    assert mark["likely_heirs"].split("\n")[0] == danger and mark["has_pii"]
    assert f"Likely successor: {danger}" in orphaned.lineage("review", "list").out
    (finding,) = json.loads(orphaned.lineage("check", "--format", "json", code=1).out)["findings"]
    assert (finding["rule"], finding["subject_id"]) == ("orphaned_pii_mark", RISK)
    orphaned.lineage("review", "attach", "scores.risk", "scores.danger")
    assert texts(orphaned)[danger, "column"] == ("approved", TEXT)
    assert pii(orphaned)[f"{REPORT}.doubled"] == "health"
    assert orphaned.rows("lineage__findings") == []
    orphaned.lineage("check")
    orphaned.lineage("audit")


def test_orphans_are_no_drafts_to_decide_and_can_be_discarded(orphaned, tmp_path):
    before, id = orphans(orphaned), orphans(orphaned)[RISK, "pii_class"]["description_id"]
    orphaned.lineage("review", "export", tmp_path / "queue.csv")
    assert id not in (tmp_path / "queue.csv").read_text()
    assert id not in client_of(app_of(orphaned.root)).get("/api/reviews").text
    orphaned.lineage("review", "approve", "--all")
    assert "is orphaned" in orphaned.lineage("review", "approve", id, code=2).err
    assert "No orphaned" in orphaned.lineage("review", "attach", "d0", "scores.id", code=2).err
    assert orphans(orphaned).keys() == before.keys()
    orphaned.lineage("review", "discard", "--all")
    assert orphans(orphaned).keys() == {(RISK, "pii_class")}
    orphaned.lineage("review", "discard", id)
    assert orphaned.rows("lineage__findings") == []
    rename_risk(orphaned, "danger", "risk")
    orphaned.lineage("check")
    assert RISK not in pii(orphaned)
    orphaned.lineage("audit")


def test_two_heirs_are_no_match(decided):
    decided.edit_compiled_sql("scores", "id * 7 as risk", "id * 7 as one, id * 7 as two")
    sync(decided)  # The warehouse still has the old column.
    heirs = orphans(decided)[RISK, "pii_class"]["likely_heirs"].split("\n")
    assert {f"{SCORES}.one", f"{SCORES}.two"} <= set(heirs)


@pytest.mark.slow
def test_a_renamed_and_edited_model_is_attached_with_its_columns(decided):
    grades = "warehouse.main.grades"
    decided.describe(SCORES, "How each customer stands.")
    decided.edit_compiled_sql("scores", "as tag", "as tag, 1 as more")
    move(decided, "scores", "grades", unique_id="grades", keeps_old=True)
    decided.lineage("check", code=1)
    assert orphans(decided)[SCORES, "table"]["likely_heirs"].split("\n")[0] == grades
    decided.lineage("review", "attach", "scores", "grades")
    assert texts(decided)[f"{grades}.risk", "column"] == ("approved", TEXT)
    assert sync(decided)["orphaned"] == 0 and pii(decided)[f"{grades}.risk"] == "health"


def test_notes_and_manual_edges_follow(decided):
    danger, total = f"{SCORES}.danger", f"{TOTALS}.total"
    client = client_of(app_of(decided.root))
    for remark in (
        {"action": "note", "to_id": RISK},
        {"action": "add", "from_id": RISK, "to_id": total},
        {"action": "suppress", "from_id": f"{RANKS}.risk", "to_id": f"{REPORT}.doubled"},
    ):
        client.post("/api/remarks", json=remark | {"reason": "Why."}).raise_for_status()
    entry, mailer = {"author": "Ann", "reason": "Why."}, "exposure://shop/mailer"
    listed = {
        "edges": [entry | {"from": "scores.risk", "to": to} for to in ("people.key", mailer)],
        "notes": [entry | {"to": "ranks.risk"}],
    }
    decided.write("edges.yml", listed)
    decided.write("lineage.yml", {"ingest": {"sources": [{"kind": "manual", "path": "edges.yml"}]}})
    sync(decided)
    rename_risk(decided)
    for _ in range(2):
        assert sync(decided)["orphaned"] == 0
        edges = {edge[:2] for edge in decided.edges()}
        assert {(danger, total), (danger, f"{PEOPLE}.key")} <= edges
        assert (f"{RANKS}.danger", f"{REPORT}.doubled") not in edges
    remarks = client_of(app_of(decided.root)).get("/api/remarks").json()["remarks"]
    noted = {each["to_id"] for each in remarks if each["action"] == "note"}
    assert noted == {danger, f"{RANKS}.danger", f"{PEOPLE}.key", mailer}
    affected = decided.lineage("impact", danger, "--format", "json").json["affected"]
    assert [each["needs_edit"] for each in affected if each["id"] == mailer] == [True]


def test_an_approved_edge_and_a_glossary_link_follow(decided):
    decided.write("glossary.csv", "term,definition\nRisk,How likely someone is to fall ill.\n")
    decided.write("lineage.yml", {"glossary": {"files": ["glossary.csv"]}})
    decided.execute("create table r as select *, 1 as risk from report; drop view report")
    decided.execute("alter table r rename to report")
    decided.lineage("run")
    edge, link = decided.text(f"{REPORT}.risk", "edge"), decided.text(RISK, "glossary_term")
    assert edge["text"] == f"{RANKS}.risk"
    back = {"from": "report.risk", "to": "totals.total", "author": "Ann", "reason": "Why."}
    decided.write("edges.yml", {"edges": [back]})
    decided.lineage("ingest", "manual", decided.root / "edges.yml")
    looped = ("review", "edit", edge["description_id"], "--text", f"{TOTALS}.total")
    assert "would close a loop" in decided.lineage(*looped, code=2).err
    decided.lineage("review", "approve", edge["description_id"], link["description_id"])
    sync(decided)
    rename_risk(decided)
    sync(decided)
    assert (f"{RANKS}.danger", f"{REPORT}.risk", "transformation") in decided.edges()
    assert texts(decided)[f"{SCORES}.danger", "glossary_term"] == ("approved", "Risk")
    decided.lineage("review", "undo", edge["description_id"])
    sync(decided)
    assert f"{REPORT}.risk" not in {to_id for _, to_id, _ in decided.edges()}
    decided.lineage("audit")


@pytest.mark.slow
def test_two_models_swap_their_aliases(decided):
    expected = texts(decided, {PEOPLE: "swap", SCORES: PEOPLE, "swap": SCORES})
    for model, name in (("people", "swap"), ("scores", "people"), ("people", "scores")):
        move(decided, model, name)
    assert sync(decided)["orphaned"] == 0
    assert texts(decided) == expected


def test_waiting_drafts_keep_their_ids_and_are_not_paid_for_again(shop, llm, tmp_path):
    shop.lineage("run")
    sheet, asked = tmp_path / "queue.csv", len(llm.requests)
    key, table = shop.text(f"{PEOPLE}.key"), shop.text(PEOPLE, "table")
    sheet.write_text(f"description_id,decision\n{key['description_id']},approve\n")
    move(shop, "people", "people", "marts")
    shop.lineage("run")
    assert len(llm.requests) == asked
    shop.execute(
        f"insert into {STORE}.decisions (description_id, decision, reviewer) "
        f"values ('{table['description_id']}', 'approve', 'Ann')"
    )
    shop.lineage("review", "import", sheet)
    assert texts(shop) == {
        ("warehouse.marts.people.key", "column"): ("approved", key["text"]),
        ("warehouse.marts.people", "table"): ("approved", table["text"]),
    }


@pytest.mark.parametrize("is_at_once", [False, True])
@pytest.mark.slow
def test_a_draft_that_outlived_a_move_is_asked_for_again_with_a_new_prompt(shop, llm, is_at_once):
    shop.lineage("run")
    asked = len(llm.requests)
    move(shop, "people", "people", "marts")
    for _ in range(0 if is_at_once else 2):
        shop.lineage("run", "--no-cache")
    assert len(llm.requests) == asked
    shop.write("lineage.yml", "llm: {prompts_dir: ours}")
    shop.write("ours/describe.md", "Write in French.")
    shop.lineage("run")
    assert any("md5" in str(request.facts).lower() for request in llm.requests[asked:])


@pytest.mark.slow
def test_an_attach_and_a_discard_are_undone_and_an_open_portal_learns_of_it(decided):
    app = app_of(decided.root)
    client, danger = client_of(app), f"{SCORES}.danger"
    client.post("/api/remarks", json={"action": "note", "to_id": RISK, "reason": "Why."})
    rename_risk(decided)
    decided.edit_compiled_sql("scores", "id * 7", "id * 8")
    sync(decided)

    def state():
        app.state.live.refresh()
        served = [client.get(f"/api/{path}").json() for path in ("orphans", "remarks", "pii")]
        return served, texts(decided), orphans(decided), decided.rows("lineage__findings")

    before = state()
    assert {each["likely_heirs"][0] for each in before[0][0]["orphans"]} == {danger}
    assert client.post("/api/attach", json={"id": RISK, "heir_id": danger}).json()["recorded"] == 4
    assert client.get("/api/orphans").json()["total"] == 0 and pii(decided)[danger] == "health"
    for _ in ("attach", "discard"):
        last, *earlier = client.get("/api/history").json()["decisions"]
        assert all(each["decided_since"] for each in earlier if each["text"] == TEXT)
        decided.lineage("review", "undo", last["id"])
        assert state() == before
        decided.lineage("review", "discard", RISK)
        assert state()[0][0]["total"] == 0
    decided.lineage("audit")
