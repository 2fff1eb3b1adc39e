import pytest
from fivetran_lineage.glossary.documents import read_passages, split_document
from fivetran_lineage.glossary.library import Library, Passage, Query, Term
from fivetran_lineage.io.errors import InputError
from hypothesis import given
from hypothesis import strategies as st

TERMS = [
    Term("Annual Recurring Revenue", "A year's worth of subscriptions."),
    Term("Chargeback", "A card payment that the bank reverses."),
    Term("Customer Account Number", "The number under which a customer is billed."),
    Term("Customer Name", "What a customer is called."),
    Term("Customer Status", "Whether a customer is active."),
    Term("Gross Margin (GM)", "Revenue less the cost of goods."),
    Term("Order Status", "How far an order has got."),
    Term("Renewal Date", "When a contract starts again."),
    Term("Stock Keeping Unit", "A code for one product.", ("Article",)),
]
LIBRARY = Library(TERMS)


def found(name, table="things", description=None, library=LIBRARY):
    return library.candidates([Query(name, table, description)])[0]


@pytest.mark.parametrize(
    ("name", "term"),
    [
        ("cust_acct_id", "Customer Account Number"),
        ("CustAcctNo", "Customer Account Number"),
        ("CUSTACCTNBR", "Customer Account Number"),
        ("Customer_Name__c", "Customer Name"),
        ("cstmr_nm", "Customer Name"),
        ("arr_usd", "Annual Recurring Revenue"),
        ("gm", "Gross Margin (GM)"),
        ("article", "Stock Keeping Unit"),
        ("renews_on", "Renewal Date"),
        ("is_charged_back", "Chargeback"),
    ],
)
def test_a_name_finds_its_term_first(name, term):
    assert found(name)[0].term.name == term


def test_the_table_settles_a_general_name():
    assert found("status", "db.main.stg_shop__orders")[0].term.name == "Order Status"
    assert found("status", "db.main.dim_customers")[0].term.name == "Customer Status"


def test_only_a_whole_match_with_no_rival_is_sure():
    assert [each.is_sure for each in found("customer_name")][:2] == [True, False]
    assert not any(each.is_sure for each in found("status"))
    assert not any(each.is_sure for each in found("customer_name_length"))


def test_an_unrelated_name_gets_nothing_unless_its_description_names_a_term():
    assert found("attr_17") == []
    assert found("attr_17", description="The renewal date.")[0].term.name == "Renewal Date"


def test_a_teams_own_abbreviations_are_read():
    assert found("KUNNR") == []
    own = Library(TERMS, abbreviations={"kunnr": "customer account number"})
    assert found("KUNNR", library=own)[0].term.name == "Customer Account Number"


@given(st.text(max_size=12), st.text(max_size=12), st.none() | st.text(max_size=12))
@pytest.mark.slow
def test_any_name_is_answered_alike_alone_and_among_others(name, table, description):
    query = Query(name, table, description)
    library = Library([*TERMS, Term(f"x{name}", description)], [Passage(table, name)])
    alone = library.candidates([query]), library.passages([query])
    both = [Query("cust_id", "orders"), query]
    assert (library.candidates(both)[1:], library.passages(both)[1:]) == alone
    assert all(0 < each.score <= 1 for each in alone[0][0])


def test_a_column_gets_the_section_that_is_about_it(tmp_path):
    (tmp_path / "docs" / ".drafts").mkdir(parents=True)
    (tmp_path / "docs" / ".drafts" / "old.md").write_text("# Net revenue\nOutdated.")
    (tmp_path / "docs" / "finance.md").write_text(
        "---\ntitle: x\n---\n# Net revenue\nSales less refunds.\n<!-- Ask first. -->\n"
        "# Orders\nAn order's status is `open` until it ships.\n"
    )
    library = Library(passages=read_passages([tmp_path / "docs"], tmp_path, []))
    queries = [Query("net_rev", "sales"), Query("status", "orders"), Query("status", "tickets")]
    assert library.passages(queries) == [
        [Passage("docs/finance.md#Net revenue", "Sales less refunds.")],
        [Passage("docs/finance.md#Orders", "An order's status is `open` until it ships.")],
        [],
    ]


def test_a_long_section_is_split_and_loses_no_word():
    text = "# Title\n```\n# not a heading\n```\n\n" + "many words " * 200
    passages = list(split_document("a.md", text))
    assert {passage.source for passage in passages} == {"a.md#Title"}
    assert max(len(passage.text) for passage in passages) <= 700
    assert " ".join(passage.text for passage in passages).split() == text.split()[2:]


def test_a_missing_folder_of_docs_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"Correct `glossary\.docs`"):
        read_passages([tmp_path / "nowhere"], tmp_path, [])
