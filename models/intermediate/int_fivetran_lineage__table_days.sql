with events as (
    select *
    from {{ ref('int_fivetran_lineage__log').render() }}
    where event_name in ('records_modified', 'write_to_table_start', 'write_to_table_end')
),

-- A sync that runs past midnight counts wholly on the day that it ends.
dated as (
    select
        coalesce(events.connection_id, syncs.connection_id) as connection_id,
        cast(coalesce(syncs.ended_at, events.logged_at) as date) as sync_day,
        events.schema_name,
        events.table_name,
        events.event_name,
        events.logged_at,
        events.row_count,
        max(case when events.event_name = 'write_to_table_start' then events.logged_at end) over (
            partition by events.connection_id, events.sync_id, events.schema_name, events.table_name
            order by events.logged_at, events.event_name desc, events.log_id
            rows unbounded preceding
        ) as write_started_at
    from events
    left join (
        select sync_id, max(connection_id) as connection_id, max(ended_at) as ended_at
        from {{ ref('lineage__sync_runs').render() }}
        group by 1
    ) as syncs on events.sync_id = syncs.sync_id
    where events.table_name is not null
)

select
    connection_id,
    schema_name,
    table_name,
    sync_day,
    cast(sum(row_count) as bigint) as rows_modified,
    cast(max(case when event_name = 'write_to_table_end' then
        {{ fivetran_lineage.seconds_between('write_started_at', 'logged_at') }}
    end) as bigint) as longest_write_seconds
from dated
where connection_id is not null
group by 1, 2, 3, 4
