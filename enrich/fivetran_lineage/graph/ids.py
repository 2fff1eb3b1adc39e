"""The ids of tables and columns.

A warehouse object is `database.schema.table.column` in lower case. An outside object is
`system://path`. The dbt package builds the same ids in SQL, in `macros/ids.sql`.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

_PART = re.compile(r'"((?:[^"]|"")+)"|([^.]+)')
_NAME = r'(?:"(?:[^"]|"")+"|[\w$]+)'
_TEXT_OR_TABLE = re.compile(rf"'(?:[^']|'')*'|--.*|({_NAME}(?:\.{_NAME}){{2}})")


def id_part(name: str) -> str:
    """One name within a warehouse id: quoted only if it would otherwise read as several."""
    lowered = name.lower()
    return _quoted(lowered) if "." in name or '"' in name else lowered


@cache
def table_id(*parts: str | None) -> str:
    return ".".join(id_part(part) for part in parts if part)


def column_ids(table: str, names: Sequence[str]) -> list[str]:
    """The ids of a table's columns. Names that differ only by case keep it, in quotes."""
    parts = [id_part(name) for name in names]
    if len(set(parts)) < len(parts):
        spellings = Counter(id_part(name) for name in set(names))
        parts = [
            _quoted(name) if spellings[part] > 1 else part
            for name, part in zip(names, parts, strict=True)
        ]
    return [f"{table}.{part}" for part in parts]


def split_name(name: str) -> list[str]:
    """The parts of a dotted name or id, without their quotes."""
    return [quoted.replace('""', '"') or plain.strip() for quoted, plain in _PART.findall(name)]


def split_column_id(column_id: str) -> tuple[str, str]:
    """A warehouse column's table id, and its name."""
    if column_id.endswith('"'):
        name = split_name(column_id)[-1]
        return column_id[: -len(_quoted(name)) - 1], name
    table, _, name = column_id.rpartition(".")
    return table, name


def tables_named(texts: Iterable[str]) -> set[str]:
    """In compiled SQL. It names more than a model reads: the inputs of its ephemeral models too."""
    names = {name for sql in texts for name in _TEXT_OR_TABLE.findall(sql) if name}
    return {table_id(*split_name(name)) for name in names}


def parent_id(id: str) -> str:
    """The id of a column's table, in the warehouse or outside it."""
    return id.rpartition("/")[0] if "://" in id else split_column_id(id)[0]


def outside_id(system: str, *path: str) -> str:
    return f"{system}://{'/'.join(map(outside_part, path))}"


def outside_part(name: str) -> str:
    return name.replace("%", "%25").replace("/", "%2F")


def split_outside_id(id: str) -> tuple[str, str]:
    """An outside object's parent, and its own name."""
    parent, _, name = id.rpartition("/")
    return parent, name.replace("%2F", "/").replace("%25", "%")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
