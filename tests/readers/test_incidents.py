from datetime import datetime

import pytest
from fivetran_lineage.integrations.readers.incidents import Incident, parse_incidents
from fivetran_lineage.io.errors import InputError


def test_a_monte_carlo_anomaly_names_its_table_within_its_group():
    event = {"event_details": "Has 3 rows vs. 900 expected", "table_name": "orders"}
    body = {"incident_id": "1", "group_id": "raw:shop", "event_list": [event, event]}
    assert parse_incidents({"type": "open_anomaly_incident", "payload": body}) == [
        Incident("Monte Carlo", ("raw.shop.orders",), (), "volume", None, event["event_details"])
    ]


def test_a_monte_carlo_rule_names_its_tables_and_fields_in_comparisons():
    comparisons = [{"full_table_id": "raw:shop.orders", "field": "AMOUNT"}, {"field": None}]
    event = {"table_name": None, "rule": {"comparisons": comparisons, "description": "No nulls"}}
    assert parse_incidents({"payload": {"group_id": None, "event_list": [event]}}) == [
        Incident("Monte Carlo", ("raw.shop.orders",), ("AMOUNT",), None, None, "No nulls")
    ]


def test_only_anomalos_failed_checks_are_incidents():
    def check(success):
        config = {"_metadata": {"check_type": "data_freshness"}}
        done = "2026-03-01T09:00:00+09:00"
        return {"run_config": config, "results": {"success": success}, "completed_at": done}

    result = {"table": {"full_name": "shop.orders"}, "check_runs": [check(True), check(None)]}
    assert parse_incidents(result) == []
    result["check_runs"].append(check(False))
    assert parse_incidents(result) == [
        Incident("Anomalo", ("shop.orders",), (), "freshness", datetime(2026, 3, 1))
    ]


def test_fields_of_the_wrong_type_are_passed_over():
    payload = {"incident_id": 1, "event_list": [7, {"table_name": [], "rule": "x"}], "group_id": 2}
    assert parse_incidents(payload) == [Incident("Monte Carlo")]


@pytest.mark.parametrize("payload", [None, [], "text", {}, {"payload": {"table": "orders"}}])
def test_anything_else_is_refused(payload):
    with pytest.raises(InputError, match="neither a Monte Carlo"):
        parse_incidents(payload)
