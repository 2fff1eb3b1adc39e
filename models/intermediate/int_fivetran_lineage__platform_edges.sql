{{ config(materialized='table', post_hook="{{ fivetran_lineage.analyze() }}") }}

{%- set text = fivetran_lineage.type_name('text') %}

with landed_tables as (
    select * from {{ fivetran_lineage.stored_part('landed_tables') }} as landed_tables
),

landed_columns as (
    select
        destination_columns.*,
        min(destination_column) over (partition by destination_table_id, lower(destination_column))
            <> max(destination_column) over (partition by destination_table_id, lower(destination_column))
            as keeps_case,
        -- History wins: the metadata keeps `_fivetran_deleted` after a switch to history mode.
        case max(
            case lower(destination_column)
                when '_fivetran_start' then 2
                when '_fivetran_active' then 2
                when '_fivetran_deleted' then 1
            end
        ) over (partition by destination_table_id)
            when 2 then 'history'
            when 1 then 'soft_delete'
            else 'unknown'
        end as sync_mode
    from {{ ref('stg_fivetran_lineage__destination_columns').render() }} as destination_columns
),

sources as (
    select column_lineage.destination_column_id, source_columns.*
    from {{ ref('stg_fivetran_lineage__column_lineage').render() }} as column_lineage
    inner join {{ ref('stg_fivetran_lineage__source_columns').render() }} as source_columns
        on column_lineage.source_column_id = source_columns.source_column_id
),

-- A column with no source still names its source table, if only one feeds its table.
table_feeds as (
    select
        destination_table_id,
        coalesce(min(source_table_id), '') as source_table_id,
        count(distinct from_id) = 1 as has_one_source
    from landed_tables
    group by destination_table_id
),

pairs as (
    select
        landed_tables.connection_id,
        landed_tables.connection_name,
        landed_tables.source_system,
        landed_tables.is_connection_deleted,
        case when table_feeds.has_one_source or sources.source_column is not null
            then landed_tables.source_schema
        end as source_schema,
        case when table_feeds.has_one_source or sources.source_column is not null
            then landed_tables.source_table
        end as source_table,
        sources.source_column,
        sources.source_type,
        sources.is_primary_key,
        sources.updated_at as source_updated_at,
        landed_tables.destination_id,
        landed_tables.destination_database,
        landed_tables.destination_schema,
        landed_tables.destination_table,
        landed_tables.to_id as to_table_id,
        landed_tables.link_status,
        landed_columns.destination_column,
        landed_columns.destination_type,
        landed_columns.updated_at as destination_updated_at,
        landed_columns.keeps_case,
        landed_columns.sync_mode
    from landed_columns
    inner join table_feeds
        on landed_columns.destination_table_id = table_feeds.destination_table_id
    left join sources
        on landed_columns.destination_column_id = sources.destination_column_id
    inner join landed_tables
        on landed_columns.destination_table_id = landed_tables.destination_table_id
        and coalesce(sources.source_table_id, table_feeds.source_table_id) = coalesce(landed_tables.source_table_id, '')
),

{%- set landed_column %}
    connection_id, destination_id, lower(destination_schema), lower(destination_table),
    case when keeps_case then destination_column else lower(destination_column) end
{%- endset %}

-- Fivetran can list one column under several ids, of which only some have lineage.
counted as (
    select
        pairs.*,
        count(source_column) over (partition by {{ landed_column }}) as source_count,
        case when source_column is not null then
            {{ fivetran_lineage.outside_id_sql('source_system', ['connection_name', 'source_schema', 'source_table', 'source_column']) }}
        end as from_id
    from pairs
),

edges as (
    {{ fivetran_lineage.first_rows(
        'counted',
        key=landed_column ~ ', from_id',
        order_by='source_updated_at desc nulls last, destination_updated_at desc nulls last, '
            ~ 'source_table, source_type, destination_type, destination_column'
    ) }}
),

-- On a tie "off" wins: to claim a protection that is not there is the worse mistake.
settings as (
    {{ fivetran_lineage.first_rows(
        fivetran_lineage.stored_part('config_changes') ~ ' as config_changes',
        key='connection_id, setting, source_schema, source_table, source_column',
        order_by='logged_at desc nulls last, is_on'
    ) }}
)

select
    edges.from_id,
    {{ fivetran_lineage.column_id_sql('edges.to_table_id', 'edges.destination_column', 'edges.keeps_case') }} as to_id,
    edges.connection_id,
    edges.connection_name,
    edges.source_system,
    edges.source_schema,
    edges.source_table,
    edges.source_column,
    edges.source_type,
    edges.is_primary_key,
    edges.destination_id,
    edges.destination_database,
    edges.destination_schema,
    edges.destination_table,
    edges.destination_column,
    edges.destination_type,
    edges.link_status,
    case
        when schema_disabled.is_on or table_disabled.is_on then 'disabled'
        when column_disabled.is_on then 'blocked'
        when edges.is_connection_deleted then 'connection_deleted'
        else 'synced'
    end as state,
    case when edges.is_connection_deleted then 'deleted' end as connection_state,
    -- Only `lineage sync` looks at the landed tables themselves.
    cast(null as {{ text }}) as warehouse_type,
    cast(null as boolean) as holds_old_values,
    {{ fivetran_lineage.as_type('null', 'timestamp') }} as hashed_since,
    -- A deleted connection still accounts for the columns that no live one writes.
    edges.is_connection_deleted and max(case when edges.is_connection_deleted then 0 else 1 end) over (
        partition by
            coalesce(edges.to_table_id, edges.destination_id),
            lower(edges.destination_schema),
            lower(edges.destination_table),
            lower(edges.destination_column)
    ) = 1 as is_superseded,
    case
        when column_disabled.is_on then 'blocked'
        when column_hashed.is_on then 'hashed'
        when not column_hashed.is_on then 'clear'
        else 'unknown'
    end as pii_handling,
    edges.sync_mode,
    cast('platform' as {{ text }}) as evidence,
    cast(1 as {{ fivetran_lineage.type_name('double precision') }}) as confidence
from edges
{%- for level, setting in [('schema', 'disabled'), ('table', 'disabled'), ('column', 'disabled'), ('column', 'hashed')] %}
{%- set alias = level ~ '_' ~ setting %}
left join settings as {{ alias }}
    on {{ alias }}.object_kind = '{{ level }}'
    and {{ alias }}.setting = '{{ setting }}'
    and edges.connection_id = {{ alias }}.connection_id
    and coalesce(edges.source_schema, '') = coalesce({{ alias }}.source_schema, '')
    {%- if level != 'schema' %}
    and edges.source_table = {{ alias }}.source_table
    {%- endif %}
    {%- if level == 'column' %}
    and edges.source_column = {{ alias }}.source_column
    {%- endif %}
{%- endfor %}
where edges.source_column is not null or edges.source_count = 0
