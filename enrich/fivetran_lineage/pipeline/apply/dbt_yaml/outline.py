"""Where each value of a YAML file is in its text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

#: The compiled parser is ten times as fast, and nearly every build of PyYAML has it.
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass
class Span:
    start: int
    #: Just after its last character, so before any comments and blank lines that follow.
    end: int
    column: int
    is_flow: bool = False
    #: It is an alias, or an alias repeats it.
    is_shared: bool = False
    items: list["Span"] = field(default_factory=list)
    #: For each key of a mapping, the key's span and the value's.
    pairs: dict[str, tuple["Span", "Span"]] = field(default_factory=dict)


def load(text: str) -> Any:
    return yaml.load(text, _LOADER)


def outline(text: str) -> Span | None:
    """None for a file with no content. PyYAML's own tree forgets where an alias stands."""
    events = list(yaml.parse(text, _LOADER))
    repeated = {event.anchor for event in events if isinstance(event, yaml.AliasEvent)}
    stream = iter(events[2:])

    def read(event: Any) -> Span:
        span = Span(event.start_mark.index, event.end_mark.index, event.start_mark.column)
        span.is_shared = event.anchor in repeated
        if isinstance(event, yaml.CollectionStartEvent):
            span.is_flow = bool(event.flow_style)
            read_children(span, isinstance(event, yaml.MappingStartEvent))
        while span.end > span.start and text[span.end - 1] in " \t\r\n":
            span.end -= 1
        return span

    def read_children(span: Span, is_mapping: bool) -> None:
        while not isinstance(event := next(stream), yaml.CollectionEndEvent):
            child = read(event)
            if is_mapping:
                key, child = child, read(next(stream))
                span.pairs[getattr(event, "value", "")] = key, child
            else:
                span.items.append(child)
            span.end = child.end
        if span.is_flow and event.end_mark:
            span.end = event.end_mark.index

    return read(next(stream)) if len(events) > 2 else None


def dash_indents(span: Span) -> Iterator[int]:
    """For each list, how far its dashes are to the right of its key."""
    for key, value in span.pairs.values():
        if value.items and not value.is_flow and value.column >= key.column:
            yield value.column - key.column
        yield from dash_indents(value)
    for item in span.items:
        yield from dash_indents(item)
