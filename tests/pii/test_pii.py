import pytest
from fivetran_lineage.pii import find_pii
from fivetran_lineage.pii.names import classify

from tests.support.graphs import index_of


def handlings(index):
    return {id: pii.pii_handling for id, pii in find_pii(index).items()}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("EmailAddress", "email"),
        ("billing_address_line_1", "address"),
        ("ip_address", "ip_address"),
        ("Date_Of_Birth__c", "birth_date"),
        ("FIRSTNAME", "name"),
        ("card.last4", "payment"),
        ("product_name", None),
        ("email_opt_in", None),
        ("HasOptedOutOfEmail", None),
        ("ip_rating", None),
        ("shipping_address_id", None),
    ],
)
def test_names(name, expected):
    assert classify(name) == expected


def test_a_bare_name_is_personal_only_in_a_table_of_people():
    assert (classify("name", "customers"), classify("name", "products")) == ("name", None)


@pytest.mark.parametrize(
    ("name", "table", "expected"),
    [
        ("nickname", "plan", None),
        ("nickname", "stg_stripe__prices_tmp", None),
        ("price_plan_nickname", "invoice_line_items", None),
        ("full_name", "repositories", None),
        ("nickname", "plan_members", "name"),
        ("owner_full_name", "project", "name"),
        ("nickname", "", "name"),
    ],
)
def test_a_things_own_name_is_not_personal(name, table, expected):
    assert classify(name, table) == expected


def test_a_boolean_has_no_room_for_an_email_address():
    index = index_of(
        "a.email b.reachable transformation", "a.email b.lowered transformation",
        "a.religion b.fasts transformation",
        data_type={"b.reachable": "BOOLEAN", "b.lowered": "text", "b.fasts": "BOOLEAN"},
    )  # fmt: skip
    assert set(find_pii(index)) == {"a.email", "b.lowered", "a.religion", "b.fasts"}


def test_values_spread_it_a_hash_changes_it_and_nothing_else_carries_it():
    index = index_of(
        "a.email b.renamed identity", "a.email b.newest aggregation",
        "a.email b.key transformation masking", "b.key c.copy identity",
        "a.email b.emails aggregation counted", "a.email b.email_kind conditional",
        "a.email b join",
    )  # fmt: skip
    assert handlings(index) == {
        "a.email": "clear",
        "b.renamed": "clear",
        "b.newest": "clear",
        "b.key": "hashed",
        "c.copy": "hashed",
    }


def test_where_flows_meet_the_most_exposed_counts():
    index = index_of("a.email c.x transformation masking", "b.phone c.x identity")
    assert find_pii(index)["c.x"] == ("c.x", "phone", "clear", "b.phone")


def test_data_taken_out_of_a_document_enters_there_and_a_copy_reveals_its_source():
    index = index_of("a.body b.email transformation", "a.col7 b.ssn identity")
    origins = {id: pii.origin_id for id, pii in find_pii(index).items()}
    assert origins == {"b.email": "b.email", "a.col7": "a.col7", "b.ssn": "a.col7"}


def test_what_people_declare_starts_and_stops_the_flow():
    edges = ["a.email b.email identity", "b.email c.email identity", "a.notes b.notes identity"]
    index = index_of(*edges, declared_pii={"b.email": "none", "a.notes": "health"})
    classes = {id: pii.pii_class for id, pii in find_pii(index).items()}
    assert classes == {"a.email": "email", "a.notes": "health", "b.notes": "health"}


def test_a_hash_does_not_vouch_for_a_columns_other_inputs():
    hashed = ["a.email b.email transformation masking", "b.email c.email identity"]
    assert handlings(index_of(*hashed))["c.email"] == "hashed"
    assert handlings(index_of(*hashed, "a.payload b.email transformation"))["c.email"] == "clear"


@pytest.mark.parametrize("other", ["first_name", "alias_name"])
def test_where_flows_meet_a_special_category_is_not_lost(other):
    index = index_of(
        f"a.{other} b.x transformation", "a.diagnosis b.x transformation", "b.x c.x identity"
    )
    assert find_pii(index)["c.x"] == ("c.x", "health", "clear", "a.diagnosis")
