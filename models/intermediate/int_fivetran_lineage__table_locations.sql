{%- set platform_database = fivetran_lineage.text_literal(fivetran_lineage.platform_database()) -%}

with destination_tables as (
    select
        destination_table_id,
        coalesce(destination_id, '') as destination_key,
        lower(destination_schema) as schema_key,
        lower(destination_table) as table_key
    from {{ ref('stg_fivetran_lineage__destination_tables').render() }}
),

dbt_sources as (
    select
        lower(database_name) as database_key,
        lower(schema_name) as schema_key,
        lower(table_name) as table_key,
        min(database_name) as database_name,
        -- A table that the warehouse does not list may yet be Fivetran's.
        min(case when not is_synced then 0 else 1 end) = 1 as may_be_synced,
        max(case when is_synced_at_home then 1 else 0 end) = 1 as is_synced_at_home
    from {{ ref('int_fivetran_lineage__dbt_sources').render() }}
    group by 1, 2, 3
),

holdings as (
    select
        held.*,
        destinations.placed_by = 'var' as is_mapped,
        case when destinations.placed_by = 'var' then destinations.database_name end as mapped_database,
        destinations.placed_by = 'home' as is_home,
        destinations.placed_by in ('home', 'undecided') as may_be_home
    from (select distinct destination_key, schema_key, table_key from destination_tables) as held
    inner join {{ ref('int_fivetran_lineage__destinations').render() }} as destinations
        on held.destination_key = destinations.destination_id
),

-- The destinations that hold a schema.table and that the var does not place.
rivals as (
    select
        schema_key,
        table_key,
        count(*) as destinations,
        max(case when is_home then 1 else 0 end) as includes_home
    from holdings
    where not is_mapped
    group by 1, 2
),

-- The dbt sources on a schema.table that the var does not give to some destination. A table
-- without `_fivetran_synced` is someone else's, unless it is all that the home destination can mean.
open_sources as (
    select
        dbt_sources.schema_key,
        dbt_sources.table_key,
        count(*) as sources,
        min(dbt_sources.database_name) as database_name,
        max(case when dbt_sources.database_key = lower({{ platform_database }}) then 1 else 0 end) as includes_platform
    from dbt_sources
    left join holdings
        on dbt_sources.schema_key = holdings.schema_key
        and dbt_sources.table_key = holdings.table_key
        and dbt_sources.database_key = lower(holdings.mapped_database)
    left join rivals
        on dbt_sources.schema_key = rivals.schema_key and dbt_sources.table_key = rivals.table_key
    where holdings.table_key is null and (
        dbt_sources.may_be_synced or (rivals.includes_home = 1 and not dbt_sources.is_synced_at_home)
    )
    group by 1, 2
),

decided as (
    select
        holdings.destination_key,
        holdings.schema_key,
        holdings.table_key,
        case
            when holdings.is_mapped then holdings.mapped_database
            when rivals.destinations = 1 and open_sources.sources = 1 then open_sources.database_name
            -- Its only rivals are dbt sources in other databases, and any of them may be it.
            when rivals.destinations = 1 and open_sources.includes_platform = 0 then null
            when holdings.is_home then {{ platform_database }}
        end as database_name,
        -- Neither the home nor a match for any dbt source that the home leaves over.
        holdings.is_mapped or (
            not holdings.may_be_home
            and coalesce(open_sources.sources - open_sources.includes_platform * rivals.includes_home, 0) = 0
        ) as is_elsewhere
    from holdings
    left join rivals
        on holdings.schema_key = rivals.schema_key and holdings.table_key = rivals.table_key
    left join open_sources
        on holdings.schema_key = open_sources.schema_key and holdings.table_key = open_sources.table_key
)

select
    destination_tables.destination_table_id,
    coalesce(dbt_sources.database_name, decided.database_name) as destination_database,
    case
        when dbt_sources.database_name is not null then 'dbt_source'
        when decided.database_name is not null then 'no_dbt_source'
        when decided.is_elsewhere then 'other_destination'
        else 'ambiguous'
    end as link_status
from destination_tables
left join decided
    on destination_tables.destination_key = decided.destination_key
    and destination_tables.schema_key = decided.schema_key
    and destination_tables.table_key = decided.table_key
left join dbt_sources
    on lower(decided.database_name) = dbt_sources.database_key
    and decided.schema_key = dbt_sources.schema_key
    and decided.table_key = dbt_sources.table_key
