"""The artifacts of a dbt Cloud job, from version 2 of its Administrative API."""

import re
from collections.abc import Iterator
from typing import Any

from fivetran_lineage.io.environment import read_secure_url, required
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.http import Http, HttpError

Json = dict[str, Any]

SUCCESS, ERROR = 10, 20
CREDENTIALS = "DBT_CLOUD_API_TOKEN, and that it may read the job's artifacts"
#: A step is named as in "Invoke dbt with `dbt build --select marts`".
_BUILDS = re.compile(r"\bdbt\s+(--\S+\s+)*(build|run|snapshot|seed|retry)(?![\w-])")
_COMPILES = re.compile(r"\bdbt\s+(--\S+\s+)*(compile|docs\s+generate)\b|generate docs", re.I)
_COMPILED = ("compiled", "compiled_code", "extra_ctes", "extra_ctes_injected")


class CloudJob:
    def __init__(self, job: str) -> None:
        what = "your account's access URL, as in https://ab123.us1.dbt.com"
        url = required("DBT_CLOUD_URL", what, read_secure_url("DBT_CLOUD_URL"))
        account = required("DBT_CLOUD_ACCOUNT_ID", "the account's number")
        if not (account + job).isdecimal():
            raise InputError("DBT_CLOUD_ACCOUNT_ID and the job's id must be numbers.")
        token = required("DBT_CLOUD_API_TOKEN", "a token that may read the job's artifacts")
        self._job, self._http = job, Http(f"{url}/api/v2/accounts/{account}", token)
        self._steps: dict[int, list[Json]] = {}

    def close(self) -> None:
        self._http.close()

    def last_runs(self) -> tuple[int, int]:
        """The ids of the last success, and of the last run that succeeded or failed."""
        success, failure = (self._latest(status) for status in (SUCCESS, ERROR))
        if not success:
            raise InputError(f"The dbt Cloud job {self._job} has never succeeded. Run it first.")
        return success, max(success, failure)

    def manifest(self, run: int) -> Json | None:
        """Each step compiles only what it selects, so earlier ones fill in what the last lacks."""
        manifests = self._artifacts(run, "manifest.json", _BUILDS, _COMPILES)
        if not (manifest := next(manifests, None)):
            return None
        nodes = (
            n for n in manifest["nodes"].values() if n["resource_type"] in ("model", "snapshot")
        )
        lacking = [node for node in nodes if not node.get("compiled_code")]
        while lacking and (earlier := next(manifests, None)):
            for node in lacking:
                compiled = earlier["nodes"].get(node["unique_id"], {})
                node |= {key: compiled[key] for key in _COMPILED if key in compiled}
            lacking = [node for node in lacking if not node.get("compiled_code")]
        return manifest

    def results(self, run: int) -> Json | None:
        """Of the steps that built something, and not of a test or of the docs after them."""
        last, *earlier = [*self._artifacts(run, "run_results.json", _BUILDS)] or [{}]
        for each in earlier:
            # One flag stands for all of the file, and must not vouch for a step that lacked it.
            if _is_full_refresh(each) or not _is_full_refresh(last):
                known = {result["unique_id"] for result in last["results"]}
                last["results"] += [r for r in each["results"] if r["unique_id"] not in known]
        return last or None

    def catalog(self, run: int) -> Json | None:
        return next(self._artifacts(run, "catalog.json", _COMPILES), None)

    def _latest(self, status: int) -> int:
        wanted = {"job_definition_id": self._job, "status": str(status), "order_by": "-id"}
        runs = self._http.get("/runs/", wanted | {"limit": "1"})["data"]
        return int(runs[0]["id"]) if runs else 0

    def _artifacts(self, run: int, name: str, *kinds: re.Pattern[str]) -> Iterator[Json]:
        """The last step's first. If no step is of these kinds, it is the API's own choice."""
        if run not in self._steps:
            found = self._http.get(f"/runs/{run}/", {"include_related": "run_steps"})
            self._steps[run] = found["data"].get("run_steps") or []
        ended = (step for step in self._steps[run] if step["status"] in (SUCCESS, ERROR))
        steps = [int(s["index"]) for s in ended if any(kind.search(s["name"]) for kind in kinds)]
        for query in [{"step": step} for step in sorted(steps, reverse=True)] or [{}]:
            try:
                # An artifact is served as a file, and is refused to one who asks for JSON.
                yield self._http.get(f"/runs/{run}/artifacts/{name}", query, accept="*/*")
            except HttpError as error:
                if error.status != 404:
                    raise


def _is_full_refresh(results: Json) -> bool:
    return bool((results.get("args") or {}).get("full_refresh"))
