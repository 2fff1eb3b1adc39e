"""Has a vendor's own SDK judge what we send or mock. `make test-vendors` runs these tests.

The SDKs are large and conflict, so each gets an environment of its own, from
tests/vendors/NAME/requirements.txt. Beside that, judge.py reads JSON and prints JSON.
"""

import json
import os
import subprocess
import sys

import pytest

from tests.support.dbt_project import REPOSITORY

needs_vendors = pytest.mark.skipif(
    not os.environ.get("LINEAGE_TEST_VENDORS"), reason="`make test-vendors` runs it"
)
_QUIET = {"DO_NOT_TRACK": "1", "DATAHUB_TELEMETRY_ENABLED": "false"}


def judge(name, document):
    script = REPOSITORY / "tests" / "vendors" / name / "judge.py"
    done = subprocess.run(
        [_python(name), script],
        input=json.dumps(document),
        capture_output=True,
        encoding="utf-8",
        env={key: value for key, value in os.environ.items() if key != "PYTHONPATH"} | _QUIET,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def _python(name):
    wanted = REPOSITORY / "tests" / "vendors" / name / "requirements.txt"
    folder = REPOSITORY / ".venv-vendors" / name
    installed = folder / "installed.txt"
    if not installed.exists() or installed.read_text() != wanted.read_text():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        uv = os.environ.get("UV")
        pip = [uv, "pip", "install", "--python", folder] if uv else [folder / "bin/pip", "install"]
        subprocess.run([*pip, "--quiet", "-r", wanted], check=True)
        installed.write_text(wanted.read_text())
    return folder / "bin" / "python"
