"""Fivetran Activations and Hightouch, from mocks of their APIs and from saved replies."""

import json
from urllib.parse import parse_qsl

import pytest
from fivetran_lineage.io.errors import InputError, LineageError

from tests.support.ingest import ingest
from tests.support.server import JsonServer
from tests.support.shop import EMAIL, STAGING
from tests.support.vendors import judge, needs_vendors

TABLES = {"DW.MART.PEOPLE": "ID EMAIL PLAN"}
SOURCES = [{"id": 4, "name": "Warehouse", "type": "snowflake"}]
SQL = "select id, lower(email) as mail from dw.mart.people where plan = 'hunter2'"


def census_sync(id, mappings, source=None, **more):
    table = {"table_catalog": "DW", "table_schema": "MART", "table_name": "PEOPLE"}
    return {
        "id": id,
        "activation_id": "crm",
        "source_attributes": {"connection_id": 4, "object": source or {"type": "table"} | table},
        "destination_attributes": {"object": "Contact"},
        "mappings": [
            {"from": {"type": kind, "data": data}, "to": to} for kind, data, to in mappings
        ],
    } | more


def census_lists(*syncs):
    activation = {"id": "crm", "name": "Sales CRM", "source": SOURCES[0]}
    datasets = [{"id": 9, "name": "Paying", "type": "sql", "query": SQL}]
    return {
        "syncs": [*syncs],
        "sources": SOURCES,
        "datasets": datasets,
        "activations": [activation],
    }


def hightouch_lists(config, model=None, **more):
    times = dict.fromkeys(("createdAt", "updatedAt"), "2026-01-01T00:00:00Z")
    common = times | {"workspaceId": "1", "configuration": {}, "syncs": ["1"]}
    table = {"queryType": "table", "table": {"name": "DW.MART.PEOPLE"}}
    people = {"id": "2", "name": "People", "slug": "people", "sourceId": "4", "primaryKey": "id"}
    people |= common | {"isSchema": False, "tags": {}}
    sync = {"id": "1", "slug": "to-crm", "modelId": "3", "destinationId": "5", "primaryKey": "id"}
    sync |= {"referencedColumns": [], "disabled": False, "status": "success"}
    return {
        "syncs": [common | sync | {"configuration": {"object": "Contact"} | config} | more],
        "models": [people | table, people | {"id": "3", "slug": "sent"} | (model or table)],
        "sources": [common | SOURCES[0] | {"id": "4", "slug": "warehouse"}],
        "destinations": [
            common | {"id": "5", "name": "Sales CRM", "slug": "crm", "type": "hubspot"}
        ],
    }


def read(tmp_path, kind, lists):
    (tmp_path / "all.json").write_text(json.dumps(lists))
    found = ingest(kind, tmp_path / "all.json", TABLES)
    fields = f"{kind}://Sales CRM/Contact"
    found.sent = {
        f"{e.from_id.replace('/', '.').rpartition('.')[2].lower()}>{e.to_id.removeprefix(fields)}"
        f" {e.role}{' masked' * e.masking}"
        for e in found.graph.edges
        if e.to_id.startswith(fields)
    }
    found.doubted = {id.removeprefix(fields) for id in found.gaps}
    assert "hunter2" not in repr(found.reading)
    return found


def test_each_kind_of_census_mapping(tmp_path):
    mappings = [
        ("column", "email", "Email"),
        ("liquid_template", {"liquid_template": "hunter2 {{ record['PLAN'] | upcase }}"}, "Tier"),
        ("liquid_template", "{{ record['EMAIL'] | downcase | sha256 }}", "Key"),
        ("constant_value", {"value": "hunter2", "basic_type": "text"}, "Origin"),
        ("compound_key", {}, "Pair"),
    ]
    found = read(tmp_path, "census", census_lists(census_sync(1, mappings)))
    assert found.sent == {
        "email>/Email identity",
        "plan>/Tier transformation",
        "email>/Key transformation masked",
    }
    assert found.doubted == {"/Pair"}
    assert found.graph.columns["census://Sales CRM/Contact/Origin"].status == "constant"
    assert (
        "census://Sales CRM/Contact/Email",
        "census://destinations/Sales CRM",
    ) in found.dependencies


@pytest.mark.parametrize(
    ("source", "segment", "doubted"),
    [
        ({"type": "business_object_source", "id": 70, "dataset_id": 9}, None, set()),
        ({"type": "model", "id": 9, "name": "Paying", "query": SQL}, None, set()),
        ({"type": "filter_segment_source", "id": 70, "dataset_id": 9}, 3, {""}),
    ],
)
def test_census_sends_all_of_a_datasets_columns(tmp_path, source, segment, doubted):
    every = {"field_behavior": "sync_all_properties", "field_normalization": "lower_case"}
    sync = census_sync(1, [("column", "id", "Key")], source, **every)
    sync["source_attributes"]["filter_segment_id"] = segment
    found = read(tmp_path, "census", census_lists(sync))
    assert (found.sent, found.doubted) == ({"id>/Key identity", "mail>/mail identity"}, doubted)
    reads = {(start, role) for start, _, role in found.edges if start.startswith("dw.")}
    assert reads >= {("dw.mart.people.email", "transformation"), ("dw.mart.people.plan", "filter")}


@pytest.mark.parametrize(
    ("template", "columns"),
    [
        ("{{ record ['EMAIL'] }}", "email"),
        ("{% for record in records %}{{ record['ID'] }}{% endfor %}", "id"),
        ('{%- for each in records -%}{{ each["PLAN"] }}{% endfor %}', "plan"),
        ("{{ records | json }}", "id email plan"),
    ],
)
def test_a_template_in_a_census_syncs_settings_sends_what_it_reads(tmp_path, template, columns):
    sync = census_sync(1, [], advanced_configuration={"body": [template], "method": "POST"})
    sync["destination_attributes"]["object"] += "?key=hunter2"
    found = read(tmp_path, "census", census_lists(sync))
    assert found.sent == {f"{column}>/body transformation" for column in columns.split()}


def test_a_destination_that_two_sources_feed_keeps_its_name(tmp_path):
    lists = census_lists(
        *(census_sync(to, [("column", "email", to)], activation_id=to) for to in "AB")
    )
    lists["activations"] = [
        lists["activations"][0] | {"id": id, "destination": {"id": 7}} for id in "AB"
    ]
    assert read(tmp_path, "census", lists).sent == {"email>/A identity", "email>/B identity"}


def test_a_folder_that_lacks_the_syncs_or_their_last_page_is_not_whole(tmp_path):
    lists = hightouch_lists({})
    syncs = lists.pop("syncs")
    for name, items in lists.items():
        (tmp_path / f"{name}.json").write_text(json.dumps({"data": items}))
    with pytest.raises(InputError, match="no list of syncs"):
        ingest("hightouch", tmp_path)
    (tmp_path / "syncs.json").write_text(json.dumps({"data": syncs, "hasMore": True}))
    assert "last page of the syncs" in ingest("hightouch", tmp_path).faults[0]
    (tmp_path / "syncs-2.json").write_text(json.dumps({"data": [], "hasMore": False}))
    assert ingest("hightouch", tmp_path).faults == []
    for broken in ("{", "[1]"):
        (tmp_path / "models.json").write_text(broken)
        with pytest.raises(InputError, match=r"models\.json"):
            ingest("hightouch", tmp_path)


def test_deleting_the_last_sync_removes_its_edges_and_a_broken_file_does_not(tmp_path):
    first = read(tmp_path, "hightouch", hightouch_lists({}))
    path = tmp_path / "all.json"
    path.write_text("{")
    assert ingest("hightouch", path, TABLES, earlier=first).edges == first.edges != set()
    path.write_text(json.dumps(hightouch_lists({}) | {"syncs": []}))
    found = ingest("hightouch", path, TABLES, earlier=first)
    assert (found.edges, found.faults) == (set(), [])


def test_a_sync_that_cannot_be_read_costs_only_itself(tmp_path):
    good = census_sync(2, [("column", "email", "Email")])
    found = read(tmp_path, "census", census_lists({"id": 1}, good))
    assert found.sent == {"email>/Email identity"} and "The sync 1" in found.faults[0]


ALL = {"id>/ID identity", "email>/EMAIL identity", "plan>/PLAN identity"}


@pytest.mark.parametrize(
    ("config", "sent", "doubted"),
    [
        ({"externalIdMapping": {"from": "email", "to": "Email"}}, {"email>/Email identity"}, set()),
        (
            {"customMappings": [{"to": "Tier", "type": "template", "template": "{{ row.plan }}!"}]},
            {"plan>/Tier transformation"},
            set(),
        ),
        (
            {"mappings": [{"to": "Owner", "type": "reference", "lookup": {"from": "email"}}]},
            {"email>/Owner transformation"},
            set(),
        ),
        (
            {"mappings": [{"to": "A", "type": "static", "value": "hunter2"}], "toFrom": "email"},
            {"email>/to identity"},
            set(),
        ),
        (
            {"body": "{{ row | json }}"},
            {f"{c}>/body transformation" for c in ("id", "email", "plan")},
            set(),
        ),
        ({"mappings": [{"to": "A", "type": "new"}]}, ALL, {"/A"}),
        ({"mappings": []}, ALL, set()),
        (
            {"from": "hunter2@example.com", "to": "{{ row.email }}", "body": "{{ row.plan }}"},
            {"email>/to transformation", "plan>/body transformation"},
            set(),
        ),
    ],
)
def test_each_kind_of_hightouch_mapping(tmp_path, config, sent, doubted):
    found = read(tmp_path, "hightouch", hightouch_lists(config))
    assert (found.sent, found.doubted) == ({*sent, "id> join"}, doubted)


@pytest.mark.parametrize("key", ["id", "email"])
def test_a_column_that_hightouch_reads_in_an_unknown_way_is_still_sent(tmp_path, key):
    config = {"mappings": [{"from": "plan", "to": "Tier"}], "who": {"column": "email"}}
    lists = hightouch_lists(config, referencedColumns=["plan", "email"], primaryKey=key)
    found = read(tmp_path, "hightouch", lists)
    assert found.sent == {"plan>/Tier identity", "email>/email transformation", f"{key}> join"}
    assert found.doubted == {"/email"}


@pytest.mark.parametrize(
    ("model", "source", "is_whole"),
    [
        ({"raw": {"sql": "select * from dw.mart.people"}}, "dw.mart.people.email", True),
        ({"raw": {"sql": "select * from x.y.z"}}, "x.y.z.email", False),
        (
            {"dbt": {"database": "dw", "schema": "mart", "name": "people"}},
            "dw.mart.people.email",
            True,
        ),
        ({"dbt_cloud": {"name": "people"}}, "dw.mart.people.email", True),
        ({"visual": {"parentId": 2, "filter": {}}}, "dw.mart.people.email", False),
        ({"queryType": "custom"}, "hightouch://models/sent/email", False),
    ],
)
def test_each_kind_of_hightouch_model(tmp_path, model, source, is_whole):
    lists = hightouch_lists({"mappings": [{"from": "email", "to": "Email"}]}, model)
    found = read(tmp_path, "hightouch", lists)
    parents, id = (
        {end: start for start, end, _ in found.edges},
        "hightouch://Sales CRM/Contact/Email",
    )
    while id in parents:
        id = parents[id]
    assert (id, not found.gaps) == (source, is_whole)


@needs_vendors
def test_the_client_made_from_hightouchs_spec_has_every_field_that_the_mock_gives():
    dbt = {"database": "dw", "schema": "mart", "name": "people", "modelId": "1"}
    dbt |= dict.fromkeys(("dbtUniqueId", "compiledSql", "rawSql"), "")
    visual = {"parentId": "2", "filter": {}, "primaryLabel": "", "secondaryLabel": ""}
    model = {"queryType": "visual", "dbt": dbt, "visual": visual, "raw": {"sql": SQL}}
    lists = hightouch_lists({}, model)
    lists = {name: lists[name] for name in ("syncs", "models")}
    lists["syncs"][0] |= {"madeUp": 1, "lastRunAt": "2026-01-01T00:00:00Z", "schedule": None}
    assert judge("hightouch", lists) == {"syncs": ["madeUp", "syncs"], "models": ["configuration"]}


class Api(JsonServer):
    """Either tool's lists, in pages of at most two."""

    def __init__(self, lists, version):
        super().__init__()
        self.lists = {f"/api/{version}/{name}": items for name, items in lists.items()}

    def answer(self, request):
        path, _, query = request.path.partition("?")
        if request.headers.get("authorization") != "Bearer right":
            return 401, {}, {}
        if path not in self.lists:
            return 404, {}, {}
        asked, items = dict(parse_qsl(query)), self.lists[path]
        start = int(asked["offset"]) if "offset" in asked else 2 * int(asked["page"]) - 2
        more = start + 2 < len(items)
        paging = {"pagination": {"next_page": start // 2 + 2 if more else None}}
        return (
            200,
            {"data": items[start : start + 2]}
            | ({"hasMore": more} if "offset" in asked else paging),
            {},
        )


def api_of(version):
    fields = "ABCDE"
    if version == "hightouch":
        lists = hightouch_lists({})
        (sync,) = lists["syncs"]
        configs = ({"object": "Contact", "m": [{"from": "email", "to": to}]} for to in fields)
        lists["syncs"] = [sync | {"id": n, "configuration": each} for n, each in enumerate(configs)]
        return Api(lists, "v1")
    lists = census_lists(*(census_sync(to, [("column", "email", to)]) for to in fields))
    if version == "v1":
        lists["destinations"] = [lists.pop("activations")[0] | {"id": 15}]
        for sync in lists["syncs"]:
            del sync["activation_id"]
            sync["destination_attributes"]["connection_id"] = 15
    return Api(lists, version)


@pytest.mark.parametrize(
    ("kind", "version", "variable"),
    [
        ("census", "v2", "CENSUS_PERSONAL_ACCESS_TOKEN"),
        ("census", "v1", "CENSUS_API_KEY"),
        ("hightouch", "hightouch", "HIGHTOUCH_API_KEY"),
    ],
)
def test_the_api_is_paged_and_a_bad_key_is_named(monkeypatch, kind, version, variable):
    server = api_of(version)
    monkeypatch.setenv(f"{kind.upper()}_URL", server.url)
    monkeypatch.setenv(variable, "wrong")
    with pytest.raises(InputError, match=variable):
        ingest(kind, tables=TABLES)
    monkeypatch.setenv(variable, "right")
    sent = {end for start, end, _ in ingest(kind, tables=TABLES).edges if start.endswith("email")}
    assert sent == {f"{kind}://Sales CRM/Contact/{field}" for field in "ABCDE"}
    server.lists.popitem()
    with pytest.raises(LineageError, match="Nothing was removed"):
        ingest(kind, tables=TABLES)
    server.stop()


def test_personal_data_is_followed_out_and_a_policy_forbids_it(drafted):
    drafted.execute("create table fivetran_metadata.destination as select 'prod' id, 'EU' region")
    config = {"mappings": [{"from": "email", "to": "Address"}, {"from": "id", "to": "Number"}]}
    lists = hightouch_lists(config, {"table": {"name": STAGING}})
    lists["sources"][0]["type"] = "duckdb"
    for name, items in lists.items():
        drafted.write(f"sent/{name}.json", json.dumps({"data": items}))
    drafted.lineage("ingest", "hightouch", drafted.root / "sent")
    field = "hightouch://Sales CRM/Contact/Address"
    (row,) = (each for each in drafted.rows("lineage__pii") if each["column_id"] == field)
    assert (row["pii_class"], row["origin_id"]) == ("email", EMAIL)
    said = drafted.lineage("ask", "what personal data is sent to Sales CRM?").out
    assert "Address" in said and "Number" not in said
    record = drafted.lineage("report", "gdpr", "--format", "markdown").out
    assert "| Sales CRM | hightouch | Sales CRM Contact.Address | email |" in record
    # The CRM is not where the warehouse is.
    in_eu = [line for line in record.splitlines() if "| EU |" in line]
    assert in_eu and not any("hightouch:" in line for line in in_eu)
    assert (
        "| Sales CRM | hightouch |" in drafted.lineage("report", "dsar", "--format", "markdown").out
    )
    impact = drafted.lineage("impact", "stg_customers.email", "--format", "json").json["affected"]
    assert ("Sales CRM", "breaks") in {(each["name"], each["effect"]) for each in impact}
    reasons = {each["name"]: each["reason"] for each in impact}
    assert reasons["Sales CRM"].endswith("which breaks"), reasons
    for rule, broken in (({}, [field]), ({"destinations": ["sales*"]}, [])):
        drafted.write("lineage.yml", {"policies": {"allowed_destinations": rule}})
        found = drafted.lineage("check", "--no-sync", "--format", "json", code=len(broken)).json
        assert [each["subject_id"] for each in found["findings"]] == broken
    drafted.write("lineage.yml", {"policies": {"retention_declared": True}})
    assert "hightouch:" not in drafted.lineage("check", "--no-sync", code=1).out
