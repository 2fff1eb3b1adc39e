{% set in_order = 'over (partition by subject order by detected_at, content)' %}
{%- set of_change = 'over (partition by subject, change_number)' %}

with reports as (
    select
        connection_id,
        detected_at,
        -- Fivetran changes a type by way of a column `<name>-deprecated-<uuid>`, which it then drops.
        case when lower(destination_column) like '%-deprecated-%' then 'scratch_column' else change_type end
            as change_type,
        source_schema,
        source_table,
        source_column,
        destination_schema,
        destination_table,
        destination_column,
        data_type,
        case when change_type like '%altered' then detail end as detail,
        reported_by
    from {{ ref('int_fivetran_lineage__change_reports').render() }}
),

-- Changes that undo each other share an aspect, so that add, drop and add again stay three.
aspects as (
    select
        reports.*,
        case
            when change_type like '%added' or change_type in ('schema_dropped', 'table_dropped', 'column_dropped')
                then 'exists'
            when change_type like '%hashed' then 'hashed'
            when change_type like '%blocked' or change_type like '%abled' then 'synced'
            else change_type
        end as aspect
    from reports
),

subjects as (
    select
        aspects.*,
        {{ fivetran_lineage.row_key([
            'connection_id', 'aspect',
            'lower(destination_schema)', 'lower(destination_table)', 'lower(destination_column)',
            "case when aspect <> 'exists' or coalesce(destination_schema, destination_table) is null then "
                ~ fivetran_lineage.row_key(['source_schema', 'source_table', 'source_column']) ~ ' end'
        ]) }} as subject,
        change_type || coalesce(case when change_type like '%retyped' then upper(data_type) else detail end, '')
            as content
    from aspects
),

-- The log repeats itself, and the change tables report the same change at another time.
compared as (
    select
        subjects.*,
        case
            when lag(content) {{ in_order }} = content
                and lag(detected_at) {{ in_order }} >= {{ fivetran_lineage.hours_later('detected_at', -24) }}
                then 0
            else 1
        end as is_new
    from subjects
),

numbered as (
    select
        compared.*,
        sum(is_new) over (
            partition by subject order by detected_at, content, is_new desc rows unbounded preceding
        ) as change_number
    from compared
),

merged as (
    select
        numbered.*,
        min(detected_at) {{ of_change }} as first_detected_at,
        coalesce(
            max(case when source_table is null then data_type end) {{ of_change }},
            max(data_type) {{ of_change }}
        ) as known_data_type,
        min(reported_by) {{ of_change }} <> max(reported_by) {{ of_change }} as is_in_both,
        -- The report that says most: with source names, and spelled as in the metadata.
        row_number() over (
            partition by subject, change_number
            order by source_schema nulls last, source_table nulls last, source_column, reported_by, destination_column
        ) as choice
    from numbered
),

landed as (
    select
        connection_id,
        lower(destination_schema) as schema_key,
        lower(destination_table) as table_key,
        min(to_id) as table_id
    from {{ fivetran_lineage.stored_part('landed_tables') }} as landed_tables
    group by 1, 2, 3
),

changes as (
    select
        {{ fivetran_lineage.row_key(['merged.subject', 'merged.content', 'merged.first_detected_at']) }} as change_id,
        merged.connection_id,
        merged.first_detected_at as detected_at,
        merged.change_type,
        case
            when merged.destination_column is null then landed.table_id
            else {{ fivetran_lineage.column_id_sql('landed.table_id', 'merged.destination_column') }}
        end as subject_id,
        merged.source_schema,
        merged.source_table,
        merged.source_column,
        merged.destination_schema,
        merged.destination_table,
        merged.destination_column,
        merged.known_data_type as data_type,
        merged.detail,
        case when merged.is_in_both then 'both' else merged.reported_by end as reported_by,
        actors.user_id as changed_by_id,
        actors.changed_via
    from merged
    left join landed
        on merged.connection_id = landed.connection_id
        and lower(merged.destination_schema) = landed.schema_key
        and lower(merged.destination_table) = landed.table_key
    left join {{ ref('int_fivetran_lineage__config_actors').render() }} as actors
        on merged.connection_id = actors.connection_id
        and merged.first_detected_at = actors.logged_at
        and merged.aspect in ('hashed', 'synced')
    where merged.choice = 1

    union all

    -- Each is one action, so two edits in a day stay two.
    select
        {{ fivetran_lineage.row_key([
            'audit_id', 'captured_at', 'connection_id', 'change_type', 'detail', 'user_id', 'changed_via'
        ]) }},
        connection_id,
        captured_at,
        change_type,
        {%- for _ in range(8) %}
        {{ fivetran_lineage.as_type('null') }},
        {%- endfor %}
        detail,
        'audit_trail',
        user_id,
        changed_via
    from {{ ref('stg_fivetran_lineage__audit_trail').render() }}
)

select
    changes.*,
    coalesce(connections.connection_name, changes.connection_id) as connection_name,
    coalesce(users.user_name, changes.changed_by_id) as changed_by,
    cast('platform' as {{ fivetran_lineage.type_name('text') }}) as evidence
from changes
left join {{ ref('stg_fivetran_lineage__connections').render() }} as connections
    on changes.connection_id = connections.connection_id
left join {{ ref('stg_fivetran_lineage__users').render() }} as users
    on changes.changed_by_id = users.user_id
