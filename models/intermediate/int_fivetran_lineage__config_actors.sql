with events as (
    select
        connection_id,
        logged_at,
        max(logged.actor) as actor,
        max(case when event_name = 'change_schema_config_via_api' then 'api' end) as changed_via
    from {{ ref('int_fivetran_lineage__log').render() }} as logged
    where event_name in ('change_schema_config', 'change_schema_config_via_api')
    group by connection_id, logged_at
    -- Two people in one instant: either could have made any of its switches.
    having count(distinct logged.actor) < 2
),

emails as (
    select email, min(user_id) as user_id
    from {{ ref('stg_fivetran_lineage__users').render() }}
    group by email
    having count(*) = 1
),

-- Until October 2025 the log named a user by email address, which must not be shown.
named as (
    select
        events.connection_id,
        events.logged_at,
        events.actor,
        case when lower(events.actor) = 'fivetran' then 'system' else events.changed_via end as changed_via,
        case
            when events.actor like '%@%' then emails.user_id
            when lower(events.actor) <> 'fivetran' then events.actor
        end as user_id
    from events
    left join emails on lower(events.actor) = emails.email
),

-- The audit trail shares no id with the log. It fills in if its edits within a minute agree.
audited as (
    select
        named.connection_id,
        named.logged_at,
        case when count(distinct coalesce(trail.user_id, '')) = 1 then max(trail.user_id) end as user_id,
        case when count(distinct trail.changed_via) = 1 then max(trail.changed_via) end as changed_via
    from named
    inner join {{ ref('stg_fivetran_lineage__audit_trail').render() }} as trail
        on named.connection_id = trail.connection_id
    where trail.change_type = 'connection_edited'
        and trail.captured_at >= {{ dbt.dateadd('minute', -1, 'named.logged_at') }}
        and trail.captured_at <= {{ dbt.dateadd('minute', 1, 'named.logged_at') }}
        and (named.actor is null or named.user_id = trail.user_id)
    group by named.connection_id, named.logged_at
)

select
    named.connection_id,
    named.logged_at,
    coalesce(named.user_id, audited.user_id) as user_id,
    coalesce(named.changed_via, audited.changed_via) as changed_via
from named
left join audited on named.connection_id = audited.connection_id and named.logged_at = audited.logged_at
