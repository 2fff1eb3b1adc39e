"""A description that `apply --yaml` wrote is documentation only for as long as it is true."""

import json
from dataclasses import replace

from fivetran_lineage.graph.model import Graph
from fivetran_lineage.graph.moves import FormerId
from fivetran_lineage.io.wording import count
from fivetran_lineage.pipeline.apply.comments import Written, claim_comments
from fivetran_lineage.pipeline.derived import derive
from fivetran_lineage.pipeline.subjects import TextKind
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
        formers = store.read_among("former_ids", FormerId, "subject_id", {id for id, _ in news})
        moved = {each.subject_id: each.moved_to for each in formers if each.moved_to}
        news = {Written(moved[id], text) for id, text in news if id in moved} - written
        written = written | news
    return written


def drop_outdated(store: Store, graph: Graph) -> set[Written]:
    """Takes those off the graph that no approval stands behind now, and so back into the queue."""
    ours = {each for each in written_to_yaml(store) if _description(graph, each[0]) == each.text}
    if not ours:
        return set()
    bare = replace(graph, tables=dict(graph.tables), columns=dict(graph.columns))
    _undescribe(bare, ours)
    derived = derive(store, bare)
    hashes = {subject[:2]: subject.lineage_hash for subject in derived.subjects}
    heads = {heir[:2]: heir.source_id for heir in derived.heirs}
    history, outdated = History.read(store), set()
    for id, text in ours:
        kind = TextKind.COLUMN if id in graph.columns else TextKind.TABLE
        head = heads.get((id, kind), id)
        approval = history.approval(head, kind)
        if not approval or (approval.text, approval.lineage_hash) != (
            text,
            hashes.get((head, kind)),
        ):
            outdated.add(Written(id, text))
    _undescribe(graph, outdated)
    return outdated


def _description(graph: Graph, id: str) -> str | None:
    subject = graph.columns.get(id) or graph.tables.get(id)
    return subject.description if subject else None


def _undescribe(graph: Graph, texts: set[Written]) -> None:
    for id, _ in texts:
        if id in graph.columns:
            graph.columns[id] = graph.columns[id]._replace(description=None, is_from_comment=False)
        else:
            graph.tables[id] = graph.tables[id]._replace(description=None, is_from_comment=False)


def withdraw_outdated(store: Store, graph: Graph) -> list[str]:
    """Drops them, and returns a warning if there are any."""
    if not (outdated := drop_outdated(store, graph)):
        return []
    claim_comments(store, outdated)  # `persist_docs` may have made comments of them.
    return [
        f"dbt's YAML has {count(len(outdated), 'description')} from `lineage apply --yaml` that "
        f"went stale, such as that of {min(outdated).subject_id}. "
        "Review them, and run `lineage apply --yaml` again."
    ]
