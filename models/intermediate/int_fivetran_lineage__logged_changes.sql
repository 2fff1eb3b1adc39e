with events as (
    select
        connection_id,
        logged_at,
        event_name,
        upper(event_type) as alteration,
        schema_name as destination_schema,
        table_name as destination_table,
        properties
    from {{ ref('int_fivetran_lineage__log').render() }}
    where event_name in ('create_schema', 'create_table', 'alter_table', 'drop_table')
),

parsed as (
    select
        events.*,
        {{ fivetran_lineage.json_text('properties', ['columnName', 'column_name']) }} as destination_column,
        {{ fivetran_lineage.json_text('properties', ['dataType', 'data_type']) }} as data_type
    from events
),

-- `alter_table` may not name its schema. It is filled in only where one schema has such a table.
sole_schemas as (
    select connection_id, lower(destination_table) as table_key, min(destination_schema) as destination_schema
    from (
        select connection_id, destination_schema, destination_table from events
        union all
        select connection_id, destination_schema, destination_table
        from {{ fivetran_lineage.stored_part('landed_tables') }} as landed_tables
    ) as known
    group by 1, 2
    having count(distinct lower(known.destination_schema)) = 1
)

select
    parsed.connection_id,
    parsed.logged_at as detected_at,
    case
        when event_name = 'create_schema' then 'schema_added'
        when event_name = 'create_table' then 'table_added'
        when event_name = 'drop_table' then 'table_dropped'
        when destination_column is null then 'table_altered'
        when alteration = 'ADD_COLUMN' then 'column_added'
        when alteration = 'DROP_COLUMN' then 'column_dropped'
        when alteration like '%TYPE%' then 'column_retyped'
        else 'column_altered'
    end as change_type,
    coalesce(parsed.destination_schema, sole_schemas.destination_schema) as destination_schema,
    parsed.destination_table,
    parsed.destination_column,
    parsed.data_type,
    parsed.alteration as detail
from parsed
left join sole_schemas
    on parsed.connection_id = sole_schemas.connection_id
    and lower(parsed.destination_table) = sole_schemas.table_key
