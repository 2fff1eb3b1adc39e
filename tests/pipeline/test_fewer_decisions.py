"""What needs no decision, what is one decision, and how a steward narrows the queue."""

import csv

import pytest
from fivetran_lineage.web.principal import Principal, Role

from tests.support.once import built_once
from tests.support.portal import app_of, client_of
from tests.support.shop import CUSTOMERS, PEOPLE, STAGING, Shop

MAIN = "warehouse.main"
ORDERS = "warehouse.shop.orders"
GOALS = ("warehouse.manual.targets.goal", "warehouse.shop_eu.targets.goal")
MODELS = {
    "orders_tmp": "select * from {{ source('app', 'orders') }}",
    "notes_tmp": "select * from {{ source('eu', 'notes') }}",
    "stg_notes": """select cast(body as text) as note, _fivetran_synced as loaded_at,
        written_at at time zone 'Asia/Tokyo' as local_at, cast(written_at as date) as written_on
        from {{ ref('notes_tmp') }}""",
    "all_goals": """select goal as aim from {{ source('manual', 'targets') }}
        union all select cast(goal as bigint) from {{ source('eu', 'targets') }}""",
    "cents": """{{ config(materialized='ephemeral') }}
        select customer_id, amount * 100 as cents from {{ ref('orders_tmp') }}""",
    "fct_north": """{{ config(meta={'owner': 'North'}) }}
        select customer_id, cents from {{ ref('cents') }}""",
    "fct_south": """{{ config(meta={'owner': 'South'}) }}
        select customer_id, amount * 100 as cents from {{ ref('orders_tmp') }}""",
    "fct_spend": """select customer_id, sum(cents) as spent from {{ ref('fct_south') }}
        join {{ ref('stg_customers') }} on id = customer_id where email <> '' group by 1""",
}
EU = """sources: [{name: eu, schema: shop_eu, tables: [
    {name: targets, columns: [{name: goal, constraints: [{type: check, expression: goal > 0}]}]},
    {name: notes, columns: [{name: body, description: What was said.},
        {name: written_at, description: "When it was said, in UTC."}]}]}]"""
NORTH, SOUTH = f"{MAIN}.fct_north.cents", f"{MAIN}.fct_south.cents"


@pytest.fixture(scope="session")
def drafted_regions(built_shop, tmp_path_factory):
    def build(folder):
        shop = built_shop.copy_to(folder)
        shop.execute(
            "create schema shop_eu; create table shop_eu.targets (goal int)",
            "create table shop_eu.notes "
            "(body text, written_at timestamp, mood text, _fivetran_synced timestamp)",
        )
        shop.write("models/eu.yml", EU)
        for name, sql in MODELS.items():
            shop.write(f"models/{name}.sql", sql)
        shop.dbt("run", "--exclude", "package:fivetran_lineage")
        shop.lineage("run")

    return Shop.at(built_once(tmp_path_factory, "regions", build))


@pytest.fixture
def regions(drafted_regions, tmp_path):
    return drafted_regions.copy_to(tmp_path / "regions")


def listed(shop, *flags):
    found = shop.lineage("review", "list", *flags, "--format", "json").json["descriptions"]
    return {(each["subject_id"], each["kind"]): each for each in found}


def statuses(shop, *ids):
    return [shop.text(id)["status"] for id in ids]


def test_steps_system_columns_and_columns_with_nothing_to_say_need_no_decision(regions):
    queued = {row["subject_id"] for row in regions.rows("lineage__review_queue")}
    assert not {id for id in queued if "_tmp" in id or ".cents." in id or "_fivetran" in id}
    described = dict(
        regions.values("select column_id, description from main_lineage.lineage__columns")
    )
    assert described[f"{MAIN}.notes_tmp.body"] == "What was said."
    assert described[f"{MAIN}.stg_notes.loaded_at"] == "When Fivetran last synced the row, in UTC."
    mood = "warehouse.shop_eu.notes.mood"
    assert mood not in queued and described[mood] is None
    counts = "select column_count, described_count from main_lineage.lineage__coverage"
    assert regions.values(f"{counts} where table_id = 'warehouse.shop_eu.notes'") == [(4, 3)]


def test_a_steward_describes_what_has_no_draft_by_its_name(regions):
    regions.describe("shop_eu.notes.mood", "How it was said.")
    regions.describe("notes_tmp", "A step.")
    regions.lineage("run")
    assert regions.comments() == {
        "notes.mood": "How it was said.",
        "notes_tmp.mood": "How it was said.",
        "notes_tmp": "A step.",
    }
    refused = regions.lineage("review", "edit", "shop_eu.notes.body", "--text", "Mine.", code=2)
    assert "in dbt's YAML" in refused.err


def test_a_persons_text_passes_a_cast_but_no_change_of_the_zone_that_it_names(regions):
    assert regions.text(f"{MAIN}.stg_notes.note")["text"] == "What was said."
    texts = {row["subject_id"]: row["text"] for row in regions.rows("lineage__descriptions")}
    assert "UTC" not in texts.get(f"{MAIN}.stg_notes.local_at", "")
    # A day is not the moment that the text tells of.
    assert "When it was said" not in texts.get(f"{MAIN}.stg_notes.written_on", "")


def test_one_field_from_two_connections_is_one_text_and_one_decision(regions):
    item = listed(regions, "--kind", "column")[GOALS[0], "column"]
    assert item["also_for"] == [GOALS[1]]
    regions.lineage("review", "edit", item["description_id"], "--text", "In euros.")
    ids = (*GOALS, f"{MAIN}.all_goals.aim")
    assert {regions.text(id)["text"] for id in ids} == {"In euros."}


@pytest.mark.slow
def test_a_stewards_words_for_one_source_field_do_not_reach_its_namesake(regions):
    ids = (f"{CUSTOMERS}.state", f"{ORDERS}.state")
    regions.execute(*(f"alter table shop.{t} add state text" for t in ("customers", "orders")))
    regions.edit_compiled_sql("totals", "group by", "where state = 'open' group by")
    regions.edit_compiled_sql("stg_customers", '"Customers"', "\"Customers\" where state = 'open'")
    regions.lineage("run")
    (item,) = (each for each in listed(regions).values() if each["subject_id"] in ids)
    assert {item["subject_id"], *item["also_for"]} == set(ids)
    regions.lineage("review", "edit", regions.text(ids[1])["description_id"], "--text", "Paid?")
    assert statuses(regions, *ids) == ["pending", "approved"]


def test_a_limited_steward_sees_and_decides_only_their_own_twin(regions):
    def items(client):
        queue = client.get("/api/reviews").json()["descriptions"]
        return [each for each in queue if each["subject_id"] in GOALS]

    app = app_of(regions.root)
    assert [each["also_for"] for each in items(client_of(app))] == [[GOALS[1]]]
    limited = client_of(app, Principal("lim", Role.STEWARD, ("shop_eu",)))
    (item,) = items(limited)
    assert (item["subject_id"], item["also_for"]) == (GOALS[1], [])
    decision = {"description_id": item["description_id"], "decision": "approve"}
    assert limited.post("/api/decisions", json={"decisions": [decision]}).json() == {"recorded": 1}
    assert statuses(regions, *GOALS) == ["pending", "approved"]


@pytest.mark.slow
def test_the_same_formula_under_the_same_name_is_one_decision(regions, tmp_path):
    rows = [r for r in regions.rows("lineage__review_queue") if r["subject_id"] in (NORTH, SOUTH)]
    assert [(row["subject_id"], row["twins"]) for row in rows] == [(SOUTH, 1)]
    regions.lineage("review", "export", tmp_path / "q.csv", "--kind", "column", "--owner", "north")
    with (tmp_path / "q.csv").open(encoding="utf-8-sig") as file:
        exported = {row["subject_id"]: row["also_for"] for row in csv.DictReader(file)}
    assert exported == {NORTH: SOUTH, f"{ORDERS}.customer_id": ""}

    regions.lineage("review", "approve", rows[0]["description_id"])
    assert statuses(regions, NORTH, SOUTH) == ["approved", "approved"]
    regions.edit_compiled_sql("fct_south", "* 100", "* 1000")
    regions.lineage("sync")
    assert statuses(regions, NORTH, SOUTH) == ["approved", "stale"]


def test_a_row_of_a_sheet_decides_only_the_twins_that_it_names(regions, tmp_path):
    id = regions.text(SOUTH)["description_id"]
    (tmp_path / "q.csv").write_text(f"description_id,decision,also_for\n{id},approve,\n")
    regions.lineage("review", "import", tmp_path / "q.csv")
    assert statuses(regions, NORTH, SOUTH) == ["pending", "approved"]


@pytest.mark.parametrize(("table", "status"), [("orders", "approved"), ("refunds", "pending")])
@pytest.mark.slow
def test_an_edit_reaches_the_same_formula_only_over_the_same_origins(regions, table, status):
    regions.execute("create table shop.refunds as select * from shop.orders")
    regions.edit_compiled_sql("fct_south", '"main"."orders_tmp"', f'"shop"."{table}"')
    regions.lineage("run")
    assert regions.text(NORTH)["text"] == regions.text(SOUTH)["text"]
    regions.lineage("review", "edit", regions.text(NORTH)["description_id"], "--text", "Ordered.")
    assert statuses(regions, NORTH, SOUTH) == ["approved", status]


def test_a_decision_in_bulk_stays_within_its_selection(regions):
    regions.lineage("review", "approve", "--all", "--select", "fct_north", "--kind", "column")
    ids = (NORTH, f"{ORDERS}.customer_id", SOUTH, f"{ORDERS}.amount")
    assert statuses(regions, *ids) == ["approved", "approved", "pending", "pending"]
    unknown = regions.lineage("review", "list", "--owner", "West", code=2).err
    assert "North, South" in unknown
    assert "only with --all" in regions.lineage("review", "approve", "d1", "-s", "x", code=2).err


def test_the_list_says_how_much_of_the_marts_the_next_decisions_cover(regions):
    said = regions.lineage("review", "list", "--owner", "North").err
    assert "Described so far: 0 of 2 columns in marts." in said
    assert "would cover 2 more, which makes 100%" in said
    narratives = regions.lineage("review", "list", "--kind", "pii_narrative", "--limit", "1")
    assert narratives.out.count("(pii_narrative, pending") == 1
    assert "2 texts pending or stale. The list stops after 1," in narratives.err
    assert narratives.err.endswith("columns in marts.\n")


def test_a_name_stands_for_its_own_description_and_not_for_its_twins(regions):
    regions.lineage("review", "approve", "fct_north.cents")
    assert statuses(regions, NORTH, SOUTH) == ["approved", "pending"]
    regions.lineage("review", "reject", "fct_south.cents")
    assert statuses(regions, NORTH, SOUTH) == ["approved", "rejected"]
    refused = regions.lineage("review", "approve", "fct_spend.spent", "notes_tmp", code=2).err
    assert "notes_tmp has no draft to decide on" in refused
    assert statuses(regions, f"{MAIN}.fct_spend.spent") == ["pending"]


@pytest.mark.slow
def test_one_narrative_covers_all_of_an_origins_flow(regions):
    head = f"{CUSTOMERS}.email_address"
    assert set(listed(regions, "--kind", "pii_narrative")) == {
        (id, "pii_narrative") for id in (head, f"{CUSTOMERS}.tax_id")
    }
    copy = regions.text(f"{PEOPLE}.key", "pii_narrative")
    regions.lineage("review", "edit", copy["description_id"], "--text", "Hashed in people.")
    regions.lineage("apply")
    names = {"customers.email_address", "stg_customers.email", "people.key", 'people.Mail "To" .x'}
    assert regions.comments() == dict.fromkeys(names, "Hashed in people.")

    regions.edit_compiled_sql("people", "md5(email)", "email")
    regions.lineage("run")
    assert regions.comments() == {}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("select id, email_address as", "select cast(id as bigint) as id, lower(email_address) as"),
        ("email_address as", "nullif(trim(email_address), '')::text as"),
    ],
)
@pytest.mark.sampled
def test_adding_a_cast_makes_no_approval_stale(regions, old, new):
    regions.lineage("review", "approve", "--all")
    regions.lineage("apply")
    comments = regions.comments()
    for edit in ((old, new), (new, old)):
        regions.edit_compiled_sql("stg_customers", *edit)
        regions.lineage("run")
        assert regions.rows("lineage__review_queue") == []
        assert regions.comments() == comments
    assert STAGING in regions.lineage("report", "soc2", "--since", "2020-01-01").out


@pytest.mark.slow
def test_a_decision_covers_the_twins_that_were_shown_and_is_undone_as_one(regions):
    app = app_of(regions.root)
    client, limited = client_of(app), client_of(app, Principal("lim", Role.STEWARD, ("shop_eu",)))
    narrowed = client.get("/api/reviews?kind=column&owner=north").json()["descriptions"]
    assert {each["subject_id"] for each in narrowed} == {NORTH, f"{ORDERS}.customer_id"}
    assert client.get("/api/reviews?kind=column&model=fct_north").json()["descriptions"] == narrowed
    assert client.get("/api/reviews?model=fct_nowhere").status_code == 400
    id = regions.text(GOALS[0])["description_id"]
    for shown, undoer, decided, left in (
        ([], client, ["approved", "pending"], ["pending", "pending"]),
        ([GOALS[1]], client, ["approved", "approved"], ["pending", "pending"]),
        ([GOALS[1]], limited, ["approved", "approved"], ["approved", "pending"]),
    ):
        decision = {"description_id": id, "decision": "approve", "also_for": shown}
        client.post("/api/decisions", json={"decisions": [decision]})
        assert statuses(regions, *GOALS) == decided
        undoer.post(
            "/api/undo", json={"id": undoer.get("/api/history").json()["decisions"][0]["id"]}
        )
        assert statuses(regions, *GOALS) == left


def test_the_text_that_describes_the_most_columns_of_marts_comes_first(regions):
    rows = sorted(regions.rows("lineage__review_queue"), key=lambda row: row["priority"])
    unexposed = [(row["subject_id"], row["kind"]) for row in rows if not row["exposures"]]
    # `totals`, `fct_north`, `fct_south` and `fct_spend` all repeat it, which no other text equals.
    assert unexposed[0] == (f"{ORDERS}.customer_id", "column")
