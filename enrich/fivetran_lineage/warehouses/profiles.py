"""Reads one target of profiles.yml as dbt does.

Importing dbt's own reader costs seconds, so the small Jinja context of that file is rebuilt here.
"""

import ast
import datetime
import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from fivetran_lineage.io.dbt_project import Project, dbt_env
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_yaml

_NATIVE_FILTER = re.compile(r"\|\s*as_(bool|number|native)\s*-?}}\s*$")
#: Each adapter's own word for a place, and dbt's.
_PLACES = {"dbname": "database", "project": "database", "catalog": "database", "dataset": "schema"}
_PLACES |= {key: key for key in ("type", "path", "database", "schema")}
_SECRET_KEY = re.compile(r"pass|token|secret|private_key$|key_id")


@dataclass(frozen=True)
class Target:
    profile: str
    name: str
    settings: dict[str, Any] = field(repr=False)

    @property
    def type(self) -> str:
        return str(self.settings.get("type"))

    @property
    def schema(self) -> str:
        return str(self.settings.get("schema") or self.settings.get("dataset") or "")

    def without_secrets(self, text: str) -> str:
        in_environment = [v for k, v in os.environ.items() if k.startswith("DBT_ENV_SECRET")]
        for secret in (*_secrets(self.settings), *in_environment):
            text = text.replace(secret, "*****") if secret else text
        return text


def read_target(project: Project) -> Target:
    name, profile = _read_profile(project)
    target = project.target or _render(profile.get("target", "default"), "target")
    outputs = profile.get("outputs")
    settings = _choose(outputs, target, f"The profile '{name}' has no target")
    return Target(name, target, _render(settings, target))


def target_names(project: Project) -> list[str]:
    return list(map(str, _read_profile(project)[1].get("outputs") or ()))


def read_place(project: Project, target: str) -> dict[str, str]:
    """Where another target builds. Its credentials are not rendered, since few people have them."""
    name, profile = _read_profile(project)
    settings = _choose(profile.get("outputs"), target, f"The profile '{name}' has no target")
    return {
        place: str(_render(settings[key], key))
        for key, place in _PLACES.items()
        if settings.get(key)
    }


def _read_profile(project: Project) -> tuple[str, dict[str, Any]]:
    path = project.profiles_dir / "profiles.yml"
    if not path.is_file():
        raise InputError(
            f"There is no profiles.yml in {project.profiles_dir}. "
            "Pass --profiles-dir, or set DBT_PROFILES_DIR."
        )
    name = dbt_env("PROFILE") or _render(project.config.get("profile"), "profile")
    if not name:
        raise InputError("dbt_project.yml names no profile. Add a `profile:` line to it.")
    return name, _choose(read_yaml(path), name, f"{path} has no profile")


def dbt_directory(target: Target, project_dir: Path) -> Path:
    """Where dbt was started, which is where a DuckDB profile's relative paths begin."""
    path = str(target.settings.get("path", ""))
    here, there = Path(path).resolve(), (project_dir / path).resolve()
    if here != there and here.is_file() and there.is_file():
        raise InputError(
            f"The profile's path could mean {here} or {there}, depending on where dbt was started. "
            "Make the path absolute, or run this in the project's folder."
        )
    return Path.cwd() if here.is_file() and not there.is_file() else project_dir


def _choose(options: object, name: object, complaint: str) -> dict[str, Any]:
    options = options if isinstance(options, dict) else {}
    chosen = None if isinstance(name, list | dict) else options.get(name)
    if not isinstance(chosen, dict):
        known = ", ".join(str(key) for key in options if key != name) or "none"
        raise InputError(f"{complaint} '{name}'. It has: {known}. Add it, or choose one of those.")
    return chosen


def _render(value: Any, key: str) -> Any:
    if isinstance(value, dict):
        return {name: _render(item, str(name)) for name, item in value.items()}
    if isinstance(value, list):
        return [_render(item, key) for item in value]
    if not isinstance(value, str) or not re.search(r"{[{%#]", value):
        return value
    try:
        text = _environment().from_string(value).render()
    except (jinja2.TemplateError, TypeError, ValueError, ArithmeticError, RecursionError):
        if key == "password":  # As in dbt: a password may only look like Jinja.
            return value
        raise InputError(f"The Jinja in the profile's `{key}` fails. Run `dbt debug`.") from None
    return _native(text) if _NATIVE_FILTER.search(value) else text


def _native(text: str) -> object:
    try:
        return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return {"true": True, "false": False}.get(text.lower(), text)


def _environment() -> jinja2.Environment:
    environment = SandboxedEnvironment(undefined=jinja2.StrictUndefined)
    environment.globals.update(
        env_var=_env_var,
        var=_var,
        fromjson=json.loads,
        tojson=json.dumps,
        modules={"datetime": datetime, "re": re},
    )
    for name in ("as_bool", "as_number", "as_native", "as_text"):
        environment.filters[name] = lambda value: value
    return environment


def _env_var(name: str, default: object = None) -> object:
    value = os.environ.get(name, default)
    if value is None:
        raise InputError(f"The profile needs the environment variable {name}. Set it.")
    return value


def _var(name: str, default: object = None) -> object:
    if default is None:
        raise InputError(
            f"The profile needs the dbt variable '{name}'. Give it a default, or use env_var."
        )
    return default


def _secrets(value: object, key: str = "") -> list[str]:
    if isinstance(value, dict):
        return [secret for name, item in value.items() for secret in _secrets(item, str(name))]
    if isinstance(value, list):
        return [secret for item in value for secret in _secrets(item, key)]
    return [str(value)] if value is not None and _SECRET_KEY.search(key) else []


def local_files(target: Target, project_dir: Path) -> list[Path]:
    """If the warehouse is one DuckDB file, that file and its log."""
    file = dbt_directory(target, project_dir) / Path(str(target.settings.get("path"))).expanduser()
    is_alone = target.type == "duckdb" and not target.settings.get("attach") and file.is_file()
    return [file, file.with_name(f"{file.name}.wal")] if is_alone else []
