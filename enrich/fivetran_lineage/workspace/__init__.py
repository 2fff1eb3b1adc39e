"""A dbt project with its warehouse and its store, opened for one command."""
