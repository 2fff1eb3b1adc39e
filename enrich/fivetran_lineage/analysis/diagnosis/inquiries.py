"""Finds what an incident is about in the graph, and its suspects."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from fivetran_lineage.analysis.diagnosis.findings import Evidence, Inquiry
from fivetran_lineage.analysis.diagnosis.redaction import redact
from fivetran_lineage.analysis.diagnosis.suspects import Ranker, Trouble, Upstream
from fivetran_lineage.analysis.find import find_column, find_node, find_table
from fivetran_lineage.graph.ids import split_name
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Graph
from fivetran_lineage.integrations.readers.incidents import Incident
from fivetran_lineage.io.errors import InputError


def inquire(
    ranker: Ranker, reported_by: str, trouble: Trouble, evidence: Sequence[Evidence] = ()
) -> Inquiry:
    upstream = Upstream(ranker.index, trouble.id)
    suspects = ranker.rank(trouble, upstream)
    return Inquiry(
        reported_by, trouble.id, trouble.symptom, [*evidence], suspects, upstream.origins()
    )


def find_named(graph: Graph, name: str) -> str:
    """As `find_node`, whose message for a name without a dot speaks only of columns."""
    if "." in name or find_table(graph, name):
        return find_node(graph, name)
    try:
        return find_column(graph, name)
    except InputError as error:
        raise InputError(str(error).replace("no column", "no table, test or column")) from None


def inquire_incidents(
    ranker: Ranker, incidents: Sequence[Incident], named: str | None, notes: list[str]
) -> list[Inquiry]:
    """`named` stands in for the payload's tables. One that is not ours costs only itself."""
    inquiries, unknown = [], []
    for incident in incidents:
        evidence = [
            Evidence(incident.at, f"{incident.system} reported it.", redact(incident.detail))
        ]
        for name in [named] if named else incident.tables:
            if not (table := named or _table(ranker.index.graph, name)):
                unknown.append(name)
                continue
            for id in list(_columns(ranker.index, table, incident.columns)) or [table]:
                trouble = Trouble(id, incident.at, incident.symptom)
                inquiries.append(inquire(ranker, incident.system, trouble, evidence))
    missing = f"{', '.join(dict.fromkeys(unknown))}, which the lineage does not have"
    if incidents and not inquiries:
        problem = f"is about {missing}" if unknown else "names no table"
        raise InputError(f"The incident {problem}. Add the table's name to the command.")
    if unknown:
        notes.append(f"The incident is also about {missing}.")
    return inquiries


def _table(graph: Graph, name: str) -> str | None:
    """Anomalo puts its own name for the warehouse in front, with or without the database."""
    parts = split_name(name)
    for start in range(max(1, len(parts) - 1)):
        with suppress(InputError):
            if found := find_table(graph, ".".join(parts[start:])):
                return found
    return None


def _columns(index: Index, table_id: str, names: Sequence[str]) -> Iterator[str]:
    wanted = {name.strip('"').lower() for name in names}
    return (c.column_id for c in index.columns_of(table_id) if c.name.lower() in wanted)
