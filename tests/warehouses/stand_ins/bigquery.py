"""Starts the stand-in for BigQuery, which runs in an environment of its own."""

import subprocess
from collections.abc import Sequence
from contextlib import contextmanager
from pathlib import Path

import httpx

_HERE = Path(__file__).parent
_PYTHON = _HERE.parents[2] / ".venv-bigquery" / "bin" / "python"


class StandIn:
    def __init__(self, port):
        self._address = f"http://127.0.0.1:{port}"
        self.statements = _Statements(self)
        self.output = {
            "type": "bigquery",
            "method": "oauth-secrets",
            "token": "not-a-real-token",
            "project": "demo",
            "location": "US",
            "api_endpoint": self._address,
            "threads": 2,
        }

    def control(self, **body):
        """See `Api.control` in bigquery_server.py."""
        return httpx.post(f"{self._address}/control", json=body, timeout=60, trust_env=False).json()


class _Statements(Sequence):
    """Each query so far, and each load and patch as `load project:dataset.table` and `patch …`."""

    def __init__(self, stand_in):
        self._get = lambda: stand_in.control(get=["statements"])["statements"]

    def __len__(self):
        return len(self._get())

    def __getitem__(self, index):
        return self._get()[index]


@contextmanager
def running(folder):
    command = [_PYTHON, _HERE / "bigquery_server.py"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield StandIn(int(server.stdout.readline()))
        finally:
            server.kill()
