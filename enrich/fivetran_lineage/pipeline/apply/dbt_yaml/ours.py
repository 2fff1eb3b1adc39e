"""A description that `apply --yaml` wrote is documentation only for as long as it is true."""

import json
from collections.abc import Collection, Iterable

from fivetran_lineage.analysis.texts.subjects import TextKind
from fivetran_lineage.graph.fingerprint import with_rows
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Graph
from fivetran_lineage.graph.moves import FormerId
from fivetran_lineage.graph.order import upstream_first
from fivetran_lineage.io.wording import count
from fivetran_lineage.pipeline.apply.comments import Written, claim_comments
from fivetran_lineage.pipeline.derive.stored import StoredGraph
from fivetran_lineage.pipeline.derive.tables import Deriver, Lineage
from fivetran_lineage.store.history import History
from fivetran_lineage.store.store import Store


def written_to_yaml(store: Store) -> set[Written]:
    where = """event = 'write_back' and detail like '%{"description":%'"""
    written = {
        Written(id, values["description"].strip())
        for (detail,) in store.select("audit_log", ["detail"], where)
        for id, values in json.loads(detail)["values"].items()
        if values.get("description")
    }
    news = written
    while news:  # A text stays ours wherever its table or column has moved since.
        formers = store.read_matching("former_ids", FormerId, "subject_id", {id for id, _ in news})
        moved = {each.subject_id: each.moved_to for each in formers if each.moved_to}
        news = {Written(moved[id], text) for id, text in news if id in moved} - written
        written = written | news
    return written


def withdraw(graph: Graph, texts: Iterable[Written]) -> set[Written]:
    """Takes these descriptions off the graph, and returns those that it had."""
    found = set()
    for each in texts:
        id = each.subject_id
        if (column := graph.columns.get(id)) and column.description == each.text:
            graph.columns[id] = column._replace(description=None, is_from_comment=False)
            found.add(each)
        elif (table := graph.tables.get(id)) and table.description == each.text:
            graph.tables[id] = table._replace(description=None, is_from_comment=False)
            found.add(each)
    return found


def outdated(
    ours: Collection[Written],
    bare: Graph,
    copies: Collection[str],
    lineage: dict[str, Lineage],
    history: History,
) -> set[Written]:
    """Those that no approval stands behind, were they not in the YAML.

    `bare` lacks them, and has the edges into `copies`: their columns, and all that those repeat.
    """
    index = Index(bare)
    deriver = Deriver(index, lineage, history)
    deriver.derive_columns([id for id in upstream_first(index) if id in copies])

    def holds(id: str, text: str) -> bool:
        if id in bare.tables:
            approval = history.approval(id, TextKind.TABLE)
            now = with_rows(lineage[id].fingerprint, bare.tables[id])
        else:
            source = lineage[id].text_source or id
            approval = history.approval(source, TextKind.COLUMN)
            now = deriver.basis(source) if approval else ""
        return bool(approval and (approval.text, approval.lineage_hash) == (text, now))

    return {each for each in ours if not holds(*each)}


class Withdrawals:
    """Those that went stale are kept off the graph, and so come back into the queue."""

    def __init__(self, graph: StoredGraph) -> None:
        self._graph, self._store = graph, graph.store
        self._ours = written_to_yaml(self._store)
        stored = self._store.read("withdrawn_descriptions", Written) if self._ours else ()
        self._stored = frozenset(stored)
        #: The assembly takes out those that the YAML no longer has.
        self.texts = set(stored)

    def update(self) -> bool:
        """Call it once the graph is derived. Returns whether they have changed."""
        if not self._ours:
            return False
        graph, store, bare = self._graph, self._store, self._graph.slice()
        bare.tables = dict(bare.tables)
        graph.add_columns(bare, (id for id, _ in self._ours))
        ids = {id for id, _ in self._ours if id in bare.columns}
        copies = graph.add_copied(bare, ids)
        ours = withdraw(bare, self._ours) | self.texts
        ours = {each for each in ours if each[0] in bare.columns or each[0] in bare.tables}
        subjects = {*copies, *(id for id, _ in ours)}
        history = History.where(store, *store.warehouse.in_conditions("subject_id", subjects))
        lineage = graph.lineage(graph.table_ids_of([*subjects, *(e.from_id for e in bare.edges)]))
        found = outdated(ours, bare, copies, lineage, history)
        self.texts.clear()
        self.texts |= found
        if found == self._stored:
            return False
        store.replace("withdrawn_descriptions", Written, found)
        claim_comments(store, found)  # `persist_docs` may have made comments of them.
        return True

    def warnings(self) -> list[str]:
        if not self.texts:
            return []
        return [
            f"dbt's YAML has {count(len(self.texts), 'description')} from `lineage apply --yaml` "
            f"that went stale, such as that of {min(self.texts).subject_id}. "
            "Review them, and run `lineage apply --yaml` again."
        ]
