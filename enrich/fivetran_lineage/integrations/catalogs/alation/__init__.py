"""Alation."""
