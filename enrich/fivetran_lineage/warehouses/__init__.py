"""dbt's profiles, and one file for each warehouse."""
