"""What one origin said, the last time that it was read."""

from dataclasses import dataclass, field
from typing import NamedTuple

from fivetran_lineage.graph.model import Graph


class Use(NamedTuple):
    column_id: str
    reads: int
    #: In ISO 8601 and UTC, as are the other times here.
    last_read_at: str | None


class Run(NamedTuple):
    """A job's latest run."""

    job_id: str
    #: "succeeded", "failed", "running" or "skipped".
    status: str
    ended_at: str | None


class Word(NamedTuple):
    """What a person says of an edge, or notes on a node."""

    action: str
    to_id: str
    from_id: str | None
    role: str | None
    reason: str
    author: str


class Candidate(NamedTuple):
    """A column that a name may mean, which matched nothing."""

    column_id: str
    candidate_id: str


@dataclass
class Reading:
    graph: Graph = field(default_factory=Graph)
    uses: list[Use] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)
    #: What its reader keeps for next time, such as a watermark.
    state: dict[str, str] = field(default_factory=dict)

    @property
    def is_empty(self) -> bool:
        return not (self.graph.tables or self.words or self.state)

    def take(self, prefix: str) -> dict[str, str]:
        """Removes the state whose keys begin so, and returns it by the rest of the key."""
        keys = [key for key in self.state if key.startswith(prefix)]
        return {key.removeprefix(prefix): self.state.pop(key) for key in keys}

    def part(self, prefixes: tuple[str, ...]) -> "Reading":
        """What it says of the nodes whose ids begin so, with their links."""
        graph, part = self.graph, Graph()
        part.edges = [edge for edge in graph.edges if edge.to_id.startswith(prefixes)]
        part.dependencies = [
            d for d in graph.dependencies if any(i.startswith(prefixes) for i in d)
        ]
        ends = {id for link in (*part.edges, *part.dependencies) for id in link[:2]}
        part.columns = {
            i: c for i, c in graph.columns.items() if i in ends or i.startswith(prefixes)
        }
        ends |= {column.table_id for column in part.columns.values()}
        part.tables = {id: table for id, table in graph.tables.items() if id in ends}
        part.gaps = [gap for gap in graph.gaps if gap.subject_id in part.columns]
        return Reading(part)

    def keep(self, earlier: "Reading", filled: tuple[str, ...] = ()) -> None:
        """After a partial read, what it lacks may still be there.

        That closes the gaps of what was known before, if their reasons begin as in `filled`.
        """
        mine, theirs = self.graph, earlier.graph
        known = theirs.tables.keys() | theirs.columns.keys()
        closed = {g for g in mine.gaps if g.reason.startswith(filled) and g.subject_id in known}
        mine.gaps = [gap for gap in mine.gaps if gap not in closed]
        for id in {id for id, _ in closed} - {id for id, _ in mine.gaps}:
            mine.columns.pop(id, None)
        mine.tables = theirs.tables | mine.tables
        mine.columns = theirs.columns | mine.columns
        mine.edges = list(dict.fromkeys(mine.edges + theirs.edges))
        mine.dependencies = list(dict.fromkeys(mine.dependencies + theirs.dependencies))
        mine.gaps = list(dict.fromkeys(mine.gaps + theirs.gaps))
        self.uses = list({use.column_id: use for use in earlier.uses + self.uses}.values())
        self.runs = list({run.job_id: run for run in earlier.runs + self.runs}.values())
        self.words = list(dict.fromkeys(self.words + earlier.words))
        self.candidates = list(dict.fromkeys(self.candidates + earlier.candidates))
