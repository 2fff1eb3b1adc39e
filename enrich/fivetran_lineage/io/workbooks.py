"""Excel's .xlsx files, as grids of text."""

import io
import re
import warnings
from collections.abc import Iterable, Sequence
from datetime import datetime, time
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell

from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import write_bytes

_LONGEST_CELL = 32_767
#: XML cannot hold these, so Excel spells them `_x000D_`. Text that looks so is spelt apart too.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")


def read_workbook(path: Path) -> dict[str, list[list[str]]]:
    """Each visible sheet, under the words that name it in a message."""
    sheets = _cells(path, data_only=False)
    has_formulas = any(c.data_type == "f" for rows in sheets.values() for r in rows for c in r)
    results = _cells(path, data_only=True) if has_formulas else sheets
    grids = {}
    for title, rows in sheets.items():
        place = f"{path}, sheet '{title}'" if len(sheets) > 1 else str(path)
        grids[place] = [
            [_text(place, *cells) for cells in zip(*pair, strict=True)]
            for pair in zip(rows, results[title], strict=True)
        ]
    return grids


def write_workbook(path: Path, rows: Sequence[Sequence[str]]) -> None:
    for number, row in enumerate(rows, 1):
        if any(len(text) > _LONGEST_CELL for text in row):
            raise InputError(f"Row {number} is too long for Excel. Name a .csv file instead.")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"
    for row in rows:
        sheet.append([_text_cell(sheet, text) for text in row])
    content = io.BytesIO()
    book.save(content)
    write_bytes(path, content.getvalue())


def _cells(path: Path, data_only: bool) -> dict[str, list[Any]]:
    try:
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and other parts that are not read.
            book = openpyxl.load_workbook(file, read_only=True, data_only=data_only)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: list(_all_rows(sheet)) for sheet in visible}
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except Exception:  # A damaged file fails in zipfile, zlib, the XML parser or openpyxl.
        raise InputError(
            f"{path} is not an Excel workbook, or is damaged or has a password. "
            "Save it again as .xlsx or CSV UTF-8."
        ) from None


def _all_rows(sheet: Any) -> Iterable[Any]:
    sheet.reset_dimensions()  # Some exporters record a size that leaves rows out.
    return list(sheet.iter_rows())


def _text(place: str, written: Any, result: Any) -> str:
    value = result.value
    if written.data_type == "f" and value is None and result.data_type == "n":
        raise InputError(
            f"{place}, row {written.row}: a formula has no result yet. "
            "Open the file in Excel and save it."
        )
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    text = "" if value is None else str(value)
    return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text)


def _text_cell(sheet: Any, text: str) -> object:
    cell = WriteOnlyCell(sheet, _CONTROL.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
    cell.data_type = "s"
    cell.number_format = "@"  # So that it stays text when someone edits it.
    return cell
