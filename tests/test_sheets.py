import csv

import openpyxl
import pytest
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.sheets import read_sheet, write_sheet
from hypothesis import given
from hypothesis import strategies as st


@given(st.text("=+-@' \t\n,;\"aé", min_size=1).map(str.strip).filter(bool))
def test_a_cell_never_starts_a_formula_and_comes_back_whole(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    write_sheet(path, ["id", "text"], [["1", text]])
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file))[1][1][0] not in "=+-@"
    assert read_sheet(path, ["id", "text"]) == [(2, {"id": "1", "text": text})]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "no header row"),
        (b'id,text\n1,"never closed\n2,x', "row 2"),
        (b"id,text\n1,one, and two", "row 2: it has more cells"),
        (b"id,text,Text\n", "twice"),
        (b"PK\x03\x04\x00\x00", "not a text file"),
    ],
)
def test_a_file_that_cannot_be_read_for_sure_is_refused(tmp_path, content, words):
    (tmp_path / "sheet.csv").write_bytes(content)
    with pytest.raises(InputError, match=words):
        read_sheet(tmp_path / "sheet.csv", ["id", "text"])


def test_a_workbook_holds_only_text_and_comes_back_whole(tmp_path):
    texts = ["=1+1", "'=kept", "007", "two\nlines", "bell\a!"]
    write_sheet(tmp_path / "sheet.xlsx", ["text"], [[text] for text in texts])
    cells = openpyxl.load_workbook(tmp_path / "sheet.xlsx").active["A"]
    assert {cell.data_type for cell in cells} == {"s"}
    assert [row["text"] for _, row in read_sheet(tmp_path / "sheet.xlsx", ["text"])] == texts
