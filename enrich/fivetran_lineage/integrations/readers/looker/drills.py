"""The fields that a viewer gets beyond those that a query lists: in drills, links and actions."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from fivetran_lineage.integrations.readers.looker.definitions import Definitions, Explore, Field
from fivetran_lineage.integrations.readers.looker.liquid import values_in

_QUERY = re.compile(
    r"(?:/explore/([\w-]+)/(\w+)[^\s'\"]*?)?[?&](?:amp;)?fields=((?:[\w.,*]|%2[Cc])+)"
)


def added_to(explore: Explore, names: Iterable[str]) -> list[str]:
    """The fields that Looker adds to a query of these, for their templates and their order."""
    found = []
    for alias, field in _fields(explore, names):
        named = [name for text in _templates(field) for name in values_in(text)]
        named += field.block.get("required_fields", ())
        named += [field.block["order_by_field"]] if "order_by_field" in field.block else []
        found += explore.listed(named, alias)
    return [f"{alias}.{field.name}" for alias, field in _fields(explore, found)]


def behind(
    explore: Explore, names: list[str], definitions: Definitions
) -> list[tuple[Explore, str]]:
    """Those, and all that clicks lead to, since a drill's own fields may have drills and links."""
    found: dict[tuple[Explore, str], None] = {}
    waiting = [(explore, name) for name in names]
    while waiting:
        where, name = waiting.pop()
        added = ((where, each) for each in added_to(where, [name]))
        for each in (*added, *_opened(where, name, definitions)):
            if each not in found:
                found[each] = None
                waiting.append(each)
    return [*found]


def _opened(explore: Explore, name: str, definitions: Definitions) -> Iterator[tuple[Explore, str]]:
    """Looker leaves out of a drill the fields that the explore does not offer."""
    for alias, field in _fields(explore, [name]):
        view = explore.views[alias]
        usual = view.block.get("drill_fields", ()) if view and field.kind == "measure" else ()
        drilled: Iterable[str] = field.block.get("drill_fields", usual) or ()
        lists = [(explore, explore.listed(drilled, alias))]
        for model, named, fields in _QUERY.findall(" ".join(_templates(field))):
            for other in definitions.explores_named(named, [model]) if named else [explore]:
                lists.append((other, other.listed(unquote(fields).split(","), other.base)))
        yield from ((where, each) for where, names in lists for each in names if where.offers(each))


def _fields(explore: Explore, names: Iterable[str]) -> Iterator[tuple[str, Field]]:
    for alias, own in map(explore.split, names):
        if (view := explore.views.get(alias)) and own in view.fields:
            yield alias, view.fields[own]


def _templates(field: Field) -> Iterator[str]:
    waiting = [field.block.get(key) for key in ("html", "link", "action")]
    while waiting:
        if isinstance(part := waiting.pop(), str):
            yield part
        elif part:
            waiting += part.values() if isinstance(part, dict) else part
