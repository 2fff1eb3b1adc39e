"""Where the prompts, the dbt package and the demo are: in the wheel, or in a checkout."""

from pathlib import Path


def bundled_root() -> Path:
    package = Path(__file__).resolve().parents[1]
    in_wheel = package / "bundle"
    return in_wheel if in_wheel.is_dir() else package.parents[1]
