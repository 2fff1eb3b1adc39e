"""A slip in lineage.yml is named, and never passes for a setting."""

import re

import pytest
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.settings.file import read_settings

from tests.support.dbt_project import REPOSITORY

WAIVER = "policies: {waivers: [{rule: no_clear_pii, subject: a, %s}]}"
SLIPS = {
    "policies: {no_clear_pi: {schemas: a}}": "Did you mean `policies.no_clear_pii`?",
    "policies: {no_clear_pii: {schema: a}}": "Did you mean `policies.no_clear_pii.schemas`?",
    "waivers: []": "Did you mean `policies.waivers`?",
    "policies: {no_clear_pii: true}": "Say where",
    "policies: {no_clear_pii: [marts]}": "`schemas: [marts]`",
    "policies: {owner_present: {schemas: []}}": "It is empty",
    "policies:\n  no_new_gaps: true\n  no_new_gaps: false": "a second time at line 3",
    "policies: [owner_present]": "indented `key: value` lines",
    "policies: {allowed_regions: true}": "`policies.allowed_regions.regions` is missing",
    "policies: {minimum_coverage: {traced: 95}}": "95% or 0.95",
    "policies: {minimum_coverage: {traced: true}}": "95% or 0.95",
    "policies: {minimum_coverage: {}}": "Set `traced` or `described`",
    WAIVER % "reason: b": "`policies.waivers.expires` (item 1) is missing",
    WAIVER % "reason: b, expiry: 2027-01-01": "Did you mean `policies.waivers.expires`?",
    WAIVER % "reason: b, expires: 01/02/2027": "YYYY-MM-DD",
    WAIVER % "reason: ' ', expires: 2027-01-01": "`policies.waivers.reason` (item 1) is wrong",
    "policies: {waivers: [{rule: owner, subject: a}]}": "There is no rule `owner`",
    "notifications:\n  slack:\n    default: #data": "a channel in quotes",
    "notifications:\n  slack:": "`notifications.slack.default` is missing",
    "notifications: {slack: {default: a, token: hunter2}}": "`notifications.slack.token`",
    "notifications: {slack: {default: a, send: [gap]}}": "'gaps'",
    "notifications: {email: {default: a@example.com}}": "`notifications.email.from` is missing",
    "notifications: {jira: {default: DATA, owners: {Finance: fin}}}": "For Finance, write",
    "notifications: {jira: {default: DATA, approve_on: Won't Do}}": "cannot count as an approval",
}


@pytest.mark.parametrize("text", SLIPS)
def test_a_slip_is_named(tmp_path, text):
    (tmp_path / "lineage.yml").write_text(text)
    with pytest.raises(InputError) as raised:
        read_settings(tmp_path)
    assert SLIPS[text] in str(raised.value)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("section", ["policies"])
def test_the_example_in_the_manual_is_valid(tmp_path, section):
    page = (REPOSITORY / "docs" / "reference" / f"{section}.md").read_text()
    examples = re.findall(rf"```yaml\n({section}:\n.*?)```", page, re.DOTALL)
    assert examples
    for example in examples:
        (tmp_path / "lineage.yml").write_text(example)
        assert getattr(read_settings(tmp_path), section).model_fields_set
