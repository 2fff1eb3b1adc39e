version: 2

# Most of these are ephemeral. macros/parts.sql says which of them are stored, and where.
models:
  - name: int_fivetran_lineage__account
    description: The stored rows of connections, destinations, config_changes and landed_tables.
  - name: int_fivetran_lineage__activity
    description: The stored rows of platform_changes, table_costs, table_days and log_problems.
  - name: int_fivetran_lineage__dbt_sources
    description: One row per dbt source table outside this package.
    columns:
      - name: unique_id
        data_tests: [unique]
  - name: int_fivetran_lineage__dbt_edges
    description: One row per dbt node and a parent of it, and one per source, outside this package.
    columns:
      - name: to_id
        data_tests: [not_null]
  - name: int_fivetran_lineage__connections
    description: One row per connection, for the `lineage` command.
    columns:
      - name: connection_id
        data_tests: [unique]
  - name: int_fivetran_lineage__destinations
    description: >
      One row per destination. `placed_by` is `var` if the var names its database, `home` if it wrote
      the Platform schema, `other` if it did not, and `undecided` if it may have.
    columns:
      - name: destination_id
        data_tests: [unique]
  - name: int_fivetran_lineage__table_locations
    description: >
      One row per landed table: the database that holds it, and whether a dbt source names it.
      `lineage sync` overrules it only where the REST API names the destination's database.
    columns:
      - name: destination_table_id
        data_tests: [unique]
  - name: int_fivetran_lineage__landed_tables
    description: >
      One row per landed table and a source table that feeds it, or one if none does.
      `is_superseded` marks a deleted connection's row where a live connection feeds the table.
    columns:
      - name: destination_schema
        data_tests: [not_null]
  - name: int_fivetran_lineage__config_changes
    description: >
      One row per logged switch of a `setting` (`hashed` or `disabled`) on a source schema, table or
      column, whether or not it ever landed.
    columns:
      - name: connection_id
        data_tests: [not_null]
  - name: int_fivetran_lineage__config_actors
    description: One row per connection and time at which its schema config changed, with who changed it and how.
  - name: int_fivetran_lineage__platform_edges
    description: The rows of lineage__fivetran_edges, as the Platform Connector's tables alone give them.
    columns:
      - name: connection_id
        data_tests: [not_null]
  - name: int_fivetran_lineage__log
    description: >
      The log events that this package reads, without exact repeats, and with the fields of
      message_data that it uses. A build parses only the days that have changed since the last one.
      `message` and `actor` can hold personal data, so no public model exposes them.
    columns:
      - name: logged_at
        data_tests: [not_null]
  - name: int_fivetran_lineage__logged_changes
    description: One row per log event that creates, alters or drops something in a destination.
    columns:
      - name: change_type
        data_tests: [not_null]
  - name: int_fivetran_lineage__detected_changes
    description: One row per change event, with the names of its schema, table and column.
    columns:
      - name: change_type
        data_tests: [not_null]
  - name: int_fivetran_lineage__platform_changes
    description: The rows of lineage__schema_changes, as the Platform Connector's tables give them.
    columns:
      - name: change_id
        data_tests: [unique]
  - name: int_fivetran_lineage__change_reports
    description: Every report of a schema change, repeats included, with landed names where known.
    columns:
      - name: detected_at
        data_tests: [not_null]
  - name: int_fivetran_lineage__table_costs
    description: The rows of lineage__cost, before each table is placed in the warehouse.
    columns:
      - name: paid_mar
        data_tests: [not_null]
  - name: int_fivetran_lineage__table_days
    description: >
      The rows that each table got on each day, and its longest write, for `lineage diagnose`.
      Events that name no schema have a row of their own.
    columns:
      - name: sync_day
        data_tests: [not_null]
  - name: int_fivetran_lineage__log_problems
    description: >
      One row per error, warning or forced re-sync within a sync, for `lineage diagnose`. Like a
      sync's reason, `message` can quote an error from the source.
    columns:
      - name: logged_at
        data_tests: [not_null]
