"""The rules on how well a project is kept: owners, coverage and gaps."""

from collections.abc import Iterator

from fivetran_lineage.graph.model import Table
from fivetran_lineage.policies.context import PolicyContext
from fivetran_lineage.policies.findings import SETTINGS, Finding
from fivetran_lineage.policies.gaps import open_gaps
from fivetran_lineage.policies.scopes import Covered
from fivetran_lineage.settings.policies import MinimumCoverage, Scope

_WORST_SHOWN = 3
_HOW_TO_COVER = {
    "traced": "Fix the causes of the gaps that lineage__gaps lists",
    "described": "Describe columns in dbt's YAML, or approve drafts with `lineage review`",
}
_NOTHING_COVERED = Finding(
    SETTINGS,
    "The rule covers no table of this dbt project.",
    "Name schemas or exposures that have models or sources.",
)


def _of_the_project(covered: Covered) -> list[Table]:
    return [
        table
        for table in covered.tables
        if table.node_id and not table.is_foreign and table.materialization != "ephemeral"
    ]


def owner_present(_: Scope, covered: Covered, context: PolicyContext) -> Iterator[Finding]:
    tables = _of_the_project(covered)
    if not tables and not covered.faults:
        yield _NOTHING_COVERED
    for table in tables:
        if not table.owner:
            fix = "Set `meta: {owner: …}` on it" + (
                "." if table.kind == "source" else ", or put it in a dbt group."
            )
            yield Finding(table.table_id, f"This {table.kind} has no owner.", fix)


def minimum_coverage(
    rule: MinimumCoverage, covered: Covered, context: PolicyContext
) -> Iterator[Finding]:
    rows = [row for t in _of_the_project(covered) if (row := context.coverage.get(t.table_id))]
    if not rows:
        yield from [] if covered.faults else [_NOTHING_COVERED]
        return
    # A table whose columns are unknown counts as one column that is not covered.
    sizes = {row.table_id: max(row.column_count, 1) for row in rows}
    total = sum(sizes.values())
    for measure, least in {"traced": rule.traced, "described": rule.described}.items():
        lacking = {r.table_id: sizes[r.table_id] - getattr(r, f"{measure}_count") for r in rows}
        done = total - sum(lacking.values())
        if least is not None and done / total < least:
            worst = sorted((id for id in lacking if lacking[id]), key=lambda id: -lacking[id])
            listed = ", ".join(f"{id} ({lacking[id]:,})" for id in worst[:_WORST_SHOWN])
            # Rounded down, so that 99.99% never reads as 100%.
            share = 1000 * done // total / 10
            yield Finding(
                measure,
                f"{done:,} of {total:,} columns are {measure}: {share:g}%, under {100 * least:g}%.",
                f"{_HOW_TO_COVER[measure]}. Most are missing in {listed}.",
            )


def no_new_gaps(_: Scope, covered: Covered, context: PolicyContext) -> Iterator[Finding]:
    tables = {table.table_id for table in covered.tables}
    for gap in open_gaps(context.index):
        id = context.table_id_of(gap.subject_id)
        is_covered = id not in context.of_others if covered.is_everything else id in tables
        if is_covered and gap.key not in context.accepted_gaps:
            yield Finding(
                gap.subject_id,
                f"Its lineage has a gap: {gap.reason}.",
                "Remove the cause, or accept the gap with `lineage check --accept-gaps`.",
            )
