version: 2

# A test on an ephemeral model reads Fivetran's table again, so the log and the change events, which
# can be huge, are tested in the models built on them. tests/dbt/ checks the lineage pairs.
models:
  - name: stg_fivetran_lineage__platform
    description: How many tables the Platform schema has. Compiling it reads that schema's catalog for the others.
  - name: stg_fivetran_lineage__connections
    description: One row per connection, deleted ones included.
    columns:
      - name: connection_id
        data_tests: [unique]
  - name: stg_fivetran_lineage__users
    description: One row per Fivetran user, deleted ones included. The email address only serves to match the log's actors.
  - name: stg_fivetran_lineage__audit_trail
    description: One row per audited change to a connection, without its old and new values.
  - name: stg_fivetran_lineage__source_schemas
    description: One row per schema at a source.
    columns:
      - name: source_schema_id
        data_tests: [unique]
  - name: stg_fivetran_lineage__source_tables
    description: One row per table at a source, with its schema's name.
    columns:
      - name: source_table_id
        data_tests: [unique]
  - name: stg_fivetran_lineage__source_columns
    description: One row per column at a source, with its table's and schema's names.
    columns:
      - name: source_column_id
        data_tests: [unique]
  - name: stg_fivetran_lineage__destination_schemas
    description: One row per landed schema, in any destination.
    columns:
      - name: destination_schema_id
        data_tests: [unique]
  - name: stg_fivetran_lineage__destination_tables
    description: One row per landed table, with its schema's name and its destination.
    columns:
      - name: destination_table_id
        data_tests: [unique]
  - name: stg_fivetran_lineage__destination_columns
    description: One row per landed column.
    columns:
      - name: destination_column_id
        data_tests: [unique]
  - name: stg_fivetran_lineage__table_lineage
    description: One row per source table and a table that it lands in.
    columns:
      - name: destination_table_id
        data_tests: [not_null]
  - name: stg_fivetran_lineage__column_lineage
    description: One row per source column and a column that it lands in.
    columns:
      - name: destination_column_id
        data_tests: [not_null]
  - name: stg_fivetran_lineage__change_events
    description: The six change-event tables as one.
    columns:
      - name: detected_at
        data_tests: [not_null]
  - name: stg_fivetran_lineage__mar
    description: Each day's new monthly active rows of each table, once each, with their month.
  - name: stg_fivetran_lineage__bills
    description: One row per destination and month that Fivetran billed, in dollars or in credits.
    columns:
      - name: destination_id
        data_tests: [not_null]
