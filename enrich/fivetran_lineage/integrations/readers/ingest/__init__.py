"""What the readers of `lineage ingest` share."""
