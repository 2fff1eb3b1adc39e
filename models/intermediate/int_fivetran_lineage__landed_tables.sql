-- Either lineage table can lag or be deselected, so both say which tables are paired.
with pairs as (
    select source_table_id, destination_table_id
    from {{ ref('stg_fivetran_lineage__table_lineage').render() }}
    {{ fivetran_lineage.union_distinct() }}
    select source_columns.source_table_id, destination_columns.destination_table_id
    from {{ ref('stg_fivetran_lineage__column_lineage').render() }} as column_lineage
    inner join {{ ref('stg_fivetran_lineage__source_columns').render() }} as source_columns
        on column_lineage.source_column_id = source_columns.source_column_id
    inner join {{ ref('stg_fivetran_lineage__destination_columns').render() }} as destination_columns
        on column_lineage.destination_column_id = destination_columns.destination_column_id
),

feeds as (
    select pairs.destination_table_id, source_tables.*
    from pairs
    inner join {{ ref('stg_fivetran_lineage__source_tables').render() }} as source_tables
        on pairs.source_table_id = source_tables.source_table_id
),

landed as (
    select
        destination_tables.destination_table_id,
        feeds.source_table_id,
        coalesce(feeds.connection_id, destination_tables.connection_id) as connection_id,
        coalesce(
            connections.connection_name, feeds.connection_id, destination_tables.connection_id, 'unknown'
        ) as connection_name,
        coalesce(connections.source_system, 'fivetran') as source_system,
        coalesce(connections.is_deleted, false) as is_connection_deleted,
        feeds.source_schema,
        feeds.source_table,
        destination_tables.destination_id,
        locations.destination_database,
        destination_tables.destination_schema,
        destination_tables.destination_table,
        locations.link_status
    from {{ ref('stg_fivetran_lineage__destination_tables').render() }} as destination_tables
    inner join {{ ref('int_fivetran_lineage__table_locations').render() }} as locations
        on destination_tables.destination_table_id = locations.destination_table_id
    left join feeds
        on destination_tables.destination_table_id = feeds.destination_table_id
    left join {{ ref('stg_fivetran_lineage__connections').render() }} as connections
        on coalesce(feeds.connection_id, destination_tables.connection_id) = connections.connection_id
)

select
    landed.*,
    case when source_table is not null then
        {{ fivetran_lineage.outside_id_sql('source_system', ['connection_name', 'source_schema', 'source_table']) }}
    end as from_id,
    {{ fivetran_lineage.table_id_sql('destination_database', 'destination_schema', 'destination_table') }} as to_id,
    -- Two destinations in one database share their tables.
    is_connection_deleted and max(case when is_connection_deleted then 0 else 1 end) over (
        partition by
            lower(destination_database),
            case when destination_database is null then destination_id end,
            lower(destination_schema),
            lower(destination_table)
    ) = 1 as is_superseded
from landed
