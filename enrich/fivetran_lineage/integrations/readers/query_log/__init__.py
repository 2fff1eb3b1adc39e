"""Query logs: Snowflake's, live or exported, and exports of BigQuery's and Redshift's."""
