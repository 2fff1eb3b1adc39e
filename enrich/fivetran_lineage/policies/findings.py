"""What a rule finds."""

from datetime import date
from typing import NamedTuple

from fivetran_lineage.graph.fingerprint import digest

OPEN, WAIVED = "open", "waived"
#: The subject of a finding about a rule itself, which no waiver covers.
SETTINGS = "lineage.yml"


class Finding(NamedTuple):
    """A row of `lineage__findings`."""

    subject_id: str
    message: str
    fix: str
    #: From the origin to the column at fault.
    path: str | None = None
    exposure_id: str | None = None
    masking_sql: str | None = None
    #: Until `identified` replaces it, whatever tells two findings on one subject apart.
    finding_id: str = ""
    rule: str = ""
    owner: str | None = None
    status: str = OPEN
    waiver_reason: str | None = None
    waiver_expires: date | None = None
    #: The dbt project whose policy it breaches, once it is stored.
    project: str | None = None

    def identified(self, rule: str) -> "Finding":
        """The id leaves the wording out, so that a finding which is reworded is not new."""
        id = digest(rule, self.subject_id, self.exposure_id, self.finding_id)
        return self._replace(rule=rule, finding_id="f" + id[:12])
