"""Metabase: its questions, models, metrics and dashboards."""
