-- A sync that retries can log one warning thousands of times.
select
    connection_id,
    sync_id,
    event_name,
    event_type as problem_type,
    message,
    max(events.logged_at) as logged_at,
    count(*) as times
from {{ ref('int_fivetran_lineage__log').render() }} as events
where event_name in ('error', 'warning', 'forced_resync_table', 'forced_resync_connector')
group by 1, 2, 3, 4, 5, case when sync_id is null then events.logged_at end
