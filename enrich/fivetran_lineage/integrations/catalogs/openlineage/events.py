"""Turns a change into OpenLineage's events."""

from datetime import UTC, datetime
from uuid import uuid4

from fivetran_lineage import __version__
from fivetran_lineage.integrations.catalogs.shared.catalog import Change
from fivetran_lineage.io.responses import Json

US, PREFIX = "dbt-fivetran-lineage", "fivetranLineage_"
_PRODUCER = f"urn:{US}:{__version__}"
_SPEC = "https://openlineage.io/spec"
#: Each facet's version and type, and the least that its schema allows.
_FACETS: dict[str, tuple[str, str, Json]] = {
    "columnLineage": ("1-2-0", "ColumnLineageDatasetFacet", {"fields": {}}),
    "documentation": ("1-1-0", "DocumentationDatasetFacet", {"description": ""}),
    "schema": ("1-2-0", "SchemaDatasetFacet", {"fields": []}),
    "tags": ("1-0-0", "TagsDatasetFacet", {"tags": []}),
}


def events_of(change: Change) -> list[Json]:
    now, before = change.content or {}, change.previous or {}
    gone = {
        name: _FACETS[name.removeprefix(PREFIX)][2] | {"_deleted": True}
        for name in before.get("facets", {})
    }
    facets = {name: _facet(name, each) for name, each in (gone | now.get("facets", {})).items()}
    dataset = (now or before)["dataset"] | {"facets": facets}
    if now.get("inputs"):
        return _run(now["job"], now["inputs"], [dataset])
    # A job that reads and writes nothing has no edges left.
    ended = _run(before["job"], [], []) if before.get("inputs") else []
    return [*ended, _event("DatasetEvent", {"dataset": dataset})]


def _run(job: str, inputs: list[Json], outputs: list[Json]) -> list[Json]:
    """More servers take a run than a static JobEvent, and the spec wants each run started."""
    run = {"run": {"runId": str(uuid4())}, "job": {"namespace": US, "name": job}}
    return [
        _event("RunEvent", run | {"eventType": "START", "inputs": [], "outputs": []}),
        _event("RunEvent", run | {"eventType": "COMPLETE", "inputs": inputs, "outputs": outputs}),
    ]


def _event(kind: str, body: Json) -> Json:
    schema = f"{_SPEC}/2-0-2/OpenLineage.json#/$defs/{kind}"
    time = datetime.now(UTC).isoformat()
    return {"eventTime": time, "producer": _PRODUCER, "schemaURL": schema, **body}


def _facet(name: str, body: Json) -> Json:
    version, kind, _ = _FACETS[name.removeprefix(PREFIX)]
    schema = f"{_SPEC}/facets/{version}/{kind}.json#/$defs/{kind}"
    return {"_producer": _PRODUCER, "_schemaURL": schema, **body}
