with detected as (
    select * from {{ ref('int_fivetran_lineage__detected_changes').render() }}
),

at_source as (
    select
        connection_id, detected_at, change_type,
        schema_name as source_schema, table_name as source_table, column_name as source_column,
        data_type, detail, 'change_event' as reported_by
    from detected
    where side = 'source'
    union all
    select
        connection_id,
        logged_at,
        object_kind || case
            when setting = 'hashed' then case when is_on then '_hashed' else '_unhashed' end
            when object_kind = 'column' then case when is_on then '_blocked' else '_unblocked' end
            else case when is_on then '_disabled' else '_enabled' end
        end,
        source_schema, source_table, source_column, null, null, 'log'
    from {{ fivetran_lineage.stored_part('config_changes') }} as config_changes
),

landings as (
    select
        connection_id, source_schema, source_table, source_column,
        destination_schema, destination_table, destination_column
    from {{ ref('int_fivetran_lineage__platform_edges').render() }}
    where source_column is not null
    {{ fivetran_lineage.union_distinct() }}
    select connection_id, source_schema, source_table, null, destination_schema, destination_table, null
    from {{ fivetran_lineage.stored_part('landed_tables') }} as landed_tables
    where source_table is not null
    {{ fivetran_lineage.union_distinct() }}
    select connection_id, source_schema, null, null, destination_schema, null, null
    from {{ fivetran_lineage.stored_part('landed_tables') }} as landed_tables
    where source_schema is not null
)

select
    at_source.connection_id, at_source.detected_at, at_source.change_type,
    at_source.source_schema, at_source.source_table, at_source.source_column,
    landings.destination_schema, landings.destination_table, landings.destination_column,
    at_source.data_type, at_source.detail, at_source.reported_by
from at_source
left join landings
    on at_source.connection_id = landings.connection_id
    and coalesce(at_source.source_schema, '') = coalesce(landings.source_schema, '')
    and coalesce(at_source.source_table, '') = coalesce(landings.source_table, '')
    and coalesce(at_source.source_column, '') = coalesce(landings.source_column, '')
union all
select
    connection_id, detected_at, change_type, null, null, null,
    schema_name, table_name, column_name, data_type, detail, 'change_event'
from detected
where side = 'destination'
union all
select
    connection_id, detected_at, change_type, null, null, null,
    destination_schema, destination_table, destination_column, data_type, detail, 'log'
from {{ ref('int_fivetran_lineage__logged_changes').render() }}
