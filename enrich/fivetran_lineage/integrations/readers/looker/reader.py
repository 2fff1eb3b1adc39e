"""Reads each LookML project of a folder, and links the API's content to its explores."""

import json
from pathlib import Path

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.inputs import files_of, on_its_own
from fivetran_lineage.integrations.readers.looker.api import SQL_RUNNER, Content, Instance, ask
from fivetran_lineage.integrations.readers.looker.dashboards import add_query, read_dashboards
from fivetran_lineage.integrations.readers.looker.definitions import Definitions
from fivetran_lineage.integrations.readers.looker.explores import Explores
from fivetran_lineage.integrations.readers.looker.project import Project, projects_of
from fivetran_lineage.integrations.readers.looker.tables import Tables
from fivetran_lineage.integrations.readers.looker.views import Views
from fivetran_lineage.settings.ingest import IngestSource

_DASHBOARD = ".dashboard.lookml"
_LACKS = "lacks"
#: The gaps that a file which cannot be read leaves in the others.
_UNDEFINED = ("no file that is included", "the project has no explore", "the manifest has no")


def read(source: IngestSource, flows: Flows) -> None:
    paths = files_of(source, ".lkml", _DASHBOARD)
    projects = projects_of(source.path or Path(), paths, flows)
    before = len(flows.faults)
    asked = ask(flows.faults)
    of_api = len(flows.faults) - before
    instance = asked or Instance({}, [])
    models: dict[str, Explores] = {}
    everything = []
    for project, own in projects.items():
        definitions = Definitions(project, project.scopes(own))
        explores = Explores(Views(definitions, Tables(source, definitions, instance.databases)))
        for view in definitions.own_views():
            with on_its_own(flows, view.layers.parts[-1][0].path):
                explores.views.node(view)
        for explore in definitions.explores.values():
            with on_its_own(flows, explore.layers.parts[-1][0].path):
                explores.add(explore)
        read_dashboards([path for path in own if path.name.endswith(_DASHBOARD)], explores)
        models |= {scope.name: explores for scope in definitions.scopes if scope.is_model}
        everything.append(explores)
    for content in instance.content:
        with on_its_own(flows, Path(f"Looker's {content.kind[:-1]} {content.id}")):
            _add_content(content, models, flows)
    for explores in everything:
        _finish(explores)
    _refuse_losses(projects, flows, has_api=asked is not None)
    if len(flows.faults) > of_api:
        flows.after_faults = _UNDEFINED
    flows.faults[:] = dict.fromkeys(flows.faults)


def _refuse_losses(projects: dict[Project, list[Path]], flows: Flows, *, has_api: bool) -> None:
    """A first reading may lack these. One that lacks more than the last must remove nothing."""
    lacks = {} if has_api else {"api": "The LOOKERSDK_ variables are not set. Set them"}
    for project, paths in projects.items():
        for name in (name for name, found in project.imports.items() if not found):
            lacks[f"//{name}"] = f"The imported project {name} is not found. Check it out"
        for path in paths:
            if not path.stat().st_size:
                lacks[path.relative_to(project.root).as_posix()] = (
                    f"{path} is empty. Fill or delete it"
                )
    allowed = json.loads(flows.reading.state.get(_LACKS, "null"))
    new = [] if allowed is None else [key for key in lacks if key not in allowed]
    flows.faults += (
        f"{lacks[key]}, or remove the earlier reading with `--forget` and ingest the project again."
        for key in new
    )
    # A file that could not be read may hide an import that is lacking.
    if allowed is None or not flows.faults:
        flows.reading.state[_LACKS] = json.dumps(sorted(lacks))


def _add_content(content: Content, models: dict[str, Explores], flows: Flows) -> None:
    """Content that uses none of these models belongs to another project."""
    if not any(query["model"] in models for query in content.queries):
        return
    node = flows.outside(
        Kind.EXPOSURE, "looker", content.kind, content.id, name=content.title, owner=content.owner
    )
    for query in content.queries:
        if explores := models.get(query["model"]):
            add_query(query, node, explores)
        elif query["model"].startswith(SQL_RUNNER):
            flows.gap(node.id, "one of its tiles comes from SQL Runner, whose SQL is not read")
        else:
            flows.gap(node.id, f"it also uses the model {query['model']}, of another project")


def _finish(explores: Explores) -> None:
    """A field may lead to a native derived table, and that to the fields of more views."""
    views = explores.views
    views.trace()
    while views.tables.native:
        view, node = views.tables.native.pop()
        with on_its_own(explores.flows, view.layers.parts[-1][0].path):
            explores.add_native(view, node)
        views.trace()
    views.tables.finish()
