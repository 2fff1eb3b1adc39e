"""The fields that dashboards and Looks use, whether LookML or the API describes them."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.ingest.flows import Node
from fivetran_lineage.integrations.readers.ingest.inputs import on_its_own
from fivetran_lineage.integrations.readers.looker.definitions import Explore
from fivetran_lineage.integrations.readers.looker.drills import added_to, behind
from fivetran_lineage.integrations.readers.looker.explores import Explores, references_in
from fivetran_lineage.integrations.readers.looker.syntax import with_constants
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_text
from fivetran_lineage.io.responses import Json

_SHOWN = ("fields", "dimensions", "measures", "pivots")
_DYNAMIC = ("table_calculation", "dimension", "measure")


class _Loader(yaml.SafeLoader):
    """Looker's exports carry Ruby's tags, on parts that name no field."""


_Loader.add_multi_constructor("!", lambda *_: None)
# A bare `=`, or a date that does not exist, is text to Looker.
for _tag in ("value", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def read_dashboards(paths: list[Path], explores: Explores) -> None:
    flows, project = explores.flows, explores.definitions.project
    boards: list[tuple[Path, Json]] = []
    for path in paths:
        with on_its_own(flows, path):
            boards += [(path, board) for board in _dashboards_in(path)]
    by_name = {str(board["dashboard"]): board for _, board in boards}
    names = [str(board["dashboard"]) for _, board in boards]
    for name, (path, board) in zip(names, boards, strict=True):
        if board.get("extension") == "required":
            continue
        # Two models may each have a dashboard of one name.
        folder = path.parent.relative_to(project.root).parts if names.count(name) > 1 else ()
        title = with_constants(str(board.get("title") or name), project.constants)
        node = flows.outside(
            Kind.EXPOSURE, "looker", project.name, "dashboards", *folder, name, name=title
        )
        with on_its_own(flows, path):
            layers = [*_layers(board, by_name, (name,))]
            if None in layers:
                flows.gap(node.id, "it extends a dashboard that is not in the project")
            for query in _queries([layer for layer in layers if layer]):
                add_query(query, node, explores)


def _dashboards_in(path: Path) -> list[Json]:
    try:
        content = yaml.load(read_text(path), _Loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}" if mark else ""
        raise InputError(
            f"{path}{where}: this is not valid YAML, as a dashboard must be."
        ) from None
    boards = content if isinstance(content, list) else [content]
    if not all(isinstance(each, dict) and each.get("dashboard") for each in boards):
        raise InputError(f"{path}, line 1: a LookML dashboard must start with `- dashboard: NAME`.")
    return boards


def _layers(board: Json, boards: dict[str, Json], below: tuple[str, ...]) -> Iterator[Json | None]:
    for name in _listed(board.get("extends")):
        if name not in boards:
            yield None
        elif name not in below:
            yield from _layers(boards[name], boards, (*below, name))
    yield board


def _queries(layers: list[Json]) -> Iterator[Json]:
    parts: dict[tuple[object, ...], Json] = {}
    for layer in layers:
        for kind in ("elements", "filters"):
            own: dict[tuple[object, ...], Json] = {}
            for each in layer.get(kind) or ():
                key: tuple[object, ...] = (kind, each.get("name") or id(each))
                own[(*key, id(each)) if key in own else key] = parts.get(key, {}) | each
            parts |= own
    for key, part in parts.items():
        if key[0] == "filters":
            if part.get("field") and part.get("explore"):
                yield part | {"filters": [part["field"]]}
            continue
        listens = part.get("listen") or {}
        if merged := part.get("merged_queries"):
            listens = listens if isinstance(listens, list) else []
            for n, query in enumerate(merged):
                listen = {"listen": listens[n] if listens[n:] else None}
                yield {"model": part.get("model")} | listen | query
        elif part.get("explore") or part.get("fields") or part.get("query"):
            yield part


def add_query(query: Json, node: Node, explores: Explores) -> None:
    flows, constants = explores.flows, explores.definitions.project.constants
    name = with_constants(str(query.get("explore") or query.get("view") or ""), constants)
    if not name:
        flows.gap(node.id, "one of its elements names no explore")
        return
    model = with_constants(str(query.get("model") or ""), constants)
    found = explores.definitions.explores_named(name, [model] if model else [])
    if not found:
        flows.gap(node.id, f"the project has no explore {name} in {model or 'just one model'}")
    for explore in found:
        shown, filtered = _fields_of(query, explore)
        for field in dict.fromkeys((*shown, *filtered)):
            used = explores.views.in_explore(explore, None, field)
            for id, _ in used.uses:
                flows.shows(node, id)
                if field in filtered:
                    flows.edge(id, node.id, Role.FILTER)
            for gap in used.gaps:
                flows.gap(node.id, gap)
        added = added_to(explore, shown)
        for other, field in behind(explore, shown, explores.definitions):
            for id, _ in explores.views.in_explore(other, None, field).uses:
                flows.shows(node, id)
        explores.query(explore, [*shown, *filtered, *added], node)


def _fields_of(query: Json, explore: Explore) -> tuple[list[str], list[str]]:
    """Those that it shows and those that it filters on, seen through its own custom fields."""
    shown = [name for key in _SHOWN for name in _listed(query.get(key))]
    filtered = [*_listed(query.get("filters")), *references_in(query.get("filter_expression"))]
    filtered += map(str, (query.get("listen") or {}).values())
    given = query.get("dynamic_fields") or []
    custom: dict[str, list[str]] = {}
    for each in json.loads(given) if isinstance(given, str) else given:
        name = str(next((each[key] for key in _DYNAMIC if each.get(key)), ""))
        custom[name] = references_in([each.get("expression"), each.get("filter_expression")])
        custom[name] += [*_listed(each.get("based_on")), *_listed(each.get("filters"))]
        if each.get("calculation_type") or each.get("table_calculation"):
            custom[name] += _listed(each.get("args"))[:1]
        if each.get("table_calculation") and not each.get("is_disabled"):
            shown.append(name)

    def expanded(names: list[str]) -> list[str]:
        seen: dict[str, None] = {}
        fields, waiting = [], names[::-1]
        while waiting:
            if (name := waiting.pop()) not in seen:
                seen[name] = None
                waiting += custom.get(name, ())
                if name not in custom:
                    fields += explore.listed([name], explore.base) if "*" in name else [name]
        return fields

    return expanded(shown), expanded(filtered)


def _listed(value: Any) -> list[str]:
    if isinstance(value, list | dict):
        return [each for each in value if isinstance(each, str)]
    return [str(value)] if value else []
