"""Metrics and semantic models, as readers of columns.

Their expressions are fragments, and may hold Jinja, so any word that is a column's name counts.
"""

import re
from collections.abc import Iterator

from fivetran_lineage.dbt.manifest import Manifest, Node
from fivetran_lineage.dbt.tracing import ProjectTracer
from fivetran_lineage.graph.ids import column_ids, outside_id
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Dependency, Graph, Kind, Table
from fivetran_lineage.io.responses import Json

_WORD = re.compile(r"""'[^']*'|"([^"]+)"|(\w+)""")
_ELEMENT_IN_FILTER = re.compile(r"""(?:Dimension|Entity)\(\s*\\?['"](?:\w+__)?(\w+)""")

#: The unique id of a model, and a fragment of SQL over it.
_Read = tuple[str, str]


def metric_nodes(manifest: Manifest) -> dict[str, Node]:
    """By its id in the graph, each metric and semantic model."""
    layer = manifest.semantic_layer
    nodes = (Node(id, {"name": id.rpartition(".")[2]} | item) for id, item in layer.items())
    return {outside_id(node.kind, node.package, node.name): node for node in nodes}


def add_metrics(graph: Graph, tracer: ProjectTracer) -> None:
    index, manifest = Index(graph), tracer.manifest
    layer = manifest.semantic_layer
    for id, node in metric_nodes(manifest).items():
        if not tracer.covers(id):
            continue
        unique_id, item = node.unique_id, node.raw
        label, about = item.get("label") or node.name, item.get("description") or None
        owner = manifest.owner_of(node)
        graph.tables[id] = Table(id, Kind.METRIC, label, unique_id, description=about, owner=owner)
        reads = _of_semantic_model(item) if "measures" in item else _of_metric(unique_id, layer)
        found: dict[str, None] = {}
        for model, sql in reads:
            if model in manifest.nodes and (table := manifest.nodes[model].id) in tracer.nodes:
                words = {(quoted or plain).lower() for quoted, plain in _WORD.findall(sql)}
                names = tracer.schemas[table].columns
                named = dict(zip(column_ids(table, names), names, strict=True))
                if not tracer.schemas[table].complete:
                    named |= {c.column_id: c.name for c in index.columns_of(table)}
                columns = (column for column, name in named.items() if name.lower() in words)
                found |= dict.fromkeys([table, *columns])
        graph.dependencies += [Dependency(read, id) for read in found]


def _parents(item: Json) -> list[str]:
    return list((item.get("depends_on") or {}).get("nodes") or [])


def _of_semantic_model(item: Json, names: set[str] | None = None) -> Iterator[_Read]:
    for group in ("entities", "dimensions", "measures"):
        for each in item.get(group) or []:
            if names is None or each["name"] in names:
                yield from ((m, str(each.get("expr") or each["name"])) for m in _parents(item))


def _of_metric(unique_id: str, layer: dict[str, Json]) -> Iterator[_Read]:
    """A derived metric reads all that its inputs do."""
    reached = [unique_id]
    for item in (layer[id] for id in reached if id in layer):
        reached += [id for id in _parents(item) if id not in reached and id.startswith("metric.")]
        filtered = set(
            _ELEMENT_IN_FILTER.findall(str([item.get("filter"), item.get("type_params")]))
        )
        for other in layer.values() if filtered else ():
            if "measures" in other:
                yield from _of_semantic_model(other, filtered)
        for id in _parents(item):
            if id.startswith("semantic_model.") and id in layer:
                yield from _of_measures(item.get("type_params") or {}, layer[id])
            else:
                yield id, _legacy_sql(item)


def _of_measures(params: Json, model: Json) -> Iterator[_Read]:
    inputs = [params.get("measure"), *(params.get("input_measures") or [])]
    names = {each["name"] for each in inputs if each}
    measures = [each for each in model.get("measures") or [] if each["name"] in names]
    # From dbt 1.12 on, a simple metric has no measure, and aggregates an expression itself.
    if own := params.get("metric_aggregation_params"):
        measures.append(own)
        yield from ((id, str(params.get("expr") or own.get("expr"))) for id in _parents(model))
    default = (model.get("defaults") or {}).get("agg_time_dimension")
    times = {str(each.get("agg_time_dimension") or default) for each in measures}
    yield from _of_semantic_model(model, names | times)


def _legacy_sql(item: Json) -> str:
    """Before dbt 1.6, a metric named the columns of its model directly."""
    fields = [item.get(key) for key in ("expression", "sql", "timestamp")]
    fields += [
        *(item.get("dimensions") or []),
        *(f.get("field") for f in item.get("filters") or []),
    ]
    return " ".join(str(each) for each in fields if each)
