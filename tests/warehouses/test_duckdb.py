"""The limit that we put on DuckDB's memory."""

from contextlib import closing

import duckdb
import pytest
from fivetran_lineage.warehouses import duckdb as ours
from fivetran_lineage.warehouses.base import WarehouseError
from fivetran_lineage.warehouses.profiles import Target

#: One list of 40 MB, which cannot be put on disk.
GREEDY = "select len(list(n)) from range(5000000) as numbers (n)"


@pytest.fixture
def warehouse(tmp_path, monkeypatch):
    monkeypatch.setattr(ours, "_MEMORY", "10MB")
    duckdb.connect(path := tmp_path / "small.duckdb").close()
    target = Target("shop", "dev", {"type": "duckdb", "path": str(path)})
    with closing(ours.DuckDB(target, tmp_path, read_only=False)) as opened:
        yield opened


@pytest.mark.parametrize("is_streamed", [False, True])
def test_a_query_that_runs_out_of_memory_gets_more(warehouse, is_streamed):
    rows = next(warehouse.chunks(GREEDY)) if is_streamed else warehouse.query(GREEDY)
    assert rows == [(5_000_000,)]


def test_one_in_a_transaction_fails_and_names_the_setting(warehouse):
    with pytest.raises(WarehouseError, match="memory_limit"), warehouse.transaction():
        warehouse.query(GREEDY)
