"""For each table, a hash of what each step last made of it, so that a run skips what is as it was.

They are in the store, since a CI runner starts with an empty disk.
"""

from collections.abc import Collection, Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from fivetran_lineage import __version__
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.ids import parent_id
from fivetran_lineage.graph.inheritance import InheritedText
from fivetran_lineage.store.store import Store

#: What the readings and the decisions say of a table, and what the warehouse does.
INPUTS, WAREHOUSE = "inputs", "warehouse"
#: Its part of the graph, and that without the words that people wrote.
GRAPH, LINEAGE = "graph", "lineage"
#: What follows from the graph upstream of it, and its personal data.
DERIVED, PII = "derived", "pii"
#: The step and the id of a hash that changes whenever a table or a column leaves the graph.
LOSSES = "losses"
#: On another target, it is set for each table that production builds under the same name.
PRODUCTIONS = "production"
#: The step and the id of a hash of both stores, as they were when this one took from production.
ADOPTED = "adopted"
#: The step and the id of the version that last judged which columns are used.
USES = "uses"
#: Those of its columns that the ingested query logs read.
QUERIED = "queried"
#: For a model whose SQL takes its shape from the run, the Jinja and the vars that last gave it.
TEMPLATE = "template"
#: By project, the vars that it was last synced with.
VARS = "vars"
#: Stands for a hash whose rows were changed in place.
OUTDATED = "outdated"


class _Row(NamedTuple):
    table_id: str
    step: str
    content_hash: str


class Hashes:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._steps: dict[str, dict[str, str]] = {}
        self._unsaved: set[tuple[str, str]] = set()
        for id, step, value in store.stream("table_hashes", _Row._fields):
            self[step][id] = value

    def __getitem__(self, step: str) -> dict[str, str]:
        return self._steps.setdefault(step, {})

    def differing(self, step: str, hashes: Mapping[str, str | None]) -> set[str]:
        known = self[step]
        return {id for id, value in hashes.items() if known.get(id) != value}

    def update(self, step: str, hashes: Mapping[str, str | None]) -> set[str]:
        """None removes one. Returns the tables whose hash it changed."""
        changed = self.differing(step, hashes)
        for id in changed:
            if value := hashes[id]:
                self[step][id] = value
            else:
                del self[step][id]
        self._unsaved |= {(step, id) for id in changed}
        return changed

    def drop(self, ids: Collection[str]) -> None:
        """Forgets all that any step made of these tables."""
        for step in list(self._steps):
            self.update(step, dict.fromkeys(ids))

    def save(self) -> None:
        """Within the `writing` block of the rows that they stand for."""
        steps, ids = ({pair[n] for pair in self._unsaved} for n in (0, 1))
        rows = (_Row(id, step, self[step][id]) for step in steps for id in ids & self[step].keys())
        self._store.replace("table_hashes", _Row, rows, ("table_id", ids), ("step", steps))
        self._unsaved = set()


def look_again(store: Store, ids: Collection[str]) -> None:
    """Has `describe` and `apply` take up these tables or columns, and the copies of the columns."""
    copies = [
        each.subject_id
        for each in store.read_matching("inherited_texts", InheritedText, "source_id", ids)
    ]
    tables = {*ids, *map(parent_id, (*ids, *copies))}
    later = "(step like 'describe %' or step like 'apply %')"
    store.replace("table_hashes", _Row, (), ("table_id", tables), where=later)


@cache
def code_version() -> str:
    """Our version and code, and sqlglot's version, which is read without the cost of importing."""
    package = Path(__file__).parents[1]
    folders = ("analysis/texts", "dbt", "fivetran", "graph", "pii", "pipeline", "sql")
    files = [file for folder in folders for file in sorted((package / folder).rglob("*.py"))]
    if (sqlglot := find_spec("sqlglot")) and sqlglot.origin:
        files += Path(sqlglot.origin).parent.glob("_version.py")
    return digest(__version__, *(crc32(file.read_bytes()) for file in files))
