"""What a consumer should hold of each dataset, and the events that tell it."""

from collections.abc import Iterator
from datetime import UTC, datetime
from urllib.parse import urlsplit
from uuid import uuid4

from fivetran_lineage import __version__
from fivetran_lineage.graph.roles import VALUE_ROLES
from fivetran_lineage.integrations.catalogs.shared.catalog import Change, Item
from fivetran_lineage.integrations.export import Dataset, Export, Input
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.publish import OpenLineageSettings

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


def items(export: Export, settings: OpenLineageSettings) -> Iterator[Item]:
    names = {each.id: _name(each, export, settings) for each in export.datasets}
    for dataset in export.datasets:
        name, facets = names[dataset.id], _notes(dataset, settings)
        if hops := dataset.inputs_from_others():
            facets["columnLineage"] = _column_lineage(dataset, hops, names, settings)
        read = {each.id for each in dataset.upstream} | {i.dataset.id for i in hops}
        inputs = [names[id] for id in sorted(read)]
        # With the whole name as the key, a new namespace retires what the old one was sent.
        key = f"{name['namespace']}/{name['name']}"
        content = {"job": f"{export.project}:{key}", "inputs": inputs, "dataset": name}
        if inputs or facets:
            yield Item(key, int(bool(inputs)), content | {"facets": facets})


def _name(dataset: Dataset, export: Export, settings: OpenLineageSettings) -> Json:
    if dataset.is_in_warehouse:
        name = _cased(".".join(filter(None, dataset.path)), dataset, settings)
        return {"namespace": settings.namespace or _namespace(export), "name": name}
    connection, *rest = dataset.path
    if not (given := settings.sources.get(connection)) or dataset.kind != "upstream":
        return {
            "namespace": f"{dataset.system}://{connection}",
            "name": ("/" if dataset.is_in_bucket else ".").join(rest) or connection,
        }
    url = urlsplit(given)
    name = ".".join(filter(None, [url.path.strip("/"), *rest]))
    return {"namespace": f"{url.scheme}://{url.netloc}", "name": name}


def _namespace(export: Export) -> str:
    """As OpenLineage's dbt integration makes it."""
    system, address = export.warehouse, export.address
    if system == "snowflake":
        account, *place = address.get("account", "").split(".")
        if "-" in account:
            return f"snowflake://{account}"
        return f"snowflake://{'.'.join([account, *place, *('us-west-1', 'aws')[len(place) :]])}"
    if system == "duckdb":
        return f"duckdb://{address.get('path', ':memory:')}"
    host = ":".join(address[key] for key in ("host", "port") if key in address)
    return f"{system}://{host}" if host else system


def _cased(name: str, dataset: Dataset, settings: OpenLineageSettings) -> str:
    return name.lower() if settings.lowercase and dataset.is_in_warehouse else name


def _notes(dataset: Dataset, settings: OpenLineageSettings) -> Json:
    fields, tags = [], []
    for field in dataset.fields.values():
        name = _cased(field.name, dataset, settings)
        entry = {"name": name, "type": field.data_type, "description": field.description}
        fields.append({key: value for key, value in entry.items() if value is not None})
        values = {"pii": field.pii_class, "pii_handling": field.pii_handling, "term": field.term}
        tags += [
            {"key": k, "value": v, "source": US, "field": name} for k, v in values.items() if v
        ]
    facets = {
        "schema": fields and {"fields": fields},
        "documentation": dataset.description and {"description": dataset.description},
        "tags": tags and {"tags": tags},
    }
    prefix = "" if settings.standard_facets else PREFIX
    return {prefix + name: facet for name, facet in facets.items() if facet}


def _column_lineage(
    dataset: Dataset, hops: list[Input], names: Json, settings: OpenLineageSettings
) -> Json:
    into: dict[str | None, dict[str, Json]] = {}
    for hop in hops:
        to = _cased(hop.to_field.name, dataset, settings) if hop.to_field else None
        field = _cased(hop.from_field.name, hop.dataset, settings)
        entry = names[hop.dataset.id] | {"field": field, "transformations": []}
        entry = into.setdefault(to, {}).setdefault(hop.from_field.id, entry)
        entry["transformations"].append(_transformation(hop))
    rows = list(into.pop(None, {}).values())
    fields = {name: {"inputFields": list(each.values())} for name, each in into.items()}
    return {"fields": fields, "dataset": rows}


def _transformation(hop: Input) -> Json:
    return {
        "type": "DIRECT" if hop.role in VALUE_ROLES else "INDIRECT",
        "subtype": hop.role.upper(),
        "description": hop.expression or "",
        "masking": bool(hop.masking),
    }
