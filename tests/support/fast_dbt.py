"""Sends the dbt commands of a test process to warm_dbt.py, both the tests' and the product's.

A `lineage` in a process of its own, as in the demo's tests, starts dbt as it does for a user.
"""

import json
import signal
import subprocess
import sys
from pathlib import Path
from threading import Lock

from fivetran_lineage.dbt import runner as dbt_runner

from tests.support.dbt_project import DbtProject


class FastDbt:
    """Stands in for the module `subprocess` where dbt is started."""

    def __init__(self, folder):
        self.folder, self.server, self.lock = folder, None, Lock()

    def __getattr__(self, name):
        return getattr(subprocess, name)

    def run(self, command, *, cwd, env, timeout=None, **_):
        assert command[:3] == dbt_runner.COMMAND
        output = self.folder / "output.txt"
        request = {"arguments": command[3:], "cwd": cwd, "env": env, "timeout": timeout}
        with self.lock:
            self.server = self.server or self._start()
            print(json.dumps(request | {"output": output}, default=str), file=self.server.stdin)
            self.server.stdin.flush()
            code = int(self.server.stdout.readline())
            printed = output.read_text(encoding="utf-8", errors="replace")
        if code == -signal.SIGALRM:
            raise subprocess.TimeoutExpired(command, timeout, printed)
        return subprocess.CompletedProcess(command, code, printed)

    def stop(self):
        if self.server:
            self.server.communicate()

    def _start(self):
        (cache := self.folder / "cache").mkdir()
        return subprocess.Popen(
            # Without -P, the modules in this folder would hide libraries of the same name.
            [sys.executable, "-P", Path(__file__).with_name("warm_dbt.py"), cache],
            cwd=DbtProject(self.folder / "project").root,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
