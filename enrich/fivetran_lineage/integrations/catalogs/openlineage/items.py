"""What a consumer should hold of each dataset, and the events that tell it."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import chain
from urllib.parse import urlsplit
from uuid import uuid4

from fivetran_lineage import __version__
from fivetran_lineage.graph.order import circles_in_order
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


#: From a dataset's name, our facets, those that we last sent and whether the event writes to it.
Merge = Callable[[Json, Json, Json, bool], Json]
#: A consumer keeps one of each of these, whoever sent it, and some forget one that an event lacks.
SHARED = ("schema", "documentation")


class Events:
    def __init__(self, settings: OpenLineageSettings) -> None:
        self._settings = settings
        self._datasets: dict[str, Dataset] = {}

    def items(self, export: Export) -> Iterator[Item]:
        """Each after those that it reads, so that a consumer knows the fields that it names."""
        settings, by_id = self._settings, {each.id: each for each in export.datasets}
        names = {id: _name(each, export, settings) for id, each in by_id.items()}
        self._datasets = {key_of(names[id]): each for id, each in by_id.items()}
        reads = {
            id: sorted({d.id for d in each.upstream} | {i.dataset.id for i in each.inputs} - {id})
            for id, each in by_id.items()
        }
        for id in chain.from_iterable(circles_in_order(reads)):
            dataset, key, facets = by_id[id], key_of(names[id]), _notes(by_id[id], settings)
            if hops := dataset.inputs_from_others():
                facets["columnLineage"] = _column_lineage(dataset, hops, names, settings)
            inputs = [names[each] for each in reads[id]]
            content = {"job": f"{export.project}:{key}", "inputs": inputs, "dataset": names[id]}
            if inputs or facets:
                yield Item(key, int(bool(inputs)), content | {"facets": facets})

    def of(self, change: Change, merge: Merge | None = None) -> list[Json]:
        """`merge` has the last word on each dataset, for a consumer that can be read."""
        now, before = change.content or {}, change.previous or {}
        had, wanted = before.get("facets", {}), now.get("facets", {})
        gone = {name: _FACETS[name.removeprefix(PREFIX)][2] | {"_deleted": True} for name in had}
        # What a retired dataset is made of may be all that others know of it too.
        kept = {name: had[name] for name in SHARED if name in had and not now}
        told = merge or (lambda name, facets, *_: name | {"facets": facets})
        inputs = [told(name, self._shared(name), {}, False) for name in now.get("inputs", ())]
        facets = {name: facet(name, each) for name, each in (gone | kept | wanted).items()}
        dataset = told((now or before)["dataset"], facets, had, True)
        if inputs:
            return _run(now["job"], inputs, [dataset])
        # A job that reads and writes nothing has no edges left.
        ended = _run(before["job"], [], []) if before.get("inputs") else []
        return [*ended, _event("DatasetEvent", {"dataset": dataset})]

    def _shared(self, name: Json) -> Json:
        """Column lineage is kept only for the fields that an input's schema lists."""
        notes = _notes(self._datasets[key_of(name)], self._settings)
        return {each: facet(each, notes[each]) for each in SHARED if each in notes}


def key_of(name: Json) -> str:
    """With the whole name as the key, a new namespace retires what the old one was sent."""
    return f"{name['namespace']}/{name['name']}"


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


def facet(name: str, body: Json) -> Json:
    version, kind, _ = _FACETS[name.removeprefix(PREFIX)]
    schema = f"{_SPEC}/facets/{version}/{kind}.json#/$defs/{kind}"
    return {"_producer": _PRODUCER, "_schemaURL": schema, **body}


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
        text = field.description or field.documented
        entry = {"name": name, "type": field.data_type, "description": text}
        fields.append({key: value for key, value in entry.items() if value is not None})
        values = {"pii": field.pii_class, "pii_handling": field.pii_handling, "term": field.term}
        tags += [
            {"key": k, "value": v, "source": US, "field": name} for k, v in values.items() if v
        ]
    prefix = "" if settings.standard_facets else PREFIX
    facets: Json = {
        "schema": fields and {"fields": fields},
        "documentation": dataset.documented and {"description": dataset.documented},
        f"{prefix}tags": tags and {"tags": tags},
    }
    if dataset.description:
        facets[f"{prefix}documentation"] = {"description": dataset.description}
    return {name: each for name, each in facets.items() if each}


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
