name: fivetran_lineage
version: "0.2.0"
config-version: 2
require-dbt-version: [">=1.10.8", "<3.0.0"]

# Only the lineage__ models are promised, so only they can be ref()'d from outside the package.
restrict-access: true

test-paths: ["tests/dbt"]

# Vars, all optional (docs/reference/fivetran.md). Their defaults live in macros/platform/settings.sql.
#   fivetran_platform_database      database of the Platform Connector's schema
#   fivetran_platform_schema        that schema
#   fivetran_destination_databases  destination id -> database, or null for another warehouse
# Several projects share one store by these (docs/reference/projects.md):
#   fivetran_lineage_store_database, fivetran_lineage_store_schema

models:
  fivetran_lineage:
    +access: public
    +schema: lineage
    +materialized: view
    +tags: fivetran_lineage
    # A root project's `+materialized: incremental` overrides ours, and would append every row
    # again. The hook covers a root that also sets `+full_refresh: false`: hooks add up.
    +full_refresh: true
    +pre-hook: "{{ fivetran_lineage.clear_if_incremental() }}"
    # No view of ours reads Fivetran's tables. On Postgres it would block Fivetran's own DDL, and
    # on DuckDB it would fail wherever the Platform database is not attached.
    staging:
      +access: protected
      +materialized: ephemeral
    intermediate:
      +access: protected
      +materialized: ephemeral
      # BigQuery plans a CTE again for each use, and refuses a plan that is too large.
      int_fivetran_lineage__destinations: &stored_on_bigquery
        +materialized: "{{ 'table' if target.type == 'bigquery' else 'ephemeral' }}"
      int_fivetran_lineage__table_locations: *stored_on_bigquery
      int_fivetran_lineage__detected_changes: *stored_on_bigquery

data_tests:
  fivetran_lineage:
    # An oddity in Fivetran's metadata must not stop a user's build.
    +severity: warn
    # Most tests check the package and not a user's set-up. The others turn themselves on.
    +enabled: false
