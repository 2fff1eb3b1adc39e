"""Counts the statements of `lineage run` on the demo, and the rows that they read and write.

python -m benchmarks.statements
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import duckdb
from fivetran_lineage.warehouses.base import Row
from fivetran_lineage.warehouses.duckdb import DuckDB

from tests.support.cli import lineage


def edit_model(root: Path, edit: Callable[[str], str]) -> None:
    path = root / "target" / "manifest.json"
    manifest = json.loads(path.read_text())
    node = manifest["nodes"]["model.demo.monthly_revenue"]
    node |= {key: edit(node[key]) for key in ("raw_code", "compiled_code")}
    path.write_text(json.dumps(manifest))


def comment_on_column(root: Path) -> None:
    with duckdb.connect(root / "demo.duckdb") as connection:
        connection.execute("comment on column analytics.fct_orders.order_total is 'In euros.'")


CHANGES: dict[str, Callable[[Path], None]] = {
    "Nothing": lambda root: None,
    "A comment in a model's SQL": lambda root: edit_model(root, "-- By month.\n{}".format),
    "A comment on a column": comment_on_column,
    "A formula": lambda root: edit_model(root, lambda sql: sql.replace("sum(", "max(")),
}


def count_run(root: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    query, chunks = DuckDB.query, DuckDB.chunks

    def counted_query(warehouse: DuckDB, sql: str, *values: Any) -> list[Row]:
        rows = query(warehouse, sql, *values)
        if sql.startswith(("insert", "update", "delete")):
            counts.update(statements=1, written=rows[0][0])
        else:
            counts.update(statements=1, read=len(rows))
        return rows

    def counted_chunks(warehouse: DuckDB, sql: str) -> Iterator[list[Row]]:
        counts.update(statements=1)
        for rows in chunks(warehouse, sql):
            counts.update(read=len(rows))
            yield rows

    with patch.multiple(DuckDB, query=counted_query, chunks=counted_chunks):
        lineage("run", "--project-dir", root)
    return counts


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "demo")
        command: list[str | Path] = [Path(sys.executable).with_name("lineage"), "demo", root]
        subprocess.run(command, check=True, capture_output=True)
        print(f"| What changed | Statements | Rows read | Rows written |\n|{'---|' * 4}")
        for name, change in CHANGES.items():
            change(root)
            counts = count_run(root)
            print(f"| {name} | {counts['statements']} | {counts['read']:,} | {counts['written']} |")


if __name__ == "__main__":
    main()
