{# The rows of Fivetran's log that this package reads, each with its day. #}
{% macro log_rows() %}
    select
        *,
        coalesce(cast(time_stamp as date), cast('1970-01-01' as date)) as log_day
    from (
        {{ fivetran_lineage.platform_rows('log', {
            'id': 'text',
            'time_stamp': 'timestamp',
            'connection_id': 'text',
            'sync_id': 'text',
            'message_event': 'text',
            'message_data': 'text',
            '_fivetran_synced': 'timestamp'
        }) }}
    ) as log_rows
    where lower(message_event) in (
        'sync_start', 'sync_end', 'status', 'records_modified',
        'write_to_table_start', 'write_to_table_end',
        'error', 'warning', 'forced_resync_table', 'forced_resync_connector',
        'create_schema', 'create_table', 'alter_table', 'drop_table',
        'change_schema_config', 'change_schema_config_via_api'
    )
{% endmacro %}


{# Each day of the log, with a watermark that moves when one of its rows comes, goes or is synced again. #}
{% macro log_days() %}
    {%- set reader = [
        fivetran_lineage.package_version(), fivetran_lineage.platform_database(), fivetran_lineage.platform_schema()
    ] | join(' ') %}
    select
        log_day,
        {{ fivetran_lineage.row_key([fivetran_lineage.text_literal(reader), 'log_day', 'count(*)', 'max(_fivetran_synced)']) }}
            as watermark
    from ({{ fivetran_lineage.log_rows() }}) as dated
    group by log_day
{% endmacro %}
