"""Databricks, with Unity Catalog."""
