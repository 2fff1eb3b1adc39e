# These test the package and not a user's data, so they are off unless tests/package/ sets the var.
unit_tests:
  - name: syncs_without_ids_are_split_by_their_starts_and_ends
    model: lineage__sync_runs
    config: &on_request
      enabled: "{{ var('fivetran_lineage_unit_tests', false) | as_bool }}"
    given:
      - input: ref('int_fivetran_lineage__log')
        format: sql
        rows: |
          select
              id as log_id, cast('2026-03-01 ' || clock as timestamp) as logged_at, 'c' as connection_id,
              cast(null as text) as sync_id, event_name, status, cast(null as text) as reason,
              operation, row_count
          from (values
              ('1', '00:00:05', 'sync_end', 'SUCCESSFUL', null, null),
              ('2', '01:00:00', 'sync_start', null, null, null),
              ('3', '02:00:00', 'sync_start', null, null, null),
              ('4', '02:00:10', 'records_modified', null, 'UPDATED', 4),
              ('5', '02:00:30', 'sync_end', null, null, null),
              ('6', '02:00:31', 'status', 'RESCHEDULED', null, null),
              ('7', '03:00:00', 'sync_end', null, null, null)
          ) as events (id, clock, event_name, status, operation, row_count)
      - &connections
        input: ref('stg_fivetran_lineage__connections')
        format: sql
        rows: |
          select 'c' as connection_id, 'shop' as connection_name, 'postgres' as source_system,
              'prod' as destination_id, false as is_deleted
    expect:
      rows:
        - {status: SUCCESSFUL, duration_seconds: null, rows_updated: null}
        - {status: INCOMPLETE, duration_seconds: null, rows_updated: null}
        - {status: RESCHEDULED, duration_seconds: 30, rows_updated: 4}
        - {status: UNKNOWN, duration_seconds: null, rows_updated: null}

  - name: repeats_merge_but_a_change_made_again_does_not
    model: int_fivetran_lineage__platform_changes
    config: *on_request
    given:
      - input: ref('int_fivetran_lineage__change_reports')
        format: sql
        rows: |
          select
              cast(at_time as timestamp) as detected_at, change_type, destination_column, reported_by,
              blank as connection_id, blank as source_schema, blank as source_table, blank as source_column,
              blank as destination_schema, blank as destination_table, blank as data_type, blank as detail
          from (values
              ('2026-03-01 00:00:00', 'column_added', 'a', 'log'),
              ('2026-03-01 00:05:00', 'column_added', 'A', 'change_event'),
              ('2026-03-01 01:00:00', 'column_dropped', 'a', 'log'),
              ('2026-03-01 02:00:00', 'column_added', 'a', 'log'),
              ('2026-03-09 00:00:00', 'column_added', 'a', 'log')
          ) as reports (at_time, change_type, destination_column, reported_by)
          cross join (select cast(null as text) as blank) as blanks
      - input: ref('int_fivetran_lineage__account')
        rows: []
      - input: ref('int_fivetran_lineage__config_actors')
        format: sql
        rows: |
          select '' as connection_id, cast(null as timestamp) as logged_at, '' as user_id, '' as changed_via
          where false
      - input: ref('stg_fivetran_lineage__audit_trail')
        format: sql
        rows: |
          select '' as audit_id, cast(null as timestamp) as captured_at, '' as connection_id,
              '' as change_type, '' as detail, '' as user_id, '' as changed_via
          where false
      - input: ref('stg_fivetran_lineage__users')
        format: sql
        rows: select '' as user_id, '' as user_name where false
      - *connections
    expect:
      rows:
        - {detected_at: "2026-03-01 00:00:00", change_type: column_added, reported_by: both}
        - {detected_at: "2026-03-01 01:00:00", change_type: column_dropped, reported_by: log}
        - {detected_at: "2026-03-01 02:00:00", change_type: column_added, reported_by: log}
        - {detected_at: "2026-03-09 00:00:00", change_type: column_added, reported_by: log}

  - name: with_no_known_home_only_an_uncontested_source_links
    model: int_fivetran_lineage__table_locations
    config: *on_request
    given:
      - input: ref('int_fivetran_lineage__destinations')
        format: sql
        rows: |
          select destination_id, cast(null as text) as database_name, 'undecided' as placed_by
          from (values ('us'), ('eu')) as destinations (destination_id)
      - input: ref('stg_fivetran_lineage__destination_tables')
        format: sql
        rows: |
          select * from (values
              ('1', 'us', 'crm', 'shared'),
              ('2', 'eu', 'crm', 'shared'),
              ('3', 'us', 'crm', 'declared'),
              ('4', 'eu', 'crm', 'undeclared')
          ) as landed (destination_table_id, destination_id, destination_schema, destination_table)
      - input: ref('int_fivetran_lineage__dbt_sources')
        format: sql
        rows: |
          select *, true as is_synced, false as is_synced_at_home
          from (values ('raw', 'crm', 'shared'), ('raw', 'CRM', 'Declared'))
              as sources (database_name, schema_name, table_name)
    expect:
      rows:
        - {destination_table_id: "1", destination_database: null, link_status: ambiguous}
        - {destination_table_id: "2", destination_database: null, link_status: ambiguous}
        - {destination_table_id: "3", destination_database: raw, link_status: dbt_source}
        - {destination_table_id: "4", destination_database: null, link_status: ambiguous}
