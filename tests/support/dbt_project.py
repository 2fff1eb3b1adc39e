"""A user's dbt project in a temporary folder, with this package installed and a DuckDB file."""

import os
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import yaml
from fivetran_lineage.dbt.runner import COMMAND

REPOSITORY = Path(__file__).resolve().parents[2]


@cache
def _engine() -> duckdb.DuckDBPyConnection:
    """Attaching a file takes a fifth of the time that starting DuckDB does."""
    return duckdb.connect(config={"threads": 1})


class DbtProject:
    """The database is `warehouse` and the target schema `main`, so ours is `main_lineage`.

    `config` is merged into dbt_project.yml. Each name in `attach` is one more database.
    """

    def __init__(
        self, root: Path, config: Mapping[str, Any] | None = None, attach: Iterable[str] = ()
    ) -> None:
        self.root = root
        self.warehouse = root / "warehouse.duckdb"
        self.attached = {name: root / f"{name}.duckdb" for name in attach}
        output = {
            "type": "duckdb",
            "path": str(self.warehouse),
            "threads": 1,
            "attach": [{"path": str(path)} for path in self.attached.values()],
            # Not UTC, so that SQL which leans on the connection's time zone shows itself.
            "settings": {"TimeZone": "Asia/Tokyo"},
        }
        self.write("profiles.yml", {"shop": {"target": "dev", "outputs": {"dev": output}}})
        self.configure(config or {})
        self.write("packages.yml", {"packages": [{"local": str(REPOSITORY)}]})
        # The link that `dbt deps` would make, without the seconds that it takes.
        (root / "dbt_packages").mkdir()
        (root / "dbt_packages" / "fivetran_lineage").symlink_to(REPOSITORY)

    def configure(self, config: Mapping[str, Any]) -> None:
        self.write("dbt_project.yml", {"name": "shop", "profile": "shop", **config})

    def write(self, path: str, content: str | Mapping[str, Any]) -> None:
        """Write text as it is, and a mapping as YAML."""
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else yaml.safe_dump(dict(content))
        file.write_text(text, encoding="utf-8")

    def dbt(self, *arguments: str, succeeds: bool = True) -> str:
        """Run dbt, check how it ended, and return what it printed."""
        environment = {key: value for key, value in os.environ.items() if key[:4] != "DBT_"}
        result = subprocess.run(
            [*COMMAND, *arguments],
            cwd=self.root,
            env=environment | {"DO_NOT_TRACK": "1", "DBT_USE_COLORS": "false"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        assert (result.returncode == 0) == succeeds, result.stdout
        return result.stdout

    @contextmanager
    def connect(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """A connection that is closed afterwards, since DuckDB lets one process hold a file."""
        with _engine().cursor() as cursor, ExitStack() as detaching:
            for name, path in {self.warehouse.stem: self.warehouse, **self.attached}.items():
                quoted = str(path).replace("'", "''")
                cursor.execute(f"attach '{quoted}' as \"{name}\"")
                detaching.callback(cursor.execute, f'use memory; detach "{name}"')
            yield cursor.execute(f'use "{self.warehouse.stem}"')

    def execute(self, *statements: str) -> None:
        with self.connect() as connection:
            for statement in statements:
                connection.execute(statement)

    def query(self, sql: str) -> list[dict[str, Any]]:
        with self.connect() as connection:
            cursor = connection.execute(sql)
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    def rows(self, model: str, schema: str = "main_lineage") -> list[dict[str, Any]]:
        return self.query(f"select * from {schema}.{model} order by all")
