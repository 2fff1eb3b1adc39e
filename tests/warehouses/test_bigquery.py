"""What is particular to BigQuery: jobs, quotas, grants, nested fields, labels and policy tags."""

import json
import secrets
from datetime import datetime

import pytest
import yaml
from fivetran_lineage.graph.relations import Relation
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.pii.samples import Sample
from fivetran_lineage.warehouses.base import WarehouseError
from google.cloud import bigquery

from tests.support.dbt_project import REPOSITORY
from tests.support.demo_on import dbt, write_profile
from tests.warehouses.test_contract import HOSTILE, Project

pytestmark = pytest.mark.parametrize("site", ["bigquery"], indirect=True)

EMAILS, PHONES, THEIRS = (
    f"projects/demo/locations/us/taxonomies/1/policyTags/{number}" for number in (1, 2, 3)
)
CONFLICT = "Could not serialize access to table demo:x.y due to concurrent update"
#: Those of roles/bigquery.jobUser, and of roles/bigquery.dataEditor on datasets.
EDITOR = [
    "jobs.create",
    *(f"tables.{each}" for each in ("get", "list", "getData", "update", "updateData")),
]


def token(*permissions):
    return ",".join(f"bigquery.{each}" for each in permissions)


@pytest.fixture(autouse=True)
def no_faults(site):
    site.server.control(faults=[], skip_seconds=10)


@pytest.fixture
def table(site):
    dataset = f"d_{secrets.token_hex(4)}"
    site.run(
        f"create schema demo.{dataset}",
        f"create table demo.{dataset}.People (id int64, note string, seen datetime, "
        "home struct<city string, doors array<struct<code string>>>)",
    )
    return site.relation(dataset, "People")


def client(site):
    with site.connect() as warehouse:
        return warehouse._session.client


def fields_in(site, schema, name):
    """By path, as Google's own client gives them."""

    def walk(fields, prefix):
        for field in fields:
            yield prefix + field.name, field
            yield from walk(field.fields, f"{prefix}{field.name}.")

    return dict(walk(client(site).get_table(f"demo.{schema}.{name}").schema, ""))


def policy_tags(site, schema, name):
    fields = fields_in(site, schema, name).items()
    return {
        path: f.policy_tags.names[0] for path, f in fields if f.policy_tags and f.policy_tags.names
    }


def edit(site, schema, name, path=None, **changes):
    """As a person would in the console."""
    site.server.control(skip_seconds=10)
    api = client(site)
    resource = part = api.get_table(f"demo.{schema}.{name}").to_api_repr()
    for step in path.split(".") if path else ():
        part = next(f for f in part.get("schema", part)["fields"] if f["name"] == step)
    part |= changes
    api.update_table(bigquery.Table.from_api_repr(resource), ["schema"] if path else list(changes))


@pytest.mark.parametrize(
    ("count", "fault", "sent"),
    [
        (2, {}, ["insert"]),
        (2, {"reason": "rateLimitExceeded"}, ["insert"] * 2),
        (2, {"reason": "invalidQuery", "message": CONFLICT}, ["insert"] * 2),
        (2, {"lose_answer": True}, ["insert"]),
        (900, {}, ["load"]),
        (900, {"reason": "rateLimitExceeded"}, ["load"] * 2),
        (900, {"lose_answer": True}, ["load"]),
        (900, {"fail_answer": True}, ["load"]),
        (900, {"reason": "quotaExceeded"}, ["load", "insert", "insert"]),
    ],
)
def test_rows_arrive_once_whatever_befalls_their_job(site, table, count, fault, sent):
    rows = [(2**62 + n, f"{HOSTILE}{n}", datetime(2026, 1, 2, 3, 4, 5, n)) for n in range(count)]
    site.server.control(faults=[{"on": "^(insert|load)", "times": 1, **fault}])
    with site.connect(job_retry_deadline_seconds=8) as warehouse:
        start = len(site.server.statements)
        warehouse.insert(table, ["id", "note", "seen"], rows, {})
        assert [sql.split()[0] for sql in site.server.statements[start:]] == sent
        assert (
            sorted(warehouse.query(f"select id, note, seen from {warehouse.name(table)}")) == rows
        )


def test_a_conflict_that_does_not_end_is_reported(site):
    site.server.control(faults=[{"on": "", "times": 99, "reason": "invalid", "message": CONFLICT}])
    refused = pytest.raises(WarehouseError, match="concurrent update")
    with site.connect(job_retry_deadline_seconds=1) as warehouse, refused:
        warehouse.query("select 1")


def test_a_table_is_overwritten_in_one_statement(site, table):
    with site.connect() as warehouse:
        name, start = warehouse.name(table), len(site.server.statements)
        warehouse.overwrite(table, f"select 1 as id, * except (id) from {name} union all "
                            "select 2, 'new', null, null")  # fmt: skip
        warehouse.overwrite(table, f"select id + 1 as id, * except (id) from {name}")
        assert len(site.server.statements) - start == 2
        assert warehouse.query(f"select id, note from {name}") == [(3, "new")]


def test_each_job_follows_the_profile_and_is_labelled_as_ours(site):
    settings = {"execution_project": "billing-1", "location": "EU", "priority": "batch"}
    with site.connect(**settings, maximum_bytes_billed=5**13, timeout_seconds=7) as warehouse:
        warehouse.query("select 1")
    job = site.server.control(get=["configurations"])["configurations"][-1]
    assert (job["projectId"], job["location"], job["jobTimeoutMs"]) == ("billing-1", "EU", "7000")
    assert (job["query"]["maximumBytesBilled"], job["query"]["priority"]) == (str(5**13), "BATCH")
    assert job["labels"] == {"tool": "fivetran_lineage"}


def test_a_key_that_cannot_be_read_is_not_shown(site):
    key = {"private_key": "hunter2-key", "client_email": "a@example.com"}
    with pytest.raises(InputError, match="Cannot connect to BigQuery") as raised:
        site.connect(method="service-account-json", keyfile_json=key)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("lacking", "role"),
    [
        ("jobs.create", "jobUser"),
        ("tables.getData", "dataViewer"),
        ("tables.updateData", "dataEditor"),
    ],
)
def test_a_missing_grant_is_named(site, table, lacking, role):
    refused = pytest.raises(WarehouseError, match=rf"{lacking}.*Grant roles/bigquery\.{role}")
    with site.connect(token=token(*set(EDITOR) - {lacking})) as warehouse, refused:
        warehouse.execute(f"delete from {warehouse.name(table)} where true")


def test_a_project_is_read_in_one_query_or_else_alike_by_the_api(site, table):
    edit(site, *table[1:3], description=HOSTILE, labels={"pii": "note"})
    edit(site, *table[1:3], "home.doors.code", description="Four digits.")
    edit(site, *table[1:3], "note", policyTags={"names": [THEIRS]})
    found = []
    for granted in (site.output["token"], token(*EDITOR)):  # The second is refused that query.
        with site.connect(token=granted) as warehouse:
            start = len(site.server.statements)
            found.append((warehouse.catalog(["demo"]), warehouse.foreign_column_tags(["demo"])))
            assert len(site.server.statements) - start == 1
    assert found[0] == found[1]
    relation = found[0][0][f"demo.{table.schema}.people"]
    assert relation[2:5] == ("People", "table", HOSTILE)
    assert relation.columns[3][:2] == (
        "home",
        "STRUCT<city STRING, doors ARRAY<STRUCT<code STRING>>>",
    )
    assert relation.fields[-1] == ("home.doors.code", "STRING", "Four digits.")
    assert found[0][1][f"{relation.id}.note"].items() >= {("pii", "note"), ("policy_tag", THEIRS)}


def test_a_project_of_a_domain_and_names_that_differ_by_case(site):
    path = "`example.com:my-shop`.`Sales`"
    site.run(
        f"create schema {path}",
        f"create table {path}.`orders` (lower_case int64)",
        f"create table {path}.`Orders` (upper_case int64)",
    )
    with site.connect() as warehouse:
        named = warehouse.relation_named(f"{path}.`Orders`")
        assert named == Relation("example.com:my-shop", "Sales", "Orders")
        for schemas in ([], ["sales"]):
            ((id, relation),) = warehouse.catalog([named.database], schemas).items()
            assert (id, relation[1:3]) == (
                '"example.com:my-shop".sales.orders',
                ("Sales", "orders"),
            )


def test_a_patch_keeps_what_was_changed_meanwhile_and_gives_way_to_a_person(site, table):
    with site.connect(token=token(*EDITOR), job_retry_deadline_seconds=2) as warehouse:
        (read,) = warehouse.reread([table])
        edit(site, *table[1:3], "note", policyTags={"names": [THEIRS]}, description="Theirs.")
        ours = warehouse.comment_statements(read, {"home.city": "Ours.", None: "A table."})
        assert warehouse.run_each([ours]) == [None]
        (error,) = warehouse.run_each([warehouse.comment_statements(read, {"note": "Ours."})])
    assert "note was changed during the run" in str(error)
    fields = fields_in(site, *table[1:3])
    assert (fields["home.city"].description, fields["note"].description) == ("Ours.", "Theirs.")
    assert policy_tags(site, *table[1:3]) == {"note": THEIRS}


def test_a_sixth_change_in_ten_seconds_waits(site, table):
    with site.connect() as warehouse:
        start = len(site.server.statements)
        for number in range(6):
            (now,) = warehouse.reread([table])
            assert warehouse.run_each([warehouse.comment_statements(now, {"id": f"{number}"})]) == [
                None
            ]
    assert len(site.server.statements) - start > 6
    assert fields_in(site, *table[1:3])["id"].description == "5"


FILES = {
    "models/sources.yml": """sources: [{name: app, schema: Raw, tables: [{name: People}]}]""",
    "models/contacts.sql": """{{ config(materialized='table', labels={'team': 'crm'}) }}
        select id, email, to_hex(md5(email)) as email_key, code, misc, card
        from {{ source('app', 'People') }}""",
    "models/documented.sql": """{{ config(materialized='table',
        persist_docs={'relation': true, 'columns': true}) }}
        select id, email, card from {{ ref('contacts') }}""",
    "models/shown.sql": "select email, card.size, card.extra from {{ ref('contacts') }}",
    "models/models.yml": """models: [{name: documented, description: A copy., columns: [
        {name: email, description: Where we write to.},
        {name: card.size, description: In centimetres.}]}]""",
}


@pytest.fixture(scope="module")
def project(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nested")
    hook = {"+post-hook": "{{ fivetran_lineage.restore_metadata() }}"}
    config = {"name": "nested", "profile": "demo", "models": {"nested": hook}}
    packages = {"packages": [{"local": str(REPOSITORY)}]}
    files = {"dbt_project.yml": json.dumps(config), "packages.yml": json.dumps(packages)}
    for path, text in (files | FILES).items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)
    (folder / "dbt_packages").mkdir()
    (folder / "dbt_packages" / "fivetran_lineage").symlink_to(REPOSITORY)
    write_profile(folder, site.output | {"schema": "Nested"})
    site.run(
        "create schema demo.Raw",
        "create table demo.Raw.People (id int64, email string, code string, misc string, card "
        "struct<phone string, size int64, colour string, extra string>, spare struct<a int64>)",
    )
    site.server.control(policy_tags={THEIRS: "Passport number"})
    edit(site, "Raw", "People", "code", policyTags={"names": [THEIRS]})
    edit(site, "Raw", "People", "card.extra", policyTags={"names": [THEIRS]})
    edit(site, "Raw", "People", labels={"pii_misc": "health"})
    dbt(folder, "build")
    edit(site, "Nested", "contacts", "card.colour", description="A person's own words.")
    made = Project(site, folder, "Nested")
    made.lineage("run")
    return made


def mapped(project, **tags):
    (project.folder / "lineage.yml").write_text(yaml.safe_dump({"apply": {"policy_tags": tags}}))
    project.site.server.control(skip_seconds=10)


def classes(project, table):
    with project.store() as store:
        rows = store.select("lineage__pii", ["column_id", "pii_class"])
    start = f"{project.id(table)}."
    return {id.removeprefix(start).strip('"'): c for id, c in rows if id.startswith(start)}


def test_peoples_policy_tags_and_labels_are_evidence(site, project):
    found = classes(project, "contacts")
    assert (found["code"], found["misc"], found["card.phone"]) == ("national_id", "health", "phone")
    assert not found.keys() & {"id", "card.size", "card.colour"}
    assert classes(project, "shown") == {"email": "email", "extra": "national_id"}


def test_doctor_gives_the_grants(site, project):
    printed = project.lineage("doctor").out
    assert "grant `roles/bigquery.dataEditor` on schema `demo`.`Nested_lineage_store` " in printed
    assert "grant `roles/bigquery.metadataViewer` on schema `demo`.`Raw` " in printed


def test_a_nested_field_is_said_to_be_unread_only_if_its_column_is(site, project):
    with project.store() as store:
        unused = dict(store.select("unused_columns", ["column_id", "is_certain"]))
        loops = store.select("lineage__table_edges", ["from_id"], "from_id = to_id")
    certain = {id for id in unused if ".people." in id and unused[id]}
    assert certain == {"demo.raw.people.spare", 'demo.raw.people."spare.a"'}
    assert unused['demo.raw.people."card.colour"'] is False
    assert loops == []
    assert "contacts.card." in project.lineage("impact", "contacts.card.size", code=2).err
    assert "shown" in project.lineage("impact", "contacts.card").out


def test_approved_text_reaches_a_nested_field_and_survives_a_rebuild(site, project):
    project.lineage("review", "edit", project.id('contacts."card.size"'), "--text", "How big.")
    project.lineage("review", "approve", "--all")
    start = len(site.server.statements)
    assert '--   card.size: description = "How big."' in project.lineage("apply", "--dry-run").out
    assert all(sql.lstrip().startswith("select") for sql in site.server.statements[start:])
    assert project.apply()["failures"] == {}

    def texts():
        return {
            (table, path): field.description
            for table in ("contacts", "documented")
            for path, field in fields_in(site, "Nested", table).items()
        }

    written = texts()
    assert written["contacts", "card.size"] == "How big."
    assert written.pop(("contacts", "card.colour")) == "A person's own words."
    assert written["documented", "card.size"] == "In centimetres."
    assert "Personal data (phone)" in written["documented", "card.phone"]
    assert policy_tags(site, "Raw", "People") == {"code": THEIRS, "card.extra": THEIRS}
    assert policy_tags(site, "Nested", "contacts") == {}
    assert project.lineage("run", "--format", "json").json["apply"]["statements"] == []

    site.server.control(skip_seconds=10)
    dbt(project.folder, "run", "--select", "contacts", "documented")
    assert texts().items() >= written.items()


def test_only_mapped_policy_tags_are_set_and_only_ours_are_removed(site, project):
    mapped(project, emial=EMAILS)
    assert "'emial', which is not a class" in project.lineage("apply", code=2).err

    mapped(project, email=EMAILS, phone=PHONES, national_id=PHONES)
    write_profile(project.folder, site.output | {"schema": "Nested", "token": token(*EDITOR)})
    refused = project.lineage("apply", code=1).err
    assert "setCategory" in refused and "Grant roles/bigquery.dataOwner" in refused
    write_profile(project.folder, site.output | {"schema": "Nested"})

    assert "demo.raw.people.code (policy_tag)" in project.apply()["tags_left_alone"]
    of_copy = {"email": EMAILS, "card.phone": PHONES, "card.extra": PHONES}
    wanted = {"contacts": of_copy | {"code": PHONES}, "documented": of_copy, "shown": {}}
    theirs = {"code": THEIRS, "card.extra": THEIRS}
    assert {name: policy_tags(site, "Nested", name) for name in wanted} == wanted
    assert policy_tags(site, "Raw", "People") == of_copy | theirs

    site.server.control(skip_seconds=10)
    dbt(project.folder, "run", "--select", *wanted)
    assert {name: policy_tags(site, "Nested", name) for name in wanted} == wanted

    before = classes(project, "contacts")
    assert project.lineage("run", "--format", "json").json["apply"]["tags_set"] == 0
    with project.store() as store:
        marked = store.select("graph_columns", ["table_id", "name"], "declared_pii is not null")
    assert {id for id, _ in marked} == {"demo.raw.people"} and len(marked) == 3
    assert classes(project, "contacts") == before

    mapped(project)
    project.apply()
    assert [policy_tags(site, "Nested", name) for name in wanted] == [{}, {}, {}]
    assert policy_tags(site, "Raw", "People") == theirs


def test_labels_name_the_source_beside_other_peoples_and_survive_a_rebuild(site, project):
    edge = {"from": "ledger://main/Clients (Old)/id", "to": "demo.raw.people.id", "author": "a"}
    edge["reason"] = "A nightly copy."
    (project.folder / "edges.yml").write_text(yaml.safe_dump({"edges": [edge]}))
    edit(site, "Nested", "documented", labels={"source_system": "by_hand"})
    project.lineage("ingest", "manual", project.folder / "edges.yml")
    assert project.apply()["tags_left_alone"] == ["demo.nested.documented (source_system)"]

    def labels(name):
        return client(site).get_table(f"demo.Nested.{name}").labels

    def ours(name):
        return {key: labels(name)[key] for key in ("source_system", "source_table")}

    wanted = {"source_system": "ledger", "source_table": "clients_old_"}
    assert ours("contacts") == wanted and labels("documented")["source_system"] == "by_hand"
    assert project.apply()["statements"] == []
    site.server.control(skip_seconds=10)
    dbt(project.folder, "run", "--select", "contacts", "documented")
    assert ours("contacts") == ours("documented") == wanted and labels("contacts")["team"] == "crm"


def test_a_renamed_model_keeps_the_texts_of_its_fields(site, project):
    (project.folder / "models" / "documented.sql").rename(project.folder / "models" / "copied.sql")
    (project.folder / "models" / "models.yml").write_text(
        FILES["models/models.yml"].replace("documented", "copied")
    )
    project.lineage("review", "edit", project.id('documented."card.colour"'), "--text", "Hue.")
    dbt(project.folder, "run", "--select", "copied")
    project.lineage("run")
    assert fields_in(site, "Nested", "copied")["card.colour"].description == "Hue."


def test_a_table_with_a_struct_is_sampled(site, project):
    site.run("insert into demo.Raw.People (misc) values ('ann@example.com')")
    (project.folder / "lineage.yml").write_text("pii: {sample_rows: 10}")
    assert "could not be sampled" not in project.lineage("sync").err
    with project.store() as store:
        assert ("demo.raw.people.misc", "email") in store.select("samples", Sample._fields[:2])
