"""Waivers, which set a finding aside for a reason and until a day."""

from collections.abc import Sequence
from datetime import date

from fivetran_lineage.policies.estate import Estate
from fivetran_lineage.policies.findings import SETTINGS, WAIVED, Finding
from fivetran_lineage.policies.scopes import exposure_names, matches
from fivetran_lineage.settings.policies import Waiver


def waive(
    findings: Sequence[Finding], waivers: Sequence[Waiver], estate: Estate, today: date
) -> tuple[list[Finding], list[str]]:
    """The findings with their waivers, and a warning for each waiver that does nothing."""
    result: list[Finding] = []
    unused, lapsed = dict.fromkeys(waivers), {}
    for finding in findings:
        fitting = [waiver for waiver in waivers if _fits(waiver, finding, estate)]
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


def _fits(waiver: Waiver, finding: Finding, estate: Estate) -> bool:
    if waiver.rule != finding.rule or finding.subject_id == SETTINGS:
        return False
    tables = estate.index.graph.tables
    exposure = tables.get(finding.exposure_id or "")
    if waiver.exposure and not (exposure and matches(waiver.exposure, exposure_names(exposure))):
        return False
    ids = {finding.subject_id, estate.table_id_of(finding.subject_id)}
    # Any ending of an id names it, so that one waiver holds on every target.
    return any(matches(start + waiver.subject, ids) for start in ("", "*.", "*://*/"))
