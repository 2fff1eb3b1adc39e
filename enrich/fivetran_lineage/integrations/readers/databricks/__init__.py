"""Databricks: Workflows jobs, and exports of Unity Catalog's lineage tables."""
