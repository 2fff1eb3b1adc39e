import json
import shutil

import pytest
from fivetran_lineage.io.errors import InputError

from tests.support.ingest import ingest
from tests.support.portal import app_of, client_of

TABLES = {"DW.RAW.USERS": "ID EMAIL", "DW.OUT.KEYS": "KEY N"}
USERS = {"namespace": "snowflake://org-account", "name": "DW.RAW.USERS"}
JSON = {"Content-Type": "application/json"}
JOB = "openlineage://spark/keys"


def field(name, kind, subtype, masking=False, dataset=USERS):
    how = {"type": kind, "subtype": subtype, "masking": masking}
    return dataset | {"field": name, "transformations": [how]}


def event(
    facet=None,
    kind="COMPLETE",
    day=1,
    run="a",
    inputs=(USERS,),
    output="DW.OUT.KEYS",
    on="snowflake",
):
    facets = {"columnLineage": facet} if facet else {}
    return {
        "eventType": kind,
        "eventTime": f"2026-01-0{day}T02:00:00+02:00",
        "run": {"runId": run},
        "job": {"namespace": "spark", "name": "keys"},
        "inputs": list(inputs),
        "outputs": [{"namespace": f"{on}://org-account", "name": output, "facets": facets}],
    }


def into_key(*fields):
    return {"fields": {"key": {"inputFields": list(fields)}}}


def read(tmp_path, *events, earlier=None, text=None):
    (tmp_path / "e.json").write_text(text or "\n".join(map(json.dumps, events)))
    return ingest("openlineage", tmp_path / "e.json", TABLES, earlier=earlier)


def test_roles_and_masking_come_from_the_facet_of_any_event_of_the_run(tmp_path):
    facet = into_key(
        field("email", "DIRECT", "TRANSFORMATION", True), field("id", "INDIRECT", "JOIN")
    )
    facet["dataset"] = [field("id", "INDIRECT", "FILTER")]
    found = read(tmp_path, event(facet, "START"), event(day=2, inputs=()))
    assert {(*edge[:2], str(edge.role), edge.masking) for edge in found.graph.edges} == {
        ("dw.raw.users.email", "dw.out.keys.key", "transformation", True),
        ("dw.raw.users.id", "dw.out.keys", "join", False),
        ("dw.raw.users.id", "dw.out.keys", "filter", False),
    }
    assert (found.gaps, found.reading.runs) == ({}, [(JOB, "succeeded", "2026-01-02T00:00:00")])


def test_a_later_run_replaces_an_earlier_in_whatever_order_they_come(tmp_path):
    old = event(into_key(field("email", "DIRECT", "IDENTITY")))
    new = event(into_key(field("id", "DIRECT", "IDENTITY")), day=2, run="b")
    for first, second in ((old, new), (new, old)):
        found = read(tmp_path, second, earlier=read(tmp_path, first))
        assert found.edges == {("dw.raw.users.id", "dw.out.keys.key", "identity")}


def test_tables_alone_are_linked_through_the_job_which_is_a_gap(tmp_path):
    oracle = {"namespace": "oracle://scott:tiger@erp:1521", "name": "DW.RAW.USERS"}
    found = read(tmp_path, text=json.dumps([event(inputs=[oracle])], indent=2))
    assert found.dependencies == {("oracle://erp:1521/dw/raw/users", JOB), (JOB, "dw.out.keys")}
    assert list(found.gaps) == [JOB]
    assert "tiger" not in str(found.reading)


def test_a_file_cut_short_keeps_its_whole_events_and_says_so(tmp_path):
    found = read(tmp_path, text=json.dumps(event()) + '\n{"eventType": "ST')
    assert "cut short or damaged at line 2" in found.faults[0]
    assert (JOB, "dw.out.keys") in found.dependencies


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "looks like CSV"),
        (json.dumps(event() | {"producer": "urn:dbt-fivetran-lineage:1"}), "holds no lineage"),
    ],
)
def test_other_files_and_our_own_events_give_nothing(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text=text)


def goal_from(name, **more):
    sheet = {"namespace": "s3://plans", "name": name}
    facet = {"fields": {"goal": {"inputFields": [field("g", "DIRECT", "IDENTITY", dataset=sheet)]}}}
    posted = event(facet, inputs=[sheet], output="warehouse.manual.targets", on="duckdb", **more)
    return posted | {"job": {"namespace": "spark", "name": name.partition("?")[0]}}


def feeding_goal(shop):
    return {edge[0] for edge in shop.edges() if edge[1] == "warehouse.manual.targets.goal"}


def test_posted_events_outlive_a_cleaning_and_a_failed_run_and_keep_no_sql(drafted, monkeypatch):
    monkeypatch.setattr("fivetran_lineage.web.runs.Runs.request", lambda *_: None)
    client, posted = client_of(app_of(drafted.root)), goal_from("goals.csv?signature=hunter2")
    posted["job"]["facets"] = {"sql": {"query": "select md5('hunter2' || email)"}}
    assert client.post("/api/v1/lineage", json=posted).status_code == 202
    wrong = [{"job": {}}, posted | {"outputs": 7}, goal_from("a\0"), goal_from("\ud800")]
    for each in map(json.dumps, wrong):
        sent = client.post("/api/v1/lineage", content=each, headers=JSON)
        assert sent.status_code == 400
    (waiting,) = (drafted.root / ".lineage").rglob("*.json")
    assert "hunter2" not in waiting.read_text()

    built = (drafted.root / "target").rename(drafted.root / "elsewhere")
    drafted.lineage("sync", code=2)
    shutil.rmtree(drafted.root / "target", ignore_errors=True)
    built.rename(drafted.root / "target")
    for _ in range(2):
        drafted.lineage("sync")
        assert feeding_goal(drafted) == {"s3://plans/goals.csv/g"}
        assert not waiting.exists()


def test_events_that_release_0_1_left_are_read_and_a_damaged_one_costs_only_itself(drafted):
    inbox = "target/openlineage-inbox"
    drafted.write(f"{inbox}/a.json", json.dumps(goal_from("old.csv")))
    drafted.write(f"{inbox}/b.json", '{"job": ')
    drafted.write(f"{inbox}/c.json", json.dumps(goal_from("other.csv")))
    assert "b.json is damaged" in drafted.lineage("sync", code=1).err
    drafted.lineage("sync")
    assert feeding_goal(drafted) == {"s3://plans/old.csv/g", "s3://plans/other.csv/g"}
    assert [path.name for path in (drafted.root / inbox).iterdir()] == ["b.damaged"]


@pytest.mark.parametrize(
    ("namespace", "name", "on", "expected"),
    [
        ("snowflake://org-account", "DW.RAW.USERS", "snowflake", "dw.raw.users.email"),
        ("unity-catalog", "dw.raw.users", "databricks", "dw.raw.users.email"),
        ("hive://store:9083", "raw.users", "databricks", "dw.raw.users.email"),
        ("s3://lake/warehouse", "raw.users", "snowflake", "dw.raw.users.email"),
        ("hive://store:9083", "raw.users", "snowflake", "hive://store:9083/raw/users/email"),
        ("arn:aws:glue:eu:1", "table/raw/users", "snowflake", "hive://eu:1/raw/users/email"),
        ("s3://lake/warehouse", "other.people", "snowflake", "s3://lake/u/email"),
    ],
)
def test_a_path_is_its_table_in_every_event(tmp_path, namespace, name, on, expected):
    files, table = {"namespace": "s3://lake", "name": "u"}, {"namespace": namespace, "name": name}

    def linked(dataset, other, kind):
        return dataset | {"facets": {"symlinks": {"identifiers": [other | {"type": kind}]}}}

    links = [linked(files, table, "TABLE"), linked(table, files, "LOCATION")]
    if not expected.startswith("s3:"):
        links.append(linked(table, {"namespace": "s3a://lake", "name": "/u/"}, "LOCATION"))
    for link in links:
        inputs = (field("email", "DIRECT", "IDENTITY", dataset=each) for each in (files, table))
        # The link is told later, and by another job.
        events = [event(into_key(*inputs), inputs=[files], on=on), event(day=2, inputs=[link])]
        events[1] |= {"job": {"namespace": "spark", "name": "other"}, "outputs": []}
        (tmp_path / "e.json").write_text(json.dumps(events))
        found = ingest("openlineage", tmp_path / "e.json", TABLES, on=on)
        assert found.edges == {(expected, "dw.out.keys.key", "identity")}
        assert (expected.rpartition("/" if "/" in expected else ".")[0], JOB) in found.dependencies
