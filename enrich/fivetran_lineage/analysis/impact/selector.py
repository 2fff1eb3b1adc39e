"""The shortest dbt selector that builds a set of tables, and no others."""

import re
import shlex
from collections.abc import Collection

from fivetran_lineage.analysis.impact.comparison import Side
from fivetran_lineage.dbt.manifest import Node


def smallest_selector(side: Side, table_ids: Collection[str]) -> str:
    built = {n.id: n for n in side.nodes.values() if n.kind != "source" and not n.is_ephemeral}
    wanted = built.keys() & set(table_ids)
    below = {id: set(side.index.downstream_tables(id)[1:]) & built.keys() for id in wanted}
    words, covered = [], set[str]()
    for id in sorted(wanted, key=lambda id: (-len(below[id]), id)):
        if id not in covered:
            takes_all = bool(below[id] - covered) and below[id] <= wanted
            words.append(_name(built[id]) + "+" * takes_all)
            covered |= below[id] if takes_all else set()
    return " ".join(sorted(words))


def build_command(selector: str) -> str:
    """To paste into a shell. A model is named after its file, so may hold any sign."""
    return shlex.join(["dbt", "build", "--select", *selector.split(" ")])


def _name(node: Node) -> str:
    version = node.raw.get("version")
    # A space or a comma would part the selector, and a bracket would begin a pattern.
    name = re.sub(r"[\s,:+@\[\]*]", "?", node.name)
    return name if version is None else f"{name}.v{version}"
