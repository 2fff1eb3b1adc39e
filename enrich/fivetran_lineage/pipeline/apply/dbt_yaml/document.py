"""A YAML file that can be added to, with every other character staying as it is.

Round-trip libraries print the whole file again, and so change its indentation and line breaks.
Here the caller adds to `data`, and only the difference is spliced into the text.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import yaml

from fivetran_lineage.pipeline.apply.dbt_yaml.outline import Span, dash_indents, load, outline
from fivetran_lineage.pipeline.apply.dbt_yaml.spelling import Style, inline

_BOM = "\ufeff"
_LINE_END = re.compile(r"\r?\n|\Z")
_BLANK_LINE = re.compile(r"\n[ \t]*\r?\n")


class _Splice(NamedTuple):
    start: int
    end: int
    text: str


class Document:
    def __init__(self, text: str) -> None:
        self.text = text
        self._body = text.removeprefix(_BOM)
        #: Add keys, append to lists, and set texts. No other change can be written.
        self.data = load(self._body) or {}

    def is_shared(self, container: object) -> bool:
        """Whether an anchor would carry a change to this list or mapping to other places."""
        return "*" in self._body and id(container) in self._shared

    def edited(self) -> str | None:
        """The new text, or None if no splicing gives one that reads as `data`."""
        # A text of several lines would swallow a comment that is indented beneath it.
        for wraps in (True, False):
            body = self._spliced(wraps)
            try:
                if load(body) == self.data:
                    return _BOM * self.text.startswith(_BOM) + body
            except yaml.YAMLError:
                continue
        return None

    @cached_property
    def _root(self) -> Span | None:
        return outline(self._body)

    @cached_property
    def _shared(self) -> set[int]:
        """Whoever changes `data` asks first, so this sees it as it was loaded."""
        return set(_shared_within(self._root, self.data)) if self._root else set()

    def _spliced(self, wraps: bool) -> str:
        body, root = self._body, self._root
        style = Style(next(dash_indents(root), 2) if root else 2, wraps)
        if root and root.pairs:
            splices = list(_Splicer(body, style).changes(root, load(body), self.data))
        else:
            lines = [line for key, value in self.data.items() for line in style.pair(key, value, 0)]
            start = "\n" if body and not body.endswith("\n") else ""
            splices = [_Splice(len(body), len(body), start + "\n".join(lines) + "\n")]
        newline = "\r\n" if "\r\n" in body else "\n"
        pieces, done = [], 0
        for start_at, end, text in sorted(splices, key=lambda splice: splice.start):
            pieces += [body[done:start_at], text.replace("\n", newline)]
            done = end
        return "".join([*pieces, body[done:]])


class _Splicer:
    """Of splices at the same place, the more deeply nested comes first."""

    def __init__(self, text: str, style: Style) -> None:
        self._text, self._style = text, style

    def changes(self, span: Span, old: Any, new: Any) -> Iterator[_Splice]:
        if isinstance(new, list):
            for item, before, after in zip(span.items, old, new, strict=False):
                if before != after:
                    yield from self.changes(item, before, after)
            yield from (self._appended(span, item) for item in new[len(old) :])
            return
        changed = [key for key in new if key not in old or [old[key]] != [new[key]]]
        for key in filter(span.pairs.__contains__, changed):
            if old[key] and isinstance(old[key], list | dict):
                yield from self.changes(span.pairs[key][1], old[key], new[key])
            else:
                yield from self._filled(span, key, new[key])
        yield from (self._added(span, key, new[key]) for key in changed if key not in span.pairs)

    def _filled(self, mapping: Span, name: str, value: Any) -> Iterator[_Splice]:
        key, empty = mapping.pairs[name]
        colon = self._text.find(":", key.end) + 1
        if mapping.is_flow:
            yield _Splice(colon, max(colon, empty.end), f" {inline(value)}")
            return
        first, *rest = self._style.pair(name, value, key.column)
        yield _Splice(colon, empty.end, first.partition(":")[2])
        yield self._after(empty, rest)

    def _added(self, mapping: Span, key: str, value: Any) -> _Splice:
        """A description follows the name, and a list ends the mapping."""
        pairs = list(mapping.pairs.values())
        named = mapping.pairs.get("name") or mapping.pairs.get("v")
        before = named if named and isinstance(value, str) else pairs[-1]
        if mapping.is_flow:
            return _Splice(before[1].end, before[1].end, f", {key}: {inline(value)}")
        return self._after(before[1], list(self._style.pair(key, value, before[0].column)))

    def _appended(self, sequence: Span, item: dict[str, Any]) -> _Splice:
        last = sequence.items[-1]
        if sequence.is_flow:
            return _Splice(last.end, last.end, f", {inline(item)}")
        before = sequence.items[-2].end if len(sequence.items) > 1 else last.start
        is_spaced = bool(_BLANK_LINE.search(self._text, before, last.start))
        lines = self._style.item(item, sequence.column, last.column)
        return self._after(last, [""] * is_spaced + lines)

    def _after(self, span: Span, lines: list[str]) -> _Splice:
        """At the end of its line, so that a comment there stays with it."""
        found = _LINE_END.search(self._text, span.end)
        at = found.start() if found else len(self._text)
        return _Splice(at, at, "".join(f"\n{line}" for line in lines))


def _shared_within(span: Span | None, value: Any) -> Iterator[int]:
    """A value with no span of its own came through an alias, or a `<<` key."""
    if not isinstance(value, dict | list):
        return
    if span is None or span.is_shared:
        yield id(value)
        for child in value.values() if isinstance(value, dict) else value:
            yield from _shared_within(None, child)
    elif isinstance(value, list):
        for item, child in zip(span.items, value, strict=False):
            yield from _shared_within(item, child)
    else:
        for key, child in value.items():
            yield from _shared_within(span.pairs[key][1] if key in span.pairs else None, child)
