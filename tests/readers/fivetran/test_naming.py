import pytest
from fivetran_lineage.fivetran.naming import application_name, database_name, landed_names

# From Fivetran's documented rules, and the outputs of its MIT-licensed connector SDK.
APPLICATION_NAMES = """
    userData user_data|user.data user_data|FirstName first_name|userID user_id|
    HTTPStatus httpstatus|SLAExpirationDate__c slaexpiration_date_c|ns__Field__c ns_field_c|
    Address1 address_1|utm2source utm_2_source|B2B b_2_b|ISO3166Code iso_3166_code|
    already_snake_1 already_snake_1|a  -  b a_b|Amount ($) amount_|$price _price|__v _v|
    _1st _1_st|SELECT select|Prénom client prenom_client|Straße Nr strasse_nr|Prénom prenom|
    2022 Q1 Survey Adherence _2022_q_1_survey_adherence|123 _123"""


@pytest.mark.parametrize("pair", APPLICATION_NAMES.split("|"))
def test_application_connectors(pair):
    name, _, landed = pair.strip().rpartition(" ")
    assert application_name(name) == landed


def test_database_connectors_split_nothing():
    assert list(map(database_name, ["FirstName", "Address1", "1st é"])) == [
        "firstname",
        "address1",
        "_1st_e",
    ]


def test_a_table_loses_its_leading_underscores():
    assert "price" in landed_names("$price")
