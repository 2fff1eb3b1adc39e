"""What a column's table, type, description and neighbours say of it."""

from itertools import combinations

import pytest
from fivetran_lineage.graph.model import Column, Kind, Status, Table
from fivetran_lineage.pii.columns import classes_of
from fivetran_lineage.pii.names import classify


def column(name, data_type=None, description=None):
    return Column(name, "t", name, 0, Status.ORIGIN, data_type, description)


def judged(table, names, kind=Kind.SOURCE):
    return classes_of(Table("t", kind, table), map(column, names.split()))


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("charge.billing_detail_name", "name"),
        ("order.shipping_info_name", "name"),
        ("check.verified_name", "name"),
        ("event.sender_s_name", "name"),
        ("order.shipping_method_name", None),
        ("job_profile.name", None),
        ("departments.full_name", None),
        ("user.signature", "personal"),
        ("webhook.signature", None),
        ("visit.http_user_agent", "device_id"),
        ("visit.user_agent_id", None),
        ("phone_number.value", "phone"),
        ("stg_crm__contact_phones.number", "phone"),
        ("email_addresses.text", "email"),
        ("email.text", None),
        ("phone_number.type", None),
        ("store_phone.number", None),
        ("store_address.city", None),
        ("address.city", "address"),
        ("worker_ethnicity.code", "ethnicity"),
        ("ethnicities.code", None),
        ("form.gender_id", "demographic"),
        ("form.marital_status_key", "demographic"),
        ("form.religion_code", "religion"),
        ("applicant.race_id", "ethnicity"),
        ("lap.race_id", None),
        ("genders.gender_id", None),
        ("customer.party_id", None),
        ("user.customer_has_email", None),
        ("user.opted_out_of_email", None),
        ("user.last_login", None),
        ("user.religion_updated_at", None),
        ("user.is_veteran", "demographic"),
        ("user.number_of_children", "demographic"),
        ("payment.credit_card_amount", None),
        ("order.ship_from_address", "address"),
        ("payment_method.bank_account_number_mask", "payment"),
        ("payment_method.bank_city", None),
        ("problem.rfc", None),
        ("bill.remittofirstname", "name"),
        ("ap_bill_item.accountno", None),
        ("sms.to", "phone"),
        ("exchange_rate.to", None),
    ],
)
def test_a_name_in_its_table(where, expected):
    table, name = where.split(".")
    assert classify(name, table) == expected


def test_a_type_tells_a_flag_or_a_count_from_the_data():
    assert classify("verified_email", "user", "BOOLEAN") is None
    assert classify("sent_emails", "user", "bigint") is None
    assert classify("email_id", "activity", "integer") is None
    assert classify("cc_emails", "user", "text") == "email"
    assert classify("phone", "user", "struct<digits string, ok boolean>") == "phone"


@pytest.mark.parametrize(
    ("name", "data_type", "description", "expected"),
    [
        ("target", "text", "The email address of the recipient.", "email"),
        ("target", None, "The phone number or client identifier that was called.", "phone"),
        ("label", "text", "The name of the customer who ordered.", "name"),
        ("label", "text", "Contact full name.", "name"),
        ("q_7", "text", "The applicant's religion (optional).", "religion"),
        ("label", "text", "The name of the customer's plan.", None),
        ("target", "text", "The email that was sent.", None),
        ("target", "text", "The address of the page.", None),
        ("target", "text", "The type of the phone number.", None),
        ("target", "text", "Why it failed. The email address of the user is in another.", None),
        ("target_id", "text", "The email address of the recipient.", None),
        ("verified_email", None, "Whether the customer has confirmed it.", None),
        ("email", "text", "Whether the customer has confirmed it.", "email"),
        ("phone", "text", "The phone number of the store.", None),
        ("phone", "text", "The phone number of the store's manager.", "phone"),
        ("email_id", "text", "Foreign key to the message.", None),
        ("visitor_id", "text", "Reference to the visitor.", None),
        ("pregnant", None, "Whether she is.", "health"),
    ],
)
def test_a_description(name, data_type, description, expected):
    found = classes_of(Table("t", Kind.SOURCE, "t"), [column(name, data_type, description)])
    assert found.get(name) == expected


@pytest.mark.parametrize(
    ("table", "name", "neighbours", "expected"),
    [
        ("admin", "name", "email", "name"),
        ("account", "name", "email", None),
        ("store", "name", "email", None),
        ("campaign", "from_name", "from_email", "name"),
        ("campaign", "list_name", "from_email", None),
        ("invoice", "payor_city", "payor_postal_code", "address"),
        ("invoice", "tax_city", "payor_postal_code", None),
        ("order", "shipping_address_district", "shipping_address_postal_code", "address"),
        ("t_100", "race", "first_name", "ethnicity"),
        ("t_100", "race", "driver_first_name", None),
    ],
)
def test_neighbours(table, name, neighbours, expected):
    assert judged(table, f"{name} {neighbours}").get(name) == expected
    assert name not in judged(table, name)


def test_a_models_columns_say_nothing_of_each_other():
    assert judged("sales", "name email", Kind.MODEL) == {"email": "email"}


def test_a_part_with_the_personal_columns_is_judged_as_the_whole_is():
    """A sync loads those, and any of the others."""
    personal, others = "email name zip city", ["id", "plan_name", "line_total"]
    assert list(judged("t", " ".join([personal, *others]))) == ["email", "zip", "name", "city"]
    for some in combinations(others, 2):
        assert judged("t", " ".join([personal, *some])) == judged("t", personal)
