"""Opens the warehouse that a profile's target names."""

from pathlib import Path

from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.extras import needing_extra
from fivetran_lineage.warehouses.base import Warehouse
from fivetran_lineage.warehouses.profiles import Target


def connect(target: Target, project_dir: Path, read_only: bool = False) -> Warehouse:
    with needing_extra(target.type):
        return _open(target, project_dir, read_only)


def _open(target: Target, project_dir: Path, read_only: bool) -> Warehouse:
    if target.type == "duckdb":
        from fivetran_lineage.warehouses.duckdb import DuckDB

        return DuckDB(target, project_dir, read_only)
    if target.type == "postgres":
        from fivetran_lineage.warehouses.postgres import Postgres

        return Postgres(target)
    if target.type == "snowflake":
        from fivetran_lineage.warehouses.snowflake.warehouse import Snowflake

        return Snowflake(target, project_dir)
    if target.type == "bigquery":
        from fivetran_lineage.warehouses.bigquery.warehouse import BigQuery

        return BigQuery(target, project_dir)
    if target.type == "redshift":
        from fivetran_lineage.warehouses.redshift import Redshift

        return Redshift(target)
    if target.type == "databricks":
        from fivetran_lineage.warehouses.databricks.warehouse import Databricks

        return Databricks(target)
    raise InputError(
        f"The target '{target.name}' is of type '{target.type}', and the store needs Snowflake, "
        "BigQuery, Databricks, Redshift, Postgres or DuckDB. Without one, "
        "`lineage edges --manifest FILE --catalog FILE` traces the project."
    )
