"""The demo on any warehouse, and its public models in a form that warehouses can be compared in."""

import re
import subprocess
import sys
from collections import Counter
from decimal import Decimal
from pathlib import Path

import yaml
from fivetran_lineage.dbt.runner import run_dbt
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.pipeline.demo import copy_demo
from fivetran_lineage.workspace.workspace import Workspace

from tests.support.cli import lineage
from tests.support.dbt_project import REPOSITORY
from tests.support.once import built_once

LINEAGE = Path(sys.executable).with_name("lineage")

#: What must differ: when we ran, a warehouse's own names for types, the SQL that dbt's macros
#: write for it, and the drafts that quote that SQL, with the ids that hash them.
_NOT_COMPARED = {"first_seen", "last_seen", "created_at", "description_id", "expression", "text"}
_OF_ONE_MODEL = {
    "lineage__columns": {"data_type"},
    "lineage__findings": {"masking_sql"},
    "lineage__audit_log": {"logged_at", "previous_hash", "entry_hash"},
}
#: Only Snowflake has object tags to write.
_ROWS_COMPARED = {"lineage__audit_log": """detail not like '{"to": "tags"%'"""}
#: A finding ends so on a warehouse that has masks, and whose masks we do not read.
_MASKS_UNREAD = " It is unknown whether a masking policy hides it."


def demo_on_duckdb(tmp_path_factory):
    """The folder in which `lineage demo` ran. What it printed is in printed.txt."""

    def build(folder):
        finished = subprocess.run([LINEAGE, "demo", folder], capture_output=True, encoding="utf-8")
        assert finished.returncode == 0, finished.stderr
        (folder / "printed.txt").write_text(finished.stdout)

    return built_once(tmp_path_factory, "my demo", build)


def fivetran_statements():
    """The SQL that stands in for Fivetran. The database must be called `demo`."""
    scripts = sorted((REPOSITORY / "examples" / "demo" / "fivetran").glob("*.sql"))
    pieces = (piece for script in scripts for piece in re.split(r";\s*\n", script.read_text()))
    return [piece for piece in pieces if piece.strip()]


def write_profile(folder, output):
    profile = {"target": "prod", "outputs": {"prod": {"schema": "analytics", **output}}}
    (folder / "profiles.yml").write_text(yaml.safe_dump({"demo": profile}))


def install_demo(folder, output):
    """Copies the demo, for a warehouse that a profile's `output` names."""
    project = copy_demo(folder)
    write_profile(folder, output)
    # The link that `dbt deps` would make, without the seconds that it takes.
    (folder / "dbt_packages").mkdir()
    (folder / "dbt_packages" / "fivetran_lineage").symlink_to(
        folder / "vendor" / "fivetran_lineage"
    )
    return project


def dbt(folder, *arguments):
    return run_dbt(find_project(folder, folder), *arguments)


def public_models(folder):
    """Each public model's rows, counted, with text in lower case."""
    with Workspace(find_project(folder, folder), read_only=True) as workspace:
        store, models = workspace.store, {}
        for name in sorted(n for n in workspace.layout.models if n.startswith("lineage__")):
            columns = {column.name.lower() for column in store.relation(name).columns}
            compared = sorted(columns - _NOT_COMPARED - _OF_ONE_MODEL.get(name, set()))
            rows = (
                tuple(zip(compared, map(_plain, row), strict=True))
                for row in store.select(name, compared, _ROWS_COMPARED.get(name, "true"))
            )
            models[name] = Counter(rows)
        return models


def diagnosis(folder):
    """Of a table whose suspects include a schema change, without the time of the build."""
    where = ["--project-dir", folder, "--profiles-dir", folder]
    found = lineage("diagnose", "dim_customers", *where, "--format", "json").json
    return {key: found[key] for key in ("failures", "stale", "anomalies", "incidents")}


def _plain(value):
    if isinstance(value, float | Decimal):
        return round(float(value), 4)
    if isinstance(value, str):  # The SQL in a finding quotes names as its warehouse does.
        return value.removesuffix(_MASKS_UNREAD).lower().replace("`", '"')
    return value
