"""CSV and Excel files that go to a spreadsheet and come back from one."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_text, write_text

#: Each column that must be there: its heading, or the headings that it may have.
Required = Sequence[str | tuple[str, ...]]
#: Each row under the header, with its number as a spreadsheet shows it.
Rows = list[tuple[int, dict[str, str]]]

_DELIMITERS = ",;\t|"
#: A spreadsheet would run such a cell as a formula. An apostrophe before it makes it text.
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")


def write_sheet(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    if _is_workbook(path):
        from fivetran_lineage.io.workbooks import write_workbook

        # Its cells are typed as text. Only one that looks guarded already needs the guard.
        kept = ([_guarded(cell) if cell[:1] == "'" else cell for cell in row] for row in rows)
        write_workbook(path, [header, *kept])
        return
    # Without the byte-order mark, Excel reads UTF-8 as the system's code page.
    write_text(path, csv_text([header, *rows]), "utf-8-sig")


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    out = io.StringIO()
    guarded = ([_guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(out).writerows(guarded)
    return out.getvalue()


def read_sheet(path: Path, required: Required) -> Rows:
    first, *others = read_sheets(path, required).values()
    if others:
        raise InputError(f"{path} has these columns on {len(others) + 1} sheets. Keep one of them.")
    return first


def read_sheets(path: Path, required: Required) -> dict[str, Rows]:
    """Each sheet that has the header, under the words that name it in a message."""
    if _is_workbook(path):
        from fivetran_lineage.io.workbooks import read_workbook

        grids = {
            place: iter(grid)
            for place, grid in read_workbook(path).items()
            if any(_required_in(cells, required) for cells in grid)
        }
    else:
        text = read_text(path)
        fitting = next((each for each in _DELIMITERS if _has_header(text, each, required)), None)
        grids = {str(path): _csv_grid(path, text, fitting)} if fitting else {}
    if not grids:
        names = " and ".join(each if isinstance(each, str) else each[0] for each in required)
        raise InputError(f"{path} has no header row with the columns {names}.")
    return {place: list(_rows(place, grid, required)) for place, grid in grids.items()}


def delimiter_of(line: str) -> str:
    return max(_DELIMITERS, key=line.count)


def heading(cell: str) -> str:
    return re.sub(r"[\W_]+", "_", cell.lower()).strip("_")


def _is_workbook(path: Path) -> bool:
    if path.suffix.lower() in (".xls", ".xlsb", ".ods", ".numbers"):
        raise InputError(f"{path} is a workbook of another kind. Save it as .xlsx or CSV UTF-8.")
    return path.suffix.lower() == ".xlsx"


def _has_header(text: str, delimiter: str, required: Required) -> bool:
    lines = (line.replace('"', "").split(delimiter) for line in text.splitlines())
    return any(_required_in(cells, required) for cells in lines)


def _required_in(cells: Sequence[str], required: Required) -> list[str]:
    """The required headings as this row spells them, or none if it lacks one."""
    headings = set(map(heading, cells))
    choices = ((each,) if isinstance(each, str) else each for each in required)
    found = [next((name for name in names if name in headings), "") for names in choices]
    return found if all(found) else []


def _csv_grid(path: Path, text: str, delimiter: str) -> Iterator[list[str]]:
    stream = io.StringIO(text, newline="")
    number = 1
    try:
        for cells in csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=True):
            yield cells
            number += 1
    except csv.Error as error:
        raise InputError(f"{path}, row {number}: {error}. Check its quotes.") from None


def _rows(
    place: str, grid: Iterable[list[str]], required: Required
) -> Iterator[tuple[int, dict[str, str]]]:
    header: list[str] = []
    for number, cells in enumerate(grid, 1):
        if found := _required_in(cells, required):
            # A header may be repeated, but a row that holds other possible headings is data.
            header, required = _unique(place, list(map(heading, cells))), found
        elif header and any(map(str.strip, cells)):
            if any(map(str.strip, cells[len(header) :])):
                raise InputError(f"{place}, row {number}: it has more cells than the header.")
            values = [*map(_value, cells), *[""] * len(header)]
            yield number, dict(zip(header, values, strict=False))


def _unique(place: str, headings: list[str]) -> list[str]:
    for name in filter(None, headings):
        if headings.count(name) > 1:
            raise InputError(f"{place} has the column {name} twice. Remove one.")
    return headings


def _guarded(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _value(cell: str) -> str:
    is_guarded = cell.startswith("'") and _FORMULA.match(cell[1:])
    return (cell[1:] if is_guarded else cell).replace("\r\n", "\n").strip()
