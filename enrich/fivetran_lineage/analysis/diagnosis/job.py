"""`lineage diagnose`: gathers dbt's last build and any incident for the analysis."""

from pathlib import Path

from fivetran_lineage.analysis.diagnosis import diagnose as analysis
from fivetran_lineage.analysis.diagnosis.findings import Diagnosis
from fivetran_lineage.analysis.prose import Warn, summary
from fivetran_lineage.dbt.run_results import Run, read_run
from fivetran_lineage.integrations.readers.incidents import parse_incidents
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_json
from fivetran_lineage.workspace.workspace import Workspace

_TASK = "what failed in a data pipeline, the likely causes, what is stale, and what to do"


def diagnose(
    workspace: Workspace, name: str | None, incident: Path | None, run_results: Path | None
) -> Diagnosis:
    incidents = parse_incidents(read_json(incident)) if incident else []
    notes = [f"No check in {incident} failed."] if incident and not incidents else []
    run = last_run(workspace, run_results, notes)
    found = analysis.diagnose(workspace.records, run, incidents, name)
    found.notes += notes
    return found


def summary_of(workspace: Workspace, found: Diagnosis, warn: Warn) -> str | None:
    if not (found.failures or found.stale or found.anomalies or found.incidents):
        return None
    return summary(workspace, _TASK, "diagnosis", analysis.facts_for_prose(found), warn)


def last_run(workspace: Workspace, given: Path | None, notes: list[str]) -> Run | None:
    """Fivetran's half stands without it, so only a file that was asked for has to be readable."""
    path = given or workspace.project.target_dir / "run_results.json"
    try:
        run = read_run(path)
    except InputError as error:
        if given:
            raise
        problem = str(error) if path.exists() else f"There is no {path}."
    else:
        if run.built_nothing:
            problem = f"{path} is from `dbt {run.command.replace('generate', 'docs generate')}`."
        elif run.target not in (None, workspace.target.name):
            problem = f"{path} was written for the target '{run.target}'."
        else:
            return run
    notes.append(f"{problem} The diagnosis therefore leaves out dbt's last build.")
    return None
