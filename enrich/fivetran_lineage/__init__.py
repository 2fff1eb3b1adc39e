"""Column lineage from the source field through Fivetran and dbt."""

__version__ = "0.2.0"
