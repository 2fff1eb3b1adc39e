"""Informatica PowerCenter's XML exports."""
