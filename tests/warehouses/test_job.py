"""The main job from end to end, on a project that is small enough for the slowest stand-in."""

import pytest
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.workspace.workspace import Workspace

from tests.support.cli import lineage
from tests.support.dbt_project import DbtProject
from tests.support.demo_on import dbt, write_profile
from tests.support.platform import Platform
from tests.warehouses import sites

pytestmark = pytest.mark.parametrize("site", sites.PORTS_AT_HAND, indirect=True)

TEXT = 'It\'s where "we" write to.'
SOURCES = {"sources": [{"name": "crm", "tables": [{"name": "people"}]}]}
CONTACTS = """{{ config(materialized='table',
    post_hook='{{ fivetran_lineage.restore_metadata() }}') }}
    select id, lower(email) as address from {{ source('crm', 'people') }} where id > 0"""


def landed():
    platform = Platform()
    crm = platform.connection("crm")
    platform.table(crm, ("public", "Person"), ("crm", "people"), {"id": "Id", "email": "EMail"})
    people = "create table crm.people as select 1 as id, 'alder@example.com' as email"
    return ["create schema crm", people, *platform.statements("crm_metadata")]


def test_a_field_is_traced_to_a_model_whose_approved_comment_survives_a_build(site, tmp_path):
    config = {"profile": "demo", "vars": {"fivetran_platform_schema": "crm_metadata"}}
    project = DbtProject(tmp_path, config)
    project.write("models/sources.yml", SOURCES)
    project.write("models/contacts.sql", CONTACTS)
    write_profile(tmp_path, site.output | {"schema": "job"})
    where, address = ["--project-dir", tmp_path], "demo.job.contacts.address"
    site.land(landed())

    dbt(tmp_path, "build")
    lineage("run", *where)
    lineage("review", "edit", address, "--text", TEXT, *where)
    lineage("apply", *where)

    with Workspace(find_project(tmp_path, tmp_path), read_only=True) as workspace:
        select, own = workspace.store.select, f"column_id = '{address}'"
        origins = select("lineage__end_to_end", ["source_table", "source_column"], own)
        assert origins == [("Person", "EMail")]
        assert select("lineage__pii", ["pii_class"], own) == [("email",)]
        edges = select("lineage__column_edges", ["from_id", "role"], "to_id = 'demo.job.contacts'")
        assert edges == [("demo.crm.people.id", "filter")]

    def comment():
        columns = site.relation("job", "contacts").columns
        return next(each.comment for each in columns if each.name.lower() == "address")

    assert comment() == TEXT
    dbt(tmp_path, "run", "--select", "contacts")
    assert comment() == TEXT
