"""Reads dbt's run_results.json."""

from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_json
from fivetran_lineage.io.timestamps import parse_moment

#: These write results too, and call a model a success without having built it.
_BUILD_NOTHING = ("compile", "generate", "show", "run-operation", "list", "parse")


class Result(NamedTuple):
    unique_id: str
    status: str
    #: Can quote SQL, secrets and users' data.
    message: str | None = None
    relation_name: str | None = None
    sql: str | None = None
    #: When dbt began to run its SQL.
    started_at: datetime | None = None

    @property
    def failed(self) -> bool:
        return self.status in ("error", "fail", "runtime error", "partial success")


class Run(NamedTuple):
    command: str
    ended_at: datetime | None
    results: list[Result]
    #: Known only if it was given on dbt's command line.
    target: str | None = None
    is_full_refresh: bool = False

    @property
    def built_nothing(self) -> bool:
        return self.command in _BUILD_NOTHING


def read_run(path: Path) -> Run:
    raw = read_json(path)
    try:
        if "/run-results/" not in raw["metadata"]["dbt_schema_version"]:
            raise KeyError
        arguments = raw.get("args") or {}
        return Run(
            str(arguments.get("which") or "build"),
            parse_moment(raw["metadata"].get("generated_at")),
            [_result(each) for each in raw["results"]],
            arguments.get("target"),
            bool(arguments.get("full_refresh")),
        )
    except (KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is not dbt's run_results.json, or is damaged.") from None


def _result(raw: dict[str, Any]) -> Result:
    message = raw.get("message")
    starts = {step["name"]: step.get("started_at") for step in raw.get("timing") or []}
    return Result(
        str(raw["unique_id"]),
        raw["status"].lower(),
        str(message) if message else None,
        raw.get("relation_name"),
        raw.get("compiled_code"),
        parse_moment(starts.get("execute")),
    )
