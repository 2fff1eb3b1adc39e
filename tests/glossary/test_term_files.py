import csv
import io

import openpyxl
import pytest
from fivetran_lineage.glossary.model import Term
from fivetran_lineage.glossary.term_files import read_terms
from fivetran_lineage.io.errors import InputError

TERMS = [
    Term("Net Revenue", "Sales less refunds; in €, as billed.", ("Net Sales", "Turnover")),
    Term("Order Date", None),
]
ROWS = [
    ["Term", "Definition", "Synonyms"],
    ["Order Date", "", ""],
    ["Net Revenue", "Sales less refunds; in €, as billed.", "Turnover, Net Sales"],
]
UNTIDY = [
    ["Finance glossary"],
    [],
    [" TERM ", "definition", "Synonym(s)"],
    ROWS[1],
    [],
    ROWS[2],
    [],
]


def as_csv(rows, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows(rows)
    return out.getvalue()


def as_workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(name, content, warnings=None):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_terms([tmp_path / name], [] if warnings is None else warnings)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("rows", [ROWS, UNTIDY], ids=["tidy", "untidy"])
def test_a_csv_reads_alike_however_excel_saved_it(read, rows, delimiter, encoding):
    assert read("terms.csv", as_csv(rows, delimiter).encode(encoding)) == TERMS


def test_a_workbook_gives_the_terms_of_every_sheet_that_has_the_header(read):
    sheets = {"Cover": [["Glossary"]], "Sales": UNTIDY[:4], "Finance": [ROWS[0], ROWS[2]]}
    assert read("terms.xlsx", as_workbook(**sheets)) == TERMS


def test_yaml_gives_the_same_terms(read):
    text = """
terms:
  - Order Date
  - name: Net Revenue
    definition: >
      Sales less refunds;
      in €, as billed.
    synonyms: [Turnover, Net Sales]
"""
    assert read("terms.yml", text) == TERMS


def test_collibra_repeats_a_term_for_each_relation_and_lists_other_assets(read):
    acronym = "[Business Term] has acronym [Acronym] > "
    header = ["Full Name", "Name", "Asset Type", "Status", "Definition"]
    header += [f"{acronym}{field}" for field in ("Name", "Full Name", "Domain Name")]
    margin = ["Finance>Gross Margin", "Gross Margin", "Business Term", "Accepted"]
    definition = "<p>Revenue <b>less</b> cost, if &gt; 0.</p><p>See <policy>.</p>"
    rows = [
        header,
        [*margin, definition, "GM", "Finance>GM", "Finance"],
        [*margin, definition, "GPM", "Finance>GPM", "Finance"],
        ["Finance>GM", "GM", "Acronym", "Accepted", ""],
        ["Finance>Markup", "Markup", "Business Term", "Obsolete", "No longer used."],
        ["db>orders>id", "id", "Column", "Accepted", "A key."],
    ]
    assert read("export.xlsx", as_workbook(Assets=rows)) == [
        Term("Gross Margin", "Revenue less cost, if > 0. See <policy>.", ("GM", "GPM"))
    ]


@pytest.mark.parametrize("fields", [["title", "description"], ["3|title", "4|description"]])
def test_alation_lists_a_glossary_with_its_terms(read, fields):
    rows = [
        ["al_datadict_item_properties", *fields],
        ["oid=1;otype=glossary_v3", "Finance", "Our terms."],
        ["oid=7;otype=glossary_term", "Churn", "<p>Customers&nbsp;lost.</p>"],
    ]
    assert read("export.csv", as_csv(rows)) == [Term("Churn", "Customers lost.")]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("t.csv", "Glossary\n\nterm,definition\n\n,No name.", "row 5: the term has no name"),
        ("t.csv", "term,definition\nChurn,Lost, or gone", "row 2: it has more cells"),
        ("t.csv", "term,definition\nChurn,#NAME?", r"row 2: #NAME\? is a spreadsheet's error"),
        ("t.csv", "word,sense\nChurn,Lost", "no header row with the columns term and definition"),
        ("t.xlsx", as_workbook(A=[ROWS[0], ["Churn", "=B9"]]), "row 2: a formula has no result"),
        ("t.xlsx", as_workbook(A=ROWS, B=[ROWS[0], [None, "x"]]), "sheet 'B', row 2"),
        ("t.xlsx", "term,definition", "not an Excel workbook"),
        ("t.xls", "", "Save it as .xlsx"),
        ("t.yml", "glossary: []", "must hold `terms:`"),
        ("t.yml", "terms: [Churn, {name: NO}]", "term 2: YAML does not read its `name` as text"),
    ],
    ids=range(10),
)
def test_a_fault_is_named_with_its_place(read, name, content, words):
    with pytest.raises(InputError, match=words):
        read(name, content)


def test_a_second_definition_and_a_misspelt_key_are_reported(read):
    text = "terms: [{name: Churn, definition: A}, {name: churn, definition: B, synonims: [x]}]"
    assert read("t.yml", text, warnings := []) == [Term("Churn", "A")]
    assert "Did you mean `synonyms`?" in warnings[0]
    assert "term 2: 'churn' is defined again" in warnings[1]
