"""A real Postgres server of the tests' own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg2

PASSWORD = "pg-s3cret"


def find_binaries():
    on_path = shutil.which("initdb")
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return Path(on_path or debian[-1]).resolve().parent if on_path or debian else None


class Server:
    def __init__(self, port, binaries):
        self.port, self._binaries = port, binaries

    def output(self, user="owner"):
        """A dbt profile's target."""
        place = {"host": "127.0.0.1", "port": self.port, "dbname": "demo"}
        return {"type": "postgres", **place, "user": user, "pass": PASSWORD, "threads": 4}

    def connect(self, database="demo"):
        connection = psycopg2.connect(
            host="127.0.0.1", port=self.port, user="owner", password=PASSWORD, dbname=database
        )
        connection.autocommit = True
        return closing(connection)

    def run(self, *statements, database="demo"):
        """Returns the rows of the last statement."""
        with self.connect(database) as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def copy_database(self, source, name):
        drop = f"drop database if exists {name} with (force)"
        self.run(drop, f"create database {name} template {source}", database="postgres")

    def client(self, program, *arguments):
        """Runs one of Postgres's own programs, such as pg_dump."""
        place = ["-h", "127.0.0.1", "-p", str(self.port), "-U", "owner"]
        command = [self._binaries / program, *place, *arguments]
        subprocess.run(command, env=os.environ | {"PGPASSWORD": PASSWORD}, check=True)


@contextmanager
def running_server(binaries, sign_in="scram-sha-256"):
    user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root.
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [binaries / program, "-D", folder / "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        (folder / "password").write_text(PASSWORD)
        run(
            "initdb",
            "-U",
            "owner",
            "--pwfile",
            "password",
            "-A",
            sign_in,
            "-E",
            "UTF8",
            "-N",
        )
        options = f"-h 127.0.0.1 -p {port} -k '' -F"
        run("pg_ctl", "start", "--wait", "-l", "log", "-o", options)
        try:
            yield Server(port, binaries)
        finally:
            run("pg_ctl", "stop", "--wait", "-m", "immediate")
