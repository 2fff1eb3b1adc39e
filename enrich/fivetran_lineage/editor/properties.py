"""Where dbt's YAML names tables and their columns."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import yaml

from fivetran_lineage.dbt.manifest import unquoted
from fivetran_lineage.pipeline.apply.dbt_yaml.outline import Span, outline

_MOST_MENDS = 5


class Entry(NamedTuple):
    #: `ref` or `source`, with the arguments that give the table.
    call: str
    names: tuple[str, ...]
    #: None if it is for every version.
    version: str | None
    #: Empty for the table's own name.
    column: str
    start: int
    end: int


@lru_cache(maxsize=32)
def entries(text: str) -> list[Entry]:
    """A line that is half typed costs only itself."""
    text = text.replace("\ufeff", "\n", 1)
    for _ in range(_MOST_MENDS):
        try:
            return list(_Reader(text).entries(outline(text)))
        except yaml.MarkedYAMLError as error:
            is_open = isinstance(error, yaml.scanner.ScannerError) and error.context_mark
            mark = error.context_mark if is_open else error.problem_mark
            start = text.rfind("\n", 0, mark.index if mark else 0) + 1
            line = text[start:].partition("\n")[0]
            text = text[:start] + " " * len(line) + text[start + len(line) :]
        except yaml.YAMLError:
            break
    return []


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text

    def entries(self, root: Span | None) -> Iterator[Entry]:
        for section in ("models", "seeds", "snapshots"):
            for table in _items(root, section):
                yield from self._table(table, "ref", ())
        for source in _items(root, "sources"):
            for table in _items(source, "tables"):
                yield from self._table(table, "source", (self._value(source, "name"),))

    def _table(self, table: Span, call: str, holder: tuple[str, ...]) -> Iterator[Entry]:
        names = (*holder, self._value(table, "name"))
        if "name" in table.pairs:
            name = table.pairs["name"][1]
            yield Entry(call, names, None, "", name.start, name.end)
        for part in (table, *_items(table, "versions")):
            version = None if part is table else self._value(part, "v")
            for column in _items(part, "columns"):
                spans = [column.pairs["name"][1]] if "name" in column.pairs else []
                for span in (*spans, *_items(column, "include"), *_items(column, "exclude")):
                    name_there = unquoted(self._scalar(span))
                    yield Entry(call, names, version, name_there, span.start, span.end)

    def _value(self, mapping: Span, key: str) -> str:
        return self._scalar(mapping.pairs[key][1]) if key in mapping.pairs else ""

    def _scalar(self, span: Span) -> str:
        text = self._text[span.start : span.end]
        is_quoted = text.startswith(("'", '"', ">", "|", "&"))
        return str(yaml.load(text, yaml.BaseLoader)).strip() if is_quoted else text


def _items(mapping: Span | None, key: str) -> list[Span]:
    return mapping.pairs[key][1].items if mapping and key in mapping.pairs else []
