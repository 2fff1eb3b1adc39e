"""What says that a column is personal, besides its name."""

import json

import pytest
from fivetran_lineage.pii.evidence import class_in_tags
from fivetran_lineage.pii.samples import classify_values, shape_of

from tests.support.llm_server import completion, good_reply
from tests.support.shop import CUSTOMERS, PEOPLE, STAGING


def classes(shop):
    return dict(shop.values("select column_id, pii_class from main_lineage.lineage__pii"))


def test_a_steward_starts_and_stops_the_flow(drafted):
    said = drafted.lineage("review", "pii", "stg_customers.id", "Health").out
    assert "`lineage run` updates the tags" in said
    drafted.lineage("review", "pii", "stg_customers.email", "none")
    for _ in range(2):
        found = classes(drafted)
        assert found[f"{PEOPLE}.order"] == "health"
        assert f"{CUSTOMERS}.email_address" in found and f"{PEOPLE}.key" not in found
        drafted.lineage("run")
    assert "is not a class" in drafted.lineage("review", "pii", "people.key", "secret", code=2).err


@pytest.mark.slow
def test_none_holds_only_for_the_lineage_that_the_steward_saw(drafted):
    drafted.lineage("review", "pii", "people.key", "none")
    drafted.edit_compiled_sql("people", "md5(email)", "email")
    drafted.lineage("sync")
    assert "Skipped" in drafted.lineage("review", "approve", "--all").err
    assert classes(drafted)[f"{PEOPLE}.key"] == "email"


@pytest.mark.parametrize(
    "declared",
    [
        {"meta": {"pii": "health"}},
        {"config": {"meta": {"PII_class": "Health"}}},
        {"meta": {"pii": ["health", "name"]}},
        {"tags": ["pii:health"]},
        {"config": {"tags": ["pii:health"]}},
    ],
)
def test_dbts_yaml_declares_it(shop, declared):
    shop.edit_manifest("stg_customers", lambda n: n["columns"].update(id={"name": "id"} | declared))
    shop.lineage("sync")
    assert classes(shop)[f"{PEOPLE}.order"] == "health"


@pytest.mark.slow
def test_a_description_alone_has_a_column_and_its_neighbour_judged_again(shop):
    orders, path = "warehouse.shop.orders", shop.root / "target" / "manifest.json"
    shop.execute("alter table shop.orders add column buyer text")
    shop.execute("alter table shop.orders add column buyer_formatted text")
    manifest = json.loads(path.read_text())
    for text, expected in [
        ("Who ordered.", None),
        ("The buyer's phone number.", "phone"),
        ("The buyer's email address.", "email"),
        ("Who ordered.", None),
    ]:
        columns = manifest["sources"]["source.shop.app.orders"]["columns"]
        columns["buyer"] = {"name": "buyer", "description": text}
        path.write_text(json.dumps(manifest))
        shop.lineage("sync")
        found = classes(shop)
        assert found.get(f"{orders}.buyer") == found.get(f"{orders}.buyer_formatted") == expected


def test_a_gap_downstream_is_unknown_and_one_elsewhere_is_not(shop):
    shop.edit_compiled_sql("people", "select id", "select from where id")
    shop.edit_compiled_sql("totals", "select customer_id", "select from where customer_id")
    shop.lineage("sync")
    found = classes(shop)
    assert found[f"{PEOPLE}.order"] == "unknown"
    assert not any(".totals." in id for id in found)


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"semantic_category": "EMAIL"}, "email"),
        ({"privacy_category": "IDENTIFIER"}, "personal"),
        ({"contains_pii": "true", "semantic_category": "PAYMENT_CARD"}, "payment"),
        ({"pii": "false"}, "none"),
        ({"classification": "public"}, None),
        ({"cost_centre": "email"}, None),
        ({"class.email_address": ""}, "email"),
        ({"class.us_ssn": ""}, "national_id"),
        ({"class.url": ""}, None),
    ],
)
def test_warehouse_tags(tags, expected):
    assert class_in_tags(tags) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("4111 1111 1111 1111", "payment"),
        ("4111 1111 1111 1112", None),
        ("GB82 WEST 1234 5698 7654 32", "payment"),
        ("192.0.2.7", "ip_address"),
        ("+44 20 7946 0000", "phone"),
        ("2026-03-01", None),
        ("1772323200", None),
    ],
)
def test_values(value, expected):
    assert classify_values([value]) == expected


def test_a_shape_keeps_no_letter_or_digit_of_any_script():
    assert shape_of("Zoë 王-٣7") == "Aaa a-99"


def test_sampling_is_opt_in_stops_at_its_limit_and_lets_no_value_out(shop, llm):
    shop.execute(
        "alter table shop.customers add column notes text",
        "insert into shop.customers (data, notes) select case when n < 100 "
        "then 'zebra' || n || '@example.com' else 'x' end, 'Zebra 7' from range(1000) as t (n)",
    )
    shop.lineage("sync")
    assert f"{CUSTOMERS}.data" not in classes(shop)
    shop.write("lineage.yml", "pii: {sample_rows: 100}")
    shop.lineage("run")
    assert classes(shop)[f"{CUSTOMERS}.data"] == "email"
    assert "Aaaaa 9" in str(llm.requests)
    assert "zebra" not in (str(llm.requests) + str(shop.everything())).lower()
    shop.write("lineage.yml", "pii: {sample_rows: 101}")
    assert "100" in shop.lineage("sync", code=2).err


@pytest.mark.slow
def test_the_model_judges_a_doubtful_name_and_counts_only_once_approved(shop, llm):
    shop.execute("alter table shop.customers add column notes text")

    def script(request):
        is_about_class = "classes" in request.facts["context"]
        verdicts = {key: "Health" if key == "notes" else "none" for key in request.keys}
        return completion(verdicts) if is_about_class else good_reply(request)

    llm.script = script
    shop.lineage("run")
    notes = f"{CUSTOMERS}.notes"
    assert notes not in classes(shop)
    shop.lineage("review", "approve", shop.text(notes, "pii_class")["description_id"])
    assert classes(shop)[notes] == "health"
    assert f"{STAGING}.id" not in classes(shop)
