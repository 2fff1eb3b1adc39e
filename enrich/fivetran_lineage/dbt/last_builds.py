"""When dbt last replaced all rows of a relation, and with which SQL.

A manifest says only what is defined. What ran is in `target/run`, which dbt writes before it knows
the outcome. The outcome is in run_results.json until the next command, and in dbt's log after that.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from fivetran_lineage.dbt.manifest import Node, unquoted
from fivetran_lineage.dbt.run_results import Result, Run, read_run
from fivetran_lineage.io.dbt_project import Project, dbt_env
from fivetran_lineage.io.errors import InputError

_CREATE = re.compile(
    r"\bcreate\s+(?:(?!temp)\w+\s+){0,5}?(?:table|view)\s+(?:if\s+not\s+exists\s+)?"
    r'((?:"[^"]*"|[^\s("])+)',
    re.IGNORECASE,
)
_OUTCOME = re.compile(
    r" (OK|ERROR|PARTIALLY) (?:creat\w+ \w+ \w+ model|snapshot\w+) (.+?) \.*\s?\[", re.ASCII
)
#: A secret that was struck out, and a time or an id that differs with each of dbt's commands.
_VARYING = re.compile(
    r"\*{5}(?:'\n+)?|\b0{5}\b|\d{4}-\d\d-\d\d[\d:.+ TZ-]*|[0-9a-f]{8}(?:-[0-9a-f]{4,12}){4}"
)
_MORE_ROWS = re.compile(r"\b(?:union|join)\b", re.IGNORECASE)


class Build(NamedTuple):
    started_at: datetime
    #: The query, or the statement around it.
    sql: str
    #: None if nothing says.
    succeeded: bool | None

    def ran(self, query: str) -> bool:
        """Whether it ran this query, and not a longer one that only contains it."""
        first, *others = _VARYING.split(query.strip())
        start = self.sql.find(first)
        end = start + len(first)
        for piece in others:
            if (found := self.sql.find(piece, end)) < 0:
                return False
            end = found + len(piece)
        before, after = self.sql[:start].rstrip().lower(), self.sql[end:].lstrip()
        is_whole = (not before or before.endswith(("(", "as"))) and after[:1] in ("", ")", ";")
        return start >= 0 and is_whole and not _MORE_ROWS.search(before + after)


class Builds:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._found: dict[str, Build | None] = {}

    def last_whole(self, node: Node) -> Build | None:
        """None if dbt's last attempt only added rows, was for another target, or left no trace."""
        if node.unique_id not in self._found:
            self._found[node.unique_id] = self._from_results(node) or self._from_file(node)
        return self._found[node.unique_id]

    def _from_results(self, node: Node) -> Build | None:
        result = self._results.get(node.unique_id)
        if not self._run or not result or not result.started_at or result.status == "skipped":
            return None
        if result.relation_name != node.raw.get("relation_name") or result.sql is None:
            return None
        # A microbatch model has a file for each batch, so there the flag must tell.
        is_refreshed = node.config.get("full_refresh")
        is_refreshed = self._run.is_full_refresh if is_refreshed is None else is_refreshed
        is_whole = node.materialization in ("table", "view") or self._from_file(node)
        if is_whole or (node.materialization == "incremental" and is_refreshed):
            return Build(result.started_at, result.sql, result.status == "success")
        return None

    def _from_file(self, node: Node) -> Build | None:
        try:
            path = run_file(self._project, node)
            statement, written_at = path.read_text("utf-8", "replace"), _written_at(path)
        except OSError:
            return None
        if not any(_names(node, name) for name in _CREATE.findall(statement)):
            return None
        logged_at, outcomes = self._log
        place = f"{node.schema}.{node.identifier}"
        outcome = outcomes.get(f"{node.database}.{place}", outcomes.get(place))
        return Build(written_at, statement, outcome if logged_at >= written_at else None)

    @cached_property
    def _run(self) -> Run | None:
        with suppress(InputError):
            run = read_run(self._project.target_dir / "run_results.json")
            return None if run.built_nothing else run
        return None

    @cached_property
    def _results(self) -> dict[str, Result]:
        return {result.unique_id: result for result in self._run.results} if self._run else {}

    @cached_property
    def _log(self) -> tuple[datetime, dict[str, bool]]:
        """When it was last written, and whether each relation's last build succeeded."""
        folder = dbt_env("LOG_PATH") or self._project.config.get("log-path") or "logs"
        latest = self._project.directory / str(folder) / "dbt.log"
        logged_at, outcomes = datetime.min, dict[str, bool]()
        for path in (latest.with_name("dbt.log.1"), latest):
            with suppress(OSError):
                found = _OUTCOME.findall(path.read_text("utf-8", "replace"))
                outcomes |= {name: outcome == "OK" for outcome, name in found}
                logged_at = _written_at(path)
        return logged_at, outcomes


def run_file(project: Project, node: Node) -> Path:
    """Where dbt writes the statement that builds a node. One file may define several snapshots."""
    source = str(node.raw.get("original_file_path", "")).replace("\\", "/")
    own = str(node.raw.get("path") or source).replace("\\", "/")
    is_alone = PurePosixPath(source).name == PurePosixPath(own).name
    return project.target_dir / "run" / node.package / (source if is_alone else f"{source}/{own}")


def _names(node: Node, created: str) -> bool:
    """dbt builds a table under another name, and then renames it."""
    name = re.sub('["`]', "", created).lower().removesuffix("__dbt_tmp")
    parts = [unquoted(part).lower() for part in (node.database, node.schema, node.identifier)]
    return name in (".".join(parts), ".".join(parts[1:]))


def _written_at(path: Path) -> datetime:
    return datetime.fromtimestamp(path.stat().st_mtime, UTC).replace(tzinfo=None)
