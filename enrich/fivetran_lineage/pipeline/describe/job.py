"""`lineage describe`, with what it needs from the project: a model, the glossary, a selection."""

import json
import tempfile
from collections.abc import Sequence

from fivetran_lineage.dbt.compiling import vars_of_last_run
from fivetran_lineage.dbt.runner import run_dbt
from fivetran_lineage.glossary.library import Library, open_library
from fivetran_lineage.glossary.pulled_terms import kept_terms, pull_terms
from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.llm.endpoint import Endpoint, Llm
from fivetran_lineage.llm.replies import Progress
from fivetran_lineage.pipeline.describe.describe import Describer, DescribeReport, Estimate
from fivetran_lineage.workspace.workspace import Workspace


def check_glossary(workspace: Workspace) -> int:
    """Raises if a file is missing or wrong, before anything is changed. Returns how many terms."""
    settings, folder = workspace.settings.glossary, workspace.project.directory
    return len(open_library(settings, folder, None).terms)


#: An estimate sends nothing, so this needs no key and no address.
_ANY_MODEL = Endpoint("any model", key="", url=None)


def describe(
    workspace: Workspace, llm: Llm, selected: set[str] | None, progress: Progress, use_cache: bool
) -> DescribeReport:
    library, project = _library(workspace, llm, dry_run=False), workspace.project_name
    store, dialect = workspace.store, workspace.target.type
    describer = Describer(store, project, dialect, llm, library, selected, not use_cache)
    return describer.describe(progress)


def estimate(workspace: Workspace, llm: Llm, selected: set[str] | None) -> Estimate:
    """With no model set, it is of what the first run with one would ask."""
    library = _library(workspace, llm, dry_run=True)
    project, dialect = workspace.project_name, workspace.target.type
    priced = llm._replace(endpoint=llm.endpoint or _ANY_MODEL)
    found = Describer(workspace.store, project, dialect, priced, library, selected).estimate()
    return found if llm.endpoint else found._replace(model=None)


def _library(workspace: Workspace, llm: Llm, dry_run: bool) -> Library:
    # Embeddings are of names, so they would give away what `hide_names` hides.
    offline = dry_run or llm.settings.hide_names
    store, folder = workspace.store, workspace.project.directory
    settings = workspace.settings.glossary
    warnings = [] if dry_run else pull_terms(settings.catalogs, store)
    pulled = kept_terms(settings.catalogs, store)
    library = open_library(settings, folder, None if offline else store, pulled)
    library.warnings += warnings
    return library


def selected_nodes(
    workspace: Workspace, select: Sequence[str], exclude: Sequence[str]
) -> set[str] | None:
    """dbt itself reads the selectors, so that each means what it means there."""
    if not select and not exclude:
        return None
    project = workspace.project
    flags = [word for each in select for word in ("--select", each)]
    flags += [word for each in exclude for word in ("--exclude", each)]
    flags += ["--output", "json", "--output-keys", "unique_id", "--quiet"]
    with tempfile.TemporaryDirectory() as folder:
        flags += ["--target-path", folder, "--log-path", folder, "--log-format", "text"]
        try:
            listed = run_dbt(project, "ls", *flags, *vars_of_last_run(project))
        except LineageError as error:
            raise InputError(str(error)) from None
    lines = (line for line in listed.splitlines() if line.startswith('{"unique_id"'))
    if not (selected := {json.loads(line)["unique_id"] for line in lines}):
        raise InputError("The selection matches nothing in the project. Try it with `dbt ls`.")
    return selected
