{%- set text = fivetran_lineage.type_name('text') %}

with objects as (
    select
        'source' as side, 'schema' as object_kind, source_schema_id as object_id, connection_id,
        source_schema as schema_name, cast(null as {{ text }}) as table_name, cast(null as {{ text }}) as column_name
    from {{ ref('stg_fivetran_lineage__source_schemas').render() }}
    union all
    select 'source', 'table', source_table_id, connection_id, source_schema, source_table, null
    from {{ ref('stg_fivetran_lineage__source_tables').render() }}
    union all
    select 'source', 'column', source_column_id, connection_id, source_schema, source_table, source_column
    from {{ ref('stg_fivetran_lineage__source_columns').render() }}
    union all
    select 'destination', 'schema', destination_schema_id, connection_id, destination_schema, null, null
    from {{ ref('stg_fivetran_lineage__destination_schemas').render() }}
    union all
    select 'destination', 'table', destination_table_id, connection_id, destination_schema, destination_table, null
    from {{ ref('stg_fivetran_lineage__destination_tables').render() }}
    union all
    select
        'destination', 'column', destination_column_id, connection_id,
        destination_schema, destination_table, destination_column
    from {{ ref('stg_fivetran_lineage__destination_columns').render() }} as destination_columns
    inner join {{ ref('stg_fivetran_lineage__destination_tables').render() }} as destination_tables
        on destination_columns.destination_table_id = destination_tables.destination_table_id
),

-- The values of change_type and attribute_name are not known for certain, so they are read loosely.
events as (
    select
        change_events.*,
        case
            when change_type like '%CREAT%' or change_type like 'ADD%' then 'added'
            when change_type like '%DROP%' or change_type like '%DELET%' or change_type like '%REMOV%' then 'dropped'
            when attribute_name like '%type' then 'retyped'
            else 'altered'
        end as verb
    from {{ ref('stg_fivetran_lineage__change_events').render() }} as change_events
)

select
    coalesce(events.connection_id, objects.connection_id) as connection_id,
    events.detected_at,
    events.side,
    -- What is added at the source is added here too. Other changes at the source may never land.
    case when events.side = 'source' and events.verb <> 'added' then 'source_' else '' end
        || events.object_kind || '_' || events.verb as change_type,
    objects.schema_name,
    objects.table_name,
    objects.column_name,
    case when events.attribute_name like '%type' then events.new_value end as data_type,
    coalesce(events.attribute_name || coalesce(' = ' || events.new_value, ''), events.change_type) as detail
from events
inner join objects
    on events.side = objects.side
    and events.object_kind = objects.object_kind
    and events.object_id = objects.object_id
