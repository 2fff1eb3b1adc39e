"""Puts each break on the line of the change, and on the lines of its reader."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fivetran_lineage.editor.places import Place, Places
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.io.wording import some_in_words

_MOST_NAMED = 5


class Finding(NamedTuple):
    place: Place
    message: str
    is_sure: bool
    related: list[tuple[Place, str]]


def findings(places: Places, project_file: Path) -> Iterator[Finding]:
    """A change that has no file left, such as a deleted model, is put on `project_file`."""
    for changed, breaks in grouped(places.known.breaks, lambda each: each.changed).items():
        first = breaks[0]
        origin = places.change(first) or Place(project_file)
        readers = []
        for each in breaks:
            message = (
                f"{each.reader_name} {'breaks' if each.is_sure else 'may break'}: {each.reason}."
            )
            cause = [(origin, f"{each.what}.")] * (changed != each.reader)
            for place in places.reads(each.reader, each.read, each.name):
                readers.append((place, message))
                yield Finding(place, message, each.is_sure, cause)
        if others := [each for each in breaks if each.reader != changed]:
            sure = dict.fromkeys(each.reader_name for each in others if each.is_sure)
            unsure = dict.fromkeys(
                each.reader_name for each in others if each.reader_name not in sure
            )
            effects = [
                f"{verb} {some_in_words([*names], _MOST_NAMED)}"
                for verb, names in (("breaks", sure), ("may break", unsure))
                if names
            ]
            yield Finding(
                origin, f"{first.what}, which {', and '.join(effects)}.", bool(sure), readers
            )
