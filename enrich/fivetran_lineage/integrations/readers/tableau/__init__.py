"""Tableau's workbooks and data sources, from their files or the Metadata API."""
