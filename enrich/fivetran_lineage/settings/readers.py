"""The kinds of `lineage ingest`. The command's help lists them, so this imports nothing."""

#: Each with the evidence that its edges carry.
KINDS = {
    "airbyte": "api",
    "airflow": "etl",
    "census": "etl",
    "databricks": "query_log",
    "dbt-cloud": "sql",
    "hightouch": "etl",
    "informatica": "etl",
    "looker": "bi",
    "manta": "etl",
    "manual": "manual",
    "metabase": "bi",
    "openlineage": "etl",
    "powerbi": "bi",
    "query-log": "query_log",
    "sql": "sql",
    "tableau": "bi",
    "talend": "etl",
}
