"""Runs the rules that are switched on."""

from collections.abc import Callable, Iterable
from datetime import date
from typing import Any

from fivetran_lineage.policies import personal_data, upkeep
from fivetran_lineage.policies.estate import Estate
from fivetran_lineage.policies.findings import Finding
from fivetran_lineage.policies.scopes import Covered, covered_by
from fivetran_lineage.policies.waivers import waive
from fivetran_lineage.settings.policies import PolicySettings

_RULES: dict[str, Callable[[Any, Covered, Estate], Iterable[Finding]]] = {
    "no_clear_pii": personal_data.no_clear_pii,
    "allowed_regions": personal_data.allowed_regions,
    "retention_declared": personal_data.retention_declared,
    "no_blocked_values": personal_data.no_blocked_values,
    "owner_present": upkeep.owner_present,
    "minimum_coverage": upkeep.minimum_coverage,
    "no_new_gaps": upkeep.no_new_gaps,
}


def evaluate(
    policies: PolicySettings, estate: Estate, today: date
) -> tuple[list[Finding], list[str]]:
    """The findings, and warnings about waivers."""
    findings: dict[str, Finding] = {}
    for name, rule in policies.enabled().items():
        covered = covered_by(rule, estate)
        for each in (*covered.faults, *_RULES[name](rule, covered, estate)):
            finding = each.identified(name)._replace(owner=_owner(each, estate))
            findings.setdefault(finding.finding_id, finding)
    return waive(list(findings.values()), policies.waivers, estate, today)


def _owner(finding: Finding, estate: Estate) -> str | None:
    ids = (estate.table_id_of(finding.subject_id), finding.exposure_id or "")
    tables = filter(None, map(estate.index.graph.tables.get, ids))
    return next((table.owner for table in tables if table.owner), None)
