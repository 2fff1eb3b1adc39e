"""Runs a job of Collibra's Import API, and finds the commands that it refused."""

import json
from itertools import count

from fivetran_lineage.glossary.catalogs.collibra import ROOT, Api
from fivetran_lineage.integrations.catalogs.shared.catalog import finished
from fivetran_lineage.io.http import Paging
from fivetran_lineage.io.responses import Json

IMPORT = f"{ROOT}/import/json-job"
#: By default an import replaces all of an asset's relations of a type, and so another tool's too.
_FORM = {"fileName": "lineage.json", "continueOnError": "true", "relationsAction": "ADD_OR_IGNORE"}
_TRIED_ALONE, _PAGE = 20, 1_000


def run_import(api: Api, commands: list[Json]) -> dict[int, str]:
    """Why each command that was refused was, by its position."""
    if not commands:
        return {}
    file = ("lineage.json", json.dumps(commands).encode(), "application/json")
    id = api.ask("POST", IMPORT, data=_FORM, files={"file": file})["id"]
    job = finished(
        "Collibra",
        lambda: api.ask("GET", f"{ROOT}/jobs/{id}"),
        lambda job: job["state"] not in ("COMPLETED", "CANCELED", "ERROR"),
    )
    if job["state"] == "COMPLETED" and job["result"] == "SUCCESS":
        return {}
    reason = f"see import job {id}"
    is_partial = job.get("result") == "COMPLETED_WITH_ERROR" and len(commands) > 1
    suspects = _suspects(api, id, len(commands)) if is_partial else []
    refused = dict.fromkeys(suspects or range(len(commands)), reason)
    for position in suspects[:_TRIED_ALONE]:
        if not run_import(api, [commands[position]]):
            del refused[position]
    return refused


def _suspects(api: Api, job_id: str, size: int) -> list[int]:
    """The API does not say whether it counts commands from 0 or from 1, so both are suspected."""
    named: set[int] = set()
    paging = Paging()
    for offset in count(0, _PAGE):
        params = {"offset": offset, "limit": _PAGE}
        errors = api.ask("GET", f"{ROOT}/import/results/{job_id}/errors", params=params)["results"]
        paging.note(errors)
        for error in errors:
            if not (indices := (error.get("command") or {}).get("indices")):
                return []
            named.update(indices)
        if len(errors) < _PAGE:
            break
    return sorted({n for index in named for n in (index - 1, index) if 0 <= n < size})
