"""Looker: a LookML project on disk, and the dashboards and Looks of its API."""
