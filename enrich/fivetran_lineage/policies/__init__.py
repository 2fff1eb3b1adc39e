"""Checks the rules of lineage.yml against the graph."""
