"""What the readers of ETL tools share."""
