"""Collibra."""
