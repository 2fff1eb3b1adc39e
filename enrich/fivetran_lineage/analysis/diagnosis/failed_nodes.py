"""The models and tests that failed in dbt's last run, and why."""

import re
from collections.abc import Iterator

from fivetran_lineage.analysis.diagnosis.causes import Cause, cause_in, dbt_action
from fivetran_lineage.analysis.diagnosis.findings import Evidence, Failure, Suspect
from fivetran_lineage.analysis.diagnosis.redaction import redact
from fivetran_lineage.analysis.diagnosis.signals import Signal
from fivetran_lineage.analysis.diagnosis.suspects import Ranker, Trouble, Upstream
from fivetran_lineage.dbt.manifest import PACKAGE, Manifest, Node
from fivetran_lineage.dbt.run_results import Result, Run
from fivetran_lineage.fivetran.freshness import Freshness
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.walk import first_reached

#: A suspect with less against it is listed, but not called the cause.
_CONVINCING = 0.5
_FAILS_WHEN_LATE = re.compile("relationships|recen|fresh|stale|row_?count|equal", re.IGNORECASE)
#: What upstream can lead to an error of each kind. No schema change expires a password.
_LEADS_TO = {
    Cause.MISSING_OBJECT: (Cause.SCHEMA_CHANGE, Cause.UPSTREAM_FAILURE, Cause.SQL_CHANGE),
    Cause.SQL_ERROR: (Cause.SCHEMA_CHANGE, Cause.SQL_CHANGE),
    Cause.BAD_DATA: (Cause.SCHEMA_CHANGE, Cause.SQL_CHANGE, Cause.UNUSUAL_VOLUME),
    Cause.RESOURCES: (Cause.UNUSUAL_VOLUME, Cause.SQL_CHANGE),
    Cause.UNKNOWN: (Cause.SCHEMA_CHANGE, Cause.SQL_CHANGE),
}


class FailedNodes:
    def __init__(self, run: Run, manifest: Manifest) -> None:
        self._run, self._manifest = run, manifest
        self._failed = [(r, self._node(r)) for r in run.results if r.failed]
        self._failed_ids = {node.id for _, node in self._failed}
        self._skipped = [self._node(r) for r in run.results if r.status == "skipped"]
        warned = ((r, self._node(r)) for r in run.results if r.status == "warn")
        self._warned = [(result, node) for result, node in warned if node.package != PACKAGE]
        self._children: dict[str, list[str]] = {}
        for node in manifest.nodes.values():
            for parent in node.depends_on:
                self._children.setdefault(parent, []).append(node.unique_id)

    def unbuilt(self) -> dict[str, Freshness]:
        """A view that was skipped still shows whatever its inputs hold."""
        at = self._run.ended_at
        # Below a failed model, the failure is the better reason.
        below = first_reached(
            self._children, (n.unique_id for _, n in self._failed if _is_table(n))
        )
        stored = (n for n in self._skipped if n.materialization not in ("view", "ephemeral"))
        skipped = (node for node in stored if node.unique_id not in below)
        reasons = {node.id: f"dbt skipped {node.name}" for node in skipped if _is_table(node)}
        reasons |= {n.id: f"dbt failed to build {n.name}" for _, n in self._failed if _is_table(n)}
        return {id: Freshness(None, at, reason) for id, reason in reasons.items()}

    def signals(self, index: Index) -> Iterator[Signal]:
        for result, node in self._failed + self._warned:
            if _is_table(node):
                evidence = Evidence(self._run.ended_at, "dbt failed to build it.")
                yield Signal(
                    node.id, Cause.UPSTREAM_FAILURE, 0.9, evidence, None, True, node_id=node.id
                )
            elif result.status != "error":
                verb, weight = ("failed", 0.6) if result.failed else ("warned", 0.3)
                evidence = Evidence(self._run.ended_at, f"The test {node.name} {verb}.")
                for table, column in _tested(index, node.id):
                    yield Signal(
                        table, Cause.BAD_DATA, weight, evidence, column, True, node_id=node.id
                    )

    def failed_tests(self) -> list[Trouble]:
        tests = (n for r, n in self._failed if n.kind == "test" and r.status == "fail")
        return [Trouble(test.id, self._run.ended_at, _symptom(test)) for test in tests]

    def failures(self, ranker: Ranker) -> Iterator[Failure]:
        at = self._run.ended_at
        for result, node in self._failed:
            cause, suspect = self._cause(result, node, ranker)
            said = redact(result.message, self._manifest.secrets.found)
            evidence = [Evidence(at, f"dbt reported: {result.status}.", said)]
            if suspect:
                evidence += (
                    Evidence(
                        each.at,
                        each.text if suspect.id in each.text else f"{suspect.id}: {each.text}",
                    )
                    for each in suspect.evidence
                )
            identity = ("dbt", node.id, node.name, result.status)
            skipped = self._skipped_after(node)
            yield Failure(*identity, at, cause, evidence, dbt_action(cause), skipped=skipped)

    def _cause(self, result: Result, node: Node, ranker: Ranker) -> tuple[Cause, Suspect | None]:
        if node.kind == "unit_test":
            return Cause.SQL_ERROR, None
        found_rows = result.status == "fail"
        cause = Cause.BAD_DATA if found_rows else cause_in([result.message])
        symptom = _symptom(node) if found_rows else None
        trouble = Trouble(node.id, self._run.ended_at, symptom, result.message)
        for suspect in self._suspects(node, trouble, ranker):
            could_lead = found_rows or suspect.cause in _LEADS_TO.get(cause, ())
            # A table that is merely stale is still there, so it explains no missing name.
            is_only_stale = (
                suspect.cause == Cause.UPSTREAM_FAILURE and suspect.id not in self._failed_ids
            )
            if suspect.score >= _CONVINCING and could_lead and (found_rows or not is_only_stale):
                return Cause(suspect.cause), suspect
        return cause, None

    def _suspects(self, node: Node, trouble: Trouble, ranker: Ranker) -> list[Suspect]:
        """A model that is newer than the last sync is known only by its parents."""
        is_known = node.id in ranker.index.graph.tables
        starts = [node] if is_known else self._manifest.parents_of(node)
        found = (s for n in starts for s in ranker.rank(trouble, Upstream(ranker.index, n.id)))
        return sorted(found, key=lambda suspect: -suspect.score)

    def _skipped_after(self, node: Node) -> list[str]:
        """`dbt build` skips what is below all the tables of a failed test."""
        starts = node.depends_on if node.kind == "test" else [node.unique_id]
        below = [first_reached(self._children, [start]) for start in starts]
        tables = (each for each in self._skipped if _is_table(each))
        return sorted(n.id for n in tables if below and all(n.unique_id in each for each in below))

    def _node(self, result: Result) -> Node:
        """The manifest's nodes lack unit tests and hooks, and whatever was deleted since."""
        if node := self._manifest.nodes.get(result.unique_id):
            return node
        name = result.unique_id.split(".", 2)[-1]
        node = Node(result.unique_id, {"name": name})
        node.id = result.unique_id
        return node


def _is_table(node: Node) -> bool:
    return node.kind in ("model", "seed", "snapshot")


def _symptom(test: Node) -> str | None:
    """Data that is late can break a relationship, but it makes no duplicate and no odd value."""
    name = (test.raw.get("test_metadata") or {}).get("name") or test.name
    return None if _FAILS_WHEN_LATE.search(name) else "values"


def _tested(index: Index, test_id: str) -> list[tuple[str, str | None]]:
    read, columns = index.inputs_of(test_id), index.graph.columns
    by_column: list[tuple[str, str | None]] = [
        (columns[id].table_id, id) for id in read if id in columns
    ]
    return by_column or [(id, None) for id in read]
