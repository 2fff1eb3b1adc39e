"""Manta's CSV export of nodes and edges."""
