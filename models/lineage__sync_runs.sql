{{ config(materialized='table') }}

{%- set text = fivetran_lineage.type_name('text') %}
{%- set in_order = 'order by logged_at, step, log_id' %}

with events as (
    select
        log_id,
        logged_at,
        sync_id,
        coalesce(
            connection_id,
            case when sync_id is not null then max(connection_id) over (partition by sync_id) end
        ) as connection_id,
        event_name,
        case event_name when 'sync_start' then 1 when 'sync_end' then 3 else 2 end as step,
        status,
        reason,
        operation,
        row_count
    from {{ ref('int_fivetran_lineage__log').render() }}
    where event_name in ('sync_start', 'sync_end', 'status', 'records_modified')
),

-- An event with no sync id belongs to the connection's last start, unless that sync has ended.
started as (
    select
        events.*,
        sum(case when event_name = 'sync_start' then 1 else 0 end) over (
            partition by connection_id {{ in_order }} rows unbounded preceding
        ) as start_number
    from events
    where coalesce(connection_id, sync_id) is not null
),

ended as (
    select
        started.*,
        coalesce(sum(case when event_name = 'sync_end' then 1 else 0 end) over (
            partition by connection_id, start_number {{ in_order }}
            rows between unbounded preceding and 1 preceding
        ), 0) as ends_before
    from started
),

spans as (
    select
        ended.*,
        -- The old `status` event can follow the end of the sync that it describes.
        case when event_name = 'status' and ends_before > 0 then ends_before - 1 else ends_before end as span
    from ended
),

identified as (
    select
        spans.*,
        coalesce(sync_id, max(case when event_name = 'sync_start' then sync_id end) over (
            partition by connection_id, start_number, span
        )) as known_sync_id
    from spans
),

keyed as (
    select
        identified.*,
        coalesce(known_sync_id, cast(start_number as {{ text }}) || '.' || cast(span as {{ text }})) as sync_key
    from identified
),

-- The last `sync_end` that has a status gives the outcome, or else the last `status` event.
ranked as (
    select
        keyed.*,
        row_number() over (
            partition by connection_id, sync_key
            order by case when status is null then 1 else 0 end, step desc, logged_at desc, log_id desc, status
        ) = 1 and event_name in ('sync_end', 'status') as is_outcome
    from keyed
),

syncs as (
    select
        connection_id,
        sync_key,
        max(known_sync_id) as sync_id,
        min(logged_at) as first_event_at,
        min(case when event_name = 'sync_start' then logged_at end) as started_at,
        coalesce(
            max(case when event_name = 'sync_end' then logged_at end),
            max(case when is_outcome then logged_at end)
        ) as ended_at,
        max(case when is_outcome then status end) as status,
        max(case when is_outcome then reason end) as reason,
        {%- for operation, name in [('REPLACED_OR_INSERTED', 'written'), ('UPDATED', 'updated'), ('DELETED', 'deleted')] %}
        sum(row_count * case when operation = '{{ operation }}' then 1 else 0 end) as rows_{{ name }},
        {%- endfor %}
        sum(row_count) as rows_modified
    from ranked
    group by connection_id, sync_key
)

select
    {{ fivetran_lineage.row_key([
        'syncs.connection_id',
        'syncs.sync_id',
        'case when syncs.sync_id is null then syncs.first_event_at end'
    ]) }} as sync_run_id,
    syncs.sync_id,
    syncs.connection_id,
    coalesce(connections.connection_name, syncs.connection_id) as connection_name,
    coalesce(connections.source_system, 'fivetran') as source_system,
    connections.destination_id,
    coalesce(syncs.status, case when syncs.ended_at is null then 'INCOMPLETE' else 'UNKNOWN' end) as status,
    syncs.reason,
    syncs.started_at,
    syncs.ended_at,
    cast({{ fivetran_lineage.seconds_between('syncs.started_at', 'syncs.ended_at') }} as bigint) as duration_seconds,
    cast(syncs.rows_written as bigint) as rows_written,
    cast(syncs.rows_updated as bigint) as rows_updated,
    cast(syncs.rows_deleted as bigint) as rows_deleted,
    cast(syncs.rows_modified as bigint) as rows_modified
from syncs
left join {{ ref('stg_fivetran_lineage__connections').render() }} as connections
    on syncs.connection_id = connections.connection_id
