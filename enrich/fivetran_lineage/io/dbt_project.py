"""Finds a dbt project and its files, with dbt's own defaults."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_yaml


@dataclass(frozen=True)
class Project:
    directory: Path
    profiles_dir: Path
    #: None leaves the choice to the profile.
    target: str | None
    config: dict[str, Any]

    @property
    def target_dir(self) -> Path:
        configured = dbt_env("TARGET_PATH") or self.config.get("target-path") or "target"
        return self.directory / str(configured)

    @property
    def manifest_path(self) -> Path:
        return self.target_dir / "manifest.json"

    def dbt_flags(self) -> list[str]:
        """The flags that point dbt at this same project and target."""
        flags = ["--project-dir", str(self.directory), "--profiles-dir", str(self.profiles_dir)]
        return [*flags, "--target", self.target] if self.target else flags


def dbt_env(name: str) -> str | None:
    """dbt 1.11 gave its variables a second prefix, which wins."""
    return os.environ.get(f"DBT_ENGINE_{name}") or os.environ.get(f"DBT_{name}")


def find_project(
    project_dir: Path | None = None, profiles_dir: Path | None = None, target: str | None = None
) -> Project:
    directory = Path(project_dir or dbt_env("PROJECT_DIR") or _enclosing_project())
    directory = directory.expanduser().resolve()
    if not (directory / "dbt_project.yml").is_file():
        raise InputError(
            f"There is no dbt_project.yml in {directory}. "
            "Run this in a dbt project, or pass --project-dir."
        )
    profiles = Path(profiles_dir or dbt_env("PROFILES_DIR") or _default_profiles_dir(directory))
    return Project(
        directory,
        profiles.expanduser().resolve(),
        target or dbt_env("TARGET"),
        read_yaml(directory / "dbt_project.yml"),
    )


def _enclosing_project() -> Path:
    here = Path.cwd()
    return next((d for d in (here, *here.parents) if (d / "dbt_project.yml").is_file()), here)


def _default_profiles_dir(project_dir: Path) -> Path:
    candidates = (project_dir, Path.cwd())
    return next((d for d in candidates if (d / "profiles.yml").is_file()), Path.home() / ".dbt")
