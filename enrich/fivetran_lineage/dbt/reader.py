"""The entry points: a dbt project in, its graph out."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from fivetran_lineage.dbt.artifacts import read_catalog, read_manifest
from fivetran_lineage.dbt.behind_stars import look_behind_stars
from fivetran_lineage.dbt.builder import build_graph
from fivetran_lineage.dbt.consumers import find_consumers
from fivetran_lineage.dbt.manifest import Manifest
from fivetran_lineage.dbt.metrics import add_metrics
from fivetran_lineage.dbt.sides import trace_other_sides
from fivetran_lineage.dbt.trace_cache import FILE_NAME, TraceCache
from fivetran_lineage.dbt.tracing import ProjectTracer
from fivetran_lineage.graph.model import Graph
from fivetran_lineage.graph.relations import Catalog
from fivetran_lineage.sql.secrets.striking import strike_descriptions


class DbtRead(NamedTuple):
    graph: Graph
    #: By table id, the SQL of each model that could be traced.
    sql: dict[str, str]


def read_project(
    manifest: Manifest,
    catalog: Catalog,
    cache_path: Path | None = None,
    earlier_sql: Mapping[str, str] | None = None,
) -> DbtRead:
    cache = TraceCache(cache_path)
    tracer = ProjectTracer(manifest, catalog, cache)
    with closing(tracer):
        read = read_with(tracer, earlier_sql or {})
    cache.save()
    return read


def read_with(tracer: ProjectTracer, earlier_sql: Mapping[str, str]) -> DbtRead:
    """The graph of the nodes that the tracer covers."""
    tracer.trace_models(earlier_sql)
    trace_other_sides(tracer)
    consumers = find_consumers(tracer)
    look_behind_stars(tracer, (id for consumer in consumers for id in consumer.columns))
    graph = build_graph(tracer, consumers)
    add_metrics(graph, tracer)
    sql = tracer.traced_sql()
    strike_descriptions(graph, tracer.manifest.secrets.found, sql.values())
    return DbtRead(graph, sql)


def read_artifacts(manifest_path: Path, catalog_path: Path | None, use_cache: bool) -> Graph:
    """The graph of a project from its files alone."""
    manifest = read_manifest(manifest_path)
    catalog = read_catalog(catalog_path) if catalog_path else {}
    cache_path = manifest_path.with_name(FILE_NAME) if use_cache else None
    return read_project(manifest, catalog, cache_path).graph
