"""Writes approved descriptions into the YAML files of the root dbt project."""
