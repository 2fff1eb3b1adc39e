{#- BigQuery has no `append`. Without a key, its `merge` does the same. #}
{{ config(
    materialized='incremental', incremental_strategy='merge' if target.type == 'bigquery' else 'append',
    on_schema_change='append_new_columns', full_refresh=false
) }}

{%- set text = fivetran_lineage.json_text %}
{%- set outcomes = "('sync_start', 'sync_end', 'status', 'records_modified')" %}
{%- set problems = "('error', 'warning', 'forced_resync_table', 'forced_resync_connector')" %}
{%- set ddl = "('create_schema', 'create_table', 'alter_table', 'drop_table')" %}
{%- set configs = "('change_schema_config', 'change_schema_config_via_api')" %}

-- `clear_if_incremental` has removed each day whose watermark moved, or all under `--full-refresh`.
with unread_days as (
    select * from ({{ fivetran_lineage.log_days() }}) as days
    {%- if is_incremental() %}
    where log_day not in (select distinct log_day from {{ this }})
    {%- endif %}
),

-- Id and time do not identify a row, so only a repeat of every field is dropped.
events as (
    select distinct
        id,
        time_stamp,
        connection_id,
        sync_id,
        lower(message_event) as event_name,
        message_data,
        unread_days.log_day,
        unread_days.watermark
    from ({{ fivetran_lineage.log_rows() }}) as dated
    inner join unread_days on dated.log_day = unread_days.log_day
),

-- Some payloads are a JSON string that holds the JSON.
unwrapped as (
    select
        events.*,
        case
            when ltrim(message_data) like '"%'
                then {{ fivetran_lineage.json_string('message_data') }}
            else message_data
        end as message_text
    from events
),

parsed as {{ 'materialized' if target.type == 'postgres' }} (
    select unwrapped.*, {{ fivetran_lineage.try_json('message_text') }} as payload
    from unwrapped
)

select
    id as log_id,
    time_stamp as logged_at,
    coalesce(connection_id, case when event_name in {{ configs }} then
        {{ text('payload', ['connectionId', 'connection_id', 'connectorId', 'connector_id']) }}
    end) as connection_id,
    sync_id,
    event_name,
    case when event_name in {{ outcomes }} then upper({{ text('payload', ['status']) }}) end as status,
    case when event_name in {{ outcomes }} then {{ text('payload', ['reason']) }} end as reason,
    case when event_name = 'records_modified' then
        upper({{ text('payload', ['operationType', 'operation_type']) }})
    end as operation,
    case when event_name = 'records_modified' then
        {{ fivetran_lineage.try_bigint(text('payload', ['count'])) }}
    end as row_count,
    {{ text('payload', ['schema']) }} as schema_name,
    case
        when event_name not in {{ ddl }} then {{ text('payload', ['table']) }}
        when event_name <> 'create_schema' then {{ text('payload', ['table', 'name']) }}
    end as table_name,
    case when event_name in {{ ddl }} or event_name in {{ problems }} then {{ text('payload', ['type']) }} end as event_type,
    case when event_name in {{ problems }} then
        left(coalesce(
            {{ text('payload', ['message', 'reason']) }},
            case when left(ltrim(message_text), 1) <> '{' then message_text end
        ), 2000)
    end as message,
    case when event_name = 'alter_table' or event_name in {{ configs }} then
        {{ fivetran_lineage.json_field('payload', ['properties']) }}
    end as properties,
    case when event_name in {{ configs }} then {{ text('payload', ['actor']) }} end as actor,
    log_day,
    watermark
from parsed
