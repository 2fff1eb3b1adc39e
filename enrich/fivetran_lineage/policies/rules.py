"""Runs the rules that are switched on. A waiver sets a finding aside until a day."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date
from typing import Any

from fivetran_lineage.policies import personal_data, upkeep
from fivetran_lineage.policies.context import PolicyContext
from fivetran_lineage.policies.findings import SETTINGS, WAIVED, Finding
from fivetran_lineage.policies.scopes import Covered, covered_by, exposure_names, matches
from fivetran_lineage.settings.policies import PolicySettings, Waiver

_RULES: dict[str, Callable[[Any, Covered, PolicyContext], Iterable[Finding]]] = {
    "no_clear_pii": personal_data.no_clear_pii,
    "allowed_regions": personal_data.allowed_regions,
    "allowed_destinations": personal_data.allowed_destinations,
    "retention_declared": personal_data.retention_declared,
    "no_blocked_values": personal_data.no_blocked_values,
    "owner_present": upkeep.owner_present,
    "minimum_coverage": upkeep.minimum_coverage,
    "no_new_gaps": upkeep.no_new_gaps,
}


def evaluate(
    policies: PolicySettings, context: PolicyContext, today: date
) -> tuple[list[Finding], list[str]]:
    """The findings, and warnings about waivers."""
    findings: dict[str, Finding] = {}
    for name, rule in policies.enabled().items():
        covered = covered_by(rule, context)
        for each in (*covered.faults, *_RULES[name](rule, covered, context)):
            finding = each.identified(name)._replace(owner=_owner(each, context))
            findings.setdefault(finding.finding_id, finding)
    return waive(list(findings.values()), policies.waivers, context, today)


def _owner(finding: Finding, context: PolicyContext) -> str | None:
    ids = (context.table_id_of(finding.subject_id), finding.exposure_id or "")
    tables = filter(None, map(context.index.graph.tables.get, ids))
    return next((table.owner for table in tables if table.owner), None)


def waive(
    findings: Sequence[Finding], waivers: Sequence[Waiver], context: PolicyContext, today: date
) -> tuple[list[Finding], list[str]]:
    """The findings with their waivers, and a warning for each waiver that does nothing."""
    result: list[Finding] = []
    unused, lapsed = dict.fromkeys(waivers), {}
    for finding in findings:
        fitting = [waiver for waiver in waivers if _fits(waiver, finding, context)]
        for waiver in fitting:
            unused.pop(waiver, None)
            if waiver.expires < today:
                lapsed[waiver] = f"expired on {waiver.expires}. Renew it, or remove it."
        longest = max(fitting, key=lambda waiver: waiver.expires, default=None)
        result.append(_under(longest, finding, today) if longest else finding)
    idle = dict.fromkeys(unused, "matches no finding. Correct it, or remove it.") | lapsed
    return result, [f"The waiver of {w.rule} for {w.subject} {why}" for w, why in idle.items()]


def _under(waiver: Waiver, finding: Finding, today: date) -> Finding:
    finding = finding._replace(waiver_reason=waiver.reason, waiver_expires=waiver.expires)
    if waiver.expires >= today:
        return finding._replace(status=WAIVED)
    return finding._replace(message=f"{finding.message} Its waiver expired on {waiver.expires}.")


def _fits(waiver: Waiver, finding: Finding, context: PolicyContext) -> bool:
    if waiver.rule != finding.rule or finding.subject_id == SETTINGS:
        return False
    tables = context.index.graph.tables
    exposure = tables.get(finding.exposure_id or "")
    if waiver.exposure and not (exposure and matches(waiver.exposure, exposure_names(exposure))):
        return False
    ids = {finding.subject_id, context.table_id_of(finding.subject_id)}
    # Any ending of an id names it, so that one waiver holds on every target.
    return any(matches(start + waiver.subject, ids) for start in ("", "*.", "*://*/"))
