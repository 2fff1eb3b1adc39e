"""The one walk over any graph: breadth first, so that each path that it finds is a shortest."""

from collections.abc import Callable, Iterable, Mapping


def walk(
    starts: Iterable[str], neighbours: Callable[[str], Iterable[str]]
) -> dict[str, str | None]:
    """The starts and all that they reach, nearest first, each with the node that led to it."""
    parents: dict[str, str | None] = dict.fromkeys(starts)
    queue = list(parents)
    for id in queue:
        for each in neighbours(id):
            if each not in parents:
                parents[each] = id
                queue.append(each)
    return parents


def path_back(parents: Mapping[str, str | None], id: str) -> list[str]:
    """From a node that a walk reached to where the walk began."""
    path = [id]
    while (parent := parents[path[-1]]) is not None:
        path.append(parent)
    return path


def first_reached(neighbours: Mapping[str, list[str]], starts: Iterable[str]) -> dict[str, str]:
    """The starts and all that they reach, each with the first start that does."""
    first: dict[str, str] = {}

    def unclaimed(id: str) -> Iterable[str]:
        return (each for each in neighbours.get(id, ()) if each not in first)

    for start in starts:
        if start not in first:
            first |= dict.fromkeys(walk([start], unclaimed), start)
    return first
