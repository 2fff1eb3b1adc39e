"""Incidents from Monte Carlo and Anomalo, from their parsed JSON.

Neither publishes a schema, so only what tells them apart is required of a payload.
"""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.responses import Json
from fivetran_lineage.io.timestamps import parse_moment

_SYMPTOMS = {
    "freshness": r"fresh|not (been )?updated|no updates?\b|since (the )?last update",
    "schema": r"schema",
    "volume": r"volume|\brows? vs|row.?count|\bsize\b|size_",
}


class Incident(NamedTuple):
    system: str
    #: Dotted names as that system spells them. Empty if the payload names no table.
    tables: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    #: "freshness", "volume" or "schema", if it is plainly one of them.
    symptom: str | None = None
    at: datetime | None = None
    #: Can quote users' data.
    detail: str | None = None


def parse_incidents(payload: object) -> list[Incident]:
    """One for each event or failed check. Empty if every check passed."""
    top = _object(payload)
    body = _object(top.get("payload")) or top
    if "incident_id" in body or "event_list" in body:
        events = _objects(body.get("event_list")) or [{}]
        return list(dict.fromkeys(_monte_carlo(top, body, event) for event in events))
    if "check_runs" in body or "check_run" in body or "run_config" in body:
        runs = _objects(body.get("check_runs", [body.get("check_run", body)]))
        failed = (run for run in runs if _object(run.get("results")).get("success") is False)
        return list(dict.fromkeys(_anomalo(body, run) for run in failed))
    raise InputError(
        "The incident is neither a Monte Carlo webhook's body, which has `payload.event_list`, "
        "nor an Anomalo run result, which has `check_runs`."
    )


def _monte_carlo(top: Json, body: Json, event: Json) -> Incident:
    rule = _object(event.get("rule")) or _object(body.get("rule"))
    comparisons = _objects(rule.get("comparisons"))
    # A table's full id is `database:schema.table`, and a group's is `database:schema`.
    table, group = _text(event, "full_table_id", "table_name"), _text(body, "group_id")
    if table and group and ":" in group and not re.search("[.:]", table):
        table = f"{group}.{table}"
    tables = _distinct([table]) or _distinct(_text(each, "full_table_id") for each in comparisons)
    detail = _text(event, "event_details") or _text(rule, "description")
    kinds = (_text(event, "event_type"), _text(rule, "rule_type"), _text(top, "type"), detail)
    return Incident(
        "Monte Carlo",
        tuple(name.replace(":", ".") for name in tables),
        _distinct(_text(each, "field") for each in (event, *comparisons)),
        _symptom(kinds),
        parse_moment(_text(event, "event_generated_time") or _text(body, "incident_time")),
        detail,
    )


def _anomalo(body: Json, run: Json) -> Incident:
    config = _object(run.get("run_config"))
    about = _object(config.get("_metadata"))
    tables = (
        _text(_object(each.get("table")), "full_name") or _text(each, "table_name")
        for each in (run, body)
    )
    return Incident(
        "Anomalo",
        _distinct(tables)[:1],
        _distinct([_text(_object(config.get("params")), "column_name")]),
        _symptom([_text(about, "check_type"), _text(config, "check")]),
        parse_moment(_text(run, "completed_at", "created")),
        _text(_object(run.get("results")), "evaluated_message") or _text(about, "description"),
    )


def _symptom(texts: Iterable[str | None]) -> str | None:
    found = (
        symptom
        for text in texts
        for symptom, pattern in _SYMPTOMS.items()
        if re.search(pattern, text or "", re.IGNORECASE)
    )
    return next(found, None)


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _objects(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _text(holder: Json, *keys: str) -> str | None:
    values = (holder.get(key) for key in keys)
    return next((v.strip() for v in values if isinstance(v, str) and v.strip()), None)


def _distinct(texts: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, texts)))
