"""`lineage check` on a built project."""

import shutil

import pytest

from tests.support.cli import lineage
from tests.support.demo_on import demo_on_duckdb
from tests.support.shop import CUSTOMERS, EMAIL, PEOPLE, STAGING, Shop

MAIL = f'{PEOPLE}."mail ""to"" .x"'
NO_PII = "policies:\n  no_clear_pii: {exposures: mailer}\n"


def check(shop, *flags, code):
    return shop.lineage("check", "--format", "json", *flags, code=code).json


def test_it_exits_1_with_the_path_and_the_view_agrees(shop):
    assert "sets no policies" in shop.lineage("check").err
    shop.write("lineage.yml", NO_PII)
    (finding,) = check(shop, code=1)["findings"]
    assert finding["path"] == f"{EMAIL} -> {CUSTOMERS}.email_address -> {STAGING}.email -> {MAIL}"
    assert finding["masking_sql"] is None  # It is Snowflake's, and this is DuckDB.
    assert shop.rows("lineage__findings") == [finding]

    before = shop.everything()
    printed = shop.lineage("check", code=1).out
    assert EMAIL in printed and "Fix:" in printed
    assert shop.everything() == before

    shop.edit_compiled_sql("people", 'email as "Mail', 'md5(email) as "Mail')
    assert check(shop, "--no-sync", code=1)["findings"] == [finding]
    assert shop.everything() == before
    shop.lineage("sync")  # The table is as it was.
    assert [row["fix"] for row in shop.rows("lineage__findings")] == [
        "Run `dbt build --select people`."
    ]


def test_a_waiver_holds_until_it_expires(shop):
    waiver = "  waivers: [{rule: no_clear_pii, subject: people, reason: Consent, expires: %s}]"
    shop.write("lineage.yml", NO_PII + waiver % "2999-01-01")
    assert "until 2999-01-01: Consent" in shop.lineage("check").out
    shop.write("lineage.yml", NO_PII + waiver % "2020-01-01")
    assert "waiver expired on 2020-01-01" in shop.lineage("check", code=1).out


def test_accepted_gaps_pass_and_a_new_one_does_not(shop):
    shop.write("lineage.yml", "policies: {no_new_gaps: true}")
    found = {finding["subject_id"] for finding in check(shop, code=1)["findings"]}
    assert found == {"warehouse.manual.targets", f"{CUSTOMERS}.data"}
    assert check(shop, "--accept-gaps", code=0)["findings"] == shop.rows("lineage__findings") == []
    assert "warehouse" not in (shop.root / "lineage_gaps.yml").read_text()
    shop.edit_compiled_sql("totals", "select", "select (((")
    assert [f["subject_id"] for f in check(shop, code=1)["findings"]] == ["warehouse.main.totals"]

    shop.write("lineage_gaps.yml", "gaps: {a: b}")
    shop.edit_compiled_sql("totals", "(((", "")
    before = shop.everything()
    assert "--accept-gaps" in shop.lineage("run", code=2).err
    assert shop.everything() == before


def test_regions_retention_owners_and_coverage_are_read_from_the_project(shop):
    shop.execute(
        "create table fivetran_metadata.destination as select 'prod' id, 'GCP_US_EAST4' region"
    )
    meta = {"retention": "1 year", "owner": {"email": "crm@example.com"}}
    shop.edit_manifest("people", lambda node: node["config"].update(meta=meta))
    rules = {
        "allowed_regions": {"regions": "GCP_EUROPE_*"},
        "retention_declared": True,
        "owner_present": {"schemas": "main"},
        "minimum_coverage": {"schemas": "main", "traced": 1, "described": "50%"},
    }
    shop.write("lineage.yml", {"policies": rules})
    findings = check(shop, code=1)["findings"]
    assert [(finding["rule"], finding["subject_id"]) for finding in findings] == [
        ("allowed_regions", CUSTOMERS),
        ("retention_declared", CUSTOMERS),
        ("owner_present", STAGING),
        ("owner_present", "warehouse.main.totals"),
        ("minimum_coverage", "described"),
    ]
    assert "GCP_US_EAST4" in findings[0]["message"]
    # Three, four and two columns, of which only totals.total is documented.
    assert findings[-1]["message"].startswith("1 of 9 columns")


@pytest.mark.slow
def test_on_the_demo_dbt_warns_and_the_suggested_update_works(tmp_path_factory, tmp_path):
    demo = shutil.copytree(demo_on_duckdb(tmp_path_factory), tmp_path / "demo", symlinks=True)

    def findings():
        found = lineage("check", "--project-dir", demo, "--format", "json", code=1).json["findings"]
        return {f["subject_id"].split(".", 2)[2]: f["fix"] for f in found}

    in_the_clear = {"newsletter_recipients.email", "newsletter_recipients.recipient_name"}
    before = findings()
    assert before.keys() == in_the_clear | {"customers.date_of_birth"}
    project = Shop.at(demo)
    project.warehouse = demo / "demo.duckdb"
    project.execute(before["customers.date_of_birth"].partition("To empty it: ")[2])
    assert findings().keys() == in_the_clear
    assert "WARN 2" in project.dbt("test", "--select", "lineage__findings")
