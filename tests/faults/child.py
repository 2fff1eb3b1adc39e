"""Runs `lineage` in a process of its own, so that it can really die."""

import logging
import os
import signal
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

from fivetran_lineage.cli.main import main

from tests.support.cli import Result

STOPPED = "Error: Stopped. Nothing is lost: run it again to finish."
#: A child that hangs is ended, so that its test fails and the suite goes on.
_PATIENCE_SECONDS = 180


class Child:
    """A fork, since a new interpreter would spend a second on imports.

    `prepare` runs in the child, before the command.
    """

    def __init__(self, *arguments, prepare=lambda: None):
        self._folder = tempfile.TemporaryDirectory()
        self._out, self._err = (Path(self._folder.name, name) for name in ("out", "err"))
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self.pid = os.fork()  # It warns of threads, which are the idle mock servers.
        if not self.pid:
            os._exit(self._run(arguments, prepare))

    def _run(self, arguments, prepare):
        try:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            signal.alarm(_PATIENCE_SECONDS)
            sys.stdout, sys.stderr = self._out.open("w", 1), self._err.open("w", 1)
            logging.root.handlers.clear()  # pytest's would keep warnings from standard error.
            sys.argv = ["lineage", *map(str, arguments)]
            prepare()
            main()
        except SystemExit as exit:
            return exit.code or 0
        except BaseException:
            traceback.print_exc()
            return 70
        return 0

    def has_ended(self):
        return bool(os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))

    def until_it_says(self, words):
        while not (self._err.exists() and words in self._err.read_text()):
            assert not self.has_ended(), self.wait()
            time.sleep(0.02)

    def wait(self):
        """The code is minus the signal, if one ended it."""
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        with self._folder:
            result = Result(code, self._out.read_text(), self._err.read_text())
        assert "Traceback" not in result.err, result.err
        return result
