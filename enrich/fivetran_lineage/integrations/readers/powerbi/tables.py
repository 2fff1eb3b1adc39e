"""M's functions that make a table out of other values, or other values out of a table."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fivetran_lineage.integrations.readers.formulas.ways import CHANGED, through
from fivetran_lineage.integrations.readers.powerbi.frames import Frame, filled, lost, untraced
from fivetran_lineage.integrations.readers.powerbi.values import (
    Data,
    File,
    Names,
    Place,
    Type,
    cell_of,
    frame_from,
    is_known,
    with_values,
)


def _header(columns: Any) -> list[str]:
    names = columns.columns if isinstance(columns, Type) else columns
    return names if isinstance(names, list) and all(isinstance(n, str) for n in names) else []


def _from_rows(rows: Any, columns: Any = None) -> Frame:
    names = _header(columns)
    if names and isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        records = [dict(zip(names, row, strict=False)) for row in rows]
        frame = Frame({name: cell_of([row.get(name) for row in records]) for name in names})
        if len(records) == 1:
            frame = with_values(frame, records[0])
        return replace(frame, typed=records if is_known(rows) else None)
    if isinstance(rows, File) and rows.kind == "document":
        return filled(through(cell_of(rows), CHANGED))
    if cell_of(rows):
        return lost("its query makes a table of values whose columns are not known")
    return Frame({name: [] for name in names}) if names else filled([])


def _from_columns(lists: Any, columns: Any = None) -> Frame:
    if not isinstance(lists, list):
        return _from_rows(lists, columns)
    names = _header(columns) or [f"Column{i + 1}" for i in range(len(lists))]
    return with_values(Frame(), dict(zip(names, lists, strict=True)))


def _from_list(items: Any, splitter: Any = None, columns: Any = None, *_: Any) -> Frame:
    names = _header(columns) or ["Column1"]
    if names[1:] or isinstance(items, Data):
        split = splitter(items) if callable(splitter) else None
        cell = cell_of([items, split])
        return Frame(dict.fromkeys(names, cell)) if _header(columns) else filled(cell)
    return _holding(Frame(), names[0], items)


def _holding(frame: Frame, name: str, value: Any) -> Frame:
    """A column with a row for each of a list's items."""
    if isinstance(value, File):
        frame = frame.beside(frame_from(value))
    return with_values(frame, {name: value})


def _from_records(records: Any, *_: Any) -> Frame:
    if isinstance(records, Data) and len(dict(records.cell)) > 1:
        return lost("its query makes a table of records whose fields are not known")
    frame = frame_from(records)
    return replace(frame, typed=records) if records and is_known(records) else frame


def _names(table: Any) -> Any:
    frame = frame_from(table)
    return Names(frame) if frame.is_open else frame.names


def _has_columns(table: Any, columns: Any) -> Any:
    frame, names = frame_from(table), _header([columns] if isinstance(columns, str) else columns)
    if names and not all(map(frame.may_have, names)):
        return False
    return True if names and not frame.is_open else Data()


def _rows(table: Frame) -> list[list[Any]]:
    if table.typed is None:
        raise TypeError
    return [[row.get(name) for name in table.named] for row in table.typed]


def _count(table: Any) -> Data:
    """A group's rows have no nodes, since they are those of the table that is grouped."""
    frame = frame_from(table)
    other = untraced("its query counts the rows of another table") if frame.nodes else []
    return Data(frame.conditions + other)


MAKERS: dict[str, Callable[..., Any]] = {
    "#table": lambda columns, rows: _from_rows(rows, columns),
    "Record.ToTable": lambda record: _holding(Frame({"Name": []}), "Value", record),
    "Table.ColumnNames": _names,
    "Table.ColumnsOfType": lambda *_: Data(),
    "Table.Combine": lambda tables, *_: tables if isinstance(tables, Place) else frame_from(tables),
    "Table.FromColumns": _from_columns,
    "Table.FromList": _from_list,
    "Table.FromRecords": _from_records,
    "Table.FromRows": _from_rows,
    "Table.FromValue": lambda value, *_: _holding(Frame(), "Value", value),
    "Table.HasColumns": _has_columns,
    "Table.IsEmpty": lambda table: Data(frame_from(table).conditions),
    "Table.RowCount": _count,
    "Table.ToRecords": lambda table: table.typed or table,
    "Table.ToRows": _rows,
    "Value.Type": lambda _: Type([]),
}
