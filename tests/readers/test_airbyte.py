import json

import pytest
from fivetran_lineage.io.errors import InputError

from tests.support.ingest import ingest
from tests.support.replies import Replies
from tests.support.vendors import judge, needs_vendors

TABLES = {"DW.RAW_PUBLIC.CRM_USERS": "USER_ID EMAIL_HASHED FULL_NAME _AIRBYTE_RAW_ID"}
UP, LANDED = "postgres://crm/public/users", "dw.raw_public.crm_users"
MAPPERS = {
    "field-renaming": {"originalFieldName": "id", "newFieldName": "user_id"},
    "hashing": {"targetField": "email", "fieldNameSuffix": "_hashed", "method": "SHA-256"},
    "field-filtering": {"targetField": "secret"},
}
STREAM = {
    "name": "users",
    "mappers": [{"type": t, "mapperConfiguration": c} for t, c in MAPPERS.items()],
}
PROPERTIES = {
    "streamName": "users",
    "streamnamespace": "public",
    "propertyFields": [["id"], ["email"], ["Full Name"], ["secret"]],
}
CONNECTION = {
    "connectionId": "c",
    "name": "crm",
    "sourceId": "s",
    "destinationId": "d",
    "workspaceId": "w",
    "status": "active",
    "createdAt": 0,
    "tags": [],
    "schedule": {"scheduleType": "manual"},
    "prefix": "crm_",
    "namespaceDefinition": "custom_format",
    "namespaceFormat": "raw_${SOURCE_NAMESPACE}",
    "configurations": {"streams": [STREAM]},
}


def test_the_api_is_paged_its_token_renewed_and_its_mappers_followed(monkeypatch):
    tokens = iter(["old", "new"])
    listed = [CONNECTION | {"status": "deprecated"}] * 100 + [CONNECTION]
    routes = {
        "/applications/token": lambda *_: {"access_token": next(tokens)},
        "/connections": lambda query, _: {"data": listed[int(query["offset"]) :][:100]},
        "/sources/s": {"sourceType": "postgres"},
        "/destinations/d": {"destinationType": "snowflake", "configuration": {"database": "DW"}},
        "/streams": lambda _, sent: [PROPERTIES] if "new" in sent.headers["authorization"] else 401,
    }
    with Replies(routes) as server:
        for name, value in (("API_URL", server.url), ("CLIENT_ID", "i"), ("CLIENT_SECRET", "s")):
            monkeypatch.setenv(f"AIRBYTE_{name}", value)
        found = ingest("airbyte", tables=TABLES)
    assert found.edges == {
        (f"{UP}/id", f"{LANDED}.user_id", "identity"),
        (f"{UP}/email", f"{LANDED}.email_hashed", "transformation"),
        (f"{UP}/Full Name", f"{LANDED}.full_name", "identity"),
    }
    assert [edge.from_id for edge in found.graph.edges if edge.masking] == [f"{UP}/email"]
    assert (found.gaps, found.graph.columns[f"{LANDED}._airbyte_raw_id"].status) == ({}, "constant")


def test_a_saved_catalog_gives_only_what_is_selected(tmp_path):
    schema = {"properties": {"id": {}, "email": {}}}
    chosen = {"fieldSelectionEnabled": True, "selectedFields": [{"fieldPath": ["id"]}]}
    streams = [
        {"stream": {"name": name, "namespace": "public", "jsonSchema": schema}, "config": config}
        for name, config in (("users", chosen), ("off", {"selected": False}))
    ]
    saved = {"name": "crm", "namespaceDefinition": "source", "syncCatalog": {"streams": streams}}
    (tmp_path / "a.json").write_text(json.dumps({"connections": [saved]}))
    edge = ("airbyte://crm/public/users/id", "dw.public.users.id", "identity")
    assert ingest("airbyte", tmp_path / "a.json", database="DW").edges == {edge}


def test_a_reply_without_fields_is_a_gap_and_another_file_is_refused(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"data": [CONNECTION]}))
    assert list(ingest("airbyte", tmp_path / "a.json").gaps) == ["raw_.crm_users"]
    (tmp_path / "a.json").write_text('{"eventTime": 1}')
    with pytest.raises(InputError, match="looks like OpenLineage"):
        ingest("airbyte", tmp_path / "a.json")


@needs_vendors
def test_airbytes_own_sdk_reads_what_the_mock_gives():
    # The SDK cannot tell the kinds of mapper apart within a stream, so each is read by itself.
    given = {
        "ConnectionResponse": CONNECTION | {"configurations": {"streams": [{"name": "users"}]}},
        "StreamProperties": PROPERTIES,
        "FieldRenamingMapperConfiguration": MAPPERS["field-renaming"],
        "HashingMapperConfiguration": MAPPERS["hashing"],
        "FieldFilteringMapperConfiguration": MAPPERS["field-filtering"],
    }
    read = judge("airbyte", given)
    assert read["ConnectionResponse"].pop("configurations")["streams"][0]["name"] == "users"
    del given["ConnectionResponse"]["configurations"]
    assert {name: {key: read[name][key] for key in given[name]} for name in given} == given
