"""Atlan."""
