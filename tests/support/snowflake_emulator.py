"""Starts the emulator on loopback, and steers it."""

import re
import socket
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import snowflake.connector
import yaml
from fivetran_lineage.warehouses.connect import connect
from fivetran_lineage.warehouses.profiles import Target

from tests.support.dbt_project import REPOSITORY

PASSWORD = "sf-s3cret"


def find_python():
    """fakesnow pins its own sqlglot, so `make test` gives it an environment of its own."""
    python = REPOSITORY / ".venv-fakesnow" / "bin" / "python"
    return python if python.exists() else None


class Emulator:
    def __init__(self, port):
        self.port = port
        self._client = httpx.Client(
            base_url=f"http://127.0.0.1:{port}", timeout=None, trust_env=False
        )

    def output(self, **changes):
        """A dbt profile's target. None leaves a setting out."""
        settings = {
            "type": "snowflake",
            "account": "fakesnow",
            "host": "127.0.0.1",
            "port": self.port,
            "protocol": "http",
            "platform_detection_timeout_seconds": 0,
            "user": "dbt",
            "password": PASSWORD,
            "role": "transformer",
            "warehouse": "transforming",
            "database": "demo",
            "schema": "analytics",
            "threads": 1,
        }
        return {name: value for name, value in (settings | changes).items() if value is not None}

    def control(self, do, **arguments):
        """Calls a method of the server's `State`."""
        return self._client.post("/control", json={"do": do, **arguments}).raise_for_status().json()

    def configure(self, **settings):
        self.control("configure", **settings)

    def take_statements(self):
        """Those that arrived since the last call, one for each round trip."""
        return self.control("take_statements")

    def comments(self):
        """By dotted name, as Snowflake spells it."""
        return self.control("comments")

    def tags(self):
        return self.control("tags")

    def run(self, *statements, role="accountadmin"):
        """As a person would. Returns the rows of the last statement."""
        options = self.output(role=role, type=None, threads=None)
        with closing(snowflake.connector.connect(**options)) as connection:
            return [connection.cursor().execute(sql).fetchall() for sql in statements][-1]

    def refusal(self, statement, role="transformer"):
        """The number of the error that it meets, if any."""
        try:
            self.run(statement, role=role)
        except snowflake.connector.ProgrammingError as error:
            return error.errno
        return None


@contextmanager
def running_emulator(python):
    # Requests queue at the socket until the server is up, and fail if it dies.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port, descriptor = listener.getsockname()[1], listener.fileno()
        process = subprocess.Popen(
            [python, "-m", "tests.support.snowflake_server", str(descriptor)],
            cwd=REPOSITORY,
            pass_fds=[descriptor],
        )
    try:
        yield Emulator(port)
    finally:
        process.terminate()
        process.wait()


def use_profile(output):
    """Writes the profile of the project in the working directory."""
    profile = {"target": "prod", "outputs": {"prod": output}}
    Path("profiles.yml").write_text(yaml.safe_dump({"demo": profile}))


def open_warehouse(output, project_dir=None):
    return closing(connect(Target("demo", "dev", output), project_dir or Path.cwd()))


def ddl(statements):
    return [sql for sql in statements if re.match(r"\s*(alter|create|drop|comment)\b", sql, re.I)]
