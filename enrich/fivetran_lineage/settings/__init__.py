"""The settings in lineage.yml."""
