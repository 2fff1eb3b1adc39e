"""Folders of SQL scripts, views and stored procedures."""
