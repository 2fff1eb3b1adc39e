"""A dbt project, read from its artifacts."""
