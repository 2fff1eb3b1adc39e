"""Reads the results of the scanner API."""

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.powerbi.model import Model
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.ingest import Source


def read_scan(results: list[Json], source: Source, flows: Flows) -> None:
    workspaces = [each for result in results for each in result["workspaces"]]
    models: dict[str, Model] = {}
    paths: set[tuple[str, ...]] = set()
    for workspace in workspaces:
        for dataset in workspace.get("datasets") or []:
            path = (_name(workspace), _name(dataset))
            path = (path[0], dataset["id"]) if path in paths else path
            paths.add(path)
            if dataset.get("schemaRetrievalError") or "tables" not in dataset:
                flows.faults.append(
                    f"The scan lacks the tables of {'/'.join(path)}. Turn on detailed metadata "
                    "and expressions in the admin API's settings, and refresh the model."
                )
            tables = [_table(table) for table in dataset.get("tables") or []]
            models[dataset.get("id")] = Model(dataset | {"tables": tables}, path, source, flows)
    for workspace in workspaces:
        for folder in ("reports", "dashboards"):
            for view in workspace.get(folder) or []:
                place = (_name(workspace), folder)
                name = view["id"] if (*place, _name(view)) in paths else _name(view)
                paths.add((*place, name))
                _add_view(view, (*place, name), models, flows)


def _name(item: Json) -> str:
    return str(item.get("name") or item.get("displayName") or item["id"])


def _table(table: Json) -> Json:
    kinds = {column.get("columnType") for column in table.get("columns") or []}
    kind = "calculated" if "CalculatedTableColumn" in kinds else "m"
    partitions = [{"source": each | {"type": kind}} for each in table.get("source") or []]
    return {"partitions": partitions} | table


def _add_view(view: Json, path: tuple[str, ...], models: dict[str, Model], flows: Flows) -> None:
    node = flows.outside(Kind.EXPOSURE, "powerbi", *path, owner=view.get("createdBy"))
    flows.gap(node.id, "the scanner does not say which fields it shows, so it may use any")
    for id in filter(None, (each.get("datasetId") for each in (view, *(view.get("tiles") or [])))):
        if id not in models:
            flows.gap(node.id, "its model is not in the scan")
        for table in models[id].tables.values() if id in models else ():
            flows.reads(node, table)
