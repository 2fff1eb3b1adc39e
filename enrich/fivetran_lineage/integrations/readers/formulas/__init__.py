"""What the formula languages of BI and ETL tools share."""
